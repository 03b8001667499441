//! The header and the compression that all metadata files have.
//!
//! <https://icechunk.io/en/latest/reference/spec-v2-1/#binary-file-format>

use zarr_store::{Bytes, ErrorKind};
use zstd_safe::{DCtx, InBuffer, OutBuffer};

use super::fault::{Fault, Parsed};

pub(crate) const MAGIC: &[u8] = "ICE🧊CHUNK".as_bytes();
/// A FlatBuffer can be no larger.
pub(crate) const MAX_FILE_BYTES: u64 = i32::MAX as u64;

const HEADER_BYTES: usize = 39;
/// How far a frame's own word on its size is believed before it has proved so.
const LIKELY_RATIO: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) enum FileType {
    Snapshot = 1,
    Manifest = 2,
    Repo = 6,
}

/// The file's version of the specification, and its FlatBuffer.
pub(super) fn unpack(file: &Bytes, expected: FileType) -> Parsed<(u8, Bytes)> {
    let header = file.first_chunk::<HEADER_BYTES>().filter(|header| header.starts_with(MAGIC));
    let Some(&[.., version, file_type, compression]) = header else {
        return Err(Fault::damaged("it does not start with Icechunk's header"));
    };
    let unknown = |what: &str, number: u8| {
        Err(Fault::new(ErrorKind::Unsupported, format!("it has the unknown {what} {number}")))
    };
    if !matches!(version, 1 | 2) {
        return unknown("format version", version);
    }
    if file_type != expected as u8 {
        let message = format!("its file type is {file_type}, and not {}", expected as u8);
        return Err(Fault::damaged(message));
    }
    match compression {
        0 => Ok((version, file.slice(HEADER_BYTES..))),
        1 => Ok((version, decompress(&file[HEADER_BYTES..])?.into())),
        _ => unknown("compression", compression),
    }
}

fn decompress(stream: &[u8]) -> Parsed<Vec<u8>> {
    const MOST: usize = MAX_FILE_BYTES as usize;
    let too_large = |message: String| Fault::new(ErrorKind::TooLarge, message);
    let past_limit = || too_large(format!("it holds more than the limit of {MOST} bytes"));
    let likely = stream.len().saturating_mul(LIKELY_RATIO).min(MOST);
    // With room for all of a frame, zstd decodes in place and keeps no window of its own.
    let mut room = match zstd_safe::get_frame_content_size(stream) {
        Ok(Some(size)) if size > MAX_FILE_BYTES => return Err(past_limit()),
        Ok(Some(size)) => likely.min(size as usize),
        _ => likely / 2,
    };
    let no_memory = || too_large("it does not fit in memory".into());
    // It comes in huge pages. To fault small ones in would take as long as to decompress.
    let mut plain = zarr_buffer::zeroed_vec(room + 1).map_err(|_| no_memory())?;
    plain.clear();
    let (mut context, mut input) = (DCtx::create(), InBuffer::around(stream));
    loop {
        let filled = plain.len();
        plain.try_reserve_exact(room + 1).map_err(|_| no_memory())?;
        let outcome =
            context.decompress_stream(&mut OutBuffer::around_pos(&mut plain, filled), &mut input);
        let is_frame_ended = outcome.map_err(zstd_fault)? == 0;
        let (is_all_read, is_full) = (input.pos == stream.len(), plain.len() == plain.capacity());
        if plain.len() > MOST {
            return Err(past_limit());
        } else if is_all_read && is_frame_ended {
            plain.shrink_to_fit();
            return Ok(plain);
        } else if is_all_read && !is_full {
            return Err(Fault::damaged("it ends too soon"));
        }
        room = if is_full { plain.len().min(MOST - plain.len()) } else { 0 };
    }
}

pub(super) fn zstd_fault(code: zstd_safe::ErrorCode) -> Fault {
    Fault::damaged(format!("zstd: {}", zstd_safe::get_error_name(code)))
}

#[cfg(test)]
mod tests {
    use zstd_safe::{CCtx, CParameter};

    use super::decompress;

    #[test]
    fn frames_of_any_ratio_are_read_whole_with_or_without_their_size() {
        let plain: Vec<u8> = (0..1_000_000).map(|at| (at / 5000) as u8).collect();
        for has_size in [true, false] {
            let (mut context, mut frame) = (CCtx::create(), Vec::with_capacity(1 << 20));
            context.set_parameter(CParameter::ContentSizeFlag(has_size)).unwrap();
            context.compress2(&mut frame, &plain).unwrap();
            assert!(decompress(&frame).unwrap() == plain);
            assert!(decompress(&frame.repeat(2)).unwrap() == plain.repeat(2));
            for length in [0, 3, frame.len() - 1] {
                assert!(decompress(&frame[..length]).is_err(), "{length}");
            }
        }
    }
}
