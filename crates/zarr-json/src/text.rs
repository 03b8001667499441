//! Makes text from a store safe to show.

/// Escapes control characters, and the invisible ones that reorder text or break lines.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Like [`escape`], and cuts the text short after 100 characters.
pub fn abbreviate(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => escape(&text[..end]) + "...",
        None => escape(text),
    }
}

/// Like [`abbreviate`], in double quotes.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", abbreviate(text))
}
