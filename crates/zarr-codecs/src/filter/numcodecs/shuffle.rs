//! The `shuffle` filter: the first byte of every element, then the second, and so on.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/shuffle.html>

use serde_json::json;
use zarr_json::Result;

use crate::compress::blosc::shuffle::{shuffle, unshuffle};
use crate::{ByteSpec, BytesToBytes, CodecError, Dialect, Output, Scratch, Setup, Stage};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let input = setup.bytes()?;
    let item_size = input.item_size().max(1);
    let width = match setup.integer("elementsize", 0..=i32::MAX as usize)? {
        // To numcodecs, 0 is no shuffle. It is spelled as 1, which netCDF-C's 0 cannot be taken for.
        Some(width) => width.max(1),
        // numcodecs and zarr-python have different defaults.
        None if setup.dialect() == Dialect::V2 => 4,
        None => item_size,
    };
    Ok(Stage::bytes_to_bytes(Shuffle { width }, ByteSpec::opaque(input.size()))
        .spelled_v2(json!({"id": "shuffle", "elementsize": width}))
        .spelled_v3(json!({"name": "numcodecs.shuffle", "configuration": {"elementsize": width}})))
}

#[derive(Debug)]
struct Shuffle {
    width: usize,
}

impl BytesToBytes for Shuffle {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let (length, width) = (input.len(), self.width);
        // HDF5's shuffle leaves a remainder in place, as decoding does here. numcodecs refuses one.
        if !length.is_multiple_of(width) {
            let message = format!("{length} bytes are no multiple of the elementsize, {width}");
            return Err(CodecError::unrepresentable(message));
        }
        shuffle(width, input, output.spare(length)?);
        output.advance(length);
        Ok(())
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        if input.len() <= self.width {
            return output.lend(input);
        }
        unshuffle(self.width, input, output.spare(input.len())?);
        output.advance(input.len());
        Ok(())
    }
}
