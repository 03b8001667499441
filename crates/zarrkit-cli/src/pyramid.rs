//! `zarrkit pyramid`

use std::io::{self, Write};

use clap::builder::RangedU64ValueParser;
use zarrkit::{Config, Downsampler};

use crate::failure::Outcome;
use crate::source::Source;
use crate::{print, progress};

/// Add levels of lower resolution to an OME-Zarr image and its labels, in place
///
/// A new pixel is the mean of those that it covers or, in labels, the commonest of them. If it is
/// interrupted, the image is as it was, and the same command finishes the job.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit pyramid nuclei.ome.zarr               until a plane is small
  zarrkit pyramid nuclei.ome.zarr --levels 4    the full resolution, and three more")]
pub(crate) struct Pyramid {
    #[command(flatten)]
    source: Source,

    /// The number of levels in all [default: until a plane fits in one chunk, and in 256 x 256]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    levels: Option<usize>,

    /// Wait for each write to a folder to reach the disk, to be safe from a power cut too
    #[arg(long)]
    durable: bool,
}

impl Pyramid {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let downsampler =
            Downsampler::new(self.source.location(config.clone().with_durable(self.durable)))
                .on_progress(progress::bar("downsampling"));
        let added = self.levels.into_iter().fold(downsampler, Downsampler::levels).run();
        let added = added.map_err(|error| self.source.explain(error, config))?;
        if added.is_empty() {
            _ = writeln!(io::stderr(), "nothing to do: there are enough levels");
        }
        print::findings(true, |out| {
            added.iter().try_for_each(|level| {
                writeln!(
                    out,
                    "added {} {}",
                    print::relative(level.path()),
                    print::tuple(level.shape())
                )
            })
        })
    }
}
