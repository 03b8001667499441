//! A list of codecs, bound to one shape of chunk.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#chunk-encoding>
//!
//! A shard is a list of chunks with a pipeline of their own, so the work of sharding is here too.
//! The plain version of all this is [`reference`](crate::reference).

pub(crate) mod bytes;
mod chain;
mod check;
mod decode;
mod encode;
mod plan;
mod reencode;
mod rows;
pub(crate) mod shard;
mod slabs;
mod spell;
mod stage;
mod stream;
mod verify;
mod visit;
mod vlen;

use std::sync::Arc;

pub(crate) use self::chain::Chain;
use self::encode::{Emit, hand_over};
pub use self::plan::{Coalescing, IndexLocation, Request, ShardIndex};
use self::shard::Sharding;
pub use self::shard::{InnerChunkOrder, Shards};
pub use self::stage::Stage;
pub(crate) use self::stage::{Rearrangement, Serializer, Spelling, Step};
pub(crate) use self::vlen::Vlen;
use crate::{ByteSpec, BytesToBytes, ChunkSpec, CodecError, Dims, Size};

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
    codecs: Codecs,
    /// The most bytes that one decoded chunk may take.
    limit: u64,
    /// Whether a chunk that holds only the fill value goes unstored.
    omits_fill: bool,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "every pipeline ends in the large one")]
enum Codecs {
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
        match &self.0.codecs {
            Codecs::Rearranged(_, rest) => rest.encoded_size(),
            Codecs::Serialized(serializer, wrappers) => {
                wrappers.last().map_or(&serializer.produces, |last| &last.produces).size()
            }
        }
    }

    /// The shape of the inner chunks along the array's own axes, if chunks are shards.
    pub fn inner_shape(&self) -> Option<Vec<u64>> {
        match &self.0.codecs {
            Codecs::Rearranged(Named { step: Rearrangement::Transpose(order), .. }, rest) => {
                Some(untransposed(&rest.inner_shape()?, order).into_vec())
            }
            Codecs::Rearranged(_, rest) if rest.chunk().shape() == self.chunk().shape() => {
                rest.inner_shape()
            }
            Codecs::Rearranged(..) => None,
            Codecs::Serialized(serializer, _) => match &serializer.codec.step {
                Serializer::Sharding(Sharding { inner, .. }) => {
                    Some(inner.chunk().shape().to_vec())
                }
                _ => None,
            },
        }
    }

    /// Its shards, if sharding is its only codec, so that inner chunks are stored as they stand.
    pub fn shards(&self) -> Option<Shards<'_>> {
        let Codecs::Serialized(serializer, wrappers) = &self.0.codecs else { return None };
        match &serializer.codec.step {
            Serializer::Sharding(sharding) if wrappers.is_empty() => Some(Shards(sharding)),
            _ => None,
        }
    }

    /// Refuses a chunk that is too large to hold in memory as a whole.
    pub(crate) fn check_limit(&self) -> Result<(), CodecError> {
        let Link { chunk, limit, codecs, .. } = &*self.0;
        // One of v2's filters may widen the elements, which the codec after it then decodes to.
        let widest = match codecs {
            Codecs::Serialized(_, wrappers) => {
                wrappers.iter().rev().skip(1).filter_map(|it| it.produces.size().exact()).max()
            }
            Codecs::Rearranged(..) => None,
        };
        if chunk.memory_size().max(widest.unwrap_or(0)) > (*limit).min(isize::MAX as u64) {
            return Err(CodecError::too_large(format_args!(
                "a chunk of {:?} elements of {} is past the limit of {limit} bytes for one decoded chunk",
                chunk.shape(),
                chunk.data_type()
            )));
        }
        Ok(())
    }
}

/// The shape that transposing by `order` turns into `shape`.
fn untransposed(shape: &[u64], order: &[usize]) -> Dims {
    let mut original = Dims::from(shape);
    order.iter().zip(shape).for_each(|(&axis, &length)| original[axis] = length);
    original
}
