//! The `base64` filter: the standard alphabet, with padding.
//!
//! <https://numcodecs.readthedocs.io/en/stable/other/base64.html>

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use zarr_json::Result;

use crate::{ByteSpec, BytesToBytes, CodecError, Dialect, Output, Scratch, Setup, Stage};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let size = setup.bytes()?.size().map(|bytes| bytes.div_ceil(3).saturating_mul(4));
    let stage =
        Stage::bytes_to_bytes(Base64, ByteSpec::opaque(size)).spelled_v2(json!({"id": "base64"}));
    // No other reader knows a v3 name for it, so only an array that already has one keeps it.
    Ok(match setup.dialect() {
        Dialect::V2 => stage,
        _ => stage.spelled_v3(json!({"name": "numcodecs.base64", "configuration": {}})),
    })
}

#[derive(Debug)]
struct Base64;

impl BytesToBytes for Base64 {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let text = output.spare(input.len().div_ceil(3) * 4)?;
        let length = STANDARD.encode_slice(input, text).map_err(CodecError::too_large)?;
        output.advance(length);
        Ok(())
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let digits = input.len() - input.iter().rev().take_while(|&&byte| byte == b'=').count();
        let bytes = output.spare(digits - digits.div_ceil(4))?;
        let length = STANDARD.decode_slice(input, bytes).map_err(CodecError::damaged)?;
        output.advance(length);
        Ok(())
    }
}
