//! Going through elements and their indices in C order.

use crate::protocol::{Axis, Selection};

/// The last element is short if the bytes run out.
pub(super) fn split(mut bytes: &[u8], size: Option<usize>) -> impl Iterator<Item = &[u8]> {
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

/// The index of the element at this position in C order.
pub(crate) fn coordinates(mut position: u64, shape: &[u64]) -> Vec<u64> {
    let mut point = vec![0; shape.len()];
    for (index, &length) in point.iter_mut().zip(shape).rev() {
        (*index, position) = (position % length.max(1), position / length.max(1));
    }
    point
}

/// The index of each element that a selection takes, in the order of the result.
pub(super) fn points(selection: &Selection) -> Vec<Vec<u64>> {
    match selection {
        Selection::Points(points) => points.clone(),
        Selection::Axes(axes) => product(axes.iter().map(indices)),
    }
}

fn indices(axis: &Axis) -> Vec<u64> {
    match *axis {
        Axis::Index(index) => vec![index],
        Axis::List(ref list) => list.clone(),
        Axis::Slice { start, stop, step } => (start..stop).step_by(step.max(1) as usize).collect(),
    }
}

/// Every way to take one item from each list, in C order.
pub(super) fn product<T: Copy>(lists: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| list.iter().map(move |&item| [row.as_slice(), &[item]].concat()))
            .collect()
    })
}
