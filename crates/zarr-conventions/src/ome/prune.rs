//! Taking levels, labels, fields and wells off the lists that name them.

use zarr_json::Json;
use zarr_meta::NodePath;

use super::image::relative_path;
use super::metadata::{items, namespace, text, with_namespace};

/// A group's `attributes`, listing only the nodes whose paths from the group pass `is_kept`.
///
/// It is `None` if that would leave an image with no level, a well with no field or a plate with no well.
pub fn pruned(attributes: &Json, is_kept: impl Fn(&NodePath) -> bool) -> Option<Json> {
    let stays = |entry: &Json| {
        let path = text(entry, "path").or_else(|| entry.as_str().map(str::to_owned));
        path.and_then(|path| relative_path(&path)).is_none_or(|path| is_kept(&path))
    };
    let prune = |object: Json, list: &str, may_be_empty: bool| {
        let (kept, gone): (Vec<_>, Vec<_>) = items(&object, list).into_iter().partition(stays);
        if gone.is_empty() {
            return Some(object);
        }
        (may_be_empty || !kept.is_empty()).then(|| object.with_member(list, Json::array(kept)))
    };
    let old = namespace(attributes);
    let mut new = prune(old.clone(), "labels", true)?;
    for (name, list) in [("plate", "wells"), ("well", "images")] {
        if let Some(object) = old.get(name) {
            new = new.with_member(name, prune(object, list, false)?);
        }
    }
    if let Some(multiscales) = old.get("multiscales").and_then(|list| list.as_items()) {
        let multiscales = multiscales.into_iter().map(|it| prune(it, "datasets", false));
        new = new.with_member("multiscales", Json::array(multiscales.collect::<Option<Vec<_>>>()?));
    }
    Some(if new == old { attributes.clone() } else { with_namespace(attributes, new) })
}
