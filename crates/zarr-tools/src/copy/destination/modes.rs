//! Keeping a copy in a folder or zip file as private as its source, and as the store it replaces.
//!
//! Only the permissions of the group and of others are ever narrowed. What replaces a file takes
//! its owner and group too, where the user may give them.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};
use zarr_array::hierarchy::{Access, OwnedKeys};
use zarr_array::{Error, Result};

use super::ResolvedAddress;
use crate::copy::job::Job;

const OWNER: u32 = 0o7700;
const ALL: u32 = 0o7777;
/// How many of an array's files are looked at, to tell how private its chunks are.
const SAMPLE: usize = 16;

/// The widest modes for what is in a node's folder.
#[derive(Clone, Copy, Debug)]
struct WidestModes {
    folder: u32,
    file: u32,
}

/// A store whose modes a copy goes by.
#[derive(Debug)]
struct ModeSource<'a> {
    root: PathBuf,
    /// Each node of the copy, and each other file.
    parts: HashSet<&'a Path>,
    /// The part that was last asked about, since the files of one come together.
    last: Option<(&'a Path, WidestModes)>,
}

impl<'a> ModeSource<'a> {
    fn of_source(job: &'a Job) -> Result<Option<Self>> {
        let Some(ResolvedAddress::Path(root)) = ResolvedAddress::of(&job.source.root)? else {
            return Ok(None);
        };
        Ok(Some(Self::new(&root, job)))
    }

    fn new(root: &Path, job: &'a Job) -> Self {
        let nodes = job.source.paths().map(|path| path.as_str());
        let parts = nodes.chain(job.source.files.iter().map(String::as_str)).map(Path::new);
        Self { root: root.to_owned(), parts: parts.collect(), last: None }
    }

    /// `None` if the store lacks this part.
    fn limit_of(&self, part: &Path) -> Option<WidestModes> {
        WidestModes::of(&if part.as_os_str().is_empty() {
            self.root.clone()
        } else {
            self.root.join(part)
        })
    }

    fn limits(&self) -> impl Iterator<Item = WidestModes> {
        self.parts.iter().filter_map(|part| self.limit_of(part))
    }

    /// What the store has at `path`, if it is of the same kind as `own`.
    fn counterpart(&self, path: &Path, own: &Metadata) -> Option<Metadata> {
        fs::metadata(self.root.join(path)).ok().filter(|it| it.is_dir() == own.is_dir())
    }

    fn limit(&mut self, path: &Path, own: &Metadata) -> u32 {
        if let Some(counterpart) = self.counterpart(path, own) {
            return counterpart.mode() | OWNER;
        }
        let limit = path.ancestors().find_map(|part| {
            let part = *self.parts.get(part)?;
            let known = self.last.filter(|(last, _)| *last == part);
            let limit = known.map(|(_, limit)| limit).or_else(|| self.limit_of(part))?;
            self.last = Some((part, limit));
            Some(limit)
        });
        limit.map_or(ALL, |limit| if own.is_dir() { limit.folder } else { limit.file }) | OWNER
    }

    /// The widest mode for one file that holds all of the store.
    fn limit_for_archive(&self) -> u32 {
        self.limits().fold(ALL, |mode, it| mode & it.file & it.reach()) | OWNER
    }
}

impl WidestModes {
    /// Of a node's folder, or of a single file such as a zip.
    fn of(path: &Path) -> Option<Self> {
        let own = fs::metadata(path).ok()?;
        if !own.is_dir() {
            let file = own.mode();
            return Some(Self { file, folder: file | (file & 0o044) >> 2 });
        }
        let documents = OwnedKeys::DOCUMENTS.map(|name| path.join(name));
        let is_of_chunks = |entry: &DirEntry| {
            let name = entry.file_name().as_encoded_bytes();
            // A node with a name like a chunk's has a limit of its own.
            let is_node =
                || OwnedKeys::DOCUMENTS.iter().any(|name| entry.path().join(name).exists());
            name.iter().all(|c| c.is_ascii_digit() || b"c.".contains(c))
                && !(entry.file_type().is_dir() && is_node())
        };
        let chunks = WalkDir::new(path).min_depth(1).into_iter().filter_entry(is_of_chunks);
        let chunks = chunks.flatten().map(DirEntry::into_path).take(SAMPLE);
        let mut limit = Self { folder: own.mode(), file: ALL };
        for found in documents.into_iter().chain(chunks).flat_map(fs::metadata) {
            *(if found.is_dir() { &mut limit.folder } else { &mut limit.file }) &= found.mode();
        }
        Some(limit)
    }

    /// All the bits of those who may enter the folder.
    fn reach(self) -> u32 {
        (self.folder & 0o111) * 0o7
    }
}

/// Whether any of the source is more private than the new file `usual` is.
pub(super) fn is_source_private(job: &Job, usual: &Path) -> Result<bool> {
    let usual = metadata(usual)?.mode() & 0o066;
    let is_private = |limit: WidestModes| limit.file & limit.folder & usual != usual;
    Ok(ModeSource::of_source(job)?.is_some_and(|source| source.limits().any(is_private)))
}

pub(super) fn mode(path: &Path) -> Result<u32> {
    Ok(metadata(path)?.mode() & ALL)
}

/// Lets only the owner into `folder`.
pub(super) fn shut(folder: &Path) -> Result<()> {
    Access::set_mode(folder, mode(folder)? & OWNER)
}

/// Gives everything in the folder `copy` its final mode, and the folder itself last. That had
/// `root_mode` before it was [shut].
pub(super) fn settle_folder(
    copy: &Path,
    root_mode: Option<u32>,
    replaced: Option<&Path>,
    job: &Job,
) -> Result<()> {
    let (mut source, mut old) =
        (ModeSource::of_source(job)?, replaced.map(|old| ModeSource::new(old, job)));
    for entry in WalkDir::new(copy).contents_first(true) {
        let entry = entry.map_err(|error| Error::of_path("list", copy, error.into()))?;
        if entry.path_is_symlink() && entry.depth() > 0 {
            continue;
        }
        let (path, own) = (entry.path(), metadata(entry.path())?);
        let inner = path.strip_prefix(copy).unwrap_or(path);
        let mut mode = root_mode.filter(|_| entry.depth() == 0).unwrap_or(own.mode() & ALL);
        if let Some(old) = &mut old {
            let counterpart = old.counterpart(inner, &own);
            mode = match &counterpart {
                Some(counterpart) => mode & 0o700 | counterpart.mode() & ALL,
                None => mode & old.limit(inner, &own),
            };
            if let Some(like) = counterpart.or_else(|| fs::metadata(&old.root).ok()) {
                mode = Access::of(&like).with_mode(mode).give_to(path, &own);
            }
        }
        mode &= source.as_mut().map_or(ALL, |source| source.limit(inner, &own));
        if mode != own.mode() & ALL {
            Access::set_mode(path, mode)?;
        }
    }
    Ok(())
}

/// Gives the zip file `copy` its final mode.
pub(super) fn settle_archive(copy: &Path, replaced: &Path, job: &Job) -> Result<()> {
    let own = metadata(copy)?;
    let mode = match fs::metadata(replaced) {
        Ok(old) => Access::of(&old).give_to(copy, &own),
        Err(_) => own.mode(),
    };
    Access::set_mode(
        copy,
        mode & ModeSource::of_source(job)?.map_or(ALL, |source| source.limit_for_archive()),
    )
}

/// Gives the folder `to` the owner, group and mode of `from`.
pub(super) fn mirror(from: &Path, to: &Path) -> Result<()> {
    let own = metadata(to)?;
    let mode = Access::of(&metadata(from)?).give_to(to, &own);
    if mode == own.mode() { Ok(()) } else { Access::set_mode(to, mode) }
}

fn metadata(path: &Path) -> Result<Metadata> {
    fs::metadata(path).map_err(|error| Error::of_path("read the mode of", path, error))
}
