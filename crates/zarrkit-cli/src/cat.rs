//! `zarrkit cat`

use std::io::{self, BufWriter, Write};

use zarrkit::{Config, Selection};

use crate::failure::Outcome;
use crate::source::Source;

/// Print an array's values
#[derive(Debug, clap::Args)]
pub(crate) struct Cat {
    #[command(flatten)]
    source: Source,

    /// The elements to print, as in NumPy: 0:10,::2,5
    #[arg(long, default_value = "...", allow_hyphen_values = true)]
    select: Selection,

    /// How to print them
    #[arg(long)]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// Canonical bytes: C order, little-endian, each string after its length
    Raw,
}

impl Cat {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let array = self.source.array(config)?;
        let mut output = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        for slab in array.read_slabs(self.select)? {
            match self.format {
                Format::Raw => slab?.write_canonical(&mut output)?,
            }
        }
        Ok(output.flush()?)
    }
}
