//! Reading a JSON file of references, in either version.
//!
//! <https://fsspec.github.io/kerchunk/spec.html>

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use zarr_json::{Json, Limits, Report, abbreviate, escape};
use zarr_store::{Bytes, Error, ErrorKind, Result, key};

use super::generator::Generator;
use super::scan::Scanner;
use super::set::{Set, Url, Value};
use super::table::Table;
use crate::common::{damaged, too_large};

/// A generator of more keys than this is not expanded, if its keys show their combinations.
const FEW_KEYS: u64 = 1 << 12;
/// How many generators may be left so. Each is tried for each key.
const MOST_LAZY: usize = 1 << 10;
/// The most keys that the others may have in all.
const MOST_EXPANDED: u64 = 1 << 22;
/// What a row of the table takes besides its key.
const ROW_BYTES: usize = 48;

const DOCUMENTS: [&str; 3] = [".zgroup", ".zarray", "zarr.json"];

/// `None` if `text` is an object of some other kind.
pub(super) fn parse(text: &str, limits: &Limits) -> Result<Option<Set>> {
    let (mut parser, mut scanner) = (Parser::default(), Scanner::new(text));
    let (mut flat, mut refs) = (Table::default(), None);
    let (mut version, mut templates, mut generators) = (None, None, None);
    scanner.members(|scanner, name| {
        match (name, scanner.peek()) {
            ("refs", Some(b'{')) => {
                let table = refs.insert(Table::default());
                scanner.members(|scanner, key| parser.add(table, key, scanner))?;
            }
            ("version", _) => version = Some(scanner.raw_value()?),
            ("templates", Some(b'{')) => templates = Some(scanner.raw_value()?),
            ("gen", Some(b'[' | b'{')) => generators = Some(scanner.raw_value()?),
            _ => parser.add(&mut flat, name, scanner)?,
        }
        Ok(())
    })?;
    scanner.finish()?;

    let mut set = parser.set;
    if refs.is_none() && (version.is_none() || generators.is_none()) {
        let is_document =
            |key: &str| key.rsplit('/').next().is_some_and(|it| DOCUMENTS.contains(&it));
        let has_document = flat.iter().any(|(key, _)| is_document(key));
        return Ok(has_document.then(|| Set { table: flat, ..set }));
    }
    if let Some(other) = version.filter(|it| !matches!(*it, "1" | "1.0" | "\"1\"")) {
        let message =
            format!("its version is {}, and only 0 and 1 are known", escape(&abbreviate(other)));
        return Err(Error::new(ErrorKind::Unsupported, "", message));
    }
    set.table = refs.unwrap_or_default();
    if let Some(templates) = templates {
        Scanner::new(templates).members(|scanner, name| {
            let text = match scanner.peek() {
                Some(b'"') => scanner.string()?,
                _ => return Err(damaged("", format!("its template {name:?} is no string"))),
            };
            set.templates.insert(name.into(), &text);
            Ok(())
        })?;
    }
    if let Some(generators) = generators {
        let json = Json::parse("gen", generators.as_bytes(), limits, &mut Report::default());
        let items = json.and_then(|json| json.items()).map_err(|it| damaged("", it.to_string()))?;
        add_generators(&mut set, &items, limits.metadata_bytes())?;
    }
    Ok(Some(set))
}

#[derive(Default)]
struct Parser {
    set: Set,
    places: HashMap<Arc<str>, u32>,
    /// Neighbours mostly share a file.
    last_url: u32,
}

impl Parser {
    fn add(
        &mut self,
        table: &mut Table<Value>,
        key: &str,
        scanner: &mut Scanner<'_>,
    ) -> Result<()> {
        let value = match scanner.peek() {
            Some(b'[') => self.reference(scanner)?,
            Some(b'"') => self.inline(scanner.string()?.into_owned()),
            Some(b'{') => self.inline(scanner.raw_value()?.into()),
            _ => scanner.raw_value().map(|_| Value::Malformed)?,
        };
        insert(table, key, value)
    }

    fn inline(&mut self, text: String) -> Value {
        self.set.inline.push(Bytes::from(text));
        Value::Inline(self.set.inline.len() - 1)
    }

    fn reference(&mut self, scanner: &mut Scanner<'_>) -> Result<Value> {
        let (mut url, mut numbers, mut count) = (None, [None; 2], 0_usize);
        scanner.items(|scanner| {
            match count {
                0 if scanner.peek() == Some(b'"') => url = self.place_of(&scanner.string()?),
                1 | 2 => numbers[count - 1] = byte_count(scanner.raw_value()?),
                _ => _ = scanner.raw_value()?,
            }
            count += 1;
            Ok(())
        })?;
        Ok(match (count, url, numbers) {
            (1, Some(url), _) => Value::File(url),
            (3, Some(url), [Some(offset), Some(length)]) => Value::Range { url, offset, length },
            _ => Value::Malformed,
        })
    }

    fn place_of(&mut self, url: &str) -> Option<u32> {
        let urls = &mut self.set.urls;
        if urls.get(self.last_url as usize).is_none_or(|last| &*last.text != url) {
            self.last_url = match self.places.get(url) {
                Some(&place) => place,
                None => {
                    let (text, place) = (Arc::<str>::from(url), urls.len().try_into().ok()?);
                    self.places.insert(text.clone(), place);
                    urls.push(Url { text, rendered: OnceLock::new() });
                    place
                }
            };
        }
        Some(self.last_url).filter(|_| !url.is_empty())
    }
}

/// A table of pandas leaves whole numbers as `12.0`.
fn byte_count(text: &str) -> Option<u64> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

fn insert(table: &mut Table<Value>, key: &str, value: Value) -> Result<()> {
    if table.len() == Table::<Value>::CAPACITY {
        return Err(too_large("", "its keys are past the limit of 2^32"));
    }
    // Writers join a root path that is empty to a name, and VirtualiZarr gives a scalar's chunk none.
    match key.strip_prefix('/').unwrap_or(key) {
        key if key.is_empty() || key.ends_with('/') => {
            let key = format!("{key}0");
            if table.get(&key).is_none() {
                table.insert(&key, value);
            }
        }
        // Paths joined by hand would otherwise name no chunk, and so read as the fill value.
        key if key.contains("//") || key.starts_with("./") || key.contains("/./") => {
            let key = key
                .split('/')
                .filter(|name| !matches!(*name, "" | "."))
                .collect::<Vec<_>>()
                .join("/");
            if table.get(&key).is_none() {
                table.insert(&key, value);
            }
        }
        key => table.insert(key, value),
    }
    Ok(())
}

/// The keys that are expanded, and the templates that give them, may take `limit` bytes.
fn add_generators(set: &mut Set, items: &[Json], limit: u64) -> Result<()> {
    let in_entry =
        |at: usize, fault| damaged("", format!("entry {at} of its gen is unusable: {fault}"));
    let (mut expanded, mut keys) = (Vec::new(), 0_u64);
    for (at, json) in items.iter().enumerate() {
        let generator = Generator::new(json).map_err(|fault| in_entry(at, fault))?;
        // Only numbers differ among its keys, so the first shows whether all are well formed.
        let is_plain = || {
            let first = generator.key(0, &set.templates);
            generator.is_invertible() && first.is_ok_and(|first| key::check(&first).is_ok())
        };
        if generator.count() > FEW_KEYS && set.lazy.len() < MOST_LAZY && is_plain() {
            set.lazy.push(at);
        } else {
            keys = keys.saturating_add(generator.count());
            expanded.push(at);
        }
        set.generators.push(generator);
    }
    let past_limit = |limit: String| {
        let rule = "unless each key spells out every dimension as a plain number, as \"a/{{i}}.{{j}}\" does";
        too_large("", format!("its gen is past the limit of {limit}, which holds {rule}"))
    };
    if keys > MOST_EXPANDED {
        return Err(past_limit(format!("{MOST_EXPANDED} keys")));
    }
    let mut bytes = 0;
    for at in expanded {
        let generator = &set.generators[at];
        // Any parenthesis may call a template.
        let calls = |text: &str| text.matches('(').count() * set.templates.longest();
        let cost = items[at].get("key").map_or(0, |key| key.text().len() + calls(key.text()));
        for number in 0..generator.count() {
            let key = generator.key(number, &set.templates).map_err(|fault| in_entry(at, fault))?;
            let each = (key.len() + cost + ROW_BYTES) as u64;
            bytes += each;
            // The keys to come are about as long, so there is no need to make them first.
            if bytes + each * (generator.count() - number - 1) > limit {
                return Err(past_limit(format!("{limit} bytes of keys and templates")));
            }
            insert(&mut set.table, &key, Value::Generated { generator: at, number })?;
        }
    }
    Ok(())
}
