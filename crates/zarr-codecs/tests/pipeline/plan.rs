//! Reading part of a chunk from part of its bytes.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use zarr_codecs::{Coalescing, Indices, Pipeline, Scratch, Target, Window};
use zarr_dtype::DataType;
use zarr_fill::FillValue;

use crate::harness::{encode, v3};

const SHAPE: [u64; 2] = [12, 16];

fn shard(shape: [u64; 2], end: &str, codecs: Value) -> Value {
    let index =
        json!([{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}]);
    json!({"name": "sharding_indexed", "configuration": {
        "chunk_shape": shape, "codecs": codecs, "index_codecs": index, "index_location": end,
    }})
}

/// Each element is its position, except in the first four rows, which hold the fill value.
fn element(row: u64, column: u64) -> u8 {
    if row < 4 { 0 } else { (row * SHAPE[1] + column) as u8 }
}

/// The elements in a box, and the ranges that were asked for to get them.
fn read(codecs: Value, [rows, columns]: [Range<u64>; 2], gap: u64) -> (Vec<u8>, Vec<Range<u64>>) {
    let pipeline: Pipeline = v3(FillValue::zero(&DataType::UINT8), &SHAPE, codecs).unwrap();
    let all: Vec<u8> =
        (0..SHAPE[0] * SHAPE[1]).map(|n| element(n / SHAPE[1], n % SHAPE[1])).collect();
    let stored = encode(&pipeline, &all).unwrap();

    let window = Window::new(&SHAPE, [rows, columns].map(Indices::range)).unwrap();
    let (mut memory, mut asked) = (vec![0xAA; window.element_count() as usize], Vec::new());
    let target = Target::from_bytes(window, &mut memory, &DataType::UINT8).unwrap();
    let coalescing = Coalescing::new(gap, 1 << 20);
    let mut waiting = pipeline.plan(stored.len() as u64, target, coalescing).unwrap();
    while let Some(request) = waiting.pop() {
        let range = request.range();
        let bytes = &stored[range.start as usize..range.end as usize];
        waiting.extend(request.answer(bytes, &mut Scratch::default()).unwrap());
        asked.push(range);
    }
    drop(waiting);
    (memory, asked)
}

#[test]
fn a_shard_costs_its_index_and_the_chunks_that_are_wanted() {
    // After the index come eight stored chunks, each of 16 bytes and a checksum.
    let codecs = json!([shard([4, 4], "start", json!([{"name": "bytes"}, {"name": "crc32c"}]))]);
    let index = 0..12 * 16 + 4;
    let chunks = |some: Range<u64>| index.end + 20 * some.start..index.end + 20 * some.end;
    let asked = |window, gap| read(codecs.clone(), window, gap).1;

    assert_eq!(asked([0..4, 0..16], 0), std::slice::from_ref(&index));
    assert_eq!(asked([5..6, 5..11], 0), [index.clone(), chunks(1..3)]);
    assert_eq!(asked([4..12, 0..1], 0), [index.clone(), chunks(4..5), chunks(0..1)]);
    assert_eq!(asked([4..12, 0..1], 60), [index.clone(), chunks(0..5)]);
}

#[test]
fn an_uncompressed_chunk_costs_the_span_that_is_wanted() {
    let asked = read(json!([{"name": "bytes"}]), [5..7, 2..4], 0).1;
    assert_eq!(asked, std::slice::from_ref(&(82..100)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_plan_gives_the_elements_that_were_stored(
        layout in 0..5_usize, top in 0..12_u64, left in 0..16_u64, height in 1..13_u64, width in 1..17_u64, gap in 0..40_u64,
    ) {
        let (bytes, crc) = (json!({"name": "bytes"}), json!({"name": "crc32c"}));
        let turn = json!({"name": "transpose", "configuration": {"order": [1, 0]}});
        let layouts = [
            json!([turn, bytes]),
            json!([shard([3, 4], "end", json!([turn, bytes]))]),
            json!([turn, shard([8, 2], "start", json!([bytes, crc]))]),
            json!([shard([6, 8], "end", json!([shard([2, 4], "start", json!([bytes]))]))]),
            json!([shard([4, 4], "end", json!([bytes])), crc]),
        ];
        let (rows, columns) = (top..SHAPE[0].min(top + height), left..SHAPE[1].min(left + width));
        let expected: Vec<u8> =
            rows.clone().flat_map(|row| columns.clone().map(move |column| element(row, column))).collect();
        prop_assert_eq!(read(layouts[layout].clone(), [rows, columns], gap).0, expected);
    }
}

#[test]
fn a_shard_of_very_many_inner_chunks_is_planned_a_part_at_a_time() {
    let shape = [3, 101, 2 * 67];
    let mut codec = shard([1, 1], "end", json!([{"name": "bytes"}]));
    codec["configuration"]["chunk_shape"] = json!([1, 1, 2]);
    let pipeline = v3(FillValue::zero(&DataType::UINT8), &shape, json!([codec])).unwrap();
    // Some inner chunks hold only the fill value.
    let element = |at: u64| if at % 100 < 10 { 0 } else { (at % 251) as u8 };
    let all: Vec<u8> = (0..shape.iter().product()).map(element).collect();
    let stored = encode(&pipeline, &all).unwrap();
    assert!(crate::harness::decode(&pipeline, &stored).unwrap() == all);

    let falling = Indices::Run { first: 100, step: -1, count: 99 };
    let axes = [Indices::List(vec![2, 0]), falling, Indices::range(1..133)];
    let rows =
        [2, 0].into_iter().flat_map(|layer| (2..101).rev().map(move |row| layer * 101 + row));
    let expected = rows.flat_map(|row| (1..133).map(move |column| element(row * 134 + column)));
    let window = Window::new(&shape, axes).unwrap();
    let mut memory = vec![0xAA; window.element_count() as usize];
    let target = Target::from_bytes(window, &mut memory, &DataType::UINT8).unwrap();
    // Each inner chunk is then a request.
    let mut waiting = pipeline.plan(stored.len() as u64, target, Coalescing::new(0, 0)).unwrap();
    while let Some(request) = waiting.pop() {
        let bytes = &stored[request.range().start as usize..request.range().end as usize];
        waiting.extend(request.answer(bytes, &mut Scratch::default()).unwrap());
        assert!(waiting.len() < 4200, "{} requests wait", waiting.len());
    }
    drop(waiting);
    assert!(memory.into_iter().eq(expected));
}
