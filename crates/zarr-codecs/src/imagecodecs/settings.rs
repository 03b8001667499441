//! Reading imagecodecs' settings, and spelling them for either format.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};
use zarr_json::{Error, Result};

use crate::{Setup, rules};

/// Accepts settings that have no bearing on decoding, whatever their values.
pub(super) fn ignore(setup: &mut Setup<'_>, names: &[&str]) {
    for name in names {
        setup.setting(name);
    }
}

/// A number that guides the encoder. imagecodecs takes the nearest that it can use.
pub(super) fn hint(setup: &mut Setup<'_>, name: &str, range: RangeInclusive<i32>) -> Option<i32> {
    let number: f64 = setup.setting(name)?.as_number()?.parse().ok()?;
    Some((number as i32).clamp(*range.start(), *range.end()))
}

/// A boolean, which Python also takes as 0 or 1.
pub(super) fn flag(setup: &mut Setup<'_>, name: &str) -> Result<Option<bool>> {
    match setup.setting(name).as_ref().and_then(|json| json.as_number()) {
        Some("0") => Ok(Some(false)),
        Some("1") => Ok(Some(true)),
        _ => setup.boolean(name),
    }
}

/// A member of an enumeration, in lower case. Older versions store its number, not its name.
pub(super) fn member(setup: &mut Setup<'_>, name: &str) -> Option<String> {
    let json = setup.setting(name)?;
    Some(json.as_str().unwrap_or(json.text()).to_ascii_lowercase())
}

/// The error for settings that are not decoded here. `what` follows the word "with".
pub(super) fn unsupported(setup: &Setup<'_>, what: impl Display) -> Error {
    setup.refuse(&rules::SETTING_UNSUPPORTED, format_args!("is unsupported with {what}"))
}

/// The settings that are not null, without those in `omitted`.
fn given(setup: &Setup<'_>, omitted: &[&str]) -> Map<String, Value> {
    let settings = setup.codec.settings().into_iter();
    let kept = settings.filter(|(name, json)| !json.is_null() && !omitted.contains(&name.as_str()));
    kept.map(|(name, json)| (name, json.to_value())).collect()
}

fn id<'a>(setup: &'a Setup<'_>) -> &'a str {
    setup.name().trim_start_matches("numcodecs.")
}

pub(super) fn to_v2(setup: &Setup<'_>) -> Value {
    let mut settings = given(setup, &[]);
    settings.insert("id".into(), id(setup).into());
    settings.into()
}

/// In v3 a codec is told of the chunk, so v2's settings that describe it go. Any that v3 metadata
/// has all the same are followed, and so stay.
pub(super) fn to_v3(setup: &Setup<'_>) -> Value {
    let of_chunk = ["dtype", "itemsize", "shape", "squeeze"];
    match given(setup, if setup.array().is_ok() { &[] } else { &of_chunk }) {
        settings if settings.is_empty() => json!({"name": id(setup)}),
        settings => json!({"name": id(setup), "configuration": settings}),
    }
}
