//! Arrays: their metadata, and the reading and writing of their chunks.
//!
//! Most programs need only [`Array`]. The rest is for tools that go through a whole array box by
//! box, or that write its metadata anew.

pub(crate) mod access;
mod bands;
mod batch;
pub(crate) mod blocks;
mod boxes;
mod cells;
mod checked_read;
mod current;
mod decoded;
mod embed;
mod encoded;
mod erase;
mod naming;
mod pipelines;
mod read;
mod remote;
mod resize;
pub(crate) mod slabs;
pub(crate) mod stored;
mod watch;
mod write;
pub(crate) mod writer;

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zarr_dtype::DataType;
use zarr_fill::FillValue;
use zarr_json::Json;
use zarr_meta::{ArrayMetadata, NodeKind, NodePath};

pub(crate) use self::access::{ElementBytes, ReadBuffer, WriteBuffer, Zeros};
pub use self::boxes::BoxElements;
pub use self::cells::combinations;
use self::current::MetadataCheck;
use self::naming::Naming;
pub use self::pipelines::conforming;
use self::pipelines::{Pipelines, ends_in_gzip};
pub(crate) use self::slabs::SlabCursor;
use self::watch::Watch;
use crate::hierarchy::{AttributeEdit, Edited};
use crate::lock::NodeLock;
use crate::schedule::BlockOn;
use crate::storage::OpenStore;
use crate::{Cancellation, Config, Diagnostic, Location, Node, Result};

/// A stored N-dimensional array.
///
/// It holds the metadata as it was when the array was opened, and no chunks. Clones are cheap, and
/// any number of threads can read and write through one `Array`.
///
/// Each read and write looks at the stored metadata too. If the array has been removed, or replaced
/// by one of another type or layout, or no longer has the selected elements, the call fails as
/// [`Changed`](crate::ErrorKind::Changed). What others have appended is kept.
#[derive(Clone, Debug)]
pub struct Array {
    node: Node,
    metadata: Arc<ArrayMetadata>,
    pipelines: Arc<Pipelines>,
    chunk_prefix: String,
    naming: Arc<Naming>,
    check: Option<Arc<MetadataCheck>>,
    /// Set only within a change of shape.
    reshaping: Option<Arc<NodeLock>>,
    /// Set only within a read.
    watch: Option<Arc<Watch>>,
}

impl Array {
    /// Opens the array at `location`, detecting its format.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Node::open(location)?.into_array()
    }

    pub(crate) fn new(mut node: Node) -> Result<Self> {
        let (config, key) = (node.site.config(), node.key());
        let metadata = node.document.array(&config.types, &config.limits, &mut node.report);
        let metadata = node.with_shuffle_size(metadata.map_err(|faults| faults.in_key(&key))?)?;
        let pipelines = Pipelines::new(&metadata, node.site.config(), &mut node.report)
            .map_err(|faults| faults.in_key(&key))?;
        let chunk_prefix = node.format().chunk_prefix(node.path());
        let gzip_chunks = ends_in_gzip(&metadata).then_some(&*chunk_prefix);
        node.site.store = node.site.store.with_gzip_chunks(gzip_chunks);
        Ok(Self {
            check: node.is_stored.then(|| Arc::new(MetadataCheck::new(&node, true))),
            reshaping: None,
            watch: None,
            naming: Arc::new(Naming::new(node.is_stored)),
            node,
            metadata: Arc::new(metadata),
            pipelines: Arc::new(pipelines),
            chunk_prefix,
        })
    }

    /// This array as `node` describes it, with what has been learnt about its writer and its keys.
    fn reopened(&self, node: Node) -> Result<Self> {
        let array =
            Node { is_from_netcdf: self.node.is_from_netcdf.clone(), ..node }.into_array()?;
        array.inherit_naming(self);
        Ok(array)
    }

    /// The array as a node, for its format and document.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Its path in the store.
    pub fn path(&self) -> &NodePath {
        self.node.path()
    }

    /// All of its metadata, such as the chunk grid and the dimension names.
    ///
    /// Unlike the [node's document](Node::document), it states what the store has shown: netCDF-C's
    /// size for a shuffle, and the separator of [nested keys](Self::sample_keys).
    pub fn metadata(&self) -> &ArrayMetadata {
        self.naming.nested().map_or(&self.metadata, |(nested, _)| nested)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        self.metadata.shape()
    }

    /// The type of its elements.
    pub fn data_type(&self) -> &DataType {
        self.metadata.data_type()
    }

    /// What elements read as until they are written. That is zero if v2's `fill_value` is `null`.
    pub fn fill_value(&self) -> &FillValue {
        self.pipelines.first().chunk().fill_value()
    }

    /// The shape of a chunk, as [`chunks`](crate::ArrayBuilder::chunks) sets it: if the array is
    /// sharded, of those in a shard. `None` if chunks vary in shape.
    pub fn chunk_shape(&self) -> Option<Vec<u64>> {
        self.inner_chunk_shape().or_else(|| self.metadata.grid().regular_shape().map(Vec::from))
    }

    /// The shape of a shard, if the array is sharded and all of its shards have one shape.
    pub fn shard_shape(&self) -> Option<Vec<u64>> {
        self.inner_chunk_shape().and(self.metadata.grid().regular_shape().map(Vec::from))
    }

    /// The shape of the chunks in a shard, if the array is sharded.
    pub fn inner_chunk_shape(&self) -> Option<Vec<u64>> {
        self.pipelines.first().inner_shape()
    }

    /// The ways in which its metadata strays from the specification, yet has one obvious meaning.
    pub fn deviations(&self) -> impl Iterator<Item = &Diagnostic> {
        self.node.deviations().chain(self.naming.nested().map(|(_, deviation)| deviation))
    }

    /// See [`Node::attributes`].
    pub fn attributes<T: DeserializeOwned>(&self) -> Result<T> {
        self.node.attributes()
    }

    /// See [`Node::set_attributes`].
    pub fn set_attributes(&mut self, attributes: impl Serialize) -> Result<()> {
        self.edit_attributes(AttributeEdit::replace(attributes)?).block_on()
    }

    /// See [`Node::update_attributes`].
    pub fn update_attributes(&mut self, changes: impl Serialize) -> Result<()> {
        self.edit_attributes(AttributeEdit::merge(changes)?).block_on()
    }

    /// See [`Node::remove_attributes`].
    pub fn remove_attributes(
        &mut self,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Result<()> {
        self.edit_attributes(AttributeEdit::remove(names)).block_on()
    }

    /// See [`Node::change_attributes`].
    pub fn change_attributes<N: Into<String>>(
        &mut self,
        changes: impl IntoIterator<Item = (N, Option<Json>)>,
    ) -> Result<()> {
        let changes = changes.into_iter().map(|(name, value)| (name.into(), value));
        self.edit_attributes(AttributeEdit::Merge(changes.collect())).block_on()
    }

    pub(crate) async fn edit_attributes(&mut self, edit: AttributeEdit) -> Result<()> {
        self.current_shape(&[]).await?;
        self.adopt(self.node.with_attributes(edit).await?)
    }

    fn adopt(&mut self, edited: Edited) -> Result<()> {
        *self = self.reopened(edited.node)?;
        edited.followed
    }

    /// This array, whose metadata has just been saved.
    pub(crate) fn into_saved(mut self) -> Self {
        self.node.is_stored = true;
        Self { check: Some(Arc::new(MetadataCheck::new(&self.node, true))), ..self }
    }

    /// Its limits, threads and extensions.
    pub fn config(&self) -> &Config {
        self.node.site.config()
    }

    /// The same array, under other limits. It keeps the codecs that it was opened with.
    #[must_use]
    pub fn with_config(&self, config: Config) -> Self {
        self.in_store(self.store().clone().with_config(config))
    }

    /// The same array, for one call that `cancellation` can stop.
    #[must_use]
    pub fn with_cancellation(&self, cancellation: &Cancellation) -> Self {
        self.in_store(self.store().clone().for_call(cancellation.0.clone()))
    }

    /// The same array, through another handle to its store.
    #[must_use]
    pub(crate) fn in_store(&self, store: OpenStore) -> Self {
        let mut array = self.clone();
        let gzip_chunks = ends_in_gzip(&self.metadata).then_some(&*self.chunk_prefix);
        array.node.site.store = store.with_gzip_chunks(gzip_chunks);
        array
    }

    /// The store that it is in.
    pub fn store(&self) -> &OpenStore {
        &self.node.site.store
    }

    /// The key of the chunk, or of the shard, at this `cell` of the chunk grid.
    pub fn chunk_key(&self, cell: &[u64]) -> String {
        let mut key = String::with_capacity(self.chunk_prefix.len() + 8 * cell.len() + 1);
        key.push_str(&self.chunk_prefix);
        self.metadata().write_chunk_key(cell, &mut key);
        key
    }

    /// The chunk grid, in the form that splits a window.
    fn grid(&self) -> impl Fn(usize, u64) -> (u64, Range<u64>) {
        let grid = self.metadata.grid();
        |axis, index| {
            let cell = grid.locate(axis, index);
            (cell, grid.extent(axis, cell))
        }
    }

    /// The bytes that an element takes in memory, or a guess if its length varies.
    pub fn element_size(&self) -> u64 {
        self.data_type().size().unwrap_or(48) as u64
    }

    /// The work of decoding or encoding this many chunks, in bytes.
    pub fn cost_of(&self, chunks: u64) -> u64 {
        self.chunk_bytes().saturating_add(self.store().key_cost()).saturating_mul(chunks)
    }

    /// The bytes that a box of elements takes in memory, estimated if their length varies.
    pub fn bytes_in(&self, extent: &[Range<u64>]) -> u64 {
        extent.iter().map(|it| it.end - it.start).fold(self.element_size(), u64::saturating_mul)
    }

    /// The same for the whole array.
    pub fn bytes_in_all(&self) -> u64 {
        self.shape().iter().copied().fold(self.element_size(), u64::saturating_mul)
    }

    /// The bytes that a chunk takes in memory, or the first chunk if they differ.
    pub fn chunk_bytes(&self) -> u64 {
        self.pipelines.first().chunk().element_count().saturating_mul(self.element_size())
    }
}

impl Node {
    /// Checks the rest of the metadata, and gives the array.
    pub fn into_array(self) -> Result<Array> {
        self.expect(NodeKind::Array)?;
        Array::new(self)
    }
}

impl From<&Array> for Location {
    fn from(array: &Array) -> Self {
        array.node().location()
    }
}
