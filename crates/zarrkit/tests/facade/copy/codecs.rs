//! Codecs, formats, and the conventions that go with them.

use serde_json::{Value, json};
use zarrkit::{Compressor, Fill, Format, Group, Shuffle};

use super::*;
use crate::elements::assert_refused;

fn document(store: &Watched, key: &str) -> Value {
    serde_json::from_slice(&store.contents()[key]).unwrap()
}

fn copied(copy: Copier) -> (Watched, Vec<String>) {
    let to = Watched::new();
    let plan = copy.start(to.root()).unwrap();
    let notes = plan.warnings().map(String::from).collect();
    plan.run().unwrap();
    (to, notes)
}

#[test]
fn chunks_that_need_no_change_keep_their_bytes() {
    // Each is two frames, which no encoder here would write.
    let frames = |first: u8| {
        let frame = |value| [0x28, 0xB5, 0x2F, 0xFD, 0x20, 4, 4 << 3 | 1, 0, 0, value, 0, 0, 0];
        [frame(first), frame(first + 1)].concat()
    };
    let from = Watched::new();
    numbers(&[4]).chunks(&[2]).format(Format::V2).create(from.root()).unwrap();
    from.inner.insert("0", frames(1)).unwrap();
    from.inner.insert("1", frames(3)).unwrap();

    let (v3, _) = copied(copier(from.root()).format(Format::V3));
    assert_eq!(v3.contents()["c/1"], frames(3));
    let (sharded, _) = copied(copier(v3.root()).shards(shape("6")));
    assert!(sharded.contents()["c/0"].starts_with(&[frames(1), frames(3)].concat()));
    let (resharded, _) = copied(copier(sharded.root()).shards(shape("4")));
    let (back, _) = copied(copier(resharded.root()).format(Format::V2));
    assert_eq!(back.contents(), from.contents());
    assert_eq!(values(back.root()), [1, 2, 3, 4]);
}

#[test]
fn a_new_compressor_leaves_filters_and_checksums() {
    let from = Watched::new();
    let codecs = [
        json!({"name": "numcodecs.delta", "configuration": {"dtype": "<u4"}}),
        json!({"name": "bytes", "configuration": {"endian": "little"}}),
        json!({"name": "gzip", "configuration": {"level": 1}}),
        json!({"name": "crc32c"}),
    ];
    filled(numbers(&[9]).chunks(&[4]).codecs(codecs), from.root(), 1);
    let (to, notes) =
        copied(copier(from.root()).compressor("blosc:zstd:3:bitshuffle".parse().unwrap()));
    let codecs = &document(&to, "zarr.json")["codecs"];
    let names = [0, 1, 2, 3].map(|n| codecs[n]["name"].as_str().unwrap());
    assert_eq!(names, ["numcodecs.delta", "bytes", "blosc", "crc32c"]);
    assert_eq!((values(to.root()), notes), (counting(&[9], 1), vec![]));

    let wrong = copier(from.root()).compressor(Compressor::gzip(12)).copy_to(Watched::new().root());
    assert_eq!(wrong.as_ref().unwrap_err().kind(), zarrkit::ErrorKind::Usage);
    assert_refused(wrong, &["level", "12"]);
}

#[test]
fn compressors_are_read_from_text() {
    let gzip = r#"{"name": "gzip", "configuration": {"level": 2}}"#;
    let blosc = Compressor::blosc("zstd", 5, Shuffle::None);
    for (text, expected) in [
        ("None", Compressor::NONE),
        ("zstd:-3", Compressor::zstd(-3)),
        ("blosc:noshuffle:zstd", blosc),
        (gzip, Compressor::gzip(2)),
    ] {
        assert_eq!(text.parse::<Compressor>().unwrap(), expected);
    }
    for text in [
        "",
        "zip",
        "zstd:fast",
        "zstd:1:2",
        "blosc:lz5",
        "{}",
        r#"{"name": "a", "configuration": 1}"#,
    ] {
        assert!(text.parse::<Compressor>().is_err(), "{text}");
    }
}

#[test]
fn a_lossy_codec_is_never_applied_twice() {
    let from = Watched::new();
    // The missing chunk reads as 0.25, which the filter could not store.
    let tenths = json!({"id": "fixedscaleoffset", "offset": 0, "scale": 10, "dtype": "<f8", "astype": "|u1"});
    let builder = Array::builder(&[4], DataType::FLOAT64).chunks(&[2]).format(Format::V2);
    let source = builder.filters([tenths]).fill_value(0.25).create(from.root()).unwrap();
    source.write(0..2, &[1.54, 2.0][..]).unwrap();
    let read = |store: &Watched| Array::open(store.root()).unwrap().read::<Vec<f64>>(..).unwrap();

    let (rechunked, notes) = copied(copier(from.root()).chunks(shape("3")));
    assert_eq!(read(&rechunked), [1.5, 2.0, 0.25, 0.25]);
    assert_eq!(document(&rechunked, ".zarray")["filters"], Value::Null);
    assert!(notes[0].contains("without fixedscaleoffset"), "{notes:?}");

    let (reencoded, notes) = copied(copier(from.root()).reencode(true));
    assert_eq!(reencoded.contents(), from.contents());
    assert!(notes[0].contains("keep their bytes"), "{notes:?}");

    let (sharded, notes) = copied(copier(from.root()).format(Format::V3).shards(shape("4")));
    assert!(document(&sharded, "zarr.json").to_string().contains("fixedscaleoffset"));
    assert_eq!((read(&sharded), notes), (read(&rechunked), vec![]));
}

#[test]
fn xarray_masks_the_same_values_in_either_format() {
    let from = Watched::new();
    let root = Group::builder().create(from.root()).unwrap();
    let along_x = |data_type, fill: Fill| {
        Array::builder(&[4], data_type).chunks(&[2]).fill_value(fill).dimension_names(["x"])
    };
    along_x(DataType::UINT32, 0.into()).create(root.at("plain")).unwrap();
    let masked = along_x(DataType::UINT32, 5.into()).attributes(json!({"_FillValue": 9}));
    masked.create(root.at("masked")).unwrap().write(0..2, &[9_u32, 1][..]).unwrap();
    // -9999 as a little-endian double.
    let float = along_x(DataType::FLOAT32, f32::NAN.into());
    float.attributes(json!({"_FillValue": "AAAAAICHw8A="})).create(root.at("float")).unwrap();
    numbers(&[]).create(root.at("scalar")).unwrap();

    let (v2, _) = copied(copier(from.root()).format(Format::V2));
    let fills = ["plain", "masked", "float"]
        .map(|name| document(&v2, &format!("{name}/.zarray"))["fill_value"].take());
    assert_eq!(fills, [json!(null), json!(9), json!(-9999.0)]);
    assert_eq!(document(&v2, "masked/.zattrs"), json!({"_ARRAY_DIMENSIONS": ["x"]}));
    assert_eq!(document(&v2, "scalar/.zattrs"), json!({"_ARRAY_DIMENSIONS": []}));
    assert_eq!(values(v2.root().at("masked")), [9, 1, 5, 5]);
    assert!(v2.contents().contains_key("plain/1"), "a null fill value leaves no chunk undefined");
    copier(from.root()).format(Format::V2).resume(true).copy_to(v2.root()).unwrap();

    let (v3, _) = copied(copier(v2.root()).format(Format::V3));
    assert_eq!(
        document(&v3, "float/zarr.json")["attributes"],
        json!({"_FillValue": "AAAAAICHw8A="})
    );
    assert_eq!(document(&v3, "plain/zarr.json")["attributes"], json!({}));
    assert_eq!(document(&v3, "masked/zarr.json")["dimension_names"], json!(["x"]));
}

#[test]
fn an_image_pyramid_keeps_its_fill_value_in_version_2() {
    let from = Watched::new();
    for (path, length) in [("0", 8), ("1", 4)] {
        numbers(&[length]).dimension_names(["x"]).create(from.root().at(path)).unwrap();
    }
    let (v2, _) = copied(copier(from.root()).format(Format::V2));
    assert_eq!(document(&v2, "1/.zarray")["fill_value"], 0);
}

#[test]
fn attributes_and_strays_are_not_lost_in_silence() {
    let from = Watched::new();
    filled(numbers(&[2]).format(Format::V2), from.root().at("__xarray_dataarray_variable__"), 1);
    from.inner.insert(".zattrs", r#"{"missing": NaN}"#).unwrap();
    from.inner.insert("notes.txt", "hello").unwrap();
    let (v3, notes) = copied(copier(from.root()).format(Format::V3));
    assert!(String::from_utf8_lossy(&v3.contents()["zarr.json"]).contains(r#""missing": NaN"#));
    assert!(notes.is_empty() && v3.contents()["notes.txt"] == "hello", "{notes:?}");
    let (again, _) = copied(copier(v3.root()));
    assert_eq!(again.contents(), v3.contents());
}

#[test]
fn a_consolidated_source_gives_a_consolidated_copy() {
    let from = Watched::new();
    filled(numbers(&[4]).format(Format::V2), from.root().at("inner/t"), 1);
    assert!(!copied(copier(from.root())).0.contents().contains_key(".zmetadata"));
    // It is stale, and the copy's is not.
    from.inner.insert(".zmetadata", r#"{"zarr_consolidated_format": 1, "metadata": {}}"#).unwrap();

    let (v3, _) = copied(copier(from.root()).format(Format::V3).chunks(shape("3")));
    let consolidated = &document(&v3, "zarr.json")["consolidated_metadata"]["metadata"];
    assert_eq!(consolidated["inner/t"], document(&v3, "inner/t/zarr.json"));
    let (v2, _) = copied(copier(v3.root().at("inner")).format(Format::V2));
    assert_eq!(document(&v2, ".zmetadata")["metadata"]["t/.zarray"], document(&v2, "t/.zarray"));
}

#[test]
fn stale_consolidated_metadata_cuts_no_remote_array_short() {
    let (remote, before) = (crate::mock::Mock::default(), Watched::new());
    let old = numbers(&[2]).chunks(&[2]).format(Format::V2);
    filled(old, before.root().at("t"), 1);
    zarrkit::consolidate(before.root()).unwrap();
    filled(numbers(&[4]).chunks(&[2]).format(Format::V2), remote.client().at("t"), 1);
    remote.state().values.set(".zmetadata", Some(before.contents()[".zmetadata"].clone()));

    assert_eq!(values(copied(copier(remote.client())).0.root().at("t")), [1, 2, 3, 4]);
    assert_eq!(zarrkit::Differ::new(remote.client(), before.root()).run().unwrap().len(), 1);
}
