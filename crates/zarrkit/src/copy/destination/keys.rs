//! Erasing and duplicating whole stores, in an order that never lets an array open with chunks missing.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;
use zarr_store::{Address, FileStore};

use super::workspace::OWN_NAMES;
use crate::copy::job::Job;
use crate::copy::memory::Span;
use crate::hierarchy::Site;
use crate::{Error, Result};

/// How many keys are listed at a time, to be duplicated side by side.
const BATCH: usize = 4096;

/// If `key` makes a node open, its turn among such keys to be deleted: consolidated metadata goes
/// first, and then nodes from the root down.
fn turn(key: &str) -> Option<usize> {
    match key.rsplit('/').next()? {
        ".zmetadata" => Some(0),
        name if ["zarr.json", ".zarray", ".zgroup"].contains(&name)
            || name.ends_with(".array.json") =>
        {
            Some(key.split('/').count())
        }
        _ => None,
    }
}

fn is_under(key: &str, names: &[&str]) -> bool {
    key.split('/').next().is_some_and(|first| names.contains(&first))
}

/// Deletes everything at `site`, but for what is under the names to `keep`.
pub(super) fn erase(site: &Site, keep: &[&str]) -> Result<()> {
    let (store, prefix) = (&site.store, site.path.key(""));
    let mut documents = Vec::new();
    for key in own_keys(site) {
        let key = key?;
        documents.extend(turn(&key).filter(|_| !is_under(&key, keep)).map(|turn| (turn, key)));
    }
    documents.sort();
    documents.iter().try_for_each(|(_, key)| store.delete(&site.path.key(key)))?;
    if keep.is_empty() {
        return Ok(store.delete_prefix(&prefix)?);
    }
    let listing = store.list(&prefix)?;
    let is_doomed = |key: &&str| !is_under(&key[prefix.len()..], keep);
    listing.keys().filter(is_doomed).try_for_each(|key| store.delete(key))?;
    let folders = listing.prefixes().iter().map(String::as_str);
    Ok(folders.filter(is_doomed).try_for_each(|folder| store.delete_prefix(folder))?)
}

/// Stores at `to` every key at `from`, but for a workspace's own.
pub(super) fn duplicate(from: &Site, to: &Site, job: &Job) -> Result<()> {
    let copy = |key: &str| {
        let value = from.store.get(&from.path.key(key))?;
        let gone = || Error::new(crate::ErrorKind::NotFound, "it has been deleted").in_key(key);
        Ok(to.store.put(&to.path.key(key), &[&value.ok_or_else(gone)?])?)
    };
    let mut documents = Vec::new();
    let mut others = own_keys(from).filter(|key| match key {
        Ok(key) if is_under(key, &OWN_NAMES) => false,
        Ok(key) => turn(key).map(|turn| documents.push((turn, key.clone()))).is_none(),
        Err(_) => true,
    });
    let concurrency = job.budget.share(job.value_cost(), &to.config, Span::Requests);
    loop {
        // Threads take items under a lock, which must not be held while a remote store lists.
        let batch = others.by_ref().take(BATCH).collect::<Result<Vec<_>>>()?;
        if batch.is_empty() {
            break;
        }
        let cost = to.config.key_cost() * batch.len() as u64;
        concurrency.for_each(batch.len() as u64, cost, |n, _| copy(&batch[n as usize]))?;
    }
    drop(others);
    documents.sort();
    documents.iter().rev().try_for_each(|(_, key)| copy(key))
}

/// Removes the temporary files that killed writes have left in a folder.
pub(super) fn sweep(site: &Site) -> Result<()> {
    for path in folder(site).iter().flat_map(|folder| files(folder)) {
        let path = path?;
        if path.file_name().and_then(|name| name.to_str()).is_some_and(FileStore::is_temporary) {
            fs::remove_file(&path).map_err(|error| failed("remove", &path, error))?;
        }
    }
    Ok(())
}

/// The keys at `site`, without its prefix. What a link in a folder leads to is not the site's own.
fn own_keys(site: &Site) -> Box<dyn Iterator<Item = Result<String>> + Send + '_> {
    let Some(folder) = folder(site) else {
        let prefix = site.path.key("");
        return Box::new(
            site.store.walk(&prefix).map(move |entry| Ok(entry?.key()[prefix.len()..].into())),
        );
    };
    let paths = files(&folder);
    let key = move |path: PathBuf| {
        let names = path.strip_prefix(&folder).ok()?.iter().map(|name| name.to_str());
        let names = names.collect::<Option<Vec<_>>>()?;
        (!FileStore::is_temporary(names.last()?)).then(|| names.join("/"))
    };
    Box::new(paths.filter_map(move |path| path.map(&key).transpose()))
}

fn folder(site: &Site) -> Option<PathBuf> {
    match site.store.address()? {
        Address::Folder(root) => Some(root.join(site.path.as_str())),
        _ => None,
    }
}

fn files(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> + Send + use<> {
    let entries = folder.is_dir().then(|| WalkDir::new(folder)).into_iter().flatten();
    let folder = folder.to_owned();
    entries.filter_map(move |entry| match entry {
        Ok(entry) => (!entry.file_type().is_dir()).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(failed("list", &folder, error.into()))),
    })
}

pub(in crate::copy) fn failed(action: &str, path: &Path, error: io::Error) -> Error {
    zarr_store::Error::io("", &format!("{action} {path:?}"), error).into()
}
