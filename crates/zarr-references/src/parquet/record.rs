//! One Parquet file: the references of a run of chunks, a row for each.
//!
//! <https://fsspec.github.io/kerchunk/spec.html#parquet-references>

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parquet::errors::ParquetError;
use zarr_store::{Bytes, Content, Error, ErrorKind, Reference, Result};

use super::columns::{Cell, Columns};
use super::pages::fault;
use crate::common::{damaged, inline_bytes};

/// The default is a record with no file, which has no chunks.
#[derive(Default)]
pub(super) struct Record {
    rows: Vec<Row>,
    urls: Vec<Arc<str>>,
    inline: Vec<Bytes>,
    /// The length of those URLs and inline values.
    text_bytes: u64,
    has_gaps: bool,
}

#[derive(Clone, Copy)]
struct Row {
    source: Source,
    /// Negative if it is null.
    offset: i64,
    size: i64,
}

#[derive(Clone, Copy)]
enum Source {
    Missing,
    Url(u32),
    Inline(u32),
}

impl Record {
    /// Decodes the file under `key`, which must have a row for each of `chunks` and no more than
    /// `record_size`. Nothing may take more than `limit` bytes.
    pub(super) fn decode(
        key: &str,
        file: Bytes,
        chunks: u64,
        record_size: u64,
        limit: u64,
    ) -> Result<Self> {
        let decode = || {
            let columns = Columns::new(file, limit)?;
            match columns.rows() {
                rows if rows < chunks => {
                    Err(fault(format!("it has {rows} rows for {chunks} chunks")))
                }
                rows if rows > record_size => {
                    Err(fault(format!("it has {rows} rows, and the record_size is {record_size}")))
                }
                _ if chunks * size_of::<Row>() as u64 > limit => Err(past(limit)),
                _ => Self::of_columns(&columns, chunks as usize, limit),
            }
        };
        // The `parquet` crate panics on some malformed files.
        let outcome = catch_unwind(AssertUnwindSafe(decode));
        outcome.unwrap_or_else(|_| Err(fault("it is malformed"))).map_err(|error| match error {
            ParquetError::NYI(what) => {
                let message = format!("this Parquet file uses {what}, which is not supported");
                Error::new(ErrorKind::Unsupported, key, message)
            }
            other => {
                let cause = other.to_string();
                let cause = zarr_json::escape(cause.trim_start_matches("Parquet error: "));
                damaged(key, format!("this Parquet file of references is unusable: {cause}"))
            }
        })
    }

    fn of_columns(columns: &Columns, count: usize, limit: u64) -> Result<Self, ParquetError> {
        let blank = Row { source: Source::Missing, offset: -1, size: -1 };
        let (mut rows, mut urls, mut inline) = (vec![blank; count], Vec::new(), Vec::new());
        let mut text_bytes = 0;
        // A dictionary can give one long value to every row.
        let mut count_in = |bytes: &[u8]| {
            text_bytes += bytes.len() as u64;
            if text_bytes <= limit { Ok(()) } else { Err(past(limit)) }
        };
        let (mut places, mut last) = (HashMap::<Arc<str>, u32>::new(), 0);
        let has_paths = columns.read("path", count, |row, cell| {
            let Cell::Bytes(bytes) = cell else { return Err(fault("a path is a number")) };
            if urls.get(last as usize).is_none_or(|url: &Arc<str>| url.as_bytes() != bytes) {
                let url = str::from_utf8(bytes).map_err(|_| fault("a path is not UTF-8"))?;
                last = places.get(url).copied().unwrap_or(urls.len() as u32);
                if last as usize == urls.len() {
                    count_in(bytes)?;
                    urls.push(url.into());
                    places.insert(urls[last as usize].clone(), last);
                }
            }
            rows[row].source = Source::Url(last);
            Ok(())
        })?;
        let has_raw = columns.read("raw", count, |row, cell| {
            let Cell::Bytes(bytes) = cell else { return Err(fault("a raw value is a number")) };
            count_in(bytes)?;
            rows[row].source = Source::Inline(inline.len() as u32);
            inline.push(Bytes::copy_from_slice(bytes));
            Ok(())
        })?;
        if !has_paths && !has_raw {
            return Err(fault("it has neither a column of paths nor one of raw values"));
        }
        let number = |cell: Cell<'_>| match cell {
            Cell::Integer(number) => Ok(number),
            Cell::Bytes(_) => Err(fault("an offset or a size is no number")),
        };
        columns.read("offset", count, |row, cell| number(cell).map(|it| rows[row].offset = it))?;
        columns.read("size", count, |row, cell| number(cell).map(|it| rows[row].size = it))?;
        let has_gaps = rows.iter().any(|row| matches!(row.source, Source::Missing));
        Ok(Self { rows, urls, inline, text_bytes, has_gaps })
    }

    pub(super) fn has_file(&self) -> bool {
        !self.rows.is_empty()
    }

    /// The number of its rows, if each has a value.
    pub(super) fn count_if_full(&self) -> Option<u64> {
        (!self.has_gaps).then_some(self.rows.len() as u64)
    }

    /// The value in `row`, which is that of `key`.
    pub(super) fn content(&self, row: usize, key: &str) -> Result<Option<Content>> {
        let Some(&Row { source, offset, size }) = self.rows.get(row) else { return Ok(None) };
        let file = match source {
            Source::Missing => return Ok(None),
            Source::Inline(at) => {
                return Ok(Some(Content::Inline(inline_bytes(
                    key,
                    self.inline[at as usize].clone(),
                )?)));
            }
            Source::Url(at) => Reference::new(self.urls[at as usize].clone()),
        };
        match (u64::try_from(offset), u64::try_from(size)) {
            (Ok(0), Ok(0)) => Ok(Some(Content::Reference(file))),
            (Ok(offset), Ok(size)) => Ok(Some(Content::Reference(file.with_range(offset, size)))),
            _ => {
                Err(damaged(key, "its reference has an offset or a size that is null or negative"))
            }
        }
    }

    /// The rows that have a value.
    pub(super) fn used_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&row| !matches!(self.rows[row].source, Source::Missing))
    }

    pub(super) fn urls(&self) -> &[Arc<str>] {
        &self.urls
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> u64 {
        const OVERHEAD: usize = 64;
        let values = self.urls.len() + self.inline.len();
        self.text_bytes + (size_of_val(&self.rows[..]) + (values + 4) * OVERHEAD) as u64
    }
}

fn past(limit: u64) -> ParquetError {
    fault(format!("its references are past the limit of {limit} bytes"))
}
