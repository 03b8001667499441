#![doc = include_str!("../README.md")]

// In layers, the lowest first. No module imports from a later paragraph.
mod commit;
mod id;
mod revision;

mod format;

mod cache;
mod extents;
mod keys;
mod refs;

mod repository;

mod history;
mod snapshot;

pub use commit::Commit;
pub use history::History;
pub use id::ObjectId;
pub use repository::Repository;
pub use revision::Revision;
pub use snapshot::Snapshot;
