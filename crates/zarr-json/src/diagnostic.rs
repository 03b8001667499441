//! Rules, and what is said when one is broken.

use std::{
    fmt,
    ops::Range,
    sync::{Arc, OnceLock},
};

use crate::{
    abbreviate,
    document::{Document, Id},
    escape,
    source::Source,
};

/// How much a broken rule matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Breaks the specification and has no obvious meaning. It is refused.
    Invalid,
    /// Breaks the specification but has one obvious meaning. It is read, and never introduced.
    Deviation,
    /// May be valid, but is beyond this implementation. It is refused.
    Unsupported,
    /// Valid, but likely to cause trouble.
    Advice,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Invalid => "invalid",
            Self::Deviation => "deviation",
            Self::Unsupported => "unsupported",
            Self::Advice => "advice",
        })
    }
}

/// What a rule rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// A clause of a specification, by its id in the conformance catalogue.
    Clause(&'static str),
    /// What writers do in practice.
    Practice,
    /// A limit of this implementation.
    Limit,
}

/// One kind of problem, under a stable code.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    code: &'static str,
    class: Class,
    basis: Basis,
    remedy: &'static str,
}

impl Rule {
    /// Declares a rule. `code` is in kebab case, and `remedy` says how to mend the problem.
    pub const fn new(code: &'static str, class: Class, basis: Basis, remedy: &'static str) -> Self {
        Self { code, class, basis, remedy }
    }

    /// The stable code, such as `fill-out-of-range`.
    pub const fn code(&self) -> &'static str {
        self.code
    }

    /// How much the problem matters.
    pub const fn class(&self) -> Class {
        self.class
    }

    /// What the rule rests on.
    pub const fn basis(&self) -> Basis {
        self.basis
    }

    /// How to mend the problem.
    pub const fn remedy(&self) -> &'static str {
        self.remedy
    }
}

/// One problem, and where it is.
///
/// It displays as `key:line:column: at /pointer: message`, less the parts that it lacks, with
/// control characters escaped.
#[derive(Clone)]
pub struct Diagnostic {
    rule: &'static Rule,
    message: String,
    key: Option<Arc<str>>,
    location: Option<Box<SourceLocation>>,
}

#[derive(Clone)]
struct SourceLocation {
    source: Arc<Source>,
    span: Range<usize>,
    value: Option<(Arc<Document>, Id)>,
    /// Made on demand: many diagnostics may lie under one very long name.
    pointer: OnceLock<String>,
}

impl Diagnostic {
    /// A problem with no position in a document. [`Json::diagnose`](crate::Json::diagnose) makes one with.
    pub fn new(rule: &'static Rule, message: impl Into<String>) -> Self {
        Self { rule, message: escape(&message.into()), key: None, location: None }
    }

    /// Names the store key that has the problem. The empty string names none.
    #[must_use]
    pub fn in_key(mut self, key: &str) -> Self {
        self.key = (!key.is_empty()).then(|| key.into());
        self
    }

    /// Another problem at the same key and position.
    #[must_use]
    pub fn restated(&self, rule: &'static Rule, message: impl Into<String>) -> Self {
        Self { key: self.key.clone(), location: self.location.clone(), ..Self::new(rule, message) }
    }

    pub(crate) fn at(
        mut self,
        source: &Arc<Source>,
        span: Range<usize>,
        value: Option<(Arc<Document>, Id)>,
    ) -> Self {
        self.location = Some(Box::new(SourceLocation {
            source: Arc::clone(source),
            span,
            value,
            pointer: OnceLock::new(),
        }));
        self.key = Some(Arc::clone(source.key())).filter(|key| !key.is_empty());
        self
    }

    /// The rule that is broken.
    pub fn rule(&self) -> &'static Rule {
        self.rule
    }

    /// The class of the rule.
    pub fn class(&self) -> Class {
        self.rule.class
    }

    /// What is wrong, without the location. Control characters are escaped.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The store key, unescaped.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The JSON pointer to the value at fault, unescaped.
    pub fn pointer(&self) -> Option<&str> {
        let SourceLocation { value, pointer, .. } = self.location.as_deref()?;
        let (document, id) = value.as_ref()?;
        Some(pointer.get_or_init(|| document.pointer(*id)))
    }

    /// The bytes at fault within [`source_text`](Self::source_text), on character boundaries.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.location.as_ref()?.span.clone())
    }

    /// The text of the whole document, unescaped.
    pub fn source_text(&self) -> Option<&str> {
        Some(self.location.as_ref()?.source.text())
    }

    /// The line on which the span starts, from 1.
    pub fn line(&self) -> Option<usize> {
        let location = self.location.as_ref()?;
        Some(location.source.position(location.span.start).line)
    }

    /// The column at which the span starts, in characters from 1.
    pub fn column(&self) -> Option<usize> {
        let location = self.location.as_ref()?;
        Some(location.source.position(location.span.start).column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pointer = self.pointer();
        match (self.key(), self.line().zip(self.column())) {
            (Some(key), Some((line, column))) => write!(f, "{}:{line}:{column}: ", escape(key))?,
            (Some(key), None) => write!(f, "{}: ", escape(key))?,
            (None, Some((line, column))) if pointer.is_none() => {
                write!(f, "line {line}, column {column}: ")?;
            }
            // A value built in memory has no lines that its author has seen.
            (None, _) => {}
        }
        if let Some(pointer) = pointer.filter(|pointer| !pointer.is_empty()) {
            write!(f, "at {}: ", abbreviate(pointer))?;
        }
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}] {self}", self.rule.class, self.rule.code)
    }
}
