//! Selecting elements by the names of dimensions.

mod axes;

use std::collections::BTreeSet;
use std::str::FromStr;

use zarr_array::{Array, Error, Index, Result, Selection};
use zarr_json::quote;

pub(crate) use self::axes::{ancestors, axis_names, is_level, parent};

/// An [`Index`] for each of some dimensions, by name. Other dimensions are taken whole.
///
/// As text it is `time=2:5,lat=0:4`, with an index, a slice or a list after each name. A slice that
/// reaches past the end of an axis is cut short, as in NumPy.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
/// use zarr_tools::NamedSelection;
///
/// let builder = Array::builder(&[2, 3], DataType::UINT8).dimension_names(["time", "place"]);
/// let array = builder.create(Location::new(MemoryStore::new()))?;
/// array.write(.., [1_u8, 2, 3, 4, 5, 6])?;
///
/// let selection: NamedSelection = "place=1:, time=-1".parse()?;
/// assert_eq!(selection, NamedSelection::new().with("place", 1..).with("time", -1));
/// assert_eq!(array.read::<Vec<u8>>(selection.in_array(&array)?)?, [5, 6]);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct NamedSelection(Vec<(String, Index)>);

impl NamedSelection {
    /// Every element.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes `index` along the dimension `name`, in place of any earlier index for it.
    pub fn with(mut self, name: impl Into<String>, index: impl Into<Index>) -> Self {
        let name = name.into();
        self.0.retain(|(own, _)| *own != name);
        self.0.push((name, index.into()));
        self
    }

    /// The index along the dimension `name`, if it has one.
    pub fn get(&self, name: &str) -> Option<&Index> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, index)| index)
    }

    /// The dimensions that it names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// The same selection by position. It is an error if `array` lacks one of the dimensions.
    ///
    /// The names are the array's own. If it has none and is a level of an OME-Zarr image, they are the
    /// image's axes, even if the array was opened by its own folder or URL.
    pub fn in_array(&self, array: &Array) -> Result<Selection> {
        self.in_axes(&axis_names(array), array.shape())
    }

    /// As [`in_array`](Self::in_array), for an array of this `shape` whose axes have these `names`.
    pub fn in_axes(&self, names: &[Option<String>], shape: &[u64]) -> Result<Selection> {
        self.check_known(&names.iter().flatten().map(String::as_str).collect())?;
        self.where_known(names, shape)
    }

    /// Refuses a name that is not among the `known` ones, since that is a slip.
    pub(crate) fn check_known(&self, known: &BTreeSet<&str>) -> Result<()> {
        let Some(name) = self.names().find(|name| !known.contains(name)) else { return Ok(()) };
        Err(Error::usage(format_args!("the selection names {}", unknown_dimension(name, known))))
    }

    /// As [`in_axes`](Self::in_axes), but it passes over the dimensions that the array lacks.
    pub(crate) fn where_known(&self, names: &[Option<String>], shape: &[u64]) -> Result<Selection> {
        let along = |(name, &length): (&Option<String>, &u64)| {
            let Some((name, index)) = name.as_ref().and_then(|it| Some((it, self.get(it)?))) else {
                return Ok(Index::from(..));
            };
            match Selection::from(index.clone()).clamped(&[length]).shape_in(&[length]) {
                Ok(_) => Ok(index.clone()),
                Err(error) => Err(Error::usage(error.to_string().replace("axis 0", &quote(name)))),
            }
        };
        Ok(names.iter().zip(shape).map(along).collect::<Result<Selection>>()?.clamped(shape))
    }
}

/// The end of a sentence about a `name` that is not among the `known` ones.
pub(crate) fn unknown_dimension(name: &str, known: &BTreeSet<&str>) -> String {
    let list = known.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ");
    let others = if list.is_empty() { "none has a name" } else { "there are " };
    format!("the unknown dimension {}: {others}{list}", quote(name))
}

impl FromStr for NamedSelection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
        let list = [('(', ')'), ('[', ']'), ('{', '}')].into_iter().find_map(inside);
        let mut depth = 0;
        let is_separator = |c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth == 0
        };
        let mut selection = Self::new();
        for item in list.unwrap_or(text).trim().split_terminator(is_separator) {
            let Some((name, index)) = item.rsplit_once('=') else {
                let item = quote(item.trim());
                return Err(Error::usage(format_args!(
                    "{item} lacks a dimension's name, as in time=2:5"
                )));
            };
            let name = name.trim().trim_matches(['"', '\'']);
            if selection.get(name).is_some() {
                let name = quote(name);
                return Err(Error::usage(format_args!("the dimension {name} is named twice")));
            }
            selection = selection.with(name, index.parse::<Index>()?);
        }
        Ok(selection)
    }
}
