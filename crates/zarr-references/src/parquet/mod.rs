//! References in a folder of Parquet files.

mod absence;
mod cache;
mod columns;
mod layout;
mod pages;
mod record;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use futures_util::future::join_all;
use zarr_json::Limits;
use zarr_store::{
    Content, Entry, Error, ErrorKind, Listing, Manifest, Page, Reference, ReferencedFiles, Result,
    StoreFuture,
};

use self::absence::Folder;
use self::cache::{Cache, RecordId};
use self::layout::{Grid, Layout};
use self::record::Record;
use crate::common::{DESCRIPTION, HOW_TO_WRITE, Level, damaged, in_set, spread, too_large};

/// How many records are loaded at once from a remote store.
const RECORDS_AT_ONCE: usize = 16;
/// The most records of one array to ask for, where the files cannot be listed.
const MOST_TRIED: u64 = 1 << 16;
/// How many of an array's records stand for all.
const SAMPLE: u64 = 16;

/// A folder of references: `.zmetadata`, and for each array Parquet files of so many chunks each.
///
/// Each file is loaded when it is first needed, and those that were used last are kept. A file that
/// is absent has no chunks, since none is written for those, unless the others show that it is lost.
pub struct ParquetReferences {
    files: Arc<ReferencedFiles>,
    layout: Layout,
    cache: Cache,
    /// One for each array, from when it is first found to lack a file.
    folders: Vec<OnceLock<Folder>>,
    limit: u64,
}

impl ParquetReferences {
    /// Reads the `.zmetadata` of `files`. `None` means that there is none, or only a plain one.
    pub async fn open(files: &Arc<ReferencedFiles>, limits: &Limits) -> Result<Option<Self>> {
        let (limits, limit) = (*limits, limits.metadata_bytes());
        // What is no such folder fails in as many ways as there are servers.
        let Ok(Some(bytes)) = files.get_own(layout::KEY, limit).await else { return Ok(None) };
        let layout = files.unblock(move || Layout::parse(&bytes, &limits)).await;
        let layout = layout.map_err(|error| in_set(files, &error))?;
        Ok(layout.map(|layout| Self {
            files: files.clone(),
            folders: layout.arrays.iter().map(|_| OnceLock::new()).collect(),
            layout,
            cache: Cache::default(),
            limit,
        }))
    }

    async fn record(&self, id: RecordId) -> Result<Arc<Record>> {
        let record = self.load(id).await?;
        if !record.has_file() {
            Box::pin(self.check_unwritten(id)).await?;
        }
        Ok(record)
    }

    async fn load(&self, (array, record): RecordId) -> Result<Arc<Record>> {
        let load = async {
            let (grid, size, limit) =
                (&self.layout.arrays[array], self.layout.record_size, self.limit);
            let (key, chunks) = (grid.record_key(record), size.min(grid.count - record * size));
            let Some(file) = self.files.get_own(&key, limit).await? else {
                return Ok(Record::default());
            };
            self.files.unblock(move || Record::decode(&key, file, chunks, size, limit)).await
        };
        // Boxed, since every chunk's future would otherwise have room for it.
        self.cache.get((array, record), async { Box::pin(load).await }).await
    }

    fn batch_size(&self) -> usize {
        if self.files.is_remote() { RECORDS_AT_ONCE } else { 1 }
    }

    /// Loads each record, and lends it or its failure to `visit`.
    async fn visit(
        &self,
        ids: &[RecordId],
        mut visit: impl FnMut(RecordId, Result<Arc<Record>>) -> Result<()>,
    ) -> Result<()> {
        for batch in ids.chunks(self.batch_size()) {
            let records = join_all(batch.iter().map(|&id| self.record(id))).await;
            batch.iter().zip(records).try_for_each(|(&id, record)| visit(id, record))?;
        }
        Ok(())
    }

    fn record_count(&self, array: usize) -> u64 {
        self.layout.arrays[array].count.div_ceil(self.layout.record_size)
    }

    /// The numbers in the names of an array's files, in order. `None` if they cannot be listed.
    async fn listed_records(&self, array: usize) -> Result<Option<Vec<u64>>> {
        let listing = match self.files.list_own(&self.layout.arrays[array].folder).await {
            Ok(listing) => listing,
            Err(error) if is_refusal(&error) => return Ok(None),
            Err(error) => return Err(error),
        };
        let mut records: Vec<_> =
            listing.entries().iter().filter_map(|entry| Grid::record_of(entry.name())).collect();
        records.sort_unstable();
        Ok(Some(records))
    }

    /// The records that may have chunks under `folder`, and the first of each run that has no files.
    async fn records_under(&self, folder: &str) -> Result<Vec<RecordId>> {
        let mut ids = Vec::new();
        for (array, grid) in self.layout.arrays.iter().enumerate() {
            if !grid.folder.starts_with(folder) && !folder.starts_with(&grid.folder) {
                continue;
            }
            let count = self.record_count(array);
            let is_worth_listing = count > RECORDS_AT_ONCE as u64;
            let listed = if is_worth_listing { self.listed_records(array).await? } else { None };
            if listed.is_none() && count > MOST_TRIED {
                let message = format!(
                    "its files cannot be listed, and {count} are past the limit of {MOST_TRIED} to try"
                );
                return Err(too_large(&grid.folder, message));
            }
            let records: BTreeSet<_> = match listed {
                Some(listed) => listed
                    .into_iter()
                    .flat_map(|it| [it, it.saturating_add(1)])
                    .chain([0])
                    .collect(),
                None => (0..count).collect(),
            };
            ids.extend(records.into_iter().filter(|&it| it < count).map(|record| (array, record)));
        }
        Ok(ids)
    }

    /// Each key of a record, and its value.
    fn contents(
        &self,
        (array, number): RecordId,
        record: &Record,
    ) -> impl Iterator<Item = (String, Result<Option<Content>>)> {
        record.used_rows().map(move |row| {
            let chunk = number * self.layout.record_size + row as u64;
            let key = self.layout.arrays[array].chunk_key(chunk);
            let content = record.content(row, &key);
            (key, content)
        })
    }

    /// The keys of the chunks under `folder` in these records.
    async fn entries(&self, folder: &str, ids: &[RecordId]) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let add = |id, record: Result<Arc<Record>>| {
            let record = record?;
            for (key, content) in self.contents(id, &record).filter(|it| it.0.starts_with(folder)) {
                entries.push(Entry::new(key, content.ok().flatten().and_then(|it| it.size())));
            }
            Ok(())
        };
        self.visit(ids, add).await?;
        Ok(entries)
    }

    fn documents(&self, folder: &str) -> impl Iterator<Item = Entry> {
        let from = self.layout.documents.range(folder.to_owned()..);
        let under = from.take_while(move |(key, _)| key.starts_with(folder));
        under.map(|(key, text)| Entry::new(key, Some(text.len() as u64)))
    }

    /// Goes on from the record at `start` among `ids`.
    fn walk_from(
        self: Arc<Self>,
        folder: String,
        ids: Vec<RecordId>,
        start: usize,
    ) -> StoreFuture<'static, Page> {
        Box::pin(async move {
            // Whoever wants only a sample of the keys is done after the first.
            let end = ids.len().min(if start == 0 { 1 } else { start + self.batch_size() });
            let page = Page::new(self.entries(&folder, &ids[start..end]).await?);
            Ok(if end < ids.len() {
                page.with_next(self.walk_from(folder, ids, end))
            } else {
                page
            })
        })
    }
}

/// A web server cannot list, and a bucket may not allow it.
fn is_refusal(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::PermissionDenied)
}

impl fmt::Debug for ParquetReferences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetReferences").finish_non_exhaustive()
    }
}

impl Manifest for ParquetReferences {
    fn description(&self) -> &str {
        DESCRIPTION
    }

    fn how_to_write(&self) -> &str {
        HOW_TO_WRITE
    }

    fn find<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Content>> {
        Box::pin(async move {
            if let Some(text) = self.layout.documents.get(key) {
                return Ok(Some(Content::Inline(text.clone())));
            }
            let Some((array, chunk)) = self.layout.locate(key) else { return Ok(None) };
            let size = self.layout.record_size;
            self.record((array, chunk / size)).await?.content((chunk % size) as usize, key)
        })
    }

    fn list<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Listing> {
        Box::pin(async move {
            let mut level = Level::new(folder);
            self.documents(folder).for_each(|entry| level.add(entry));
            // The documents show every folder, unless this is an array's own.
            if self.layout.arrays.iter().any(|grid| folder.starts_with(&grid.folder)) {
                let chunks = self.entries(folder, &self.records_under(folder).await?).await?;
                chunks.into_iter().for_each(|entry| level.add(entry));
            }
            Ok(level.finish())
        })
    }

    fn walk(self: Arc<Self>, folder: String) -> StoreFuture<'static, Page> {
        Box::pin(async move {
            let page = Page::new(self.documents(&folder).collect());
            Ok(page.with_next(Box::pin(async move {
                let ids = self.records_under(&folder).await?;
                self.walk_from(folder, ids, 0).await
            })))
        })
    }

    fn references(&self, is_thorough: bool) -> StoreFuture<'_, Vec<Reference>> {
        Box::pin(async move {
            let sample =
                |array| spread(self.record_count(array), SAMPLE).map(move |it| (array, it));
            let ids = match is_thorough {
                true => self.records_under("").await?,
                false => (0..self.layout.arrays.len()).flat_map(sample).collect(),
            };
            let mut urls = HashSet::new();
            let add = |_, record: Result<Arc<Record>>| match record {
                Err(error) if is_thorough => Err(error),
                record => {
                    urls.extend(record.iter().flat_map(|it| it.urls()).cloned());
                    Ok(())
                }
            };
            self.visit(&ids, add).await?;
            Ok(urls.into_iter().map(Reference::new).collect())
        })
    }

    fn check<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Vec<Error>> {
        Box::pin(async move {
            let mut faults = Vec::new();
            for (array, grid) in self.layout.arrays.iter().enumerate() {
                if grid.folder.starts_with(folder) {
                    let listed = self.listed_records(array).await?.unwrap_or_default();
                    let beyond = listed.into_iter().find(|&it| it >= self.record_count(array));
                    let message = "this file is past the array's last chunk, so the shape or the \
                                   record_size is not what its rows were numbered by";
                    faults.extend(beyond.map(|record| damaged(&grid.record_key(record), message)));
                }
            }
            let note = |id: RecordId, record: Result<Arc<Record>>| {
                match record {
                    Ok(record) => {
                        faults.extend(self.contents(id, &record).filter_map(|it| it.1.err()))
                    }
                    Err(error) => faults.push(error),
                }
                Ok(())
            };
            self.visit(&self.records_under(folder).await?, note).await?;
            Ok(faults)
        })
    }

    fn absent_files<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Vec<Error>> {
        Box::pin(async move {
            // For each array, how many of its records have a file or a fault.
            let mut files = BTreeMap::<usize, u64>::new();
            let count = |(array, _), record: Result<Arc<Record>>| {
                let is_unwritten = record.is_ok_and(|it| !it.has_file());
                *files.entry(array).or_default() += u64::from(!is_unwritten);
                Ok(())
            };
            self.visit(&self.records_under(folder).await?, count).await?;
            Ok(files
                .into_iter()
                .filter_map(|(array, count)| self.remark_on(array, count))
                .collect())
        })
    }
}
