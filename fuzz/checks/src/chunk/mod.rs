//! Stored chunks. The header gives a chunk and its codecs as a vector does, and the body is its bytes.

mod bound;
mod plain;
#[cfg(feature = "all-codecs")]
mod reference;
mod seeds;
mod zip;

use self::bound::{Chunk, Values};
pub(crate) use self::seeds::{decoder_seeds, shard_seeds, vlen_seeds};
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
    Other,
}

pub(crate) fn check_shard(input: &[u8]) -> Option<()> {
    check(input, Family::Shard, plain::shard)
}

pub(crate) fn check_vlen(input: &[u8]) -> Option<()> {
    check(input, Family::Vlen, plain::vlen)
}

/// A header of one word stands before a zip archive, or a stream of unknown decoded length.
pub(crate) fn check_decoder(input: &[u8]) -> Option<()> {
    match split(input) {
        (b"zip", archive) => zip::check(archive),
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

fn check(input: &[u8], family: Family, oracle: Oracle) -> Option<()> {
    let ((header, stored), rng) = (split(input), &mut choices(input));
    let mut chunk = Chunk::bind(header).filter(|chunk| chunk.family() == family)?;
    let whole = chunk.decode(stored, &chunk.all(), 0xAA);
    assert_eq!(chunk.verifies(stored), whole.is_some(), "verifying against decoding");
    if let Some(expected) = oracle(&chunk, stored) {
        assert!(whole == expected, "decoded as {whole:?}, not {expected:?}");
    }

    // Part of a damaged chunk may be sound. The same scratch memory serves after an error.
    let part = chunk.part(rng);
    let found = [chunk.decode(stored, &part, 0x55), chunk.fetch(stored, &part, rng)];
    if let Some(whole) = &whole {
        let expected = Some(whole.pick(&part.positions));
        assert!(found.iter().all(|found| *found == expected), "{part:?} differs from the whole");
    }

    // Encoders are slower, and have less to fear from their input.
    if rng.u8(..8) == 0 {
        let text = chunk.given().to_string();
        let is_exact = !LOSSY.iter().any(|word| text.contains(word));
        let values = whole.clone().filter(|_| rng.bool()).or_else(|| chunk.made_of(stored))?;
        let encoded = chunk.encode(None, &chunk.all(), &values)?;
        let decoded = chunk.decode(&encoded, &chunk.all(), 0);
        assert!(!is_exact || decoded.as_ref() == Some(&values), "{values:?} became {decoded:?}");
        assert!(oracle(&chunk, &encoded).is_none_or(|theirs| theirs == decoded), "what we wrote");

        let patched = chunk.encode(Some(stored), &part, &values.pick(&part.positions));
        if let (Some(patched), Some(whole), true) = (patched, &whole, is_exact) {
            let expected = whole.with(&part.positions, &values);
            assert!(chunk.decode(&patched, &chunk.all(), 0) == Some(expected), "writing {part:?}");
        }
    }
    whole.map(drop)
}
