//! [`Group`], for async callers.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zarr_meta::NodePath;

use super::{AsyncArray, AsyncNode};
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
        location.into().offload(|location| self.create(location)).await.map(AsyncGroup::from)
    }
}

impl AsyncGroup {
    /// See [`Group::open`].
    pub async fn open(location: impl Into<Location>) -> Result<Self> {
        location.into().offload(Group::open).await.map(Self::from)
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
    pub async fn set_attributes(
        &mut self,
        attributes: impl Serialize + Send + 'static,
    ) -> Result<()> {
        self.edit(|group| group.set_attributes(attributes)).await
    }

    /// See [`Node::update_attributes`].
    pub async fn update_attributes(
        &mut self,
        changes: impl Serialize + Send + 'static,
    ) -> Result<()> {
        self.edit(|group| group.update_attributes(changes)).await
    }

    /// See [`Group::at`].
    pub fn at(&self, path: impl AsRef<str>) -> Location {
        self.group.at(path)
    }

    /// See [`Group::child`].
    pub async fn child(&self, path: impl AsRef<str>) -> Result<AsyncNode> {
        let path = path.as_ref().to_owned();
        self.call(|group| group.child(path)).await.map(AsyncNode::from)
    }

    /// See [`Group::array`].
    pub async fn array(&self, path: impl AsRef<str>) -> Result<AsyncArray> {
        let path = path.as_ref().to_owned();
        self.call(|group| group.array(path)).await.map(AsyncArray::from)
    }

    /// See [`Group::group`].
    pub async fn group(&self, path: impl AsRef<str>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        self.call(|group| group.group(path)).await.map(Self::from)
    }

    /// See [`Group::children`].
    pub async fn children(&self) -> Result<Vec<AsyncNode>> {
        Ok(self.call(Group::children).await?.into_iter().map(AsyncNode::from).collect())
    }

    /// See [`Group::descendants`].
    pub async fn descendants(&self) -> Result<Vec<AsyncNode>> {
        Ok(self.call(Group::descendants).await?.into_iter().map(AsyncNode::from).collect())
    }

    /// See [`Group::remove`].
    pub async fn remove(&self, path: impl AsRef<str>) -> Result<()> {
        let path = path.as_ref().to_owned();
        self.call(|group| group.remove(path)).await
    }

    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Group) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let group = self.group.clone();
        self.node().offload(move || work(&group)).await
    }

    async fn edit(
        &mut self,
        edit: impl FnOnce(&mut Group) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let edited = self.call(|group| {
            let mut group = group.clone();
            edit(&mut group).map(|()| group)
        });
        *self = edited.await?.into();
        Ok(())
    }
}

impl From<Group> for AsyncGroup {
    fn from(group: Group) -> Self {
        Self { group: Arc::new(group) }
    }
}
