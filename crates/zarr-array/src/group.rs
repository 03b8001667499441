//! Groups, and listing what is in them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use zarr_meta::{NodeKind, NodePath};

use crate::schedule::BlockOn;
use crate::{Array, Error, Location, Node, Result};

/// A node that holds other nodes.
#[derive(Clone, Debug)]
pub struct Group {
    pub(crate) node: Node,
}

impl Group {
    /// Opens the group at `location`, detecting its format.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Node::open(location)?.into_group()
    }

    fn new(mut node: Node) -> Result<Self> {
        node.document.group(&mut node.report)?;
        Ok(Self { node })
    }

    /// The group as a node, for its format, document and deviations.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Its path in the store.
    pub fn path(&self) -> &NodePath {
        self.node.path()
    }

    /// See [`Node::attributes`].
    pub fn attributes<T: DeserializeOwned>(&self) -> Result<T> {
        self.node.attributes()
    }

    /// See [`Node::set_attributes`].
    pub fn set_attributes(&mut self, attributes: impl Serialize) -> Result<()> {
        self.node.set_attributes(attributes)
    }

    /// See [`Node::update_attributes`].
    pub fn update_attributes(&mut self, changes: impl Serialize) -> Result<()> {
        self.node.update_attributes(changes)
    }

    /// See [`Node::remove_attributes`].
    pub fn remove_attributes(
        &mut self,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Result<()> {
        self.node.remove_attributes(names)
    }

    /// The place at `path` below this group, to open or create a node at.
    pub fn at(&self, path: impl AsRef<str>) -> Location {
        self.node.location().at(path)
    }

    /// Opens the node at `path` below this group.
    pub fn child(&self, path: impl AsRef<str>) -> Result<Node> {
        self.find_child(path.as_ref()).block_on()
    }

    pub(crate) async fn find_child(&self, path: &str) -> Result<Node> {
        let site = self.at(path).open()?;
        if let Some(node) = self
            .node
            .consolidated
            .as_ref()
            .and_then(|consolidated| site.find_in_consolidated(consolidated))
        {
            return Ok(node);
        }
        match site.find_in(self.node.format()).await? {
            Some(node) => Ok(node),
            None => site.open_node().await,
        }
    }

    /// Opens the array at `path` below this group.
    pub fn array(&self, path: impl AsRef<str>) -> Result<Array> {
        self.child(path)?.into_array()
    }

    /// Opens the group at `path` below this one.
    pub fn group(&self, path: impl AsRef<str>) -> Result<Self> {
        self.child(path)?.into_group()
    }

    /// The nodes directly in this group, sorted by name.
    pub fn children(&self) -> Result<Vec<Node>> {
        self.node.find_children().block_on()?.into_iter().collect()
    }

    /// Every node below this group, each followed by its own descendants.
    pub fn descendants(&self) -> Result<Vec<Node>> {
        self.find_descendants().block_on()
    }

    pub(crate) async fn find_descendants(&self) -> Result<Vec<Node>> {
        let mut listed = self.node.list_ahead(usize::MAX).await;
        let (mut found, mut pending) = (Vec::new(), vec![Ok(self.node.clone())]);
        while let Some(node) = pending.pop().transpose()? {
            if !node.is_array() {
                let children = match listed.remove(node.path()) {
                    Some(children) => children?,
                    None => node.find_children().await?,
                };
                pending.extend(children.into_iter().rev());
            }
            found.push(node);
        }
        Ok(found.split_off(1))
    }

    /// Deletes the node at `path` below this group, with its chunks and descendants.
    ///
    /// Other files in its folder stay, and so does whatever a symbolic link leads to. If it fails
    /// midway, calling it again finishes it.
    pub fn remove(&self, path: impl AsRef<str>) -> Result<()> {
        self.remove_child(path.as_ref()).block_on()
    }

    pub(crate) async fn remove_child(&self, path: &str) -> Result<()> {
        let site = self.at(path).open()?;
        site.store.refuse_virtual()?;
        if site.path == *self.path() {
            return Err(Error::usage("a group cannot remove itself"));
        }
        if !site.holds_node().await? && !site.has_record().await? {
            // It may still be in consolidated metadata, or be implied by what is below it.
            self.find_child(path).await?;
        }
        site.remove().await
    }
}

impl Node {
    /// Checks the rest of the metadata, and gives the group.
    pub fn into_group(self) -> Result<Group> {
        self.expect(NodeKind::Group)?;
        Group::new(self)
    }
}

impl From<&Group> for Location {
    fn from(group: &Group) -> Self {
        group.node().location()
    }
}
