//! The values of expressions, by Python's rules.

use std::collections::HashMap;
use std::fmt::Write;

use zarr_json::quote;

use super::format;
use super::syntax::Value::{Integer, Text, Truth};
use super::syntax::{Expression, Fault, Piece, Template, Value, check_length};

/// What names stand for.
pub(super) struct Scope<'a> {
    pub(super) variables: &'a [(&'a str, Value)],
    /// A template that is called sees only its arguments.
    pub(super) templates: Option<&'a HashMap<String, Result<Template, Fault>>>,
}

impl Scope<'_> {
    pub(super) fn render(&self, template: &Template) -> Result<String, Fault> {
        let mut text = String::new();
        for piece in &template.0 {
            match piece {
                Piece::Text(plain) => text.push_str(plain),
                Piece::Expression(expression) => _ = write!(text, "{}", self.value(expression)?),
            }
            check_length(text.len())?;
        }
        Ok(text)
    }

    fn value(&self, expression: &Expression) -> Result<Value, Fault> {
        let value = match expression {
            Expression::Constant(value) => value.clone(),
            Expression::Name(name) => self.named(name)?,
            Expression::Tuple(_) => return Err("a tuple can only follow a %".into()),
            Expression::Binary(operator, operands) => {
                match (self.value(&operands[0])?, &operands[1]) {
                    (Text(pattern), Expression::Tuple(items)) if *operator == "%" => {
                        Text(format::percent(&pattern, &self.values(items)?)?)
                    }
                    (left, right) => binary(operator, left, self.value(right)?)?,
                }
            }
            Expression::Choice(parts) => {
                let holds = match self.value(&parts[0])? {
                    Integer(number) => number != 0,
                    Text(text) => !text.is_empty(),
                    Truth(truth) => truth,
                };
                self.value(&parts[if holds { 1 } else { 2 }])?
            }
            Expression::Call(name, arguments) => {
                let named = arguments.iter().map(|(name, it)| Ok((name.as_str(), self.value(it)?)));
                let variables = &named.collect::<Result<Vec<_>, Fault>>()?;
                Text(Scope { variables, templates: None }.render(self.template(name)?)?)
            }
            Expression::Apply(name, operand, arguments) => {
                apply(name, self.value(operand)?, &self.values(arguments)?)?
            }
        };
        if let Text(text) = &value {
            check_length(text.len())?;
        }
        Ok(value)
    }

    fn values(&self, expressions: &[Expression]) -> Result<Vec<Value>, Fault> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    fn named(&self, name: &str) -> Result<Value, Fault> {
        if let Some((_, value)) = self.variables.iter().find(|(own, _)| *own == name) {
            return Ok(value.clone());
        }
        match &self.template(name)?.0[..] {
            [] => Ok(Text(String::new())),
            [Piece::Text(text)] => Ok(Text(text.clone())),
            _ => Err(format!("the template {} has variables, and must be called", quote(name))),
        }
    }

    fn template(&self, name: &str) -> Result<&Template, Fault> {
        // Jinja would put nothing in its place, and so give a wrong address.
        let found = self.templates.and_then(|templates| templates.get(name));
        let found = found.ok_or_else(|| format!("{} is not defined", quote(name)))?;
        found.as_ref().map_err(|fault| format!("in the template {}, {fault}", quote(name)))
    }
}

fn binary(operator: &str, left: Value, right: Value) -> Result<Value, Fault> {
    let is_of_one_type = std::mem::discriminant(&left) == std::mem::discriminant(&right);
    Ok(match (operator, left, right) {
        ("~", a, b) | ("+", a @ Text(_), b @ Text(_)) => Text(format!("{a}{b}")),
        ("%", Text(pattern), value) => Text(format::percent(&pattern, &[value])?),
        ("==", a, b) if is_of_one_type => Truth(a == b),
        ("!=", a, b) if is_of_one_type => Truth(a != b),
        ("<", a, b) if is_of_one_type => Truth(a < b),
        ("<=", a, b) if is_of_one_type => Truth(a <= b),
        (">", a, b) if is_of_one_type => Truth(a > b),
        (">=", a, b) if is_of_one_type => Truth(a >= b),
        ("//" | "%", Integer(_), Integer(0)) => return Err("it divides by zero".into()),
        (_, Integer(a), Integer(b)) => {
            Integer(arithmetic(operator, a, b).ok_or("a number is too large, or is a fraction")?)
        }
        _ => return Err(format!("{operator} is given text where it takes a number")),
    })
}

fn arithmetic(operator: &str, a: i64, b: i64) -> Option<i64> {
    // Python rounds down, and not towards zero.
    let quotient = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "//" => quotient(),
        "%" => a.checked_sub(quotient()?.checked_mul(b)?),
        _ => a.checked_pow(b.try_into().ok()?),
    }
}

fn apply(name: &str, operand: Value, arguments: &[Value]) -> Result<Value, Fault> {
    Ok(match (name, operand, arguments) {
        ("|string", value, []) => Text(value.to_string()),
        ("|int", Integer(number), []) => Integer(number),
        ("|int", Text(text), []) => {
            Integer(text.trim().parse().map_err(|_| "|int is given no whole number")?)
        }
        ("|format", Text(pattern), values) => Text(format::percent(&pattern, values)?),
        (".format", Text(pattern), values) => Text(format::braces(&pattern, values)?),
        (".zfill", Text(text), [Integer(width)]) => {
            Text(format::zero_filled(&text, (*width).try_into().unwrap_or(0))?)
        }
        _ => return Err(format!("{} is not supported, or not with these values", quote(name))),
    })
}
