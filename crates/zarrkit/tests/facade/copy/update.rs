//! Bringing an earlier copy up to date.

use std::collections::BTreeSet;

use serde_json::json;
use zarrkit::{Format, Group, UseConsolidated};

use super::*;
use crate::elements::assert_refused;
use crate::mock::Mock;

const ARRAYS: [&str; 3] = ["a", "deep/b", "deep/sparse"];

fn store(format: Format) -> Watched {
    let store = Watched::new();
    Group::builder().format(format).create(store.root()).unwrap();
    filled(numbers(&[4, 4]).chunks(&[1, 4]), store.root().at("a"), 1);
    filled(numbers(&[6]).chunks(&[2]), store.root().at("deep/b"), 1);
    let sparse = numbers(&[200]).chunks(&[1]).create(store.root().at("deep/sparse")).unwrap();
    sparse.write(5..6, [1_u32]).unwrap();
    store.inner.insert("README", "old").unwrap();
    zarrkit::consolidate(store.root()).unwrap();
    store
}

/// Every kind of change but the loss of a node.
fn change(store: &Watched) {
    let [mut a, mut b, sparse] = ARRAYS.map(|path| Array::open(store.root().at(path)).unwrap());
    a.write(1..3, [0_u32, 0, 0, 0, 9, 9, 9, 9]).unwrap();
    a.append(0, [8_u32; 4]).unwrap();
    b.resize(&[3]).unwrap();
    b.update_attributes(json!({"note": "shorter"})).unwrap();
    sparse.write(5..7, [0_u32, 2]).unwrap();
    filled(numbers(&[2]), store.root().at("new"), 1);
    store.inner.insert("README", "new").unwrap();
}

fn copied(copy: &Copier) -> Watched {
    let to = Watched::new();
    copy.clone().copy_to(to.root()).unwrap();
    to
}

#[test]
fn it_gives_what_a_new_copy_would_whatever_the_options_and_the_old_layout() {
    let options: [fn(Copier) -> Copier; 6] = [
        |copy| copy,
        |copy| copy.format(Format::V2),
        |copy| copy.chunks(shape("-1,1")).max_memory(600),
        |copy| copy.auto_shards(),
        |copy| copy.compressor("gzip".parse().unwrap()),
        |copy| copy.without(["deep/b", "README"]).overwrite(true),
    ];
    for (old, new) in options[..5].iter().flat_map(|old| options.map(|new| (old, new))) {
        let source = store(Format::V3);
        let to = copied(&old(copier(source.root())));
        change(&source);
        let copy = new(copier(source.root()));
        copy.clone().update(true).copy_to(to.root()).unwrap();
        let mut expected = copied(&copy).contents();
        // As under `overwrite`, a file stays unless the copy has one of its name.
        expected.entry("README".into()).or_insert("old".into());
        assert_eq!(to.contents(), expected);
        to.allow_writes(0);
        copy.max_memory(1 << 20).update(true).copy_to(to.root()).unwrap();
    }
}

#[test]
fn one_that_is_killed_at_any_write_shows_no_mixture_and_the_next_finishes_it() {
    for format in [Format::V2, Format::V3] {
        let source = store(format);
        let before = copied(&copier(source.root()));
        change(&source);
        let update = copier(source.root()).update(true);
        let states = [&before, &source].map(|it| ARRAYS.map(|path| values(it.root().at(path))));
        let check = |to: &Watched| {
            for policy in [UseConsolidated::WhenNeeded, UseConsolidated::Always] {
                let root = to.root().with_config(Config::default().with_consolidated(policy));
                let found =
                    ARRAYS.map(|path| Array::open(root.at(path)).ok().map(|it| values(&it)));
                let is_in = |state: &[Vec<u32>; 3]| {
                    found.iter().zip(state).all(|(it, all)| it.as_ref().is_none_or(|it| it == all))
                };
                assert!(states.iter().any(is_in), "{found:?}");
                assert!(Group::open(&root).is_err() || found.iter().all(Option::is_some));
            }
        };
        for allowed in 0.. {
            let to = before.duplicate();
            to.allow_writes(allowed);
            if update.clone().copy_to(to.root()).is_ok() {
                assert!(allowed > 20);
                break;
            }
            check(&to);
            to.allow_writes(allowed % 11);
            _ = update.clone().copy_to(to.root());
            check(&to);
            to.allow_writes(i64::MAX);
            update.clone().copy_to(to.root()).unwrap();
            assert_eq!(to.contents(), copied(&update).contents(), "after {allowed} writes");
        }
    }
}

#[test]
fn a_store_that_opens_after_a_kill_is_whole_and_keeps_what_is_then_written_to_it() {
    let source = store(Format::V3);
    let before = copied(&copier(source.root()));
    Array::open(source.root().at("a")).unwrap().write((0, 0), [7_u32]).unwrap();
    source.inner.insert("README", "new").unwrap();
    let (more, mut seen) = (Watched::new(), BTreeSet::new());
    for allowed in 0.. {
        let to = before.duplicate();
        to.allow_writes(allowed);
        if copier(source.root()).update(true).copy_to(to.root()).is_ok() {
            break;
        }
        to.allow_writes(i64::MAX);
        if Group::open(to.root()).is_err() {
            // As zarr-python does when it opens the store in its default mode.
            to.inner.insert("zarr.json", r#"{"zarr_format": 3, "node_type": "group"}"#).unwrap();
            if Array::open(to.root().at("a")).is_err() {
                assert_refused(copier(to.root()).copy_to(more.root()), &["half done"]);
            }
            continue;
        }
        let mut array = Array::open(to.root().at("a")).unwrap();
        let is_new = values(&array)[0] == 7;
        assert_eq!(to.contents()["README"] == "new", is_new, "after {allowed} writes");
        array.write((0, 1), [50_u32]).unwrap();
        array.append(0, [60_u32; 4]).unwrap();
        let written = values(&array);
        seen.extend(to.contents().contains_key(".zarrkit-copy.json").then_some(is_new));
        // It settles the update before it finds that the source does not fit.
        copier(source.root()).append("time").copy_to(to.root()).unwrap_err();
        assert!(!to.contents().contains_key(".zarrkit-copy.json"));
        assert_eq!(values(to.root().at("a")), written, "after {allowed} writes");
    }
    assert_eq!(seen.len(), 2, "a journal is left before the first change, and after the last");
}

#[test]
fn a_first_one_is_a_copy_which_the_next_resumes_or_starts_again() {
    for has_changed in [false, true] {
        let (source, to) = (store(Format::V3), Watched::new());
        let update = copier(source.root()).update(true);
        to.allow_writes(6);
        update.clone().copy_to(to.root()).unwrap_err();
        to.allow_writes(i64::MAX);
        if has_changed {
            Array::open(source.root().at("a")).unwrap().write((0, 0), [7_u32]).unwrap();
        }
        update.clone().copy_to(to.root()).unwrap();
        assert_eq!(to.contents(), copied(&update).contents());
    }
}

#[test]
fn a_node_that_the_source_lacks_is_deleted_only_if_asked() {
    let source = store(Format::V3);
    let to = copied(&copier(source.root()));
    filled(numbers(&[2]), to.root().at("deep/own"), 1);
    let (before, update) = (to.contents(), copier(source.root()).update(true));
    assert_refused(update.clone().copy_to(to.root()), &["/deep/own", "--overwrite"]);
    assert_eq!(to.contents(), before);
    update.clone().overwrite(true).copy_to(to.root()).unwrap();
    assert_eq!(to.contents(), copied(&update).contents());

    let other = Watched::new();
    other.inner.insert("thesis.tex", "text").unwrap();
    assert_refused(update.overwrite(true).copy_to(other.root()), &["not a Zarr store"]);
}

#[test]
fn in_a_bucket_only_the_chunks_that_differ_are_sent() {
    let (source, bucket) = (store(Format::V3), Mock::default());
    let update = copier(source.root()).update(true);
    update.clone().copy_to(bucket.client()).unwrap();
    change(&source);
    bucket.requests();
    update.copy_to(bucket.client()).unwrap();
    let requests = bucket.requests();
    let puts = requests.iter().filter_map(|request| request.strip_prefix("put "));
    let chunks: Vec<_> =
        puts.filter(|key| key.contains("/c/") && !key.contains("zarrkit")).collect();
    assert_eq!(chunks, ["a/c/2/0", "a/c/4/0", "deep/b/c/1", "deep/sparse/c/6", "new/c/0"]);
    assert!(zarrkit::Differ::new(source.root(), bucket.client()).run().unwrap().is_empty());
}

#[cfg(unix)]
#[test]
fn in_a_folder_the_other_files_stay_the_same_files() {
    use std::os::unix::fs::MetadataExt;
    let (source, folder) = (store(Format::V3), tempfile::tempdir().unwrap());
    let files = || {
        let all = walkdir::WalkDir::new(folder.path()).into_iter().map(Result::unwrap);
        let identity = |file: walkdir::DirEntry| {
            let (key, found) =
                (file.path().strip_prefix(&folder).unwrap(), file.metadata().unwrap());
            (key.to_str().unwrap().to_owned(), found.ino(), found.mode(), found.modified().unwrap())
        };
        all.filter(|it| it.file_type().is_file()).map(identity).collect::<BTreeSet<_>>()
    };
    let update = copier(source.root()).update(true);
    update.clone().copy_to(folder.path()).unwrap();
    let before = files();
    Array::open(source.root().at("a")).unwrap().write(1..3, [9_u32; 8]).unwrap();
    update.clone().copy_to(folder.path()).unwrap();
    let written: Vec<_> = files().difference(&before).map(|(key, ..)| key.clone()).collect();
    assert_eq!(written, ["a/c/1/0", "a/c/2/0"]);

    Group::open(source.root()).unwrap().remove("deep").unwrap();
    update.overwrite(true).copy_to(folder.path()).unwrap();
    let names = std::fs::read_dir(&folder).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(names.collect::<BTreeSet<_>>(), ["README", "a", "zarr.json"].map(Into::into).into());
}

#[cfg(feature = "zip")]
#[test]
fn a_zip_file_is_written_again_only_if_something_differs() {
    let (source, folder) = (store(Format::V3), tempfile::tempdir().unwrap());
    let (zip, update) = (folder.path().join("a.zip"), copier(source.root()).update(true));
    update.clone().copy_to(&zip).unwrap();
    let written = zip.metadata().unwrap().modified().unwrap();
    update.clone().copy_to(&zip).unwrap();
    assert_eq!(zip.metadata().unwrap().modified().unwrap(), written);
    change(&source);
    update.copy_to(&zip).unwrap();
    assert!(zarrkit::Differ::new(source.root(), &zip).run().unwrap().is_empty());
}
