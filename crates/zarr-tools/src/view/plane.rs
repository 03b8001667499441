//! Which elements of which level a picture shows.

use zarr_array::{Array, Error, Index, Result, Selection};
use zarr_codecs::Indices;
use zarr_conventions::ome::AxisKind;

use super::subject::Subject;

/// A plane is read in about this many parts, to show progress.
const BANDS: usize = 16;

pub(super) struct Plane {
    array: Array,
    /// The axes of the rows and of the columns.
    axes: [usize; 2],
    /// The indices in `array` along each axis.
    indices: Vec<Vec<u64>>,
    /// The first index that is selected along each axis, in the largest level.
    corner: Vec<u64>,
}

impl Plane {
    /// `size` is the most rows and columns.
    pub(super) fn new(subject: &Subject, selection: &Selection, size: [u32; 2]) -> Result<Self> {
        let shape = subject.levels[0].shape();
        if shape.len() < 2 {
            let (path, rank) = (subject.levels[0].path(), shape.len());
            return Err(Error::usage(format_args!(
                "a plane has 2 dimensions, and {path} has {rank}"
            )));
        }
        let (selected, _) = selection
            .axes_in(shape)?
            .ok_or_else(|| Error::usage("a list of points is no plane"))?;
        let counts: Vec<u64> = selected.iter().map(Indices::count).collect();
        if counts.contains(&0) {
            return Err(Error::usage("there is nothing to draw: the selection is empty"));
        }
        let axes = plane_axes(subject, &counts);
        let shrink = (0..2)
            .map(|side| f64::from(size[side]) / counts[axes[side]] as f64)
            .fold(1.0, f64::min);
        let mut wanted = vec![1; shape.len()];
        for axis in axes {
            wanted[axis] = ((counts[axis] as f64 * shrink).round() as u64).max(1);
        }
        let sampled: Vec<Vec<u64>> = (0..shape.len())
            .map(|axis| match axes.contains(&axis) {
                true => sample(&selected[axis], wanted[axis]),
                false => vec![nth(&selected[axis], 0)],
            })
            .collect();
        let corner = selected.iter().map(|indices| nth(indices, 0)).collect();

        let in_level = |level: usize| {
            let (multiscale, own) = (subject.multiscale.as_ref()?, subject.levels[level].shape());
            let along = |(axis, indices): (usize, &Vec<u64>)| {
                let lengths = [shape[axis], own[axis]];
                indices
                    .iter()
                    .map(|&index| multiscale.index_in(level, axis, index, lengths))
                    .collect()
            };
            let indices: Vec<Vec<u64>> = sampled.iter().enumerate().map(along).collect();
            let is_large_enough = |&axis: &usize| {
                let (first, last) =
                    (nth(&selected[axis], 0), nth(&selected[axis], counts[axis] - 1));
                let span = u128::from(first.abs_diff(last)) + 1;
                matches!(selected[axis], Indices::Run { .. })
                    && wanted[axis] < counts[axis]
                    && (span * u128::from(own[axis])).div_ceil(shape[axis].into())
                        >= wanted[axis].into()
                    || own[axis] == shape[axis]
            };
            (!own.contains(&0) && axes.iter().all(is_large_enough)).then_some((level, indices))
        };
        let shrinks = axes.iter().any(|&axis| wanted[axis] < counts[axis]);
        let smaller = (1..subject.levels.len()).rev().filter(|_| shrinks).find_map(in_level);
        let (level, indices) = smaller.unwrap_or((0, sampled));
        Ok(Self { array: subject.levels[level].clone(), axes, indices, corner })
    }

    pub(super) fn array(&self) -> &Array {
        &self.array
    }

    pub(super) fn width(&self) -> usize {
        self.indices[self.axes[1]].len()
    }

    pub(super) fn element_count(&self) -> u64 {
        (self.indices[self.axes[0]].len() * self.width()) as u64
    }

    /// The index along each axis that is not the plane's.
    pub(super) fn fixed(&self) -> Vec<Option<u64>> {
        let axes = self.corner.iter().enumerate();
        axes.map(|(axis, &index)| (!self.axes.contains(&axis)).then_some(index)).collect()
    }

    /// The plane as selections of consecutive rows, no two of which share a chunk.
    pub(super) fn bands(&self) -> Vec<Selection> {
        let (axis, grid) = (self.axes[0], self.array.metadata().grid());
        let rows = &self.indices[axis];
        let mut bands = vec![Vec::new()];
        for in_chunk in rows.chunk_by(|&a, &b| grid.locate(axis, a) == grid.locate(axis, b)) {
            match bands.last_mut().filter(|band| band.len() * BANDS < rows.len()) {
                Some(band) => band.extend_from_slice(in_chunk),
                None => bands.push(in_chunk.to_vec()),
            }
        }
        let selection = |band: Vec<u64>| {
            let axes = self.indices.iter().enumerate();
            axes.map(|(own, all)| Index::from(if own == axis { &band } else { all }.clone()))
                .collect()
        };
        bands.into_iter().map(selection).collect()
    }
}

/// The last two axes with more than one index, and of those first the ones of space.
fn plane_axes(subject: &Subject, counts: &[u64]) -> [usize; 2] {
    let is_space = |axis: usize| {
        subject.multiscale.as_ref().is_some_and(|it| it.axes()[axis].kind() == AxisKind::Space)
    };
    let mut axes: Vec<usize> = (0..counts.len()).collect();
    axes.sort_by_key(|&axis| (counts[axis] > 1, is_space(axis)));
    let [a, b] = *axes.last_chunk().expect("there are two axes");
    [a.min(b), a.max(b)]
}

fn nth(indices: &Indices, position: u64) -> u64 {
    match indices.part(position..position + 1) {
        Indices::Run { first, .. } => first,
        Indices::List(list) => list[0],
        _ => unreachable!("a selection has runs and lists"),
    }
}

/// The middle one of each of `count` equal parts of `indices`.
fn sample(indices: &Indices, count: u64) -> Vec<u64> {
    let middle =
        |part: u64| u128::from(2 * part + 1) * u128::from(indices.count()) / u128::from(2 * count);
    (0..count).map(|part| nth(indices, middle(part) as u64)).collect()
}
