//! Comparing consolidated metadata with the nodes that it is a copy of.

use std::collections::BTreeSet;

use zarr_array::Config;
use zarr_array::array::conforming;
use zarr_json::{Diagnostic, Json, Report, quote};
use zarr_meta::{Consolidated, Format, NodeDocument, NodeKind, NodePath};

use crate::rules;

/// The consolidated metadata of the group at `base`.
pub(super) struct ConsolidatedMetadata {
    base: NodePath,
    json: Json,
    nodes: Consolidated,
}

impl ConsolidatedMetadata {
    pub(super) fn new(
        format: Format,
        base: &NodePath,
        json: Json,
        report: &mut Report,
    ) -> zarr_json::Result<Option<Self>> {
        let nodes = Consolidated::from_json(format, &json, report)?;
        Ok(nodes.map(|nodes| Self { base: base.clone(), json, nodes }))
    }

    pub(super) fn format(&self) -> Format {
        self.nodes.format()
    }

    /// Its copy of the node at `path`.
    pub(super) fn get(&self, path: &NodePath) -> Option<&NodeDocument> {
        self.nodes.get(&path.relative_to(&self.base)?)
    }

    /// The paths of its nodes that are directly below `path`.
    pub(super) fn children(&self, path: &NodePath) -> Vec<NodePath> {
        let Some(own) = path.relative_to(&self.base) else { return Vec::new() };
        self.nodes.children(&own).map(|(child, _)| self.base.join(child)).collect()
    }

    /// What is stale about the node at `path`, which has documents of its own.
    pub(super) fn compare(
        &self,
        path: &NodePath,
        own: &NodeDocument,
        config: &Config,
    ) -> Option<Diagnostic> {
        let Some(copy) = self.get(path) else {
            // The draft keeps its consolidated metadata in a group, which that need not list.
            if self.format() == Format::Draft && path.as_str() == "consolidated" {
                return None;
            }
            let message = format!("the consolidated metadata leaves out the {} {path}", own.kind());
            return Some(
                Diagnostic::new(&rules::CONSOLIDATED_NODE_MISSING, message).in_key(self.json.key()),
            );
        };
        let (what, at) = difference(own, copy, config)?;
        let message = format!("the consolidated metadata of {path} is stale: it differs in {what}");
        Some(self.locate(&rules::CONSOLIDATED_NODE_CHANGED, message, &at))
    }

    /// The diagnostic for a `copy` of a node that the store lacks.
    pub(super) fn extra(&self, path: &NodePath, copy: &NodeDocument) -> Diagnostic {
        let message = format!("the {} {path} is only in the consolidated metadata", copy.kind());
        self.locate(&rules::CONSOLIDATED_NODE_EXTRA, message, copy.json())
    }

    /// A diagnostic at `json`, unless that was composed in memory and so has no position.
    fn locate(&self, rule: &'static zarr_json::Rule, message: String, json: &Json) -> Diagnostic {
        match json.key() == self.json.key() {
            true => json.diagnose(rule, message),
            false => Diagnostic::new(rule, message).in_key(self.json.key()),
        }
    }
}

/// What two descriptions of a node differ in, and where `copy` shows it.
///
/// Writers spell a copy anew, so only a difference in meaning counts.
fn difference(own: &NodeDocument, copy: &NodeDocument, config: &Config) -> Option<(String, Json)> {
    if own.kind() != copy.kind() {
        return Some(("the kind of node".into(), copy.json().clone()));
    }
    let located = |what: String, name: &str, object: &Json| {
        let nearest = if object.key() == copy.json().key() { object } else { copy.json() };
        (what, object.get(name).unwrap_or(nearest.clone()))
    };
    if own.kind() == NodeKind::Array && own.json() != copy.json() {
        let respelled = |document: &NodeDocument| {
            let array =
                document.array(config.types(), config.limits(), &mut Report::default()).ok()?;
            Some(conforming(&array, config).ok()?.document().json().clone())
        };
        let as_stored = || (own.json().clone(), copy.json().clone());
        let (ours, theirs) = respelled(own).zip(respelled(copy)).unwrap_or_else(as_stored);
        if let Some(name) = differing_members(&ours, &theirs).find(|name| name != "attributes") {
            return Some(located(quote(&name), &name, copy.json()));
        }
    }
    let name = differing_members(own.attributes(), copy.attributes()).next()?;
    Some(located(format!("the attribute {}", quote(&name)), &name, copy.attributes()))
}

/// The names of the members that differ between two objects, or that one of them lacks.
fn differing_members<'a>(a: &'a Json, b: &'a Json) -> impl Iterator<Item = String> + 'a {
    let members = [a, b].into_iter().filter_map(Json::as_members).flatten();
    let names: BTreeSet<String> = members.map(|(name, _)| name).collect();
    names
        .into_iter()
        .filter(|name| !a.get(name).zip(b.get(name)).is_some_and(|(a, b)| same(&a, &b)))
}

/// Equality in which `1e3` is `1000.0`, and a bare `NaN` is the same as one in quotes.
fn same(a: &Json, b: &Json) -> bool {
    if let (Some(a), Some(b)) = (a.as_items(), b.as_items()) {
        return a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| same(a, b));
    }
    if a.is_object() && b.is_object() {
        return differing_members(a, b).next().is_none();
    }
    match (a.to_value(), b.to_value()) {
        (serde_json::Value::Number(a), serde_json::Value::Number(b))
            if a.is_f64() || b.is_f64() =>
        {
            a.as_f64() == b.as_f64()
        }
        (a, b) => a == b,
    }
}
