//! One version of a repository, as the keys of a Zarr store.

mod changes;
mod check;
mod listing;
mod locations;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use zarr_store::{
    Bytes, Content, Error, Listing, Manifest, Page, Reference, Result, StoreFuture, VirtualStore,
};

use crate::cache::Cache;
use crate::extents::ExtentTree;
use crate::format::{ArrayNode, ChunkRef, Fault, ManifestFile, ManifestRef, Parsed, SnapshotFile};
use crate::id::ObjectId;
use crate::keys;
use crate::repository::{Repository, snapshot_key};
use crate::revision::Revision;

/// How many bytes of manifests are kept. That is about fourteen million chunks' references.
const CACHE_BYTES: u64 = 1 << 30;

/// One version of a repository, which later commits do not change.
pub struct Snapshot {
    repository: Repository,
    id: ObjectId,
    /// Each node's `zarr.json`, by what its keys start with: nothing for the root, or as in `a/b/`.
    documents: BTreeMap<String, Bytes>,
    arrays: BTreeMap<String, Array>,
    manifests: Cache<ManifestFile>,
}

struct Array {
    node: ArrayNode,
    extents: OnceLock<ExtentTree>,
}

impl Repository {
    /// The version that `revision` stands for now. No manifest is read until it is needed.
    pub async fn snapshot(&self, revision: &Revision) -> Result<Snapshot> {
        let id = self.resolve(revision).await?;
        let (mut documents, mut arrays) = (BTreeMap::new(), BTreeMap::new());
        for (folder, node) in self.read_snapshot(id, SnapshotFile::nodes).await? {
            if let Some(node) = node.array {
                arrays.insert(folder.clone(), Array { node, extents: OnceLock::new() });
            }
            documents.insert(folder, node.document);
        }
        let manifests = Cache::new(CACHE_BYTES, ManifestFile::footprint);
        Ok(Snapshot { repository: self.clone(), id, documents, arrays, manifests })
    }
}

impl Snapshot {
    /// Its id, with which the same version can be opened again.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// The repository that it is in.
    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    /// Its arrays and groups, as a store.
    pub fn into_store(self) -> VirtualStore {
        let files = self.repository.files().clone();
        VirtualStore::new(Arc::new(self), files)
    }

    async fn value(&self, key: &str) -> Result<Option<Content>> {
        if let Some(folder) = keys::parse_document(key) {
            return Ok(self.documents.get(folder).cloned().map(Content::Inline));
        }
        let Some((folder, cell)) = keys::parse_chunk(key) else { return Ok(None) };
        match self.arrays.get(folder).filter(|array| array.node.rank == cell.len()) {
            Some(array) => self.chunk(array, &cell).await.map_err(|error| in_key(&error, key)),
            None => Ok(None),
        }
    }

    async fn chunk(&self, array: &Array, cell: &[u32]) -> Result<Option<Content>> {
        let covering =
            self.only_manifest(array, |axis| cell[axis]..cell[axis].saturating_add(1))?;
        let Some(ManifestRef { id, .. }) = covering else { return Ok(None) };
        let manifest = self.manifest(*id).await?;
        let found = manifest.find(array.node.id, cell);
        found.and_then(|it| it.map(|it| self.content(&it)).transpose()).map_err(in_manifest(*id))
    }

    /// The manifest that covers the `wanted` cells, which are a range along each axis.
    fn only_manifest<'a>(
        &self,
        array: &'a Array,
        wanted: impl Fn(usize) -> std::ops::Range<u32>,
    ) -> Result<Option<&'a ManifestRef>> {
        let all = &array.node.manifests;
        let found = array.extents.get_or_init(|| ExtentTree::new(all)).meeting(all, wanted);
        match found.map(|position| position.map(|position| &all[position])) {
            [Some(a), Some(b)] => {
                let message = format!("the manifests {} and {} cover the same chunk", a.id, b.id);
                Err(Fault::damaged(message).in_file(&snapshot_key(self.id)))
            }
            [only, _] => Ok(only),
        }
    }

    async fn manifest(&self, id: ObjectId) -> Result<Arc<ManifestFile>> {
        let parse = move |file: &Bytes| ManifestFile::parse(file, id);
        self.manifests.get(id, || Box::pin(self.repository.read(manifest_key(id), parse))).await
    }

    fn content(&self, chunk: &ChunkRef<'_>) -> Parsed<Content> {
        chunk.content(|location| self.repository.expand(location))
    }

    /// The arrays whose keys all start with `folder`.
    fn arrays_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a String, &'a Array)> {
        listing::starting_with(&self.arrays, folder)
    }
}

impl Manifest for Snapshot {
    fn description(&self) -> &str {
        "an Icechunk repository"
    }

    fn how_to_write(&self) -> &str {
        "commit to it through a writable session of Icechunk's own library"
    }

    fn find<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Content>> {
        Box::pin(self.value(key))
    }

    fn list<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Listing> {
        Box::pin(self.list_folder(folder))
    }

    fn walk(self: Arc<Self>, folder: String) -> StoreFuture<'static, Page> {
        Box::pin(async move { Ok(self.first_page(&folder)) })
    }

    fn references(&self, is_thorough: bool) -> StoreFuture<'_, Vec<Reference>> {
        Box::pin(self.virtual_files(is_thorough))
    }

    fn check<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Vec<Error>> {
        Box::pin(async move { Ok(self.faults(folder).await) })
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.repository).field(&self.id).finish()
    }
}

fn manifest_key(id: ObjectId) -> String {
    format!("manifests/{id}")
}

fn in_manifest(id: ObjectId) -> impl Fn(Fault) -> Error {
    move |fault| fault.in_file(&manifest_key(id))
}

/// `error`, as met on the way to `key`.
fn in_key(error: &Error, key: &str) -> Error {
    let file = if error.key().is_empty() { String::new() } else { format!("{:?}: ", error.key()) };
    Error::new(error.kind(), key, file + error.message())
}
