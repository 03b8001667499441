//! `imagecodecs_blosc2`. Blosc 2 reads the chunks of Blosc 1, so those are what is written.

use crate::compress::blosc::version_2;
use crate::{BytesToBytes, CodecError, Output, Scratch};

#[derive(Debug)]
pub(super) struct Blosc2 {
    pub(super) version_1: Box<dyn BytesToBytes>,
}

impl BytesToBytes for Blosc2 {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.version_1.encode(input, output, scratch)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        match version_2::Chunk::parse(input)? {
            Some(chunk) => chunk.decode(output, scratch),
            None => self.version_1.decode(input, output, scratch),
        }
    }
}
