//! Listing a snapshot's keys, in time that depends on the chunks that exist and not on the grid.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use futures_util::future::join_all;
use zarr_store::{Entry, Listing, Page, Result, StoreFuture};

use super::{Array, Snapshot, in_key, in_manifest};
use crate::format::{ChunkRef, ManifestFile, ManifestRef, Parsed};
use crate::id::ObjectId;
use crate::keys;

const PAGE_LENGTH: usize = 1000;
/// How many manifests of a remote repository are fetched together by whoever needs them all.
const MANIFESTS_AT_ONCE: usize = 8;

/// The chunks of one manifest that are yet to be listed.
struct Pending {
    folder: Arc<str>,
    /// The manifest's position among the array's.
    position: usize,
    /// The cell to go on from.
    start: Vec<u32>,
}

/// A walk that is under way.
struct Walk {
    snapshot: Arc<Snapshot>,
    /// The indices that every cell starts with.
    leading: Vec<u32>,
    pending: VecDeque<Pending>,
    /// The manifests of the first few that are pending.
    loaded: VecDeque<Result<Arc<ManifestFile>>>,
}

impl Snapshot {
    pub(super) async fn list_folder(&self, folder: &str) -> Result<Listing> {
        let mut entries = Vec::from_iter(self.documents.get(folder).map(|_| self.document(folder)));
        let mut prefixes = self.folders_in(folder);
        let (array_folder, leading) = self.chunks_under(folder).unzip();
        let array_folder = array_folder.unwrap_or(folder);
        let Some(array) = self.arrays.get(array_folder) else {
            return Ok(Listing::new(entries, prefixes.into_iter().collect()));
        };
        let depth = leading.as_ref().map_or(0, |leading| leading.len() + 1);
        let leading = leading.unwrap_or_default();
        for manifest in array.node.manifests.iter().filter(|it| it.covers(&leading)) {
            if depth == 0 && array.node.rank > 0 {
                prefixes.insert(keys::of_chunk(folder, []) + "/");
                break;
            }
            let file = self.manifest(manifest.id).await.map_err(|error| in_key(&error, folder))?;
            let mut add = |chunk: ChunkRef<'_>| {
                if depth == array.node.rank {
                    entries.push(array.entry(array_folder, manifest.id, &chunk)?);
                } else {
                    prefixes.insert(keys::of_chunk(array_folder, chunk.cell().take(depth)) + "/");
                }
                Ok(())
            };
            let chunks = array.chunks(manifest, &file, &leading, &leading);
            let listed = chunks.and_then(|mut chunks| chunks.try_for_each(|chunk| add(chunk?)));
            listed.map_err(in_manifest(manifest.id))?;
        }
        Ok(Listing::new(entries, prefixes.into_iter().collect()))
    }

    /// The documents under `folder`. The pages that follow have the chunks.
    pub(super) fn first_page(self: Arc<Self>, folder: &str) -> Page {
        let documents = starting_with(&self.documents, folder);
        let page = Page::new(documents.map(|(folder, _)| self.document(folder)).collect());
        let (arrays, leading) = match self.chunks_under(folder) {
            Some((array, leading)) => (Vec::from_iter(self.arrays.get_key_value(array)), leading),
            None => (self.arrays_in(folder).collect(), Vec::new()),
        };
        let mut pending = VecDeque::new();
        for (folder, array) in arrays {
            let folder = Arc::<str>::from(folder.as_str());
            let manifests = array.node.manifests.iter().enumerate();
            pending.extend(manifests.filter(|(_, it)| it.covers(&leading)).map(|(position, _)| {
                Pending { folder: folder.clone(), position, start: leading.clone() }
            }));
        }
        Walk { snapshot: self, leading, pending, loaded: VecDeque::new() }.after(page)
    }

    /// Loads as many of these manifests as are worth a round trip together.
    pub(super) async fn load_some(
        &self,
        ids: impl Iterator<Item = ObjectId>,
    ) -> Vec<Result<Arc<ManifestFile>>> {
        join_all(ids.take(self.manifests_at_once()).map(|id| self.manifest(id))).await
    }

    pub(super) fn manifests_at_once(&self) -> usize {
        if self.repository.files().path().is_none() { MANIFESTS_AT_ONCE } else { 1 }
    }

    fn document(&self, folder: &str) -> Entry {
        let size = self.documents.get(folder).map(|document| document.len() as u64);
        Entry::new(folder.to_owned() + keys::DOCUMENT, size).with_stamp(Some(self.id.to_string()))
    }

    /// The folders directly in `folder` that lead to nodes.
    fn folders_in(&self, folder: &str) -> BTreeSet<String> {
        let (mut found, mut passed) = (BTreeSet::new(), Bound::Excluded(folder.to_owned()));
        while let Some((next, _)) = self.documents.range((passed, Bound::Unbounded)).next()
            && let Some((name, _)) = next.strip_prefix(folder).and_then(|it| it.split_once('/'))
        {
            found.insert(format!("{folder}{name}/"));
            // "0" is the character after "/", so this skips all that is further down.
            passed = Bound::Included(format!("{folder}{name}0"));
        }
        found
    }

    /// If `folder` is among an array's chunks: that array's folder, and the indices in its name.
    fn chunks_under<'a>(&self, folder: &'a str) -> Option<(&'a str, Vec<u32>)> {
        let (array, leading) = keys::parse_chunk(folder.strip_suffix('/')?)?;
        (leading.len() < self.arrays.get(array)?.node.rank).then_some((array, leading))
    }
}

impl Array {
    fn entry(&self, folder: &str, manifest: ObjectId, chunk: &ChunkRef<'_>) -> Parsed<Entry> {
        // No file of a repository is ever altered, so the name of one stands for its bytes.
        let stamp = match chunk.native()? {
            Some((file, offset)) => format!("{file}+{offset}"),
            None => format!("{manifest} {:x}", u64::from_be_bytes(self.node.id)),
        };
        let key = keys::of_chunk(folder, chunk.cell());
        Ok(Entry::new(key, Some(chunk.size()?)).with_stamp(Some(stamp)))
    }

    /// Its chunks in `manifest` from the cell `start` on, as far as their indices start with `leading`.
    pub(super) fn chunks<'a>(
        &self,
        manifest: &'a ManifestRef,
        file: &'a ManifestFile,
        start: &[u32],
        leading: &'a [u32],
    ) -> Parsed<impl Iterator<Item = Parsed<ChunkRef<'a>>> + use<'a>> {
        let is_wanted =
            move |it: &ChunkRef<'_>| it.cell().zip(leading).all(|(own, index)| own == *index);
        let is_covered = move |it: &ChunkRef<'_>| {
            it.cell().zip(&manifest.extents).all(|(at, all)| all.contains(&at))
        };
        let chunks = file.chunks(self.node.id, self.node.rank, start)?;
        Ok(chunks
            .take_while(move |chunk| chunk.as_ref().map_or(true, is_wanted))
            .filter(move |chunk| chunk.as_ref().map_or(true, is_covered)))
    }
}

impl Walk {
    /// `page`, and the way to the rest.
    fn after(self, page: Page) -> Page {
        if self.pending.is_empty() { page } else { page.with_next(self.next_page()) }
    }

    fn next_page(mut self) -> StoreFuture<'static, Page> {
        Box::pin(async move {
            let snapshot = self.snapshot.clone();
            let manifest_of =
                |it: &Pending| &snapshot.arrays[&*it.folder].node.manifests[it.position];
            if self.loaded.is_empty() {
                let first = self.pending.iter().take(MANIFESTS_AT_ONCE);
                let ids: Vec<_> = first.map(|it| manifest_of(it).id).collect();
                self.loaded = snapshot.load_some(ids.into_iter()).await.into();
            }
            let next = &mut self.pending[0];
            let (array, manifest) = (&snapshot.arrays[&*next.folder], manifest_of(next));
            let file = self.loaded[0].clone().map_err(|error| in_key(&error, &next.folder))?;
            snapshot.only_manifest(array, |axis| manifest.extents[axis].clone())?;
            let read = || {
                let mut chunks = array.chunks(manifest, &file, &next.start, &self.leading)?;
                let page = chunks.by_ref().take(PAGE_LENGTH);
                let page = page.map(|chunk| array.entry(&next.folder, manifest.id, &chunk?));
                let entries = page.collect::<Parsed<Vec<_>>>()?;
                Ok((entries, chunks.next().transpose()?.map(|chunk| chunk.cell().collect())))
            };
            let (entries, rest) = read().map_err(in_manifest(manifest.id))?;
            match rest {
                Some(start) => next.start = start,
                None => _ = (self.pending.pop_front(), self.loaded.pop_front()),
            }
            Ok(self.after(Page::new(entries)))
        })
    }
}

pub(super) fn starting_with<'a, V>(
    map: &'a BTreeMap<String, V>,
    start: &'a str,
) -> impl Iterator<Item = (&'a String, &'a V)> {
    let rest = map.range::<str, _>((Bound::Included(start), Bound::Unbounded));
    rest.take_while(move |(key, _)| key.starts_with(start))
}
