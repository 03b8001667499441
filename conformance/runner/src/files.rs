//! Stores as files.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};
use std::{fs, io};

use walkdir::WalkDir;

/// Puts a path into an error's message.
pub(crate) fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// The files under a folder, as store keys.
pub(crate) fn keys(folder: &Path) -> io::Result<BTreeSet<String>> {
    let mut keys = BTreeSet::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            let relative = entry.path().strip_prefix(folder).map_err(io::Error::other)?;
            keys.insert(relative.to_string_lossy().replace(MAIN_SEPARATOR, "/"));
        }
    }
    Ok(keys)
}

/// Copies a file, or a folder with all that it holds.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop).map_err(about(from));
    }
    fs::create_dir_all(to).map_err(about(to))?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let entry = entry?;
        copy(&entry.path(), &to.join(entry.file_name()))
    })
}
