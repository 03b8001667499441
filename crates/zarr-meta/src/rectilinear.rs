//! The [rectilinear grid](https://github.com/zarr-developers/zarr-extensions/tree/main/chunk-grids/rectilinear).
//! Runs of equal edges are never expanded: one may stand for billions of chunks.

use serde_json::{Value, json};
use zarr_json::{Extension, Json, Report, Result, all, collect_all};

use crate::{members, rules};

/// The edge lengths along one axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Uniform(u64),
    /// Past the last run, its edge is taken to repeat.
    Listed(Vec<Run>),
}

/// `count` cells of length `edge`. Sums saturate, since runs may go any distance past the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    edge: u64,
    count: u64,
    first_cell: u64,
    start: u64,
}

impl Run {
    /// Stands in for the runs of an empty axis that lists none.
    const NONE: Self = Self { edge: 1, count: 0, first_cell: 0, start: 0 };

    fn end(self) -> u64 {
        self.start.saturating_add(self.edge.saturating_mul(self.count))
    }
}

impl Axis {
    pub(crate) fn locate(&self, index: u64) -> u64 {
        let run = self.last_run_where(|run| run.start <= index);
        run.first_cell + (index - run.start) / run.edge
    }

    pub(crate) fn start_and_edge(&self, cell: u64) -> (u64, u64) {
        let run = self.last_run_where(|run| run.first_cell <= cell);
        (run.start.saturating_add((cell - run.first_cell).saturating_mul(run.edge)), run.edge)
    }

    fn last_run_where(&self, begun: impl Fn(&Run) -> bool) -> Run {
        match self {
            Self::Uniform(edge) => Run { edge: *edge, ..Run::NONE },
            Self::Listed(runs) => last(&runs[..runs.partition_point(begun)]),
        }
    }

    /// The distinct lengths of the first `cells` cells, or that of the first cell if there are none.
    pub(crate) fn distinct_edges(&self, cells: u64) -> Vec<u64> {
        let mut edges = vec![self.start_and_edge(0).1];
        if let Self::Listed(runs) = self {
            edges.extend(runs.iter().take_while(|run| run.first_cell < cells).map(|run| run.edge));
        }
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// Repeats the last edge until the axis covers `length`. A length that is already in use suits
    /// the codecs, which a new one might not: inner chunks must divide a shard.
    pub(crate) fn cover(&mut self, length: u64) {
        if let Self::Listed(runs) = self {
            let missing = length.saturating_sub(last(runs).end());
            if missing > 0 {
                let edge = runs.last().map_or(missing, |run| run.edge);
                push(runs, edge, missing.div_ceil(edge));
            }
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        match self {
            Self::Uniform(edge) => json!(edge),
            Self::Listed(runs) => runs.iter().map(|run| run_to_json(run.edge, run.count)).collect(),
        }
    }
}

fn last(runs: &[Run]) -> Run {
    runs.last().copied().unwrap_or(Run::NONE)
}

fn push(runs: &mut Vec<Run>, edge: u64, count: u64) {
    match runs.last_mut() {
        Some(run) if run.edge == edge => run.count = run.count.saturating_add(count),
        _ => {
            let before = last(runs);
            let first_cell = before.first_cell.saturating_add(before.count);
            runs.push(Run { edge, count, first_cell, start: before.end() });
        }
    }
}

pub(crate) fn from_v3(
    grid: &Extension,
    shape: Option<&[u64]>,
    report: &mut Report,
) -> Result<Vec<Axis>> {
    let kind = grid.required("kind");
    let kind =
        kind.and_then(|kind| members::one_of(&kind, &rules::RECTILINEAR_KIND, &[("inline", ())]));
    let axes = grid.required("chunk_shapes").and_then(|json| {
        let axes = members::per_axis(&json, shape.map(<[_]>::len), &rules::CHUNK_RANK)?;
        let length = |index: usize| shape.map_or(0, |shape| shape[index]);
        collect_all(axes.iter().enumerate().map(|(index, json)| axis(json, length(index), report)))
    });
    all((kind, axes)).map(|((), axes)| axes)
}

fn axis(json: &Json, length: u64, report: &mut Report) -> Result<Axis> {
    let mut positive = |json: &Json, rule| members::length(json, 1, rule, report);
    let Some(entries) = json.as_items() else {
        return positive(json, &rules::CHUNK_LENGTH).map(Axis::Uniform);
    };
    let entries = collect_all(entries.iter().map(|entry| match entry.as_items().as_deref() {
        None => Ok((positive(entry, &rules::CHUNK_LENGTH)?, 1)),
        Some([edge, count]) => {
            all((positive(edge, &rules::CHUNK_LENGTH), positive(count, &rules::RECTILINEAR_RUN)))
        }
        Some(_) => {
            let message = format!("expected [length, count], found {}", entry.describe());
            Err(entry.diagnose(&rules::RECTILINEAR_RUN, message).into())
        }
    }))?;
    let mut runs = Vec::new();
    entries.into_iter().for_each(|(edge, count)| push(&mut runs, edge, count));
    let covered = last(&runs).end();
    if covered < length {
        let message = format!("the edge lengths cover {covered} of the axis's {length} elements");
        return Err(json.diagnose(&rules::RECTILINEAR_TOO_SHORT, message).into());
    }
    if covered > length {
        let message =
            format!("the edge lengths cover {covered} elements, and the axis has {length}");
        report.note(json.diagnose(&rules::RECTILINEAR_PAST_SHAPE, message));
    }
    Ok(Axis::Listed(runs))
}

pub(crate) fn run_to_json(edge: u64, count: u64) -> Value {
    if count == 1 { json!(edge) } else { json!([edge, count]) }
}

pub(crate) fn to_v3(axes: Vec<Value>) -> Value {
    json!({"name": "rectilinear", "configuration": {"kind": "inline", "chunk_shapes": axes}})
}
