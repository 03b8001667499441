//! The request to write a store from a plain description.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Asks for a new store, written with the library's ordinary API.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "op", rename = "create")]
pub struct Create {
    /// The folder to create.
    pub store: PathBuf,
    /// `v2` or `v3`.
    pub format: String,
    /// The nodes to create, parents first.
    pub nodes: Vec<DescribedNode>,
}

/// A group or an array to create.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct DescribedNode {
    /// Its path; the root's is empty.
    pub node: String,
    /// The user's attributes.
    pub attributes: Map<String, Value>,
    /// Which of the two it is.
    #[serde(flatten)]
    pub kind: DescribedKind,
}

/// Whether a node is a group or an array.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum DescribedKind {
    /// A group.
    Group,
    /// An array.
    Array(Box<DescribedArray>),
}

/// An array's settings and values.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct DescribedArray {
    /// The length of each axis.
    pub shape: Vec<u64>,
    /// The name that v3 has for the type.
    pub data_type: String,
    /// The fill value, as v3 spells it.
    pub fill_value: Value,
    /// The shape of a chunk; with shards, of an inner chunk.
    pub chunks: Vec<u64>,
    /// The shape of a shard.
    pub shards: Option<Vec<u64>>,
    /// What compresses each chunk.
    pub compressor: Option<Compressor>,
    /// Whether `crc32c` follows the compressor.
    pub checksum: bool,
    /// `C` or `F`.
    pub order: String,
    /// `little` or `big`.
    pub endian: String,
    /// What separates the indices in a chunk's key.
    pub separator: char,
    /// The names of the axes, unless they are left to the writer.
    pub dimension_names: Option<Vec<String>>,
    /// What to write, one call each.
    pub parts: Vec<DescribedPart>,
}

/// A compressor and its settings.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum Compressor {
    /// Deflate, in gzip's container.
    Gzip {
        /// How hard to compress.
        level: u8,
    },
    /// Deflate, in zlib's container.
    Zlib {
        /// How hard to compress.
        level: u8,
    },
    /// Zstandard.
    Zstd {
        /// How hard to compress.
        level: u8,
    },
    /// Blosc.
    Blosc {
        /// How hard to compress.
        level: u8,
        /// The inner compressor.
        cname: String,
        /// `noshuffle`, `shuffle` or `bitshuffle`.
        shuffle: String,
    },
}

/// The elements of one box of an array, in C order and in two spellings.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct DescribedPart {
    /// The box's first element.
    pub start: Vec<u64>,
    /// The box's shape.
    pub shape: Vec<u64>,
    /// Each element, spelt as a fill value is.
    pub values: Vec<Value>,
    /// The canonical bytes.
    #[serde(default, rename = "hex", with = "hex")]
    pub bytes: Vec<u8>,
}
