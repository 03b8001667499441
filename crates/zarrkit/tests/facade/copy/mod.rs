//! Copying.

mod append;
mod both_formats;
mod bytes;
mod cases;
mod changes;
mod codecs;
mod files;
mod growth;
mod hooked;
mod layouts;
mod npy;
mod overwrite;
mod paths;
mod safety;
mod servers;
mod subsets;
mod undecoded;
mod unlisted;
mod update;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use zarrkit::store::{self, Bytes, Capabilities, Listing};
use zarrkit::{Array, ArrayBuilder, ChunkShape, Config, Copier, DataType, Location, MemoryStore};
use zarrkit::{Node, Store};

/// A store with no renaming and no address, which counts reads and can run out of writes. As in
/// a bucket, its listing shows when a value has changed.
#[derive(Clone, Debug)]
pub(crate) struct Watched {
    pub(crate) inner: MemoryStore,
    reads: Arc<Mutex<BTreeMap<String, u32>>>,
    writes_left: Arc<AtomicI64>,
}

impl Watched {
    pub(crate) fn new() -> Self {
        let writes_left = Arc::new(i64::MAX.into());
        Self { inner: MemoryStore::new(), reads: Arc::default(), writes_left }
    }

    pub(crate) fn root(&self) -> Location {
        Location::new(self.clone()).with_config(Config::default().with_threads(2))
    }

    pub(crate) fn contents(&self) -> BTreeMap<String, Bytes> {
        let keys = self.inner.walk("").map(|entry| entry.unwrap().key().to_owned());
        let keys = keys.filter(|key| !is_lease(key));
        keys.map(|key| (key.clone(), self.inner.get(&key).unwrap().unwrap())).collect()
    }

    pub(crate) fn duplicate(&self) -> Self {
        let copy = Self::new();
        self.contents()
            .into_iter()
            .for_each(|(key, value)| copy.inner.insert(&key, value).unwrap());
        copy
    }

    pub(crate) fn allow_writes(&self, count: i64) {
        self.writes_left.store(count, Relaxed);
    }

    fn write(&self, key: &str) -> store::Result<()> {
        if is_lease(key) {
            return Ok(());
        }
        match self.writes_left.fetch_sub(1, Relaxed) {
            1.. => Ok(()),
            _ => Err(store::Error::new(store::ErrorKind::Io, key, "the disk is full")),
        }
    }
}

/// A lease is renewed by the clock, so its writes would make the count of others vary.
fn is_lease(key: &str) -> bool {
    key.ends_with(".lease")
}

impl Store for Watched {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        *self.reads.lock().unwrap().entry(key.into()).or_default() += 1;
        self.inner.get(key)
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        self.write(key).and_then(|()| self.inner.put(key, parts))
    }

    fn delete(&self, key: &str) -> store::Result<()> {
        self.write(key).and_then(|()| self.inner.delete(key))
    }

    fn list(&self, prefix: &str) -> store::Result<Listing> {
        let listing = self.inner.list(prefix)?;
        let stamped = listing.entries().iter().map(|entry| {
            entry.clone().with_stamp(Some(format!("{:?}", self.inner.get(entry.key()).unwrap())))
        });
        Ok(Listing::new(stamped.collect(), listing.prefixes().into()))
    }

    fn capabilities(&self) -> Capabilities {
        self.inner.capabilities()
    }
}

fn numbers(shape: &[u64]) -> ArrayBuilder {
    Array::builder(shape, DataType::UINT32)
}

/// The values of an array of this shape, which count up from `first`.
fn counting(shape: &[u64], first: u32) -> Vec<u32> {
    (first..).take(shape.iter().product::<u64>() as usize).collect()
}

fn filled(builder: ArrayBuilder, location: impl Into<Location>, first: u32) -> Array {
    let array = builder.create(location).unwrap();
    array.write(.., &counting(array.shape(), first)[..]).unwrap();
    array
}

fn copier(location: impl Into<Location>) -> Copier {
    Copier::new(location)
}

fn shape(text: &str) -> ChunkShape {
    text.parse().unwrap()
}

fn values(location: impl Into<Location>) -> Vec<u32> {
    Array::open(location).unwrap().read(..).unwrap()
}

/// The cells and, if they are shards, the chunks within.
fn layout(location: impl Into<Location>) -> (Vec<u64>, Option<Vec<u64>>) {
    let array = Array::open(location).unwrap();
    (array.metadata().grid().regular_shape().unwrap().into(), array.inner_chunk_shape())
}
