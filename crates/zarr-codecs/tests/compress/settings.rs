//! Reading settings, and writing them in their conforming form.

use serde_json::{Value, json};
use zarr_codecs::{Pipeline, rules};
use zarr_dtype::DataType;
use zarr_json::{Class, Report};

use super::harness::{bind_v2, bind_v3};

fn bind(codec: &Value, report: &mut Report) -> zarr_json::Result<Pipeline> {
    match codec.get("id") {
        Some(_) => bind_v2(std::slice::from_ref(codec), DataType::UINT16, 100, report),
        None => bind_v3(codec, DataType::UINT16, 100, report),
    }
}

fn named(name: &str, configuration: Value) -> Value {
    json!({"name": name, "configuration": configuration})
}

/// Checks a codec's v2 and v3 forms, and that these and `others` conform and `deviant` do not.
#[track_caller]
fn assert_forms(v2: Value, v3: Value, others: &[Value], deviant: &[Value]) {
    let conforming = [&v2, &v3].into_iter().chain(others).map(|codec| (codec, true));
    for (codec, conforms) in conforming.chain(deviant.iter().map(|codec| (codec, false))) {
        let mut report = Report::default();
        let pipeline = bind(codec, &mut report).unwrap();
        let deviates = report.iter().any(|found| found.class() == Class::Deviation);
        assert_eq!(!deviates, conforms, "{codec}: {report:?}");
        assert_eq!(pipeline.to_v2().unwrap().last(), Some(&v2), "{codec}");
        assert_eq!(pipeline.to_v3().unwrap().last(), Some(&v3), "{codec}");
    }
}

#[test]
fn checksums() {
    let end = json!({"id": "crc32c", "location": "end"});
    assert_forms(
        json!({"id": "crc32c"}),
        json!({"name": "crc32c"}),
        &[end, named("numcodecs.crc32c", json!({}))],
        &[],
    );
    for (id, location) in [("crc32c", "start"), ("crc32", "end"), ("adler32", "end")] {
        let v3 = named(&format!("numcodecs.{id}"), json!({"location": location}));
        assert_forms(json!({"id": id, "location": location}), v3, &[], &[]);
    }
    assert_forms(json!({"id": "fletcher32"}), named("numcodecs.fletcher32", json!({})), &[], &[]);
}

#[test]
#[cfg(all(feature = "gzip", feature = "zlib"))]
fn deflate() {
    assert_forms(
        json!({"id": "gzip", "level": 1}),
        named("gzip", json!({"level": 1})),
        &[json!({"id": "gzip"}), named("numcodecs.gzip", json!({}))],
        &[json!({"id": "gzip", "level": "1"}), json!({"name": "gzip"})],
    );
    assert_forms(
        json!({"id": "zlib", "level": 6}),
        named("numcodecs.zlib", json!({"level": 6})),
        &[json!({"id": "zlib", "level": -1})],
        &[named("zlib", json!({"level": 6}))],
    );
}

#[test]
#[cfg(feature = "zstd")]
fn zstd() {
    assert_forms(
        json!({"id": "zstd", "level": 22}),
        named("zstd", json!({"level": 22, "checksum": false})),
        &[
            json!({"id": "zstd", "level": 100, "checksum": false}),
            named("zstd", json!({"level": 22})),
        ],
        &[json!({"id": "zstd", "level": 22, "checksum": "NO"})],
    );
    assert_forms(
        json!({"id": "zstd", "level": 0, "checksum": true}),
        named("zstd", json!({"level": 0, "checksum": true})),
        &[],
        &[json!({"id": "zstd", "checksum": "YES"}), named("zstd", json!({"checksum": true}))],
    );
}

#[test]
#[cfg(feature = "blosc")]
fn blosc() {
    let v2 = |shuffle: Value| json!({"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": shuffle, "blocksize": 0});
    let v3 = |shuffle: Value, typesize: Value| {
        named(
            "blosc",
            json!({"cname": "lz4", "clevel": 5, "shuffle": shuffle, "typesize": typesize, "blocksize": 0}),
        )
    };
    assert_forms(
        v2(json!(1)),
        v3(json!("shuffle"), json!(2)),
        &[json!({"id": "blosc"}), named("numcodecs.blosc", json!({}))],
        &[
            v2(json!(-1)),
            v2(json!("1")),
            v2(json!("BYTE")),
            v3(json!(1), json!(2)),
            v3(json!("shuffle"), Value::Null),
        ],
    );
    assert_forms(
        v2(json!(2)),
        v3(json!("bitshuffle"), json!(2)),
        &[],
        &[v2(json!("BIT")), v2(json!(2.0))],
    );
    let ignored = [v3(json!("noshuffle"), Value::Null), v3(json!("noshuffle"), json!(0))];
    assert_forms(v2(json!(0)), v3(json!("noshuffle"), json!(2)), &ignored, &[v2(json!("NONE"))]);

    let automatic = bind_v2(&[v2(json!(-1))], DataType::UINT8, 100, &mut Report::default());
    assert_eq!(automatic.unwrap().to_v2().unwrap(), [v2(json!(2))]);
}

#[test]
#[cfg(feature = "lzma")]
fn lzma() {
    assert_forms(
        json!({"id": "lzma", "format": 1, "check": -1, "preset": 6, "filters": null}),
        named("numcodecs.lzma", json!({"format": 1, "check": -1, "preset": 6, "filters": null})),
        &[],
        &[json!({"id": "lzma", "preset": 6, "delta": 1})],
    );
    let filters = json!([{"id": 3, "dist": 4}, {"id": 0x4000_0000_0000_0001_u64, "lc": 1}]);
    assert_forms(
        json!({"id": "lzma", "format": 3, "check": -1, "preset": null, "filters": filters}),
        named(
            "numcodecs.lzma",
            json!({"format": 3, "check": -1, "preset": null, "filters": filters}),
        ),
        &[],
        &[],
    );
}

/// This holds whichever features are on.
#[test]
fn a_bad_setting_is_named() {
    let lzma = |filters: Value| json!({"id": "lzma", "filters": filters});
    let cases = [
        (named("gzip", json!({"level": -1})), "level"),
        (json!({"id": "zlib", "level": 10}), "level"),
        (json!({"id": "bz2", "level": 0}), "level"),
        (named("zstd", json!({"level": 23})), "level"),
        (json!({"id": "zstd", "checksum": "perhaps"}), "checksum"),
        (json!({"id": "lz4", "acceleration": 1.5}), "acceleration"),
        (json!({"id": "blosc", "cname": "lzo"}), "cname"),
        (json!({"id": "blosc", "clevel": 10}), "clevel"),
        (json!({"id": "blosc", "shuffle": 3}), "shuffle"),
        (json!({"id": "blosc", "typesize": 0}), "typesize"),
        (json!({"id": "blosc", "blocksize": -1}), "blocksize"),
        (json!({"id": "lzma", "format": 4}), "format"),
        (json!({"id": "lzma", "format": 3}), "filters"),
        (json!({"id": "lzma", "check": 2}), "check"),
        (json!({"id": "lzma", "preset": 10}), "preset"),
        (lzma(json!([])), "filters"),
        (lzma(json!([{"id": 33}, {"id": 3}])), "filters"),
        (lzma(json!([{"id": 0x4000_0000_0000_0001_u64}])), "LZMA2"),
        (lzma(json!([{"id": 99}])), "id"),
        (lzma(json!([{"id": 33, "dist": 1}])), "dist"),
        (lzma(json!([{"id": 33, "lp": 2}])), "lc and lp"),
        (json!({"id": "crc32", "location": "middle"}), "location"),
        (named("crc32c", json!({"location": "start"})), "location"),
        (json!({"id": "jenkins_lookup3", "prefix": "abc"}), "prefix"),
    ];
    for (codec, words) in cases {
        let error = bind(&codec, &mut Report::default()).unwrap_err();
        assert!(error.to_string().contains(words), "{codec}: {error}");
        assert!(error.diagnostics()[0].rule() != &rules::CODEC_FEATURE_OFF, "{codec}: {error}");
    }
}

#[test]
fn a_compressor_needs_the_feature_of_its_name() {
    let features = [
        ("blosc", cfg!(feature = "blosc")),
        ("bz2", cfg!(feature = "bz2")),
        ("gzip", cfg!(feature = "gzip")),
        ("lz4", cfg!(feature = "lz4")),
        ("lzma", cfg!(feature = "lzma")),
        ("zlib", cfg!(feature = "zlib")),
        ("zstd", cfg!(feature = "zstd")),
    ];
    for (id, is_on) in features {
        match bind(&json!({"id": id}), &mut Report::default()) {
            Ok(_) => assert!(is_on, "{id}"),
            Err(error) => {
                assert!(!is_on && error.to_string().contains(&format!("feature `{id}`")), "{error}")
            }
        }
    }
}
