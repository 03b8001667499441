//! Axes, and the coordinate systems that hold them from version 0.6 on.

use std::collections::{HashMap, HashSet};

use zarr_json::{Json, Result};

use super::findings::Findings;
use crate::ome::image::{Axis, AxisKind};
use crate::ome::metadata::{Version, items, text};
use crate::ome::rules::AXES;

/// The names of a `list` of axes, if each has one.
pub(super) fn check(list: Result<Json>, found: &mut Findings) -> Option<Vec<String>> {
    let (axes, mut seen) = (found.items(&AXES, list), HashSet::new());
    let mut names = Vec::new();
    for axis in &axes {
        found.strings(&AXES, axis, &["type", "unit", "longName"]);
        found.optional(&AXES, axis, "discrete", Json::boolean);
        names.push(name(axis, &mut seen, found));
    }
    names.into_iter().collect::<Option<Vec<_>>>().filter(|names| !names.is_empty())
}

fn name(object: &Json, seen: &mut HashSet<String>, found: &mut Findings) -> Option<String> {
    let (at, name) = found.string(&AXES, object, "name")?;
    if name.is_empty() {
        found.note(&AXES, &at, "the name is empty");
    }
    found.unique(&AXES, &at, name.clone(), seen);
    Some(name)
}

/// Checks that the axes of `holder` are such as an image may have.
pub(super) fn check_kinds(holder: &Json, version: Version, found: &mut Findings) {
    let (Some(list), axes) = (holder.get("axes"), items(holder, "axes")) else { return };
    let Ok(kinds) = axes.iter().map(|it| Ok(Axis::read(it)?.kind())).collect::<Result<Vec<_>>>()
    else {
        return;
    };
    let is_index = |axis: &&Json| text(axis, "type").is_some_and(|kind| kind == "array");
    let is_of_indices = version >= Version::V0_6 && axes.iter().filter(is_index).count() >= 2;
    let ranks = kinds.iter().map(|kind| match kind {
        AxisKind::Time => 0,
        AxisKind::Channel | AxisKind::Other => 1,
        AxisKind::Space => 2,
    });
    let count = |rank| ranks.clone().filter(|&other| other == rank).count();
    let problem = match axes.len() {
        0 => return,
        length @ (1 | 6..) => format!("an image has 2 to 5 axes, not {length}"),
        _ if is_of_indices => return,
        _ if !(2..=3).contains(&count(2)) => {
            format!("an image has 2 or 3 axes of the type \"space\", not {}", count(2))
        }
        _ if count(0) > 1 => "an image has at most one axis of time".into(),
        _ if count(1) > 1 => {
            "an image has at most one axis that is of neither time nor space".into()
        }
        _ if !ranks.clone().is_sorted() => "time comes first, then channels, and then space".into(),
        _ => return,
    };
    found.note(&AXES, &list, problem);
}

/// The names of the axes of each of these coordinate `systems`, by its name.
pub(super) fn check_systems(
    systems: &[Json],
    found: &mut Findings,
) -> HashMap<String, Option<Vec<String>>> {
    let mut seen = HashSet::new();
    let each = systems.iter().filter_map(|system| {
        let name = name(system, &mut seen, found);
        let axes = system.is_object().then(|| check(system.required("axes"), found)).flatten();
        Some((name?, axes))
    });
    each.collect()
}
