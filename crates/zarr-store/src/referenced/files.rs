//! Reading a store's own files, and those that it refers to.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file_url::FileUrl;
use super::follow::{Destination, Follow};
use super::local;
use super::recent::Recent;
use super::reference::{Checksum, Form, Reference, lost};
use super::remote::{self, RemoteFile, Remotes};
use crate::blob::{check_range, read_range};
use crate::file::read::FileBlob;
use crate::{
    Address, Blob, ByteRange, Bytes, Error, ErrorKind, Fetch, Fetched, FileStore, Listing, Result,
    Store, Version, key,
};

/// Up to twice as many are open, and a process may be allowed only 256.
const FILES_KEPT: usize = 16;
/// Ranges are merged only if their file is still known when the next is asked for.
const URLS_KEPT: usize = 1024;

/// The files of one store that keeps references: its own, and those that it may [`Follow`].
///
/// A referenced file that is lost, too short or altered is an error of the kind
/// [`Damaged`](ErrorKind::Damaged) that names it. Unless it [is remote](Self::is_remote), each future
/// is ready at once.
pub struct ReferencedFiles {
    /// The store's own file or folder.
    root: FileUrl,
    /// The same, if it is local. Its name need not be UTF-8.
    path: Option<PathBuf>,
    /// The folder that holds it, where relative references start.
    folder: FileUrl,
    follow: Follow,
    targets: Recent<(Arc<str>, Form), Arc<Target>>,
    open_files: Recent<Arc<str>, Arc<FileBlob>>,
    remotes: Remotes,
}

/// A file that may be read.
struct Target {
    /// Its address, without secrets.
    name: Arc<str>,
    is_moved: bool,
    file: File,
}

enum File {
    Own(PathBuf),
    Local(PathBuf),
    Remote(RemoteFile),
}

impl ReferencedFiles {
    /// For the store whose own file or folder is at `path`.
    pub fn at_path(path: impl AsRef<Path>, follow: &Follow) -> Result<Self> {
        let mut path = crate::file::absolute(path.as_ref())?;
        // The store itself may be a link, as into a cache, and its neighbours are still beside it.
        path = match path.parent().zip(path.file_name()) {
            Some((folder, name)) => folder.canonicalize().unwrap_or(folder.into()).join(name),
            None => path.canonicalize().unwrap_or(path),
        };
        Ok(Self::new(FileUrl::of_folder(&path), Some(path), follow))
    }

    /// For the store whose own file or folder is at `url`. This makes no request.
    #[cfg(feature = "_remote")]
    pub fn at_url(url: &str, follow: &Follow) -> Result<Self> {
        let root = FileUrl::parse(url.trim(), &FileUrl::working_directory(), false);
        let malformed = |fault| format!("the URL is malformed: {fault}");
        let mut root =
            root.map_err(|fault| Error::new(ErrorKind::InvalidSetting, "", malformed(fault)))?;
        while root.names.pop_if(|name| name.is_empty()).is_some() {}
        match root.is_local() {
            true => Self::at_path(root.to_path(), follow),
            false => Ok(Self::new(root, None, follow)),
        }
    }

    fn new(root: FileUrl, path: Option<PathBuf>, follow: &Follow) -> Self {
        let mut folder = root.clone();
        folder.names.pop();
        Self {
            follow: follow.in_folder(&folder),
            root,
            path,
            folder,
            targets: Recent::new(URLS_KEPT),
            open_files: Recent::new(FILES_KEPT),
            remotes: Remotes::default(),
        }
    }

    /// Sets how URLs are reached. Each service is given only its own variables.
    #[cfg(feature = "_remote")]
    #[must_use]
    pub fn with_remote(mut self, options: crate::RemoteOptions) -> Self {
        self.remotes.options = options;
        self
    }

    /// Limits the requests in flight: each first awaits a `turn`, and holds what that gives.
    #[cfg(feature = "_remote")]
    #[must_use]
    pub fn with_turns(
        mut self,
        turn: impl Fn() -> crate::StoreFuture<'static, Box<dyn Send>> + Send + Sync + 'static,
    ) -> Self {
        self.remotes.turns = Arc::new(turn);
        self
    }

    /// Whether the store, or any place that it may follow references to, is at a URL.
    pub fn is_remote(&self) -> bool {
        self.path.is_none() || self.follow.places().any(|place| !place.is_local())
    }

    /// The last name in the address of the store's own file or folder.
    pub fn name(&self) -> &str {
        self.root.names.last().map_or("", String::as_str)
    }

    /// The path of the store's own file or folder, unless that is at a URL.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Does `work`, which takes a while, where it holds up no request.
    pub async fn unblock<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        if self.is_remote() { remote::unblock(work).await } else { work() }
    }

    /// Reads the file under `key` in the store's own folder, unless it has over `limit` bytes. The
    /// empty key is the store's own file.
    pub async fn get_own(&self, key: &str, limit: u64) -> Result<Option<Bytes>> {
        let whole = self.fetch_own(key, Fetch::new(ByteRange::All).with_size_limit(limit)).await?;
        whole.map(|whole| whole.slice(key, &ByteRange::All)).transpose()
    }

    /// As [`get_own`](Self::get_own), for part of the file.
    pub async fn fetch_own(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        let target = self.own_target(key)?;
        let found = match (target.file, self.path.clone()) {
            (File::Remote(file), _) => file.fetch(request).await,
            (_, path) => {
                let (path, key) = (path.unwrap_or_default(), key.to_owned());
                self.unblock(move || {
                    let blob: Option<Box<dyn Blob>> = match key.as_str() {
                        "" => Some(Box::new(local::open(&path)?)),
                        key => FileStore::new(path)?.open(key)?,
                    };
                    blob.map(|blob| fetch_from(&*blob, &request)).transpose()
                })
                .await
            }
        };
        found.map_err(|error| Error::new(error.kind(), key, error.message()))
    }

    /// Lists what is directly under `prefix` in the store's own folder. A web server cannot.
    pub async fn list_own(&self, prefix: &str) -> Result<Listing> {
        match &self.path {
            Some(path) => FileStore::new(path)?.list(prefix),
            None => self.remotes.list(&self.root, prefix).await,
        }
    }

    /// Reads part of what `reference` stands for. Errors name `key`, and the file.
    ///
    /// Neighbouring ranges of a remote file that are asked for together take one request.
    pub async fn fetch(&self, key: &str, reference: &Reference, request: Fetch) -> Result<Fetched> {
        let target = self.target(key, reference)?;
        let found = match &target.file {
            File::Remote(file) => {
                fetch_remote(file, reference, target.checksum(reference), request).await
            }
            _ => {
                let part = self.open_part(key, target.clone(), reference)?;
                let version = Some(fixed_version());
                return Ok(self
                    .unblock(move || fetch_from(&part, &request))
                    .await?
                    .with_version(version));
            }
        };
        found.map_err(|error| target.failed(key, &error))
    }

    /// Opens what `reference` stands for, if that is on this machine.
    pub(super) fn open(&self, key: &str, reference: &Reference) -> Result<Option<Box<dyn Blob>>> {
        let target = self.target(key, reference)?;
        match target.file {
            File::Remote(_) => Ok(None),
            _ => Ok(Some(Box::new(self.open_part(key, target, reference)?))),
        }
    }

    fn open_part(&self, key: &str, target: Arc<Target>, reference: &Reference) -> Result<Part> {
        let open = || {
            let file = match &target.file {
                // Such a file holds one chunk or a few.
                File::Own(path) => Arc::new(local::open(path)?),
                File::Local(path) => self.open_files.get_or_open(target.name.clone(), || {
                    local::open_within(path, &self.local_places()).map(Arc::new)
                })?,
                File::Remote(_) => unreachable!("it is fetched"),
            };
            target.checksum(reference).map_or(Ok(()), |it| local::check(&file, it))?;
            Ok((reference.within(file.size())?, file))
        };
        let (range, file) = open().map_err(|error| target.failed(key, &error))?;
        Ok(Part { key: key.into(), target, file, range })
    }

    fn local_places(&self) -> Vec<PathBuf> {
        let places = self.follow.places().filter(|it| it.is_local()).map(FileUrl::to_path);
        self.path.iter().flat_map(|path| path.parent()).map(Path::to_owned).chain(places).collect()
    }

    fn target(&self, key: &str, reference: &Reference) -> Result<Arc<Target>> {
        let url = reference.url();
        let in_key = |error: Error| Error::new(error.kind(), key, error.message());
        match reference.form {
            Form::Own => key::check(url).and_then(|()| self.own_target(url)).map(Arc::new),
            form => self.targets.get_or_open((url.clone(), form), || {
                let Destination { url, is_moved } = self.destination(reference)?;
                let in_folder = self.path.as_ref().and_then(|path| path.parent());
                let file = match in_folder.filter(|_| url.starts_with(&self.folder)) {
                    Some(folder) => File::Local(folder.join(
                        url.names[self.folder.names.len()..].join("/").trim_start_matches('/'),
                    )),
                    None if url.is_local() => File::Local(url.to_path()),
                    None => File::Remote(self.remotes.open(&url).map_err(|error| {
                        let kind = ErrorKind::Unsupported;
                        Error::new(kind, "", format!("it refers to {url:?}: {}", error.message()))
                    })?),
                };
                Ok(Arc::new(Target { name: url.to_string().into(), is_moved, file }))
            }),
        }
        .map_err(in_key)
    }

    fn own_target(&self, key: &str) -> Result<Target> {
        let url = self
            .root
            .join(&key::folder(key)?)
            .map_err(|it| Error::new(ErrorKind::InvalidKey, key, it))?;
        let file = match &self.path {
            Some(path) if key.is_empty() => File::Own(path.clone()),
            Some(path) => File::Own(crate::file::path_in(path, key)?),
            None => File::Remote(self.remotes.open(&url)?),
        };
        Ok(Target { name: url.to_string().into(), is_moved: false, file })
    }

    fn destination(&self, reference: &Reference) -> Result<Destination> {
        let malformed = |fault| {
            let message = format!("the address that it refers to cannot be followed: {fault}");
            Error::new(ErrorKind::Damaged, "", message)
        };
        let url = self.original_address(reference).map_err(malformed)?;
        match self.follow.destination(&url) {
            Some(destination) => destination.map_err(malformed),
            None if FileUrl::is_relative(reference.url()) && url.starts_with(&self.folder) => {
                Ok(Destination { url, is_moved: false })
            }
            None => {
                let message = format!("it refers to {url:?}, which is not followed");
                Err(Error::new(ErrorKind::NotFollowed, "", message))
            }
        }
    }

    fn original_address(&self, reference: &Reference) -> Result<FileUrl, &'static str> {
        let mut url =
            FileUrl::parse(reference.url(), &self.folder, reference.form == Form::PercentEncoded)?;
        // The store's secrets are for its own folder.
        if FileUrl::is_relative(reference.url()) && !url.starts_with(&self.folder) {
            (url.login, url.query) = (None, None);
        }
        Ok(url)
    }

    /// The address of `reference`, if it lacks only a prefix that allows it.
    pub(super) fn unfollowed(&self, reference: &Reference) -> Option<FileUrl> {
        let error = self.destination(reference).err().filter(|_| reference.form != Form::Own)?;
        self.original_address(reference).ok().filter(|_| error.kind() == ErrorKind::NotFollowed)
    }

    /// Where `reference` is read from, if it is followed and is to no file of the store's own.
    pub(super) fn address_of(&self, reference: &Reference) -> Option<Address> {
        let Destination { url, .. } =
            self.destination(reference).ok().filter(|_| reference.form != Form::Own)?;
        if url.is_local() { Some(Address::File(url.to_path())) } else { self.remotes.address(&url) }
    }

    /// Where the store is. No key of it is a file's name, so even a folder counts as one file.
    pub(super) fn address(&self) -> Option<Address> {
        self.path.clone().map(Address::File).or_else(|| self.remotes.address(&self.root))
    }
}

/// The store's path or URL, in quotes and without secrets.
impl fmt::Debug for ReferencedFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)
    }
}

impl Target {
    fn checksum<'a>(&self, reference: &'a Reference) -> Option<&'a Checksum> {
        reference.checksum().filter(|_| !self.is_moved)
    }

    fn failed(&self, key: &str, error: &Error) -> Error {
        // It is not the store that is absent, nor the caller's setting that is wrong.
        let kind = match error.kind() {
            ErrorKind::NotFound | ErrorKind::InvalidSetting => ErrorKind::Io,
            kind => kind,
        };
        Error::new(kind, key, format!("it is in the file {:?}, but {}", self.name, error.message()))
    }
}

/// A range of an open file.
struct Part {
    key: String,
    target: Arc<Target>,
    file: Arc<FileBlob>,
    range: Range<u64>,
}

impl Blob for Part {
    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        check_range(&self.key, self.size(), offset, into.len())?;
        let read = self.file.read_at(self.range.start + offset, into);
        read.map_err(|error| self.target.failed(&self.key, &error))
    }
}

/// A reference is to bytes that never change, so all of its reads are of one version.
pub(super) fn fixed_version() -> Version {
    Version::new("")
}

fn fetch_from(blob: &dyn Blob, request: &Fetch) -> Result<Fetched> {
    let span = within_limit(request, blob.size())?;
    Ok(Fetched::part(read_range(blob, span.clone())?.into(), span.start, blob.size()))
}

/// What `request` asks for of a value that has `size` bytes.
fn within_limit(request: &Fetch, size: u64) -> Result<Range<u64>> {
    let (span, limit) = (request.range().within(size), request.size_limit());
    let message = || format!("its {size} bytes are past the limit of {limit}");
    match span.end - span.start <= limit {
        true => Ok(span),
        false => Err(Error::new(ErrorKind::TooLarge, "", message())),
    }
}

async fn fetch_remote(
    file: &RemoteFile,
    reference: &Reference,
    checksum: Option<&Checksum>,
    request: Fetch,
) -> Result<Fetched> {
    let check = |found: &Fetched| checksum.map_or(Ok(()), |it| remote::check(found, it));
    let Some(range) = reference.range() else {
        let found = file.fetch(request).await?.ok_or_else(lost)?;
        return check(&found).map(|()| found);
    };
    let size = range.end - range.start;
    let span = within_limit(&request, size)?;
    let in_file = range.start + span.start..range.start + span.end;
    let mut bytes = Bytes::new();
    if !span.is_empty() {
        let found = file.fetch_span(in_file.clone()).await?;
        check(&found)?;
        reference.within(found.size())?;
        bytes = found.slice("", &ByteRange::Span(in_file))?;
    }
    Ok(Fetched::part(bytes, span.start, size).with_version(Some(fixed_version())))
}
