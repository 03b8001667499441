//! Comparing what two nodes' metadata means, not how their formats spell it.

use std::collections::BTreeSet;

use zarr_array::{Array, Format, Node, Value};
use zarr_conventions::{ome, xarray};
use zarr_json::Json;

use super::DiffScope;
use super::elements::{Tolerance, are_comparable};
use super::masks;
use crate::NodeInfo;
use crate::named::axis_names;

/// The members of [`NodeInfo::to_json`], with the narrowest scope in which each counts.
const MEMBERS: [(&str, DiffScope); 12] = [
    ("shape", DiffScope::Values),
    ("data_type", DiffScope::Values),
    ("dimension_names", DiffScope::Metadata),
    ("fill_value", DiffScope::Metadata),
    ("attributes", DiffScope::Metadata),
    ("zarr_format", DiffScope::Layout),
    ("chunk_shape", DiffScope::Layout),
    ("shard_shape", DiffScope::Layout),
    ("chunk_grid", DiffScope::Layout),
    ("codecs", DiffScope::Layout),
    ("stored_type", DiffScope::Layout),
    ("order", DiffScope::Layout),
];

/// An item of metadata that two nodes do not share.
#[derive(Clone, Debug)]
pub struct MetadataDifference {
    pointer: String,
    sides: [Option<Json>; 2],
}

impl MetadataDifference {
    /// The item, as a JSON pointer into [`NodeInfo::to_json`]: `/shape`, `/attributes/units`.
    pub fn pointer(&self) -> &str {
        &self.pointer
    }

    /// Its value on the left, if it has one.
    pub fn left(&self) -> Option<&Json> {
        self.sides[0].as_ref()
    }

    /// Its value on the right, if it has one.
    pub fn right(&self) -> Option<&Json> {
        self.sides[1].as_ref()
    }
}

/// `are_variables` says whether xarray opens each as part of a dataset.
pub(super) fn compare(
    [left, right]: [&NodeInfo; 2],
    are_variables: [bool; 2],
    scope: DiffScope,
    ignored_attributes: &[String],
) -> Vec<MetadataDifference> {
    let mut attributes = [left, right].map(own_attributes);
    let mut names: Vec<_> = MEMBERS.iter().filter(|it| it.1 <= scope).map(|it| it.0).collect();
    let format = |info: &NodeInfo| info.node().map(Node::format);
    match (left.array(), right.array()) {
        (Some(left), Some(right)) => {
            let shares_mask = masks::respell([left, right], are_variables, &mut attributes);
            names.retain(|&name| match name {
                "fill_value" if shares_mask => false,
                name => !means_the_same(name, [left, right], scope),
            });
        }
        (None, None) if format(left) != format(right) => {
            attributes = attributes.each_ref().map(ome::unversioned);
        }
        (None, None) => {}
        _ => names = vec!["node_type"],
    }
    let ignored = || ignored_attributes.iter().map(|name| (name, None));
    let described = [left.to_json(), right.to_json()];
    let mut found = Vec::new();
    for name in names {
        let sides = match name {
            "attributes" => attributes.each_ref().map(|side| Some(side.with_members(ignored()))),
            _ => described.each_ref().map(|side| side.get(name)),
        };
        let [left, right] = sides.each_ref().map(|side| side.as_ref().map(codec_names));
        let descends = name == "attributes" || name == "codecs" && left == right;
        find(format!("/{name}"), sides, descends, &mut found);
    }
    found
}

fn codec_names(list: &Json) -> Vec<Option<Json>> {
    list.as_items().iter().flatten().map(|codec| codec.get("name")).collect()
}

/// Whether a member needs no report, even if the two descriptions spell it differently.
pub(super) fn means_the_same(name: &str, arrays: [&Array; 2], scope: DiffScope) -> bool {
    let [left, right] = arrays.map(Array::data_type);
    match name {
        "data_type" if scope == DiffScope::Values => are_comparable(left, right),
        "data_type" => left == right,
        "fill_value" => {
            match arrays.map(|it| Value::from_bytes(it.data_type(), it.fill_value().bytes())) {
                [Ok(left), Ok(right)] => Tolerance::default().compare(&left, &right).is_equal(),
                _ => false,
            }
        }
        "dimension_names" => {
            let [left, right] = arrays.map(|array| {
                let names = xarray::dimension_names(array.metadata());
                names.filter(|names| names.iter().any(Option::is_some))
            });
            // The levels of an image have its axes for names, but only from OME-Zarr 0.5 on as their own.
            let has_v2 = arrays.iter().any(|array| array.node().format() == Format::V2);
            left == right || has_v2 && axis_names(arrays[0]) == axis_names(arrays[1])
        }
        // The shapes of chunks and shards say all that there is to say of a regular grid.
        "chunk_grid" => arrays.iter().all(|it| it.metadata().grid().regular_shape().is_some()),
        _ => false,
    }
}

/// A node's attributes, less the one in which xarray keeps dimension names before version 3.
fn own_attributes(info: &NodeInfo) -> Json {
    let attributes = info.node().map(|node| node.document().attributes().clone());
    let attributes = attributes.unwrap_or_else(|| serde_json::json!({}).into());
    match info.metadata().and_then(|array| array.dimension_names()) {
        Some(_) => attributes.without_member("_ARRAY_DIMENSIONS"),
        None => attributes,
    }
}

/// If it `descends`, it reports the innermost values that differ, and otherwise the whole.
fn find(
    pointer: String,
    sides: [Option<Json>; 2],
    descends: bool,
    found: &mut Vec<MetadataDifference>,
) {
    match &sides {
        [None, None] => return,
        [Some(left), Some(right)] => match parts(left, right).filter(|_| descends) {
            Some(parts) => {
                for (name, sides) in parts {
                    let name = name.replace('~', "~0").replace('/', "~1");
                    find(format!("{pointer}/{name}"), sides, true, found);
                }
                return;
            }
            None if is_same(left, right) => return,
            None => {}
        },
        _ => {}
    }
    found.push(MetadataDifference { pointer, sides });
}

/// The members of two objects, or the items of two arrays of one length, side by side.
fn parts(left: &Json, right: &Json) -> Option<Vec<(String, [Option<Json>; 2])>> {
    if let Some((lefts, rights)) = left.as_members().zip(right.as_members()) {
        let names: BTreeSet<_> = lefts.into_iter().chain(rights).map(|(name, _)| name).collect();
        let pair = |name: String| (name.clone(), [left.get(&name), right.get(&name)]);
        return Some(names.into_iter().map(pair).collect());
    }
    let (lefts, rights) =
        left.as_items().zip(right.as_items()).filter(|(l, r)| l.len() == r.len())?;
    let pairs = lefts.into_iter().zip(rights).enumerate();
    Some(pairs.map(|(index, (l, r))| (index.to_string(), [Some(l), Some(r)])).collect())
}

/// Equal but for the spelling of numbers. A bare `NaN` is the string that strict JSON has for it.
pub(super) fn is_same(left: &Json, right: &Json) -> bool {
    if let Some(parts) = parts(left, right) {
        return parts.iter().all(|(_, sides)| matches!(sides, [Some(l), Some(r)] if is_same(l, r)));
    }
    let is_whole = |json: &Json| json.text().bytes().all(|c| c.is_ascii_digit() || c == b'-');
    let number = |json: &Json| {
        let word = json.as_str().filter(|it| matches!(*it, "NaN" | "Infinity" | "-Infinity"));
        json.as_number().or(word)?.parse::<f64>().ok()
    };
    match number(left).zip(number(right)) {
        Some(_) if is_whole(left) && is_whole(right) => left == right,
        Some((left, right)) => left == right || left.is_nan() && right.is_nan(),
        None => left == right,
    }
}
