//! `zarrkit consolidate`

use std::io::{self, Write};

use zarrkit::{Config, ErrorKind, Format};

use crate::failure::{Failure, Outcome};
use crate::source::Source;

/// Gather all metadata under one key, so that readers need one request and no listing
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit consolidate climate.zarr
  zarrkit consolidate climate.zarr --node runs/2024
  zarrkit consolidate migrated.zarr --zarr-format 2")]
pub(crate) struct Consolidate {
    #[command(flatten)]
    source: Source,

    /// Which documents to gather, in a store that has both [default: 3]
    #[arg(long, value_name = "2|3")]
    zarr_format: Option<Format>,
}

impl Consolidate {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let config = self.zarr_format.into_iter().fold(config, Config::with_format);
        let count =
            zarrkit::consolidate(self.source.location(config)).map_err(|error| {
                match error.kind() {
                    ErrorKind::WrongKind => {
                        Failure::Usage(format!("{error}; only a group holds consolidated metadata"))
                    }
                    _ => error.into(),
                }
            })?;
        let nodes = if count == 1 { "node" } else { "nodes" };
        Ok(writeln!(io::stdout(), "consolidated {count} {nodes}")?)
    }
}
