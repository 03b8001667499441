//! How the arrays of a hierarchy relate: through their dimensions, and the attributes that name others.
//!
//! <https://cfconventions.org/cf-conventions/cf-conventions.html#coordinate-system>
//! <https://cfconventions.org/cf-conventions/cf-conventions.html#_scope>

use std::collections::{BTreeMap, BTreeSet};

use zarr_json::Json;
use zarr_meta::{ArrayMetadata, NodePath};

use super::error::Error;
use super::time_units::TimeUnits;
use crate::xarray;

/// The attributes that name the arrays which say where a variable's cells are.
const PLACING: [&str; 11] = [
    "coordinates",
    "bounds",
    "climatology",
    "grid_mapping",
    "cell_measures",
    "formula_terms",
    "geometry",
    "node_coordinates",
    "node_count",
    "part_node_count",
    "interior_ring",
];

/// The attribute that names further measurements, such as flags of quality.
const ANCILLARY: &str = "ancillary_variables";

/// The arrays of a hierarchy, as the variables of its datasets. Each group is one dataset.
///
/// It keeps only names and lengths, so it is small beside the metadata that it is given.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    variables: BTreeMap<NodePath, Variable>,
    /// What each group that follows CF lists in its own `coordinates` attribute.
    groups: BTreeMap<NodePath, Vec<String>>,
    /// The coordinate of each array of bounds, which is in the same group.
    bounded: BTreeMap<NodePath, NodePath>,
}

#[derive(Clone, Debug)]
struct Variable {
    /// Each axis's name and length, if each has a name.
    dimensions: Option<Vec<(String, u64)>>,
    /// Each attribute that names other arrays, with one of those names.
    references: Vec<(&'static str, String)>,
    units: Option<String>,
    calendar: Option<String>,
    has_mask_attribute: bool,
    is_packed: bool,
}

/// A dimension to which two variables of one group give different lengths.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LengthConflict {
    /// The dimension's name.
    pub dimension: String,
    /// The variable that disagrees, and its length.
    pub found: (NodePath, u64),
    /// The dimension's coordinate, or else its first variable, and that one's length.
    pub expected: (NodePath, u64),
}

impl Variables {
    /// Adds an array.
    pub fn insert(&mut self, path: NodePath, array: &ArrayMetadata) {
        let attributes = array.attributes();
        let references = PLACING.into_iter().chain([ANCILLARY]).flat_map(|attribute| {
            names_in(attributes, attribute).into_iter().map(move |name| (attribute, name))
        });
        let lengths = array.shape().iter().copied();
        let has = |name: &str| attributes.get(name).is_some();
        let variable = Variable {
            dimensions: xarray::dimensions(array).map(|it| it.into_iter().zip(lengths).collect()),
            references: references.collect(),
            units: text(attributes, "units"),
            calendar: text(attributes, "calendar"),
            has_mask_attribute: has(xarray::MASK_ATTRIBUTE),
            is_packed: has("scale_factor") || has("add_offset") || has("missing_value"),
        };
        for name in ["bounds", "climatology"].into_iter().filter_map(|it| text(attributes, it)) {
            let bounds = path.parent().and_then(|group| group.child(&name).ok());
            self.bounded.extend(bounds.map(|bounds| (bounds, path.clone())));
        }
        self.variables.insert(path, variable);
    }

    /// Adds a group, whose attributes may name coordinates and conventions.
    pub fn insert_group(&mut self, path: NodePath, attributes: &Json) {
        let coordinates = names_in(attributes, "coordinates");
        let follows_cf = text(attributes, "Conventions")
            .is_some_and(|names| names.contains("CF-") || names.contains("COARDS"));
        if follows_cf || !coordinates.is_empty() {
            self.groups.insert(path, coordinates);
        }
    }

    /// The arrays that say where measurements are, and are none themselves: each dimension's own
    /// array, and those named by `coordinates`, `bounds`, `grid_mapping` and the like.
    pub fn coordinates(&self) -> BTreeSet<NodePath> {
        let mut found = BTreeSet::new();
        for (path, variable) in &self.variables {
            found.extend(variable.is_coordinate_of_dimension(path).then(|| path.clone()));
            found.extend(self.referred_to(path, |attribute| attribute != ANCILLARY));
        }
        for (group, names) in &self.groups {
            found.extend(names.iter().filter_map(|name| self.resolve(group, name)));
        }
        found
    }

    /// The arrays at `paths`, and all that they need to keep their meaning: the coordinates that
    /// xarray shows with them, and whatever their attributes name.
    pub fn with_needed(&self, paths: impl IntoIterator<Item = NodePath>) -> BTreeSet<NodePath> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(paths));
        while let Some(path) = waiting.pop() {
            if found.insert(path.clone()) {
                waiting.extend(self.referred_to(&path, |_| true));
                waiting.extend(self.implied_coordinates(&path));
            }
        }
        found
    }

    /// The units of the array at `path`, if it holds dates. Bounds take what they lack from their
    /// coordinate.
    pub fn time_units(&self, path: &NodePath) -> Result<Option<TimeUnits>, Error> {
        let Some(own) = self.variables.get(path) else { return Ok(None) };
        let bounded = self.bounded.get(path).map(|coordinate| &self.variables[coordinate]);
        let units = own.units.as_deref().or_else(|| bounded?.units.as_deref());
        let calendar = own.calendar.as_deref().or_else(|| bounded?.calendar.as_deref());
        TimeUnits::from_attributes(units, calendar)
    }

    /// The arrays that xarray's masks apply to.
    ///
    /// Each has a name for every axis. Unless it has a `_FillValue` attribute, its group must also
    /// give each name one length, which the levels of an image do not. A scalar has no names to go
    /// by, so its whole group must have them.
    pub fn in_datasets(&self) -> BTreeSet<NodePath> {
        let mut found = BTreeSet::new();
        for (group, members) in self.by_group() {
            let agree = conflicts(&members).is_empty();
            let are_named = group.is_some() && members.iter().all(|it| it.1.dimensions.is_some());
            let is_variable = |variable: &Variable| {
                variable.dimensions.as_ref().is_some_and(|dimensions| {
                    variable.has_mask_attribute || agree && (are_named || !dimensions.is_empty())
                })
            };
            found.extend(members.iter().filter(|it| is_variable(it.1)).map(|it| it.0.clone()));
        }
        found
    }

    /// Where the variables of a dataset disagree on a dimension's length, so that xarray cannot open it.
    ///
    /// Names alone do not make a group a dataset. It takes a coordinate array, or one of CF's attributes.
    pub fn length_conflicts(&self) -> Vec<LengthConflict> {
        let is_dataset = |(group, members): &(Option<NodePath>, Members<'_>)| {
            group.as_ref().is_some_and(|group| self.groups.contains_key(group))
                || members.iter().any(|(path, variable)| variable.shows_convention(path))
        };
        self.by_group().into_iter().filter(is_dataset).flat_map(|it| conflicts(&it.1)).collect()
    }

    fn by_group(&self) -> BTreeMap<Option<NodePath>, Members<'_>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (path, variable) in &self.variables {
            groups.entry(path.parent()).or_default().push((path, variable));
        }
        groups
    }

    /// The arrays that some of the attributes of the array at `path` name.
    fn referred_to(&self, path: &NodePath, is_wanted: impl Fn(&str) -> bool) -> Vec<NodePath> {
        let Some((variable, group)) = self.variables.get(path).zip(path.parent()) else {
            return Vec::new();
        };
        let wanted = variable.references.iter().filter(|(attribute, _)| is_wanted(attribute));
        wanted.filter_map(|(_, name)| self.resolve(&group, name)).collect()
    }

    /// The coordinates of the array's dimensions, and those of its group that have no other dimensions.
    fn implied_coordinates(&self, path: &NodePath) -> Vec<NodePath> {
        let Some((variable, group)) = self.variables.get(path).zip(path.parent()) else {
            return Vec::new();
        };
        let own = variable.dimensions.as_deref().unwrap_or_default();
        let of_dimensions = (own.iter().filter_map(|(name, _)| self.resolve(&group, name)))
            .filter(|found| self.variables[found].is_coordinate_of_dimension(found));
        let listed = self.groups.get(&group).into_iter().flatten();
        let of_group = listed.filter_map(|name| self.resolve(&group, name)).filter(|found| {
            self.variables[found].dimensions.iter().flatten().all(|it| own.contains(it))
        });
        of_dimensions.chain(of_group).collect()
    }

    /// The array that `name` means in `group`: the one at that path, or for a bare name the nearest
    /// in the group or above it.
    fn resolve(&self, group: &NodePath, name: &str) -> Option<NodePath> {
        let is_array = |path: &NodePath| self.variables.contains_key(path);
        if !name.contains('/') {
            let groups = std::iter::successors(Some(group.clone()), NodePath::parent);
            return groups.filter_map(|group| group.child(name).ok()).find(is_array);
        }
        let start = if name.starts_with('/') { NodePath::root() } else { group.clone() };
        let path = name.split('/').try_fold(start, |path, step| match step {
            "" | "." => Some(path),
            ".." => path.parent(),
            _ => path.child(step).ok(),
        });
        path.filter(is_array)
    }
}

impl Variable {
    fn is_coordinate_of_dimension(&self, path: &NodePath) -> bool {
        self.dimensions.iter().flatten().any(|(name, _)| name == path.name())
    }

    /// `_FillValue` is no sign, since a change of format gives it to any array with named axes.
    fn shows_convention(&self, path: &NodePath) -> bool {
        let holds_dates = self.units.as_ref().is_some_and(|units| units.contains(" since "));
        let has_attributes = holds_dates || self.is_packed || !self.references.is_empty();
        self.is_coordinate_of_dimension(path) || self.dimensions.is_some() && has_attributes
    }
}

/// The arrays of one group.
type Members<'a> = Vec<(&'a NodePath, &'a Variable)>;

fn conflicts(members: &Members<'_>) -> Vec<LengthConflict> {
    let axes = || {
        members.iter().flat_map(|&(path, variable)| {
            variable.dimensions.iter().flatten().map(move |(name, length)| (name, path, *length))
        })
    };
    let mut expected = BTreeMap::new();
    for (name, path, length) in axes().filter(|(name, path, _)| *name == path.name()).chain(axes())
    {
        expected.entry(name).or_insert((path, length));
    }
    let conflict = |(name, path, length): (&String, &NodePath, u64)| {
        let (first, wanted) = expected[name];
        (length != wanted).then(|| LengthConflict {
            dimension: name.clone(),
            found: (path.clone(), length),
            expected: (first.clone(), wanted),
        })
    };
    axes().filter_map(conflict).collect()
}

fn text(attributes: &Json, name: &str) -> Option<String> {
    attributes.get(name)?.as_str().map(str::to_owned)
}

/// The names in `lat lon`, in `area: cell_area`, or in `crs: x y`. Only in `grid_mapping` is the
/// word before a colon an array too.
fn names_in(attributes: &Json, attribute: &str) -> Vec<String> {
    let Some(json) = attributes.get(attribute) else { return Vec::new() };
    let items = json.as_items().unwrap_or_else(|| vec![json]);
    let text = items.iter().filter_map(Json::as_str).collect::<Vec<_>>().join(" ");
    let text = match attribute {
        "grid_mapping" => text.replace(':', " "),
        "cell_measures" | "formula_terms" => text.replace(" :", ":").replace(':', ": "),
        _ => text,
    };
    text.split_whitespace().filter(|word| !word.ends_with(':')).map(str::to_owned).collect()
}
