//! How many requests each call makes of a remote store, and how many at once.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};

use serde_json::json;
use zarrkit::meta::Consolidated;
use zarrkit::store::{self, Blob, BlockingStore, Bytes, Capabilities, ErrorKind, Store};
use zarrkit::{
    Array, Compressor, Config, DataType, Error, Format, Group, Location, NodePath, Selection,
    UseConsolidated,
};

use crate::mock::{Mock, PATIENCE, Server};

const NOTHING: [&str; 0] = [];

/// Values that differ from their neighbours and from the fill value.
pub(crate) fn pattern(range: std::ops::Range<u64>) -> Vec<u8> {
    range.map(|index| (index % 251 + 1) as u8).collect()
}

/// A written array of bytes, with these lengths of array, shard (or 0 for none) and chunk.
pub(crate) fn written(location: Location, [length, shard, chunk]: [u64; 3]) -> Array {
    let builder =
        Array::builder(&[length], DataType::UINT8).chunks(&[chunk]).compressor(Compressor::NONE);
    let builder = if shard > 0 { builder.shards(&[shard]) } else { builder };
    let array = builder.create(location).unwrap();
    array.write(.., pattern(0..length)).unwrap();
    array
}

fn assert_reads(array: &Array, range: std::ops::Range<u64>) {
    assert!(array.read::<Vec<u8>>(range.clone()).unwrap() == pattern(range));
}

#[test]
fn a_read_looks_at_the_metadata_beside_its_chunks_and_a_write_before_and_after() {
    let mock = Mock::default();
    let array = written(mock.client(), [25, 0, 10]);
    mock.assert_width("get", 3, || assert_reads(&array, 5..15));
    mock.requests();
    array.write(10..25, pattern(10..25)).unwrap();
    let last_chunk = ["get c/2", "put-if c/2"];
    let all = [last_chunk[0], "get zarr.json", "get zarr.json", "put c/1", last_chunk[1]];
    assert_eq!(mock.requests(), all);
}

#[test]
fn a_chunk_that_is_deleted_with_its_array_just_after_the_check_is_not_the_fill_value() {
    let mock = Mock::default();
    let array = written(mock.client(), [10, 0, 10]);
    mock.hold("c/0");
    std::thread::scope(|scope| {
        let (sender, checked) = mpsc::channel();
        mock.before_each(move |_, _| {
            _ = sender.send(());
            Ok(())
        });
        let read = scope.spawn(|| array.read::<Vec<u8>>(..));
        checked.recv_timeout(PATIENCE).unwrap();
        ["zarr.json", "c/0"].into_iter().for_each(|key| mock.state().values.set(key, None));
        mock.release();
        assert_eq!(read.join().unwrap().unwrap_err().kind(), zarrkit::ErrorKind::Changed);
    });
}

#[test]
fn a_read_that_spans_an_overwrite_with_the_same_metadata_fails() {
    let mock = Mock::default();
    let array =
        written(mock.client_with(Config::default().with_requests_in_flight(1)), [200, 0, 10]);
    mock.before_each(|request, values| {
        if request == "get c/9" {
            (0..20).for_each(|cell| values.set(&format!("c/{cell}"), None));
            values.set("zarr.json", values.get("zarr.json"));
        }
        Ok(())
    });
    assert_eq!(array.read::<Vec<u8>>(..).unwrap_err().kind(), zarrkit::ErrorKind::Changed);
}

#[test]
fn a_whole_shard_or_a_plain_chunk_is_one_request() {
    for shard in [0, 40] {
        let mock = Mock::default();
        let array = written(mock.reader(), [70, shard, if shard > 0 { 10 } else { 40 }]);
        let both = ["get c/0", "get c/1"];
        mock.requests();
        assert_reads(&array, 0..70);
        assert_eq!(mock.requests(), both);
        array.for_each_block(|_| Ok::<_, Error>(())).unwrap();
        assert_eq!(mock.requests(), both);
        assert_eq!(
            array.read_slabs(..).unwrap().map(|slab| slab.unwrap().len()).sum::<usize>(),
            70
        );
        assert_eq!(mock.requests(), both);
        if shard == 0 {
            assert_reads(&array, 3..5);
            assert_eq!(mock.requests(), ["get c/0"]);
        }
    }
}

#[test]
fn part_of_a_shard_is_a_cached_index_and_coalesced_ranges() {
    let mock = Mock::default();
    let array = written(mock.reader(), [1 << 20, 1 << 20, 1 << 14]);
    mock.requests();
    assert_reads(&array, 100..100_000);
    assert_eq!(mock.requests(), ["index c/0", "range c/0"]);
    assert_reads(&Array::open(array.node().location()).unwrap(), 5..9);
    assert_eq!(mock.requests(), ["get zarr.json", "range c/0"]);
    let far_apart = Selection::points([[0], [20_000], [1_000_000]]);
    assert_eq!(array.read::<Vec<u8>>(far_apart).unwrap(), [1, 172, 17]);
    assert_eq!(mock.requests(), ["range c/0", "range c/0"]);
}

#[test]
fn an_index_at_the_start_is_fetched_alone_too() {
    let mock = Mock::default();
    let bytes = json!([{"name": "bytes", "configuration": {"endian": "little"}}]);
    let settings = json!({"chunk_shape": [10], "codecs": bytes, "index_codecs": bytes, "index_location": "start"});
    let codecs = [json!({"name": "sharding_indexed", "configuration": settings})];
    let array = Array::builder(&[40], DataType::UINT8)
        .chunks(&[40])
        .codecs(codecs)
        .create(mock.reader())
        .unwrap();
    array.write(.., pattern(0..40)).unwrap();
    mock.requests();
    assert_reads(&array, 15..25);
    assert_eq!(mock.requests(), ["index c/0", "range c/0"]);
}

#[test]
fn part_of_a_large_uncompressed_chunk_is_a_range() {
    let mock = Mock::default();
    let array =
        written(mock.reader_with(Config::default().with_bytes_in_flight(1000)), [600, 0, 600]);
    mock.requests();
    assert_reads(&array, 15..25);
    assert_reads(&array, 35..45);
    assert_eq!(mock.requests(), ["index c/0", "range c/0", "range c/0"]);
}

#[test]
fn our_own_write_drops_the_cached_index() {
    let mock = Mock::default();
    let array = written(mock.reader(), [40, 40, 10]);
    assert_reads(&array, 0..5);
    Array::open(array.node().location()).unwrap().write(0..1, [99_u8]).unwrap();
    mock.requests();
    assert_eq!(array.read::<Vec<u8>>(0..2).unwrap(), [99, 2]);
    assert_eq!(mock.requests(), ["index c/0", "range c/0"]);
}

#[test]
fn the_index_cache_is_bounded() {
    let mock = Mock::default();
    let array =
        written(mock.reader_with(Config::default().with_index_cache_bytes(1000)), [800, 40, 10]);
    (0..20).for_each(|shard| assert_reads(&array, shard * 40..shard * 40 + 5));
    mock.requests();
    assert_reads(&array, 760..765);
    assert_reads(&array, 0..5);
    assert_eq!(mock.requests(), ["index c/0", "range c/0", "range c/19"]);
}

#[test]
fn a_shard_that_another_process_replaces_is_read_again() {
    for server in [Server::Sound, Server::IgnoresConditions] {
        let mock = Mock::new(server);
        let array = written(mock.reader(), [40, 40, 10]);
        let other = Array::open(mock.reader()).unwrap();
        assert_reads(&array, 10..15);
        other.write(0..20, [[0_u8; 10], [7; 10]].concat()).unwrap();
        mock.requests();
        assert_eq!(array.read::<Vec<u8>>(9..11).unwrap(), [0, 7]);
        assert_eq!(mock.requests(), ["index c/0", "range c/0", "range c/0"]);

        // The cached index now says that the first inner chunk is absent.
        other.write(0..1, [5_u8]).unwrap();
        assert_eq!(array.read::<Vec<u8>>(0..2).unwrap(), [5, 0]);

        other.write(.., [0_u8; 40]).unwrap();
        assert_eq!(array.read::<Vec<u8>>(9..11).unwrap(), [0, 0]);
    }
}

#[test]
fn an_absent_inner_chunk_costs_one_request() {
    let mock = Mock::default();
    let array = written(mock.reader(), [40, 40, 10]);
    array.write(0..10, [0_u8; 10]).unwrap();
    for _ in 0..2 {
        mock.requests();
        assert_eq!(array.read::<Vec<u8>>(0..2).unwrap(), [0, 0]);
        assert_eq!(mock.requests(), ["index c/0"]);
    }
}

#[test]
fn strings_are_read_again_too() {
    let mock = Mock::default();
    let builder =
        Array::builder(&[4], DataType::STRING).shards(&[4]).chunks(&[1]).fill_value(json!("none"));
    let array = builder.create(mock.reader()).unwrap();
    array.write(1..3, ["b", "c"]).unwrap();
    assert_eq!(array.read::<Vec<String>>(0..2).unwrap(), ["none", "b"]);
    Array::open(mock.reader()).unwrap().write(0..2, ["", "B"]).unwrap();
    assert_eq!(array.read::<Vec<String>>(0..2).unwrap(), ["", "B"]);
}

#[test]
fn no_replacement_at_any_moment_gives_a_mixture() {
    use Server::*;
    // The later states lack chunks, so zeros must overwrite what a first attempt has decoded.
    let states = [[1_u8, 1, 1, 1], [2, 2, 2, 2], [0, 3, 3, 3], [4, 4, 4, 0]];
    for server in [Sound, IgnoresConditions, IgnoresRanges, SendsNoVersion, HasNoVersions] {
        let mock = Mock::new(server);
        // So that each inner chunk is a request of its own.
        let config = Config::default().with_bytes_in_flight(4).with_requests_in_flight(1);
        let array = written(mock.reader_with(config), [8, 8, 2]);
        let shards = states.map(|state| {
            array.write(.., state.map(|value| [value; 2]).concat()).unwrap();
            mock.state().values.get("c/0")
        });
        // Each bit says whether the shard is replaced just before that request.
        for mut moments in (0..64_u32).chain([u32::MAX]) {
            let (shards, mut next) = (shards.clone(), moments as usize);
            mock.state().values.set("c/0", shards[0].clone());
            mock.before_each(move |_, values| {
                if moments & 1 == 1 {
                    next += 1;
                    values.set("c/0", shards[next % 4].clone());
                }
                moments >>= 1;
                Ok(())
            });
            let read: Vec<u8> = array.read(Selection::points([[0], [2], [4], [6]])).unwrap();
            assert!(states.iter().any(|state| read == state), "{server:?} {moments:b}: {read:?}");
        }
    }
}

#[test]
fn a_store_that_cannot_pin_a_version_gives_whole_shards() {
    for (server, requests) in [
        (Server::HasNoVersions, &["get c/0"][..]),
        (Server::IgnoresRanges, &["index c/0"]),
        (Server::SendsNoVersion, &["get c/0", "index c/0"]),
    ] {
        let mock = Mock::new(server);
        let array = written(mock.reader(), [40, 40, 10]);
        mock.requests();
        assert_reads(&array, 5..15);
        assert_eq!(mock.requests(), requests);
    }
}

/// A remote store without versions, whose blobs keep to one state by their own means.
#[derive(Debug)]
struct OnlyBlobs(BlockingStore);

impl Store for OnlyBlobs {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.0.get(key)
    }

    fn open(&self, key: &str) -> store::Result<Option<Box<dyn Blob>>> {
        self.0.open(key)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_remote(true).with_ranged_reads(true)
    }
}

#[test]
fn a_blob_serves_ranges_and_is_opened_again_if_it_is_replaced() {
    let mock = Mock::default();
    let writer = written(mock.reader(), [40, 40, 10]);
    let old = mock.state().values.get("c/0");
    writer.write(0..10, [0_u8; 10]).unwrap();
    let blobs = Location::new(OnlyBlobs(BlockingStore::new(mock.clone())));
    let array =
        Array::open(blobs.with_config(Config::default().with_checked_reads(false))).unwrap();
    mock.requests();
    assert_reads(&array, 15..25);
    assert_eq!(mock.requests(), ["index c/0", "range c/0", "range c/0"]);

    let mut count = 0;
    mock.before_each(move |_, values| {
        count += 1;
        if count == 3 {
            values.set("c/0", old.clone());
        }
        Ok(())
    });
    assert_reads(&array, 5..25);
}

#[test]
fn a_failed_request_is_an_error_that_names_the_key() {
    for verb in ["index", "range", "get"] {
        let mock = Mock::default();
        let array = written(mock.reader(), [80, 40, 10]);
        mock.before_each(move |request, _| match request.split_once(' ') {
            Some((own, key)) if own == verb => Err(store::Error::new(ErrorKind::Io, key, "503")),
            _ => Ok(()),
        });
        for _ in 0..2 {
            let error = array.read::<Vec<u8>>(5..80).unwrap_err();
            assert_eq!(error.key(), Some(if verb == "get" { "c/1" } else { "c/0" }));
        }
    }
}

#[test]
fn requests_in_flight_reach_their_limit_whatever_the_threads() {
    let mock = Mock::default();
    let array =
        written(mock.client_with(Config::default().with_requests_in_flight(24)), [1000, 0, 10]);
    mock.assert_width("c/", 24, || assert_reads(&array, 0..1000));
    mock.assert_width("c/", 24, || array.for_each_block(|_| Ok::<_, Error>(())).unwrap());
    mock.assert_width("c/", 24, || array.read_slabs(..).unwrap().count());
    mock.assert_width("c/", 24, || array.write(.., pattern(0..1000)).unwrap());
    assert!(!mock.requests().iter().any(|request| request.starts_with("get c/")));
    mock.assert_width("c/", 24, || {
        std::thread::scope(|scope| {
            (0..4).for_each(|_| drop(scope.spawn(|| assert_reads(&array, 0..1000))))
        })
    });
    mock.assert_width("delete c/", 24, || array.clone().resize(&[10]).unwrap());
}

#[test]
fn the_ranges_of_one_shard_are_fetched_side_by_side() {
    let mock = Mock::default();
    let array = written(mock.reader(), [1 << 21, 1 << 21, 1 << 14]);
    let points = Selection::points((0..5).map(|point| [point * 400_000]));
    mock.assert_width("range", 5, || array.read::<Vec<u8>>(points).unwrap());
}

#[test]
fn bytes_in_flight_are_bounded() {
    let mock = Mock::default();
    let config = Config::default().with_bytes_in_flight(500);
    let array = written(mock.reader_with(config), [5000, 0, 100]);
    mock.assert_width("c/", 5, || assert_reads(&array, 0..5000));
    mock.assert_width("c/", 5, || array.for_each_block(|_| Ok::<_, Error>(())).unwrap());
    mock.assert_width("c/", 5, || array.write(.., pattern(0..5000)).unwrap());

    // A shard too large for one request comes in ranges.
    let mock = Mock::default();
    let array =
        written(mock.reader_with(Config::default().with_bytes_in_flight(600)), [5000, 5000, 200]);
    mock.assert_width("range", 3, || assert_reads(&array, 0..5000));
}

#[test]
fn fetching_overlaps_decoding() {
    let mock = Mock::default();
    let array = written(mock.client(), [20, 0, 10]);
    mock.hold("c/0");
    let (sender, visited) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let visit = |block: zarrkit::Block<'_>| {
                Ok::<_, Error>(_ = sender.send(block.extent()[0].start))
            };
            array.for_each_block(visit).unwrap();
        });
        let first = visited.recv_timeout(PATIENCE);
        mock.release();
        assert_eq!(first, Ok(10));
    });
}

#[test]
fn no_more_threads_compute_than_were_asked_for() {
    let array = written(Mock::default().client(), [2000, 0, 10]);
    let (busy, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let visit = |_: zarrkit::Block<'_>| {
        most.fetch_max(busy.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(std::time::Duration::from_micros(200));
        busy.fetch_sub(1, SeqCst);
        Ok::<_, Error>(())
    };
    array.for_each_block(visit).unwrap();
    assert!(most.into_inner() <= 2);
}

#[test]
fn a_visitor_may_use_the_store_while_it_holds_a_lock() {
    let config = Config::default().with_requests_in_flight(3).with_bytes_in_flight(50);
    let array = written(Mock::default().client_with(config), [400, 40, 10]);
    let seen = Mutex::new(0);
    let visit = |block: zarrkit::Block<'_>| {
        let mut seen = seen.lock().unwrap();
        assert_reads(&array, 5..395);
        *seen += block.elements().len();
        Ok::<_, Error>(())
    };
    array.for_each_block(visit).unwrap();
    assert_eq!(seen.into_inner().unwrap(), 400);
}

#[test]
fn a_panic_in_a_visitor_reaches_the_caller() {
    let array = written(Mock::default().client(), [1000, 0, 10]);
    let visit = |block: zarrkit::Block<'_>| -> Result<(), Error> {
        assert!(block.extent()[0].start < 500);
        Ok(())
    };
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| array.for_each_block(visit)))
            .is_err()
    );
    assert_reads(&array, 0..1000);
}

#[test]
fn a_partial_write_keeps_what_another_process_wrote_meanwhile() {
    for server in [Server::Sound, Server::CannotDeleteSafely] {
        // The second value empties the chunk, as far as its writer knows.
        for value in [9_u8, 0] {
            let mock = Mock::new(server);
            let array = written(mock.client(), [2, 0, 2]);
            array.write(.., [1_u8, 0]).unwrap();
            let mut rival = Some(vec![1, 7].into());
            mock.before_each(move |request, values| {
                if !request.starts_with("get") && rival.is_some() {
                    values.set("c/0", rival.take());
                }
                Ok(())
            });
            array.write(0..1, [value]).unwrap();
            assert_eq!(mock.state().values.get("c/0").unwrap(), [value, 7][..]);
        }
    }
}

/// A root with 3 groups of 4 arrays, and the paths below the root.
fn hierarchy(mock: &Mock, format: Format) -> Vec<String> {
    let mut paths = Vec::new();
    for group in ["a", "b", "c"] {
        paths.push(group.to_owned());
        for array in 0..4 {
            paths.push(format!("{group}/{array}"));
            let builder = Array::builder(&[1], DataType::UINT8).format(format);
            builder.create(mock.client().at(&paths[paths.len() - 1])).unwrap();
        }
    }
    paths
}

fn paths_below(group: &Group) -> Vec<String> {
    group.descendants().unwrap().iter().map(|node| node.path().as_str().to_owned()).collect()
}

#[test]
fn a_consolidated_hierarchy_needs_no_request_per_node() {
    for (format, key) in [(Format::V3, "zarr.json"), (Format::V2, ".zmetadata")] {
        let mock = Mock::default();
        let paths = hierarchy(&mock, format);
        let root = Group::open(mock.client()).unwrap();
        let nodes = root.descendants().unwrap().into_iter().chain([root.node().clone()]);
        let nodes: BTreeMap<NodePath, _> =
            nodes.map(|node| (node.path().clone(), node.document().clone())).collect();
        let bytes = Consolidated::new(format, nodes).unwrap().to_bytes().unwrap();
        mock.state().values.set(key, Some(bytes.into()));

        let root = Group::open(mock.client()).unwrap();
        let inner = root.group("b").unwrap();
        mock.requests();
        assert_eq!(paths_below(&root), paths);
        assert_eq!(mock.requests(), [format!("get {key}")]);
        assert_eq!(paths_below(&inner), paths[6..10]);
        assert!(mock.requests().len() <= 2);
        root.descendants().unwrap().into_iter().filter(|node| node.is_array()).for_each(|node| {
            mock.requests();
            node.into_array().unwrap();
            assert_eq!(mock.requests(), NOTHING);
        });

        // What this library changes is in the next listing.
        Group::builder().create(root.at("d")).unwrap();
        assert_eq!(paths_below(&root).last().unwrap(), "d");

        let never = Config::default().with_consolidated(UseConsolidated::Never);
        Group::open(mock.client_with(never)).unwrap().children().unwrap();
        assert!(mock.requests().contains(&"list /".to_owned()));
    }
}

#[test]
fn consolidating_again_lists_the_store_and_not_the_old_copy() {
    for (format, gone) in [
        (Format::V3, "a/0/zarr.json"),
        (Format::V2, "a/0/.zarray"),
        (Format::Draft, "meta/root/a/0.array.json"),
    ] {
        let mock = Mock::default();
        let mut paths = hierarchy(&mock, format);
        zarrkit::consolidate(mock.client()).unwrap();
        mock.state().values.set(gone, None);
        mock.state().values.set("a/0/.zattrs", None);
        zarrkit::consolidate(mock.client()).unwrap();
        paths.remove(1);
        assert_eq!(paths_below(&Group::open(mock.client()).unwrap()), paths, "{format}");
    }
}

#[test]
fn an_unconsolidated_hierarchy_is_listed_a_level_at_a_time() {
    let mock = Mock::default();
    let paths = hierarchy(&mock, Format::V3);
    let root = Group::open(mock.client()).unwrap();
    mock.requests();
    assert_eq!(paths_below(&root), paths);
    assert_eq!(mock.requests().len(), 4 + paths.len());

    mock.hold("/3/");
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(paths_below(&root), paths));
        let mut held = Vec::new();
        // No group waits for the children of another.
        let deadline = std::time::Instant::now() + PATIENCE;
        while held.len() < 3 && std::time::Instant::now() < deadline {
            held.extend(mock.requests().into_iter().filter(|request| request.contains("/3/")));
            std::thread::yield_now();
        }
        mock.release();
        assert_eq!(held.len(), 3);
    });
}

#[test]
fn opening_a_node_takes_one_round_trip_for_each_format_tried() {
    let mock = Mock::default();
    hierarchy(&mock, Format::V3);
    mock.requests();
    Array::open(mock.client().at("a/0")).unwrap();
    assert_eq!(mock.requests(), ["get a/0/zarr.json"]);

    let mock = Mock::default();
    hierarchy(&mock, Format::V2);
    mock.assert_width("/.z", 2, || Array::open(mock.client().at("a/0")).unwrap());
    assert_eq!(mock.requests(), ["get a/0/.zarray", "get a/0/.zattrs", "get a/0/zarr.json"]);
}
