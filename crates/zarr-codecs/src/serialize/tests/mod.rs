//! Streams in hexadecimal come from zarr-python 2.18.7, numcodecs and zfpy 1.0.1. Others are worked
//! out from the specifications.

mod extensions;
#[cfg(all(feature = "pcodec", feature = "zfp"))]
mod numbers;
mod objects;

use serde_json::Value;
use zarr_dtype::{DataType, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Extension, Json, Limits, Report, Result};

use crate::{
    ChunkSpec, CodecError, Elements, Pipeline, Registry, Scratch, Source, Target, V2Chain,
};

fn v3(codecs: Value, data_type: DataType, shape: &[u64]) -> Result<Pipeline> {
    bind(codecs, ChunkSpec::new(shape, FillValue::zero(&data_type)), &Registry::default())
}

fn bind(codecs: Value, chunk: ChunkSpec, registry: &Registry) -> Result<Pipeline> {
    Pipeline::from_v3(&codecs.into(), chunk, registry, &Limits::default(), &mut Report::default())
}

fn v2(codecs: Value, dtype: &str, order: char, shape: &[u64]) -> Result<Pipeline> {
    let (limits, report) = (Limits::default(), &mut Report::default());
    let codecs = Json::from(codecs).items()?;
    let stored = StoredType::from_v2(&Value::from(dtype).into(), &limits, report)?;
    let stored = stored.with_object_codec(&Extension::from_v2(&codecs[0])?, &limits, report)?;
    let chain = V2Chain::new(&stored, None, &codecs).with_fortran_order(order == 'F');
    Pipeline::from_v2(&chain, shape, &Registry::default(), &limits, report)
}

fn decode(pipeline: &Pipeline, stored: &[u8]) -> Result<Vec<Vec<u8>>, CodecError> {
    let spec = pipeline.chunk();
    let mut chunk = Elements::zeroed(spec.data_type(), spec.element_count())?;
    pipeline.decode(stored, Target::whole(&mut chunk, spec)?, &mut Scratch::default())?;
    Ok(chunk.view().iter().map(<[u8]>::to_vec).collect())
}

fn encode(pipeline: &Pipeline, elements: &[Vec<u8>]) -> Result<Vec<u8>, CodecError> {
    let mut chunk = Elements::new(pipeline.chunk().data_type());
    elements.iter().try_for_each(|element| chunk.push(element))?;
    let source = Source::whole(chunk.view(), pipeline.chunk())?;
    pipeline.encode(None, &source, &mut Scratch::default(), |stored| stored.unwrap().to_vec())
}

#[track_caller]
fn both_ways(pipeline: &Pipeline, elements: &[Vec<u8>], stored: &[u8]) {
    assert_eq!(decode(pipeline, stored).unwrap(), elements);
    assert_eq!(encode(pipeline, elements).unwrap(), stored);
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, impl std::fmt::Display>, words: &str) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(message.contains(words), "{message}");
}

/// A stream that is cut is refused, unless it lost only padding. No flipped bit makes a panic.
#[track_caller]
fn survives_damage(pipeline: &Pipeline, stored: &[u8]) {
    let sound = decode(pipeline, stored).unwrap();
    for length in 0..stored.len() {
        if let Ok(elements) = decode(pipeline, &stored[..length]) {
            assert!(elements == sound && stored.len() - length < 8, "cut to {length}");
        }
    }
    assert!(decode(pipeline, &[stored, &[1; 8]].concat()).is_err());
    for bit in 0..stored.len() * 8 {
        let mut damaged = stored.to_vec();
        damaged[bit / 8] ^= 1 << (bit % 8);
        drop(decode(pipeline, &damaged));
    }
}

fn hex(text: &str) -> Vec<u8> {
    (0..text.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
        .collect()
}

fn each<T: bytemuck::Pod>(values: impl IntoIterator<Item = T>) -> Vec<Vec<u8>> {
    values.into_iter().map(|value| bytemuck::bytes_of(&value).to_vec()).collect()
}
