//! Decoding every stored chunk of an array.

use std::collections::{BTreeMap, BTreeSet};

use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, Result};
use zarr_json::{Diagnostic, Report};
use zarr_meta::{Format, NodePath};
use zarr_store::Blob;

use super::features::Feature;
use super::finding::{NodeId, diagnostics_of};
use super::metadata::key_findings;
use super::recorder::Recorder;
use super::strays::{self, Key};
use crate::progress::{ProgressCallback, ProgressTracker};
use crate::{ChunkCounts, ProgressUnit, rules};

/// How many chunks are decoded before their findings are reported, in order.
const BATCH: usize = 1024;
/// A grid this small is tried cell by cell, which also meets whatever stands in a chunk's place, such
/// as a folder. A larger one may be sparse, so the store's listing says which cells to try.
const FEW_CELLS: u64 = 1 << 16;
/// The most cells to try in a store that cannot list its keys.
const MAX_BLIND_CELLS: u64 = 1 << 24;

/// `folders` are those in the array's own that may hold nodes, whose keys are not the array's.
pub(super) fn check(
    array: &Array,
    folders: &BTreeSet<NodePath>,
    observer: &ProgressCallback,
    recorder: &mut Recorder<'_>,
) -> Result<()> {
    let node_id = (array.path().clone(), array.node().format());
    let total = array.metadata().grid().chunk_count().unwrap_or(u64::MAX);
    let can_list = array.store().capabilities().can_list();
    if !can_list && total > MAX_BLIND_CELLS {
        let message = format!(
            "the store cannot list its keys, and the chunks are past the limit of {MAX_BLIND_CELLS} to try"
        );
        let found = Diagnostic::new(&rules::NOT_CHECKED, message).in_key(&array.node().key());
        return recorder.report(Some(&node_id), found);
    }
    let tracker = observer.start(array.cost_of(total), ProgressUnit::Bytes)?;
    let (cells, counts, remarks) = Default::default();
    let mut check = Check { array, node_id, tracker, recorder, cells, counts, remarks };
    if !can_list {
        check.check_all_keys()?;
    }
    let tries_all = total <= FEW_CELLS || !can_list;
    if tries_all {
        array.cells().try_for_each(|cell| check.queue(cell))?;
        check.decode_queued()?;
    }
    if can_list {
        check.go_through_keys(folders, !tries_all)?;
    }
    check.finish(total)
}

struct Check<'a, 'b> {
    array: &'a Array,
    node_id: NodeId,
    tracker: ProgressTracker,
    recorder: &'a mut Recorder<'b>,
    cells: Vec<Vec<u64>>,
    counts: ChunkCounts,
    /// By message, the first chunk's advice and how many others have it too.
    remarks: BTreeMap<String, (Diagnostic, u64)>,
}

impl Check<'_, '_> {
    /// Reports what all of the keys show beyond the sample that was taken with the metadata.
    fn check_all_keys(&mut self) -> Result<()> {
        let sampled = key_findings(self.array, self.array.sample_keys().block_on());
        let mut found = key_findings(self.array, self.array.check_all_keys().block_on());
        found.retain(|new| sampled.iter().all(|old| old.rule() != new.rule()));
        self.recorder.report_all(Some(&self.node_id), found)
    }

    /// Reports the stray keys, and decodes the chunks if told to.
    fn go_through_keys(&mut self, folders: &BTreeSet<NodePath>, decodes: bool) -> Result<()> {
        let (array, (path, format)) = (self.array, &self.node_id);
        let prefix = format.chunk_prefix(path);
        let is_node = |folder: &&NodePath| {
            let mut keys = [Format::V3, Format::V2].into_iter().flat_map(|it| it.node_keys(folder));
            *format == Format::Draft
                || keys.any(|key| matches!(array.store().size(&key).block_on(), Ok(Some(_))))
        };
        let nodes: BTreeSet<_> = folders.iter().filter(is_node).map(NodePath::name).collect();
        let mut has_misnamed = false;
        for entry in array.store().walk(&prefix) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.recorder.report_all(Some(&self.node_id), diagnostics_of(&error.into()))?;
                    continue;
                }
            };
            let name = entry.key().strip_prefix(&prefix).unwrap_or_default();
            if name.split_once('/').is_some_and(|(folder, _)| nodes.contains(folder)) {
                continue;
            }
            match strays::classify(array.metadata(), name) {
                Key::Chunk(cell) if decodes => self.queue(cell)?,
                Key::Chunk(_) | Key::Metadata => {}
                Key::Stray(found) => {
                    has_misnamed |= array.metadata().parse_misnamed_key(name).is_some();
                    self.counts.stray += 1;
                    self.recorder.report(Some(&self.node_id), found.in_key(entry.key()))?;
                }
            }
        }
        if has_misnamed {
            self.check_all_keys()?;
        }
        self.decode_queued()
    }

    fn queue(&mut self, cell: Vec<u64>) -> Result<()> {
        self.cells.push(cell);
        if self.cells.len() < BATCH { Ok(()) } else { self.decode_queued() }
    }

    fn decode_queued(&mut self) -> Result<()> {
        let (array, tracker, cells) = (self.array, &self.tracker, std::mem::take(&mut self.cells));
        let mut outcomes: Vec<_> =
            cells.iter().map(|cell| (array.chunk_key(cell), Ok(None))).collect();
        let cost = array.cost_of(cells.len() as u64);
        let each = cells.iter().zip(&mut outcomes);
        let verify_all =
            array.store().parallel(cost).for_each(each, |(cell, (key, outcome))| async move {
                *outcome = verify(array, cell, key).await;
                tracker.advance(array.cost_of(1))
            });
        verify_all.block_on()?;
        for (key, outcome) in outcomes {
            match outcome {
                Ok(None) => {}
                Ok(Some(remarks)) => {
                    self.counts.sound += 1;
                    for remark in remarks {
                        let same = self.remarks.entry(remark.message().to_owned());
                        same.and_modify(|(_, others)| *others += 1)
                            .or_insert((remark.in_key(&key), 0));
                    }
                }
                Err(error) => {
                    self.counts.bad += 1;
                    self.recorder
                        .report_all(Some(&self.node_id), diagnostics_of(&error.in_key(&key)))?;
                }
            }
        }
        Ok(())
    }

    fn finish(self, total: u64) -> Result<()> {
        let Self { array, node_id, tracker, recorder, mut counts, remarks, .. } = self;
        for (message, (first, others)) in remarks {
            let message = match others {
                0 => message,
                _ => format!("{message}, here and in {others} more of the array's chunks"),
            };
            recorder.report(Some(&node_id), first.restated(first.rule(), message))?;
        }
        let stored = counts.sound + counts.bad;
        counts.missing = if total == u64::MAX { total } else { total.saturating_sub(stored) };
        if counts.missing > 0 {
            let json = array.node().document().json();
            recorder.note_features(&node_id, json, vec![Feature::new("chunks:missing", None)]);
        }
        recorder.summary.chunks.get_or_insert_default().add(counts);
        tracker.advance(u64::MAX)
    }
}

/// The advice on a chunk that decodes. `None` if it is not stored.
async fn verify(array: &Array, cell: &[u64], key: &str) -> Result<Option<Report>> {
    let _room = array.store().reserve(array.chunk_bytes()).await;
    let Some(value) = array.store().open(key).await? else { return Ok(None) };
    let (pipeline, size, most) =
        (array.pipeline(cell)?, value.size(), array.config().bytes_in_flight() / 2);
    let value =
        if size <= most { Box::new(value.fetched().await?) } else { value.reading_ahead(most) };
    let read = |offset, buffer: &mut [u8]| value.read_at(offset, buffer).map_err(Error::from);
    array.config().with_scratch(|scratch| pipeline.verify(size, read, scratch)).map(Some)
}
