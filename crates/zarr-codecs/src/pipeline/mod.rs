//! A list of codecs, bound to one shape of chunk.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#chunk-encoding>

mod bind;
mod check;
mod decode;
mod encode;
mod plan;
mod reencode;
mod slabs;
mod spell;
mod stream;
mod v2;
mod verify;
mod visit;

use std::sync::Arc;

pub(crate) use self::bind::{Binder, check_length};
pub(crate) use self::encode::{Emit, hand_over};
pub use self::plan::{Coalescing, IndexPlace, Request};
pub use self::v2::V2Chain;
pub(crate) use self::verify::Remark;
use crate::codec::{Rearrangement, Serializer, Spelling};
use crate::sharding::Sharding;
use crate::{ByteSpec, BytesToBytes, ChunkSpec, CodecError, Shards, Size, transpose};

/// An array's codecs, ready to take chunks of one shape in either direction.
///
/// It holds no state between chunks, so one pipeline serves any number of threads, and clones are
/// cheap.
#[derive(Clone, Debug)]
pub struct Pipeline(Arc<Link>);

/// A pipeline is a chain of array-to-array links that ends in bytes.
#[derive(Debug)]
struct Link {
    chunk: ChunkSpec,
    form: Form,
    /// The most bytes that one decoded chunk may take.
    limit: u64,
    /// Whether a chunk that holds only the fill value goes unstored.
    omits_fill: bool,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "every pipeline ends in the large one")]
enum Form {
    Rearranged(Named<Rearrangement>, Pipeline),
    Serialized(Encoding<Serializer>, Vec<Encoding<Box<dyn BytesToBytes>>>),
}

#[derive(Debug)]
struct Named<T> {
    name: String,
    spelling: Spelling,
    step: T,
}

/// A codec that produces bytes.
#[derive(Debug)]
struct Encoding<T> {
    codec: Named<T>,
    produces: ByteSpec,
}

impl<T> Named<T> {
    fn blame<R>(&self, result: Result<R, CodecError>) -> Result<R, CodecError> {
        result.map_err(|error| error.in_codec(&self.name))
    }
}

impl Pipeline {
    /// The chunks that it takes.
    pub fn chunk(&self) -> &ChunkSpec {
        &self.0.chunk
    }

    /// How long an encoded chunk is.
    pub fn encoded_size(&self) -> Size {
        match &self.0.form {
            Form::Rearranged(_, rest) => rest.encoded_size(),
            Form::Serialized(serializer, wrappers) => {
                wrappers.last().map_or(&serializer.produces, |last| &last.produces).size()
            }
        }
    }

    /// The shape of the inner chunks along the array's own axes, if chunks are shards.
    pub fn inner_shape(&self) -> Option<Vec<u64>> {
        match &self.0.form {
            Form::Rearranged(Named { step: Rearrangement::Transpose(order), .. }, rest) => {
                Some(transpose::undo(&rest.inner_shape()?, order).into_vec())
            }
            Form::Rearranged(_, rest) if rest.chunk().shape() == self.chunk().shape() => {
                rest.inner_shape()
            }
            Form::Rearranged(..) => None,
            Form::Serialized(serializer, _) => match &serializer.codec.step {
                Serializer::Sharding(Sharding { inner, .. }) => {
                    Some(inner.chunk().shape().to_vec())
                }
                _ => None,
            },
        }
    }

    /// Its shards, if sharding is its only codec, so that inner chunks are stored as they stand.
    pub fn shards(&self) -> Option<Shards<'_>> {
        let Form::Serialized(serializer, wrappers) = &self.0.form else { return None };
        match &serializer.codec.step {
            Serializer::Sharding(sharding) if wrappers.is_empty() => Some(Shards(sharding)),
            _ => None,
        }
    }

    /// Refuses a chunk that is too large to hold in memory as a whole.
    pub(crate) fn check_limit(&self) -> Result<(), CodecError> {
        let Link { chunk, limit, .. } = &*self.0;
        if chunk.memory_size() > (*limit).min(isize::MAX as u64) {
            return Err(CodecError::too_large(format_args!(
                "a chunk of {:?} elements of {} is past the limit of {limit} bytes for one decoded chunk",
                chunk.shape(),
                chunk.data_type()
            )));
        }
        Ok(())
    }
}
