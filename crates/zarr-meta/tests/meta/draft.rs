use serde_json::json;
use zarr_json::{Json, Report};
use zarr_meta::{Codecs, DraftEntryPoint, Format::Draft};

use crate::*;

fn sharding(counts: Value) -> Value {
    let extension = "https://purl.org/zarr/spec/storage_transformers/sharding/1.0";
    json!([{"extension": extension, "type": "indexed", "configuration": {"chunks_per_shard": counts}}])
}

#[test]
fn the_entry_point_is_told_from_a_node() {
    let protocol = "https://purl.org/zarr/spec/protocol/core/3.0";
    let json = Json::from(json!({
        "zarr_format": protocol, "metadata_encoding": protocol, "metadata_key_suffix": ".json", "extensions": [],
    }));
    assert_eq!(DraftEntryPoint::default().json(), &json);
    assert_eq!(Format::of_zarr_json(&json), Draft);
    assert_eq!(Format::of_zarr_json(&array_json(Format::V3, json!({})).into()), Format::V3);

    let check = |json| DraftEntryPoint::from_json(json, &mut Report::default());
    assert!(check(json.clone()).is_ok());
    for (name, value) in
        [("metadata_key_suffix", json!(".yaml")), ("extensions", json!([{"extension": "x"}]))]
    {
        assert!(check(json.with_member(name, value)).unwrap_err().to_string().contains(name));
    }
}

#[test]
fn codecs_lower_to_version_2_and_back() {
    let changes = json!({
        "compressor": {"codec": "https://purl.org/zarr/spec/codec/gzip/1.0", "configuration": {"level": 5}},
        "attributes": {"filters": [{"id": "delta", "dtype": "<i2"}], "units": "K"},
        "storage_transformers": sharding(json!([2, 1])),
        "chunk_memory_layout": "F",
    });
    let (array, notes) = array(Draft, changes.clone()).unwrap();
    let Codecs::V2(codecs) = array.codecs() else { panic!("version 3 codecs") };
    let chain: Vec<_> = codecs.chain().iter().map(Json::to_value).collect();
    assert_eq!(chain, [json!({"id": "delta", "dtype": "<i2"}), json!({"id": "gzip", "level": 5})]);
    assert!(notes.is_empty() && codecs.is_fortran_order());
    assert_eq!(
        (codecs.chunks_per_shard(), array.grid().regular_shape()),
        (Some(&[2, 1][..]), Some(&[8, 3][..]))
    );
    assert_eq!(array.attributes().to_value(), json!({"units": "K"}));
    assert_eq!(
        array.to_builder().build().unwrap().document().json().to_value(),
        array_json(Draft, changes)
    );
    assert_eq!(reopen(&array.with_shape(&[30, 6]).unwrap()).0.grid().cell_counts(), [4, 2]);

    let cleared = array.with_attributes(json!({})).unwrap();
    let stored = cleared.document().json().get("attributes").unwrap().to_value();
    assert_eq!(stored, json!({"filters": [{"id": "delta", "dtype": "<i2"}]}));
    assert!(array.with_attributes(json!({"filters": []})).is_err());
}
