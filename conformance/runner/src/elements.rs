//! Canonical bytes, taken apart into elements.

use crate::protocol::{Axis, Part, Selection, Values};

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
        let points = match selection {
            Selection::Points(points) => points.clone(),
            Selection::Axes(axes) => product(axes.iter().map(indices)),
        };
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

/// Says which element is the first to differ, if any does. With `any_for_zero`, an element that is
/// expected to be all zeros may have any value.
pub(crate) fn first_difference(
    shape: &[u64],
    size: Option<usize>,
    expected: &[u8],
    found: &[u8],
    any_for_zero: bool,
) -> Option<String> {
    let mut found_items = split(found, size);
    for (position, wanted) in split(expected, size).enumerate() {
        let item = found_items.next();
        let is_open = any_for_zero && item.is_some() && wanted.iter().all(|&byte| byte == 0);
        if item != Some(wanted) && !is_open {
            let (point, item) =
                (coordinates(position as u64, shape), item.map_or("missing".into(), hex::encode));
            return Some(format!("element {point:?} is {item}, expected {}", hex::encode(wanted)));
        }
    }
    let surplus: usize = found_items.map(<[u8]>::len).sum();
    (surplus > 0).then(|| format!("{surplus} bytes follow the last element"))
}

/// The last element is short if the bytes run out.
fn split(mut bytes: &[u8], size: Option<usize>) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let prefixed = || {
            bytes
                .first_chunk()
                .map(|&length| (u32::from_le_bytes(length) as usize).saturating_add(4))
        };
        let length = size.or_else(prefixed).map_or(bytes.len(), |length| length.min(bytes.len()));
        bytes.split_off(..length).filter(|item| !item.is_empty())
    })
}

fn coordinates(mut position: u64, shape: &[u64]) -> Vec<u64> {
    let mut point = vec![0; shape.len()];
    for (index, &length) in point.iter_mut().zip(shape).rev() {
        (*index, position) = (position % length.max(1), position / length.max(1));
    }
    point
}

fn indices(axis: &Axis) -> Vec<u64> {
    match *axis {
        Axis::Index(index) => vec![index],
        Axis::List(ref list) => list.clone(),
        Axis::Slice { start, stop, step } => (start..stop).step_by(step.max(1) as usize).collect(),
    }
}

/// Every way to take one item from each list, in C order.
fn product<T: Copy>(lists: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| list.iter().map(move |&item| [row.as_slice(), &[item]].concat()))
            .collect()
    })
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

    #[test]
    fn only_zeros_can_be_left_open() {
        let differ = |found: &[u8]| first_difference(&[2], Some(1), &[7, 0], found, true).is_some();
        assert_eq!([&[7, 9][..], &[9, 0], &[7]].map(differ), [false, true, true]);
    }

    #[test]
    fn differences_name_the_element() {
        let differ =
            |found: &[u8]| first_difference(&[1, 2], None, b"\x01\0\0\0a\x01\0\0\0b", found, false);
        assert_eq!(differ(b"\x01\0\0\0a\x01\0\0\0b"), None);
        assert_eq!(
            differ(b"\x01\0\0\0a\x09\0\0\0c").unwrap(),
            "element [0, 1] is 0900000063, expected 0100000062"
        );
        assert_eq!(differ(b"").unwrap(), "element [0, 0] is missing, expected 0100000061");
        assert_eq!(differ(b"\x01\0\0\0a\x01\0\0\0b!!").unwrap(), "2 bytes follow the last element");
    }
}
