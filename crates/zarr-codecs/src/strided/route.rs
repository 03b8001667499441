//! A copy between two buffers, as nested loops over offsets counted in elements.

use std::ops::Range;

use crate::Dims;

/// One loop of a copy.
#[derive(Clone, Debug)]
pub(super) struct Lane {
    pub(super) count: usize,
    /// How far each turn moves in the source and the destination. For a list of stops these only
    /// rank the lane among the others.
    pub(super) from: isize,
    pub(super) to: isize,
    stops: Option<Vec<(isize, isize)>>,
}

impl Lane {
    pub(super) const ONCE: Self = Self::even(1, 1, 1);

    pub(super) const fn even(count: usize, from: isize, to: isize) -> Self {
        Self { count, from, to, stops: None }
    }

    pub(super) fn listed(stops: Vec<(isize, isize)>, from: isize, to: isize) -> Self {
        Self { count: stops.len(), from, to, stops: Some(stops) }
    }

    /// The offsets of one turn, in the source and the destination.
    #[inline(always)]
    pub(super) fn stop(&self, turn: usize) -> (isize, isize) {
        match &self.stops {
            None => (turn as isize * self.from, turn as isize * self.to),
            Some(stops) => stops[turn],
        }
    }

    /// How far each turn moves, if all move alike.
    #[inline(always)]
    pub(super) fn strides(&self) -> Option<(isize, isize)> {
        self.stops.is_none().then_some((self.from, self.to))
    }

    /// The least and greatest offset on one side, unless they overflow. The lane is not empty.
    fn reach(&self, side: fn((isize, isize)) -> isize) -> Option<(isize, isize)> {
        let Some(stops) = &self.stops else {
            let turns = isize::try_from(self.count - 1).ok()?;
            let last = turns.checked_mul(side((self.from, self.to)))?;
            return Some((last.min(0), last.max(0)));
        };
        let offsets = stops.iter().copied().map(side);
        Some(offsets.fold((isize::MAX, isize::MIN), |(low, high), at| (low.min(at), high.max(at))))
    }
}

/// A whole copy: where it starts on each side, and its loops, outermost first.
#[derive(Clone, Debug)]
pub(super) struct Route {
    pub(super) from: isize,
    pub(super) to: isize,
    pub(super) lanes: Dims<Lane>,
}

impl Route {
    pub(super) fn is_empty(&self) -> bool {
        self.lanes.iter().any(|lane| lane.count == 0)
    }

    /// The same elements, copied the other way.
    pub(super) fn reversed(mut self) -> Self {
        (self.from, self.to) = (self.to, self.from);
        for lane in &mut self.lanes {
            (lane.from, lane.to) = (lane.to, lane.from);
            lane.stops.iter_mut().flatten().for_each(|stop| *stop = (stop.1, stop.0));
        }
        self
    }

    /// The same destinations, all given the source's first element.
    pub(super) fn repeating_first(mut self) -> Self {
        self.from = 0;
        for lane in &mut self.lanes {
            lane.from = 0;
            lane.stops.iter_mut().flatten().for_each(|stop| stop.0 = 0);
        }
        self
    }

    /// The same copy in the fewest loops, in the order that walks the destination forwards.
    pub(super) fn simplified(mut self) -> Self {
        let mut lanes = std::mem::take(&mut self.lanes);
        lanes.sort_by_key(|lane| std::cmp::Reverse(lane.to.unsigned_abs()));
        for lane in lanes {
            if lane.count == 1 {
                let (from, to) = lane.stop(0);
                (self.from, self.to) = (self.from + from, self.to + to);
                continue;
            }
            let count = lane.count as isize;
            let whole =
                lane.strides().map(|(from, to)| (from.wrapping_mul(count), to.wrapping_mul(count)));
            match self.lanes.last_mut() {
                Some(outer) if whole.is_some() && outer.strides() == whole => {
                    *outer = Lane::even(outer.count * lane.count, lane.from, lane.to);
                }
                _ => self.lanes.push(lane),
            }
        }
        self
    }

    /// The source's and the destination's elements, if this simplified route is one plain copy.
    pub(super) fn as_one_copy(&self) -> Option<(Range<usize>, Range<usize>)> {
        let is_one_copy = match &self.lanes[..] {
            [] => true,
            [lane] => lane.strides() == Some((1, 1)),
            _ => false,
        };
        is_one_copy.then(|| (self.source_span(), self.destination_span()))
    }

    /// From the first element that is read to the last.
    pub(super) fn source_span(&self) -> Range<usize> {
        self.span(|(from, _)| from)
    }

    /// From the first element that is written to the last.
    pub(super) fn destination_span(&self) -> Range<usize> {
        self.span(|(_, to)| to)
    }

    /// Unsafe code trusts this, so it panics rather than wrap.
    fn span(&self, side: fn((isize, isize)) -> isize) -> Range<usize> {
        if self.is_empty() {
            return 0..0;
        }
        let start = side((self.from, self.to));
        let ends = self.lanes.iter().try_fold((start, start), |(low, high), lane| {
            let reach = lane.reach(side)?;
            Some((low.checked_add(reach.0)?, high.checked_add(reach.1)?))
        });
        let (low, high) = ends.expect("a route is longer than any buffer");
        assert!(low >= 0, "a route starts before its buffer");
        low as usize..high as usize + 1
    }

    /// Visits the source and destination offset of every element: the plain form of the copy.
    #[inline]
    pub(super) fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        let (inner, outer) = self.lanes.split_last().unwrap_or((const { &Lane::ONCE }, &[]));
        walk(outer, self.from, self.to, &mut |from, to| {
            for turn in 0..inner.count {
                let stop = inner.stop(turn);
                visit((from + stop.0) as usize, (to + stop.1) as usize);
            }
        });
    }
}

/// Visits every combination of turns of `lanes`.
pub(super) fn walk(lanes: &[Lane], from: isize, to: isize, visit: &mut impl FnMut(isize, isize)) {
    let Some((lane, inner)) = lanes.split_first() else { return visit(from, to) };
    for turn in 0..lane.count {
        let stop = lane.stop(turn);
        walk(inner, from + stop.0, to + stop.1, visit);
    }
}
