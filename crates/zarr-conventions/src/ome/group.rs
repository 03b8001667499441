//! Telling which attributes of a group are OME's.
//!
//! In version 0.4 they lie among the user's own, under everyday names such as `labels` and `well`. So
//! each must have OME's form, or stand where OME puts it.

use std::fmt;

use zarr_dtype::Types;
use zarr_json::{Json, Limits, Report};
use zarr_meta::{ArrayMetadata, Format, NodeDocument, NodeKind, NodePath};

use super::image::{relative_path, version_of_image};
use super::metadata::{LABELS_GROUP, NAMESPACE, Version, items, label_paths, namespace, text};

pub(super) const LAYOUT: &str = "bioformats2raw.layout";
/// The group in which bioformats2raw lists its images.
pub(super) const SERIES_GROUP: &str = "OME";
/// The members of versions 0.4 and 0.5.
const MEMBERS: [&str; 8] =
    ["multiscales", "omero", "image-label", "labels", "plate", "well", LAYOUT, "series"];

/// A group with OME metadata, in its hierarchy: an image, a list of labels, a plate, a well, a scene
/// or a part of a collection.
pub struct Group<'a> {
    pub(super) path: NodePath,
    pub(super) format: Format,
    pub(super) attributes: Json,
    /// The names of OME's attributes, unless they are all under `ome`.
    pub(super) loose: Vec<&'static str>,
    nodes: &'a dyn Fn(&NodePath) -> Option<NodeDocument>,
}

impl<'a> Group<'a> {
    /// The node at `path`, if it is such a group. `nodes` gives the others, in the same format.
    pub fn new(
        path: &NodePath,
        document: &NodeDocument,
        nodes: &'a dyn Fn(&NodePath) -> Option<NodeDocument>,
    ) -> Option<Self> {
        if document.kind() != NodeKind::Group {
            return None;
        }
        let (format, attributes) = (document.format(), document.attributes().clone());
        let mut group = Self { path: path.clone(), format, attributes, loose: Vec::new(), nodes };
        if group.attributes.get(NAMESPACE).is_some_and(|ome| is_namespace(&ome)) {
            return Some(group);
        }
        group.loose = MEMBERS.into_iter().filter(|name| group.has_loose(name)).collect();
        (!group.loose.is_empty()).then_some(group)
    }

    fn has_loose(&self, name: &str) -> bool {
        let Some(value) = self.attributes.get(name) else { return false };
        let has_list = |name: &str| value.get(name).is_some_and(|list| list.is_array());
        let is_under = |own: &str, is_parent: fn(&Json) -> bool| {
            self.path.name() == own && self.above(1).is_some_and(|parent| is_parent(&parent))
        };
        match name {
            "multiscales" => {
                is_image(&self.attributes) || value.as_items().is_some_and(|it| it.is_empty())
            }
            "omero" => value.is_object() && is_image(&self.attributes),
            "image-label" => value.is_object(),
            "labels" => {
                let is_label = |path: &String| self.group(path).is_some_and(|it| is_image(&it));
                is_under(LABELS_GROUP, is_image)
                    || label_paths(&self.attributes).iter().any(is_label)
            }
            "plate" => has_list("wells") || has_list("rows") && has_list("columns"),
            "well" => {
                let images = items(&value, "images");
                has_list("images") && (images.is_empty() || images[0].get("path").is_some())
            }
            "series" => is_under(SERIES_GROUP, |parent| namespace(parent).get(LAYOUT).is_some()),
            _ => true,
        }
    }

    /// A member of the OME metadata.
    pub(super) fn member(&self, name: &str) -> Option<Json> {
        match self.attributes.get(NAMESPACE).filter(|_| self.loose.is_empty()) {
            Some(ome) => ome.get(name).filter(|member| !member.is_null()),
            None => self.attributes.get(name).filter(|_| self.loose.contains(&name)),
        }
    }

    /// The versions that the parts of loose metadata give. That of `omero` is OMERO's own affair.
    pub(super) fn loose_versions(&self) -> Vec<Json> {
        let multiscales = self.member("multiscales").and_then(|list| list.as_items());
        let others = ["image-label", "plate", "well"].into_iter().filter_map(|it| self.member(it));
        let parts = multiscales.into_iter().flatten().chain(others);
        parts.filter_map(|part| part.get("version").filter(|it| !it.is_null())).collect()
    }

    /// The node at a path that the attributes give.
    pub(super) fn node(&self, relative: &str) -> Option<NodeDocument> {
        let (mut base, mut rest) = (self.path.clone(), relative);
        while let Some(below) = rest.strip_prefix("../") {
            (base, rest) = (base.parent()?, below);
        }
        (self.nodes)(&base.join(&relative_path(rest)?))
    }

    /// The array at a path that the attributes give, if its metadata is sound.
    pub(super) fn array(&self, relative: &str) -> Option<ArrayMetadata> {
        let (types, limits) = (Types::default(), Limits::default());
        self.node(relative)?.array(&types, &limits, &mut Report::default()).ok()
    }

    /// The attributes of the group at a path that the attributes give.
    pub(super) fn group(&self, relative: &str) -> Option<Json> {
        attributes_of_group(self.node(relative)?)
    }

    /// The attributes of the group that is this many steps up.
    pub(super) fn above(&self, steps: usize) -> Option<Json> {
        let path = (0..steps).try_fold(self.path.clone(), |path, _| path.parent())?;
        attributes_of_group((self.nodes)(&path)?)
    }
}

fn attributes_of_group(node: NodeDocument) -> Option<Json> {
    (node.kind() == NodeKind::Group).then(|| node.attributes().clone())
}

fn is_namespace(ome: &Json) -> bool {
    MEMBERS.iter().chain(&["scene", "coordinateSystems"]).any(|name| ome.get(name).is_some())
        || text(ome, "version").is_some_and(|version| Version::parse(&version).is_some())
}

pub(super) fn is_image(attributes: &Json) -> bool {
    !matches!(version_of_image(attributes), Ok(None))
}

impl fmt::Debug for Group<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group").field("path", &self.path).finish_non_exhaustive()
    }
}
