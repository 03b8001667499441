//! The `pickle` codec, which is never run: loading a pickle runs whatever code it names.
//!
//! <https://numcodecs.readthedocs.io/en/stable/other/pickles.html>
//!
//! The codec binds all the same, so that such an array opens and its metadata can be copied.

use serde_json::json;
use zarr_json::Result;

use crate::{ArrayToBytes, ByteSpec, BytesToBytes, CodecError, Elements, ElementsRef, Output};
use crate::{Scratch, Setup, Size, Stage};

const WHY: &str = "pickled data is never read or written, because loading it can run any code; \
                   write the array again in Python with vlen-utf8, json2 or msgpack2";

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let spelling = match setup.integer("protocol", i32::MIN..=i32::MAX)? {
        Some(protocol) => json!({"id": "pickle", "protocol": protocol}),
        None => json!({"id": "pickle"}),
    };
    Ok(refusing(setup, WHY).spelled_v2(spelling))
}

/// A stage that takes any input, and answers every chunk with `why`.
pub(super) fn refusing(setup: &Setup<'_>, why: &'static str) -> Stage {
    let encoded = ByteSpec::opaque(Size::AtMost(setup.limits().chunk_bytes()));
    match setup.array() {
        Ok(_) => Stage::array_to_bytes(Refusal(why), encoded),
        Err(_) => Stage::bytes_to_bytes(Refusal(why), encoded),
    }
}

#[derive(Debug)]
struct Refusal(&'static str);

impl ArrayToBytes for Refusal {
    fn encode<'a>(
        &self,
        _: ElementsRef<'a>,
        _: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.0))
    }

    fn decode(&self, _: &[u8], _: &mut Elements, _: &mut Scratch) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.0))
    }
}

impl BytesToBytes for Refusal {
    fn encode<'a>(
        &self,
        _: &'a [u8],
        _: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.0))
    }

    fn decode<'a>(
        &self,
        _: &'a [u8],
        _: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.0))
    }
}
