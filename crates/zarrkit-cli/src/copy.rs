//! `zarrkit copy`

use std::io::{self, Write};
use std::path::PathBuf;

use zarrkit::{ChunkShape, Compressor, Config, Copier, Format, Location};

use crate::failure::{Failure, Outcome};
use crate::source::Source;
use crate::{progress, select};

const EXAMPLES: &str = "\
Examples:
  zarrkit copy maps.zarr series.zarr --chunks time=-1,lat=10,lon=10 --max-memory 256MiB
  zarrkit copy old.zarr new.zarr --zarr-format 3 --chunks 64,64,64 --shards 512,512,512
  zarrkit copy survey.zarr survey.zip --compressor blosc:zstd:5:shuffle
  zarrkit copy volume.npy volume.zarr
  zarrkit copy climate.zarr wind.zarr --select time=1:,lat=0:10 --only u,v
  zarrkit copy today.zarr climate.zarr --append time
  zarrkit copy climate.zarr s3://surveys/backup.zarr --update";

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

    /// The indices to take from every array: time=2:5,lat=0:4, or for one array as in NumPy
    #[arg(long, value_name = "SELECTION", allow_hyphen_values = true)]
    select: Vec<String>,

    /// The only nodes to copy, besides the coordinates that they need
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    only: Vec<String>,

    /// The nodes or files to leave out
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    drop: Vec<String>,

    /// The new chunks: 64,64,64 or time=-1,lat=10, where -1 is the whole axis. Repeat it for other ranks
    #[arg(long, value_name = "SHAPE", allow_hyphen_values = true)]
    chunks: Vec<ChunkShape>,

    /// The new shards, spelled as for --chunks, or auto or none
    #[arg(long, value_name = "SHAPE", allow_hyphen_values = true, value_parser = shards)]
    shards: Vec<Shards>,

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

    /// Add the source to the end of the dataset at DEST, along this dimension
    #[arg(long, value_name = "DIMENSION")]
    append: Option<String>,

    /// Let --append round values to the nearest that DEST can store
    #[arg(long)]
    round: bool,

    /// Bring an earlier copy at DEST up to date, writing only what differs
    #[arg(long)]
    update: bool,

    /// Wait for each write to a folder to reach the disk, to be safe from a power cut too
    #[arg(long)]
    durable: bool,
}

#[derive(Clone, Debug)]
enum Shards {
    None,
    Auto,
    Shape(ChunkShape),
}

fn shards(text: &str) -> zarrkit::Result<Shards> {
    match &*text.trim().to_ascii_lowercase() {
        "none" => Ok(Shards::None),
        "auto" => Ok(Shards::Auto),
        _ => text.parse().map(Shards::Shape),
    }
}

fn with_shards(copier: Copier, given: Vec<Shards>) -> Outcome<Copier> {
    let shape = |shards| match shards {
        Shards::Shape(shape) => Ok(shape),
        _ => Err(Failure::Usage("--shards auto or none cannot go with another --shards".into())),
    };
    Ok(match given[..] {
        [Shards::None] => copier.unshard(),
        [Shards::Auto] => copier.auto_shards(),
        _ => {
            let shapes = given.into_iter().map(shape).collect::<Outcome<Vec<_>>>()?;
            shapes.into_iter().reduce(ChunkShape::and).into_iter().fold(copier, Copier::shards)
        }
    })
}

fn with_selection(copier: Copier, given: &[String]) -> Outcome<Copier> {
    Ok(match given {
        [] => copier,
        [text] => select::in_copy(text, copier)?,
        _ => copier.select(given.join(",").parse()?),
    })
}

/// The items of a list, which may end in a comma.
fn paths(given: Vec<String>) -> Outcome<Vec<String>> {
    let paths: Vec<_> = given.iter().filter(|path| !path.trim().is_empty()).cloned().collect();
    match paths.is_empty() && !given.is_empty() {
        true => Err(Failure::Usage("--only and --drop need at least one path".into())),
        false => Ok(paths),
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
        let chunks = self.chunks.into_iter().reduce(ChunkShape::and);
        copier = chunks.into_iter().fold(copier, Copier::chunks);
        copier = self.compressor.into_iter().fold(copier, Copier::compressor);
        copier = self.zarr_format.into_iter().fold(copier, Copier::format);
        copier = self.append.into_iter().fold(copier, Copier::append);
        let plan = with_selection(with_shards(copier, self.shards)?, &self.select)?
            .only(paths(self.only)?)
            .without(paths(self.drop)?)
            .round(self.round)
            .update(self.update)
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
