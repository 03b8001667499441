//! What a destination is, and what it holds now.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use zarr_array::hierarchy::Site;
use zarr_array::lock::is_lock_name;
use zarr_array::schedule::BlockOn;
use zarr_array::{Config, Error, ErrorKind, Format, Location, Node, Result};
use zarr_meta::NodePath;
use zarr_store::FileStore;

use super::address::resolve;
use super::locks::Locks;
use super::{ResolvedAddress, StagingFolder, Workspace};
use crate::copy::job::Job;

/// Opens folders as stores, all in the same way.
#[derive(Clone, Debug)]
pub(super) struct Folders {
    config: Arc<Config>,
}

impl Folders {
    pub(super) fn open(&self, folder: &Path) -> Result<Option<Site>> {
        folder.is_dir().then(|| self.create(folder)).transpose()
    }

    /// The folder that holds `path`, if it is there, and the name in it.
    fn holding(&self, path: &Path) -> Option<(Option<Site>, String)> {
        let path = std::path::absolute(path).ok()?;
        let name = path.file_name()?.to_str()?.to_owned();
        Some((self.open(path.parent()?).ok().flatten(), name))
    }

    pub(super) fn create(&self, folder: &Path) -> Result<Site> {
        let store = FileStore::create(folder)?.with_durable(self.config.is_durable());
        Ok(Site::root_of(store, Config::clone(&self.config)))
    }
}

#[derive(Debug)]
pub(super) enum TargetLocation {
    /// A node's place in a store that is open already, or that it shares with other nodes.
    Site(Site),
    /// A folder or a zip file of its own.
    Path { path: PathBuf, is_zip: bool, staging: Option<StagingFolder>, folders: Folders },
}

#[derive(Debug)]
pub(super) enum Contents {
    Nothing,
    Zarr(Box<Node>),
    /// With the reason why it does not open, if there is more to say than that it has no metadata.
    Other(String),
}

impl TargetLocation {
    pub(super) fn new(location: Location, job: &Job) -> Result<Self> {
        let is_durable = job.config.is_durable() || location.config().is_durable();
        let config = job.config.clone().with_format(None).with_durable(is_durable);
        let Some((path, node)) = location.as_path()? else {
            let site = location.open_to_create()?;
            // The groups above are reached as the destination is, and not as the source is.
            let config = config.with_remote_of(site.config());
            let site = site.with_config(config);
            if !site.store().capabilities().can_write() {
                return Err(Error::new(ErrorKind::Unsupported, "the destination is read-only"));
            }
            site.check_outside_repositories().block_on()?;
            return Ok(Self::Site(site));
        };
        if let Ok(site) = location.open() {
            site.store().refuse_virtual()?;
        }
        let folders = Folders { config: config.into() };
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy")) && !path.exists() {
            return Err(Error::usage(
                "a copy is a Zarr store: `cat --format npy` writes a .npy file",
            ));
        }
        let is_zip = path.is_file() || Location::names_zip(&path) && !path.is_dir();
        let path = resolve(&path)?;
        let shared = match (is_zip, node.is_root()) {
            (_, true) => None,
            (true, false) => return Err(Error::usage("a copy is the whole of a zip file")),
            (false, false) => Some(folders.create(&path)?.at(node)),
        };
        let staging = StagingFolder::beside(&path, folders.clone());
        Ok(shared.map_or(Self::Path { path, is_zip, staging, folders }, Self::Site))
    }

    fn address(&self) -> Result<Option<ResolvedAddress>> {
        match self {
            Self::Site(site) => ResolvedAddress::of_site(site),
            Self::Path { path, .. } => Ok(Some(ResolvedAddress::Path(path.clone()))),
        }
    }

    /// What to call it in a message.
    pub(super) fn name(&self) -> String {
        match self.address() {
            Ok(Some(ResolvedAddress::Path(path))) => format!("{path:?}"),
            Ok(Some(ResolvedAddress::Url(url))) => format!("{:?}", url.trim_end_matches('/')),
            _ => "the destination".into(),
        }
    }

    pub(super) fn is_zip(&self) -> bool {
        matches!(self, Self::Path { is_zip: true, .. })
    }

    pub(super) fn staging(&self) -> Option<&StagingFolder> {
        match self {
            Self::Site(_) => None,
            Self::Path { staging, .. } => staging.as_ref(),
        }
    }

    pub(super) fn check_apart_from(&self, source: &Node) -> Result<()> {
        let staging =
            self.staging().map(|staging| staging.folder().to_owned()).filter(|it| it.exists());
        let mut own = self.address()?.into_iter().chain(staging.map(ResolvedAddress::Path));
        let overlaps = match (ResolvedAddress::of(source)?, self) {
            (Some(source), _) => own.any(|own| source.overlaps(&own)),
            (None, Self::Site(site)) => {
                let (a, b) = (source.path(), site.path());
                source.site().store().is_same(site.store())
                    && (a.relative_to(b).is_some() || b.relative_to(a).is_some())
            }
            (None, Self::Path { .. }) => false,
        };
        if overlaps {
            let message = format!("{} overlaps the source: copy to somewhere else", self.name());
            return Err(Error::new(ErrorKind::AlreadyExists, message));
        }
        if let Some((references, own)) = source.site().store().as_virtual().zip(self.address()?)
            && matches!(self.contents()?, Contents::Zarr(_))
            && references.referenced_addresses().block_on()?.iter().any(|file| own.holds(file))
        {
            let name = self.name();
            let message =
                format!("{name} holds files that the source refers to: copy to somewhere else");
            return Err(Error::new(ErrorKind::AlreadyExists, message));
        }
        Ok(())
    }

    /// Each folder above its store, nearest first, with the name in it that leads here.
    fn folders_above(&self) -> Vec<(Option<Site>, String)> {
        let in_folders = |path: &Path, folders: &Folders| {
            path.ancestors().map_while(|path| folders.holding(path)).collect()
        };
        match self {
            Self::Path { path, folders, .. } => in_folders(path, folders),
            Self::Site(site) => match site.at(NodePath::root()).directory() {
                Some(root) => in_folders(&root, &Folders { config: site.config().clone().into() }),
                None => std::iter::successors(site.parent_store(), |(it, _)| it.parent_store())
                    .map(|(above, name)| (Some(above), name))
                    .collect(),
            },
        }
    }

    /// Refuses a place among an array's chunks, where the copy's own would be read as that array's.
    pub(super) fn check_outside_arrays(&self) -> Result<()> {
        let is_of_chunks =
            |name: &str| name.chars().all(|c| c.is_ascii_digit() || "c.".contains(c));
        let above = self.folders_above().into_iter().take_while(|(_, name)| is_of_chunks(name));
        let mut nodes = above.filter_map(|(site, _)| site?.find().block_on().ok()?);
        let Some(array) = nodes.find(Node::is_array) else { return Ok(()) };
        let (name, array) = (self.name(), Self::Site(array.site().clone()).name());
        Err(Error::usage(format_args!(
            "{name} is among the chunks of the array {array}: copy to somewhere else"
        )))
    }

    /// Refuses a place where no node in the job's format can be, or where a group that is meant to
    /// list the copy could not. `given` is the path to it, with any links.
    pub(super) fn check_path(&self, job: &Job, given: Option<&Path>) -> Result<()> {
        let mut sites = Vec::new();
        match self {
            Self::Site(site) if !site.path().is_root() => sites.push(site.clone()),
            _ if self.is_zip() => {}
            _ => {
                let holder_of_link = match (self, given) {
                    (Self::Path { folders, .. }, Some(path)) => folders.holding(path),
                    _ => None,
                };
                for (above, name) in self.folders_above().into_iter().take(1).chain(holder_of_link)
                {
                    let Some(above) = above else { continue };
                    let site = above.at(NodePath::from_key(&name)?);
                    sites.extend(is_meant_as_member(&above, &site, job.format)?.then_some(site));
                }
            }
        }
        for site in sites {
            job.format.check_path(site.path()).map_err(Error::usage)?;
            site.missing_ancestors(job.format)
                .block_on()
                .map_err(|error| self.unlisted(error, job.format))?;
        }
        Ok(())
    }

    /// Adds the way round to a refusal of the copy's `format`.
    fn unlisted(&self, error: Error, format: Format) -> Error {
        if error.kind() != ErrorKind::Usage {
            return error;
        }
        let (name, other) =
            (self.name(), if format == Format::V3 { Format::V2 } else { Format::V3 });
        Error::usage(format_args!(
            "readers would not see {name}, since {error}: --zarr-format {other} converts the copy"
        ))
    }

    /// The place by the path that was `given` for its store, if there is a link in that.
    pub(super) fn alias(&self, given: Option<&Path>) -> Result<Option<Site>> {
        let Some(given) = given.filter(|path| !self.is_zip() && path.is_dir()) else {
            return Ok(None);
        };
        if std::path::absolute(given).ok() == given.canonicalize().ok() {
            return Ok(None);
        }
        let site = self.create()?;
        Ok(Some(
            Folders { config: site.config().clone().into() }.create(given)?.at(site.path().clone()),
        ))
    }

    /// Keeps other copies away, so that what is found here stays true.
    /// Only a copy that `may_delete` cannot do without a lock.
    pub(super) fn lock(&mut self, may_delete: bool) -> Result<Locks> {
        self.staging().map_or(Ok(()), StagingFolder::check_not_linked)?;
        let mut locks = Locks::new(self.name());
        let folder = match &mut *self {
            Self::Site(site) => {
                match locks.add_node(site) {
                    Err(error) if !may_delete && is_unsupported(&error) => {
                        locks.unlocked_since = Some(Instant::now());
                    }
                    locked => *site = locked?,
                }
                return Ok(locks);
            }
            Self::Path { is_zip: true, staging: Some(staging), .. } => staging.folder(),
            Self::Path { path, .. } => path,
        };
        // If it cannot be made, whatever needs it will say so.
        _ = fs::create_dir_all(folder);
        locks.add_folder(folder)?;
        if let Some(staging) = self.staging() {
            locks.add_folder(&staging.new_store())?;
            locks.staging = Some(staging.folder().to_owned());
        }
        Ok(locks)
    }

    fn open(&self) -> Result<Option<Site>> {
        match self {
            Self::Site(site) => Ok(Some(site.clone())),
            Self::Path { path, folders, .. } => folders.open(path),
        }
    }

    pub(super) fn create(&self) -> Result<Site> {
        match self {
            Self::Site(site) => Ok(site.clone()),
            Self::Path { path, folders, .. } => folders.create(path),
        }
    }

    /// An empty folder or file counts as nothing, since that is how programs reserve a name.
    pub(super) fn contents(&self) -> Result<Contents> {
        let is_empty = |site: &Site| {
            let listing = site.store().list(&site.path().key("")).block_on()?;
            let has_only_locks = listing.entries().iter().all(|entry| is_lock_name(entry.name()));
            Ok::<_, Error>(has_only_locks && listing.prefixes().is_empty())
        };
        let opened = match (self, self.open()?) {
            (_, Some(site)) if is_empty(&site)? => None,
            (_, Some(site)) => Some(site.open_node().block_on()),
            (Self::Path { path, folders, .. }, None) => match path.metadata() {
                Ok(found) if !found.is_file() => return Ok(Contents::Other(String::new())),
                Ok(found) if found.len() > 0 => Some(Node::open(
                    Location::from(path).with_config(Config::clone(&folders.config)),
                )),
                _ => None,
            },
            (Self::Site(_), None) => None,
        };
        Ok(match opened {
            None => Contents::Nothing,
            Some(Ok(root)) => {
                root.site().store().refuse_virtual()?;
                Contents::Zarr(Box::new(root))
            }
            Some(Err(error)) if error.kind() == ErrorKind::Store => return Err(error),
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => {
                Contents::Other(String::new())
            }
            Some(Err(error)) => Contents::Other(format!(": {error}")),
        })
    }

    /// The unfinished copies here and in the staging folder, each with whether it is in the staging folder.
    pub(super) fn unfinished(&self) -> Result<Vec<(Workspace, bool)>> {
        let in_staging = self.staging().map(StagingFolder::open).transpose()?.flatten();
        let mut found = Vec::new();
        for (site, is_staged) in [(self.open()?, false), (in_staging, true)] {
            let workspace = site.map(Workspace::read).transpose()?.flatten();
            // What no job can finish in the staging folder is an old store, half deleted.
            let workspace = workspace.filter(|it| !is_staged || !it.is_void());
            found.extend(workspace.map(|workspace| (workspace, is_staged)));
        }
        Ok(found)
    }
}

/// Whether `above` is a group that would mislead its readers if it did not list a node at `site`.
fn is_meant_as_member(above: &Site, site: &Site, format: Format) -> Result<bool> {
    let Some(group) = above.find().block_on().ok().flatten().filter(|it| !it.is_array()) else {
        return Ok(false);
    };
    let has_both = || above.find_in(format).block_on().is_ok_and(|it| it.is_some());
    Ok(group.format() != format && (has_both() || site.is_listed_in(group.format()).block_on())
        || !site.consolidated_groups().block_on()?.is_empty())
}

fn is_unsupported(error: &Error) -> bool {
    error.store_error().is_some_and(|it| it.kind() == zarr_store::ErrorKind::Unsupported)
}
