//! A difference as JSON, which `docs/tool.md` sets out. Members may be added, never changed.

use serde::Serialize;
use zarr_array::{Error, Value};
use zarr_json::{Json, Limits, Report};
use zarr_meta::NodePath;

use super::{Difference, ElementDifference};

impl Difference {
    /// The object that `zarrkit diff --json` prints for this difference, found at `path`.
    pub fn to_json(&self, path: &NodePath) -> Json {
        let side = |name| ("side", json(name));
        let unreadable = |name, error: &Error| vec![side(name), ("error", json(error.to_string()))];
        let (kind, details) = match self {
            Self::OnlyLeft => ("only", vec![side("left")]),
            Self::OnlyRight => ("only", vec![side("right")]),
            Self::LeftUnreadable(error) => ("unreadable", unreadable("left", error)),
            Self::RightUnreadable(error) => ("unreadable", unreadable("right", error)),
            Self::Metadata(item) => {
                let mut members = vec![("pointer", json(item.pointer()))];
                members.extend(item.left().map(|value| ("left", value.clone())));
                members.extend(item.right().map(|value| ("right", value.clone())));
                ("metadata", members)
            }
            Self::Values(values) => {
                let members = vec![
                    ("count", json(values.count())),
                    ("total", json(values.total())),
                    ("first", Json::array(values.first().iter().map(element))),
                    ("largest", values.largest().map_or_else(|| json(()), element)),
                ];
                ("values", members)
            }
            Self::File(offset) => ("file", vec![("offset", json(offset))]),
        };
        Json::object(
            [("path", json(path.as_str())), ("kind", json(kind))].into_iter().chain(details),
        )
    }
}

fn element(element: &ElementDifference) -> Json {
    Json::object([
        ("index", json(element.index())),
        ("left", value(element.left())),
        ("right", value(element.right())),
        ("distance", element.distance().as_ref().map_or_else(|| json(()), value)),
    ])
}

fn json(plain: impl Serialize) -> Json {
    Json::serialize(&plain).expect("strings and numbers are JSON")
}

/// A value that is nested too deeply to parse is given as a string.
fn value(value: &Value) -> Json {
    let text = value.json().to_string();
    let parsed = Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default());
    parsed.unwrap_or_else(|_| json(text))
}
