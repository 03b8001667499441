//! Selections as NumPy users type them: `0:10, ::2, -1, [4, 2], ...`.

use std::str::FromStr;

use zarr_json::quote;

use super::index::Form as IndexForm;
use super::{Form, Index, Selection};
use crate::{Error, Result};

/// Reads what goes between the brackets of a NumPy subscript. So `[4, 2]` is a list along the first
/// axis, and `4, 2` is one element.
impl FromStr for Selection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut depth = 0;
        let is_separator = |c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth == 0
        };
        let (mut first, mut last) = (Vec::new(), None::<Vec<_>>);
        for part in text.trim().split_terminator(is_separator).map(str::trim) {
            match (part, &mut last) {
                ("..." | "…", None) => last = Some(Vec::new()),
                (_, last) => last.as_mut().unwrap_or(&mut first).push(part.parse()?),
            }
        }
        Ok(Self(Form::Axes(first, last.unwrap_or_default())))
    }
}

impl FromStr for Index {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        index(text.trim()).map(Self).ok_or_else(|| {
            let hint = match text.trim_start().starts_with('[') && text.contains(':') {
                true => "; leave out the outer brackets",
                false => "",
            };
            Error::usage(format_args!(
                "{} is not an index such as 5, a slice such as 0:10:2 or a list such as [4,2]{hint}",
                quote(text)
            ))
        })
    }
}

fn index(text: &str) -> Option<IndexForm> {
    if let Some(list) = text.strip_prefix('[') {
        let items = list.strip_suffix(']')?.trim().split_terminator(',');
        return items.map(number).collect::<Option<_>>().map(IndexForm::List);
    }
    let optional =
        |text: &str| if text.trim().is_empty() { Some(None) } else { number(text).map(Some) };
    let (start, stop, step) = match text.split(':').collect::<Vec<_>>()[..] {
        [only] => return number(only).map(IndexForm::One),
        [start, stop] => (start, stop, ""),
        [start, stop, step] => (start, stop, step),
        _ => return None,
    };
    let step = optional(step)?.unwrap_or(1).try_into().ok()?;
    Some(IndexForm::Slice { start: optional(start)?, stop: optional(stop)?, step })
}

fn number(text: &str) -> Option<i128> {
    let number: i128 = text.trim().parse().ok()?;
    (number.unsigned_abs() <= u64::MAX.into()).then_some(number)
}
