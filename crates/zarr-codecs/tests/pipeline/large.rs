//! Chunks that are large enough to be encoded row by row, and decompressed slab by slab.

use std::io::Read;
use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;

use serde_json::{Value, json};
use zarr_codecs::{BytesToBytes, ChunkSpec, CodecError, Indices, Output, Pipeline, Registry};
use zarr_codecs::{ElementsRef, Scratch, Source, Stage, Target, Window};
use zarr_dtype::DataType;
use zarr_fill::FillValue;
use zarr_json::{Limits, Report};

use crate::harness::{Outcome, assert_fails, encode};

/// Neither the rows nor the layers are a whole number of slabs.
const SHAPE: [u64; 3] = [3, 701, 1001];
const NATIVE: &str = if cfg!(target_endian = "big") { "big" } else { "little" };

/// Each element is its own position, rounded down so that it compresses quickly.
fn value_at(position: u64) -> u32 {
    position as u32 / 7 + 1
}

static CHUNK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..SHAPE.iter().product()).flat_map(|position| value_at(position).to_ne_bytes()).collect()
});

/// Stores bytes as they are, and reads them in order without a look at their length.
#[derive(Debug)]
struct Trusting;

impl BytesToBytes for Trusting {
    fn encode(&self, input: &[u8], output: &mut Output, _: &mut Scratch) -> Result<(), CodecError> {
        output.extend(input)
    }

    fn decode(&self, _: &[u8], _: &mut Output, _: &mut Scratch) -> Result<(), CodecError> {
        Err(CodecError::unsupported("it was decoded whole"))
    }

    fn reader<'a>(&self, input: &'a [u8], _: u64, _: &mut Scratch) -> Option<Box<dyn Read + 'a>> {
        Some(Box::new(input))
    }
}

fn bind(endian: &str, codec: Value) -> Pipeline {
    bind_all(json!([{"name": "bytes", "configuration": {"endian": endian}}, codec]))
}

fn bind_all(codecs: Value) -> Pipeline {
    let codecs = codecs.into();
    let registry = Registry::default()
        .with_v3("trusting", |setup| Ok(Stage::bytes_to_bytes(Trusting, setup.bytes()?)));
    let chunk = ChunkSpec::new(&SHAPE, FillValue::zero(&DataType::UINT32));
    Pipeline::from_v3(&codecs, chunk, &registry, &Limits::default(), &mut Report::default())
        .unwrap()
}

fn read(pipeline: &Pipeline, stored: &[u8], window: Window) -> Outcome<Vec<u32>> {
    let mut values = vec![0; window.element_count() as usize];
    let memory = bytemuck::cast_slice_mut(&mut values);
    let target = Target::from_bytes(window, memory, &DataType::UINT32).unwrap();
    pipeline.decode(stored, target, &mut Scratch::default()).map_err(|error| error.to_string())?;
    Ok(values)
}

fn first_element() -> Window {
    Window::points(&SHAPE, [[0, 0, 0]]).unwrap()
}

fn check_windows(pipeline: &Pipeline) {
    let stored = encode(pipeline, &CHUNK).unwrap();
    let position = |[layer, row, column]: [u64; 3]| (layer * SHAPE[1] + row) * SHAPE[2] + column;

    let falling = Indices::Run { first: 700, step: -50, count: 15 };
    let axes = [Indices::List(vec![2, 0]), falling, Indices::range(990..1001)];
    let rows = |layer| (0..15).map(move |row| (layer, 700 - 50 * row));
    let expected = [2, 0].into_iter().flat_map(rows).flat_map(|(layer, row)| {
        (990..1001).map(move |column| value_at(position([layer, row, column])))
    });
    let found = read(pipeline, &stored, Window::new(&SHAPE, axes).unwrap()).unwrap();
    assert_eq!(found, expected.collect::<Vec<_>>());

    let points = [[2, 700, 1000], [0, 0, 0], [1, 64, 500], [1, 65, 0], [0, 0, 0]];
    let found = read(pipeline, &stored, Window::points(&SHAPE, points).unwrap()).unwrap();
    assert_eq!(found, points.map(position).map(value_at));
}

/// The boxes that a visit lends, once their elements are seen to make up the chunk.
fn visited_boxes(pipeline: &Pipeline) -> Vec<Vec<Range<u64>>> {
    let (mut boxes, mut bytes) = (Vec::new(), Vec::new());
    let stored = encode(pipeline, &CHUNK).unwrap();
    let flow = pipeline.visit(&stored, &mut Scratch::default(), |extent, elements| {
        let corner = extent.iter().zip(SHAPE).fold(0, |at, (range, side)| at * side + range.start);
        let count: u64 = extent.iter().map(|range| range.end - range.start).product();
        assert_eq!((4 * corner, count), (bytes.len() as u64, elements.len() as u64));
        boxes.push(extent.to_vec());
        bytes.extend_from_slice(elements.bytes());
        ControlFlow::<()>::Continue(())
    });
    assert!(flow.unwrap().is_continue() && bytes == *CHUNK);
    boxes
}

#[test]
fn a_codec_that_reads_in_order_serves_any_window_in_either_byte_order() {
    for endian in ["little", "big"] {
        check_windows(&bind(endian, json!({"name": "trusting"})));
    }
}

#[test]
fn a_visit_lends_slabs_until_it_is_told_to_stop() {
    let pipeline = bind(NATIVE, json!({"name": "trusting"}));
    let boxes = visited_boxes(&pipeline);
    assert_eq!([&boxes[0], &boxes[10]], [&[0..1, 0..65, 0..1001], &[0..1, 650..701, 0..1001]]);

    let stop = |extent: &[Range<u64>], _: zarr_codecs::ElementsRef| match extent[0].start {
        0 => ControlFlow::Continue(()),
        layer => ControlFlow::Break(layer),
    };
    assert_eq!(pipeline.visit(&CHUNK, &mut Scratch::default(), stop), Ok(ControlFlow::Break(1)));
}

#[test]
fn a_stream_of_the_wrong_length_is_refused_however_little_of_it_is_wanted() {
    let pipeline = bind(NATIVE, json!({"name": "trusting"}));
    for stored in [&CHUNK[..CHUNK.len() - 1], &[&CHUNK[..], &[0]].concat()] {
        assert_fails(read(&pipeline, stored, first_element()), "codec trusting: expected 8420412");
    }
}

#[test]
fn a_chunk_that_needs_no_encoding_is_stored_from_its_rows_in_any_order() {
    let plain = |endian| bind_all(json!([{"name": "bytes", "configuration": {"endian": endian}}]));
    let parts = |endian, layers: &[u64], buffer: &[u8]| {
        let axes = [Indices::List(layers.into()), Indices::range(0..701), Indices::range(0..1001)];
        let elements = ElementsRef::from_bytes(buffer, &DataType::UINT32).unwrap();
        let source = Source::new(Window::new(&SHAPE, axes).unwrap(), elements).unwrap();
        plain(endian).as_stored(&source).map(|parts| parts.concat())
    };
    let layers: Vec<_> = CHUNK.chunks(CHUNK.len() / 3).collect();
    let expected = [layers[1], layers[2], layers[0]].concat();
    assert!(parts(NATIVE, &[2, 0, 1], &CHUNK) == Some(expected));

    let foreign = if NATIVE == "big" { "little" } else { "big" };
    assert!(parts(foreign, &[2, 0, 1], &CHUNK).is_none());
    assert!(parts(NATIVE, &[2, 0, 0], &CHUNK).is_none(), "one layer is not given");
    assert!(parts(NATIVE, &[2, 0, 1], &vec![0; CHUNK.len()]).is_none(), "it is only fill");
}

#[cfg(feature = "zstd")]
mod zstd {
    use zarr_codecs::buffer::regular_grid;

    use super::*;

    fn zstd(checksum: bool) -> Pipeline {
        bind(NATIVE, json!({"name": "zstd", "configuration": {"level": 1, "checksum": checksum}}))
    }

    #[test]
    fn a_frame_is_read_in_order_unless_a_checksum_must_come_first() {
        check_windows(&zstd(false));
        assert_eq!(visited_boxes(&zstd(false)).len(), 33);
        assert_eq!(visited_boxes(&zstd(true)).len(), 1);
    }

    /// What is stored of `buffer`, whose rows are each one element longer than the chunk's.
    fn encode_from_wider(pipeline: &Pipeline, buffer: &[u32]) -> Option<Vec<u8>> {
        let wider = [SHAPE[0], SHAPE[1], SHAPE[2] + 1];
        let elements = ElementsRef::from_bytes(bytemuck::cast_slice(buffer), &DataType::UINT32);
        let whole = Source::new(Window::all(&wider).unwrap(), elements.unwrap()).unwrap();
        let (_, source) = whole.split(regular_grid(&SHAPE)).next().unwrap();
        pipeline.encode_to_vec(None, &source, false, &mut Scratch::default()).unwrap()
    }

    #[test]
    fn a_chunk_that_is_gathered_is_one_frame_of_its_values_however_well_it_shrinks() {
        let row = SHAPE[2] as usize + 1;
        let count = (SHAPE[0] * SHAPE[1]) as usize * row;
        let runs = |at: usize| at as u32 / 5000;
        let noise = |at: usize| (at as u32).wrapping_mul(0x9E37_79B9);
        let values: [&dyn Fn(usize) -> u32; 4] = [
            &runs,
            &noise,
            &|at| if (count / 3..count / 3 * 2).contains(&at) { runs(at) } else { noise(at) },
            &|at| u32::from(at == count - 2),
        ];
        for (value, checksum) in values.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            let buffer: Vec<_> = (0..count).map(value).collect();
            let stored = encode_from_wider(&zstd(checksum), &buffer).unwrap();
            let expected: Vec<_> =
                buffer.chunks(row).flat_map(|it| &it[..row - 1]).copied().collect();
            assert!(
                read(&zstd(checksum), &stored, Window::all(&SHAPE).unwrap()).unwrap() == expected
            );
            // One frame that states its size, and has a checksum if it is to.
            assert_eq!(stored[4] & 0b1100_0100, 0b1000_0000 | u8::from(checksum) << 2);
            assert_eq!(stored[6..10], (CHUNK.len() as u32).to_le_bytes());
        }
        let outside: Vec<_> = (0..count).map(|at| u32::from(at % row == row - 1)).collect();
        assert_eq!(encode_from_wider(&zstd(false), &outside), None);
    }

    #[test]
    fn damage_after_the_wanted_part_of_a_frame_is_found() {
        let pipeline = zstd(false);
        let mut stored = encode(&pipeline, &CHUNK).unwrap();
        assert_fails(read(&pipeline, &stored[..stored.len() - 1], first_element()), "cut short");
        assert_fails(read(&pipeline, &[&stored[..], &[0; 9]].concat(), first_element()), "stray");
        // No stream of sequences ends in a zero.
        *stored.last_mut().unwrap() = 0;
        assert_fails(read(&pipeline, &stored, first_element()), "cannot be decoded");
    }
}
