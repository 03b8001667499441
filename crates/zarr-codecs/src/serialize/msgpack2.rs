//! The `msgpack2` codec: objects as [nested lists](super::nested_lists) in MessagePack.
//!
//! <https://numcodecs.readthedocs.io/en/stable/other/msgpacks.html>
//! <https://github.com/msgpack/msgpack/blob/master/spec.md>
//!
//! Elements are JSON values, so byte strings and extension types, which JSON lacks, are refused.

use std::fmt::Display;
use std::io::Write;

use rmp::{Marker, decode, encode};
use serde_json::json;
use zarr_json::{Json, Result};

use super::nan_bits;
use super::nested_lists::{self, Notation};
use crate::{CodecError, Output, Setup, Stage};

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let (raw, use_bin_type, use_single_float) = zarr_json::all((
        setup.boolean("raw"),
        setup.boolean("use_bin_type"),
        setup.boolean("use_single_float"),
    ))?;
    let use_single_float = use_single_float.unwrap_or(false);
    let notation = MsgPack { use_single_float, has_nan_bits: false };
    Ok(nested_lists::stage(setup, notation).spelled_v2(json!({
        "id": "msgpack2",
        "raw": raw.unwrap_or(false),
        "use_bin_type": use_bin_type.unwrap_or(true),
        "use_single_float": use_single_float,
    })))
}

#[derive(Debug)]
struct MsgPack {
    use_single_float: bool,
    has_nan_bits: bool,
}

impl MsgPack {
    fn write_float(&self, float: f64, output: &mut Output<'_>) -> Result<(), CodecError> {
        match self.use_single_float {
            true => written(encode::write_f32(output, float as f32)),
            false => written(encode::write_f64(output, float)),
        }
    }

    fn transcribe_float(&self, float: f64, text: &mut Output<'_>) -> Result<(), CodecError> {
        match float {
            f64::INFINITY => text.extend(b"Infinity"),
            f64::NEG_INFINITY => text.extend(b"-Infinity"),
            _ if float.is_nan() && self.has_nan_bits => {
                text.extend(nan_bits::to_json(float).as_bytes())
            }
            _ => written(write!(text, "{float:?}")),
        }
    }

    /// Moves one value, which may nest `depth` levels, from `input` to `text`.
    fn transcribe(
        &self,
        input: &mut &[u8],
        depth: usize,
        text: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        use Marker::*;
        let deeper = || {
            depth.checked_sub(1).ok_or_else(|| {
                CodecError::too_large("an element is nested past the limit for JSON")
            })
        };
        match peek(input)? {
            Null => read(decode::read_nil(input)).and_then(|()| text.extend(b"null")),
            True | False => written(write!(text, "{}", read(decode::read_bool(input))?)),
            FixPos(_) | FixNeg(_) | U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64 => {
                written(write!(text, "{}", read(decode::read_int::<i128, _>(input))?))
            }
            F32 => self.transcribe_float(read(decode::read_f32(input))?.into(), text),
            F64 => self.transcribe_float(read(decode::read_f64(input))?, text),
            FixStr(_) | Str8 | Str16 | Str32 => {
                let length = read(decode::read_str_len(input))? as usize;
                let string = str::from_utf8(read(input.split_off(..length).ok_or(()))?)
                    .map_err(|_| CodecError::damaged("a string is not valid UTF-8"))?;
                written(serde_json::to_writer(text, string))
            }
            FixArray(_) | Array16 | Array32 => {
                let depth = deeper()?;
                text.extend(b"[")?;
                for index in 0..read(decode::read_array_len(input))? {
                    text.extend(if index > 0 { b"," } else { b"" })?;
                    self.transcribe(input, depth, text)?;
                }
                text.extend(b"]")
            }
            FixMap(_) | Map16 | Map32 => {
                let depth = deeper()?;
                text.extend(b"{")?;
                for index in 0..read(decode::read_map_len(input))? {
                    if !matches!(peek(input)?, FixStr(_) | Str8 | Str16 | Str32) {
                        return Err(not_json("a map with a key that is not a string"));
                    }
                    text.extend(if index > 0 { b"," } else { b"" })?;
                    self.transcribe(input, depth, text)?;
                    text.extend(b":")?;
                    self.transcribe(input, depth, text)?;
                }
                text.extend(b"}")
            }
            Bin8 | Bin16 | Bin32 => Err(not_json("a byte string")),
            Reserved => {
                Err(CodecError::damaged("the chunk has the marker 0xc1, which is never used"))
            }
            _ => Err(not_json("a value of an extension type")),
        }
    }

    fn write_number(&self, text: &str, output: &mut Output<'_>) -> Result<(), CodecError> {
        let is_integer = text.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
        match (text.parse(), text.parse(), text.parse::<f64>()) {
            (Ok(signed), ..) => written(encode::write_sint(output, signed)),
            (_, Ok(unsigned), _) => written(encode::write_uint(output, unsigned)),
            (.., Ok(float)) if !is_integer => self.write_float(float, output),
            _ => {
                Err(CodecError::unrepresentable("MessagePack has no integers of more than 64 bits"))
            }
        }
    }
}

impl Notation for MsgPack {
    const SEPARATOR: &[u8] = b"";
    const CLOSE: &[u8] = b"";

    fn with_nan_bits(&self) -> Option<Self> {
        Some(Self { has_nan_bits: true, ..*self })
    }

    fn open(&self, length: u64, output: &mut Output<'_>) -> Result<(), CodecError> {
        written(encode::write_array_len(output, length_of(length)?))
    }

    fn write(&self, value: &Json, output: &mut Output<'_>) -> Result<(), CodecError> {
        if let Some(nan) =
            nan_bits::from_json(value.text().as_bytes()).filter(|_| self.has_nan_bits)
        {
            self.write_float(nan, output)
        } else if let Some(text) = value.as_str() {
            write_string(text, output)
        } else if let Some(text) = value.as_number() {
            self.write_number(text, output)
        } else if let Some(truth) = value.as_bool() {
            written(encode::write_bool(output, truth))
        } else if let Some(items) = value.as_items() {
            self.open(items.len() as u64, output)?;
            items.iter().try_for_each(|item| self.write(item, output))
        } else if let Some(members) = value.as_members() {
            written(encode::write_map_len(output, length_of(members.len() as u64)?))?;
            members.iter().try_for_each(|(name, value)| {
                write_string(name, output)?;
                self.write(value, output)
            })
        } else {
            written(encode::write_nil(output))
        }
    }

    fn to_json<'a>(
        &self,
        mut input: &'a [u8],
        depth: usize,
        text: &mut Output<'a>,
    ) -> Result<(), CodecError> {
        self.transcribe(&mut input, depth, text)?;
        match input.len() {
            0 => Ok(()),
            extra => {
                Err(CodecError::damaged(format_args!("{extra} bytes follow the chunk's list")))
            }
        }
    }
}

fn write_string(text: &str, output: &mut Output<'_>) -> Result<(), CodecError> {
    written(encode::write_str_len(output, length_of(text.len() as u64)?))?;
    output.extend(text.as_bytes())
}

fn length_of(length: u64) -> Result<u32, CodecError> {
    length
        .try_into()
        .map_err(|_| CodecError::too_large("MessagePack has no lengths of more than 32 bits"))
}

/// An [`Output`] fails only for lack of memory.
fn written<T>(result: Result<T, impl Display>) -> Result<(), CodecError> {
    result.map(drop).map_err(CodecError::too_large)
}

/// Once a marker is known, reading what it announces fails only at the end of the input.
fn read<T, E>(result: Result<T, E>) -> Result<T, CodecError> {
    result.map_err(|_| CodecError::damaged("the chunk is cut short"))
}

fn peek(input: &[u8]) -> Result<Marker, CodecError> {
    read(decode::read_marker(&mut &*input))
}

fn not_json(what: &str) -> CodecError {
    CodecError::unsupported(format_args!("the chunk holds {what}, which is not a JSON value"))
}
