//! Claiming the place that a copy goes to, and putting the copy there.
//!
//! A copy is built in a [`Workspace`], under a journal that names its job. That is the destination
//! itself, except for a zip file and for a folder that holds nothing but the store to be replaced.
//! Those are built in a [`StagingFolder`] beside it, and take its place with one rename.

mod disk;
mod staging;

mod address;
mod existing;
mod journal;
mod keys;
mod locks;
#[cfg_attr(not(unix), path = "no_modes.rs")]
mod modes;
mod target;
mod workspace;

use std::time::Duration;

use zarr_array::hierarchy::Inventory;
pub(super) use zarr_array::hierarchy::OwnedKeys;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Format, Location, Result};

pub(super) use self::address::ResolvedAddress;
use self::existing::Place;
pub(crate) use self::existing::check_not_torn;
pub(super) use self::existing::{Changes, Existing, Grown, Growth, Sample};
use self::locks::Locks;
use self::staging::StagingFolder;
use self::target::{Contents, TargetLocation};
use self::workspace::undelivered;
pub(super) use self::workspace::{Workspace, is_reserved};
use super::Copier;
use super::job::Job;

#[derive(Debug)]
pub(super) struct Destination {
    target: TargetLocation,
    /// `None` if the copy was whole already.
    workspace: Option<Workspace>,
    is_staged: bool,
    locks: Locks,
    /// A sentence for the user, if some readers are to lose the node.
    warning: Option<String>,
}

impl Destination {
    /// Refuses a destination that `copier` may not use, and otherwise makes it ready for `job`.
    pub(super) fn claim(location: Location, job: &Job, copier: &Copier) -> Result<Self> {
        let given = location.as_path()?.map(|(path, _)| path);
        let mut target = TargetLocation::new(location, job)?;
        target.check_apart_from(&job.source.root)?;
        target.check_outside_arrays()?;
        target.check_path(job, given.as_deref())?;
        let mut locks = target.lock(copier.overwrite)?;
        let alias = target.alias(given.as_deref())?;
        // A copy that has begun to delete the old store may be the only whole one, so it goes first.
        for (workspace, is_staged) in target.unfinished()? {
            // So looks the journal of an append or an update.
            if workspace.is_void() && !is_staged {
                let place = Place::new(target.create()?, alias.clone());
                if !copier.overwrite {
                    place.check_settled(&target.name())?;
                } else if let Err(error) = place.settle(job)
                    // An append that can no longer be finished goes with the store.
                    && error.kind() != ErrorKind::Changed
                {
                    return Err(error);
                }
            }
            let is_resumed = copier.resume
                && workspace.is_for(job)
                && job.source.check_same_as(workspace.source()).is_ok();
            if copier.overwrite && !is_resumed && !workspace.is_copying() {
                workspace.with_alias(alias.clone()).deliver(job)?;
            }
        }
        let (contents, unfinished) = (target.contents()?, target.unfinished()?);
        let name = target.name();
        let refuse = |problem: String| Err(Error::new(ErrorKind::AlreadyExists, problem));
        let is_unfinished_here = unfinished.iter().any(|(_, is_staged)| !is_staged);
        let was_interrupted = !unfinished.is_empty();
        let are_all_void = copier.overwrite && unfinished.iter().all(|(it, _)| it.is_void());
        let own = unfinished.into_iter().find(|(workspace, _)| workspace.is_for(job));
        let has_store = matches!(contents, Contents::Zarr(_));

        let (workspace, is_staged) = match (&contents, own) {
            (Contents::Other(why), _) if !is_unfinished_here => {
                return refuse(format!(
                    "{name} exists and is not a Zarr store, so even --overwrite leaves it alone{why}"
                ));
            }
            (_, None) if copier.resume && was_interrupted && !are_all_void => {
                return refuse(format!(
                    "{name} has an unfinished copy of a different source or with different options: \
                     resume that one, or use --overwrite without --resume"
                ));
            }
            // What is in a staging folder may not replace a store unasked.
            (_, Some((workspace, is_staged)))
                if copier.resume && (copier.overwrite || !is_staged || !has_store) =>
            {
                job.source.check_unchanged_since(workspace.source())?;
                workspace.check_store(job)?;
                if workspace.has_empty_files(job)? {
                    return refuse(format!(
                        "the unfinished copy at {name} has lost data, as by a power cut: use \
                         --overwrite without --resume"
                    ));
                }
                (Some(workspace), is_staged)
            }
            (Contents::Zarr(root), _) if copier.resume && job.is_done_at(root)? => (None, false),
            (Contents::Zarr(_), Some(_)) if copier.resume && !copier.overwrite => {
                return refuse(format!(
                    "this copy began as a replacement for {name}: --resume with --overwrite \
                     finishes it"
                ));
            }
            (Contents::Zarr(_), _) if copier.resume && !copier.overwrite => {
                return refuse(format!(
                    "{name} holds a different store, not this copy: --overwrite replaces it"
                ));
            }
            _ if was_interrupted && !copier.overwrite => {
                return refuse(format!(
                    "{name} already exists as an unfinished copy: --resume finishes it, \
                     and --overwrite starts again"
                ));
            }
            _ if has_store && !copier.overwrite => {
                return refuse(format!("{name} already exists: --overwrite replaces it"));
            }
            _ => {
                let (workspace, is_staged) =
                    begin(&target, job, &contents, is_unfinished_here, &mut locks)?;
                if let Err(refusal) = workspace.check_store(job) {
                    match target.staging().filter(|_| is_staged) {
                        Some(staging) => staging.clear()?,
                        // The journal now stands for what the other copy has left.
                        None if is_unfinished_here => {}
                        None => Workspace::withdraw(&target.create()?)?,
                    }
                    return Err(refusal);
                }
                (Some(workspace), is_staged)
            }
        };
        if matches!(target, TargetLocation::Path { is_zip: false, .. }) && !is_staged {
            locks.add_node(&target.create()?)?;
        }
        if let (Some(since), Some(workspace)) = (locks.unlocked_since, &workspace) {
            // A rival that also found the place empty has by now put its journal over this one.
            std::thread::sleep(Duration::from_secs(1) + 2 * since.elapsed());
            workspace.check_current()?;
        }
        let leaves_v2 = job.format == Format::V3
            && matches!(&contents, Contents::Zarr(old)
                if alias.as_ref().unwrap_or(old.site()).is_listed_in(Format::V2).block_on());
        let warning = leaves_v2.then(|| {
            format!("{name} will be in format 3 alone, so readers of its group in format 2 lose it")
        });
        let workspace = workspace.map(|it| it.with_alias(alias).prepared(job)).transpose()?;
        Ok(Self { target, workspace, is_staged, locks, warning })
    }

    /// The workspace that another process has made for `job`.
    pub(super) fn find(location: Location, job: &Job) -> Result<Workspace> {
        let target = TargetLocation::new(location, job)?;
        let mut workspaces = target.unfinished()?.into_iter().map(|(workspace, _)| workspace);
        let workspace = workspaces.find(|workspace| workspace.is_for(job)).ok_or_else(|| {
            let message = format!("this copy is not under way at {}", target.name());
            Error::new(ErrorKind::NotFound, message)
        })?;
        job.source.check_same_as(workspace.source()).map(|()| workspace.joined())
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &str> {
        self.locks.warning.iter().chain(&self.warning).map(String::as_str)
    }

    pub(super) fn workspace(&self) -> Option<&Workspace> {
        self.workspace.as_ref()
    }

    /// Makes a copy whose arrays are all written into the store at the destination.
    pub(super) fn finish(self, job: &Job) -> Result<()> {
        let staging = self.target.staging();
        let Some(mut workspace) = self.workspace else {
            return staging.map_or(Ok(()), StagingFolder::clear);
        };
        workspace.complete(job)?;
        match staging {
            Some(staging) if self.target.is_zip() => staging.deliver_zip(job),
            Some(staging) if self.is_staged => {
                staging.deliver_folder(&mut workspace, job)?;
                workspace.close(job).and_then(|()| staging.clear()).map_err(undelivered)
            }
            _ => {
                workspace.deliver(job)?;
                staging.map_or(Ok(()), StagingFolder::clear)
            }
        }
    }
}

/// Starts `job` afresh at `target`, unless a file there is in its way. It tells whether the workspace
/// is in the staging folder.
fn begin(
    target: &TargetLocation,
    job: &Job,
    contents: &Contents,
    is_unfinished: bool,
    locks: &mut Locks,
) -> Result<(Workspace, bool)> {
    let old = match contents {
        Contents::Zarr(root) => {
            let new = job.keys();
            Some(
                Inventory::take_with(
                    root.site(),
                    OwnedKeys::default(),
                    &new,
                    job.room_beside(&new),
                )
                .block_on()?,
            )
        }
        _ if is_unfinished => Workspace::remains(&target.create()?, job).map(|_| None)?,
        _ => None,
    };
    let can_replace =
        |staging: &&StagingFolder| old.as_ref().is_some_and(|old| staging.can_replace(old));
    let Some(staging) = target.staging().filter(|staging| target.is_zip() || can_replace(staging))
    else {
        return Ok((Workspace::begin(target.create()?, job, old.is_some())?, false));
    };
    staging.clear()?;
    if is_unfinished {
        Workspace::abandon(&target.create()?)?;
    }
    let site = staging.create()?;
    locks.add_folder(&staging.new_store())?;
    Ok((Workspace::begin(site, job, false)?, true))
}
