//! Decompressing within a limit.

use std::io::{self, Read};

use zarr_store::{Error, ErrorKind, Result};

use crate::common::{damaged, too_large};

/// A reader of what `bytes` decompress to, if they start as a compressed file does.
pub(crate) fn decompressor(bytes: &[u8]) -> Option<Result<Box<dyn Read + '_>>> {
    let needs = |feature: &str| {
        let message = format!("its compression needs the Cargo feature `{feature}`");
        Err(Error::new(ErrorKind::Unsupported, "", message))
    };
    #[allow(unreachable_patterns)]
    Some(match bytes {
        [0x1f, 0x8b, ..] => Ok(Box::new(flate2::bufread::MultiGzDecoder::new(bytes))),
        #[cfg(feature = "zstd")]
        [0x28, 0xb5, 0x2f, 0xfd, ..] => match zstd::Decoder::with_buffer(bytes) {
            Ok(decoder) => Ok(Box::new(decoder)),
            Err(error) => Err(Error::io("", "decompress it", error)),
        },
        #[cfg(feature = "bz2")]
        [b'B', b'Z', b'h', ..] => Ok(Box::new(bzip2::bufread::MultiBzDecoder::new(bytes))),
        #[cfg(feature = "lzma")]
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Ok(Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(bytes)))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => needs("zstd"),
        [b'B', b'Z', b'h', ..] => needs("bz2"),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => needs("lzma"),
        _ => return None,
    })
}

/// Adds all that `reader` gives to `into`, unless that is over `limit` bytes.
pub(crate) fn read_within(reader: impl Read, limit: u64, into: &mut Vec<u8>) -> Result<()> {
    match reader.take(limit.saturating_add(1)).read_to_end(into) {
        Ok(length) if length as u64 <= limit => Ok(()),
        Ok(_) => Err(too_large("", format!("it decompresses past the limit of {limit} bytes"))),
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
            Err(Error::io("", "decompress it", error))
        }
        Err(error) => Err(damaged("", format!("it does not decompress: {error}"))),
    }
}
