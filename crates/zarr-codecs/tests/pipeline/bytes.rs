//! The `bytes` codec.

use serde_json::json;
use zarr_codecs::{Coalescing, CodecError, ElementsRef, Pipeline, Scratch, Source, Target, Window};
use zarr_fill::FillValue;

use crate::harness::{decode, encode, v3};

const BYTES: usize = 16 * 37;

fn pipeline(data_type: &str, is_native: bool) -> Pipeline {
    let fill = FillValue::zero(&data_type.parse().unwrap());
    let count = BYTES / fill.bytes().len();
    let endian = if is_native == cfg!(target_endian = "big") { "big" } else { "little" };
    let codecs = json!([{"name": "bytes", "configuration": {"endian": endian}}]);
    v3(fill, &[count as u64], codecs).unwrap()
}

#[test]
fn each_scalar_part_or_code_point_is_swapped_at_any_alignment() {
    let memory: Vec<u8> = (0..BYTES + 8).map(|n| (n * 7) as u8).collect();
    let units = [("int16", 2), ("f4", 4), ("i8", 8), ("c8", 4), ("c16", 8), ("U2", 4), ("r32", 1)];
    for (data_type, unit) in units {
        let pipeline = pipeline(data_type, false);
        for input in (0..8).map(|offset| &memory[offset..][..BYTES]) {
            let swapped: Vec<u8> =
                input.chunks(unit).flat_map(|unit| unit.iter().rev()).copied().collect();
            assert_eq!(decode(&pipeline, input).unwrap(), swapped, "{data_type}");
            assert_eq!(encode(&pipeline, input).unwrap(), swapped, "{data_type}");
        }
    }
}

#[test]
fn nothing_is_copied_in_native_order() {
    let (pipeline, scratch) = (pipeline("int32", true), &mut Scratch::default());
    let (data_type, window) =
        (pipeline.chunk().data_type(), Window::all(pipeline.chunk().shape()).unwrap());
    let mut memory = [1; BYTES];
    let place = memory.as_ptr_range();

    let source = Source::new(window.clone(), ElementsRef::from_bytes(&memory, data_type).unwrap());
    let lent =
        pipeline.encode(None, &source.unwrap(), scratch, |bytes| bytes.unwrap().as_ptr_range());
    assert_eq!(lent.unwrap(), place);

    let target = Target::from_bytes(window, &mut memory, data_type).unwrap();
    let mut requests = pipeline.plan(BYTES as u64, target, Coalescing::new(0, 0)).unwrap();
    let mut filled = None;
    let read = |buffer: &mut [u8]| {
        filled = Some(buffer.as_ptr_range());
        Ok::<_, CodecError>(())
    };
    requests.remove(0).answer_with(scratch, read).unwrap();
    assert_eq!(filled, Some(place));
}
