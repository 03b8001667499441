//! Comparing two hierarchies, whatever their layouts and formats.

mod elements;
mod json;
mod metadata;
mod tiles;
mod values;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use zarr_meta::NodePath;

use self::elements::{Tolerance, are_comparable};
pub use self::metadata::MetadataDifference;
pub use self::values::{ElementDifference, ValueDifferences};
use crate::progress::{Meter, Observer};
use crate::survey::relative_nodes;
use crate::{Array, Error, Location, NodeInfo, Progress, ProgressUnit, Result};

/// Compares two nodes and all below them.
///
/// Numbers are compared by value, exactly, even across types. NaN equals NaN, and 0.0 equals -0.0.
///
/// ```
/// use zarrkit::{Array, Differ, DataType, Difference, Location, MemoryStore};
///
/// let store = Location::new(MemoryStore::new());
/// let (left, right) = (store.at("left"), store.at("right"));
/// Array::builder(&[2], DataType::FLOAT32).create(&left)?.write(.., [1.0_f32, 2.0])?;
/// Array::builder(&[2], DataType::FLOAT32).chunks(&[1]).create(&right)?.write(.., [1.0_f32, 2.5])?;
///
/// let differences = Differ::new(&left, &right).run()?;
/// let (_, Difference::Values(values)) = &differences[0] else { panic!() };
/// assert_eq!((values.count(), values.first()[0].index()), (1, &[1][..]));
/// assert!(Differ::new(left, right).tolerance(0.5).run()?.is_empty());
/// # Ok::<(), zarrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Differ {
    locations: [Location; 2],
    scope: DiffScope,
    tolerance: Tolerance,
    examples: usize,
    observer: Observer,
}

/// What a [`Differ`] counts as a difference. Each takes in the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DiffScope {
    /// Which nodes there are, their shapes and their values.
    Values,
    /// Data types, fill values, dimension names and attributes.
    #[default]
    Metadata,
    /// Formats, chunks and codecs.
    Layout,
}

/// One way in which two nodes differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Difference {
    /// The node is only on the left. Those below it are not reported.
    OnlyLeft,
    /// The node is only on the right. Those below it are not reported.
    OnlyRight,
    /// The left node cannot be read.
    LeftUnreadable(Error),
    /// The right node cannot be read.
    RightUnreadable(Error),
    /// One item of their metadata differs.
    Metadata(MetadataDifference),
    /// Some of their elements differ.
    Values(ValueDifferences),
}

impl Differ {
    /// Starts a comparison of the nodes at two locations. The left one's threads do the work.
    pub fn new(left: impl Into<Location>, right: impl Into<Location>) -> Self {
        let (scope, tolerance, observer) = Default::default();
        Self { locations: [left.into(), right.into()], scope, tolerance, examples: 5, observer }
    }

    /// Sets what counts as a difference.
    pub fn scope(self, scope: DiffScope) -> Self {
        Self { scope, ..self }
    }

    /// Sets how far apart two numbers may be and still count as equal. The default is 0.
    pub fn tolerance(self, absolute: f64) -> Self {
        Self { tolerance: Tolerance { absolute, ..self.tolerance }, ..self }
    }

    /// Adds this fraction of the right number's magnitude to the [`tolerance`](Self::tolerance), as
    /// NumPy's `isclose` does.
    pub fn relative_tolerance(self, relative: f64) -> Self {
        Self { tolerance: Tolerance { relative, ..self.tolerance }, ..self }
    }

    /// Sets how many of an array's differing elements to report. The default is 5.
    pub fn examples(self, examples: usize) -> Self {
        Self { examples, ..self }
    }

    /// Sets the callback that follows the work. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: Observer::new(callback), ..self }
    }

    /// Gives each difference with its path from the two nodes, in order of path. If there is none,
    /// they are the same.
    pub fn run(self) -> Result<Vec<(NodePath, Difference)>> {
        self.tolerance.check()?;
        let mut pairs = BTreeMap::<NodePath, [Option<NodeInfo>; 2]>::new();
        for (side, location) in self.locations.iter().enumerate() {
            for (path, info) in relative_nodes(location.clone())? {
                pairs.entry(path).or_default()[side] = Some(info);
            }
        }
        let arrays = pairs.values().filter_map(|[l, r]| comparable(l.as_ref()?, r.as_ref()?));
        let total = arrays.map(|[left, _]| left.bytes_in_all()).fold(0, u64::saturating_add);
        let meter = self.observer.start(total, ProgressUnit::Bytes)?;

        let is_on_both = |path: NodePath| matches!(pairs.get(&path), Some([Some(_), Some(_)]));
        let mut differences = Vec::new();
        for (path, pair) in &pairs {
            let found = match pair {
                [Some(left), Some(right)] => self.compare(left, right, &meter),
                _ if !path.parent().is_some_and(is_on_both) => continue,
                [Some(_), None] => vec![Difference::OnlyLeft],
                [None, _] => vec![Difference::OnlyRight],
            };
            meter.advance(0)?;
            differences.extend(found.into_iter().map(|difference| (path.clone(), difference)));
        }
        Ok(differences)
    }

    fn compare(&self, left: &NodeInfo, right: &NodeInfo, meter: &Meter) -> Vec<Difference> {
        let mut found = Vec::new();
        found.extend(left.error().cloned().map(Difference::LeftUnreadable));
        found.extend(right.error().cloned().map(Difference::RightUnreadable));
        if !found.is_empty() {
            return found;
        }
        found.extend(
            metadata::compare(left, right, self.scope).into_iter().map(Difference::Metadata),
        );
        if let Some(arrays) = comparable(left, right) {
            match values::compare(arrays, self.tolerance, self.examples, meter) {
                Ok(values) if values.count() == 0 => {}
                Ok(values) => found.push(Difference::Values(values)),
                Err(unreadable) => found.push(*unreadable),
            }
        }
        found
    }
}

/// The two arrays, if their elements can be paired and compared.
fn comparable<'a>(left: &'a NodeInfo, right: &'a NodeInfo) -> Option<[&'a Array; 2]> {
    let (left, right) = (left.array()?, right.array()?);
    (left.shape() == right.shape() && are_comparable(left.data_type(), right.data_type()))
        .then_some([left, right])
}

/// The outcome of reading both arrays. Its error tells which could not be read.
type Sided<T> = Result<T, Box<Difference>>;

fn on_side<T>(side: usize, result: Result<T>) -> Sided<T> {
    result
        .map_err([Difference::LeftUnreadable, Difference::RightUnreadable][side])
        .map_err(Box::new)
}
