//! What the times of a file tell.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::names::is_housekeeping;

/// The times of files come from a clock that may stand still for this long.
const TICK: Duration = Duration::from_millis(10);

/// Hashes that later changes alter. They leave out the numbers of the device and the file, which
/// differ between machines and mounts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stamp {
    /// Of the size and the time of modification, which a writer can put back.
    pub(super) written: u128,
    /// Of those and the time of any change, be it a write, a move, a new mode or a new link.
    pub(super) touched: u64,
}

impl Stamp {
    pub(super) fn of(file: &Metadata) -> Self {
        let time = touched(file);
        // A second change within the same tick would not show.
        if let Some(age) = time.and_then(|time| time.elapsed().ok()) {
            std::thread::sleep(TICK.saturating_sub(age));
        }
        let nanoseconds = |time: Option<SystemTime>| {
            time.and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok())
                .unwrap_or_default()
                .as_nanos()
        };
        let parts = [file.len().into(), nanoseconds(file.modified().ok()), nanoseconds(time)];
        let parts = parts.map(u128::to_le_bytes);
        Self {
            written: xxh3_128(parts[..2].as_flattened()),
            touched: xxh3_64(parts.as_flattened()),
        }
    }
}

#[cfg(unix)]
fn touched(file: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) = (file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn touched(file: &Metadata) -> Option<SystemTime> {
    file.modified().ok()
}

/// The files in `folder` that have been touched after `time`, each with whether it was written then.
/// This looks at every one.
pub(crate) fn touched_since(
    folder: &Path,
    time: SystemTime,
) -> impl Iterator<Item = (PathBuf, bool)> + use<> {
    let counts =
        |it: &DirEntry| it.depth() == 0 || !it.file_name().to_str().is_some_and(is_housekeeping);
    let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(counts);
    entries.flatten().filter_map(move |entry| {
        let file = entry.metadata().ok().filter(Metadata::is_file)?;
        let touched = touched(&file).filter(|&touched| touched > time)?;
        let is_written = file.modified().is_ok_and(|written| written > time && written <= touched);
        Some((entry.into_path(), is_written))
    })
}
