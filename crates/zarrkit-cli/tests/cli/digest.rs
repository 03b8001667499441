//! `digest`. The facade's tests and `conformance/interop/tool.py` hold the digits to their definition.

use std::fs;

use insta::assert_snapshot;
use zarrkit::{Array, DataType};

use crate::support::{store, zarrkit};

#[test]
fn a_line_for_each_node() {
    assert_snapshot!(zarrkit!("digest", store("v2/hierarchy/zarr2-nested")));
    assert_snapshot!(zarrkit!(
        "digest",
        store("v2/hierarchy/zarr2-nested"),
        "--node=model/run-1",
        "--json"
    ));
}

#[test]
fn the_object_codec_makes_no_difference() {
    let digest = |codec| zarrkit!("digest", store(&format!("v2/objects/zarr2-{codec}"))).success();
    assert_eq!(digest("json2-strings"), digest("msgpack2-strings"));
    assert_eq!(digest("json2-values"), digest("msgpack2-values"));
}

#[test]
fn a_damaged_array_leaves_its_groups_without_a_digest() {
    let folder = tempfile::tempdir().unwrap();
    for path in ["group/damaged", "sound"] {
        let location = zarrkit::Location::from(folder.path()).at(path);
        Array::builder(&[2], DataType::UINT8)
            .create(location)
            .unwrap()
            .write(.., [1_u8, 2])
            .unwrap();
    }
    fs::write(folder.path().join("group/damaged/c/0"), "").unwrap();
    assert_snapshot!(zarrkit!("digest", folder.path()));
}
