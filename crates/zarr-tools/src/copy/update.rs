//! Bringing an earlier copy up to date, and writing only the keys that differ.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
use zarr_array::hierarchy::{EntryKind, Inventory};
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Node, NodePath, Result, StoredChunks};
use zarr_json::{escape, quote};
use zarr_meta::ChunkKeyEncoding;

use super::boxes::points;
use super::destination::{Changes, Existing, OwnedKeys};
use super::job::Job;
use super::pass::ArrayPass;
use super::scan::for_each_node;
use crate::progress::ProgressTracker;
use crate::snapshot::{self, Recheck};

#[derive(Debug)]
pub(super) struct Update {
    pub(super) existing: Existing,
    /// The keys there that belong to no node, and stay.
    others: HashSet<String>,
}

/// How the arrays of the copy name their chunks, and how many they have along each axis.
type Grids = BTreeMap<NodePath, (ChunkKeyEncoding, Vec<u64>)>;

impl Update {
    /// Unless it `may_delete_nodes`, it refuses a store that has one which the copy lacks.
    pub(super) fn new(job: &Job, existing: Existing, may_delete_nodes: bool) -> Result<Self> {
        existing.check_takes(job)?;
        let paths: BTreeSet<_> = job.source.paths().collect();
        for_each_node(&existing.root, |path, _| {
            if may_delete_nodes || paths.contains(&path) {
                return Ok(());
            }
            let (name, path) = (existing.name(), escape(&path.to_string()));
            let message =
                format!("{name} has {path}, which the copy lacks: --overwrite deletes it");
            Err(Error::new(ErrorKind::AlreadyExists, message))
        })?;
        let (site, new) = (&existing.place.site, job.keys());
        let room = job.room_beside(&new);
        let old = Inventory::take_with(site, OwnedKeys::default(), &new, room).block_on()?;
        let others: HashSet<_> = old.others().iter().map(|it| it.key.clone()).collect();
        if let Some(folder) = site.directory() {
            let mut links = site.entries().flatten().filter(|it| it.kind == EntryKind::Link);
            let leads_to_part = |key: &String| !others.contains(key) && folder.join(key).is_dir();
            if let Some(link) = links.find(|link| leads_to_part(&link.key)) {
                let message = format!(
                    "{} is a symbolic link, and nothing is changed through one: \
                     --overwrite without --update replaces it",
                    quote(&link.key)
                );
                return Err(Error::new(ErrorKind::AlreadyExists, message));
            }
        }
        Ok(Self { existing, others })
    }

    pub(super) fn run(&self, job: &Job, tracker: &ProgressTracker) -> Result<()> {
        Changes::make(&self.existing.place, job, |changes| {
            let first = self.gather(job, changes, tracker)?;
            if job.source.check()? == Recheck::Same {
                return Ok(());
            }
            // Only reading it again tells a source that was touched from one that was swapped.
            let is_same = self.gather(job, changes, &ProgressTracker::silent())? == first;
            _ = job.source.check()?;
            is_same.then_some(()).ok_or_else(|| snapshot::changed(&job.source.root))
        })
    }

    /// Notes every change, and gives a checksum of all the copy's chunks.
    fn gather(&self, job: &Job, changes: &Changes<'_>, tracker: &ProgressTracker) -> Result<u64> {
        for key in &job.source.files {
            tracker.advance(changes.set_file(key, job)?)?;
        }
        let (mut grids, checksum) = (Grids::new(), AtomicU64::new(0));
        for (number, array) in job.source.arrays.iter().enumerate() {
            let grid = self.gather_chunks(job, number, changes, &checksum, tracker);
            grids.insert(array.path.clone(), grid.map_err(|it| job.source.explain(array, it))?);
        }
        let mut documents = HashSet::new();
        for (key, bytes) in job.documents() {
            changes.set(&key, Some(bytes.to_vec().into())).block_on()?;
            documents.insert(key);
        }
        for entry in self.existing.place.site.entries() {
            let entry = entry?;
            let stays = entry.kind == EntryKind::Folder
                || entry.reserved_in().is_some()
                || entry.is_transient()
                || self.others.contains(&entry.key)
                || documents.contains(&entry.key)
                || job.source.files.contains(&entry.key)
                || is_chunk(&entry.key, &grids);
            if !stays {
                changes.remove(&entry.key).block_on()?;
            }
        }
        Ok(checksum.into_inner())
    }

    /// Makes each cell of the array with this number in memory, to compare it with what is stored.
    fn gather_chunks(
        &self,
        job: &Job,
        number: usize,
        changes: &Changes<'_>,
        checksum: &AtomicU64,
        tracker: &ProgressTracker,
    ) -> Result<(ChunkKeyEncoding, Vec<u64>)> {
        let (place, outline) = (&self.existing.place, &job.arrays[number]);
        let (copy, path) = (job.array_copy(number)?, &job.source.arrays[number].path);
        let site = place.site.at(place.site.path().join(path));
        let array = Node::unsaved(site, copy.target.node().document().clone()).into_array()?;
        let (metadata, intermediates) = (array.metadata(), place.intermediates(number));
        let key_of = &|cell: &[u64]| {
            let mut key = path.key("");
            metadata.write_chunk_key(cell, &mut key);
            key
        };
        let (plans, size) = (&outline.plans, outline.element_size);
        let passes = ArrayPass::all(&copy, plans, size, job.budget, &array, &intermediates)?;
        if let Some((last, earlier)) = passes.split_last() {
            earlier.iter().try_for_each(|pass| pass.run(0..pass.task_count(), false, tracker))?;
            last.for_all_tasks(tracker, |transfer, cells| async move {
                let made = transfer.in_memory()?;
                made.write(cells.clone()).await?;
                for cell in points(cells) {
                    let (key, bytes) = (key_of(&cell), made.take(&cell).await?);
                    let hash = |bytes: &[u8]| xxh3_64_with_seed(bytes, xxh3_64(key.as_bytes()));
                    checksum.fetch_add(bytes.as_deref().map_or(0, hash), Relaxed);
                    changes.set(&key, bytes).await?;
                }
                Ok(())
            })?;
            if last.is_sparse() {
                let mut stored = StoredChunks::new(array.node().site(), metadata);
                while let Some(cell) = stored.next_cell().block_on()? {
                    if !last.writes(&cell) {
                        changes.remove(&key_of(&cell)).block_on()?;
                    }
                }
            }
            if !earlier.is_empty() {
                intermediates.store().delete_prefix(&intermediates.path().key("")).block_on()?;
            }
        }
        Ok((metadata.key_encoding(), metadata.grid().cell_counts().to_vec()))
    }
}

/// Whether `key` names a cell of one of the copy's arrays.
fn is_chunk(key: &str, grids: &Grids) -> bool {
    let folders = NodePath::from_key(key).map(|path| path.ancestors()).unwrap_or_default();
    folders.iter().any(|folder| {
        grids.get(folder).is_some_and(|(encoding, counts)| {
            let cell = encoding.parse(&key[folder.key("").len()..], counts.len());
            cell.is_some_and(|cell| cell.iter().zip(counts).all(|(index, count)| index < count))
        })
    })
}
