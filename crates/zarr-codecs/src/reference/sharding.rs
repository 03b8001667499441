//! `sharding_indexed`: <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/sharding-indexed/index.html>

use zarr_dtype::DataType;

use super::Chain;
use super::codec::{Codec, Element, Error, Representation, Result, Settings};
use super::codec::{flat_index, integers, positions, require};

const EMPTY: u64 = u64::MAX;

#[derive(Debug)]
pub(super) struct Sharding {
    shard: Representation,
    chunk_shape: Vec<usize>,
    chunks_per_shard: Vec<usize>,
    codecs: Chain,
    index_codecs: Chain,
    index_size: usize,
    index_is_first: bool,
}

pub(super) fn new(settings: &mut Settings, shard: &Representation) -> Result<Box<Sharding>> {
    // [sharding.chunk-shape] [sharding.chunk-shape-divides]
    let chunk_shape = integers(settings.remove("chunk_shape"));
    let chunk_shape = chunk_shape.ok_or(Error("chunk_shape must be a list of lengths"))?;
    require(chunk_shape.len() == shard.shape.len(), "chunk_shape must have the shard's rank")?;
    let axes = || shard.shape.iter().zip(&chunk_shape);
    let divides = axes().all(|(outer, &inner)| outer.checked_rem(inner) == Some(0));
    require(divides, "chunk_shape must divide the shard's shape")?;
    let chunks_per_shard: Vec<usize> = axes().map(|(outer, inner)| outer / inner).collect();

    // [sharding.codecs]
    let chunk = Representation::new(&chunk_shape, shard.data_type.clone(), shard.fill.clone())?;
    let codecs = Chain::new(&settings.remove("codecs").unwrap_or_default(), chunk)?;

    // [sharding.index-shape] [sharding.index-codecs]
    let index_shape = [&chunks_per_shard[..], &[2]].concat();
    let index = Representation::new(&index_shape, DataType::UINT64, EMPTY.to_le_bytes().into())?;
    let empty_index = vec![index.fill.clone(); index.count()];
    let index_codecs = Chain::new(&settings.remove("index_codecs").unwrap_or_default(), index)?;
    // [sharding.index-fixed-size] So any one index shows the size of all.
    require(index_codecs.has_fixed_size, "index_codecs must give the index a fixed size")?;
    let index_size = index_codecs.encode(empty_index)?.len();

    // [sharding.index-location] [sharding.index-location-default]
    let location = settings.remove("index_location").unwrap_or("end".into());
    require(location == "start" || location == "end", "index_location must be start or end")?;
    let (shard, index_is_first) = (shard.clone(), location == "start");
    Ok(Box::new(Sharding {
        shard,
        chunk_shape,
        chunks_per_shard,
        codecs,
        index_codecs,
        index_size,
        index_is_first,
    }))
}

// [sharding.format] The encoded inner chunks, and an index of where they are.
impl Codec<Vec<Element>, Vec<u8>> for Sharding {
    fn encode(&self, array: Vec<Element>) -> Result<Vec<u8>> {
        let body_start = if self.index_is_first { self.index_size } else { 0 };
        let (mut body, mut index) = (Vec::new(), Vec::new());
        // [sharding.any-order] A writer may choose any order. This one is C order, with no gaps.
        for cell in positions(&self.chunks_per_shard) {
            let chunk: Vec<Element> = self.indices_of(&cell).map(|at| array[at].clone()).collect();
            if chunk.iter().all(|element| *element == self.shard.fill) {
                // [sharding.empty-chunk]
                index.extend([EMPTY, EMPTY]);
            } else {
                // [sharding.index-entries] An offset counts from the start of the shard.
                let encoded = self.codecs.encode(chunk)?;
                index.extend([(body_start + body.len()) as u64, encoded.len() as u64]);
                body.extend(encoded);
            }
        }
        // [sharding.index-encoding]
        let index =
            self.index_codecs.encode(index.iter().map(|n| n.to_le_bytes().into()).collect())?;
        Ok(if self.index_is_first { [index, body] } else { [body, index] }.concat())
    }

    fn decode(&self, shard: Vec<u8>) -> Result<Vec<Element>> {
        // [sharding.index-encoding]
        let body_size =
            shard.len().checked_sub(self.index_size).ok_or(Error("there is no index"))?;
        let (index, body) = match self.index_is_first {
            true => (0..self.index_size, self.index_size..shard.len()),
            false => (body_size..shard.len(), 0..body_size),
        };
        let index = self.index_codecs.decode(shard[index].to_vec())?.concat();
        let index: Vec<u64> = index.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();

        let mut array = vec![self.shard.fill.clone(); self.shard.count()];
        for (cell, &[offset, nbytes]) in positions(&self.chunks_per_shard).zip(index.as_chunks().0)
        {
            // [sharding.empty-chunk] Both numbers must say so.
            if offset == EMPTY && nbytes == EMPTY {
                continue;
            }
            // [sharding.index-entries] [sharding.any-order] Only the index says where a chunk is.
            let end = offset.saturating_add(nbytes);
            let is_in_body = body.start as u64 <= offset && end <= body.end as u64;
            require(is_in_body, "an inner chunk lies outside the shard, or in its index")?;
            let chunk = self.codecs.decode(shard[offset as usize..end as usize].to_vec())?;
            self.indices_of(&cell).zip(chunk).for_each(|(at, element)| array[at] = element);
        }
        Ok(array)
    }
}

impl Sharding {
    /// Where in the shard's array each element of the inner chunk at `cell` is.
    fn indices_of(&self, cell: &[usize]) -> impl Iterator<Item = usize> {
        positions(&self.chunk_shape).map(move |inside| {
            let along = |axis: usize| cell[axis] * self.chunk_shape[axis] + inside[axis];
            flat_index(&Vec::from_iter((0..cell.len()).map(along)), &self.shard.shape)
        })
    }
}
