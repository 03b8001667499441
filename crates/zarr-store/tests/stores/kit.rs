//! Every store passes the kit, and the kit fails stores that break a promise.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use zarr_store::testing::{check_contents, check_writable, sample};
use zarr_store::{Bytes, Capabilities, ErrorKind, FileStore, Listing, MemoryStore, Result, Store};

#[test]
fn memory_store() {
    check_writable(&MemoryStore::new());
    check_writable(&(Arc::new(MemoryStore::new()) as Arc<dyn Store>));
}

#[test]
fn file_store() {
    for durable in [false, true] {
        let directory = tempfile::tempdir().unwrap();
        check_writable(
            &FileStore::create(directory.path().join("a/b")).unwrap().with_durable(durable),
        );
    }
}

#[cfg(feature = "zip")]
#[test]
fn zip_store() {
    for deflate in [false, true] {
        let directory = tempfile::tempdir().unwrap();
        let store = zarr_store::ZipStore::create(directory.path().join("a/b.zip")).unwrap();
        check_writable(&store.with_deflate(deflate));
    }
}

#[test]
fn a_store_with_only_get() {
    #[derive(Debug)]
    struct OnlyGet(MemoryStore);
    impl Store for OnlyGet {
        fn get(&self, key: &str) -> Result<Option<Bytes>> {
            self.0.get(key)
        }
    }
    let store = OnlyGet(MemoryStore::new());
    sample().into_iter().for_each(|(key, value)| store.0.insert(&key, value).unwrap());
    check_contents(&store, &sample());
    crate::assert_fails(store.delete_prefix("a"), ErrorKind::Unsupported, "a", "read-only");
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    EmptyIsAbsent,
    DecodesPercent,
    KeepsFirstPart,
    ClaimsIsolation,
}

#[derive(Debug)]
struct Faulty(MemoryStore, Option<Fault>);

impl Store for Faulty {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        match self.1 {
            Some(Fault::EmptyIsAbsent) => Ok(self.0.get(key)?.filter(|value| !value.is_empty())),
            Some(Fault::DecodesPercent) => self.0.get(&key.replace("%2F", "/")),
            _ => self.0.get(key),
        }
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        match self.1 {
            Some(Fault::KeepsFirstPart) => self.0.put(key, &parts[..parts.len().min(1)]),
            Some(Fault::ClaimsIsolation) => {
                // Leaves time for another update to read the old value.
                std::thread::sleep(std::time::Duration::from_millis(2));
                self.0.put(key, parts)
            }
            _ => self.0.put(key, parts),
        }
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.0.delete(key)
    }

    fn list(&self, prefix: &str) -> Result<Listing> {
        self.0.list(prefix)
    }

    fn capabilities(&self) -> Capabilities {
        match self.1 {
            Some(Fault::ClaimsIsolation) => self.0.capabilities(),
            _ => Capabilities::default().with_write(true).with_list(true),
        }
    }
}

#[test]
fn the_kit_finds_faults() {
    check_writable(&Faulty(MemoryStore::new(), None));
    for (fault, words) in [
        (Fault::EmptyIsAbsent, "a/empty"),
        (Fault::DecodesPercent, "a%2Fb"),
        (Fault::KeepsFirstPart, "put of 5 parts"),
        (Fault::ClaimsIsolation, "updates were lost"),
    ] {
        let store = Faulty(MemoryStore::new(), Some(fault));
        let panic = catch_unwind(AssertUnwindSafe(|| check_writable(&store))).unwrap_err();
        let message = panic.downcast::<String>().unwrap();
        assert!(message.contains(words), "{fault:?}: {message}");
    }
}

#[test]
fn errors_escape_control_characters() {
    let error = MemoryStore::new().get("\u{1b}[2J/").unwrap_err();
    assert!(error.to_string().starts_with(r#"key "\u{1b}[2J/": "#), "{error}");
}
