//! [`Array`], for async callers.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zarr_fill::FillValue;
use zarr_meta::{ArrayMetadata, NodePath};
use zarr_store::Bytes;

use super::{AsyncArrayWriter, AsyncNode, Work};
use crate::array::SlabCursor;
use crate::hierarchy::AttributeEdit;
use crate::schedule::runtime;
use crate::storage::Call;
use crate::{
    Array, ArrayBuilder, Block, Data, DataType, Diagnostic, Element, Error, Location, Node,
    Readable, Result, Selection, StoredChunk, Writable,
};

/// An [`Array`] for async callers, on any executor and any store.
/// [`ArrayBuilder::create_async`] makes a new one.
///
/// Other threads do the work of each call, so it owns its arguments, and neither decoding nor blocking
/// I/O holds up the executor. Dropping a future cancels the call, which stops at its next chunk or
/// request. A cancelled write is like one that failed: each chunk is wholly old or wholly new.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
///
/// # pollster::block_on(async {
/// let location = Location::new(MemoryStore::new());
/// let array = Array::builder(&[4], DataType::UINT8).create_async(location).await?;
/// array.write(1..3, vec![7_u8, 8]).await?;
/// assert_eq!(array.read::<Vec<u8>>(..).await?, [0, 7, 8, 0]);
/// # Ok::<(), zarr_array::Error>(())
/// # }).unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct AsyncArray {
    array: Arc<Array>,
}

impl ArrayBuilder {
    /// As [`create`](Self::create), for async callers.
    pub async fn create_async(self, location: impl Into<Location>) -> Result<AsyncArray> {
        location.into().call(|location| self.create_at(location)).await.map(AsyncArray::from)
    }
}

impl AsyncArray {
    /// See [`Array::open`].
    pub async fn open(location: impl Into<Location>) -> Result<Self> {
        AsyncNode::open(location).await?.into_array()
    }

    /// See [`Array::create_like`].
    pub async fn create_like(&self, location: impl Into<Location>) -> Result<Self> {
        let array = self.array.clone();
        let create = |location| async move { array.create_like_at(location).await };
        location.into().call(create).await.map(Self::from)
    }

    /// The same array, with methods that block.
    pub fn as_blocking(&self) -> &Array {
        &self.array
    }

    /// See [`Array::node`].
    pub fn node(&self) -> &Node {
        self.array.node()
    }

    /// See [`Array::path`].
    pub fn path(&self) -> &NodePath {
        self.array.path()
    }

    /// See [`Array::metadata`].
    pub fn metadata(&self) -> &ArrayMetadata {
        self.array.metadata()
    }

    /// See [`Array::shape`].
    pub fn shape(&self) -> &[u64] {
        self.array.shape()
    }

    /// See [`Array::data_type`].
    pub fn data_type(&self) -> &DataType {
        self.array.data_type()
    }

    /// See [`Array::fill_value`].
    pub fn fill_value(&self) -> &FillValue {
        self.array.fill_value()
    }

    /// See [`Array::chunk_shape`].
    pub fn chunk_shape(&self) -> Option<Vec<u64>> {
        self.array.chunk_shape()
    }

    /// See [`Array::shard_shape`].
    pub fn shard_shape(&self) -> Option<Vec<u64>> {
        self.array.shard_shape()
    }

    /// See [`Array::inner_chunk_shape`].
    pub fn inner_chunk_shape(&self) -> Option<Vec<u64>> {
        self.array.inner_chunk_shape()
    }

    /// See [`Array::deviations`].
    pub fn deviations(&self) -> impl Iterator<Item = &Diagnostic> {
        self.array.deviations()
    }

    /// See [`Node::attributes`].
    pub fn attributes<T: DeserializeOwned>(&self) -> Result<T> {
        self.array.attributes()
    }

    /// See [`Node::set_attributes`].
    pub async fn set_attributes(&mut self, attributes: impl Serialize) -> Result<()> {
        self.edit_attributes(AttributeEdit::replace(attributes)?).await
    }

    /// See [`Node::update_attributes`].
    pub async fn update_attributes(&mut self, changes: impl Serialize) -> Result<()> {
        self.edit_attributes(AttributeEdit::merge(changes)?).await
    }

    /// See [`Node::remove_attributes`].
    pub async fn remove_attributes(
        &mut self,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Result<()> {
        self.edit_attributes(AttributeEdit::remove(names)).await
    }

    /// See [`Array::read`].
    pub async fn read<R: Readable + Send + 'static>(
        &self,
        selection: impl Into<Selection>,
    ) -> Result<R> {
        let selection = selection.into();
        self.call(
            |array| async move { array.read_resolved(selection.resolve(array.shape())?).await },
        )
        .await
    }

    /// See [`Array::read_into`]. It takes the buffer, such as a `Vec`, and gives it back filled.
    pub async fn read_into<T: Element, B: AsMut<[T]> + Send + 'static>(
        &self,
        selection: impl Into<Selection>,
        mut buffer: B,
    ) -> Result<B> {
        let selection = selection.into();
        self.call(|array| async move {
            array.read_to_buffer(selection, &mut buffer).await.map(|()| buffer)
        })
        .await
    }

    /// See [`Array::read_field`].
    pub async fn read_field<T: Element + Send + 'static>(
        &self,
        selection: impl Into<Selection>,
        path: &[&str],
    ) -> Result<Vec<T>> {
        let selection = selection.into();
        let path: Vec<String> = path.iter().map(|&name| name.into()).collect();
        self.call(|array| async move {
            let path: Vec<&str> = path.iter().map(String::as_str).collect();
            array.read_column(selection, &path).await
        })
        .await
    }

    /// See [`Array::read_slabs`].
    pub fn read_slabs(&self, selection: impl Into<Selection>) -> Result<AsyncSlabs> {
        let cursor = SlabCursor::new(&self.array, selection.into())?;
        Ok(AsyncSlabs { array: self.clone(), cursor })
    }

    /// See [`Array::for_each_block`]. `visit` may block, so this call has a thread of its own.
    pub async fn for_each_block<E: From<Error> + Send + 'static>(
        &self,
        visit: impl Fn(Block<'_>) -> Result<(), E> + Send + Sync + 'static,
    ) -> Result<(), E> {
        let call = Arc::new(Call::new());
        let array = self.array.in_store(self.array.store().clone().for_call(call.clone()));
        let visit_all = runtime::spawn(runtime::unblock((), move || array.for_each_block(visit)));
        call.cancel_unless(visit_all).await.map_err(Error::from)?
    }

    /// See [`Array::write`]. It takes the elements by value, as a `Vec`, an `ndarray` or [`Data`].
    pub async fn write(
        &self,
        selection: impl Into<Selection>,
        elements: impl Writable + Send + 'static,
    ) -> Result<()> {
        let selection = selection.into();
        self.call(|array| async move { array.write_selection(selection, elements).await }).await
    }

    /// See [`Array::resize`].
    pub async fn resize(&mut self, shape: &[u64]) -> Result<()> {
        let shape = shape.to_vec();
        self.edit(|mut array| async move { array.resize_to(&shape).await.map(|()| array) }).await
    }

    /// See [`Array::append`].
    pub async fn append(
        &mut self,
        axis: usize,
        elements: impl Writable + Send + 'static,
    ) -> Result<()> {
        self.edit(|mut array| async move { array.append_to(axis, elements).await.map(|()| array) })
            .await
    }

    /// See [`Array::writer`].
    pub async fn writer(
        &self,
        axis: usize,
        region: impl Into<Selection>,
    ) -> Result<AsyncArrayWriter> {
        let region = region.into();
        let writer = self.call(|array| async move { array.open_writer(axis, region).await });
        writer.await.map(AsyncArrayWriter::new)
    }

    /// See [`Array::appender`].
    pub async fn appender(&self, axis: usize) -> Result<AsyncArrayWriter> {
        // It may wait for another appender, and so must not take the turn of that one's writes.
        let open = |array: Array| async move { array.open_appender(axis).await };
        self.call_for(Work::Metadata, open).await.map(AsyncArrayWriter::new)
    }

    /// See [`Array::stored_chunks`]. It gives them all at once.
    pub async fn stored_chunks(&self) -> Result<Vec<StoredChunk>> {
        self.call(|array| async move { array.stored_chunks().all_chunks().await }).await
    }

    /// See [`Array::read_encoded_chunk`].
    pub async fn read_encoded_chunk(&self, cell: &[u64]) -> Result<Option<Bytes>> {
        let cell = cell.to_vec();
        self.call(|array| async move { array.get_encoded(&cell).await }).await
    }

    /// See [`Array::write_encoded_chunk`].
    pub async fn write_encoded_chunk(&self, cell: &[u64], bytes: impl Into<Bytes>) -> Result<()> {
        let (cell, bytes) = (cell.to_vec(), bytes.into());
        // It too may wait for an appender.
        self.call_for(Work::Metadata, |array| async move { array.put_encoded(&cell, bytes).await })
            .await
    }

    async fn call<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        work: impl FnOnce(Array) -> F,
    ) -> Result<T> {
        self.call_for(Work::Elements, work).await
    }

    async fn call_for<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        kind: Work,
        work: impl FnOnce(Array) -> F,
    ) -> Result<T> {
        let (array, store) = (&self.array, self.array.store());
        let for_call = |call| work(array.in_store(store.clone().for_call(call)));
        super::run(array.config(), kind, !store.is_remote(), for_call).await
    }

    async fn edit<F: Future<Output = Result<Array>> + Send + 'static>(
        &mut self,
        edit: impl FnOnce(Array) -> F,
    ) -> Result<()> {
        *self = self.call_for(Work::Metadata, edit).await?.into();
        Ok(())
    }

    async fn edit_attributes(&mut self, edit: AttributeEdit) -> Result<()> {
        self.edit(|mut array| async { array.edit_attributes(edit).await.map(|()| array) }).await
    }
}

impl From<Array> for AsyncArray {
    fn from(array: Array) -> Self {
        Self { array: Arc::new(array) }
    }
}

/// The slabs of [`AsyncArray::read_slabs`].
#[derive(Debug)]
pub struct AsyncSlabs {
    array: AsyncArray,
    cursor: SlabCursor,
}

impl AsyncSlabs {
    /// Reads the next slab. If the future is dropped, the next call reads the same one.
    pub async fn next(&mut self) -> Option<Result<Data>> {
        let mut cursor = self.cursor.clone();
        let read = self
            .array
            .call(|array| async move { Ok((cursor.read_next(&array).await, cursor)) })
            .await;
        let slab = read.map(|(slab, cursor)| {
            self.cursor = cursor;
            slab
        });
        slab.unwrap_or_else(|error| Some(Err(error)))
    }
}
