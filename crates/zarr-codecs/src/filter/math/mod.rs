//! Sums and casts on numbers of any type, from which the filters are composed.
//!
//! Each [`Operation`] exists twice. Its plain form defines it, one value at a time and for every
//! type. Its fast form is a loop without branches for the types that the processor has, and says
//! whether it is sure of a block. A block that it is unsure of goes to the plain form, which finds
//! the right values or names the one at fault.

mod arithmetic;
mod cast;
mod fast_arithmetic;
mod fast_cast;
mod number;
pub(super) mod simd;
#[cfg(test)]
mod tests;

use std::fmt::Debug;

pub(super) use arithmetic::{Arithmetic, Operator, Overflow};
pub(super) use cast::{Cast, OutOfRange};
pub(super) use number::{Format, Number, load, store};

use crate::{ArrayToArray, CodecError, Scratch};

/// How many values go through all of a formula at a time: few enough to stay in the first cache.
pub(super) const BLOCK: usize = 512;

/// A function from one number to another.
pub(super) trait Operation: Debug + Send + Sync + 'static {
    /// The types of the argument and of the result.
    fn formats(&self) -> (Format, Format);

    /// The result for one bit pattern.
    fn plain(&self, bits: u64) -> Result<u64, CodecError>;

    /// Maps up to [`BLOCK`] values. After `false`, the output means nothing.
    fn fast(&self, _input: &[u8], _output: &mut [u8]) -> bool {
        false
    }

    /// Maps up to [`BLOCK`] values, by whichever form can.
    fn apply(&self, input: &[u8], output: &mut [u8]) -> Result<(), CodecError> {
        if !self.fast(input, output) {
            let (from, to) = self.formats();
            for (value, result) in input.chunks(from.size()).zip(output.chunks_mut(to.size())) {
                store(self.plain(load(value))?, result);
            }
        }
        Ok(())
    }
}

/// Operations that follow one another.
#[derive(Debug)]
pub(super) struct Formula {
    argument: Format,
    steps: Vec<Box<dyn Operation>>,
}

impl Formula {
    /// The formula that leaves its argument as it is.
    pub(super) fn of(argument: Format) -> Self {
        Self { argument, steps: Vec::new() }
    }

    pub(super) fn result(&self) -> Format {
        self.steps.last().map_or(self.argument, |step| step.formats().1)
    }

    pub(super) fn then(mut self, step: impl Operation) -> Self {
        debug_assert_eq!(step.formats().0, self.result());
        self.steps.push(Box::new(step));
        self
    }

    /// The result for one bit pattern.
    pub(super) fn evaluate(&self, bits: u64) -> Result<u64, CodecError> {
        self.steps.iter().try_fold(bits, |bits, step| step.plain(bits))
    }

    /// Maps any number of values.
    pub(super) fn apply(&self, input: &[u8], output: &mut [u8]) -> Result<(), CodecError> {
        let Some((last, earlier)) = self.steps.split_last() else {
            output.copy_from_slice(input);
            return Ok(());
        };
        let mut buffers = [[0_u64; BLOCK]; 2];
        let [mut held, mut spare] = buffers.each_mut().map(bytemuck::bytes_of_mut);
        let (from, to) = (self.argument.size(), self.result().size());
        for (block, output) in input.chunks(BLOCK * from).zip(output.chunks_mut(BLOCK * to)) {
            let mut values = block;
            for step in earlier {
                let length = block.len() / from * step.formats().1.size();
                step.apply(values, &mut spare[..length])?;
                std::mem::swap(&mut held, &mut spare);
                values = &held[..length];
            }
            last.apply(values, output)?;
        }
        Ok(())
    }
}

/// A codec that treats each number alone.
#[derive(Debug)]
pub(super) struct Elementwise {
    pub(super) encode: Formula,
    pub(super) decode: Formula,
}

impl ArrayToArray for Elementwise {
    fn encode(&self, input: &[u8], output: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        self.encode.apply(input, output)
    }

    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        self.decode.apply(input, output)
    }
}
