//! numcodecs' filters, where they differ from numcodecs or have a choice.

use serde_json::json;

use crate::harness::*;

#[test]
fn what_numpy_would_garble_is_an_error() {
    let packed = json!({"id": "fixedscaleoffset", "offset": 0, "scale": 10, "astype": "|u1"});
    for (dtype, values, filter, words) in [
        ("f4", json!([1, "NaN"]), packed.clone(), "NaN is out of the range of uint8"),
        ("f4", json!([1, 26]), packed, "260.0 is out of the range of uint8"),
        ("i8", json!([1, 300]), json!({"id": "delta", "astype": "|i1"}), "step of 299"),
        ("f8", json!(["NaN", 2]), json!({"id": "delta"}), "2 would be lost after NaN"),
        ("f2", json!(["Infinity", "Infinity"]), json!({"id": "delta"}), "inf would be lost"),
        ("c8", json!([[1, "NaN"], [2, 3]]), json!({"id": "delta"}), "3 would be lost after NaN"),
        ("f4", json!([-3e38, 3e38]), json!({"id": "delta"}), "is not finite"),
        ("f4", json!([0, 70000]), json!({"id": "delta", "astype": "<f2"}), "is not finite"),
        ("i4", json!([1, -1]), json!({"id": "astype", "encode_dtype": "<u2"}), "-1 is out"),
        ("f2", json!([1, 100]), json!({"id": "quantize", "digits": 3}), "100.0 * 1024.0"),
        ("f2", json!([1, 2]), json!({"id": "quantize", "digits": 5}), "5 digits"),
    ] {
        let memory = [0, 1].map(|at| scalar(dtype, &values[at]).bytes().to_vec()).concat();
        assert_fails(encode(&v2(&dtype.parse().unwrap(), 2, &[filter]).unwrap(), &memory), words);
    }
}

#[test]
fn shuffle_finds_its_element_size() {
    for (filter, size) in [
        (json!({"id": "shuffle"}), 4),
        (json!({"id": "shuffle", "elementsize": 0}), 1),
        (json!({"id": "shuffle", "elementsize": "2"}), 2),
    ] {
        let spelled = v2(&"f8".parse().unwrap(), 3, &[filter]).unwrap().to_v2().unwrap();
        assert_eq!(spelled, [json!({"id": "shuffle", "elementsize": size})]);
    }
    let codecs = json!([
        {"name": "bytes", "configuration": {"endian": "little"}},
        {"name": "numcodecs.shuffle", "configuration": {}},
    ]);
    let spelled = v3(scalar("i2", &json!(0)), &[3], codecs).unwrap().to_v3().unwrap();
    assert_eq!(spelled[1]["configuration"], json!({"elementsize": 2}));
}
