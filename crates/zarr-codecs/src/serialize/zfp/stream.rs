//! A chunk as a zfp field, and the stream that holds it.

use bytemuck::{cast_slice, cast_slice_mut};
use serde_json::json;
use zarr_json::Result;
use zfp_rs::ZfpScalarType::{F32, F64, I32, I64};
use zfp_rs::{ZfpBitStreamRef, ZfpBitStreamRefMut, ZfpConfig, ZfpDimensionality, ZfpField};
use zfp_rs::{ZfpFieldMetadata, ZfpFieldMut, ZfpHeaderMask, ZfpStreamAlignment};

use super::Mode;
use super::scalar::Scalar;
use crate::serialize::numbers;
use crate::{ArrayToBytes, ByteSpec, ChunkSpec, CodecError, Elements, ElementsRef, Output};
use crate::{Scratch, Setup, Size, Stage, rules};
use zarr_buffer::element_count;

/// Streams are read and written in words of this many bytes.
const WORD: usize = 8;

pub(super) fn zfp(setup: &Setup<'_>, mode: Mode) -> Result<Stage> {
    let codec = Zfp::new(setup, &setup.array()?, mode, false)?;
    let configuration = match mode {
        Mode::Reversible => json!({"mode": "reversible"}),
        Mode::Expert { minbits, maxbits, maxprec, minexp } => json!({
            "mode": "expert", "minbits": minbits, "maxbits": maxbits, "maxprec": maxprec, "minexp": minexp,
        }),
        Mode::FixedAccuracy(tolerance) => json!({"mode": "fixed_accuracy", "tolerance": tolerance}),
        Mode::FixedRate(rate) => json!({"mode": "fixed_rate", "rate": rate}),
        Mode::FixedPrecision(precision) => {
            json!({"mode": "fixed_precision", "precision": precision})
        }
    };
    let encoded = ByteSpec::opaque(Size::AtMost(codec.bound()));
    Ok(Stage::array_to_bytes(codec, encoded)
        .spelled_v3(json!({"name": "zfp", "configuration": configuration})))
}

pub(super) fn zfpy(setup: &Setup<'_>, mode: Mode) -> Result<Stage> {
    let settings = match mode {
        Mode::FixedRate(rate) => json!({"mode": 2, "rate": rate}),
        Mode::FixedPrecision(precision) => json!({"mode": 3, "precision": precision}),
        Mode::FixedAccuracy(tolerance) => json!({"mode": 4, "tolerance": tolerance}),
        Mode::Reversible | Mode::Expert { .. } => json!({"mode": 4, "tolerance": -1}),
    };
    numbers::stage(setup, ("zfpy", settings), |chunk| {
        let codec = Zfp::new(setup, chunk, mode, true)?;
        let bound = codec.bound();
        Ok((codec, bound))
    })
}

/// A block spans four elements along each axis.
fn block_count(dims: [usize; 4]) -> u64 {
    element_count(&dims.map(|dim| dim.div_ceil(4).max(1) as u64))
}

#[derive(Debug)]
struct Zfp {
    scalar: Scalar,
    field: ZfpFieldMetadata,
    count: u64,
    config: ZfpConfig,
    /// zarrs 0.23 budgets a fixed rate for blocks of three dimensions, whatever the chunk has.
    config_as_3d: Option<ZfpConfig>,
    has_header: bool,
}

impl Zfp {
    fn new(setup: &Setup<'_>, chunk: &ChunkSpec, mode: Mode, has_header: bool) -> Result<Self> {
        let scalar = Scalar::of(chunk.data_type())
            .filter(|scalar| !has_header || matches!(scalar, Scalar::Native(_)))
            .ok_or_else(|| setup.refuse_type(chunk.data_type()))?;
        let rank = match chunk.shape().len() {
            0 | 1 => ZfpDimensionality::D1,
            2 => ZfpDimensionality::D2,
            3 => ZfpDimensionality::D3,
            4 => ZfpDimensionality::D4,
            rank => {
                let problem = format_args!("takes at most 4 dimensions, not {rank}");
                return Err(setup.refuse(&rules::ZFP_RANK, problem));
            }
        };
        // The fastest axis comes first, and an absent one has length zero.
        let mut dims = [1, 0, 0, 0];
        for (dim, &length) in dims.iter_mut().zip(chunk.shape().iter().rev()) {
            *dim = usize::try_from(length).unwrap_or(usize::MAX);
        }
        let scalar_type = scalar.zfp_type();
        let at_rate = |rate, rank| {
            ZfpConfig::fixed_rate(rate, scalar_type, rank, ZfpStreamAlignment::Unaligned)
        };
        let config = match mode {
            Mode::Reversible => Ok(ZfpConfig::reversible()),
            Mode::Expert { minbits, maxbits, maxprec, minexp } => {
                ZfpConfig::expert(minbits, maxbits, maxprec, minexp)
            }
            Mode::FixedAccuracy(tolerance) => Ok(ZfpConfig::fixed_accuracy(tolerance)),
            Mode::FixedRate(rate) => at_rate(rate, rank),
            Mode::FixedPrecision(precision) => Ok(ZfpConfig::fixed_precision(precision)),
        };
        let config = config.map_err(|error| {
            setup
                .refuse(&rules::SETTING_INVALID, format_args!("cannot use these settings: {error}"))
        })?;
        let config_as_3d = match mode {
            Mode::FixedRate(rate) if !has_header => at_rate(rate, ZfpDimensionality::D3).ok(),
            _ => None,
        };
        let (field, count) = (ZfpFieldMetadata { scalar_type, dims }, chunk.element_count());
        Ok(Self { scalar, field, count, config, config_as_3d, has_header })
    }

    /// The most bytes that `config` makes, with a header.
    fn maximum_size(&self, config: &ZfpConfig) -> u64 {
        config
            .maximum_size(self.field.scalar_type, self.field.dims)
            .map_or(u64::MAX, |size| size as u64)
    }

    /// Leaves room for a header that has another mode than the settings, or a flat shape.
    fn bound(&self) -> u64 {
        let configs = [self.config, ZfpConfig::reversible()].into_iter().chain(self.config_as_3d);
        configs.map(|config| self.maximum_size(&config)).fold(0, u64::max).saturating_mul(2)
    }

    fn is_reversible(&self) -> bool {
        self.config.min_exp() < zfp_rs::ZFP_MIN_EXP
    }

    fn field_bytes(&self) -> u64 {
        self.count.saturating_mul(self.field.scalar_type.size() as u64)
    }

    /// The mode of a stream of `length` bytes that has no header. At a fixed rate, its length tells.
    fn config_for(&self, length: usize) -> ZfpConfig {
        let blocks = block_count(self.field.dims);
        let fits = |config: &ZfpConfig| {
            blocks.saturating_mul(config.max_bits().into()).div_ceil(64)
                == length.div_ceil(WORD) as u64
        };
        self.config_as_3d.filter(|other| !fits(&self.config) && fits(other)).unwrap_or(self.config)
    }

    /// The mode and the dimensions in a header, which must describe this chunk.
    fn read_header(
        &self,
        stream: &mut ZfpBitStreamRef<'_>,
    ) -> Result<(ZfpConfig, [usize; 4]), CodecError> {
        let header = stream.read_header(ZfpHeaderMask::FULL).map_err(CodecError::damaged)?;
        let (Some(config), Some(found)) = (header.config, header.metadata) else {
            return Err(CodecError::damaged("the header is incomplete"));
        };
        // Filters flatten the chunk in v2 but not in v3, and early numcodecs always did.
        let count = element_count(&found.dims.map(|dim| dim.max(1) as u64));
        let is_flattened = count == self.count && (found.dims[1] == 0 || self.field.dims[1] == 0);
        if found.scalar_type != self.field.scalar_type
            || (found.dims != self.field.dims && !is_flattened)
        {
            let describe = |field: ZfpFieldMetadata| {
                let shape: Vec<_> =
                    field.dims.into_iter().rev().skip_while(|&dim| dim == 0).collect();
                format!("{shape:?} of {:?}", field.scalar_type)
            };
            let (expected, found) = (describe(self.field), describe(found));
            return Err(CodecError::damaged(format_args!(
                "expected a header for {expected}, found {found}"
            )));
        }
        Ok((config, found.dims))
    }

    /// Decodes `input`, with its last word completed by `padding`, into `field`, which is aligned.
    fn decompress(
        &self,
        input: &[u8],
        padding: u8,
        field: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let length = input.len().next_multiple_of(WORD);
        scratch.with_bytes(length as u64, |words, _| {
            words[..input.len()].copy_from_slice(input);
            words[input.len()..].fill(padding);
            let mut stream = ZfpBitStreamRef::from_words(cast_slice(words));
            let (config, dims) = match self.has_header {
                true => self.read_header(&mut stream)?,
                false => (self.config_for(input.len()), self.field.dims),
            };
            // zfp would go through every block before it noticed. None takes less than a bit.
            let least_bits = config.min_bits().max(1).min(config.max_bits());
            if block_count(dims).saturating_mul(least_bits.into()).div_ceil(8) > length as u64 {
                return Err(CodecError::damaged(format_args!(
                    "the stream is cut short: {} bytes cannot hold {} elements",
                    input.len(),
                    self.count
                )));
            }
            let field = match self.field.scalar_type {
                I32 => ZfpFieldMut::new(cast_slice_mut::<_, i32>(field), dims),
                I64 => ZfpFieldMut::new(cast_slice_mut::<_, i64>(field), dims),
                F32 => ZfpFieldMut::new(cast_slice_mut::<_, f32>(field), dims),
                F64 => ZfpFieldMut::new(cast_slice_mut::<_, f64>(field), dims),
            };
            let used = stream.decompress(&config, &mut field.map_err(CodecError::unsupported)?);
            match used.map_err(CodecError::damaged)? {
                used if used == length => Ok(()),
                used => Err(CodecError::damaged(format_args!(
                    "expected {used} bytes, found {}",
                    input.len()
                ))),
            }
        })
    }

    fn decode_field(
        &self,
        input: &[u8],
        field: &mut [u8],
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.decompress(input, 0, field, scratch)?;
        if input.len().is_multiple_of(WORD) {
            return Ok(());
        }
        // A zfp that is built with smaller words ends its streams early. Such a stream is whole if
        // its values do not depend on the rest of our last word.
        scratch.with_bytes(self.field_bytes(), |again, scratch| {
            match self.decompress(input, u8::MAX, again, scratch) {
                Ok(()) if again == field => Ok(()),
                _ => Err(CodecError::damaged("the stream is cut short")),
            }
        })
    }

    fn encode_field(
        &self,
        field: &[u8],
        output: &mut Output<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let dims = self.field.dims;
        let field = match self.field.scalar_type {
            I32 => ZfpField::new(cast_slice::<_, i32>(field), dims),
            I64 => ZfpField::new(cast_slice::<_, i64>(field), dims),
            F32 => ZfpField::new(cast_slice::<_, f32>(field), dims),
            F64 => ZfpField::new(cast_slice::<_, f64>(field), dims),
        };
        let field = field.map_err(CodecError::unsupported)?;
        scratch.with_bytes(self.maximum_size(&self.config), |words, _| {
            let mut stream = ZfpBitStreamRefMut::from_words(cast_slice_mut(words));
            if self.has_header {
                let header = stream.write_header(&self.config, &self.field, ZfpHeaderMask::FULL);
                header.map_err(CodecError::unsupported)?;
            }
            let length = stream.compress(&self.config, &field).map_err(CodecError::unsupported)?;
            output.extend(&words[..length])
        })
    }
}

impl ArrayToBytes for Zfp {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_bytes(self.field_bytes(), |field, scratch| {
            self.scalar.promote(chunk.bytes(), field);
            self.scalar.check(field, self.is_reversible())?;
            self.encode_field(field, output, scratch)
        })
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        if let Scalar::Native(_) = self.scalar {
            return self.decode_field(input, chunk.bytes_mut(), scratch);
        }
        scratch.with_bytes(self.field_bytes(), |field, scratch| {
            self.decode_field(input, field, scratch)?;
            // Without loss, a negative number is no stray from zero: it has no agreed meaning.
            if self.is_reversible() && self.scalar.check(field, true).is_err() {
                return Err(CodecError::damaged(
                    "the stream holds a negative number for an unsigned type",
                ));
            }
            self.scalar.demote(field, chunk.bytes_mut());
            Ok(())
        })
    }
}
