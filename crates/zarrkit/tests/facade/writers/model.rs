//! Eight threads write, append, resize, overwrite and copy at random, each through handles of several
//! ages, in a store that fails now and then. The seeds fix what each does, though not their order.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use fastrand::Rng;
use zarrkit::store::{BlockingStore, Error, ErrorKind, Store};
use zarrkit::{Array, ArrayBuilder, Copier, DataType, FileStore, Location, MemoryStore, Result};

use super::faulty::Faulty;
use super::history::{Effect, History};
use crate::mock::{Mock, Server};

const THREADS: u64 = 8;
const STEPS: u64 = 120;
/// One call of the store in this many fails.
const CALLS_PER_FAULT: u64 = 150;
const LONGEST: u64 = 60;

struct Trial {
    array: Location,
    history: History,
    /// No value is written twice, so each shows where it came from.
    next_value: AtomicI64,
    successes: Mutex<BTreeMap<&'static str, u64>>,
}

fn random_layout(length: u64, random: &mut Rng) -> ArrayBuilder {
    let data_type = if random.u8(..4) == 0 { DataType::INT32 } else { DataType::INT64 };
    let builder = Array::builder(&[length], data_type).chunks(&[random.u64(3..=4) * 2]);
    if random.bool() { builder.chunks(&[2]).shards(&[12]) } else { builder }
}

fn is_wide(array: &Array) -> bool {
    *array.data_type() == DataType::INT64
}

fn narrow(values: &[i64]) -> Vec<i32> {
    values.iter().map(|&value| value as i32).collect()
}

fn write(array: &Array, start: u64, values: &[i64]) -> Result<()> {
    let range = start..start + values.len() as u64;
    if is_wide(array) { array.write(range, values) } else { array.write(range, narrow(values)) }
}

fn read(location: &Location) -> Result<Vec<i64>> {
    let array = Array::open(location)?;
    match is_wide(&array) {
        true => array.read(..),
        false => Ok(array.read::<Vec<i32>>(..)?.into_iter().map(i64::from).collect()),
    }
}

impl Trial {
    fn values(&self, count: u64) -> Vec<i64> {
        let first = self.next_value.fetch_add(count as i64, SeqCst);
        (first..first + count as i64).collect()
    }

    fn work(&self, mut random: Rng) {
        let mut handles: Vec<Array> = Vec::new();
        for _ in 0..STEPS {
            if handles.is_empty() || random.u8(..3) == 0 {
                match Array::open(&self.array) {
                    Ok(array) => handles.push(array),
                    // An overwrite has failed, or is under way.
                    Err(_) if random.u8(..8) == 0 => _ = self.overwrite(&mut random),
                    Err(_) => std::thread::sleep(std::time::Duration::from_millis(1)),
                }
            }
            handles.drain(..handles.len().saturating_sub(3));
            let Some(chosen) = random.choice(0..handles.len()) else { continue };
            let (action, has_succeeded) = match random.u8(..100) {
                0..45 => ("write", self.write(&handles[chosen], &mut random)),
                45..65 => ("append", self.append(&mut handles[chosen], &mut random)),
                65..73 => ("resize", self.resize(&mut handles[chosen], &mut random)),
                73..75 => ("overwrite", self.overwrite(&mut random)),
                75..77 => ("copy over", self.copy_over(&mut random)),
                77..84 => ("copy", self.copy(&mut random)),
                _ => ("read", self.history.read(|| read(&self.array).ok())),
            };
            *self.successes.lock().unwrap().entry(action).or_default() += u64::from(has_succeeded);
        }
    }

    fn write(&self, array: &Array, random: &mut Rng) -> bool {
        let length = array.shape()[0];
        let end = if random.bool() { length } else { random.u64(0..=length) };
        let start = end.saturating_sub(random.u64(1..15));
        let values = self.values(end - start);
        self.history.change(|| {
            let is_acknowledged = write(array, start, &values).is_ok();
            (Effect::Set(start, values), is_acknowledged)
        })
    }

    fn append(&self, array: &mut Array, random: &mut Rng) -> bool {
        let values = self.values(random.u64(1..6));
        self.history.change(|| {
            let outcome = match is_wide(array) {
                true => array.append(0, &values[..]),
                false => array.append(0, narrow(&values)),
            };
            match outcome {
                Ok(()) => (Effect::Set(array.shape()[0] - values.len() as u64, values), true),
                Err(error) if error.to_string().contains("may have been stored") => {
                    (Effect::SetSomewhere(values), false)
                }
                Err(_) => (Effect::Nothing, false),
            }
        })
    }

    fn resize(&self, array: &mut Array, random: &mut Rng) -> bool {
        let length = (array.shape()[0] + random.u64(..20)).saturating_sub(12).min(LONGEST);
        self.history.change(|| (Effect::Cut(length), array.resize(&[length]).is_ok()))
    }

    fn overwrite(&self, random: &mut Rng) -> bool {
        let builder = random_layout(random.u64(..30), random).overwrite(true);
        self.history.change(|| (Effect::Cut(0), builder.create(&self.array).is_ok()))
    }

    fn copy_over(&self, random: &mut Rng) -> bool {
        let values = self.values(random.u64(1..30));
        let source = random_layout(values.len() as u64, random);
        let source = source.create(Location::new(MemoryStore::new())).unwrap();
        write(&source, 0, &values).unwrap();
        let copy = || Copier::new(&source).overwrite(true).copy_to(&self.array);
        self.history.change(|| (Effect::Replace(values), copy().is_ok()))
    }

    /// A copy that succeeds is a read.
    fn copy(&self, random: &mut Rng) -> bool {
        let (copier, copy) = (Copier::new(&self.array), Location::new(MemoryStore::new()));
        let copier =
            if random.bool() { copier.unshard().chunks("5".parse().unwrap()) } else { copier };
        self.history.read(|| copier.copy_to(&copy).ok().map(|()| read(&copy).unwrap()))
    }
}

type Rule = Box<dyn Fn(u64) -> bool + Send + Sync>;
/// A store, and the way to say which of its calls are to fail from now on.
type Failing = (Location, Box<dyn Fn(Rule)>);

fn failing(store: impl Store) -> Failing {
    let store = Faulty::new(store).losing_answers().stalling();
    (Location::new(store.clone()), Box::new(move |rule| store.fail_when(rule)))
}

/// Runs one trial, and gives the number of times that each action succeeded.
fn run((root, fail_when): Failing, seed: u64) -> BTreeMap<&'static str, u64> {
    let trial = Trial {
        array: root.at("array"),
        history: History::default(),
        next_value: AtomicI64::new(1),
        successes: Mutex::default(),
    };
    assert!(trial.overwrite(&mut Rng::with_seed(seed)));
    fail_when(Box::new(move |call| Rng::with_seed(seed << 32 | call).u64(..CALLS_PER_FAULT) == 0));
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let (trial, random) = (&trial, Rng::with_seed(seed * THREADS + thread));
            scope.spawn(move || trial.work(random));
        }
    });
    fail_when(Box::new(|_| false));
    // If the last overwrite failed, running it again must work.
    if trial.history.read(|| read(&trial.array).ok()) {
        // While there were writers, most copies found their source changed.
        let is_copied = trial.copy(&mut Rng::with_seed(seed));
        *trial.successes.lock().unwrap().entry("copy").or_default() += u64::from(is_copied);
    } else {
        assert!(Array::open(&trial.array).is_err(), "{:?}", read(&trial.array));
        let builder = Array::builder(&[LONGEST], DataType::INT64).chunks(&[6]).overwrite(true);
        assert_eq!(builder.create(&trial.array).unwrap().read::<Vec<i64>>(..).unwrap(), [0; 60]);
    }
    if let Some(violation) = trial.history.violation(4 * LONGEST) {
        panic!("with the seed {seed}, {violation}");
    }
    trial.successes.into_inner().unwrap()
}

/// `ZARRKIT_TEST_SEEDS` makes the search longer.
fn search(new_store: impl Fn(u64) -> Failing) {
    let seeds = std::env::var("ZARRKIT_TEST_SEEDS").map_or(4, |count| count.parse().unwrap());
    let mut successes = BTreeMap::<_, u64>::new();
    for (action, count) in (0..seeds).flat_map(|seed| run(new_store(seed), seed)) {
        *successes.entry(action).or_default() += count;
    }
    println!("{successes:?}");
    assert!(successes.len() == 7 && successes.values().all(|&count| count > 0), "{successes:?}");
}

#[test]
fn every_acknowledged_value_is_found_in_memory() {
    search(|_| failing(MemoryStore::new()));
}

#[test]
fn every_acknowledged_value_is_found_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    search(|seed| failing(FileStore::create(folder.path().join(seed.to_string())).unwrap()));
}

#[cfg(feature = "zip")]
#[test]
fn every_acknowledged_value_is_found_in_a_zip_file() {
    let folder = tempfile::tempdir().unwrap();
    search(|seed| {
        failing(
            zarrkit::store::ZipStore::create(folder.path().join(format!("{seed}.zip"))).unwrap(),
        )
    });
}

#[test]
fn every_acknowledged_value_is_found_in_a_bucket() {
    search(|_| failing(BlockingStore::new(Mock::new(Server::CannotDeleteSafely))));
}

#[test]
fn every_acknowledged_value_is_found_in_a_bucket_whose_requests_are_futures() {
    search(|_| {
        let mock = Mock::new(Server::CannotDeleteSafely);
        let root = Location::from_async(mock.clone());
        let fail_when = move |rule: Rule| {
            let mut calls = 0..;
            mock.before_each(move |request, _| match calls.next().is_some_and(&rule) {
                true => Err(Error::new(ErrorKind::Io, request, "an injected fault")),
                false => Ok(()),
            });
        };
        (root, Box::new(fail_when))
    });
}
