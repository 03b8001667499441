//! The `delta` filter: the first item, then each one's difference from the one before.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/delta.html>

use bytemuck::{Pod, bytes_of, pod_read_unaligned as read};
use zarr_dtype::{DataType, FloatFormat, Kind, TimeScale};
use zarr_json::Result;

use super::adapter::{Filter, FilterSettings};
use super::numpy::{cast, cast_with};
use crate::filter::math::simd::{with_float, with_integer};
use crate::filter::math::{Arithmetic, Format, Formula, Operation, Operator, OutOfRange};
use crate::filter::math::{Overflow, load, store};
use crate::{ArrayToArray, CodecError, Scratch, Setup, Stage};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let description = FilterSettings::read(setup, "delta")?;
    let (decoded, encoded) = description.formats(setup, Format::of_parts)?;
    let types = [description.decoded.data_type(), description.encoded.data_type()];
    let parts =
        |data_type: &DataType| 1 + usize::from(matches!(data_type.kind(), Kind::Complex(_)));
    let is_time = |it: &DataType| matches!(it.kind(), Kind::DateTime(_) | Kind::TimeDelta(_));
    if parts(types[0]) != parts(types[1]) {
        return Err(setup.refuse_type(types[1]));
    }
    let sum = sum_format(decoded, encoded);
    let wrapping = |from, to| cast_with(Formula::of(from), to, OutOfRange::Wrap);
    let delta = Delta {
        decoded,
        sum,
        parts: parts(types[0]),
        is_time: is_time(types[0]),
        narrow: match decoded.is_float() {
            true => cast(Formula::of(decoded), encoded),
            false => wrapping(decoded, encoded),
        },
        widen: wrapping(encoded, sum),
        finish: wrapping(sum, decoded),
    };
    description.stage(setup, delta)
}

/// The type that `numpy.cumsum` adds in: the least that holds both. Integers wrap, so for two
/// integer types the decoded one gives the same bits.
fn sum_format(decoded: Format, encoded: Format) -> Format {
    let as_float = |format: Format| match (format, format.size()) {
        (Format::Float(_), _) => format,
        (_, 1) => Format::Float(FloatFormat::FLOAT16),
        (_, 2) => Format::Float(FloatFormat::FLOAT32),
        _ => Format::FLOAT64,
    };
    if !decoded.is_float() && !encoded.is_float() {
        return decoded;
    }
    std::cmp::max_by_key(as_float(encoded), as_float(decoded), |format| format.size())
}

#[derive(Debug)]
struct Delta {
    decoded: Format,
    sum: Format,
    /// How many numbers make one item.
    parts: usize,
    is_time: bool,
    /// From differences to what is stored, from that to terms of the sum, and from sums to values.
    narrow: Formula,
    widen: Formula,
    finish: Formula,
}

impl Filter for Delta {}

impl ArrayToArray for Delta {
    fn encode(
        &self,
        input: &[u8],
        output: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        if self.is_time && input.chunks(8).any(|ticks| read::<i64>(ticks) == TimeScale::NAT) {
            return Err(CodecError::unrepresentable("NaT has no difference from other times"));
        }
        let encoded = self.narrow.result();
        if encoded == self.decoded {
            self.differences(input, output)?;
            return self.check_finite(input, output);
        }
        scratch.with_bytes(input.len() as u64, |differences, scratch| {
            self.differences(input, differences)?;
            self.narrow.apply(differences, output)?;
            self.check_finite(input, output)?;
            if self.sum.is_float() { Ok(()) } else { self.check_kept(differences, output, scratch) }
        })
    }

    fn decode(
        &self,
        input: &[u8],
        output: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        if self.sum == self.decoded {
            self.widen.apply(input, output)?;
            return self.accumulate(output);
        }
        let count = (output.len() / self.decoded.size()) as u64;
        scratch.with_bytes(count * self.sum.size() as u64, |sums, _| {
            self.widen.apply(input, sums)?;
            self.accumulate(sums)?;
            self.finish.apply(sums, output)
        })
    }
}

impl Delta {
    fn differences(&self, values: &[u8], output: &mut [u8]) -> Result<(), CodecError> {
        let first = values.len().min(self.parts * self.decoded.size());
        let (head, rest) = output.split_at_mut(first);
        head.copy_from_slice(&values[..first]);
        let later = &values[first..];
        let is_done = match self.decoded {
            Format::Int(format) => {
                with_integer!(format, T => pairwise(later, values, rest, T::wrapping_sub), else false)
            }
            Format::Float(format) => {
                with_float!(format, T => pairwise(later, values, rest, |a: T, b| a - b), else false)
            }
        };
        if !is_done {
            let size = self.decoded.size();
            for ((a, b), slot) in
                later.chunks(size).zip(values.chunks(size)).zip(rest.chunks_mut(size))
            {
                store(plain(self.decoded, load(a), Operator::Subtract, load(b))?, slot);
            }
        }
        Ok(())
    }

    /// After a difference that is not finite, every sum is NaN.
    fn check_finite(&self, values: &[u8], differences: &[u8]) -> Result<(), CodecError> {
        let encoded = self.narrow.result();
        if !encoded.is_float() {
            return Ok(());
        }
        for part in 0..self.parts {
            let pairs = numbers(self.decoded, values)
                .zip(numbers(encoded, differences))
                .skip(part)
                .step_by(self.parts);
            let mut rest = pairs.skip_while(|(_, step)| step.is_finite());
            let Some((value, _)) = rest.next() else { continue };
            let problem = match rest.find(|(later, _)| !later.is_nan()) {
                _ if value.is_finite() => format!("the step to {value:e} is not finite"),
                Some((later, _)) => format!("{later} would be lost after {value} in its chunk"),
                None => continue,
            };
            return Err(CodecError::unrepresentable(problem));
        }
        Ok(())
    }

    fn accumulate(&self, terms: &mut [u8]) -> Result<(), CodecError> {
        let is_done = match self.sum {
            _ if self.parts > 1 => false,
            _ if self.is_time && !self.sum.is_float() => running(terms, |a: i64, b| {
                if [a, b].contains(&TimeScale::NAT) { TimeScale::NAT } else { a.wrapping_add(b) }
            }),
            Format::Int(format) => {
                with_integer!(format, T => running(terms, T::wrapping_add), else false)
            }
            Format::Float(format) => {
                with_float!(format, T => running(terms, |a: T, b| a + b), else false)
            }
        };
        if !is_done {
            let size = self.sum.size();
            let stride = self.parts * size;
            for at in (stride..terms.len()).step_by(size) {
                let (total, term) = (load(&terms[at - stride..][..size]), &mut terms[at..][..size]);
                store(plain(self.sum, total, Operator::Add, load(term))?, term);
            }
        }
        Ok(())
    }

    /// Wrapping an integer is harmless if decoding will undo it.
    fn check_kept(
        &self,
        wanted: &[u8],
        stored: &[u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_bytes(wanted.len() as u64, |kept, _| {
            self.widen.apply(stored, kept)?;
            if kept == wanted {
                return Ok(());
            }
            let same_bytes = wanted.iter().zip(&*kept).take_while(|(a, b)| a == b).count();
            let (size, encoded) = (self.decoded.size(), self.narrow.result());
            let step = self.decoded.decode(load(&wanted[same_bytes / size * size..][..size]));
            Err(CodecError::unrepresentable(format_args!(
                "a step of {step} is out of the range of {encoded}"
            )))
        })
    }
}

fn numbers(format: Format, bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.chunks(format.size()).map(move |it| format.decode(load(it)).to_f64())
}

fn plain(format: Format, value: u64, operator: Operator, operand: u64) -> Result<u64, CodecError> {
    Arithmetic { format, operator, operand, overflow: Overflow::Infinity }.plain(value)
}

/// Combines two runs of numbers. Like [`running`], it says that the work is done.
fn pairwise<T: Pod>(a: &[u8], b: &[u8], output: &mut [u8], combine: impl Fn(T, T) -> T) -> bool {
    let size = size_of::<T>();
    let pairs = a.chunks_exact(size).zip(b.chunks_exact(size));
    for ((a, b), slot) in pairs.zip(output.chunks_exact_mut(size)) {
        slot.copy_from_slice(bytes_of(&combine(read(a), read(b))));
    }
    true
}

/// Replaces each term by the sum so far.
fn running<T: Pod>(terms: &mut [u8], add: impl Fn(T, T) -> T) -> bool {
    let mut terms = terms.chunks_exact_mut(size_of::<T>());
    if let Some(first) = terms.next() {
        terms.fold(read(first), |total, term| {
            let total = add(total, read(term));
            term.copy_from_slice(bytes_of(&total));
            total
        });
    }
    true
}
