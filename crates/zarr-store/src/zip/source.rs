//! The bytes under an archive, and errors on their way through `rawzip` and the decompressors.

use std::{io, sync::Arc};

use rawzip::ReaderAt;

use crate::{Blob, Error, ErrorKind};

/// A shared [`Blob`], as `rawzip` reads it.
#[derive(Clone)]
pub(super) struct Source(pub(super) Arc<dyn Blob>);

impl ReaderAt for Source {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.0.size().saturating_sub(offset).min(into.len() as u64) as usize;
        if count > 0 {
            self.0.read_at(offset, &mut into[..count]).map_err(io::Error::other)?;
        }
        Ok(count)
    }
}

/// Explains a failed read of `key`. What did not come from the blob is a fault in the archive.
pub(super) fn read_failed(key: &str, error: io::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(error) if key.is_empty() => error,
        Ok(error) => Error::new(error.kind(), key, error.to_string()),
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Error::io(key, "read", error),
        Err(error) => damaged(key, error),
    }
}

/// Explains a failure to parse the archive's own records.
pub(super) fn parse_failed(key: &str, error: rawzip::Error) -> Error {
    match error.into_kind() {
        rawzip::ErrorKind::IO(error) => read_failed(key, error),
        rawzip::ErrorKind::MissingEndOfCentralDirectory => {
            let message = "this is not a zip archive, or one that was cut short or never closed";
            Error::new(ErrorKind::Damaged, key, message)
        }
        fault => damaged(key, fault),
    }
}

pub(super) fn damaged(key: &str, fault: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Damaged, key, format!("the zip archive is damaged: {fault}"))
}
