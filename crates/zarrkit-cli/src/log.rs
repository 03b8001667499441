//! `zarrkit log`

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use serde_json::{Value, json};
use zarrkit::Config;
use zarrkit::icechunk::{Commit, History, ObjectId};
use zarrkit::json::escape;

use crate::failure::Outcome;
use crate::print;
use crate::source::Source;

/// List the commits, branches and tags of an Icechunk repository
#[derive(Debug, clap::Args)]
#[command(mut_arg("node", |node| node.hide(true)))]
#[command(after_help = "Examples:
  zarrkit log ocean.icechunk                   the commits of main, newest first
  zarrkit log ocean.icechunk --branch trial    those of another branch
  zarrkit log ocean.icechunk --all --json      every commit, for a script")]
pub(crate) struct Log {
    #[command(flatten)]
    source: Source,

    /// List the commits of every branch and tag
    #[arg(long, conflicts_with_all = ["branch", "tag", "snapshot"])]
    all: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Log {
    pub(crate) fn run(self, config: Config) -> Outcome {
        let location = self.source.location(config);
        let history = if self.all { zarrkit::log_all(location)? } else { zarrkit::log(location)? };
        if !history.has_all_refs() {
            let remark = "a web server cannot list the branches and tags of format version 1";
            _ = writeln!(io::stderr(), "warning: {remark}, so only main is shown");
        }
        print::findings(history.has_all_refs() || !self.all, |out| match self.json {
            true => writeln!(out, "{}", print::json(&print::to_json(document(&history)))),
            false => write_text(&history, out),
        })
    }
}

pub(crate) fn write_text(history: &History, out: &mut dyn Write) -> io::Result<()> {
    let refs = [("branch", history.branches()), ("tag", history.tags())];
    let refs = refs.iter().flat_map(|(kind, refs)| {
        refs.iter().map(move |(name, id)| (*id, format!("{kind} {}", escape(name))))
    });
    let mut labels = HashMap::<_, Vec<_>>::new();
    refs.clone().for_each(|(id, label)| labels.entry(id).or_default().push(label));
    for commit in history.commits() {
        let time = humantime::format_rfc3339_seconds(commit.time());
        let subject = escape(commit.message().trim().lines().next().unwrap_or_default());
        let labels = labels.remove(&commit.id()).map(|it| format!("  {}", print::tuple(it)));
        writeln!(out, "{}  {time}  {subject}{}", commit.id(), labels.unwrap_or_default())?;
    }
    if !labels.is_empty() {
        writeln!(out, "\nat other commits:")?;
    }
    refs.filter(|(id, _)| labels.contains_key(id))
        .try_for_each(|(id, label)| writeln!(out, "{id}  {label}"))
}

pub(crate) fn document(history: &History) -> Value {
    let commit = |commit: &Commit| {
        json!({
            "id": commit.id().to_string(),
            "parent": commit.parent().map(|id| id.to_string()),
            "time": humantime::format_rfc3339_micros(commit.time()).to_string(),
            "message": commit.message(),
            "metadata": commit.metadata(),
        })
    };
    let refs = |refs: &BTreeMap<String, ObjectId>| -> Value {
        refs.iter().map(|(name, id)| (name, id.to_string())).collect()
    };
    json!({
        "commits": history.commits().iter().map(commit).collect::<Value>(),
        "branches": refs(history.branches()),
        "tags": refs(history.tags()),
    })
}
