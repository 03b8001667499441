//! What the groups on both sides of an append must agree on: an image's geometry, and a raster's.

use zarr_array::Result;
use zarr_conventions::ome::{AxisKind, Image, Multiscale};
use zarr_json::{Json, quote};

use super::dataset::Dataset;
use super::pair::{Pair, blame, check_attributes, misfit};
use crate::copy::source::Source;

/// How far apart two positions or sizes may be, as a share of a pixel, and count as one.
const TOLERANCE: f64 = 1e-6;

pub(super) fn check_alike(
    dataset: &Dataset,
    source: &Source,
    growing: &[Pair],
    dimension: &str,
) -> Result<()> {
    for (path, old) in &dataset.groups {
        if !growing.iter().any(|pair| pair.path.relative_to(path).is_some()) {
            continue;
        }
        let Some(group) = source.groups.iter().find(|group| group.path == *path) else { continue };
        let document = source.unpack(path, &group.document)?;
        let new = document.attributes();
        let checked = check_attributes(new, old).and_then(|()| check_image(new, old, dimension));
        checked.map_err(|error| blame(path, error))?;
    }
    Ok(())
}

fn check_image(source: &Json, destination: &Json, dimension: &str) -> Result<()> {
    let Some(old) = Image::read(destination).map_err(misfit)? else { return Ok(()) };
    let mut axes = old.multiscale().axes().iter();
    let is_channels = axes.any(|it| it.name() == dimension && it.kind() == AxisKind::Channel);
    if is_channels && destination.get("ome").as_ref().unwrap_or(destination).get("omero").is_some()
    {
        return Err(misfit("its omero attribute would not describe the new channels"));
    }
    let Some(new) = Image::read(source).map_err(misfit)? else { return Ok(()) };
    let mut both = new.multiscales().iter().zip(old.multiscales());
    both.try_for_each(|(new, old)| check_levels(new, old, dimension))
}

/// The pixels of each level must have one size, and but for `dimension` one place.
fn check_levels(source: &Multiscale, destination: &Multiscale, dimension: &str) -> Result<()> {
    for old in destination.levels() {
        let Some(new) = source.levels().iter().find(|it| it.path() == old.path()) else { continue };
        for (index, axis) in destination.axes().iter().enumerate().take(new.scale().len()) {
            let differ = |a: f64, b: f64| (a - b).abs() > TOLERANCE * old.scale()[index].abs();
            let is_moved = differ(new.translation()[index], old.translation()[index]);
            let what = match differ(new.scale()[index], old.scale()[index]) {
                true => "scale",
                false if is_moved && axis.name() != dimension => "translation",
                false => continue,
            };
            let (level, axis) = (quote(old.path()), quote(axis.name()));
            return Err(misfit(format_args!(
                "the level {level} has another {what} along {axis} in the source"
            )));
        }
    }
    Ok(())
}
