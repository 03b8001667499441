//! The `zfp` and `zfpy` codecs: numbers, compressed by zfp in blocks of four along each axis.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/zfp>
//! <https://numcodecs.readthedocs.io/en/stable/compression/zfpy.html>
//!
//! A `zfpy` stream starts with zfp's header, which says how to decode it. A `zfp` stream has none.

#[cfg(feature = "zfp")]
mod scalar;
#[cfg(feature = "zfp")]
mod stream;

use zarr_json::Result;

use crate::{Setup, Stage, rules};

/// <https://zfp.readthedocs.io/en/latest/modes.html>
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "zfp"), expect(dead_code))]
enum Mode {
    Reversible,
    Expert { minbits: u32, maxbits: u32, maxprec: u32, minexp: i32 },
    FixedAccuracy(f64),
    FixedRate(f64),
    FixedPrecision(u32),
}

type ReadMode = fn(&mut Setup<'_>) -> Result<Mode>;

const MODES: [(&str, ReadMode); 5] = [
    ("reversible", |_| Ok(Mode::Reversible)),
    ("expert", expert),
    ("fixed_accuracy", |setup| amount(setup, "tolerance").map(Mode::FixedAccuracy)),
    ("fixed_rate", |setup| amount(setup, "rate").map(Mode::FixedRate)),
    ("fixed_precision", |setup| count(setup, "precision").map(Mode::FixedPrecision)),
];

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let read_mode = setup.choice("mode", &MODES);
    let mode = present(setup, "mode", read_mode)?(setup)?;
    #[cfg(feature = "zfp")]
    return stream::zfp(setup, mode);
    #[cfg(not(feature = "zfp"))]
    without_feature(setup, mode)
}

pub(super) fn build_zfpy(setup: &mut Setup<'_>) -> Result<Stage> {
    // numcodecs stores this copy of the other settings, and never reads it.
    setup.setting("compression_kwargs");
    let (number, tolerance, rate, precision) = zarr_json::all((
        setup.integer("mode", 2..=5),
        finite(setup, "tolerance"),
        finite(setup, "rate"),
        setup.integer("precision", i32::MIN..=i32::MAX),
    ))?;
    // The numbers are those of zfp's `zfp_mode`. A negative parameter counts as absent.
    let mode = match number.unwrap_or(4) {
        2 => rate.filter(|rate| *rate >= 0.0).map(Mode::FixedRate),
        3 => precision.and_then(|bits| bits.try_into().ok()).map(Mode::FixedPrecision),
        4 => tolerance.filter(|tolerance| *tolerance >= 0.0).map(Mode::FixedAccuracy),
        _ => None,
    };
    let mode = mode.unwrap_or(Mode::Reversible);
    #[cfg(feature = "zfp")]
    return stream::zfpy(setup, mode);
    #[cfg(not(feature = "zfp"))]
    without_feature(setup, mode)
}

#[cfg(not(feature = "zfp"))]
fn without_feature(setup: &Setup<'_>, _: Mode) -> Result<Stage> {
    Err(setup.refuse_without_feature("zfp"))
}

fn expert(setup: &mut Setup<'_>) -> Result<Mode> {
    let (maxprec, minexp) =
        (setup.integer("maxprec", 1..=64), setup.integer("minexp", i32::MIN..=i32::MAX));
    let (minbits, maxbits, maxprec, minexp) = zarr_json::all((
        count(setup, "minbits"),
        count(setup, "maxbits"),
        present(setup, "maxprec", maxprec),
        present(setup, "minexp", minexp),
    ))?;
    if minbits > maxbits {
        let problem = format_args!("has minbits {minbits}, which is more than maxbits {maxbits}");
        return Err(setup.refuse(&rules::SETTING_INVALID, problem));
    }
    Ok(Mode::Expert { minbits, maxbits, maxprec, minexp })
}

fn count(setup: &mut Setup<'_>, name: &str) -> Result<u32> {
    let value = setup.integer(name, 0..=u32::MAX);
    present(setup, name, value)
}

fn amount(setup: &mut Setup<'_>, name: &str) -> Result<f64> {
    let value = finite(setup, name);
    present(setup, name, value)
}

fn finite(setup: &mut Setup<'_>, name: &str) -> Result<Option<f64>> {
    match (setup.float(name)?, setup.setting(name)) {
        (Some(value), Some(json)) if !value.is_finite() => {
            Err(setup.refuse_setting(&json, "a finite number"))
        }
        (value, _) => Ok(value),
    }
}

fn present<T>(setup: &Setup<'_>, name: &str, value: Result<Option<T>>) -> Result<T> {
    value?.ok_or_else(|| {
        setup.refuse(&zarr_json::rules::MISSING_MEMBER, format_args!("lacks its setting {name}"))
    })
}
