//! Attributes that hold `NaN` or `Infinity`, which Python writes bare although JSON has neither.
//!
//! Their conforming form is a string, but a program then reads `valid_range: [0, Infinity]` as a
//! number and a word. So a change of format leaves them numbers.

use zarr_json::{Json, Limits, Report};
use zarr_meta::{Format, NodeDocument};

use crate::Result;

/// The `group` in `format`, without consolidated metadata, and with its non-finite numbers kept.
pub fn group_in(format: Format, group: &NodeDocument) -> Result<NodeDocument> {
    let converted = group.group(&mut Report::default())?.to_conforming(format)?;
    let attributes = keep_non_finite(converted.attributes(), group.attributes());
    if &attributes == converted.attributes() {
        return Ok(converted.document().clone());
    }
    Ok(converted.document().with_attributes(attributes)?)
}

/// The `conforming` attributes, with the non-finite numbers of `source` as numbers again.
///
/// An infinity becomes `1e999`, which is JSON and rounds to it. `NaN` has no such spelling.
pub fn keep_non_finite(conforming: &Json, source: &Json) -> Json {
    let spell = |number: f64| {
        let text = match number {
            f64::INFINITY => "1e999",
            f64::NEG_INFINITY => "-1e999",
            _ => "NaN",
        };
        Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default())
            .expect("it is a number")
    };
    let kept = non_finite_attributes(source)
        .filter(|(name, value)| conforming.get(name) == Some(value.to_conforming()))
        .map(|(name, value)| (name, Some(replace(&value, &spell))));
    conforming.with_members(kept)
}

/// `json` with each non-finite number as the string `"NaN"`, `"Infinity"` or `"-Infinity"`.
pub fn quote_non_finite(json: &Json) -> Json {
    let spell = |number: f64| {
        Json::from(serde_json::Value::from(match number {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ => "NaN",
        }))
    };
    replace(json, &spell)
}

/// The attributes that have a non-finite number in them, at any depth.
pub fn non_finite_attributes(attributes: &Json) -> impl Iterator<Item = (String, Json)> {
    attributes.as_members().into_iter().flatten().filter(|(_, value)| has_non_finite(value))
}

fn non_finite(json: &Json) -> Option<f64> {
    // A long integer is exact in Python, however far past the floats it is.
    let text = json.as_number().filter(|text| text.contains(char::is_alphabetic))?;
    text.parse().ok().filter(|number: &f64| !number.is_finite())
}

fn has_non_finite(json: &Json) -> bool {
    non_finite(json).is_some()
        || json.as_items().iter().flatten().any(has_non_finite)
        || json.as_members().iter().flatten().any(|(_, value)| has_non_finite(value))
}

fn replace(json: &Json, spell: &impl Fn(f64) -> Json) -> Json {
    if !has_non_finite(json) {
        json.to_conforming()
    } else if let Some(items) = json.as_items() {
        Json::array(items.iter().map(|item| replace(item, spell)))
    } else if let Some(members) = json.as_members() {
        Json::object(members.into_iter().map(|(name, value)| (name, replace(&value, spell))))
    } else {
        spell(non_finite(json).unwrap_or(f64::NAN))
    }
}
