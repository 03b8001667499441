//! Decoding a chunk and encoding it again.

use zarr_dtype::StoredType;

use super::decode::unwrap;
use super::encode::{Emit, copied, hand_over, wrap};
use super::plan::Seekable;
use super::{Codecs, Named, Pipeline, Rearrangement, Serializer, Shards, bytes};
use crate::{CodecError, ElementsRef, Scratch, Source};

impl Pipeline {
    /// Decodes a stored chunk and encodes it again, with the same result and checks as
    /// [`decode`](Self::decode) followed by [`encode`](Self::encode).
    ///
    /// It leaves out the steps that cancel, a transposition, a byte swap and the packing of strings,
    /// and takes a shard one inner chunk at a time.
    pub fn reencode<R>(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        store: impl FnOnce(Option<&[u8]>) -> R,
    ) -> Result<R, CodecError> {
        hand_over(store, |emit| self.reencode_to(stored, scratch, emit))
    }

    /// As [`reencode`](Self::reencode), for a store that keeps what it is given.
    pub fn reencode_to_vec(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
    ) -> Result<Option<Vec<u8>>, CodecError> {
        let Some(Shards(sharding)) = self.shards() else {
            return self.reencode(stored, scratch, copied)?;
        };
        sharding.join_to_vec(sharding.reencode_chunks(stored, scratch)?, false, scratch)
    }

    /// Whether a stored chunk of `size` bytes that starts with `head` is known to be sound, and to
    /// come out of [`reencode`](Self::reencode) as it went in. That can be told of uncompressed chunks.
    pub fn survives_reencoding(&self, size: u64, head: &[u8]) -> bool {
        match self.seekable() {
            Seekable::Transposed(_, rest) => rest.survives_reencoding(size, head),
            Seekable::Bytes(_, item) if bytes::plain_swap(item).is_some() => {
                let items = &head[..head.len() - head.len() % item.size().unwrap_or(1).max(1)];
                self.encoded_size().exact() == Some(size)
                    && !(self.0.omits_fill && self.are_all_fill(item, items))
            }
            _ => false,
        }
    }

    fn reencode_to(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let keep = !self.0.omits_fill;
        match &self.0.codecs {
            Codecs::Rearranged(Named { step: Rearrangement::Transpose(_), .. }, rest) => {
                return rest.reencode_to(stored, scratch, emit);
            }
            Codecs::Serialized(serializer, wrappers) => match &serializer.codec.step {
                Serializer::Sharding(sharding) => {
                    return unwrap(
                        wrappers,
                        serializer.produces.size(),
                        stored,
                        scratch,
                        |shard, scratch| {
                            let chunks = sharding.reencode_chunks(shard, scratch)?;
                            sharding.join(chunks, false, scratch, &mut |shard, scratch| {
                                wrap(wrappers, shard, scratch, emit)
                            })
                        },
                    );
                }
                Serializer::Bytes(item) if bytes::plain_swap(item).is_some() => {
                    self.check_limit()?;
                    let size = serializer.produces.size();
                    return unwrap(wrappers, size, stored, scratch, |items, scratch| {
                        serializer.codec.blame(size.check(items.len() as u64))?;
                        let is_wanted = keep || !self.are_all_fill(item, items);
                        if is_wanted { wrap(wrappers, items, scratch, emit) } else { Ok(()) }
                    });
                }
                Serializer::Vlen(vlen) => {
                    self.check_limit()?;
                    let (size, fill) =
                        (serializer.produces.size(), self.chunk().fill_value().bytes());
                    return unwrap(wrappers, size, stored, scratch, |packed, scratch| {
                        let is_fill = scratch.with_buffer(|slots, _| {
                            vlen.unpack(packed, slots).map(|elements| elements.are_all(fill))
                        });
                        let is_wanted = !serializer.codec.blame(is_fill)? || keep;
                        if is_wanted { wrap(wrappers, packed, scratch, emit) } else { Ok(()) }
                    });
                }
                _ => {}
            },
            Codecs::Rearranged(..) => {}
        }
        self.with_decoded(stored, scratch, |chunk, scratch| {
            self.encode_to(None, &Source::whole(chunk.view(), self.chunk())?, keep, scratch, emit)
        })
    }

    /// Whether the stored `items` all have the fill value.
    fn are_all_fill(&self, item: &StoredType, items: &[u8]) -> bool {
        let mut fill = smallvec::SmallVec::<[u8; 16]>::from(self.chunk().fill_value().bytes());
        item.to_stored(self.chunk().fill_value().bytes(), &mut fill);
        ElementsRef::from_bytes(items, item.data_type()).is_ok_and(|items| items.are_all(&fill))
    }
}
