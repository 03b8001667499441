//! [`ArrayWriter`], for async callers.

use std::io::{self, Write};

use super::{AsyncArray, Work};
use crate::{ArrayWriter, Error, Result, Writable};

/// An [`ArrayWriter`] for async callers, from [`AsyncArray::writer`] or [`AsyncArray::appender`].
///
/// Dropping the future of a call closes it, as a failure does. Dropping the writer itself blocks
/// while what it holds is stored, so await [`finish`](Self::finish).
#[derive(Debug)]
#[must_use]
pub struct AsyncArrayWriter {
    /// `None` during a call, and so for good if that is cancelled.
    writer: Option<ArrayWriter>,
    position: u64,
}

impl AsyncArrayWriter {
    pub(super) fn new(writer: ArrayWriter) -> Self {
        Self { position: writer.position(), writer: Some(writer) }
    }

    /// See [`ArrayWriter::with_memory`].
    pub fn with_memory(mut self, bytes: u64) -> Self {
        self.writer = self.writer.take().map(|writer| writer.with_memory(bytes));
        self
    }

    /// See [`ArrayWriter::position`].
    pub fn position(&self) -> u64 {
        self.position
    }

    /// See [`ArrayWriter::write`]. It takes the elements by value.
    pub async fn write(&mut self, elements: impl Writable + Send + 'static) -> Result<()> {
        self.call(|mut writer| async move { (writer.write_layers(elements).await, writer) }).await
    }

    /// See [`ArrayWriter::flush`].
    pub async fn flush(&mut self) -> Result<()> {
        self.call(|mut writer| async move { (writer.flush_layers().await, writer) }).await
    }

    /// See [`ArrayWriter::finish`].
    pub async fn finish(mut self) -> Result<AsyncArray> {
        let closed = self.call(|mut writer| async move { (writer.close().await, writer) });
        closed.await.map(AsyncArray::from)
    }

    async fn call<T: Send + 'static, F>(&mut self, work: impl FnOnce(ArrayWriter) -> F) -> Result<T>
    where
        F: Future<Output = (Result<T>, ArrayWriter)> + Send + 'static,
    {
        let closed = || Error::usage("the writer is closed, since an earlier call was cancelled");
        let mut writer = self.writer.take().ok_or_else(closed)?;
        let store = writer.store().clone();
        let for_call = |call| {
            writer.set_store(store.clone().for_call(call));
            let work = work(writer);
            async { Ok(work.await) }
        };
        let (outcome, writer) =
            super::run(store.config(), Work::Elements, !store.is_remote(), for_call).await?;
        (self.position, self.writer) = (writer.position(), Some(writer));
        outcome
    }
}

impl Drop for AsyncArrayWriter {
    fn drop(&mut self) {
        // The outcome of the cancelled call went to nobody.
        if self.writer.is_none() {
            let message = "a writer's call was cancelled, so its unflushed layers may be lost";
            _ = writeln!(io::stderr(), "warning: {message}");
        }
    }
}
