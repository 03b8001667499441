//! Batches of selections, the cache of decoded chunks, and cancelling a blocking call.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use zarrkit::store::{Bytes, Result};
use zarrkit::{Array, Cancellation, Config, DataType, ErrorKind, Location, MemoryStore, Store};

/// A store to read, which counts the requests for chunks and may cancel a call at the first.
#[derive(Debug, Default)]
struct Counting {
    values: Arc<MemoryStore>,
    requests: AtomicUsize,
    cancellation: OnceLock<Cancellation>,
}

impl Store for Counting {
    fn get(&self, key: &str) -> Result<Option<Bytes>> {
        if key.starts_with("c/") {
            self.requests.fetch_add(1, SeqCst);
            self.cancellation.get().inspect(|it| it.cancel());
        }
        self.values.get(key)
    }
}

/// The numbers below 12 in chunks of 4: a handle that writes, and one that reads and is counted.
fn numbers(config: Config) -> (Array, Array, Arc<Counting>) {
    let store = Arc::new(Counting::default());
    let builder = Array::builder(&[12], DataType::UINT8).chunks(&[4]);
    let writer = builder.create(Location::new(store.values.clone())).unwrap();
    writer.write(.., (0..12).collect::<Vec<u8>>()).unwrap();
    (writer, Array::open(Location::new(store.clone()).with_config(config)).unwrap(), store)
}

#[test]
fn a_batch_decodes_a_shared_chunk_once() {
    let (_, array, store) = numbers(Config::default());
    let batch: Vec<Vec<u8>> = array.read_batch([2..6, 0..1, 1..3, 7..8, 5..5]).unwrap();
    assert_eq!(batch, [vec![2, 3, 4, 5], vec![0], vec![1, 2], vec![7], vec![]]);
    assert_eq!(store.requests.load(SeqCst), 2);
    assert_eq!(array.read_batch::<Vec<u8>>([0..1, 11..13]).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn the_cache_sees_a_write_through_another_handle() {
    let (writer, array, _) = numbers(Config::default().with_chunk_cache_bytes(1 << 20));
    assert_eq!(array.read::<Vec<u8>>(3..6).unwrap(), [3, 4, 5]);
    writer.write(4..5, [40_u8]).unwrap();
    assert_eq!(array.read::<Vec<u8>>(3..6).unwrap(), [3, 40, 5]);
    // A chunk of only the fill value is deleted.
    writer.write(0..4, [0_u8; 4]).unwrap();
    assert_eq!(array.read::<Vec<u8>>(3..6).unwrap(), [0, 40, 5]);
}

#[test]
fn a_cancelled_read_stops_at_its_next_chunk() {
    let (_, array, store) = numbers(Config::default().with_threads(1));
    let call = array.with_cancellation(store.cancellation.get_or_init(Cancellation::default));
    assert!(call.read::<Vec<u8>>(..).is_err());
    assert_eq!(store.requests.load(SeqCst), 1);
    assert_eq!(array.read::<Vec<u8>>(10..).unwrap(), [10, 11]);
}
