//! One value of a parsed document.

use std::{any::type_name, fmt, ops::Range, sync::Arc};

use serde_json::Value;

use crate::{
    Diagnostic, Error, Report, Result, Rule, abbreviate, collect_all,
    document::{Document, Id, Kind, ROOT},
    quote, rules,
};

/// One value of a parsed document, which knows where it came from. Cloning is cheap.
///
/// The `as_` methods give `None` for a value of another type. Their checked forms give an error
/// that names the store key and the pointer, and says what was expected and found.
///
/// Two values are equal if they differ only in layout, member order and string escapes.
#[derive(Clone)]
pub struct Json {
    document: Arc<Document>,
    id: Id,
}

impl Json {
    pub(crate) fn root(document: Document) -> Self {
        Self { document: Arc::new(document), id: ROOT }
    }

    pub(crate) fn at(&self, id: Id) -> Self {
        Self { document: Arc::clone(&self.document), id }
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    pub(crate) fn id(&self) -> Id {
        self.id
    }

    pub(crate) fn kind(&self) -> Kind {
        self.document.node(self.id).kind
    }

    /// The store key of the document; empty for a value built in memory.
    pub fn key(&self) -> &str {
        self.document.source.key()
    }

    /// The JSON pointer from the root of the document to this value.
    pub fn pointer(&self) -> String {
        self.document.pointer(self.id)
    }

    /// The bytes of the document that this value takes.
    pub fn span(&self) -> Range<usize> {
        self.document.node(self.id).span.range()
    }

    /// The exact source text of this value.
    pub fn text(&self) -> &str {
        self.document.text(self.id)
    }

    /// The text to store for this value. For a root, that is its document byte for byte, with any
    /// surrounding space or byte-order mark.
    pub fn stored_text(&self) -> &str {
        if self.id == ROOT { self.document.source.text() } else { self.text() }
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.kind(), Kind::Null)
    }

    /// Whether this is an array.
    pub fn is_array(&self) -> bool {
        matches!(self.kind(), Kind::Array(_))
    }

    /// Whether this is an object.
    pub fn is_object(&self) -> bool {
        matches!(self.kind(), Kind::Object(_))
    }

    /// The value of a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        let Kind::Bool(value) = self.kind() else { return None };
        Some(value)
    }

    /// The content of a string.
    pub fn as_str(&self) -> Option<&str> {
        let Kind::String(run) = self.kind() else { return None };
        Some(&self.document.strings[run.range()])
    }

    /// The exact text of a number, which may be a bare `NaN`, `Infinity` or `-Infinity`.
    pub fn as_number(&self) -> Option<&str> {
        matches!(self.kind(), Kind::Number).then(|| self.text())
    }

    /// The items of an array.
    pub fn as_items(&self) -> Option<Vec<Json>> {
        let Kind::Array(run) = self.kind() else { return None };
        Some(self.document.children(run).iter().map(|&id| self.at(id)).collect())
    }

    /// The members of an object, in source order. Of members with one name, only the last counts.
    pub fn as_members(&self) -> Option<Vec<(String, Json)>> {
        let Kind::Object(run) = self.kind() else { return None };
        let member = |id| (self.document.name(id).to_owned(), self.at(id));
        Some(self.document.members(run).into_iter().map(member).collect())
    }

    /// One member of an object, found in logarithmic time.
    pub fn get(&self, name: &str) -> Option<Json> {
        let Kind::Object(run) = self.kind() else { return None };
        self.document.member(run, name).map(|id| self.at(id))
    }

    /// The checked form of [`as_bool`](Self::as_bool).
    pub fn boolean(&self) -> Result<bool> {
        self.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// The checked form of [`as_str`](Self::as_str).
    pub fn string(&self) -> Result<&str> {
        self.as_str().ok_or_else(|| self.expected("a string"))
    }

    /// A number written without fraction or exponent, that fits `T`.
    pub fn integer<T: TryFrom<i128>>(&self) -> Result<T> {
        self.parse_integer(self.as_number().unwrap_or_default())
    }

    /// Like [`integer`](Self::integer), but also reads `"12"` and `12.0`, as deviations.
    pub fn lenient_integer<T: TryFrom<i128>>(&self, report: &mut Report) -> Result<T> {
        let text = self.as_number().or(self.as_str()).unwrap_or_default();
        let whole = match text.split_once('.') {
            Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
            _ => text,
        };
        let integer = self.parse_integer(whole)?;
        if whole != self.text() {
            let message = format!("{} is read as the integer {whole}", self.describe());
            report.note(self.diagnose(&rules::INTEGER_SPELLING, message));
        }
        Ok(integer)
    }

    fn parse_integer<T: TryFrom<i128>>(&self, text: &str) -> Result<T> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
            return Err(self.expected("an integer"));
        }
        text.parse().ok().and_then(|wide: i128| T::try_from(wide).ok()).ok_or_else(|| {
            let (target, found) = (type_name::<T>(), self.describe());
            let message = format!("expected an integer that fits {target}, found {found}");
            self.diagnose(&rules::OUT_OF_RANGE, message).into()
        })
    }

    /// The checked form of [`as_items`](Self::as_items).
    pub fn items(&self) -> Result<Vec<Json>> {
        self.as_items().ok_or_else(|| self.expected("an array"))
    }

    /// The checked form of [`as_members`](Self::as_members).
    pub fn members(&self) -> Result<Vec<(String, Json)>> {
        self.as_members().ok_or_else(|| self.expected("an object"))
    }

    /// The checked form of [`get`](Self::get).
    pub fn required(&self, name: &str) -> Result<Json> {
        if !self.is_object() {
            return Err(self.expected("an object"));
        }
        self.get(name).ok_or_else(|| {
            let message = format!("the member {} is missing", quote(name));
            self.diagnose(&rules::MISSING_MEMBER, message).into()
        })
    }

    /// Refuses each member of this object whose name is not in `known`.
    pub fn only_members(&self, known: &[&str]) -> Result<()> {
        let mut unknown = self.members()?;
        unknown.retain(|(name, _)| !known.contains(&name.as_str()));
        let refuse = |(name, value): (String, Json)| -> Result<()> {
            let message = format!("unknown member {}", quote(&name));
            Err(value.diagnose(&rules::UNKNOWN_MEMBER, message).into())
        };
        collect_all(unknown.into_iter().map(refuse)).map(drop)
    }

    /// Refuses this value if it, or a member within it, overrides a different one of the same name.
    pub fn unambiguous(&self) -> Result<()> {
        let conflicts = &self.document.conflicts;
        let first = conflicts.get(conflicts.partition_point(|&id| id < self.id));
        match first.map(|&id| self.at(id)) {
            Some(member) if member.span().start < self.span().end => {
                let name = quote(self.document.name(member.id));
                let message = format!("duplicate member {name} is given different values");
                Err(member.diagnose(&rules::CONFLICTING_MEMBERS, message).into())
            }
            _ => Ok(()),
        }
    }

    /// A diagnostic located at this value.
    pub fn diagnose(&self, rule: &'static Rule, message: impl Into<String>) -> Diagnostic {
        let value = (Arc::clone(&self.document), self.id);
        Diagnostic::new(rule, message).at(&self.document.source, self.span(), Some(value))
    }

    /// The error "expected `what`, found" this value, under [`rules::WRONG_TYPE`].
    pub fn expected(&self, what: &str) -> Error {
        let message = format!("expected {what}, found {}", self.describe());
        self.diagnose(&rules::WRONG_TYPE, message).into()
    }

    /// This value as a message shows it: on one line, escaped and abbreviated.
    pub fn describe(&self) -> String {
        let text = self.text();
        let head = &text[..text.floor_char_boundary(4096)];
        abbreviate(&head.lines().map(str::trim).collect::<Vec<_>>().join(" "))
    }

    /// This value for `serde_json`. An integer past 64 bits is rounded to a float, and a number
    /// with no finite float, such as a bare `NaN`, becomes a string of its text.
    pub fn to_value(&self) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::Bool(value) => value.into(),
            Kind::Number => self.text().parse().map_or_else(|_| self.text().into(), Value::Number),
            Kind::String(_) => self.as_str().into(),
            Kind::Array(_) => self.as_items().iter().flatten().map(Self::to_value).collect(),
            Kind::Object(_) => {
                let members = self.as_members().into_iter().flatten();
                members.map(|(name, value)| (name, value.to_value())).collect()
            }
        }
    }
}

pub(crate) fn is_non_finite(number: &[u8]) -> bool {
    matches!(number, b"NaN" | b"Infinity" | b"-Infinity")
}

/// Panics if the value's text would take 4 GiB or more. [`Json::serialize`] gives an error instead.
impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        Self::from_rendered("", value.to_string())
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.document.same(self.id, &other.document, other.id)
    }
}

impl Eq for Json {}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}
