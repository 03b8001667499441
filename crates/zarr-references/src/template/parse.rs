//! From text to a [`Template`], with Jinja's precedence.
//!
//! <https://jinja.palletsprojects.com/en/stable/templates/#expressions>

use zarr_json::quote;

use super::syntax::{Expression, Fault, Piece, Template, Value, check_length};

/// This bounds the depth of an expression too.
const MOST_TOKENS: usize = 128;

/// From the loosest to the tightest. All group from the left, even `**`.
const OPERATORS: [&[&str]; 5] =
    [&["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["~"], &["*", "//", "%"], &["**"]];
/// Each comes before any that it starts with.
const SYMBOLS: [&str; 19] = [
    "**", "//", "==", "!=", "<=", ">=", "<", ">", "+", "-", "~", "*", "%", "(", ")", ",", "=", "|",
    ".",
];

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(&'a str),
    Symbol(&'static str),
}

pub(super) fn template(mut text: &str) -> Result<Template, Fault> {
    check_length(text.len())?;
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (mut plain, mut rest) = text.split_at(text.find("{{").unwrap_or(text.len()));
        if plain.contains("{%") || plain.contains("{#") {
            return Err("Jinja's statements and comments are not supported".into());
        }
        if rest.starts_with("{{-") {
            plain = plain.trim_end();
        }
        pieces.extend((!plain.is_empty()).then(|| Piece::Text(plain.into())));
        if let Some(inside) = rest.strip_prefix("{{-").or(rest.strip_prefix("{{")) {
            let tokens;
            (tokens, rest) = tokenize(inside)?;
            let mut parser = Parser(&tokens);
            pieces.push(Piece::Expression(parser.expression()?));
            if !parser.0.is_empty() {
                return Err(parser.unexpected());
            }
        }
        text = rest;
    }
    Ok(Template(pieces))
}

/// The tokens up to `}}`, and the text after that.
fn tokenize(mut text: &str) -> Result<(Vec<Token<'_>>, &str), Fault> {
    let mut tokens = Vec::new();
    while tokens.len() <= MOST_TOKENS {
        text = text.trim_start();
        if let Some(rest) =
            text.strip_prefix("}}").or(text.strip_prefix("-}}").map(str::trim_start))
        {
            return Ok((tokens, rest));
        }
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let (token, length) = match text.chars().next().ok_or("a {{ has no }}")? {
            mark @ ('\'' | '"') => {
                let (inside, _) = text[1..].split_once(mark).ok_or("a quote is not closed")?;
                if inside.contains('\\') {
                    return Err("a backslash in quotes is not supported".into());
                }
                (Token::Text(inside), inside.len() + 2)
            }
            first if is_in_word(first) => {
                let length = text.find(|c| !is_in_word(c)).unwrap_or(text.len());
                (Token::Word(&text[..length]), length)
            }
            first => match SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
                Some(symbol) => (Token::Symbol(symbol), symbol.len()),
                None if first == '/' => return Err("/ gives a fraction: use //".into()),
                None => return Err(format!("{first:?} is not supported in an expression")),
            },
        };
        tokens.push(token);
        text = &text[length..];
    }
    Err(format!("an expression is past the limit of {MOST_TOKENS} tokens"))
}

/// The tokens that are left.
struct Parser<'a>(&'a [Token<'a>]);

impl<'a> Parser<'a> {
    fn take(&mut self, token: Token<'_>) -> bool {
        let is_next = self.0.first() == Some(&token);
        self.0 = &self.0[usize::from(is_next)..];
        is_next
    }

    fn expect(&mut self, token: Token<'_>) -> Result<(), Fault> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn word(&mut self) -> Result<&'a str, Fault> {
        let [Token::Word(word), rest @ ..] = self.0 else { return Err(self.unexpected()) };
        self.0 = rest;
        Ok(word)
    }

    fn unexpected(&self) -> Fault {
        match self.0.first() {
            None => "an expression ends too soon".into(),
            Some(Token::Text(_)) => "an expression has quoted text out of place".into(),
            Some(Token::Word(text) | Token::Symbol(text)) => {
                format!("{} is out of place in an expression, or not supported", quote(text))
            }
        }
    }

    fn expression(&mut self) -> Result<Expression, Fault> {
        let value = self.binary(0)?;
        if !self.take(Token::Word("if")) {
            return Ok(value);
        }
        let condition = self.binary(0)?;
        self.expect(Token::Word("else"))?;
        Ok(Expression::Choice(Box::new([condition, value, self.expression()?])))
    }

    fn binary(&mut self, level: usize) -> Result<Expression, Fault> {
        let Some(operators) = OPERATORS.get(level) else {
            let operand = self.unary()?;
            return self.applied("|", operand);
        };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|it| self.take(Token::Symbol(it))) {
            left = Expression::Binary(operator, Box::new([left, self.binary(level + 1)?]));
            // A chain of comparisons would mean something else.
            if level == 0 {
                break;
            }
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression, Fault> {
        if self.take(Token::Symbol("-")) {
            let zero = Expression::Constant(Value::Integer(0));
            return Ok(Expression::Binary("-", Box::new([zero, self.unary()?])));
        }
        let operand = self.primary()?;
        self.applied(".", operand)
    }

    /// `operand`, and each filter or method that follows it after `mark`.
    fn applied(
        &mut self,
        mark: &'static str,
        mut operand: Expression,
    ) -> Result<Expression, Fault> {
        while self.take(Token::Symbol(mark)) {
            let name = format!("{mark}{}", self.word()?);
            let has_arguments = self.take(Token::Symbol("("));
            let arguments = if has_arguments { self.list(Self::expression)? } else { Vec::new() };
            operand = Expression::Apply(name, operand.into(), arguments);
        }
        Ok(operand)
    }

    fn primary(&mut self) -> Result<Expression, Fault> {
        if let [Token::Text(text), rest @ ..] = self.0 {
            self.0 = rest;
            return Ok(Expression::Constant(Value::Text((*text).into())));
        }
        if self.take(Token::Symbol("(")) {
            let items = <[_; 1]>::try_from(self.list(Self::expression)?);
            return Ok(items.map_or_else(Expression::Tuple, |[only]| only));
        }
        let word = self.word()?;
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            let number = word.replace('_', "").parse();
            let fault = |_| format!("{} is no whole number, or is too large", quote(word));
            return Ok(Expression::Constant(Value::Integer(number.map_err(fault)?)));
        }
        if !self.take(Token::Symbol("(")) {
            return Ok(Expression::Name(word.into()));
        }
        let argument = |parser: &mut Self| {
            let name = parser.word()?.to_owned();
            parser.expect(Token::Symbol("="))?;
            Ok((name, parser.expression()?))
        };
        Ok(Expression::Call(word.into(), self.list(argument)?))
    }

    /// The items between commas, up to a closing parenthesis.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        while !self.take(Token::Symbol(")")) {
            items.push(item(self)?);
            if !self.take(Token::Symbol(",")) {
                return self.expect(Token::Symbol(")")).map(|()| items);
            }
        }
        Ok(items)
    }
}
