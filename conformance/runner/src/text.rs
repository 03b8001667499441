//! Text of a length that fits a report.

/// The text's first characters, with an ellipsis if there were more.
pub(crate) fn shortened(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// The last lines of a program's error output that fit a report, as one line.
pub(crate) fn last_lines(text: &str) -> String {
    const LENGTH: usize = 250;
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).rev();
    let mut kept = shortened(lines.next().unwrap_or_default(), 4 * LENGTH);
    for line in lines {
        if line.len() + kept.len() >= LENGTH {
            return format!("… {kept}");
        }
        kept = format!("{line} {kept}");
    }
    kept
}
