//! What the commands' outputs have in common.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};

use zarrkit::NodePath;
use zarrkit::json::{Json, escape};

use crate::failure::{Failure, Outcome};

/// Prints a command's findings. Unless all `is_well` the status is 1, even if the reader has left.
pub(crate) fn findings(
    is_well: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if is_well => Ok(()),
        _ => Err(Failure::Reported),
    }
}

/// `json` as strict, indented JSON that is also safe in a terminal.
pub(crate) fn json(json: &Json) -> String {
    let mut text = String::new();
    for c in json.to_conforming().text().chars() {
        // Past ASCII, a character can only be inside a string.
        if c < '\x7f' || escape(c.encode_utf8(&mut [0; 4])).starts_with(c) {
            text.push(c);
        } else {
            text += &format!("\\u{:04x}", u32::from(c));
        }
    }
    text
}

/// The same on one line.
pub(crate) fn json_line(value: &Json) -> String {
    let text = json(value);
    let parts = text.lines().map(str::trim_start);
    parts.flat_map(|part| [part, if part.ends_with(',') { " " } else { "" }]).collect()
}

/// Anything that serde can write, as a member of a command's JSON output.
pub(crate) fn to_json(value: impl serde::Serialize) -> Json {
    Json::serialize(&value).expect("strings, numbers and lists of them are JSON")
}

/// A path from the node that a command was given, which is itself `.`.
pub(crate) fn relative(path: &NodePath) -> String {
    if path.is_root() { ".".into() } else { escape(path.as_str()) }
}

/// Items in parentheses, as in `(10, 20)`.
pub(crate) fn tuple(items: impl IntoIterator<Item: Display>) -> String {
    format!("({})", joined(items, ", "))
}

pub(crate) fn joined(items: impl IntoIterator<Item: Display>, between: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(between)
}

/// A count and its noun, as in `1 chunk` and `2 chunks`.
pub(crate) fn counted(count: usize, noun: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{count} {noun}{}", if count == 1 { "" } else { "s" }))
}
