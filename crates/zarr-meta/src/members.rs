//! Readers for the kinds of member that every format has.

use zarr_json::{Extension, Json, Limits, Report, Result, Rule, collect_all, quote};

use crate::rules;

/// The attribute that holds a draft array's filters.
pub(crate) const DRAFT_FILTERS: &str = "filters";

/// Reads the required member `name`.
pub(crate) fn read<T>(
    object: &Json,
    name: &str,
    reader: impl FnOnce(&Json) -> Result<T>,
) -> Result<T> {
    reader(&object.required(name)?)
}

/// An optional member. Writers that have no notion of absence give null instead.
pub(crate) fn optional(object: &Json, name: &str, report: &mut Report) -> Option<Json> {
    let member = object.get(name)?;
    if member.is_null() {
        report.note(member.diagnose(&rules::NULL_MEMBER, "null is read as if it were absent"));
        return None;
    }
    Some(member)
}

/// Looks a string up in `choices`.
pub(crate) fn one_of<T: Copy>(
    json: &Json,
    rule: &'static Rule,
    choices: &[(&str, T)],
) -> Result<T> {
    let choice = choices.iter().find(|(name, _)| json.as_str() == Some(name));
    choice.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| quote(name)).collect();
        let message = format!("expected {}, found {}", names.join(" or "), json.describe());
        json.diagnose(rule, message).into()
    })
}

pub(crate) fn zarr_format(document: &Json, expected: i64, report: &mut Report) -> Result<()> {
    let version = document.required("zarr_format")?;
    if version.lenient_integer::<i64>(report).is_ok_and(|version| version == expected) {
        return Ok(());
    }
    let message = format!("expected the format version {expected}, found {}", version.describe());
    Err(version.diagnose(&rules::ZARR_FORMAT, message).into())
}

/// An integer of at least `least`.
pub(crate) fn length(
    json: &Json,
    least: u64,
    rule: &'static Rule,
    report: &mut Report,
) -> Result<u64> {
    json.lenient_integer(report).ok().filter(|&length| length >= least).ok_or_else(|| {
        let message =
            format!("expected an integer from {least} to 2^64 - 1, found {}", json.describe());
        json.diagnose(rule, message).into()
    })
}

pub(crate) fn shape(document: &Json, limits: &Limits, report: &mut Report) -> Result<Vec<u64>> {
    let json = document.required("shape")?;
    let lengths = json.as_items().ok_or_else(|| {
        let message = format!("expected a list of lengths, found {}", json.describe());
        json.diagnose(&rules::SHAPE, message)
    })?;
    let (rank, limit) = (lengths.len(), limits.rank());
    if rank > limit {
        let message = format!("{rank} dimensions are past the rank limit of {limit}");
        return Err(json.diagnose(&zarr_json::rules::LIMIT_EXCEEDED, message).into());
    }
    collect_all(lengths.iter().map(|json| length(json, 0, &rules::SHAPE, report)))
}

/// The items of a list that has one for each dimension. `rank` is `None` if the shape is unreadable.
pub(crate) fn per_axis(json: &Json, rank: Option<usize>, rule: &'static Rule) -> Result<Vec<Json>> {
    let items = json.items()?;
    match rank {
        Some(rank) if rank != items.len() => {
            let message =
                format!("expected one entry for each of {rank} dimensions, found {}", items.len());
            Err(json.diagnose(rule, message).into())
        }
        _ => Ok(items),
    }
}

/// The members of `document` that are not in `known`.
pub(crate) fn unknown(document: &Json, known: &[&str]) -> Vec<(String, Json)> {
    let mut members = document.as_members().unwrap_or_default();
    members.retain(|(name, _)| !known.contains(&name.as_str()));
    members
}

/// Refuses each unknown member that [must be understood](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#must-understand).
pub(crate) fn all_understood(document: &Json, known: &[&str], report: &mut Report) -> Result<()> {
    let check = |(name, value): (String, Json)| {
        skip(&value, &format!("member {}", quote(&name)), &rules::MUST_UNDERSTAND, report)
    };
    collect_all(unknown(document, known).into_iter().map(check)).map(drop)
}

/// Passes over something unknown if it is marked as ignorable, and refuses it under `rule` if not.
pub(crate) fn skip(
    json: &Json,
    what: &str,
    rule: &'static Rule,
    report: &mut Report,
) -> Result<()> {
    if json.get("must_understand").and_then(|flag| flag.as_bool()) != Some(false) {
        let message = format!("unknown {what}, which a reader must understand");
        return Err(json.diagnose(rule, message).into());
    }
    report.note(json.diagnose(&rules::IGNORED_EXTENSION, format!("unknown {what} is ignored")));
    Ok(())
}

/// Notes `"must_understand": false` on an extension without which no chunk can be found.
pub(crate) fn note_if_ignorable(extension: &Extension, report: &mut Report) {
    if !extension.must_understand() {
        let message = "must_understand cannot be false here";
        report.note(extension.json().diagnose(&rules::ALWAYS_UNDERSTOOD, message));
    }
}

/// Refuses a member that is given twice in different ways, where the choice could change the data.
pub(crate) fn unambiguous(document: &Json) -> Result<()> {
    let structural = unknown(document, &["attributes", "consolidated_metadata"]);
    collect_all(structural.iter().map(|(_, value)| value.unambiguous())).map(drop)
}

pub(crate) fn empty_object() -> Json {
    serde_json::json!({}).into()
}

pub(crate) fn to_json(value: impl Into<serde_json::Value>) -> Json {
    value.into().into()
}

pub(crate) fn draft_filters(array: &Json) -> Option<Json> {
    array.get("attributes")?.get(DRAFT_FILTERS).filter(|filters| !filters.is_null())
}
