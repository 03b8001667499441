//! Comparing the elements of two arrays, a tile at a time.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Value};
use zarr_codecs::ElementsRef;
use zarr_dtype::DataType;

use super::elements::{Gap, Tolerance, Verdict};
use super::tiles::Tiles;
use super::{ReadOutcome, on_side};
use crate::progress::ProgressTracker;

/// The elements in which two arrays differ by more than the tolerance.
#[derive(Clone, Debug, Default)]
pub struct ValueDifferences {
    count: u128,
    total: u128,
    first: Vec<ElementDifference>,
    largest: Option<ElementDifference>,
}

/// One element that differs.
#[derive(Clone, Debug)]
pub struct ElementDifference {
    index: Vec<u64>,
    sides: [Value; 2],
    verdict: Verdict,
}

impl ValueDifferences {
    /// How many elements differ.
    pub fn count(&self) -> u128 {
        self.count
    }

    /// How many elements each array has. It stops at `u128::MAX`.
    pub fn total(&self) -> u128 {
        self.total
    }

    /// The first few that differ, in C order.
    pub fn first(&self) -> &[ElementDifference] {
        &self.first
    }

    /// The first of those with the largest [`distance`](ElementDifference::distance), if any has one.
    pub fn largest(&self) -> Option<&ElementDifference> {
        self.largest.as_ref()
    }

    fn merge(&mut self, other: Self, examples: usize) {
        self.count += other.count;
        self.first.extend(other.first);
        self.first.sort_by(|a, b| a.index.cmp(&b.index));
        self.first.truncate(examples);
        if let Some(new) = other.largest
            && self
                .largest
                .as_ref()
                .is_none_or(|old| (new.verdict, &old.index) > (old.verdict, &new.index))
        {
            self.largest = Some(new);
        }
    }
}

impl ElementDifference {
    /// Where it is in the arrays.
    pub fn index(&self) -> &[u64] {
        &self.index
    }

    /// Its value on the left.
    pub fn left(&self) -> &Value {
        &self.sides[0]
    }

    /// Its value on the right.
    pub fn right(&self) -> &Value {
        &self.sides[1]
    }

    /// The distance between the two, which is exact for integers. For records and lists it is the
    /// largest between their numbers. There is none for other values, or between NaN and a number.
    pub fn distance(&self) -> Option<Value> {
        match self.verdict {
            Verdict::Apart(Gap::Whole(gap)) => Some(Value::Int(gap)),
            Verdict::Apart(Gap::Real(gap)) => Some(gap.into()),
            Verdict::Equal | Verdict::Unlike => None,
        }
    }
}

/// If there are `changed_cells`, the arrays are known to be the same at all others.
pub(super) fn compare(
    arrays: [&Array; 2],
    changed_cells: Option<Vec<Vec<u64>>>,
    tolerance: Tolerance,
    examples: usize,
    tracker: &ProgressTracker,
) -> ReadOutcome<ValueDifferences> {
    let total = count(arrays[0].shape().iter().copied());
    if total == 0 {
        return Ok(ValueDifferences::default());
    }
    let (comparer, tiles) = (Comparer { arrays, tolerance, examples }, Tiles::new(arrays));
    let fills = arrays.map(|array| array.fill_value().bytes());
    let fills_differ = fills_differ(&comparer, fills)?;
    let to_read: Box<dyn Iterator<Item = Vec<Range<u64>>> + Send> = match changed_cells {
        Some(cells) => Box::new(cells.into_iter().flat_map(|cell| arrays[0].blocks_of(&cell))),
        None => match tiles.stored()? {
            // Where nothing is stored all elements compare alike, and the first tiles give the examples.
            Some(mut stored) => {
                let wanted = if fills_differ { examples.max(1) } else { 0 };
                let empty: Vec<_> =
                    tiles.all().filter(|it| !stored.contains(it)).take(wanted).collect();
                stored.extend(empty);
                Box::new(stored.into_iter().map(|tile| tiles.extent(&tile)))
            }
            None => Box::new(tiles.all().map(|tile| tiles.extent(&tile))),
        },
    };

    let state = Mutex::new((ValueDifferences { total, ..Default::default() }, total));
    let compare_all = tiles.parallel().for_each(to_read, |extent| {
        let (comparer, state) = (&comparer, &state);
        async move {
            let in_tile = comparer.read_tile(&extent).await?;
            let (found, unread) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            found.merge(in_tile, examples);
            *unread -= count(extent.iter().map(|range| range.end - range.start));
            on_side(0, tracker.advance(arrays[0].bytes_in(&extent)))
        }
    });
    compare_all.block_on()?;
    let (mut found, unread) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
    found.count += if fills_differ { unread } else { 0 };
    let unread_bytes = unread.saturating_mul(arrays[0].element_size().into());
    on_side(0, tracker.advance(unread_bytes.try_into().unwrap_or(u64::MAX))).map(|()| found)
}

fn count(lengths: impl Iterator<Item = u64>) -> u128 {
    lengths.map(u128::from).fold(1, u128::saturating_mul)
}

fn fills_differ(comparer: &Comparer<'_>, fills: [&[u8]; 2]) -> ReadOutcome<bool> {
    Ok(!(comparer.has_one_type() && fills[0] == fills[1] || comparer.verdict(fills)?.is_equal()))
}

struct Comparer<'a> {
    arrays: [&'a Array; 2],
    tolerance: Tolerance,
    examples: usize,
}

impl Comparer<'_> {
    fn has_one_type(&self) -> bool {
        self.arrays[0].data_type() == self.arrays[1].data_type()
    }

    async fn read_tile(&self, extent: &[Range<u64>]) -> ReadOutcome<ValueDifferences> {
        let left = on_side(0, self.arrays[0].read_box(extent).await)?;
        let right = on_side(1, self.arrays[1].read_box(extent).await)?;
        self.tile(extent, left.view(), right.view())
    }

    fn tile(
        &self,
        extent: &[Range<u64>],
        left: ElementsRef<'_>,
        right: ElementsRef<'_>,
    ) -> ReadOutcome<ValueDifferences> {
        let (mut found, has_one_type) = (ValueDifferences::default(), self.has_one_type());
        if has_one_type && !left.bytes().is_empty() && left.bytes() == right.bytes() {
            return Ok(found);
        }
        let describe = |(position, sides, verdict): (usize, _, _)| -> ReadOutcome<_> {
            Ok(ElementDifference {
                index: index_in(extent, position),
                sides: self.load(sides)?,
                verdict,
            })
        };
        let (mut largest, mut worst) = (None, Verdict::Unlike);
        for (position, (left, right)) in left.iter().zip(right.iter()).enumerate() {
            if has_one_type && left == right {
                continue;
            }
            let verdict = self.verdict([left, right])?;
            if verdict.is_equal() {
                continue;
            }
            found.count += 1;
            if found.first.len() < self.examples {
                found.first.push(describe((position, [left, right], verdict))?);
            }
            if verdict > worst {
                (largest, worst) = (Some((position, [left, right], verdict)), verdict);
            }
        }
        found.largest = largest.map(describe).transpose()?;
        Ok(found)
    }

    #[inline]
    fn verdict(&self, sides: [&[u8]; 2]) -> ReadOutcome<Verdict> {
        let float = |side: usize| native_float(self.arrays[side].data_type(), sides[side]);
        if let Some((left, right)) = float(0).zip(float(1)) {
            return Ok(self.tolerance.floats(left, right));
        }
        let [left, right] = self.load(sides)?;
        Ok(self.tolerance.compare(&left, &right))
    }

    fn load(&self, sides: [&[u8]; 2]) -> ReadOutcome<[Value; 2]> {
        let load = |side: usize| {
            on_side(side, Value::from_bytes(self.arrays[side].data_type(), sides[side]))
        };
        Ok([load(0)?, load(1)?])
    }
}

/// After lossy compression nearly every float differs a little, so these skip [`Value`].
#[inline]
fn native_float(data_type: &DataType, bytes: &[u8]) -> Option<f64> {
    if !matches!(data_type.kind(), zarr_dtype::Kind::Float(_)) {
        return None;
    }
    let single = bytes.try_into().map(f32::from_ne_bytes).map(f64::from);
    single.or_else(|_| bytes.try_into().map(f64::from_ne_bytes)).ok()
}

/// The array index of the element at `position`, in C order, in a box.
fn index_in(extent: &[Range<u64>], position: usize) -> Vec<u64> {
    let (mut index, mut rest) = (vec![0; extent.len()], position as u64);
    for (index, range) in index.iter_mut().zip(extent).rev() {
        let length = range.end - range.start;
        (*index, rest) = (range.start + rest % length, rest / length);
    }
    index
}
