//! Encoding a chunk, or a change to part of one.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#encoding-procedure>

use super::{Codecs, Encoding, Named, Pipeline, Rearrangement, Serializer, Shards, bytes};
use crate::{ArrayToBytes, BytesToBytes, CodecError, ElementsRef, Output, Scratch};
use crate::{Source, Target};

/// Takes encoded bytes while the buffers that hold them are still lent.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(&[u8], &mut Scratch) -> Result<(), CodecError>;

impl Pipeline {
    /// Fails if one of the codecs only decodes.
    pub fn check_encodes(&self) -> Result<(), CodecError> {
        let (serializer, wrappers) = match &self.0.codecs {
            Codecs::Rearranged(_, rest) => return rest.check_encodes(),
            Codecs::Serialized(serializer, wrappers) => (&serializer.codec, wrappers),
        };
        match &serializer.step {
            Serializer::Sharding(sharding) => sharding.inner.check_encodes()?,
            Serializer::Whole(codec) => serializer.blame(codec.check_encodes())?,
            Serializer::Bytes(_) | Serializer::Vlen(_) => {}
        }
        wrappers.iter().try_for_each(|it| it.codec.blame(it.codec.step.check_encodes()))
    }

    /// Encodes a chunk that is `old` with the changes in `source`, and lends the result to `store`.
    ///
    /// `old` is the chunk as now stored, or `None` if it is missing. It is not looked at if the
    /// source [is complete](Source::is_complete). `store` gets `None` for a chunk that holds only
    /// the fill value, which should then be deleted.
    pub fn encode<R>(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        scratch: &mut Scratch,
        store: impl FnOnce(Option<&[u8]>) -> R,
    ) -> Result<R, CodecError> {
        self.check_encodes()?;
        source.check_fits(self.chunk())?;
        let old = old.filter(|_| !source.is_complete());
        let keep = source.stores_empty_chunks() || !self.0.omits_fill;
        hand_over(store, |emit| self.encode_to(old, source, keep, scratch, emit))
    }

    /// As [`encode`](Self::encode), but a chunk that holds only the fill value is encoded too, for a
    /// store that cannot safely delete it.
    pub fn encode_always<R>(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        scratch: &mut Scratch,
        store: impl FnOnce(Option<&[u8]>) -> R,
    ) -> Result<R, CodecError> {
        self.check_encodes()?;
        source.check_fits(self.chunk())?;
        let old = old.filter(|_| !source.is_complete());
        hand_over(store, |emit| self.encode_to(old, source, true, scratch, emit))
    }

    /// As [`encode`](Self::encode), or with `keeps_empty` as [`encode_always`](Self::encode_always),
    /// for a store that keeps what it is given. A shard is put together in the vector itself.
    pub fn encode_to_vec(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        keeps_empty: bool,
        scratch: &mut Scratch,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        source.check_fits(self.chunk())?;
        let old = old.filter(|_| !source.is_complete());
        let keep = keeps_empty || source.stores_empty_chunks() || !self.0.omits_fill;
        match (&self.0.codecs, self.shards()) {
            (Codecs::Rearranged(Named { step: Rearrangement::Transpose(order), .. }, rest), _) => {
                rest.encode_to_vec(old, &source.transposed(order)?, keep, scratch)
            }
            (_, Some(Shards(sharding))) => {
                sharding.join_to_vec(sharding.encode_chunks(old, source, scratch)?, keep, scratch)
            }
            _ => hand_over(copied, |emit| self.encode_to(old, source, keep, scratch, emit))?,
        }
    }

    /// Emits nothing for a chunk that holds only the fill value, unless told to `keep` it.
    pub(crate) fn encode_to(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        keep: bool,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let (serializer, wrappers) = match &self.0.codecs {
            Codecs::Rearranged(step, rest) => {
                return self.encode_rearranged(step, rest, old, source, keep, scratch, emit);
            }
            Codecs::Serialized(serializer, wrappers) => (serializer, wrappers),
        };
        if self.encode_rows(source, scratch, emit)? {
            return Ok(());
        }
        let emit: Emit<'_> = &mut |serialized, scratch| wrap(wrappers, serialized, scratch, emit);
        let encode_whole = |codec: &dyn ArrayToBytes, scratch: &mut Scratch, emit: Emit<'_>| {
            self.assemble(old, source, keep, scratch, |chunk, scratch| {
                scratch.with_buffer(|buffer, scratch| {
                    let mut output = Output::unbounded(buffer);
                    serializer.codec.blame(codec.encode(chunk, &mut output, scratch))?;
                    emit(output.written(), scratch)
                })
            })
        };
        match &serializer.codec.step {
            Serializer::Bytes(item) => {
                self.assemble(old, source, keep, scratch, |chunk, scratch| {
                    bytes::encode(
                        item,
                        chunk.bytes(),
                        serializer.produces.size().max(),
                        scratch,
                        emit,
                    )
                })
            }
            Serializer::Vlen(codec) => encode_whole(codec, scratch, emit),
            Serializer::Whole(codec) => encode_whole(&**codec, scratch, emit),
            Serializer::Sharding(sharding) => {
                let mut encode = |old: Option<&[u8]>, scratch: &mut Scratch| {
                    sharding.join(
                        sharding.encode_chunks(old, source, scratch)?,
                        keep,
                        scratch,
                        emit,
                    )
                };
                let Some(old) = old else { return encode(None, scratch) };
                let size = serializer.produces.size();
                super::decode::unwrap(wrappers, size, old, scratch, |old, it| encode(Some(old), it))
            }
        }
    }

    #[expect(clippy::too_many_arguments, reason = "those of `encode_to`, and the link's two parts")]
    fn encode_rearranged(
        &self,
        step: &Named<Rearrangement>,
        rest: &Pipeline,
        old: Option<&[u8]>,
        source: &Source<'_>,
        keep: bool,
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        // A filter may turn other values into the fill value, so from here on the chunk is kept.
        let mut pass_on = |chunk: ElementsRef<'_>, scratch: &mut Scratch| {
            let whole =
                Source::whole(chunk, rest.chunk())?.with_empty_chunks(source.stores_empty_chunks());
            rest.encode_to(None, &whole, true, scratch, emit)
        };
        match &step.step {
            Rearrangement::Transpose(order) => {
                rest.encode_to(old, &source.transposed(order)?, keep, scratch, emit)
            }
            Rearrangement::Reshape => self.assemble(old, source, keep, scratch, pass_on),
            Rearrangement::Filter(filter) => {
                self.assemble(old, source, keep, scratch, |chunk, scratch| {
                    rest.check_limit()?;
                    scratch.with_elements(rest.chunk(), |encoded, scratch| {
                        step.blame(filter.encode(chunk.bytes(), encoded.bytes_mut(), scratch))?;
                        pass_on(encoded.view(), scratch)
                    })
                })
            }
        }
    }

    /// Puts the whole new chunk together, and lends it to `then` if it is to be stored.
    fn assemble(
        &self,
        old: Option<&[u8]>,
        source: &Source<'_>,
        keep: bool,
        scratch: &mut Scratch,
        then: impl FnOnce(ElementsRef<'_>, &mut Scratch) -> Result<(), CodecError>,
    ) -> Result<(), CodecError> {
        self.check_limit()?;
        let spec = self.chunk();
        let finish = |chunk: ElementsRef<'_>, scratch: &mut Scratch| {
            if keep || !chunk.are_all(spec.fill_value().bytes()) {
                then(chunk, scratch)
            } else {
                Ok(())
            }
        };
        if let Some(chunk) = source.as_chunk(spec.shape()) {
            return finish(chunk, scratch);
        }
        scratch.with_elements(spec, |chunk, scratch| {
            if !source.covers(spec.shape()) {
                let target = Target::whole(chunk, spec)?;
                match old {
                    Some(old) => self.decode(old, target, scratch)?,
                    None => target.fill(spec.fill_value())?,
                }
            }
            source.copy_to(chunk, spec.shape())?;
            finish(chunk.view(), scratch)
        })
    }
}

/// Calls `store` once: with what `encode` emits, or with `None` if it emits nothing.
pub(crate) fn hand_over<R>(
    store: impl FnOnce(Option<&[u8]>) -> R,
    encode: impl FnOnce(Emit<'_>) -> Result<(), CodecError>,
) -> Result<R, CodecError> {
    let (mut store, mut result) = (Some(store), None);
    encode(&mut |encoded, _| {
        result = store.take().map(|store| store(Some(encoded)));
        Ok(())
    })?;
    Ok(result.or_else(|| store.map(|store| store(None))).expect("a chunk is emitted at most once"))
}

pub(super) fn copied(chunk: Option<&[u8]>) -> Result<Option<Vec<u8>>, CodecError> {
    Ok(chunk.map(zarr_buffer::copy_of).transpose()?)
}

/// Applies `wrappers`, first to last.
pub(super) fn wrap(
    wrappers: &[Encoding<Box<dyn BytesToBytes>>],
    input: &[u8],
    scratch: &mut Scratch,
    emit: Emit<'_>,
) -> Result<(), CodecError> {
    let Some((Encoding { codec, .. }, later)) = wrappers.split_first() else {
        return emit(input, scratch);
    };
    scratch.with_buffer(|buffer, scratch| {
        let mut output = Output::unbounded(buffer);
        codec.blame(codec.step.encode(input, &mut output, scratch))?;
        wrap(later, output.written(), scratch, emit)
    })
}
