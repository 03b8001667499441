//! `zarrkit copy`

use std::path::PathBuf;

use zarrkit::{Config, Copier};

use crate::failure::Outcome;
use crate::source::Source;

/// Copy a node and everything below it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit copy climate.zarr.zip climate.zarr")]
pub(crate) struct Copy {
    #[command(flatten)]
    source: Source,

    /// The folder to make
    dest: PathBuf,

    /// Decode and encode each chunk, instead of copying its bytes
    #[arg(long)]
    reencode: bool,
}

impl Copy {
    pub(crate) fn run(self, config: Config) -> Outcome {
        Ok(Copier::new(self.source.node(config)?).reencode(self.reencode).copy_to(self.dest)?)
    }
}
