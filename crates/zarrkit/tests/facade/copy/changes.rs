//! A source that changes during a copy, or between its runs, gives no copy with holes or a mixture.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use tempfile::TempDir;
use zarrkit::{CopyStage, DiffScope, Differ, Difference, Digester, ErrorKind, Group, Progress};

use super::hooked::Hooked;
use super::*;
use crate::elements::assert_refused;

const SIZE: [u64; 1] = [40];

/// Twenty chunks, all of one size whatever they hold. Number 3 is not among those that are sampled.
fn array(location: impl Into<Location>, first: u32) -> Array {
    let builder = numbers(&SIZE).chunks(&[2]).compressor(zarrkit::Compressor::NONE);
    filled(builder.overwrite(true), location, first)
}

fn memory() -> Location {
    Location::new(MemoryStore::new())
}

fn run_all(stages: &[CopyStage]) -> zarrkit::Result<()> {
    stages.iter().try_for_each(|stage| stage.run_tasks(0..stage.task_count()))
}

#[track_caller]
fn assert_changed<T>(outcome: zarrkit::Result<T>) {
    let error = outcome.map(drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Changed, "{error}");
}

#[test]
fn a_store_that_goes_or_is_replaced_or_resized_fails_the_copy() {
    let changes: [fn(&MemoryStore); 3] = [
        |store| store.delete_prefix("").unwrap(),
        |store| drop(array(Location::new(store.clone()), 1000)),
        |store| Array::open(Location::new(store.clone())).unwrap().resize(&[10]).unwrap(),
    ];
    for (can_list, chunks) in [(true, "2"), (true, "8"), (false, "2"), (false, "8")] {
        for change in changes {
            let (source, to) = (Hooked::new(can_list), memory());
            array(source.behind(), 1);
            source.before("c/3", change);
            assert_changed(copier(source.root()).chunks(shape(chunks)).copy_to(&to));
            assert!(Array::open(&to).is_err());
        }
    }
}

#[test]
fn a_store_that_is_away_for_a_moment_leaves_no_hole() {
    for (can_list, reads) in [(true, 1), (false, 1), (false, 2), (false, 3)] {
        let (source, to) = (Hooked::new(can_list), memory());
        array(source.behind(), 1);
        let (mut seen, mut away) = (None, Vec::new());
        source.before_each_read(move |key, store| {
            seen = seen.map(|count| count + 1).or(key.ends_with("c/3").then_some(0));
            if seen == Some(0) {
                let keys = store.walk("").map(|entry| entry.unwrap().key().to_owned());
                away = keys.map(|key| (store.get(&key).unwrap().unwrap(), key)).collect();
                store.delete_prefix("").unwrap();
            } else if seen == Some(reads) {
                away.drain(..).for_each(|(value, key)| store.insert(&key, value).unwrap());
            }
        });
        let copy = copier(source.root()).chunks(shape("8"));
        if let Err(error) = copy.clone().copy_to(&to) {
            assert_eq!(error.kind(), ErrorKind::Changed, "{error}");
            (0..reads).for_each(|_| _ = source.get("time passes"));
            copy.resume(true).copy_to(&to).unwrap();
        }
        assert_eq!(values(&to), counting(&SIZE, 1));
    }
}

#[test]
fn a_folder_that_changes_between_tasks_fails_them_here_and_in_a_joined_process() {
    let changes: [fn(&Path); 5] = [
        |from| fs::rename(from, from.with_extension("moved")).unwrap(),
        |from| drop(array(from.join("a"), 1000)),
        |from| fs::write(from.join("a/c/0"), [9; 8]).unwrap(),
        |from| fs::remove_file(from.join("a/c/3")).unwrap(),
        |from| Array::open(from.join("a")).unwrap().append(0, vec![7_u32]).unwrap(),
    ];
    for (change, is_joined) in changes.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let folder = TempDir::new().unwrap();
        let (from, to) = (folder.path().join("from"), folder.path().join("to"));
        array(Location::from(&from).at("a"), 1);
        let plan = copier(&from).start(&to).unwrap();
        let joined = copier(&from).join(&to).unwrap();
        plan.stages()[0].run_task(0).unwrap();
        change(&from);
        assert_changed(run_all(if is_joined { &joined } else { plan.stages() }));
        assert!(plan.finish().is_err() && Array::open(to.join("a")).is_err());
        assert!(copier(&from).join(&to).is_err());
        assert!(copier(&from).resume(true).copy_to(&to).is_err());
    }
}

#[test]
fn a_change_after_the_last_task_fails_the_finish() {
    let changes: [fn(&Path); 3] = [
        |from| drop(array(Location::from(from).at("new"), 1)),
        |from| drop(array(from.join("a"), 1000)),
        |from| fs::write(from.join("README"), "longer").unwrap(),
    ];
    for change in changes {
        let (from, to) = (TempDir::new().unwrap(), memory());
        array(Location::from(from.path()).at("a"), 1);
        fs::write(from.path().join("README"), "short").unwrap();
        let plan = copier(from.path()).start(&to).unwrap();
        run_all(plan.stages()).unwrap();
        change(from.path());
        assert_changed(plan.finish());
        assert!(Group::open(&to).is_err());
    }
}

#[test]
fn a_zip_or_npy_file_that_is_written_meanwhile_fails_the_copy() {
    let folder = TempDir::new().unwrap();
    let (zip, npy) = (folder.path().join("a.zip"), folder.path().join("a.npy"));
    let header =
        b"\x93NUMPY\x01\x00\x37\x00{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}";
    fs::write(&npy, [&header[..], &[1]].concat()).unwrap();
    let plan = Copier::from_npy(&npy, Config::default()).unwrap().start(memory()).unwrap();
    fs::write(&npy, [&header[..], &[2]].concat()).unwrap();
    assert_changed(plan.run());

    copier(&array(memory(), 1)).copy_to(&zip).unwrap();
    let plan = copier(&zip).start(memory()).unwrap();
    copier(&array(memory(), 1000)).overwrite(true).copy_to(&zip).unwrap();
    assert_changed(plan.run());
}

#[test]
fn resuming_from_a_store_that_shows_no_changes_copies_all_again() {
    for can_list in [true, false] {
        let (source, to) = (Hooked::new(can_list), memory());
        let array = array(source.behind(), 1);
        let plan = copier(source.root()).start(&to).unwrap();
        plan.stages()[0].run_tasks(0..10).unwrap();
        drop(plan);
        array.write(6..7, [99_u32]).unwrap();
        if !can_list {
            source.inner.delete("c/4").unwrap();
        }
        copier(source.root()).resume(true).copy_to(&to).unwrap();
        assert_eq!(values(&to), values(source.behind()));
    }
}

#[test]
fn resuming_from_a_store_that_shows_a_change_is_refused() {
    let changes: [fn(&Watched); 2] = [
        |source| source.inner.insert("c/3", vec![9; 8]).unwrap(),
        |source| source.inner.delete("c/3").unwrap(),
    ];
    for change in changes {
        let (source, to) = (Watched::new(), memory());
        array(source.root(), 1);
        copier(source.root()).start(&to).unwrap().stages()[0].run_tasks(0..10).unwrap();
        change(&source);
        assert_changed(copier(source.root()).resume(true).copy_to(&to));
    }
}

#[test]
fn diff_and_digest_give_no_answer_for_a_store_that_goes() {
    for can_list in [true, false] {
        let going = || {
            let source = Hooked::new(can_list);
            array(source.behind(), 1);
            source.before("c/3", |store| store.delete_prefix("").unwrap());
            source.root()
        };
        assert_changed(Digester::new(going()).run().unwrap().remove(0).1);
        assert_changed(Differ::new(going(), &array(memory(), 1)).run());
    }
    let (source, other) = (Hooked::new(true), memory());
    array(source.behind().at("a"), 1);
    array(other.at("a"), 1);
    source.before("c/3", |store| store.delete_prefix("a").unwrap());
    let found = Differ::new(source.root(), other).run().unwrap();
    assert!(matches!(&found[..], [(_, Difference::LeftUnreadable(_))]), "{found:?}");
}

/// Does `change` when the job reports its first work.
fn midway(change: impl Fn() + Send + Sync) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync {
    let once = std::sync::Once::new();
    move |progress| {
        if progress.done() > 0 {
            once.call_once(&change);
        }
        ControlFlow::Continue(())
    }
}

#[test]
fn system_files_links_and_modes_stop_no_copy_and_no_resumption() {
    let changes: [fn(&Path); 3] = [
        |array| fs::write(array.join(".DS_Store"), "").unwrap(),
        |array| fs::hard_link(array.join("c/0"), array.join("../../link")).unwrap(),
        |array| {
            let mode = array.join("c/0").metadata().unwrap().permissions();
            fs::set_permissions(array.join("c/0"), mode).unwrap();
        },
    ];
    for change in changes {
        for (node, is_resumed) in [("", false), ("", true), ("a", false), ("a", true)] {
            let (folder, to) = (TempDir::new().unwrap(), memory());
            let from = Location::from(folder.path().join("from"));
            array(from.at("a"), 1);
            let plan = copier(from.at(node)).start(to.at(node)).unwrap();
            plan.stages()[0].run_task(0).unwrap();
            change(&folder.path().join("from/a"));
            if is_resumed {
                drop(plan);
                copier(from.at(node)).resume(true).copy_to(to.at(node)).unwrap();
            } else {
                plan.run().unwrap();
            }
            assert_eq!(values(to.at("a")), counting(&SIZE, 1));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_hides_its_time_and_a_swap_that_is_undone_are_caught() {
    for (node, is_swap, is_resumed) in (0..8).map(|it| (["", "a"][it & 1], it & 2 > 0, it & 4 > 0))
    {
        let (folder, to) = (TempDir::new().unwrap(), memory());
        let path = |name| folder.path().join(name);
        let swap = || {
            let [from, other] = ["from", "other"].map(|name| path(name).join(node));
            let aside = path("aside");
            for (old, new) in [(&from, &aside), (&other, &from), (&aside, &other)] {
                fs::rename(old, new).unwrap();
            }
        };
        array(Location::from(path("from")).at("a"), 1);
        array(Location::from(path("other")).at("a"), 1000);
        let copy = copier(Location::from(path("from")).at(node));
        let plan = copy.clone().start(&to).unwrap();
        if is_swap {
            swap();
            plan.stages()[0].run_task(0).unwrap();
            swap();
        } else {
            plan.stages()[0].run_task(0).unwrap();
            let time = path("from/a/c/0").metadata().unwrap().modified().unwrap();
            fs::copy(path("other/a/c/0"), path("from/a/c/0")).unwrap();
            fs::File::open(path("from/a/c/0")).unwrap().set_modified(time).unwrap();
        }
        if is_resumed {
            drop(plan);
            assert_changed(copy.resume(true).copy_to(&to));
        } else {
            let stages = plan.stages();
            let rest = stages[0].run_tasks(1..stages[0].task_count());
            assert_changed(rest.and_then(|()| run_all(&stages[1..])).and_then(|()| plan.finish()));
        }
        assert!(Node::open(&to).is_err());
    }
}

#[test]
fn a_growing_log_stops_no_digest_and_is_named_by_the_copy_that_it_stops() {
    let folder = TempDir::new().unwrap();
    let (source, log) = (array(folder.path(), 1), folder.path().join("run.log"));
    let grow = || {
        let log = log.clone();
        midway(move || {
            let text = fs::read_to_string(&log).unwrap_or_default() + "more";
            // The clock of files lags by up to a tick, and a copy names only those that are later.
            std::thread::sleep(std::time::Duration::from_millis(20));
            fs::write(&log, text).unwrap();
        })
    };
    let digest = |digester: Digester| digester.run().unwrap().remove(0).1.unwrap();
    let expected = digest(Digester::new(&array(memory(), 1)));
    assert_eq!(digest(Digester::new(&source).on_progress(grow())), expected);
    let differ = Differ::new(&source, &array(memory(), 1)).scope(DiffScope::Values);
    assert!(differ.on_progress(grow()).run().unwrap().is_empty());
    assert_refused(copier(&source).on_progress(grow()).copy_to(memory()), &["run.log"]);
}
