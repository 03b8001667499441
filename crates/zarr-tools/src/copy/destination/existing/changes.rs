//! The keys in which a store differs from a new copy, and putting them in their place.
//!
//! They are gathered in the work folder. While they are moved, the nodes that they belong to have no
//! documents, so nothing opens as a mixture of old and new.

use std::collections::BTreeSet;
use std::fs;

use zarr_array::hierarchy::{Entry, EntryKind, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{NodePath, Result};
use zarr_store::Bytes;

use super::{Pending, Place, below, disk, keys, modes, unfinished};
use crate::copy::job::Job;
use crate::copy::scan::for_each_node;
use crate::diff::first_difference;
use crate::snapshot;

/// Keys start from the destination.
#[derive(Debug)]
pub(in crate::copy) struct Changes<'a> {
    place: &'a Place,
    /// The values that are to be stored.
    new: Site,
    /// An empty value for each key that is to be deleted.
    gone: Site,
}

impl<'a> Changes<'a> {
    pub(super) fn at(place: &'a Place) -> Self {
        Self { place, new: below(&place.work(), "new"), gone: below(&place.work(), "gone") }
    }

    /// Has `gather` note the changes that `job` makes at `place`, and then makes them.
    pub(in crate::copy) fn make(
        place: &'a Place,
        job: &Job,
        gather: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        let changes = Self::at(place);
        let ready = place.open_work().and_then(|work| {
            job.check_store(&below(&work, "names"))?;
            gather(&changes)?;
            changes.prepare(job)
        });
        match ready {
            Ok(Some(hides_nodes)) => changes
                .begin(hides_nodes)
                .and_then(|()| changes.deliver(hides_nodes, job))
                .and_then(|()| changes.end())
                .map_err(unfinished),
            other => {
                let wiped = keys::wipe(&place.work(), &[]);
                other.and(wiped)
            }
        }
    }

    /// Notes that `key` is to have this value, or none.
    pub(in crate::copy) async fn set(&self, key: &str, value: Option<Bytes>) -> Result<()> {
        let (store, whole) = (self.place.site.store(), self.place.site.path().key(key));
        let Some(value) = value else {
            let is_stored = absent_if_folder(store.size(&whole).await)?.is_some();
            return if is_stored { self.remove(key).await } else { Ok(()) };
        };
        if absent_if_folder(store.get(&whole).await)?.as_ref() != Some(&value) {
            store.put_bytes(&self.new.path().key(key), value).await?;
        }
        Ok(())
    }

    /// Notes that `key`, which is stored, is to be deleted.
    pub(in crate::copy) async fn remove(&self, key: &str) -> Result<()> {
        Ok(self.gone.store().put(&self.gone.path().key(key), &[]).await?)
    }

    /// As [`set`](Self::set), for a file of the source, which need not fit in memory.
    pub(in crate::copy) fn set_file(&self, key: &str, job: &Job) -> Result<u64> {
        let open =
            |site: &Site| absent_if_folder(site.store().open(&site.path().key(key)).block_on());
        let new =
            open(job.source.root.site())?.ok_or_else(|| snapshot::changed(&job.source.root))?;
        let size = zarr_store::Blob::size(&new);
        let is_same = match open(&self.place.site)? {
            Some(old) => first_difference([&old, &new]).map_err(|(_, error)| error)?.is_none(),
            None => false,
        };
        if !is_same {
            self.new.store().put_value(&self.new.path().key(key), new).block_on()?;
        }
        Ok(size)
    }

    /// Makes what has been gathered enough to finish from. It tells whether nodes must be hidden,
    /// or gives `None` if nothing has changed.
    fn prepare(&self, job: &Job) -> Result<Option<bool>> {
        let nodes: BTreeSet<_> = job.source.paths().collect();
        let (mut touched, mut count) = (BTreeSet::new(), 0_u64);
        for key in values(&self.new).chain(values(&self.gone)) {
            let above = NodePath::from_key(&key?)?.ancestors();
            touched.extend(above.into_iter().filter(|path| nodes.contains(path)));
            count += 1;
        }
        if count == 0 {
            return Ok(None);
        }
        // One key changes in one step.
        let hides_nodes = count > 1;
        for (key, bytes) in job.documents().filter(|_| hides_nodes) {
            if touched.contains(&NodePath::from_key(&key)?.parent().unwrap_or_default()) {
                self.keep(&key, bytes)?;
            }
        }
        if let Some((new, old)) = self.new.directory().zip(self.place.site.directory())
            && new.is_dir()
        {
            modes::settle_folder(&new, None, Some(&old), job)?;
        }
        disk::sync(&self.place.site)?;
        Ok(Some(hides_nodes))
    }

    /// Adds a document that is to come back as it is: in a folder, as the same file.
    fn keep(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let (store, staged) = (self.new.store(), self.new.path().key(key));
        if store.size(&staged).block_on()?.is_some() {
            return Ok(());
        }
        if let Some((old, new)) = self.place.site.directory().zip(self.new.directory()) {
            let (old, new) = (old.join(key), new.join(key));
            let has_folder = new.parent().is_some_and(|it| fs::create_dir_all(it).is_ok());
            if has_folder && !old.is_symlink() && fs::hard_link(old, new).is_ok() {
                return Ok(());
            }
        }
        Ok(store.put(&staged, bytes).block_on()?)
    }

    fn begin(&self, hides_nodes: bool) -> Result<()> {
        let stored = hides_nodes.then(|| self.stored_documents()).transpose()?;
        self.place.record(&Pending::Update { documents: stored.map(|it| it.len()) })
    }

    /// Whether none of the changes has been made, or all. `documents` is what the journal says.
    pub(super) fn is_whole(&self, documents: Option<usize>) -> Result<bool> {
        documents.map_or(Ok(true), |count| Ok(self.stored_documents()?.len() == count))
    }

    /// Ends an interrupted update. A store that is whole is left as it is, since others may have
    /// written to it.
    pub(super) fn settle(&self, documents: Option<usize>, job: &Job) -> Result<()> {
        if !self.is_whole(documents)? {
            self.deliver(true, job)?;
        }
        self.end()
    }

    fn deliver(&self, hides_nodes: bool, job: &Job) -> Result<()> {
        let site = &self.place.site;
        let _locks = site.lock_for_deleting().block_on()?;
        if hides_nodes {
            self.hide()?;
            disk::sync(site)?;
            self.place.record(&Pending::Update { documents: Some(documents(&self.new)?.len()) })?;
        }
        self.delete(&self.gone)?;
        if let Some(folder) = site.directory() {
            // A file can take a second name only where there is none.
            hides_nodes.then(|| self.delete(&self.new)).transpose()?;
            for emptied in self.gone.entries().flatten().filter(|it| it.kind == EntryKind::Folder) {
                _ = fs::remove_dir(folder.join(emptied.key));
            }
        }
        if values(&self.new).next().is_some() {
            keys::duplicate(&self.new, site, job)?;
        }
        Ok(())
    }

    /// Lists the nodes in the groups above, and deletes the update's own files.
    fn end(&self) -> Result<()> {
        let site = &self.place.site;
        if !self.place.listed.consolidated_groups().block_on()?.is_empty() {
            let mut nodes = Vec::new();
            for_each_node(&site.fresh().open_node().block_on()?, |path, node| {
                nodes.push((path, node.document().clone()));
                Ok(())
            })?;
            self.place.listed.add_to_consolidated(&nodes).block_on()?;
        }
        // The journal goes first, since it relies on the work folder.
        self.place.close()?;
        keys::wipe(&self.place.work(), &[])?;
        Ok(site.store().flush().block_on()?)
    }

    /// The documents among the changes that the destination has, from the top down.
    fn stored_documents(&self) -> Result<Vec<String>> {
        let (site, mut all) = (&self.place.site, documents(&self.new)?);
        all.extend(documents(&self.gone)?);
        all.sort_by_cached_key(|key| keys::turn(key));
        let found = site.look_up(all, |key| async move {
            let key = site.path().key(&key);
            Ok(absent_if_folder(site.store().size(&key).await)?.map(|_| key))
        });
        found.block_on().into_iter().filter_map(Result::transpose).collect()
    }

    /// Deletes the documents among the changes.
    fn hide(&self) -> Result<()> {
        let site = &self.place.site;
        self.place.listed.remove_from_consolidated().block_on()?;
        for key in self.stored_documents()? {
            // The writes under way to an array end first, and later ones find none.
            let node = site.at(NodePath::from_key(&key)?.parent().unwrap_or_default());
            let is_below = node.path() != site.path();
            let _locks = is_below.then(|| node.lock_for_deleting().block_on()).transpose()?;
            site.store().delete(&key).block_on()?;
        }
        Ok(())
    }

    /// Deletes from the destination each key that `list` has.
    fn delete(&self, list: &Site) -> Result<()> {
        let (site, mut listed) = (&self.place.site, values(list));
        loop {
            let batch = listed.by_ref().take(keys::BATCH).collect::<Result<Vec<_>>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            let deleted = site.look_up(batch, |key| async move {
                absent_if_folder(site.store().delete(&site.path().key(&key)).await.map(Some))
            });
            deleted.block_on().into_iter().try_for_each(|outcome| outcome.map(drop))?;
        }
    }
}

/// The keys below `site`.
fn values(site: &Site) -> impl Iterator<Item = Result<String>> {
    let is_value = |entry: &Entry| entry.kind != EntryKind::Folder && !entry.is_transient();
    site.entries().filter_map(move |it| it.map(|it| is_value(&it).then_some(it.key)).transpose())
}

/// Those of them that are documents.
fn documents(site: &Site) -> Result<Vec<String>> {
    values(site).filter(|it| it.as_ref().map_or(true, |key| keys::turn(key).is_some())).collect()
}

/// A chunk of one layout may have the name of a folder of chunks in another.
fn absent_if_folder<T>(found: zarr_store::Result<Option<T>>) -> Result<Option<T>> {
    match found {
        Err(error) if error.kind() == zarr_store::ErrorKind::NotAValue => Ok(None),
        found => Ok(found?),
    }
}
