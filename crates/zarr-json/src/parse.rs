//! Reads [JSON](https://www.rfc-editor.org/rfc/rfc8259) text into a [`Document`], with the
//! departures that real writers make.

use std::{borrow::Cow, collections::TryReserveError, ops::Range, sync::Arc};

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use crate::{
    Diagnostic, Json, Limits, Report, Result, Rule,
    document::{Document, Id, Kind, Node, ROOT, Run},
    json::is_non_finite,
    quote, rules,
    source::Source,
};

const BYTE_ORDER_MARK: &str = "\u{feff}";

impl Json {
    /// Parses the document stored under `key`, which is used only in diagnostics.
    ///
    /// Each kind of deviation is noted once, at its first place, with a count of the others.
    pub fn parse(key: &str, bytes: &[u8], limits: &Limits, report: &mut Report) -> Result<Json> {
        let (size, limit) = (bytes.len() as u64, limits.metadata_bytes());
        if size > limit {
            let message =
                format!("the document has {size} bytes, past the metadata_bytes limit of {limit}");
            return Err(Diagnostic::new(&rules::LIMIT_EXCEEDED, message).in_key(key).into());
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            let valid = String::from_utf8_lossy(&bytes[..error.valid_up_to()]).into_owned();
            let end = valid.len();
            let message = format!("the document is not UTF-8 text (byte {:#04x})", bytes[end]);
            let source = Arc::new(Source::new(key, valid));
            Diagnostic::new(&rules::ENCODING, message).at(&source, end..end, None)
        })?;
        let mut owned = String::new();
        owned.try_reserve_exact(text.len()).map_err(|_| out_of_memory(key))?;
        owned.push_str(text);
        parse(Source::new(key, owned), limits.json_depth(), report)
    }

    /// Parses text that this crate has rendered.
    pub(crate) fn from_rendered(key: &str, text: String) -> Json {
        assert!(u32::try_from(text.len()).is_ok(), "a JSON document must be under 4 GiB");
        parse(Source::new(key, text), usize::MAX, &mut Report::default())
            .expect("rendered text is JSON")
    }
}

fn parse(source: Source, max_depth: usize, report: &mut Report) -> Result<Json> {
    let source = Arc::new(source);
    let (readable, surrogates) = mask_deviations(source.text());
    let mut parser = Parser {
        tokens: Jiter::new(readable.as_bytes()).with_allow_inf_nan(),
        document: Document {
            source: Arc::clone(&source),
            nodes: Vec::new(),
            children: Vec::new(),
            strings: String::new(),
            conflicts: Vec::new(),
        },
        pending: Vec::new(),
        non_finite: Tally::default(),
        duplicates: Tally::default(),
        max_depth,
    };
    parser.root().map_err(|error| error.diagnose(&source, max_depth))?;
    let Parser { document, non_finite, duplicates, .. } = parser;
    let root = Json::root(document);

    let mut note_text = |rule: &'static Rule, span: Range<usize>, message: String| {
        report.note(Diagnostic::new(rule, message).at(&source, span, None));
    };
    if source.text().starts_with(BYTE_ORDER_MARK) {
        let message = "the document starts with a byte-order mark".to_owned();
        note_text(&rules::BYTE_ORDER_MARK, 0..BYTE_ORDER_MARK.len(), message);
    }
    if let Some((at, others)) = surrogates.summary() {
        let escape = &source.text()[at..at + 6];
        let message = format!("{escape} is half a surrogate pair, and is read as U+FFFD{others}");
        note_text(&rules::LONE_SURROGATE, at..at + 6, message);
    }
    if let Some((id, others)) = non_finite.summary() {
        let number = root.at(id);
        let message = format!("a bare {} is not JSON{others}", number.text());
        report.note(number.diagnose(&rules::BARE_NON_FINITE, message));
    }
    if let Some((id, others)) = duplicates.summary() {
        let name = quote(root.document().name(id));
        let message = format!("duplicate member {name}: the last one is read{others}");
        report.note(root.at(id).diagnose(&rules::DUPLICATE_MEMBER, message));
    }
    Ok(root)
}

/// Overwrites what the tokeniser would refuse with text of the same length, so that positions
/// hold: a byte-order mark with spaces, and each lone surrogate escape with `\ufffd`.
fn mask_deviations(text: &str) -> (Cow<'_, str>, Tally<usize>) {
    let mut masked = Cow::Borrowed(text);
    if text.starts_with(BYTE_ORDER_MARK) {
        masked.to_mut().replace_range(..BYTE_ORDER_MARK.len(), "   ");
    }
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut surrogates = Tally::default();
    let mut resume = 0;
    for (at, _) in text.match_indices('\\') {
        if at < resume {
            continue;
        }
        resume = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => resume = at + 12,
            (Some(0xd800..0xe000), _) => {
                masked.to_mut().replace_range(at..at + 6, "\\ufffd");
                surrogates.add(at);
            }
            _ => {}
        }
    }
    (masked, surrogates)
}

/// The first place where something occurs, and how often it does.
#[derive(Default)]
struct Tally<T> {
    first: Option<T>,
    count: usize,
}

impl<T> Tally<T> {
    fn add(&mut self, place: T) {
        self.first.get_or_insert(place);
        self.count += 1;
    }

    fn summary(self) -> Option<(T, String)> {
        let others = match self.count {
            0 | 1 => String::new(),
            count => format!(" (and {} more like it)", count - 1),
        };
        Some((self.first?, others))
    }
}

struct Parser<'a> {
    tokens: Jiter<'a>,
    document: Document,
    /// The children, so far, of every container that is still open.
    pending: Vec<Id>,
    non_finite: Tally<Id>,
    duplicates: Tally<Id>,
    max_depth: usize,
}

impl Parser<'_> {
    fn root(&mut self) -> Result<(), ParseError> {
        self.value(ROOT, 0)?;
        self.document.conflicts.sort_unstable();
        Ok(self.tokens.finish()?)
    }

    fn value(&mut self, parent: Id, depth: usize) -> Result<Id, ParseError> {
        let peek = self.tokens.peek()?;
        let start = self.tokens.current_index();
        let id = self.add(Node { kind: Kind::Null, span: Run::new(start, start), parent })?;
        let kind = match peek {
            Peek::Null => self.tokens.known_null().map(|()| Kind::Null)?,
            Peek::True | Peek::False => Kind::Bool(self.tokens.known_bool(peek)?),
            Peek::String => intern(&mut self.document, self.tokens.known_str()?)?,
            Peek::Array | Peek::Object if depth == self.max_depth => {
                return Err(ParseError::TooDeep(start));
            }
            Peek::Array => self.array(id, depth + 1)?,
            Peek::Object => self.object(id, depth + 1)?,
            _ => {
                if is_non_finite(self.tokens.known_number_bytes(peek)?) {
                    self.non_finite.add(id);
                }
                Kind::Number
            }
        };
        let span = Run::new(start, self.tokens.current_index());
        self.document.nodes[id as usize] = Node { kind, span, parent };
        Ok(id)
    }

    fn array(&mut self, id: Id, depth: usize) -> Result<Kind, ParseError> {
        let first = self.pending.len();
        let mut next = self.tokens.known_array()?;
        while next.is_some() {
            self.child(id, depth)?;
            next = self.tokens.array_step()?;
        }
        let children = &mut self.document.children;
        let start = children.len();
        children.try_reserve(self.pending.len() - first)?;
        children.extend(self.pending.drain(first..));
        Ok(Kind::Array(Run::new(start, children.len())))
    }

    fn object(&mut self, id: Id, depth: usize) -> Result<Kind, ParseError> {
        let first = self.pending.len();
        let mut before = self.tokens.current_index();
        let mut next = self.tokens.known_object()?;
        while let Some(name) = next {
            let kind = intern(&mut self.document, name)?;
            // The tokeniser has passed the name and the punctuation on both sides of it.
            let passed = &self.document.source.text()[before..self.tokens.current_index()];
            let (open, close) = passed.find('"').zip(passed.rfind('"')).unwrap_or_default();
            self.add(Node { kind, span: Run::new(before + open, before + close + 1), parent: id })?;
            self.child(id, depth)?;
            before = self.tokens.current_index();
            next = self.tokens.next_key()?;
        }
        self.index_members(first).map(Kind::Object)
    }

    /// Sorts the pending members from `first` on by name, and keeps the last of each name.
    fn index_members(&mut self, first: usize) -> Result<Run, ParseError> {
        let (document, members) = (&mut self.document, &mut self.pending[first..]);
        members.sort_unstable_by_key(|&id| (document.name(id), id));
        let start = document.children.len();
        document.children.try_reserve(members.len())?;
        for (at, &id) in members.iter().enumerate() {
            match members.get(at + 1) {
                Some(&later) if document.name(later) == document.name(id) => {
                    self.duplicates.add(later);
                    if !document.same(id, document, later) {
                        document.conflicts.push(later);
                    }
                }
                _ => document.children.push(id),
            }
        }
        self.pending.truncate(first);
        Ok(Run::new(start, document.children.len()))
    }

    fn child(&mut self, parent: Id, depth: usize) -> Result<(), ParseError> {
        let child = self.value(parent, depth)?;
        self.pending.try_reserve(1)?;
        self.pending.push(child);
        Ok(())
    }

    fn add(&mut self, node: Node) -> Result<Id, ParseError> {
        let nodes = &mut self.document.nodes;
        nodes.try_reserve(1)?;
        nodes.push(node);
        Ok((nodes.len() - 1) as Id)
    }
}

fn intern(document: &mut Document, string: &str) -> Result<Kind, ParseError> {
    let start = document.strings.len();
    document.strings.try_reserve(string.len())?;
    document.strings.push_str(string);
    Ok(Kind::String(Run::new(start, document.strings.len())))
}

#[derive(Debug, thiserror::Error)]
enum ParseError {
    #[error(transparent)]
    Syntax(#[from] JiterError),
    #[error("nested too deeply at byte {0}")]
    TooDeep(usize),
    #[error(transparent)]
    OutOfMemory(#[from] TryReserveError),
}

impl ParseError {
    fn diagnose(self, source: &Arc<Source>, max_depth: usize) -> Diagnostic {
        let text = source.text();
        let (rule, offset, message) = match self {
            Self::OutOfMemory(_) => return out_of_memory(source.key()),
            Self::TooDeep(offset) => {
                let message = format!("JSON nesting is past the json_depth limit of {max_depth}");
                (&rules::LIMIT_EXCEEDED, offset, message)
            }
            Self::Syntax(JiterError {
                error_type: JiterErrorType::JsonError(JsonErrorType::NumberOutOfRange),
                index,
            }) => {
                let message = "a number is past the limit of 4300 digits before its point";
                (&rules::LIMIT_EXCEEDED, index, message.to_owned())
            }
            Self::Syntax(_) if text.trim().is_empty() => {
                (&rules::SYNTAX, 0, "invalid JSON: the document is empty".to_owned())
            }
            Self::Syntax(JiterError { error_type, index }) => {
                let rest = text[text.floor_char_boundary(index)..].lines().next();
                let message = match rest {
                    Some(rest) => format!("invalid JSON: {error_type}, at {}", quote(rest)),
                    None => format!("invalid JSON: the document is cut short ({error_type})"),
                };
                (&rules::SYNTAX, index, message)
            }
        };
        let start = text.floor_char_boundary(offset);
        Diagnostic::new(rule, message).at(source, start..text.ceil_char_boundary(start + 1), None)
    }
}

fn out_of_memory(key: &str) -> Diagnostic {
    Diagnostic::new(&rules::OUT_OF_MEMORY, "there is not enough memory to parse the document")
        .in_key(key)
}
