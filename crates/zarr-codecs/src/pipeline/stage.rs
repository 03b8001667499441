//! A codec that is bound to its input, and ready to join a pipeline.

use serde_json::{Value, json};
use zarr_dtype::StoredType;

use super::shard::Sharding;
use super::vlen::Vlen;
use crate::spec::Representation;
use crate::{ArrayToArray, ArrayToBytes, ByteSpec, BytesToBytes, ChunkSpec, Dims};

/// A codec bound to its input, with what it produces and how each format spells it.
#[derive(Debug)]
pub struct Stage {
    pub(crate) step: Step,
    pub(crate) encoded: Representation,
    pub(crate) spelling: Spelling,
    /// Whether numcodecs hands on the floats of `encoded` as integers with the same bits.
    pub(crate) has_bit_patterns: bool,
}

#[derive(Debug)]
pub(crate) enum Step {
    Rearrange(Rearrangement),
    Serialize(Serializer),
    Wrap(Box<dyn BytesToBytes>),
}

/// An array-to-array step. The pipeline does the first two without moving any element.
#[derive(Debug)]
pub(crate) enum Rearrangement {
    Transpose(Dims<usize>),
    Reshape,
    Filter(Box<dyn ArrayToArray>),
}

/// An array-to-bytes step. The pipeline can read the first two in part, and can look at the
/// third's elements where they lie.
#[derive(Debug)]
pub(crate) enum Serializer {
    Bytes(StoredType),
    Sharding(Sharding),
    Vlen(Vlen),
    Whole(Box<dyn ArrayToBytes>),
}

/// A codec's conforming metadata in each format that can express it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spelling {
    pub(crate) v2: Option<Value>,
    pub(crate) v3: Option<Value>,
    /// Whether the v3 form of this v2 filter works on the array, and so stands before `bytes`.
    pub(crate) v3_takes_array: bool,
    /// Whether the v3 form of this v2 compressor turns the array into bytes, as `bytes` would.
    pub(crate) v3_replaces_bytes: bool,
}

impl Stage {
    pub(crate) fn new(step: Step, encoded: Representation) -> Self {
        Self { step, encoded, spelling: Spelling::default(), has_bit_patterns: false }
    }

    pub(crate) fn rearranging(step: Rearrangement, encoded: ChunkSpec) -> Self {
        Self::new(Step::Rearrange(step), Representation::Array(encoded))
    }

    pub(crate) fn serializing(step: Serializer, encoded: ByteSpec) -> Self {
        Self::new(Step::Serialize(step), Representation::Bytes(encoded))
    }

    /// An array-to-array codec that produces `encoded`.
    pub fn array_to_array(codec: impl ArrayToArray, encoded: ChunkSpec) -> Self {
        Self::rearranging(Rearrangement::Filter(Box::new(codec)), encoded)
    }

    /// An array-to-bytes codec that produces `encoded`.
    pub fn array_to_bytes(codec: impl ArrayToBytes, encoded: ByteSpec) -> Self {
        Self::serializing(Serializer::Whole(Box::new(codec)), encoded)
    }

    /// A bytes-to-bytes codec that produces `encoded`.
    pub fn bytes_to_bytes(codec: impl BytesToBytes, encoded: ByteSpec) -> Self {
        Self::new(Step::Wrap(Box::new(codec)), Representation::Bytes(encoded))
    }

    /// Gives the codec's conforming v2 metadata. The default is the metadata as read, if it was v2.
    #[must_use]
    pub fn spelled_v2(mut self, metadata: Value) -> Self {
        self.spelling.v2 = Some(metadata);
        self
    }

    /// Gives the codec's conforming v3 metadata. The default is the metadata as read, if it was v3.
    #[must_use]
    pub fn spelled_v3(mut self, metadata: Value) -> Self {
        self.spelling.v3 = Some(metadata);
        self
    }

    /// Gives the v3 metadata of a v2 compressor that is an array-to-bytes codec in v3.
    #[must_use]
    #[allow(dead_code, reason = "a build may have no such codec")]
    pub(crate) fn spelled_v3_instead_of_bytes(mut self, metadata: Value) -> Self {
        self.spelling.v3_replaces_bytes = true;
        self.spelled_v3(metadata)
    }

    /// Gives the v3 metadata of a v2 filter that is an array-to-array codec in v3.
    #[must_use]
    pub(crate) fn spelled_v3_before_bytes(mut self, metadata: Value) -> Self {
        self.spelling.v3_takes_array = true;
        self.spelled_v3(metadata)
    }

    /// Spells a codec as numcodecs does: by `id` in v2, and as `numcodecs.<id>` in v3.
    pub(crate) fn spelled_as_numcodecs(self, id: &str, mut settings: Value) -> Self {
        let v3 = json!({"name": format!("numcodecs.{id}"), "configuration": settings});
        settings["id"] = id.into();
        self.spelled_v2(settings).spelled_v3(v3)
    }
}
