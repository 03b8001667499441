//! An image's list of labels, and what a label image says of its values.

use std::collections::HashSet;

use zarr_dtype::Kind;
use zarr_json::{Json, quote};

use super::findings::{Findings, integer};
use crate::ome::group::Group;
use crate::ome::image::Image;
use crate::ome::metadata::{LABELS_GROUP, label_paths, optional};
use crate::ome::rules::{self, LABEL};

pub(super) fn check(group: &Group<'_>, found: &mut Findings) {
    let list = group.member("labels").and_then(|list| found.keep(&LABEL, list.items()));
    for at in list.iter().flatten() {
        if let Some(path) = found.keep(&LABEL, at.string()) {
            check_listed(group, at, path, found);
        }
    }
    if let Some(description) = group.member("image-label") {
        check_description(&description, found);
        if group.member("multiscales").is_none() {
            found.note(&rules::INCOMPLETE, &description, "the label image has no multiscales");
        }
    }
    // One that is listed is checked with the list.
    let is_listed = || {
        let paths = group.above(1).map(|list| label_paths(&list)).unwrap_or_default();
        paths.iter().any(|path| path == group.path.name())
    };
    if let Some(at) = group.member("image-label").filter(|_| !is_listed())
        && let Ok(Some(label)) = Image::read(&group.attributes)
    {
        check_integers(group, &at, "", &label, found);
    }
}

fn check_listed(group: &Group<'_>, at: &Json, path: &str, found: &mut Findings) {
    let read = |attributes: Json| Image::read(&attributes).ok().flatten();
    let Some(label) = found.listed_image(group, at, path).and_then(read) else { return };
    check_integers(group, at, &format!("{path}/"), &label, found);
    let image = group.above(1).filter(|_| group.path.name() == LABELS_GROUP);
    image.iter().for_each(|image| found.same_version(group, at, image));
    if let Some(image) = image.and_then(read) {
        let [own, wanted] = [&label, &image].map(|it| it.multiscale().levels().len());
        if own != wanted {
            found.note(
                &LABEL,
                at,
                format!("the label image has {own} levels, and its image {wanted}"),
            );
        }
    }
}

/// `prefix` leads from `group` to the `label` image.
fn check_integers(group: &Group<'_>, at: &Json, prefix: &str, label: &Image, found: &mut Findings) {
    for level in label.multiscale().levels() {
        let path = format!("{prefix}{}", level.path());
        if let Some(array) = group.array(&path)
            && !matches!(array.data_type().kind(), Kind::Int(format) if format.bits() >= 8)
        {
            let message =
                format!("labels are integers, but {} is {}", quote(&path), array.data_type());
            return found.note(&LABEL, at, message);
        }
    }
}

fn check_description(description: &Json, found: &mut Findings) {
    found.keep(&LABEL, description.members());
    for name in ["colors", "properties"] {
        let Some(list) = optional(description, name) else { continue };
        let mut seen = HashSet::new();
        for entry in found.items(&LABEL, Ok(list)) {
            if let Some(at) = found.keep(&LABEL, entry.required("label-value"))
                && let Some(value) = found.keep(&LABEL, integer(&at, i128::MIN))
            {
                found.unique(&LABEL, &at, value, &mut seen);
            }
            let is_byte = |part: &Json| integer(part, 0).is_ok_and(|value| value <= 255);
            if let Some(rgba) = optional(&entry, "rgba").filter(|_| name == "colors")
                && !rgba
                    .as_items()
                    .is_some_and(|parts| parts.len() == 4 && parts.iter().all(is_byte))
            {
                found.expected(&LABEL, &rgba, "four integers from 0 to 255");
            }
        }
    }
    if let Some(source) = optional(description, "source") {
        found.keep(&LABEL, source.members());
        found.strings(&LABEL, &source, &["image"]);
    }
}
