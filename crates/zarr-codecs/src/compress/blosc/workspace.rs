//! What a worker keeps between Blosc chunks: buffers for one block, and the inner compressors.

use super::{Compressor, blosclz};
use crate::compress::checks::StreamError;
use crate::compress::deflate::{Wrapper, libdeflate};
use crate::compress::lz4::block::{self as lz4, Search};
use crate::compress::zstd;
use crate::{CodecError, zeroed_vec};

#[derive(Default)]
pub(crate) struct Workspace {
    pub(super) shuffled: Buffer,
    /// The planes that lie between a block and its rows of bits.
    pub(super) planes: Buffer,
    pub(super) inner: StreamCompressors,
}

/// Memory that only grows.
#[derive(Default)]
pub(super) struct Buffer(Vec<u8>);

impl Buffer {
    /// `len` bytes of no particular value, starting on a cache line so that no vector straddles two.
    pub(super) fn get(&mut self, len: usize) -> Result<&mut [u8], StreamError> {
        const LINE: usize = 64;
        if self.0.len() < len + LINE {
            self.0 = zeroed_vec(len + LINE).map_err(|_| StreamError::NoMemory)?;
        }
        let start = self.0.as_ptr().addr().wrapping_neg() % LINE;
        Ok(&mut self.0[start..start + len])
    }
}

/// The compressors of single streams.
#[derive(Default)]
pub(super) struct StreamCompressors {
    blosclz: blosclz::Encoder,
    snappy: Option<(Box<snap::raw::Encoder>, Buffer)>,
    zlib: libdeflate::Contexts,
    zstd: zstd::frames::Contexts,
}

impl StreamCompressors {
    /// The length of the stream, if it fits in `room`. Levels, from 1 to 9, mean what they do in c-blosc.
    pub(super) fn compress(
        &mut self,
        compressor: Compressor,
        level: u8,
        input: &[u8],
        room: &mut [u8],
    ) -> Result<Option<usize>, StreamError> {
        let wide_level = i32::from(level);
        Ok(match compressor {
            Compressor::BloscLz => self.blosclz.compress(input, room),
            Compressor::Lz4 => {
                lz4::compress(Search::Fast { acceleration: 10 - wide_level }, input, room)
            }
            Compressor::Lz4Hc => lz4::compress(Search::Thorough { level: wide_level }, input, room),
            Compressor::Zlib => self.zlib.compress(Wrapper::Zlib, level, input, room)?,
            Compressor::Zstd => {
                let level = if level == 9 { *zstd::LEVELS.end() } else { 2 * wide_level - 1 };
                self.zstd.compress(zstd::Zstd { level, checksum: false }, input, room)?
            }
            Compressor::Snappy => {
                // This encoder insists on room for its worst case.
                let (encoder, buffer) = self.snappy.get_or_insert_with(|| {
                    (Box::new(snap::raw::Encoder::new()), Buffer::default())
                });
                let stream = buffer.get(snap::raw::max_compress_len(input.len()))?;
                let len = encoder.compress(input, stream).ok().filter(|len| *len <= room.len());
                len.inspect(|&len| room[..len].copy_from_slice(&stream[..len]))
            }
        })
    }

    /// Fills `output` exactly, or fails.
    pub(super) fn decompress(
        &mut self,
        compressor: Compressor,
        stream: &[u8],
        output: &mut [u8],
    ) -> Result<(), CodecError> {
        let len = output.len();
        let fills = |result| match result {
            Err(StreamError::NoMemory) => Err(StreamError::NoMemory),
            other => Ok(other.is_ok_and(|written: usize| written == len)),
        };
        let sound = match compressor {
            Compressor::BloscLz => blosclz::decompress(stream, output).is_some(),
            Compressor::Lz4 | Compressor::Lz4Hc => lz4::decompress(stream, output).is_some(),
            Compressor::Snappy => snap::raw::Decoder::new()
                .decompress(stream, output)
                .is_ok_and(|written| written == len),
            Compressor::Zlib => {
                fills(self.zlib.decompress(Wrapper::Zlib, stream, output).map(|(len, _)| len))?
            }
            Compressor::Zstd => fills(self.zstd.decompress(stream, output))?,
        };
        if sound {
            return Ok(());
        }
        Err(CodecError::damaged(format!(
            "a block's {} stream does not decode to its {len} bytes",
            compressor.name()
        )))
    }
}

/// The most bytes that one stored byte can yield.
pub(super) fn max_ratio(compressor: Compressor) -> u64 {
    match compressor {
        Compressor::BloscLz | Compressor::Lz4 | Compressor::Lz4Hc | Compressor::Snappy => {
            lz4::MAX_RATIO
        }
        Compressor::Zlib => libdeflate::MAX_RATIO,
        Compressor::Zstd => zstd::frames::MAX_RATIO,
    }
}
