//! [Chunk grids](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#chunk-grids), and the
//! [regular grid](https://zarr-specs.readthedocs.io/en/latest/v3/chunk-grids/regular-grid/index.html).

use std::ops::Range;

use serde_json::{Value, json};
use zarr_json::{Diagnostic, Extension, Json, Report, Result, all, collect_all, quote};

use crate::{
    Separator, members,
    rectilinear::{self, Axis},
    rules,
};

/// How an array is cut into chunks. A *cell* is a chunk's index along each axis.
///
/// Methods that take an `axis` panic if the array has no such axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkGrid {
    edges: Edges,
    cell_counts: Vec<u64>,
}

/// The chunk lengths along each axis, whatever the array's shape. None is 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Edges {
    Regular(Vec<u64>),
    Rectilinear(Vec<Axis>),
}

impl ChunkGrid {
    /// Lays `edges` over `shape`, which they cover.
    pub(crate) fn new(edges: Edges, shape: &[u64]) -> Result<Self> {
        let mut grid = Self { edges, cell_counts: Vec::new() };
        for (axis, &length) in shape.iter().enumerate() {
            let last = length.checked_sub(1).map(|index| grid.locate(axis, index));
            if let Some(last) = last
                && grid.extent(axis, last).start.checked_add(grid.edge(axis, last)).is_none()
            {
                let message =
                    format!("the last chunk of axis {axis} of the shape ends past 2^64 - 1");
                return Err(Diagnostic::new(&rules::GRID_OVERFLOW, message).into());
            }
            grid.cell_counts.push(last.map_or(0, |last| last + 1));
        }
        Ok(grid)
    }

    /// The cell along `axis` that holds the element at `index`.
    #[inline]
    pub fn locate(&self, axis: usize, index: u64) -> u64 {
        match &self.edges {
            Edges::Regular(lengths) => index / lengths[axis],
            Edges::Rectilinear(axes) => axes[axis].locate(index),
        }
    }

    /// The indices along `axis` that `cell` covers. They are not clipped to the array's shape.
    #[inline]
    pub fn extent(&self, axis: usize, cell: u64) -> Range<u64> {
        let (start, edge) = self.start_and_edge(axis, cell);
        start..start.saturating_add(edge)
    }

    /// The shape of the chunk stored at `cell`, with any part that overhangs the array.
    pub fn chunk_shape(&self, cell: &[u64]) -> Vec<u64> {
        cell.iter().enumerate().map(|(axis, &cell)| self.edge(axis, cell)).collect()
    }

    /// The shape of every chunk, if the grid is regular.
    pub fn regular_shape(&self) -> Option<&[u64]> {
        match &self.edges {
            Edges::Regular(lengths) => Some(lengths),
            Edges::Rectilinear(_) => None,
        }
    }

    /// How many cells along each axis hold elements of the array.
    pub fn cell_counts(&self) -> &[u64] {
        &self.cell_counts
    }

    /// How many chunks hold elements of the array; `None` if that overflows.
    pub fn chunk_count(&self) -> Option<u64> {
        checked_product(&self.cell_counts)
    }

    /// The distinct lengths of the cells in use along `axis`, ascending. There is at least one.
    pub fn edge_lengths(&self, axis: usize) -> Vec<u64> {
        match &self.edges {
            Edges::Regular(lengths) => vec![lengths[axis]],
            Edges::Rectilinear(axes) => axes[axis].distinct_edges(self.cell_counts[axis]),
        }
    }

    /// The grid as version 3's `chunk_grid` spells it.
    pub fn to_v3(&self) -> Value {
        match &self.edges {
            Edges::Regular(lengths) => regular_to_v3(lengths),
            Edges::Rectilinear(axes) => {
                rectilinear::to_v3(axes.iter().map(Axis::to_json).collect())
            }
        }
    }

    /// This grid over another shape. Existing cells do not move.
    pub(crate) fn resized(&self, shape: &[u64]) -> Result<Self> {
        let mut edges = self.edges.clone();
        if let Edges::Rectilinear(axes) = &mut edges {
            axes.iter_mut().zip(shape).for_each(|(axis, &length)| axis.cover(length));
        }
        Self::new(edges, shape)
    }

    pub(crate) fn edges(&self) -> &Edges {
        &self.edges
    }

    fn edge(&self, axis: usize, cell: u64) -> u64 {
        self.start_and_edge(axis, cell).1
    }

    #[inline]
    fn start_and_edge(&self, axis: usize, cell: u64) -> (u64, u64) {
        match &self.edges {
            Edges::Regular(lengths) => (cell.saturating_mul(lengths[axis]), lengths[axis]),
            Edges::Rectilinear(axes) => axes[axis].start_and_edge(cell),
        }
    }
}

/// Reads version 3's `chunk_grid`. `shape` is `None` if it is unreadable.
pub(crate) fn from_v3(json: &Json, shape: Option<&[u64]>, report: &mut Report) -> Result<Edges> {
    let grid = Extension::from_v3(json)?;
    let (edges, ()) = match grid.name() {
        "regular" => all((
            grid.required("chunk_shape")
                .and_then(|json| chunk_shape(&json, shape, report))
                .map(Edges::Regular),
            grid.only_settings(&["chunk_shape"]),
        )),
        "rectilinear" => all((
            rectilinear::from_v3(&grid, shape, report).map(Edges::Rectilinear),
            grid.only_settings(&["kind", "chunk_shapes"]),
        )),
        name => {
            let message = format!("unknown chunk grid {}", quote(name));
            Err(json.diagnose(&rules::CHUNK_GRID_UNKNOWN, message).into())
        }
    }?;
    members::note_if_ignorable(&grid, report);
    Ok(edges)
}

pub(crate) fn regular_to_v3(chunk_shape: &[u64]) -> Value {
    json!({"name": "regular", "configuration": {"chunk_shape": chunk_shape}})
}

pub(crate) fn regular_to_draft(chunk_shape: &[u64], separator: Separator) -> Value {
    json!({"type": "regular", "chunk_shape": chunk_shape, "separator": separator.as_str()})
}

/// Reads the chunk shape of a regular grid, in any format.
pub(crate) fn chunk_shape(
    json: &Json,
    shape: Option<&[u64]>,
    report: &mut Report,
) -> Result<Vec<u64>> {
    let lengths = members::per_axis(json, shape.map(<[_]>::len), &rules::CHUNK_RANK)?;
    collect_all(lengths.iter().enumerate().map(|(axis, json)| {
        let may_be_empty = shape.is_none_or(|shape| shape[axis] == 0);
        let length = members::length(json, u64::from(!may_be_empty), &rules::CHUNK_LENGTH, report)?;
        if length == 0 {
            report
                .note(json.diagnose(&rules::CHUNK_LENGTH_ZERO, "a chunk length of 0 is read as 1"));
        }
        Ok(length.max(1))
    }))
}

pub(crate) fn checked_product(lengths: &[u64]) -> Option<u64> {
    if lengths.contains(&0) {
        return Some(0);
    }
    lengths.iter().try_fold(1, |product: u64, &length| product.checked_mul(length))
}
