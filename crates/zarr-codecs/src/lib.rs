#![doc = include_str!("../README.md")]

// What a codec is, and how one is found and configured.
mod codec;
mod error;
mod registry;
pub mod rules;
mod setup;
mod spec;

// The codecs.
mod bytes;
mod checksum;
mod compress;
mod conditional;
mod filter;
mod serialize;
mod sharding;
mod transpose;
mod vlen;

// Taking chunks through them.
mod memory;
mod pipeline;

pub use codec::{ArrayToArray, ArrayToBytes, BytesToBytes, Stage};
pub use error::{CodecError, CodecErrorKind};
pub use memory::{Job, Output, Scratch, Workers};
pub use pipeline::{Coalescing, IndexPlace, Pipeline, Request, V2Chain};
pub use registry::Registry;
pub use setup::{Dialect, Setup};
pub use sharding::Shards;
pub use spec::{ByteSpec, Size};
pub use zarr_buffer::{Cell, ChunkSpec, Elements, ElementsRef, Indices, Source, Target, Window};
pub use zarr_buffer::{byte_array, zeroed_vec};
pub use {zarr_buffer as buffer, zarr_dtype as dtype, zarr_fill as fill, zarr_json as json};

/// One number per axis, on the stack for the usual ranks.
type Dims<T = u64> = smallvec::SmallVec<[T; 4]>;
