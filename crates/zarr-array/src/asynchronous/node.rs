//! [`Node`], for async callers.

use serde::Serialize;
use serde::de::DeserializeOwned;
use zarr_meta::{Format, NodeDocument, NodePath};

use super::{AsyncArray, AsyncGroup};
use crate::hierarchy::AttributeEdit;
use crate::{Diagnostic, Location, Node, Result};

/// A [`Node`] for async callers. [`AsyncArray`] says how its calls run.
#[derive(Clone, Debug)]
pub struct AsyncNode {
    node: Node,
}

impl AsyncNode {
    /// See [`Node::open`].
    pub async fn open(location: impl Into<Location>) -> Result<Self> {
        let open = |location| async { Ok(Self::of(Node::open_at(location).await?).await) };
        location.into().call(open).await
    }

    /// It reads now what [`into_array`](Self::into_array) would have to block for.
    pub(super) async fn of(node: Node) -> Self {
        node.with_writer_known().await.into()
    }

    pub(super) async fn all_of(nodes: Vec<Node>) -> Vec<Self> {
        let mut all = Vec::with_capacity(nodes.len());
        for node in nodes {
            all.push(Self::of(node).await);
        }
        all
    }

    /// The same node, with methods that block.
    pub fn as_blocking(&self) -> &Node {
        &self.node
    }

    /// See [`Node::path`].
    pub fn path(&self) -> &NodePath {
        self.node.path()
    }

    /// See [`Node::location`].
    pub fn location(&self) -> Location {
        self.node.location()
    }

    /// See [`Node::format`].
    pub fn format(&self) -> Format {
        self.node.format()
    }

    /// See [`Node::is_array`].
    pub fn is_array(&self) -> bool {
        self.node.is_array()
    }

    /// See [`Node::document`].
    pub fn document(&self) -> &NodeDocument {
        self.node.document()
    }

    /// See [`Node::deviations`].
    pub fn deviations(&self) -> impl Iterator<Item = &Diagnostic> {
        self.node.deviations()
    }

    /// See [`Node::attributes`].
    pub fn attributes<T: DeserializeOwned>(&self) -> Result<T> {
        self.node.attributes()
    }

    /// See [`Node::set_attributes`].
    pub async fn set_attributes(&mut self, attributes: impl Serialize) -> Result<()> {
        self.edit(AttributeEdit::replace(attributes)?).await
    }

    /// See [`Node::update_attributes`].
    pub async fn update_attributes(&mut self, changes: impl Serialize) -> Result<()> {
        self.edit(AttributeEdit::merge(changes)?).await
    }

    /// See [`Node::remove_attributes`].
    pub async fn remove_attributes(
        &mut self,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Result<()> {
        self.edit(AttributeEdit::remove(names)).await
    }

    /// See [`Node::into_array`].
    pub fn into_array(self) -> Result<AsyncArray> {
        self.node.into_array().map(AsyncArray::from)
    }

    /// See [`Node::into_group`].
    pub fn into_group(self) -> Result<AsyncGroup> {
        self.node.into_group().map(AsyncGroup::from)
    }

    async fn edit(&mut self, edit: AttributeEdit) -> Result<()> {
        self.node = self.node.edited(edit).await?;
        Ok(())
    }
}

impl Node {
    pub(super) async fn edited(&self, edit: AttributeEdit) -> Result<Self> {
        self.call(|mut node| async { node.edit_attributes(edit).await.map(|()| node) }).await
    }
}

impl From<Node> for AsyncNode {
    fn from(node: Node) -> Self {
        Self { node }
    }
}
