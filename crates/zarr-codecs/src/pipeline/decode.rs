//! Decoding a chunk whose bytes are at hand.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#decoding-procedure>

use zarr_dtype::StoredType;

use super::slabs::{SLAB_BYTES, Slabs};
use super::{Codecs, Encoding, Named, Pipeline, Rearrangement, Serializer, bytes};
use crate::{ArrayToBytes, BytesToBytes, CodecError, Elements, Output, Scratch, Size, Target};
use zarr_buffer::Swap;

pub(super) type Wrapper = Encoding<Box<dyn BytesToBytes>>;

impl Pipeline {
    /// Decodes the elements that `target` wants from a stored chunk, straight into its buffer.
    ///
    /// After an error, those elements have unspecified values.
    pub fn decode(
        &self,
        stored: &[u8],
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        target.check_fits(self.chunk())?;
        match &self.0.codecs {
            Codecs::Rearranged(step, rest) => {
                self.decode_rearranged(step, rest, stored, target, scratch)
            }
            Codecs::Serialized(serializer, wrappers) => {
                self.decode_serialized(serializer, wrappers, stored, target, scratch)
            }
        }
    }

    /// Decodes all of a stored chunk, and lends its elements to `then`.
    pub(super) fn with_decoded<E: From<CodecError>>(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        then: impl FnOnce(&mut Elements, &mut Scratch) -> Result<(), E>,
    ) -> Result<(), E> {
        self.check_limit()?;
        scratch.with_elements(self.chunk(), |chunk, scratch| {
            self.decode(
                stored,
                Target::whole(chunk, self.chunk()).map_err(CodecError::from)?,
                scratch,
            )?;
            then(chunk, scratch)
        })
    }

    /// Lends `then` the bytes of a stored chunk's fixed-size elements, at any alignment. Those that
    /// are stored as they lie in memory are not copied.
    pub(crate) fn with_items<E: From<CodecError>>(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        then: impl FnOnce(&[u8], &mut Scratch) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Codecs::Serialized(serializer, wrappers) = &self.0.codecs
            && let Serializer::Bytes(item) = &serializer.codec.step
            && bytes::plain_swap(item) == Some(Swap::None)
        {
            let size = serializer.produces.size();
            return unwrap(wrappers, size, stored, scratch, |items, scratch| {
                serializer.codec.blame(size.check(items.len() as u64))?;
                then(items, scratch)
            });
        }
        self.with_decoded(stored, scratch, |chunk, scratch| then(chunk.view().bytes(), scratch))
    }

    fn decode_rearranged(
        &self,
        step: &Named<Rearrangement>,
        rest: &Pipeline,
        stored: &[u8],
        mut target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let shape = self.chunk().shape();
        match &step.step {
            Rearrangement::Transpose(order) => {
                rest.decode(stored, target.transposed(order)?, scratch)
            }
            Rearrangement::Reshape => {
                rest.with_decoded(stored, scratch, |chunk, _| Ok(target.take_from(chunk, shape)?))
            }
            Rearrangement::Filter(filter) => {
                self.check_limit()?;
                rest.with_decoded(stored, scratch, |encoded, scratch| {
                    let encoded = encoded.view().bytes();
                    if let Some(memory) = target.memory_for(shape, self.all_elements()) {
                        return step.blame(filter.decode(encoded, memory, scratch));
                    }
                    scratch.with_elements(self.chunk(), |chunk, scratch| {
                        step.blame(filter.decode(encoded, chunk.bytes_mut(), scratch))?;
                        Ok(target.take_from(chunk, shape)?)
                    })
                })
            }
        }
    }

    fn decode_serialized(
        &self,
        serializer: &Encoding<Serializer>,
        wrappers: &[Wrapper],
        stored: &[u8],
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let (shape, size) = (self.chunk().shape(), serializer.produces.size());
        if !matches!(serializer.codec.step, Serializer::Sharding(_)) {
            self.check_limit()?;
        }
        if let (Serializer::Bytes(item), [first, others @ ..]) = (&serializer.codec.step, wrappers)
        {
            return unwrap(others, first.produces.size(), stored, scratch, |encoded, scratch| {
                self.decode_wrapped_items(item, first, encoded, target, scratch)
            });
        }
        unwrap(wrappers, size, stored, scratch, |encoded, scratch| {
            serializer.codec.blame(match &serializer.codec.step {
                Serializer::Bytes(item) => size.check(encoded.len() as u64).and_then(|()| {
                    bytes::decode(item, encoded, shape, self.all_elements(), target, scratch)
                }),
                Serializer::Sharding(sharding) => sharding.decode(encoded, target, scratch),
                Serializer::Vlen(codec) => self.decode_whole(codec, encoded, target, scratch),
                Serializer::Whole(codec) => self.decode_whole(&**codec, encoded, target, scratch),
            })
        })
    }

    /// Undoes `bytes` and the codec that follows it together, by the way that moves the least.
    fn decode_wrapped_items(
        &self,
        item: &StoredType,
        wrapper: &Wrapper,
        encoded: &[u8],
        mut target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let (shape, swap) = (self.chunk().shape(), bytes::plain_swap(item));
        // Where the buffer is laid out as the chunk is, the decompressor can write into it.
        if swap == Some(Swap::None)
            && let Some(memory) = target.memory_for(shape, self.all_elements())
        {
            return wrapper.decode(encoded, Output::fixed(memory), scratch).map(drop);
        }
        let slabs = Slabs::new(shape, item, SLAB_BYTES);
        if let Some(swap) = swap.filter(|_| !target.window().is_transposed())
            && wrapper.stream(encoded, &slabs, scratch, |stream| {
                stream.copy_to(target.reborrow(), &slabs, swap)
            })?
        {
            return Ok(());
        }
        scratch.with_buffer(|buffer, scratch| {
            let (span, width) = (target.window().span_in(shape)?, item.size().unwrap_or(0));
            let mut output = Output::growing(buffer, Size::Exact(slabs.chunk_size()));
            output.wanted = span.start * width..span.end * width;
            let wanted = output.wanted.clone();
            let items = &wrapper.decode(encoded, output, scratch)?[wanted];
            bytes::decode(item, items, shape, span, target, scratch)
        })
    }

    fn decode_whole(
        &self,
        codec: &dyn ArrayToBytes,
        encoded: &[u8],
        target: Target<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let shape = self.chunk().shape();
        self.deserialize(codec, encoded, scratch, |chunk| Ok(target.take_from(chunk, shape)?))
    }

    /// Lends `then` the elements that `codec` finds in `encoded`.
    pub(super) fn deserialize(
        &self,
        codec: &dyn ArrayToBytes,
        encoded: &[u8],
        scratch: &mut Scratch,
        then: impl FnOnce(&mut Elements) -> Result<(), CodecError>,
    ) -> Result<(), CodecError> {
        scratch.with_no_elements(self.chunk(), |chunk, scratch| {
            if self.chunk().data_type().size().is_some() {
                chunk.reset(self.chunk().element_count())?;
            }
            codec.decode(encoded, chunk, scratch)?;
            self.check_count(chunk)?;
            then(chunk)
        })
    }

    fn all_elements(&self) -> std::ops::Range<usize> {
        0..self.chunk().element_count() as usize
    }

    fn check_count(&self, chunk: &Elements) -> Result<(), CodecError> {
        let (expected, found) = (self.chunk().element_count(), chunk.view().len());
        if expected != found as u64 {
            return Err(CodecError::damaged(format_args!(
                "expected {expected} elements, found {found}"
            )));
        }
        Ok(())
    }
}

impl Wrapper {
    pub(super) fn decode<'a>(
        &self,
        input: &'a [u8],
        mut output: Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<&'a [u8], CodecError> {
        self.codec.blame(
            self.codec.step.decode(input, &mut output, scratch).and_then(|()| output.finish()),
        )
    }
}

/// Undoes `wrappers`, last to first, and lends the result, which has this `size`, to `then`.
pub(super) fn unwrap<E: From<CodecError>>(
    wrappers: &[Wrapper],
    size: Size,
    stored: &[u8],
    scratch: &mut Scratch,
    then: impl FnOnce(&[u8], &mut Scratch) -> Result<(), E>,
) -> Result<(), E> {
    let Some((last, earlier)) = wrappers.split_last() else { return then(stored, scratch) };
    let decoded_size = earlier.last().map_or(size, |previous| previous.produces.size());
    scratch.with_buffer(|buffer, scratch| {
        let decoded = last.decode(stored, Output::growing(buffer, decoded_size), scratch)?;
        unwrap(earlier, size, decoded, scratch, then)
    })
}
