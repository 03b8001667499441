//! Cutting every array alike along the dimensions that a selection names.

use std::collections::BTreeMap;

use zarr_array::{Error, NodePath, Result, Selection};
use zarr_codecs::Indices;
use zarr_conventions::nczarr;
use zarr_json::{Json, quote};

use crate::NamedSelection;
use crate::copy::mapping::Mapping;
use crate::copy::role::Levels;
use crate::copy::source::{Source, SourceArray};

/// CF's attributes by which an array holds indices into, or counts along, the dimensions they name.
const INDEXING_ATTRIBUTES: [&str; 3] = ["compress", "instance_dimension", "sample_dimension"];
/// The ends of the names of files that give the size or place of pixels: OME's and GDAL's.
const DESCRIBING_FILES: [&str; 2] = [".ome.xml", ".aux.xml"];

/// The elements that the caller has asked for.
#[derive(Clone, Debug)]
pub(in crate::copy) enum Wanted {
    ByName(NamedSelection),
    ByPosition(Selection),
}

/// What is taken along a dimension, by a group, the dimension's name and its length there.
pub(super) type DimensionCuts = BTreeMap<(NodePath, String, u64), Indices>;

impl Source {
    /// Gives each array its cut, and each node the attributes that go with it.
    pub(in crate::copy) fn cut(&mut self, wanted: &Wanted) -> Result<()> {
        match wanted {
            Wanted::ByName(selection) => self.cut_by_name(selection)?,
            Wanted::ByPosition(selection) if self.root.is_array() => {
                let shape = &self.arrays[0].shape;
                self.arrays[0].cut = Some(mapping(&selection.clone().clamped(shape), shape)?);
            }
            Wanted::ByPosition(_) => {
                return Err(Error::usage(
                    "a selection from a group goes by the names of dimensions, as in time=2:5",
                ));
            }
        }
        for array in &mut self.arrays {
            array.cut.take_if(|cut| cut.is_whole(&array.shape));
        }
        self.check_files_stay_true()?;
        self.move_rasters()
    }

    fn cut_by_name(&mut self, selection: &NamedSelection) -> Result<()> {
        let names = self.arrays.iter().flat_map(|array| array.role.names.iter().flatten());
        selection.check_known(&names.map(String::as_str).collect())?;
        let of_images = self.crop_images(selection)?;
        let pyramids = self.pyramids()?;
        let mut lengths = BTreeMap::new();
        for number in 0..self.arrays.len() {
            let array = &self.arrays[number];
            if array.cut.is_some() {
                continue;
            }
            let group = array.path.parent().unwrap_or_default();
            // A pyramid's groups have to show one region, which the same indices are not.
            let scope = array.path.ancestors().into_iter().find(|it| pyramids.contains(it));
            let scope = scope.unwrap_or_else(|| group.clone());
            let mut taken = Vec::new();
            for (name, &length) in array.role.names.iter().zip(&array.shape) {
                let Some(name) = name.as_ref().filter(|name| selection.get(name).is_some()) else {
                    taken.push(Indices::range(0..length));
                    continue;
                };
                if let Some(as_its_level) = of_images.get(&(group.clone(), name.clone(), length)) {
                    taken.push(as_its_level.clone());
                    continue;
                }
                let first = *lengths.entry((scope.clone(), name.clone())).or_insert(length);
                if first != length {
                    return Err(self.cannot_subset(&array.path, unequal(name, length, first)));
                }
                taken.push(along(selection, name, length)?);
            }
            self.arrays[number].cut = Some(Mapping::new(taken));
        }
        self.edit_arrays(|source, number, attributes| {
            source.check_indices_stay_true(&source.arrays[number], attributes, selection)?;
            Ok(attributes.clone())
        })?;
        self.edit_groups(|_, _, attributes| {
            Ok(nczarr::with_lengths(attributes, |name, length| {
                along(selection, name, length).map_or(length, |taken| taken.count())
            }))
        })
    }

    /// The groups that hold one thing at several resolutions, by any convention.
    fn pyramids(&self) -> Result<Vec<NodePath>> {
        let mut found = Vec::new();
        for group in &self.groups {
            let document = self.unpack(&group.path, &group.document)?;
            found.extend(Levels::are_in(document.attributes()).then(|| group.path.clone()));
        }
        Ok(found)
    }

    fn check_indices_stay_true(
        &self,
        array: &SourceArray,
        attributes: &Json,
        selection: &NamedSelection,
    ) -> Result<()> {
        for attribute in INDEXING_ATTRIBUTES {
            let Some(value) = attributes.get(attribute) else { continue };
            // Counts add up to another dimension's length, so their own cannot be cut either.
            let own = array.role.names.iter().flatten().map(String::as_str);
            let own = own.filter(|_| attribute == "sample_dimension");
            let mut names = value.as_str().unwrap_or_default().split_whitespace().chain(own);
            if let Some(name) = names.find(|name| selection.get(name).is_some()) {
                let why =
                    format!("by its {attribute}, its values depend on all of {}", quote(name));
                return Err(self.cannot_subset(&array.path, why));
            }
        }
        Ok(())
    }

    fn check_files_stay_true(&self) -> Result<()> {
        let describes = |key: &&String| DESCRIBING_FILES.iter().any(|end| key.ends_with(end));
        let Some(key) = self.files.iter().find(describes) else { return Ok(()) };
        if self.arrays.iter().all(|array| array.cut.is_none()) {
            return Ok(());
        }
        let why = format!("the file {} describes the whole: leave it out with --drop", quote(key));
        Err(self.cannot_subset(&NodePath::root(), why))
    }
}

fn unequal(name: &str, length: u64, other: u64) -> String {
    format!(
        "{} has the length {length} here and {other} in a related array, so the same indices \
         would cut different parts: copy each by itself with --node",
        quote(name)
    )
}

/// What `selection` takes along a dimension of this `name` and `length`.
pub(super) fn along(selection: &NamedSelection, name: &str, length: u64) -> Result<Indices> {
    let only = selection.where_known(&[Some(name.to_owned())], &[length])?;
    Ok(mapping(&only, &[length])?.taken()[0].clone())
}

/// A single index keeps its axis, so that all that names the dimension stays true.
fn mapping(selection: &Selection, shape: &[u64]) -> Result<Mapping> {
    let axes = selection.axes_in(shape)?;
    let (taken, _) = axes.ok_or_else(|| Error::usage("a copy takes no list of points"))?;
    Ok(Mapping::new(taken))
}
