//! The formats that a crate decodes as they are: deflate with no wrapper, Snappy and Brotli.

use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use crate::compress::checks::{self, StreamError};
use crate::{BytesToBytes, CodecError, Output, Scratch};

#[derive(Debug)]
pub(super) struct RawDeflate {
    pub(super) level: u32,
}

impl BytesToBytes for RawDeflate {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        output.read_from(DeflateEncoder::new(input, flate2::Compression::new(self.level)))
    }

    fn decode<'a>(
        &self,
        mut input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        output.read_from(DeflateDecoder::new(&mut input))?;
        Ok(checks::check_ended(input)?)
    }
}

#[derive(Debug)]
pub(super) struct Snappy;

impl BytesToBytes for Snappy {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let compress = |room: &mut [u8]| Ok(snap::raw::Encoder::new().compress(input, room).ok());
        checks::append_compressed(input, output, compress)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        /// Three bytes yield at most 64.
        const MAX_RATIO: u64 = 22;
        let corrupt = |error: snap::Error| StreamError::Corrupt(error.to_string().into());
        checks::check_not_empty(input)?;
        let len = snap::raw::decompress_len(input).map_err(corrupt)?;
        checks::check_claim(len as u64, input.len(), MAX_RATIO)?;
        let len = snap::raw::Decoder::new().decompress(input, output.spare(len)?);
        output.advance(len.map_err(corrupt)?);
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct Brotli;

impl BytesToBytes for Brotli {
    fn encode(&self, _: &[u8], _: &mut Output<'_>, _: &mut Scratch) -> Result<(), CodecError> {
        self.check_encodes()
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        // RFC 7932 forbids this opening, with which a stream could ask for a window of 1 GiB.
        if input[0] & 0x7F == 0x11 {
            return Err(CodecError::unsupported("Brotli's large windows are unsupported"));
        }
        CodecError::catch(|| output.read_from(brotli_decompressor::Decompressor::new(input, 4096)))
    }

    fn check_encodes(&self) -> Result<(), CodecError> {
        Err(CodecError::read_only("Brotli"))
    }
}
