//! Builds new documents from parts of old ones. Only the layout changes: numbers, strings and
//! member names keep their exact text, and an indented object keeps the spacing of its colons.

use std::{borrow::Cow, collections::HashMap};

use serde_json::Value;

use crate::{Json, document::Kind, json::is_non_finite};

/// Past this much text nothing is indented, since indenting can multiply a deep document's size.
const INDENTED_BYTES: usize = 64 << 20;

impl Json {
    /// An array of these items.
    pub fn array(items: impl IntoIterator<Item = Json>) -> Json {
        let mut writer = Writer::default();
        writer.array(&items.into_iter().collect::<Vec<_>>());
        writer.finish("")
    }

    /// An object of these members, in this order.
    pub fn object<N: AsRef<str>>(members: impl IntoIterator<Item = (N, Json)>) -> Json {
        let mut writer = Writer::default();
        writer.object(false, members.into_iter().map(|(name, it)| (literal(name.as_ref()), it)));
        writer.finish("")
    }

    /// This object with one member set. See [`with_members`](Self::with_members).
    #[must_use]
    pub fn with_member(&self, name: &str, value: impl Into<Json>) -> Json {
        self.with_members([(name, Some(value.into()))])
    }

    /// This object with one member removed. See [`with_members`](Self::with_members).
    #[must_use]
    pub fn without_member(&self, name: &str) -> Json {
        self.with_members([(name, None)])
    }

    /// This object with members set, or removed by `None`, as a new document under the same key.
    ///
    /// Members keep their place and new ones come last. Any other kind of value counts as `{}`.
    #[must_use]
    pub fn with_members<N: AsRef<str>>(
        &self,
        changes: impl IntoIterator<Item = (N, Option<Json>)>,
    ) -> Json {
        let mut members = Vec::new();
        let mut places = HashMap::new();
        for (name, value) in self.as_members().unwrap_or_default() {
            places.insert(name, members.len());
            members.push((self.name_text(&value).into(), Some(value)));
        }
        for (name, value) in changes {
            let place = *places.entry(name.as_ref().to_owned()).or_insert_with(|| {
                members.push((literal(name.as_ref()), None));
                members.len() - 1
            });
            members[place].1 = value;
        }
        let mut writer = Writer::default();
        let members = members.into_iter().filter_map(|(name, value)| Some((name, value?)));
        writer.object(self.has_bare_colons(), members);
        writer.finish(self.key())
    }

    /// This value, indented, as a document of its own under `key`.
    #[must_use]
    pub fn to_document(&self, key: &str) -> Json {
        let mut writer = Writer::default();
        writer.value(self);
        writer.finish(key)
    }

    /// This value as strict JSON: a bare `NaN` or infinity becomes a string, a lone surrogate
    /// becomes U+FFFD, and overridden members and any byte-order mark are dropped.
    #[must_use]
    pub fn to_conforming(&self) -> Json {
        let mut writer = Writer { strict: true, ..Writer::default() };
        writer.value(self);
        writer.finish(self.key())
    }

    /// Whether it is an object that has a line for each member, but no space after their colons.
    ///
    /// Few writers lay out JSON so, which makes it a sign of who wrote a document.
    pub fn has_bare_colons(&self) -> bool {
        let members = self.text().strip_prefix('{').filter(|it| it.starts_with(['\n', '\r']));
        let first_value = members.and_then(|members| Some(members.split_once("\":")?.1));
        first_value.is_some_and(|value| !value.starts_with(char::is_whitespace))
    }

    /// This value as a new document whose objects have [bare colons](Self::has_bare_colons).
    #[must_use]
    pub fn with_bare_colons(&self) -> Json {
        let mut writer = Writer { bare_colons: true, ..Writer::default() };
        writer.value(self);
        writer.finish(self.key())
    }

    fn name_text(&self, member: &Json) -> &str {
        self.document().text(member.id() - 1)
    }
}

/// A string as JSON text.
fn literal(string: &str) -> Cow<'static, str> {
    Value::from(string).to_string().into()
}

#[derive(Default)]
struct Writer {
    text: String,
    depth: usize,
    strict: bool,
    bare_colons: bool,
}

impl Writer {
    fn value(&mut self, json: &Json) {
        let text = json.text();
        match json.kind() {
            Kind::Array(_) => self.array(&json.as_items().unwrap_or_default()),
            Kind::Object(_) => {
                let strict = self.strict;
                let members = json.as_members().unwrap_or_default();
                let bare_colons = self.bare_colons || json.has_bare_colons();
                self.object(
                    bare_colons,
                    members.into_iter().map(|(name, value)| {
                        (if strict { literal(&name) } else { json.name_text(&value).into() }, value)
                    }),
                );
            }
            Kind::String(_) if self.strict => {
                self.text += &literal(json.as_str().unwrap_or_default())
            }
            Kind::Number if self.strict && is_non_finite(text.as_bytes()) => {
                self.text += &literal(text)
            }
            _ => self.text += text,
        }
    }

    fn array(&mut self, items: &[Json]) {
        if items.iter().any(|item| item.is_array() || item.is_object()) {
            self.block(['[', ']'], items, Self::value);
        } else {
            self.text.push('[');
            for (index, item) in items.iter().enumerate() {
                self.text += if index == 0 { "" } else { ", " };
                self.value(item);
            }
            self.text.push(']');
        }
    }

    /// Each member is the JSON text of its name, and its value.
    fn object<'a>(
        &mut self,
        bare_colons: bool,
        members: impl Iterator<Item = (Cow<'a, str>, Json)>,
    ) {
        self.block(['{', '}'], members, |writer, (name, value)| {
            writer.text += &name;
            writer.text += if bare_colons { ":" } else { ": " };
            writer.value(&value);
        });
    }

    fn block<T>(
        &mut self,
        [open, close]: [char; 2],
        entries: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.text.push(open);
        let start = self.text.len();
        self.depth += 1;
        for entry in entries {
            self.text += if self.text.len() == start { "" } else { "," };
            self.new_line();
            write(self, entry);
        }
        self.depth -= 1;
        if self.text.len() > start {
            self.new_line();
        }
        self.text.push(close);
    }

    fn new_line(&mut self) {
        if self.text.len() > INDENTED_BYTES {
            return;
        }
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", self.depth));
    }

    fn finish(self, key: &str) -> Json {
        Json::from_rendered(key, self.text + "\n")
    }
}
