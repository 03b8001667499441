//! Keeping the pixels of a raster in their place on the map when it is cut.

use zarr_array::{NodePath, Result};
use zarr_codecs::Indices;
use zarr_conventions::geotransform::{self, Stride};
use zarr_json::Json;

use crate::copy::source::{Source, SourceArray};

impl Source {
    /// Makes each geotransform follow the cut of the arrays that it places.
    pub(super) fn move_rasters(&mut self) -> Result<()> {
        self.edit_groups(|source, group, attributes| {
            source.moved(group, attributes, || Ok(source.rasters_in(group).collect()))
        })?;
        self.edit_arrays(|source, number, attributes| {
            let array = &source.arrays[number];
            source.moved(&array.path, attributes, || match array.shape.len() {
                2.. => Ok(vec![array]),
                _ => source.rasters_mapped_by(&array.path),
            })
        })
    }

    fn rasters_in<'a>(&'a self, group: &NodePath) -> impl Iterator<Item = &'a SourceArray> {
        let is_member = |array: &SourceArray| array.path.parent().as_ref() == Some(group);
        self.arrays.iter().filter(move |array| array.shape.len() >= 2 && is_member(array))
    }

    /// The arrays that name the one at `path` as their grid mapping, or else all those beside it.
    fn rasters_mapped_by(&self, path: &NodePath) -> Result<Vec<&SourceArray>> {
        let (group, mut found) = (path.parent().unwrap_or_default(), Vec::new());
        let below = self.arrays.iter().filter(|array| array.path.relative_to(&group).is_some());
        for array in below.filter(|array| array.shape.len() >= 2) {
            let names = self.unpack(&array.path, &array.document)?.attributes().get("grid_mapping");
            let mut names =
                names.iter().flat_map(Json::as_str).flat_map(|it| it.split([' ', ':', '/']));
            // A group below may have a grid mapping of its own under the same name.
            let own = array.path.parent().unwrap_or_default().child(path.name())?;
            let is_shadowed = || own != *path && self.arrays.iter().any(|it| it.path == own);
            found
                .extend((names.any(|name| name == path.name()) && !is_shadowed()).then_some(array));
        }
        Ok(if found.is_empty() { self.rasters_in(&group).collect() } else { found })
    }

    /// The `attributes` of the node at `path` once the `rasters` that they may place are cut.
    fn moved<'a>(
        &'a self,
        path: &NodePath,
        attributes: &Json,
        rasters: impl FnOnce() -> Result<Vec<&'a SourceArray>>,
    ) -> Result<Json> {
        if geotransform::placing(attributes).next().is_none() {
            return Ok(attributes.clone());
        }
        let rasters = rasters()?;
        let by_names = |it: &&'a SourceArray| {
            Some((*it, geotransform::named_axes(attributes, &it.role.names)?))
        };
        let mut placed: Vec<_> = rasters.iter().filter_map(by_names).collect();
        if placed.is_empty() {
            // Bounds have two axes too, and are no rasters.
            let rasters = rasters.iter().filter(|it| !it.role.is_exact || rasters.len() == 1);
            placed.extend(rasters.map(|it| (*it, vec![it.shape.len() - 2, it.shape.len() - 1])));
        }
        let mut cuts = placed.iter().map(|(array, axes)| cut_along(array, axes));
        let first = cuts.next().flatten();
        if cuts.any(|other| other != first) {
            let why = "it places several arrays on the map, which the selection cuts differently";
            return Err(self.cannot_subset(path, why));
        }
        let Some(strides) = first else { return Ok(attributes.clone()) };
        geotransform::cut(attributes, &strides).map_err(|why| self.cannot_subset(path, why))
    }
}

/// What the copy of `array` takes along these `axes`, unless that is all.
fn cut_along(array: &SourceArray, axes: &[usize]) -> Option<Vec<Option<Stride>>> {
    let taken = array.cut.as_ref()?.taken();
    let is_cut = axes.iter().any(|&axis| taken[axis] != Indices::range(0..array.shape[axis]));
    let stride = |&axis: &usize| match taken[axis] {
        Indices::Run { first, step, count } => Some(Stride { first, step, count }),
        _ => None,
    };
    is_cut.then(|| axes.iter().map(stride).collect())
}
