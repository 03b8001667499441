//! numcodecs' filters. `make_vectors.py` writes the vectors.

use serde_json::{Value, json};
use zarr_dtype::StoredType;
use zarr_fill::FillValue;

use crate::harness::*;

fn hex(text: &Value) -> Vec<u8> {
    let pairs = text.as_str().unwrap().as_bytes().chunks(2);
    pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect()
}

#[test]
fn every_spelling_gives_the_bits_of_numcodecs() {
    let vectors: Vec<Value> = serde_json::from_str(include_str!("vectors.json")).unwrap();
    let mut in_v3 = 0;
    for vector in &vectors {
        let stored: StoredType = vector["dtype"].as_str().unwrap().parse().unwrap();
        let [source, decoded] = ["source", "decoded"].map(|name| {
            let mut memory = hex(&vector[name]);
            stored.to_memory(&hex(&vector[name]), &mut memory);
            memory
        });
        let (count, encoded) = (source.len() / stored.size().unwrap(), hex(&vector["encoded"]));
        let as_read = v2(&stored, count, &[vector["filter"].clone()]).unwrap();
        let mut pipelines = vec![v2(&stored, count, &as_read.to_v2().unwrap()).unwrap()];
        if let Ok(codecs) = as_read.to_v3() {
            let fill = FillValue::zero(stored.data_type());
            pipelines.push(v3(fill, &[count as u64], codecs.into()).unwrap());
            in_v3 += 1;
        }
        for pipeline in pipelines.iter().chain([&as_read]) {
            assert_eq!(encode(pipeline, &source).as_ref(), Ok(&encoded), "{vector}");
            assert_eq!(decode(pipeline, &encoded).as_ref(), Ok(&decoded), "{vector}");
            assert!(decode(pipeline, &encoded[1..]).is_err(), "{vector}");
            assert!(decode(pipeline, &encoded.repeat(2)).is_err(), "{vector}");
        }
    }
    // v3 lacks base64 (3), categorize (3), quantize to another type (8) and foreign items (1).
    assert_eq!(vectors.len() - in_v3, 15);
}

#[test]
fn what_numpy_would_garble_is_an_error() {
    let packed = json!({"id": "fixedscaleoffset", "offset": 0, "scale": 10, "astype": "|u1"});
    for (dtype, values, filter, words) in [
        ("f4", json!([1, "NaN"]), packed.clone(), "NaN is out of the range of uint8"),
        ("f4", json!([1, 26]), packed, "260.0 is out of the range of uint8"),
        ("i8", json!([1, 300]), json!({"id": "delta", "astype": "|i1"}), "step of 299"),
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
        (json!({"id": "shuffle", "elementsize": 0}), 8),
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
