//! Listing and removing directories.

use std::fs::{self, DirEntry, ReadDir};
use std::io;
use std::iter::Peekable;
use std::path::Path;

use super::read::is_missing;
use super::write::is_temporary;
use super::{FileStore, LockFile};
use crate::{Entry, Error, Listing, Result, Walk, key};

/// A walk holds this many names of each directory at a time.
const PAGE: usize = 1 << 14;

/// What a walk has yet to do.
enum Step {
    Yield(Entry),
    Open(String),
    Continue(String, Box<Peekable<ReadDir>>),
}

/// Walks depth first, in memory that does not grow with the size of a directory.
pub(super) fn walk<'a>(store: &'a FileStore, prefix: &str) -> Walk<'a> {
    let mut steps = vec![Step::Open(prefix.to_owned())];
    let mut next = move || -> Result<Option<Entry>> {
        loop {
            match steps.pop() {
                None => return Ok(None),
                Some(Step::Yield(entry)) => return Ok(Some(entry)),
                Some(Step::Open(prefix)) => {
                    if let Some(children) = store.read_folder(&prefix)? {
                        steps.push(Step::Continue(
                            key::folder(&prefix)?,
                            children.peekable().into(),
                        ));
                    }
                }
                Some(Step::Continue(folder, mut children)) => {
                    let page = list(&store.root, &folder, children.by_ref().take(PAGE));
                    let page = page.map_err(|error| Error::io(&folder, "list", error))?;
                    if children.peek().is_some() {
                        steps.push(Step::Continue(folder, children));
                    }
                    steps.extend(page.prefixes().iter().rev().cloned().map(Step::Open));
                    steps.extend(page.entries().iter().rev().cloned().map(Step::Yield));
                }
            }
        }
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
}

/// Lists `children`, the contents of the directory for `folder`.
///
/// Whatever is not a directory counts as a key, broken links included, so that a copy fails on
/// them and does not leave them out.
pub(super) fn list(
    root: &Path,
    folder: &str,
    children: impl Iterator<Item = io::Result<DirEntry>>,
) -> io::Result<Listing> {
    let (mut entries, mut prefixes) = (Vec::new(), Vec::new());
    for child in children {
        let child = child?;
        let kind = match child.file_type() {
            Err(error) if is_missing(&error) => continue,
            result => result?,
        };
        let is_folder = kind.is_dir() || kind.is_symlink() && child.path().is_dir();
        if is_folder && kind.is_symlink() && leads_back(root, &child.path())? {
            continue;
        }
        match child.file_name().into_string() {
            Ok(name) if is_temporary(&name) || LockFile::is_name(&name) => {}
            Ok(name) if is_folder => prefixes.push(format!("{folder}{name}/")),
            Ok(name) => entries.push(Entry::new(format!("{folder}{name}"), None)),
            // Such a directory may be a node that no key can reach. Such a file is not Zarr's.
            Err(name) if is_folder => {
                let message = format!("the name of the directory {name:?} is not UTF-8");
                return Err(io::Error::new(io::ErrorKind::InvalidFilename, message));
            }
            Err(_) => {}
        }
    }
    Ok(Listing::new(entries, prefixes))
}

/// Whether `link` leads to, or above, a directory on the way to it. Every loop has such a link.
fn leads_back(root: &Path, link: &Path) -> io::Result<bool> {
    let target = link.canonicalize()?;
    for passed in link.ancestors().skip(1).take_while(|path| path.starts_with(root)) {
        if passed.canonicalize()?.starts_with(&target) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Removes a directory with its contents, or a link to one without them. Leaves a file alone.
pub(super) fn remove_folder(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Err(error) if !is_missing(&error) => Err(error),
        _ => Ok(()),
    }
}

/// Removes the contents of a directory, following no links.
pub(super) fn clear(path: &Path) -> io::Result<()> {
    fs::read_dir(path)?.try_for_each(|child| {
        let path = child?.path();
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
    })
}
