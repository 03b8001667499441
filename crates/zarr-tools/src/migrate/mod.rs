//! Turning a version 2 hierarchy into version 3 where it is, by metadata alone.
//!
//! Readers take `zarr.json` where there is one, and list a group's members in the group's own
//! format. So each group is written after all below it, and no version 2 document goes before the
//! top is written. Cut short anywhere, every group is whole in the format that it opens in.

mod node;
mod original;
mod plan;
mod readers;
mod refusal;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use zarr_array::hierarchy::{Privacy, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{Location, NodePath, Result};
use zarr_meta::Format;

use self::original::OriginalDocuments;
use crate::progress::ProgressCallback;
use crate::{Progress, ProgressUnit};

/// Plans the change of a version 2 hierarchy to version 3, in place. No chunk is moved, and
/// none is read but those of a GDAL raster that has no nodata.
///
/// ```
/// use zarr_array::{Format, Group, Location, MemoryStore};
/// use zarr_tools::Migrator;
///
/// let root = Location::new(MemoryStore::new());
/// Group::builder().format(Format::V2).create(root.at("runs"))?;
///
/// let migration = Migrator::new(&root).plan()?;
/// assert!(migration.writes().eq(["runs/zarr.json", "zarr.json"]));
/// migration.run()?;
/// assert_eq!(Group::open(&root)?.node().format(), Format::V3);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Migrator {
    location: Location,
    remove_v2: bool,
    prefer: Option<Format>,
    quote_non_finite: bool,
    observer: ProgressCallback,
}

impl Migrator {
    /// Starts on the node at `location` and all below it. A path may name a zip file, which is
    /// then replaced whole.
    pub fn new(location: impl Into<Location>) -> Self {
        Self {
            location: location.into(),
            remove_v2: false,
            prefer: None,
            quote_non_finite: false,
            observer: ProgressCallback::default(),
        }
    }

    /// Sets whether the version 2 documents are deleted at the end. By default they are kept.
    pub fn remove_v2(self, remove_v2: bool) -> Self {
        Self { remove_v2, ..self }
    }

    /// Says which is right where a node is in both versions and they disagree, as they do once
    /// either has been edited. By default such a store is refused.
    pub fn prefer(self, format: Format) -> Self {
        Self { prefer: Some(format), ..self }
    }

    /// Sets whether attributes get the strings `"NaN"` and `"Infinity"` for those numbers, so that
    /// every JSON parser takes them. By default they stay numbers, as Python wrote them.
    pub fn quote_non_finite(self, quote_non_finite: bool) -> Self {
        Self { quote_non_finite, ..self }
    }

    /// Reports the nodes that [`MigrationPlan::run`] has changed. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }
}

/// The changes that a [`Migrator`] has found to be needed, none of which has been made yet.
#[derive(Debug)]
#[must_use = "nothing changes until it is run"]
pub struct MigrationPlan {
    top: Site,
    /// What each node was in either version, by its path.
    v2: BTreeMap<NodePath, OriginalDocuments>,
    v3: BTreeMap<NodePath, OriginalDocuments>,
    writes: Vec<(String, Vec<u8>)>,
    /// The keys of each node, by its path.
    deletions: BTreeMap<NodePath, Vec<String>>,
    warnings: Vec<String>,
    observer: ProgressCallback,
}

impl MigrationPlan {
    /// The keys to write, in order.
    pub fn writes(&self) -> impl Iterator<Item = &str> {
        self.writes.iter().map(|(key, _)| key.as_str())
    }

    /// The keys to delete after that, in order.
    pub fn deletions(&self) -> impl Iterator<Item = &str> {
        self.deletions.values().flatten().map(String::as_str)
    }

    /// A sentence for each thing that will not be quite as it was, such as a reader that lacks
    /// one of the codecs in version 3.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    /// Makes the changes. If it fails or is killed, the store still reads whole, and a new plan
    /// has what is left to do. It fails if a node has been edited since the plan was made.
    pub fn run(self) -> Result<()> {
        let total = self.writes.len() + self.deletions.len();
        let tracker = self.observer.start(total as u64, ProgressUnit::Nodes)?;
        let store = self.top.store();
        self.check(&self.v2)?;
        self.check(&self.v3)?;
        for (key, bytes) in &self.writes {
            let node = NodePath::from_key(key)?.parent().unwrap_or_default();
            let privacy = Privacy::of(&self.top.at(node));
            store.put(key, bytes).block_on()?;
            privacy.pass_to(&self.top, key)?;
            tracker.advance(1)?;
        }
        self.check(&self.v2)?;
        for (path, keys) in &self.deletions {
            self.v2.get(path).map_or(Ok(()), |original| original.check().block_on())?;
            keys.iter().try_for_each(|key| store.delete(key).block_on())?;
            tracker.advance(1)?;
        }
        Ok(store.flush().block_on()?)
    }

    fn check(&self, nodes: &BTreeMap<NodePath, OriginalDocuments>) -> Result<()> {
        self.top.look_up(nodes.values(), OriginalDocuments::check).block_on().into_iter().collect()
    }
}
