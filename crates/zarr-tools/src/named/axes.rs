//! What an array's axes are called, by itself or by the image that it is a level of.

use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, FileStore, NodePath};
use zarr_conventions::ome::Image;
use zarr_conventions::xarray::dimension_names;

/// How far below its image a level is looked for. Writers use paths such as `0` and `scale0/image`.
const MAX_LEVEL_DEPTH: usize = 3;

/// The array's own names or, if it has none, the axes of the OME-Zarr image that has it as a level.
pub(crate) fn axis_names(array: &Array) -> Vec<Option<String>> {
    let rank = array.shape().len();
    let own = dimension_names(array.metadata()).filter(|names| names.iter().any(Option::is_some));
    own.or_else(|| image_axes(array.node().site()).filter(|axes| axes.len() == rank))
        .unwrap_or_else(|| vec![None; rank])
}

/// Whether an OME-Zarr image has the array as a level.
pub(crate) fn is_level(array: &Array) -> bool {
    image_axes(array.node().site()).is_some()
}

fn image_axes(level: &Site) -> Option<Vec<Option<String>>> {
    for (site, path) in ancestors(level) {
        // What lies above an array may be anything, and anyone's.
        let Ok(group) = site.open_node().block_on() else { continue };
        let Ok(Some(image)) = Image::read(group.document().attributes()) else { continue };
        let mut multiscales = image.multiscales().iter();
        let own = multiscales.find(|it| it.levels().iter().any(|it| it.path() == path.as_str()))?;
        return Some(own.axes().iter().map(|axis| Some(axis.name().to_owned())).collect());
    }
    None
}

/// The nearest few places above `site`, each with the path from there back to it.
pub(crate) fn ancestors(site: &Site) -> impl Iterator<Item = (Site, NodePath)> {
    let step_up = |(site, path): &(Site, NodePath)| {
        let (above, name) = parent(site)?;
        Some((above, NodePath::from_key(&name).ok()?.join(path)))
    };
    let start = (site.clone(), NodePath::root());
    std::iter::successors(step_up(&start), step_up).take(MAX_LEVEL_DEPTH)
}

/// The place that holds `site`, inside its store or outside, and the name in it.
pub(crate) fn parent(site: &Site) -> Option<(Site, String)> {
    if let Some(path) = site.path().parent() {
        return Some((site.at(path), site.path().name().to_owned()));
    }
    let Some(folder) = site.directory() else { return site.parent_store() };
    let folder = folder.canonicalize().ok()?;
    let above = Site::root_of(FileStore::new(folder.parent()?).ok()?, site.config().clone());
    Some((above, folder.file_name()?.to_str()?.to_owned()))
}
