//! Looking at a chunk's elements where they were decoded, with no buffer of the caller's.

use std::ops::{ControlFlow, Range};

use super::decode::unwrap;
use super::slabs::{SLAB_BYTES, Slabs};
use super::{Codecs, Pipeline, Serializer, bytes};
use crate::{CodecError, Dims, ElementsRef, Output, Scratch};
use zarr_buffer::Swap;

/// Why a visit ended early.
enum Interruption<B> {
    Asked(B),
    Failed(CodecError),
}

impl<B> From<CodecError> for Interruption<B> {
    fn from(error: CodecError) -> Self {
        Self::Failed(error)
    }
}

impl Pipeline {
    /// Decodes a stored chunk, and lends `visit` its elements, with the indices that they span.
    ///
    /// Most chunks are lent whole. A large one may come as several boxes, in C order, and may then
    /// prove to be damaged after some have been lent, unless a checksum guards it.
    pub fn visit<B>(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        mut visit: impl FnMut(&[Range<u64>], ElementsRef<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>, CodecError> {
        let visited = self.try_visit(stored, scratch, |extent, elements| {
            visit(extent, elements)
                .break_value()
                .map_or(Ok(()), |value| Err(Interruption::Asked(value)))
        });
        match visited {
            Ok(()) => Ok(ControlFlow::Continue(())),
            Err(Interruption::Asked(value)) => Ok(ControlFlow::Break(value)),
            Err(Interruption::Failed(error)) => Err(error),
        }
    }

    fn try_visit<E: From<CodecError>>(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        mut visit: impl FnMut(&[Range<u64>], ElementsRef<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.check_limit()?;
        let shape = self.chunk().shape();
        let whole: Dims<_> = shape.iter().map(|&length| 0..length).collect();
        if let Codecs::Serialized(serializer, wrappers) = &self.0.codecs {
            match (&serializer.codec.step, &wrappers[..]) {
                (Serializer::Bytes(item), [first, others @ ..])
                    if bytes::plain_swap(item) == Some(Swap::None) =>
                {
                    let slabs = Slabs::new(shape, item, SLAB_BYTES);
                    let mut lend = |extent: &[Range<u64>], items: &[u8]| {
                        let elements = ElementsRef::from_bytes(items, item.data_type());
                        visit(extent, elements.map_err(CodecError::from)?)
                    };
                    let size = first.produces.size();
                    return unwrap(others, size, stored, scratch, |encoded, scratch| {
                        let is_streamed = first.stream(encoded, &slabs, scratch, |stream| {
                            let mut extents = slabs.extents();
                            extents.try_for_each(|(extent, size)| lend(&extent, stream.next(size)?))
                        })?;
                        if is_streamed {
                            return Ok(());
                        }
                        scratch.with_bytes(slabs.chunk_size(), |items, scratch| {
                            lend(&whole, first.decode(encoded, Output::fixed(items), scratch)?)
                        })
                    });
                }
                (Serializer::Vlen(vlen), _) => {
                    let size = serializer.produces.size();
                    return unwrap(wrappers, size, stored, scratch, |packed, scratch| {
                        scratch.with_buffer(|slots, _| {
                            visit(&whole, serializer.codec.blame(vlen.unpack(packed, slots))?)
                        })
                    });
                }
                _ => {}
            }
        }
        self.with_decoded(stored, scratch, |chunk, _| visit(&whole, chunk.view()))
    }
}
