//! `diff`.

use insta::assert_snapshot;
use serde_json::json;
use tempfile::TempDir;
use zarrkit::{Array, DataType, Format, Group, Location};

use crate::support::{store, zarrkit};

/// Two hierarchies that differ in every way.
fn pair() -> [TempDir; 2] {
    let sides = [
        (Format::V2, "old", "mm", 3, [1.0_f32, 2.0, f32::NAN, 4.0]),
        (Format::V3, "new", "m", 4, [1.0, 2.5, f32::NAN, 3.0]),
    ];
    sides.map(|(format, own, units, length, rain)| {
        let folder = tempfile::tempdir().unwrap();
        let root = Location::from(folder.path());
        let array =
            |shape: &[u64]| Array::builder(shape, DataType::FLOAT32).format(format).fill_value(0);
        Group::builder().format(format).attributes(json!({own: true})).create(&root).unwrap();
        array(&[1]).create(root.at(format!("{own}/a"))).unwrap();
        array(&[length]).create(root.at("time")).unwrap();
        let builder = array(&[2, 2]).chunks(&[1, length]).attributes(json!({"units": units}));
        builder.create(root.at("rain")).unwrap().write(.., rain).unwrap();
        folder
    })
}

#[test]
fn every_kind_of_difference() {
    let [left, right] = pair();
    assert_snapshot!(zarrkit!("diff", left.path(), right.path()));
    assert_snapshot!(zarrkit!("diff", left.path(), right.path(), "--json", "--examples=1"));
    assert_snapshot!(zarrkit!(
        "diff",
        left.path(),
        right.path(),
        "--node=rain",
        "--layout",
        "--atol=1"
    ));
}

#[test]
fn the_same_is_silence() {
    let [left, right] = pair();
    let (left, right) = (left.path().join("rain"), right.path().join("rain"));
    assert_eq!(zarrkit!("diff", left, right, "--values-only", "--tolerance=1").success(), "");
    zarrkit!("diff", left, right, "--values-only", "--tolerance=0.99").failure(1);
    let zip = store("draft/zip/zarr2-hierarchy");
    assert_eq!(zarrkit!("diff", zip, zip, "--layout").success(), "");
}

#[test]
fn what_cannot_be_read_is_not_the_same() {
    let damaged = store("v2/damaged/spec-zlib-truncated");
    assert_snapshot!(zarrkit!("diff", damaged, damaged));
    let [left, right] = pair();
    assert_snapshot!(zarrkit!("diff", left.path(), right.path(), "--node=old"));
    zarrkit!("diff", left.path(), right.path(), "--node=old/a", "--other-node=new/a").success();
}
