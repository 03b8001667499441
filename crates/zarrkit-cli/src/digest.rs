//! `zarrkit digest`

use std::collections::HashSet;
use std::io::{self, Write};

use zarrkit::json::Json;
use zarrkit::{Config, Digest, Digester, NodePath};

use crate::failure::Outcome;
use crate::print::{self, to_json};
use crate::progress;
use crate::source::Source;

/// Hash the values of a node and of all below it, whatever their chunks, codecs and format
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit digest climate.zarr                a line for each node; the first stands for them all
  zarrkit digest climate.zarr --node rain    one array

The digest detects accidents, not forgery.")]
pub(crate) struct DigestCommand {
    #[command(flatten)]
    source: Source,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl DigestCommand {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let digester = Digester::new(self.source.location(config.clone()));
        let digests = digester.on_progress(progress::bar("hashing")).run();
        let digests = digests.map_err(|error| self.source.explain(error, config))?;
        let outcome = print::findings(digests.iter().all(|(_, it)| it.is_ok()), |out| {
            if self.json {
                let nodes = Json::array(digests.iter().map(node_to_json));
                return writeln!(out, "{}", print::json(&Json::object([("nodes", nodes)])));
            }
            let mut known = digests.iter().filter_map(|(path, it)| Some((path, it.as_ref().ok()?)));
            known
                .try_for_each(|(path, digest)| writeln!(out, "{digest}  {}", print::relative(path)))
        });
        // A group has the error of a node below it, which is worth telling only once.
        let mut told = HashSet::new();
        let errors =
            digests.iter().filter_map(|(_, digest)| Some(digest.as_ref().err()?.to_string()));
        for error in errors.filter(|error| told.insert(error.clone())) {
            _ = writeln!(io::stderr(), "error: {error}");
        }
        outcome
    }
}

fn node_to_json((path, digest): &(NodePath, zarrkit::Result<Digest>)) -> Json {
    Json::object([
        ("path", to_json(path.as_str())),
        ("digest", to_json(digest.as_ref().ok().map(ToString::to_string))),
        ("error", to_json(digest.as_ref().err().map(ToString::to_string))),
    ])
}
