//! The `pickle` codec, which is never run: loading a pickle runs whatever code it names.
//!
//! <https://numcodecs.readthedocs.io/en/stable/other/pickles.html>
//!
//! The codec binds all the same, so that such an array opens and can be copied.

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
    Ok(Unsupported { why: WHY, is_whole: is_whole_pickle }.stage(setup).spelled_v2(spelling))
}

/// Whether `bytes` open as a pickled array or list does, and end with the instruction to stop.
///
/// <https://github.com/python/cpython/blob/3.13/Lib/pickletools.py>
fn is_whole_pickle(bytes: &[u8]) -> bool {
    const PROTO: u8 = 0x80;
    const FRAME: u8 = 0x95;
    match bytes {
        [PROTO, _, FRAME, framed @ ..] => framed.split_first_chunk().is_some_and(|(len, rest)| {
            u64::from_le_bytes(*len) <= rest.len() as u64 && rest.ends_with(b".")
        }),
        [PROTO | b'c' | b'(' | b']', .., b'.'] => true,
        _ => false,
    }
}

/// A stage that takes any input, and answers every chunk with `why`.
pub(super) fn refusing(setup: &Setup<'_>, why: &'static str) -> Stage {
    Unsupported { why, is_whole: |bytes| !bytes.is_empty() }.stage(setup)
}

#[derive(Debug)]
struct Unsupported {
    why: &'static str,
    is_whole: fn(&[u8]) -> bool,
}

impl Unsupported {
    fn stage(self, setup: &Setup<'_>) -> Stage {
        let encoded = ByteSpec::opaque(Size::AtMost(setup.limits().chunk_bytes()));
        match setup.array() {
            Ok(_) => Stage::array_to_bytes(self, encoded),
            Err(_) => Stage::bytes_to_bytes(self, encoded),
        }
    }

    fn check(&self, input: &[u8]) -> Result<bool, CodecError> {
        match (self.is_whole)(input) {
            true => Ok(true),
            false => Err(CodecError::damaged("the chunk is cut short, or is not of this codec")),
        }
    }
}

impl ArrayToBytes for Unsupported {
    fn encode<'a>(
        &self,
        _: ElementsRef<'a>,
        _: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.why))
    }

    fn decode(&self, _: &[u8], _: &mut Elements, _: &mut Scratch) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.why))
    }

    fn check_framing(&self, input: &[u8]) -> Result<bool, CodecError> {
        self.check(input)
    }
}

impl BytesToBytes for Unsupported {
    fn encode<'a>(
        &self,
        _: &'a [u8],
        _: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.why))
    }

    fn decode<'a>(
        &self,
        _: &'a [u8],
        _: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Err(CodecError::unsupported(self.why))
    }

    fn check_framing(&self, input: &[u8], _: Size) -> Result<bool, CodecError> {
        self.check(input)
    }
}
