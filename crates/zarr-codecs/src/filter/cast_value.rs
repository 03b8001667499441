//! The `cast_value` codec: each element's value, in another type.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/cast_value>

use serde_json::{Value, json};
use zarr_dtype::{DataType, Rounding, Types};
use zarr_fill::FillValue;
use zarr_json::{Json, Result};

use super::math::{Cast, Elementwise, Format, Formula, Operation, OutOfRange, load, store};
use crate::{ChunkSpec, Setup, Stage, rules};

const RANGE_RULES: [(&str, OutOfRange); 2] =
    [("clamp", OutOfRange::Clamp), ("wrap", OutOfRange::Wrap)];

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let roundings: Vec<_> = Rounding::ALL.iter().map(|&mode| (mode.name(), mode)).collect();
    let ((target, to), rounding, beyond) = zarr_json::all((
        target(setup),
        setup.choice("rounding", &roundings),
        setup.choice("out_of_range", &RANGE_RULES),
    ))?;
    if beyond == Some(OutOfRange::Wrap) && to.is_float() {
        let problem = format_args!("cannot wrap into {to}: this out_of_range is for integers");
        return Err(setup.refuse(&rules::CAST_WRAP_FLOAT, problem));
    }
    let chunk = setup.array()?;
    let source = chunk.data_type();
    let from = Format::of(source).ok_or_else(|| setup.refuse_type(source))?;

    let mut settings = json!({"data_type": target.to_v3()?});
    if let Some(rounding) = rounding {
        settings["rounding"] = rounding.name().into();
    }
    if let Some((word, _)) = RANGE_RULES.iter().find(|(_, rule)| Some(*rule) == beyond) {
        settings["out_of_range"] = (*word).into();
    }
    let [mut encode, mut decode] = [(from, to), (to, from)].map(|(from, to)| {
        Cast::new(from, to, rounding.unwrap_or_default(), beyond.unwrap_or(OutOfRange::Error))
    });
    if let Some(map) = setup.setting("scalar_map") {
        map.only_members(&["encode", "decode"])?;
        for (name, cast, types) in
            [("encode", &mut encode, [source, &target]), ("decode", &mut decode, [&target, source])]
        {
            if let Some(entries) = map.get(name) {
                settings["scalar_map"][name] = add_overrides(setup, &entries, cast, types)?;
            }
        }
    }

    let mut fill = vec![0; to.size()];
    store(cast_fill(setup, load(chunk.fill_value().bytes()), &encode, &decode)?, &mut fill);
    let encoded = ChunkSpec::new(chunk.shape(), FillValue::new(target, &fill)?);
    let (encode, decode) = (Formula::of(from).then(encode), Formula::of(to).then(decode));
    Ok(Stage::array_to_array(Elementwise { encode, decode }, encoded)
        .spelled_v3(json!({"name": "cast_value", "configuration": settings})))
}

fn target(setup: &mut Setup<'_>) -> Result<(DataType, Format)> {
    let (json, limits) = (setup.required("data_type")?, *setup.limits());
    let data_type = DataType::from_v3(&json, &Types::default(), &limits, setup.report())?;
    let format = Format::of(&data_type)
        .ok_or_else(|| setup.refuse_setting(&json, "an integer or floating-point data_type"))?;
    Ok((data_type, format))
}

/// Reads one direction of `scalar_map` into `cast`, and gives its conforming form.
fn add_overrides(
    setup: &mut Setup<'_>,
    entries: &Json,
    cast: &mut Cast,
    [from, to]: [&DataType; 2],
) -> Result<Value> {
    let mut conforming = Vec::new();
    for entry in entries.items()? {
        let Ok([value, result]) = <[Json; 2]>::try_from(entry.items()?) else {
            return Err(setup.refuse_setting(&entry, "an [input, output] pair in scalar_map"));
        };
        let value = FillValue::from_scalar(&value, from, setup.report())?;
        let result = FillValue::from_scalar(&result, to, setup.report())?;
        if cast.add_override(load(value.bytes()), load(result.bytes())) {
            conforming.push(json!([value.to_v3()?, result.to_v3()?]));
        } else {
            let message = "an earlier entry of scalar_map has this input, and is the one used";
            setup.deviate(&entry, &rules::CAST_REPEATED_INPUT, message);
        }
    }
    Ok(conforming.into())
}

/// The encoded fill value, which must decode to the value that it came from.
fn cast_fill(setup: &Setup<'_>, fill: u64, encode: &Cast, decode: &Cast) -> Result<u64> {
    let there_and_back = encode.plain(fill).and_then(|there| Ok((there, decode.plain(there)?)));
    let (format, _) = encode.formats();
    let reason = match there_and_back {
        Ok((there, back)) if encode.key(back) == encode.key(fill) => return Ok(there),
        Ok((_, back)) => format!("{} comes back as {}", format.decode(fill), format.decode(back)),
        Err(error) => error.to_string(),
    };
    let problem = format_args!("cannot cast the fill_value both ways: {reason}");
    Err(setup.refuse(&rules::FILL_NOT_CASTABLE, problem))
}
