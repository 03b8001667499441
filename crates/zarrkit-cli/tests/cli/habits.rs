//! What every command does alike.

use crate::support::{store, zarrkit};

#[test]
fn the_version_goes_to_standard_output() {
    assert_eq!(zarrkit!("--version").success(), format!("zarrkit {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn wrong_usage_is_status_2() {
    assert!(zarrkit!("cat", "--colour").failure(2).contains("--colour"));
    let array = store("v2/hierarchy/zarr2-root-array");
    insta::assert_snapshot!(zarrkit!("cat", array, "--format=raw", "--select=0,0"), @"
    [stderr]
    error: the selection has 2 axes, but the array has 1
    [exit 2]
    ");
}
