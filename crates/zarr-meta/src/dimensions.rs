//! [Dimension names](https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#dimension-names),
//! and the attribute in which xarray keeps them for earlier formats.

use std::collections::HashSet;

use zarr_json::{Json, Report, Result, collect_all, quote};

use crate::{members, rules};

pub(crate) const ATTRIBUTE: &str = "_ARRAY_DIMENSIONS";

pub(crate) type Names = Vec<Option<String>>;

pub(crate) fn from_v3(
    document: &Json,
    rank: Option<usize>,
    report: &mut Report,
) -> Result<Option<Names>> {
    let Some(json) = members::optional(document, "dimension_names", report) else {
        return Ok(None);
    };
    let items = members::per_axis(&json, rank, &rules::DIMENSION_NAMES)?;
    let mut seen = HashSet::new();
    let names = collect_all(items.iter().map(|item| match item.as_str() {
        Some(name) => {
            if !name.is_empty() && !seen.insert(name) {
                let message = format!("two dimensions are called {}", quote(name));
                report.note(item.diagnose(&rules::DIMENSION_NAME_REPEATED, message));
            }
            Ok(Some(name.to_owned()))
        }
        None if item.is_null() => Ok(None),
        None => {
            let message = format!("expected a string or null, found {}", item.describe());
            Err(item.diagnose(&rules::DIMENSION_NAMES, message).into())
        }
    }))?;
    Ok(Some(names))
}

/// Attributes may hold anything, so one that does not fit only leaves the dimensions unnamed.
pub(crate) fn from_attributes(
    attributes: &Json,
    rank: usize,
    report: &mut Report,
) -> Option<Names> {
    let json = attributes.get(ATTRIBUTE)?;
    let names = json.deserialize::<Vec<String>>().ok().filter(|names| names.len() == rank);
    if names.is_none() {
        let message = format!("{} does not name each of {rank} dimensions", json.describe());
        report.note(json.diagnose(&rules::ARRAY_DIMENSIONS_ATTRIBUTE, message));
    }
    Some(names?.into_iter().map(Some).collect())
}
