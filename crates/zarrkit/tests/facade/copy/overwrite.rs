//! A copy that replaces a store takes nothing else with it, and shows no more than was shown.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use zarrkit::{Format, Group, UseConsolidated};

use super::*;
use crate::elements::assert_refused;

const NEW: u32 = 100;
const OLD: u32 = 200;
/// File times come from a clock that moves in steps of less than this.
const TICK: std::time::Duration = std::time::Duration::from_millis(20);

/// A group with the arrays `a` and `in/b`.
fn group(first: u32, place: impl Into<Location>) -> Location {
    let root = place.into();
    filled(numbers(&[4]).chunks(&[2]), root.at("a"), first);
    filled(numbers(&[4]).chunks(&[2]), root.at("in/b"), first);
    root
}

fn source(first: u32) -> Copier {
    copier(group(first, Watched::new().root())).overwrite(true)
}

/// The first value of a group that opens, which must then be whole.
fn whole(root: &Location) -> Option<u32> {
    Group::open(root).ok()?;
    let first = values(root.at("a"))[0];
    assert_eq!(
        [values(root.at("a")), values(root.at("in/b"))],
        [(); 2].map(|()| counting(&[4], first))
    );
    Some(first)
}

#[test]
fn other_files_stay_in_a_folder_a_zip_and_any_other_store() {
    const OTHERS: [&str; 4] = ["a/2023", "a/c/notes.txt", "gone/readme", "thesis.tex"];
    let folder = TempDir::new().unwrap();
    let (path, zip, memory) =
        (folder.path().join("store"), folder.path().join("store.zip"), MemoryStore::new());
    let open = |kind| -> Arc<dyn Store> {
        match kind {
            "folder" => Arc::new(zarrkit::FileStore::create(&path).unwrap()),
            "zip" => Arc::new(store::ZipStore::create(&zip).unwrap()),
            _ => Arc::new(memory.clone()),
        }
    };
    for (kind, to) in
        [("folder", (&path).into()), ("zip", (&zip).into()), ("", Location::new(memory.clone()))]
    {
        let old = open(kind);
        filled(numbers(&[4]), group(OLD, Location::new(old.clone())).at("gone"), OLD);
        OTHERS.iter().for_each(|key| old.put(key, &[b"mine"]).unwrap());
        old.flush().unwrap();
        drop(old);

        let before = crate::nodes::keys(&open(kind));
        assert_refused(source(NEW).format(Format::V2).copy_to(&to), &["a/2023", "move it away"]);
        assert_eq!(crate::nodes::keys(&open(kind)), before);

        source(NEW).copy_to(&to).unwrap();
        assert_eq!(whole(&to), Some(NEW));
        let fresh = Watched::new();
        source(NEW).copy_to(fresh.root()).unwrap();
        let mut expected: Vec<_> =
            fresh.contents().into_keys().chain(OTHERS.map(String::from)).collect();
        expected.sort();
        assert_eq!(crate::nodes::keys(&open(kind)), expected, "{kind}");
    }
}

#[test]
fn a_file_that_comes_during_the_copy_stays_too() {
    let folder = TempDir::new().unwrap();
    let to = folder.path().join("store");
    _ = group(OLD, &to);
    let plan = source(NEW).start(&to).unwrap();
    fs::write(to.join("in/notes.txt"), "mine").unwrap();
    plan.run().unwrap();
    assert_eq!(whole(&(&to).into()), Some(NEW));
    assert_eq!(fs::read(to.join("in/notes.txt")).unwrap(), b"mine");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_reader_of_the_old_store_gets_an_error_and_no_mixture() {
    let to = Watched::new();
    let old = Group::open(group(OLD, to.root())).unwrap();
    let plan = source(NEW).start(to.root()).unwrap();
    plan.stages().iter().for_each(|it| it.run_tasks(0..it.task_count()).unwrap());
    // Two groups, the journal, the record, and the documents of the root and of one member.
    to.allow_writes(6);
    plan.finish().unwrap_err();
    assert_refused(old.children(), &["being replaced"]);

    let folder = TempDir::new().unwrap();
    let to = folder.path().join("store");
    let old = Array::open(group(OLD, &to).at("a")).unwrap();
    let made = || to.join("a").metadata().unwrap().created().ok();
    let first_made = made();
    std::thread::sleep(TICK);
    source(NEW).copy_to(&to).unwrap();
    match cfg!(unix) && made() != first_made {
        true => assert_refused(old.read::<Vec<u32>>(..), &["has been replaced"]),
        false => assert_eq!(old.read::<Vec<u32>>(..).unwrap(), counting(&[4], NEW)),
    }
}

#[test]
fn a_digest_is_not_of_some_old_arrays_and_some_new() {
    let folder = TempDir::new().unwrap();
    let to = folder.path().join("store");
    let root_digest = |digester: zarrkit::Digester| digester.run().unwrap().remove(0).1.ok();
    let digest = |first| root_digest(zarrkit::Digester::new(group(first, Watched::new().root())));
    _ = group(OLD, &to);
    std::thread::sleep(TICK);
    // The second report of one array's worth of bytes comes between the two arrays.
    let (reports, path) = (AtomicI64::new(0), to.clone());
    let replace = move |progress: zarrkit::Progress| {
        if progress.done() == 16 && reports.fetch_add(1, Relaxed) == 1 {
            source(NEW).copy_to(&path).unwrap();
        }
        std::ops::ControlFlow::Continue(())
    };
    let found = root_digest(zarrkit::Digester::new(&to).on_progress(replace));
    assert_eq!(whole(&(&to).into()), Some(NEW));
    assert!([None, digest(OLD), digest(NEW)].contains(&found));
}

#[test]
fn starting_again_deletes_only_what_the_unfinished_copy_wrote() {
    let to = Watched::new();
    to.allow_writes(6);
    source(OLD).copy_to(to.root()).unwrap_err();
    to.allow_writes(i64::MAX);
    to.inner.insert("a/notes.txt", "mine").unwrap();
    let lone = filled(numbers(&[1]), Watched::new().root(), NEW);
    copier(&lone).overwrite(true).copy_to(to.root()).unwrap();
    assert_eq!(crate::nodes::keys(&to), ["a/notes.txt", "c/0", "zarr.json"]);
}

#[test]
fn however_two_overwrites_in_a_row_are_cut_short_a_whole_store_is_left() {
    let (before, copy, fresh) = (Watched::new(), source(NEW), Watched::new());
    _ = group(OLD, before.root());
    copy.clone().copy_to(fresh.root()).unwrap();
    for first in 0.. {
        let once = before.duplicate();
        once.allow_writes(first);
        if copy.clone().copy_to(once.root()).is_ok() {
            assert!(first > 30);
            break;
        }
        for (second, resume) in [(2 + first % 11, false), (first * 7 % 40, first % 2 == 0)] {
            let to = once.duplicate();
            to.allow_writes(second);
            _ = copy.clone().resume(resume).copy_to(to.root());
            let staged = to.root().at(".zarrkit-copy/new");
            assert!(whole(&to.root()).or(whole(&staged)).is_some(), "after {first} and {second}");
            to.allow_writes(i64::MAX);
            copy.clone().resume(!resume).copy_to(to.root()).unwrap();
            assert_eq!(to.contents(), fresh.contents(), "after {first} and {second}");
        }
    }
}

#[test]
fn a_second_copy_is_refused_and_a_late_task_writes_nothing() {
    let (to, earlier) = (Watched::new(), source(OLD));
    let root = to.root();
    let plan = earlier.clone().start(&root).unwrap();
    let late = earlier.clone().join(&root).unwrap();
    assert_refused(source(NEW).copy_to(&root), &["is running"]);
    assert_refused(Group::builder().overwrite(true).create(&root), &["is running"]);
    drop(plan);

    let _plan = earlier.start(&root).unwrap();
    let before = to.contents();
    late.iter().for_each(|stage| assert_refused(stage.run_task(0), &["taken over"]));
    assert_eq!(to.contents(), before);
}

#[test]
fn consolidated_metadata_above_never_lists_an_array_with_holes() {
    let before = Watched::new();
    _ = group(OLD, before.root().at("g"));
    zarrkit::consolidate(before.root()).unwrap();
    let trusting = Config::default().with_consolidated(UseConsolidated::Always);
    for allowed in 0.. {
        let to = before.duplicate();
        to.allow_writes(allowed);
        let is_done = source(NEW).chunks(shape("1")).copy_to(to.root().at("g")).is_ok();
        let root = Group::open(to.root().with_config(trusting.clone())).unwrap();
        let listed = root.descendants().unwrap();
        assert!(listed.len() == 4 || listed.is_empty() && !is_done);
        for array in listed.into_iter().filter_map(|node| node.into_array().ok()) {
            let first = if array.chunk_shape() == Some(vec![1]) { NEW } else { OLD };
            assert_eq!(array.read::<Vec<u32>>(..).unwrap(), counting(&[4], first));
        }
        if is_done {
            break;
        }
    }
}

#[test]
fn resuming_after_a_power_cut_accepts_no_lost_chunk() {
    let restart = |to: &Path| {
        let path = to.join(".zarrkit-copy.json");
        let mut journal: serde_json::Value =
            serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        journal["boot_id"] = "an earlier one".into();
        fs::write(path, journal.to_string()).unwrap();
    };
    for left in [None, Some(&[][..]), Some(&[0; 8])] {
        let (folder, copy) =
            (TempDir::new().unwrap(), source(NEW).compressor("none".parse().unwrap()));
        let to = folder.path().join("store");
        let plan = copy.clone().start(&to).unwrap();
        plan.stages()[..2].iter().for_each(|it| it.run_tasks(0..it.task_count()).unwrap());
        drop(plan);
        restart(&to);
        if let Some(bytes) = left {
            fs::write(to.join("a/c/1"), bytes).unwrap();
            assert_refused(copy.clone().resume(true).copy_to(&to), &["power cut", "--overwrite"]);
            assert!(Group::open(&to).is_err());
        }
        copy.resume(left.is_none()).copy_to(&to).unwrap();
        assert_eq!(whole(&(&to).into()), Some(NEW));
    }
}

#[cfg(feature = "zfp")]
#[test]
fn a_lossy_copy_of_other_values_is_not_taken_for_this_one() {
    let (from, to) = (Watched::new().root(), Watched::new().root());
    let array = Array::builder(&[8], DataType::FLOAT32).chunks(&[2]).create(&from).unwrap();
    array.write(.., [1.3_f32; 8]).unwrap();
    let rounding = r#"{"id": "zfpy", "mode": 4, "tolerance": 0.5}"#.parse().unwrap();
    let copy =
        copier(&from).format(Format::V2).chunks(shape("3")).compressor(rounding).resume(true);
    copy.clone().copy_to(&to).unwrap();
    assert_ne!(Array::open(&to).unwrap().read::<Vec<f32>>(..).unwrap(), [1.3; 8]);
    copy.clone().copy_to(&to).unwrap();
    array.write(7..8, [50.0_f32]).unwrap();
    assert_refused(copy.copy_to(&to), &["different store"]);
}

#[test]
fn a_group_in_both_formats_never_loses_a_member_unnoticed() {
    let folder = TempDir::new().unwrap();
    let (root, to) = (Location::from(folder.path()), folder.path().join("a"));
    let v2 = || numbers(&[4]).format(Format::V2);
    filled(v2(), root.at("a"), OLD);
    zarrkit::Migrator::new(&root).plan().unwrap().run().unwrap();
    let copy = copier(&filled(v2(), Watched::new().root(), NEW)).overwrite(true);
    for to in [root.at("a"), root.at("new"), (&to).into(), folder.path().join("new").into()] {
        assert_refused(copy.clone().copy_to(&to), &["--zarr-format 3"]);
    }
    for to in [root.at("a"), root.at("new"), (&to).into()] {
        assert_refused(v2().overwrite(true).create(to), &["format 3"]);
    }
    assert_eq!(values(&to), counting(&[4], OLD));

    let plan = copy.format(Format::V3).start(&to).unwrap();
    assert!(plan.warnings().any(|warning| warning.contains("in format 2 lose it")));
    plan.run().unwrap();
    assert_eq!(values(&Group::open(&root).unwrap().children().unwrap()[0]), counting(&[4], NEW));
}

#[test]
fn a_failure_while_replacing_tells_the_way_on() {
    let to = Watched::new();
    _ = group(OLD, to.root());
    let plan = source(NEW).start(to.root()).unwrap();
    plan.stages().iter().for_each(|it| it.run_tasks(0..it.task_count()).unwrap());
    to.allow_writes(6);
    assert_refused(plan.finish(), &["the disk is full", "is whole", "--resume"]);
}

#[test]
fn an_old_store_whose_list_does_not_fit_in_memory_is_left_as_it_is() {
    let to = Watched::new();
    _ = group(OLD, to.root());
    let document = to.inner.get("a/zarr.json").unwrap().unwrap();
    for number in 0..1000 {
        to.inner.insert(&format!("{number:0500}/zarr.json"), document.clone()).unwrap();
    }
    let before = to.contents();
    assert_refused(source(NEW).max_memory(1 << 20).copy_to(to.root()), &["--max-memory"]);
    assert_eq!(to.contents(), before);
}

#[cfg(unix)]
#[test]
fn the_groups_above_a_link_follow_the_replacement() {
    let trusting = Config::default().with_consolidated(UseConsolidated::Always);
    for (linked, slash) in [("in/b", ""), ("in/b", "/"), ("in", "")] {
        for has_notes in [false, true] {
            let folder = TempDir::new().unwrap();
            let (store, target) = (folder.path().join("store"), folder.path().join("target"));
            zarrkit::consolidate(group(OLD, &store)).unwrap();
            fs::rename(store.join(linked), &target).unwrap();
            std::os::unix::fs::symlink(&target, store.join(linked)).unwrap();
            if has_notes {
                fs::write(store.join("in/b/notes.txt"), "mine").unwrap();
            }
            let new = filled(numbers(&[6]).chunks(&[3]), Watched::new().root(), NEW);
            copier(&new).overwrite(true).copy_to(store.join(format!("in/b{slash}"))).unwrap();
            let listed = Location::from(&store).with_config(trusting.clone()).at("in/b");
            assert_eq!(values(listed), counting(&[6], NEW));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_broken_link_in_place_of_the_chunks_is_called_one() {
    let folder = TempDir::new().unwrap();
    numbers(&[4]).create(folder.path()).unwrap();
    std::os::unix::fs::symlink("unmounted", folder.path().join("c")).unwrap();
    assert_refused(
        copier(folder.path()).copy_to(Watched::new().root()),
        &["is a link", "does not exist"],
    );
}

#[cfg(unix)]
mod modes {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// `path` and all below it.
    fn paths(path: &Path) -> Vec<std::path::PathBuf> {
        let below = fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
        below.flat_map(|path| paths(&path)).chain([path.to_owned()]).collect()
    }

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    fn make_private(path: &Path) {
        for path in paths(path) {
            fs::set_permissions(&path, fs::Permissions::from_mode(mode(&path) & 0o700)).unwrap();
        }
    }

    #[track_caller]
    fn assert_private(path: &Path) {
        paths(path).iter().for_each(|path| assert_eq!(mode(path) & 0o077, 0, "{path:?}"));
    }

    #[test]
    fn a_private_store_stays_so_when_it_is_replaced() {
        for (name, has_notes) in [("store", false), ("store", true), ("store.zip", false)] {
            let folder = TempDir::new().unwrap();
            let to = folder.path().join(name);
            source(OLD).copy_to(&to).unwrap();
            if has_notes {
                fs::write(to.join("notes.txt"), "mine").unwrap();
            }
            make_private(&to);
            let plan = source(NEW).chunks(shape("1")).start(&to).unwrap();
            let beside = folder.path().join(format!(".{name}.zarrkit-copy"));
            assert_eq!(mode(&if has_notes { to.join(".zarrkit-copy") } else { beside }), 0o700);
            plan.run().unwrap();
            assert_private(&to);
        }
    }

    #[test]
    fn consolidated_metadata_is_as_private_as_what_it_holds() {
        for private in [".zgroup", "in/b/.zarray", "in"] {
            let folder = TempDir::new().unwrap();
            source(OLD).format(Format::V2).copy_to(folder.path()).unwrap();
            let path = folder.path().join(private);
            fs::set_permissions(&path, fs::Permissions::from_mode(mode(&path) & 0o700)).unwrap();
            zarrkit::consolidate(folder.path()).unwrap();
            assert_private(&folder.path().join(".zmetadata"));
        }
    }

    #[test]
    fn a_copy_is_as_private_as_its_source() {
        let folder = TempDir::new().unwrap();
        let path = |name: &str| folder.path().join(name);
        _ = group(NEW, path("from"));
        make_private(&path("from/in"));
        let copy = copier(path("from")).chunks(shape("1"));
        let plan = copy.clone().start(path("to")).unwrap();
        assert_eq!(mode(&path("to")), 0o700);
        plan.run().unwrap();
        assert_private(&path("to/in"));
        for name in ["", "a", "a/c/0"] {
            assert_eq!(mode(&path("to").join(name)), mode(&path("from").join(name)));
        }
        copy.copy_to(path("to.zip")).unwrap();
        assert_private(&path("to.zip"));
        copier(path("to.zip")).copy_to(path("unpacked")).unwrap();
        assert_private(&path("unpacked"));
    }
}
