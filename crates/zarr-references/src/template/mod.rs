//! The little of Jinja that references use: text, with expressions between `{{` and `}}`.
//!
//! An expression has no loop, and a template that is called can call no other. So the time to render
//! one is bounded by its length.

mod evaluate;
mod format;
mod parse;
mod syntax;

use std::collections::HashMap;

use self::evaluate::Scope;
pub(crate) use self::syntax::{Expression, Fault, Piece, Template, Value};

/// The members of `templates`, by name.
#[derive(Debug, Default)]
pub(crate) struct Templates {
    by_name: HashMap<String, Result<Template, Fault>>,
    longest: usize,
}

impl Templates {
    /// One that does not parse is a fault only where it is used.
    pub(crate) fn insert(&mut self, name: String, text: &str) {
        self.by_name.insert(name, parse::template(text));
        self.longest = self.longest.max(text.len());
    }

    /// The length of the longest.
    pub(crate) fn longest(&self) -> usize {
        self.longest
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub(crate) fn render(
        &self,
        template: &Template,
        variables: &[(&str, Value)],
    ) -> Result<String, Fault> {
        Scope { variables, templates: Some(&self.by_name) }.render(template)
    }
}

impl Template {
    pub(crate) fn parse(text: &str) -> Result<Self, Fault> {
        parse::template(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(text: &str) -> Result<String, Fault> {
        let mut templates = Templates::default();
        templates.insert("u".into(), "s3://bucket");
        templates.insert("f".into(), "{{side}}_{{n + 1}}.nc");
        templates.insert("again".into(), "{{again()}}");
        templates.render(&Template::parse(text)?, &[("i", Value::Integer(7))])
    }

    /// The answers are Jinja's.
    #[test]
    fn expressions_mean_what_they_do_in_jinja() {
        for (text, expected) in [
            ("{{u}}/{{ i }}.nc", "s3://bucket/7.nc"),
            ("{{(i + 1) * 1000 - 2 * 3}}", "7994"),
            ("{{ -i // 2}} {{ -i % 3}} {{i % -3}} {{2 ** 3 ** 2}} {{ -2 ** 2}}", "-4 2 -2 64 4"),
            ("{{f(side='north', n=i)}}", "north_8.nc"),
            ("{{'%03d' % i}} {{'%s-%2d%%' % ('a', i)}} {{\"%04d\"|format(-i)}}", "007 a- 7% -007"),
            ("{{'{:03d}_{}'.format(i, 'x')}} {{(i|string).zfill(2)}}", "007_x 07"),
            ("{{'a' ~ i * 2}} {{'a' + 'b'}} {{'12'|int + 1}}", "a14 ab 13"),
            ("{{10 if i < 7 else 20 if i == 7 else 30}}", "20"),
            ("a {{- '}}' -}} b }}", "a}}b }}"),
        ] {
            assert_eq!(render(text).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn what_is_not_understood_is_refused() {
        let (deep, long) = (format!("{{{{{}}}}}", "(".repeat(4000)), "a".repeat(9000));
        for (text, fault) in [
            ("{{j}}", "\"j\" is not defined"),
            ("{{f}}", "must be called"),
            ("{{again()}}", "\"again\" is not defined"),
            ("{{i // 0}}", "divides by zero"),
            ("{{9 ** 99}}", "too large"),
            ("{{i / 2}}", "use //"),
            ("{{'%99999999d' % i}}", "past the limit"),
            ("{% for a in b %}", "statements"),
            ("{{i", "has no }}"),
            (&deep, "past the limit"),
            (&long, "past the limit"),
        ] {
            let found = render(text).unwrap_err();
            assert!(found.contains(fault), "{text}: {found}");
        }
    }
}
