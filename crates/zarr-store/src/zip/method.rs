//! The compression methods that can be read. Section numbers are those of PKWARE's APPNOTE.TXT.

use std::io::{self, BufRead, Read};

use rawzip::CompressionMethod;

use crate::{Error, ErrorKind, Result};

/// Deflate's best case is a match of 258 bytes in two bits.
pub(super) const BEST_DEFLATE_RATIO: u64 = 1032;

/// Gives the reader of an entry's contents, from its stored bytes and its declared size.
type Open = fn(Box<dyn BufRead>, u64) -> io::Result<Box<dyn Read>>;

pub(super) struct Decompressor {
    /// No stream gives more bytes than this for each of its own.
    pub(super) best_ratio: u64,
    pub(super) open: Open,
}

impl Decompressor {
    pub(super) fn of(key: &str, method: CompressionMethod) -> Result<Self> {
        let (best_ratio, open): (_, Open) = match method {
            CompressionMethod::DEFLATE => (BEST_DEFLATE_RATIO, |raw, _| {
                Ok(Box::new(flate2::bufread::DeflateDecoder::new(raw)))
            }),
            // A match of 64 KiB takes 18 bits.
            CompressionMethod::DEFLATE64 => {
                (1 << 15, |raw, _| Ok(Box::new(deflate64::Deflate64Decoder::with_buffer(raw))))
            }
            // A block of 46 MB takes some 20 bytes.
            #[cfg(feature = "bz2")]
            CompressionMethod::BZIP2 => {
                (1 << 22, |raw, _| Ok(Box::new(bzip2::bufread::MultiBzDecoder::new(raw))))
            }
            // A match of 273 bytes takes a third of a bit.
            #[cfg(feature = "lzma")]
            CompressionMethod::LZMA => (1 << 13, open_lzma),
            // A block of 128 KiB takes four bytes. The decoder refuses a window of over 128 MiB.
            #[cfg(feature = "zstd")]
            CompressionMethod::ZSTD | CompressionMethod::ZSTD_DEPRECATED => {
                (1 << 15, |raw, _| Ok(Box::new(zstd::Decoder::with_buffer(raw)?)))
            }
            _ => return Err(unsupported(key, method)),
        };
        Ok(Self { best_ratio, open })
    }
}

fn unsupported(key: &str, method: CompressionMethod) -> Error {
    let reason = match method {
        CompressionMethod::BZIP2 => "needs the Cargo feature `bz2`",
        CompressionMethod::LZMA => "needs the Cargo feature `lzma`",
        CompressionMethod::ZSTD | CompressionMethod::ZSTD_DEPRECATED => {
            "needs the Cargo feature `zstd`"
        }
        _ => "cannot be read; those that can are Deflate, Deflate64, bzip2, LZMA and Zstandard",
    };
    let message = format!("the zip entry uses compression method {method}, which {reason}");
    Error::new(ErrorKind::Unsupported, key, message)
}

/// Turns the entry's header (5.8.8) into that of a `.lzma` file. Since that has the size, the stream
/// may end with a marker or without.
#[cfg(feature = "lzma")]
fn open_lzma(mut raw: Box<dyn BufRead>, size: u64) -> io::Result<Box<dyn Read>> {
    let mut header = [0; 9];
    raw.read_exact(&mut header)?;
    let [_, _, 5, 0, properties, dictionary @ ..] = header else {
        return Err(io::Error::other("the entry's LZMA properties are not 5 bytes long"));
    };
    // No match reaches further back than the entry is long.
    let dictionary = u32::from_le_bytes(dictionary).min(size.try_into().unwrap_or(u32::MAX));
    let header = [&[properties][..], &dictionary.to_le_bytes(), &size.to_le_bytes()].concat();
    let decoder = liblzma::stream::Stream::new_lzma_decoder(u64::MAX)?;
    let stream = io::Cursor::new(header).chain(raw);
    Ok(Box::new(liblzma::bufread::XzDecoder::new_stream(stream, decoder)))
}
