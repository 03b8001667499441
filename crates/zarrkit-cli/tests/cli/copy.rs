//! `zarrkit copy`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use zarrkit::{Array, DataType, Location};

use crate::support::{Run, command, store};

const SIDE: u64 = 24;
const ARRAYS: [&str; 2] = ["a", "deep/b"];
const NEW: u16 = 1;
const OLD: u16 = 20_000;
/// Time slices to time series, with too little memory to do it in one pass.
const RECHUNK: &str = "--chunks time=-1,y=6,x=4 --max-memory 8KiB";

fn counting(first: u16) -> Vec<u16> {
    (first..).take(SIDE.pow(3) as usize).collect()
}

fn make_store(path: &Path, first: u16) {
    for name in ARRAYS {
        let builder = Array::builder(&[SIDE; 3], DataType::UINT16).chunks(&[1, SIDE, SIDE]);
        let array =
            builder.dimension_names(["time", "y", "x"]).create(Location::from(path).at(name));
        array.unwrap().write(.., &counting(first)[..]).unwrap();
    }
}

fn copy(folder: &Path, arguments: &str) -> std::process::Command {
    let mut copy = command();
    copy.current_dir(folder).arg("copy").args(arguments.split_whitespace());
    copy
}

fn run(folder: &Path, arguments: &str) -> Run {
    Run::of(&mut copy(folder, arguments))
}

/// Everything below `folder`, hidden or not.
fn paths(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| paths(&path).into_iter().chain([path])).collect()
}

/// The first value of the array, if it opens. It must then be all old or all new.
fn first_value(location: impl Into<Location>) -> Option<u16> {
    let values: Vec<u16> = Array::open(location).ok()?.read(..).unwrap();
    assert!(values == counting(NEW) || values == counting(OLD), "an array has wrong values");
    Some(values[0])
}

fn first_values(store: &Path) -> [Option<u16>; 2] {
    ARRAYS.map(|name| first_value(Location::from(store).at(name)))
}

/// Kills the copy at moments spread over its whole run, and resumes it each time.
fn kill_and_resume(name: &str, overwrites: bool) {
    const KILLS: u32 = 10;
    let sources = TempDir::new().unwrap();
    make_store(&sources.path().join("new"), NEW);
    make_store(&sources.path().join("old"), OLD);
    let option = if overwrites { "--overwrite" } else { "" };
    let arguments = format!("new out/{name} {RECHUNK} {option}");
    let (folder, out) = (sources.path(), sources.path().join("out"));
    let start = || {
        _ = fs::remove_dir_all(&out);
        if overwrites {
            zarrkit::Copier::new(folder.join("old")).copy_to(out.join(name)).unwrap();
        }
        (copy(folder, &arguments).stderr(Stdio::null()).spawn().unwrap(), Instant::now())
    };
    let (mut whole, began) = start();
    assert!(whole.wait().unwrap().success());
    let (mut duration, mut expected) = (began.elapsed(), paths(&out));
    expected.sort();

    let (mut interrupted, mut round) = (0, 0);
    // The moments depend on the machine's load, so it goes on until enough have caught it at work.
    while round < KILLS || interrupted < 3 {
        assert!(round < 20 * KILLS, "no kill landed in the middle of a copy");
        let (mut child, _) = start();
        std::thread::sleep(
            duration * (round % KILLS) / KILLS + Duration::from_micros(round.into()),
        );
        if child.try_wait().unwrap().is_some() {
            duration = duration * 3 / 4;
        }
        child.kill().unwrap();
        child.wait().unwrap();
        round += 1;

        let left = paths(&out);
        interrupted += u32::from(left.iter().any(|path| path.ends_with(".zarrkit-copy.json")));
        for document in left.iter().filter(|path| path.ends_with("zarr.json")) {
            first_value(document.parent().unwrap());
        }
        if overwrites {
            let found = first_values(&out.join(name));
            assert!(found == [Some(OLD); 2] || found == [Some(NEW); 2], "{found:?}");
        }
        run(folder, &format!("{arguments} --resume")).success();
        assert_eq!(first_values(&out.join(name)), [Some(NEW); 2]);
        let mut found = paths(&out);
        found.sort();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_killed_copy_has_no_wrong_array_and_resumes() {
    kill_and_resume("copy.zarr", false);
}

#[test]
fn a_killed_copy_leaves_the_old_folder_or_the_new() {
    kill_and_resume("copy.zarr", true);
}

#[test]
fn a_killed_copy_leaves_the_old_zip_or_the_new() {
    kill_and_resume("copy.zip", true);
}

#[cfg(unix)]
#[test]
fn a_write_that_the_system_cuts_short_loses_nothing() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    make_store(&folder.join("new"), NEW);
    make_store(&folder.join("old"), OLD);
    // No file may pass 4 KiB or, in some shells, 8: the journal fits, and a chunk of 27 KiB does not.
    let arguments = "new old --chunks -1,-1,-1 --compressor none --overwrite";
    let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" copy {arguments}");
    let mut limited = std::process::Command::new("sh");
    limited.current_dir(folder).args(["-c", &script]).arg(command().get_program());
    assert!(Run::of(&mut limited).failure(1).contains("cannot write"));
    assert_eq!(first_values(&folder.join("old")), [Some(OLD); 2]);
    run(folder, &format!("{arguments} --resume")).success();
    assert_eq!(first_values(&folder.join("old")), [Some(NEW); 2]);
}

#[test]
fn the_current_folder_is_replaced_from_within() {
    let folder = TempDir::new().unwrap();
    let old = folder.path().join("old");
    make_store(&folder.path().join("new"), NEW);
    make_store(&old, OLD);
    run(&old, "../new . --overwrite").success();
    assert_eq!(first_values(&old), [Some(NEW); 2]);
    assert_eq!(paths(&old).len(), paths(&folder.path().join("new")).len());
}

#[test]
fn what_a_user_sees() {
    let folder = TempDir::new().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    make_store(&folder.join("in"), NEW);
    fs::write(folder.join("in/notes.txt"), "mine").unwrap();
    fs::write(folder.join("bad.npy"), "not an array").unwrap();
    let draft = store("draft/hierarchy/zarr2-nested");
    Run::of(copy(folder, "").arg(draft).arg("from-draft")).success();
    assert!(folder.join("from-draft/model/zarr.json").exists());

    let mut seen = String::new();
    for arguments in [
        "in out --chunks 2,12,12 --shards time=4 --compressor gzip:1",
        "out plain.zip --shards none --zarr-format 2",
        "plain.zip one --node deep/b --chunks -1,1,24",
        "in out",
        "in out --resume",
        "in in/a/copy",
        "in bad.npy --overwrite",
        "bad.npy new",
        "in new.npy",
        "in new --chunks day=1",
        "in new --chunks 0,1,1",
        "in new --chunks 5,5,5 --shards 8,10,10",
        "in new --shards 2,24,24 --zarr-format 2",
        "in new --compressor rar",
        "in new --compressor gzip:99",
        "in new --chunks 999,999,999 --max-memory 256MiB",
        "in new --max-memory lots",
    ] {
        seen += &format!("$ zarrkit copy {arguments}\n{}\n", run(folder, arguments));
    }
    assert_eq!(first_value(folder.join("one")), Some(NEW));
    assert!(!folder.join("new").exists());
    insta::assert_snapshot!(seen.replace(folder.to_str().unwrap(), "."));
}

#[test]
fn a_copy_cannot_become_the_chunks_of_another_array() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    make_store(&folder.join("in"), NEW);
    Array::builder(&[4, 4], DataType::UINT16).create(folder.join("other")).unwrap();
    for destination in ["other/c", "other/c/0/", "other/1"] {
        let message = run(folder, &format!("in/a {destination}")).failure(2);
        assert!(message.contains("among the chunks of the array"), "{message}");
    }
    assert_eq!(paths(&folder.join("other")).len(), 1);
    run(folder, "in/a in/2024").success();
}

#[test]
fn an_unfinished_replacement_says_how_to_finish_it() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    make_store(&folder.join("in"), NEW);
    make_store(&folder.join("out"), OLD);
    let copier = zarrkit::Copier::new(folder.join("in"));
    drop(copier.overwrite(true).start(folder.join("out")).unwrap());
    assert!(run(folder, "in out --resume").failure(1).contains("--resume with --overwrite"));
    run(folder, "in out --resume --overwrite").success();
    assert_eq!(first_values(&folder.join("out")), [Some(NEW); 2]);
}

#[test]
fn a_limit_with_no_unit_is_shown_in_bytes() {
    let folder = TempDir::new().unwrap();
    make_store(&folder.path().join("in"), NEW);
    let message = run(folder.path(), "in out --max-memory 256").failure(1);
    assert!(message.contains("--max-memory is 256 bytes"), "{message}");
}
