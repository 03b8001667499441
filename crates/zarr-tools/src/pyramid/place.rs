//! The folder of a new level, from before its first chunk until its image lists it.
//!
//! For all that time it holds a marker. So a later run can tell what an interrupted one has left from
//! anyone else's data, and the array's metadata can wait until its chunks are all there.

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Format, Result};

use crate::snapshot::is_housekeeping;

const MARKER: &str = ".zarrkit-unfinished-level";

fn marker(site: &Site) -> String {
    site.path().key(MARKER)
}

fn is_marked(site: &Site) -> Result<bool> {
    Ok(site.store().size(&marker(site)).block_on()?.is_some())
}

/// Refuses a place that holds anything but an unfinished level. `is_listed` says whether the image
/// has a level there.
pub(super) fn check_free(site: &Site, format: Format, is_listed: bool) -> Result<()> {
    site.missing_ancestors(format).block_on()?;
    if !is_listed && (is_marked(site)? || !holds_files(site)?) {
        return Ok(());
    }
    let message = format!("{} is in the way of a new level: move it, or delete it", site.path());
    Err(Error::new(ErrorKind::AlreadyExists, message))
}

fn holds_files(site: &Site) -> Result<bool> {
    let mut keys = site.store().walk(&site.path().key(""));
    while let Some(entry) = keys.next_entry().block_on().transpose()? {
        if !is_housekeeping(entry.name()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Marks the place of `level`, and deletes what an earlier run has stored there.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(super) fn claim(level: &Array, source: &Array) -> Result<()> {
    let (site, format) = (level.node().site(), level.node().format());
    let store = site.store();
    check_free(site, format, false)?;
    if is_marked(site)? {
        site.remove_from_consolidated().block_on()?;
        format.node_keys(site.path()).iter().try_for_each(|key| store.delete(key).block_on())?;
        let prefix = format.chunk_prefix(site.path());
        let mut keys = store.walk(&prefix);
        while let Some(entry) = keys.next_entry().block_on().transpose()? {
            if level.metadata().parse_chunk_key(&entry.key()[prefix.len()..]).is_some() {
                store.delete(entry.key()).block_on()?;
            }
        }
    }
    store.put(&marker(site), &[]).block_on()?;
    #[cfg(unix)]
    keep_private(site, source)?;
    Ok(())
}

/// Shuts out of the folder at `site` whoever may not read `source`.
#[cfg(unix)]
fn keep_private(site: &Site, source: &Array) -> Result<()> {
    use std::os::unix::fs::MetadataExt;

    use zarr_array::hierarchy::Access;

    let node = source.node();
    let (Some(folder), Some(model)) = (site.directory(), node.site().directory()) else {
        return Ok(());
    };
    let document = model.join(node.key().rsplit('/').next().unwrap_or_default());
    let (Ok(own), Ok(model), Ok(document)) =
        (folder.metadata(), model.metadata(), document.metadata())
    else {
        return Ok(());
    };
    let shut_out = (!document.mode() & 0o044) / 0o4 * 0o7;
    let access = Access::of(&model).with_mode(model.mode() & !shut_out | 0o700);
    Access::set_mode(&folder, access.give_to(&folder, &own))
}

/// Stores the metadata of `level`, whose chunks are all there, and gives the array as it then opens.
pub(super) fn save(level: &Array) -> Result<Array> {
    let (site, document) = (level.node().site(), level.node().document());
    for group in site.missing_ancestors(document.format()).block_on()? {
        group.insert_missing_group(document.format()).block_on()?;
    }
    let groups = site.consolidated_groups().block_on()?;
    for (key, bytes) in document.documents(site.path()) {
        site.store().put(&key, &bytes).block_on()?;
    }
    groups.follow(site, document.clone()).block_on()?;
    Array::open(level)
}

/// Takes the marker from a `level` that its image lists.
pub(super) fn release(level: &Array) -> Result<()> {
    let site = level.node().site();
    if is_marked(site)? {
        site.store().delete(&marker(site)).block_on()?;
    }
    Ok(())
}
