//! What every command does alike.

use std::process::Stdio;

use crate::support::{command, folder_of, store, zarrkit};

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

#[test]
fn every_command_has_examples_and_is_completed() {
    let help = zarrkit!("--help").success();
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|it| !it.is_empty());
    let commands: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"tree"), "{help}");
    let scripts = ["bash", "zsh", "fish"].map(|shell| zarrkit!("completions", shell).success());
    for name in commands.into_iter().filter(|&name| name != "help") {
        let help = zarrkit!(name, "--help").success();
        assert!(help.contains("Examples:\n") && help.contains("--threads"), "{help}");
        assert!(scripts.iter().all(|script| script.contains(name)), "{name}");
    }
}

#[test]
fn closed_pipes_change_no_status() {
    let (sound, other) = (store("v2/hierarchy/zarr2-root-array"), store("v2/types/zarr2-bool"));
    let (sound, other) = (sound.to_str().unwrap(), other.to_str().unwrap());
    let runs: [(&[&str], i32); 10] = [
        (&["--help"], 0),
        (&["completions", "bash"], 0),
        (&["tree", sound], 0),
        (&["info", sound, "--json"], 0),
        (&["cat", sound], 0),
        (&["digest", sound], 0),
        (&["bench", sound], 0),
        (&["diff", sound, other], 1),
        (&["cat", sound, "--node=missing"], 1),
        (&["cat", "--colour"], 2),
    ];
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for (arguments, expected) in runs {
        let status = command().args(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(expected), "{arguments:?}");
    }
}

#[test]
fn a_pipe_gets_no_progress() {
    let run = zarrkit!("digest", store("v2/hierarchy/zarr2-nested"), "--threads=2");
    assert_eq!((run.status, &*run.stderr), (0, ""));
}

#[test]
fn the_wrong_node_lists_the_right_ones() {
    let hierarchy = store("v2/hierarchy/zarr2-nested");
    insta::assert_snapshot!(zarrkit!("cat", hierarchy));
    insta::assert_snapshot!(zarrkit!("cat", hierarchy, "--node=model/masc"));
    insta::assert_snapshot!(zarrkit!("cat", store("v2/zip/zarr2-hierarchy").join("model")));
    let above = zarrkit!("tree", hierarchy.parent().unwrap()).failure(1);
    assert!(above.contains(&format!("{hierarchy:?}")), "{above}");
}

#[test]
fn a_path_inside_a_store_stands_for_its_node() {
    for (case, inside) in [
        ("v2/hierarchy/zarr2-nested", "model/mask/"),
        ("v2/hierarchy/zarr2-nested", "model/mask/.zarray"),
        ("v3/hierarchy/zarr3-nested", "model/mask/zarr.json"),
        ("v3/zip/zarr3-hierarchy", "model/mask"),
        ("v3/zip/zarr3-hierarchy", "model/mask/zarr.json"),
        ("draft/hierarchy/zarr2-nested", "model/mask"),
        ("draft/hierarchy/zarr2-nested", "data/root/model/mask"),
        ("draft/hierarchy/zarr2-nested", "meta/root/model/mask.array.json"),
    ] {
        let expected = zarrkit!("cat", store(case), "--node=model/mask").success();
        assert_eq!(zarrkit!("cat", store(case).join(inside)).success(), expected, "{inside}");
    }
    let array = store("v3/hierarchy/zarr3-root-array");
    let from_within =
        crate::support::Run::of(command().current_dir(&array).args(["cat", "zarr.json"]));
    assert_eq!(from_within.success(), zarrkit!("cat", array).success());
    let from_a_draft = store("draft/hierarchy/zarr2-nested").join("../../zarr2-root-array/store");
    zarrkit!("cat", from_a_draft).success();
    let message = zarrkit!("cat", array.join("c/0")).failure(2);
    assert!(message.contains(&format!("give the array, {array:?}")), "{message}");
}

#[test]
fn a_node_path_may_start_with_a_dot() {
    let nested = store("v2/hierarchy/zarr2-nested");
    let digest = |node: &str| zarrkit!("digest", nested, "--node", node).success();
    assert_eq!(digest("."), digest(""));
    assert_eq!(digest("./model/"), digest("model"));
    assert!(zarrkit!("cat", nested, "--node", "../a").failure(2).contains("\"/../a\""));
}

#[test]
fn a_file_of_another_kind_is_not_called_a_damaged_zip_file() {
    let files = [
        ("x.npy", "NUMPY", "is a NumPy file, not a store"),
        ("x.txt", "text", "is not a store, which is a folder, a zip file or"),
        ("x.nc", "CDF\x01", "is a NetCDF or HDF5 file"),
        ("x.tif", "II*\0", "is a TIFF file"),
        ("refs.0.parq", "PAR1", "is one Parquet file"),
        ("x.zip", "text", "not a zip archive"),
        ("cut short", "PK", "not a zip archive"),
    ];
    for (name, start, message) in files {
        let folder = folder_of(&[(name, start)]);
        for command in ["info", "tree", "cat", "digest", "validate", "migrate", "consolidate"] {
            let run = zarrkit!(command, folder.path().join(name));
            assert!(run.status == 1 && run.to_string().contains(message), "{command}: {run}");
        }
    }
}

#[test]
fn a_level_out_of_range_is_wrong_usage() {
    let (array, folder) = (store("v2/hierarchy/zarr2-root-array"), folder_of(&[]));
    let error = zarrkit!("copy", array, folder.path(), "--compressor", "zstd:99").failure(2);
    assert!(error.contains("the level of zstd must be from -131072 to 22, not 99"), "{error}");
}
