//! A value as text for people, and as JSON.

use std::fmt::{self, Display, Formatter, Result, Write};

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;

use super::time::{write_datetime, write_duration};
use super::{FloatValue, Value};

/// Honours a width and an alignment, so that values can be set in columns.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if f.width().is_none() {
            return write_text(f, self);
        }
        let text = fmt::from_fn(|f| write_text(f, self));
        f.pad(&if f.alternate() { format!("{text:#}") } else { text.to_string() })
    }
}

impl Value {
    /// The value as compact JSON, to print or to turn into a string.
    ///
    /// The text of a [`Value::Json`] is passed on, with any bare `NaN` that Python put there.
    pub fn json(&self) -> impl Display {
        fmt::from_fn(|f| write_json(f, self))
    }
}

fn write_text(f: &mut Formatter<'_>, value: &Value) -> Result {
    match value {
        Value::Bool(value) => write!(f, "{value}"),
        Value::Int(value) => write!(f, "{value}"),
        Value::Float(value) => value.fmt(f),
        Value::Complex(re, im) => {
            re.fmt(f)?;
            if im.to_f64().is_nan() || im.to_f64().is_sign_positive() {
                f.write_char('+')?;
            }
            im.fmt(f)?;
            f.write_char('j')
        }
        Value::String(text) => write_string(f, text),
        Value::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
        Value::DateTime(count, scale) => write_datetime(f, *count, *scale),
        Value::TimeDelta(count, scale) => write_duration(f, *count, *scale),
        Value::Record(members) => write_joined(f, ["{", ", ", "}"], members, |f, (name, value)| {
            let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_word { f.write_str(name) } else { write_string(f, name) }?;
            f.write_str(": ")?;
            write_text(f, value)
        }),
        Value::List(items) => write_joined(f, ["[", ", ", "]"], items, write_text),
        // Valid JSON has line ends and tabs only between its tokens.
        Value::Json(text) => {
            let space = |c: char| if c.is_ascii_whitespace() { ' ' } else { c };
            text.chars().try_for_each(|c| write_visible(f, space(c)))
        }
    }
}

fn write_json(f: &mut Formatter<'_>, value: &Value) -> Result {
    match value {
        Value::Bool(_) | Value::Int(_) | Value::String(_) | Value::Json(_) => write_text(f, value),
        Value::Float(value) => write_json_float(f, value),
        Value::Complex(re, im) => write_joined(f, ["[", ",", "]"], &[*re, *im], write_json_float),
        Value::Bytes(bytes) => write!(f, "\"{}\"", Base64Display::new(bytes, &STANDARD)),
        Value::DateTime(..) | Value::TimeDelta(..) => write!(f, "\"{value}\""),
        Value::Record(members) => write_joined(f, ["{", ",", "}"], members, |f, (name, value)| {
            write_string(f, name)?;
            f.write_char(':')?;
            write_json(f, value)
        }),
        Value::List(items) => write_joined(f, ["[", ",", "]"], items, write_json),
    }
}

fn write_json_float(f: &mut Formatter<'_>, value: &FloatValue) -> Result {
    if value.to_f64().is_finite() { write!(f, "{value}") } else { write!(f, "\"{value}\"") }
}

fn write_joined<T>(
    f: &mut Formatter<'_>,
    [open, between, close]: [&str; 3],
    items: &[T],
    write_item: impl Fn(&mut Formatter<'_>, &T) -> Result,
) -> Result {
    f.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { between })?;
        write_item(f, item)?;
    }
    f.write_str(close)
}

/// A JSON string that is also safe in a terminal, which `serde_json`'s are not.
fn write_string(f: &mut Formatter<'_>, text: &str) -> Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", c.escape_default())?,
            _ => write_visible(f, c)?,
        }
    }
    f.write_char('"')
}

/// Escapes controls, line separators and what turns the direction of the text that follows.
fn write_visible(f: &mut Formatter<'_>, c: char) -> Result {
    if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
        write!(f, "\\u{:04x}", u32::from(c))
    } else {
        f.write_char(c)
    }
}
