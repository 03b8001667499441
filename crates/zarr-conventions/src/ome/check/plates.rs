//! Plates and their wells.

use std::collections::HashSet;

use zarr_json::{Json, quote};

use super::findings::{Findings, integer};
use crate::ome::group::Group;
use crate::ome::metadata::{Version, items, namespace, optional};
use crate::ome::rules::{self, PLATE, WELL};

pub(super) fn check(group: &Group<'_>, version: Version, found: &mut Findings) {
    if let Some(plate) = &group.member("plate") {
        check_plate(group, plate, version, found);
    }
    if let Some(well) = &group.member("well") {
        check_well(group, well, version, found);
    }
}

fn is_alphanumeric(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn check_plate(group: &Group<'_>, plate: &Json, version: Version, found: &mut Findings) {
    found.strings(&PLATE, plate, &["name"]);
    found.optional(&PLATE, plate, "field_count", |count| integer(count, 1));
    let acquisitions = found.optional(&PLATE, plate, "acquisitions", Json::items);
    let mut ids = HashSet::new();
    for acquisition in acquisitions.iter().flatten() {
        if let Some(at) = found.keep(&PLATE, acquisition.required("id"))
            && let Some(id) = found.keep(&PLATE, integer(&at, 0))
        {
            found.unique(&PLATE, &at, id, &mut ids);
        }
        found.strings(&PLATE, acquisition, &["name", "description"]);
        for (name, least) in [("maximumfieldcount", 1), ("starttime", 0), ("endtime", 0)] {
            found.optional(&PLATE, acquisition, name, |value| integer(value, least));
        }
    }
    let (rows, columns) = (names(plate, "rows", found), names(plate, "columns", found));
    let mut seen = HashSet::new();
    for well in found.items(&PLATE, plate.required("wells")) {
        let row = named(&well, "rowIndex", &rows, found);
        let column = named(&well, "columnIndex", &columns, found);
        let Some((at, path)) = found.string(&PLATE, &well, "path") else { continue };
        found.unique(&PLATE, &at, path.clone(), &mut seen);
        if let Some((row, column)) = row.zip(column)
            && path != format!("{row}/{column}")
        {
            // The examples that come with the other versions have such paths, and count as valid.
            let is_swapped = version != Version::V0_5 && path == format!("{column}/{row}");
            let rule = if is_swapped { &rules::SPELLING } else { &PLATE };
            let wanted = quote(&format!("{row}/{column}"));
            found.note(rule, &at, format!("the well's row and column make the path {wanted}"));
        }
        let message = format!("there is no well at {}", quote(&path));
        match group.group(&path) {
            Some(well) if namespace(&well).get("well").is_some() => {
                found.same_version(group, &at, &well)
            }
            Some(_) => found.note(&rules::NODE_MISSING, &at, message),
            // A well without images is to have no group.
            None => found.note(&rules::INCOMPLETE, &at, message),
        }
    }
}

/// The name of each of the plate's rows, or of its columns.
fn names(plate: &Json, list: &str, found: &mut Findings) -> Vec<Option<String>> {
    let mut seen = HashSet::new();
    let each = found.items(&PLATE, plate.required(list)).into_iter().map(|entry| {
        let (at, name) = found.string(&PLATE, &entry, "name")?;
        if !is_alphanumeric(&name) {
            found.expected(&PLATE, &at, "only letters and digits");
        }
        found.unique(&PLATE, &at, name.clone(), &mut seen);
        Some(name)
    });
    each.collect()
}

/// The one of `names` that a well's member `index` stands for.
fn named<'a>(
    well: &Json,
    index: &str,
    names: &'a [Option<String>],
    found: &mut Findings,
) -> Option<&'a str> {
    let at = found.keep(&PLATE, well.required(index))?;
    let index = found.keep(&PLATE, integer(&at, 0))?;
    let name = usize::try_from(index).ok().and_then(|index| names.get(index));
    if name.is_none() && !names.is_empty() {
        found.note(
            &PLATE,
            &at,
            format!("{index} is past the last of the {} that are listed", names.len()),
        );
    }
    name?.as_deref()
}

fn check_well(group: &Group<'_>, well: &Json, version: Version, found: &mut Findings) {
    let plate = group.above(2).and_then(|attributes| namespace(&attributes).get("plate"));
    let acquisitions = plate.map(|plate| items(&plate, "acquisitions")).unwrap_or_default();
    let ids: HashSet<_> =
        acquisitions.iter().filter_map(|it| integer(&it.get("id")?, 0).ok()).collect();
    let mut seen = HashSet::new();
    for image in found.items(&WELL, well.required("images")) {
        match optional(&image, "acquisition") {
            Some(at) => {
                let id = found.keep(&WELL, integer(&at, i128::MIN));
                if let Some(id) = id.filter(|id| !ids.is_empty() && !ids.contains(id)) {
                    found.note(&WELL, &at, format!("the plate has no acquisition {id}"));
                }
            }
            None if ids.len() > 1 => {
                found.note(
                    &WELL,
                    &image,
                    "the plate has several acquisitions, and this names none",
                );
            }
            None => {}
        }
        let Some((at, path)) = found.string(&WELL, &image, "path") else { continue };
        found.unique(&WELL, &at, path.clone(), &mut seen);
        let is_node_name =
            path.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
                && !path.bytes().all(|byte| byte == b'.')
                && !path.starts_with("__");
        let wanted = match version {
            _ if is_alphanumeric(&path) => None,
            Version::V0_6 if is_node_name => None,
            Version::V0_6 => Some("a node's name, of letters, digits, -, _ and ."),
            _ => Some("only letters and digits"),
        };
        match wanted {
            Some(wanted) => found.expected(&WELL, &at, wanted),
            None => _ = found.listed_image(group, &at, &path),
        }
    }
}
