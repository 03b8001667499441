//! What one worker keeps from chunk to chunk.

mod workers;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use zarr_buffer::{AlignedBuffer, Elements};

pub use self::workers::{Job, Workers};
use crate::{ChunkSpec, CodecError};

/// A form of stream that is valid but that fewer readers take, as a codec describes it.
pub(crate) type Advice = (&'static zarr_json::Rule, &'static str);

/// One worker's buffers and compressor contexts. Keep it, and pass it to every call.
#[derive(Default)]
pub struct Scratch {
    buffers: Vec<AlignedBuffer>,
    contexts: Vec<Box<dyn Any + Send>>,
    workers: Option<Arc<dyn Workers>>,
    /// What codecs have noticed while decoding. Only [`Pipeline::verify`](crate::Pipeline::verify) looks.
    pub(crate) advice: Vec<Advice>,
}

impl Scratch {
    /// Sets who may help with the parts of a large chunk. By default the caller works alone.
    pub fn set_workers(&mut self, workers: Option<Arc<dyn Workers>>) {
        self.workers = workers;
    }

    /// This worker's one value of type `T`, made on first use.
    pub fn context<T: Default + Send + 'static>(&mut self) -> &mut T {
        if !self.contexts.iter().any(|context| context.is::<T>()) {
            self.contexts.push(Box::new(T::default()));
        }
        let found = self.contexts.iter_mut().find_map(|context| context.downcast_mut());
        found.expect("the context was there or has just been added")
    }

    /// Lends `work` a reused buffer of `length` bytes with unspecified contents, aligned for any
    /// type of element.
    pub fn with_bytes<R, E: From<CodecError>>(
        &mut self,
        length: u64,
        work: impl FnOnce(&mut [u8], &mut Self) -> Result<R, E>,
    ) -> Result<R, E> {
        self.with_buffer(|buffer, scratch| {
            work(buffer.reset(length).map_err(CodecError::from)?, scratch)
        })
    }

    /// Lends `work` reused memory for the elements of `chunk`, with unspecified values.
    pub fn with_elements<R, E: From<CodecError>>(
        &mut self,
        chunk: &ChunkSpec,
        work: impl FnOnce(&mut Elements, &mut Self) -> Result<R, E>,
    ) -> Result<R, E> {
        self.with_no_elements(chunk, |elements, scratch| {
            elements.reset(chunk.element_count()).map_err(CodecError::from)?;
            work(elements, scratch)
        })
    }

    pub(crate) fn with_no_elements<R>(
        &mut self,
        chunk: &ChunkSpec,
        work: impl FnOnce(&mut Elements, &mut Self) -> R,
    ) -> R {
        self.with_buffer(|buffer, scratch| {
            let mut elements = Elements::reusing(std::mem::take(buffer), chunk.data_type());
            let result = work(&mut elements, scratch);
            *buffer = elements.into_buffer();
            result
        })
    }

    /// Buffers are a stack, so each meets the same use, and so the same size, in every chunk.
    pub(crate) fn with_buffer<R>(
        &mut self,
        work: impl FnOnce(&mut AlignedBuffer, &mut Self) -> R,
    ) -> R {
        let mut buffer = self.buffers.pop().unwrap_or_default();
        let result = work(&mut buffer, self);
        self.buffers.push(buffer);
        result
    }

    /// Notes a form of stream that is valid, but that fewer readers take.
    #[allow(dead_code, reason = "only some of the compressors have such forms")]
    pub(crate) fn advise(&mut self, rule: &'static zarr_json::Rule, message: &'static str) {
        if !self.advice.contains(&(rule, message)) {
            self.advice.push((rule, message));
        }
    }

    /// Frees the buffers that are larger than `bytes`, so that an idle worker holds little memory.
    pub fn release_above(&mut self, bytes: usize) {
        self.buffers.retain(|buffer| buffer.capacity() <= bytes);
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").field("buffers", &self.buffers).finish_non_exhaustive()
    }
}
