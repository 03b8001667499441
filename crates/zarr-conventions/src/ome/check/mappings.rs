//! The parameters of one transformation of version 0.6, against the numbers of axes that it maps.

use std::collections::HashSet;

use zarr_json::{Json, Result, collect_all, quote};
use zarr_meta::NodeKind;

use super::findings::{Findings, integer};
use crate::ome::group::Group;
use crate::ome::image::number;
use crate::ome::metadata::optional;
use crate::ome::rules::{self, TRANSFORMATION};

/// How far from orthonormal the rounding of its numbers may leave a rotation.
const TOLERANCE: f64 = 1e-3;
const MOST_AXES: usize = 5;

/// A number of axes, if it is known.
pub(super) type Rank = Option<usize>;

/// Checks a transformation from `input` axes to `output` axes, and gives the number that it leads to.
pub(super) fn check(
    group: &Group<'_>,
    json: &Json,
    [input, output]: [Rank; 2],
    found: &mut Findings,
) -> Rank {
    found.strings(&TRANSFORMATION, json, &["name"]);
    let (at, kind) = found.string(&TRANSFORMATION, json, "type")?;
    let own = match kind.as_str() {
        "identity" => Ok([input, input]),
        "scale" | "translation" => vector(json, &kind).map(|length| [Some(length); 2]),
        "mapAxis" => permutation(json).map(|length| [Some(length); 2]),
        "projectAxis" => projection(json, input).map(|output| [input, output]),
        "affine" | "rotation" => matrix(group, json, &kind),
        "displacements" | "coordinates" => {
            found.strings(&TRANSFORMATION, json, &["interpolation"]);
            let (at, path) = found.string(&TRANSFORMATION, json, "path")?;
            // The field may be in another store.
            if !path.contains("://") && !path.starts_with('/') {
                found.listed_image(group, &at, &path);
            }
            Ok([input, if kind == "displacements" { input } else { output }])
        }
        "sequence" => {
            let steps = found.items(&TRANSFORMATION, json.required("transformations"));
            Ok([
                input,
                steps.iter().fold(input, |rank, step| check(group, step, [rank, None], found)),
            ])
        }
        "bijection" => {
            for (name, ranks) in [("forward", [input, output]), ("inverse", [output, input])] {
                if let Some(direction) = found.keep(&TRANSFORMATION, json.required(name)) {
                    check(group, &direction, ranks, found);
                }
            }
            Ok([input, input])
        }
        "byDimension" => Ok([input, by_dimension(group, json, input, found)]),
        _ => Err(fault(&at, format!("there is no transformation {}", quote(&kind)))),
    };
    let own = found.keep(&TRANSFORMATION, own)?;
    for (end, own, given) in [("input", own[0], input), ("output", own[1], output)] {
        if let Some((own, given)) = own.zip(given).filter(|(own, given)| own != given) {
            found.note(
                &TRANSFORMATION,
                json,
                format!("it fits an {end} of {own} axes, not of {given}"),
            );
            return None;
        }
    }
    own[1]
}

fn fault(at: &Json, message: impl Into<String>) -> zarr_json::Error {
    at.diagnose(&TRANSFORMATION, message).into()
}

fn numbers(list: &Json) -> Result<Vec<f64>> {
    collect_all(list.items()?.iter().map(number))
}

/// The length of the list of numbers `name`.
pub(super) fn vector(json: &Json, name: &str) -> Result<usize> {
    Ok(numbers(&json.required(name)?)?.len())
}

/// A `list` of different axes, of the first `rank`.
fn axes(list: &Json, rank: usize) -> Result<Vec<usize>> {
    let mut seen = HashSet::new();
    collect_all(list.items()?.iter().map(|at| match usize::try_from(integer(at, 0)?) {
        Ok(axis) if axis < rank && seen.insert(axis) => Ok(axis),
        Ok(axis) if axis < rank => Err(fault(at, format!("the axis {axis} is given twice"))),
        _ => Err(at.expected(&format!("the index of one of {rank} axes"))),
    }))
}

fn permutation(json: &Json) -> Result<usize> {
    let list = json.required("mapAxis")?;
    Ok(axes(&list, list.items()?.len())?.len())
}

fn projection(json: &Json, input: Rank) -> Result<Rank> {
    let (dropped, created) = (optional(json, "droppedInputs"), optional(json, "createdOutputs"));
    if dropped.is_none() && created.is_none() {
        return Err(fault(json, "it has neither droppedInputs nor createdOutputs"));
    }
    let dropped = dropped.map_or(Ok(Vec::new()), |list| axes(&list, input.unwrap_or(MOST_AXES)))?;
    let count = created.as_ref().map_or(Ok(0), |list| list.items().map(|items| items.len()))?;
    let output = input.map(|input| input - dropped.len() + count);
    created.map(|list| axes(&list, output.unwrap_or(MOST_AXES))).transpose()?;
    Ok(output)
}

/// The numbers of axes that an affine transformation or a rotation maps from and to.
fn matrix(group: &Group<'_>, json: &Json, kind: &str) -> Result<[Rank; 2]> {
    let (at, rows, columns) = match (optional(json, kind), optional(json, "path")) {
        (Some(at), None) => {
            let rows = collect_all(at.items()?.iter().map(numbers))?;
            let columns = rows.first().map_or(0, Vec::len);
            if rows.iter().any(|row| row.len() != columns) {
                return Err(fault(&at, "the rows differ in length"));
            }
            let is_small_square = rows.len() == columns && columns <= MOST_AXES;
            if kind == "rotation" && is_small_square && !is_rotation(&rows) {
                return Err(fault(&at, "a rotation has orthonormal rows, and the determinant 1"));
            }
            (at, rows.len(), columns)
        }
        (None, Some(at)) => {
            let path = at.string()?;
            if group.node(path).is_none_or(|node| node.kind() != NodeKind::Array) {
                let message = format!("there is no array at {}", quote(path));
                return Err(at.diagnose(&rules::NODE_MISSING, message).into());
            }
            match group.array(path).as_ref().map(|array| array.shape()) {
                Some(&[rows, columns]) => (at, rows as usize, columns as usize),
                Some(_) => return Err(fault(&at, "the array of a matrix has two dimensions")),
                None => return Ok([None, None]),
            }
        }
        _ => return Err(fault(json, format!("it needs either {} or \"path\"", quote(kind)))),
    };
    match kind {
        _ if columns == 0 => Err(fault(&at, "the matrix is empty")),
        "affine" => Ok([Some(columns - 1), Some(rows)]),
        _ if rows == columns => Ok([Some(rows); 2]),
        _ => Err(fault(&at, "the matrix of a rotation is square")),
    }
}

fn is_rotation(rows: &[Vec<f64>]) -> bool {
    let is_orthonormal = rows.iter().enumerate().all(|(i, a)| {
        rows.iter().enumerate().all(|(j, b)| {
            let product: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
            (product - f64::from(i == j)).abs() < TOLERANCE
        })
    });
    is_orthonormal && determinant(rows) > 0.0
}

/// By expansion along the first row, which will do for so few.
fn determinant(rows: &[Vec<f64>]) -> f64 {
    let Some((first, rest)) = rows.split_first() else { return 1.0 };
    let term = |(column, value): (usize, &f64)| {
        let without = |row: &Vec<f64>| [&row[..column], &row[column + 1..]].concat();
        let sign = if column % 2 == 0 { 1.0 } else { -1.0 };
        sign * value * determinant(&rest.iter().map(without).collect::<Vec<_>>())
    };
    first.iter().enumerate().map(term).sum()
}

/// The number of axes that the parts lead to, each of which must come from exactly one.
fn by_dimension(group: &Group<'_>, json: &Json, input: Rank, found: &mut Findings) -> Rank {
    let mut outputs = Some(Vec::new());
    for part in found.items(&TRANSFORMATION, json.required("transformations")) {
        let [from, to] = [("inputAxes", input), ("outputAxes", None)].map(|(name, rank)| {
            let listed =
                part.required(name).and_then(|list| axes(&list, rank.unwrap_or(usize::MAX)));
            found.keep(&TRANSFORMATION, listed)
        });
        if let Some(inner) = found.keep(&TRANSFORMATION, part.required("transformation")) {
            check(group, &inner, [&from, &to].map(|axes| axes.as_ref().map(Vec::len)), found);
        }
        outputs = outputs.zip(to).map(|(mut all, own)| {
            all.extend(own);
            all
        });
    }
    let mut outputs = outputs?;
    outputs.sort_unstable();
    if !outputs.iter().copied().eq(0..outputs.len()) {
        found.note(
            &TRANSFORMATION,
            json,
            "each output axis must be in the outputAxes of exactly one part",
        );
        return None;
    }
    Some(outputs.len())
}
