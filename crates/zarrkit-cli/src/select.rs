//! The value of `--select`.

use zarrkit::{Array, Copier, Error, NamedSelection, Result, Selection};

/// Whether `text` goes by the names of dimensions, and not by their positions.
fn is_by_name(text: &str) -> bool {
    text.contains('=')
}

/// What `text` selects from `array`.
pub fn in_array(text: &str, array: &Array) -> Result<Selection> {
    match is_by_name(text) {
        true => text.parse::<NamedSelection>()?.in_array(array),
        false => by_position(text, array.shape().len()),
    }
}

/// Has `copier` take only what `text` selects.
pub fn in_copy(text: &str, copier: Copier) -> Result<Copier> {
    Ok(match is_by_name(text) {
        true => copier.select(text.parse()?),
        false => copier.select_by_position(by_position(text, usize::MAX)?),
    })
}

/// Reads a subscript, with or without the brackets that it has in NumPy.
fn by_position(text: &str, rank: usize) -> Result<Selection> {
    let text = text.trim();
    let Some(inner) = inside(text, ['[', ']']) else {
        return inside(text, ['(', ')']).unwrap_or(text).parse();
    };
    if !inner.contains([':', '.', '[']) && inner.trim().split_terminator(',').count() > rank.max(1)
    {
        return Err(Error::usage(format!(
            "{text} has an index for more axes than the array's {rank}; \
             for a list of indices along the first axis, write [{text}]"
        )));
    }
    inner.parse()
}

/// What lies within one pair of brackets around all of `text`. `[1],[2]` has no such pair.
fn inside(text: &str, [open, close]: [char; 2]) -> Option<&str> {
    let inner = text.strip_prefix(open)?.strip_suffix(close)?;
    let step = |depth: u32, c| (depth + u32::from(c == open)).checked_sub(u32::from(c == close));
    inner.chars().try_fold(0, step).map(|_| inner)
}
