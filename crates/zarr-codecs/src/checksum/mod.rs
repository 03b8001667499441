//! Checksums: codecs that store four little-endian bytes beside their input, and check them on reading.
//!
//! - <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/crc32c/index.html>
//! - <https://numcodecs.readthedocs.io/en/stable/checksum32.html>
//!
//! The plain version of `crc32c` is `reference/crc32c.rs`.

mod fletcher32;
mod jenkins;

use serde_json::{Value, json};
use zarr_json::Result;

use crate::bind::Table;
use crate::{ByteSpec, BytesToBytes, CodecError, Dialect, Output, Scratch, Setup, Stage};

pub(crate) const V3: Table = &[("crc32c", build_crc32c)];
pub(crate) const V2: Table = &[
    ("adler32", |setup| build_movable(setup, "adler32", Algorithm::Adler32)),
    ("crc32", |setup| build_movable(setup, "crc32", Algorithm::Crc32)),
    ("crc32c", build_crc32c),
    ("fletcher32", build_fletcher32),
    ("jenkins_lookup3", build_jenkins),
];

const LEN: usize = 4;

#[derive(Clone, Copy, Debug)]
enum Algorithm {
    Adler32,
    Crc32,
    Crc32c,
    Fletcher32,
    Jenkins { seed: u32 },
}

impl Algorithm {
    /// The first three choose the processor's own instructions at run time.
    fn sum(self, bytes: &[u8]) -> u32 {
        match self {
            Self::Adler32 => simd_adler32::adler32(&bytes),
            Self::Crc32 => crc32fast::hash(bytes),
            Self::Crc32c => crc32c::crc32c(bytes),
            Self::Fletcher32 => fletcher32::sum(bytes),
            Self::Jenkins { seed } => jenkins::sum(bytes, seed),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Location {
    Start,
    End,
}

#[derive(Debug)]
struct Checksum {
    algorithm: Algorithm,
    location: Location,
}

fn build_crc32c(setup: &mut Setup<'_>) -> Result<Stage> {
    let location = if setup.dialect() == Dialect::V3 { None } else { location(setup)? };
    if location == Some(Location::Start) {
        return stage(
            setup,
            "crc32c",
            Algorithm::Crc32c,
            Location::Start,
            json!({"location": "start"}),
        );
    }
    Ok(stage(setup, "crc32c", Algorithm::Crc32c, Location::End, json!({}))?
        .spelled_v3(json!({"name": "crc32c"})))
}

/// A checksum that comes first unless told otherwise. Older readers know no `location`.
fn build_movable(setup: &mut Setup<'_>, id: &str, algorithm: Algorithm) -> Result<Stage> {
    let location = location(setup)?.unwrap_or(Location::Start);
    let settings = if location == Location::End { json!({"location": "end"}) } else { json!({}) };
    stage(setup, id, algorithm, location, settings)
}

fn build_fletcher32(setup: &mut Setup<'_>) -> Result<Stage> {
    stage(setup, "fletcher32", Algorithm::Fletcher32, Location::End, json!({}))
}

fn build_jenkins(setup: &mut Setup<'_>) -> Result<Stage> {
    // numcodecs takes a prefix only as Python bytes, which it can neither write to JSON nor read from it.
    if let Some(prefix) = setup.setting("prefix") {
        return Err(setup.refuse_setting(&prefix, "null"));
    }
    let seed = setup.integer("initval", 0..=u32::MAX)?.unwrap_or(0);
    stage(
        setup,
        "jenkins_lookup3",
        Algorithm::Jenkins { seed },
        Location::End,
        json!({"initval": seed, "prefix": null}),
    )
}

fn location(setup: &mut Setup<'_>) -> Result<Option<Location>> {
    setup.choice("location", &[("start", Location::Start), ("end", Location::End)])
}

fn stage(
    setup: &Setup<'_>,
    id: &str,
    algorithm: Algorithm,
    location: Location,
    settings: Value,
) -> Result<Stage> {
    let size = setup.bytes()?.size().map(|len| len.saturating_add(LEN as u64));
    Ok(Stage::bytes_to_bytes(Checksum { algorithm, location }, ByteSpec::opaque(size))
        .spelled_as_numcodecs(id, settings))
}

impl BytesToBytes for Checksum {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let sum = self.algorithm.sum(input).to_le_bytes();
        let (first, second) = match self.location {
            Location::Start => (&sum[..], input),
            Location::End => (input, &sum[..]),
        };
        // Asking for all the room at once spares the second part from moving the first.
        output.spare(input.len() + LEN)?;
        output.extend(first)?;
        output.extend(second)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let parts = match self.location {
            Location::Start => input.split_first_chunk::<LEN>(),
            Location::End => input.split_last_chunk::<LEN>().map(|(data, sum)| (sum, data)),
        };
        let Some((stored, data)) = parts else {
            return Err(CodecError::damaged(format_args!(
                "{} bytes are too few to hold a checksum",
                input.len()
            )));
        };
        let (stored, computed) = (u32::from_le_bytes(*stored), self.algorithm.sum(data));
        if stored != computed {
            return Err(CodecError::damaged(format_args!(
                "the stored checksum is {stored:#010x}, but the data's is {computed:#010x}"
            )));
        }
        output.lend(data)
    }
}
