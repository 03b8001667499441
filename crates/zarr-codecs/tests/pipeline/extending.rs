//! A codec from outside the crate.

use serde_json::{Value, json};
use zarr_codecs::{BytesToBytes, ChunkSpec, CodecError, Output, Pipeline, Registry, Scratch};
use zarr_codecs::{Setup, Stage};
use zarr_dtype::DataType;
use zarr_fill::FillValue;
use zarr_json::{Limits, Report};

use crate::harness::{Outcome, assert_fails, decode, encode};

#[derive(Debug)]
struct Xor(u8);

impl Xor {
    fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
        let mask = setup.integer("mask", 0..=u8::MAX)?.unwrap_or(u8::MAX);
        Ok(Stage::bytes_to_bytes(Self(mask), setup.bytes()?))
    }
}

impl BytesToBytes for Xor {
    fn encode(&self, input: &[u8], output: &mut Output, _: &mut Scratch) -> Result<(), CodecError> {
        input.iter().try_for_each(|byte| output.extend(&[byte ^ self.0]))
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

fn bind(registry: &Registry, settings: Value) -> Outcome<Pipeline> {
    let codecs = json!([{"name": "bytes"}, {"name": "example.xor", "configuration": settings}]);
    let chunk = ChunkSpec::new(&[3], FillValue::zero(&DataType::UINT8));
    Pipeline::from_v3(&codecs.into(), chunk, registry, &Limits::default(), &mut Report::default())
        .map_err(|error| error.to_string())
}

#[test]
fn a_registered_codec_is_run_and_checked_like_the_others() {
    let registry = Registry::default().with_v3("example.xor", Xor::build);
    let pipeline = bind(&registry, json!({"mask": 1})).unwrap();
    assert_eq!(encode(&pipeline, &[1, 2, 3]).unwrap(), [0, 3, 2]);
    assert_eq!(decode(&pipeline, &[0, 3, 2]).unwrap(), [1, 2, 3]);

    assert_fails(decode(&pipeline, &[0, 3]), "example.xor");
    assert_fails(decode(&pipeline, &[0; 4]), "example.xor");
    assert_fails(bind(&registry, json!({"mask": 256})), "mask");
    assert_fails(bind(&registry, json!({"rounds": 2})), "rounds");
    assert_fails(bind(&Registry::default(), json!({})), "example.xor");
}
