//! Stored chunks. The header gives a chunk and its codecs as a vector does, and the body is its bytes.

mod bound;
mod plain;
#[cfg(feature = "all-codecs")]
mod reference;
mod seeds;
mod zip;

use fastrand::Rng;
use zarrkit::Limits;
use zarrkit::dtype::Kind;

use self::bound::{Chunk, Values};
pub(crate) use self::seeds::{decoder_seeds, imagecodecs_seeds, shard_seeds, vlen_seeds};
use crate::{choices, split};

/// The codecs that need not give back what they were given, and the setting that makes another so.
const LOSSY: [&str; 11] = [
    "astype",
    "bitround",
    "cast_value",
    "categorize",
    "delta",
    "fixedscaleoffset",
    "packbits",
    "quantize",
    "scale_offset",
    "use_single_float\":true",
    "zfp",
];

/// Which target a chunk belongs to. Each leaves the others' chunks alone, so that it does not drift.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    Shard,
    Vlen,
    Imagecodecs,
    Other,
}

pub(crate) fn check_shard(input: &[u8]) -> Option<()> {
    check(input, Family::Shard, plain::shard)
}

pub(crate) fn check_vlen(input: &[u8]) -> Option<()> {
    check(input, Family::Vlen, plain::vlen)
}

pub(crate) fn check_imagecodecs(input: &[u8]) -> Option<()> {
    check(input, Family::Imagecodecs, |_, _| None)
}

/// A header of one word stands before a zip archive, the one large chunk, or a bare stream.
pub(crate) fn check_decoder(input: &[u8]) -> Option<()> {
    match split(input) {
        (b"zip", archive) => zip::check(archive),
        (b"large", stored) => {
            decodes_alike(&mut large_chunk()?, stored, &mut choices(input)).map(drop)
        }
        #[cfg(feature = "all-codecs")]
        (b"lz4", stream) => reference::check_lz4(stream),
        #[cfg(feature = "all-codecs")]
        (b"blosclz", stream) => reference::check_blosclz(stream),
        #[cfg(feature = "all-codecs")]
        _ => check(input, Family::Other, reference::blosc),
        #[cfg(not(feature = "all-codecs"))]
        _ => check(input, Family::Other, |_, _| None),
    }
}

/// What another decoder makes of a stored chunk: `Some(None)` if it is damaged, `None` for no opinion.
type Oracle = fn(&Chunk, &[u8]) -> Option<Option<Values>>;

/// A chunk that is large enough to be decompressed in pieces.
fn large_chunk() -> Option<Chunk> {
    let header =
        br#"{"dtype": "<u2", "shape": [4, 1024, 1025], "codecs": [{"id": "zstd", "level": 1}]}"#;
    Chunk::bind_within(header, u64::MAX, Limits::default())
}

fn check(input: &[u8], family: Family, oracle: Oracle) -> Option<()> {
    let ((header, stored), rng) = (split(input), &mut choices(input));
    let mut chunk = Chunk::bind(header).filter(|chunk| chunk.family() == family)?;
    let whole = decodes_alike(&mut chunk, stored, rng);
    if let Some(expected) = oracle(&chunk, stored) {
        assert!(whole == expected, "decoded as {whole:?}, not {expected:?}");
    }
    // Encoders are slower, and have less to fear from their input.
    if rng.u8(..8) == 0 {
        encodes_alike(&mut chunk, stored, whole.as_ref(), oracle, rng);
    }
    whole.map(drop)
}

/// Every way to read a chunk gives the same. They share scratch memory, also after an error.
fn decodes_alike(chunk: &mut Chunk, stored: &[u8], rng: &mut Rng) -> Option<Values> {
    let whole = chunk.decode(stored, &chunk.all(), 0xAA);
    match rng.bool() {
        true => assert_eq!(chunk.verifies(stored), whole.is_some(), "verifying differs"),
        false => assert!(chunk.visit(stored) == whole, "visiting differs"),
    }
    // Part of a damaged chunk may be sound.
    let part = chunk.part(rng);
    let found = [chunk.decode(stored, &part, 0x55), chunk.fetch(stored, &part, rng)];
    let expected = Some(whole.as_ref()?.pick(&part.positions));
    assert!(found.iter().all(|found| *found == expected), "{part:?} differs from the whole");
    whole
}

/// What is written reads back, whether it is a chunk encoded again, a new one or part of one.
fn encodes_alike(
    chunk: &mut Chunk,
    stored: &[u8],
    whole: Option<&Values>,
    oracle: Oracle,
    rng: &mut Rng,
) -> Option<()> {
    let (text, all, part) = (chunk.given().to_string(), chunk.all(), chunk.part(rng));
    // JSON has one NaN.
    let merges_nans = matches!(chunk.data_type().kind(), Kind::Float(_)) && text.contains("json2");
    let is_exact = !merges_nans && !LOSSY.iter().any(|word| text.contains(word));
    if let Some(Some(again)) = chunk.reencode(stored) {
        assert!(whole.is_some(), "a damaged chunk was encoded again");
        assert!(!is_exact || chunk.decode(&again, &all, 0).as_ref() == whole, "encoding again");
    }

    let values = chunk.made_of(stored).or(whole.cloned())?;
    let encoded = chunk.encode(None, &all, &values)?;
    let decoded = chunk.decode(&encoded, &all, 0);
    assert!(!is_exact || decoded.as_ref() == Some(&values), "{values:?} became {decoded:?}");
    assert!(oracle(chunk, &encoded).is_none_or(|theirs| theirs == decoded), "what we wrote");

    let patched = chunk.encode(Some(stored), &part, &values.pick(&part.positions))?;
    let expected = whole.filter(|_| is_exact)?.with(&part.positions, &values);
    assert!(chunk.decode(&patched, &all, 0) == Some(expected), "writing {part:?}");
    Some(())
}
