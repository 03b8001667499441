//! How an answer differs from the right one.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::types::{DataType, show_bytes};
use super::walk::{coordinates, points, split};
use crate::protocol::{Selection, Values};
use crate::text::shortened;

const LONGEST_ELEMENT: usize = 80;

/// A wrong value, with the members that `conformance/results/README.md` gives.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Difference {
    pub node: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_type: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rewritten: bool,
    #[serde(flatten)]
    shapes: Option<Shapes>,
    #[serde(flatten)]
    lengths: Option<Lengths>,
    #[serde(flatten)]
    first: Option<WrongElement>,
}

#[derive(Clone, Debug, Serialize)]
struct Shapes {
    expected_shape: Vec<u64>,
    found_shape: Vec<u64>,
}

#[derive(Clone, Debug, Serialize)]
struct Lengths {
    expected_bytes: usize,
    found_bytes: usize,
}

#[derive(Clone, Debug, Serialize)]
struct WrongElement {
    index: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    array_index: Option<Vec<u64>>,
    expected: String,
    found: Option<String>,
    #[serde(flatten)]
    bits: Option<Bits>,
    differing: usize,
    elements: usize,
}

#[derive(Clone, Debug, Serialize)]
struct Bits {
    expected_bits: String,
    found_bits: String,
}

/// The right answer to a read.
#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub node: &'a str,
    pub selection: Option<&'a Selection>,
    pub data_type: Option<&'a Value>,
    pub element_size: Option<usize>,
    pub shape: &'a [u64],
    pub bytes: &'a [u8],
    /// Whether an element of all zeros may have any value.
    pub any_for_zero: bool,
    /// Whether any NaN stands for any other.
    pub any_nan: bool,
}

impl Expected<'_> {
    /// A difference that says only what was read.
    pub(crate) fn unlocated(&self) -> Difference {
        Difference {
            node: self.node.into(),
            data_type: self.data_type.cloned(),
            selection: self.selection.cloned(),
            ..Difference::default()
        }
    }

    pub(crate) fn difference(&self, found: &Values) -> Option<Difference> {
        if found.shape != self.shape {
            let shapes =
                Shapes { expected_shape: self.shape.into(), found_shape: found.shape.clone() };
            return Some(Difference { shapes: Some(shapes), ..self.unlocated() });
        }
        let count = |bytes| split(bytes, self.element_size).count();
        let is_complete = match self.element_size {
            Some(_) => found.bytes.len() == self.bytes.len(),
            None => count(&found.bytes) == count(self.bytes),
        };
        let lengths = Lengths { expected_bytes: self.bytes.len(), found_bytes: found.bytes.len() };
        let first = self.first_wrong_element(&found.bytes);
        (first.is_some() || !is_complete).then(|| Difference {
            lengths: (!is_complete).then_some(lengths),
            first,
            ..self.unlocated()
        })
    }

    fn first_wrong_element(&self, found: &[u8]) -> Option<WrongElement> {
        let data_type = self.data_type.and_then(DataType::new);
        let show =
            |item: &[u8]| data_type.as_ref().map_or_else(|| show_bytes(item), |t| t.show(item));
        let is_right = |wanted: &[u8], item: &[u8]| {
            item == wanted
                || self.any_for_zero && wanted.iter().all(|&byte| byte == 0)
                || self.any_nan && show(item) == show(wanted)
        };
        let found = split(found, self.element_size).map(Some).chain(std::iter::repeat(None));
        let pairs = split(self.bytes, self.element_size).zip(found).enumerate();
        let mut wrong =
            pairs.filter(|&(_, (wanted, item))| !item.is_some_and(|item| is_right(wanted, item)));
        let (position, (wanted, item)) = wrong.next()?;

        let brief = |item| shortened(&show(item), LONGEST_ELEMENT);
        let bits = data_type.as_ref().zip(item).filter(|&(_, item)| show(item) == show(wanted));
        Some(WrongElement {
            index: coordinates(position as u64, self.shape),
            array_index: self.selection.and_then(|chosen| points(chosen).into_iter().nth(position)),
            expected: brief(wanted),
            found: item.map(brief),
            bits: bits.map(|(data_type, item)| Bits {
                expected_bits: data_type.show_bits(wanted),
                found_bits: data_type.show_bits(item),
            }),
            differing: 1 + wrong.count(),
            elements: split(self.bytes, self.element_size).count(),
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Shapes { expected_shape, found_shape }) = &self.shapes {
            write!(f, "the shape is {found_shape:?}, expected {expected_shape:?}")?;
        }
        if let Some(Lengths { expected_bytes, found_bytes }) = &self.lengths {
            write!(f, "the answer has {found_bytes} bytes, expected {expected_bytes}")?;
            f.write_str(if self.first.is_some() { "; " } else { "" })?;
        }
        self.first.as_ref().map_or(Ok(()), |first| first.fmt(f))
    }
}

impl fmt::Display for WrongElement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, expected, differing, elements, .. } = self;
        write!(f, "element {index:?}")?;
        if let Some(array_index) = &self.array_index {
            write!(f, ", the array's {array_index:?},")?;
        }
        let found = self.found.as_deref().unwrap_or("missing");
        match &self.bits {
            Some(Bits { expected_bits, found_bits }) => {
                write!(f, " is {found} with the bits {found_bits}, expected {expected_bits}")?;
            }
            None => write!(f, " is {found}, expected {expected}")?,
        }
        let verb = if *differing == 1 { "differs" } else { "differ" };
        write!(f, " ({differing} of {elements} elements {verb})")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pair<'a>(data_type: &'a Value, bytes: &'a [u8]) -> Expected<'a> {
        Expected {
            node: "a",
            selection: None,
            data_type: Some(data_type),
            element_size: DataType::new(data_type).unwrap().size(),
            shape: &[1, 2],
            bytes,
            any_for_zero: false,
            any_nan: false,
        }
    }

    fn differ(expected: Expected<'_>, bytes: &[u8]) -> Option<String> {
        expected
            .difference(&Values { shape: vec![1, 2], bytes: bytes.into() })
            .map(|d| d.to_string())
    }

    #[test]
    fn only_zeros_can_be_left_open() {
        let data_type = json!("uint8");
        let expected = Expected { any_for_zero: true, ..pair(&data_type, &[7, 0]) };
        let differs = |found| differ(expected, found).is_some();
        assert_eq!([&[7, 9][..], &[9, 0], &[7]].map(differs), [false, true, true]);
    }

    #[test]
    fn differences_name_the_element() {
        let data_type = json!("string");
        let differ = |found: &[u8]| differ(pair(&data_type, b"\x01\0\0\0a\x01\0\0\0b"), found);
        assert_eq!(differ(b"\x01\0\0\0a\x01\0\0\0b"), None);
        assert_eq!(
            differ(b"\x01\0\0\0a\x02\0\0\0cd").unwrap(),
            r#"element [0, 1] is "cd", expected "b" (1 of 2 elements differs)"#
        );
        assert_eq!(
            differ(b"").unwrap(),
            r#"the answer has 0 bytes, expected 10; element [0, 0] is missing, expected "a" (2 of 2 elements differ)"#
        );
        assert_eq!(
            differ(b"\x01\0\0\0a\x01\0\0\0b!!").unwrap(),
            "the answer has 12 bytes, expected 10"
        );
    }

    #[test]
    fn nans_differ_by_their_bits() {
        let data_type = json!("float16");
        let (expected, found) = (pair(&data_type, &[0, 0, 1, 0x7e]), [0, 0, 0, 0x7e]);
        assert_eq!(
            differ(expected, &found).unwrap(),
            "element [0, 1] is NaN with the bits 0x7e00, expected 0x7e01 (1 of 2 elements differs)"
        );
        let lenient = Expected { any_nan: true, ..expected };
        assert_eq!(differ(lenient, &found), None);
        assert!(differ(lenient, &[0, 0x80, 1, 0x7e]).unwrap().contains("is -0.0, expected 0.0"));
    }
}
