//! Changing an array's shape.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#resizing>
//!
//! Storing the shape is the one step that takes effect. All before and after it happens outside the
//! shape that is stored at the time, so a failure anywhere harms no element.

use std::sync::Arc;

use zarr_meta::NodeDocument;

use super::Array;
use crate::hierarchy::Edited;
use crate::lock::{LockKind, NodeLock};
use crate::schedule::BlockOn;
use crate::{Error, Index, Node, Result, Selection, Writable};

impl Array {
    /// Gives the array another shape of the same rank. The elements that it gains read as the fill
    /// value, and those that it loses are erased.
    ///
    /// If that would erase what has been appended since this handle was opened, it fails as
    /// [`Changed`](crate::ErrorKind::Changed) instead.
    pub fn resize(&mut self, shape: &[u64]) -> Result<()> {
        self.resize_to(shape).block_on()
    }

    pub(crate) async fn resize_to(&mut self, shape: &[u64]) -> Result<()> {
        // Erasing elements rewrites the chunks at the edge.
        self.first_pipeline().check_encodes()?;
        let lock = Arc::new(self.node.site.lock(LockKind::Reshaping).await?);
        lock.release_after(self.resize_under(&lock, shape)).await
    }

    async fn resize_under(&mut self, lock: &Arc<NodeLock>, shape: &[u64]) -> Result<()> {
        let current = self.current_under(lock).await?;
        let (old, resized) = (current.shape(), current.with_shape(shape)?);
        let cuts_unknown = |axis: usize| shape[axis].max(self.shape()[axis]) < old[axis];
        if (0..shape.len()).any(cuts_unknown) {
            return Err(self.changed(format_args!("has grown to {old:?}")));
        }
        // An append that was killed, or a program that does not erase, may have left values there.
        resized.erase_outside(old).await?;
        let edited = current.store_shape(shape).await?;
        self.adopt(edited)?;
        current.erase_outside(shape).await
    }

    /// Adds `elements`, given in C order, to the end of `axis`. They span each other axis whole.
    ///
    /// The new shape is stored last, so readers never see the array longer but not yet written.
    /// Appends from other threads and processes take turns, and each goes after the last one.
    pub fn append(&mut self, axis: usize, elements: impl Writable) -> Result<()> {
        self.append_to(axis, elements).block_on()
    }

    pub(crate) async fn append_to(&mut self, axis: usize, elements: impl Writable) -> Result<()> {
        let lock = Arc::new(self.node.site.lock(LockKind::Reshaping).await?);
        let appended = self.append_under(&lock, axis, elements);
        let edited = lock.release_after(appended).await?;
        self.adopt(edited)
    }

    async fn append_under(
        &self,
        lock: &Arc<NodeLock>,
        axis: usize,
        elements: impl Writable,
    ) -> Result<Edited> {
        let current = self.current_under(lock).await?;
        let shape = shape_after_append(current.shape(), axis, elements.element_count() as u64)?;
        let (grown, start) = (current.with_shape(&shape)?, current.shape()[axis]);
        let added: Selection =
            (0..=axis).map(|n| Index::from(if n == axis { start.. } else { 0.. })).collect();
        let stored = async {
            grown.write_selection(added, elements).await?;
            current.store_shape(&shape).await
        };
        let stored = stored.await;
        // If this fails too, the next resize erases them.
        if stored.is_err() && current.is_stored_unchanged().await {
            _ = grown.erase_outside(current.shape()).await;
        }
        stored
    }

    /// Fails if the right to change the shape, which this handle was given, has passed to another.
    pub(super) async fn check_reshaping(&self) -> Result<()> {
        let Some(lock) = &self.reshaping else { return Ok(()) };
        lock.check().await
    }

    /// The array as it is stored now, with the sole right to change its shape.
    pub(super) async fn current_under(&self, lock: &Arc<NodeLock>) -> Result<Self> {
        self.current_shape(&[]).await?;
        self.settle_keys().await?;
        let current = self.same_array(self.node.reloaded().await?)?;
        current.node.check_formats_agree().await?;
        Ok(Self { reshaping: Some(lock.clone()), ..current })
    }

    /// The array as it would be with this shape.
    pub(super) fn with_shape(&self, shape: &[u64]) -> Result<Self> {
        if shape.len() != self.shape().len() {
            return Err(Error::usage(format_args!(
                "the shape {shape:?} has another rank than {:?}",
                self.shape()
            )));
        }
        let reshaped = self.beside(self.metadata().with_shape(shape)?.document()).into_array()?;
        Ok(Self { reshaping: self.reshaping.clone(), ..reshaped })
    }

    fn beside(&self, document: &NodeDocument) -> Node {
        Node::unsaved(self.node.site.clone(), document.clone())
    }

    /// Stores `shape` in place of this one's, and keeps any attributes that were set meanwhile.
    pub(super) async fn store_shape(&self, shape: &[u64]) -> Result<Edited> {
        self.check_reshaping().await?;
        let edit = |stored: &NodeDocument| {
            let now = match stored.format() == self.node.format() {
                true => self.same_array(self.beside(stored))?,
                false => self.reopened(self.beside(stored))?,
            };
            // Other programs take no lock.
            if now.shape() != self.shape() {
                return Err(self.changed(format_args!("has been resized to {:?}", now.shape())));
            }
            Ok(now.metadata.with_shape(shape)?.document().clone())
        };
        self.node.edit(&Node::key, &edit).await
    }

    pub(super) async fn is_stored_unchanged(&self) -> bool {
        let now = self.node.reloaded().await.and_then(|now| self.same_array(now));
        now.is_ok_and(|now| now.shape() == self.shape())
    }
}

fn shape_after_append(old: &[u64], axis: usize, count: u64) -> Result<Vec<u64>> {
    let mut shape = old.to_vec();
    let Some(&start) = shape.get(axis) else {
        return Err(Error::usage(format_args!("an array of shape {shape:?} has no axis {axis}")));
    };
    shape[axis] = 1;
    let layer = shape.iter().fold(1_u64, |count, &length| count.saturating_mul(length));
    let layers = count.checked_div(layer).filter(|layers| layers * layer == count);
    shape[axis] = layers.and_then(|layers| start.checked_add(layers)).ok_or_else(|| {
        Error::usage(format_args!(
            "{count} elements are not a whole number of layers of shape {shape:?}"
        ))
    })?;
    Ok(shape)
}
