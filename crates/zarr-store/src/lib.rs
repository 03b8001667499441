#![doc = include_str!("../README.md")]

mod blob;
mod capabilities;
mod error;
mod file;
pub mod key;
mod listing;
mod locks;
mod memory;
mod store;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(feature = "zip")]
mod zip;

pub use blob::{Blob, MemoryBlob};
pub use bytes::Bytes;
pub use capabilities::{Capabilities, Isolation};
pub use error::{Error, ErrorKind, Result};
pub use file::FileStore;
pub use listing::{Entry, Listing, Walk};
pub use memory::MemoryStore;
pub use store::{Change, Store};
#[cfg(feature = "zip")]
pub use zip::ZipStore;
