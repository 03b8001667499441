//! A copy under way in any store, with no need to rename.
//!
//! Each phase is recorded in the journal before it starts, and can be done again. An array's
//! metadata is written after its chunks and deleted before them, so none ever opens with some missing.

use std::fs;

use zarr_array::hierarchy::{EntryKind, Inventory, OwnedKeys, Site};
use zarr_array::lock::LockKind;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Node, Result};
use zarr_meta::NodePath;

use super::journal::{Journal, Phase};
use super::{disk, keys, modes};
use crate::copy::job::Job;
use crate::copy::source::SourceState;

/// The folder for intermediate arrays and a staged copy.
pub(super) const WORK: &str = ".zarrkit-copy";
const OWN_NAMES: [&str; 3] = [OwnedKeys::JOURNAL, OwnedKeys::RECORD, WORK];

pub(in crate::copy) fn is_reserved(name: &str) -> bool {
    OWN_NAMES.contains(&name)
}

#[derive(Debug)]
pub(in crate::copy) struct Workspace {
    site: Site,
    journal: Journal,
    is_resumed: bool,
    /// The destination by the path that was given, if there is a link in that.
    alias: Option<Site>,
}

impl Workspace {
    /// The unfinished copy at `site`, if there is one.
    pub(super) fn read(site: Site) -> Result<Option<Self>> {
        Ok(Journal::read(&site).block_on()?.map(|journal| Self {
            site,
            journal,
            is_resumed: true,
            alias: None,
        }))
    }

    /// Starts `job` at `site`, in place of any unfinished copy. It `is_staged` if a store is there.
    pub(super) fn begin(site: Site, job: &Job, is_staged: bool) -> Result<Self> {
        for group in site.missing_ancestors(job.format).block_on()? {
            group.insert_missing_group(job.format).block_on()?;
        }
        let earlier = Journal::read(&site).block_on()?;
        let phase = if earlier.is_some() { Phase::Discarding } else { Phase::Copying };
        let mut journal = Journal::new(job, is_staged, phase);
        journal.root_mode = earlier.and_then(|earlier| earlier.root_mode);
        let mut workspace = Self { site, journal, is_resumed: false, alias: None };
        workspace.note_unsynced();
        workspace.enter(phase)?;
        if phase == Phase::Copying && !is_staged {
            // From now on the journal keeps new nodes out, but one may have come just before it.
            let _replacing = workspace.site.lock(LockKind::Replacing).block_on()?;
            if workspace.site.holds_node().block_on()? {
                Self::withdraw(&workspace.site)?;
                let message = "another writer has just created a node at the destination";
                return Err(Error::new(ErrorKind::AlreadyExists, message));
            }
        }
        Ok(workspace)
    }

    pub(super) fn with_alias(self, alias: Option<Site>) -> Self {
        Self { alias, ..self }
    }

    /// The `destination`, such that all groups above it are found: those above a link to it too.
    pub(super) fn as_listed<'a>(&'a self, destination: &'a Site) -> &'a Site {
        self.alias.as_ref().unwrap_or(destination)
    }

    /// Gives up the unfinished copy at `site`, where a whole store stands.
    pub(super) fn abandon(site: &Site) -> Result<()> {
        keys::wipe(&below(site, WORK), &[])?;
        site.store().delete(&site.path().key(OwnedKeys::RECORD)).block_on()?;
        Ok(site.store().delete(&site.path().key(OwnedKeys::JOURNAL)).block_on()?)
    }

    /// Takes back a copy that has only just begun at `site`. Any record there is that of another
    /// writer's deletion, which cannot be finished without it.
    pub(super) fn withdraw(site: &Site) -> Result<()> {
        keys::wipe(&below(site, WORK), &[])?;
        Ok(site.store().delete(&site.path().key(OwnedKeys::JOURNAL)).block_on()?)
    }

    /// What an unfinished copy has left at `site`, where `job` is to start.
    pub(super) fn remains(site: &Site, job: &Job) -> Result<Inventory> {
        let new = job.keys();
        // The copy began where nothing was, so without its record the files in the way are its own.
        let known = OwnedKeys::recorded_at(site).block_on()?.unwrap_or_else(|| new.clone());
        Inventory::take_with(site, known, &new, job.room_beside(&new)).block_on()
    }

    /// This workspace, rid of what other jobs and killed writes have left, and ready to be written.
    pub(super) fn prepared(mut self, job: &Job) -> Result<Self> {
        if self.journal.phase == Phase::Discarding {
            keys::wipe(&self.work(), &[])?;
            if !self.journal.is_staged {
                let _locks = self.site.lock_for_deleting().block_on()?;
                self.delete(&Self::remains(&self.site, job)?)?;
            }
            self.enter(Phase::Copying)?;
        }
        if self.is_resumed {
            keys::sweep(&self.site, &job.keys())?;
        }
        if self.is_copying() {
            if !self.journal.is_staged {
                job.keys().record_at(&self.site).block_on()?;
            }
            if self.note_unsynced() {
                self.journal.save(&self.site)?;
            }
            self.keep_private(job)?;
        }
        Ok(self)
    }

    /// Notes that writes to come may not reach the disk. It tells whether that is news.
    fn note_unsynced(&mut self) -> bool {
        let is_news = self.journal.is_synced
            && self.site.directory().is_some()
            && !self.site.config().is_durable();
        if is_news {
            (self.journal.is_synced, self.journal.boot_id) = (false, disk::boot_id());
        }
        is_news
    }

    /// Shuts the folder that the copy is built in, if the usual modes might show too much of it.
    fn keep_private(&mut self, job: &Job) -> Result<()> {
        let Some(folder) = self.site.directory() else { return Ok(()) };
        if self.journal.is_staged {
            let work = folder.join(WORK);
            fs::create_dir_all(work.join("new"))
                .map_err(|error| Error::of_path("create", &work, error))?;
            return modes::shut(&work);
        }
        if self.journal.root_mode.is_none()
            && modes::is_source_private(job, &folder.join(OwnedKeys::JOURNAL))?
        {
            self.journal.root_mode = Some(modes::mode(&folder)?);
            self.journal.save(&self.site)?;
        }
        self.journal.root_mode.map_or(Ok(()), |_| modes::shut(&folder))
    }

    /// This workspace as another process is to use it, whose tasks may outlive the copy.
    pub(super) fn joined(mut self) -> Self {
        let (site, journal) = (self.site.clone(), self.journal.clone());
        let check = move || {
            let (site, journal) = (site.clone(), journal.clone());
            async move { journal.check_current(&site).await }
        };
        self.site =
            Site::new(self.site.store().clone().with_write_check(check), self.site.path().clone());
        self
    }

    /// Refuses to go on if another copy has taken over.
    pub(super) fn check_current(&self) -> Result<()> {
        self.journal.check_current(&self.site).block_on()
    }

    pub(super) fn is_for(&self, job: &Job) -> bool {
        self.journal.job == job.id
    }

    /// Whether no job can finish it, as after a killed deletion or a power cut.
    pub(super) fn is_void(&self) -> bool {
        self.journal.job.is_empty()
    }

    /// Whether it has an empty chunk or document, as a power cut leaves them.
    pub(super) fn has_empty_files(&self, job: &Job) -> Result<bool> {
        let output = self.output();
        let Some(folder) = output.directory().filter(|_| self.is_copying()) else {
            return Ok(false);
        };
        let keys = job.keys();
        for entry in output.entries() {
            let entry = entry?;
            let is_source_empty = || {
                let source = job.source.root.site();
                source
                    .store()
                    .size(&source.path().key(&entry.key))
                    .block_on()
                    .is_ok_and(|size| size == Some(0))
            };
            if entry.kind == EntryKind::File
                && keys.contains(&entry.key)
                && folder.join(&entry.key).metadata().is_ok_and(|file| file.len() == 0)
                && !is_source_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Refuses a store that cannot take the names or the files of `job`.
    pub(super) fn check_store(&self, job: &Job) -> Result<()> {
        job.check_store(&below(&self.work(), "names"))
    }

    /// The state that its source was in when it began.
    pub(super) fn source(&self) -> &SourceState {
        &self.journal.source
    }

    /// Whether the source is still needed.
    pub(in crate::copy) fn is_copying(&self) -> bool {
        self.journal.phase <= Phase::Copying
    }

    /// Whether some of the work may be done already.
    pub(in crate::copy) fn is_resumed(&self) -> bool {
        self.is_resumed
    }

    /// Where the root of the copy is built.
    pub(in crate::copy) fn output(&self) -> Site {
        if self.journal.is_staged { below(&self.work(), "new") } else { self.site.clone() }
    }

    /// Where the intermediate arrays go of the array with this number.
    pub(in crate::copy) fn intermediates(&self, array: usize) -> Site {
        below(&self.work(), &array.to_string())
    }

    fn work(&self) -> Site {
        below(&self.site, WORK)
    }

    fn enter(&mut self, phase: Phase) -> Result<()> {
        self.journal.phase = phase;
        self.journal.save(&self.site)
    }

    /// Makes a copy whose arrays are all written whole, where it was built.
    pub(super) fn complete(&mut self, job: &Job) -> Result<()> {
        self.check_current()?;
        if !self.is_copying() {
            return Ok(());
        }
        let output = self.output();
        for (key, bytes) in &job.group_keys {
            output.store().put(&output.path().key(key), bytes).block_on()?;
        }
        if self.is_resumed && self.journal.may_have_lost_writes() {
            self.check_whole(job)?;
        }
        if !self.journal.is_staged {
            keys::wipe(&self.work(), &[])?;
        }
        Ok(())
    }

    /// Compares the copy with the source. If they differ, it can neither be opened nor resumed.
    fn check_whole(&mut self, job: &Job) -> Result<()> {
        let output = self.output();
        let is_whole = match output.open_node().block_on() {
            Err(error) if error.kind() != ErrorKind::Store => false,
            root => job.is_done_at(&root?)?,
        };
        if is_whole {
            return Ok(());
        }
        self.journal.job.clear();
        self.journal.save(&self.site)?;
        Inventory::take(&output, &OwnedKeys::default())
            .block_on()?
            .delete(&OWN_NAMES)
            .block_on()?;
        let message = "part of the copy was lost while it was interrupted, as by a power cut: \
                       --overwrite without --resume starts it again";
        Err(Error::new(ErrorKind::Damaged, message))
    }

    /// Gives a whole copy its final modes, which are no wider than those of the `replaced` store.
    pub(super) fn settle(&mut self, job: &Job, replaced: Option<&Site>) -> Result<()> {
        let (root_mode, replaced) = (self.journal.root_mode, replaced.and_then(Site::directory));
        match self.output().directory() {
            Some(copy) if root_mode.is_some() || replaced.is_some() => {
                modes::settle_folder(&copy, root_mode, replaced.as_deref(), job)
            }
            _ => Ok(()),
        }
    }

    /// Makes a whole copy safe from a power cut, as it must be before an old store is touched.
    pub(super) fn sync(&mut self) -> Result<()> {
        disk::sync(&self.site)?;
        self.journal.is_synced = true;
        // A journal that was written anew could be the one file that a power cut leaves empty.
        self.enter(if self.journal.is_staged { Phase::Clearing } else { Phase::Copying })?;
        disk::sync(&self.site)
    }

    /// Puts a whole copy in its place, and closes the workspace. One that has begun to replace a
    /// store needs `job` only for its limits.
    pub(super) fn deliver(mut self, job: &Job) -> Result<()> {
        if self.is_copying() {
            let replaced = self.journal.is_staged.then(|| self.site.clone());
            self.settle(job, replaced.as_ref())?;
            replaced.map_or(Ok(()), |_| self.sync())?;
        }
        if !self.journal.is_staged {
            return self.close(job);
        }
        if self.journal.phase < Phase::Tidying {
            // Without the staged copy, what is left of the old store is all there is.
            self.output().open_node().block_on()?;
            self.replace_store(job).map_err(undelivered)?;
        }
        self.close(job).map_err(undelivered)
    }

    fn replace_store(&mut self, job: &Job) -> Result<()> {
        let output = self.output();
        let new = match self.is_for(job) && job.source.check_same_as(self.source()).is_ok() {
            true => job.keys(),
            false => Inventory::take(&output, &OwnedKeys::default()).block_on()?.into_all_keys(),
        };
        let _locks = self.site.lock_for_deleting().block_on()?;
        if self.journal.phase == Phase::Clearing {
            self.delete(&Inventory::take(&self.site, &new).block_on()?)?;
            self.enter(Phase::Moving)?;
        }
        new.record_at(&self.site).block_on()?;
        drop(new);
        disk::sync(&self.site)?;
        keys::duplicate(&output, &self.site, job)?;
        disk::sync(&self.site)?;
        self.enter(Phase::Tidying)?;
        disk::sync(&self.site)
    }

    fn delete(&self, old: &Inventory) -> Result<()> {
        old.record().block_on()?;
        self.as_listed(&self.site).remove_from_consolidated().block_on()?;
        old.delete(&OWN_NAMES).block_on()
    }

    /// Follows the workspace's folder, which has been renamed.
    pub(super) fn moved_to(&mut self, site: Site) {
        self.site = site;
    }

    /// Lists a copy that is in its place in the groups above, and deletes the workspace's own files.
    pub(super) fn close(self, job: &Job) -> Result<()> {
        let listed = self.as_listed(&self.site);
        let nodes: Vec<_> = if listed.consolidated_groups().block_on()?.is_empty() {
            Vec::new()
        } else if self.is_for(job) {
            job.each_node().collect::<Result<_>>()?
        } else {
            let root = self.site.open_node().block_on()?;
            let below = match root.is_array() {
                true => Vec::new(),
                false => root.clone().into_group()?.descendants()?,
            };
            let entry = |node: Node| {
                Some((node.path().relative_to(self.site.path())?, node.into_document()))
            };
            [root].into_iter().chain(below).filter_map(entry).collect()
        };
        listed.add_to_consolidated(&nodes).block_on()?;
        Self::abandon(&self.site)?;
        Ok(self.site.store().flush().block_on()?)
    }
}

impl Job {
    /// Every key that the copy may come to have, from its root.
    pub(in crate::copy) fn keys(&self) -> OwnedKeys {
        let mut keys = OwnedKeys::default();
        // Each was parsed before it was packed.
        self.each_node().flatten().for_each(|(path, document)| keys.add_node(&path, &document));
        self.group_keys.iter().for_each(|(key, _)| keys.add_file(key));
        self.source.files.iter().for_each(|key| keys.add_file(key));
        keys
    }

    /// The memory that is left for an inventory, while the copy's `keys` are held and no chunk is.
    pub(in crate::copy) fn room_beside(&self, keys: &OwnedKeys) -> u64 {
        /// This much is part of what the limit leaves for the program.
        const UNCOUNTED_BYTES: u64 = 1 << 20;
        self.budget.usable().saturating_add(UNCOUNTED_BYTES).saturating_sub(keys.bytes())
    }
}

/// Adds the way on to a failure that came once the old store may have been touched.
pub(super) fn undelivered(error: Error) -> Error {
    let way_on = "The new copy is whole: --resume with --overwrite finishes the replacement";
    Error::new(error.kind(), format_args!("{error}. {way_on}"))
}

pub(super) fn below(site: &Site, name: &str) -> Site {
    site.at(site.path().join(&NodePath::from_key(name).expect("it is one plain name")))
}
