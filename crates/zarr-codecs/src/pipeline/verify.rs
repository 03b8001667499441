//! Checking that all of a stored chunk decodes, without keeping its elements.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use zarr_json::{Diagnostic, Report};

use super::decode::unwrap;
use super::plan::Seekable;
use super::shard::Sharding;
use super::{Codecs, Named, Pipeline, Rearrangement, Serializer};
use crate::scratch::Advice;
use crate::{CodecError, Scratch};

/// How much of a shard or an uncompressed chunk is read at a time.
const PIECE_BYTES: u64 = 4 << 20;

/// The advice of all the threads that share a chunk.
type SharedAdvice = Mutex<Vec<Advice>>;

impl Pipeline {
    /// Decodes all of a stored chunk of `size` bytes, and discards the elements. `read` fills a
    /// buffer with the bytes from an offset on.
    ///
    /// Of a shard, only the index and the stored inner chunks are read, a few at a time. The report
    /// has advice on forms of stream that fewer readers take, such as several zstd frames.
    pub fn verify<E: From<CodecError> + Send>(
        &self,
        size: u64,
        read: impl Fn(u64, &mut [u8]) -> Result<(), E> + Sync,
        scratch: &mut Scratch,
    ) -> Result<Report, E> {
        let advice = SharedAdvice::default();
        let with_range = |range: Range<u64>, scratch: &mut Scratch, then: OnBytes<'_>| {
            scratch.with_bytes(range.end - range.start, |bytes, scratch| {
                read(range.start, bytes)?;
                Ok::<_, E>(then(bytes, scratch)?)
            })
        };
        match self.seekable() {
            Seekable::Transposed(_, rest) => return rest.verify(size, read, scratch),
            Seekable::Bytes(serializer, _) => {
                serializer.codec.blame(serializer.produces.size().check(size))?;
                // Any bytes are elements, but the store may yet fail to give them.
                for start in (0..size).step_by(PIECE_BYTES as usize) {
                    with_range(start..size.min(start + PIECE_BYTES), scratch, &mut |_, _| Ok(()))?;
                }
            }
            Seekable::Shard(sharding) => {
                let mut chunks = Vec::new();
                with_range(sharding.index.range(size)?, scratch, &mut |index, scratch| {
                    sharding.stored_ranges(index, size, scratch).map(|found| chunks = found)
                })?;
                let cost = sharding.inner.chunk().memory_size().saturating_mul(chunks.len() as u64);
                scratch.for_each(pieces(&chunks), cost, |(range, chunks), scratch| {
                    let start = range.start;
                    if let [_] = chunks {
                        sharding.inner.check_stored_size(range.end - start)?;
                    }
                    with_range(range, scratch, &mut |bytes, scratch| {
                        verify_inner(sharding, chunks, bytes, start, &advice, scratch)
                    })
                })?;
            }
            Seekable::No => {
                self.check_stored_size(size)?;
                with_range(0..size, scratch, &mut |bytes, scratch| {
                    self.verify_bytes(bytes, &advice, scratch)
                })?;
            }
        }
        let mut advice = advice.into_inner().unwrap_or_else(PoisonError::into_inner);
        advice.sort_by_key(|(rule, message)| (rule.code(), *message));
        let mut report = Report::default();
        report.extend(advice.into_iter().map(|(rule, message)| Diagnostic::new(rule, message)));
        Ok(report)
    }

    fn verify_bytes(
        &self,
        stored: &[u8],
        advice: &SharedAdvice,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.advice.clear();
        match &self.0.codecs {
            Codecs::Rearranged(Named { step: Rearrangement::Transpose(_), .. }, rest) => {
                rest.verify_bytes(stored, advice, scratch)
            }
            Codecs::Serialized(serializer, wrappers)
                if let Serializer::Sharding(sharding) = &serializer.codec.step =>
            {
                unwrap(wrappers, serializer.produces.size(), stored, scratch, |shard, scratch| {
                    gather(advice, scratch);
                    let size = shard.len() as u64;
                    let index = part(shard, 0, &sharding.index.range(size)?);
                    let chunks = sharding.stored_ranges(index, size, scratch)?;
                    verify_inner(sharding, &chunks, shard, 0, advice, scratch)
                })
            }
            _ => self.with_decoded(stored, scratch, |_, scratch| {
                gather(advice, scratch);
                Ok(())
            }),
        }
    }
}

type OnBytes<'a> = &'a mut dyn FnMut(&[u8], &mut Scratch) -> Result<(), CodecError>;

/// Where an inner chunk lies in its shard, and which entry of the index says so.
type StoredRange = (Range<u64>, usize);

/// Groups inner chunks, which are in stored order, into runs that are each worth one read.
fn pieces(mut chunks: &[StoredRange]) -> impl Iterator<Item = (Range<u64>, &[StoredRange])> + Send {
    std::iter::from_fn(move || {
        let start = chunks.first()?.0.start;
        let fitting = chunks.iter().take_while(|(range, _)| range.end - start <= PIECE_BYTES);
        let piece = chunks.split_off(..fitting.count().max(1))?;
        Some((start..piece.iter().map(|(range, _)| range.end).max()?, piece))
    })
}

/// Verifies inner chunks from `bytes`, which are those of their shard from `start` on.
fn verify_inner(
    sharding: &Sharding,
    chunks: &[StoredRange],
    bytes: &[u8],
    start: u64,
    advice: &SharedAdvice,
    scratch: &mut Scratch,
) -> Result<(), CodecError> {
    let cost = sharding.inner.chunk().memory_size().saturating_mul(chunks.len() as u64);
    scratch.for_each(chunks, cost, |(range, position), scratch| {
        let verified = sharding.inner.verify_bytes(part(bytes, start, range), advice, scratch);
        verified.map_err(|error| sharding.blame(error, *position))
    })
}

fn part<'a>(bytes: &'a [u8], start: u64, range: &Range<u64>) -> &'a [u8] {
    &bytes[(range.start - start) as usize..(range.end - start) as usize]
}

/// Moves one thread's advice to those of the whole chunk.
fn gather(advice: &SharedAdvice, scratch: &mut Scratch) {
    for note in scratch.advice.drain(..) {
        let mut all = advice.lock().unwrap_or_else(PoisonError::into_inner);
        if !all.contains(&note) {
            all.push(note);
        }
    }
}
