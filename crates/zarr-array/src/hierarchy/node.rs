//! What arrays and groups have in common.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zarr_json::{Diagnostic, Json, Report};
use zarr_meta::{Format, NodeDocument, NodeKind, NodePath};

use super::{AttributeEdit, ConsolidatedMetadata, FileIdentity, Site, archive_problems};
use crate::schedule::BlockOn;
use crate::{Cancellation, Config, Error, ErrorKind, Location, Result};

/// An array or a group, of which only the kind and attributes have been checked.
///
/// So a node whose data type or codecs are unknown can still be listed and annotated.
#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) site: Site,
    pub(crate) document: NodeDocument,
    pub(crate) report: Report,
    /// The consolidated metadata that this came from.
    pub(crate) consolidated: Option<Arc<ConsolidatedMetadata>>,
    /// Whether it was found by listing its parent, so that no consolidated metadata above has it.
    pub(crate) was_listed: bool,
    /// Whether the store has had its documents.
    pub(crate) is_stored: bool,
    /// Of its main document, if it was opened by its path in a folder.
    pub(crate) identity: Option<FileIdentity>,
    /// Whether netCDF-C wrote it, once that has mattered and been looked up.
    pub(crate) is_from_netcdf: Option<Result<bool>>,
}

impl Node {
    /// Opens the node at `location`, detecting its format.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Self::open_at(location.into()).block_on()
    }

    pub(crate) async fn open_at(location: Location) -> Result<Self> {
        let mut node = location.open()?.open_node().await?;
        node.report.extend(node.site.store.archive().iter().flat_map(archive_problems));
        Ok(node)
    }

    pub(super) fn new(
        site: Site,
        document: NodeDocument,
        report: Report,
        consolidated: Option<Arc<ConsolidatedMetadata>>,
    ) -> Self {
        Self {
            site,
            document,
            report,
            consolidated,
            was_listed: false,
            is_stored: true,
            identity: None,
            is_from_netcdf: None,
        }
    }

    /// The node that `document` would make at `site`. Nothing is read or written.
    pub fn unsaved(site: Site, document: NodeDocument) -> Self {
        Self { is_stored: false, ..Self::saved(site, document) }
    }

    /// A node that has just been saved.
    pub(crate) fn saved(site: Site, document: NodeDocument) -> Self {
        Self::new(site, document, Report::default(), None)
    }

    /// Its store and path.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// Its path in the store.
    pub fn path(&self) -> &NodePath {
        &self.site.path
    }

    /// Its store, path and configuration.
    pub fn location(&self) -> Location {
        self.site.clone().into()
    }

    /// The version of Zarr that it is stored in.
    pub fn format(&self) -> Format {
        self.document.format()
    }

    /// Whether it is an array, and not a group.
    pub fn is_array(&self) -> bool {
        self.document.kind() == NodeKind::Array
    }

    /// Its metadata as stored.
    pub fn document(&self) -> &NodeDocument {
        &self.document
    }

    /// Takes its metadata.
    pub fn into_document(self) -> NodeDocument {
        self.document
    }

    /// The ways found so far in which its metadata strays from the specification, yet has one
    /// obvious meaning. Opening it as an [`Array`](crate::Array) or a [`Group`](crate::Group)
    /// finds the rest.
    pub fn deviations(&self) -> impl Iterator<Item = &Diagnostic> {
        self.report.iter().filter(|found| found.class() == zarr_json::Class::Deviation)
    }

    /// Whether its documents came from the store, and are not just [`unsaved`](Self::unsaved).
    pub fn is_stored(&self) -> bool {
        self.is_stored
    }

    /// The same node, under other settings.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { site: self.site.with_config(config), ..self }
    }

    /// The same node, for one call that `cancellation` can stop.
    #[must_use]
    pub fn with_cancellation(mut self, cancellation: &Cancellation) -> Self {
        self.site.store = self.site.store.for_call(cancellation.0.clone());
        self
    }

    /// All that has been noticed in its metadata so far, deviations and advice alike.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Its attributes, as any type that serde can read, such as `serde_json::Value`.
    pub fn attributes<T: DeserializeOwned>(&self) -> Result<T> {
        self.document.attributes().deserialize().map_err(Error::wrong_type)
    }

    /// Replaces its attributes with `attributes`, which must serialise as a map.
    ///
    /// Before version 3, an array's dimension names are the attribute `_ARRAY_DIMENSIONS`, and are
    /// replaced with the rest.
    pub fn set_attributes(&mut self, attributes: impl Serialize) -> Result<()> {
        self.edit_attributes(AttributeEdit::replace(attributes)?).block_on()
    }

    /// Adds or replaces the attributes in `changes`, and keeps the others exactly as they are.
    ///
    /// Concurrent updates all take effect, as far as the store's
    /// [`Isolation`](zarr_store::Isolation) reaches.
    pub fn update_attributes(&mut self, changes: impl Serialize) -> Result<()> {
        self.edit_attributes(AttributeEdit::merge(changes)?).block_on()
    }

    /// Deletes the attributes with these names, if it has them. It is as safe beside other writers as
    /// [`update_attributes`](Self::update_attributes).
    pub fn remove_attributes(
        &mut self,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Result<()> {
        self.edit_attributes(AttributeEdit::remove(names)).block_on()
    }

    /// Sets some attributes and deletes others, those given `None`, in one step. Each value keeps
    /// its exact text.
    pub fn change_attributes<N: Into<String>>(
        &mut self,
        changes: impl IntoIterator<Item = (N, Option<Json>)>,
    ) -> Result<()> {
        let changes = changes.into_iter().map(|(name, value)| (name.into(), value));
        self.edit_attributes(AttributeEdit::Merge(changes.collect())).block_on()
    }

    pub(crate) async fn edit_attributes(&mut self, edit: AttributeEdit) -> Result<()> {
        let edited = self.with_attributes(edit).await?;
        self.document = edited.node.document;
        edited.followed
    }

    /// The node as its consolidated metadata has it now, if it came from there.
    pub(crate) async fn in_consolidated_now(&self, site: &Site) -> Result<Option<Self>> {
        let Some(old) = &self.consolidated else { return Ok(None) };
        let now = match site.still_has(old).await? {
            true => Some(old.clone()),
            false => site.at(old.base.clone()).read_consolidated(self.format()).await?,
        };
        Ok(now.and_then(|consolidated| site.find_in_consolidated(&consolidated)))
    }

    pub(crate) fn expect(&self, kind: NodeKind) -> Result<()> {
        let problem = match kind {
            _ if kind == self.document.kind() => return Ok(()),
            NodeKind::Array => "is a group, not an array",
            _ => "is an array, not a group",
        };
        Err(Error::new(ErrorKind::WrongKind, format_args!("{} {problem}", self.path())))
    }

    /// The key of its main document.
    pub fn key(&self) -> String {
        self.format().document_key(self.path(), self.document.kind())
    }
}
