//! Telling a store of references from plain Zarr. Each format is one entry of [`FORMATS`].

use std::path::Path;
use std::sync::Arc;
use std::task::Poll;

use zarr_store::{Manifest, ReferencedFiles, Result, StoreFuture, VirtualStore};

use crate::Config;
use crate::schedule::{BlockOn, BoxFuture};

/// Opens the manifest of the store that `files` are of, or gives `None` if that is not in this format.
type Open =
    for<'a> fn(&'a Arc<ReferencedFiles>, &'a Config) -> StoreFuture<'a, Option<Arc<dyn Manifest>>>;

/// At a URL they are all tried at once.
const FORMATS: &[Open] = &[
    #[cfg(feature = "icechunk")]
    super::icechunk::detect,
    #[cfg(feature = "references")]
    |files, config| {
        Box::pin(async {
            let found = zarr_references::JsonReferences::open(files, config.limits()).await?;
            Ok(found.map(|it| Arc::new(it) as _))
        })
    },
    #[cfg(feature = "parquet")]
    |files, config| {
        Box::pin(async {
            let found = zarr_references::ParquetReferences::open(files, config.limits()).await?;
            Ok(found.map(|it| Arc::new(it) as _))
        })
    },
];

/// Whether any format is compiled in.
#[cfg(feature = "_remote")]
pub(crate) const IS_POSSIBLE: bool = !FORMATS.is_empty();

/// The store of references at `path`, if that is one.
pub(crate) fn at_path(path: &Path, config: &Config) -> Result<Option<VirtualStore>> {
    if FORMATS.is_empty() || is_plain(path) || !path.exists() {
        return Ok(None);
    }
    open(ReferencedFiles::at_path(path, config.follow())?, config).block_on()
}

/// Whether `folder` has the document of an array or a group.
pub(super) fn is_plain(folder: &Path) -> bool {
    ["zarr.json", ".zgroup", ".zarray"].iter().any(|name| folder.join(name).exists())
}

/// The store of references at `url`, if that is one. This takes a round trip.
#[cfg(feature = "_remote")]
pub(crate) async fn at_url(url: &str, config: &Config) -> Result<Option<VirtualStore>> {
    open(ReferencedFiles::at_url(url, config.follow())?, config).await
}

async fn open(files: ReferencedFiles, config: &Config) -> Result<Option<VirtualStore>> {
    let files = under_limits(files, config);
    let manifest = first_found(FORMATS.iter().map(|open| open(&files, config)).collect()).await?;
    Ok(manifest.map(|manifest| VirtualStore::new(manifest, files)))
}

/// `files`, reached as `config` says.
#[cfg_attr(not(feature = "_remote"), allow(unused_variables))]
pub(crate) fn under_limits(files: ReferencedFiles, config: &Config) -> Arc<ReferencedFiles> {
    #[cfg(feature = "_remote")]
    let files = {
        let requests = config.requests.clone();
        files.with_remote(config.remote.clone()).with_turns(move || {
            let requests = requests.clone();
            Box::pin(async move { Ok(Box::new(requests.acquire(1).await) as _) })
        })
    };
    Arc::new(files)
}

/// What any of `searches` finds, as soon as it does. If none does, the first one's error counts.
pub(crate) async fn first_found<T: Send, E: Send>(
    searches: Vec<BoxFuture<'_, Result<Option<T>, E>>>,
) -> Result<Option<T>, E> {
    let mut searches: Vec<_> = searches.into_iter().map(|search| (Some(search), None)).collect();
    let poll = std::future::poll_fn(|context| {
        for (search, failure) in &mut searches {
            match search.as_mut().map(|search| search.as_mut().poll(context)) {
                Some(Poll::Ready(Ok(Some(found)))) => return Poll::Ready(Ok(Some(found))),
                Some(Poll::Ready(outcome)) => (*search, *failure) = (None, outcome.err()),
                _ => {}
            }
        }
        if searches.iter().any(|(search, _)| search.is_some()) {
            return Poll::Pending;
        }
        Poll::Ready(
            searches.iter_mut().find_map(|(_, failure)| failure.take()).map_or(Ok(None), Err),
        )
    });
    poll.await
}
