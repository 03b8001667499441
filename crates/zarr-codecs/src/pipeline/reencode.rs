//! Decoding a chunk and encoding it again.

use super::decode::unwrap;
use super::encode::{Emit, hand_over, wrap};
use super::{Form, Named, Pipeline};
use crate::codec::{Rearrangement, Serializer};
use crate::{CodecError, ElementsRef, Scratch, Source, bytes};

impl Pipeline {
    /// Decodes a stored chunk and encodes it again, with the same result and checks as
    /// [`decode`](Self::decode) followed by [`encode`](Self::encode).
    ///
    /// It leaves out the steps that cancel, a transposition and a byte swap, and takes a shard one
    /// inner chunk at a time.
    pub fn reencode<R>(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        store: impl FnOnce(Option<&[u8]>) -> R,
    ) -> Result<R, CodecError> {
        hand_over(store, |emit| self.reencode_to(stored, scratch, emit))
    }

    fn reencode_to(
        &self,
        stored: &[u8],
        scratch: &mut Scratch,
        emit: Emit<'_>,
    ) -> Result<(), CodecError> {
        let keep = !self.0.omits_fill;
        match &self.0.form {
            Form::Rearranged(Named { step: Rearrangement::Transpose(_), .. }, rest) => {
                return rest.reencode_to(stored, scratch, emit);
            }
            Form::Serialized(serializer, wrappers) => match &serializer.codec.step {
                Serializer::Sharding(sharding) => {
                    return unwrap(
                        wrappers,
                        serializer.produces.size(),
                        stored,
                        scratch,
                        |shard, scratch| {
                            sharding.reencode(shard, scratch, &mut |shard, scratch| {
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
                        let mut fill =
                            smallvec::SmallVec::<[u8; 16]>::from(self.chunk().fill().bytes());
                        item.to_stored(self.chunk().fill().bytes(), &mut fill);
                        let is_wanted =
                            keep || !ElementsRef::fixed(items, fill.len()).are_all(&fill);
                        if is_wanted { wrap(wrappers, items, scratch, emit) } else { Ok(()) }
                    });
                }
                _ => {}
            },
            Form::Rearranged(..) => {}
        }
        self.with_decoded(stored, scratch, |chunk, scratch| {
            self.encode_to(None, &Source::whole(chunk.view(), self.chunk())?, keep, scratch, emit)
        })
    }
}
