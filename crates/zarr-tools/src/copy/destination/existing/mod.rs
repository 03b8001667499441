//! Changing a store where it stands, as an append or an update does.
//!
//! All that is new is first written where no reader looks. A journal then says so, and the steps that
//! follow need no source and can be done again. Whoever comes next finishes them, unless that would
//! undo or mix with what others have written meanwhile.

mod changes;
mod growth;
mod pin;
mod sample;

use serde::{Deserialize, Serialize};
use zarr_array::hierarchy::{Inventory, OwnedKeys, Site};
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, FileStore, Location, Node, Result};
use zarr_json::quote;

pub(in crate::copy) use self::changes::Changes;
pub(in crate::copy) use self::growth::{Grown, Growth};
pub(in crate::copy) use self::sample::Sample;
use super::locks::Locks;
use super::target::{Contents, TargetLocation};
use super::workspace::{WORK, below, is_reserved};
use super::{disk, keys, modes};
use crate::copy::job::Job;

/// A store at the destination, from which other copies are kept away.
#[derive(Debug)]
pub(in crate::copy) struct Existing {
    pub(in crate::copy) root: Node,
    pub(in crate::copy) place: Place,
    /// The append that was unfinished here, and has just been finished or undone.
    pub(in crate::copy) settled: Option<Growth>,
    pub(in crate::copy) is_zip: bool,
    target: TargetLocation,
    locks: Locks,
}

/// Where a store is changed.
#[derive(Clone, Debug)]
pub(in crate::copy) struct Place {
    pub(in crate::copy) site: Site,
    /// The same, such that all groups above it are found: those above a link to it too.
    listed: Site,
}

/// What a journal says is under way.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "lowercase")]
enum Pending {
    Append(Growth),
    /// If it hides nodes, the store is whole while it has this many of the documents that change.
    Update {
        documents: Option<usize>,
    },
}

impl Pending {
    fn name(&self) -> &str {
        if matches!(self, Self::Append(_)) { "append" } else { "update" }
    }
}

/// Refuses a node of which an append or an update has changed only some parts. What was made from
/// it would have no journal to say so.
pub(crate) fn check_not_torn(site: &Site) -> Result<()> {
    let place = Place::new(site.fresh(), None);
    let Some(pending) = place.pending()? else { return Ok(()) };
    let is_whole = match &pending {
        Pending::Append(growth) => growth.is_whole(&place)?,
        Pending::Update { documents } => Changes::at(&place).is_whole(*documents)?,
    };
    let (journal, what) = (quote(&place.journal_key()), pending.name());
    let message =
        format!("{journal} is of an {what} that is half done: `copy --{what}` finishes it");
    is_whole.then_some(()).ok_or_else(|| Error::new(ErrorKind::Changed, message))
}

impl Existing {
    /// The store at `location`, once any append or update to it has been finished or undone.
    /// It is `None` if there is no store, or only an unfinished copy.
    pub(in crate::copy) fn claim(location: Location, job: &Job) -> Result<Option<Self>> {
        let given = location.as_path()?.map(|(path, _)| path);
        if given.as_ref().is_some_and(|path| !path.exists()) {
            return Ok(None);
        }
        let mut target = TargetLocation::new(location, job)?;
        target.check_apart_from(&job.source.root)?;
        let (mut locks, is_zip) = (target.lock(true)?, target.is_zip());
        let site = match &target {
            TargetLocation::Path { path, is_zip: true, .. } => {
                let Contents::Zarr(old) = target.contents()? else { return Ok(None) };
                Location::from(path).with_config(old.site().config().clone()).open_to_edit()?
            }
            TargetLocation::Path { .. } => locks.add_node(&target.create()?)?,
            TargetLocation::Site(site) => site.clone(),
        };
        let place = Place::new(site, target.alias(given.as_deref())?);
        let (has_leftovers, settled) = (place.has_leftovers()?, place.settle(job)?);
        if !target.unfinished()?.is_empty() || !matches!(target.contents()?, Contents::Zarr(_)) {
            return Ok(None);
        }
        if has_leftovers {
            place.sweep()?;
        }
        let root = place.site.fresh().open_node().block_on()?;
        Ok(Some(Self { root, place, settled, is_zip, target, locks }))
    }

    /// What to call it in a message.
    pub(in crate::copy) fn name(&self) -> String {
        self.target.name()
    }

    /// Refuses a place where `job` could not put a copy.
    pub(in crate::copy) fn check_takes(&self, job: &Job) -> Result<()> {
        self.target.check_outside_arrays()?;
        self.target.check_path(job, self.place.listed.directory().as_deref())
    }

    pub(in crate::copy) fn warnings(&self) -> impl Iterator<Item = &str> {
        let settled = self.settled.as_ref().map(|growth| match growth.is_written {
            true => "an interrupted append has been finished",
            false => "an interrupted append has been undone",
        });
        self.locks.warning.as_deref().into_iter().chain(settled)
    }
}

impl Place {
    pub(super) fn new(site: Site, alias: Option<Site>) -> Self {
        Self { listed: alias.unwrap_or_else(|| site.clone()), site }
    }

    fn journal_key(&self) -> String {
        self.site.path().key(OwnedKeys::JOURNAL)
    }

    fn pending(&self) -> Result<Option<Pending>> {
        let bytes = self.site.store().get(&self.journal_key()).block_on()?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Refuses a store that is in the middle of a change.
    pub(super) fn check_settled(&self, name: &str) -> Result<()> {
        let Some(pending) = self.pending()? else { return Ok(()) };
        let what = pending.name();
        let message = format!("{name} has an unfinished {what}: --{what} finishes it");
        Err(Error::new(ErrorKind::AlreadyExists, message))
    }

    /// Finishes or undoes an interrupted change, for which it needs `job` only for its limits.
    /// It gives the change if that is an append.
    pub(super) fn settle(&self, job: &Job) -> Result<Option<Growth>> {
        match self.pending()? {
            Some(Pending::Append(growth)) => growth.settle(self).map(Some),
            Some(Pending::Update { documents }) => {
                Changes::at(self).settle(documents, job).map(|()| None)
            }
            None => Ok(None),
        }
    }

    /// Whether its folder shows that a change was killed, and so may have left files anywhere below.
    fn has_leftovers(&self) -> Result<bool> {
        let Some(folder) = self.site.directory() else { return Ok(false) };
        let entries = folder.read_dir().map_err(|error| Error::of_path("list", &folder, error))?;
        let mut names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.any(|name| is_reserved(&name) || FileStore::is_temporary(&name)))
    }

    fn sweep(&self) -> Result<()> {
        keys::wipe(&self.work(), &[])?;
        let all = Inventory::take(&self.site, &OwnedKeys::default()).block_on()?;
        keys::sweep(&self.site, &all.into_all_keys())
    }

    /// A journal that a power cut left empty could not be acted on, so it is synced.
    fn record(&self, pending: &Pending) -> Result<()> {
        let bytes = serde_json::to_vec(pending).map_err(Error::usage)?;
        let Some(folder) = self.site.directory() else {
            return Ok(self.site.store().put(&self.journal_key(), &bytes).block_on()?);
        };
        let durable = FileStore::new(folder)?.with_durable(true);
        Ok(zarr_store::Store::put(&durable, OwnedKeys::JOURNAL, &[&bytes])?)
    }

    /// Gives an empty folder for the change's own use, which only the owner may enter.
    fn open_work(&self) -> Result<Site> {
        let work = self.work();
        keys::wipe(&work, &[])?;
        if let Some(folder) = work.directory() {
            std::fs::create_dir_all(&folder).map_err(|it| Error::of_path("create", &folder, it))?;
            modes::shut(&folder)?;
        }
        Ok(work)
    }

    fn work(&self) -> Site {
        below(&self.site, WORK)
    }

    /// Where the intermediate arrays go of the array with this number.
    pub(in crate::copy) fn intermediates(&self, array: usize) -> Site {
        below(&self.work(), &array.to_string())
    }

    /// Ends a change, once all of it is on the disk.
    fn close(&self) -> Result<()> {
        disk::sync(&self.site)?;
        Ok(self.site.store().delete(&self.journal_key()).block_on()?)
    }
}

/// Adds the way on to a failure that came once the store had begun to change.
fn unfinished(error: Error) -> Error {
    let way_on = "All of the data is stored, and the same command with --resume finishes it";
    Error::new(error.kind(), format_args!("{error}. {way_on}"))
}
