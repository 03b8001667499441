//! Stores whose values lie in other files, as those of Icechunk and kerchunk do.
//!
//! A format implements [`Manifest`], which says where each key's bytes are. [`ReferencedFiles`] reads
//! them, as far as [`Follow`] allows, and [`VirtualStore`] makes a store of the two.

mod file_url;
mod files;
mod follow;
mod local;
mod manifest;
#[cfg(feature = "_remote")]
mod merge;
mod prefixes;
mod recent;
mod reference;
#[cfg_attr(not(feature = "_remote"), path = "no_remote.rs")]
mod remote;
mod store;

pub use self::files::ReferencedFiles;
pub use self::follow::Follow;
pub use self::manifest::Manifest;
pub use self::reference::{Checksum, Content, Reference};
pub use self::store::VirtualStore;
