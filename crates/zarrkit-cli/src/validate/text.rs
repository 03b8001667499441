//! Findings as a compiler would print them.

use std::collections::HashSet;
use std::io;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use zarrkit::json::{Class, abbreviate, escape};
use zarrkit::{Diagnostic, Finding, ValidationSummary};

use super::excerpt::Excerpt;

pub(super) struct Text {
    renderer: Renderer,
    /// The rules whose clause and remedy have been printed.
    explained: HashSet<&'static str>,
    /// Whether the last finding took one line, and so has no blank line after it.
    was_brief: bool,
}

impl Text {
    pub(super) fn new() -> Self {
        let is_plain = AutoStream::choice(&io::stdout()) == ColorChoice::Never;
        let renderer = if is_plain { Renderer::plain() } else { Renderer::styled() };
        Self { renderer, explained: HashSet::new(), was_brief: false }
    }

    /// A finding with no JSON to show takes one line once its rule has been explained.
    pub(super) fn finding(&mut self, finding: &Finding) -> String {
        let (found, rule) = (finding.diagnostic(), finding.diagnostic().rule());
        if !self.explained.insert(rule.code()) && found.span().is_none() {
            self.was_brief = true;
            return format!("{}[{}]: {found}\n", rule.class(), rule.code());
        }
        let level = match rule.class() {
            Class::Advice => Level::NOTE,
            Class::Deviation => Level::WARNING,
            _ => Level::ERROR,
        };
        let title = level.with_name(rule.class().to_string()).primary_title(found.message());
        let clause = finding.clause().zip(finding.link());
        let clause = clause.map(|(id, link)| format!("{id} <{link}>"));
        let key = found.key().map(escape);
        let excerpt = Excerpt::of(found);
        let group = Group::with_title(title.id(rule.code()));
        let group = match &excerpt {
            Some(excerpt) => group.element(snippet(found, excerpt).path(key)),
            None => group.elements(key.map(Origin::path)),
        };
        let group = (group.element(Level::HELP.message(rule.remedy())))
            .elements(clause.map(|clause| Level::NOTE.with_name("clause").message(clause)));
        let mut text = self.renderer.render(&[group]);
        // The renderer counts columns in the excerpt, which may be cut short or have escapes.
        if let (Some(excerpt), Some(key), Some(column)) = (excerpt, found.key(), found.column()) {
            let position = |column| format!("{}:{}:{column}", escape(key), excerpt.line);
            text = text.replacen(&position(excerpt.column()), &position(column), 1);
        }
        let gap = if std::mem::take(&mut self.was_brief) { "\n" } else { "" };
        format!("{gap}{text}\n\n")
    }

    pub(super) fn summary(&self, summary: &ValidationSummary, strict: bool) -> String {
        let mut text = String::from(if self.was_brief { "\n" } else { "" });
        let (arrays, groups) =
            (counted(summary.arrays(), "array"), counted(summary.groups(), "group"));
        text += &format!("nodes: {arrays}, {groups}\n");
        if let Some(chunks) = summary.chunks() {
            let (sound, bad, missing) = (chunks.sound(), chunks.bad(), chunks.missing());
            let (at_least, stray) = (
                if missing == u64::MAX { "at least " } else { "" },
                counted(chunks.stray(), "stray key"),
            );
            text += &format!(
                "chunks: {sound} sound, {bad} bad, {at_least}{missing} missing, {stray}\n"
            );
        }
        let classes = [Class::Invalid, Class::Unsupported, Class::Deviation, Class::Advice];
        let count = |class| match (summary.count(class), class) {
            (0, _) => None,
            (count, Class::Deviation) => Some(counted(count, "deviation")),
            (count, _) => Some(format!("{count} {class}")),
        };
        let counts: Vec<_> = classes.into_iter().filter_map(count).collect();
        let counts = if counts.is_empty() { "no problems".into() } else { counts.join(", ") };
        let verdict = if summary.passed() { "passed" } else { "failed" };
        text + &format!("{verdict}{}: {counts}\n", if strict { " (strict)" } else { "" })
    }
}

fn snippet<'a>(found: &Diagnostic, excerpt: &'a Excerpt) -> Snippet<'a, Annotation<'a>> {
    let label = found.pointer().filter(|pointer| !pointer.is_empty()).map(abbreviate);
    let annotation = AnnotationKind::Primary.span(excerpt.span.clone()).label(label);
    Snippet::source(&excerpt.text).line_start(excerpt.line).fold(false).annotation(annotation)
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
