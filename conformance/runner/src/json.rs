//! JSON as programs really print it.

use serde_json::Value;

/// Parses a document that may have a byte-order mark, and bare words such as `NaN` and `-inf`,
/// which become strings.
pub(crate) fn parse_leniently(bytes: &[u8]) -> serde_json::Result<Value> {
    let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (mut strict, mut is_in_string) = (Vec::with_capacity(rest.len()), false);
    while let Some(&byte) = rest.first() {
        let word = if is_in_string { None } else { non_finite_word(rest) };
        let length = word.unwrap_or(if byte == b'\\' { rest.len().min(2) } else { 1 });
        let quote = word.map(|_| b'"');
        strict.extend(quote.iter().chain(&rest[..length]).chain(&quote));
        is_in_string ^= byte == b'"';
        rest = &rest[length..];
    }
    serde_json::from_slice(&strict)
}

/// The length of the word for a NaN or an infinity with which the text starts.
fn non_finite_word(text: &[u8]) -> Option<usize> {
    let sign = usize::from(text.starts_with(b"-"));
    let starts_with = |word: &&str| {
        text.get(sign..sign + word.len()).is_some_and(|t| t.eq_ignore_ascii_case(word.as_bytes()))
    };
    ["nan", "infinity", "inf"].into_iter().find(starts_with).map(|word| sign + word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_words_are_quoted() {
        let parsed = parse_leniently(br#"[NaN, -inf, Infinity, "a \" NaN\\", null, -1]"#).unwrap();
        assert_eq!(parsed, serde_json::json!(["NaN", "-inf", "Infinity", "a \" NaN\\", null, -1]));
    }
}
