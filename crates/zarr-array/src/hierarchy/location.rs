//! Where a node is, before anything has been opened.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarr_meta::NodePath;
use zarr_store::{AsyncStore, FileStore, Store};

use super::Site;
#[cfg(feature = "icechunk")]
use super::pipeline::{Fault, Pipeline};
use super::url::Url;
use crate::storage::{Backend, Call, OpenStore, detect};
use crate::{Cancellation, Config, Error, ErrorKind, Node, Result};
#[cfg(feature = "icechunk")]
use crate::{Revision, schedule::BlockOn, storage::icechunk};

/// A store, a node's path in it, and the [`Config`] to use.
///
/// Anything that takes a location also takes a file system path, which names a folder or, for
/// reading, a zip file. With the Cargo features `http`, `s3`, `gcs` and `azure`, it takes a URL
/// too, such as `"s3://surveys/depth.zarr"`. A URL names a zip file if its path ends in `.zip` or
/// `.ozx`, or if `zip::` is put before it. A reference to an open [`Array`](crate::Array),
/// [`Group`](crate::Group) or [`Node`] stands for where it is.
///
/// With the Cargo features `references`, `parquet` and `icechunk`, a path or a URL may also name a set of
/// kerchunk references or an Icechunk repository, for reading. See [`Config::with_follow`]. A URL
/// pipeline names a version of a repository and a node in it, as in `s3://b/r|icechunk:@tag.v1/a`.
///
/// ```
/// use zarr_array::{Config, Group, Location, MemoryStore};
///
/// let root = Location::new(MemoryStore::new()).with_config(Config::default().with_threads(2));
/// Group::builder().create(root.at("runs/first"))?;
/// assert_eq!(Group::open(&root)?.children()?[0].path().as_str(), "runs");
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Location {
    root: Root,
    config: Arc<Config>,
    /// A path from the store, and below it one as the caller typed it.
    base: NodePath,
    below: String,
    call: Option<Arc<Call>>,
}

#[derive(Clone, Debug)]
enum Root {
    Path(PathBuf),
    Url(Url),
    Store(Arc<Backend>),
    /// What must be an Icechunk repository, and the version to read.
    #[cfg(feature = "icechunk")]
    Repository(Box<Root>, Revision),
    #[cfg(feature = "icechunk")]
    BadPipeline(Fault),
}

impl From<PathBuf> for Root {
    fn from(path: PathBuf) -> Self {
        match Url::recognise(&path) {
            Some(url) => url.to_path().map_or(Self::Url(url), Self::Path),
            None => Self::Path(path),
        }
    }
}

#[cfg(feature = "icechunk")]
impl Root {
    /// Opens one version of the repository here.
    fn open_revision(self, revision: &Revision, config: &Config) -> Result<Arc<Backend>> {
        use zarr_store::ReferencedFiles;

        let files = match self {
            Self::Path(path) => {
                detect::under_limits(ReferencedFiles::at_path(path, config.follow())?, config)
            }
            Self::Url(url) => detect::under_limits(url.repository_files(config)?, config),
            Self::Store(backend) => match &backend.references {
                Some(store) => store.files().clone(),
                None => return Err(Error::usage("only an Icechunk repository has versions")),
            },
            Self::Repository(root, _) => return root.open_revision(revision, config),
            Self::BadPipeline(fault) => return Err(Error::usage(fault)),
        };
        Ok(Backend::of_references(icechunk::open(files, revision).block_on()?))
    }

    /// The repository and the node in it, if this is a path that leads into one.
    fn repository_above(&self) -> Option<(Self, String)> {
        match self {
            Self::Path(path) => icechunk::repository_above(path)
                .map(|(repository, node)| (Self::Path(repository), node)),
            Self::Repository(root, revision) => root
                .repository_above()
                .map(|(root, node)| (Self::Repository(root.into(), revision.clone()), node)),
            _ => None,
        }
    }
}

impl Location {
    /// The root of `store`. Pass an `Arc` to keep using the store yourself.
    pub fn new(store: impl Store) -> Self {
        Self::of(Root::Store(Backend::of(Arc::new(store))))
    }

    /// The root of a `store` of references.
    pub fn from_virtual(store: zarr_store::VirtualStore) -> Self {
        Self::of(Root::Store(Backend::of_references(store)))
    }

    /// The root of an asynchronous `store`.
    ///
    /// A thread of this library polls its requests. Those of an async caller in a Tokio runtime have
    /// that runtime as their context, so the store may need it.
    pub fn from_async(store: impl AsyncStore) -> Self {
        Self::of(Root::Store(Backend::of_async(Arc::new(store), true)))
    }

    fn of(root: Root) -> Self {
        Self {
            root,
            config: Arc::default(),
            base: NodePath::root(),
            below: String::new(),
            call: None,
        }
    }

    fn of_path(path: PathBuf) -> Self {
        #[cfg(feature = "icechunk")]
        match Pipeline::recognise(&path) {
            Some(Ok(Pipeline { repository, revision, node })) => {
                let repository = Root::from(PathBuf::from(repository));
                return Self::of(Root::Repository(repository.into(), revision.unwrap_or_default()))
                    .at(node);
            }
            Some(Err(fault)) => return Self::of(Root::BadPipeline(fault)),
            None => {}
        }
        Self::of(path.into())
    }

    /// Sets the version to read of the Icechunk repository that this must be, in place of any that a
    /// URL pipeline names. What is opened stays on that snapshot, whatever is committed later.
    #[cfg(feature = "icechunk")]
    pub fn with_revision(self, revision: Revision) -> Self {
        Self { root: Root::Repository(self.root.into(), revision), ..self }
    }

    /// The node at `path` below this one, such as `"forecast/temperature"`.
    pub fn at(&self, path: impl AsRef<str>) -> Self {
        Self { below: format!("{}/{}", self.below, path.as_ref()), ..self.clone() }
    }

    /// Sets the limits, threads and extensions.
    pub fn with_config(self, config: Config) -> Self {
        Self { config: Arc::new(config), ..self }
    }

    /// Lets `cancellation` stop the call that opens or creates a node here.
    pub fn with_cancellation(self, cancellation: &Cancellation) -> Self {
        self.for_call(cancellation.0.clone())
    }

    /// Opens the store, which must exist. There need be no node at the path.
    ///
    /// At a URL whose name does not give them away, references are only found by
    /// [`Site::open_node`] or [`Site::detect`].
    pub fn open(self) -> Result<Site> {
        self.site(|path, config| match path.is_file() {
            true => refuse_unless_zip(path).and_then(|()| open_zip(path)),
            false => Ok(Arc::new(FileStore::new(path)?.with_durable(config.durable))),
        })
    }

    /// Opens a store that exists, to change its documents. Each change outlasts a power cut, in a
    /// zip file once the store is flushed.
    pub fn open_to_edit(self) -> Result<Site> {
        self.site_to_write(|path, _| match path.canonicalize() {
            #[cfg(feature = "zip")]
            Ok(file) if file.is_file() => {
                refuse_unless_zip(path)?;
                Ok(Arc::new(zarr_store::ZipStore::create(file)?.with_flush_on_drop(false)))
            }
            _ => Ok(Arc::new(FileStore::new(path)?.with_durable(true))),
        })
    }

    /// The folder that holds the store's own, which is a group if the store is part of a larger one.
    pub fn folder_above(&self) -> Option<PathBuf> {
        let Root::Path(path) = &self.root else { return None };
        Some(path.canonicalize().ok().filter(|path| path.is_dir())?.parent()?.to_owned())
    }

    /// Opens a store to write to, making its folder if need be.
    pub fn open_to_create(self) -> Result<Site> {
        if matches!(&self.root, Root::Url(url) if url.is_zip()) {
            return Err(Error::usage("a zip file at a URL can only be read"));
        }
        self.site_to_write(|path, config| {
            if Location::names_zip(path) && !path.is_dir() {
                let message =
                    "a zip file is written through a ZipStore, which must then be flushed";
                return Err(Error::usage(message));
            }
            Ok(Arc::new(FileStore::create(path)?.with_durable(config.durable)))
        })
    }

    /// The file system path and the node's path, if this was made from a file system path.
    pub fn as_path(&self) -> Result<Option<(PathBuf, NodePath)>> {
        let Root::Path(path) = &self.root else { return Ok(None) };
        Ok(Some((path.clone(), NodePath::new(&self.below).map_err(Error::bad_argument)?)))
    }

    /// Its limits, threads and extensions.
    pub fn config(&self) -> &Config {
        &self.config
    }

    fn site(self, open: impl FnOnce(&Path, &Config) -> Result<Arc<dyn Store>>) -> Result<Site> {
        let (root, below) = (self.root, self.below);
        #[cfg(feature = "icechunk")]
        let (root, below) = match root.repository_above() {
            Some((repository, node)) => (repository, format!("{node}/{below}")),
            None => (root, below),
        };
        let path = self.base.join(&NodePath::new(&below).map_err(Error::bad_argument)?);
        let backend = match root {
            Root::Path(root) => match detect::at_path(&root, &self.config)? {
                Some(store) => Backend::of_references(store),
                None => Backend::of(open(&root, &self.config)?),
            },
            Root::Url(url) => url.open(&self.config)?,
            Root::Store(backend) => backend,
            #[cfg(feature = "icechunk")]
            Root::Repository(root, revision) => root.open_revision(&revision, &self.config)?,
            #[cfg(feature = "icechunk")]
            Root::BadPipeline(fault) => return Err(Error::usage(fault)),
        };
        Ok(Site::new(OpenStore::new(backend, self.config, self.call), path))
    }

    fn site_to_write(
        self,
        open: impl FnOnce(&Path, &Config) -> Result<Arc<dyn Store>>,
    ) -> Result<Site> {
        let site = self.site(open)?;
        site.store.refuse_virtual()?;
        Ok(site)
    }

    pub(crate) fn for_call(self, call: Arc<Call>) -> Self {
        Self { call: Some(call), ..self }
    }

    /// Whether opening it, or using its store, may block a thread.
    pub(crate) fn may_block(&self) -> bool {
        match &self.root {
            Root::Path(_) => true,
            Root::Url(url) => url.is_zip() || url.names_references(),
            Root::Store(backend) => !backend.is_remote(),
            #[cfg(feature = "icechunk")]
            Root::Repository(..) | Root::BadPipeline(_) => true,
        }
    }

    /// Whether a file system `path` has the name of a zip file.
    pub fn names_zip(path: &Path) -> bool {
        has_extension(path, "zip") || has_extension(path, "ozx")
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// A file that has neither the name nor the first bytes of a zip file is no damaged store, but none.
fn refuse_unless_zip(path: &Path) -> Result<()> {
    let mut start = [0; 4];
    let is_read = File::open(path).and_then(|mut file| file.read(&mut start)).is_ok();
    let problem = match start {
        _ if Location::names_zip(path) || !is_read => return Ok(()),
        [b'P', b'K', ..] => return Ok(()),
        [b'C', b'D', b'F', 1 | 2 | 5] | [0x89, b'H', b'D', b'F'] => {
            "is a NetCDF or HDF5 file, not a store: kerchunk or VirtualiZarr makes references to it"
        }
        [b'I', b'I', b'*' | b'+', 0] | [b'M', b'M', 0, b'*' | b'+'] => {
            "is a TIFF file, not a store: tifffile makes references to it"
        }
        [b'P', b'A', b'R', b'1'] => {
            "is one Parquet file, not a store: a set of references is the folder with .zmetadata"
        }
        _ if has_extension(path, "npy") => "is a NumPy file, not a store: `copy` makes one of it",
        _ if has_extension(path, "json") => match cfg!(feature = "references") {
            true => "is not a store: it has no kerchunk references to an array or a group",
            false => "is not a store, and kerchunk references need the Cargo feature `references`",
        },
        _ => "is not a store, which is a folder, a zip file or a file of references",
    };
    Err(Error::new(ErrorKind::NotFound, format_args!("{path:?} {problem}")))
}

#[cfg(feature = "zip")]
fn open_zip(path: &Path) -> Result<Arc<dyn Store>> {
    Ok(Arc::new(zarr_store::ZipStore::new(path)?))
}

#[cfg(not(feature = "zip"))]
fn open_zip(path: &Path) -> Result<Arc<dyn Store>> {
    let message =
        format_args!("{path:?} is a file, and reading a zip needs the Cargo feature `zip`");
    Err(Error::new(ErrorKind::Unsupported, message))
}

impl From<Site> for Location {
    fn from(Site { store, path, .. }: Site) -> Self {
        let (backend, config, call) = store.into_parts();
        Self { root: Root::Store(backend), config, base: path, below: String::new(), call }
    }
}

impl From<&Location> for Location {
    fn from(location: &Location) -> Self {
        location.clone()
    }
}

impl From<&Node> for Location {
    fn from(node: &Node) -> Self {
        node.location()
    }
}

macro_rules! from_paths {
    ($($path:ty),*) => {$(
        impl From<$path> for Location {
            fn from(path: $path) -> Self {
                Self::of_path(path.into())
            }
        }
    )*};
}
from_paths!(&str, String, &String, &Path, PathBuf, &PathBuf);
