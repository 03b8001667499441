//! `zarrkit bench`

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use zarrkit::{Config, Data, Selection};

use crate::failure::Outcome;
use crate::source::Source;

/// Time the decoding of an array
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit bench climate.zarr/rain                              into one buffer, on every core
  zarrkit bench climate.zarr/rain --mode chunks --threads 1    chunk by chunk, on one")]
pub(crate) struct Bench {
    #[command(flatten)]
    source: Source,

    /// What to decode into
    #[arg(long, default_value = "all")]
    mode: Mode,

    /// Read only these elements, as in NumPy; if repeated, each selection is read in turn
    #[arg(long, allow_hyphen_values = true, conflicts_with = "mode")]
    select: Vec<Selection>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Mode {
    /// One C-order buffer that holds the whole array
    All,
    /// A reused buffer, chunk by chunk, keeping none
    Chunks,
}

impl Bench {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let start = Instant::now();
        let array = self.source.array(config)?;
        let bytes = match self.mode {
            Mode::All if !self.select.is_empty() => {
                let read = |selection| Ok(array.read::<Data>(selection)?.elements().byte_count());
                self.select.into_iter().map(read).sum::<zarrkit::Result<u64>>()?
            }
            Mode::All => array.read::<Data>(..)?.elements().byte_count(),
            Mode::Chunks => {
                let bytes = AtomicU64::new(0);
                array.for_each_block(|block| {
                    bytes.fetch_add(block.elements().byte_count(), Relaxed);
                    zarrkit::Result::<()>::Ok(())
                })?;
                bytes.into_inner()
            }
        };
        let seconds = start.elapsed().as_secs_f64();
        let (milliseconds, rate) = (seconds * 1e3, bytes as f64 / seconds / 1e9);
        Ok(writeln!(io::stdout(), "decoded {bytes} bytes in {milliseconds:.1} ms: {rate:.2} GB/s")?)
    }
}
