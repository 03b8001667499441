//! Deflate on whole buffers with libdeflate, which is about twice as fast as a streaming library.
//!
//! This calls the C functions because their safe wrapper does not tell how much input a stream took,
//! without which neither a second gzip member nor trailing garbage can be found.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use libdeflate_sys as sys;

use super::Wrapper;
use crate::compress::checks::StreamError;

/// A byte of a stream yields at most this many: two bits can stand for 258 bytes.
pub(crate) const MAX_RATIO: u64 = 1032;

/// A worker's compressors and decompressor, each made when it is first needed.
#[derive(Default)]
pub(crate) struct Contexts {
    /// By level.
    compressors: [Option<Compressor>; 10],
    decompressor: Option<Decompressor>,
}

impl Contexts {
    /// The length of the stream, if it fits in `room`.
    pub(super) fn compress_at(
        &mut self,
        level: u8,
        wrapper: Wrapper,
        input: &[u8],
        room: &mut [u8],
    ) -> Result<Option<usize>, StreamError> {
        let compressor = match &mut self.compressors[usize::from(level)] {
            Some(compressor) => compressor,
            slot => slot.insert(Compressor::new(level).ok_or(StreamError::NoMemory)?),
        };
        let compress = match wrapper {
            Wrapper::Gzip => sys::libdeflate_gzip_compress,
            Wrapper::Zlib => sys::libdeflate_zlib_compress,
        };
        // SAFETY: the compressor is live and ours alone, and each pointer comes with its slice's length.
        let written = unsafe {
            compress(
                compressor.0.as_ptr(),
                input.as_ptr().cast(),
                input.len(),
                room.as_mut_ptr().cast(),
                room.len(),
            )
        };
        Ok((written > 0).then_some(written))
    }

    /// Decodes all of `input`, which is one zlib stream or any number of gzip members. Returns the
    /// length, and whether there were several members.
    pub(crate) fn decompress(
        &mut self,
        wrapper: Wrapper,
        mut input: &[u8],
        room: &mut [u8],
    ) -> Result<(usize, bool), StreamError> {
        let decompressor = match &mut self.decompressor {
            Some(decompressor) => decompressor,
            slot => slot.insert(Decompressor::new().ok_or(StreamError::NoMemory)?),
        };
        let decompress = match wrapper {
            Wrapper::Gzip => sys::libdeflate_gzip_decompress_ex,
            Wrapper::Zlib => sys::libdeflate_zlib_decompress_ex,
        };
        let (mut len, mut has_several) = (0, false);
        loop {
            let (room, mut read, mut written) = (&mut room[len..], 0, 0);
            // SAFETY: the decompressor is live and ours alone, and each pointer comes with its slice's length.
            let result = unsafe {
                let (source, target) = (input.as_ptr().cast(), room.as_mut_ptr().cast());
                decompress(
                    decompressor.0.as_ptr(),
                    source,
                    input.len(),
                    target,
                    room.len(),
                    &mut read,
                    &mut written,
                )
            };
            match result {
                sys::libdeflate_result_LIBDEFLATE_SUCCESS => {
                    (input, len) = (&input[read..], len + written)
                }
                sys::libdeflate_result_LIBDEFLATE_INSUFFICIENT_SPACE => {
                    return Err(StreamError::TooLong);
                }
                _ => {
                    return Err(StreamError::Corrupt(
                        "its data or checksum is wrong, or it is cut short".into(),
                    ));
                }
            }
            if !wrapper.continues(input)? {
                return Ok((len, has_several));
            }
            has_several = true;
        }
    }
}

struct Compressor(NonNull<sys::libdeflate_compressor>);

struct Decompressor(NonNull<sys::libdeflate_decompressor>);

// SAFETY: a compressor is plain memory, tied to no thread.
unsafe impl Send for Compressor {}
// SAFETY: a decompressor is plain memory, tied to no thread.
unsafe impl Send for Decompressor {}

impl Compressor {
    fn new(level: u8) -> Option<Self> {
        // SAFETY: any level is allowed, and failure gives null.
        NonNull::new(unsafe { sys::libdeflate_alloc_compressor(level.into()) }).map(Self)
    }
}

impl Decompressor {
    fn new() -> Option<Self> {
        // SAFETY: there are no preconditions, and failure gives null.
        NonNull::new(unsafe { sys::libdeflate_alloc_decompressor() }).map(Self)
    }
}

impl Drop for Compressor {
    fn drop(&mut self) {
        // SAFETY: libdeflate allocated it, and nothing else frees it.
        unsafe { sys::libdeflate_free_compressor(self.0.as_ptr()) }
    }
}

impl Drop for Decompressor {
    fn drop(&mut self) {
        // SAFETY: libdeflate allocated it, and nothing else frees it.
        unsafe { sys::libdeflate_free_decompressor(self.0.as_ptr()) }
    }
}
