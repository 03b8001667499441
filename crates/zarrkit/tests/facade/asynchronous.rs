//! The async API: where its work runs, and what dropping a future does.

use std::cell::RefCell;
use std::collections::HashSet;
use std::pin::{Pin, pin};
use std::sync::{Arc, Barrier, Mutex, RwLock, mpsc};
use std::task::{Context, Waker};
use std::thread::{self, ThreadId};
use std::time::Duration;

use pollster::block_on;
use serde_json::{Value, json};
use zarrkit::codecs::{BytesToBytes, CodecError, Output, Registry, Scratch, Stage};
use zarrkit::store::{self, BlockingStore, Bytes, Capabilities, StoreFuture};
use zarrkit::{
    Array, AsyncArray, AsyncGroup, AsyncNode, AsyncStore, Config, Data, DataType, Error, ErrorKind,
    Group, Location, MemoryStore, Store,
};

use crate::mock::{Mock, PATIENCE};
use crate::requests::{pattern, written};

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap()
}

/// Starts a call that cannot end yet.
fn start(future: Pin<&mut impl Future>) {
    assert!(future.poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

/// Polls a call that cannot end until it has `count` requests in flight.
fn poll_until(mock: &Mock, count: usize, mut future: Pin<&mut impl Future>) {
    let deadline = std::time::Instant::now() + PATIENCE;
    while mock.state().in_flight < count {
        assert!(std::time::Instant::now() < deadline);
        start(future.as_mut());
        thread::yield_now();
    }
}

async fn use_everything(root: Location) -> Result<(), Error> {
    let mut group = Group::builder().create_async(&root).await?;
    let builder = Array::builder(&[8], DataType::UINT8).shards(&[4]).chunks(&[2]);
    let mut array = builder.create_async(group.at("inner/a")).await?;
    assert_eq!((array.chunk_shape(), array.shard_shape()), (Some(vec![2]), Some(vec![4])));
    array.write(1..7, pattern(0..6)).await?;
    assert_eq!(array.read::<Vec<u8>>(..).await?, [0, 1, 2, 3, 4, 5, 6, 0]);
    assert_eq!(array.read_into(3..5, vec![9_u8; 2]).await?, [3, 4]);

    array.resize(&[3]).await?;
    array.append(0, [7_u8, 8]).await?;
    array.set_attributes(json!({"unit": "m"})).await?;
    array.update_attributes(json!({"scale": 2})).await?;
    assert_eq!(array.shape(), [5]);
    let copy = array.create_like(root.at("b")).await?;
    copy.write(.., array.read::<Data>(..).await?).await?;

    let mut slabs = AsyncArray::open(root.at("b")).await?.read_slabs(..)?;
    assert_eq!(slabs.next().await.unwrap()?.to_vec::<u8>()?, [0, 1, 2, 7, 8]);
    assert!(slabs.next().await.is_none());
    let (sender, sizes) = mpsc::channel();
    copy.for_each_block(move |block| Ok::<_, Error>(_ = sender.send(block.elements().len())))
        .await?;
    assert_eq!(sizes.try_iter().sum::<usize>(), 5);

    let pairs = Array::builder(&[1], <(u8, u8) as zarrkit::Element>::data_type()?)
        .create_async(root.at("c"))
        .await?;
    pairs.write(.., [(1_u8, 2_u8)]).await?;
    assert_eq!(pairs.read_field::<u8>(.., &["f1"]).await?, [2]);
    group.remove("c").await?;

    group.set_attributes(json!({"a": 1})).await?;
    AsyncNode::open(&root).await?.update_attributes(json!({"b": 2})).await?;
    let group = AsyncGroup::open(&root).await?;
    assert_eq!(group.attributes::<Value>()?, json!({"a": 1, "b": 2}));
    let array = group.group("inner").await?.array("a").await?;
    assert_eq!(array.attributes::<Value>()?, json!({"unit": "m", "scale": 2}));
    let paths =
        |nodes: Vec<AsyncNode>| Vec::from_iter(nodes.iter().map(|it| it.path().to_string()));
    assert_eq!(paths(group.descendants().await?), ["/b", "/inner", "/inner/a"]);
    group.remove("inner").await?;
    assert_eq!(paths(group.children().await?), ["/b"]);
    assert_eq!(group.child("inner").await.unwrap_err().kind(), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn every_call_works_on_every_kind_of_store_and_executor() {
    for on_tokio in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        for root in [
            Location::new(MemoryStore::new()),
            Location::from(folder.path()),
            Location::new(BlockingStore::new(Mock::default())),
            Mock::default().client(),
        ] {
            // Spawning shows that the futures are `Send`.
            match on_tokio {
                true => {
                    runtime().block_on(async { tokio::spawn(use_everything(root)).await.unwrap() })
                }
                false => block_on(use_everything(root)),
            }
            .unwrap();
        }
    }
}

/// A store whose futures panic outside a tokio runtime.
#[derive(Debug)]
struct NeedsTokio(Mock);

impl AsyncStore for NeedsTokio {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        let first = tokio::time::sleep(Duration::from_millis(1));
        Box::pin(async move {
            first.await;
            tokio::spawn(async {}).await.unwrap();
            self.0.get(key).await
        })
    }
}

#[test]
fn a_store_may_need_the_callers_runtime() {
    let mock = Mock::default();
    written(mock.client(), [1000, 20, 10]);
    let runtime = runtime();
    runtime.block_on(async {
        let array = AsyncArray::open(Location::from_async(NeedsTokio(mock.clone()))).await.unwrap();
        assert_eq!(array.read::<Vec<u8>>(5..995).await.unwrap(), pattern(5..995));

        // Blocking callers reach such a store through the runtime's handle.
        let handle = runtime.handle().clone();
        let store = BlockingStore::new(NeedsTokio(mock));
        let store = store.with_executor(move |request| drop(handle.spawn(request)));
        let read = move || Array::open(Location::new(store))?.read::<Vec<u8>>(..);
        assert_eq!(tokio::task::spawn_blocking(read).await.unwrap().unwrap(), pattern(0..1000));
    });
}

#[test]
fn blocking_calls_work_inside_a_runtime() {
    let array = written(Mock::default().client(), [3000, 0, 10]);
    runtime().block_on(async { assert_eq!(array.read::<Vec<u8>>(..).unwrap(), pattern(0..3000)) });
}

/// A blocking store, and a codec, that note their threads and wait while `open` is locked.
#[derive(Clone, Debug)]
struct Spy {
    values: MemoryStore,
    open: Arc<RwLock<()>>,
    threads: Arc<Mutex<HashSet<ThreadId>>>,
    /// Gets a message for each visit, and is kept by each visiting thread for as long as it lives.
    visits: mpsc::Sender<()>,
}

thread_local! {
    static KEPT: RefCell<Option<mpsc::Sender<()>>> = const { RefCell::new(None) };
}

impl Spy {
    fn new() -> (Self, mpsc::Receiver<()>) {
        let ((visits, receiver), (values, open, threads)) = (mpsc::channel(), Default::default());
        (Self { values, open, threads, visits }, receiver)
    }

    fn visit(&self) {
        self.threads.lock().unwrap().insert(thread::current().id());
        KEPT.set(Some(self.visits.clone()));
        let _ = self.visits.send(());
        drop(self.open.read());
    }

    fn open_array(&self, lengths: [u64; 3], config: Config) -> AsyncArray {
        written(Location::new(self.values.clone()), lengths);
        block_on(AsyncArray::open(Location::new(self.clone()).with_config(config))).unwrap()
    }
}

impl Store for Spy {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        if key.starts_with("c/") {
            self.visit();
        }
        self.values.get(key)
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        self.visit();
        self.values.put(key, parts)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_write(true)
    }
}

impl BytesToBytes for Spy {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.visit();
        output.lend(input)
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.encode(input, output, scratch)
    }
}

/// How many more visits there are before every thread that made one has ended.
fn visits_until_all_end(visits: &mpsc::Receiver<()>) -> usize {
    let mut count = 0;
    loop {
        match visits.recv_timeout(PATIENCE) {
            Ok(()) => count += 1,
            Err(mpsc::RecvTimeoutError::Disconnected) => return count,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("a thread or the store has leaked"),
        }
    }
}

#[test]
fn neither_codecs_nor_blocking_stores_run_on_the_executor() {
    for is_async in [false, true] {
        let (spy, _) = Spy::new();
        let codec = spy.clone();
        let codecs = Registry::default()
            .with_v3("spy", move |setup| Ok(Stage::bytes_to_bytes(codec.clone(), setup.bytes()?)));
        let root = if is_async { Mock::default().client() } else { Location::new(spy.clone()) };
        block_on(async {
            let array = Array::builder(&[4], DataType::UINT8)
                .codecs([json!({"name": "bytes"}), json!({"name": "spy"})])
                .create_async(root.with_config(Config::default().with_codecs(codecs)))
                .await?;
            array.write(.., [1_u8, 2, 3, 4]).await?;
            array.write(0..1, [9_u8]).await?;
            assert_eq!(array.read::<Vec<u8>>(0..2).await?, [9, 2]);
            Ok::<_, Error>(())
        })
        .unwrap();
        let threads = spy.threads.lock().unwrap();
        assert!(!threads.is_empty() && !threads.contains(&thread::current().id()));
    }
}

#[test]
fn a_small_blocking_read_of_a_local_store_starts_no_thread() {
    let (spy, _) = Spy::new();
    let array = spy.open_array([100, 20, 10], Config::default());
    spy.threads.lock().unwrap().clear();
    assert_eq!(array.as_blocking().read::<Vec<u8>>(5..95).unwrap(), pattern(5..95));
    assert_eq!(*spy.threads.lock().unwrap(), HashSet::from([thread::current().id()]));
}

#[test]
fn a_thousand_reads_share_a_few_threads_that_then_end() {
    let (spy, visits) = Spy::new();
    let array =
        spy.open_array([1000, 0, 10], Config::default().with_threads(2).with_requests_in_flight(8));
    spy.threads.lock().unwrap().clear();
    let closed = spy.open.write().unwrap();
    let mut reads: Vec<_> = (0..1000).map(|n| Box::pin(array.read::<Vec<u8>>(n..n + 1))).collect();
    reads.iter_mut().for_each(|read| start(read.as_mut()));
    drop(closed);
    let values: Vec<u8> = reads.into_iter().flat_map(|read| block_on(read).unwrap()).collect();
    assert_eq!(values, pattern(0..1000));
    assert!(spy.threads.lock().unwrap().len() <= 8);
    drop((array, spy));
    assert_eq!(visits_until_all_end(&visits), 1000);
}

#[test]
fn a_thousand_reads_of_a_shard_share_its_index_and_the_limit() {
    let mock = Mock::default();
    let config = Config::default().with_requests_in_flight(16);
    let array = AsyncArray::from(written(mock.client_with(config), [1000, 1000, 10]));
    let read_all = || {
        runtime().block_on(async {
            let read = |n: u64| {
                let array = array.clone();
                tokio::spawn(async move { array.read::<Vec<u8>>(n..n + 1).await.unwrap() })
            };
            for (n, task) in (0..).zip(Vec::from_iter((0..1000).map(read))) {
                assert_eq!(task.await.unwrap(), pattern(n..n + 1));
            }
        });
    };
    mock.assert_width("range", 16, read_all);
    assert_eq!(mock.requests().iter().filter(|request| request.starts_with("index")).count(), 1);
}

#[test]
fn futures_that_lie_unpolled_hold_up_no_other() {
    let mock = Mock::default();
    let config = Config::default().with_requests_in_flight(2);
    let array = AsyncArray::from(written(mock.client_with(config), [100, 50, 10]));
    mock.hold("c/");
    let mut neglected: Vec<_> = (0..6).map(|n| Box::pin(array.read::<Vec<u8>>(n..n + 1))).collect();
    neglected.iter_mut().for_each(|read| start(read.as_mut()));
    mock.release();
    let read = runtime()
        .block_on(async { tokio::time::timeout(PATIENCE, array.read::<Vec<u8>>(5..95)).await });
    assert_eq!(read.unwrap().unwrap(), pattern(5..95));
    assert_eq!(block_on(neglected.remove(3)).unwrap(), pattern(3..4));
}

#[test]
fn a_dropped_call_to_a_blocking_store_stops_at_its_next_chunk() {
    for is_write in [false, true] {
        let (spy, visits) = Spy::new();
        let config = Config::default().with_threads(1).with_requests_in_flight(1);
        let array = spy.open_array([1000, 0, 10], config);
        // Having seen a chunk, the handle need not look at the keys before it writes.
        block_on(array.read::<Vec<u8>>(0..10)).unwrap();
        visits.try_iter().for_each(drop);
        let closed = spy.open.write().unwrap();
        {
            let mut call = pin!(async {
                match is_write {
                    true => array.write(.., vec![255_u8; 1000]).await,
                    false => array.read_into(.., vec![0_u8; 1000]).await.map(drop),
                }
            });
            start(call.as_mut());
            visits.recv_timeout(PATIENCE).unwrap();
            // This one is still queued when it is dropped.
            start(pin!(array.read::<Vec<u8>>(..)));
        }
        drop(closed);
        let values = spy.values.clone();
        drop((array, spy));
        assert_eq!(visits_until_all_end(&visits), 0);
        let first = if is_write { vec![255; 10] } else { pattern(0..10) };
        let stored: Vec<u8> = Array::open(Location::new(values)).unwrap().read(..).unwrap();
        assert_eq!(stored, [first, pattern(10..1000)].concat());
    }
}

#[test]
fn a_dropped_call_to_an_async_store_drops_its_requests() {
    let mock = Mock::default();
    let config = Config::default().with_requests_in_flight(4);
    let array = AsyncArray::from(written(mock.reader_with(config), [1000, 0, 10]));
    mock.requests();
    mock.hold("c/");
    poll_until(&mock, 4, pin!(array.write(5..995, vec![255_u8; 990])));
    assert!(mock.reaches(0));
    mock.release();
    assert_eq!(mock.requests().iter().filter(|request| request.contains("c/")).count(), 4);
    assert_eq!(block_on(array.read::<Vec<u8>>(..)).unwrap(), pattern(0..1000));
    assert_eq!(mock.requests().len(), 100);
}

/// A store in memory, where a put of one key says that it has begun, and waits to be let through.
#[derive(Clone, Debug)]
struct Gated {
    values: MemoryStore,
    key: &'static str,
    is_remote: bool,
    gate: Arc<Mutex<Option<[Arc<Barrier>; 2]>>>,
}

impl Gated {
    fn new(key: &'static str, is_remote: bool) -> Self {
        Self { values: MemoryStore::new(), key, is_remote, gate: Arc::default() }
    }

    /// Drops `call` in the middle of that put, and does `meanwhile` before the put goes on.
    fn cancel_in_put(&self, call: impl Future, meanwhile: impl FnOnce()) {
        let [begun, let_through] = [(); 2].map(|()| Arc::new(Barrier::new(2)));
        *self.gate.lock().unwrap() = Some([begun.clone(), let_through.clone()]);
        let mut call = Box::pin(call);
        start(call.as_mut());
        begun.wait();
        drop(call);
        meanwhile();
        let_through.wait();
    }
}

impl Store for Gated {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.values.get(key)
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        let gate = self.gate.lock().unwrap().take_if(|_| key == self.key);
        gate.iter().flatten().for_each(|barrier| _ = barrier.wait());
        self.values.put(key, parts)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_write(true).with_remote(self.is_remote)
    }
}

#[test]
fn a_cancelled_write_that_is_still_on_its_way_undoes_no_later_one() {
    let store = Gated::new("c/0", true);
    let array = written(Location::new(store.clone()), [2, 0, 2]);
    thread::scope(|scope| {
        store.cancel_in_put(AsyncArray::from(array.clone()).write(0..1, [8_u8]), || {
            scope.spawn(|| array.write(1..2, [9_u8]).unwrap());
            // Lets a write that does not wait get ahead. Sound code passes however long this takes.
            thread::sleep(Duration::from_millis(100));
        });
    });
    thread::sleep(Duration::from_millis(50));
    assert_eq!(array.read::<Vec<u8>>(..).unwrap(), [8, 9]);
}

#[test]
fn a_dropped_edit_that_has_begun_reaches_the_consolidated_metadata() {
    for is_remote in [false, true] {
        let store = Gated::new("a/zarr.json", is_remote);
        written(Location::new(store.values.clone()).at("a"), [2, 0, 2]);
        zarrkit::consolidate(Location::new(store.values.clone())).unwrap();
        let mut array = block_on(AsyncArray::open(Location::new(store.clone()).at("a"))).unwrap();
        store.cancel_in_put(array.update_attributes(json!({"unit": "furlong"})), || {});
        let deadline = std::time::Instant::now() + PATIENCE;
        while !String::from_utf8_lossy(&store.get("zarr.json").unwrap().unwrap())
            .contains("furlong")
        {
            assert!(std::time::Instant::now() < deadline);
            thread::yield_now();
        }
    }
}

#[test]
fn a_blocking_call_in_a_runtime_does_not_wait_for_that_runtimes_calls() {
    let mock = Mock::default();
    let array =
        written(mock.client_with(Config::default().with_requests_in_flight(2)), [1000, 0, 10]);
    let other = AsyncArray::from(array.clone());
    runtime().block_on(async {
        mock.hold("c/");
        let mut under_way = pin!(other.read::<Vec<u8>>(..));
        poll_until(&mock, 2, under_way.as_mut());
        mock.release();
        assert_eq!(array.read::<Vec<u8>>(..).unwrap(), pattern(0..1000));
        assert_eq!(under_way.await.unwrap(), pattern(0..1000));
    });
}

#[cfg(feature = "http")]
#[test]
fn a_dropped_call_to_a_url_hangs_up() {
    use std::io::Read;

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut open = Box::pin(AsyncArray::open(format!("http://{}/a", server.local_addr().unwrap())));
    start(open.as_mut());
    let (mut connection, _) = server.accept().unwrap();
    // Shorter than the store's own time-out, which would hang up too.
    connection.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    connection.read_exact(&mut [0; 3]).unwrap();
    drop(open);
    connection.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn a_dropped_slab_is_read_again() {
    let mock = Mock::default();
    let mut slabs = AsyncArray::from(written(mock.client(), [10, 0, 10])).read_slabs(..).unwrap();
    mock.hold("c/");
    poll_until(&mock, 1, pin!(slabs.next()));
    mock.release();
    assert_eq!(block_on(slabs.next()).unwrap().unwrap().to_vec::<u8>().unwrap(), pattern(0..10));
}

#[test]
fn a_panic_in_a_store_reaches_the_caller_and_spares_the_workers() {
    #[derive(Debug)]
    struct PanicsOnce(Mock, std::sync::Once);

    impl AsyncStore for PanicsOnce {
        fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
            let mut is_first = false;
            self.1.call_once(|| is_first = true);
            assert!(!is_first);
            self.0.get(key)
        }
    }

    let mock = Mock::default();
    written(mock.client(), [10, 0, 10]);
    let config = Config::default().with_threads(1).with_requests_in_flight(1);
    let root = Location::from_async(PanicsOnce(mock, std::sync::Once::new())).with_config(config);
    let first = std::panic::AssertUnwindSafe(|| block_on(AsyncArray::open(&root)));
    assert!(std::panic::catch_unwind(first).is_err());
    assert_eq!(runtime().block_on(AsyncArray::open(&root)).unwrap().shape(), [10]);
}
