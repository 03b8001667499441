//! The `n5_default` codec: an N5 block, which is a header with its shape and then its elements.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/n5_default>
//!
//! A block need not have the chunk's shape: it is padded or cut to fit. Blocks are written whole.

use serde_json::{Value, json};
use zarr_dtype::{FloatFormat, Kind};
use zarr_json::{Json, Limits, Report, Result};

use crate::{ArrayToBytes, ByteSpec, ChunkSpec, CodecError, Dims, Elements, ElementsRef, Indices};
use crate::{
    Output, Pipeline, Registry, Scratch, Setup, Size, Source, Stage, Target, Window, rules,
};

const DEFAULT_MODE: u16 = 0;

/// N5 allows no larger block.
const MAX_BLOCK_BYTES: u64 = 1 << 31;

/// How many times its stored length a block may claim to be larger than its chunk.
const MAX_EXPANSION: u64 = 1 << 16;

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let (codecs, chunk) = zarr_json::all((setup.required("codecs"), setup.array()))?;
    match chunk.data_type().kind() {
        Kind::Int(format) if format.bits() >= 8 => {}
        Kind::Float(FloatFormat::FLOAT32 | FloatFormat::FLOAT64) => {}
        _ => return Err(setup.refuse_type(chunk.data_type())),
    }
    let header = header(chunk.shape()).ok_or_else(|| {
        setup
            .refuse(&rules::N5_LIMITS, format_args!("cannot record a shape of {:?}", chunk.shape()))
    })?;
    let full = setup.nested(&codecs, chunk)?;
    let conforming = full.to_v3()?;
    check_chain(&codecs, &conforming, full.chunk())?;

    let limits = *setup.limits();
    let largest = full.encoded_size().max().max(MAX_BLOCK_BYTES.min(limits.chunk_bytes()));
    let encoded = ByteSpec::opaque(Size::AtMost(largest.saturating_add(header.len() as u64)));
    let codec = N5 { header, full, codecs, registry: setup.registry().clone(), limits };
    Ok(Stage::array_to_bytes(codec, encoded)
        .spelled_v3(json!({"name": "n5_default", "configuration": {"codecs": conforming}})))
}

fn header(shape: &[u64]) -> Option<Vec<u8>> {
    let rank = u16::try_from(shape.len()).ok()?;
    let mut header = [DEFAULT_MODE.to_be_bytes(), rank.to_be_bytes()].concat();
    for &length in shape {
        header.extend(u32::try_from(length).ok()?.to_be_bytes());
    }
    Some(header)
}

fn check_chain(setting: &Json, codecs: &[Value], chunk: &ChunkSpec) -> Result<()> {
    let reversed: Value = (0..chunk.shape().len()).rev().collect();
    let reverses =
        |it: &Value| it["name"] == "transpose" && it["configuration"]["order"] == reversed;
    let is_big = |it: &Value| it["name"] == "bytes" && it["configuration"]["endian"] != "little";
    let (rule, expected) = if !codecs.first().is_some_and(reverses) {
        (&rules::N5_TRANSPOSE, format!("a transpose with the order {reversed} first"))
    } else if !codecs.get(1).is_some_and(is_big) {
        (&rules::N5_BYTES, "bytes with the endian \"big\" second".to_owned())
    } else if codecs.len() > 3 {
        (&rules::N5_COMPRESSOR, "at most one codec after bytes".to_owned())
    } else {
        return Ok(());
    };
    Err(setting.diagnose(rule, format!("the codec n5_default expects {expected}")).into())
}

#[derive(Debug)]
struct N5 {
    /// The header and the codecs of a block that has the chunk's shape.
    header: Vec<u8>,
    full: Pipeline,
    /// What it takes to bind the codecs to any other shape.
    codecs: Json,
    registry: Registry,
    limits: Limits,
}

impl N5 {
    /// The block's shape, and the bytes after its header.
    fn split<'a>(&self, block: &'a [u8]) -> Result<(Dims, &'a [u8]), CodecError> {
        let cut_short = || CodecError::damaged("the block is too short to hold its header");
        let ([mode, rank, ..], _) = block.as_chunks() else { return Err(cut_short()) };
        let (mode, rank) = (u16::from_be_bytes(*mode), u16::from_be_bytes(*rank));
        if mode != DEFAULT_MODE {
            let problem = format_args!("the block's mode is {mode}, not the default mode, 0");
            return Err(CodecError::damaged(problem));
        }
        let expected = self.full.chunk().shape().len();
        if usize::from(rank) != expected {
            let problem = format_args!("expected a block of {expected} dimensions, found {rank}");
            return Err(CodecError::damaged(problem));
        }
        let (header, body) = block.split_at_checked(self.header.len()).ok_or_else(cut_short)?;
        let lengths = header[4..].as_chunks().0.iter().map(|it| u32::from_be_bytes(*it).into());
        Ok((lengths.collect(), body))
    }

    /// The codecs for a block of another shape, which is stored in `stored` bytes.
    fn bind(&self, shape: &[u64], stored: usize) -> Result<Pipeline, CodecError> {
        let block = self.full.chunk().with_shape(shape);
        let plausible = (stored as u64).saturating_mul(MAX_EXPANSION).min(MAX_BLOCK_BYTES);
        if shape.contains(&0)
            || block.memory_size() > plausible.max(self.full.chunk().memory_size())
        {
            let problem =
                format_args!("a block of {stored} bytes cannot have a shape of {shape:?}");
            return Err(CodecError::damaged(problem));
        }
        Pipeline::from_v3(&self.codecs, block, &self.registry, &self.limits, &mut Report::default())
            .map_err(CodecError::damaged)
    }
}

impl ArrayToBytes for N5 {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        output.extend(&self.header)?;
        let source = Source::whole(chunk, self.full.chunk())?;
        self.full.encode_to(None, &source, true, scratch, &mut |body, _| output.extend(body))
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let (spec, (shape, body)) = (self.full.chunk(), self.split(input)?);
        if shape[..] == *spec.shape() {
            return self.full.decode(body, Target::whole(chunk, spec)?, scratch);
        }
        let block = self.bind(&shape, body.len())?;
        let shared: Dims = shape.iter().zip(spec.shape()).map(|(a, b)| *a.min(b)).collect();
        let corner = |of| Window::new(of, shared.iter().map(|&length| Indices::range(0..length)));
        scratch.with_elements(&spec.with_shape(&shared), |overlap, scratch| {
            block.decode(body, Target::new(corner(&shape)?, overlap)?, scratch)?;
            Target::whole(chunk, spec)?.fill(spec.fill_value())?;
            Ok(Source::new(corner(spec.shape())?, overlap.view())?.copy_to(chunk, spec.shape())?)
        })
    }
}
