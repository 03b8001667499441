//! The `astype` filter: NumPy's cast to another type.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/astype.html>

use zarr_dtype::{DataType, IntFormat, Kind};
use zarr_json::Result;

use super::adapter::FilterSettings;
use super::numpy::{cast, cast_to_read};
use crate::filter::math::{Elementwise, Format, Formula, Operation};
use crate::{CodecError, Setup, Stage, rules};

const BYTE: Format = Format::Int(IntFormat::UINT8);

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    setup.required("encode_dtype")?;
    let description =
        FilterSettings::read_named(setup, "astype", ["decode_dtype", "encode_dtype"])?;
    let (decoded, encoded) = (description.decoded.data_type(), description.encoded.data_type());
    let formulas = formula(decoded, encoded, cast).zip(formula(encoded, decoded, cast_to_read));
    let (encode, decode) = formulas.ok_or_else(|| {
        let problem = format_args!("has no cast between {decoded} and {encoded}");
        setup.refuse(&rules::CAST_UNSUPPORTED, problem)
    })?;
    description.stage(setup, Elementwise { encode, decode })
}

fn formula(
    from: &DataType,
    to: &DataType,
    cast: fn(Formula, Format) -> Formula,
) -> Option<Formula> {
    use Kind::{Bool, Complex, DateTime, Float, Int, TimeDelta};
    match (from.kind(), to.kind()) {
        // Only the byte order changes.
        _ if from == to && from.size().is_some() => Some(Formula::of(BYTE)),
        (Bool, _) => Some(cast(Formula::of(BYTE), Format::of(to)?)),
        (_, Bool) => Format::of(from).map(|from| Formula::of(from).then(IsNonZero(from))),
        (Int(_) | Float(_), Int(_) | Float(_))
        | (Complex(_), Complex(_))
        | (Int(_), DateTime(_) | TimeDelta(_))
        | (DateTime(_) | TimeDelta(_), Int(_)) => {
            Some(cast(Formula::of(Format::of_parts(from)?), Format::of_parts(to)?))
        }
        _ => None,
    }
}

/// The cast to `bool`.
#[derive(Debug)]
struct IsNonZero(Format);

impl Operation for IsNonZero {
    fn formats(&self) -> (Format, Format) {
        (self.0, BYTE)
    }

    fn plain(&self, bits: u64) -> Result<u64, CodecError> {
        Ok((self.0.decode(bits).to_f64() != 0.0).into())
    }
}
