//! Which files a snapshot's virtual chunks are in.

use std::collections::{BTreeMap, HashSet};

use zarr_store::{Content, Reference, Result};

use super::{Array, Snapshot, in_manifest};
use crate::format::{ManifestFile, ManifestRef, Parsed};

/// How many manifests a quick search reads.
const QUICK_MANIFESTS: usize = 16;

impl Snapshot {
    /// A reference to each file. A quick search reads only the first and last manifests of some
    /// arrays, and passes over their faults.
    pub(super) async fn virtual_files(&self, is_thorough: bool) -> Result<Vec<Reference>> {
        let mut manifests = Vec::new();
        for array in self.arrays.values() {
            let all = &array.node.manifests;
            let step = if is_thorough { 1 } else { all.len().max(2) - 1 };
            manifests.extend(all.iter().step_by(step).map(|manifest| (array, manifest)));
        }
        manifests.truncate(if is_thorough { usize::MAX } else { QUICK_MANIFESTS });
        let mut found = BTreeMap::new();
        for batch in manifests.chunks(self.manifests_at_once()) {
            let ids: Vec<_> = batch.iter().map(|(_, manifest)| manifest.id).collect();
            for (&(array, manifest), file) in
                batch.iter().zip(self.load_some(ids.into_iter()).await)
            {
                let references = file.and_then(|file| {
                    self.files_in(array, manifest, &file).map_err(in_manifest(manifest.id))
                });
                let references =
                    if is_thorough { references? } else { references.unwrap_or_default() };
                found.extend(references.into_iter().map(|it| (it.url().clone(), it)));
            }
        }
        Ok(found.into_values().collect())
    }

    fn files_in(
        &self,
        array: &Array,
        manifest: &ManifestRef,
        file: &ManifestFile,
    ) -> Parsed<Vec<Reference>> {
        let (mut seen, mut references) = (HashSet::new(), Vec::new());
        for chunk in array.chunks(manifest, file, &[], &[])? {
            let chunk = chunk?;
            if chunk.stored_location()?.is_some_and(|location| seen.insert(location))
                && let Content::Reference(reference) = self.content(&chunk)?
            {
                references.push(reference);
            }
        }
        Ok(references)
    }
}
