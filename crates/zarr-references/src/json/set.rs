//! The keys of a JSON file, and what each stands for.

use std::sync::{Arc, OnceLock};

use zarr_store::{Bytes, Content, Error, Reference, Result};

use super::generator::Generator;
use super::table::Table;
use crate::common::{damaged, inline_bytes};
use crate::template::{Fault, Template, Templates};

/// What a key stands for. A fault in one value spoils only that key.
#[derive(Clone, Copy)]
pub(super) enum Value {
    /// A place in [`Set::inline`].
    Inline(usize),
    /// A place in [`Set::urls`].
    File(u32),
    Range {
        url: u32,
        offset: u64,
        length: u64,
    },
    Generated {
        generator: usize,
        number: u64,
    },
    Malformed,
}

pub(super) struct Url {
    pub(super) text: Arc<str>,
    pub(super) rendered: OnceLock<Result<Arc<str>, Fault>>,
}

#[derive(Default)]
pub(super) struct Set {
    pub(super) table: Table<Value>,
    pub(super) inline: Vec<Bytes>,
    pub(super) urls: Vec<Url>,
    pub(super) templates: Templates,
    pub(super) generators: Vec<Generator>,
    /// The generators whose keys are not in the table, but are worked out when they are wanted.
    pub(super) lazy: Vec<usize>,
}

impl Set {
    pub(super) fn value(&self, key: &str) -> Option<Value> {
        self.lazy_value(key).or_else(|| self.table.get(key).copied())
    }

    /// The value of `key`, if it is a lazy generator's that counts. `gen` replaces what is in `refs`,
    /// and a later entry of it an earlier one.
    pub(super) fn lazy_value(&self, key: &str) -> Option<Value> {
        let number_in =
            |&generator: &usize| Some((generator, self.generators[generator].number_of(key)?));
        let (generator, number) = self.lazy.iter().rev().find_map(number_in)?;
        match self.table.get(key) {
            Some(Value::Generated { generator: later, .. }) if *later > generator => None,
            _ => Some(Value::Generated { generator, number }),
        }
    }

    pub(super) fn content(&self, key: &str, value: Value) -> Result<Content> {
        let reference = match value {
            Value::Inline(at) => {
                return inline_bytes(key, self.inline[at].clone()).map(Content::Inline);
            }
            Value::File(url) => self.url(url).map(Reference::new),
            Value::Range { url, offset, length } => {
                self.url(url).map(|url| Reference::new(url).with_range(offset, length))
            }
            Value::Generated { generator, number } => {
                self.generators[generator].reference(number, &self.templates)
            }
            Value::Malformed => {
                let expected = "a string, an object, [url] or [url, offset, length]";
                return Err(damaged(key, format!("its reference is not {expected}")));
            }
        };
        reference.map(Content::Reference).map_err(|fault| unrendered(key, &fault))
    }

    /// The length of a value, if that is known without its file.
    pub(super) fn size(&self, value: Value) -> Option<u64> {
        match value {
            Value::Range { length, .. } => Some(length),
            other => self.content("", other).ok()?.size(),
        }
    }

    pub(super) fn url(&self, url: u32) -> Result<Arc<str>, Fault> {
        let Url { text, rendered } = &self.urls[url as usize];
        let render = || match !self.templates.is_empty() && text.contains("{{") {
            true => Ok(self.templates.render(&Template::parse(text)?, &[])?.into()),
            false => Ok(text.clone()),
        };
        rendered.get_or_init(render).clone()
    }
}

fn unrendered(key: &str, fault: &str) -> Error {
    damaged(key, format!("its template cannot be filled in: {fault}"))
}
