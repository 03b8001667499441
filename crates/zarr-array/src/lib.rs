#![doc = include_str!("../README.md")]

// In layers, the lowest first. No module imports from a later paragraph.
mod error;
pub mod rules;
pub mod schedule;

mod chunk_cache;
mod config;
mod site;
pub mod storage;

pub mod hierarchy;
pub mod lock;

pub mod array;
mod data;
mod selection;

pub mod create;
mod element;
mod group;
pub mod members;

mod asynchronous;

pub use array::Array;
pub use array::access::{Readable, Writable};
pub use array::blocks::Block;
pub use array::slabs::Slabs;
pub use array::stored::{StoredChunk, StoredChunks};
pub use array::writer::ArrayWriter;
pub use asynchronous::{AsyncArray, AsyncArrayWriter, AsyncGroup, AsyncNode, AsyncSlabs};
pub use config::{Config, UseConsolidated};
pub use create::array::ArrayBuilder;
pub use create::compressor::{Compressor, Shuffle};
pub use create::fill::Fill;
pub use create::group::GroupBuilder;
pub use data::{Data, DataRef, write_canonical};
#[doc(hidden)]
pub use element::derive_support;
pub use element::{Element, FloatValue, Value, refuse_objects};
pub use error::{Error, ErrorKind, Result};
pub use group::Group;
pub use hierarchy::location::Location;
pub use hierarchy::node::Node;
pub use hierarchy::secrets::without_secrets;
pub use selection::{Index, Selection};
pub use storage::Cancellation;
pub use zarr_dtype::{ByteOrder, DataType};
pub use zarr_fill::FillValue;
#[cfg(feature = "icechunk")]
pub use zarr_icechunk::{self as icechunk, Revision};
pub use zarr_json::{Class, Diagnostic, Limits};
pub use zarr_meta::{Format, NodePath};
#[cfg(feature = "_remote")]
pub use zarr_store::RemoteOptions;
pub use zarr_store::{AsyncStore, FileStore, Follow, MemoryStore, Store};
pub use {
    zarr_codecs as codecs, zarr_dtype as dtype, zarr_fill as fill, zarr_json as json,
    zarr_meta as meta, zarr_store as store,
};
