//! The `scale_offset` codec: `(value - offset) * scale`, in the array's own arithmetic.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/scale_offset>
//!
//! The plain version is `reference/scale_offset.rs`.

use serde_json::{Map, json};
use zarr_dtype::DataType;
use zarr_fill::FillValue;
use zarr_json::Result;

use super::math::{Arithmetic, Elementwise, Format, Formula, Operator, Overflow, load, store};
use crate::{ChunkSpec, Setup, Stage, rules};

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let chunk = setup.array()?;
    let data_type = chunk.data_type();
    let format = Format::of(data_type).ok_or_else(|| setup.refuse_type(data_type))?;
    let (offset, scale) = zarr_json::all((
        scalar(setup, "offset", data_type, "a finite offset", f64::is_finite),
        scalar(setup, "scale", data_type, "a finite scale other than zero", |scale| {
            scale.is_finite() && scale != 0.0
        }),
    ))?;

    let mut settings = Map::new();
    for (name, scalar) in [("offset", &offset), ("scale", &scale)] {
        if let Some(scalar) = scalar {
            settings.insert(name.to_owned(), scalar.to_v3()?);
        }
    }
    let [offset, scale] = [offset, scale].map(|scalar| scalar.map(|it| load(it.bytes())));
    let codec = formulas(format, offset, scale);

    let fill = codec.encode.evaluate(load(chunk.fill_value().bytes())).map_err(|error| {
        let problem = format_args!("cannot encode the fill_value: {error}");
        setup.refuse(&rules::FILL_NOT_SCALABLE, problem)
    })?;
    let mut bytes = vec![0; format.size()];
    store(fill, &mut bytes);
    let encoded = ChunkSpec::new(chunk.shape(), FillValue::new(data_type.clone(), &bytes)?);
    Ok(Stage::array_to_array(codec, encoded)
        .spelled_v3(json!({"name": "scale_offset", "configuration": settings})))
}

/// A setting in the form of a fill value. One that `is_usable` refuses would lose every element.
fn scalar(
    setup: &mut Setup<'_>,
    name: &str,
    data_type: &DataType,
    expected: &str,
    is_usable: fn(f64) -> bool,
) -> Result<Option<FillValue>> {
    let Some(json) = setup.setting(name) else { return Ok(None) };
    let scalar = FillValue::from_scalar(&json, data_type, setup.report())?;
    let value = Format::of(data_type).map(|format| format.decode(load(scalar.bytes())).to_f64());
    if !value.is_some_and(is_usable) {
        return Err(setup.refuse_setting(&json, expected));
    }
    Ok(Some(scalar))
}

fn formulas(format: Format, offset: Option<u64>, scale: Option<u64>) -> Elementwise {
    let is = |bits: u64, value: f64| format.decode(bits).to_f64() == value;
    let scale = scale.filter(|&scale| !is(scale, 1.0));
    let offset = offset.filter(|&offset| !is(offset, 0.0));
    // Adding zero is not quite idle: it makes -0 into 0.
    let addend = offset.or((scale.is_some() && format.is_float() && is(0, 0.0)).then_some(0));
    let formula = |steps: [(Operator, Option<u64>); 2]| {
        let steps = steps.into_iter().filter_map(|(operator, operand)| {
            Some(Arithmetic { format, operator, operand: operand?, overflow: Overflow::Error })
        });
        steps.fold(Formula::of(format), Formula::then)
    };
    Elementwise {
        encode: formula([(Operator::Subtract, offset), (Operator::Multiply, scale)]),
        decode: formula([(Operator::Divide, scale), (Operator::Add, addend)]),
    }
}
