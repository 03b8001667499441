//! What each array is to the dataset or image around it, as far as its copy depends on that.

use std::collections::BTreeMap;

use zarr_array::{Array, NodePath, Result};
use zarr_conventions::cf::Variables;
use zarr_conventions::ome::{Image, LABELS_GROUP};
use zarr_conventions::xarray;
use zarr_json::Json;

use super::source::Source;
use crate::named::axis_names;

#[derive(Clone, Debug, Default)]
pub(super) struct Role {
    /// The names of its axes: its own, or its image's.
    pub(super) names: Box<[Option<String>]>,
    /// Whether it is a level of an image.
    pub(super) is_level: bool,
    /// Whether it is the coordinate of a dimension, which readers load whole to open the dataset.
    pub(super) is_index: bool,
    /// Whether it holds coordinates, dates, labels or flags, where a value that is nearly right is wrong.
    pub(super) is_exact: bool,
}

/// The arrays that a hierarchy's images list, by their paths from its root.
#[derive(Debug, Default)]
pub(super) struct Levels(BTreeMap<NodePath, Level>);

#[derive(Clone, Debug)]
struct Level {
    axes: Vec<Option<String>>,
    is_label: bool,
}

impl Levels {
    /// Whether a group with these attributes has levels, by OME's convention or by another.
    pub(super) fn are_in(attributes: &Json) -> bool {
        attributes.get("ome").as_ref().unwrap_or(attributes).get("multiscales").is_some()
    }

    /// Adds those of the group at `path`. An image that cannot be read counts as any group does.
    pub(super) fn add_image(&mut self, path: &NodePath, attributes: &Json) -> Result<()> {
        let Ok(Some(image)) = Image::read(attributes) else { return Ok(()) };
        let is_label = image.is_label() || path.names().any(|name| name == LABELS_GROUP);
        for multiscale in image.multiscales() {
            let axes = multiscale.axes().iter().map(|axis| Some(axis.name().to_owned()));
            let each = Level { axes: axes.collect(), is_label };
            for level in multiscale.levels() {
                self.0.insert(path.join(&NodePath::from_key(level.path())?), each.clone());
            }
        }
        Ok(())
    }

    /// The names of the axes of `array`, which is at `path`.
    pub(super) fn names_of(&self, path: &NodePath, array: &Array) -> Vec<Option<String>> {
        let rank = array.shape().len();
        match self.0.get(path) {
            _ if path.is_root() => axis_names(array),
            Some(level) if level.axes.len() == rank => level.axes.clone(),
            _ => xarray::dimension_names(array.metadata()).unwrap_or_else(|| vec![None; rank]),
        }
    }
}

impl Source {
    /// Gives each array its role. What lies above a lone array is read only for one who `uses_names`.
    pub(super) fn find_roles(&mut self, uses_names: bool) -> Result<()> {
        let (mut levels, variables) = (Levels::default(), self.variables()?);
        let coordinates = variables.coordinates();
        for group in &self.groups {
            levels
                .add_image(&group.path, self.unpack(&group.path, &group.document)?.attributes())?;
        }
        for number in 0..self.arrays.len() {
            let (path, array) = (&self.arrays[number].path, self.open(&self.arrays[number])?);
            let level = levels.0.get(path);
            let names = match uses_names {
                true => levels.names_of(path, &array),
                false => vec![None; array.shape().len()],
            };
            let has = |name| array.metadata().attributes().get(name).is_some();
            self.arrays[number].role = Role {
                is_level: level.is_some(),
                is_index: matches!(&names[..], [Some(name)] if name == path.name()),
                is_exact: coordinates.contains(path)
                    || level.is_some_and(|level| level.is_label)
                    || !matches!(variables.time_units(path), Ok(None))
                    || has("flag_values")
                    || has("flag_masks"),
                names: names.into(),
            };
        }
        Ok(())
    }

    pub(super) fn variables(&self) -> Result<Variables> {
        let mut variables = Variables::default();
        for group in &self.groups {
            let document = self.unpack(&group.path, &group.document)?;
            variables.insert_group(group.path.clone(), document.attributes());
        }
        for array in &self.arrays {
            variables.insert(array.path.clone(), self.open(array)?.metadata());
        }
        Ok(variables)
    }
}
