//! Finding, listing and storing nodes: all of the I/O that is not for chunks.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#stored-representation>

mod find;
mod group;
mod location;
mod node;
mod save;

use std::sync::Arc;

use zarr_meta::{Consolidated, NodePath};
use zarr_store::{Change, Store};

pub use self::group::Group;
pub use self::location::Location;
pub use self::node::Node;
pub(crate) use self::node::attributes_json;
use crate::{Config, Result};

/// A path in an open store.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) config: Arc<Config>,
    pub(crate) path: NodePath,
}

impl Site {
    pub(crate) fn at(&self, path: NodePath) -> Self {
        Self { store: self.store.clone(), config: self.config.clone(), path }
    }
}

/// Consolidated metadata, with the path of the group that it describes.
#[derive(Debug)]
struct Catalog {
    base: NodePath,
    nodes: Consolidated,
}

/// [`Store::update`] with a change that can fail, which leaves the value as it was.
pub(crate) fn update(
    store: &dyn Store,
    key: &str,
    mut change: impl FnMut(Option<&[u8]>) -> Result<Change>,
) -> Result<()> {
    let mut failure = None;
    store.update(key, &mut |old| {
        let changed = change(old);
        failure = changed.as_ref().err().cloned();
        changed.unwrap_or(Change::Keep)
    })?;
    failure.map_or(Ok(()), Err)
}
