//! A stand-in for a codec that is not known, so that its chunks can be checked and copied as bytes.

use zarr_json::{Error, Extension, Json, Result};

use super::{Binder, Dialect};
use crate::rules::{CODEC_FEATURE_OFF, CODEC_UNKNOWN, SETTING_UNKNOWN, SETTING_UNSUPPORTED};
use crate::spec::Representation;
use crate::{ArrayToBytes, ByteSpec, BytesToBytes, CodecError, Elements, ElementsRef, Output};
use crate::{Scratch, Size, Stage};

impl Binder<'_> {
    /// Whether a codec that gave `error` gets a stand-in.
    pub(super) fn stands_in_for(&self, error: &Error) -> bool {
        let unknown = [&CODEC_FEATURE_OFF, &CODEC_UNKNOWN, &SETTING_UNKNOWN, &SETTING_UNSUPPORTED];
        let mut faults = error.diagnostics().iter();
        self.registry.has_stand_ins && faults.all(|fault| unknown.contains(&fault.rule()))
    }

    /// Nothing is known of what it produces, so it counts as making bytes. Any later codec that
    /// needs an array then needs a stand-in too.
    pub(super) fn stand_in(
        &self,
        json: &Json,
        format: Dialect,
        input: &Representation,
    ) -> Result<(String, Stage)> {
        let encoded = ByteSpec::opaque(Size::AtMost(self.limits.chunk_bytes()));
        let stage = match input {
            Representation::Array(_) => Stage::array_to_bytes(Opaque, encoded),
            Representation::Bytes(_) => Stage::bytes_to_bytes(Opaque, encoded),
        };
        let (codec, stage) = match format {
            Dialect::V2 => (Extension::from_v2(json)?, stage.spelled_v2(json.to_value())),
            _ => (Extension::from_v3(json)?, stage.spelled_v3(json.to_value())),
        };
        Ok((codec.name().to_owned(), stage))
    }
}

#[derive(Debug)]
struct Opaque;

fn refuse() -> Result<(), CodecError> {
    Err(CodecError::unsupported("it is not known here, so chunks can only be copied as they are"))
}

/// Refuses what servers and failed downloads leave in the place of a chunk.
fn check_framing(input: &[u8]) -> Result<bool, CodecError> {
    let opens_with = |text: &str| {
        let start = input.trim_ascii_start().get(..text.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(text.as_bytes()))
    };
    if input.is_empty() || opens_with("<!doctype html") || opens_with("<html") {
        return Err(CodecError::damaged("the chunk is empty, or is a web page"));
    }
    Ok(true)
}

impl ArrayToBytes for Opaque {
    fn encode(&self, _: ElementsRef, _: &mut Output, _: &mut Scratch) -> Result<(), CodecError> {
        refuse()
    }

    fn decode(&self, _: &[u8], _: &mut Elements, _: &mut Scratch) -> Result<(), CodecError> {
        refuse()
    }

    fn check_framing(&self, input: &[u8]) -> Result<bool, CodecError> {
        check_framing(input)
    }

    fn check_encodes(&self) -> Result<(), CodecError> {
        refuse()
    }
}

impl BytesToBytes for Opaque {
    fn encode(&self, _: &[u8], _: &mut Output, _: &mut Scratch) -> Result<(), CodecError> {
        refuse()
    }

    fn decode(&self, _: &[u8], _: &mut Output, _: &mut Scratch) -> Result<(), CodecError> {
        refuse()
    }

    fn check_framing(&self, input: &[u8], _: Size) -> Result<bool, CodecError> {
        check_framing(input)
    }

    fn check_encodes(&self) -> Result<(), CodecError> {
        refuse()
    }
}
