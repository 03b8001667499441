//! Chunks that keep their bytes are checked on the way, and within the limit on memory.

use serde_json::json;
use zarrkit::{Compressor, ErrorKind, Format};

use super::*;

const PAGE: &[u8] = b"<!DOCTYPE html><html><body>Please sign in</body></html>";

type Change = fn(Copier) -> Copier;

#[track_caller]
fn assert_damaged(copy: Copier, key: &str) {
    let error = copy.copy_to(Watched::new().root()).unwrap_err();
    assert_eq!((error.kind(), error.key()), (ErrorKind::Damaged, Some(key)), "{error}");
}

#[test]
fn a_web_page_or_a_cut_body_is_never_stored_as_a_chunk() {
    let changes: [Change; 4] = [
        |copy| copy,
        |copy| copy.format(Format::V2),
        |copy| copy.shards(shape("80")),
        |copy| copy.unshard(),
    ];
    for name in ["none", "zstd", "gzip", "blosc:nochecksum", "blosc"] {
        let plain = numbers(&[80]).chunks(&[20]).compressor(name.parse().unwrap());
        for builder in [plain.clone().shards(&[40]), plain] {
            let from = Watched::new();
            filled(builder, from.root(), 1);
            let sound = from.contents()["c/1"].clone();
            for body in [PAGE, &sound[..sound.len() - 1], &sound[..5], &[]] {
                from.inner.insert("c/1", body.to_vec()).unwrap();
                changes
                    .iter()
                    .for_each(|change| assert_damaged(change(copier(from.root())), "c/1"));
            }
        }
    }
}

#[test]
fn the_inner_chunks_of_a_shard_with_a_sound_index_are_checked() {
    let from = Watched::new();
    filled(numbers(&[40]).chunks(&[20]).shards(&[40]), from.root(), 1);
    let mut shard = from.contents()["c/0"].to_vec();
    shard[..8].copy_from_slice(&PAGE[..8]);
    from.inner.insert("c/0", shard).unwrap();
    assert_damaged(copier(from.root()), "c/0");
    assert_damaged(copier(from.root()).unshard(), "c/0");
}

#[test]
fn a_large_chunk_is_checked_too() {
    for compressor in [Compressor::NONE, Compressor::gzip(0)] {
        let from = Watched::new();
        filled(numbers(&[300_000]).compressor(compressor), from.root(), 1);
        let sound = from.contents()["c/0"].clone();
        from.inner.insert("c/0", sound.slice(..1 << 20)).unwrap();
        assert_damaged(copier(from.root()), "c/0");
    }
}

#[test]
fn a_whole_pickle_is_copied_and_a_web_page_in_its_place_is_not() {
    let (from, to) = (Watched::new(), Watched::new());
    let metadata = json!({
        "zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "|O", "order": "C",
        "fill_value": null, "filters": [{"id": "pickle"}], "compressor": null,
    });
    from.inner.insert(".zarray", metadata.to_string()).unwrap();
    from.inner.insert("0", "(lp0\nI7\na.").unwrap();
    copier(from.root()).copy_to(to.root()).unwrap();
    assert_eq!(to.contents()["0"], from.contents()["0"]);

    from.inner.insert("0", PAGE).unwrap();
    assert_damaged(copier(from.root()), "0");
}

#[test]
fn a_shard_of_a_million_inner_chunks_counts_against_the_limit() {
    let from = Watched::new();
    let builder = Array::builder(&[1 << 20], DataType::UINT8).chunks(&[1]).shards(&[1 << 20]);
    builder.create(from.root()).unwrap();
    // Its index alone is this long.
    from.inner.insert("c/0", vec![0; 16 << 20]).unwrap();
    let changes: [Change; 5] = [
        |copy| copy,
        |copy| copy.reencode(true),
        |copy| copy.unshard(),
        |copy| copy.shards(shape("1024")),
        |copy| copy.chunks(shape("1024")),
    ];
    for change in changes {
        let start =
            |limit| change(copier(from.root())).max_memory(limit).start(Watched::new().root());
        assert_eq!(start(16 << 20).unwrap_err().kind(), ErrorKind::TooLarge);
        assert!(start(128 << 20).is_ok());
    }
}
