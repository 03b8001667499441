//! Cutting one region from all the levels and labels of each OME-Zarr image.

use std::collections::BTreeMap;

use zarr_array::{Error, NodePath, Result};
use zarr_codecs::Indices;
use zarr_conventions::ome::{Crop, Image, LABELS_GROUP, Window};
use zarr_json::quote;

use super::cut::{DimensionCuts, along};
use crate::NamedSelection;
use crate::copy::mapping::Mapping;
use crate::copy::source::Source;

impl Source {
    /// Cuts the levels, and moves them in their images' attributes. It gives their cuts, for the
    /// coordinates that some writers put beside each level.
    pub(super) fn crop_images(&mut self, selection: &NamedSelection) -> Result<DimensionCuts> {
        let numbers: BTreeMap<_, _> =
            self.arrays.iter().map(|it| it.path.clone()).zip(0..).collect();
        // By the group that holds the labels of the image that it is for.
        let mut crops = BTreeMap::<NodePath, Crop>::new();
        let mut cuts = Vec::<(usize, Mapping)>::new();
        self.edit_groups(|source, group, attributes| {
            let in_group = |error: zarr_json::Error| source.cannot_subset(group, error);
            let Some(image) = Image::read(attributes).map_err(in_group)? else {
                return Ok(attributes.clone());
            };
            let mut axes = image.multiscales().iter().flat_map(|it| it.axes());
            if axes.all(|axis| selection.get(axis.name()).is_none()) {
                return Ok(attributes.clone());
            }
            let number = |path: &str| numbers.get(&group.join(&NodePath::from_key(path).ok()?));
            let shape_of = |path: &str| Some(source.arrays[*number(path)?].shape.to_vec());
            let crop = match group.ancestors().iter().find_map(|above| crops.get(above)) {
                Some(of_image) => of_image.clone(),
                None => {
                    let shape = shape_of(image.multiscale().levels()[0].path()).unwrap_or_default();
                    let crop = crop(&image, &shape, selection)?;
                    crops.insert(group.child(LABELS_GROUP)?, crop.clone());
                    crop
                }
            };
            let cropped = crop.apply(&image, shape_of).map_err(in_group)?;
            for level in image.multiscales().iter().flat_map(|it| it.levels()) {
                let found = number(level.path()).zip(cropped.windows(level.path()));
                let (&number, windows) = found.expect("the crop has found each level");
                let taken = windows.iter().map(|window| Indices::Run {
                    first: window.start,
                    step: window.step as i64,
                    count: window.count(),
                });
                cuts.push((number, Mapping::new(taken)));
            }
            Ok(cropped.attributes().clone())
        })?;
        let mut by_dimension = DimensionCuts::new();
        for (number, cut) in cuts {
            let level = &mut self.arrays[number];
            let group = level.path.parent().unwrap_or_default();
            let axes = level.role.names.iter().flatten().zip(&level.shape).zip(cut.taken());
            for ((name, &length), taken) in axes {
                by_dimension.insert((group.clone(), name.clone(), length), taken.clone());
            }
            level.cut = Some(cut);
        }
        Ok(by_dimension)
    }
}

/// The region that `selection` means in `image`, whose largest level has this `shape`.
fn crop(image: &Image, shape: &[u64], selection: &NamedSelection) -> Result<Crop> {
    let axes = image.multiscale().axes().iter().zip(shape);
    let windows = axes.map(|(axis, &length)| match along(selection, axis.name(), length)? {
        Indices::Run { first, step: step @ 1.., count: count @ 1.. } => {
            let step = step.unsigned_abs();
            Ok(Window { start: first, stop: first + (count - 1) * step + 1, step })
        }
        _ if length == 0 => Ok(Window::from(0..0)),
        _ => Err(Error::usage(format_args!(
            "along an image's axis {}, a selection must take one index or more, rising by even steps",
            quote(axis.name())
        ))),
    });
    Ok(Crop::new(image.multiscale(), shape, windows.collect::<Result<Vec<_>>>()?))
}
