//! What `.zmetadata` says: each document, and which row of which file each chunk has.

use std::collections::BTreeMap;
use std::fmt::Write;

use zarr_json::{Json, Limits, Report};
use zarr_store::{Bytes, Result, key};

use crate::common::{damaged, too_large};

pub(super) const KEY: &str = ".zmetadata";
const MOST_ROWS: u64 = 1 << 24;

pub(super) struct Layout {
    pub(super) documents: BTreeMap<String, Bytes>,
    /// Sorted by folder.
    pub(super) arrays: Vec<Grid>,
    pub(super) record_size: u64,
}

/// The chunks of one array, which are numbered in C order.
pub(super) struct Grid {
    /// Empty, or with a slash at its end.
    pub(super) folder: String,
    /// How many there are along each axis. A scalar counts as one axis.
    counts: Vec<u64>,
    pub(super) count: u64,
    separator: char,
}

impl Layout {
    /// `None` if it is plain consolidated metadata.
    pub(super) fn parse(bytes: &[u8], limits: &Limits) -> Result<Option<Self>> {
        const MARK: &[u8] = b"\"record_size\"";
        if !bytes.windows(MARK.len()).any(|window| window == MARK) {
            return Ok(None);
        }
        let invalid = |error: zarr_json::Error| damaged("", error.to_string());
        let parse =
            |key: &str, bytes: &[u8]| Json::parse(key, bytes, limits, &mut Report::default());
        let json = parse(KEY, bytes).map_err(invalid)?;
        let Some(record_size) = json.get("record_size") else { return Ok(None) };
        let record_size = match record_size.integer().map_err(invalid)? {
            0 => return Err(damaged(KEY, "its record_size is 0")),
            size @ ..=MOST_ROWS => size,
            _ => {
                return Err(too_large(
                    KEY,
                    format!("its record_size is past the limit of {MOST_ROWS}"),
                ));
            }
        };
        let members = json.required("metadata").and_then(|it| it.members()).map_err(invalid)?;
        let mut documents = BTreeMap::new();
        for (key, document) in members {
            let (key, text) =
                (key.trim_start_matches('/'), document.as_str().unwrap_or(document.text()));
            key::check(key).map_err(|error| damaged(key, error.message()))?;
            documents.insert(key.to_owned(), Bytes::copy_from_slice(text.as_bytes()));
        }
        let mut arrays = Vec::new();
        for (key, text) in &documents {
            let (folder, name) = key.split_at(key.rfind('/').map_or(0, |at| at + 1));
            if name == "zarr.json" {
                return Err(damaged(key, "references in Parquet are only of version 2 of Zarr"));
            }
            // An array whose document gives no grid does not open, and that error says why.
            let document = (name == ".zarray").then(|| parse(key, text).ok()).flatten();
            if let Some(document) = document {
                arrays.extend(Grid::new(folder, &document, key)?);
            }
        }
        arrays.sort_by(|a, b| a.folder.cmp(&b.folder));
        Ok(Some(Self { documents, arrays, record_size }))
    }

    /// The numbers of the array and of the chunk that `key` names.
    pub(super) fn locate(&self, key: &str) -> Option<(usize, u64)> {
        let starts = key.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
        starts.map(|at| key.split_at(at)).find_map(|(folder, name)| {
            let array = self.arrays.binary_search_by(|it| it.folder.as_str().cmp(folder)).ok()?;
            Some((array, self.arrays[array].number_of(name)?))
        })
    }
}

impl Grid {
    fn new(folder: &str, document: &Json, key: &str) -> Result<Option<Self>> {
        let lengths = |name| -> Option<Vec<u64>> {
            let length = |item: &Json| item.lenient_integer(&mut Report::default()).ok();
            document.get(name)?.as_items()?.iter().map(length).collect()
        };
        let Some((shape, chunks)) = lengths("shape").zip(lengths("chunks")) else {
            return Ok(None);
        };
        let along = |(length, chunk): (&u64, &u64)| length.div_ceil(*chunk.max(&1));
        let mut counts: Vec<_> = shape.iter().zip(&chunks).map(along).collect();
        counts.extend(counts.is_empty().then_some(1));
        let count = counts.iter().try_fold(1_u64, |all, count| all.checked_mul(*count));
        let count = count.ok_or_else(|| too_large(key, "its chunks are past the limit of 2^64"))?;
        let is_nested =
            document.get("dimension_separator").is_some_and(|it| it.as_str() == Some("/"));
        let separator = if is_nested { '/' } else { '.' };
        Ok(Some(Self { folder: folder.into(), counts, count, separator }))
    }

    fn number_of(&self, name: &str) -> Option<u64> {
        let mut indices = name.split(self.separator);
        let number = self.counts.iter().try_fold(0, |number: u64, &count| {
            let text = indices.next().filter(|it| *it == "0" || !it.starts_with(['0', '+']))?;
            Some(number * count + text.parse().ok().filter(|&index: &u64| index < count)?)
        });
        number.filter(|_| indices.next().is_none())
    }

    pub(super) fn chunk_key(&self, number: u64) -> String {
        let (mut key, mut stride) = (self.folder.clone(), self.count);
        for count in &self.counts {
            stride /= count;
            _ = write!(key, "{}{}", number / stride % count, self.separator);
        }
        key.pop();
        key
    }

    /// How many chunks lie at each step along the first axis that has several.
    pub(super) fn chunks_per_step(&self) -> u64 {
        self.count / self.counts.iter().find(|&&count| count > 1).unwrap_or(&1)
    }

    pub(super) fn record_key(&self, record: u64) -> String {
        format!("{}refs.{record}.parq", self.folder)
    }

    pub(super) fn record_of(name: &str) -> Option<u64> {
        let digits = name.strip_prefix("refs.")?.strip_suffix(".parq")?;
        digits.parse().ok().filter(|record: &u64| record.to_string() == digits)
    }
}
