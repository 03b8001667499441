//! Appending to a dataset. `conformance/interop/subsets.py` has xarray judge the conversions.

use serde_json::{Value, json};
use zarrkit::store::{Error, ErrorKind};
use zarrkit::{Format, Group, UseConsolidated, Validator};

use super::*;
use crate::elements::assert_refused;
use crate::mock::Mock;

const PLACES: u64 = 4;

/// The steps in `times`, each with its number in `time`, and four more in each variable.
fn write_dataset(root: &Location, times: std::ops::Range<u32>, format: Format) {
    Group::builder().format(format).create(root).unwrap();
    let steps = times.len() as u64;
    let along = |names: &[&str], size: &[u64], chunks: &[u64]| {
        let builder = numbers(size).chunks(chunks).fill_value(u32::MAX);
        builder.dimension_names(names.iter().copied())
    };
    filled(along(&["time"], &[steps], &[4]), root.at("time"), times.start);
    filled(along(&["place"], &[PLACES], &[4]), root.at("place"), 0);
    for (path, chunks) in [("rain", [1, 4]), ("sea/salt", [2, 2])] {
        filled(
            along(&["time", "place"], &[steps, PLACES], &chunks),
            root.at(path),
            4 * times.start,
        );
    }
}

fn dataset(times: std::ops::Range<u32>, format: Format) -> Watched {
    let store = Watched::new();
    write_dataset(&store.root(), times, format);
    store
}

fn append(source: &Watched) -> Copier {
    copier(source.root()).append("time")
}

/// The length of each variable, once its values are known to be right.
fn lengths(root: &Location) -> [u64; 3] {
    ["time", "rain", "sea/salt"].map(|path| {
        let array = Array::open(root.at(path)).unwrap();
        assert_eq!(array.read::<Vec<u32>>(..).unwrap(), counting(array.shape(), 0), "{path}");
        array.shape()[0]
    })
}

/// The dataset's one length, for a reader that takes consolidated metadata where there is any.
fn length(root: &Location) -> u64 {
    lengths(root);
    let trusting = root.config().clone().with_consolidated(UseConsolidated::Always);
    let [first, others @ ..] = lengths(&root.clone().with_config(trusting));
    assert_eq!(others, [first; 2], "the dataset is torn");
    first
}

fn variants() -> impl Iterator<Item = (Watched, Watched)> {
    let both = [Format::V2, Format::V3].into_iter().flat_map(|it| [(it, false), (it, true)]);
    both.map(|(format, is_consolidated)| {
        let before = dataset(0..3, format);
        is_consolidated.then(|| zarrkit::consolidate(before.root()).unwrap());
        (dataset(3..6, format), before)
    })
}

#[test]
fn one_that_is_killed_at_any_write_shows_all_or_nothing_and_the_next_finishes_it() {
    for (source, before) in variants() {
        let whole = before.duplicate();
        append(&source).copy_to(whole.root()).unwrap();
        assert_eq!(length(&whole.root()), 6);
        let is_new = |key: &&String| !before.contents().contains_key(*key);
        assert!(whole.contents().keys().filter(is_new).all(|key| key.ends_with(char::is_numeric)));
        for allowed in 0.. {
            let to = before.duplicate();
            to.allow_writes(allowed);
            if append(&source).copy_to(to.root()).is_ok() {
                assert!(allowed > 15);
                break;
            }
            assert!([3, 6].contains(&length(&to.root())));
            let has_journal = to.contents().contains_key(".zarrkit-copy.json");
            assert_eq!(Validator::new(to.root()).run().unwrap().summary().passed(), !has_journal);
            to.allow_writes(allowed % 7);
            _ = append(&source).copy_to(to.root());
            assert!([3, 6].contains(&length(&to.root())));
            to.allow_writes(i64::MAX);
            append(&source).resume(true).copy_to(to.root()).unwrap();
            assert_eq!(to.contents(), whole.contents(), "after {allowed} writes");
        }
    }
}

#[test]
fn another_append_settles_one_that_was_killed_and_a_copy_does_not_mistake_it() {
    let (source, before) = variants().last().unwrap();
    let (mut undone, mut finished) = (0, 0);
    for allowed in 1.. {
        let to = before.duplicate();
        to.allow_writes(allowed);
        if append(&source).copy_to(to.root()).is_ok() {
            break;
        }
        to.allow_writes(i64::MAX);
        assert_refused(copier(source.root()).copy_to(to.root()), &["unfinished append"]);
        let replaced = to.duplicate();
        copier(before.root()).overwrite(true).copy_to(replaced.root()).unwrap();
        assert_eq!(length(&replaced.root()), 3);

        append(&dataset(9..9, Format::V3)).copy_to(to.root()).unwrap();
        if length(&to.root()) == 3 {
            assert_eq!(to.contents(), before.contents());
            undone += 1;
        } else {
            finished += 1;
        }
    }
    assert!(undone > 5 && finished > 3);
}

/// The dataset after an append of three steps that was killed once it had made so many arrays longer.
fn killed_with_longer(count: usize) -> Watched {
    let (source, before) = (dataset(3..6, Format::V3), dataset(0..3, Format::V3));
    let mut killed = (0..).map(|allowed| {
        let to = before.duplicate();
        to.allow_writes(allowed);
        append(&source).copy_to(to.root()).unwrap_err();
        to.allow_writes(i64::MAX);
        to
    });
    let is_wanted = |to: &Watched| {
        let journal = to.inner.get(".zarrkit-copy.json").unwrap().unwrap_or_default();
        String::from_utf8_lossy(&journal).contains(r#""is_written":true"#)
            && lengths(&to.root()).iter().filter(|&&it| it == 6).count() == count
    };
    killed.find(is_wanted).unwrap()
}

fn resize(to: &Watched, paths: &[&str], steps: u64) {
    for path in paths {
        let mut array = Array::open(to.root().at(path)).unwrap();
        array.resize(&[steps, PLACES][..array.shape().len()]).unwrap();
    }
}

#[test]
fn a_dataset_that_is_torn_is_not_passed_on_as_whole() {
    for count in 0..=3 {
        let to = killed_with_longer(count);
        let outcomes = [
            copier(to.root()).copy_to(Watched::new().root()),
            zarrkit::Migrator::new(to.root()).plan().map(drop),
            zarrkit::consolidate(to.root()).map(drop),
        ];
        for outcome in outcomes {
            match count {
                0 | 3 => outcome.unwrap(),
                _ => assert_refused(outcome, &["half done", "--append"]),
            }
        }
    }
}

#[test]
fn one_that_was_killed_is_not_finished_once_others_have_erased_or_replaced_its_elements() {
    const ALL: [&str; 3] = ["time", "rain", "sea/salt"];
    let source = dataset(3..6, Format::V3);
    for count in 1..=3 {
        let to = killed_with_longer(count);
        resize(&to, &ALL, 3);
        append(&source).copy_to(to.root()).unwrap();
        assert_eq!(length(&to.root()), 6);
    }

    let to = killed_with_longer(0);
    for (path, size) in ALL.into_iter().zip([3, 12, 12]) {
        Array::open(to.root().at(path)).unwrap().append(0, counting(&[size], 100)).unwrap();
    }
    append(&source).copy_to(to.root()).unwrap();
    assert_eq!(values(to.root().at("time")), [0, 1, 2, 100, 101, 102, 3, 4, 5]);

    let to = killed_with_longer(3);
    resize(&to, &["rain"], 3);
    let torn = to.contents();
    assert_refused(append(&source).copy_to(to.root()), &["\"rain\"", "resize", "old 3"]);
    assert_eq!(to.contents(), torn);
    let replaced = to.duplicate();
    copier(source.root()).overwrite(true).copy_to(replaced.root()).unwrap();
    assert_eq!(replaced.contents(), source.contents());
    resize(&to, &ALL, 3);
    append(&source).copy_to(to.root()).unwrap();
    assert_eq!(length(&to.root()), 6);
}

#[test]
fn one_that_fails_is_done_once_by_the_next_though_no_coordinate_tells() {
    let [source, before] = [0; 2].map(|_| Watched::new());
    for store in [&source, &before] {
        filled(numbers(&[4, 4]).chunks(&[1, 4]), store.root(), 1);
    }
    let append = copier(source.root()).append("0");
    for (allowed, resume) in (1..).flat_map(|it| [(it, false), (it, true)]) {
        let to = before.duplicate();
        to.allow_writes(allowed);
        if append.clone().copy_to(to.root()).is_ok() {
            assert!(allowed > 5);
            break;
        }
        to.allow_writes(i64::MAX);
        append.clone().resume(resume).copy_to(to.root()).unwrap();
        assert_eq!(values(to.root()), counting(&[16], 1).repeat(2), "after {allowed} writes");
    }
}

#[test]
fn in_a_bucket_any_one_request_may_fail_and_no_moment_shows_a_torn_dataset() {
    let source = dataset(3..6, Format::V3);
    let mut failures = 0;
    for failing in (0..).step_by(3) {
        let bucket = Mock::default();
        write_dataset(&bucket.client(), 0..3, Format::V3);
        let count = Arc::new(AtomicI64::new(0));
        let seen = count.clone();
        bucket.before_each(move |request, values| {
            let json =
                |key: &str| serde_json::from_slice::<Value>(&values.get(key).unwrap()).unwrap();
            let listed = &json("zarr.json")["consolidated_metadata"]["metadata"];
            let steps = ["time", "rain", "sea/salt"].map(|path| match listed.get(path) {
                Some(entry) => entry["shape"][0].clone(),
                None => json(&format!("{path}/zarr.json"))["shape"][0].clone(),
            });
            assert!(steps.iter().all(|it| *it == steps[0]), "{steps:?} before {request}");
            match !request.contains(".lease") && seen.fetch_add(1, Relaxed) == failing {
                true => Err(Error::new(ErrorKind::Io, "", "an injected fault")),
                false => Ok(()),
            }
        });
        let outcome = append(&source).copy_to(bucket.client());
        let has_failed = count.swap(i64::MIN, Relaxed) > failing;
        if let Err(error) = outcome {
            failures += 1;
            let is_stored = error.to_string().contains("All of the data is stored");
            assert!(is_stored || length(&bucket.client()) == 3, "{error}");
            append(&source).resume(true).copy_to(bucket.client()).unwrap();
        }
        assert_eq!(lengths(&bucket.client()), [6; 3]);
        if !has_failed {
            break;
        }
    }
    assert!(failures > 20);
}

#[test]
fn folders_and_zip_files_grow_and_a_second_run_adds_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (outer, source) = (folder.path().join("all.zarr"), dataset(3..9, Format::V2));
    Group::builder().create(&outer).unwrap();
    write_dataset(&outer.join("2020").into(), 0..3, Format::V3);
    zarrkit::consolidate(&outer).unwrap();
    let mut places = vec![outer.join("2020")];
    if cfg!(feature = "zip") {
        places.push(folder.path().join("2020.zip"));
        copier(&places[0]).copy_to(&places[1]).unwrap();
    }
    for place in &places {
        let part = append(&source).select("time=:2".parse().unwrap());
        part.clone().copy_to(place).unwrap();
        assert_refused(part.clone().copy_to(place), &["/time", "already has"]);
        assert_refused(append(&source).copy_to(place), &["already has"]);
        part.resume(true).copy_to(place).unwrap();
        assert_eq!(length(&place.into()), 5);
    }
    assert_eq!(length(&Location::from(&outer).at("2020")), 5);
    let lone = copier(source.root().at("rain")).append("time").copy_to(outer.join("2020/rain"));
    assert_refused(lone, &["shares \"time\""]);
    assert_refused(append(&source).copy_to(folder.path().join("none")), &["no finished store"]);
    assert!(!folder.path().join("none").exists());
}

#[test]
fn the_files_that_a_killed_one_left_in_a_folder_are_removed() {
    let folder = tempfile::tempdir().unwrap();
    write_dataset(&folder.path().into(), 0..3, Format::V3);
    let left = ["", "rain/c/0"].map(|it| folder.path().join(it).join(".zarrkit-killed.partial"));
    left.iter().for_each(|path| std::fs::write(path, "half").unwrap());
    append(&dataset(3..6, Format::V3)).copy_to(folder.path()).unwrap();
    assert!(!left.iter().any(|path| path.exists()));
}

#[test]
fn any_layout_is_appended_to_any_other() {
    let random = &mut fastrand::Rng::with_seed(17);
    for round in 0..200 {
        let (width, steps) = (random.u64(1..24), [random.u64(0..9), random.u64(0..24)]);
        let chunks = [random.u64(1..4), random.u64(1..4)];
        let mut model = Vec::new();
        let [old, new] = steps.map(|steps| {
            let builder = match random.u8(..6) {
                0 => numbers(&[steps, width]).chunks(&chunks).shards(&chunks.map(|it| 2 * it)),
                1 => numbers(&[steps, width]).chunks(&chunks).format(Format::V2),
                2 => numbers(&[steps, width]).chunks(&[24, 1]),
                3 => numbers(&[steps, width]).chunks(&[1, 24]),
                _ => numbers(&[steps, width]).chunks(&chunks),
            };
            let (fill, one_in) = (random.u32(..2), if random.bool() { 1 } else { 200 });
            let array = builder.fill_value(fill).create(Watched::new().root()).unwrap();
            let value = |_| if random.u32(..one_in) == 0 { random.u32(..) } else { fill };
            let own: Vec<_> = (0..steps * width).map(value).collect();
            array.write(.., &own[..]).unwrap();
            model.extend(own);
            array
        });
        // What a careless shrinking leaves behind must not come back.
        let longer = old.metadata().with_shape(&[steps[0] + steps[1], width]).unwrap();
        let longer = Array::from_document(&old, longer.document().clone()).unwrap();
        longer.write(steps[0].., &vec![9_u32; (steps[1] * width) as usize][..]).unwrap();

        let is_sharded = old.shard_shape().or(new.shard_shape()).is_some();
        let copy = copier(&new).append("0").max_memory(if is_sharded { 1 << 20 } else { 900 });
        copy.copy_to(&old).unwrap_or_else(|error| panic!("round {round}: {error}"));
        assert_eq!(values(&old), model, "round {round}");
    }
}

#[test]
fn a_source_that_does_not_fit_or_that_changes_leaves_the_dataset_as_it_was() {
    fn replace(source: &Watched, path: &str, builder: ArrayBuilder, first: u32) {
        filled(builder.overwrite(true), source.root().at(path), first);
    }
    fn rain(size: &[u64]) -> ArrayBuilder {
        numbers(size).dimension_names(["time", "place"])
    }
    type Change = fn(&Watched);
    let changes: [(Change, &[&str]); 9] = [
        (
            |it| replace(it, "place", numbers(&[4]).dimension_names(["place"]), 1),
            &["/place", "other values"],
        ),
        (|it| replace(it, "rain", rain(&[3, 5]), 0), &["/rain", "[3, 5]"]),
        (|it| replace(it, "rain", rain(&[2, 4]), 0), &["in the source, its length"]),
        (
            |it| replace(it, "rain", rain(&[4, 4]).dimension_names(["place", "time"]), 0),
            &["dimensions"],
        ),
        (|it| replace(it, "snow", rain(&[3, 4]), 0), &["/snow", "--drop"]),
        (
            |it| Group::open(it.root()).unwrap().remove("sea").unwrap(),
            &["/sea/salt", "source lacks"],
        ),
        (
            |it| replace(it, "rain", rain(&[3, 4]).attributes(json!({"units": "in"})), 0),
            &["\"in\""],
        ),
        (
            |it| replace(it, "rain", rain(&[3, 4]).attributes(json!({"scale_factor": 0.5})), 0),
            &["--round"],
        ),
        (|it| it.inner.insert("sea/salt/c/1/1", "damaged").unwrap(), &["sea/salt/c/1/1"]),
    ];
    let to = dataset(0..3, Format::V3);
    Node::open(to.root().at("rain")).unwrap().update_attributes(json!({"units": "mm"})).unwrap();
    let before = to.contents();
    for (change, message) in changes {
        let source = dataset(3..6, Format::V3);
        change(&source);
        assert_refused(append(&source).copy_to(to.root()), message);
        assert_eq!(to.contents(), before, "{message:?}");
    }

    let source = dataset(3..6, Format::V3);
    let plan = append(&source).start(to.root()).unwrap();
    assert_refused(append(&source).copy_to(to.root()), &["another copy"]);
    Array::open(source.root().at("rain")).unwrap().write((0, 0), &[5_u32][..]).unwrap();
    assert_eq!(plan.run().unwrap_err().kind(), zarrkit::ErrorKind::Changed);
    assert_eq!(to.contents(), before);
}
