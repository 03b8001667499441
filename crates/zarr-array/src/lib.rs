#![doc = include_str!("../README.md")]

mod error;
pub mod rules;

mod config;
pub mod schedule;
pub mod storage;

pub mod array;
pub mod create;
mod data;
mod element;
pub mod hierarchy;
pub mod lock;
mod selection;

mod asynchronous;

pub use array::{Array, Block, Readable, Slabs, Writable};
pub use asynchronous::{AsyncArray, AsyncGroup, AsyncNode, AsyncSlabs};
pub use config::{Config, UseConsolidated};
pub use create::{ArrayBuilder, Compressor, Fill, GroupBuilder, Shuffle};
pub use data::{Data, write_canonical};
#[doc(hidden)]
pub use element::derive_support;
pub use element::{Element, FloatValue, Value, refuse_objects};
pub use error::{Error, ErrorKind, Result};
pub use hierarchy::{Group, Location, Node, without_secrets};
pub use selection::{Index, Selection};
pub use zarr_dtype::{ByteOrder, DataType};
pub use zarr_fill::FillValue;
pub use zarr_json::{Class, Diagnostic, Limits};
pub use zarr_meta::{Format, NodePath};
#[cfg(feature = "_remote")]
pub use zarr_store::RemoteOptions;
pub use zarr_store::{AsyncStore, FileStore, MemoryStore, Store};
pub use {
    zarr_codecs as codecs, zarr_dtype as dtype, zarr_fill as fill, zarr_json as json,
    zarr_meta as meta, zarr_store as store,
};
