//! Counting, and finding the minimum, maximum and mean, in the units and with the mask that xarray shows.
//!
//! Totals are kept of the stored numbers, and only the results are unpacked.

mod kernels;
mod quantity;
mod sum;
mod tally;

use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, PoisonError};

use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Location, Result, Value};
use zarr_codecs::ElementsRef;
use zarr_conventions::cf::Variables;
use zarr_meta::NodePath;

use self::quantity::Quantity;
use self::tally::Tally;
use crate::decode::with_coordinates;
use crate::diff::check_other_format;
use crate::progress::{ProgressCallback, ProgressTracker, with_own_room};
use crate::snapshot::{StoredCells, read_unchanged};
use crate::survey::{is_small, relative_nodes};
use crate::{DiffScope, NodeInfo, Progress, ProgressUnit};

/// Finds the [`Statistics`] of each array at or below a node, decoding each stored chunk once.
///
/// ```
/// use serde_json::json;
/// use zarr_array::{Array, DataType, Location, MemoryStore, Value};
/// use zarr_tools::Summarizer;
///
/// let store = Location::new(MemoryStore::new());
/// let packing = json!({"scale_factor": 0.5, "_FillValue": -1});
/// let array = Array::builder(&[3], DataType::INT16).attributes(packing).create(&store)?;
/// array.write(.., [2_i16, -1, 8])?;
///
/// let statistics = Summarizer::new(store).run()?.remove(0).1?;
/// assert_eq!((statistics.count(), statistics.missing()), (2, 1));
/// assert_eq!(statistics.mean(), Some(&Value::from(2.5)));
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Summarizer {
    location: Location,
    observer: ProgressCallback,
}

/// A summary of an array's values, after `_FillValue`, `missing_value`, `scale_factor` and
/// `add_offset` have been applied.
///
/// There is no minimum, maximum or mean if all elements are missing, or if the type has no order,
/// as with strings. Where the units count time since an epoch, they are dates in ISO 8601, as strings.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    count: u64,
    missing: u64,
    min_max_mean: Option<[Value; 3]>,
    units: Option<String>,
}

impl Statistics {
    /// How many elements are not missing.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many elements are masked, NaN or NaT.
    pub fn missing(&self) -> u64 {
        self.missing
    }

    /// The least value.
    pub fn min(&self) -> Option<&Value> {
        self.min_max_mean.as_ref().map(|[min, _, _]| min)
    }

    /// The greatest value.
    pub fn max(&self) -> Option<&Value> {
        self.min_max_mean.as_ref().map(|[_, max, _]| max)
    }

    /// The mean of the values.
    pub fn mean(&self) -> Option<&Value> {
        self.min_max_mean.as_ref().map(|[_, _, mean]| mean)
    }

    /// The array's `units` attribute, unless the values are dates.
    pub fn units(&self) -> Option<&str> {
        self.units.as_deref()
    }
}

impl Summarizer {
    /// Starts on the node at `location`.
    pub fn new(location: impl Into<Location>) -> Self {
        Self { location: with_own_room(location), observer: ProgressCallback::default() }
    }

    /// Sets the callback that follows the work. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Gives each array's path in the store and its statistics, in the order of a
    /// [`Surveyor`](crate::Surveyor).
    ///
    /// A node that cannot be read, or that changes meanwhile, has an error in their place.
    pub fn run(self) -> Result<Vec<(NodePath, Result<Statistics>)>> {
        let mut nodes = relative_nodes(self.location, |node| async move {
            check_other_format(&node, DiffScope::Values).await
        })?;
        let top = nodes[0].1.clone();
        let mut variables = Variables::default();
        for (path, info) in &mut nodes {
            match (info.array(), info.metadata()) {
                (Some(array), _) if path.is_root() => (variables, *path) = with_coordinates(array)?,
                (_, Some(metadata)) => variables.insert(path.clone(), metadata),
                _ => {}
            }
        }
        nodes.retain(|(_, info)| info.array().is_some() || info.error().is_some());
        let arrays = nodes.iter().filter_map(|(_, info)| info.array());
        let total = arrays.map(Array::bytes_in_all).fold(0, u64::saturating_add);
        let tracker = &self.observer.start(total, ProgressUnit::Bytes)?;

        let variables = &variables;
        let small = top.node().map(|top| {
            let found = top.site().look_up(&nodes, |node| async move {
                node.1.array().filter(|array| is_small(array))?;
                Some(of_node(node, variables, tracker).await)
            });
            found.block_on()
        });
        let (mut small, mut all) = (small.into_iter().flatten(), Vec::new());
        for node in &nodes {
            let found = small.next().flatten();
            let found = found.unwrap_or_else(|| of_node(node, variables, tracker).block_on());
            tracker.advance(0)?;
            all.push((node.1.path().clone(), found));
        }
        // A store that has gone has no children to list.
        top.check_unchanged().map(|()| all)
    }
}

async fn of_node(
    (path, info): &(NodePath, NodeInfo),
    variables: &Variables,
    tracker: &ProgressTracker,
) -> Result<Statistics> {
    info.error().cloned().map_or(Ok(()), Err)?;
    let array = info.array().expect("only arrays and errors are kept");
    // With fewer, the sum of 64-bit integers fits 128 bits.
    let total = array.metadata().element_count().filter(|&it| it < 1 << 63).ok_or_else(|| {
        let message = "the array has 2^63 elements or more, which is too many to count";
        Error::new(ErrorKind::Unsupported, message).in_key(&array.node().key())
    })?;
    // Counts of a unit such as months are no dates, but have statistics all the same.
    let quantity = &Quantity::of(array, variables.time_units(path).ok().flatten())?;
    let units = array.metadata().attributes().get("units").filter(|_| !quantity.holds_dates());
    let units = &units.and_then(|units| units.as_str().map(str::to_owned));
    let summarize = |array: Array, stored: StoredCells| async move {
        let tally = match quantity.is_only_counted() {
            true => Tally { count: total, ..Tally::default() },
            false => tally(&array, &stored, total, quantity, tracker).await?,
        };
        let (count, min_max_mean) = (tally.count, quantity.values(&tally)?);
        Ok(Statistics { count, missing: total - count, min_max_mean, units: units.clone() })
    };
    read_unchanged(array, summarize).await
}

/// Reads the chunks that are `stored`, and takes the rest of the `total` elements for the fill value.
async fn tally(
    array: &Array,
    stored: &StoredCells,
    total: u64,
    quantity: &Quantity<'_>,
    tracker: &ProgressTracker,
) -> Result<Tally> {
    let state = Mutex::new((Tally::default(), total));
    let add = &|extent: &[Range<u64>], elements: ElementsRef<'_>| {
        let part = quantity.tally(elements)?;
        let (tally, unread) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        tally.merge(&part);
        *unread -= elements.len() as u64;
        tracker.advance(array.bytes_in(extent))
    };
    let counts = array.metadata().grid().cell_counts();
    let may_have = |cell: &Vec<u64>| matches!(stored, StoredCells::Any) || stored.has(cell, counts);
    if !is_small(array) && !stored.is_sparse() && array.cells().all(|cell| may_have(&cell)) {
        // This lends each part of a chunk while it is still in the cache.
        array.for_each_block(|block| add(block.extent(), block.elements()))?;
    } else {
        let blocks = stored.cells(array).filter(may_have).flat_map(|cell| array.blocks_of(&cell));
        let add_all = array.parallel_blocks().for_each(blocks, |extent| async move {
            add(&extent, array.read_box(&extent).await?.view())
        });
        add_all.await?;
    }
    let (mut tally, unread) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
    if unread > 0 {
        quantity.add(array.fill_value().bytes(), unread, &mut tally)?;
    }
    tracker.advance(unread.saturating_mul(array.element_size())).map(|()| tally)
}
