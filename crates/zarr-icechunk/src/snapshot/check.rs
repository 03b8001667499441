//! Checking a repository's own files, short of its chunks.

use std::collections::{BTreeSet, HashSet};

use futures_util::future::join_all;
use zarr_store::{Error, Result};

use super::{Array, Snapshot, in_key, in_manifest};
use crate::format::{ManifestFile, ManifestRef, SnapshotFile};
use crate::keys;
use crate::repository::{lost, snapshot_key};

impl Snapshot {
    /// The faults in the manifests of the arrays under `folder` and, for the root, in the history.
    pub(super) async fn faults(&self, folder: &str) -> Vec<Error> {
        let mut faults = Vec::new();
        if folder.is_empty() {
            faults = self.history_faults().await.unwrap_or_else(|error| vec![error]);
        }
        let mut manifests = Vec::new();
        for (folder, array) in self.arrays_in(folder) {
            manifests.extend(array.node.manifests.iter().map(|it| (folder, array, it)));
        }
        for batch in manifests.chunks(self.manifests_at_once()) {
            let ids: Vec<_> = batch.iter().map(|(.., manifest)| manifest.id).collect();
            let files = self.load_some(ids.into_iter()).await;
            for (&(folder, array, manifest), file) in batch.iter().zip(files) {
                let fault = file.and_then(|file| self.check_manifest(array, manifest, &file)).err();
                faults.extend(fault.map(|it| in_key(&it, &format!("{folder}{}", keys::DOCUMENT))));
            }
        }
        faults
    }

    fn check_manifest(
        &self,
        array: &Array,
        manifest: &ManifestRef,
        file: &ManifestFile,
    ) -> Result<()> {
        self.only_manifest(array, |axis| manifest.extents[axis].clone())?;
        let chunks = array.chunks(manifest, file, &[], &[]);
        chunks
            .and_then(|mut chunks| chunks.try_for_each(|chunk| self.content(&chunk?).map(drop)))
            .map_err(in_manifest(manifest.id))
    }

    /// Each branch and tag must lead to a sound snapshot, and each commit before it must have one.
    async fn history_faults(&self) -> Result<Vec<Error>> {
        let (repository, mut faults) = (&self.repository, Vec::new());
        let history = repository.history(None).await?;
        let tips: BTreeSet<_> =
            history.branches().values().chain(history.tags().values()).collect();
        for batch in Vec::from_iter(tips.iter().map(|id| **id)).chunks(self.manifests_at_once()) {
            let reads = batch.iter().map(|&id| repository.read_snapshot(id, SnapshotFile::nodes));
            faults.extend(join_all(reads).await.into_iter().filter_map(Result::err));
        }
        // Where nothing can be listed, this would take a request for each commit.
        if let Ok(listing) = repository.files().list_own("snapshots/").await {
            let stored: HashSet<_> = listing.keys().collect();
            let earlier = history.commits().iter().filter(|it| !tips.contains(&it.id));
            let keys = earlier.map(|commit| snapshot_key(commit.id));
            faults.extend(keys.filter(|key| !stored.contains(&**key)).map(|key| lost(&key)));
        }
        Ok(faults)
    }
}
