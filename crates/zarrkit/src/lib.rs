#![doc = include_str!("../README.md")]

#[cfg(feature = "_remote")]
pub use zarr_array::RemoteOptions;
#[doc(hidden)]
pub use zarr_array::derive_support;
pub use zarr_array::{
    Array, ArrayBuilder, ArrayWriter, AsyncArray, AsyncArrayWriter, AsyncGroup, AsyncNode,
    AsyncSlabs, AsyncStore, Block, ByteOrder, Cancellation, Class, Compressor, Config, Data,
    DataRef, DataType, Diagnostic, Element, Error, ErrorKind, FileStore, Fill, FillValue,
    FloatValue, Follow, Format, Group, GroupBuilder, Index, Limits, Location, MemoryStore, Node,
    NodePath, Readable, Result, Selection, Shuffle, Slabs, Store, StoredChunk, StoredChunks,
    UseConsolidated, Value, Writable, codecs, dtype, fill, json, meta, store, without_secrets,
};
#[cfg(feature = "icechunk")]
pub use zarr_array::{Revision, icechunk};
#[cfg(feature = "derive")]
pub use zarr_derive::Record;
pub use zarr_tools::{
    ChunkCounts, ChunkShape, Copier, CopyPlan, CopyStage, DiffScope, Differ, Difference, Digest,
    Digester, Downsampler, ElementDifference, ExportFormat, Exporter, Finding, MetadataDifference,
    MigrationPlan, Migrator, NamedSelection, NodeInfo, Picture, Progress, ProgressUnit, Statistics,
    StorageInfo, Summarizer, Surveyor, Validation, ValidationSummary, Validator, ValueDifferences,
    Viewer, change_attributes, consolidate, rules,
};
#[cfg(feature = "icechunk")]
pub use zarr_tools::{log, log_all};
