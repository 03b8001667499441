//! A copy between two buffers, as nested loops over offsets counted in elements.

use std::ops::Range;

use crate::shape::Dims;

/// One loop of a copy.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub(crate) count: usize,
    /// How far each iteration moves in the source and the destination. For a list of offsets these only
    /// rank the loop among the others.
    pub(crate) from: isize,
    pub(crate) to: isize,
    offsets: Option<Vec<(isize, isize)>>,
}

impl Loop {
    pub(crate) const ONCE: Self = Self::even(1, 1, 1);

    pub(crate) const fn even(count: usize, from: isize, to: isize) -> Self {
        Self { count, from, to, offsets: None }
    }

    pub(crate) fn listed(offsets: Vec<(isize, isize)>, from: isize, to: isize) -> Self {
        Self { count: offsets.len(), from, to, offsets: Some(offsets) }
    }

    /// The offsets of one iteration, in the source and the destination.
    #[inline(always)]
    pub(crate) fn offset(&self, iteration: usize) -> (isize, isize) {
        match &self.offsets {
            None => (iteration as isize * self.from, iteration as isize * self.to),
            Some(offsets) => offsets[iteration],
        }
    }

    /// How far each iteration moves, if all move alike.
    #[inline(always)]
    pub(crate) fn strides(&self) -> Option<(isize, isize)> {
        self.offsets.is_none().then_some((self.from, self.to))
    }

    /// The least and greatest offset on one side, unless they overflow. The loop is not empty.
    fn reach(&self, side: fn((isize, isize)) -> isize) -> Option<(isize, isize)> {
        let Some(offsets) = &self.offsets else {
            let iterations = isize::try_from(self.count - 1).ok()?;
            let last = iterations.checked_mul(side((self.from, self.to)))?;
            return Some((last.min(0), last.max(0)));
        };
        let offsets = offsets.iter().copied().map(side);
        Some(offsets.fold((isize::MAX, isize::MIN), |(low, high), at| (low.min(at), high.max(at))))
    }
}

/// A whole copy: where it starts on each side, and its loops, outermost first.
#[derive(Clone, Debug)]
pub(crate) struct LoopNest {
    pub(crate) from: isize,
    pub(crate) to: isize,
    pub(crate) loops: Dims<Loop>,
}

impl LoopNest {
    pub(crate) fn is_empty(&self) -> bool {
        self.loops.iter().any(|level| level.count == 0)
    }

    /// The same elements, copied the other way.
    pub(crate) fn reversed(mut self) -> Self {
        (self.from, self.to) = (self.to, self.from);
        for level in &mut self.loops {
            (level.from, level.to) = (level.to, level.from);
            level.offsets.iter_mut().flatten().for_each(|offset| *offset = (offset.1, offset.0));
        }
        self
    }

    /// The same destinations, all given the source's first element.
    pub(crate) fn repeating_first(mut self) -> Self {
        self.from = 0;
        for level in &mut self.loops {
            level.from = 0;
            level.offsets.iter_mut().flatten().for_each(|offset| offset.0 = 0);
        }
        self
    }

    /// The same copy in the fewest loops, in the order that walks the destination forwards.
    pub(crate) fn simplified(mut self) -> Self {
        let mut loops = std::mem::take(&mut self.loops);
        loops.sort_by_key(|level| std::cmp::Reverse(level.to.unsigned_abs()));
        for level in loops {
            if level.count == 1 {
                let (from, to) = level.offset(0);
                (self.from, self.to) = (self.from + from, self.to + to);
                continue;
            }
            let count = level.count as isize;
            let whole = level
                .strides()
                .map(|(from, to)| (from.wrapping_mul(count), to.wrapping_mul(count)));
            match self.loops.last_mut() {
                Some(outer) if whole.is_some() && outer.strides() == whole => {
                    *outer = Loop::even(outer.count * level.count, level.from, level.to);
                }
                _ => self.loops.push(level),
            }
        }
        self
    }

    /// The source's and the destination's elements, if this simplified nest is one plain copy.
    pub(crate) fn as_one_copy(&self) -> Option<(Range<usize>, Range<usize>)> {
        let is_one_copy = match &self.loops[..] {
            [] => true,
            [level] => level.strides() == Some((1, 1)),
            _ => false,
        };
        is_one_copy.then(|| self.source_span().zip(self.destination_span()))?
    }

    /// From the first element that is read to the last.
    pub(crate) fn source_span(&self) -> Option<Range<usize>> {
        self.span(|(from, _)| from)
    }

    /// From the first element that is written to the last.
    pub(crate) fn destination_span(&self) -> Option<Range<usize>> {
        self.span(|(_, to)| to)
    }

    /// Unsafe code trusts this, so it gives `None` rather than wrap, or start before the buffer.
    fn span(&self, side: fn((isize, isize)) -> isize) -> Option<Range<usize>> {
        if self.is_empty() {
            return Some(0..0);
        }
        let start = side((self.from, self.to));
        let ends = self.loops.iter().try_fold((start, start), |(low, high), level| {
            let reach = level.reach(side)?;
            Some((low.checked_add(reach.0)?, high.checked_add(reach.1)?))
        });
        let (low, high) = ends?;
        Some(usize::try_from(low).ok()?..high as usize + 1)
    }

    /// Visits the source and destination offset of every element: the plain form of the copy.
    #[inline]
    pub(crate) fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        let (inner, outer) = self.loops.split_last().unwrap_or((const { &Loop::ONCE }, &[]));
        walk(outer, self.from, self.to, &mut |from, to| {
            for iteration in 0..inner.count {
                let offset = inner.offset(iteration);
                visit((from + offset.0) as usize, (to + offset.1) as usize);
            }
        });
    }
}

/// Visits every combination of iterations of `loops`.
pub(crate) fn walk(loops: &[Loop], from: isize, to: isize, visit: &mut impl FnMut(isize, isize)) {
    let Some((level, inner)) = loops.split_first() else { return visit(from, to) };
    for iteration in 0..level.count {
        let offset = level.offset(iteration);
        walk(inner, from + offset.0, to + offset.1, visit);
    }
}
