//! Where written values wait for the next flush.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::{Compression, write::DeflateEncoder};
use rawzip::CompressionMethod;

use super::source::Source;
use super::value::{Storage, Value};
use crate::blob::total_size;
use crate::file::{sys, write::directory_of};
use crate::{Blob, Error, Result};

/// A file without a name, so that it goes when the process does. Threads append side by side.
pub(super) struct Spool {
    file: File,
    end: AtomicU64,
}

impl Spool {
    /// The system's temporary directory may be small or in memory, so the archive's is used.
    pub(super) fn beside(archive: &Path) -> io::Result<Arc<Self>> {
        let file = tempfile::tempfile_in(directory_of(archive))?;
        Ok(Arc::new(Self { file, end: AtomicU64::new(0) }))
    }

    pub(super) fn add(self: Arc<Self>, parts: &[&[u8]], deflate: bool) -> io::Result<Value> {
        let mut crc = crc32fast::Hasher::new();
        parts.iter().for_each(|part| crc.update(part));
        let size = total_size(parts);
        let (method, start, stored_size) = if deflate {
            let (start, stored_size) = self.append(&[&deflated(parts)?])?;
            (CompressionMethod::DEFLATE, start, stored_size)
        } else {
            (CompressionMethod::STORE, self.append(parts)?.0, size)
        };
        let storage = Storage::Spool(Source(self), start);
        Ok(Value { storage, method, method_flags: 0, stored_size, size, crc: crc.finalize() })
    }

    /// Adds `value` as it is, a piece at a time.
    pub(super) fn add_from(self: Arc<Self>, key: &str, value: &dyn Blob) -> Result<Value> {
        const PIECE_BYTES: u64 = 256 << 10;
        let (size, mut crc, mut piece) = (value.size(), crc32fast::Hasher::new(), Vec::new());
        let start = self.end.fetch_add(size, Ordering::Relaxed);
        for offset in (0..size).step_by(PIECE_BYTES as usize) {
            piece.resize((size - offset).min(PIECE_BYTES) as usize, 0);
            value.read_at(offset, &mut piece)?;
            crc.update(&piece);
            sys::write_at(&self.file, start + offset, &piece)
                .map_err(|error| Error::io(key, "write", error))?;
        }
        let (storage, method) = (Storage::Spool(Source(self), start), CompressionMethod::STORE);
        Ok(Value { storage, method, method_flags: 0, stored_size: size, size, crc: crc.finalize() })
    }

    /// Returns where the parts went, and their length.
    fn append(&self, parts: &[&[u8]]) -> io::Result<(u64, u64)> {
        const SHORT_PART_BYTES: u64 = 16 << 10;
        let size = total_size(parts);
        let start = self.end.fetch_add(size, Ordering::Relaxed);
        let mut offset = start;
        // A call for each of many short parts would cost more than joining them.
        let are_short = size < SHORT_PART_BYTES * parts.len() as u64;
        for some in parts.chunks(if are_short { 64 } else { 1 }) {
            let bytes = if let [part] = some { Cow::from(*part) } else { some.concat().into() };
            sys::write_at(&self.file, offset, &bytes)?;
            offset += bytes.len() as u64;
        }
        Ok((start, size))
    }
}

fn deflated(parts: &[&[u8]]) -> io::Result<Vec<u8>> {
    // Reserved up front, for more than deflate ever adds, so that a failure is not an abort.
    let size = usize::try_from(total_size(parts)).unwrap_or(usize::MAX);
    let mut output = Vec::new();
    output.try_reserve_exact(size.saturating_add(size / 8 + 64))?;
    let mut encoder = DeflateEncoder::new(output, Compression::default());
    parts.iter().try_for_each(|part| encoder.write_all(part))?;
    encoder.finish()
}

impl Blob for Spool {
    fn size(&self) -> u64 {
        self.end.load(Ordering::Relaxed)
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        sys::read_at(&self.file, offset, into).map_err(|error| Error::io("", "read back", error))
    }
}
