//! The part of a document to show with a finding: small, however long the lines, and safe to print.

use std::ops::Range;

use zarrkit::Diagnostic;
use zarrkit::json::escape;

/// The most characters to show of a line before the fault, within it and after it.
const BEFORE: usize = 40;
const WITHIN: usize = 60;
const AFTER: usize = 25;
/// Of a fault on more lines than this, only the first is shown.
const LINES: usize = 8;

const CUT: &str = "...";

pub(super) struct Excerpt {
    pub(super) text: String,
    /// Where the fault lies in the text.
    pub(super) span: Range<usize>,
    /// The line of the document on which the text starts.
    pub(super) line: usize,
}

impl Excerpt {
    /// `None` if the diagnostic has no position.
    pub(super) fn of(found: &Diagnostic) -> Option<Self> {
        let (text, span) = around(found.source_text()?, found.span()?);
        Some(Self { text, span, line: found.line()? })
    }

    /// The column of the text at which the fault starts.
    pub(super) fn column(&self) -> usize {
        self.text[..self.span.start].chars().count() + 1
    }
}

/// The text around `span`, and where the span lies in it.
fn around(document: &str, span: Range<usize>) -> (String, Range<usize>) {
    let is_in_line = |c: &char| !matches!(c, '\n' | '\r');
    let before = document[..span.start].chars().rev().take_while(is_in_line);
    let mut before: Vec<char> = before.take(BEFORE + 1).collect();
    if before.len() > BEFORE {
        before.splice(BEFORE.., CUT.chars());
    }
    let before = printable(&before.iter().rev().collect::<String>());

    let fault = &document[span.clone()];
    let is_whole = fault.len() <= LINES * 4 * WITHIN
        && fault.lines().count() <= LINES
        && fault.lines().all(|line| line.chars().count() <= WITHIN && !line.contains('\r'));
    let (within, after) = match is_whole {
        true => {
            let lines: Vec<_> = fault.lines().map(printable).collect();
            (lines.join("\n"), start_of(document[span.end..].chars().take_while(is_in_line), AFTER))
        }
        false => (start_of(fault.chars().take_while(is_in_line), WITHIN), String::new()),
    };
    let span = before.len()..before.len() + within.len();
    (before + &within + &after, span)
}

fn start_of(mut line: impl Iterator<Item = char>, length: usize) -> String {
    let start: String = line.by_ref().take(length).collect();
    let is_cut = start.chars().count() == length && line.next().is_some();
    printable(&start) + if is_cut { CUT } else { "" }
}

fn printable(text: &str) -> String {
    escape(&text.replace('\t', "    ")).replace('\u{feff}', "\\u{feff}")
}
