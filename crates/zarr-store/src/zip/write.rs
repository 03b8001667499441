//! Writing a whole archive, and putting it in the old one's place.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use rawzip::extra_fields::ExtraFieldId;
use rawzip::path::EntryPath;
use rawzip::time::UtcDateTime;
use rawzip::{DataDescriptorOutput, Header, ZipArchiveWriter};

use super::index::{Index, NO_TOP_FOLDER};
use super::names;
use super::source::read_failed;
use super::value::Value;
use crate::file::read::FileBlob;
use crate::file::sys;
use crate::file::write::{create_temporary, directory_of};
use crate::{Error, Result};

/// Every entry is dated 1980-01-01, the first day in the format, so equal stores give equal files.
const MODIFIED: i64 = 315_532_800;
const REGULAR_FILE_MODE: u32 = 0o100_644;
const WRITE_SIZE: usize = 1 << 18;

/// Replaces the file at `path` with an archive of `values`, and returns that archive's index.
pub(super) fn replace(path: &Path, values: &BTreeMap<String, Value>) -> Result<Index> {
    let failed = |error| Error::io("", &format!("write {path:?}"), error);
    let (file, staged) = create_temporary(path).map_err(failed)?;
    if let Ok(old) = fs::metadata(path) {
        // Some file systems have no permissions to set.
        let _ = file.set_permissions(old.permissions());
    }
    write_archive(&file, values, &failed)?;
    // Always synced: a power cut would otherwise cost the whole store, not one value.
    file.sync_data().map_err(failed)?;
    let index = Index::read(Arc::new(FileBlob::new("", file)?))?;
    staged.persist(path).map_err(|refused| failed(refused.error))?;
    // The archive is in place either way, and not every file system can sync a directory.
    let _ = sys::sync_directory(directory_of(path));
    Ok(index)
}

fn write_archive(
    file: &File,
    values: &BTreeMap<String, Value>,
    failed: &dyn Fn(io::Error) -> Error,
) -> Result<()> {
    let mut archive = ZipArchiveWriter::new(BufWriter::with_capacity(WRITE_SIZE, file));
    for (key, value) in values {
        copy_entry(&mut archive, key, value, value.raw(key)?).map_err(|error| {
            let is_read = error.get_ref().is_some_and(|cause| cause.is::<Error>());
            if is_read { read_failed(key, error) } else { failed(error) }
        })?;
    }
    if names::top_folder(values).is_some() {
        archive.set_comment(NO_TOP_FOLDER);
    }
    archive.finish().map(drop).map_err(|error| failed(into_io(error)))
}

/// Copies the stored bytes with their CRC, so nothing is recompressed and damage stays detectable.
fn copy_entry(
    archive: &mut ZipArchiveWriter<impl Write>,
    key: &str,
    value: &Value,
    mut raw: impl io::Read,
) -> io::Result<()> {
    // `rawzip` would drop what precedes a colon as a drive letter. Its verbatim names are not
    // flagged as UTF-8, so those get a Unicode Path field.
    let verbatim = key.contains(':');
    let name = if verbatim { EntryPath::verbatim(key.as_bytes()) } else { EntryPath::from(key) };
    let mut header = archive
        .new_file(name)
        .compression_method(value.method)
        .last_modified(UtcDateTime::from_unix(MODIFIED))
        .unix_permissions(REGULAR_FILE_MODE);
    if verbatim && !key.is_ascii() {
        let field = [&names::unicode_path_header(key.as_bytes()), key.as_bytes()].concat();
        let id = ExtraFieldId::INFO_ZIP_UNICODE_PATH;
        header = header.extra_field(id, &field, Header::default()).map_err(into_io)?;
    }
    let (mut entry, _) = header.start().map_err(into_io)?;
    io::copy(&mut raw, &mut entry)?;
    entry.finish(DataDescriptorOutput::new(value.crc, value.size)).map(drop).map_err(into_io)
}

fn into_io(error: rawzip::Error) -> io::Error {
    match error.into_kind() {
        rawzip::ErrorKind::IO(error) => error,
        fault => io::Error::other(fault.to_string()),
    }
}
