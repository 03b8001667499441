//! A NumPy `.npy` file, seen as a store with one uncompressed version 2 array.
//!
//! <https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html>

mod header;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use zarr_array::{Config, Error, ErrorKind, Format, Location, Result};
use zarr_meta::{ArrayMetadata, ArrayMetadataBuilder};
use zarr_store::{Address, Bytes, Store};

use self::header::Header;
use super::boxes::volume;

/// Each chunk is a run of the file of about this length.
const CHUNK_BYTES: u64 = 256 << 10;

#[derive(Debug)]
struct NpyStore {
    path: PathBuf,
    file: Mutex<File>,
    /// When the file was last written before its header was read.
    modified: Option<SystemTime>,
    header: Header,
    metadata: ArrayMetadata,
}

pub(super) fn open(path: &Path, config: Config) -> Result<Location> {
    let unreadable = |error| Error::of_path("read", path, error);
    let in_file = |error: Error| Error::new(error.kind(), format_args!("{path:?}: {error}"));
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(in_file(Error::new(ErrorKind::Invalid, "it is not a file")));
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let modified = modified(&file);
    let header = Header::read(&mut file, config.limits()).map_err(in_file)?;
    let (size, needed) = (file.metadata().map_err(unreadable)?.len(), header.file_size());
    // More than is needed may be further arrays, which NumPy would not load either.
    if size < needed {
        let message = format!("it is cut short: its header calls for {needed} bytes, not {size}");
        return Err(in_file(Error::new(ErrorKind::Damaged, message)));
    }
    let metadata =
        ArrayMetadataBuilder::new(Format::V2, &header.shape, header.stored.data_type().clone())
            .limits(*config.limits())
            .stored_type(header.stored.clone())
            .fortran_order(header.is_fortran_order)
            .chunk_shape(&chunk_shape(&header))
            .build()
            .map_err(|error| in_file(error.into()))?;
    let store =
        NpyStore { path: path.to_owned(), file: Mutex::new(file), modified, header, metadata };
    Ok(Location::new(store).with_config(config.with_format(Format::V2)))
}

fn modified(file: &File) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// A box whose elements lie side by side in the file.
fn chunk_shape(header: &Header) -> Vec<u64> {
    let (mut shape, mut room) = (header.shape.clone(), CHUNK_BYTES / header.item_size().max(1));
    for axis in header.axes_fastest_first() {
        let whole = shape[axis].max(1);
        shape[axis] = room.clamp(1, whole);
        room /= whole;
    }
    shape
}

impl NpyStore {
    /// NumPy saves an array over the old one, in the same file.
    fn check_unchanged(&self, file: &File) -> zarr_store::Result<()> {
        if modified(file) == self.modified {
            return Ok(());
        }
        let message = format!("{:?} has changed since it was opened", self.path);
        Err(zarr_store::Error::new(zarr_store::ErrorKind::Changed, "", message))
    }
}

impl Store for NpyStore {
    fn get(&self, key: &str) -> zarr_store::Result<Option<Bytes>> {
        if key == ".zarray" {
            self.check_unchanged(&self.file.lock().unwrap_or_else(PoisonError::into_inner))?;
            return Ok(Some(self.metadata.document().json().stored_text().to_owned().into()));
        }
        let Some(cell) = self.metadata.parse_chunk_key(key) else { return Ok(None) };
        let (header, chunk) = (&self.header, self.metadata.grid().chunk_shape(&cell));
        let (mut start, mut stride, mut length) =
            (header.size, header.item_size(), header.item_size());
        for axis in header.axes_fastest_first() {
            let first = cell[axis] * chunk[axis];
            start += first * stride;
            stride *= header.shape[axis];
            length *= chunk[axis].min(header.shape[axis] - first);
        }
        // A chunk at the edge ends in zeros.
        let mut bytes = vec![0; (volume(&chunk) * header.item_size()) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file
            .seek(SeekFrom::Start(start))
            .and_then(|_| file.read_exact(&mut bytes[..length as usize]));
        if read.is_err() {
            self.check_unchanged(&file)?;
        }
        read.map_err(|error| zarr_store::Error::io("", &format!("read {:?}", self.path), error))?;
        Ok(Some(bytes.into()))
    }

    fn address(&self) -> Option<Address> {
        Some(Address::File(self.path.clone()))
    }
}
