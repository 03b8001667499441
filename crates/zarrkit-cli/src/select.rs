//! The value of `--select`.

use zarrkit::{Array, NamedSelection, Selection};

use crate::failure::{Failure, Outcome};

/// Whether `text` goes by the names of dimensions, and not by their positions.
pub(crate) fn is_by_name(text: &str) -> bool {
    text.contains('=')
}

/// What `text` selects from `array`.
pub(crate) fn in_array(text: &str, array: &Array) -> Outcome<Selection> {
    match is_by_name(text) {
        true => Ok(text.parse::<NamedSelection>()?.in_array(array)?),
        false => by_position(text, array.shape().len()),
    }
}

/// Reads a subscript, with or without the brackets that it has in NumPy.
pub(crate) fn by_position(text: &str, rank: usize) -> Outcome<Selection> {
    let text = text.trim();
    let Some(inner) = inside(text, ['[', ']']) else {
        return Ok(inside(text, ['(', ')']).unwrap_or(text).parse()?);
    };
    if !inner.contains([':', '.', '[']) && inner.trim().split_terminator(',').count() > rank.max(1)
    {
        return Err(Failure::Usage(format!(
            "{text} has an index for more axes than the array's {rank}; \
             for a list of indices along the first axis, write [{text}]"
        )));
    }
    Ok(inner.parse()?)
}

/// What lies within one pair of brackets around all of `text`. `[1],[2]` has no such pair.
fn inside(text: &str, [open, close]: [char; 2]) -> Option<&str> {
    let inner = text.strip_prefix(open)?.strip_suffix(close)?;
    let step = |depth: u32, c| (depth + u32::from(c == open)).checked_sub(u32::from(c == close));
    inner.chars().try_fold(0, step).map(|_| inner)
}
