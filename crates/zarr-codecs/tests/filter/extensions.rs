//! The codecs of zarr-extensions: what they say when they refuse.

use serde_json::{Value, json};

use crate::harness::*;

fn rows<const N: usize>(table: Value) -> Vec<[Value; N]> {
    let rows: Vec<Vec<Value>> = serde_json::from_value(table).unwrap();
    rows.into_iter().map(|row| row.try_into().unwrap()).collect()
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    for [name, data_type, settings, value, words] in rows(json!([
        ["scale_offset", "uint8", {"offset": 2}, 1, "1 - 2"],
        ["scale_offset", "int4", {"offset": 1, "scale": 2}, 5, "4 * 2"],
        ["scale_offset", "float4_e2m1fn", {"scale": 2}, 4, "4.0 * 2.0"],
        ["cast_value", "float64", {"data_type": "int8"}, 127.5, "127.5 is out of the range of int8"],
    ])) {
        let element = |value| scalar(data_type.as_str().unwrap(), &value);
        let pipeline = v3(element(json!(2)), &[1], before_bytes(name.as_str().unwrap(), &settings));
        assert_fails(encode(&pipeline.unwrap(), element(value).bytes()), words.as_str().unwrap());
    }
    let codecs = before_bytes("scale_offset", &json!({"scale": -3}));
    let pipeline = v3(scalar("int8", &json!(0)), &[1], codecs).unwrap();
    assert_fails(decode(&pipeline, &[31]), "31 / -3");
}

#[test]
fn faulty_metadata_is_named() {
    for [name, data_type, fill, settings, words] in rows(json!([
        ["scale_offset", "float32", 0, {"scale": 0}, "scale other than zero"],
        ["scale_offset", "bool", false, {}, "bool"],
        ["scale_offset", "uint8", 0, {"offset": 1}, "fill_value"],
        ["cast_value", "float32", "NaN", {"data_type": "uint8"}, "fill_value"],
        ["cast_value", "float32", 0.5, {"data_type": "uint8"}, "0.5 comes back as 0.0"],
        ["cast_value", "int8", 0, {"data_type": "float32", "out_of_range": "wrap"}, "wrap"],
        ["cast_value", "int8", 0, {"data_type": "int16", "scalar_map": {"encode": [[1]]}}, "pair"],
        ["bitround", "float32", 0, {}, "keepbits"],
        ["reshape", "int8", 0, {"shape": [-1, -1]}, "only once"],
        ["reshape", "int8", 0, {"shape": [4, -1]}, "number of elements"],
        ["reshape", "int8", 0, {"shape": [[1], [0]]}, "increase"],
        ["reshape", "int8", 0, {"shape": [[2]]}, "lack"],
        ["reshape", "int8", 0, {"shape": [[1], 2]}, "around"],
    ])) {
        let codecs = before_bytes(name.as_str().unwrap(), &settings);
        let fill = scalar(data_type.as_str().unwrap(), &fill);
        assert_fails(v3(fill, &[2, 3], codecs), words.as_str().unwrap());
    }
}
