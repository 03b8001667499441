//! What to try instead, when a command is pointed at the wrong node or is refused access.

use std::path::Path;

use zarrkit::json::escape;
use zarrkit::{Location, Node, NodeInfo, NodePath, Surveyor};

use crate::look::summary;
use crate::print::joined;

/// A longer list is for `zarrkit tree`.
const MOST_LISTED: usize = 30;

/// The arrays below a group. `base` is the node that `--node` starts from.
pub(crate) fn arrays_in(group: Location, base: &str) -> String {
    let mut nodes = Surveyor::new(group).run().unwrap_or_default();
    nodes.retain(|info| info.node().is_some_and(|node| node.is_array()));
    match nodes.is_empty() {
        true => "it has no arrays".into(),
        false => format!("pick one of its arrays with --node:\n{}", listed(&nodes, base)),
    }
}

/// The nodes beside one that is missing: the children of the nearest group above it.
pub(crate) fn nodes_near(root: Location, missing: &str, base: &str) -> Option<String> {
    let ancestors = NodePath::new(missing).ok()?.ancestors();
    let mut surveys =
        ancestors.iter().rev().map(|it| Surveyor::new(root.at(it.as_str())).max_depth(1));
    let nodes = surveys.find_map(|survey| survey.run().ok()).filter(|nodes| nodes.len() > 1)?;
    Some(format!("{} holds:\n{}", nodes[0].path(), listed(&nodes[1..], base)))
}

/// The stores in a folder that is not one itself.
pub(crate) fn stores_in(folder: &Path) -> Option<String> {
    let mut paths: Vec<_> = folder.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let may_be_store =
        |path: &Path| path.is_dir() || path.extension().is_some_and(|it| it == "zip");
    let stores = paths.iter().filter(|path| may_be_store(path) && Node::open(*path).is_ok());
    let lines: Vec<_> = stores.take(MOST_LISTED).map(|path| format!("  {path:?}")).collect();
    (!lines.is_empty()).then(|| format!("these are stores:\n{}", lines.join("\n")))
}

/// The option that may get past a remote store's refusal, on a line of its own.
pub(crate) fn access(error: &zarrkit::store::Error) -> Option<&'static str> {
    let is_refusal = error.kind() == zarrkit::store::ErrorKind::PermissionDenied;
    match Some(error.message()).filter(|_| is_refusal)? {
        message if message.contains("anonymous") => Some("\nfor that, add --anonymous"),
        message if message.starts_with("cannot read") && message.contains("403") => Some(
            "\nsome buckets answer so for keys that do not exist; for those, add \
             --forbidden-is-missing",
        ),
        _ => None,
    }
}

fn listed(nodes: &[NodeInfo], base: &str) -> String {
    let shown = &nodes[..nodes.len().min(MOST_LISTED)];
    let base = NodePath::new(base).unwrap_or_default();
    let from_base = |path: &NodePath| path.relative_to(&base).unwrap_or_else(|| path.clone());
    let paths: Vec<_> = shown.iter().map(|info| escape(from_base(info.path()).as_str())).collect();
    let width = paths.iter().map(|path| path.chars().count()).max().unwrap_or(0).min(60);
    let lines = paths.iter().zip(shown).map(|(path, info)| {
        format!("  {path:width$}  {}", summary(info).unwrap_or_default()).trim_end().to_owned()
    });
    let more = nodes.len() - shown.len();
    let more = (more > 0).then(|| format!("  and {more} more, which `zarrkit tree` lists"));
    joined(lines.chain(more), "\n")
}
