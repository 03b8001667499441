//! Agreement with numcodecs, whose output `make_vectors.py` records.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::harness::Worker;

fn bytes(text: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()
}

/// The source bytes, and the vectors that have `member`.
fn vectors(member: &str) -> (Vec<u8>, Vec<Value>) {
    let mut vectors: Vec<Value> = serde_json::from_str(include_str!("vectors.json")).unwrap();
    let source = bytes(&vectors[0]["source"]);
    vectors.retain(|vector| vector.get(member).is_some());
    assert!(!vectors.is_empty());
    (source, vectors)
}

fn v3_name(codec: &Value) -> Value {
    let mut settings = codec.clone();
    let id = settings.as_object_mut().unwrap().remove("id").unwrap();
    json!({"name": format!("numcodecs.{}", id.as_str().unwrap()), "configuration": settings})
}

#[test]
#[cfg(all(
    feature = "blosc",
    feature = "bz2",
    feature = "gzip",
    feature = "lzma",
    feature = "zlib"
))]
fn its_compressed_streams_are_read_and_ours_are_like_them() {
    let ((source, vectors), mut worker) = (vectors("stored"), Worker::default());
    for vector in vectors {
        let (codec, theirs) = (&vector["codec"], bytes(&vector["stored"]));
        worker.assert_reads(codec, &theirs, &source);
        worker.assert_reads(&v3_name(codec), &theirs, &source);
        let ours = worker.encode(codec, &source);
        worker.assert_reads(codec, &ours, &source);
        // On so few bytes, headers and one choice of match count for several per cent.
        assert!(
            ours.len() <= theirs.len() * 9 / 8,
            "{codec}: {} against {}",
            ours.len(),
            theirs.len()
        );
        if codec["id"] == "lzma" && codec["format"].is_null() {
            assert_eq!(
                ours[..12],
                theirs[..12],
                "{codec}: the stream header, which names the check"
            );
        }
    }
}

#[test]
fn checksums_are_written_alike_and_verified() {
    let ((source, vectors), mut worker) = (vectors("sums"), Worker::default());
    for vector in vectors {
        for sum in vector["sums"].as_array().unwrap() {
            let data = &source[..sum["length"].as_u64().unwrap() as usize];
            let stored = [&bytes(&sum["before"]), data, &bytes(&sum["after"])].concat();
            let codec = &vector["codec"];
            assert_eq!(worker.encode(codec, data), stored, "{codec}");
            worker.assert_reads(codec, &stored, data);
            worker.assert_reads(&v3_name(codec), &stored, data);
            for at in [0, stored.len() / 2, stored.len() - 1] {
                let mut changed = stored.clone();
                changed[at] ^= 0x10;
                worker.assert_refuses(codec, &changed, data.len(), "checksum");
            }
        }
        for len in 0..4 {
            worker.assert_refuses(&vector["codec"], &source[..len], 1, "checksum");
        }
    }
}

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
