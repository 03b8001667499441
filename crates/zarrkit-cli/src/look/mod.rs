//! `zarrkit tree` and `zarrkit info`: two views of one survey.

pub(crate) mod info;
pub(crate) mod json;
pub(crate) mod tree;
mod words;

use std::io::{self, Write};

use zarrkit::{Config, NodeInfo, Surveyor};

pub(crate) use self::words::summary;
use crate::failure::Outcome;
use crate::source::Source;
use crate::{print, progress};

/// List the nodes of a hierarchy, one to a line
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit tree climate.zarr                shapes, types, chunks and codecs
  zarrkit tree climate.zarr --storage      and stored sizes
  zarrkit tree cells.zarr.zip --depth 1    only the root's children")]
pub(crate) struct Tree {
    #[command(flatten)]
    options: Options,
}

/// Show the metadata and attributes of a node and of all below it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit info climate.zarr --depth 0                   the root alone
  zarrkit info climate.zarr --node rain --storage       with stored size and compression ratio
  zarrkit info climate.zarr/rain --list-chunks --json   which chunks exist, for a script")]
pub(crate) struct Info {
    #[command(flatten)]
    options: Options,

    /// List each chunk that exists, with its size; implies --storage
    #[arg(long)]
    list_chunks: bool,
}

#[derive(Debug, clap::Args)]
struct Options {
    #[command(flatten)]
    source: Source,

    /// How many levels to go down [default: all]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,

    /// Count the chunks that exist, and give their stored size and compression ratio
    #[arg(long)]
    storage: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Tree {
    pub(crate) fn run(self, config: Config) -> Outcome {
        self.options.show(config, false, tree::write)
    }
}

impl Info {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let list_chunks = self.list_chunks;
        self.options.show(config, list_chunks, |nodes, out| info::write(nodes, list_chunks, out))
    }
}

impl Options {
    fn show(
        self,
        config: Config,
        list_chunks: bool,
        write_text: impl FnOnce(&[NodeInfo], &mut dyn Write) -> io::Result<()>,
    ) -> Outcome {
        let nodes = Surveyor::new(self.source.location(config.clone()))
            .max_depth(self.depth.unwrap_or(usize::MAX))
            .storage(self.storage || list_chunks)
            .on_progress(progress::bar("measuring"))
            .run();
        let nodes = nodes.map_err(|error| self.source.explain(error, config))?;
        let outcome = print::findings(nodes.iter().all(|node| node.error().is_none()), |out| {
            match self.json {
                true => writeln!(out, "{}", print::json(&json::document(&nodes, list_chunks))),
                false => write_text(&nodes, out),
            }
        });
        for error in nodes.iter().filter_map(NodeInfo::error) {
            _ = writeln!(io::stderr(), "error: {error}");
        }
        outcome
    }
}
