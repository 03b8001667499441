//! OME-Zarr 0.4 in version 2, and 0.5 in version 3.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use zarr_array::Result;
use zarr_conventions::ome::Group;
use zarr_json::Report;
use zarr_meta::{Format, NodeDocument, NodeKind, NodePath};

/// What a hierarchy's change of format does to its OME metadata.
pub(crate) struct OmeConversion<'a> {
    format: Format,
    /// Gives the document of the node at a path, as it is before the change.
    nodes: &'a dyn Fn(&NodePath) -> Option<NodeDocument>,
    levels: HashMap<NodePath, Level>,
}

/// An array whose image changes its version. It holds the names of the axes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level(Arc<[String]>);

impl<'a> OmeConversion<'a> {
    /// For a hierarchy with these `groups`, which is to be in `format`.
    pub(crate) fn new<'p>(
        format: Format,
        groups: impl IntoIterator<Item = &'p NodePath>,
        nodes: &'a dyn Fn(&NodePath) -> Option<NodeDocument>,
    ) -> Self {
        let (mut conversion, mut level) =
            (Self { format, nodes, levels: HashMap::new() }, Level::default());
        for path in groups {
            // One that cannot be converted is refused when its turn comes.
            let group = nodes(path).and_then(|group| conversion.to_convert(path, &group));
            let Some(Ok(converted)) = group.map(|group| group.to_format(format)) else { continue };
            for (path, axes) in converted.levels() {
                // The images of a plate are many, and alike.
                if *level.0 != **axes {
                    level = Level(axes.as_slice().into());
                }
                conversion.levels.insert(path.clone(), level.clone());
            }
        }
        conversion
    }

    fn to_convert(&self, path: &NodePath, group: &NodeDocument) -> Option<Group<'a>> {
        (group.format() != self.format).then(|| Group::new(path, group, self.nodes)).flatten()
    }

    /// The `group` at `path`, still in its old format, with the attributes for the new one.
    pub(crate) fn group(&self, path: &NodePath, group: NodeDocument) -> Result<NodeDocument> {
        match self.to_convert(path, &group) {
            Some(ome) => {
                Ok(group.with_attributes(ome.to_format(self.format)?.attributes().clone())?)
            }
            None => Ok(group),
        }
    }

    pub(crate) fn level(&self, path: &NodePath) -> Option<&Level> {
        self.levels.get(path)
    }
}

impl Level {
    /// The `array`, already in its new format, as its image's version asks: in 0.5 with the names of
    /// the axes, and in 0.4 with its chunks in nested folders.
    pub(crate) fn adapt(&self, array: &NodeDocument) -> Result<NodeDocument> {
        let (json, report) = (array.json(), &mut Report::default());
        if array.format() == Format::V3 {
            return Ok(NodeDocument::from_v3(
                json.with_member("dimension_names", json!(*self.0)),
                report,
            )?);
        }
        let json = json.with_member("dimension_separator", json!("/"));
        let nested = NodeDocument::from_v2(NodeKind::Array, json, None, report)?;
        Ok(nested.with_attributes(array.attributes().clone())?)
    }
}
