//! Agreement with c-blosc, in both directions.
#![allow(unsafe_code)]

use std::ffi::CString;

use serde_json::{Value, json};

use super::harness::{Worker, field, labels, noise};

const COMPRESSORS: [&str; 6] = ["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"];

fn settings(
    cname: &str,
    clevel: usize,
    shuffle: usize,
    typesize: usize,
    blocksize: usize,
) -> Value {
    json!({"id": "blosc", "cname": cname, "clevel": clevel, "shuffle": shuffle, "typesize": typesize, "blocksize": blocksize})
}

fn c_compress(codec: &Value, data: &[u8]) -> Vec<u8> {
    let [clevel, shuffle, typesize, blocksize] = ["clevel", "shuffle", "typesize", "blocksize"]
        .map(|name| codec[name].as_u64().unwrap() as usize);
    let cname = CString::new(codec["cname"].as_str().unwrap()).unwrap();
    let mut stored = vec![0_u8; data.len() + 16];
    let (source, target) = (data.as_ptr().cast(), stored.as_mut_ptr().cast());
    // SAFETY: each pointer comes with its buffer's length, and the name ends with a zero.
    let len = unsafe {
        blosc_src::blosc_compress_ctx(
            clevel as i32,
            shuffle as i32,
            typesize,
            data.len(),
            source,
            target,
            stored.len(),
            cname.as_ptr(),
            blocksize,
            1,
        )
    };
    stored.truncate(len.try_into().unwrap());
    stored
}

fn c_decompress(stored: &[u8], len: usize) -> Vec<u8> {
    assert_eq!(stored[12..16], (stored.len() as u32).to_le_bytes());
    let mut data = vec![0_u8; len];
    // SAFETY: c-blosc reads as much as the header says, which is all of `stored`, and writes at most `len`.
    let written = unsafe {
        blosc_src::blosc_decompress_ctx(stored.as_ptr().cast(), data.as_mut_ptr().cast(), len, 1)
    };
    data.truncate(written.try_into().unwrap_or(0));
    data
}

/// Has each side read the other's chunk, and returns our length and theirs.
fn exchange(worker: &mut Worker, codec: &Value, data: &[u8]) -> (usize, usize) {
    let (ours, theirs) = (worker.encode(codec, data), c_compress(codec, data));
    worker.assert_reads(codec, &theirs, data);
    assert!(c_decompress(&ours, data.len()) == data, "{codec}, {} bytes", data.len());
    (ours.len(), theirs.len())
}

#[test]
fn every_layout_is_exchanged() {
    let mut worker = Worker::default();
    let sources = [field(70_001), labels(70_001), noise(70_001)];
    let mut turn = 0;
    for cname in COMPRESSORS {
        for shuffle in 0..3 {
            for typesize in [1, 2, 3, 4, 8, 16, 17, 300] {
                // Verbatim, one block, rows of bits, a leftover with part of an element, and many blocks.
                for (len, blocksize) in
                    [(1, 0), (127, 0), (128, 0), (4896, 0), (5003, 0), (5003, 136), (70_001, 1000)]
                {
                    turn += 1;
                    let codec = settings(cname, turn % 5, shuffle, typesize, blocksize);
                    exchange(&mut worker, &codec, &sources[turn % 11 % 3][..len]);
                }
            }
        }
    }
}

#[test]
fn chunks_are_within_three_per_cent_of_its_size() {
    let mut worker = Worker::default();
    for (data, typesize) in [(field(300_000), 4), (labels(300_000), 2), (labels(16_384), 2)] {
        for cname in COMPRESSORS {
            for (clevel, shuffle) in [(1, 1), (5, 0), (5, 1), (5, 2), (9, 1)] {
                if clevel == 9 && data.len() > 100_000 && !matches!(cname, "blosclz" | "lz4") {
                    continue;
                }
                let codec = settings(cname, clevel, shuffle, typesize, 0);
                let (ours, theirs) = exchange(&mut worker, &codec, &data);
                assert!(
                    ours * 100 <= theirs * 103,
                    "{codec}, {} bytes: {ours} against {theirs}",
                    data.len()
                );
            }
        }
    }
}

/// Elements this wide are not split, so each chunk is one stream, long enough to be sampled.
#[test]
fn long_deflate_streams_are_within_three_per_cent_of_zlibs_size() {
    const LEN: usize = 17 << 16;
    let mut worker = Worker::default();
    let counts = noise(LEN).chunks(2).flat_map(|pair| [pair[0] / 8 + pair[1] / 8, 0]).collect();
    for data in [labels(LEN), field(LEN), counts] {
        let (ours, theirs) = exchange(&mut worker, &settings("zlib", 5, 0, 17, LEN), &data);
        assert!(ours * 100 <= theirs * 103, "{ours} against {theirs}");
    }
}

#[test]
fn blosclz_reaches_back_across_the_limits_of_its_distances() {
    let (codec, mut worker) = (settings("blosclz", 9, 0, 1, 0), Worker::default());
    for distance in [8190, 8191, 8192, 8193, 73_725, 73_726, 73_727, 73_728] {
        let mut data = vec![0; distance + 3000];
        data[10..510].copy_from_slice(&noise(500));
        data.copy_within(10..510, 10 + distance);
        let (ours, _) = exchange(&mut worker, &codec, &data);
        assert_eq!(ours < 1000, distance <= 73_726, "{distance}: {ours}");
    }
}

#[test]
fn a_header_that_lies_is_refused() {
    let (codec, data, mut worker) = (settings("lz4", 5, 1, 2, 0), labels(1024), Worker::default());
    let sound = c_compress(&codec, &data);
    let huge = 2_000_000_000_u32.to_le_bytes();
    let lies: [(usize, &[u8], &str); 10] = [
        (0, &[9], "version 9"),
        (2, &[0xE1], "flags"),
        (3, &[0], "impossible"),
        (4, &huge, "claims 2000000000"),
        (4, &[huge, huge].concat(), "claims 2000000000"),
        (8, &[0; 4], "impossible"),
        (12, &huge, "2000000000 bytes are stored"),
        (16, &huge, "block 0"),
        (16, &[0; 4], "block 0"),
        (20, &huge, "block 0"),
    ];
    for (at, lie, words) in lies {
        let mut stored = sound.clone();
        stored[at..at + lie.len()].copy_from_slice(lie);
        worker.assert_refuses(&codec, &stored, data.len(), words);
    }
}
