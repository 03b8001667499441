//! numcodecs' `lzma`, whose settings are the arguments of Python's `lzma.compress`.
//!
//! <https://numcodecs.readthedocs.io/en/stable/compression/lzma.html>

#[cfg(feature = "lzma")]
mod codec;
mod filter;

use serde_json::{Value, json};
use zarr_json::Result;

use self::filter::{Filter, Kind};
use super::compressor;
use crate::{Setup, Stage, rules};

/// What surrounds the compressed data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    /// Read either of the next two, and write the first.
    Auto,
    Xz,
    /// The older `.lzma` format.
    Alone,
    /// Nothing, so decoding depends on the filters in the metadata.
    Raw,
}

/// In the order of their numbers.
const FORMATS: [Format; 4] = [Format::Auto, Format::Xz, Format::Alone, Format::Raw];

/// The integrity check in an xz stream.
#[derive(Clone, Copy, Debug)]
enum Check {
    None,
    Crc32,
    Crc64,
    Sha256,
}

const CHECKS: [(i8, Check); 5] = [
    (-1, Check::Crc64),
    (0, Check::None),
    (1, Check::Crc32),
    (4, Check::Crc64),
    (10, Check::Sha256),
];

#[derive(Debug)]
struct Lzma {
    format: Format,
    check: Check,
    /// In the order of encoding, so the compressor is last.
    filters: Vec<Filter>,
}

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let input = setup.bytes()?;
    let (format_number, (check_number, check), preset, listed, delta) = zarr_json::all((
        setup.integer("format", 0..=FORMATS.len() - 1).map(|number| number.unwrap_or(1)),
        check(setup),
        setup.setting("preset").map(|json| filter::option(setup, "preset", &json)).transpose(),
        setup.setting("filters").map(|json| filter::chain(setup, &json)).transpose(),
        setup.integer("delta", 0..=256),
    ))?;
    let format = FORMATS[format_number];
    let settings = json!({
        "format": format_number,
        "check": check_number,
        "preset": preset.filter(|_| listed.is_none()),
        "filters": listed.as_ref().map(|filters| filters.iter().map(Filter::to_json).collect::<Value>()),
    });

    let mut filters = match (listed, format) {
        (Some(filters), _) => filters,
        (None, Format::Raw) => {
            return Err(setup.refuse(&rules::SETTING_INVALID, "needs filters for the raw format"));
        }
        (None, Format::Alone) => vec![Filter::new(Kind::Lzma1, "preset", preset)],
        (None, _) => vec![Filter::new(Kind::Lzma2, "preset", preset)],
    };
    if let Some(json) = setup.setting("delta") {
        // An xz stream lists its own filters, so every reader manages without this setting.
        setup.deviate(
            &json,
            &rules::SETTING_SPELLING,
            "delta is GDAL's own setting, which numcodecs refuses",
        );
        if delta > Some(0) && format == Format::Xz && filters.len() == 1 {
            filters.insert(0, Filter::new(Kind::Delta, "dist", delta));
        } else if delta > Some(0) && format == Format::Raw {
            return Err(setup
                .refuse_setting(&json, "the delta of a raw stream to be among its filters, not"));
        }
    }
    match (format, &filters[..]) {
        (Format::Raw, _)
        | (Format::Alone, [Filter { kind: Kind::Lzma1, .. }])
        | (Format::Auto | Format::Xz, [.., Filter { kind: Kind::Lzma2, .. }]) => {}
        (Format::Alone, _) => {
            return Err(setup
                .refuse(&rules::SETTING_INVALID, "needs filters to be LZMA1 alone in format 2"));
        }
        _ => {
            return Err(setup.refuse(
                &rules::SETTING_INVALID,
                "needs filters to end with LZMA2 in the xz format",
            ));
        }
    }
    with_feature!(
        "lzma",
        setup,
        compressor(Lzma { format, check, filters }, &input).spelled_as_numcodecs("lzma", settings)
    )
}

fn check(setup: &mut Setup<'_>) -> Result<(i8, Check)> {
    let Some(json) = setup.setting("check") else { return Ok(CHECKS[0]) };
    let number: i8 = json.lenient_integer(setup.report())?;
    let found = CHECKS.into_iter().find(|(known, _)| *known == number);
    found.ok_or_else(|| setup.refuse_setting(&json, "one of the checks -1, 0, 1, 4 and 10"))
}
