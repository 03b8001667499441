//! Reading an archive's central directory into a map of keys.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use rawzip::{ZipArchive, ZipLocator};

use super::names;
use super::source::{Source, damaged, parse_failed, read_failed};
use super::value::Value;
use crate::{Blob, Error, ErrorKind, Result};

/// The comment on an archive whose keys only happen to look as if they were under a top folder.
pub(super) const NO_TOP_FOLDER: &[u8] = b"Each entry's whole name is its Zarr key.";
/// A local header without its name and extra fields.
const LOCAL_HEADER_SIZE: u64 = 30;
/// Large, so that a remote directory takes few requests. It exceeds the longest record.
const DIRECTORY_READ_SIZE: usize = 1 << 20;

/// The keys of an archive, and the ways in which its names differed from them.
#[derive(Default)]
pub(super) struct Index {
    pub(super) values: BTreeMap<String, Value>,
    pub(super) top_folder: Option<String>,
    pub(super) duplicates: BTreeSet<String>,
}

impl Index {
    pub(super) fn read(blob: Arc<dyn Blob>) -> Result<Self> {
        let mut buffer = vec![0; DIRECTORY_READ_SIZE];
        let size = blob.size();
        let archive = ZipLocator::new()
            .locate_in_reader(Source(blob), &mut buffer[..rawzip::RECOMMENDED_BUFFER_SIZE], size)
            .map_err(|(_, error)| parse_failed("", error))?;
        let archive = Arc::new(archive);

        let mut index = Self::default();
        let mut extents = Vec::new();
        let mut records = archive.entries(&mut buffer);
        while let Some(record) = records.next_entry().map_err(|error| parse_failed("", error))? {
            let start = record.local_header_offset();
            let length = record.compressed_size_hint().saturating_add(LOCAL_HEADER_SIZE);
            extents.push(start..start.saturating_add(length));
            if let Some(key) = names::key_of(&record)? {
                if index.values.contains_key(&key) {
                    index.duplicates.insert(key.clone());
                }
                index.values.insert(key, Value::of_entry(&archive, &record));
            }
        }
        check_extents(&archive, extents)?;

        if let Some(folder) = names::top_folder(&index.values)
            && comment(&archive)? != NO_TOP_FOLDER
        {
            index = index.under(folder);
        }
        Ok(index)
    }

    fn under(self, folder: String) -> Self {
        let strip = |key: String| key.strip_prefix(&folder).map(str::to_owned);
        let values = self.values.into_iter().filter_map(|(key, value)| Some((strip(key)?, value)));
        Self {
            values: values.collect(),
            duplicates: self.duplicates.into_iter().filter_map(strip).collect(),
            top_folder: Some(folder),
        }
    }

    /// The value of `key`. A key at or under a symbolic link is not known to be absent.
    pub(super) fn find(&self, key: &str) -> Result<Option<&Value>> {
        if let Some(value) = self.values.get(key) {
            return Ok(Some(value));
        }
        let mut folders = key.match_indices('/').map(|(slash, _)| &key[..slash]);
        match folders.find(|folder| self.values.get(*folder).is_some_and(Value::is_link)) {
            None => Ok(None),
            Some(link) => {
                let message = format!("{link:?} was archived as a link, without its contents");
                Err(Error::new(ErrorKind::NotAValue, key, message))
            }
        }
    }
}

/// Checks that no entry is missing, and that each has bytes of its own. So no declared size
/// exceeds the archive's, and a small archive cannot stand for endless data.
fn check_extents(archive: &ZipArchive<Source>, mut extents: Vec<Range<u64>>) -> Result<()> {
    let (found, declared) = (extents.len() as u64, archive.entries_hint());
    // Archivers without Zip64 let the 16-bit count wrap or saturate, so more is no fault.
    if found < declared {
        return Err(damaged("", format!("its directory has {found} of {declared} entries")));
    }
    extents.sort_unstable_by_key(|extent| extent.start);
    let next_starts = extents.iter().skip(1).map(|next| next.start);
    let limits = next_starts.chain([archive.directory_offset()]);
    match extents.iter().zip(limits).find(|(extent, limit)| extent.end > *limit) {
        None => Ok(()),
        Some((extent, _)) => {
            Err(damaged("", format!("the entry at byte {} overlaps what follows", extent.start)))
        }
    }
}

fn comment(archive: &ZipArchive<Source>) -> Result<Vec<u8>> {
    let mut comment = Vec::new();
    archive.comment().read_to_end(&mut comment).map_err(|error| read_failed("", error))?;
    Ok(comment)
}
