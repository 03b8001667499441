//! Writing a whole archive, and putting it in the old one's place.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use super::index::{Index, NO_TOP_FOLDER};
use super::source::read_failed;
use super::value::Value;
use super::{names, ozx, records};
use crate::file::read::FileBlob;
use crate::file::sys;
use crate::file::write::{create_temporary, directory_of, persist};
use crate::{Error, Result};

const WRITE_SIZE: usize = 1 << 18;

/// Replaces the file at `path` with an archive of `values`, and returns that archive's index. It
/// is no more open to others than `model`, in the same directory.
pub(super) fn replace(
    path: &Path,
    model: &Path,
    values: &BTreeMap<String, Value>,
) -> Result<Index> {
    let failed = |error| Error::io("", &format!("write {path:?}"), error);
    let (file, mut staged) = create_temporary(model).map_err(failed)?;
    write_archive(&file, values, ozx::is_named(model), &failed)?;
    // Always synced: a power cut would otherwise cost the whole store, not one value.
    file.sync_data().map_err(failed)?;
    let index = Index::read(Arc::new(FileBlob::new("", file)?))?;
    persist(&mut staged, path).map_err(failed)?;
    // The archive is in place either way, and not every file system can sync a directory.
    let _ = sys::sync_directory(directory_of(path));
    Ok(index)
}

fn write_archive(
    file: &File,
    values: &BTreeMap<String, Value>,
    is_ozx: bool,
    failed: &dyn Fn(io::Error) -> Error,
) -> Result<()> {
    let mut archive = BufWriter::with_capacity(WRITE_SIZE, file);
    let mut write = |bytes: &[u8]| archive.write_all(bytes).map(|()| bytes.len()).map_err(failed);
    let mut directory = Vec::new();
    let mut offset = 0;
    let mut entries = Vec::from_iter(values);
    if is_ozx {
        entries.sort_by_cached_key(|(key, _)| ozx::turn(key));
    }
    for (key, value) in entries {
        names::check_writable(key)?;
        directory.extend(records::directory_record(key, value, offset, is_ozx));
        offset += write(&records::local_header(key, value, is_ozx))? as u64 + value.stored_size;
        // The stored bytes keep their CRC, so nothing is recompressed and damage stays detectable.
        let mut raw = value.raw(key)?;
        while let piece @ [_, ..] = raw.fill_buf().map_err(|error| read_failed(key, error))? {
            let count = write(piece)?;
            raw.consume(count);
        }
    }
    let of_ozx = if is_ozx { ozx::comment(values)? } else { None };
    let plain = if names::top_folder(values).is_some() { NO_TOP_FOLDER } else { b"" };
    let comment = of_ozx.as_deref().unwrap_or(plain);
    let size = write(&directory)? as u64;
    write(&records::end_records(values.len() as u64, size, offset, comment, is_ozx))?;
    archive.flush().map_err(failed)
}
