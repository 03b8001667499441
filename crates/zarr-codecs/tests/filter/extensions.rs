//! The codecs of zarr-extensions, on values worked from their specifications.

use serde_json::{Value, json};

use crate::harness::*;

/// Takes a chunk of several blocks through a codec, with `value` as every element. A `result`
/// of `{"error": words}` expects a failure.
#[track_caller]
fn check(
    name: &str,
    settings: &Value,
    types: [&str; 2],
    encodes: bool,
    value: Value,
    result: Value,
) {
    const COUNT: usize = 1300;
    let fill = scalar(types[0], &json!(2));
    let pipeline = v3(fill, &[COUNT as u64], before_bytes(name, settings)).unwrap();
    let (from, to) = if encodes { (types[0], types[1]) } else { (types[1], types[0]) };
    let input = scalar(from, &value).bytes().repeat(COUNT);
    let outcome = if encodes { encode(&pipeline, &input) } else { decode(&pipeline, &input) };
    match result["error"].as_str() {
        Some(words) => assert_fails(outcome, words),
        None => {
            let expected = scalar(to, &result).bytes().repeat(COUNT);
            assert!(
                outcome == Ok(expected),
                "{settings} on {value} of {from}: {:?}",
                outcome.err()
            );
        }
    }
}

fn rows<const N: usize>(table: Value) -> Vec<[Value; N]> {
    let rows: Vec<Vec<Value>> = serde_json::from_value(table).unwrap();
    rows.into_iter().map(|row| row.try_into().unwrap()).collect()
}

#[test]
fn scale_offset_works_in_the_arrays_type() {
    for [data_type, offset, scale, way, value, result] in rows(json!([
        ["int16", 100, -3, "encode", 90, 30],
        ["int16", 100, -3, "decode", 30, 90],
        ["int16", 100, -3, "decode", 31, {"error": "31 / -3"}],
        ["int8", 0, -1, "decode", -128, {"error": "-128 / -1"}],
        ["uint8", 2, 1, "encode", 1, {"error": "1 - 2"}],
        ["int64", 0, 2, "encode", i64::MAX, {"error": "int64"}],
        ["uint64", 1, 2, "decode", u64::MAX - 1, 1_u64 << 63],
        ["int4", 1, -2, "encode", 5, -8],
        ["int4", 1, 2, "encode", 5, {"error": "4 * 2"}],
        ["float32", -1, 3, "encode", 16_777_216, 50_331_648],
        ["float32", 0, 10, "encode", 3e38, {"error": "float32"}],
        ["float64", 1, 10, "decode", "-Infinity", "-Infinity"],
        ["float16", -1, 1, "encode", 2048, 2048],
        ["float4_e2m1fn", 0.5, 2, "encode", 3, 4],
        ["float4_e2m1fn", 0, 2, "encode", 4, {"error": "4.0 * 2.0"}],
    ])) {
        let (settings, name) =
            (json!({"offset": offset, "scale": scale}), data_type.as_str().unwrap());
        check("scale_offset", &settings, [name; 2], way == "encode", value, result);
    }
}

#[test]
fn cast_value_rounds_in_every_mode() {
    let modes =
        ["nearest-even", "towards-zero", "towards-positive", "towards-negative", "nearest-away"];
    let (low, high) = (1_u64 << 60, (1_u64 << 60) + (1 << 37));
    for [from, to, value, results] in rows(json!([
        ["float64", "int8", 2.5, [2, 2, 3, 2, 3]],
        ["float32", "int4", -2.5, [-2, -2, -2, -3, -3]],
        [
            "float64",
            "float32",
            16_777_217,
            [16_777_216, 16_777_216, 16_777_218, 16_777_216, 16_777_218]
        ],
        // Just past a tie, by less than float64 can tell.
        ["uint64", "float32", low + (1 << 36) + 1, [high, low, high, low, high]],
    ])) {
        for (at, mode) in modes.iter().enumerate() {
            let settings = json!({"data_type": to, "rounding": mode});
            let types = [&from, &to].map(|name| name.as_str().unwrap());
            check("cast_value", &settings, types, true, value.clone(), results[at].clone());
        }
    }
}

#[test]
fn cast_value_applies_its_range_rule_and_map() {
    let map = json!({"encode": [["NaN", 7], [7, 9], [7, 8]], "decode": [[7, "NaN"]]});
    for [from, mut settings, to, way, value, result] in rows(json!([
        ["float64", {}, "int8", "encode", 127.5, {"error": "127.5 is out of the range of int8"}],
        ["float64", {"out_of_range": "clamp"}, "int8", "encode", 128, 127],
        ["float64", {"out_of_range": "wrap"}, "int8", "encode", 128, -128],
        ["float64", {"out_of_range": "wrap"}, "int64", "encode", 1e300, 0],
        ["int32", {"out_of_range": "wrap"}, "int16", "encode", -32769, 32767],
        ["float64", {"out_of_range": "clamp"}, "int8", "encode", "Infinity", {"error": "inf"}],
        ["float64", {"out_of_range": "clamp"}, "float32", "encode", -1e300, "-Infinity"],
        ["float64", {"out_of_range": "clamp"}, "float4_e2m1fn", "encode", 99, 6],
        ["float64", {}, "float16", "encode", -0.0, -0.0],
        ["uint64", {}, "int64", "encode", i64::MAX, i64::MAX],
        ["uint8", {}, "int16", "decode", 256, {"error": "uint8"}],
        ["float32", {"scalar_map": map}, "uint8", "encode", "0xffc00001", 7],
        ["float32", {"scalar_map": map}, "uint8", "encode", 7, 9],
        ["float32", {"scalar_map": map}, "uint8", "decode", 7, "NaN"],
    ])) {
        settings["data_type"] = to.clone();
        let types = [&from, &to].map(|name| name.as_str().unwrap());
        check("cast_value", &settings, types, way == "encode", value, result);
    }
}

#[test]
fn bitround_keeps_leading_bits() {
    for [data_type, value, result] in rows(json!([
        ["float32", 1234.5, 1280],
        ["float32", "0x7fffffff", "0x7fffffff"],
        ["complex64", [1.2, 12.3], [1.25, 12]],
        ["bfloat16", 123, 120],
        ["uint8", 11, 12],
        ["uint8", 208, 192],
        ["uint8", 209, 224],
        ["uint8", 255, 224],
        ["uint64", u64::MAX, 7_u64 << 61],
        ["int8", 127, 112],
        ["int8", -11, -12],
        ["int64", i64::MIN, i64::MIN],
    ])) {
        let name = data_type.as_str().unwrap();
        check("bitround", &json!({"keepbits": 3}), [name; 2], true, value, result);
    }
}

#[test]
fn reshape_gives_the_next_codec_its_shape() {
    for shape in [json!([[0, 1], [2]]), json!([-1, 3]), json!([2, [2]])] {
        let codecs = json!([
            {"name": "reshape", "configuration": {"shape": shape}},
            {"name": "transpose", "configuration": {"order": [1, 0]}},
            "bytes",
        ]);
        let pipeline = v3(scalar("uint8", &json!(0)), &[1, 2, 3], codecs).unwrap();
        assert_eq!(encode(&pipeline, &[1, 2, 3, 4, 5, 6]).unwrap(), [1, 4, 2, 5, 3, 6]);
        assert_eq!(decode(&pipeline, &[1, 4, 2, 5, 3, 6]).unwrap(), [1, 2, 3, 4, 5, 6]);
    }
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
