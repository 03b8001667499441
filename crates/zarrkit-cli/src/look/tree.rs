//! A line for each node.

use std::collections::HashMap;
use std::io::{self, Write};

use zarrkit::NodeInfo;
use zarrkit::json::{Json, escape};

use super::words;
use crate::print::{counted, joined};

/// A longer label does not push the others' descriptions to the right.
const WIDEST_LABEL: usize = 40;

pub(crate) fn write(nodes: &[NodeInfo], out: &mut dyn Write) -> io::Result<()> {
    let labels = labels(nodes);
    let widths = labels.iter().map(|label| label.chars().count());
    let width = widths.filter(|&width| width <= WIDEST_LABEL).max().unwrap_or(0);
    for (index, (label, info)) in labels.iter().zip(nodes).enumerate() {
        let format = info.node().filter(|_| index == 0).map(|it| format!("Zarr {}", it.format()));
        let line =
            format!("{label:width$}  {}", joined(format.into_iter().chain(facts(info)), "  "));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// Each node's name, after the branches that lead to it.
fn labels(nodes: &[NodeInfo]) -> Vec<String> {
    let last_child: HashMap<_, _> =
        nodes.iter().map(|it| (it.path().parent(), it.path())).collect();
    let (top, mut trunks) = (nodes[0].path().names().count(), Vec::new());
    let below = nodes[1..].iter().map(|info| {
        let path = info.path();
        trunks.truncate(path.names().count().saturating_sub(top + 1));
        let is_last = last_child[&path.parent()] == path;
        let (branch, trunk) =
            if is_last { ("└── ", "    ") } else { ("├── ", "│   ") };
        let slash = if info.node().is_some_and(|node| !node.is_array()) { "/" } else { "" };
        let label = format!("{}{branch}{}{slash}", trunks.concat(), escape(path.name()));
        trunks.push(trunk);
        label
    });
    std::iter::once(nodes[0].path().to_string()).chain(below).collect()
}

fn facts(info: &NodeInfo) -> Vec<String> {
    let (description, mut facts) = (info.to_json(), Vec::new());
    if let Some(metadata) = info.metadata() {
        facts.extend(words::summary(info));
        if !metadata.shape().is_empty() {
            facts.push(format!("chunks {}", words::chunks(info, metadata)));
        }
        let names = codec_names(description.get("codecs"));
        facts.extend((!names.is_empty()).then(|| joined(names, "+")));
    }
    facts.extend(words::storage(info));
    let attributes = description.get("attributes").and_then(|it| it.as_members());
    let count = attributes.map(|all| all.len()).filter(|&count| count > 0);
    facts.extend(count.map(|count| counted(count, "attribute").to_string()));
    facts.extend(words::fault(info).map(str::to_owned));
    facts
}

/// Nearly every array has `bytes`, and the chunks already tell of shards.
fn codec_names(list: Option<Json>) -> Vec<String> {
    let names = |(name, settings): (String, Vec<(String, Json)>)| match name.as_str() {
        "bytes" => Vec::new(),
        "sharding_indexed" => {
            codec_names(settings.into_iter().find(|(name, _)| name == "codecs").map(|it| it.1))
        }
        _ => vec![name],
    };
    words::codecs(list).into_iter().flat_map(names).collect()
}
