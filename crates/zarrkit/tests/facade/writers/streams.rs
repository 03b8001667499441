//! Writers that take an array layer by layer.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use pollster::block_on;
use serde_json::json;
use zarrkit::codecs::{
    ByteSpec, BytesToBytes, CodecError, Output, Registry, Scratch, Setup, Stage,
};
use zarrkit::store::{self, Blob, Bytes, Capabilities};
use zarrkit::{
    Array, ArrayBuilder, AsyncArray, Config, DataType, Element, ErrorKind, Index, Location,
    MemoryStore, Selection, Store,
};

use super::{layouts, stored, with_each_array};
use crate::mock::{Mock, Server};
use crate::model::{LAYOUTS, layout, nested};

/// A codec that changes nothing, or a store in memory. Each counts the bytes of chunks that it gets.
#[derive(Clone, Debug, Default)]
struct Counting {
    bytes: Arc<AtomicU64>,
    store: MemoryStore,
    /// Those that came as a blob, and so need not have been in memory.
    streamed: Arc<AtomicU64>,
}

type Coded = Result<(), CodecError>;

impl BytesToBytes for Counting {
    fn encode<'a>(&self, input: &'a [u8], output: &mut Output<'a>, _: &mut Scratch) -> Coded {
        self.bytes.fetch_add(input.len() as u64, Relaxed);
        output.lend(input)
    }

    fn decode<'a>(&self, input: &'a [u8], output: &mut Output<'a>, _: &mut Scratch) -> Coded {
        output.lend(input)
    }
}

impl Store for Counting {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.store.get(key)
    }

    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        if key.starts_with("c/") {
            self.bytes.fetch_add(parts.concat().len() as u64, Relaxed);
        }
        self.store.put(key, parts)
    }

    fn put_from(&self, key: &str, value: &dyn Blob) -> store::Result<()> {
        self.streamed.fetch_add(value.size(), Relaxed);
        // Pieces that begin and end anywhere in the inner chunks.
        let mut bytes = vec![0; value.size() as usize];
        for (piece, offset) in bytes.chunks_mut(1000).zip((0..).step_by(1000)) {
            value.read_at(offset, piece)?;
        }
        self.put(key, &[&bytes])
    }

    fn delete(&self, key: &str) -> store::Result<()> {
        self.store.delete(key)
    }

    fn list(&self, prefix: &str) -> store::Result<store::Listing> {
        self.store.list(prefix)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default().with_write(true).with_list(true)
    }
}

#[test]
fn a_shard_that_is_filled_slice_by_slice_is_encoded_and_stored_once() {
    // Slices of 30 by 30 leave an overhang in the shards.
    for (side, appends, memory) in
        [(32, false, u64::MAX), (32, true, 0), (30, true, u64::MAX), (30, false, 5000)]
    {
        let (codec, store) = (Counting::default(), Counting::default());
        let counter = codec.clone();
        let registry = Registry::default().with_v3("test.count", move |setup: &mut Setup<'_>| {
            Ok(Stage::bytes_to_bytes(counter.clone(), ByteSpec::opaque(setup.bytes()?.size())))
        });
        let sharding = json!({"name": "sharding_indexed", "configuration": {
            "chunk_shape": [8, 16, 16],
            "codecs": [{"name": "bytes"}, {"name": "test.count"}],
            "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        }});
        let array = Array::builder(&[if appends { 0 } else { 256 }, side, side], DataType::UINT8)
            .chunks(&[128, 32, 32])
            .codecs([sharding])
            .create(
                Location::new(store.clone()).with_config(Config::default().with_codecs(registry)),
            )
            .unwrap();
        let values: Vec<u8> = (0..256 * side * side).map(|at| (at % 251) as u8).collect();
        let writer = if appends { array.appender(0) } else { array.writer(0, ..) };
        let mut writer = writer.unwrap().with_memory(memory);
        for slice in values.chunks((side * side) as usize) {
            writer.write(slice).unwrap();
        }
        assert!(writer.finish().unwrap().read::<Vec<u8>>(..).unwrap() == values);

        let (chunks, indexes) = (256 * 32 * 32, 2 * 64 * 16);
        assert_eq!(codec.bytes.load(Relaxed), chunks);
        assert_eq!(store.bytes.load(Relaxed), chunks + indexes);
        assert_eq!(store.streamed.load(Relaxed), chunks + indexes);
    }
}

/// Each index of a box, in C order.
fn points(extent: &[Range<u64>]) -> Vec<Vec<u64>> {
    extent.iter().fold(vec![vec![]], |points, range| {
        points
            .iter()
            .flat_map(|it| range.clone().map(move |at| [&it[..], &[at]].concat()))
            .collect()
    })
}

/// The model's layouts, nested shards, and shards behind a transposition and a checksum.
fn any_layout(rng: &mut Rng, builder: ArrayBuilder, rank: usize, is_text: bool) -> ArrayBuilder {
    let mut sides = || (0..rank).map(|_| rng.u64(1..4)).collect::<Vec<_>>();
    let (chunks, counts) = (sides(), sides());
    let serializer = match is_text {
        true => json!({"name": "vlen-utf8"}),
        false => json!({"name": "bytes", "configuration": {"endian": "little"}}),
    };
    let (shards, mut codecs) = nested(&chunks, &counts, serializer);
    match rng.u8(0..6) {
        0 => builder.chunks(&shards).codecs(codecs),
        1 => {
            let order: Vec<usize> = (0..rank).rev().collect();
            codecs.insert(0, json!({"name": "transpose", "configuration": {"order": order}}));
            codecs.extend(rng.bool().then(|| json!({"name": "crc32c"})));
            builder.chunks(&shards.into_iter().rev().collect::<Vec<_>>()).codecs(codecs)
        }
        2 => {
            codecs[0]["configuration"]["index_location"] = "start".into();
            builder.chunks(&shards).codecs(codecs)
        }
        3 => layout(3, builder, &chunks, &counts),
        _ if is_text => layout([0, 4, 5, 9, 10][rng.usize(..5)], builder, &chunks, &counts),
        _ => layout(rng.usize(..LAYOUTS), builder, &chunks, &counts),
    }
}

/// Streams into an array that has other values, and compares it with a plain vector at each flush.
fn check_stream<T: Element + Clone + Debug + PartialEq>(seed: u64, value: fn(u32) -> T) {
    let (rng, folder) = (&mut Rng::with_seed(seed), tempfile::tempdir().unwrap());
    let location = match seed % 4 {
        0 => folder.path().join("store").into(),
        1 => Mock::new(Server::CannotDeleteSafely).client(),
        _ => Location::new(MemoryStore::new()),
    };
    let shape: Vec<u64> = (0..rng.usize(1..4)).map(|_| rng.u64(1..8)).collect();
    let (axis, data_type) = (rng.usize(..shape.len()), T::data_type().unwrap());
    let is_text = data_type.size().is_none();
    let builder = any_layout(rng, Array::builder(&shape, data_type), shape.len(), is_text);
    let array = builder.create(&location).unwrap();

    let mut all: Vec<_> = shape.iter().map(|&length| 0..length).collect();
    let (mut region, appends) = (all.clone(), rng.bool());
    let some_values = |rng: &mut Rng, count: usize| {
        let most = if rng.u8(0..3) == 0 { 0 } else { 99 };
        (0..count).map(|_| value(rng.u32(0..=most))).collect::<Vec<_>>()
    };
    let old = some_values(rng, points(&all).len());
    array.write(.., &old).unwrap();
    let mut model: Vec<_> = points(&all).into_iter().zip(old).collect();
    let writer = if appends {
        region[axis] = shape[axis]..shape[axis] + rng.u64(0..14);
        array.appender(axis)
    } else {
        for range in &mut region {
            if rng.bool() {
                range.start = rng.u64(range.clone());
                range.end = rng.u64(range.start..range.end) + 1;
            }
        }
        array.writer(axis, region.iter().cloned().collect::<Selection>())
    };
    let mut writer = writer.unwrap().with_memory([0, 40, u64::MAX][rng.usize(..3)]);

    let check = |model: &[(Vec<u64>, T)]| {
        let expected: Vec<T> = model.iter().map(|(_, value)| value.clone()).collect();
        let read: Vec<T> = Array::open(&location).unwrap().read(..).unwrap();
        assert_eq!(read, expected, "seed {seed}");
    };
    while writer.position() < region[axis].end {
        let count = if rng.bool() { 1 } else { rng.u64(0..8) };
        let mut given = region.clone();
        given[axis] = writer.position()..region[axis].end.min(writer.position() + count);
        let values = some_values(rng, points(&given).len());
        writer.write(&values).unwrap();
        for (point, value) in points(&given).into_iter().zip(values) {
            match model.binary_search_by(|(other, _)| other.cmp(&point)) {
                Ok(position) => model[position].1 = value,
                Err(position) => model.insert(position, (point, value)),
            }
        }
        if rng.u8(0..6) == 0 {
            writer.flush().unwrap();
            all[axis].end = all[axis].end.max(writer.position());
            check(&model);
        }
        assert_eq!(Array::open(&location).unwrap().shape()[axis], all[axis].end, "seed {seed}");
    }
    if rng.bool() {
        assert_eq!(writer.finish().unwrap().shape()[axis], shape[axis].max(region[axis].end));
    } else {
        drop(writer);
    }
    check(&model);
}

#[test]
fn streamed_numbers_are_those_of_a_plain_vector() {
    (0..300).for_each(|seed| check_stream(seed, |number| number));
}

#[test]
fn streamed_strings_are_those_of_a_plain_vector() {
    (300..420).for_each(|seed| check_stream(seed, |number| "é".repeat(number as usize % 20)));
}

#[test]
fn a_writer_keeps_what_others_write_and_append_meanwhile() {
    for memory in [0, u64::MAX] {
        with_each_array(|array, open| {
            let mut writer = array.writer(0, ..).unwrap().with_memory(memory);
            writer.write([7, 8]).unwrap();
            Array::open(open()).unwrap().append(0, [4, 5]).unwrap();
            writer.write([9]).unwrap();
            writer.finish().unwrap();
            assert_eq!(stored(open()), [7, 8, 9, 4, 5]);

            let mut appender = array.appender(0).unwrap().with_memory(memory);
            appender.write([6, 7]).unwrap();
            let mut writer =
                Array::open(open()).unwrap().writer(0, ..).unwrap().with_memory(memory);
            writer.write([1, 2, 3, 4, -5]).unwrap();
            writer.finish().unwrap();
            appender.finish().unwrap();
            assert_eq!(stored(open()), [1, 2, 3, 4, -5, 6, 7]);
        });
    }
}

#[test]
fn a_writer_notices_a_replaced_array() {
    for memory in [0, u64::MAX] {
        with_each_array(|array, open| {
            let mut writer = array.writer(0, ..).unwrap().with_memory(memory);
            writer.write([7, 8]).unwrap();
            let other = Array::builder(&[3], DataType::INT32).format(array.node().format());
            other.fill_value(5).overwrite(true).create(open()).unwrap();
            assert_eq!(writer.write([9]).unwrap_err().kind(), ErrorKind::Changed);
            assert_eq!(writer.finish().unwrap_err().kind(), ErrorKind::Usage);
            assert_eq!(array.appender(0).unwrap_err().kind(), ErrorKind::Changed);
            assert_eq!(stored(open()), [5, 5, 5]);
        });
    }
}

#[test]
fn a_failed_append_leaves_the_array_as_it_was_last_flushed() {
    for builder in layouts(0) {
        let bucket = Mock::default();
        let array = builder.create(bucket.client()).unwrap();
        let mut writer = array.appender(0).unwrap();
        writer.write([1, 2, 3]).unwrap();
        writer.flush().unwrap();
        bucket.before_each(|request, _| {
            match request.starts_with("put") && request.ends_with('2') {
                true => Err(store::Error::new(store::ErrorKind::Io, "", "the disk is full")),
                false => Ok(()),
            }
        });
        assert_eq!(writer.write([4; 30]).unwrap_err().kind(), ErrorKind::Store);
        assert_eq!(stored(bucket.client()), [1, 2, 3]);
        // The writer is still there, but has let go of the shape.
        let mut array = Array::open(bucket.client()).unwrap();
        array.append(0, [5]).unwrap();
        assert_eq!(array.read::<Vec<i32>>(..).unwrap(), [1, 2, 3, 5]);
        assert_eq!(bucket.state().values.get(&array.chunk_key(&[1])), None);
    }
}

#[test]
fn what_does_not_fit_is_refused_and_the_writer_goes_on() {
    let builder = Array::builder(&[3, 2], DataType::INT32);
    let array = builder.create(Location::new(MemoryStore::new())).unwrap();
    let regions = [Index::from(..).step(2).into(), Selection::points([[0, 0]]), (0..4).into()];
    for region in regions {
        assert_eq!(array.writer(0, region).unwrap_err().kind(), ErrorKind::Usage);
    }
    assert_eq!(array.appender(2).unwrap_err().kind(), ErrorKind::Usage);

    let mut writer = array.writer(0, 1..3).unwrap();
    assert_eq!(writer.write([1, 2, 3]).unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(writer.write([1; 6]).unwrap_err().kind(), ErrorKind::Usage);
    assert!(writer.write([1.0, 2.0]).is_err());
    writer.write([1, 2]).unwrap();
    assert_eq!(writer.finish().unwrap().read::<Vec<i32>>(..).unwrap(), [0, 0, 1, 2, 0, 0]);
}

#[cfg(feature = "derive")]
#[test]
fn records_that_lack_a_member_leave_it_as_it_is() {
    #[derive(zarrkit::Record)]
    struct Second {
        f1: u8,
    }
    let builder = Array::builder(&[3], <(u8, u8)>::data_type().unwrap());
    let array = builder.create(Location::new(MemoryStore::new())).unwrap();
    array.write(.., [(1_u8, 2_u8), (3, 4), (5, 6)]).unwrap();
    for mut writer in [array.writer(0, 1..).unwrap(), array.appender(0).unwrap()] {
        writer.write([Second { f1: 9 }]).unwrap();
    }
    let read: Vec<(u8, u8)> = Array::open(&array).unwrap().read(..).unwrap();
    assert_eq!(read, [(1, 2), (3, 9), (5, 6), (0, 9)]);
}

#[test]
fn an_async_writer_gives_the_same() {
    with_each_array(|array, open| {
        let appended = block_on(async {
            let array = AsyncArray::from(array);
            let mut writer = array.writer(0, 1..).await?;
            writer.write([8, 9]).await?;
            writer.finish().await?;
            let mut writer = array.appender(0).await?.with_memory(0);
            writer.write(vec![4; 9]).await?;
            writer.flush().await?;
            writer.write([5]).await?;
            assert_eq!(writer.position(), 13);
            writer.finish().await
        });
        assert_eq!(appended.unwrap().shape(), [13]);
        assert_eq!(stored(open()), [1, 8, 9, 4, 4, 4, 4, 4, 4, 4, 4, 4, 5]);
    });
}

#[test]
fn a_whole_edge_shard_that_is_too_large_for_a_condition_is_stored_without_one() {
    let bucket = Mock::default();
    let builder = Array::builder(&[3], DataType::INT32).chunks(&[2]).shards(&[10]);
    let array = builder.create(bucket.client()).unwrap();
    let limit = |request: &str, _: &mut _| match request == "put-if c/0" {
        true => Err(store::Error::new(store::ErrorKind::TooLarge, "c/0", "it is past the limit")),
        false => Ok(()),
    };
    bucket.before_each(limit);
    array.write(.., [1, 2, 3]).unwrap();
    assert_eq!(stored(bucket.client()), [1, 2, 3]);
    assert_eq!(array.write(1.., [0, 0]).unwrap_err().kind(), ErrorKind::TooLarge);

    bucket.before_each(|_, _| Ok(()));
    array.clone().append(0, [4]).unwrap();
    bucket.before_each(limit);
    assert_eq!(array.write(.., [5, 6, 7]).unwrap_err().kind(), ErrorKind::TooLarge);
    assert_eq!(stored(bucket.client()), [1, 2, 3, 4]);
}
