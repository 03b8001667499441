//! An array's canonical bytes as one little-endian number, modulo a prime.
//!
//! That number is a sum with a term for each element, so blocks can be added in any order: each
//! chunk is decoded once whatever its shape, and chunks that are not stored are a geometric series.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use sha2::{Digest as _, Sha256};
use zarr_array::{Array, Result, write_canonical};
use zarr_codecs::{Elements, ElementsRef, byte_array};
use zarr_dtype::{ByteOrder, DataType, Kind};

use super::residue::Residue;
use crate::progress::ProgressTracker;
use crate::survey::{candidate_cells, is_plainly_missing};

/// An element of variable length stands in the number as this much of its SHA-256.
const STAND_IN_BYTES: usize = 16;

pub(super) async fn remainder(array: &Array, tracker: &ProgressTracker) -> Result<u128> {
    let (data_type, weights) = (array.data_type(), Weights::new(array));
    let mut fill = Elements::new(data_type);
    fill.push(array.fill_value().bytes())?;
    let fill = Residue::of_bytes(&fixed_bytes(fill.view(), data_type)?);

    // Start as if nothing were stored, and put each block in place of its share of the fill value.
    let whole: Vec<_> = array.shape().iter().map(|&length| 0..length).collect();
    let state = Mutex::new((fill * weights.of_ones(&whole), array.bytes_in_all()));
    let add_block = &|extent: Vec<Range<u64>>| {
        let (weights, state) = (&weights, &state);
        async move {
            let elements = array.read_box(&extent).await?;
            let stored = weights.of_box(&extent, &fixed_bytes(elements.view(), data_type)?);
            let change = weights.of_corner(&extent) * (stored - fill * weights.of_ones(&extent));
            let bytes = array.bytes_in(&extent);
            let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
            *state = (state.0 + change, state.1.saturating_sub(bytes));
            tracker.advance(bytes)
        }
    };
    let (cells, blocks) = (candidate_cells(array).await?, &array.parallel_blocks());
    let add_all = array.parallel_boxes(array.chunk_bytes()).for_each(cells, |cell| async move {
        match is_plainly_missing(array, &cell).await? {
            true => tracker.advance(0),
            false => blocks.clone().for_each(array.blocks_of(&cell), add_block).await,
        }
    });
    add_all.await?;
    let (sum, unread_bytes) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
    tracker.advance(unread_bytes).map(|()| sum.get())
}

/// What one step along each axis multiplies an element's term by.
struct Weights<'a> {
    shape: &'a [u64],
    steps: Vec<Residue>,
}

impl<'a> Weights<'a> {
    fn new(array: &'a Array) -> Self {
        let (shape, size) = (array.shape(), array.data_type().size().unwrap_or(STAND_IN_BYTES));
        let mut steps = vec![Residue::new(256).pow(size as u64); shape.len()];
        for axis in (1..shape.len()).rev() {
            steps[axis - 1] = steps[axis].pow(shape[axis]);
        }
        Self { shape, steps }
    }

    /// The weight of a box's first element.
    fn of_corner(&self, extent: &[Range<u64>]) -> Residue {
        let axes = self.steps.iter().zip(extent);
        axes.fold(Residue::ONE, |weight, (step, range)| weight * step.pow(range.start))
    }

    /// The sum over a box of this shape at the origin, if every element is 1.
    fn of_ones(&self, extent: &[Range<u64>]) -> Residue {
        let axes = self.steps.iter().zip(extent);
        axes.fold(Residue::ONE, |sum, (step, range)| sum * step.series(range.end - range.start))
    }

    /// The sum over a box of this shape at the origin, if it holds `bytes`.
    fn of_box(&self, extent: &[Range<u64>], bytes: &[u8]) -> Residue {
        let lengths = extent.iter().map(|range| range.end - range.start);
        // From the last axis that the box does not span, its bytes lie together in the number too.
        let joined =
            lengths.clone().zip(self.shape).enumerate().rfind(|(_, (own, all))| own != *all);
        let apart = lengths.zip(&self.steps).take(joined.map_or(0, |(axis, _)| axis));
        let apart: Vec<_> = apart.map(|(length, &step)| (length as usize, step)).collect();
        of_layers(&apart, bytes)
    }
}

fn of_layers(axes: &[(usize, Residue)], bytes: &[u8]) -> Residue {
    let Some((&(length, step), rest)) = axes.split_first() else { return Residue::of_bytes(bytes) };
    let layers = bytes.chunks_exact(bytes.len() / length);
    layers.rfold(Residue::ZERO, |later, layer| later * step + of_layers(rest, layer))
}

/// The elements' canonical bytes, or the stand-ins of those whose length varies.
fn fixed_bytes<'a>(elements: ElementsRef<'a>, data_type: &DataType) -> Result<Cow<'a, [u8]>> {
    if data_type.size().is_some() && ByteOrder::NATIVE == ByteOrder::Little {
        return Ok(elements.bytes().into());
    }
    let mut canonical = Vec::new();
    write_canonical(elements, data_type, &mut canonical)?;
    if data_type.size().is_some() {
        return Ok(canonical.into());
    }
    let mut stand_ins = Vec::with_capacity(STAND_IN_BYTES * elements.len());
    let payloads = byte_array::unpack(&canonical, elements.len())?;
    for (payload, element) in payloads.into_iter().zip(elements.iter()) {
        // No UTF-8 starts so, which keeps the number 1 apart from the string "1".
        let is_marked =
            data_type.kind() == Kind::Json && element.first().is_some_and(|&b| b != b'"');
        let mark: &[u8] = if is_marked { &[0xff] } else { &[] };
        let hash = Sha256::new_with_prefix(mark).chain_update(payload).finalize();
        stand_ins.extend(&hash[..STAND_IN_BYTES]);
    }
    Ok(stand_ins.into())
}
