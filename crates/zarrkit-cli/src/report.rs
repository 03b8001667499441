//! What the commands print, for a program that runs the chores itself and shows them the same way.

use std::io::{self, Write};

use zarrkit::icechunk::History;
use zarrkit::json::Json;
use zarrkit::{Difference, NodeInfo, NodePath, Statistics};

use crate::{diff, log, look, print, stats};

/// A command's output, in both of its forms.
#[derive(Clone, Debug)]
pub struct Report {
    text: String,
    json: Json,
}

impl Report {
    /// That of `zarrkit tree`, from what a [`Surveyor`](zarrkit::Surveyor) has given.
    pub fn tree(nodes: &[NodeInfo]) -> Self {
        Self::new(look::json::document(nodes, false), |out| look::tree::write(nodes, out))
    }

    /// That of `zarrkit info`.
    pub fn info(nodes: &[NodeInfo], list_chunks: bool) -> Self {
        let json = look::json::document(nodes, list_chunks);
        Self::new(json, |out| look::info::write(nodes, list_chunks, out))
    }

    /// That of `zarrkit stats`.
    pub fn stats(found: &[(NodePath, zarrkit::Result<Statistics>)]) -> Self {
        Self::new(stats::document(found), |out| stats::write_table(found, out))
    }

    /// That of `zarrkit diff`.
    pub fn diff(differences: &[(NodePath, Difference)]) -> Self {
        Self::new(diff::document(differences), |out| diff::text::write(differences, out))
    }

    /// That of `zarrkit log`.
    pub fn log(history: &History) -> Self {
        Self::new(print::to_json(log::document(history)), |out| log::write_text(history, out))
    }

    /// The lines for people. They are safe in a terminal.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The document of `--json`.
    pub fn json(&self) -> &Json {
        &self.json
    }

    fn new(json: Json, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Self {
        let mut text = Vec::new();
        write(&mut text).expect("memory takes every write");
        Self { text: String::from_utf8_lossy(&text).into_owned(), json }
    }
}
