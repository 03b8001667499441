//! Which chunks differ between two versions of an array, from their manifests alone.

use std::collections::{BTreeSet, HashSet};

use zarr_store::Result;

use super::{Array, Snapshot, in_manifest};

impl Snapshot {
    /// The cells, in C order, at which the array at `path` and the one at `other_path` in `other` do
    /// not refer to the same bytes. A path is as in `a/b`, and is empty for the root.
    ///
    /// No chunk is fetched, nor any manifest that the two share. The answer is `None` unless they
    /// are arrays with as many axes. It means nothing unless they are in one repository.
    pub async fn changed_chunks(
        &self,
        path: &str,
        other: &Self,
        other_path: &str,
    ) -> Result<Option<Vec<Vec<u64>>>> {
        let arrays = self.array_at(path).zip(other.array_at(other_path));
        let Some((own, others)) = arrays.filter(|(a, b)| a.node.rank == b.node.rank) else {
            return Ok(None);
        };
        let mut cells = self.chunks_not_in(own, other, others).await?;
        cells.extend(other.chunks_not_in(others, self, own).await?);
        Ok(Some(cells.into_iter().map(|cell| cell.into_iter().map(u64::from).collect()).collect()))
    }

    fn array_at(&self, path: &str) -> Option<&Array> {
        self.arrays.get(&zarr_store::key::folder(path).ok()?)
    }

    /// The cells at which `array` has a chunk, and `others` has none or another.
    async fn chunks_not_in(
        &self,
        array: &Array,
        other: &Self,
        others: &Array,
    ) -> Result<BTreeSet<Vec<u32>>> {
        let is_one_node = array.node.id == others.node.id;
        let shared: HashSet<_> = others.node.manifests.iter().filter(|_| is_one_node).collect();
        let mut cells = BTreeSet::new();
        for manifest in array.node.manifests.iter().filter(|it| !shared.contains(it)) {
            let (file, damaged) = (self.manifest(manifest.id).await?, in_manifest(manifest.id));
            for chunk in array.chunks(manifest, &file, &[], &[]).map_err(&damaged)? {
                let chunk = chunk.map_err(&damaged)?;
                let (cell, content) = (Vec::from_iter(chunk.cell()), self.content(&chunk));
                if other.chunk(others, &cell).await? != Some(content.map_err(&damaged)?) {
                    cells.insert(cell);
                }
            }
        }
        Ok(cells)
    }
}
