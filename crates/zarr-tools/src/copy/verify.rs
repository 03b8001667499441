//! Telling whether a store is the finished copy of a job.
//!
//! A finished copy keeps no record of how it was made, so its metadata and its values are compared.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::xxh3_64_with_seed;
use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, MemoryStore, Node, Result};
use zarr_codecs::{Elements, ElementsRef};
use zarr_dtype::Kind;

use super::array::ArrayCopy;
use super::boxes::{cells_under, overlap, points, position, tile_extent, tiles_under, whole};
use super::job::Job;
use super::memory::{Cost, Footprint, Span};
use super::scan::{Part, scan};
use super::stored::StoredCells;
use super::transfer::{Method, Transfer, json_strings};
use crate::diff::first_difference;
use crate::snapshot::Snapshot;

impl Job {
    pub(super) fn is_done_at(&self, root: &Node) -> Result<bool> {
        match self.compare(root) {
            Err(error) if !matches!(error.kind(), ErrorKind::Store | ErrorKind::Changed) => {
                Ok(false)
            }
            outcome => outcome,
        }
    }

    /// Files that are only at `root` make no difference, since a copy leaves such files alone.
    fn compare(&self, root: &Node) -> Result<bool> {
        let arrays = self.source.arrays.iter().zip(&self.arrays);
        let arrays = arrays.flat_map(|(array, outline)| outline.document.documents(&array.path));
        let groups = self.group_keys.iter().map(|(key, bytes)| (key.clone(), &bytes[..]));
        for (key, bytes) in arrays.chain(groups) {
            if root.site().store().get(&root.path().key(&key)).block_on()?.as_deref() != Some(bytes)
            {
                return Ok(false);
            }
        }
        let mut nodes = 0;
        scan(root, |found| {
            nodes += usize::from(!matches!(found.part, Part::Folder));
            Ok(())
        })?;
        if nodes != self.source.paths().count() {
            return Ok(false);
        }
        Ok(self.has_data_at(root.site())? && self.source.check().map(|_| true)?)
    }

    /// Whether the copy at `root` has the source's files and values, whether or not it has documents.
    pub(super) fn has_data_at(&self, root: &Site) -> Result<bool> {
        for key in &self.source.files {
            let open = |site: &Site| site.store().open(&site.path().key(key)).block_on();
            let Some((old, new)) = open(self.source.root.site())?.zip(open(root)?) else {
                return Ok(false);
            };
            if first_difference([&old, &new]).map_err(|(_, error)| error)?.is_some() {
                return Ok(false);
            }
        }
        (0..self.arrays.len()).try_fold(true, |has, it| Ok(has && self.has_array_at(it, root)?))
    }

    /// The same for only the array with this number.
    pub(super) fn has_array_at(&self, number: usize, root: &Site) -> Result<bool> {
        let (own, element_size) = (&self.array_copy(number)?, self.arrays[number].element_size);
        let site = root.at(root.path().join(&self.source.arrays[number].path));
        let copy = Node::unsaved(site, own.target.node().document().clone()).into_array()?;
        let in_copy = Snapshot::take(&copy).block_on()?.0.stored;
        if own.is_lossy {
            return encodes_alike(own, &copy, &in_copy);
        }
        let checksum = |array, stored| self.checksum(own, element_size, array, stored);
        Ok(own.method == Method::Bytes
            && !own.fills_gaps()
            && has_same_bytes(own, &copy, &in_copy)?
            || checksum(&own.source, &own.stored)? == checksum(&copy, &in_copy)?)
    }

    /// The sum of a hash of each element and its place, but for those that equal the copy's fill
    /// value. So each array can be read in the order that suits it, and only where it is stored.
    fn checksum(
        &self,
        own: &ArrayCopy,
        element_size: u64,
        array: &Array,
        stored: &StoredCells,
    ) -> Result<u64> {
        let (fill, all) = (own.target.fill_value().bytes(), whole(array.shape()));
        let is_json =
            array.data_type().kind() == Kind::Json && own.target.data_type() != array.data_type();
        let stored = if own.fills_gaps() { &StoredCells::Any } else { stored };
        let Footprint { unit, reading, .. } = Footprint::of(array, element_size)?;
        let boxes = stored.cells(array).flat_map(|cell| {
            let (extent, unit) = (array.cell_extent(&cell), &unit);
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
        let cost = Cost { per_task: reading, per_thread: reading };
        let concurrency = self.budget.share(cost, [array.store(); 2], Span::Chunks);
        let (array, add) = (&concurrency.limit(array), &add);
        let all =
            concurrency.parallel(array.cost_of(cell_count)).for_each(boxes, |extent| async move {
                let elements = array.read_box(&extent).await?;
                let strings = is_json.then(|| json_strings(elements.view())).transpose()?;
                add(&extent, strings.as_ref().map_or(elements.view(), Elements::view));
                Ok::<_, Error>(())
            });
        all.block_on()?;
        Ok(sum.into_inner())
    }
}

/// A lossy copy's values are not the source's, so each of its cells is encoded again to compare.
fn encodes_alike(own: &ArrayCopy, copy: &Array, in_copy: &StoredCells) -> Result<bool> {
    let (source, grid) = (&own.source, copy.metadata().grid());
    let site = Site::root_of(MemoryStore::new(), copy.config().clone());
    let to = Node::unsaved(site, copy.node().document().clone()).into_array()?;
    let (from, fills_gaps) = (source.clone(), own.fills_gaps());
    let transfer = Transfer { from, to, method: own.method, fills_gaps, expires_with: None };
    let mut cells: BTreeSet<_> =
        if fills_gaps { &StoredCells::Any } else { in_copy }.cells(copy).collect();
    for cell in own.stored.cells(source) {
        cells.extend(points(cells_under(&source.cell_extent(&cell), grid)));
    }
    for cell in cells {
        let only: Vec<_> = cell.iter().map(|&index| index..index + 1).collect();
        transfer.values(&only).block_on()?;
        let (again, key) = (transfer.to.store(), transfer.to.chunk_key(&cell));
        if again.get(&key).block_on()? != copy.store().get(&copy.chunk_key(&cell)).block_on()? {
            return Ok(false);
        }
        again.delete(&key).block_on()?;
    }
    Ok(true)
}

/// This is quicker than decoding, and works for chunks that cannot be decoded.
fn has_same_bytes(own: &ArrayCopy, copy: &Array, in_copy: &StoredCells) -> Result<bool> {
    let source = &own.source;
    if own.stored.is_sparse() != in_copy.is_sparse() {
        return Ok(false);
    }
    let hash = |array: &Array, cell: &[u64]| -> Result<_> {
        let bytes = array.store().get(&array.chunk_key(cell)).block_on()?;
        Ok(bytes.map(|bytes| xxh3_64_with_seed(&bytes, 0)))
    };
    let extra = in_copy.is_sparse().then(|| in_copy.cells(copy)).into_iter().flatten();
    for cell in own.stored.cells(source).chain(extra) {
        if hash(source, &cell)? != hash(copy, &cell)? {
            return Ok(false);
        }
    }
    Ok(true)
}
