//! Checking that stored bytes are a whole chunk, with as little decoding as will tell.

use super::decode::Wrapper;
use super::plan::Seekable;
use super::{Codecs, Encoding, Pipeline, Serializer};
use crate::{CodecError, CodecErrorKind, Output, Scratch};

impl Pipeline {
    /// Checks that `stored` is a whole chunk, and not something else or only its start.
    ///
    /// This goes by lengths, checksum codecs, a shard's index and each codec's
    /// [framing](crate::BytesToBytes::check_framing), and decodes only where a codec has none. So,
    /// unlike [`verify`](Self::verify), it may pass a stream that is damaged within. It also passes
    /// a form of chunk that this library does not decode.
    pub fn check(&self, stored: &[u8], scratch: &mut Scratch) -> Result<(), CodecError> {
        let checked = match &self.0.codecs {
            Codecs::Rearranged(_, rest) => rest.check(stored, scratch),
            Codecs::Serialized(serializer, wrappers) => {
                self.check_wrapped(serializer, wrappers, stored, scratch)
            }
        };
        match checked {
            Err(error) if error.kind() == CodecErrorKind::Unsupported => Ok(()),
            checked => checked,
        }
    }

    /// Checks what can be told of a stored chunk from its `size` alone, and says whether that is all
    /// that [`check`](Self::check) would look at, as it is of an uncompressed chunk.
    pub fn check_size(&self, size: u64) -> Result<bool, CodecError> {
        match self.seekable() {
            Seekable::Transposed(_, rest) => rest.check_size(size),
            Seekable::Bytes(serializer, _) => {
                serializer.codec.blame(serializer.produces.size().check(size)).map(|()| true)
            }
            Seekable::Shard(sharding) => sharding.index.range(size).map(|_| false),
            Seekable::No => self.check_stored_size(size).map(|()| false),
        }
    }

    fn check_wrapped(
        &self,
        serializer: &Encoding<Serializer>,
        wrappers: &[Wrapper],
        stored: &[u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let Some((last, earlier)) = wrappers.split_last() else {
            return serializer.codec.blame(self.check_serialized(serializer, stored, scratch));
        };
        let size = earlier.last().map_or(&serializer.produces, |it| &it.produces).size();
        if last.codec.blame(last.codec.step.check_framing(stored, size))? {
            return Ok(());
        }
        if !matches!(serializer.codec.step, Serializer::Sharding(_)) {
            self.check_limit()?;
        }
        scratch.with_buffer(|buffer, scratch| {
            let decoded = last.decode(stored, Output::growing(buffer, size), scratch)?;
            self.check_wrapped(serializer, earlier, decoded, scratch)
        })
    }

    fn check_serialized(
        &self,
        serializer: &Encoding<Serializer>,
        encoded: &[u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        match &serializer.codec.step {
            Serializer::Bytes(_) => serializer.produces.size().check(encoded.len() as u64),
            Serializer::Sharding(sharding) => sharding.check(encoded, scratch),
            Serializer::Vlen(vlen) => {
                scratch.with_buffer(|slots, _| vlen.unpack(encoded, slots).map(drop))
            }
            Serializer::Whole(codec) if codec.check_framing(encoded)? => Ok(()),
            Serializer::Whole(codec) => {
                self.check_limit()?;
                self.deserialize(&**codec, encoded, scratch, |_| Ok(()))
            }
        }
    }
}
