//! Chunk key encodings:
//! [default](https://zarr-specs.readthedocs.io/en/latest/v3/chunk-key-encodings/default/index.html) and
//! [v2](https://zarr-specs.readthedocs.io/en/latest/v3/chunk-key-encodings/v2/index.html).

use std::fmt::Write;

use serde_json::{Value, json};
use zarr_json::{Extension, Json, Report, Result, all, quote};

use crate::{Format, members, rules};

/// What stands between the indices of a chunk key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Separator {
    /// `.`
    Dot,
    /// `/`
    Slash,
}

impl Separator {
    /// The separator as text.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Dot => ".",
            Self::Slash => "/",
        }
    }

    pub(crate) fn from_json(json: &Json) -> Result<Self> {
        members::one_of(json, &rules::SEPARATOR, &[(".", Self::Dot), ("/", Self::Slash)])
    }
}

/// How a cell of the chunk grid becomes a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChunkKeyEncoding {
    /// `c/1/2`; with no dimensions, `c`. Version 3 only.
    Default(Separator),
    /// `1.2`; with no dimensions, `0`. Versions 2 and 3.
    V2(Separator),
    /// `c1/2`; with no dimensions, `c0`. The draft only.
    Draft(Separator),
}

impl ChunkKeyEncoding {
    /// What a format uses unless told otherwise.
    pub const fn usual(format: Format) -> Self {
        match format {
            Format::V2 => Self::V2(Separator::Dot),
            Format::V3 => Self::Default(Separator::Slash),
            Format::Draft => Self::Draft(Separator::Slash),
        }
    }

    /// The encodings that a writer may have used in place of this one, whatever its format.
    pub fn others(self) -> impl Iterator<Item = Self> {
        use Separator::{Dot, Slash};
        let all: &[Self] = match self {
            Self::Draft(_) => &[Self::Draft(Slash), Self::Draft(Dot)],
            _ => &[Self::V2(Slash), Self::V2(Dot), Self::Default(Slash), Self::Default(Dot)],
        };
        all.iter().copied().filter(move |other| *other != self)
    }

    /// The separator.
    pub const fn separator(self) -> Separator {
        let (Self::Default(separator) | Self::V2(separator) | Self::Draft(separator)) = self;
        separator
    }

    /// The same encoding with another separator.
    #[must_use]
    pub const fn with_separator(self, separator: Separator) -> Self {
        match self {
            Self::Default(_) => Self::Default(separator),
            Self::V2(_) => Self::V2(separator),
            Self::Draft(_) => Self::Draft(separator),
        }
    }

    /// Appends the key of `cell` to `key`.
    pub fn write(self, cell: &[u64], key: &mut String) {
        let (mut lead, scalar) = self.lead_and_scalar();
        if cell.is_empty() {
            key.push_str(scalar);
        }
        for index in cell {
            key.push_str(lead);
            write!(key, "{index}").expect("a string takes any text");
            lead = self.separator().as_str();
        }
    }

    /// The cell of `rank` indices for which [`write`](Self::write) gives exactly `key`.
    pub fn parse(self, key: &str, rank: usize) -> Option<Vec<u64>> {
        let (lead, scalar) = self.lead_and_scalar();
        if rank == 0 {
            return (key == scalar).then(Vec::new);
        }
        let index = |text: &str| {
            let canonical = text == "0" || !text.starts_with(['0', '+']);
            text.parse().ok().filter(|_| canonical)
        };
        let indices = key.strip_prefix(lead)?.split(self.separator().as_str());
        indices.map(index).collect::<Option<Vec<_>>>().filter(|cell| cell.len() == rank)
    }

    /// What comes before the first index, and the whole key when there is none.
    const fn lead_and_scalar(self) -> (&'static str, &'static str) {
        match self {
            Self::Default(Separator::Dot) => ("c.", "c"),
            Self::Default(Separator::Slash) => ("c/", "c"),
            Self::V2(_) => ("", "0"),
            Self::Draft(_) => ("c", "c0"),
        }
    }

    pub(crate) const fn exists_in(self, format: Format) -> bool {
        matches!(
            (self, format),
            (Self::Default(_), Format::V3)
                | (Self::V2(_), Format::V2 | Format::V3)
                | (Self::Draft(_), Format::Draft)
        )
    }

    pub(crate) fn from_v3(json: &Json, report: &mut Report) -> Result<Self> {
        let extension = Extension::from_v3(json)?;
        let usual = match extension.name() {
            "default" => Self::usual(Format::V3),
            "v2" => Self::usual(Format::V2),
            name => {
                let message = format!("unknown chunk key encoding {}", quote(name));
                return Err(json.diagnose(&rules::CHUNK_KEY_ENCODING_UNKNOWN, message).into());
            }
        };
        members::note_if_ignorable(&extension, report);
        extension.note_if_bare(report);
        let separator = extension.setting("separator");
        let (separator, ()) = all((
            separator.map_or(Ok(usual.separator()), |json| Separator::from_json(&json)),
            extension.only_settings(&["separator"]),
        ))?;
        Ok(usual.with_separator(separator))
    }

    pub(crate) fn to_v3(self) -> Value {
        let name = if matches!(self, Self::V2(_)) { "v2" } else { "default" };
        json!({"name": name, "configuration": {"separator": self.separator().as_str()}})
    }
}
