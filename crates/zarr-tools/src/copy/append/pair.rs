//! An array of the source with its counterpart in the destination, and what they must agree on.

use std::fmt::Display;

use xxhash_rust::xxh3::xxh3_64;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Format, NodePath, Result};
use zarr_conventions::cf::{self, Calendar, Number, Packing, TimeUnits};
use zarr_conventions::{gdal, geotransform};
use zarr_json::{Json, escape};

use crate::convert::masks::{is_nan, meant_mask};
use crate::copy::array::{ArrayCopy, resized};
use crate::copy::boxes::volume;
use crate::copy::compare::Values;
use crate::copy::destination::{Grown, Sample};
use crate::copy::memory::Budget;
use crate::copy::recode::{NumberFormat, Recoding};
use crate::copy::source::SourceArray;
use crate::snapshot;

/// The attributes that give values or indices their meaning, and that nothing here converts.
const DEFINING: [&str; 8] = [
    "flag_values",
    "flag_masks",
    "flag_meanings",
    "_CRS",
    "crs_wkt",
    "grid_mapping_name",
    "proj:code",
    "proj:wkt2",
];

#[derive(Debug)]
pub(super) struct Pair {
    /// That of the source's array.
    pub(super) number: usize,
    pub(super) path: NodePath,
    /// The destination's array, as it is stored.
    pub(super) old: Array,
    /// Its target is that array as it will be.
    pub(super) copy: ArrayCopy,
    axis: Option<usize>,
    /// That of the destination's array, if it holds numbers.
    packing: Option<Packing>,
}

/// One array of a pair, with what its dataset says of it.
#[derive(Debug)]
pub(super) struct Side<'a> {
    pub(super) array: &'a Array,
    pub(super) names: &'a [Option<String>],
    pub(super) time: Result<Option<TimeUnits>, cf::Error>,
}

impl Pair {
    /// The source's elements go after the others along `axis` or, without one, are to equal them.
    pub(super) fn new(
        number: usize,
        source: &SourceArray,
        from: Side<'_>,
        to: Side<'_>,
        axis: Option<usize>,
        rounds: bool,
    ) -> Result<Self> {
        let (taken, old) = (source.mapping(), to.array);
        check_axes(&from, &taken.shape(), &to, axis)?;
        let attributes = from.array.metadata().attributes().with_members(source.edits.clone());
        check_attributes(&attributes, old.metadata().attributes())?;
        let (mut shape, mut origin) = (old.shape().to_vec(), vec![0; old.shape().len()]);
        if let Some(axis) = axis {
            origin[axis] = shape[axis];
            let length = shape[axis].checked_add(taken.shape()[axis]);
            shape[axis] = length.ok_or_else(|| misfit("it would be too long"))?;
        }
        let copy = ArrayCopy::into_existing(
            from.array.clone(),
            source.snapshot.stored.clone(),
            resized(old, &shape)?,
            taken.placed_at(origin),
            recoding(&from, &to, rounds)?.map(Into::into),
        );
        let (path, packing) = (source.path.clone(), Packing::of(old.metadata()).ok().flatten());
        Ok(Self { number, path, old: old.clone(), copy, axis, packing })
    }

    pub(super) fn grows(&self) -> bool {
        self.axis.is_some()
    }

    pub(super) fn grown(&self) -> Option<Grown> {
        let (axis, path) = (self.axis?, self.path.as_str().to_owned());
        let (old, new) = (self.old.shape()[axis], self.copy.target.shape()[axis]);
        Some(Grown { path, axis, old, new, sample: None })
    }

    /// Some of the new elements as they have been stored, unless all are the fill value.
    pub(super) fn sample(&self) -> Result<Option<Sample>> {
        let target = &self.copy.target;
        let row = Values::taken_by(&self.copy).first_row_unlike(target.fill_value().bytes())?;
        row.map(|row| Sample::take(target, row)).transpose()
    }

    /// The size of what the source adds.
    pub(super) fn bytes(&self) -> u64 {
        volume(&self.copy.mapping.shape()).saturating_mul(self.old.element_size())
    }

    /// A hash of one of the destination's elements, which is the same for two that mean the same.
    pub(super) fn identity(&self, element: &[u8]) -> u64 {
        match self.packing.as_ref().map(|packing| packing.unpack(element)) {
            Some(None) => 0,
            Some(Some(Number::Float(0.0))) => 1,
            _ => xxh3_64(element),
        }
    }

    /// Whether the destination has the values that `copy` would put there.
    pub(super) fn is_held_by(&self, copy: &ArrayCopy, budget: Budget) -> Result<bool> {
        copy.is_held_by(&copy.target, |element| self.identity(element), budget)
    }

    /// Programs that take no lock may change the destination's array at any time.
    pub(super) fn check_unchanged(&self) -> Result<()> {
        snapshot::check_node(self.old.node(), None).block_on().map_err(|error| match error.kind() {
            ErrorKind::Changed => self
                .blame(Error::new(ErrorKind::Changed, "another writer has changed it meanwhile")),
            _ => error,
        })
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        blame(&self.path, error)
    }
}

/// The refusal of a source that does not fit the destination.
pub(super) fn misfit(why: impl Display) -> Error {
    Error::new(ErrorKind::Invalid, why)
}

/// Names the node at `path` in a refusal. Other failures name their keys.
pub(super) fn blame(path: &NodePath, error: Error) -> Error {
    if error.key().is_some() || matches!(error.kind(), ErrorKind::Store | ErrorKind::Cancelled) {
        return error;
    }
    let path = escape(&path.to_string());
    Error::new(error.kind(), format_args!("cannot append to {path}: {error}"))
}

fn differs(what: impl Display, source: impl Display, destination: impl Display) -> Error {
    misfit(format_args!(
        "its {what} is {source} in the source, and {destination} in the destination"
    ))
}

/// A side that names no axis, as a `.npy` file, goes by position.
fn check_axes(from: &Side<'_>, shape: &[u64], to: &Side<'_>, axis: Option<usize>) -> Result<()> {
    let are_named = [from, to].iter().all(|side| side.names.iter().any(Option::is_some));
    if are_named && from.names != to.names {
        let [from, to] = [from, to].map(|side| serde_json::json!(side.names));
        return Err(differs(
            "list of dimensions",
            escape(&from.to_string()),
            escape(&to.to_string()),
        ));
    }
    let old = to.array.shape();
    if shape.len() != old.len() || (0..old.len()).any(|it| Some(it) != axis && shape[it] != old[it])
    {
        return Err(differs("shape", format_args!("{shape:?}"), format_args!("{old:?}")));
    }
    Ok(())
}

/// Refuses attributes that both have, and by which the same numbers would mean different things.
pub(super) fn check_attributes(source: &Json, destination: &Json) -> Result<()> {
    let placing = geotransform::placing(destination).map(|(name, _)| name);
    for name in DEFINING.into_iter().chain(placing) {
        if let Some((new, old)) = source.get(name).zip(destination.get(name))
            && new != old
        {
            return Err(differs(name, new.describe(), old.describe()));
        }
    }
    Ok(())
}

/// How the elements of `from` become those of `to`, unless they are the same.
fn recoding(from: &Side<'_>, to: &Side<'_>, rounds: bool) -> Result<Option<Recoding>> {
    let [old_time, new_time] = time_units(from, to)?;
    let format = |side: &Side<'_>, time| {
        let packing = Packing::of(side.array.metadata()).map_err(misfit)?;
        let data_type = side.array.data_type().clone();
        Ok::<_, Error>(packing.map(|packing| Box::new(NumberFormat { data_type, packing, time })))
    };
    let (old, new) = (from.array.data_type(), to.array.data_type());
    match (format(from, old_time)?, format(to, new_time)?) {
        (Some(old), Some(new)) => {
            check_nodata(from.array, to.array)?;
            Ok((old != new).then_some(Recoding::Numbers { from: old, to: new, rounds }))
        }
        _ if old == new => Ok(None),
        _ => Recoding::of_text(old, new).map(Some).ok_or_else(|| differs("data type", old, new)),
    }
}

/// The units of both sides, if they hold dates or lengths of time. Any other units must be the same.
fn time_units(from: &Side<'_>, to: &Side<'_>) -> Result<[Option<TimeUnits>; 2]> {
    let [old, new] = [from, to].map(|side| side.array.metadata().attributes().get("units"));
    let unequal = || {
        let [old, new] = [&old, &new].map(|it| it.as_ref().map_or("none".into(), Json::describe));
        differs("unit", old, new)
    };
    match (&from.time, &to.time) {
        (Ok(Some(old)), Ok(Some(new))) => {
            let [source, destination] = [old, new].map(|units| units.epoch().calendar());
            match source.shares_days_with(destination) {
                true => Ok([Some(*old), Some(*new)]),
                false => Err(differs("calendar", source, destination)),
            }
        }
        (Err(old), Err(new)) if old == new => Ok([None; 2]),
        (Err(error), _) | (_, Err(error)) => Err(misfit(error)),
        (Ok(None), Ok(None)) if old.is_none() || new.is_none() || old == new => Ok([None; 2]),
        (Ok(None), Ok(None)) => {
            // Lengths of time convert as dates do, from any one epoch.
            let as_dates = |unit: &Option<Json>| {
                let units = format!("{} since 1970-01-01", unit.as_ref()?.as_str()?);
                TimeUnits::new(&units, Calendar::ProlepticGregorian).ok()
            };
            let both = as_dates(&old).zip(as_dates(&new)).ok_or_else(unequal)?;
            Ok([Some(both.0), Some(both.1)])
        }
        _ => Err(unequal()),
    }
}

/// In version 3 a raster's nodata is its fill value, of which a [`Packing`] knows nothing.
fn check_nodata(from: &Array, to: &Array) -> Result<()> {
    let sides = [from, to].map(Array::metadata);
    let [old, new] = sides.map(|it| meant_mask(it).filter(|mask| !is_nan(mask)));
    if old == new || !sides.iter().any(|it| it.format() == Format::V3 && gdal::is_raster(it)) {
        return Ok(());
    }
    Err(misfit("the source and the destination have different nodata values"))
}
