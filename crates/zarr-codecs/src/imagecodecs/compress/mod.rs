//! The codecs from bytes to bytes. Where numcodecs has the same format, its codec does the work.

mod blosc2;
mod lz4;
mod lzf;
mod streams;
mod tiff;

use serde_json::{Value, json};
use zarr_json::{Json, Report, Result};

use self::blosc2::Blosc2;
use self::lz4::{Framing, Lz4};
use self::streams::{Brotli, RawDeflate, Snappy};
use super::items;
use super::settings::{self, flag, hint, ignore, member};
use crate::bind::Binder;
use crate::compress::compressor;
use crate::compress::lz4::block::Search;
use crate::pipeline::Step;
use crate::{ByteSpec, BytesToBytes, Dialect, Setup, Stage, rules};

fn spelled(setup: &Setup<'_>, stage: Stage) -> Result<Stage> {
    items::check_order(setup, setup.bytes()?.shape().unwrap_or_default())?;
    Ok(stage.spelled_v2(settings::to_v2(setup)).spelled_v3(settings::to_v3(setup)))
}

fn stage(setup: &Setup<'_>, codec: impl BytesToBytes) -> Result<Stage> {
    spelled(setup, compressor(codec, &setup.bytes()?))
}

/// The stage of another format that can grow more than compressors do, to twice its input.
fn expanding_stage(setup: &Setup<'_>, codec: impl BytesToBytes) -> Result<Stage> {
    let doubled = ByteSpec::opaque(setup.bytes()?.size().map(|size| size.saturating_mul(2)));
    spelled(setup, compressor(codec, &doubled))
}

/// The stage of the v2 codec with this `metadata`, under the name in `setup`.
fn like(setup: &Setup<'_>, metadata: Value) -> Result<Stage> {
    setup.bytes()?;
    let mut binder = Binder { report: &mut Report::default(), ..setup.binder };
    let (_, stage) = binder.bind(&Json::from(metadata), Dialect::V2, setup.input)?;
    spelled(setup, stage)
}

fn deflate_level(setup: &mut Setup<'_>) -> i32 {
    hint(setup, "level", -1..=9).filter(|level| *level >= 0).unwrap_or(6)
}

pub(super) fn zlib(setup: &mut Setup<'_>) -> Result<Stage> {
    let level = deflate_level(setup);
    like(setup, json!({"id": "zlib", "level": level}))
}

pub(super) fn gzip(setup: &mut Setup<'_>) -> Result<Stage> {
    let level = deflate_level(setup);
    like(setup, json!({"id": "gzip", "level": level}))
}

fn raw_deflate(setup: &mut Setup<'_>) -> Result<Stage> {
    let level = deflate_level(setup).unsigned_abs();
    stage(setup, RawDeflate { level })
}

pub(super) fn deflate(setup: &mut Setup<'_>) -> Result<Stage> {
    if flag(setup, "raw")? == Some(true) { raw_deflate(setup) } else { zlib(setup) }
}

pub(super) fn isal(setup: &mut Setup<'_>) -> Result<Stage> {
    match (flag(setup, "gzip")?, flag(setup, "raw")?) {
        (Some(true), None | Some(false)) => gzip(setup),
        _ => deflate(setup),
    }
}

pub(super) fn zopfli(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["blocksplitting", "blocksplittingmax"]);
    match member(setup, "format").as_deref() {
        Some("gzip" | "0") => gzip(setup),
        None | Some("zlib" | "1") => zlib(setup),
        Some("deflate" | "2") => raw_deflate(setup),
        Some(_) => Err(settings::unsupported(setup, "a format other than gzip, zlib or deflate")),
    }
}

pub(super) fn zstd(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["numthreads"]);
    let level = hint(setup, "level", -131_072..=22).unwrap_or(3);
    like(setup, json!({"id": "zstd", "level": level}))
}

pub(super) fn bz2(setup: &mut Setup<'_>) -> Result<Stage> {
    let level = hint(setup, "level", 1..=9).unwrap_or(9);
    like(setup, json!({"id": "bz2", "level": level}))
}

pub(super) fn lzma(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["check"]);
    let preset = hint(setup, "level", 0..=9);
    like(setup, json!({"id": "lzma", "preset": preset}))
}

/// A chunk describes itself, so the settings only guide the writer.
pub(super) fn blosc(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["numthreads"]);
    let cname = match member(setup, "compressor").or_else(|| member(setup, "codec")).as_deref() {
        Some("blosclz" | "0") => "blosclz",
        Some("lz4" | "1") => "lz4",
        Some("lz4hc" | "2") => "lz4hc",
        Some("zlib" | "4") => "zlib",
        _ => "zstd",
    };
    let shuffle = match member(setup, "shuffle").as_deref() {
        Some("noshuffle" | "nofilter" | "0" | "false") => 0,
        Some("bitshuffle" | "2") => 2,
        _ => 1,
    };
    let metadata = json!({
        "id": "blosc",
        "cname": cname,
        "shuffle": shuffle,
        "clevel": hint(setup, "level", 0..=9),
        "typesize": hint(setup, "typesize", 1..=255),
        "blocksize": hint(setup, "blocksize", 0..=i32::MAX),
    });
    like(setup, metadata)
}

pub(super) fn blosc2(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["codec", "filters", "filters_meta", "splitmode"]);
    match blosc(setup)?.step {
        Step::Wrap(version_1) => stage(setup, Blosc2 { version_1 }),
        _ => Err(setup.refuse(&rules::CODEC_ORDER, "needs blosc to take bytes to bytes")),
    }
}

fn lz4_stage(setup: &mut Setup<'_>, framing: Framing) -> Result<Stage> {
    let level = hint(setup, "level", 1..=65_537);
    let search = match (flag(setup, "hc")?, framing, level) {
        (Some(true), ..) | (_, Framing::Frame, Some(3..)) => {
            Search::Thorough { level: level.unwrap_or(9).min(12) }
        }
        _ => Search::Fast { acceleration: level.unwrap_or(1) },
    };
    expanding_stage(setup, Lz4 { framing, search })
}

pub(super) fn lz4(setup: &mut Setup<'_>) -> Result<Stage> {
    let has_length = flag(setup, "header")? == Some(true);
    lz4_stage(setup, if has_length { Framing::Length } else { Framing::None })
}

pub(super) fn lz4f(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["blockchecksum", "blocksizeid", "contentchecksum", "contentsize"]);
    lz4_stage(setup, Framing::Frame)
}

pub(super) fn lz4h5(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["blocksize"]);
    lz4_stage(setup, Framing::Hdf5)
}

pub(super) fn lzf(setup: &mut Setup<'_>) -> Result<Stage> {
    let has_length = flag(setup, "header")?.unwrap_or(true);
    stage(setup, lzf::Lzf { has_length })
}

pub(super) fn snappy(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["level"]);
    stage(setup, Snappy)
}

pub(super) fn brotli(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["level", "lgwin", "mode"]);
    stage(setup, Brotli)
}

pub(super) fn lzw(setup: &mut Setup<'_>) -> Result<Stage> {
    expanding_stage(setup, tiff::Lzw)
}

pub(super) fn packbits(setup: &mut Setup<'_>) -> Result<Stage> {
    ignore(setup, &["axis"]);
    expanding_stage(setup, tiff::PackBits)
}

pub(super) fn checksum(setup: &mut Setup<'_>) -> Result<Stage> {
    let (kind, prepend) = (member(setup, "kind"), flag(setup, "prepend")?);
    let seed = setup.integer("value", 0..=u32::MAX)?;
    let is_plain = setup.setting("prefix").is_none()
        && matches!(member(setup, "byteorder").as_deref(), None | Some("<" | "little"));
    let metadata = match (kind.as_deref().unwrap_or("crc32"), prepend, seed) {
        (id @ ("adler32" | "crc32"), _, None) if is_plain => {
            json!({"id": id, "location": if prepend == Some(false) { "end" } else { "start" }})
        }
        ("fletcher32", None | Some(false), None) if is_plain => json!({"id": "fletcher32"}),
        ("lookup3", None | Some(false), _) if is_plain => {
            json!({"id": "jenkins_lookup3", "initval": seed})
        }
        _ => return Err(settings::unsupported(setup, "settings that no numcodecs checksum has")),
    };
    like(setup, metadata)
}
