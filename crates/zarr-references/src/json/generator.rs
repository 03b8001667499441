//! An entry of `gen`: a reference for each combination of the values of its dimensions.
//!
//! <https://fsspec.github.io/kerchunk/spec.html#version-1>

use std::collections::HashMap;

use zarr_json::{Json, quote};
use zarr_store::Reference;

use crate::template::{Expression, Fault, Piece, Template, Templates, Value};

const MOST_DIMENSIONS: usize = 64;

/// The combinations are numbered in C order.
#[derive(Debug)]
pub(super) struct Generator {
    key: Template,
    url: Template,
    /// The offset and the length.
    range: Option<[Template; 2]>,
    dimensions: Vec<(String, Dimension)>,
    count: u64,
}

#[derive(Debug)]
enum Dimension {
    Range {
        start: i64,
        step: i64,
        count: u64,
    },
    /// The values, and the last position of each that is a number.
    List(Vec<Value>, HashMap<i64, u64>),
}

impl Generator {
    pub(super) fn new(json: &Json) -> Result<Self, Fault> {
        let template = |name: &str| {
            let member = json.get(name).ok_or_else(|| format!("it has no {name}"))?;
            let text = member.as_str().or(member.as_number());
            let template = text.ok_or("it is no string".into()).and_then(Template::parse);
            template.map_err(|fault| format!("in its {name}, {fault}"))
        };
        let members = json.get("dimensions").and_then(|it| it.as_members());
        let members = members.ok_or("it has no object of dimensions")?;
        if members.len() > MOST_DIMENSIONS {
            return Err(format!("its dimensions are past the limit of {MOST_DIMENSIONS}"));
        }
        let mut dimensions = Vec::new();
        for (name, json) in members {
            let fault = || format!("its dimension {} is no range or list", quote(&name));
            let dimension = Dimension::new(&json).ok_or_else(fault)?;
            dimensions.push((name, dimension));
        }
        let count = dimensions.iter().try_fold(1_u64, |all, (_, it)| all.checked_mul(it.count()));
        let has_range = json.get("offset").or(json.get("length")).is_some();
        Ok(Self {
            key: template("key")?,
            url: template("url")?,
            range: if has_range { Some([template("offset")?, template("length")?]) } else { None },
            count: count.ok_or("its keys are past the limit of 2^64")?,
            dimensions,
        })
    }

    /// How many keys it has.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// What every key starts with.
    pub(super) fn key_start(&self) -> &str {
        if let Some(Piece::Text(text)) = self.key.0.first() { text } else { "" }
    }

    pub(super) fn key(&self, number: u64, templates: &Templates) -> Result<String, Fault> {
        templates.render(&self.key, &self.variables(number))
    }

    pub(super) fn reference(&self, number: u64, templates: &Templates) -> Result<Reference, Fault> {
        let variables = &self.variables(number);
        let reference = Reference::new(templates.render(&self.url, variables)?);
        let Some([offset, length]) = &self.range else { return Ok(reference) };
        let number = |template| -> Result<u64, Fault> {
            let text = templates.render(template, variables)?;
            Ok(text.trim().parse().map_err(|_| "its offset or length is no count of bytes")?)
        };
        Ok(reference.with_range(number(offset)?, number(length)?))
    }

    fn variables(&self, mut number: u64) -> Vec<(&str, Value)> {
        let fastest_first = self.dimensions.iter().rev().map(|(name, dimension)| {
            let position = number % dimension.count();
            number /= dimension.count();
            (name.as_str(), dimension.value(position))
        });
        fastest_first.collect()
    }

    /// Whether a key shows its combination: it spells out each dimension's number once, with no digit
    /// next to it.
    pub(super) fn is_invertible(&self) -> bool {
        let mut unused: Vec<_> = self.dimensions.iter().collect();
        let is_plain = |(at, piece): (usize, &Piece)| match (piece, self.key.0.get(at + 1)) {
            (Piece::Text(_), _) => true,
            (_, Some(Piece::Expression(_))) => false,
            (_, Some(Piece::Text(next))) if next.starts_with(|c: char| c.is_ascii_digit()) => false,
            (Piece::Expression(Expression::Name(name)), _) => {
                let position = unused.iter().position(|(own, _)| own == name);
                position.is_some_and(|it| unused.swap_remove(it).1.has_only_numbers())
            }
            _ => false,
        };
        self.key.0.iter().enumerate().all(is_plain) && unused.is_empty()
    }

    /// The number of the combination that gives `key`. It must be invertible.
    pub(super) fn number_of(&self, mut key: &str) -> Option<u64> {
        let mut values = Vec::new();
        for piece in &self.key.0 {
            key = match piece {
                Piece::Text(text) => key.strip_prefix(text.as_str())?,
                Piece::Expression(Expression::Name(name)) => {
                    let unsigned = key.strip_prefix('-').unwrap_or(key);
                    let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
                    let text = &key[..key.len() - rest.len()];
                    values
                        .push((name, text.parse().ok().filter(|it: &i64| it.to_string() == text)?));
                    rest
                }
                Piece::Expression(_) => return None,
            };
        }
        let number = self.dimensions.iter().try_fold(0, |number, (name, dimension)| {
            let (_, value) = values.iter().find(|(own, _)| *own == name)?;
            Some(number * dimension.count() + dimension.position(*value)?)
        });
        number.filter(|_| key.is_empty())
    }
}

impl Dimension {
    fn new(json: &Json) -> Option<Self> {
        if let Some(items) = json.as_items() {
            let value = |item: &Json| match item.as_str() {
                Some(text) => Some(Value::Text(text.into())),
                None => item.integer().ok().map(Value::Integer),
            };
            let values: Vec<_> = items.iter().map(value).collect::<Option<_>>()?;
            let positions = values.iter().zip(0..).filter_map(|(value, position)| match value {
                Value::Integer(number) => Some((*number, position)),
                _ => None,
            });
            let positions = positions.collect();
            return Some(Self::List(values, positions));
        }
        let number = |name, usual| json.get(name).map_or(usual, |it| it.integer::<i64>().ok());
        let (start, stop) = (number("start", Some(0))?, number("stop", None)?);
        let step = number("step", Some(1)).filter(|&step| step != 0)?;
        let is_empty = (stop > start) != (step > 0);
        let count = if is_empty { 0 } else { stop.abs_diff(start).div_ceil(step.unsigned_abs()) };
        Some(Self::Range { start, step, count })
    }

    fn count(&self) -> u64 {
        match self {
            Self::Range { count, .. } => *count,
            Self::List(values, _) => values.len() as u64,
        }
    }

    fn has_only_numbers(&self) -> bool {
        match self {
            Self::Range { .. } => true,
            Self::List(values, positions) => values.len() == positions.len(),
        }
    }

    fn value(&self, position: u64) -> Value {
        match self {
            // The result lies between the two ends, whatever overflows on the way.
            Self::Range { start, step, .. } => {
                Value::Integer(start.wrapping_add(step.wrapping_mul(position as i64)))
            }
            Self::List(values, _) => values[position as usize].clone(),
        }
    }

    fn position(&self, value: i64) -> Option<u64> {
        match self {
            Self::Range { start, step, count } => {
                let (distance, step) = (i128::from(value) - i128::from(*start), i128::from(*step));
                u64::try_from(distance / step).ok().filter(|it| distance % step == 0 && it < count)
            }
            Self::List(_, positions) => positions.get(&value).copied(),
        }
    }
}
