//! An image's multiscales, the arrays that they list, and the settings of its channels.

use std::collections::HashSet;

use zarr_json::{Json, quote};
use zarr_meta::{ArrayMetadata, NodeKind};

use super::findings::Findings;
use super::{axes, transformations};
use crate::ome::group::Group;
use crate::ome::image::{AxisKind, Image, TRANSFORMATIONS, number, output_name};
use crate::ome::metadata::{Version, optional};
use crate::ome::rules::{self, LEVEL, MULTISCALES, OMERO};

pub(super) fn check(group: &Group<'_>, version: Version, found: &mut Findings) {
    let Some(list) = group.member("multiscales") else { return };
    for multiscale in found.items(&MULTISCALES, Ok(list)) {
        if found.keep(&MULTISCALES, multiscale.members()).is_some() {
            check_multiscale(group, &multiscale, version, found);
        }
    }
    let image = Image::read(&group.attributes).ok().flatten();
    for levels in image.iter().flat_map(Image::multiscales).flat_map(|it| it.levels().windows(2)) {
        let scales = || levels[0].scale().iter().zip(levels[1].scale());
        if scales().all(|(a, b)| a.abs() >= b.abs()) && scales().any(|(a, b)| a.abs() > b.abs()) {
            found.note(
                &LEVEL,
                &levels[1].json,
                "its pixels are finer than those of the level before",
            );
        }
    }
    let channels = image.and_then(|image| {
        let multiscale = image.multiscale();
        let axis = multiscale.axes().iter().position(|axis| axis.kind() == AxisKind::Channel)?;
        group.array(multiscale.levels()[0].path())?.shape().get(axis).copied()
    });
    if let Some(omero) = &group.member("omero") {
        check_omero(omero, channels, found);
    }
}

fn check_multiscale(group: &Group<'_>, multiscale: &Json, version: Version, found: &mut Findings) {
    found.strings(&MULTISCALES, multiscale, &["name"]);
    let datasets = found.items(&MULTISCALES, multiscale.required("datasets"));
    let datasets: Vec<_> = datasets
        .into_iter()
        .filter(|it| found.keep(&MULTISCALES, it.members()).is_some())
        .collect();
    let axes = if version < Version::V0_6 {
        let axes = axes::check(multiscale.required("axes"), found);
        axes::check_kinds(multiscale, version, found);
        let rank = axes.as_ref().map(Vec::len);
        for dataset in &datasets {
            transformations::check_placement(dataset.required(TRANSFORMATIONS), rank, found);
        }
        if let Some(shared) = optional(multiscale, TRANSFORMATIONS) {
            transformations::check_placement(Ok(shared), rank, found);
        }
        axes
    } else {
        let list = found.items(&rules::AXES, multiscale.required("coordinateSystems"));
        list.iter().for_each(|system| axes::check_kinds(system, version, found));
        let systems = axes::check_systems(&list, found);
        transformations::check_image(group, multiscale, &datasets, &systems, found);
        datasets.first().and_then(output_name).and_then(|name| systems.get(&name)?.clone())
    };
    let (mut previous, mut seen) = (None, HashSet::new());
    for dataset in &datasets {
        let Some((at, path)) = found.string(&MULTISCALES, dataset, "path") else { continue };
        found.unique(&MULTISCALES, &at, path.clone(), &mut seen);
        // The faults of an array that is there are reported with the array.
        if let Some(array) = group.array(&path) {
            check_level(&at, &array, previous.as_ref(), axes.as_deref(), version, found);
            previous = Some(array);
        } else if group.node(&path).is_none_or(|node| node.kind() != NodeKind::Array) {
            found.note(&rules::NODE_MISSING, &at, format!("there is no array at {}", quote(&path)));
        }
    }
}

fn check_level(
    at: &Json,
    array: &ArrayMetadata,
    previous: Option<&ArrayMetadata>,
    axes: Option<&[String]>,
    version: Version,
    found: &mut Findings,
) {
    let shape = array.shape();
    if let Some(axes) = axes {
        let names = array.dimension_names().unwrap_or_default().iter().map(Option::as_ref);
        if shape.len() != axes.len() {
            let message =
                format!("the array has {} dimensions, for {} axes", shape.len(), axes.len());
            return found.note(&LEVEL, at, message);
        } else if version == Version::V0_5 && !names.eq(axes.iter().map(Some)) {
            let axes: Vec<_> = axes.iter().map(|name| quote(name)).collect();
            let message = format!("the array's dimension_names are not [{}]", axes.join(", "));
            found.note(&rules::DIMENSION_NAMES, at, message);
        }
    }
    let Some(previous) = previous else { return };
    let size = |array: &ArrayMetadata| array.element_count().unwrap_or(u64::MAX);
    if size(array) > size(previous) {
        let before = previous.shape();
        found.note(
            &LEVEL,
            at,
            format!("the shape {shape:?} is larger than the {before:?} before it"),
        );
    }
    if version >= Version::V0_6 && array.data_type() != previous.data_type() {
        let (own, before) = (array.data_type(), previous.data_type());
        found.note(&LEVEL, at, format!("the array is {own}, and the level before it {before}"));
    }
}

fn check_omero(omero: &Json, count: Option<u64>, found: &mut Findings) {
    let Some(list) = found.keep(&OMERO, omero.required("channels")) else { return };
    let Some(channels) = found.keep(&OMERO, list.items()) else { return };
    if let Some(count) = count.filter(|&count| count != channels.len() as u64) {
        let message =
            format!("{} channels are described, and the image has {count}", channels.len());
        found.note(&rules::INCOMPLETE, &list, message);
    }
    for channel in &channels {
        if found.keep(&OMERO, channel.members()).is_none() {
            continue;
        }
        found.strings(&OMERO, channel, &["label", "family"]);
        found.optional(&OMERO, channel, "active", Json::boolean);
        if let Some(window) = found.keep(&rules::INCOMPLETE, channel.required("window")) {
            for name in ["min", "max", "start", "end"] {
                found.keep(&OMERO, window.required(name).and_then(|bound| number(&bound)));
            }
        }
        if let Some(color) = found.keep(&rules::INCOMPLETE, channel.required("color")) {
            let is_rgb =
                |text: &str| text.len() == 6 && text.bytes().all(|it| it.is_ascii_hexdigit());
            let rule = match color.as_str() {
                Some(text) if is_rgb(text) => continue,
                Some(text) if text.strip_prefix('#').is_some_and(is_rgb) => &rules::SPELLING,
                _ => &OMERO,
            };
            found.expected(rule, &color, "six hexadecimal digits");
        }
    }
}
