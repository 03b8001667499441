#![doc = include_str!("../README.md")]

mod array;
mod asynchronous;
mod config;
mod consolidate;
mod convert;
mod copy;
mod create;
mod data;
mod diff;
mod digest;
mod element;
mod error;
mod export;
mod hierarchy;
mod link;
mod lock;
mod migrate;
mod progress;
pub mod rules;
mod selection;
mod snapshot;
mod survey;
mod threads;
mod validate;

pub use array::{Array, Block, Readable, Slabs, Writable};
pub use asynchronous::{AsyncArray, AsyncGroup, AsyncNode, AsyncSlabs};
pub use config::{Config, UseConsolidated};
pub use consolidate::consolidate;
pub use copy::{ChunkShape, Copier, CopyPlan, CopyStage};
pub use create::{ArrayBuilder, Compressor, Fill, GroupBuilder, Shuffle};
pub use data::Data;
pub use diff::{
    DiffScope, Differ, Difference, ElementDifference, MetadataDifference, ValueDifferences,
};
pub use digest::{Digest, Digester};
#[doc(hidden)]
pub use element::derive_support;
pub use element::{Element, FloatValue, Value};
pub use error::{Error, ErrorKind, Result};
pub use export::{ExportFormat, Exporter};
pub use hierarchy::{Group, Location, Node, without_secrets};
pub use migrate::{MigrationPlan, Migrator};
pub use progress::{Progress, ProgressUnit};
pub use selection::{Index, Selection};
pub use survey::{NodeInfo, StorageInfo, StoredChunk, Surveyor};
pub use validate::{ChunkCounts, Finding, Validation, ValidationSummary, Validator};
#[cfg(feature = "derive")]
pub use zarr_derive::Record;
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
