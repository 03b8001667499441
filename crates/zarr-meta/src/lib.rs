#![doc = include_str!("../README.md")]

mod array;
mod builder;
mod chunk_key;
mod codecs;
mod consolidated;
mod consolidated_edit;
mod decode;
mod dimensions;
mod draft;
mod encode;
mod format;
mod grid;
mod group;
mod members;
mod node;
mod node_kind;
mod path;
mod rectilinear;
pub mod rules;
mod v2;
mod v3;

pub use array::ArrayMetadata;
pub use builder::ArrayMetadataBuilder;
pub use chunk_key::{ChunkKeyEncoding, Separator};
pub use codecs::{Codecs, V2Codecs};
pub use consolidated::Consolidated;
pub use decode::NodeMetadata;
pub use draft::DraftEntryPoint;
pub use format::Format;
pub use grid::ChunkGrid;
pub use group::GroupMetadata;
pub use node::NodeDocument;
pub use node_kind::NodeKind;
pub use path::NodePath;
pub use {zarr_dtype as dtype, zarr_fill as fill, zarr_json as json};
