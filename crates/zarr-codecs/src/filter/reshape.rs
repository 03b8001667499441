//! The `reshape` codec: the same elements in the same order, under another shape.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/reshape>

use serde_json::{Value, json};
use zarr_json::rules::LIMIT_EXCEEDED;
use zarr_json::{Json, Result};

use crate::pipeline::Rearrangement;
use crate::{Dims, Setup, Stage, rules};
use zarr_buffer::element_count;

/// How `shape` gives the length of one new axis.
enum Length {
    Fixed(u64),
    /// The product of the lengths of these input axes.
    Merged(Vec<usize>),
    /// Whatever the others leave.
    Rest,
}

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let setting = setup.required("shape")?;
    let (entries, limit) = (setting.items()?, setup.limits().rank());
    if entries.len() > limit {
        let message = format!("the shape is past the limit of {limit} axes");
        return Err(setting.diagnose(&LIMIT_EXCEEDED, message).into());
    }
    let lengths = zarr_json::collect_all(entries.iter().map(|entry| length(setup, entry)))?;
    let chunk = setup.array()?;
    let shape = resolve(&lengths, chunk.shape()).map_err(|problem| {
        let message =
            format!("the codec reshape cannot take chunks of {:?}: {problem}", chunk.shape());
        setting.diagnose(&rules::RESHAPE_SHAPE, message)
    })?;
    let conforming = lengths.iter().map(|length| match length {
        Length::Fixed(length) => json!(length),
        Length::Merged(axes) => json!(axes),
        Length::Rest => json!(-1),
    });
    Ok(Stage::rearranging(Rearrangement::Reshape, chunk.with_shape(&shape)).spelled_v3(
        json!({"name": "reshape", "configuration": {"shape": conforming.collect::<Value>()}}),
    ))
}

fn length(setup: &mut Setup<'_>, entry: &Json) -> Result<Length> {
    if let Some(axes) = entry.as_items() {
        let axes = axes.iter().map(|axis| axis.lenient_integer(setup.report()));
        return zarr_json::collect_all(axes).map(Length::Merged);
    }
    match entry.lenient_integer::<i64>(setup.report()) {
        Ok(-1) => Ok(Length::Rest),
        Ok(length @ 1..) => Ok(Length::Fixed(length.unsigned_abs())),
        _ => Err(setup.refuse_setting(entry, "a positive length, -1 or a list of axes in shape")),
    }
}

fn resolve(lengths: &[Length], input: &[u64]) -> Result<Dims, &'static str> {
    let merged = lengths.iter().enumerate().filter_map(|(position, length)| match length {
        Length::Merged(axes) => Some((position, axes)),
        _ => None,
    });
    let named = merged.clone().flat_map(|(_, axes)| axes);
    if named.clone().any(|&axis| axis >= input.len()) {
        return Err("the shape names an axis that they lack");
    }
    if !named.is_sorted_by(|earlier, later| earlier < later) {
        return Err("the axes that the shape names must strictly increase");
    }

    let known = lengths.iter().map(|length| match length {
        Length::Fixed(length) => *length,
        Length::Merged(axes) => {
            element_count(&axes.iter().map(|&axis| input[axis]).collect::<Dims>())
        }
        Length::Rest => 1,
    });
    let mut shape: Dims = known.collect();
    let mut rests = (0..lengths.len()).filter(|&axis| matches!(lengths[axis], Length::Rest));
    if let Some(axis) = rests.next() {
        shape[axis] = element_count(input).checked_div(element_count(&shape)).unwrap_or(1);
    }
    if rests.next().is_some() {
        return Err("the shape may hold -1 only once");
    }
    if element_count(&shape) != element_count(input) {
        return Err("the shape holds another number of elements");
    }

    for (position, axes) in merged {
        if let (Some(&first), Some(&last)) = (axes.first(), axes.last())
            && (element_count(&shape[..position]) != element_count(&input[..first])
                || element_count(&shape[position + 1..]) != element_count(&input[last + 1..]))
        {
            return Err("the shape puts other numbers of elements around the axes that it names");
        }
    }
    Ok(shape)
}
