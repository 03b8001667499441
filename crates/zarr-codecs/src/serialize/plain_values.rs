//! Booleans, numbers and fixed-length text, under a codec that is made for JSON values.

use zarr_dtype::{DataType, FloatFormat, Kind};
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Report};

use super::fixed_strings::text_of;
use super::nan_bits;
use crate::{ArrayToBytes, ChunkSpec, CodecError, Elements, ElementsRef, Output, Scratch};

#[derive(Debug)]
pub(super) struct PlainValues<C> {
    codec: C,
    /// The chunk as `codec` takes it.
    values: ChunkSpec,
    data_type: DataType,
    /// The format of the floats, if `codec` keeps the bits of their NaNs.
    nan_format: Option<FloatFormat>,
    limits: Limits,
}

/// Whether JSON has values for the elements of this type.
pub(super) fn is_plain(data_type: &DataType) -> bool {
    matches!(data_type.kind(), Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::FixedUtf32(_))
}

impl<C> PlainValues<C> {
    pub(super) fn new(codec: C, chunk: &ChunkSpec, has_nan_bits: bool, limits: Limits) -> Self {
        let nan_format = match chunk.data_type().kind() {
            Kind::Float(format) if has_nan_bits && format.infinity().is_some() => Some(format),
            _ => None,
        };
        let values = ChunkSpec::new(chunk.shape(), FillValue::zero(&DataType::JSON));
        Self { codec, values, data_type: chunk.data_type().clone(), nan_format, limits }
    }

    fn to_json(&self, element: &[u8]) -> Result<String, CodecError> {
        match self.data_type.kind() {
            Kind::Bool => return Ok((element != [0]).to_string()),
            Kind::FixedUtf32(_) => {
                return Ok(serde_json::Value::from(text_of(element)?).to_string());
            }
            _ => {}
        }
        let number = FillValue::new(self.data_type.clone(), element);
        let number = number.map_err(CodecError::unrepresentable)?;
        Ok(match (number.as_float(), self.nan_format) {
            (Some(float), Some(format)) if float.is_nan() => {
                let mut bits = [0; 8];
                bits[low_bytes(element.len())].copy_from_slice(element);
                nan_bits::to_json(nan_bits::widen(format, u64::from_ne_bytes(bits)))
            }
            // Python spells infinity out.
            (Some(float), _) => format!("{float:?}").replace("inf", "Infinity"),
            (None, _) => number.as_integer().unwrap_or_default().to_string(),
        })
    }
}

/// Where a `u64` has the bytes of a number of this size.
fn low_bytes(size: usize) -> std::ops::Range<usize> {
    if cfg!(target_endian = "little") { 0..size } else { 8 - size..8 }
}

impl<C: ArrayToBytes> ArrayToBytes for PlainValues<C> {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_no_elements(&self.values, |values, scratch| {
            for element in chunk.iter() {
                values.push(self.to_json(element)?.as_bytes())?;
            }
            scratch.with_buffer(|buffer, scratch| {
                let mut encoded = Output::unbounded(buffer);
                self.codec.encode(values.view(), &mut encoded, scratch)?;
                output.extend(encoded.written())
            })
        })
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_no_elements(&self.values, |values, scratch| {
            self.codec.decode(input, values, scratch)?;
            let slots = chunk.bytes_mut().chunks_exact_mut(self.data_type.size().unwrap_or(1));
            for (text, slot) in values.view().iter().zip(slots) {
                let nan = self.nan_format.zip(nan_bits::from_json(text));
                if let Some(bits) = nan.and_then(|(format, nan)| nan_bits::narrow(format, nan)) {
                    slot.copy_from_slice(&bits.to_ne_bytes()[low_bytes(slot.len())]);
                    continue;
                }
                let report = &mut Report::default();
                let value = Json::parse("element", text, &self.limits, report)
                    .and_then(|json| FillValue::from_scalar(&json, &self.data_type, report));
                slot.copy_from_slice(value.map_err(CodecError::damaged)?.bytes());
            }
            Ok(())
        })
    }
}
