//! Setting and deleting a node's attributes where it is stored.

use zarr_array::schedule::BlockOn;
use zarr_array::{Location, Node, Result};
use zarr_json::Json;

/// Does [`Node::change_attributes`] to the node at `location`, and gives the node as it then is.
///
/// The change is on disk when it returns. A path may name a zip file, which is then replaced whole.
///
/// ```
/// use serde_json::json;
/// use zarr_array::{Group, Location, MemoryStore};
///
/// let root = Location::new(MemoryStore::new());
/// Group::builder().attributes(json!({"history": "long"})).create(&root)?;
///
/// let changes = [("title", Some(json!("Rain").into())), ("history", None)];
/// let node = zarr_tools::change_attributes(root, changes)?;
/// assert_eq!(node.document().attributes().to_value(), json!({"title": "Rain"}));
/// # Ok::<(), zarr_array::Error>(())
/// ```
pub fn change_attributes<N: Into<String>>(
    location: impl Into<Location>,
    changes: impl IntoIterator<Item = (N, Option<Json>)>,
) -> Result<Node> {
    let site = location.into().open_to_edit()?;
    let mut node = site.open_node().block_on()?;
    node.change_attributes(changes)?;
    site.store().flush().block_on()?;
    Ok(node)
}
