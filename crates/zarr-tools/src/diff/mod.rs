//! Comparing two hierarchies, whatever their layouts and formats.

mod elements;
mod files;
mod json;
mod masks;
mod metadata;
mod other_format;
mod tiles;
mod values;
mod versions;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, Location, Result};
use zarr_conventions::cf::Variables;
use zarr_meta::NodePath;

use self::elements::{Tolerance, are_comparable};
pub(crate) use self::files::first_difference;
pub use self::metadata::MetadataDifference;
pub(crate) use self::other_format::check_other_format;
pub use self::values::{ElementDifference, ValueDifferences};
use crate::progress::{ProgressCallback, ProgressTracker, with_own_room};
use crate::snapshot::{Contents, Recheck, Snapshot, changed};
use crate::survey::relative_nodes;
use crate::{NodeInfo, Progress, ProgressUnit};

/// Compares two nodes and all below them.
///
/// Numbers are compared by value, exactly, even across types. NaN equals NaN, and 0.0 equals -0.0.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
/// use zarr_tools::{Differ, Difference};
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
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Differ {
    locations: [Location; 2],
    scope: DiffScope,
    tolerance: Tolerance,
    examples: usize,
    ignored_attributes: Vec<String>,
    observer: ProgressCallback,
}

/// What a [`Differ`] counts as a difference. Each takes in the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DiffScope {
    /// Which nodes there are, their shapes and their values.
    Values,
    /// Data types, fill values, masks, dimension names, attributes, and the files that are no chunk or
    /// document.
    #[default]
    Metadata,
    /// Formats, chunks and codecs.
    Layout,
}

/// One way in which two nodes differ, or two files that are no chunk or document.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Difference {
    /// The node or file is only on the left. Those below it are not reported.
    OnlyLeft,
    /// The node or file is only on the right. Those below it are not reported.
    OnlyRight,
    /// The left node or file cannot be read, or has changed meanwhile.
    LeftUnreadable(Error),
    /// The right node or file cannot be read, or has changed meanwhile.
    RightUnreadable(Error),
    /// One item of their metadata differs.
    Metadata(MetadataDifference),
    /// Some of their elements differ.
    Values(ValueDifferences),
    /// The two files differ, first in the byte at this offset or because one ends there.
    File(u64),
}

impl Differ {
    /// Starts a comparison of the nodes at two locations.
    pub fn new(left: impl Into<Location>, right: impl Into<Location>) -> Self {
        let (scope, tolerance, observer) = Default::default();
        Self {
            locations: [with_own_room(left), with_own_room(right)],
            scope,
            tolerance,
            examples: 5,
            ignored_attributes: Vec::new(),
            observer,
        }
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

    /// Sets the names of attributes that may differ on any node, such as `history`.
    pub fn ignore_attributes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { ignored_attributes: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the callback that follows the work. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Gives each difference with its path from the two nodes, in order of path. If there is none,
    /// they are the same.
    pub fn run(self) -> Result<Vec<(NodePath, Difference)>> {
        self.tolerance.check()?;
        let mut pairs = BTreeMap::<NodePath, [Option<NodeInfo>; 2]>::new();
        let mut variables = [(); 2].map(|()| Variables::default());
        for (side, location) in self.locations.iter().enumerate() {
            let scope = self.scope;
            let check = |node| async move { check_other_format(&node, scope).await };
            for (path, info) in relative_nodes(location.clone(), check)? {
                info.metadata().inspect(|array| variables[side].insert(path.clone(), array));
                pairs.entry(path).or_default()[side] = Some(info);
            }
        }
        let arrays =
            pairs.values().filter_map(|[l, r]| Some([l.as_ref()?.array()?, r.as_ref()?.array()?]));
        let arrays = arrays.filter(|&arrays| are_paired(arrays));
        let total = arrays.map(|[left, _]| left.bytes_in_all()).fold(0, u64::saturating_add);
        let tracker = self.observer.start(total, ProgressUnit::Bytes)?;

        let variables = variables.map(|variables| variables.in_datasets());
        let is_on_both = |path: NodePath| matches!(pairs.get(&path), Some([Some(_), Some(_)]));
        let mut differences = Vec::new();
        for (path, pair) in &pairs {
            let found = match pair {
                [Some(left), Some(right)] => {
                    let are_variables = variables.each_ref().map(|side| side.contains(path));
                    let (found, contents) = self.compare(left, right, are_variables, &tracker);
                    if let Some(contents) = contents.filter(|_| self.scope > DiffScope::Values) {
                        differences.extend(files::compare(
                            path,
                            [left, right],
                            contents,
                            &tracker,
                        )?);
                    }
                    found
                }
                _ if !path.parent().is_some_and(is_on_both) => continue,
                [Some(_), None] => vec![Difference::OnlyLeft],
                [None, _] => vec![Difference::OnlyRight],
            };
            tracker.advance(0)?;
            differences.extend(found.into_iter().map(|difference| (path.clone(), difference)));
        }
        // A store that has gone has no children or files to list.
        pairs[&NodePath::root()].iter().flatten().try_for_each(NodeInfo::check_unchanged)?;
        differences.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(differences)
    }

    /// How two nodes differ, and what else is in their folders if both are sound and of one kind.
    fn compare(
        &self,
        left: &NodeInfo,
        right: &NodeInfo,
        are_variables: [bool; 2],
        tracker: &ProgressTracker,
    ) -> (Vec<Difference>, Option<[Contents; 2]>) {
        let mut found = Vec::new();
        found.extend(left.error().cloned().map(Difference::LeftUnreadable));
        found.extend(right.error().cloned().map(Difference::RightUnreadable));
        if !found.is_empty() {
            return (found, None);
        }
        let ignored = &self.ignored_attributes;
        let items = metadata::compare([left, right], are_variables, self.scope, ignored);
        found.extend(items.into_iter().map(Difference::Metadata));
        let contents = match left.array().zip(right.array()) {
            Some(arrays) => Some(self.compare_arrays(arrays.into(), tracker, &mut found)),
            None if self.scope == DiffScope::Values => None,
            None => left.group_contents().zip(right.group_contents()).map(|it| both(it.into())),
        };
        let contents =
            contents.and_then(|it| it.map_err(|unreadable| found.push(*unreadable)).ok());
        (found, contents)
    }

    fn compare_arrays(
        &self,
        arrays: [&Array; 2],
        tracker: &ProgressTracker,
        found: &mut Vec<Difference>,
    ) -> ReadOutcome<[Contents; 2]> {
        if let Some(cells) = versions::changed_cells(arrays) {
            // A snapshot never changes, and holds no other files.
            let values =
                values::compare(arrays, Some(cells), self.tolerance, self.examples, tracker)?;
            found.extend((values.count() > 0).then_some(Difference::Values(values)));
            return Ok([Contents::new(), Contents::new()]);
        }
        let taken = both(arrays.map(|array| Snapshot::take(array).block_on()))?;
        if are_paired(arrays) {
            let guarded = both([0, 1].map(|side| taken[side].0.guard(arrays[side])))?;
            let explain =
                |side: usize, error| taken[side].0.explain(arrays[side], error).block_on();
            let read = || -> ReadOutcome<_> {
                let values = values::compare(
                    guarded.each_ref(),
                    None,
                    self.tolerance,
                    self.examples,
                    tracker,
                );
                let values = values.map_err(|unreadable| match *unreadable {
                    Difference::LeftUnreadable(error) => {
                        Difference::LeftUnreadable(explain(0, error))
                    }
                    Difference::RightUnreadable(error) => {
                        Difference::RightUnreadable(explain(1, error))
                    }
                    other => other,
                })?;
                Ok((values, both([0, 1].map(|side| taken[side].0.check(arrays[side]).block_on()))?))
            };
            let (values, recheck) = read()?;
            if let Some(side) = recheck.iter().position(|&it| it == Recheck::Touched)
                && read()?.0.count() != values.count()
            {
                return on_side(side, Err(changed(arrays[side].node())));
            }
            found.extend((values.count() > 0).then_some(Difference::Values(values)));
        }
        Ok(taken.map(|(_, contents)| contents))
    }
}

/// Whether the elements of two arrays can be paired and compared.
fn are_paired([left, right]: [&Array; 2]) -> bool {
    left.shape() == right.shape() && are_comparable(left.data_type(), right.data_type())
}

/// The outcome of reading both arrays. Its error tells which could not be read.
type ReadOutcome<T> = Result<T, Box<Difference>>;

fn on_side<T>(side: usize, result: Result<T>) -> ReadOutcome<T> {
    result
        .map_err([Difference::LeftUnreadable, Difference::RightUnreadable][side])
        .map_err(Box::new)
}

fn both<T>([left, right]: [Result<T>; 2]) -> ReadOutcome<[T; 2]> {
    Ok([on_side(0, left)?, on_side(1, right)?])
}
