//! The C libraries, whose formats zarrkit decodes with code of its own.
#![allow(unsafe_code)]

use std::ffi::c_int;

use serde_json::json;
use zarrkit::DataType;

use super::bound::{Chunk, Values};
use super::plain::only_codec;
use crate::join;

/// The most that a bare stream may decode to.
const ROOM: usize = 16 << 10;
/// c-blosc gives its compressors nothing shorter, and BloscLZ's relies on that.
const SHORTEST: usize = 128;

// These are part of c-blosc, but not of its bindings.
unsafe extern "C" {
    fn blosclz_compress(
        level: c_int,
        input: *const u8,
        len: c_int,
        output: *mut u8,
        room: c_int,
        is_split: c_int,
    ) -> c_int;
    fn blosclz_decompress(input: *const u8, len: c_int, output: *mut u8, room: c_int) -> c_int;
}

/// What a function writes, given room and the length of that. It returns the length that it wrote.
fn output(room: usize, write: impl FnOnce(*mut u8, c_int) -> c_int) -> Option<Vec<u8>> {
    let mut bytes = vec![0; room];
    let len = write(bytes.as_mut_ptr(), room as c_int);
    bytes.truncate(len.try_into().ok().filter(|&len| len > 0)?);
    Some(bytes)
}

/// The inputs that hold `data` as a stream of each format.
pub(super) fn streams(data: &[u8]) -> Option<[Vec<u8>; 2]> {
    (data.len() >= SHORTEST).then_some(())?;
    let (input, len) = (data.as_ptr(), data.len() as c_int);
    // SAFETY: each pointer comes with the length of its buffer.
    unsafe {
        let lz4 =
            |to: *mut u8, room| lz4_sys::LZ4_compress_HC(input.cast(), to.cast(), len, room, 4);
        let blosclz = |to, room| blosclz_compress(9, input, len, to, room, 0);
        Some([join("lz4", output(ROOM, lz4)?), join("blosclz", output(ROOM, blosclz)?)])
    }
}

fn decode(id: &str, stored: &[u8], len: usize) -> Option<Vec<u8>> {
    let header = json!({"dtype": "|u1", "shape": [len], "codecs": [{"id": id}]});
    let mut chunk = Chunk::bind(header.to_string().as_bytes()).unwrap();
    let Values::Fixed { bytes, .. } = chunk.decode(stored, &chunk.all(), 0xAA)? else { panic!() };
    Some(bytes)
}

pub(super) fn check_lz4(stream: &[u8]) -> Option<()> {
    let (input, len) = (stream.as_ptr().cast(), stream.len() as c_int);
    // SAFETY: each pointer comes with the length of its buffer.
    let theirs = output(ROOM, |to, room| unsafe {
        lz4_sys::LZ4_decompress_safe(input, to.cast(), len, room)
    });
    let len = theirs.as_ref().map_or(ROOM, Vec::len);
    let ours = decode("lz4", &[&(len as u32).to_le_bytes(), stream].concat(), len);
    // liblz4 lets a distance of 0 pass, which the format forbids.
    let may_be_refused = ours.is_none() && stream.windows(2).any(|pair| pair == [0, 0]);
    assert!(may_be_refused || ours == Some(theirs?), "liblz4 differs");
    ours.map(drop)
}

pub(super) fn check_blosclz(stream: &[u8]) -> Option<()> {
    let (input, stream_len) = (stream.as_ptr(), stream.len());
    // SAFETY: each pointer comes with the length of its buffer.
    let theirs = output(ROOM, |to, room| unsafe {
        blosclz_decompress(input, stream_len as c_int, to, room)
    });
    // A stream of its decoded length would be taken as stored.
    let len = Some(theirs.as_ref().map_or(ROOM, Vec::len)).filter(|&len| len != stream_len)?;
    // One block of bytes, not shuffled or split.
    let header = [0x0110_0102, len, len, 24 + stream_len, 20, stream_len];
    let header = header.map(|word| (word as u32).to_le_bytes());
    let ours = decode("blosc", &[header.as_flattened(), stream].concat(), len)?;
    assert!(ours == theirs?, "c-blosc differs");
    Some(())
}

/// What c-blosc makes of a chunk that zarrkit reads too. They differ in what damage they notice.
pub(super) fn blosc(chunk: &Chunk, stored: &[u8]) -> Option<Option<Values>> {
    let given = chunk.given();
    let (spec, dtype) = (chunk.spec(), given["dtype"].as_str()?);
    let is_as_stored = ["<i", "<u", "<f", "|u1"].iter().any(|start| dtype.starts_with(start));
    (is_as_stored && given["order"] != "F" && only_codec(&given)?["id"] == "blosc").then_some(())?;
    let size = DataType::size(spec.data_type())?;
    let len = size * spec.element_count() as usize;
    Chunk::bind(given.to_string().as_bytes())?.verifies(stored).then_some(())?;
    // SAFETY: c-blosc reads as much as the header says is stored, which zarrkit has just found true.
    let bytes = output(len, |to, _| unsafe {
        blosc_src::blosc_decompress_ctx(stored.as_ptr().cast(), to.cast(), len, 1)
    })?;
    Some(Some(Values::Fixed { size, bytes }))
}
