//! One description of a node, whatever its format.

use serde_json::{Value as JsonValue, json};
use zarr_array::Value;
use zarr_json::{Extension, Json, Limits, Report};
use zarr_meta::{ArrayMetadata, Codecs};

use super::NodeInfo;

impl NodeInfo {
    /// The node's metadata as a JSON object, in the same terms for every format.
    ///
    /// It always has `node_type`, `zarr_format` and `attributes`. An array also has `shape`,
    /// `dimension_names`, `data_type`, `fill_value`, `chunk_shape`, `shard_shape`, `chunk_grid`,
    /// `codecs`, `stored_type` and `order`. Whatever is unknown or does not apply is `null`.
    pub fn to_json(&self) -> Json {
        let document = self.node().map(|node| node.document());
        let mut members = vec![
            ("node_type", document.map(|it| json!(it.kind().to_string()).into())),
            ("zarr_format", document.map(|it| json!(it.format().to_string()).into())),
        ];
        if self.node().is_some_and(|node| node.is_array()) {
            members.extend(self.describe_array());
        }
        members.push(("attributes", document.map(|it| it.attributes().clone())));
        let or_null = |value: Option<Json>| value.unwrap_or_else(|| JsonValue::Null.into());
        Json::object(members.into_iter().map(|(name, value)| (name, or_null(value))))
    }

    fn describe_array(&self) -> [(&'static str, Option<Json>); 10] {
        let metadata = self.metadata();
        let member =
            |value: &dyn Fn(&ArrayMetadata) -> JsonValue| metadata.map(value).map(Json::from);
        let inner = self.array().and_then(|array| array.inner_chunk_shape());
        let v2 = metadata.and_then(|metadata| match metadata.codecs() {
            Codecs::V2(codecs) => Some(codecs),
            _ => None,
        });
        [
            ("shape", member(&|it| json!(it.shape()))),
            ("dimension_names", member(&|it| json!(it.dimension_names()))),
            ("data_type", member(&|it| json!(it.data_type().to_string()))),
            ("fill_value", self.fill_value().and_then(to_json)),
            ("chunk_shape", member(&|it| json!(inner.as_deref().or(it.grid().regular_shape())))),
            ("shard_shape", member(&|it| json!(inner.as_ref().and(it.grid().regular_shape())))),
            ("chunk_grid", member(&|it| it.grid().to_v3())),
            ("codecs", metadata.and_then(codecs)),
            ("stored_type", v2.and_then(|v2| v2.stored_type().to_v2().ok()).map(Json::from)),
            ("order", v2.map(|v2| json!(if v2.is_fortran_order() { "F" } else { "C" }).into())),
        ]
    }
}

fn to_json(value: Value) -> Option<Json> {
    let text = value.json().to_string();
    Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default()).ok()
}

/// The codecs as the metadata names them, known or not, each in the form of version 3.
fn codecs(metadata: &ArrayMetadata) -> Option<Json> {
    let codecs: Vec<_> = match metadata.codecs() {
        Codecs::V3(list) => list.as_items()?.iter().map(Extension::from_v3).collect(),
        Codecs::V2(codecs) => codecs.chain().iter().map(Extension::from_v2).collect(),
        _ => return None,
    };
    let spelled = codecs.into_iter().map(|codec| {
        let codec = codec.ok()?;
        let (name, settings) = (json!(codec.name()).into(), Json::object(codec.settings()));
        Some(Json::object([("name", name), ("configuration", settings)]))
    });
    spelled.collect::<Option<Vec<_>>>().map(Json::array)
}
