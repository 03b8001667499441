//! Random reads, writes and resizes on every kind of layout, against an array in plain memory.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Mutex;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config as Runs, RngSeed};
use serde_json::{Value, json};
use zarrkit::{Array, ArrayBuilder, ByteOrder, Compressor, DataType, Element, Error, Format};
use zarrkit::{Index, Location, MemoryStore, Selection, Shuffle};

use crate::mock::Mock;

const FILL: u32 = 7;
pub(crate) const LAYOUTS: usize = 11;

/// An array with chunks of `chunks`, which may be grouped by `counts` along each axis.
pub(crate) fn layout(
    number: usize,
    builder: ArrayBuilder,
    chunks: &[u64],
    counts: &[u64],
) -> ArrayBuilder {
    let shards: Vec<u64> = chunks.iter().zip(counts).map(|(side, count)| side * count).collect();
    let runs = |axis: usize| [(chunks[axis], 1), (shards[axis], 2), (2 * chunks[axis], 9)];
    let (plain, rectilinear) = (builder.compressor(Compressor::NONE), (0..chunks.len()).map(runs));
    let chunked = plain.clone().chunks(chunks);
    match number {
        0 => chunked,
        1 => chunked.compressor(Compressor::zstd(1)).byte_order(ByteOrder::Big),
        2 => chunked.fortran_order(true).byte_order(ByteOrder::Big),
        3 => chunked.shards(&shards),
        4 => chunked.shards(&shards).fortran_order(true).compressor(Compressor::gzip(1)),
        5 => chunked.format(Format::V2).compressor(Compressor::blosc("lz4", 5, Shuffle::Byte)),
        6 => chunked.format(Format::V2).fortran_order(true),
        7 => chunked.format(Format::Draft),
        8 => chunked.format(Format::Draft).shards(&shards),
        9 => plain.rectilinear(rectilinear),
        _ => chunked.rectilinear(rectilinear),
    }
}

/// Shards within transposed, checksummed shards, with their indexes at opposite ends.
pub(crate) fn nested(chunks: &[u64], counts: &[u64], serializer: Value) -> (Vec<u64>, Vec<Value>) {
    let shard = |shape: &[u64], end: &str, codecs: Value| {
        let index = json!([{"name": "bytes", "configuration": {"endian": "big"}}]);
        json!({"name": "sharding_indexed", "configuration": {
            "chunk_shape": shape, "codecs": codecs, "index_codecs": index, "index_location": end,
        }})
    };
    let middle: Vec<u64> = chunks.iter().zip(counts).map(|(side, count)| side * count).collect();
    let order: Vec<usize> = (0..chunks.len()).rev().collect();
    let reversed: Vec<u64> = chunks.iter().rev().copied().collect();
    let inner = json!([
        {"name": "transpose", "configuration": {"order": order}},
        shard(&reversed, "start", json!([serializer, {"name": "crc32c"}])),
    ]);
    (middle.iter().map(|side| 2 * side).collect(), vec![shard(&middle, "end", inner)])
}

/// Each step takes what it needs from a supply of random numbers.
struct Dice(std::vec::IntoIter<u32>);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        u64::from(self.0.next().unwrap_or(0)) % limit
    }

    /// One axis of a selection, and the indices that it stands for.
    fn index(&mut self, length: u64) -> (Index, Vec<u64>) {
        let kind = if length == 0 { 0 } else { self.below(6) };
        let (a, b) = (self.below(length + 1), self.below(length + 1));
        let (low, high, step) = (a.min(b), a.max(b), self.below(3) + 1);
        match kind {
            0 | 1 => ((..).into(), (0..length).collect()),
            2 => {
                let indices = (low..high).step_by(step as usize).collect();
                (Index::from(low..high).step(step as i64), indices)
            }
            3 => {
                let indices = (0..length).rev().step_by(step as usize).collect();
                (Index::from(..).step(-(step as i64)), indices)
            }
            4 => ((a % length).into(), vec![a % length]),
            _ => {
                let list: Vec<u64> = (0..self.below(5)).map(|_| self.below(length)).collect();
                (list.clone().into(), list)
            }
        }
    }

    /// A selection, and the coordinates that it stands for, in order.
    fn selection(&mut self, shape: &[u64]) -> (Selection, Vec<Vec<u64>>) {
        if !shape.is_empty() && !shape.contains(&0) && self.below(5) == 0 {
            let points: Vec<Vec<u64>> = (0..self.below(9))
                .map(|_| shape.iter().map(|&length| self.below(length)).collect())
                .collect();
            return (Selection::points(&points), points);
        }
        let (indexes, axes): (Vec<_>, Vec<_>) = shape.iter().map(|&n| self.index(n)).unzip();
        (indexes.into_iter().collect(), product(axes))
    }
}

fn product(axes: impl IntoIterator<Item: IntoIterator<Item = u64> + Clone>) -> Vec<Vec<u64>> {
    axes.into_iter().fold(vec![Vec::new()], |points, axis| {
        let longer = |point: Vec<u64>| {
            axis.clone().into_iter().map(move |index| [&point[..], &[index]].concat())
        };
        points.into_iter().flat_map(longer).collect()
    })
}

/// Takes `array` and a map from coordinates to values through the same random steps.
fn follow<T: Element + Clone + Debug + PartialEq>(
    mut array: Array,
    element: impl Fn(u32) -> T,
    mut dice: Dice,
) {
    let mut model: HashMap<Vec<u64>, u32> = HashMap::new();
    let expected = |model: &HashMap<_, u32>, points: &[Vec<u64>]| -> Vec<T> {
        points.iter().map(|point| element(*model.get(point).unwrap_or(&FILL))).collect()
    };
    for step in 1..=6 {
        if dice.below(6) == 0 {
            let shape: Vec<u64> = array.shape().iter().map(|_| dice.below(10)).collect();
            array.resize(&shape).unwrap();
            model.retain(|point, _| point.iter().zip(&shape).all(|(index, end)| index < end));
        } else {
            let (selection, points) = dice.selection(array.shape());
            let erases = dice.below(4) == 0;
            let numbers = (1000 * step..).map(|number| if erases { FILL } else { number });
            let values: Vec<T> = numbers.clone().take(points.len()).map(&element).collect();
            array.write(selection, &values[..]).unwrap();
            model.extend(points.into_iter().zip(numbers));
        }
        let (selection, points) = dice.selection(array.shape());
        assert_eq!(array.read::<Vec<T>>(&selection).unwrap(), expected(&model, &points));
        let slabs = array.read_slabs(&selection).unwrap();
        let streamed: Vec<T> = slabs.flat_map(|slab| slab.unwrap().to_vec().unwrap()).collect();
        assert_eq!(streamed, expected(&model, &points));
    }

    let array = Array::open(array.node().location()).unwrap();
    let everything = product(array.shape().iter().map(|&length| 0..length));
    assert_eq!(array.read::<Vec<T>>(..).unwrap(), expected(&model, &everything));

    let visited = Mutex::new(Vec::new());
    let visit = |block: zarrkit::Block<'_>| {
        let points = product(block.extent().iter().cloned());
        assert_eq!(points.len(), block.elements().len());
        visited.lock().unwrap().extend(points);
        Ok::<_, Error>(())
    };
    array.for_each_block(visit).unwrap();
    let mut visited = visited.into_inner().unwrap();
    visited.sort();
    assert_eq!(visited, everything);
}

fn text(number: u32) -> String {
    format!("{number}{}", "é".repeat(number as usize % 3))
}

proptest! {
    #![proptest_config(Runs { cases: 600, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Runs::default() })]

    #[test]
    fn an_array_behaves_like_memory(
        axes in vec((0..10_u64, 1..5_u64, 1..4_u64), 0..4),
        number in 0..=LAYOUTS,
        is_text: bool,
        is_remote: bool,
        supply in vec(any::<u32>(), 400),
    ) {
        let (shape, (chunks, counts)): (Vec<_>, (Vec<_>, Vec<_>)) =
            axes.into_iter().map(|(length, side, count)| (length, (side, count))).unzip();
        let (builder, serializer) = match is_text {
            true => (Array::builder(&shape, DataType::STRING).fill_value(text(FILL)), json!({"name": "vlen-utf8"})),
            false => (
                Array::builder(&shape, DataType::UINT32).fill_value(FILL),
                json!({"name": "bytes", "configuration": {"endian": "little"}}),
            ),
        };
        let builder = match number {
            LAYOUTS => {
                let (shards, codecs) = nested(&chunks, &counts, serializer);
                builder.chunks(&shards).codecs(codecs)
            }
            _ => layout(number, builder, &chunks, &counts),
        };
        let root = if is_remote { Mock::default().client() } else { Location::new(MemoryStore::new()) };
        let array = builder.create(root).unwrap();
        let dice = Dice(supply.into_iter());
        if is_text { follow(array, text, dice) } else { follow(array, |number| number, dice) }
    }
}

/// Large enough to be shared between threads, read in slabs and transposed in tiles.
#[test]
fn large_arrays_come_back_from_every_layout() {
    let (shape, folder) = ([5, 300, 290], tempfile::tempdir().unwrap());
    let values: Vec<u32> =
        (0..5 * 300 * 290).map(|n: u32| n.wrapping_mul(2_654_435_761) >> 20).collect();
    let window: Vec<u32> = product([1..5, 17..299, 3..280])
        .iter()
        .map(|at| values[((at[0] * 300 + at[1]) * 290 + at[2]) as usize])
        .collect();
    for number in 0..LAYOUTS {
        let builder = Array::builder(&shape, DataType::UINT32);
        let builder = layout(number, builder, &[4, 150, 128], &[1, 2, 2]);
        let array = builder.create(folder.path().join(number.to_string())).unwrap();
        array.write(.., &values[..]).unwrap();
        assert!(array.read::<Vec<u32>>(..).unwrap() == values, "layout {number}");
        let part: Vec<u32> = array.read([1..5, 17..299, 3..280]).unwrap();
        assert!(part == window, "layout {number}");
    }
}
