//! The cases that `build.rs` packs into this program.

use std::path::Path;
use std::{fs, io};

/// Each file's length and name, one to a line.
const LIST: &str = include_str!(concat!(env!("OUT_DIR"), "/list"));
/// The files, end to end.
static CONTENTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/contents"));

/// Writes every case under a folder, which must be empty or new.
pub(crate) fn unpack(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if fs::read_dir(folder)?.next().is_some() {
        return Err(io::ErrorKind::DirectoryNotEmpty.into());
    }
    let mut rest = CONTENTS;
    for (length, name) in LIST.lines().filter_map(|line| line.split_once(' ')) {
        let (bytes, later) = rest.split_at(length.parse().map_err(io::Error::other)?);
        rest = later;
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, bytes)?;
    }
    Ok(())
}
