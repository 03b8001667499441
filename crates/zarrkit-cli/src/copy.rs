//! `zarrkit copy`

use std::io::{self, Write};
use std::path::PathBuf;

use zarrkit::{ChunkShape, Compressor, Config, Copier, Format, Location};

use crate::failure::Outcome;
use crate::progress;
use crate::source::Source;

const EXAMPLES: &str = "\
Examples:
  zarrkit copy maps.zarr series.zarr --chunks time=-1,lat=10,lon=10 --max-memory 256MiB
  zarrkit copy old.zarr new.zarr --zarr-format 3 --chunks 64,64,64 --shards 512,512,512
  zarrkit copy survey.zarr survey.zip --compressor blosc:zstd:5:shuffle
  zarrkit copy volume.npy volume.zarr";

/// Copy a store or a .npy file, changing its chunks, shards, compressor or format
///
/// What is not named stays as it is. If the copy is interrupted, no array opens with wrong values,
/// and the same command with --resume finishes it.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Copy {
    #[command(flatten)]
    source: Source,

    /// A folder, a name that ends in .zip, or a URL
    dest: PathBuf,

    /// The new chunks: 64,64,64 or time=-1,lat=10, where -1 is the whole axis
    #[arg(long, value_name = "SHAPE", allow_hyphen_values = true)]
    chunks: Option<ChunkShape>,

    /// The new shards, spelled as for --chunks, or none
    #[arg(long, value_name = "SHAPE", allow_hyphen_values = true, value_parser = shards)]
    shards: Option<Shards>,

    /// The new compressor: none, zstd, gzip:9, blosc:lz4:5:shuffle and so on, or a codec's JSON
    #[arg(long, value_name = "CODEC")]
    compressor: Option<Compressor>,

    /// The new format [default: the source's; 3 for the draft or a .npy file]
    #[arg(long, value_name = "2|3")]
    zarr_format: Option<Format>,

    /// Decode and encode each chunk, even if its bytes could be copied
    #[arg(long)]
    reencode: bool,

    /// The most memory to use
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = size)]
    max_memory: u64,

    /// Replace a Zarr store at DEST, once the copy is whole
    #[arg(long)]
    overwrite: bool,

    /// Finish this same copy, however far it got
    #[arg(long)]
    resume: bool,

    /// Wait for each write to a folder to reach the disk, to be safe from a power cut too
    #[arg(long)]
    durable: bool,
}

#[derive(Clone, Debug)]
enum Shards {
    None,
    Shape(ChunkShape),
}

fn shards(text: &str) -> zarrkit::Result<Shards> {
    match text.trim().eq_ignore_ascii_case("none") {
        true => Ok(Shards::None),
        false => text.parse().map(Shards::Shape),
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text.trim()).map_err(|_| "expected a size such as 256MiB or 2GB")
}

impl Copy {
    pub(crate) fn run(self, config: Config) -> Outcome {
        // These two options are for reading other people's buckets.
        let signed = config.remote().clone().with_anonymous(false).with_forbidden_is_missing(false);
        let writing = config.clone().with_remote(signed).with_durable(self.durable);
        let destination = Location::from(self.dest).with_config(writing);
        let mut copier = match self.source.npy_file() {
            Some(path) => Copier::from_npy(path, config)?,
            None => Copier::new(&self.source.node(config)?),
        };
        copier = self.chunks.into_iter().fold(copier, Copier::chunks);
        copier = self.compressor.into_iter().fold(copier, Copier::compressor);
        copier = self.zarr_format.into_iter().fold(copier, Copier::format);
        copier = match self.shards {
            Some(Shards::Shape(shape)) => copier.shards(shape),
            Some(Shards::None) => copier.unshard(),
            None => copier,
        };
        let plan = copier
            .reencode(self.reencode)
            .max_memory(self.max_memory)
            .overwrite(self.overwrite)
            .resume(self.resume)
            .on_progress(progress::bar("copying"))
            .start(destination)?;
        plan.warnings().for_each(|warning| _ = writeln!(io::stderr(), "warning: {warning}"));
        Ok(plan.run()?)
    }
}
