//! Data types, described for `zarrkit/_types.py`.

use serde_json::{Value, json};
use zarrkit::dtype::{Field, Kind, StoredType};
use zarrkit::{ByteOrder, DataType};

/// NumPy's spelling or the v3 name; `{"fields": [[name, type, shape], ..]}`; or `{"items": type}`.
pub(crate) fn describe(data_type: &DataType) -> Value {
    let field = |field: &Field| json!([field.name(), describe(field.data_type()), field.shape()]);
    match data_type.kind() {
        Kind::Struct(fields) => json!({"fields": fields.iter().map(field).collect::<Value>()}),
        Kind::List(item) => json!({"items": describe(item)}),
        Kind::Json => json!("json"),
        Kind::Object => json!("object"),
        Kind::Raw(size) => json!(format!("V{size}")),
        Kind::FixedBytes(_) | Kind::FixedUtf32(_) | Kind::DateTime(_) | Kind::TimeDelta(_) => {
            StoredType::new(data_type.clone(), ByteOrder::NATIVE)
                .to_v2()
                .expect("v2 has NumPy's types")
        }
        _ => json!(data_type.name()),
    }
}
