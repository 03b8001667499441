//! Going through the values on either side of an array's copy, each in the order that suits it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::xxh3_64_with_seed;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Result};
use zarr_codecs::{Elements, ElementsRef, Indices};

use super::array::ArrayCopy;
use super::boxes::{Extent, overlap, points, position, tile_extent, tiles_under, whole};
use super::mapping::Mapping;
use super::memory::{Budget, Cost, Footprint, Span};
use super::recode::Recoding;
use super::stored::StoredCells;
use crate::snapshot::Snapshot;

/// Elements of an array, with the places and the form that they have in a target.
#[derive(Debug)]
pub(super) struct Values<'a> {
    array: &'a Array,
    stored: StoredCells,
    mapping: Mapping,
    recoding: Option<&'a Recoding>,
}

impl<'a> Values<'a> {
    /// Those that `copy` takes. Absent chunks are passed over if they stay absent.
    pub(super) fn taken_by(copy: &'a ArrayCopy) -> Self {
        let stored = if copy.fills_gaps { StoredCells::Any } else { copy.stored.clone() };
        let (mapping, recoding) = (copy.mapping.clone(), copy.recoding.as_deref());
        Self { array: &copy.source, stored, mapping, recoding }
    }

    /// Those in a `region` of `array`, where they are.
    pub(super) fn within(array: &'a Array, region: Extent) -> Result<Self> {
        let origin = region.iter().map(|range| range.start).collect();
        let mapping = Mapping::new(region.into_iter().map(Indices::range)).placed_at(origin);
        let stored = Snapshot::take(array).block_on()?.0.stored;
        Ok(Self { array, stored, mapping, recoding: None })
    }

    /// The same, with those of absent chunks too.
    pub(super) fn with_gaps(self) -> Self {
        Self { stored: StoredCells::Any, ..self }
    }

    fn footprint(&self) -> Result<Footprint> {
        let added = self.recoding.map_or(0, Recoding::added_size);
        Footprint::of(self.array, self.stored.element_size(self.array) + added)
    }

    /// The boxes of the target that each `unit` of the array goes to.
    fn boxes(&self, unit: &[u64]) -> impl Iterator<Item = Extent> + Send {
        self.stored.cells(self.array).flat_map(move |cell| {
            let extent = self.array.cell_extent(&cell);
            points(tiles_under(&extent, unit)).flat_map(move |tile| {
                self.mapping.boxes_from(&overlap(&tile_extent(&tile, unit), &extent))
            })
        })
    }

    /// Lends `visit` the elements of one box, as they are read through `array`.
    async fn read<T>(
        &self,
        array: &Array,
        extent: &Extent,
        visit: impl FnOnce(ElementsRef<'_>) -> T,
    ) -> Result<T> {
        let elements = array.read_window(self.mapping.window(array, extent)?).await?;
        let recoded = self.recoding.map(|it| it.apply(elements.view())).transpose()?;
        Ok(visit(recoded.as_ref().map_or(elements.view(), Elements::view)))
    }

    /// Hands `visit` each box and its elements, from any thread.
    pub(super) fn for_each_box(
        &self,
        budget: Budget,
        visit: impl Fn(&Extent, ElementsRef<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let Footprint { unit, reading, .. } = self.footprint()?;
        let cell_count = self.array.metadata().grid().chunk_count().unwrap_or(u64::MAX);
        let cost = Cost { per_task: reading, per_thread: reading };
        let concurrency = budget.share(cost, [self.array.store(); 2], Span::Chunks);
        let (array, visit) = (&concurrency.limit(self.array), &visit);
        let parallel = concurrency.parallel(array.cost_of(cell_count));
        let all = parallel.for_each(self.boxes(&unit), |extent| async move {
            self.read(array, &extent, |elements| visit(&extent, elements)).await?
        });
        all.block_on()
    }

    /// The first element that is not `fill`, with some of those that follow it along the last axis.
    pub(super) fn first_row_unlike(&self, fill: &[u8]) -> Result<Option<Extent>> {
        const LONGEST: u64 = 256;
        let unit = self.footprint()?.unit;
        for extent in self.boxes(&unit) {
            let search = self.read(self.array, &extent, |all| all.iter().position(|it| it != fill));
            if let Some(first) = search.block_on()?.and_then(|at| points(extent.clone()).nth(at)) {
                let mut row: Extent = first.iter().map(|&index| index..index + 1).collect();
                if let Some((row, whole)) = row.last_mut().zip(extent.last()) {
                    row.end = whole.end.min(row.start.saturating_add(LONGEST));
                }
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// The sum of a hash of each element's `identity` and its place in `target`, but for those that
    /// equal its fill value. So two sides that are stored differently give the same.
    pub(super) fn checksum(
        &self,
        target: &Array,
        identity: impl Fn(&[u8]) -> u64 + Sync,
        budget: Budget,
    ) -> Result<u64> {
        let (fill, all) = (identity(target.fill_value().bytes()), whole(target.shape()));
        let sum = AtomicU64::new(0);
        self.for_each_box(budget, |extent, elements| {
            let mut row_starts = extent.to_vec();
            let row = row_starts
                .last_mut()
                .map_or(1, |last| std::mem::replace(&mut last.end, last.start + 1) - last.start);
            let places = points(row_starts).flat_map(|start| {
                let first = position(&start, &all);
                (0..row).map(move |step| first.wrapping_add(step))
            });
            let others = elements.iter().map(&identity).zip(places).filter(|(it, _)| *it != fill);
            let hashes = others.map(|(it, place)| xxh3_64_with_seed(&it.to_le_bytes(), place));
            sum.fetch_add(hashes.fold(0, u64::wrapping_add), Relaxed);
            Ok(())
        })?;
        Ok(sum.into_inner())
    }
}

impl ArrayCopy {
    /// Whether `array`, which is laid out as its target, has its values. Elements count as equal
    /// if their `identity` is.
    pub(super) fn is_held_by(
        &self,
        array: &Array,
        identity: impl Fn(&[u8]) -> u64 + Sync,
        budget: Budget,
    ) -> Result<bool> {
        let held = Values::within(array, self.mapping.region())?;
        let checksum = |values: Values<'_>| values.checksum(array, &identity, budget);
        Ok(checksum(Values::taken_by(self))? == checksum(held)?)
    }
}
