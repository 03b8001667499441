//! Telling a whole chunk from other bytes.

use serde_json::{Value, json};
use zarr_codecs::{Pipeline, Scratch};
use zarr_dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::FillValue;

use crate::harness::{Outcome, assert_fails, encode, v2, v3};

const PAGE: &[u8] = b"<!DOCTYPE html><html><body>Please sign in</body></html>.";
const COUNT: usize = 600;

fn check(pipeline: &Pipeline, stored: &[u8]) -> Outcome<()> {
    pipeline.check(stored, &mut Scratch::default()).map_err(|error| error.to_string())
}

fn floats(codecs: &[Value]) -> Pipeline {
    v2(&StoredType::new(DataType::FLOAT32, ByteOrder::Little), COUNT, codecs).unwrap()
}

fn sharded(codecs: Vec<Value>, location: &str) -> Pipeline {
    let index = [json!({"name": "bytes", "configuration": {"endian": "big"}})];
    let codecs = json!([{"name": "sharding_indexed", "configuration": {
        "chunk_shape": [COUNT / 2], "codecs": codecs, "index_codecs": index, "index_location": location,
    }}]);
    v3(FillValue::zero(&DataType::FLOAT32), &[COUNT as u64], codecs).unwrap()
}

fn chunk(pipeline: &Pipeline) -> Vec<u8> {
    let values: Vec<u8> = (0..COUNT).flat_map(|n| ((n % 7) as f32).to_ne_bytes()).collect();
    encode(pipeline, &values).unwrap()
}

fn chains() -> impl Iterator<Item = Vec<Value>> {
    let chains: [(bool, &[&str]); 11] = [
        (true, &[]),
        (true, &["crc32c"]),
        (cfg!(feature = "blosc"), &["blosc"]),
        (cfg!(feature = "bz2"), &["bz2"]),
        (cfg!(feature = "gzip"), &["gzip"]),
        (cfg!(feature = "lz4"), &["lz4"]),
        (cfg!(feature = "lzma"), &["lzma"]),
        (cfg!(feature = "pcodec"), &["pcodec"]),
        (cfg!(feature = "zlib"), &["zlib"]),
        (cfg!(feature = "zstd"), &["zstd"]),
        (cfg!(feature = "zstd"), &["zstd", "fletcher32"]),
    ];
    let built_in = chains.into_iter().filter(|(is_built_in, _)| *is_built_in);
    built_in.map(|(_, ids)| ids.iter().map(|id| json!({"id": id})).collect())
}

#[test]
fn a_chunk_passes_and_no_start_of_it_does_nor_a_web_page() {
    for chain in chains() {
        let plain = floats(&chain);
        let inner = plain.to_v3().unwrap();
        for pipeline in [sharded(inner.clone(), "start"), sharded(inner, "end"), plain] {
            let stored = chunk(&pipeline);
            assert_eq!(check(&pipeline, &stored), Ok(()), "{chain:?}");
            for length in 0..stored.len() {
                assert!(check(&pipeline, &stored[..length]).is_err(), "{chain:?}, {length} bytes");
            }
            assert!(check(&pipeline, PAGE).is_err(), "{chain:?}");
        }
    }
}

#[test]
fn a_chunk_of_another_size_does_not_pass() {
    for chain in chains() {
        let stored = StoredType::new(DataType::FLOAT32, ByteOrder::Little);
        let longer = v2(&stored, COUNT + 1, &chain).unwrap();
        assert!(check(&longer, &chunk(&floats(&chain))).is_err(), "{chain:?}");
    }
}

#[test]
fn an_inner_chunk_is_checked_though_the_index_is_sound() {
    for chain in chains().filter(|chain| !chain.is_empty()) {
        let pipeline = sharded(floats(&chain).to_v3().unwrap(), "end");
        let mut stored = chunk(&pipeline);
        stored[..8].copy_from_slice(&PAGE[..8]);
        assert_fails(check(&pipeline, &stored), "inner chunk [0]");
    }
}

#[cfg(feature = "zstd")]
#[test]
fn a_whole_zstd_frame_is_not_decoded() {
    let pipeline = floats(&[json!({"id": "zstd"})]);
    let mut stored = chunk(&pipeline);
    *stored.last_mut().unwrap() ^= 1;
    assert_eq!(check(&pipeline, &stored), Ok(()));
    assert_fails(crate::harness::decode(&pipeline, &stored), "checksum");
}

#[test]
fn a_pickle_is_checked_without_being_loaded() {
    let pipeline = floats(&[json!({"id": "pickle"})]);
    // What Python's `pickle.dumps(["a."], protocol)` gives, for protocols 0 and 4.
    let old = b"(lp0\nVa.\np1\na.";
    let framed = b"\x80\x04\x95\x09\0\0\0\0\0\0\0]\x94\x8c\x02a.\x94a.";
    assert_eq!([check(&pipeline, old), check(&pipeline, framed)], [Ok(()), Ok(())]);
    for stored in (0..framed.len()).map(|length| &framed[..length]).chain([PAGE]) {
        assert_fails(check(&pipeline, stored), "cut short");
    }
}
