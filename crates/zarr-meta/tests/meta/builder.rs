use serde_json::json;
use zarr_dtype::DataType;
use zarr_fill::FillValue;
use zarr_meta::{
    ArrayMetadataBuilder,
    Format::{Draft, V2, V3},
};

use crate::*;

#[test]
fn version_3_is_written_in_full() {
    let array = ArrayMetadataBuilder::new(V3, &[10, 0], DataType::FLOAT32)
        .dimension_names([Some("x"), None])
        .build();
    let expected = json!({
        "zarr_format": 3, "node_type": "array", "shape": [10, 0], "data_type": "float32",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [10, 1]}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "fill_value": 0.0, "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        "attributes": {}, "dimension_names": ["x", null],
    });
    assert_eq!(array.unwrap().document().json().to_value(), expected);
}

#[test]
fn new_arrays_read_back_without_deviations() {
    let types = [
        DataType::BOOL,
        DataType::INT8,
        DataType::UINT64,
        DataType::FLOAT16,
        DataType::COMPLEX128,
        DataType::STRING,
        DataType::BYTES,
        DataType::raw(3).unwrap(),
        DataType::fixed_utf32(2).unwrap(),
    ];
    let objects = [DataType::JSON, DataType::list(DataType::INT32).unwrap()];
    for format in [V2, V3, Draft] {
        for data_type in types.iter().chain(objects.iter().filter(|_| format != V3)) {
            let (array, notes) = reopen(
                &ArrayMetadataBuilder::new(format, &[3], data_type.clone()).build().unwrap(),
            );
            assert_eq!((array.data_type(), notes), (data_type, vec![]), "{format}");
        }
    }
}

#[test]
fn a_subarray_folds_into_the_shape() {
    let array = ArrayMetadataBuilder::new(V2, &[100], DataType::FLOAT64)
        .subarray(&[2, 3])
        .chunk_shape(&[10])
        .build()
        .unwrap();
    assert_eq!(
        (array.shape(), array.grid().regular_shape().unwrap()),
        (&[100, 2, 3][..], &[10, 2, 3][..])
    );
}

#[test]
fn nothing_that_is_asked_for_is_dropped() {
    let start = |format| ArrayMetadataBuilder::new(format, &[4, 4], DataType::INT16);
    for (builder, cause) in [
        (start(V2).codecs([json!("bytes")]), "list of codecs"),
        (start(V3).compressor(Some(json!({"id": "zlib"}))), "compressor"),
        (start(V3).fortran_order(true), "Fortran"),
        (start(V2).chunks_per_shard(Some(&[1, 1])), "sharding"),
        (start(V2).rectilinear([[(2, 2)], [(4, 1)]]), "rectilinear"),
        (start(V2).dimension_names([Some("x"), None]), "only some"),
        (start(V2).dimension_names([Some("x")]), "each of 2"),
        (start(Draft).compressor(Some(json!({"id": "zfpy"}))), "zfpy"),
        (start(V3).chunk_shape(&[0, 4]), "chunk_shape/0"),
        (start(V3).fill_value(FillValue::zero(&DataType::INT8)), "int8"),
        (start(V3).attributes(json!(1)), "attributes"),
        (
            ArrayMetadataBuilder::new(V2, &[4], DataType::STRING)
                .filters([json!({"id": "vlen-bytes"})]),
            "would read as",
        ),
    ] {
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_change_of_format_moves_the_dimension_names() {
    let attributes = json!({"_ARRAY_DIMENSIONS": ["y", "x"], "units": "K"});
    let old = array(V2, json!({})).unwrap().0.with_attributes(attributes.clone()).unwrap();
    let new = old.to_builder().format(V3).build().unwrap();
    assert_eq!(
        (new.dimension_names(), new.fill_value()),
        (old.dimension_names(), old.fill_value())
    );
    assert_eq!(
        (new.attributes().to_value(), chunk_key(&new, &[1, 0])),
        (json!({"units": "K"}), "1.0".to_owned())
    );
    assert_eq!(new.to_builder().format(V2).build().unwrap().attributes().to_value(), attributes);
}
