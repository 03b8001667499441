//! Recognising a repository, and finding the snapshot that a branch or a tag stands for.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::{Arc, OnceLock};

use futures_util::future::{Either, select};
use zarr_store::{Bytes, Error, ErrorKind, ReferencedFiles, Result};

use crate::format::{Fault, MAGIC, MAX_FILE_BYTES, Parsed, RepoFile, SnapshotFile};
use crate::id::ObjectId;
use crate::refs::{self, RefKind};
use crate::revision::Revision;

pub(crate) const REPO: &str = "repo";
/// How many names of branches or tags a message offers.
const MOST_OFFERED: usize = 10;

/// An Icechunk repository. Clones share everything.
#[derive(Clone)]
pub struct Repository(Arc<Shared>);

struct Shared {
    files: Arc<ReferencedFiles>,
    index: Index,
    containers: OnceLock<Parsed<BTreeMap<String, String>>>,
}

/// Where the branches and tags are.
enum Index {
    /// Version 1 has a file for each.
    Refs {
        main: ObjectId,
    },
    RepoFile(RepoFile),
}

impl Repository {
    /// The key of the empty snapshot that every repository starts with.
    pub const FIRST_SNAPSHOT: &str = "snapshots/1CECHNKREP0F1RSTCMT0";

    /// The repository whose folder `files` are of, or `None` if that holds none.
    pub async fn open(files: impl Into<Arc<ReferencedFiles>>) -> Result<Option<Self>> {
        let files = files.into();
        if files.path().is_some_and(|path| !path.is_dir()) {
            return Ok(None);
        }
        let index = read_index(&files).await?;
        Ok(index.map(|index| Self(Shared { files, index, containers: OnceLock::new() }.into())))
    }

    /// Whether a `folder` on this machine holds a repository, by a quick look.
    pub fn is_in(folder: &Path) -> bool {
        let has_magic = |path: PathBuf| {
            let mut start = [0; MAGIC.len()];
            path.is_file()
                && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
                && start == MAGIC
        };
        folder.join("snapshots").is_dir()
            && (folder.join(refs::MAIN).is_file() || has_magic(folder.join(REPO)))
    }

    /// The id of the snapshot that `revision` stands for.
    pub async fn resolve(&self, revision: &Revision) -> Result<ObjectId> {
        let files = self.files();
        let found = match (&self.0.index, revision) {
            (Index::RepoFile(repo), Revision::Branch(name)) => repo.branches.get(name).copied(),
            (Index::RepoFile(repo), Revision::Tag(name)) => repo.tags.get(name).copied(),
            (Index::RepoFile(repo), &Revision::Snapshot(id)) => {
                repo.lists(id).map_err(|fault| fault.in_file(REPO))?.then_some(id)
            }
            (Index::Refs { main }, Revision::Branch(name)) if name == "main" => Some(*main),
            (_, Revision::Branch(name)) => refs::read(files, RefKind::Branch, name).await?,
            (_, Revision::Tag(name)) => refs::read(files, RefKind::Tag, name).await?,
            (_, &Revision::Snapshot(id)) => {
                files.get_own(&snapshot_key(id), MAX_FILE_BYTES).await?.map(|_| id)
            }
        };
        match found {
            Some(id) => Ok(id),
            None => Err(self.unknown(revision).await),
        }
    }

    async fn unknown(&self, revision: &Revision) -> Error {
        let mut message = format!("{revision} is not in the repository {self:?}");
        let others = match revision {
            Revision::Branch(_) => Some(("branches", RefKind::Branch)),
            Revision::Tag(_) => Some(("tags", RefKind::Tag)),
            Revision::Snapshot(_) => None,
        };
        if let Some((what, kind)) = others
            && let Ok(Some(refs)) = self.refs(kind).await
        {
            let names: Vec<_> =
                refs.keys().take(MOST_OFFERED).map(|it| format!("{it:?}")).collect();
            let more = if refs.len() > names.len() { " and more" } else { "" };
            message += &match names.is_empty() {
                true => format!(", which has no {what}"),
                false => format!(", whose {what} are {}{more}", names.join(", ")),
            };
        }
        Error::new(ErrorKind::NotFound, "", message)
    }

    /// Each branch or each tag. `None` for version 1 on a web server, which cannot list them.
    pub(crate) async fn refs(&self, kind: RefKind) -> Result<Option<BTreeMap<String, ObjectId>>> {
        match (self.repo_file(), kind) {
            (Some(repo), RefKind::Branch) => Ok(Some(repo.branches.clone())),
            (Some(repo), RefKind::Tag) => Ok(Some(repo.tags.clone())),
            (None, _) => match refs::list(self.files(), kind).await {
                Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
                listed => listed.map(Some),
            },
        }
    }

    pub(crate) fn files(&self) -> &Arc<ReferencedFiles> {
        &self.0.files
    }

    pub(crate) fn repo_file(&self) -> Option<&RepoFile> {
        if let Index::RepoFile(repo) = &self.0.index { Some(repo) } else { None }
    }

    /// What `parse` makes of the file at `key`, which must be there.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        key: String,
        parse: impl FnOnce(&Bytes) -> Parsed<T> + Send + 'static,
    ) -> Result<T> {
        let file = self.files().get_own(&key, MAX_FILE_BYTES).await?.ok_or_else(|| lost(&key))?;
        self.files().unblock(move || parse(&file).map_err(|fault| fault.in_file(&key))).await
    }

    pub(crate) async fn read_snapshot<T: Send + 'static>(
        &self,
        id: ObjectId,
        part: fn(&SnapshotFile) -> Parsed<T>,
    ) -> Result<T> {
        self.read(snapshot_key(id), move |file| part(&SnapshotFile::parse(file, id)?)).await
    }

    /// The URL of a virtual chunk's `location`, which may start from a container's name.
    ///
    /// One whose container is unknown stays as it is, and can still be followed to another place.
    pub(crate) fn expand(&self, location: &str) -> Parsed<Arc<str>> {
        let relative = location.strip_prefix("vcc://").and_then(|rest| rest.split_once('/'));
        let Some(((name, path), repo)) = relative.zip(self.repo_file()) else {
            return Ok(location.into());
        };
        let containers = self.0.containers.get_or_init(|| repo.containers());
        Ok(match containers.as_ref().map_err(Fault::clone)?.get(name) {
            Some(prefix) => format!("{prefix}{path}").into(),
            None => location.into(),
        })
    }
}

/// Its path or URL, in quotes and without secrets.
impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.files().fmt(f)
    }
}

pub(crate) fn snapshot_key(id: ObjectId) -> String {
    format!("snapshots/{id}")
}

pub(crate) fn lost(key: &str) -> Error {
    Error::new(ErrorKind::Damaged, "", format!("the repository's file {key:?} is missing"))
}

/// Asks for the entry points of both versions at once. An upgrade may leave `refs/` behind, so that
/// counts only if `repo` is certainly absent.
async fn read_index(files: &ReferencedFiles) -> Result<Option<Index>> {
    let repo = pin!(files.get_own(REPO, MAX_FILE_BYTES));
    let main = pin!(files.get_own(refs::MAIN, refs::MAX_BYTES));
    let (repo, main) = match select(repo, main).await {
        Either::Left((repo, main)) => (repo, Either::Left(main)),
        Either::Right((main, repo)) => (repo.await, Either::Right(async { main })),
    };
    if let Ok(Some(file)) = &repo
        && file.starts_with(MAGIC)
    {
        let file = file.clone();
        let parsed = files.unblock(move || RepoFile::parse(&file)).await;
        return Ok(Some(Index::RepoFile(parsed.map_err(|fault| fault.in_file(REPO))?)));
    }
    let main = match main.await {
        Err(error) if may_mean_absence(&error, files) => None,
        main => main?,
    };
    let (key, fault) = match (repo, main.as_deref().map(refs::parse)) {
        (Err(error), Some(Some(_))) if error.kind() != ErrorKind::NotAValue => return Err(error),
        (Ok(Some(_)), _) => (REPO, "it does not start with Icechunk's header"),
        (_, Some(Some(main))) => return Ok(Some(Index::Refs { main })),
        (_, Some(None)) => (refs::MAIN, "it names no snapshot"),
        (Err(error), None) if !may_mean_absence(&error, files) => return Err(error),
        (_, None) => return Ok(None),
    };
    // A file may have such a name by chance, and some servers answer every path with a page.
    match files.get_own(Repository::FIRST_SNAPSHOT, MAX_FILE_BYTES).await {
        Ok(Some(file)) if file.starts_with(MAGIC) => Err(Fault::damaged(fault).in_file(key)),
        _ => Ok(None),
    }
}

/// Whether a folder or a server that holds no repository may answer so.
fn may_mean_absence(error: &Error, files: &ReferencedFiles) -> bool {
    match error.kind() {
        ErrorKind::PermissionDenied => {
            files.path().is_some_and(|it| !it.join("snapshots").is_dir())
        }
        kind => matches!(kind, ErrorKind::NotAValue | ErrorKind::TooLarge),
    }
}
