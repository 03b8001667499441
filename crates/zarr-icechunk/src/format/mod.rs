//! The metadata files of a repository, from their bytes. Nothing here does I/O.
//!
//! <https://icechunk.io/en/latest/reference/spec-v2-1/#file-formats>

mod fault;
mod file;
mod flatbuffer;
mod flexbuffer;
mod manifest;
mod metadata;
mod repo;
mod snapshot;

pub(crate) use self::fault::{Fault, Parsed};
pub(crate) use self::file::{MAGIC, MAX_FILE_BYTES};
pub(crate) use self::manifest::{ChunkRef, ManifestFile};
pub(crate) use self::repo::RepoFile;
pub(crate) use self::snapshot::{ArrayNode, ManifestRef, SnapshotFile};
