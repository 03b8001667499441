//! One pass over JSON that may be a gigabyte long, with no tree.
//!
//! A value that is itself a document is only delimited here. It is parsed when it is read, as any
//! other store's is, and so may have a bare `NaN`.

use std::borrow::Cow;

use zarr_store::{Error, Result};

use crate::common::damaged;

pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// The first byte of whatever comes next.
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.skip_while(|byte| byte.is_ascii_whitespace());
        self.rest().first().copied()
    }

    pub(super) fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// Goes through an object. `value` is given each name, and must take its value.
    pub(super) fn members(
        &mut self,
        mut value: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        self.sequence(*b"{}", |scanner| {
            let name = scanner.string()?;
            scanner.expect(b':')?;
            value(scanner, &name)
        })
    }

    /// Goes through a list. `item` must take each one.
    pub(super) fn items(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(*b"[]", item)
    }

    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        if self.take(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.take(b',') {
                return self.expect(close);
            }
        }
    }

    pub(super) fn string(&mut self) -> Result<Cow<'a, str>> {
        let start = self.at;
        let raw = self.raw_string()?;
        unescape(raw).ok_or_else(|| Self { at: start, ..*self }.unexpected("a valid escape"))
    }

    /// What is between the quotes.
    fn raw_string(&mut self) -> Result<&'a str> {
        self.expect(b'"')?;
        let start = self.at;
        loop {
            self.skip_while(|byte| byte != b'"' && byte != b'\\');
            match self.rest() {
                [b'"', ..] => break,
                [_, _, ..] => self.at += 2,
                _ => return Err(self.unexpected("the end of a string")),
            }
        }
        self.at += 1;
        Ok(&self.text[start..self.at - 1])
    }

    /// The text of the next value, of any type.
    pub(super) fn raw_value(&mut self) -> Result<&'a str> {
        let mut depth = 0_usize;
        self.peek();
        let start = self.at;
        loop {
            match self.peek() {
                Some(b'"') => _ = self.raw_string()?,
                Some(b'{' | b'[') => (depth, self.at) = (depth + 1, self.at + 1),
                Some(b'}' | b']') if depth > 0 => (depth, self.at) = (depth - 1, self.at + 1),
                Some(b',' | b':') if depth > 0 => self.at += 1,
                Some(byte) if is_in_word(byte) => self.skip_while(is_in_word),
                _ => return Err(self.unexpected("a value")),
            }
            if depth == 0 {
                return Ok(&self.text[start..self.at]);
            }
        }
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.unexpected("the end of the file")))
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| is_skipped(**byte)).count();
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.take(byte) { Ok(()) } else { Err(self.unexpected(&format!("{:?}", byte as char))) }
    }

    #[cold]
    fn unexpected(&self, expected: &str) -> Error {
        let before = &self.text.as_bytes()[..self.at];
        let line = before.split(|&byte| byte == b'\n').count();
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        let cut = if self.rest().len() < 2 { ", so it may have been cut short" } else { "" };
        damaged("", format!("its JSON lacks {expected} at line {line}, column {column}{cut}"))
    }
}

/// Whether `byte` can be part of a number, or of a word such as `null`.
fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.')
}

fn unescape(mut raw: &str) -> Option<Cow<'_, str>> {
    if !raw.contains('\\') {
        return Some(raw.into());
    }
    let mut text = String::with_capacity(raw.len());
    while let Some((plain, rest)) = raw.split_once('\\') {
        let kind;
        (kind, raw) = rest.split_at_checked(1)?;
        text += plain;
        text.push(match kind {
            "\"" => '"',
            "\\" => '\\',
            "/" => '/',
            "b" => '\u{8}',
            "f" => '\u{c}',
            "n" => '\n',
            "r" => '\r',
            "t" => '\t',
            "u" => take_character(&mut raw)?,
            _ => return None,
        });
    }
    Some((text + raw).into())
}

/// What follows a `\u`: four digits, and for a surrogate the escape of its other half.
fn take_character(raw: &mut &str) -> Option<char> {
    fn take_unit(raw: &mut &str) -> Option<u16> {
        let digits;
        (digits, *raw) = raw.split_at_checked(4).filter(|(digits, _)| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    }
    let first = take_unit(raw)?;
    char::from_u32(first.into()).or_else(|| {
        *raw = raw.strip_prefix("\\u")?;
        char::decode_utf16([first, take_unit(raw)?]).next()?.ok()
    })
}
