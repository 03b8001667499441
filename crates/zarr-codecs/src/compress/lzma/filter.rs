//! LZMA filter chains, as Python writes them.
//!
//! <https://docs.python.org/3/library/lzma.html#specifying-custom-filter-chains>

use std::ops::RangeInclusive;

use serde_json::{Value, json};
use zarr_json::{Json, Result};

use crate::Setup;

/// A chain has at most this many filters.
const MAX_FILTERS: usize = 4;
/// Added to a preset, asks for a slower search.
pub(super) const EXTREME: u32 = 1 << 31;
pub(super) const MIN_DICTIONARY: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Lzma1,
    Lzma2,
    Delta,
    // The rest rewrite the branches in one processor's machine code.
    X86,
    PowerPc,
    Ia64,
    Arm,
    ArmThumb,
    Sparc,
    Arm64,
    RiscV,
}

const IDS: [(u64, Kind); 11] = [
    (0x4000_0000_0000_0001, Kind::Lzma1),
    (0x21, Kind::Lzma2),
    (3, Kind::Delta),
    (4, Kind::X86),
    (5, Kind::PowerPc),
    (6, Kind::Ia64),
    (7, Kind::Arm),
    (8, Kind::ArmThumb),
    (9, Kind::Sparc),
    (10, Kind::Arm64),
    (11, Kind::RiscV),
];

/// The values of each option.
const RANGES: [(&str, &[RangeInclusive<u32>]); 11] = [
    ("preset", &[0..=9, EXTREME..=EXTREME + 9]),
    ("dict_size", &[MIN_DICTIONARY..=1536 << 20]),
    ("lc", &[0..=4]),
    ("lp", &[0..=4]),
    ("pb", &[0..=4]),
    ("mode", &[1..=2]),
    ("nice_len", &[2..=273]),
    ("mf", &[0x03..=0x04, 0x12..=0x14]),
    ("depth", &[0..=u32::MAX]),
    ("dist", &[1..=256]),
    ("start_offset", &[0..=u32::MAX]),
];

impl Kind {
    fn compresses(self) -> bool {
        matches!(self, Self::Lzma1 | Self::Lzma2)
    }

    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Lzma1 | Self::Lzma2 => {
                &["preset", "dict_size", "lc", "lp", "pb", "mode", "nice_len", "mf", "depth"]
            }
            Self::Delta => &["dist"],
            _ => &["start_offset"],
        }
    }
}

#[derive(Debug)]
pub(super) struct Filter {
    pub(super) kind: Kind,
    options: Vec<(&'static str, u32)>,
}

impl Filter {
    pub(super) fn new(kind: Kind, option: &'static str, value: Option<u32>) -> Self {
        Self { kind, options: value.map(|value| (option, value)).into_iter().collect() }
    }

    pub(super) fn option(&self, name: &str) -> Option<u32> {
        self.options.iter().find(|(option, _)| *option == name).map(|(_, value)| *value)
    }

    pub(super) fn to_json(&self) -> Value {
        let id = IDS.iter().find(|(_, kind)| *kind == self.kind).map(|(id, _)| id);
        let options = self.options.iter().map(|&(name, value)| (name, json!(value)));
        [("id", json!(id))].into_iter().chain(options).collect()
    }

    fn from_json(setup: &mut Setup<'_>, json: &Json) -> Result<Self> {
        let id = json.required("id")?;
        let number: u64 = id.lenient_integer(setup.report())?;
        let Some(&(_, kind)) = IDS.iter().find(|(known, _)| *known == number) else {
            return Err(setup.refuse_setting(&id, "the id of an LZMA filter"));
        };
        json.only_members(&[&["id"], kind.options()].concat())?;
        let given = kind.options().iter().filter_map(|&name| Some((name, json.get(name)?)));
        let options = zarr_json::collect_all(
            given.map(|(name, value)| Ok((name, option(setup, name, &value)?))),
        )?;
        let filter = Self { kind, options };
        // Every preset has an `lc` of 3 and an `lp` of 0.
        if filter.option("lc").unwrap_or(3) + filter.option("lp").unwrap_or(0) > 4 {
            return Err(setup.refuse_setting(json, "lc and lp to add up to 4 or less"));
        }
        Ok(filter)
    }
}

pub(super) fn chain(setup: &mut Setup<'_>, json: &Json) -> Result<Vec<Filter>> {
    let filters = zarr_json::collect_all(
        json.items()?.iter().map(|filter| Filter::from_json(setup, filter)),
    )?;
    match filters.iter().position(|filter| filter.kind.compresses()) {
        Some(index) if index + 1 == filters.len() && filters.len() <= MAX_FILTERS => Ok(filters),
        _ => Err(setup.refuse_setting(
            json,
            format_args!(
                "up to {MAX_FILTERS} filters, the last and no other being LZMA1 or LZMA2,"
            ),
        )),
    }
}

pub(super) fn option(setup: &mut Setup<'_>, name: &str, json: &Json) -> Result<u32> {
    let value = json.lenient_integer(setup.report())?;
    let ranges =
        RANGES.iter().find(|(option, _)| *option == name).map_or(&[][..], |(_, ranges)| ranges);
    if ranges.iter().any(|range| range.contains(&value)) {
        return Ok(value);
    }
    let ranges: Vec<_> =
        ranges.iter().map(|range| format!("from {} to {}", range.start(), range.end())).collect();
    Err(setup.refuse_setting(json, format_args!("an integer {}", ranges.join(" or "))))
}
