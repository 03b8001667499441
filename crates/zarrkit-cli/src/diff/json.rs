//! The JSON of `diff`, which `docs/tool.md` sets out. Members may be added, never changed.

use zarrkit::json::Json;
use zarrkit::{Difference, ElementDifference, Error, NodePath};

use crate::print::{to_json, value_to_json};

pub(super) fn document(differences: &[(NodePath, Difference)]) -> Json {
    let list = Json::array(differences.iter().map(|(path, it)| difference(path, it)));
    Json::object([("same", to_json(differences.is_empty())), ("differences", list)])
}

fn difference(path: &NodePath, difference: &Difference) -> Json {
    let side = |name| ("side", to_json(name));
    let unreadable = |name, error: &Error| vec![side(name), ("error", to_json(error.to_string()))];
    let (kind, details) = match difference {
        Difference::OnlyLeft => ("only", vec![side("left")]),
        Difference::OnlyRight => ("only", vec![side("right")]),
        Difference::LeftUnreadable(error) => ("unreadable", unreadable("left", error)),
        Difference::RightUnreadable(error) => ("unreadable", unreadable("right", error)),
        Difference::Metadata(item) => {
            let mut members = vec![("pointer", to_json(item.pointer()))];
            members.extend(item.left().map(|value| ("left", value.clone())));
            members.extend(item.right().map(|value| ("right", value.clone())));
            ("metadata", members)
        }
        Difference::Values(values) => {
            let members = vec![
                ("count", to_json(values.count())),
                ("total", to_json(values.total())),
                ("first", Json::array(values.first().iter().map(element))),
                ("largest", values.largest().map_or_else(|| to_json(()), element)),
            ];
            ("values", members)
        }
        _ => ("other", Vec::new()),
    };
    Json::object(
        [("path", to_json(path.as_str())), ("kind", to_json(kind))].into_iter().chain(details),
    )
}

fn element(element: &ElementDifference) -> Json {
    Json::object([
        ("index", to_json(element.index())),
        ("left", value_to_json(element.left())),
        ("right", value_to_json(element.right())),
        ("distance", element.distance().as_ref().map_or_else(|| to_json(()), value_to_json)),
    ])
}
