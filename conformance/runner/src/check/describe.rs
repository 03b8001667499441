//! `describe`: types, attributes, dimension names, children and deviations.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::Trial;
use crate::outcome::{Checked, Fault};
use crate::protocol::{Description, Request};

impl Trial<'_, '_> {
    pub(super) fn descriptions(&mut self, store: &Path, deviates: bool) -> Checked {
        if !self.asks_for("describe") {
            return Ok(());
        }
        let mut deviations = Vec::new();
        for node in self.case.nodes() {
            let found = self
                .describe(store, node)
                .map_err(|failure| failure.during(format_args!("describing /{node}")))?;
            deviations.extend(found.deviations.unwrap_or_default());
        }
        if self.strict { self.deviations(&deviations, deviates) } else { Ok(()) }
    }

    fn describe(&mut self, store: &Path, node: &str) -> Checked<Description> {
        let request = Request::Describe(self.place(store, node)).with(self.case.hints(node));
        let mut found: Description = self.adapter.require(&request)?;
        if self.case.described {
            self.ignore_additions(node, &mut found);
        }
        if let Some(array) = self.case.arrays.get(node) {
            self.member("data_type", array.data_type.as_ref(), found.data_type.as_ref())?;
            self.member("attributes", array.attributes.as_ref(), found.attributes.as_ref())?;
            self.member(
                "dimension_names",
                array.dimension_names.as_ref(),
                found.dimension_names.as_ref(),
            )?;
        } else {
            self.member(
                "attributes",
                self.case.groups[node].attributes.as_ref(),
                found.attributes.as_ref(),
            )?;
            if self.url.is_some() {
                // A web server has no listings.
                return Ok(found);
            }
            let children =
                found.children.as_ref().map(|names| names.iter().cloned().collect::<BTreeSet<_>>());
            self.member(
                "children",
                Some(&self.children(node)),
                children.map(Value::from_iter).as_ref(),
            )?;
        }
        Ok(found)
    }

    /// A writer may add attributes and nodes of its own to those of a description.
    fn ignore_additions(&self, node: &str, found: &mut Description) {
        let asked = match self.case.arrays.get(node) {
            Some(array) => &array.attributes,
            None => &self.case.groups[node].attributes,
        };
        if let (Some(asked), Some(Value::Object(attributes))) = (asked, &mut found.attributes) {
            attributes.retain(|name, _| asked.get(name).is_some());
        }
        if let (Value::Array(asked), Some(children)) = (self.children(node), &mut found.children) {
            children.retain(|name| asked.iter().any(|child| child == name));
        }
    }

    fn member(&self, name: &str, expected: Option<&Value>, found: Option<&Value>) -> Checked {
        let detail = match (expected, found) {
            (Some(expected), Some(found)) if !same(expected, found) => {
                format!("{name} is {found}, expected {expected}")
            }
            (Some(expected), None) if self.strict => {
                format!("{name} is not reported, expected {expected}")
            }
            _ => return Ok(()),
        };
        Err(Fault::WrongMetadata.because(detail))
    }

    /// The first step from a group to each node below it, so that implicit groups count.
    fn children(&self, group: &str) -> Value {
        let prefix = if group.is_empty() { String::new() } else { format!("{group}/") };
        let below = self
            .case
            .nodes()
            .into_iter()
            .filter_map(|node| node.strip_prefix(&prefix)?.split('/').next());
        below.filter(|name| !name.is_empty()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn deviations(&self, reported: &[String], deviates: bool) -> Checked {
        let detail = match (deviates, &self.case.rule) {
            (false, _) if !reported.is_empty() => {
                format!("a valid store is said to deviate: {reported:?}")
            }
            (true, _) if reported.is_empty() => "the deviation is not reported".into(),
            (true, Some(rule)) if !reported.contains(rule) => {
                format!("the deviations are {reported:?}, expected {rule:?}")
            }
            _ => return Ok(()),
        };
        Err(Fault::WrongReason.because(detail))
    }
}

/// Equality of JSON values, in which `1` and `1.0` are one number.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(name, a)| b.get(name).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}
