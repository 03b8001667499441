//! Opening Icechunk repositories.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use zarr_icechunk::{Repository, Revision};
use zarr_store::{Error, ErrorKind, Manifest, ReferencedFiles, Result, StoreFuture, VirtualStore};

use super::OpenStore;
use super::detect::{first_found, is_plain};
use crate::Config;

/// The branch `main`, if `files` are those of a repository.
pub(super) fn detect<'a>(
    files: &'a Arc<ReferencedFiles>,
    _: &'a Config,
) -> StoreFuture<'a, Option<Arc<dyn Manifest>>> {
    Box::pin(async move {
        let Some(repository) = Repository::open(files.clone()).await? else { return Ok(None) };
        Ok(Some(Arc::new(repository.snapshot(&Revision::default()).await?) as _))
    })
}

/// One version of the repository that `files` must be those of.
pub(crate) async fn open(files: Arc<ReferencedFiles>, revision: &Revision) -> Result<VirtualStore> {
    let Some(repository) = Repository::open(files.clone()).await? else {
        let message = format!("{files:?} is no Icechunk repository, and so lacks {revision}");
        return Err(Error::new(ErrorKind::NotFound, "", message));
    };
    Ok(repository.snapshot(revision).await?.into_store())
}

/// The repository that `path` leads into, and the node that the rest of it names.
///
/// A file or a plain store that someone has put in a repository's folder stands for itself.
pub(crate) fn repository_above(path: &Path) -> Option<(PathBuf, String)> {
    let path = std::path::absolute(path).ok().filter(|it| !is_plain(it) && !it.is_file())?;
    // Above a "..", a folder need not hold the path.
    let named = path.ancestors().take_while(|it| it.file_name().is_some());
    let repository = named.clone().find(|it| Repository::is_in(it))?;
    if named.take_while(|it| *it != repository).any(is_plain) {
        return None;
    }
    let names: Option<Vec<_>> =
        path.strip_prefix(repository).ok()?.iter().map(|it| it.to_str()).collect();
    Some((repository.into(), names?.join("/")))
}

pub(crate) async fn check_none_above(store: &OpenStore) -> Result<()> {
    let above = std::iter::successors(store.parent(), |(folder, _)| folder.parent());
    // Whoever may write to one folder need not be allowed to read those above it.
    let looks = above.map(|(folder, _)| -> StoreFuture<'_, _> {
        Box::pin(async move { Ok(folder.size(Repository::FIRST_SNAPSHOT).await.ok().flatten()) })
    });
    let looks = looks.collect();
    let message = "the folder is inside an Icechunk repository, which can only be read: commit to \
                   it through a writable session of Icechunk's own library, or write elsewhere";
    match first_found(looks).await? {
        Some(_) => Err(Error::new(ErrorKind::Unsupported, "", message)),
        None => Ok(()),
    }
}
