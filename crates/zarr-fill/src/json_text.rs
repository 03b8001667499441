//! The elements of v2 object arrays that hold any JSON value.

use serde_json::{Number, Value};
use zarr_json::Json;

/// Compact text with members sorted by name. Integers of any size and bare NaN stay as they are.
pub(crate) fn compact(json: &Json) -> String {
    if let Some(items) = json.as_items() {
        return format!("[{}]", items.iter().map(compact).collect::<Vec<_>>().join(","));
    }
    if let Some(mut members) = json.as_members() {
        members.sort_by(|(left, _), (right, _)| left.cmp(right));
        let member = |(name, value)| format!("{}:{}", Value::String(name), compact(&value));
        return format!("{{{}}}", members.into_iter().map(member).collect::<Vec<_>>().join(","));
    }
    match json.as_number() {
        Some(text) if text.contains(['.', 'e', 'E']) => {
            text.parse::<Number>().map_or_else(|_| text.to_owned(), |number| number.to_string())
        }
        Some(text) => text.to_owned(),
        None => json.to_value().to_string(),
    }
}
