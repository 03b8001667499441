//! Reaching the runner's stores by URL. A failure here is a crash, so that it is never a refusal.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use zarrkit::store::{BlockingStore, RemoteStore};
use zarrkit::{FileStore, Node, Result, Store};

/// A URL that stands for the temporary folder, where the runner puts its stores.
pub(crate) struct Mirror {
    url: String,
    /// `None` for a web server, which serves that very folder.
    uploaded: Option<HashSet<PathBuf>>,
    last: Option<((PathBuf, String), Node)>,
}

impl Mirror {
    pub(crate) fn new(url: String) -> Self {
        Self { uploaded: (!url.starts_with("http")).then(HashSet::new), url, last: None }
    }

    /// Opens a node by URL. The runner asks much about each, and opening it once saves requests.
    pub(crate) fn open(&mut self, store: &Path, node: &str) -> Result<Node> {
        let place = (store.into(), node.into());
        let opened = match self.last.take() {
            Some((last, opened)) if last == place => opened,
            _ => crate::open(&self.source(store), node)?,
        };
        self.last = Some((place, opened.clone()));
        Ok(opened)
    }

    /// The URL of a store to read, which is uploaded first if need be.
    fn source(&mut self, store: &Path) -> PathBuf {
        if self.uploaded.as_mut().is_some_and(|uploaded| uploaded.insert(store.into())) {
            if store.is_dir() {
                copy(&FileStore::new(store).expect("a folder"), &bucket(&self.url_of(store)));
            } else {
                let archive = fs::read(store).expect("a zip file");
                bucket(&self.url).put(&key_of(store), &[&archive]).expect("an upload");
            }
        }
        self.url_of(store).into()
    }

    /// Has `write` make a store at its URL, and then downloads it for the runner to look at.
    pub(crate) fn write<T>(&mut self, store: &Path, write: impl FnOnce(&Path) -> T) -> T {
        self.uploaded.as_mut().expect("a bucket to write to").insert(store.into());
        let url = self.url_of(store);
        let outcome = write(url.as_ref());
        copy(&bucket(&url), &FileStore::create(store).expect("a new folder"));
        outcome
    }

    fn url_of(&self, store: &Path) -> String {
        format!("{}/{}", self.url, key_of(store))
    }
}

fn key_of(store: &Path) -> String {
    let below = store.strip_prefix(env::temp_dir()).expect("a store in the temporary folder");
    below.to_string_lossy().into()
}

fn bucket(url: &str) -> BlockingStore {
    BlockingStore::new(RemoteStore::new(url, &Default::default()).expect("a bucket's URL"))
}

fn copy(from: &dyn Store, to: &dyn Store) {
    let entries: Vec<_> = from.walk("").collect::<zarrkit::store::Result<_>>().expect("a listing");
    for batch in entries.chunks(16) {
        thread::scope(|scope| {
            for key in batch.iter().map(|entry| entry.key()) {
                let value = move || from.get(key).expect("a read").expect("a listed key");
                scope.spawn(move || to.put(key, &[&value()]).expect("a write"));
            }
        });
    }
}
