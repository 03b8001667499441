//! Finding OME-Zarr images, and opening their levels.

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Group, Node, NodePath, Result};
use zarr_conventions::ome::{Image, LABELS_GROUP, label_paths};

use crate::named::ancestors;

/// An image in a store.
#[derive(Clone, Debug)]
pub(crate) struct StoredImage {
    pub(crate) group: Group,
    pub(crate) image: Image,
}

impl StoredImage {
    /// The image that `node` is, or else those below it, as in a plate. Their labels are left out.
    pub(crate) fn find(node: Node) -> Result<Vec<Self>> {
        let (mut found, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            if node.is_array() {
                continue;
            }
            let group = node.into_group()?;
            match Image::read(group.node().document().attributes())? {
                Some(image) => found.push(Self { group, image }),
                None => pending.extend(group.children()?.into_iter().rev()),
            }
        }
        Ok(found)
    }

    /// The array of each level of the first multiscale, checked against its axes.
    pub(crate) fn levels(&self) -> Result<Vec<Array>> {
        let multiscale = self.image.multiscale();
        let arrays = multiscale.levels().iter().map(|level| self.group.array(level.path()));
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        multiscale.shapes(|path| self.shape_among(&arrays, path))?;
        Ok(arrays)
    }

    /// The shape of the one of `levels` that has this `path`.
    pub(crate) fn shape_among(&self, levels: &[Array], path: &str) -> Option<Vec<u64>> {
        let index = self.image.multiscale().levels().iter().position(|it| it.path() == path)?;
        Some(levels[index].shape().to_vec())
    }

    /// Its label images, listed or not.
    pub(crate) fn labels(&self) -> Result<Vec<Self>> {
        let mut children = self.group.children()?.into_iter();
        children.find(|node| node.path().name() == LABELS_GROUP).map_or(Ok(Vec::new()), Self::find)
    }

    /// Whether its pixels are labels, by its own word or by that of a list of labels above it.
    pub(crate) fn is_label(&self) -> bool {
        let lists_it = |(site, path): (Site, NodePath)| {
            let list = site.find().block_on().ok().flatten();
            let paths = list.map(|list| label_paths(list.document().attributes()));
            paths.is_some_and(|paths| paths.iter().any(|it| it.trim_matches('/') == path.as_str()))
        };
        self.image.is_label() || ancestors(self.group.node().site()).any(lists_it)
    }
}
