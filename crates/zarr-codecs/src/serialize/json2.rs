//! The `json2` codec: objects as [nested lists](super::nested_lists) in JSON, with bare NaN.
//!
//! <https://numcodecs.readthedocs.io/en/stable/other/json.html>

use serde_json::json;
use zarr_json::{Json, Result};

use super::nested_lists::{self, Notation};
use super::pickle::refusing;
use crate::{CodecError, Output, Setup, Stage};

/// Python's names for UTF-8 and for ASCII, which is part of it, in lower case without punctuation.
const ENCODINGS: [&str; 5] = ["utf8", "u8", "utf", "ascii", "usascii"];

/// Python's own switches, with their defaults. None changes what a chunk means.
const SWITCHES: [(&str, bool); 6] = [
    ("allow_nan", true),
    ("check_circular", true),
    ("ensure_ascii", true),
    ("skipkeys", false),
    ("sort_keys", true),
    ("strict", true),
];

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let encoding = setup.setting("encoding");
    let encoding = encoding.as_ref().map_or(Ok("utf-8"), Json::string)?;
    let mut spelling =
        json!({"id": "json2", "encoding": encoding, "indent": null, "separators": [",", ":"]});
    for (name, default) in SWITCHES {
        spelling[name] = setup.boolean(name)?.unwrap_or(default).into();
    }
    for name in ["indent", "separators"] {
        if let Some(layout) = setup.setting(name) {
            spelling[name] = layout.to_value();
        }
    }
    let stage = match ENCODINGS.contains(&&*encoding.to_lowercase().replace(['-', '_'], "")) {
        true => nested_lists::stage(setup, Json2),
        false => refusing(setup, "only the encodings utf-8 and ascii are supported"),
    };
    Ok(stage.spelled_v2(spelling))
}

#[derive(Debug)]
struct Json2;

impl Notation for Json2 {
    const SEPARATOR: &[u8] = b",";
    const CLOSE: &[u8] = b"]";

    fn open(&self, _: u64, output: &mut Output<'_>) -> Result<(), CodecError> {
        output.extend(b"[")
    }

    /// Writes only ASCII, which suits every setting. Anything else can stand only inside a string.
    fn write(&self, value: &Json, output: &mut Output<'_>) -> Result<(), CodecError> {
        let mut rest = value.text();
        while let Some((start, wide)) = rest.char_indices().find(|(_, it)| !it.is_ascii()) {
            output.extend(&rest.as_bytes()[..start])?;
            for unit in wide.encode_utf16(&mut [0; 2]) {
                output.extend(format!("\\u{unit:04x}").as_bytes())?;
            }
            rest = &rest[start + wide.len_utf8()..];
        }
        output.extend(rest.as_bytes())
    }

    fn to_json<'a>(
        &self,
        input: &'a [u8],
        _: usize,
        text: &mut Output<'a>,
    ) -> Result<(), CodecError> {
        simdutf8::basic::from_utf8(input)
            .map_err(|_| CodecError::damaged("the chunk is not valid UTF-8"))?;
        text.lend(input)
    }
}
