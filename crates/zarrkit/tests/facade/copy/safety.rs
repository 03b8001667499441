//! Nothing is lost, in a store that can only put and delete.

use zarrkit::{ErrorKind, Format, Group};

use super::*;
use crate::elements::assert_refused;

const SIZE: [u64; 2] = [8, 8];
const NEW: u32 = 1000;
const OLD: u32 = 2000;

/// A consolidated store with two arrays.
fn store(first: u32, format: Format) -> Watched {
    let store = Watched::new();
    Group::builder().format(format).create(store.root()).unwrap();
    match format {
        Format::V2 => {
            store.inner.insert(".zmetadata", r#"{"zarr_consolidated_format": 1, "metadata": {}}"#)
        }
        _ => store.inner.insert(
            "zarr.json",
            r#"{"zarr_format": 3, "node_type": "group", "consolidated_metadata":
                {"kind": "inline", "must_understand": false, "metadata": {}}}"#,
        ),
    }
    .unwrap();
    filled(numbers(&SIZE).chunks(&[1, 8]), store.root().at("a"), first);
    filled(numbers(&[4]).chunks(&[2]), store.root().at("deep/b"), first);
    store
}

/// A job that needs an intermediate array.
fn job(source: &Watched) -> Copier {
    copier(source.root()).chunks(shape("-1,1")).max_memory(200)
}

/// Checks every array that opens, wherever it is. Gives the first value of each, by its folder.
fn survivors(store: &Watched) -> BTreeMap<String, u32> {
    let mut found = BTreeMap::new();
    for root in ["", ".zarrkit-copy/new/"] {
        for path in ["a", "deep/b"].map(|path| format!("{root}{path}")) {
            if let Ok(array) = Array::open(store.root().at(&path)) {
                let read: Vec<u32> = array.read(..).unwrap();
                assert!([OLD, NEW].contains(&read[0]), "{path} has {read:?}");
                assert_eq!(read, counting(array.shape(), read[0]), "{path}");
                found.insert(path, read[0]);
            }
        }
    }
    found
}

/// Fails each write of `copy` to `before` in turn, and then each of the next few of its resumption.
fn fail_each_write(copy: &Copier, before: &Watched, check: impl Fn(&Watched)) {
    let whole = before.duplicate();
    copy.clone().copy_to(whole.root()).unwrap();
    assert!(whole.contents().keys().all(|key| !key.contains("zarrkit")));
    for allowed in 0.. {
        let to = before.duplicate();
        to.allow_writes(allowed);
        let Err(error) = copy.clone().copy_to(to.root()) else {
            assert!(allowed > 20);
            break;
        };
        assert_eq!(error.kind(), ErrorKind::Store, "{error}");
        check(&to);
        to.allow_writes(allowed % 7);
        _ = copy.clone().resume(true).copy_to(to.root());
        check(&to);
        to.allow_writes(i64::MAX);
        copy.clone().resume(true).copy_to(to.root()).unwrap();
        assert_eq!(to.contents(), whole.contents(), "after {allowed} writes");
    }
}

#[test]
fn a_copy_that_fails_at_any_write_has_no_wrong_array_and_resumes() {
    for format in [Format::V2, Format::V3] {
        let copy = job(&store(NEW, format));
        assert!(copy.clone().start(Watched::new().root()).unwrap().stages().len() > 4);
        fail_each_write(&copy, &Watched::new(), |to| {
            let found = survivors(to);
            assert!(Group::open(to.root()).is_err() || found.len() == 2, "part of it opens as all");
        });
    }
}

#[test]
fn an_old_store_is_kept_until_the_new_one_is_whole() {
    for (old, new) in [(Format::V2, Format::V3), (Format::V3, Format::V2)] {
        let (copy, before) = (job(&store(NEW, new)).overwrite(true), store(OLD, old));
        fail_each_write(&copy, &before, |to| {
            let found = survivors(to);
            let is_whole = |root: &str, first| {
                ["a", "deep/b"]
                    .iter()
                    .all(|path| found.get(&format!("{root}{path}")) == Some(&first))
            };
            assert!(is_whole("", OLD) || is_whole("", NEW) || is_whole(".zarrkit-copy/new/", NEW));
        });
        let (replaced, fresh) = (before.duplicate(), Watched::new());
        copy.clone().copy_to(replaced.root()).unwrap();
        copy.copy_to(fresh.root()).unwrap();
        assert_eq!(replaced.contents(), fresh.contents());
    }
}

#[test]
fn another_job_is_refused_wherever_this_one_stopped_and_can_replace_it() {
    let source = store(NEW, Format::V3);
    let other = job(&store(OLD, Format::V3));
    let fresh = Watched::new();
    other.clone().copy_to(fresh.root()).unwrap();
    for before in [Watched::new(), store(OLD, Format::V2)] {
        for allowed in (1..).step_by(5) {
            let to = before.duplicate();
            to.allow_writes(allowed);
            let is_done = job(&source).overwrite(true).copy_to(to.root()).is_ok();
            to.allow_writes(i64::MAX);
            let left = to.contents();
            for different in
                [other.clone(), job(&source).chunks(shape("2,2")), job(&source).format(Format::V2)]
            {
                assert_refused(different.resume(true).copy_to(to.root()), &["different"]);
            }
            assert_refused(job(&source).copy_to(to.root()), &["exists", "--overwrite"]);
            assert_eq!(to.contents(), left);

            to.allow_writes(1 + allowed % 7);
            let outcome = other.clone().overwrite(true).copy_to(to.root());
            survivors(&to);
            to.allow_writes(i64::MAX);
            outcome
                .or_else(|_| other.clone().overwrite(true).resume(true).copy_to(to.root()))
                .unwrap();
            assert_eq!(to.contents(), fresh.contents());
            if is_done {
                break;
            }
        }
    }
}

#[test]
fn resuming_skips_what_is_done_and_may_have_another_limit() {
    let (source, to) = (store(NEW, Format::V3), Watched::new());
    to.allow_writes(6);
    job(&source).copy_to(to.root()).unwrap_err();
    to.allow_writes(i64::MAX);
    job(&source).max_memory(1 << 20).resume(true).copy_to(to.root()).unwrap();
    assert_eq!(survivors(&to).len(), 2);

    let to = Watched::new();
    to.allow_writes(7);
    copier(source.root()).copy_to(to.root()).unwrap_err();
    to.allow_writes(i64::MAX);
    let plan = copier(source.root()).resume(true).start(to.root()).unwrap();
    source.reads.lock().unwrap().clear();
    plan.run().unwrap();
    let chunks_read = source.reads.lock().unwrap().keys().filter(|key| key.contains("/c/")).count();
    assert_eq!(chunks_read, 10 - 5);

    to.allow_writes(0);
    copier(source.root()).resume(true).copy_to(to.root()).unwrap();
}

#[test]
fn a_finished_copy_with_any_difference_is_not_this_copy() {
    let source = store(NEW, Format::V3);
    let changes: [fn(&Watched); 3] = [
        |to| Array::open(to.root().at("a")).unwrap().write((7, 7), &[0_u32][..]).unwrap(),
        |to| to.inner.delete("deep/b/c/1").unwrap(),
        |to| {
            to.inner
                .insert("extra/zarr.json", r#"{"zarr_format": 3, "node_type": "group"}"#)
                .unwrap()
        },
    ];
    for (copy, change) in
        [job(&source), copier(source.root())].iter().flat_map(|copy| changes.map(|it| (copy, it)))
    {
        let to = Watched::new();
        copy.clone().copy_to(to.root()).unwrap();
        change(&to);
        assert_refused(copy.clone().resume(true).copy_to(to.root()), &["different store"]);
    }
}

#[test]
fn what_is_not_a_zarr_store_is_never_replaced() {
    let copy = job(&store(NEW, Format::V3)).overwrite(true);
    for (key, value) in [("thesis.tex", "text"), ("zarr.json", "[]"), ("a/.zgroup", "{}")] {
        let to = Watched::new();
        to.inner.insert(key, value).unwrap();
        assert_refused(copy.clone().copy_to(to.root()), &["not a Zarr store"]);
        assert_refused(copy.clone().resume(true).copy_to(to.root()), &["not a Zarr store"]);
        assert_eq!(to.contents().len(), 1);
    }
}

#[test]
fn a_node_can_go_elsewhere_in_its_own_store_but_not_into_itself() {
    let shared = store(NEW, Format::V2).inner;
    let at = |path: &str| Location::new(shared.clone()).at(path);
    for (from, to) in [("", "a"), ("a", ""), ("deep", "deep/new"), ("a", "a")] {
        assert_refused(copier(at(from)).overwrite(true).copy_to(at(to)), &["overlaps"]);
    }
    let anonymous = store(NEW, Format::V2).root();
    assert_refused(copier(&anonymous).copy_to(anonymous.at("new")), &["overlaps"]);

    copier(at("a")).copy_to(at("new/ab")).unwrap();
    copier(at("a")).chunks(shape("3,3")).overwrite(true).copy_to(at("deep")).unwrap();
    let trusting = Config::default().with_consolidated(zarrkit::UseConsolidated::Always);
    for path in ["new/ab", "deep"] {
        assert_eq!(values(at(path).with_config(trusting.clone())), counting(&SIZE, NEW));
    }
    assert!(Node::open(at("deep/b")).is_err());
}
