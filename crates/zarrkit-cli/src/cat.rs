//! `zarrkit cat`

use std::io::{self, IsTerminal};

use zarrkit::{Config, ExportFormat, Exporter};

use crate::failure::{Failure, Outcome};
use crate::source::Source;
use crate::{progress, select};

/// Print an array's values
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit cat climate.zarr --node rain                         a big array is abbreviated
  zarrkit cat climate.zarr/rain --select '-1, 10:20, ::2'      as in NumPy
  zarrkit cat climate.zarr/rain --select time=-1,lat=10:20     by the dimensions' names
  zarrkit cat climate.zarr/time --decode                       dates, in any calendar
  zarrkit cat climate.zarr/rain --select 0 --format csv        the first time step as a table
  zarrkit cat climate.zarr/rain --format npy > rain.npy        for numpy.load")]
pub(crate) struct Cat {
    #[command(flatten)]
    source: Source,

    /// The elements to print, as in NumPy or by name: 0:10,::2,5 or time=0,lat=10:20 [default: all]
    #[arg(long, value_name = "SELECTION", allow_hyphen_values = true)]
    select: Option<String>,

    /// How to print them
    #[arg(long, default_value = "text")]
    format: Format,

    /// Do not abbreviate text of more than 1,000 elements
    #[arg(long)]
    all: bool,

    /// Unpack and mask the values, and give times as dates, as xarray does
    #[arg(long)]
    decode: bool,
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
            .select(select::in_array(self.select.as_deref().unwrap_or_default(), &array)?)
            .decode(self.decode)
            .abbreviate(!self.all)
            .escape_controls(is_terminal);
        // On a terminal the values themselves show the progress, and a bar would break them up.
        if !is_terminal {
            exporter = exporter.on_progress(progress::late_bar("reading"));
        }
        Ok(exporter.write_to(io::stdout().lock())?)
    }
}
