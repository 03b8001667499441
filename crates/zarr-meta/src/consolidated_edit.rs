//! Changing a few entries of consolidated metadata, while the others keep their text.

use std::collections::{BTreeMap, HashSet};

use zarr_json::{Json, Report, Result};

use crate::consolidated::{INLINE, inline_entries, inline_entry};
use crate::{Consolidated, Format, NodeDocument, NodePath};

type Nodes = [(NodePath, NodeDocument)];

impl Consolidated {
    /// Whether `json`, from the [`Format::consolidated_key`], is or has consolidated metadata.
    pub fn is_in(format: Format, json: &Json) -> bool {
        match format {
            Format::V3 => matches!(inline_entries(json, &mut Report::default()), Ok(Some(_))),
            _ => json.get("metadata").is_some_and(|entries| entries.is_object()),
        }
    }

    /// The stored form of `json` without the node at `removed` and all below it, with those of
    /// `groups` that it lacks, and with `nodes`. It is `None` where [`from_json`](Self::from_json) is.
    pub fn edit(
        format: Format,
        json: &Json,
        removed: Option<&NodePath>,
        groups: &Nodes,
        nodes: &Nodes,
    ) -> Result<Option<Vec<u8>>> {
        if let Some(edited) = edit_text(format, json, removed, groups, nodes) {
            return Ok(Some(edited.into()));
        }
        let Some(mut all) = Self::from_json(format, json, &mut Report::default())? else {
            return Ok(None);
        };
        removed.into_iter().for_each(|path| all.remove(path));
        let missing: Vec<_> = groups.iter().filter(|(path, _)| all.get(path).is_none()).collect();
        for (path, node) in missing.into_iter().chain(nodes) {
            all.insert(path.clone(), node.clone())?;
        }
        all.to_bytes().map(Some)
    }
}

/// The usual edit, of one node in a flat list that has its groups. Decoding and writing out all the
/// others would take many times as long.
fn edit_text(
    format: Format,
    json: &Json,
    removed: Option<&NodePath>,
    groups: &Nodes,
    nodes: &Nodes,
) -> Option<String> {
    let (None, [(path, node)]) = (removed, nodes) else { return None };
    let key_of = |path: &NodePath, node: &NodeDocument| match format {
        Format::V3 => path.as_str().to_owned(),
        _ => format.document_key(path, node.kind()),
    };
    let (list, new): (_, BTreeMap<_, _>) = match format {
        Format::V3 if node.format() == format && !path.is_root() => (
            inline_entries(json, &mut Report::default()).ok()??,
            [(key_of(path, node), inline_entry(node))].into(),
        ),
        Format::V2 if node.format() == format => {
            (json.get("metadata")?, node.keyed_json(path).collect())
        }
        _ => return None,
    };
    let is_flat = |entry: &Json| {
        let nested = entry.get(INLINE).and_then(|own| own.get("metadata")?.as_members());
        nested.is_none_or(|nested| nested.is_empty())
    };
    let has_flat =
        |(path, group): &(_, _)| list.get(&key_of(path, group)).is_some_and(|it| is_flat(&it));
    let old = list.as_members()?;
    let own_keys: HashSet<_> = format.node_keys(path).into_iter().collect();
    let is_unusual = |(name, entry): &(String, Json)| match new.contains_key(name) {
        true => !is_flat(entry),
        false => name.contains('\\') || format == Format::V2 && own_keys.contains(name),
    };
    if !groups.iter().all(has_flat) || old.iter().any(is_unusual) {
        return None;
    }

    // zarr-python needs the nodes of one group side by side.
    let parent = path.parent().unwrap_or_default();
    let is_sibling = |name: &str| name.rsplit_once('/').map_or("", |it| it.0) == parent.as_str();
    let (_, last) = old.iter().rfind(|(name, _)| is_sibling(name)).or(old.last())?;
    let indent = if format == Format::V3 { "\n      " } else { "\n    " };
    let mut changes: Vec<_> = (new.iter())
        .map(|(name, entry)| {
            let text = entry.to_document("").text().replace('\n', indent);
            match list.get(name) {
                Some(old) => (old.span(), text),
                None => {
                    let (end, name) = (last.span().end, serde_json::Value::from(&**name));
                    (end..end, format!(",{indent}{name}: {text}"))
                }
            }
        })
        .collect();
    changes.sort_by_key(|(span, _)| span.start);
    let mut text = json.stored_text().to_owned();
    changes.into_iter().rev().for_each(|(span, new)| text.replace_range(span, &new));
    Some(text)
}
