//! Where the bytes of one key are.

use std::ops::Range;
use std::sync::Arc;

use crate::{Bytes, Error, ErrorKind, Result};

/// The value of a key in a [`Manifest`](crate::Manifest).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The bytes themselves.
    Inline(Bytes),
    /// Bytes of another file.
    Reference(Reference),
}

impl Content {
    /// Its length in bytes, unless it is all of another file.
    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Inline(bytes) => Some(bytes.len() as u64),
            Self::Reference(reference) => reference.range().map(|range| range.end - range.start),
        }
    }
}

/// All or part of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Reference {
    url: Arc<str>,
    pub(super) form: Form,
    range: Option<Range<u64>>,
    checksum: Option<Checksum>,
}

/// How the text of a reference is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Plain,
    PercentEncoded,
    Own,
}

/// What a referenced file was like when the reference was made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checksum {
    /// Its entity tag, with or without quotes.
    EntityTag(Arc<str>),
    /// A time, in seconds since 1970, that its last change is not after.
    LastModified(u64),
}

impl Reference {
    /// All of the file at a URL or a path. Names in a bucket are taken as they stand. A relative path
    /// starts from the folder that holds the store.
    pub fn new(url: impl Into<Arc<str>>) -> Self {
        Self { url: url.into(), form: Form::Plain, range: None, checksum: None }
    }

    /// As [`new`](Self::new), for a URL whose names are percent-encoded whatever its scheme.
    pub fn percent_encoded(url: impl Into<Arc<str>>) -> Self {
        Self { form: Form::PercentEncoded, ..Self::new(url) }
    }

    /// All of the file under `key` in the store's own folder, which is always followed.
    pub fn own(key: impl Into<Arc<str>>) -> Self {
        Self { form: Form::Own, ..Self::new(key) }
    }

    /// Only the `length` bytes at `offset`.
    pub fn with_range(self, offset: u64, length: u64) -> Self {
        // No file is that long, so a range whose end overflows stays one that cannot be read.
        let end = offset.saturating_add(length);
        Self { range: Some(end - length..end), ..self }
    }

    /// Sets what the file must still be like, if it is read at its original address.
    pub fn with_checksum(self, checksum: impl Into<Option<Checksum>>) -> Self {
        Self { checksum: checksum.into(), ..self }
    }

    /// The URL, path or key, as it was given. It may hold secrets.
    pub fn url(&self) -> &Arc<str> {
        &self.url
    }

    /// Which bytes, if not all.
    pub fn range(&self) -> Option<Range<u64>> {
        self.range.clone()
    }

    /// What the file must still be like.
    pub fn checksum(&self) -> Option<&Checksum> {
        self.checksum.as_ref()
    }

    /// The bytes that it stands for in a file of `size` bytes.
    pub(super) fn within(&self, size: u64) -> Result<Range<u64>> {
        match self.range() {
            Some(Range { start, end }) if end > size => Err(damaged(format!(
                "it has {size} bytes, and the reference is to bytes {start} to {end}"
            ))),
            range => Ok(range.unwrap_or(0..size)),
        }
    }
}

impl Checksum {
    /// Fails unless a file with this entity tag and time of last change is unaltered.
    pub(super) fn check(&self, tag: Option<&str>, modified: Option<u64>) -> Result<()> {
        let (is_same, what) = match self {
            Self::EntityTag(own) => {
                (tag.map(|tag| tag.trim_matches('"') == own.trim_matches('"')), "entity tag")
            }
            Self::LastModified(own) => (modified.map(|time| time <= *own), "time of last change"),
        };
        let fault = match is_same {
            Some(true) => return Ok(()),
            Some(false) => format!("its {what} shows that it was altered after it was referenced"),
            None => format!("it has no {what} to show that it is unaltered"),
        };
        Err(damaged(format!("{fault}; --follow PREFIX=PLACE reads a file without this check")))
    }
}

/// The error for a file that is not there.
pub(super) fn lost() -> Error {
    damaged("it does not exist".into())
}

fn damaged(fault: String) -> Error {
    Error::new(ErrorKind::Damaged, "", fault)
}
