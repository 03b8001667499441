//! Checks of ranged, versioned and conditional requests.

use super::{COUNTED, check_concurrent_updates, check_contents, check_writable, ok, read, refused};
use crate::{BlockingStore, ByteRange, Bytes, ErrorKind, Fetch, Result, Store, Version};

const KEY: &str = "conditional/0";

/// Checks all that [`check_writable`] does of an [`AsyncStore`](crate::AsyncStore), and its
/// versions and conditional writes.
///
/// If the store needs a runtime, give the wrapper [one](BlockingStore::with_executor). For a
/// read-only store, pass the wrapper to [`check_contents`].
pub fn check_async(store: &BlockingStore) {
    check_writable(store);
    if store.capabilities().has_versions() {
        check_versions(store);
    }
    if store.capabilities().has_conditional_puts() {
        check_conditional_puts(store);
        // Each writer has its own locks, as if it were in a process of its own.
        check_concurrent_updates(store, &|change| store.apart().update(COUNTED, change));
    } else {
        refused(put_if(store, b"x", None), ErrorKind::Unsupported, KEY);
    }
    if store.capabilities().has_conditional_deletes() {
        check_conditional_deletes(store);
    }
    ok(store.delete(KEY));
    check_contents(store, &[]);
}

pub(super) fn check_fetches(store: &dyn Store, key: &str, value: &[u8]) {
    let size = value.len() as u64;
    let spans =
        [0..0, size / 3..size / 2 + 1, size / 2..size + 9, size..size + 1, 9 << 60..u64::MAX];
    let others = [0, 1, size, size + 1].map(ByteRange::Suffix).into_iter().chain([ByteRange::All]);
    for range in spans.map(ByteRange::Span).into_iter().chain(others) {
        let found = ok(store.fetch(key, Fetch::new(range.clone())));
        let found = found.unwrap_or_else(|| panic!("fetch of {range:?} missed {key:?}"));
        assert_eq!(found.size(), size, "size from the fetch of {range:?} of {key:?}");
        let came = found.offset() as usize..found.offset() as usize + found.bytes().len();
        assert!(value.get(came) == Some(found.bytes()), "{range:?} of {key:?} has other bytes");
        ok(found.slice(key, &range));
    }
}

fn check_versions(store: &BlockingStore) {
    let fetch = |version| store.fetch(KEY, Fetch::new(ByteRange::Suffix(1)).with_version(version));
    let old = put_version(store, b"old");
    let found = ok(fetch(old.clone())).expect("a fetch of the present version missed its key");
    assert_eq!(ok(found.slice(KEY, &ByteRange::Suffix(1))), "d");
    assert_ne!(put_version(store, b"new"), old, "two values have one version");
    refused(fetch(old), ErrorKind::Changed, KEY);
    ok(store.delete(KEY));
}

fn check_conditional_puts(store: &BlockingStore) {
    ok(put_if(store, b"first", None));
    refused(put_if(store, b"rival", None), ErrorKind::Changed, KEY);
    let first = version(store);
    ok(put_if(store, b"second", Some(first.clone())));
    refused(put_if(store, b"rival", Some(first)), ErrorKind::Changed, KEY);
    assert_eq!(read(store, KEY).as_deref(), Some(&b"second"[..]), "a refused put took effect");
}

fn check_conditional_deletes(store: &BlockingStore) {
    let delete_if = |version| store.ask(KEY, |store, key| store.delete_if(key, version));
    let (old, new) = (put_version(store, b"old"), put_version(store, b"new"));
    refused(delete_if(old), ErrorKind::Changed, KEY);
    assert!(read(store, KEY).is_some(), "a refused delete took effect");
    ok(delete_if(new));
    assert_eq!(read(store, KEY), None, "a conditional delete had no effect");
}

fn put_if(store: &BlockingStore, value: &'static [u8], expected: Option<Version>) -> Result<()> {
    store.ask(KEY, move |store, key| store.put_if(key, Bytes::from_static(value), expected))
}

fn put_version(store: &BlockingStore, value: &[u8]) -> Version {
    ok(store.put(KEY, &[value]));
    version(store)
}

fn version(store: &BlockingStore) -> Version {
    let found = ok(store.fetch(KEY, Fetch::new(ByteRange::All))).expect("fetch missed a new key");
    found.version().expect("a value that was just put has no version").clone()
}
