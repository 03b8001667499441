//! Codecs on one chunk. Errors are their messages.

use serde_json::{Value, json};
use zarr_codecs::{
    ChunkSpec, ElementsRef, Pipeline, Registry, Scratch, Source, Target, V2Chain, Window,
};
use zarr_dtype::StoredType;
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Report};

pub(crate) type Outcome<T> = Result<T, String>;

pub(crate) fn v2(stored: &StoredType, count: usize, filters: &[Value]) -> Outcome<Pipeline> {
    let filters: Vec<Json> = filters.iter().map(Json::from).collect();
    let (chain, report) = (V2Chain::new(stored, None, &filters), &mut Report::default());
    Pipeline::from_v2(&chain, &[count as u64], &Registry::default(), &Limits::default(), report)
        .map_err(|error| error.to_string())
}

pub(crate) fn v3(fill: FillValue, shape: &[u64], codecs: Value) -> Outcome<Pipeline> {
    let (chunk, report) = (ChunkSpec::new(shape, fill), &mut Report::default());
    Pipeline::from_v3(&codecs.into(), chunk, &Registry::default(), &Limits::default(), report)
        .map_err(|error| error.to_string())
}

/// One codec, and then `bytes` in the machine's order.
pub(crate) fn before_bytes(name: &str, settings: &Value) -> Value {
    let endian = if cfg!(target_endian = "big") { "big" } else { "little" };
    json!([{"name": name, "configuration": settings}, {"name": "bytes", "configuration": {"endian": endian}}])
}

pub(crate) fn scalar(data_type: &str, value: &Value) -> FillValue {
    FillValue::from_scalar(&value.into(), &data_type.parse().unwrap(), &mut Report::default())
        .unwrap()
}

pub(crate) fn encode(pipeline: &Pipeline, memory: &[u8]) -> Outcome<Vec<u8>> {
    let chunk = pipeline.chunk();
    let elements = ElementsRef::from_bytes(memory, chunk.data_type()).unwrap();
    let source = Source::new(Window::all(chunk.shape()).unwrap(), elements).unwrap();
    pipeline
        .encode(None, &source, &mut Scratch::default(), |stored| stored.unwrap().to_vec())
        .map_err(|error| error.to_string())
}

pub(crate) fn decode(pipeline: &Pipeline, stored: &[u8]) -> Outcome<Vec<u8>> {
    let chunk = pipeline.chunk();
    let mut memory = vec![0xAA; chunk.element_count() as usize * chunk.data_type().size().unwrap()];
    let window = Window::all(chunk.shape()).unwrap();
    let target = Target::from_bytes(window, &mut memory, chunk.data_type()).unwrap();
    pipeline.decode(stored, target, &mut Scratch::default()).map_err(|error| error.to_string())?;
    Ok(memory)
}

#[track_caller]
pub(crate) fn assert_fails<T>(outcome: Outcome<T>, words: &str) {
    let message = outcome.err().unwrap_or_else(|| panic!("no error with {words:?}"));
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
