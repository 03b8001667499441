//! Checks that any [`Store`] or [`AsyncStore`](crate::AsyncStore) can run from its own tests.
//!
//! Each panics at the first broken promise. A store is held to what its
//! [`capabilities`](Store::capabilities) claim, and must refuse what they do not.
//!
//! ```
//! use zarr_store::{MemoryStore, testing};
//!
//! testing::check_writable(&MemoryStore::new());
//! ```

mod requests;

use std::sync::Barrier;
use std::thread;

pub use self::requests::check_async;
use crate::{Blob, Change, ErrorKind, Isolation, Result, Store};

type Update<'a> = dyn Fn(&mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> + Sync + 'a;

const THREADS: usize = 4;
const COUNTED: &str = "counted/0";
const MALFORMED_KEYS: [&str; 8] = ["/a", "a//b", "..", "../a", "a/../b", "./a", "a/.", "a\0b"];

/// Keys and values that tend to expose faults. Load them into a read-only store by other means,
/// and pass them to [`check_contents`].
pub fn sample() -> Vec<(String, Vec<u8>)> {
    let keys = [
        "zarr.json",
        ".zattrs",
        "a/0",
        "a/b/c/0.1",
        "a.b",
        "a0/0",
        "ab",
        "two words/c 0",
        "100%",
        "a%2Fb",
        "a#b",
        "a+b&c=d",
        "a..b",
        "größe/温度",
    ];
    let mut sample: Vec<_> = keys.map(|key| (key.to_owned(), key.as_bytes().to_vec())).into();
    sample.push(("a/empty".to_owned(), Vec::new()));
    sample.push(("a/large".to_owned(), (0..70_000_u32).flat_map(u32::to_le_bytes).collect()));
    sample
}

/// Checks every way of reading a store that holds exactly `expected`. It writes nothing.
pub fn check_contents(store: &dyn Store, expected: &[(String, Vec<u8>)]) {
    for (key, value) in expected {
        assert!(read(store, key).as_ref() == Some(value), "get of {key:?} gave another value");
        assert_eq!(ok(store.size(key)), Some(value.len() as u64), "size of {key:?}");
        check_ranges(key, &*ok(store.open(key)).expect("open missed a key that get found"), value);
        requests::check_fetches(store, key, value);
    }
    for key in ["never-written", "never/written"] {
        assert_eq!(read(store, key), None, "get of the absent {key:?}");
        assert!(ok(store.open(key)).is_none(), "open of the absent {key:?}");
        assert_eq!(ok(store.size(key)), None, "size of the absent {key:?}");
    }
    for key in MALFORMED_KEYS.into_iter().chain(["", "a/"]) {
        refused(store.get(key), ErrorKind::InvalidKey, key);
        refused(store.open(key), ErrorKind::InvalidKey, key);
    }
    if store.capabilities().can_list() {
        check_listing(store, expected, "");
        check_listing(store, expected, "never/");
        for prefix in MALFORMED_KEYS {
            refused(store.list(prefix), ErrorKind::InvalidKey, prefix);
        }
    } else {
        refused(store.list(""), ErrorKind::Unsupported, "");
    }
    if !store.capabilities().can_write() {
        refused(store.put("never-written", &[]), ErrorKind::Unsupported, "never-written");
        refused(store.delete("never-written"), ErrorKind::Unsupported, "never-written");
    }
}

/// Checks reading, writing and concurrent use of a store that starts empty, and leaves it empty.
pub fn check_writable(store: &dyn Store) {
    assert!(store.capabilities().can_write(), "the store does not claim to be writable");
    // First, so that a store with anything to lose is left alone.
    check_contents(store, &[]);
    check_sample(store);
    check_malformed_writes(store);
    check_parts(store);
    check_puts_from_blobs(store);
    check_one_version(store);
    check_atomic_puts(store);
    check_updates(store);
    if store.capabilities().isolation() >= Isolation::Threads {
        check_concurrent_updates(store, &|change| store.update(COUNTED, change));
        check_puts_among_updates(store);
    }
    ok(store.flush());
    check_contents(store, &[]);
}

fn check_ranges(key: &str, blob: &dyn Blob, value: &[u8]) {
    let size = value.len();
    assert_eq!(blob.size(), size as u64, "size of the opened {key:?}");
    assert!(blob.as_bytes().is_none_or(|bytes| bytes == value), "as_bytes of {key:?}");
    thread::scope(|scope| {
        for range in [0..size, 0..size / 2, size / 3..size / 2, size / 2..size, size..size] {
            scope.spawn(move || {
                let mut found = vec![0xAA; range.len()];
                ok(blob.read_at(range.start as u64, &mut found));
                assert!(found == value[range.clone()], "bytes {range:?} of {key:?} differ");
            });
        }
    });
    for (offset, length) in [(0, size + 1), (size as u64, 1), (u64::MAX, 2)] {
        refused(blob.read_at(offset, &mut vec![0; length]), ErrorKind::OutOfRange, key);
    }
}

fn check_listing(store: &dyn Store, expected: &[(String, Vec<u8>)], folder: &str) {
    let mut under: Vec<_> = expected.iter().filter(|(key, _)| key.starts_with(folder)).collect();
    under.sort();
    let mut walked: Vec<_> = store.walk(folder).map(ok).collect();
    walked.sort_by(|a, b| a.key().cmp(b.key()));
    let keys: Vec<_> = under.iter().map(|(key, _)| key.as_str()).collect();
    let walked_keys: Vec<_> = walked.iter().map(|entry| entry.key()).collect();
    assert_eq!(walked_keys, keys, "walk of {folder:?}");
    for (entry, (key, value)) in walked.iter().zip(&under) {
        assert!(entry.size().is_none_or(|size| size == value.len() as u64), "size of {key:?}");
    }

    let listing = ok(store.list(folder));
    assert_eq!(ok(store.list(folder.trim_end_matches('/'))), listing, "{folder:?} without a slash");
    let (deep, direct): (Vec<&str>, _) =
        keys.iter().partition(|key| key[folder.len()..].contains('/'));
    assert_eq!(listing.keys().collect::<Vec<_>>(), direct, "keys in {folder:?}");
    for key in deep {
        let leads = listing.prefixes().iter().filter(|prefix| key.starts_with(*prefix)).count();
        assert_eq!(leads, 1, "prefixes in {folder:?} that lead to {key:?}");
    }
    for prefix in listing.prefixes() {
        let name = prefix.strip_prefix(folder).and_then(|rest| rest.strip_suffix('/'));
        assert!(name.is_some_and(|name| !name.contains('/')), "{prefix:?} listed in {folder:?}");
        check_listing(store, expected, prefix);
    }
}

fn check_sample(store: &dyn Store) {
    let mut expected = sample();
    for (key, value) in &expected {
        ok(store.put(key, &[b"an earlier value, longer than most"]));
        ok(store.put(key, &[value]));
    }
    check_contents(store, &expected);
    ok(store.flush());
    check_contents(store, &expected);

    if store.capabilities().can_list() {
        for prefix in ["a", "ab", "never/"] {
            ok(store.delete_prefix(prefix));
        }
        expected.retain(|(key, _)| !key.starts_with("a/"));
        check_contents(store, &expected);
        ok(store.delete_prefix(""));
        check_contents(store, &[]);
    }
    for (key, _) in &expected {
        ok(store.delete(key));
        assert_eq!(read(store, key), None, "get of the deleted {key:?}");
    }
}

fn check_malformed_writes(store: &dyn Store) {
    for key in MALFORMED_KEYS.into_iter().chain(["", "a/"]) {
        refused(store.put(key, &[b"x"]), ErrorKind::InvalidKey, key);
        refused(store.delete(key), ErrorKind::InvalidKey, key);
        refused(store.update(key, &mut |_| Change::Delete), ErrorKind::InvalidKey, key);
    }
}

fn check_parts(store: &dyn Store) {
    let bytes: Vec<_> = (0..1500_u16).flat_map(u16::to_le_bytes).collect();
    // More parts than one vectored write takes.
    let many: Vec<&[u8]> = bytes.chunks(1).collect();
    for parts in [&[][..], &[&[][..]], &[&[], b"ab", &[], b"c", &[]], &many] {
        ok(store.put("parts", parts));
        assert!(read(store, "parts") == Some(parts.concat()), "put of {} parts", parts.len());
    }
    ok(store.delete("parts"));
}

/// A value that is never in memory as a whole, and cannot be read past `readable`.
struct Ramp {
    size: u64,
    readable: u64,
}

impl Blob for Ramp {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        crate::blob::check_range("ramp", self.readable, offset, into.len())?;
        into.iter_mut().zip(offset..).for_each(|(byte, index)| *byte = (index % 251) as u8);
        Ok(())
    }
}

fn check_puts_from_blobs(store: &dyn Store) {
    for size in [0, 1, 600_000] {
        let expected = Some((0..size).map(|index| (index % 251) as u8).collect());
        ok(store.put_from("copy", &Ramp { size, readable: size }));
        assert!(read(store, "copy") == expected, "put from a blob of {size} bytes");
        let failed = store.put_from("copy", &Ramp { size: size + 1, readable: size });
        refused(failed, ErrorKind::OutOfRange, "ramp");
        assert!(read(store, "copy") == expected, "a put that failed changed the value");
    }
    ok(store.delete("copy"));
}

fn check_one_version(store: &dyn Store) {
    ok(store.put("version", &[b"old"]));
    let blob = ok(store.open("version")).expect("open missed a key that was just put");
    let check = |event| {
        let mut found = [0; 3];
        match blob.read_at(0, &mut found) {
            Ok(()) => assert_eq!(&found, b"old", "an open value changed after {event}"),
            failed => refused(failed, ErrorKind::Changed, "version"),
        }
    };
    ok(store.put("version", &[b"new"]));
    check("a put");
    ok(store.delete("version"));
    ok(store.flush());
    check("a delete");
}

fn check_atomic_puts(store: &dyn Store) {
    let half = |writer: u8| vec![writer; 10_000 + usize::from(writer)];
    together(|writer| {
        for _ in 0..rounds(store, 25) {
            ok(store.put("raced/0", &[&half(writer), &half(writer)]));
            let found = read(store, "raced/0").expect("a key vanished while being replaced");
            let whole = found.first().is_some_and(|&writer| found == half(writer).repeat(2));
            assert!(whole, "a reader saw part of a put");
        }
    });
    ok(store.delete("raced/0"));
}

fn check_updates(store: &dyn Store) {
    let (one, two) = (Some(vec![1]), Some(vec![2]));
    for (before, change, after) in [
        (&None, Change::Keep, &None),
        (&None, Change::Delete, &None),
        (&None, Change::Put(vec![1]), &one),
        (&one, Change::Keep, &one),
        (&one, Change::Put(vec![2]), &two),
        (&two, Change::Delete, &None),
    ] {
        let mut seen = None;
        ok(store.update("updated/0", &mut |old| {
            seen = Some(old.map(<[u8]>::to_vec));
            change.clone()
        }));
        assert_eq!(seen.as_ref(), Some(before), "what was passed to the update {change:?}");
        assert_eq!(&read(store, "updated/0"), after, "the value after {change:?}");
    }
}

/// Each round starts from an absent key, where there is nothing yet to lock or compare with.
fn check_concurrent_updates(store: &dyn Store, update: &Update<'_>) {
    for _ in 0..rounds(store, 10) {
        together(|writer| {
            for _ in 0..5 {
                ok(update(&mut |old| {
                    thread::yield_now();
                    Change::Put([old.unwrap_or_default(), &[writer]].concat())
                }));
            }
        });
        let kept = read(store, COUNTED).unwrap_or_default().len();
        assert_eq!(kept, 5 * THREADS, "concurrent updates were lost or repeated");
        ok(store.delete(COUNTED));
    }
}

/// An update that only adds to a value must not bring back the one from before a put or a deletion.
fn check_puts_among_updates(store: &dyn Store) {
    for round in 0..rounds(store, 20) {
        ok(store.put(COUNTED, &[b"old"]));
        together(|writer| match (writer, round % 2) {
            (0, 0) => ok(store.put(COUNTED, &[b"new"])),
            (0, _) => ok(store.delete(COUNTED)),
            _ => ok(store.update(COUNTED, &mut |old| {
                thread::sleep(std::time::Duration::from_micros(200));
                Change::Put([old.unwrap_or_default(), b"+"].concat())
            })),
        });
        let is_undone = read(store, COUNTED).is_some_and(|value| value.starts_with(b"old"));
        assert!(!is_undone, "an update undid a put or a deletion");
    }
    ok(store.delete(COUNTED));
}

/// Requests take so long that they overlap without many tries.
fn rounds(store: &dyn Store, local: usize) -> usize {
    if store.capabilities().is_remote() { local / 5 } else { local }
}

fn together(work: impl Fn(u8) + Sync) {
    let (start, work) = (&Barrier::new(THREADS), &work);
    thread::scope(|scope| {
        for number in 0..THREADS as u8 {
            scope.spawn(move || {
                start.wait();
                work(number);
            });
        }
    });
}

#[track_caller]
fn read(store: &dyn Store, key: &str) -> Option<Vec<u8>> {
    ok(store.get(key)).map(Vec::from)
}

#[track_caller]
fn ok<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("the store failed: {error}"),
    }
}

#[track_caller]
fn refused<T>(result: Result<T>, kind: ErrorKind, key: &str) {
    let Err(error) = result else { panic!("{key:?} should have given a {kind:?} error") };
    assert_eq!((error.kind(), error.key()), (kind, key), "the wrong error: {error}");
}
