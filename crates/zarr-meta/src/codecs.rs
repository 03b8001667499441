//! What the metadata says about how chunks are encoded.

use zarr_dtype::StoredType;
use zarr_json::Json;

/// How chunks are encoded. The codecs' names and settings have not been checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Codecs {
    /// The `codecs` list of version 3.
    V3(Json),
    /// The layout, filters and compressor of version 2 or the draft.
    V2(V2Codecs),
}

/// The layout, filters and compressor of an array in version 2 or the draft.
#[derive(Clone, Debug)]
pub struct V2Codecs {
    pub(crate) stored_type: StoredType,
    pub(crate) fortran_order: bool,
    pub(crate) chain: Vec<Json>,
    pub(crate) filter_count: usize,
    pub(crate) chunks_per_shard: Option<Vec<u64>>,
}

impl V2Codecs {
    /// The data type as it is laid out before the first filter.
    pub fn stored_type(&self) -> &StoredType {
        &self.stored_type
    }

    /// Whether the first axis varies fastest within a chunk.
    pub fn is_fortran_order(&self) -> bool {
        self.fortran_order
    }

    /// The filters, any object codec first, and then the compressor. Each is `{"id": ..}`.
    pub fn chain(&self) -> &[Json] {
        &self.chain
    }

    /// The [`chain`](Self::chain) without the compressor.
    pub fn filters(&self) -> &[Json] {
        &self.chain[..self.filter_count]
    }

    /// The compressor.
    pub fn compressor(&self) -> Option<&Json> {
        self.chain.get(self.filter_count)
    }

    /// For the draft's sharding transformer, the chunks in a shard along each axis.
    ///
    /// The array's grid is then the grid of shards. Each shard ends with an index of little-endian
    /// 64-bit offsets and lengths, in C order and with no checksum.
    pub fn chunks_per_shard(&self) -> Option<&[u64]> {
        self.chunks_per_shard.as_deref()
    }
}
