//! The history of an Icechunk repository.

use zarr_array::icechunk::History;
use zarr_array::schedule::BlockOn;
use zarr_array::{Error, ErrorKind, Location, Result};

/// The commits that led to the version at `location`, and the repository's branches and tags.
///
/// ```no_run
/// for commit in zarr_tools::log("ocean.icechunk")?.commits() {
///     println!("{} {}", commit.id(), commit.message());
/// }
/// # Ok::<(), zarr_array::Error>(())
/// ```
pub fn log(location: impl Into<Location>) -> Result<History> {
    history(location.into(), false)
}

/// As [`log`], with the commits of every branch and tag.
pub fn log_all(location: impl Into<Location>) -> Result<History> {
    history(location.into(), true)
}

fn history(location: Location, is_of_all: bool) -> Result<History> {
    let site = location.open()?;
    let site = site.detect().block_on()?.unwrap_or(site);
    let Some(snapshot) = site.store().as_snapshot() else {
        let message = "the store is no Icechunk repository, and so has no history";
        return Err(Error::new(ErrorKind::Unsupported, message));
    };
    let tip = (!is_of_all).then_some(snapshot.id());
    Ok(snapshot.repository().history(tip).block_on()?)
}
