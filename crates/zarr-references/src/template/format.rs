//! Python's two ways to format text, as far as file names need them: whole numbers and text, with a
//! width.

use super::syntax::{Fault, Value, check_length};

const UNSUPPORTED: &str = "a format takes only d and s, with a width, and one value for each";

/// `pattern % values`, as in `"%03d"`.
pub(super) fn percent(mut pattern: &str, values: &[Value]) -> Result<String, Fault> {
    let (mut text, mut values) = (String::new(), values.iter());
    while let Some((before, rest)) = pattern.split_once('%') {
        let (width, rest) = split_width(rest);
        let (kind, rest) = rest.split_at_checked(1).ok_or(UNSUPPORTED)?;
        text += before;
        text += &match (kind, (kind != "%").then(|| values.next()).flatten()) {
            ("%", _) if width.is_empty() => "%".into(),
            ("d" | "i", Some(number @ Value::Integer(_))) => padded(number, width)?,
            ("s", Some(value)) => padded(value, width.trim_start_matches('0'))?,
            _ => return Err(UNSUPPORTED.into()),
        };
        check_length(text.len())?;
        pattern = rest;
    }
    values.next().map_or(Ok(text + pattern), |_| Err(UNSUPPORTED.into()))
}

/// `pattern.format(values)`, as in `"{:03d}"`.
pub(super) fn braces(mut pattern: &str, values: &[Value]) -> Result<String, Fault> {
    let (mut text, mut positions) = (String::new(), 0..);
    while let Some((before, rest)) = pattern.split_once('{') {
        let (field, rest) = rest.split_once('}').ok_or(UNSUPPORTED)?;
        let (position, style) = field.split_once(':').unwrap_or((field, ""));
        let position = if position.is_empty() { positions.next() } else { position.parse().ok() };
        text += before;
        text += &match (position.and_then(|it| values.get(it)), split_width(style)) {
            (Some(number @ Value::Integer(_)), (width, "" | "d")) => padded(number, width)?,
            (Some(Value::Text(value)), ("", "" | "s")) => value.clone(),
            _ => return Err(UNSUPPORTED.into()),
        };
        check_length(text.len())?;
        pattern = rest;
    }
    Ok(text + pattern)
}

pub(super) fn zero_filled(text: &str, width: usize) -> Result<String, Fault> {
    check_length(width)?;
    let (sign, digits) = text.split_at(text.starts_with(['-', '+']).into());
    Ok(format!("{sign}{digits:0>0$}", width.saturating_sub(sign.len())))
}

fn split_width(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn padded(value: &Value, width: &str) -> Result<String, Fault> {
    let length = if width.is_empty() { 0 } else { width.parse().unwrap_or(usize::MAX) };
    check_length(length)?;
    match value.to_string() {
        text if width.starts_with('0') => zero_filled(&text, length),
        text => Ok(format!("{text:>length$}")),
    }
}
