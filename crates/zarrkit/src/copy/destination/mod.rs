//! Claiming the place that a copy goes to, and putting the copy there.
//!
//! A copy is built in a [`Workspace`], under a journal that names its job. That is the destination
//! itself, except for a zip file and for a folder that is being replaced. Those are built in an
//! [`Annex`] beside it, and take its place with one rename.

mod annex;
mod footing;
mod keys;
mod place;
mod workspace;

use std::fs::File;

use self::annex::Annex;
pub(super) use self::footing::Footing;
pub(super) use self::keys::failed;
use self::place::{Contents, Place};
pub(super) use self::workspace::{Workspace, is_reserved};
use super::Copier;
use super::job::Job;
use crate::{Error, ErrorKind, Location, Result};

#[derive(Debug)]
pub(super) struct Destination {
    place: Place,
    /// `None` if the copy was whole already.
    workspace: Option<Workspace>,
    is_in_annex: bool,
    /// They keep a second process from copying to the same folder.
    _locks: Vec<File>,
}

impl Destination {
    /// Refuses a destination that `copier` may not use, and otherwise makes it ready for `job`.
    pub(super) fn claim(location: Location, job: &Job, copier: &Copier) -> Result<Self> {
        let place = Place::new(location, job)?;
        place.check_apart_from(&job.source)?;
        place.check_outside_arrays()?;
        let mut locks = place.lock()?;
        let (contents, unfinished) = (place.contents()?, place.unfinished()?);
        let name = place.name();
        let refuse = |problem: String| Err(Error::new(ErrorKind::AlreadyExists, problem));
        let is_unfinished_here = unfinished.iter().any(|(_, is_in_annex)| !is_in_annex);
        let was_interrupted = !unfinished.is_empty();
        let own = unfinished.into_iter().find(|(workspace, _)| workspace.is_for(job));
        let has_store = matches!(contents, Contents::Zarr(_));

        let (workspace, is_in_annex) = match (contents, own) {
            (Contents::Other(why), _) if !is_unfinished_here => {
                return refuse(format!(
                    "{name} exists and is not a Zarr store, so even --overwrite leaves it alone{why}"
                ));
            }
            (_, None) if copier.resume && was_interrupted => {
                return refuse(format!(
                    "{name} has an unfinished copy of a different source or with different options: \
                     resume that one, or use --overwrite without --resume"
                ));
            }
            // What is in an annex may not replace a store unasked.
            (_, Some((workspace, is_in_annex)))
                if copier.resume && (copier.overwrite || !is_in_annex || !has_store) =>
            {
                workspace.check_source(&job.source)?;
                (Some(workspace), is_in_annex)
            }
            (Contents::Zarr(root), _) if copier.resume && job.is_done_at(&root)? => (None, false),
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
                let annex = place.annex_to_build_in(has_store);
                let site = annex.map_or_else(|| place.create(), |annex| annex.create())?;
                drop(locks);
                locks = place.lock()?;
                if annex.is_some() && is_unfinished_here {
                    Workspace::abandon(&place.create()?)?;
                }
                let workspace = Workspace::begin(site, job, has_store && annex.is_none())?;
                if locks.is_empty() {
                    locks = place.lock()?;
                }
                (Some(workspace), annex.is_some())
            }
        };
        let workspace = workspace.map(Workspace::cleared).transpose()?;
        Ok(Self { place, workspace, is_in_annex, _locks: locks })
    }

    /// The workspace that another process has made for `job`.
    pub(super) fn find(location: Location, job: &Job) -> Result<Workspace> {
        let place = Place::new(location, job)?;
        let mut workspaces = place.unfinished()?.into_iter().map(|(workspace, _)| workspace);
        workspaces.find(|workspace| workspace.is_for(job)).ok_or_else(|| {
            let message = format!("this copy is not under way at {}", place.name());
            Error::new(ErrorKind::NotFound, message)
        })
    }

    pub(super) fn workspace(&self) -> Option<&Workspace> {
        self.workspace.as_ref()
    }

    /// Makes a copy whose arrays are all written into the store at the destination.
    pub(super) fn finish(self, job: &Job) -> Result<()> {
        let annex = self.place.annex();
        let Some(mut workspace) = self.workspace else {
            return annex.map_or(Ok(()), Annex::remove);
        };
        workspace.complete(job)?;
        match annex {
            Some(annex) if self.place.is_zip() => return annex.deliver_zip(job),
            Some(annex) if self.is_in_annex => {
                annex.deliver_folder()?;
                workspace.moved_to(self.place.create()?);
            }
            _ => {}
        }
        annex.map_or(Ok(()), Annex::remove)?;
        workspace.close()
    }
}
