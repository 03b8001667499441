//! HTTP/1.1 requests and responses.
//!
//! <https://www.rfc-editor.org/rfc/rfc9112>

use std::io::{self, BufRead, Read};

/// A request or a response.
#[derive(Clone, Debug, Default)]
pub struct Message {
    line: String,
    headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
}

impl Message {
    /// A response.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        let response =
            Self { line: format!("HTTP/1.1 {status} "), headers: Vec::new(), body: body.into() };
        let length = response.body.len();
        response.with("content-length", length)
    }

    /// A response with an error document in the form of S3's.
    pub fn error(status: u16, code: &str) -> Self {
        Self::new(status, format!("<?xml version=\"1.0\"?><Error><Code>{code}</Code></Error>"))
    }

    /// Sets a header.
    #[must_use]
    pub fn with(self, name: &str, value: impl ToString) -> Self {
        let mut message = self.without(name);
        message.headers.push((name.into(), value.to_string()));
        message
    }

    /// Removes a header.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(found, _)| !found.eq_ignore_ascii_case(name));
        self
    }

    /// The value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// A request's method.
    pub fn method(&self) -> &str {
        self.word(0)
    }

    /// A request's path and query, as sent.
    pub fn target(&self) -> &str {
        self.word(1)
    }

    /// A request's path, decoded.
    pub fn path(&self) -> String {
        decode(self.target().split('?').next().unwrap_or_default())
    }

    /// A parameter of a request's query, decoded.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = self.target().split_once('?')?.1.split('&');
        pairs.find_map(|pair| Some(decode(pair.strip_prefix(name)?.strip_prefix('=')?)))
    }

    /// Whether a request is one of those with which a client tests conditional writes.
    pub fn is_probe(&self) -> bool {
        self.target().contains("/.zarrkit-probe")
    }

    /// The body, as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    /// A response's status.
    pub fn status(&self) -> u16 {
        self.word(1).parse().unwrap_or_default()
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn without_body(&self) -> Self {
        Self { line: self.line.clone(), headers: self.headers.clone(), body: Vec::new() }
    }

    fn word(&self, index: usize) -> &str {
        self.line.split(' ').nth(index).unwrap_or_default()
    }

    /// Reads a message. One that came in chunks is given a length instead.
    pub(crate) fn read(from: &mut impl BufRead, has_body: bool) -> io::Result<Self> {
        let mut message = Self { line: line(from)?, ..Self::default() };
        while let Some((name, value)) = line(from)?.split_once(':') {
            message.headers.push((name.into(), value.trim().into()));
        }
        if has_body && message.header("transfer-encoding").is_some() {
            loop {
                let length = line(from)?;
                let count = message.read_body(from, &length, 16)?;
                line(from)?;
                if count == 0 {
                    let length = message.body.len();
                    return Ok(message.without("transfer-encoding").with("content-length", length));
                }
            }
        }
        if has_body && let Some(length) = message.header("content-length").map(String::from) {
            message.read_body(from, &length, 10)?;
        }
        Ok(message)
    }

    fn read_body(&mut self, from: &mut impl Read, length: &str, radix: u32) -> io::Result<usize> {
        let length = usize::from_str_radix(length, radix).map_err(io::Error::other)?;
        self.body.reserve(length);
        let count = from.take(length as u64).read_to_end(&mut self.body)?;
        if count == length { Ok(count) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    /// All that goes before the body.
    pub(crate) fn head(&self) -> String {
        let headers: String =
            self.headers().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("{}\r\n{headers}\r\n", self.line)
    }
}

fn line(from: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    Ok(line.strip_suffix("\r\n").ok_or(io::ErrorKind::UnexpectedEof)?.into())
}

/// Like S3, this takes `+` for a space even in a path.
fn decode(text: &str) -> String {
    let text = text.replace('+', " ");
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).expect("two digits after a percent sign"));
        bytes.extend(piece[2..].bytes());
    }
    String::from_utf8(bytes).expect("a target in UTF-8")
}
