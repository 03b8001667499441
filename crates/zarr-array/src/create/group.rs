//! Making a new group.

use serde::Serialize;
use zarr_json::Json;
use zarr_meta::{Format, GroupMetadata};

use crate::hierarchy::attributes_json;
use crate::schedule::BlockOn;
use crate::{Group, Location, Node, Result};

/// The choices for a new group, from [`Group::builder`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GroupBuilder {
    format: Option<Format>,
    attributes: Option<Result<Json>>,
    overwrite: bool,
}

impl GroupBuilder {
    /// Sets the version of Zarr. The default is that of the groups above, or else version 3.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Sets the attributes, which must serialise as a map.
    pub fn attributes(self, attributes: impl Serialize) -> Self {
        Self { attributes: Some(attributes_json(attributes)), ..self }
    }

    /// Sets the attributes to a JSON object, whose numbers stay as they are spelled.
    pub fn json_attributes(self, attributes: Json) -> Self {
        Self { attributes: Some(Ok(attributes)), ..self }
    }

    /// Sets whether a node that is already there is deleted, with all below it, instead of being an error.
    ///
    /// Other files in its folder stay. If one is in the way of the new node, or the node is reached
    /// through a symbolic link in the store, that is an error and nothing changes.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Stores the group, and any missing groups above it.
    pub fn create(self, location: impl Into<Location>) -> Result<Group> {
        self.create_at(location.into()).block_on()
    }

    pub(crate) async fn create_at(self, location: Location) -> Result<Group> {
        let attributes = self.attributes.transpose()?;
        let site = location.open_to_create()?;
        let mut metadata = GroupMetadata::new(super::format_for(&site, self.format).await?);
        if let Some(attributes) = attributes {
            metadata = metadata.with_attributes(attributes)?;
        }
        site.insert(metadata.document(), self.overwrite).await?;
        Node::unsaved(site, metadata.document().clone()).into_group()
    }
}

impl Group {
    /// Starts a new group.
    pub fn builder() -> GroupBuilder {
        GroupBuilder::default()
    }
}
