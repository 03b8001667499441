#![doc = include_str!("../README.md")]

// The modules form layers, each of which uses only those before it.

// What a codec is, and what it works with.
mod codec;
mod error;
mod output;
pub mod rules;
mod scratch;
mod spec;

// Taking chunks through a list of codecs.
mod pipeline;

// Building that list from metadata.
mod bind;

// The codecs.
mod checksum;
mod compress;
mod conditional;
mod filter;
mod imagecodecs;
mod layout;
mod serialize;

// What names particular codecs: the default registry, and those that v2 implies.
mod builtin;
mod v2;

// The plain version of it all, which uses none of the above.
pub mod reference;

use bind::Dialect;
pub use bind::{Registry, Setup};
pub use codec::{ArrayToArray, ArrayToBytes, BytesToBytes};
pub use error::{CodecError, CodecErrorKind};
pub use output::Output;
pub use pipeline::{
    Coalescing, IndexLocation, InnerChunkOrder, Pipeline, Request, ShardIndex, Shards, Stage,
};
pub use scratch::{Job, Scratch, Workers};
pub use spec::{ByteSpec, Size};
pub use v2::V2Chain;
pub use zarr_buffer::{Cell, ChunkSpec, Elements, ElementsRef, Indices, Source, Target, Window};
pub use zarr_buffer::{byte_array, zeroed_vec};
pub use {zarr_buffer as buffer, zarr_dtype as dtype, zarr_fill as fill, zarr_json as json};

/// One number per axis, on the stack for the usual ranks.
type Dims<T = u64> = smallvec::SmallVec<[T; 4]>;
