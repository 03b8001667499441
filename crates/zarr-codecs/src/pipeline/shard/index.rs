//! A shard's index: an offset and a length for each inner chunk.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/sharding-indexed/index.html#binary-shard-format>

use std::borrow::Cow;
use std::ops::Range;

use zarr_dtype::DataType;
use zarr_fill::FillValue;

use super::{InnerChunkOrder, NAME};
use crate::{ChunkSpec, CodecError, Dims, ElementsRef, Pipeline, Scratch, Size, Source};
use zarr_buffer::{copy_of, reserved_vec};

/// The entry of an inner chunk that is not stored.
const ABSENT: [u64; 2] = [u64::MAX; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Start,
    End,
}

impl Location {
    pub(crate) const WORDS: [(&str, Self); 2] = [("start", Self::Start), ("end", Self::End)];

    pub(crate) fn word(self) -> &'static str {
        Self::WORDS[self as usize].0
    }
}

/// How the shards of one array store their index.
#[derive(Debug)]
pub(crate) struct IndexFormat {
    pub(crate) pipeline: Pipeline,
    pub(crate) location: Location,
    pub(crate) order: InnerChunkOrder,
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
        Self { pipeline, location, order: InnerChunkOrder::C }
    }

    pub(crate) fn size(&self) -> u64 {
        self.pipeline.encoded_size().max()
    }

    /// The number of inner chunks, once the index is known to be within the limit.
    pub(super) fn chunk_count(&self) -> Result<usize, CodecError> {
        self.pipeline.check_limit().map_err(in_index)?;
        Ok(self.pipeline.chunk().element_count() as usize / 2)
    }

    /// How many inner chunks there are along each axis.
    pub(super) fn counts(&self) -> &[u64] {
        let shape = self.pipeline.chunk().shape();
        &shape[..shape.len() - 1]
    }

    /// Which entry is that of the inner chunk at `cell`.
    pub(super) fn position(&self, cell: &[u64]) -> usize {
        let counts = self.counts();
        cell.iter().zip(counts).fold(0, |position, (index, count)| position * count + index)
            as usize
    }

    /// The inner chunk whose entry is at `position`.
    pub(super) fn cell(&self, position: usize) -> Vec<u64> {
        let (mut cell, mut rest) = (self.counts().to_vec(), position as u64);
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

    /// Lends `then` the index that `encoded` holds.
    pub(crate) fn with_decoded<R>(
        &self,
        encoded: &[u8],
        shard_size: u64,
        scratch: &mut Scratch,
        then: impl FnOnce(&Index<'_>, &mut Scratch) -> Result<R, CodecError>,
    ) -> Result<R, CodecError> {
        let (_, body) = self.layout(shard_size)?;
        let mut outcome = None;
        let decoded = self.pipeline.with_items(encoded, scratch, |entries, scratch| {
            outcome = Some(then(&Index { entries: entries.into(), body }, scratch));
            Ok(())
        });
        decoded.map_err(in_index)?;
        outcome.expect("an index that is decoded is lent")
    }

    /// The entries of inner chunks of these lengths, stored end to end in this order.
    pub(super) fn entries(
        &self,
        lengths: impl ExactSizeIterator<Item = Option<u64>>,
        order: InnerChunkOrder,
    ) -> Result<Vec<[u64; 2]>, CodecError> {
        let mut entries = reserved_vec(lengths.len())?;
        entries.extend(lengths.map(|length| length.map_or(ABSENT, |length| [0, length])));
        let mut end = if self.location == Location::Start { self.size() } else { 0 };
        let mut place = |entry: &mut [u64; 2]| {
            if *entry != ABSENT {
                entry[0] = end;
                end += entry[1];
            }
        };
        if order == InnerChunkOrder::C {
            entries.iter_mut().for_each(place);
        } else {
            let mut stored = reserved_vec(entries.len())?;
            stored.extend((0..entries.len()).filter(|&position| entries[position] != ABSENT));
            order.sort(&mut stored, self.counts());
            stored.into_iter().for_each(|position| place(&mut entries[position]));
        }
        Ok(entries)
    }

    /// Fills `index` with these entries.
    pub(super) fn encode(
        &self,
        entries: &[[u64; 2]],
        index: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let elements = ElementsRef::from_bytes(bytemuck::cast_slice(entries), &DataType::UINT64)?;
        let source = Source::whole(elements, self.pipeline.chunk())?;
        let encoded = self.pipeline.encode_to(None, &source, true, scratch, &mut |encoded, _| {
            Size::Exact(index.len() as u64).check(encoded.len() as u64)?;
            index.copy_from_slice(encoded);
            Ok(())
        });
        encoded.map_err(in_index)
    }
}

fn in_index(error: CodecError) -> CodecError {
    error.at("the shard's index").in_codec(NAME)
}

/// One shard's index.
#[derive(Debug)]
pub(crate) struct Index<'a> {
    /// In native byte order.
    entries: Cow<'a, [u8]>,
    body: Range<u64>,
}

impl Index<'_> {
    /// A copy that outlives the bytes that it was decoded from.
    pub(crate) fn detached(&self) -> Result<Index<'static>, CodecError> {
        Ok(Index { entries: copy_of(&self.entries)?.into(), body: self.body.clone() })
    }

    /// Where an inner chunk lies in the shard, if it is stored.
    pub(super) fn range(&self, position: usize) -> Result<Option<Range<u64>>, CodecError> {
        let stored: [u8; size_of_val(&ABSENT)] = self.entries.as_chunks().0[position];
        let entry @ [offset, length] = bytemuck::cast::<_, [u64; 2]>(stored);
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
