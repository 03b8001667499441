//! Telling whether a store is the finished copy of a job.
//!
//! A finished copy keeps no record of how it was made, so its metadata and its values are compared.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64;
use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, ErrorKind, Node, Result};

use super::array::ArrayCopy;
use super::boxes::{cells_under, points};
use super::job::Job;
use super::listing::Listing;
use super::method::Method;
use super::scan::{Part, scan};
use super::stored::StoredCells;
use super::subset::LeftOut;
use super::transfer::Transfer;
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
        for (key, bytes) in self.documents() {
            if root.site().store().get(&root.path().key(&key)).block_on()?.as_deref() != Some(bytes)
            {
                return Ok(false);
            }
        }
        let mut nodes = 0;
        scan(root, &LeftOut::default(), &Listing::All, |found| {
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
        let own = &self.array_copy(number)?;
        let site = root.at(root.path().join(&self.source.arrays[number].path));
        let copy = Node::unsaved(site, own.target.node().document().clone()).into_array()?;
        let in_copy = Snapshot::take(&copy).block_on()?.0.stored;
        if own.is_lossy {
            return encodes_alike(own, &copy, &in_copy);
        }
        Ok(own.method == Method::Bytes
            && !own.fills_gaps
            && own.mapping.is_whole(own.source.shape())
            && has_same_bytes(own, &copy, &in_copy)?
            || own.is_held_by(&copy, xxh3_64, self.budget)?)
    }
}

/// A lossy copy's values are not the source's, so each of its cells is encoded again to compare.
fn encodes_alike(own: &ArrayCopy, copy: &Array, in_copy: &StoredCells) -> Result<bool> {
    let (source, grid) = (&own.source, copy.metadata().grid());
    let fills_gaps = own.fills_gaps;
    let transfer = Transfer {
        from: source.clone(),
        to: copy.clone(),
        mapping: own.mapping.clone(),
        recoding: own.recoding.clone(),
        method: own.method,
        fills_gaps,
        expires_with: None,
    };
    let again = transfer.in_memory()?;
    let mut cells: BTreeSet<_> =
        if fills_gaps { &StoredCells::Any } else { in_copy }.cells(copy).collect();
    for cell in own.stored.cells(source) {
        let boxes = own.mapping.boxes_from(&source.cell_extent(&cell));
        cells.extend(boxes.flat_map(|extent| points(cells_under(&extent, grid))));
    }
    for cell in cells {
        again.write(cell.iter().map(|&index| index..index + 1).collect()).block_on()?;
        if again.take(&cell).block_on()? != copy.store().get(&copy.chunk_key(&cell)).block_on()? {
            return Ok(false);
        }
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
        Ok(bytes.map(|bytes| xxh3_64(&bytes)))
    };
    let extra = in_copy.is_sparse().then(|| in_copy.cells(copy)).into_iter().flatten();
    for cell in own.stored.cells(source).chain(extra) {
        if hash(source, &cell)? != hash(copy, &cell)? {
            return Ok(false);
        }
    }
    Ok(true)
}
