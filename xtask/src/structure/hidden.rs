//! No crate reaches into another through `#[doc(hidden)]`.

use std::fs;

use super::sources::{files, tokens};
use crate::shell::source;
use crate::{Result, all};

/// What the code from `#[derive(Record)]` calls, which must be public for that alone.
const DERIVE_SUPPORT: &str = "derive_support";

pub(super) fn check() -> Result {
    all(files(&source("crates"))?.into_iter().map(|file| {
        let text = fs::read_to_string(&file)?;
        let tokens = tokens(&text);
        let marks =
            (0..tokens.len()).filter(|&at| tokens[at..].starts_with(&["doc", "(", "hidden"]));
        all(marks.map(|at| match item_name(&tokens[at..]) {
            DERIVE_SUPPORT => Ok(()),
            name => {
                let file = file.strip_prefix(source(""))?.display();
                Err(format!("{file}: {name} is hidden. Document it, or make it private").into())
            }
        }))
    }))
}

/// The name of the first item that `tokens` define, or of what they import.
fn item_name<'a>(tokens: &[&'a str]) -> &'a str {
    const KEYWORDS: [&str; 8] = ["enum", "fn", "mod", "static", "struct", "trait", "type", "const"];
    let is_before_name = |pair: &&[&str]| KEYWORDS.contains(&pair[0]) && pair[1] != "fn";
    let head = tokens.split(|&token| token == ";" || token == "{").next().unwrap_or_default();
    head.windows(2).find(is_before_name).unwrap_or(head).last().copied().unwrap_or_default()
}
