//! `zarrkit cat`

use std::io::{self, IsTerminal};

use zarrkit::{Config, ExportFormat, Exporter, Selection};

use crate::failure::{Failure, Outcome};
use crate::progress;
use crate::source::Source;

/// Print an array's values
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit cat climate.zarr --node rain                         a big array is abbreviated
  zarrkit cat climate.zarr/rain --select '-1, 10:20, ::2'      as in NumPy
  zarrkit cat climate.zarr/rain --select 0 --format csv        the first time step as a table
  zarrkit cat climate.zarr/rain --format npy > rain.npy        for numpy.load")]
pub(crate) struct Cat {
    #[command(flatten)]
    source: Source,

    /// The elements to print, as in NumPy: 0:10,::2,5 [default: all]
    #[arg(long, value_name = "SELECTION", allow_hyphen_values = true)]
    select: Option<String>,

    /// How to print them
    #[arg(long, default_value = "text")]
    format: Format,

    /// Do not abbreviate text of more than 1,000 elements
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// Nested brackets and aligned columns
    Text,
    /// Nested JSON arrays
    Json,
    /// A line for each row, or for each record
    Csv,
    /// NumPy's file format
    Npy,
    /// Canonical bytes: C order, little-endian, each string after its length
    Raw,
}

impl Cat {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let is_terminal = io::stdout().is_terminal();
        let format = match self.format {
            Format::Text => ExportFormat::Text,
            Format::Json => ExportFormat::Json,
            Format::Csv => ExportFormat::Csv,
            Format::Npy | Format::Raw if is_terminal => {
                return Err(Failure::Usage(
                    "this format is binary: send it to a file or a pipe".into(),
                ));
            }
            Format::Npy => ExportFormat::Npy,
            Format::Raw => ExportFormat::Raw,
        };
        let array = self.source.array(config)?;
        let mut exporter = Exporter::new(&array, format)
            .select(selection(self.select.as_deref().unwrap_or_default(), array.shape().len())?)
            .abbreviate(!self.all)
            .escape_controls(is_terminal);
        // On a terminal the values themselves show the progress, and a bar would break them up.
        if !is_terminal {
            exporter = exporter.on_progress(progress::late_bar("reading"));
        }
        Ok(exporter.write_to(io::stdout().lock())?)
    }
}

/// Reads a subscript, with or without the brackets that it has in NumPy.
fn selection(text: &str, rank: usize) -> Outcome<Selection> {
    let text = text.trim();
    let Some(inner) = inside(text, ['[', ']']) else {
        return Ok(inside(text, ['(', ')']).unwrap_or(text).parse()?);
    };
    if !inner.contains([':', '.', '[']) && inner.trim().split_terminator(',').count() > rank.max(1)
    {
        return Err(Failure::Usage(format!(
            "{text} has an index for more axes than the array's {rank}; \
             for a list of indices along the first axis, write [{text}]"
        )));
    }
    Ok(inner.parse()?)
}

/// What lies within one pair of brackets around all of `text`. `[1],[2]` has no such pair.
fn inside(text: &str, [open, close]: [char; 2]) -> Option<&str> {
    let inner = text.strip_prefix(open)?.strip_suffix(close)?;
    let step = |depth: u32, c| (depth + u32::from(c == open)).checked_sub(u32::from(c == close));
    inner.chars().try_fold(0, step).map(|_| inner)
}
