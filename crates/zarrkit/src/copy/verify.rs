//! Telling whether a store is the finished copy of a job.
//!
//! A finished copy keeps no record of how it was made, so its metadata and its values are compared.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use xxhash_rust::xxh3::xxh3_64_with_seed;
use zarr_codecs::{Elements, ElementsRef};
use zarr_dtype::Kind;

use super::boxes::{overlap, points, position, tile_extent, tiles_under, whole};
use super::job::{ArrayJob, Job};
use super::memory::{Cost, Footprint, Span};
use super::source::Hierarchy;
use super::stored::Stored;
use super::transfer::{Method, json_strings};
use crate::{Array, ErrorKind, Node, Result};

impl Job {
    pub(super) fn is_done_at(&self, root: &Node) -> Result<bool> {
        match self.compare(root) {
            Err(error) if error.kind() != ErrorKind::Store => Ok(false),
            outcome => outcome,
        }
    }

    fn compare(&self, root: &Node) -> Result<bool> {
        let arrays =
            self.arrays.iter().flat_map(|own| own.copy.target.metadata().documents(&own.path));
        for (key, bytes) in arrays.chain(self.group_keys.iter().cloned()) {
            if root.site.store.get(&root.path().key(&key))?.as_deref() != Some(&bytes) {
                return Ok(false);
            }
        }
        let found = Hierarchy::read(root)?;
        if found.paths().collect::<BTreeSet<_>>() != self.nodes.keys().collect() {
            return Ok(false);
        }
        for own in self.arrays.iter().filter(|own| !own.copy.is_lossy) {
            let site = root.site.at(root.path().join(&own.path));
            let copy =
                Node::unsaved(site, own.copy.target.node().document().clone()).into_array()?;
            let is_same = own.copy.method == Method::Bytes
                && !own.copy.fills_gaps()
                && has_same_bytes(own, &copy)?
                || self.checksum(own, &own.copy.source)? == self.checksum(own, &copy)?;
            if !is_same {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The sum of a hash of each element and its place, but for those that equal the copy's fill
    /// value. So each array can be read in the order that suits it, and only where it is stored.
    fn checksum(&self, own: &ArrayJob, array: &Array) -> Result<u64> {
        let (fill, all) = (own.copy.target.fill_value().bytes(), whole(array.shape()));
        let is_json = array.data_type().kind() == Kind::Json
            && own.copy.target.data_type() != array.data_type();
        let stored = if own.copy.fills_gaps() { Stored::Any } else { Stored::survey(array)? };
        let Footprint { unit, reading, .. } = Footprint::of(array, own.element_size)?;
        let boxes = stored.cells(array).flat_map(|cell| {
            let (extent, unit) = (array.extent(&cell), &unit);
            points(tiles_under(&extent, unit))
                .map(move |tile| overlap(&tile_extent(&tile, unit), &extent))
        });
        let cell_count = array.metadata().grid().chunk_count().unwrap_or(u64::MAX);
        let sum = AtomicU64::new(0);
        let add = |extent: &[std::ops::Range<u64>], elements: ElementsRef<'_>| {
            let mut row_starts = extent.to_vec();
            let row = row_starts
                .last_mut()
                .map_or(1, |last| std::mem::replace(&mut last.end, last.start + 1) - last.start);
            let places = points(row_starts).flat_map(|start| {
                let first = position(&start, &all);
                (0..row).map(move |step| first.wrapping_add(step))
            });
            let others = elements.iter().zip(places).filter(|(element, _)| *element != fill);
            let hashes = others.map(|(element, place)| xxh3_64_with_seed(element, place));
            sum.fetch_add(hashes.fold(0, u64::wrapping_add), Relaxed);
        };
        let cost = Cost { per_task: 0, per_thread: reading.saturating_mul(2) };
        self.budget.share(cost, array.config(), Span::Chunks).run(|scratch| {
            scratch.for_each(boxes, array.cost_of(cell_count), |extent, scratch| {
                array.with_box(&extent, scratch, |elements, _| {
                    let strings = is_json.then(|| json_strings(elements)).transpose()?;
                    add(&extent, strings.as_ref().map_or(elements, Elements::view));
                    Ok(())
                })
            })
        })?;
        Ok(sum.into_inner())
    }
}

/// This is quicker than decoding, and works for chunks that cannot be decoded.
fn has_same_bytes(own: &ArrayJob, copy: &Array) -> Result<bool> {
    let (source, in_copy) = (&own.copy.source, Stored::survey(copy)?);
    if own.copy.stored.is_sparse() != in_copy.is_sparse() {
        return Ok(false);
    }
    let hash = |array: &Array, cell: &[u64]| -> Result<_> {
        let bytes = array.store().get(&array.chunk_key(cell))?;
        Ok(bytes.map(|bytes| xxh3_64_with_seed(&bytes, 0)))
    };
    let extra = in_copy.is_sparse().then(|| in_copy.cells(copy)).into_iter().flatten();
    for cell in own.copy.stored.cells(source).chain(extra) {
        if hash(source, &cell)? != hash(copy, &cell)? {
            return Ok(false);
        }
    }
    Ok(true)
}
