//! A v2 array's codecs, lowered to the same pipeline as v3's.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#filters>
//!
//! F order is a transposition that reverses the axes. The `dtype` is a `bytes` codec, unless it is
//! an object type, whose first filter makes the bytes. Filters and the compressor work on those.

use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Diagnostic, Json, Limits, Report, Result};

use crate::bind::Binder;
use crate::layout::{bytes, sharding, transpose};
use crate::pipeline::Chain;
use crate::pipeline::shard::{self, IndexFormat, Location};
use crate::{ChunkSpec, Dialect, Dims, Pipeline, Registry, Stage, rules};

/// All that a v2 array, or one in the 2022 draft of v3, says about how its chunks are encoded.
#[derive(Clone, Debug)]
pub struct V2Chain<'a> {
    stored: &'a StoredType,
    fill: Option<&'a FillValue>,
    codecs: &'a [Json],
    is_fortran_order: bool,
    chunks_per_shard: Option<&'a [u64]>,
}

impl<'a> V2Chain<'a> {
    /// `codecs` are the filters and then the compressor. With no fill value, missing chunks read
    /// as zeros, and every chunk that is written is stored.
    pub fn new(stored: &'a StoredType, fill: Option<&'a FillValue>, codecs: &'a [Json]) -> Self {
        Self { stored, fill, codecs, is_fortran_order: false, chunks_per_shard: None }
    }

    /// Sets whether chunks are in F order.
    #[must_use]
    pub fn with_fortran_order(self, is_fortran_order: bool) -> Self {
        Self { is_fortran_order, ..self }
    }

    /// Sets the draft's sharding: this many chunks along each axis, then an index with no checksum.
    #[must_use]
    pub fn with_chunks_per_shard(self, chunks_per_shard: Option<&'a [u64]>) -> Self {
        Self { chunks_per_shard, ..self }
    }
}

impl Pipeline {
    /// Binds a v2 array's codecs to its chunks, or the draft's to its shards, of this shape.
    ///
    /// The error holds every fault that was found. Deviations go to `report`.
    pub fn from_v2(
        v2: &V2Chain<'_>,
        shape: &[u64],
        registry: &Registry,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<Self> {
        let fill = v2.fill.cloned().unwrap_or_else(|| FillValue::zero(v2.stored.data_type()));
        let chunk = ChunkSpec::new(shape, fill);
        if let Some(counts) = v2.chunks_per_shard {
            let inner = V2Chain { chunks_per_shard: None, ..*v2 };
            let inner =
                Self::from_v2(&inner, &inner_shape(shape, counts)?, registry, limits, report)?;
            return draft_shards(chunk, inner, counts, limits);
        }
        let mut chain = Chain::new(chunk.clone());
        if v2.is_fortran_order && shape.len() > 1 {
            push(
                &mut chain,
                "transpose",
                transpose::stage(&chunk, (0..shape.len()).rev().collect()),
            );
        }
        if v2.stored.size().is_some() {
            let stage = bytes::stage(chain.chunk(), v2.stored.clone());
            push(&mut chain, "bytes", stage);
        }
        Binder { is_fortran_order: v2.is_fortran_order, ..Binder::new(registry, limits, report) }
            .extend(&mut chain, v2.codecs, Dialect::V2)?;
        finish(chain, limits, v2.fill.is_some())
    }
}

fn push(chain: &mut Chain, name: &str, stage: Stage) {
    chain.push(name, stage).expect("the implied codecs come first, in order");
}

fn finish(chain: Chain, limits: &Limits, omits_fill: bool) -> Result<Pipeline> {
    chain.finish(limits, omits_fill).ok_or_else(|| {
        let message =
            "the dtype is an object type, but none of the filters turns objects into bytes";
        Diagnostic::new(&rules::CODEC_ORDER, message).into()
    })
}

fn inner_shape(shard: &[u64], counts: &[u64]) -> Result<Dims> {
    let divide = |(&length, &count): (&u64, &u64)| {
        length.checked_div(count).filter(|&n| n > 0 && n * count == length)
    };
    let shape: Option<Dims> = shard.iter().zip(counts).map(divide).collect();
    shape.filter(|_| shard.len() == counts.len()).ok_or_else(|| {
        let message = format!("chunks_per_shard of {counts:?} does not divide shards of {shard:?}");
        Diagnostic::new(&rules::SHARD_CHUNK_SHAPE, message).into()
    })
}

fn draft_shards(
    shard: ChunkSpec,
    inner: Pipeline,
    counts: &[u64],
    limits: &Limits,
) -> Result<Pipeline> {
    let mut index = Chain::new(IndexFormat::chunk(counts));
    let stage = bytes::stage(index.chunk(), StoredType::new(DataType::UINT64, ByteOrder::Little));
    push(&mut index, "bytes", stage);
    let index = IndexFormat::new(finish(index, limits, false)?, Location::End);

    let mut chain = Chain::new(shard);
    push(&mut chain, shard::NAME, sharding::stage(inner, index, limits.chunk_bytes()));
    finish(chain, limits, true)
}
