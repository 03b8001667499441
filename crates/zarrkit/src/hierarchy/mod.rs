//! Finding, listing and storing nodes: all of the I/O that is not for chunks.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#stored-representation>

pub(crate) mod archive;
mod catalogs;
mod edit;
mod erase;
mod find;
mod group;
mod identity;
mod insert;
mod list;
mod location;
mod members;
pub(crate) mod names;
mod node;
#[cfg_attr(not(unix), path = "no_privacy.rs")]
mod privacy;
mod save;
mod secrets;
mod url;

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use zarr_meta::{Consolidated, NodePath};
use zarr_store::{ByteRange, Change, Fetch, Store, Version};

pub(crate) use self::catalogs::MAX_LINKS;
pub(crate) use self::edit::{Edited, check_formats_agree};
pub(crate) use self::erase::{
    DOCUMENTS, Entry, EntryKind, Inventory, JOURNAL, OwnedKeys, deletion_turn, failed,
};
pub use self::group::Group;
pub(crate) use self::identity::FileIdentity;
pub use self::location::Location;
pub(crate) use self::location::{has_extension, is_named_as_zip};
pub(crate) use self::members::{KnownNodes, Member, Members};
pub use self::node::Node;
pub(crate) use self::node::attributes_json;
pub(crate) use self::privacy::Privacy;
#[cfg(unix)]
pub(crate) use self::privacy::{Access, set_mode};
pub use self::secrets::without_secrets;
use crate::link::Link;
use crate::{Config, Result};

/// A path in an open store.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) store: Arc<dyn Store>,
    link: Arc<Link>,
    pub(crate) config: Arc<Config>,
    pub(crate) path: NodePath,
    /// Whether documents are read past any cache.
    is_fresh: bool,
}

impl Site {
    /// The way to make a site with another store or configuration, since remote ones need setting up.
    pub(crate) fn new(store: Arc<dyn Store>, config: Arc<Config>, path: NodePath) -> Self {
        Self::linked(Arc::new(Link::new(store)), config, path)
    }

    fn linked(link: Arc<Link>, mut config: Arc<Config>, path: NodePath) -> Self {
        if config.is_remote != link.is_remote() {
            Arc::make_mut(&mut config).is_remote = link.is_remote();
        }
        Self { store: link.store(&config), link, config, path, is_fresh: false }
    }

    pub(crate) fn with_config(self, config: Arc<Config>) -> Self {
        Self::linked(self.link, config, self.path)
    }

    pub(crate) fn link(&self) -> &Link {
        &self.link
    }

    /// The root of the store that this one is a folder of, and this one's name there.
    pub(crate) fn parent_store(&self) -> Option<(Self, String)> {
        let (link, name) = self.link.parent()?.clone();
        Some((Self::linked(link, self.config.clone(), NodePath::root()), name))
    }

    pub(crate) fn at(&self, path: NodePath) -> Self {
        let Self { store, link, config, is_fresh, .. } = self;
        let (store, link, config) = (store.clone(), link.clone(), config.clone());
        Self { store, link, config, path, is_fresh: *is_fresh }
    }

    /// This site as a change must see it, which an outdated answer from a cache would mislead.
    pub(crate) fn fresh(&self) -> Self {
        Self { is_fresh: true, ..self.clone() }
    }

    /// A request for `range` of a document.
    pub(crate) fn request(&self, range: ByteRange) -> Fetch {
        let limit = self.config.limits.metadata_bytes();
        Fetch::new(range).with_size_limit(limit).with_fresh(self.is_fresh)
    }

    /// The outcome of `look` for each item, in order. Each opens a key or a few, so they run side by
    /// side if there are many or the store is remote.
    pub(crate) fn look_up<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
        look: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let items = items.into_iter();
        let mut found: Vec<_> = (0..items.len()).map(|_| None).collect();
        let cost = self.config.key_cost() * items.len() as u64;
        let Ok(()) = self.config.run(|scratch| {
            scratch.for_each(items.zip(&mut found), cost, |(item, found), _| {
                *found = Some(look(item));
                Ok::<_, Infallible>(())
            })
        });
        found.into_iter().flatten().collect()
    }
}

/// Consolidated metadata, with the path of the group that it describes.
#[derive(Debug)]
struct Catalog {
    base: NodePath,
    nodes: Consolidated,
    /// A hash of the text that it was read from, and the version that is known to have that.
    hash: u128,
    version: OnceLock<Version>,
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
