//! [`Group`], for async callers.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zarr_meta::NodePath;

use super::{AsyncArray, AsyncNode};
use crate::hierarchy::AttributeEdit;
use crate::{Group, GroupBuilder, Location, Node, Result};

/// A [`Group`] for async callers. [`AsyncArray`] says how its calls run, and
/// [`GroupBuilder::create_async`] makes a new one.
#[derive(Clone, Debug)]
pub struct AsyncGroup {
    group: Arc<Group>,
}

impl GroupBuilder {
    /// As [`create`](Self::create), for async callers.
    pub async fn create_async(self, location: impl Into<Location>) -> Result<AsyncGroup> {
        location.into().call(|location| self.create_at(location)).await.map(AsyncGroup::from)
    }
}

impl AsyncGroup {
    /// See [`Group::open`].
    pub async fn open(location: impl Into<Location>) -> Result<Self> {
        AsyncNode::open(location).await?.into_group()
    }

    /// The same group, with methods that block.
    pub fn as_blocking(&self) -> &Group {
        &self.group
    }

    /// See [`Group::node`].
    pub fn node(&self) -> &Node {
        self.group.node()
    }

    /// See [`Group::path`].
    pub fn path(&self) -> &NodePath {
        self.group.path()
    }

    /// See [`Node::attributes`].
    pub fn attributes<T: DeserializeOwned>(&self) -> Result<T> {
        self.group.attributes()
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

    /// See [`Group::at`].
    pub fn at(&self, path: impl AsRef<str>) -> Location {
        self.group.at(path)
    }

    /// See [`Group::child`].
    pub async fn child(&self, path: impl AsRef<str>) -> Result<AsyncNode> {
        let path = path.as_ref().to_owned();
        self.call(|group| async move { Ok(AsyncNode::of(group.find_child(&path).await?).await) })
            .await
    }

    /// See [`Group::array`].
    pub async fn array(&self, path: impl AsRef<str>) -> Result<AsyncArray> {
        self.child(path).await?.into_array()
    }

    /// See [`Group::group`].
    pub async fn group(&self, path: impl AsRef<str>) -> Result<Self> {
        self.child(path).await?.into_group()
    }

    /// See [`Group::children`].
    pub async fn children(&self) -> Result<Vec<AsyncNode>> {
        let find = |node: Node| async move {
            let found = node.find_children().await?.into_iter().collect::<Result<_>>()?;
            Ok(AsyncNode::all_of(found).await)
        };
        self.node().call(find).await
    }

    /// See [`Group::descendants`].
    pub async fn descendants(&self) -> Result<Vec<AsyncNode>> {
        self.call(
            |group| async move { Ok(AsyncNode::all_of(group.find_descendants().await?).await) },
        )
        .await
    }

    /// See [`Group::remove`].
    pub async fn remove(&self, path: impl AsRef<str>) -> Result<()> {
        let path = path.as_ref().to_owned();
        self.call(|group| async move { group.remove_child(&path).await }).await
    }

    async fn call<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        work: impl FnOnce(Group) -> F,
    ) -> Result<T> {
        self.node().call(|node| work(Group { node })).await
    }

    async fn edit(&mut self, edit: AttributeEdit) -> Result<()> {
        *self = Group { node: self.node().edited(edit).await? }.into();
        Ok(())
    }
}

impl From<Group> for AsyncGroup {
    fn from(group: Group) -> Self {
        Self { group: Arc::new(group) }
    }
}
