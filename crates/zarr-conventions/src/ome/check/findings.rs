//! Gathering what is wrong, and the checks that several parts share.

use std::collections::HashSet;
use std::hash::Hash;

use zarr_json::{Diagnostic, Json, Result, Rule, quote};

use crate::ome::group::{Group, is_image};
use crate::ome::metadata::{NAMESPACE, Version, optional, text};
use crate::ome::rules;

#[derive(Default)]
pub(super) struct Findings(Vec<Diagnostic>);

impl Findings {
    pub(super) fn take(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.0)
    }

    pub(super) fn note(&mut self, rule: &'static Rule, at: &Json, message: impl Into<String>) {
        self.0.push(at.diagnose(rule, message));
    }

    /// The value, or else nothing and the error as a breach of `rule`.
    pub(super) fn keep<T>(&mut self, rule: &'static Rule, result: Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        self.0.extend(error.diagnostics().iter().map(|it| it.restated(rule, it.message())));
        None
    }

    /// Notes that the value `at` fault is not what was `wanted`.
    pub(super) fn expected(&mut self, rule: &'static Rule, at: &Json, wanted: &str) {
        self.note(rule, at, format!("expected {wanted}, found {}", at.describe()));
    }

    /// Reads the member `name`, if `object` has it.
    pub(super) fn optional<T>(
        &mut self,
        rule: &'static Rule,
        object: &Json,
        name: &str,
        read: impl FnOnce(&Json) -> Result<T>,
    ) -> Option<T> {
        self.keep(rule, read(&optional(object, name)?))
    }

    /// Notes that there are no rules for this `version`.
    pub(super) fn unchecked(&mut self, version: &Json) -> Option<Version> {
        let message = format!("OME-Zarr {} is not checked", version.describe());
        self.note(&rules::NOT_CHECKED, version, message);
        None
    }

    /// The items of a `list` that must have some.
    pub(super) fn items(&mut self, rule: &'static Rule, list: Result<Json>) -> Vec<Json> {
        let Some(list) = self.keep(rule, list) else { return Vec::new() };
        let items = self.keep(rule, list.items());
        if items.as_ref().is_some_and(Vec::is_empty) {
            self.note(rule, &list, "the list is empty");
        }
        items.unwrap_or_default()
    }

    /// The member `name`, which must be a string, and its text.
    pub(super) fn string(
        &mut self,
        rule: &'static Rule,
        object: &Json,
        name: &str,
    ) -> Option<(Json, String)> {
        let member = self.keep(rule, object.required(name))?;
        let text = self.keep(rule, member.string())?.to_owned();
        Some((member, text))
    }

    /// Checks that those of these members which `object` has are strings.
    pub(super) fn strings(&mut self, rule: &'static Rule, object: &Json, names: &[&str]) {
        for member in names.iter().filter_map(|name| optional(object, name)) {
            self.keep(rule, member.string());
        }
    }

    /// Notes a `value` that has been `seen` before.
    pub(super) fn unique<T: Hash + Eq>(
        &mut self,
        rule: &'static Rule,
        at: &Json,
        value: T,
        seen: &mut HashSet<T>,
    ) {
        if !seen.insert(value) {
            self.note(rule, at, format!("{} is given twice", at.describe()));
        }
    }

    /// The attributes of the image at `path`, which `group` lists `at` this value.
    pub(super) fn listed_image(
        &mut self,
        group: &Group<'_>,
        at: &Json,
        path: &str,
    ) -> Option<Json> {
        let image = group.group(path).filter(is_image);
        match &image {
            Some(image) => self.same_version(group, at, image),
            None => {
                self.note(&rules::NODE_MISSING, at, format!("there is no image at {}", quote(path)))
            }
        }
        image
    }

    /// Checks that the group which is listed `at` this value has the version of the one that lists it.
    pub(super) fn same_version(&mut self, group: &Group<'_>, at: &Json, listed: &Json) {
        let version = |attributes: &Json| text(&attributes.get(NAMESPACE)?, "version");
        if let Some((own, other)) = version(&group.attributes).zip(version(listed))
            && Version::parse(&own) != Version::parse(&other)
        {
            let message =
                format!("that group is of version {}, and this of {}", quote(&other), quote(&own));
            self.note(&rules::VERSION, at, message);
        }
    }
}

/// A whole number of at least `least`. JSON makes no difference between `1` and `1.0`.
pub(super) fn integer(json: &Json, least: i128) -> Result<i128> {
    let whole = json.as_number().map(|text| text.strip_suffix(".0").unwrap_or(text));
    whole.and_then(|text| text.parse().ok()).filter(|&value| value >= least).ok_or_else(|| {
        match least {
            i128::MIN => json.expected("an integer"),
            _ => json.expected(&format!("an integer of at least {least}")),
        }
    })
}
