//! The forms in which a command may print an array.

use std::fmt;

use serde_json::Value;

use super::npy;
use crate::elements::{DataType, name_of};
use crate::json::parse_leniently;
use crate::outcome::{Checked, Failure, Fault};
use crate::protocol::Values;
use crate::text::shortened;

/// What a command prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Form {
    /// The canonical bytes: C order, little-endian.
    Raw,
    /// A NumPy file.
    Npy,
    /// Nested lists, a flat list, or an object with either as its `values`.
    Json,
    /// Numbers in C order, between white space, commas, semicolons or brackets.
    Text,
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Form {
    /// A name for `{output}`. `numpy.save` would add its ending to any other.
    pub(super) fn file_name(self) -> String {
        format!("output.{self}")
    }

    /// Whether the form has an agreed spelling for elements of this type and size.
    pub(super) fn holds(self, data_type: Option<&DataType>, size: Option<usize>) -> bool {
        match self {
            Self::Raw => true,
            Self::Npy => size.is_some() || data_type == Some(&DataType::String),
            Self::Json => data_type.is_some_and(|known| known.is_number() || known.is_text()),
            Self::Text => data_type.is_some_and(DataType::is_number),
        }
    }

    /// Whether one NaN of this type can be told from another.
    pub(super) fn keeps_bits(self, name: &str) -> bool {
        self == Self::Raw || self == Self::Npy && !npy::numpy_lacks(name)
    }

    /// Where the form has no shape of its own, the values are given the expected one.
    pub(super) fn decode(
        self,
        output: Vec<u8>,
        spelling: Option<&Value>,
        shape: &[u64],
    ) -> Checked<Values> {
        let name = spelling.map_or("", name_of);
        let values = |bytes| Values { shape: shape.into(), bytes };
        match (self, spelling.and_then(DataType::new)) {
            (Self::Npy, data_type) => npy::decode(&output, data_type.as_ref(), name),
            (Self::Text, Some(data_type)) => {
                let text = String::from_utf8_lossy(&output);
                let words =
                    text.split(|c: char| c.is_whitespace() || ",;[](){}\"\u{feff}".contains(c));
                let mut bytes = Vec::new();
                for word in words.filter(|word| !word.is_empty()) {
                    let element = data_type.encode(word);
                    bytes.extend(element.ok_or_else(|| no_element(word, &data_type, name))?);
                }
                Ok(values(bytes))
            }
            (Self::Json, Some(data_type)) => {
                let document = parse_leniently(&output).map_err(|error| {
                    let start = String::from_utf8_lossy(&output);
                    Fault::Crashed.because(format!("the output `{start:.80}` is not JSON: {error}"))
                })?;
                let lists = document.get("values").unwrap_or(&document);
                let mut bytes = Vec::new();
                let mut found = flatten(lists, &data_type, name, &mut bytes)?;
                if matches!(data_type, DataType::Complex(_)) && found.last() == Some(&2) {
                    found.pop();
                }
                // Lists end at the first axis of length 0.
                let is_shapeless = found.len() < 2 || bytes.is_empty() && shape.starts_with(&found);
                Ok(if is_shapeless { values(bytes) } else { Values { shape: found, bytes } })
            }
            _ => Ok(values(output)),
        }
    }
}

/// Appends the canonical bytes of nested lists, and gives their shape.
fn flatten(
    value: &Value,
    data_type: &DataType,
    name: &str,
    bytes: &mut Vec<u8>,
) -> Checked<Vec<u64>> {
    let items = match (value.as_array(), value.get("real").zip(value.get("imag"))) {
        (Some(items), _) => items.iter().collect(),
        (_, Some((real, imaginary))) => vec![real, imaginary],
        _ => {
            // A year in quotes is a date, however much it looks like a count.
            let is_date = *data_type == DataType::Time && value.is_string() && value != "NaT";
            let element = data_type.encode_json(value).filter(|_| !is_date);
            bytes.extend(element.ok_or_else(|| no_element(&value.to_string(), data_type, name))?);
            return Ok(Vec::new());
        }
    };
    let mut inner = None;
    for item in &items {
        let shape = flatten(item, data_type, name, bytes)?;
        if *inner.get_or_insert_with(|| shape.clone()) != shape {
            return Err(Fault::WrongValue.because("the lists differ in length"));
        }
    }
    Ok([items.len() as u64].into_iter().chain(inner.into_iter().flatten()).collect())
}

fn no_element(text: &str, data_type: &DataType, name: &str) -> Failure {
    let text = shortened(text, 80);
    if *data_type == DataType::Time {
        Fault::Unsupported
            .because(format!("the runner reads a time as an integer, not as `{text}`"))
    } else {
        Fault::WrongValue.because(format!("the output has `{text}`, which is no {name}"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn decode(
        form: Form,
        output: &str,
        name: &str,
        shape: &[u64],
    ) -> Result<(Vec<u64>, String), Fault> {
        let values = form.decode(output.into(), Some(&json!(name)), shape).map_err(|e| e.fault)?;
        Ok((values.shape, hex::encode(values.bytes)))
    }

    #[test]
    fn nested_lists_have_their_own_shape() {
        let json = |output| decode(Form::Json, output, "int8", &[1, 2]);
        assert_eq!(json("[[1], [-1]]"), Ok((vec![2, 1], "01ff".into())));
        assert_eq!(json(r#"{"name": "a", "values": [1, -1]}"#), Ok((vec![1, 2], "01ff".into())));
        assert_eq!(json("[[1], [2, 3]]"), Err(Fault::WrongValue));
        assert_eq!(json("[1, null]"), Err(Fault::WrongValue));
        assert_eq!(json("Reading [1, 2]"), Err(Fault::Crashed));
        assert_eq!(
            decode(Form::Json, "[[], []]", "int8", &[2, 0, 3]),
            Ok((vec![2, 0, 3], "".into()))
        );
    }

    #[test]
    fn a_date_is_not_taken_for_a_wrong_count() {
        let time =
            |output| decode(Form::Json, output, "numpy.datetime64", &[]).map(|values| values.1);
        assert_eq!(time("1"), Ok("0100000000000000".into()));
        assert_eq!(time(r#""1971""#), Err(Fault::Unsupported));
    }

    #[test]
    fn a_complex_number_is_its_two_parts() {
        let expected = Ok((vec![1, 1], "0000803f000080ff".into()));
        for output in ["[[[1, -Infinity]]]", r#"[[{"real": 1, "imag": "-inf"}]]"#, "[1.0, -inf]"] {
            assert_eq!(decode(Form::Json, output, "complex64", &[1, 1]), expected);
        }
        assert_eq!(decode(Form::Text, "(1,\r\n -inf);", "complex64", &[1, 1]), expected);
    }
}
