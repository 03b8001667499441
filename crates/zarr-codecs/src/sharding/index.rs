//! A shard's index: an offset and a length for each inner chunk.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/sharding-indexed/index.html#binary-shard-format>

use std::ops::Range;

use zarr_dtype::DataType;
use zarr_fill::FillValue;

use super::NAME;
use crate::memory::{copy_of, reserved_vec};
use crate::{
    ChunkSpec, CodecError, Dims, ElementsRef, Pipeline, Scratch, Source, Target, Window, zeroed_vec,
};

/// The entry of an inner chunk that is not stored.
const ABSENT: [u64; 2] = [u64::MAX; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Start,
    End,
}

impl Location {
    pub(super) const WORDS: [(&str, Self); 2] = [("start", Self::Start), ("end", Self::End)];

    pub(super) fn word(self) -> &'static str {
        Self::WORDS[self as usize].0
    }
}

/// How the shards of one array store their index.
#[derive(Debug)]
pub(crate) struct IndexFormat {
    pub(super) pipeline: Pipeline,
    pub(crate) location: Location,
}

impl IndexFormat {
    /// The index as an array, for a shard with this many inner chunks along each axis.
    pub(crate) fn chunk(counts: &[u64]) -> ChunkSpec {
        let shape: Dims = counts.iter().copied().chain([2]).collect();
        let absent = FillValue::new(DataType::UINT64, &u64::MAX.to_ne_bytes());
        ChunkSpec::new(&shape, absent.expect("eight bytes are a uint64"))
    }

    /// `pipeline` encodes to a fixed size.
    pub(crate) fn new(pipeline: Pipeline, location: Location) -> Self {
        Self { pipeline, location }
    }

    pub(crate) fn size(&self) -> u64 {
        self.pipeline.encoded_size().max()
    }

    /// The number of inner chunks, once the index is known to be within the limit.
    pub(super) fn chunk_count(&self) -> Result<usize, CodecError> {
        self.pipeline.check_limit().map_err(in_index)?;
        Ok(self.pipeline.chunk().element_count() as usize / 2)
    }

    /// Which entry is that of the inner chunk at `cell`.
    pub(super) fn position(&self, cell: &[u64]) -> usize {
        let counts = self.pipeline.chunk().shape();
        cell.iter().zip(counts).fold(0, |position, (index, count)| position * count + index)
            as usize
    }

    /// The inner chunk whose entry is at `position`.
    pub(crate) fn cell(&self, position: usize) -> Vec<u64> {
        let shape = self.pipeline.chunk().shape();
        let (mut cell, mut rest) = (shape[..shape.len() - 1].to_vec(), position as u64);
        for count in cell.iter_mut().rev() {
            (*count, rest) = (rest % *count, rest / *count);
        }
        cell
    }

    /// Where the index lies in a shard of `shard_size` bytes.
    pub(crate) fn range(&self, shard_size: u64) -> Result<Range<u64>, CodecError> {
        self.layout(shard_size).map(|(index, _)| index)
    }

    /// The bytes of the index, and those left for inner chunks.
    fn layout(&self, shard_size: u64) -> Result<(Range<u64>, Range<u64>), CodecError> {
        let size = self.size();
        let Some(rest) = shard_size.checked_sub(size) else {
            let problem =
                format_args!("a shard of {shard_size} bytes cannot hold its index of {size}");
            return Err(CodecError::damaged(problem).in_codec(NAME));
        };
        self.chunk_count()?;
        Ok(match self.location {
            Location::Start => (0..size, size..shard_size),
            Location::End => (rest..shard_size, 0..rest),
        })
    }

    pub(super) fn decode(
        &self,
        encoded: &[u8],
        shard_size: u64,
        scratch: &mut Scratch,
    ) -> Result<Index, CodecError> {
        let (_, body) = self.layout(shard_size)?;
        let mut entries = zeroed_vec(self.chunk_count()?)?;
        let window = Window::all(self.pipeline.chunk().shape())?;
        let target =
            Target::from_bytes(window, bytemuck::cast_slice_mut(&mut entries), &DataType::UINT64)?;
        self.pipeline.decode(encoded, target, scratch).map_err(in_index)?;
        Ok(Index { entries, body })
    }

    /// The index of inner chunks of these lengths, stored end to end.
    pub(super) fn encode(
        &self,
        lengths: impl ExactSizeIterator<Item = Option<u64>>,
        scratch: &mut Scratch,
    ) -> Result<Vec<u8>, CodecError> {
        let mut end = if self.location == Location::Start { self.size() } else { 0 };
        let mut entries = reserved_vec(lengths.len())?;
        entries.extend(lengths.map(|length| {
            let Some(length) = length else { return ABSENT };
            end += length;
            [end - length, length]
        }));
        let elements = ElementsRef::from_bytes(bytemuck::cast_slice(&entries), &DataType::UINT64)?;
        let source = Source::whole(elements, self.pipeline.chunk())?;
        let mut encoded = Vec::new();
        let mut keep = |bytes: &[u8], _: &mut Scratch| copy_of(bytes).map(|bytes| encoded = bytes);
        self.pipeline.encode_to(None, &source, true, scratch, &mut keep).map_err(in_index)?;
        Ok(encoded)
    }
}

fn in_index(error: CodecError) -> CodecError {
    error.at("the shard's index").in_codec(NAME)
}

/// One shard's index.
pub(super) struct Index {
    entries: Vec<[u64; 2]>,
    body: Range<u64>,
}

impl Index {
    /// Where an inner chunk lies in the shard, if it is stored.
    pub(super) fn range(&self, position: usize) -> Result<Option<Range<u64>>, CodecError> {
        let entry @ [offset, length] = self.entries[position];
        match offset.checked_add(length) {
            _ if entry == ABSENT => Ok(None),
            Some(end) if self.body.start <= offset && end <= self.body.end => Ok(Some(offset..end)),
            _ => Err(CodecError::damaged(format_args!(
                "the index places {length} bytes at offset {offset}, but the shard's chunks lie in bytes {:?}",
                self.body
            ))
            .in_codec(NAME)),
        }
    }
}
