//! The three kinds of codec.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#codecs>
//!
//! A codec is bound to its input when an array opens, so its methods see only data. They do no
//! I/O, leave their input unchanged, and take it at any alignment.

use std::fmt::Debug;
use std::io::Read;

use serde_json::Value;
use zarr_dtype::StoredType;

use crate::sharding::Sharding;
use crate::spec::Representation;
use crate::vlen::Vlen;
use crate::{ByteSpec, ChunkSpec, CodecError, Dims, Elements, ElementsRef, Output, Scratch, Size};

/// A codec from one array of fixed-size elements to another.
///
/// Both buffers hold a whole chunk, in C order and native byte order.
pub trait ArrayToArray: Debug + Send + Sync + 'static {
    /// Encodes `input`, overwriting all of `output`.
    fn encode(
        &self,
        input: &[u8],
        output: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Decodes `input`, overwriting all of `output`.
    fn decode(
        &self,
        input: &[u8],
        output: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;
}

/// A codec from an array to a string of bytes.
pub trait ArrayToBytes: Debug + Send + Sync + 'static {
    /// Encodes a whole chunk, given in C order.
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Decodes a whole chunk, in C order.
    ///
    /// For a fixed-size type, overwrite all of [`Elements::bytes_mut`]. For a variable-length
    /// type, `chunk` starts empty: [`push`](Elements::push) each element.
    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// As [`BytesToBytes::check_framing`].
    fn check_framing(&self, input: &[u8]) -> Result<bool, CodecError> {
        let _ = input;
        Ok(false)
    }
}

/// A codec from one string of bytes to another.
pub trait BytesToBytes: Debug + Send + Sync + 'static {
    /// Encodes `input`.
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Decodes `input`. The pipeline checks the length of the result.
    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError>;

    /// Checks, without decoding it, that `input` is a whole stream of this codec's that holds
    /// `decoded` bytes, and not something else or only its start.
    ///
    /// The default is `Ok(false)`, which says that only decoding can tell.
    /// [`Pipeline::check`](crate::Pipeline::check) then decodes it.
    fn check_framing(&self, input: &[u8], decoded: Size) -> Result<bool, CodecError> {
        let _ = (input, decoded);
        Ok(false)
    }

    /// A reader of the `size` bytes that `input` should decode to, if they can be had in order
    /// while holding only a small part of them.
    ///
    /// The pipeline asks this for large chunks. The default is `None`, upon which it calls
    /// [`decode`](Self::decode). A failure to read counts as damage, unless it wraps a [`CodecError`].
    fn reader<'a>(
        &self,
        input: &'a [u8],
        size: u64,
        scratch: &'a mut Scratch,
    ) -> Option<Box<dyn Read + 'a>> {
        let _ = (input, size, scratch);
        None
    }
}

/// A codec bound to its input, with what it produces and how each format spells it.
#[derive(Debug)]
pub struct Stage {
    pub(crate) step: Step,
    pub(crate) encoded: Representation,
    pub(crate) spelling: Spelling,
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
        Self { step, encoded, spelling: Spelling::default() }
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
}
