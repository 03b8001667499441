//! The lists of dimensions and members that netCDF-C keeps in a group, and trusts over the arrays.

use serde_json::json;
use zarr_json::Json;
use zarr_meta::NodeDocument;

const GROUP: &str = "_nczarr_group";

/// Whether the lists are in `.zgroup`, as early releases put them, where they are no attributes.
pub fn has_lists_outside_attributes(group: &NodeDocument) -> bool {
    [GROUP, "_NCZARR_GROUP"].iter().any(|name| group.json().get(name).is_some())
}

/// A group's `attributes`, with the length that `resize` gives for each dimension's name and length.
pub fn with_lengths(attributes: &Json, resize: impl Fn(&str, u64) -> u64) -> Json {
    let Some(lists) = attributes.get(GROUP) else { return attributes.clone() };
    let Some(dimensions) = lists.get("dimensions") else { return attributes.clone() };
    let resized = |name: &str, dimension: Json| {
        let size = |old: &Json| Some(Json::from(json!(resize(name, old.integer().ok()?))));
        match dimension.get("size") {
            Some(old) => dimension.with_member("size", size(&old).unwrap_or(old)),
            None => size(&dimension).unwrap_or(dimension),
        }
    };
    let dimensions = match (dimensions.as_members(), dimensions.as_items()) {
        (Some(members), _) => {
            Json::object(members.into_iter().map(|(name, it)| (name.clone(), resized(&name, it))))
        }
        (_, Some(items)) => Json::array(items.into_iter().map(|it| {
            resized(it.get("name").as_ref().and_then(Json::as_str).unwrap_or_default(), it.clone())
        })),
        _ => dimensions,
    };
    attributes.with_member(GROUP, lists.with_member("dimensions", dimensions))
}

/// A group's `attributes`, listing only the arrays and groups whose names pass `is_kept`.
pub fn with_members(attributes: &Json, is_kept: impl Fn(&str) -> bool) -> Json {
    let Some(lists) = attributes.get(GROUP) else { return attributes.clone() };
    let kept = ["arrays", "groups"].into_iter().filter_map(|list| {
        let names = lists.get(list)?.as_items()?.into_iter();
        Some((list, Some(Json::array(names.filter(|it| it.as_str().is_none_or(&is_kept))))))
    });
    attributes.with_member(GROUP, lists.with_members(kept))
}
