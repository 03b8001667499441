//! Values for people: nested brackets and aligned columns, as NumPy prints them.

use std::io::Write;

use zarr_array::{Result, Value};
use zarr_codecs::{Elements, Indices, Target, Window};

use super::{Exporter, Out, Values, next};

/// More elements than this are abbreviated.
const THRESHOLD: u64 = 1000;
/// How many indices are shown at each end of an abbreviated axis.
const EDGE: u64 = 3;
/// Six indices on each of many axes are still too many, so leading axes show fewer past this.
const MOST_SHOWN: u64 = 1500;
const LINE_WIDTH: usize = 100;
/// Values wider than this are not worth aligning others to.
const WIDEST_COLUMN: usize = 48;

/// An axis of the output, of which `head` indices at the start and `tail` at the end are shown.
#[derive(Clone, Copy)]
struct Axis {
    length: u64,
    head: u64,
    tail: u64,
}

impl Axis {
    fn showing(length: u64, head: u64, tail: u64) -> Self {
        if length > head.saturating_add(tail) {
            Self { length, head, tail }
        } else {
            Self::whole(length)
        }
    }

    fn whole(length: u64) -> Self {
        Self { length, head: length, tail: 0 }
    }

    fn is_cut(self) -> bool {
        self.head < self.length
    }

    /// Those of `indices` that are shown.
    fn pick(self, indices: &Indices) -> Indices {
        let index = |position: u64| match indices.part(position..position + 1) {
            Indices::Run { first, .. } => first,
            Indices::List(list) => list[0],
            other => unreachable!("zarr-codecs is released with this crate, and has no {other:?}"),
        };
        Indices::List(
            (0..self.head).chain(self.length - self.tail..self.length).map(index).collect(),
        )
    }
}

pub(super) fn write(exporter: &Exporter, shape: &[u64], out: &mut Out<'_>) -> Result<()> {
    if shape.contains(&0) {
        return Ok(writeln!(out, "[]")?);
    }
    let (array, mut axes) =
        (&exporter.array, shape.iter().copied().map(Axis::whole).collect::<Vec<_>>());
    let selected = exporter.selection.axes_in(array.shape())?;
    let Some((indices, _)) = selected.filter(|_| exporter.abbreviate && shown(&axes) > THRESHOLD)
    else {
        return lay_out(&axes, &mut exporter.values(&exporter.tracker(1)?)?, out);
    };
    // An axis that the selection drops has length 1, so it is never cut and takes no part.
    let picks = abbreviated(&indices.iter().map(Indices::count).collect::<Vec<_>>());
    let picked = picks.iter().zip(&indices).map(|(axis, indices)| axis.pick(indices));
    let window = Window::new(array.shape(), picked)?;
    let mut elements = Elements::zeroed(array.data_type(), window.element_count())?;
    array.read_into_target(Target::new(window, &mut elements)?)?;
    axes = abbreviated(shape);
    lay_out(&axes, &mut elements.view().iter().map(|it| exporter.value(it)), out)
}

fn shown(axes: &[Axis]) -> u64 {
    axes.iter().map(|axis| axis.head + axis.tail).fold(1, u64::saturating_mul)
}

fn abbreviated(shape: &[u64]) -> Vec<Axis> {
    let mut axes: Vec<_> = shape.iter().map(|&length| Axis::showing(length, EDGE, EDGE)).collect();
    for tail in [1, 0] {
        for (axis, &length) in shape.iter().enumerate() {
            if shown(&axes) > MOST_SHOWN {
                axes[axis] = Axis::showing(length, 1, tail);
            }
        }
    }
    axes
}

/// Columns are as wide as the first values need, and widen if a later one needs more.
fn lay_out(axes: &[Axis], values: &mut Values<'_>, out: &mut Out<'_>) -> Result<()> {
    let first: Vec<Value> = values.take(MOST_SHOWN as usize).collect::<Result<_>>()?;
    let widths = first.iter().map(|value| value.to_string().chars().count());
    let width = widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0);
    let mut printer = Printer { out, width, column: 0 };
    printer.axis(axes, 1, &mut first.into_iter().map(Ok).chain(values))?;
    Ok(writeln!(printer.out)?)
}

struct Printer<'a, 'b> {
    out: &'a mut Out<'b>,
    width: usize,
    column: usize,
}

impl Printer<'_, '_> {
    fn axis(&mut self, axes: &[Axis], depth: usize, values: &mut Values<'_>) -> Result<()> {
        let Some((&axis, rest)) = axes.split_first() else {
            return self.put(&next(values)?.to_string());
        };
        self.put("[")?;
        for slot in 0..axis.head + axis.tail + u64::from(axis.is_cut()) {
            let is_gap = slot == axis.head;
            if rest.is_empty() {
                let cell = if is_gap { "...".into() } else { self.cell(&next(values)?) };
                if slot > 0 {
                    let fits = self.column + cell.chars().count() + 2 < LINE_WIDTH;
                    self.separate(usize::from(!fits), depth)?;
                }
                self.put(&cell)?;
                continue;
            }
            if slot > 0 {
                self.separate(rest.len().min(2), depth)?;
            }
            if is_gap { self.put("...") } else { self.axis(rest, depth + 1, values) }?;
        }
        self.put("]")
    }

    fn cell(&mut self, value: &Value) -> String {
        let text = value.to_string();
        let width = text.chars().count();
        if width <= WIDEST_COLUMN {
            self.width = self.width.max(width);
        }
        format!("{text:>0$}", self.width)
    }

    fn separate(&mut self, line_ends: usize, indent: usize) -> Result<()> {
        if line_ends == 0 {
            return self.put(", ");
        }
        self.column = indent;
        Ok(write!(self.out, ",{}{:indent$}", "\n".repeat(line_ends), "")?)
    }

    fn put(&mut self, text: &str) -> Result<()> {
        self.column += text.chars().count();
        Ok(self.out.write_all(text.as_bytes())?)
    }
}
