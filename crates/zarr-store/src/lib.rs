#![doc = include_str!("../README.md")]

mod address;
mod archive;
mod async_store;
mod blob;
mod blocking;
mod cache;
mod capabilities;
mod error;
mod fetch;
mod file;
pub mod key;
mod listing;
mod locks;
mod memory;
mod process;
mod referenced;
#[cfg(feature = "_remote")]
mod remote;
mod store;
#[cfg(feature = "testing")]
pub mod testing;
mod update;
mod version;
#[cfg(feature = "zip")]
mod zip;

pub use address::Address;
pub use archive::Archive;
pub use async_store::{AsyncStore, Page, StoreFuture};
pub use blob::{Blob, MemoryBlob};
pub use blocking::BlockingStore;
pub use bytes::Bytes;
pub use cache::CacheStore;
pub use capabilities::{Capabilities, Isolation};
pub use error::{Error, ErrorKind, Result};
pub use fetch::{ByteRange, Fetch, Fetched};
pub use file::{FileStore, LockFile};
pub use listing::{Entry, Listing, Walk};
pub use memory::MemoryStore;
pub use process::PerProcess;
pub use referenced::{
    Checksum, Content, Follow, Manifest, Reference, ReferencedFiles, VirtualStore,
};
#[cfg(feature = "_remote")]
pub use remote::{RemoteOptions, RemoteStore};
pub use store::{Change, Store};
pub use update::{Update, UpdateWrite};
pub use version::Version;
#[cfg(feature = "zip")]
pub use zip::ZipStore;
