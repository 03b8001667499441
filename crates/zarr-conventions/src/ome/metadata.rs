//! Where a group keeps its OME metadata, and in which version.

use zarr_json::Json;

/// The name of the group, in an image, that holds its label images.
pub const LABELS_GROUP: &str = "labels";

/// The attribute that holds all of the metadata, from version 0.5 on.
pub(super) const NAMESPACE: &str = "ome";

/// A version of OME-Zarr.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Version {
    /// 0.1 to 0.3, which say nothing of a pixel's size or place.
    Early,
    /// 0.4, in version 2 of Zarr.
    V0_4,
    /// 0.5, in version 3 of Zarr.
    V0_5,
    /// 0.6, which adds coordinate systems.
    V0_6,
}

impl Version {
    /// The version that `text` names. A draft or a dialect, such as `0.6rc0`, counts as its release.
    pub(super) fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("0.")?.split(|c: char| !c.is_ascii_digit()).next()? {
            "1" | "2" | "3" => Some(Self::Early),
            "4" => Some(Self::V0_4),
            "5" => Some(Self::V0_5),
            "6" => Some(Self::V0_6),
            _ => None,
        }
    }
}

/// The object that has `multiscales`, `plate` and the like: `ome`, or else the attributes themselves.
pub(super) fn namespace(attributes: &Json) -> Json {
    attributes.get(NAMESPACE).filter(Json::is_object).unwrap_or_else(|| attributes.clone())
}

/// `attributes` with `edited` in place of their [`namespace`].
pub(super) fn with_namespace(attributes: &Json, edited: Json) -> Json {
    match attributes.get(NAMESPACE).filter(Json::is_object) {
        Some(_) => attributes.with_member(NAMESPACE, edited),
        None => edited,
    }
}

/// The member `name` of `object`. Some writers give null for what they leave out.
pub(super) fn optional(object: &Json, name: &str) -> Option<Json> {
    object.get(name).filter(|member| !member.is_null())
}

/// The items of the list `name` in `object`; none if there is no such list.
pub(super) fn items(object: &Json, name: &str) -> Vec<Json> {
    object.get(name).and_then(|list| list.as_items()).unwrap_or_default()
}

/// The string `name` in `object`.
pub(super) fn text(object: &Json, name: &str) -> Option<String> {
    object.get(name)?.as_str().map(str::to_owned)
}

/// The label images that the attributes of a [`LABELS_GROUP`] list, as paths from that group.
pub fn label_paths(attributes: &Json) -> Vec<String> {
    let paths = items(&namespace(attributes), "labels");
    paths.iter().filter_map(|path| path.as_str().map(str::to_owned)).collect()
}
