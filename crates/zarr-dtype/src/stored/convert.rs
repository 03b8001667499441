//! Converting many elements between their stored form and their memory form.
//!
//! A type is flattened once into runs of bytes that get the same treatment. Elements are then
//! converted a block at a time and run by run, so that each inner loop does one simple thing.

use std::sync::Arc;

use crate::stored::{Layout, Member};
use crate::{ByteOrder, DataType, Field, Kind};

/// What lies between a type's stored form and its memory form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Conversion {
    /// The bytes are the same.
    None,
    /// Every unit of this many bytes is reversed.
    Swap(usize),
    /// Something else: booleans become 0 or 1, unused bits are cleared, fields need different
    /// treatments or there is padding.
    Other,
}

/// Small enough that a block stays in the first-level cache while each run passes over it.
const BLOCK_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    ToMemory,
    ToStored,
}

/// The runs of one element. Stored bytes that no run covers are padding.
#[derive(PartialEq, Eq)]
pub(crate) struct Plan {
    pub(crate) stored_size: usize,
    memory_size: usize,
    runs: Vec<Run>,
}

#[derive(Clone, PartialEq, Eq)]
struct Run {
    stored: Span,
    memory: Span,
    step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Span {
    start: usize,
    len: usize,
}

#[derive(Clone, PartialEq, Eq)]
enum Step {
    Copy,
    Swap(usize),
    Bool,
    Mask(u8),
    /// A sub-array of records. Flattening it would make the plan as large as the element.
    Repeat(Arc<Plan>),
}

impl Plan {
    /// `None` for a type without a fixed size. Sizes saturate, and the caller refuses large ones.
    pub(crate) fn new(data_type: &DataType, layout: &Layout) -> Option<Self> {
        let size = data_type.size()?;
        let mut plan = Self { stored_size: 0, memory_size: 0, runs: Vec::new() };
        match (layout, data_type.kind()) {
            (Layout::Scalar(order), _) => plan.push(Step::of(data_type, *order), size, size),
            (Layout::Record(members, padding_after), Kind::Struct(fields)) => {
                for (field, member) in fields.iter().zip(members.iter()) {
                    plan.push_field(field, member)?;
                }
                plan.pad(*padding_after);
            }
            _ => return None,
        }
        Some(plan)
    }

    fn push_field(&mut self, field: &Field, member: &Member) -> Option<()> {
        let inner = member.stored.plan.as_ref()?;
        let step = inner.only_step().cloned().unwrap_or_else(|| Step::Repeat(inner.clone()));
        self.pad(member.padding_before);
        if field.count() == 1 {
            let end = self.stored_size.saturating_add(inner.stored_size);
            let mut done = 0;
            for run in &inner.runs {
                self.pad(run.stored.start - done);
                self.push(run.step.clone(), run.stored.len, run.memory.len);
                done = run.stored.start + run.stored.len;
            }
            self.stored_size = end;
        } else if field.count() > 1 {
            self.push(step, inner.stored_size.saturating_mul(field.count()), field.size());
        }
        Some(())
    }

    fn pad(&mut self, len: usize) {
        self.stored_size = self.stored_size.saturating_add(len);
    }

    /// Adds a run at the end, or lengthens the last one if it is alike and adjacent.
    fn push(&mut self, step: Step, stored_len: usize, memory_len: usize) {
        let stored = Span { start: self.stored_size, len: stored_len };
        let memory = Span { start: self.memory_size, len: memory_len };
        match self.runs.last_mut() {
            Some(last)
                if last.step == step
                    && last.stored.start.saturating_add(last.stored.len) == stored.start =>
            {
                last.stored.len = last.stored.len.saturating_add(stored_len);
                last.memory.len += memory_len;
            }
            _ => self.runs.push(Run { stored, memory, step }),
        }
        self.pad(stored_len);
        self.memory_size += memory_len;
    }

    /// The step that covers the whole element, and so any number of elements at once.
    fn only_step(&self) -> Option<&Step> {
        match self.runs.as_slice() {
            [run] if run.stored.len == self.stored_size => Some(&run.step),
            _ => None,
        }
    }

    pub(crate) fn conversion(&self) -> Conversion {
        match self.only_step() {
            Some(Step::Copy) => Conversion::None,
            Some(Step::Swap(unit)) => Conversion::Swap(*unit),
            _ => Conversion::Other,
        }
    }

    pub(crate) fn run(&self, direction: Direction, from: &[u8], to: &mut [u8]) {
        let (from_size, to_size) = direction.arrange(self.stored_size, self.memory_size);
        let count = from.len() / from_size;
        assert!(
            from.len() == count * from_size && Some(to.len()) == count.checked_mul(to_size),
            "the slices do not hold the same number of whole elements"
        );
        if let Some(step) = self.only_step() {
            return step.apply(direction, std::iter::once((from, to)));
        }
        let packed = from_size == to_size;
        let block = BLOCK_BYTES.div_ceil(self.stored_size);
        for (from, to) in from.chunks(block * from_size).zip(to.chunks_mut(block * to_size)) {
            if packed {
                to.copy_from_slice(from);
            } else if direction == Direction::ToStored {
                to.fill(0);
            }
            for run in self.runs.iter().filter(|run| !(packed && run.step == Step::Copy)) {
                let (source, target) = direction.arrange(run.stored, run.memory);
                let sources = from.chunks_exact(from_size).map(|e| &e[source.range()]);
                let targets = to.chunks_exact_mut(to_size).map(|e| &mut e[target.range()]);
                run.step.apply(direction, sources.zip(targets));
            }
        }
    }
}

impl Direction {
    /// Puts the source first and the target second.
    fn arrange<T>(self, stored: T, memory: T) -> (T, T) {
        match self {
            Self::ToMemory => (stored, memory),
            Self::ToStored => (memory, stored),
        }
    }
}

impl Span {
    fn range(self) -> std::ops::Range<usize> {
        self.start..self.start + self.len
    }
}

impl Step {
    fn of(data_type: &DataType, order: ByteOrder) -> Self {
        let mask = |bits: u32| Self::Mask((1 << bits) - 1);
        match data_type.kind() {
            Kind::Bool => Self::Bool,
            Kind::Int(format) if format.bits() < 8 => mask(format.bits()),
            Kind::Float(format) | Kind::Complex(format) if format.bits() < 8 => mask(format.bits()),
            _ if order == ByteOrder::NATIVE || data_type.swap_unit() == 1 => Self::Copy,
            _ => Self::Swap(data_type.swap_unit()),
        }
    }

    fn apply<'a>(
        &self,
        direction: Direction,
        pieces: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
    ) {
        match self {
            Self::Copy => pieces.for_each(|(from, to)| to.copy_from_slice(from)),
            Self::Bool => map_units(pieces, |[byte]| [u8::from(byte != 0)]),
            Self::Mask(mask) => map_units(pieces, |[byte]| [byte & mask]),
            Self::Swap(2) => map_units(pieces, |unit| u16::from_le_bytes(unit).to_be_bytes()),
            Self::Swap(4) => map_units(pieces, |unit| u32::from_le_bytes(unit).to_be_bytes()),
            Self::Swap(8) => map_units(pieces, |unit| u64::from_le_bytes(unit).to_be_bytes()),
            Self::Swap(unit) => pieces.for_each(|(from, to)| {
                to.copy_from_slice(from);
                to.chunks_exact_mut(*unit).for_each(<[u8]>::reverse);
            }),
            Self::Repeat(plan) => pieces.for_each(|(from, to)| plan.run(direction, from, to)),
        }
    }
}

fn map_units<'a, const N: usize>(
    pieces: impl Iterator<Item = (&'a [u8], &'a mut [u8])>,
    map: impl Fn([u8; N]) -> [u8; N],
) {
    for (from, to) in pieces {
        for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
            *to = map(*from);
        }
    }
}
