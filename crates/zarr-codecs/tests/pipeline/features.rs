//! A build without compressors. `cargo xtask test` makes one.

use serde_json::json;

use crate::harness::{assert_fails, v2};

#[test]
fn the_error_names_the_feature_and_settings_are_still_checked() {
    let bind = |codec| v2(&"<f4".parse().unwrap(), 4, &[codec]);
    for id in ["blosc", "bz2", "gzip", "lz4", "lzma", "pcodec", "zfpy", "zlib", "zstd"] {
        let codec = if id == "zfpy" { json!({"id": id, "mode": 5}) } else { json!({"id": id}) };
        assert_fails(bind(codec), &format!("feature `{}`", id.replace("zfpy", "zfp")));
    }
    assert_fails(bind(json!({"id": "gzip", "level": 10})), "level");
}
