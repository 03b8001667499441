//! Canonical bytes, taken apart into elements.

mod difference;
mod float;
mod types;
mod walk;

pub(crate) use self::difference::{Difference, Expected};
pub(crate) use self::types::{DataType, from_numpy, name_of};
pub(crate) use self::walk::coordinates;
use self::walk::{points, product, split};
use crate::protocol::{Part, Selection, Values};

/// An array's elements in C order. A variable-length element keeps its length prefix.
pub(crate) struct Elements<'a> {
    shape: &'a [u64],
    items: Vec<&'a [u8]>,
}

impl<'a> Elements<'a> {
    /// Gives `None` unless the bytes are exactly as many elements as the shape has.
    pub(crate) fn new(shape: &'a [u64], size: Option<usize>, bytes: &'a [u8]) -> Option<Self> {
        let items: Vec<_> = split(bytes, size).collect();
        let count = if shape.contains(&0) {
            0
        } else {
            shape.iter().try_fold(1, |all: u64, &n| all.checked_mul(n))?
        };
        (items.len() as u64 == count).then_some(Self { shape, items })
    }

    /// The canonical bytes of a selection, or `None` if it does not fit the array.
    pub(crate) fn select(&self, selection: &Selection) -> Option<Vec<u8>> {
        let points = points(selection);
        Some(points.iter().map(|point| self.at(point)).collect::<Option<Vec<_>>>()?.concat())
    }

    /// Boxes that cover the array once, last first. Their edges fall at a fifth and at just over
    /// half of the two longest axes, so that most chunks are written in several calls.
    pub(crate) fn uneven_parts(&self) -> Vec<Part> {
        let mut longest: Vec<usize> = (0..self.shape.len()).collect();
        longest.sort_by_key(|&axis| std::cmp::Reverse(self.shape[axis]));
        longest.truncate(2);
        let spans = self.shape.iter().enumerate().map(|(axis, &n)| {
            let cuts = if longest.contains(&axis) {
                vec![0, n / 5, n.min(n / 2 + 1), n]
            } else {
                vec![0, n]
            };
            cuts.windows(2)
                .map(|pair| (pair[0], pair[1]))
                .filter(|(start, stop)| start < stop)
                .collect()
        });
        product(spans).iter().rev().map(|spans| self.part(spans)).collect()
    }

    fn part(&self, spans: &[(u64, u64)]) -> Part {
        let points = product(spans.iter().map(|&(start, stop)| (start..stop).collect()));
        let bytes = points.iter().filter_map(|point| self.at(point)).flatten().copied().collect();
        let (start, shape) = spans.iter().map(|&(start, stop)| (start, stop - start)).unzip();
        Part { start, values: Values { shape, bytes } }
    }

    fn at(&self, point: &[u64]) -> Option<&'a [u8]> {
        let mut axes = point.iter().zip(self.shape);
        let position =
            axes.try_fold(0, |position, (&index, &n)| (index < n).then(|| position * n + index))?;
        self.items
            .get(usize::try_from(position).ok()?)
            .copied()
            .filter(|_| point.len() == self.shape.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uneven_parts_hold_every_element_once() {
        for shape in [&[][..], &[1], &[19], &[8, 5], &[3, 5, 7], &[0, 3]] {
            let bytes: Vec<u8> = (0..shape.iter().product::<u64>() as u8).collect();
            let parts = Elements::new(shape, Some(1), &bytes).unwrap().uneven_parts();
            assert_eq!(parts.len() > 1, bytes.len() > 1);
            let mut covered: Vec<u8> =
                parts.into_iter().flat_map(|part| part.values.bytes).collect();
            covered.sort_unstable();
            assert_eq!(covered, bytes);
        }
    }
}
