//! A chunk's bytes, a piece at a time.

use crate::{CodecError, Elements, Source};

/// The bytes of a large chunk, in pieces that are each gathered when they are asked for, and so are
/// still in the cache when they are used.
#[derive(Debug)]
pub struct Pieces<'a> {
    /// Each covers a box that lies in one run of the chunk's bytes.
    pub(crate) sources: Vec<Source<'a>>,
    pub(crate) buffer: &'a mut Elements,
    pub(crate) size: u64,
}

impl Pieces<'_> {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.sources.len()
    }

    /// The length of all of them together.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The piece with this `number`, which is below the [count](Self::count).
    pub fn get(&mut self, number: usize) -> Result<&[u8], CodecError> {
        let source = &self.sources[number];
        let shape = source.window().array_shape();
        self.buffer.reset(shape.iter().product())?;
        source.copy_to(self.buffer, shape)?;
        Ok(self.buffer.view().bytes())
    }

    /// Whether every element has this `value`.
    pub(crate) fn are_all(&mut self, value: &[u8]) -> Result<bool, CodecError> {
        for number in 0..self.count() {
            self.get(number)?;
            if !self.buffer.view().are_all(value) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
