//! Deflating and inflating chunks: with libdeflate where it is built in and the size is known, and
//! otherwise as a stream, in Rust.

use flate2::bufread;

#[cfg(feature = "libdeflate")]
use super::libdeflate::{Contexts, MAX_RATIO};
use super::{Deflate, Wrapper};
use crate::compress::checks;
use crate::{BytesToBytes, CodecError, Output, Scratch, rules};

const SEVERAL_MEMBERS: &str = "the gzip stream has several members";

impl BytesToBytes for Deflate {
    #[cfg(feature = "libdeflate")]
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let contexts = scratch.context::<Contexts>();
        checks::append_compressed(input, output, |room| {
            contexts.compress(self.wrapper, self.level, input, room)
        })
    }

    #[cfg(not(feature = "libdeflate"))]
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        // Level 1 of zlib-rs stores up to half as much again as zlib's, which its level 2 matches.
        let level = flate2::Compression::new(if self.level == 1 { 2 } else { self.level.into() });
        match self.wrapper {
            Wrapper::Gzip => output.read_from(bufread::GzEncoder::new(input, level)),
            Wrapper::Zlib => output.read_from(bufread::ZlibEncoder::new(input, level)),
        }
    }

    fn decode<'a>(
        &self,
        mut input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        #[cfg(feature = "libdeflate")]
        if output.size().exact().is_some() {
            let room = output.spare(checks::most_decoded(input, MAX_RATIO, output))?;
            let (len, has_several) =
                scratch.context::<Contexts>().decompress(self.wrapper, input, room)?;
            if has_several {
                scratch.advise(&rules::GZIP_SEVERAL_MEMBERS, SEVERAL_MEMBERS);
            }
            output.advance(len);
            return Ok(());
        }
        loop {
            match self.wrapper {
                Wrapper::Gzip => output.read_from(bufread::GzDecoder::new(&mut input))?,
                Wrapper::Zlib => output.read_from(bufread::ZlibDecoder::new(&mut input))?,
            }
            if !self.wrapper.continues(input)? {
                return Ok(());
            }
            scratch.advise(&rules::GZIP_SEVERAL_MEMBERS, SEVERAL_MEMBERS);
        }
    }
}
