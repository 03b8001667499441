//! What is amiss with a zip file as a container.

use zarr_json::{Diagnostic, quote};
use zarr_store::Archive;

use crate::rules;

/// The rules that a zip file breaks as a container.
pub fn archive_problems(archive: &Archive) -> impl Iterator<Item = Diagnostic> {
    let top_folder = archive.top_folder().map(|folder| {
        let message = format!("every entry of the zip file is under the folder {}", quote(folder));
        Diagnostic::new(&rules::ZIP_TOP_FOLDER, message)
    });
    let duplicates = archive.duplicate_keys().iter().map(|key| {
        let message = "the zip file has several entries for this key, and the last one is read";
        Diagnostic::new(&rules::ZIP_DUPLICATE_ENTRY, message).in_key(key)
    });
    top_folder.into_iter().chain(duplicates)
}
