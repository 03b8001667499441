//! The forms that a stream may take, and the damage that it may suffer.

use serde_json::{Value, json};

use super::harness::{LENGTHS, Worker, field, labels, noise};

/// The compressors in this build.
fn compressors() -> Vec<Value> {
    let lzma2 = json!([{"id": 33}]);
    let mut all = vec![
        (cfg!(feature = "gzip"), json!({"id": "gzip", "level": 0})),
        (cfg!(feature = "gzip"), json!({"id": "gzip", "level": 5})),
        (cfg!(feature = "zlib"), json!({"id": "zlib", "level": 1})),
        (cfg!(feature = "zstd"), json!({"id": "zstd", "level": 3, "checksum": true})),
        (cfg!(feature = "zstd"), json!({"id": "zstd"})),
        (cfg!(feature = "bz2"), json!({"id": "bz2"})),
        (cfg!(feature = "lz4"), json!({"id": "lz4"})),
        (cfg!(feature = "lzma"), json!({"id": "lzma", "preset": 1})),
        (cfg!(feature = "lzma"), json!({"id": "lzma", "format": 0, "delta": 2})),
        (cfg!(feature = "lzma"), json!({"id": "lzma", "format": 2, "preset": 1})),
        (cfg!(feature = "lzma"), json!({"id": "lzma", "format": 3, "filters": lzma2})),
    ];
    for cname in ["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"] {
        all.push((cfg!(feature = "blosc"), json!({"id": "blosc", "cname": cname, "typesize": 4})));
    }
    let built: Vec<_> =
        all.into_iter().filter_map(|(built, codec)| built.then_some(codec)).collect();
    assert!(!built.is_empty());
    built
}

#[test]
fn what_is_written_is_read() {
    let mut worker = Worker::default();
    for codec in compressors() {
        for data in [vec![7], noise(70_000), field(70_001), labels(1000), vec![0; 200_000]] {
            let stored = worker.encode(&codec, &data);
            worker.assert_reads(&codec, &stored, &data);
        }
    }
}

#[test]
fn a_stream_that_is_cut_short_or_followed_by_garbage_is_refused() {
    let (data, mut worker) = (labels(1200), Worker::default());
    for codec in compressors() {
        let stored = worker.encode(&codec, &data);
        for len in (0..stored.len()).filter(|len| *len < 40 || stored.len() - len < 40) {
            worker.assert_refuses(&codec, &stored[..len], data.len(), "");
        }
        for garbage in [&b"\n"[..], &[0], b"some more bytes than any header has"] {
            worker.assert_refuses(&codec, &[&stored, garbage].concat(), data.len(), "");
        }
        worker.assert_reads(&codec, &stored, &data);
    }
}

#[test]
fn a_sound_stream_of_the_wrong_length_is_refused() {
    let (data, mut worker) = (labels(1200), Worker::default());
    for codec in compressors() {
        let stored = worker.encode(&codec, &data);
        for len in [600, 1199, 1201, 2400] {
            worker.assert_refuses(&codec, &stored, len, "bytes");
        }
    }
}

#[test]
fn no_changed_byte_causes_a_panic_or_slips_past_a_checksum() {
    let (data, mut worker) = (labels(1200), Worker::default());
    for codec in compressors() {
        let is_checked = matches!(codec["id"].as_str(), Some("gzip" | "zlib" | "bz2"))
            || codec["checksum"] == true
            || (codec["id"] == "lzma" && codec["format"].as_u64() < Some(2));
        let stored = worker.encode(&codec, &data);
        for (at, mask) in
            (0..stored.len().min(150)).flat_map(|at| [(at, 0x01), (at, 0x80), (at, 0xFF)])
        {
            let mut changed = stored.clone();
            changed[at] ^= mask;
            for length in LENGTHS {
                let read = worker.decode(&codec, &changed, data.len(), length);
                assert!(
                    !is_checked || read.is_err() || read.as_ref() == Ok(&data),
                    "{codec}: byte {at}"
                );
            }
        }
    }
}

#[test]
#[cfg(feature = "gzip")]
fn streams_in_a_row_are_read_where_the_format_allows_it() {
    let (data, mut worker) = (field(3000), Worker::default());
    for codec in compressors() {
        let stored = [&data[..1], &data[1..2000], &data[2000..]]
            .map(|part| worker.encode(&codec, part))
            .concat();
        match codec["id"].as_str().unwrap() {
            "gzip" | "zstd" | "bz2" => worker.assert_reads(&codec, &stored, &data),
            "lzma" if codec["format"].as_u64() < Some(2) => {
                worker.assert_reads(&codec, &stored, &data)
            }
            _ => worker.assert_refuses(&codec, &stored, data.len(), ""),
        }
    }
}

#[cfg(feature = "zstd")]
mod zstd {
    use super::*;

    const MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

    /// A frame of RFC 8878 whose blocks are each a run of 100,000 sevens.
    fn frame(header: &[u8], blocks: u32) -> Vec<u8> {
        let block =
            |index| (7 << 24 | 100_000 << 3 | 1 << 1 | u32::from(index == blocks)).to_le_bytes();
        [&MAGIC, header, &(1..=blocks).flat_map(block).collect::<Vec<_>>()].concat()
    }

    #[test]
    fn frames_need_not_state_their_size_and_may_be_skippable() {
        let (codec, mut worker) = (json!({"id": "zstd"}), Worker::default());
        let skippable = [0x50, 0x2A, 0x4D, 0x18, 2, 0, 0, 0, 1, 2];
        // The second asks for a window of 1 GiB.
        for window in [7 << 3, 20 << 3] {
            let sized = worker.encode(&codec, &[7; 10]);
            let stored = [&skippable, &frame(&[0, window], 3)[..], &sized].concat();
            worker.assert_reads(&codec, &stored, &vec![7; 300_010]);
            worker.assert_refuses(&codec, &stored, 1000, "bytes");
        }
    }

    #[test]
    fn a_size_that_the_frame_cannot_hold_is_refused() {
        let header = [&[0xE0][..], &(1_u64 << 39).to_le_bytes()].concat();
        Worker::default().assert_refuses(
            &json!({"id": "zstd"}),
            &frame(&header, 1),
            100_000,
            "claims 549755813888",
        );
    }

    #[test]
    fn a_version_2_frame_has_a_checksum_unasked_which_is_verified() {
        let (data, mut worker) = (labels(1000), Worker::default());
        let mut stored = worker.encode(&json!({"id": "zstd"}), &data);
        assert_eq!(worker.encode(&json!({"id": "zstd", "checksum": true}), &data), stored);
        *stored.last_mut().unwrap() ^= 1;
        worker.assert_refuses(&json!({"id": "zstd"}), &stored, data.len(), "checksum");
    }
}

#[test]
#[cfg(feature = "lz4")]
fn an_lz4_length_that_the_block_cannot_hold_is_refused() {
    let stored = [0xFF, 0xFF, 0xFF, 0x7F, 0x10, 7];
    Worker::default().assert_refuses(&json!({"id": "lz4"}), &stored, 1, "claims 2147483647");
}

#[test]
#[cfg(feature = "lzma")]
fn an_lzma_header_cannot_ask_for_a_dictionary_that_nothing_justifies() {
    let (codec, mut worker) = (json!({"id": "lzma", "format": 2}), Worker::default());
    let mut stored = worker.encode(&codec, &[7; 100]);
    stored[1..5].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    let error = worker.decode(&codec, &stored, 100, super::harness::Length::Known).unwrap_err();
    assert!(error.to_string().contains("memory limit"), "{error}");
}
