//! `zarrkit diff`

pub(crate) mod text;

use std::path::PathBuf;

use zarrkit::json::Json;
use zarrkit::{Config, DiffScope, Differ, Difference, ErrorKind, Node, NodePath};

use crate::failure::{Failure, Outcome};
use crate::revision::OtherRevisionOptions;
use crate::source::Source;
use crate::{inside, print, progress};

/// Compare the structure, metadata and values of two stores, whatever their layouts and formats
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  zarrkit diff old.zarr new.zarr                           silent, with status 0, if they are the same
  zarrkit diff old.zarr new.zarr --tolerance 1e-6          allow for lossy compression
  zarrkit diff a.zarr b.zarr --ignore-attribute history    all but that attribute
  zarrkit diff run.zarr/u run.zarr/v --values-only         two arrays, whatever their attributes")]
pub(crate) struct Diff {
    #[command(flatten)]
    source: Source,

    /// The store to compare it with
    #[arg(value_parser = inside::parser())]
    other: PathBuf,

    /// The path of the node in the other store [default: the same as --node]
    #[arg(long, value_name = "PATH")]
    other_node: Option<String>,

    #[command(flatten)]
    other_revision: OtherRevisionOptions,

    /// Numbers that are at most this far apart are equal
    #[arg(
        long,
        visible_alias = "atol",
        value_name = "X",
        default_value_t = 0.0,
        allow_negative_numbers = true
    )]
    tolerance: f64,

    /// Add this fraction of the other store's number to the tolerance
    #[arg(
        long,
        visible_alias = "rtol",
        value_name = "X",
        default_value_t = 0.0,
        allow_negative_numbers = true
    )]
    relative_tolerance: f64,

    /// Compare only which nodes there are, their shapes and their values
    #[arg(long, conflicts_with = "layout")]
    values_only: bool,

    /// Compare formats, chunks and codecs too
    #[arg(long)]
    layout: bool,

    /// Let the attributes of these names differ, on any node
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    ignore_attribute: Vec<String>,

    /// How many of an array's differing elements to show
    #[arg(long, value_name = "N", default_value_t = 5)]
    examples: usize,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let other = self.source.beside(self.other, self.other_node, self.other_revision.into());
        let [left, right] = [&self.source, &other].map(|source| source.location(config.clone()));
        for (source, location, which) in
            [(&self.source, &left, "first"), (&other, &right, "second")]
        {
            if let Err(error) = Node::open(location)
                && error.kind() == ErrorKind::NotFound
            {
                let failure = Box::new(source.explain(error, config));
                return Err(Failure::Hinted(failure, format!("that is in the {which} store")));
            }
        }
        let scope = match (self.values_only, self.layout) {
            (true, _) => DiffScope::Values,
            (_, true) => DiffScope::Layout,
            _ => DiffScope::Metadata,
        };
        let differences = Differ::new(left, right)
            .scope(scope)
            .tolerance(self.tolerance)
            .relative_tolerance(self.relative_tolerance)
            .ignore_attributes(self.ignore_attribute)
            .examples(self.examples)
            .on_progress(progress::bar("comparing"))
            .run()?;
        print::findings(differences.is_empty(), |out| match self.json {
            true => writeln!(out, "{}", print::json(&document(&differences))),
            false => text::write(&differences, out),
        })
    }
}

pub(crate) fn document(differences: &[(NodePath, Difference)]) -> Json {
    let list = Json::array(differences.iter().map(|(path, it)| it.to_json(path)));
    Json::object([("same", print::to_json(differences.is_empty())), ("differences", list)])
}
