//! Bounds on what is read.

/// Bounds on what is read. Input past one is refused at once, with the limit named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    json_depth: usize,
    rank: usize,
    nesting: usize,
    metadata_bytes: u64,
    chunk_bytes: u64,
    element_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            json_depth: 128,
            rank: 64,
            nesting: 16,
            metadata_bytes: 1 << 30,
            chunk_bytes: 8 << 30,
            element_bytes: 64 << 20,
        }
    }
}

impl Limits {
    /// How deeply JSON arrays and objects may nest: 128 by default.
    pub const fn json_depth(&self) -> usize {
        self.json_depth
    }

    /// The most dimensions that an array may have: 64 by default.
    pub const fn rank(&self) -> usize {
        self.rank
    }

    /// How deeply shards or structs may nest: 16 by default.
    pub const fn nesting(&self) -> usize {
        self.nesting
    }

    /// The largest metadata document: 1 GiB by default.
    pub const fn metadata_bytes(&self) -> u64 {
        self.metadata_bytes
    }

    /// The largest decoded chunk: 8 GiB by default.
    pub const fn chunk_bytes(&self) -> u64 {
        self.chunk_bytes
    }

    /// The largest fixed-size element, and so the largest fill value: 64 MiB by default.
    pub const fn element_bytes(&self) -> u64 {
        self.element_bytes
    }

    /// Sets [`json_depth`](Self::json_depth), to at most 512: each level takes stack.
    #[must_use]
    pub fn with_json_depth(self, depth: usize) -> Self {
        Self { json_depth: depth.min(512), ..self }
    }

    /// Sets [`rank`](Self::rank).
    #[must_use]
    pub fn with_rank(self, rank: usize) -> Self {
        Self { rank, ..self }
    }

    /// Sets [`nesting`](Self::nesting).
    #[must_use]
    pub fn with_nesting(self, nesting: usize) -> Self {
        Self { nesting, ..self }
    }

    /// Sets [`metadata_bytes`](Self::metadata_bytes), to under 4 GiB: positions take 32 bits.
    #[must_use]
    pub fn with_metadata_bytes(self, bytes: u64) -> Self {
        Self { metadata_bytes: bytes.min(u32::MAX.into()), ..self }
    }

    /// Sets [`chunk_bytes`](Self::chunk_bytes).
    #[must_use]
    pub fn with_chunk_bytes(self, chunk_bytes: u64) -> Self {
        Self { chunk_bytes, ..self }
    }

    /// Sets [`element_bytes`](Self::element_bytes).
    #[must_use]
    pub fn with_element_bytes(self, element_bytes: u64) -> Self {
        Self { element_bytes, ..self }
    }
}
