//! An array's codecs, bound to each shape of chunk that it has.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use zarr_codecs::{ChunkSpec, Pipeline, V2Chain};
use zarr_fill::FillValue;
use zarr_json::{Report, Result};
use zarr_meta::{ArrayMetadata, Codecs, V2Codecs};

use super::Array;
use crate::Config;

/// A rectilinear grid can have as many shapes as chunks.
const CACHED_SHAPES: usize = 1024;

#[derive(Debug)]
pub(super) struct Pipelines {
    first: Pipeline,
    others: Mutex<HashMap<Vec<u64>, Pipeline>>,
}

impl Pipelines {
    pub(super) fn new(
        metadata: &ArrayMetadata,
        config: &Config,
        report: &mut Report,
    ) -> Result<Self> {
        let (grid, shape) = (metadata.grid(), first_shape(metadata));
        let first = bind(metadata, &shape, config, report)?;
        // Inner chunks must divide shards of every length, and that is best found out now.
        if let (None, Some(inner)) = (grid.regular_shape(), first.inner_shape()) {
            for (axis, inner) in inner.into_iter().enumerate() {
                if let Some(length) =
                    grid.edge_lengths(axis).into_iter().find(|length| length % inner != 0)
                {
                    let mut misfit = shape.clone();
                    misfit[axis] = length;
                    bind(metadata, &misfit, config, report)?;
                }
            }
        }
        Ok(Self { first, others: Mutex::default() })
    }

    /// The pipeline of one of the chunks, and so of all if the grid is regular.
    pub(super) fn first(&self) -> &Pipeline {
        &self.first
    }
}

impl Array {
    /// The pipeline of one of the chunks, and so of all if the grid is regular.
    pub fn first_pipeline(&self) -> &Pipeline {
        self.pipelines.first()
    }

    /// The pipeline of the chunk at `cell`.
    pub fn pipeline(&self, cell: &[u64]) -> Result<Cow<'_, Pipeline>> {
        let grid = self.metadata.grid();
        if grid.regular_shape().is_some() {
            return Ok(Cow::Borrowed(&self.pipelines.first));
        }
        let shape = grid.chunk_shape(cell);
        let mut cached = self.pipelines.others.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = cached.get(&shape) {
            return Ok(Cow::Owned(pipeline.clone()));
        }
        let pipeline = bind(&self.metadata, &shape, self.config(), &mut Report::default())?;
        if cached.len() == CACHED_SHAPES {
            cached.clear();
        }
        cached.insert(shape, pipeline.clone());
        Ok(Cow::Owned(pipeline))
    }
}

fn first_shape(metadata: &ArrayMetadata) -> Vec<u64> {
    let grid = metadata.grid();
    // Only an empty axis can have chunks of length 0, and it has no chunk to decode.
    (0..metadata.shape().len()).map(|axis| grid.edge_lengths(axis)[0].max(1)).collect()
}

fn bind(
    metadata: &ArrayMetadata,
    shape: &[u64],
    config: &Config,
    report: &mut Report,
) -> Result<Pipeline> {
    match metadata.codecs() {
        Codecs::V2(codecs) => {
            let chain = v2_chain(metadata, codecs).with_chunks_per_shard(codecs.chunks_per_shard());
            Pipeline::from_v2(&chain, shape, &config.codecs, &config.limits, report)
        }
        Codecs::V3(codecs) => {
            let fill = metadata
                .fill_value()
                .cloned()
                .unwrap_or_else(|| FillValue::zero(metadata.data_type()));
            Pipeline::from_v3(
                codecs,
                ChunkSpec::new(shape, fill),
                &config.codecs,
                &config.limits,
                report,
            )
        }
        other => unreachable!("zarr-meta is released with this crate, and has no {other:?}"),
    }
}

fn v2_chain<'a>(metadata: &'a ArrayMetadata, codecs: &'a V2Codecs) -> V2Chain<'a> {
    V2Chain::new(codecs.stored_type(), metadata.fill_value(), codecs.chain())
        .with_fortran_order(codecs.is_fortran_order())
}

/// The same array, with everything in its metadata spelled as the specifications ask.
pub fn conforming(metadata: &ArrayMetadata, config: &Config) -> Result<ArrayMetadata> {
    let (mut shape, report) = (first_shape(metadata), &mut Report::default());
    let builder = metadata.to_builder().types(config.types.clone()).limits(config.limits);
    let Codecs::V2(codecs) = metadata.codecs() else {
        return builder.codecs(bind(metadata, &shape, config, report)?.to_v3()?).build();
    };
    // The draft's sharding stands outside its codecs.
    shape
        .iter_mut()
        .zip(codecs.chunks_per_shard().unwrap_or_default())
        .for_each(|(length, count)| *length /= count);
    let pipeline = Pipeline::from_v2(
        &v2_chain(metadata, codecs),
        &shape,
        &config.codecs,
        &config.limits,
        report,
    )?;
    let mut filters = pipeline.to_v2()?;
    let compressor = codecs.compressor().and_then(|_| filters.pop());
    builder.filters(filters).compressor(compressor).build()
}

/// Whether each stored chunk is a gzip stream.
pub(super) fn ends_in_gzip(metadata: &ArrayMetadata) -> bool {
    let last = match metadata.codecs() {
        Codecs::V3(codecs) => codecs.as_items().and_then(|mut codecs| codecs.pop()),
        Codecs::V2(codecs) if codecs.chunks_per_shard().is_none() => codecs.chain().last().cloned(),
        _ => None,
    };
    let name = last.map(|codec| codec.get("id").or_else(|| codec.get("name")).unwrap_or(codec));
    name.is_some_and(|name| {
        matches!(name.as_str(), Some("gzip" | "numcodecs.gzip" | "imagecodecs_gzip"))
    })
}
