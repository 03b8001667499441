//! Group metadata, in any format.

use zarr_json::{Json, Result};

use crate::{Format, NodeDocument, NodeKind, NodePath, consolidated::INLINE, members, v3};

/// The metadata of a group, all of which is understood. [`NodeDocument::group`] decodes it.
#[derive(Clone, Debug)]
pub struct GroupMetadata {
    pub(crate) document: NodeDocument,
}

impl GroupMetadata {
    /// A new group with no attributes.
    pub fn new(format: Format) -> Self {
        let json = match format {
            Format::V2 => Json::object([("zarr_format", members::to_json(2))]),
            Format::V3 => Json::object([
                ("zarr_format", members::to_json(3)),
                ("node_type", members::to_json("group")),
                ("attributes", members::empty_object()),
            ]),
            Format::Draft => Json::object([("attributes", members::empty_object())]),
        };
        Self { document: NodeDocument::composed(format, NodeKind::Group, json) }
    }

    /// The format version.
    pub fn format(&self) -> Format {
        self.document.format()
    }

    /// The documents that this is a view of.
    pub fn document(&self) -> &NodeDocument {
        &self.document
    }

    /// See [`NodeDocument::attributes`].
    pub fn attributes(&self) -> &Json {
        self.document.attributes()
    }

    /// See [`NodeDocument::with_attributes`].
    pub fn with_attributes(&self, attributes: impl Into<Json>) -> Result<Self> {
        Ok(Self { document: self.document.with_attributes(attributes)? })
    }

    /// See [`NodeDocument::documents`].
    pub fn documents(&self, path: &NodePath) -> Vec<(String, Vec<u8>)> {
        self.document.documents(path)
    }

    /// This group without version 3's inline consolidated metadata, for when that is out of date.
    #[must_use]
    pub fn without_consolidated(&self) -> Self {
        let json = self.document.json();
        match json.get(INLINE) {
            Some(_) => Self { document: self.document.with_json(json.without_member(INLINE)) },
            None => self.clone(),
        }
    }

    /// This group written afresh in `format`, with no deviation and no consolidated metadata.
    ///
    /// Attributes become strict JSON, as by [`Json::to_conforming`]. Ignorable members are kept
    /// from version 3 to version 3.
    pub fn to_conforming(&self, format: Format) -> Result<Self> {
        let mut document = Self::new(format).document;
        if format == Format::V3 && self.format() == Format::V3 {
            let extras = members::unknown(self.document.json(), v3::GROUP_MEMBERS);
            let extras =
                extras.into_iter().map(|(name, value)| (name, Some(value.to_conforming())));
            document = document.with_json(document.json().with_members(extras));
        }
        if self.attributes() != document.attributes() {
            document = document.with_attributes(self.attributes().to_conforming())?;
        }
        Ok(Self { document })
    }
}
