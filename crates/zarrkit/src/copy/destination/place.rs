//! What a destination is, and what it holds now.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarr_meta::NodePath;
use zarr_store::FileStore;

use super::footing::resolve;
use super::{Annex, Footing, Workspace};
use crate::copy::job::Job;
use crate::hierarchy::{Site, has_extension, is_named_as_zip};
use crate::{Config, Error, ErrorKind, Location, Node, Result};

/// Opens folders as stores, all in the same way.
#[derive(Clone, Debug)]
pub(super) struct Folders {
    config: Arc<Config>,
}

impl Folders {
    pub(super) fn open(&self, folder: &Path) -> Result<Option<Site>> {
        folder.is_dir().then(|| self.create(folder)).transpose()
    }

    pub(super) fn create(&self, folder: &Path) -> Result<Site> {
        let store = Arc::new(FileStore::create(folder)?.with_durable(self.config.durable));
        Ok(Site::new(store, self.config.clone(), NodePath::root()))
    }

    pub(super) fn is_durable(&self) -> bool {
        self.config.durable
    }

    /// `folder` as a node of the outermost group above it that has consolidated metadata. That would
    /// describe the new chunks wrongly, if it were not brought up to date.
    fn in_consolidated_group(&self, folder: &Path) -> Option<Site> {
        let group = |above| Some((above, self.open(above).ok()??.find().ok()??));
        let groups = folder.ancestors().skip(1).map_while(group);
        let is_consolidated = |(_, node): &(_, Node)| {
            !node.is_array() && crate::copy::source::has_catalog(node).unwrap_or(false)
        };
        let (root, node) = groups.filter(is_consolidated).last()?;
        Some(node.site.at(NodePath::new(folder.strip_prefix(root).ok()?.to_str()?).ok()?))
    }
}

#[derive(Debug)]
pub(super) enum Place {
    /// A node's place in a store that is open already, or that it shares with other nodes.
    Site(Site),
    /// A folder or a zip file of its own.
    Path { path: PathBuf, is_zip: bool, annex: Option<Annex>, folders: Folders },
}

#[derive(Debug)]
pub(super) enum Contents {
    Nothing,
    Zarr(Box<Node>),
    /// With the reason why it does not open, if there is more to say than that it has no metadata.
    Other(String),
}

impl Place {
    pub(super) fn new(location: Location, job: &Job) -> Result<Self> {
        let mut config = job.config.clone();
        config.format = None;
        config.durable |= location.is_durable();
        let folders = Folders { config: Arc::new(config) };
        let Some((path, node)) = location.as_path()? else {
            let site = location.create()?.with_config(folders.config);
            if !site.store.capabilities().can_write() {
                return Err(Error::new(ErrorKind::Unsupported, "the destination is read-only"));
            }
            return Ok(Self::Site(site));
        };
        if has_extension(&path, "npy") && !path.exists() {
            return Err(Error::usage(
                "a copy is a Zarr store: `cat --format npy` writes a .npy file",
            ));
        }
        let is_zip = path.is_file() || is_named_as_zip(&path) && !path.is_dir();
        let path = resolve(&path)?;
        let shared = match (is_zip, node.is_root()) {
            (true, true) => None,
            (true, false) => return Err(Error::usage("a copy is the whole of a zip file")),
            (false, true) => folders.in_consolidated_group(&path),
            (false, false) => Some(folders.create(&path)?.at(node)),
        };
        let annex = Annex::beside(&path, folders.clone());
        Ok(shared.map_or(Self::Path { path, is_zip, annex, folders }, Self::Site))
    }

    fn footing(&self) -> Result<Option<Footing>> {
        match self {
            Self::Site(site) => Footing::of_site(site),
            Self::Path { path, .. } => Ok(Some(Footing::Path(path.clone()))),
        }
    }

    /// What to call it in a message.
    pub(super) fn name(&self) -> String {
        match self.footing() {
            Ok(Some(Footing::Path(path))) => format!("{path:?}"),
            Ok(Some(Footing::Url(url))) => format!("{:?}", url.trim_end_matches('/')),
            _ => "the destination".into(),
        }
    }

    pub(super) fn is_zip(&self) -> bool {
        matches!(self, Self::Path { is_zip: true, .. })
    }

    pub(super) fn annex(&self) -> Option<&Annex> {
        match self {
            Self::Site(_) => None,
            Self::Path { annex, .. } => annex.as_ref(),
        }
    }

    pub(super) fn check_apart_from(&self, source: &Node) -> Result<()> {
        let annex = self.annex().map(|annex| annex.folder().to_owned()).filter(|it| it.exists());
        let mut own = self.footing()?.into_iter().chain(annex.map(Footing::Path));
        let overlaps = match (Footing::of(source)?, self) {
            (Some(source), _) => own.any(|own| source.overlaps(&own)),
            (None, Self::Site(site)) => {
                let (a, b) = (source.path(), &site.path);
                Arc::ptr_eq(&source.site.store, &site.store)
                    && (a.relative_to(b).is_some() || b.relative_to(a).is_some())
            }
            (None, Self::Path { .. }) => false,
        };
        if overlaps {
            let message = format!("{} overlaps the source: copy to somewhere else", self.name());
            return Err(Error::new(ErrorKind::AlreadyExists, message));
        }
        Ok(())
    }

    /// Refuses a folder among an array's chunks, where the copy's own would be read as that array's.
    pub(super) fn check_outside_arrays(&self) -> Result<()> {
        let Self::Path { path, folders, .. } = self else { return Ok(()) };
        let is_of_chunks = |path: &&Path| {
            let name = path.file_name().and_then(|name| name.to_str());
            name.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || c == 'c' || c == '.'))
        };
        for above in path.ancestors().take_while(is_of_chunks).filter_map(Path::parent) {
            let node = folders.open(above)?.and_then(|site| site.find().ok().flatten());
            if node.is_some_and(|node| node.is_array()) {
                let name = self.name();
                return Err(Error::usage(format_args!(
                    "{name} is among the chunks of the array {above:?}: copy to somewhere else"
                )));
            }
        }
        Ok(())
    }

    /// Locks those of its folders that exist, where the file system has locks.
    pub(super) fn lock(&self) -> Result<Vec<File>> {
        let Some(Footing::Path(path)) = self.footing()? else { return Ok(Vec::new()) };
        let folders = [&*path].into_iter().chain(self.annex().map(Annex::folder));
        let lock = |folder: File| match folder.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let message = format!("another copy to {} is running", self.name());
                Err(Error::new(ErrorKind::AlreadyExists, message))
            }
            _ => Ok(folder),
        };
        folders.filter(|path| path.is_dir()).flat_map(File::open).map(lock).collect()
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
        let opened = match (self, self.open()?) {
            (_, Some(site)) if site.store.list(&site.path.key(""))?.is_empty() => None,
            (_, Some(site)) => Some(site.open()),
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
            Some(Ok(root)) => Contents::Zarr(Box::new(root)),
            Some(Err(error)) if error.kind() == ErrorKind::Store => return Err(error),
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => {
                Contents::Other(String::new())
            }
            Some(Err(error)) => Contents::Other(format!(": {error}")),
        })
    }

    /// The unfinished copies here and in the annex, each with whether it is in the annex.
    pub(super) fn unfinished(&self) -> Result<Vec<(Workspace, bool)>> {
        let in_annex = self.annex().map(Annex::open).transpose()?.flatten();
        let mut found = Vec::new();
        for (site, is_in_annex) in [(self.open()?, false), (in_annex, true)] {
            let workspace = site.map(Workspace::read).transpose()?.flatten();
            found.extend(workspace.map(|workspace| (workspace, is_in_annex)));
        }
        Ok(found)
    }

    /// The annex, if a new copy should be built there.
    pub(super) fn annex_to_build_in(&self, has_store: bool) -> Option<&Annex> {
        self.annex().filter(|annex| self.is_zip() || has_store && annex.can_replace_folder())
    }
}
