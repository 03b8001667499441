//! LZW and PackBits, as in sections 13 and 9 of TIFF 6.0.

use std::io::{self, Read};

use weezl::{BitOrder, LzwStatus, decode, encode};

use crate::compress::checks::{self, StreamError};
use crate::{BytesToBytes, CodecError, Output, Scratch};

#[derive(Debug)]
pub(super) struct Lzw;

impl BytesToBytes for Lzw {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let mut encoder = encode::Encoder::with_tiff_size_switch(BitOrder::Msb, 8);
        output.extend(&encoder.encode(input).map_err(CodecError::unrepresentable)?)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        checks::check_not_empty(input)?;
        // The first code clears the table. Before TIFF 6.0, codes began with their lowest bit.
        let decoder = match input {
            [0x80, ..0x80, ..] => decode::Decoder::with_tiff_size_switch(BitOrder::Msb, 8),
            [0, second, ..] if second & 1 == 1 => decode::Decoder::new(BitOrder::Lsb, 8),
            _ => return Err(StreamError::Corrupt("it does not open as LZW does".into()).into()),
        };
        CodecError::catch(|| output.read_from(LzwReader { decoder, input }))
    }
}

/// It ends with its input, since some writers leave out the code for the end.
struct LzwReader<'a> {
    decoder: decode::Decoder,
    input: &'a [u8],
}

impl Read for LzwReader<'_> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        loop {
            let step = self.decoder.decode_bytes(self.input, room);
            self.input = &self.input[step.consumed_in..];
            let goes_on = matches!(step.status.map_err(io::Error::other)?, LzwStatus::Ok);
            if step.consumed_out > 0 || !goes_on {
                return Ok(step.consumed_out);
            }
        }
    }
}

/// A signed byte `n` stands before `n + 1` literals, or before one byte to be given `1 - n` times.
#[derive(Debug)]
pub(super) struct PackBits;

impl BytesToBytes for PackBits {
    fn encode<'a>(
        &self,
        mut input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        while let Some(&first) = input.first() {
            let next = &input[..input.len().min(128)];
            let len = match next.windows(3).position(|it| it[0] == it[1] && it[1] == it[2]) {
                Some(0) => {
                    let len = next.iter().take_while(|byte| **byte == first).count();
                    output.extend(&[(257 - len) as u8, first])?;
                    len
                }
                run => {
                    let len = run.unwrap_or(next.len());
                    output.extend(&[(len - 1) as u8])?;
                    output.extend(&next[..len])?;
                    len
                }
            };
            input = &input[len..];
        }
        Ok(())
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        const MAX_RATIO: u64 = 64;
        checks::check_not_empty(input)?;
        let len = unpack(input, output.spare(checks::most_decoded(input, MAX_RATIO, output))?)?;
        output.advance(len);
        Ok(())
    }
}

fn unpack(mut input: &[u8], mut room: &mut [u8]) -> Result<usize, StreamError> {
    let (capacity, cut_short) = (room.len(), || StreamError::Corrupt("it is cut short".into()));
    while let Some(&opening) = input.split_off_first() {
        match usize::from(opening) {
            // DICOM pads a stream to an even length.
            0 if input.is_empty() => {}
            128 => {}
            last @ ..128 => {
                let literals = input.split_off(..=last).ok_or_else(cut_short)?;
                room.split_off_mut(..=last).ok_or(StreamError::TooLong)?.copy_from_slice(literals);
            }
            negative => {
                let byte = *input.split_off_first().ok_or_else(cut_short)?;
                room.split_off_mut(..257 - negative).ok_or(StreamError::TooLong)?.fill(byte);
            }
        }
    }
    Ok(capacity - room.len())
}
