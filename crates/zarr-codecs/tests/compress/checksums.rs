//! Checksums of inputs that have a known answer.

use serde_json::json;

use super::harness::Worker;

#[test]
fn fletcher32_tells_all_zeros_from_all_ones() {
    let (codec, mut worker) = (json!({"id": "fletcher32"}), Worker::default());
    for byte in [0, 0xFF] {
        assert_eq!(worker.encode(&codec, &[byte; 5000]), [byte; 5004]);
    }
}

#[test]
fn crc32c_gives_the_example_in_rfc_3720() {
    let ascending: Vec<u8> = (0..32).collect();
    let stored = Worker::default().encode(&json!({"name": "crc32c"}), &ascending);
    assert_eq!(stored, [&ascending[..], &[0x4E, 0x79, 0xDD, 0x46]].concat());
}
