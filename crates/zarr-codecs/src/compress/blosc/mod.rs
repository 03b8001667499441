//! `blosc`: a container that cuts a chunk into blocks, shuffles each, and hands it to an inner compressor.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/blosc/index.html>
//!
//! A stored chunk describes itself, so the settings matter only for writing.

#[cfg(feature = "blosc")]
mod blosclz;
#[cfg(feature = "blosc")]
mod header;
#[cfg(feature = "blosc")]
mod reader;
// The `shuffle` filter uses the byte shuffle, with or without the feature.
#[cfg_attr(not(feature = "blosc"), allow(dead_code))]
pub(crate) mod shuffle;
#[cfg(feature = "imagecodecs")]
pub(crate) mod version_2;
#[cfg(feature = "blosc")]
mod workspace;
#[cfg(feature = "blosc")]
mod writer;

use serde_json::json;

#[cfg(feature = "blosc")]
pub(crate) use self::{reader::Chunk, workspace::Workspace};
use super::compressor;
use crate::{CodecError, Dialect, Output, Scratch, Setup, Size, Stage, rules};

#[derive(Clone, Copy, Debug)]
struct Blosc {
    compressor: Compressor,
    level: u8,
    shuffle: Shuffle,
    typesize: u32,
    /// 0 leaves the choice to us.
    blocksize: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Compressor {
    BloscLz,
    Lz4,
    Lz4Hc,
    Snappy,
    Zlib,
    Zstd,
}

impl Compressor {
    const ALL: [Self; 6] =
        [Self::BloscLz, Self::Lz4, Self::Lz4Hc, Self::Snappy, Self::Zlib, Self::Zstd];

    fn name(self) -> &'static str {
        match self {
            Self::BloscLz => "blosclz",
            Self::Lz4 => "lz4",
            Self::Lz4Hc => "lz4hc",
            Self::Snappy => "snappy",
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shuffle {
    None = 0,
    Bytes = 1,
    Bits = 2,
}

impl Shuffle {
    const ALL: [Self; 3] = [Self::None, Self::Bytes, Self::Bits];

    /// The name in v3, in v2 and in GDAL.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::None => ["noshuffle", "0", "NONE"],
            Self::Bytes => ["shuffle", "1", "BYTE"],
            Self::Bits => ["bitshuffle", "2", "BIT"],
        }
    }
}

pub(super) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    let input = setup.bytes()?;
    setup.expect_in_v3(&["cname", "clevel", "shuffle", "blocksize"]);
    let item_size = u32::try_from(input.item_size()).unwrap_or(1).max(1);
    let (cname, level, blocksize, (shuffle, typesize)) = zarr_json::all((
        setup.choice("cname", &Compressor::ALL.map(|compressor| (compressor.name(), compressor))),
        setup.integer("clevel", 0..=9),
        setup.integer("blocksize", 0..=u32::MAX),
        shuffle_and_typesize(setup, item_size),
    ))?;
    let (level, blocksize) = (level.unwrap_or(5), blocksize.unwrap_or(0));
    let blosc =
        Blosc { compressor: cname.unwrap_or(Compressor::Lz4), level, shuffle, typesize, blocksize };

    if let (Compressor::Snappy, Some(json)) = (blosc.compressor, setup.setting("cname")) {
        let message = "most builds of Blosc leave out snappy";
        setup.report().note(json.diagnose(&rules::BLOSC_SNAPPY, message));
    }

    let cname = blosc.compressor.name();
    // Most readers of v2 refuse `typesize`, and none needs it.
    let v2 = json!({"id": "blosc", "cname": cname, "clevel": level, "shuffle": shuffle as u8, "blocksize": blocksize});
    let v3 = json!({"name": "blosc", "configuration": {
        "cname": cname, "clevel": level, "shuffle": shuffle.names()[0], "typesize": typesize, "blocksize": blocksize,
    }});
    with_feature!("blosc", setup, compressor(blosc, &input).spelled_v2(v2).spelled_v3(v3))
}

fn shuffle_and_typesize(
    setup: &mut Setup<'_>,
    item_size: u32,
) -> zarr_json::Result<(Shuffle, u32)> {
    let chosen = shuffle(setup)?;
    let typesize = if chosen == Some(Shuffle::None) {
        // Its value is then ignored, so none is wrong.
        setup.setting("typesize").and_then(|json| json.integer().ok()).filter(|size| *size > 0)
    } else {
        setup.expect_in_v3(&["typesize"]);
        setup.integer("typesize", 1..=u32::MAX)?
    };
    let typesize = typesize.unwrap_or(item_size);
    Ok((chosen.unwrap_or(if typesize == 1 { Shuffle::Bits } else { Shuffle::Bytes }), typesize))
}

/// `None` stands for -1, which chooses by the size of an element.
fn shuffle(setup: &mut Setup<'_>) -> zarr_json::Result<Option<Shuffle>> {
    let Some(json) = setup.setting("shuffle") else { return Ok(Some(Shuffle::Bytes)) };
    let v3 = setup.dialect() == Dialect::V3;
    let expected = if v3 { r#""noshuffle", "shuffle" or "bitshuffle""# } else { "0, 1 or 2" };
    let spelled = json.as_str().or(json.as_number()).unwrap_or_default();
    // The deviation is noted below.
    let number = json.lenient_integer::<i8>(&mut zarr_json::Report::default());
    let text = &number.map_or_else(|_| spelled.to_owned(), |number| number.to_string());
    let named =
        |shuffle: &Shuffle| shuffle.names().iter().any(|name| name.eq_ignore_ascii_case(text));
    let chosen = Shuffle::ALL.into_iter().find(named);
    if chosen.is_none() && text != "-1" {
        return Err(setup.refuse_setting(&json, expected));
    }
    let conforms = chosen.is_some_and(|shuffle| {
        if v3 { text == shuffle.names()[0] } else { json.as_number() == Some(text) }
    });
    if !conforms {
        setup.deviate(&json, &rules::SETTING_SPELLING, format!("the shuffle should be {expected}"));
    }
    Ok(chosen)
}

#[cfg(feature = "blosc")]
impl crate::BytesToBytes for Blosc {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let len = self.write(input, output.spare(Self::room(input.len())?)?, scratch.context())?;
        output.advance(len);
        Ok(())
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let chunk = Chunk::parse(input)?;
        if chunk.compressor() == Compressor::Snappy && self.compressor != Compressor::Snappy {
            let message = "the blosc header names snappy, though the metadata does not";
            scratch.advise(&rules::BLOSC_SNAPPY, message);
        }
        let len = chunk.decoded_len();
        output.size().check(len as u64)?;
        if let Some(bytes) = chunk.verbatim() {
            return output.lend(bytes);
        }
        let wanted = output.wanted.start..output.wanted.end.min(len);
        let (decoded, workspace) = (output.spare(len)?, scratch.context::<Workspace>());
        for index in chunk.blocks(wanted) {
            chunk.decode_block(index, &mut decoded[chunk.block_range(index)], workspace)?;
        }
        output.advance(len);
        Ok(())
    }

    fn check_framing(&self, input: &[u8], decoded: Size) -> Result<bool, CodecError> {
        let chunk = Chunk::parse(input)?;
        decoded.check(chunk.decoded_len() as u64)?;
        chunk.check_blocks()?;
        // Whether no bytes at all will do is for the next codec to say.
        Ok(chunk.decoded_len() > 0)
    }
}
