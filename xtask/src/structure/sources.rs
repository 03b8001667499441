//! Rust source as tokens: enough to find paths and attributes, and no more.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

/// Every Rust file under `folder`, in order.
pub(super) fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// Words, `::`, and single marks. Comments, strings and characters are left out.
pub(super) fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = ignored_length(text).unwrap_or_else(|| {
            let length = match first {
                _ if is_word(first) => text.find(|c| !is_word(c)).unwrap_or(text.len()),
                _ if text.starts_with("::") => 2,
                _ => first.len_utf8(),
            };
            tokens.push(&text[..length]);
            length
        });
        text = &text[length..];
    }
    tokens
}

/// The length of the space, comment, string or character that `text` starts with.
fn ignored_length(text: &str) -> Option<usize> {
    let through = |start: usize, end: &str| {
        Some(text[start..].find(end).map_or(text.len(), |at| start + at + end.len()))
    };
    if let Some(raw) = ["r", "br", "cr"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
        let body = raw.trim_start_matches('#');
        let end = format!("\"{}", &raw[..raw.len() - body.len()]);
        return through(text.len() - body.strip_prefix('"')?.len(), &end);
    }
    let mut characters = text.char_indices();
    match (characters.next()?.1, text.chars().nth(1)) {
        (space, _) if space.is_whitespace() => Some(space.len_utf8()),
        ('/', Some('/')) => through(2, "\n"),
        ('/', Some('*')) => through(2, "*/"),
        ('\'', Some('\\')) => through(3, "'"),
        // Without a second quote it is a lifetime.
        ('\'', _) => characters.nth(1).filter(|&(_, c)| c == '\'').map(|(at, _)| at + 1),
        ('"', _) => loop {
            match characters.next()? {
                (at, '"') => break Some(at + 1),
                (_, '\\') => _ = characters.next(),
                _ => {}
            }
        },
        _ => None,
    }
}

/// The number of tokens up to the end of the item that `tokens` starts with.
pub(super) fn item_length(tokens: &[&str]) -> usize {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        match token {
            "{" | "(" | "[" => depth += 1,
            "}" | ")" | "]" => depth -= 1,
            _ => {}
        }
        depth < 0 || depth == 0 && matches!(token, "}" | ";")
    });
    end.map_or(tokens.len(), |end| end + usize::from(depth == 0))
}
