//! Reading one entry.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crc32fast::Hasher;
use rawzip::{
    CompressionMethod, RangeReader, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipFileHeaderRecord,
};

use super::method::{BEST_DEFLATE_RATIO, Decompressor};
use super::source::{Source, damaged, parse_failed, read_failed};
use crate::blob::{allocate, check_range};
use crate::{Blob, Bytes, Error, ErrorKind, Fetch, Fetched, MemoryBlob, Result};

/// The flags whose meaning depends on the method. For LZMA, one says that the stream has an end marker.
const METHOD_FLAGS: u16 = 0b110;
const READ_SIZE: u64 = 1 << 20;
/// An entry this small is read whole even for a part of it, so that its CRC is checked.
const ALWAYS_CHECKED: u64 = 1 << 20;

/// What an archive's directory says, or will say, about one key.
#[derive(Clone)]
pub(super) struct Value {
    pub(super) storage: Storage,
    pub(super) method: CompressionMethod,
    pub(super) method_flags: u16,
    pub(super) stored_size: u64,
    pub(super) size: u64,
    pub(super) crc: u32,
}

/// Where a value's stored bytes are.
#[derive(Clone)]
pub(super) enum Storage {
    Archive(Arc<ZipArchive<Source>>, ZipArchiveEntryWayfinder),
    Spool(Source, u64),
    Link,
    Encrypted,
}

impl Value {
    pub(super) fn of_entry(
        archive: &Arc<ZipArchive<Source>>,
        record: &ZipFileHeaderRecord<'_>,
    ) -> Self {
        let storage = if record.mode().is_symlink() {
            Storage::Link
        } else if record.flags().is_encrypted() {
            Storage::Encrypted
        } else {
            Storage::Archive(Arc::clone(archive), record.wayfinder())
        };
        Self {
            storage,
            method: record.compression_method(),
            method_flags: record.flags().bits() & METHOD_FLAGS,
            stored_size: record.compressed_size_hint(),
            size: record.uncompressed_size_hint(),
            crc: record.crc32(),
        }
    }

    pub(super) fn is_link(&self) -> bool {
        matches!(self.storage, Storage::Link)
    }

    /// Opens the value for ranged reads. A compressed one is inflated whole, up to `limit` bytes.
    pub(super) fn open(&self, key: &str, limit: u64) -> Result<Box<dyn Blob>> {
        Ok(match self.method {
            CompressionMethod::STORE if self.size > ALWAYS_CHECKED => {
                Box::new(self.open_stored(key)?)
            }
            _ if self.size > ALWAYS_CHECKED => {
                self.decompressor(key, limit)?;
                let (value, key) = (self.clone(), key.to_owned());
                Box::new(CompressedBlob { value, key, inflated: OnceLock::new() })
            }
            _ => Box::new(MemoryBlob::new(key, self.read(key, limit)?)),
        })
    }

    /// Reads the part that is asked for, or all of a value that [`open`](Self::open) would.
    pub(super) fn fetch(&self, key: &str, request: &Fetch, limit: u64) -> Result<Fetched> {
        if self.size > request.size_limit() {
            let message = format!("its {} bytes are past the limit", self.size);
            return Err(Error::new(ErrorKind::TooLarge, key, message));
        }
        let span = request.range().within(self.size);
        if span.is_empty() {
            return Ok(Fetched::part(Bytes::new(), span.start, self.size));
        }
        if self.method != CompressionMethod::STORE || self.size <= ALWAYS_CHECKED {
            return Ok(Fetched::whole(self.read(key, limit)?.into()));
        }
        let mut bytes = allocate(key, span.end - span.start)?;
        bytes.resize((span.end - span.start) as usize, 0);
        self.open_stored(key)?.read_at(span.start, &mut bytes)?;
        Ok(Fetched::part(bytes.into(), span.start, self.size))
    }

    pub(super) fn read(&self, key: &str, limit: u64) -> Result<Vec<u8>> {
        let (source, start) = self.locate(key)?;
        match self.method {
            CompressionMethod::STORE => {
                let blob = self.stored_at(key, source, start)?;
                let mut bytes = allocate(key, self.size)?;
                bytes.resize(self.size as usize, 0);
                blob.read_at(0, &mut bytes)?;
                Ok(bytes)
            }
            _ => self.inflate(key, self.buffered(source, start), limit),
        }
    }

    /// The bytes as they lie in the archive.
    pub(super) fn raw(&self, key: &str) -> Result<BufReader<RangeReader<Source>>> {
        self.locate(key).map(|(source, start)| self.buffered(source, start))
    }

    fn locate(&self, key: &str) -> Result<(Source, u64)> {
        match &self.storage {
            Storage::Archive(archive, finder) => {
                let entry = archive.get_entry(*finder).map_err(|error| parse_failed(key, error))?;
                let (start, end) = entry.compressed_data_range();
                if end > archive.directory_offset() {
                    return Err(damaged(key, "the entry runs into the directory"));
                }
                Ok((archive.get_ref().clone(), start))
            }
            Storage::Spool(spool, start) => Ok((spool.clone(), *start)),
            Storage::Link => {
                let message = "the zip entry is a link, archived without its contents";
                Err(Error::new(ErrorKind::NotAValue, key, message))
            }
            Storage::Encrypted => {
                Err(Error::new(ErrorKind::Unsupported, key, "the zip entry is encrypted"))
            }
        }
    }

    fn buffered(&self, source: Source, start: u64) -> BufReader<RangeReader<Source>> {
        let reader = RangeReader::new(source, start..start + self.stored_size);
        BufReader::with_capacity(self.stored_size.min(READ_SIZE) as usize, reader)
    }

    fn open_stored(&self, key: &str) -> Result<StoredBlob> {
        let (source, start) = self.locate(key)?;
        self.stored_at(key, source, start)
    }

    fn stored_at(&self, key: &str, source: Source, start: u64) -> Result<StoredBlob> {
        let Self { size, stored_size, crc, .. } = *self;
        if size != stored_size {
            return Err(damaged(key, format!("{stored_size} bytes are stored for {size}")));
        }
        Ok(StoredBlob { key: key.to_owned(), source, start, size, crc, runs: Mutex::default() })
    }

    /// Fails unless the method is known, and the declared size is possible and within `limit`.
    fn decompressor(&self, key: &str, limit: u64) -> Result<Decompressor> {
        let Self { size, stored_size, .. } = *self;
        let decompressor = Decompressor::of(key, self.method)?;
        if size > stored_size.saturating_mul(decompressor.best_ratio) {
            return Err(damaged(key, format!("{stored_size} bytes cannot inflate to {size}")));
        }
        if size > limit {
            let message = format!("it inflates to {size} bytes, past the limit of {limit}");
            return Err(Error::new(ErrorKind::TooLarge, key, message));
        }
        Ok(decompressor)
    }

    fn inflate(&self, key: &str, raw: impl BufRead + 'static, limit: u64) -> Result<Vec<u8>> {
        let decompressor = self.decompressor(key, limit)?;
        let Self { size, stored_size, .. } = *self;
        let failed = |error| read_failed(key, error);
        // Past this, the buffer grows only as the stream bears the declared size out.
        let mut bytes = allocate(key, size.min(stored_size.saturating_mul(BEST_DEFLATE_RATIO)))?;
        // Some archivers mark an empty file as compressed, and give it no stream.
        if stored_size > 0 {
            let mut stream = (decompressor.open)(Box::new(raw), size).map_err(failed)?;
            stream.by_ref().take(size).read_to_end(&mut bytes).map_err(failed)?;
            if (bytes.len() as u64) < size || stream.read(&mut [0]).map_err(failed)? > 0 {
                return Err(damaged(key, format!("the entry does not inflate to {size} bytes")));
            }
        }
        check_crc(key, self.crc, crc32fast::hash(&bytes))?;
        Ok(bytes)
    }
}

fn check_crc(key: &str, expected: u32, found: u32) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(damaged(key, format!("the entry's CRC-32 is {found:08x}, not {expected:08x}")))
}

/// An entry that is not compressed, read in place.
struct StoredBlob {
    key: String,
    source: Source,
    start: u64,
    size: u64,
    crc: u32,
    /// The runs of bytes that have been read: where each starts, and its end and checksum.
    runs: Mutex<BTreeMap<u64, (u64, Hasher)>>,
}

impl StoredBlob {
    /// Checks the CRC once reads have tiled the whole value, in whatever order.
    fn verify(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let (mut start, mut end, mut sum) = (offset, offset + bytes.len() as u64, Hasher::new());
        sum.update(bytes);
        let mut runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((after_end, after)) = runs.remove(&end) {
            sum.combine(&after);
            end = after_end;
        }
        if let Some((&before_start, (before_end, before))) = runs.range_mut(..start).next_back()
            && *before_end == start
        {
            before.combine(&sum);
            (start, sum) = (before_start, before.clone());
        }
        if end - start == self.size {
            runs.clear();
            return check_crc(&self.key, self.crc, sum.finalize());
        }
        runs.insert(start, (end, sum));
        Ok(())
    }
}

impl Blob for StoredBlob {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        check_range(&self.key, self.size, offset, into.len())?;
        let read = self.source.read_exact_at(into, self.start + offset);
        read.map_err(|error| read_failed(&self.key, error))?;
        self.verify(offset, into)
    }
}

/// A large compressed entry. It is inflated at the first read, so a caller can first refuse its size.
struct CompressedBlob {
    value: Value,
    key: String,
    inflated: OnceLock<Result<MemoryBlob>>,
}

impl CompressedBlob {
    fn inflated(&self) -> Result<&MemoryBlob> {
        let Self { value, key, inflated } = self;
        let inflate = || value.read(key, value.size).map(|bytes| MemoryBlob::new(key, bytes));
        inflated.get_or_init(inflate).as_ref().map_err(Error::clone)
    }
}

impl Blob for CompressedBlob {
    fn size(&self) -> u64 {
        self.value.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.inflated()?.read_at(offset, into)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        self.inflated().ok()?.as_bytes()
    }
}
