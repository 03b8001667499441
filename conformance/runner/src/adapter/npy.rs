//! NumPy's file format: <https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html>.

use crate::elements::{DataType, coordinates, from_numpy, name_of};
use crate::outcome::{Checked, Fault};
use crate::protocol::Values;

struct Header {
    /// A type such as `<i4`, or a list of fields in Python's syntax.
    descr: String,
    is_fortran_order: bool,
    shape: Vec<u64>,
}

/// The canonical bytes of a file that should hold the type `expected`, which has this name.
pub(super) fn decode(file: &[u8], expected: Option<&DataType>, name: &str) -> Checked<Values> {
    let (Header { descr, is_fortran_order, shape }, data) =
        parse(file).ok_or_else(|| Fault::Crashed.because("the output is no NumPy file"))?;
    let is_struct = descr.starts_with('[');
    if descr.contains("|O") || is_struct && descr.contains("'>") {
        return Err(
            Fault::Unsupported.because(format!("the runner reads no NumPy file of {descr}"))
        );
    }
    let mut bytes = if is_fortran_order { in_c_order(data, &shape) } else { data.to_vec() };
    let spelling = from_numpy(&descr.as_str().into()).unwrap_or_default();
    let Some(found) = DataType::new(&spelling) else { return Ok(Values { shape, bytes }) };
    if descr.starts_with('>') {
        bytes.chunks_mut(found.word_size()).for_each(<[u8]>::reverse);
    }
    let Some(expected) = expected.filter(|&expected| *expected != found) else {
        return Ok(Values { shape, bytes });
    };
    // NumPy has a type that it lacks as plain bytes, or in a wider one.
    let converted = match (found.size(), expected) {
        (size, _) if matches!(found, DataType::Raw(_)) && size == expected.size() => Some(bytes),
        (Some(size), DataType::String) if found.is_text() => {
            convert(&bytes, size, &found, expected)
        }
        (Some(size), _) if found.is_number() && numpy_lacks(name) => {
            convert(&bytes, size, &found, expected)
        }
        _ => None,
    };
    let wrong_type = || format!("the file's type is {}, expected {name}", name_of(&spelling));
    Ok(Values {
        shape,
        bytes: converted.ok_or_else(|| Fault::WrongMetadata.because(wrong_type()))?,
    })
}

pub(super) fn numpy_lacks(name: &str) -> bool {
    name.contains("_e")
        || name.starts_with("complex_")
        || matches!(name, "bfloat16" | "int2" | "int4" | "uint2" | "uint4")
}

fn convert(bytes: &[u8], size: usize, from: &DataType, to: &DataType) -> Option<Vec<u8>> {
    let mut converted = Vec::new();
    for element in bytes.chunks(size) {
        for scalar in from.scalars(element)? {
            converted.extend(to.encode(&scalar)?);
        }
    }
    Some(converted)
}

fn parse(file: &[u8]) -> Option<(Header, &[u8])> {
    let (length, rest) = match *file.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    let header = String::from_utf8_lossy(header).replace('"', "'").replace(' ', "");
    let member = |name: &str| Some(header.rsplit_once(&format!("'{name}':"))?.1);
    let descr = match member("descr")?.strip_prefix('\'') {
        Some(quoted) => quoted.split_once('\'')?.0,
        None => member("descr")?.split_at(member("descr")?.rfind(']')? + 1).0,
    };
    let lengths = member("shape")?.strip_prefix('(')?.split_once(')')?.0.split_terminator(',');
    let header = Header {
        descr: descr.into(),
        is_fortran_order: member("fortran_order")?.starts_with("True"),
        shape: lengths.map(|length| length.parse().ok()).collect::<Option<_>>()?,
    };
    Some((header, data))
}

/// Bytes that do not fit the shape stay as they are, for the comparison to report.
fn in_c_order(data: &[u8], shape: &[u64]) -> Vec<u8> {
    let count = shape.iter().fold(1, |all: u64, &length| all.saturating_mul(length));
    if data.is_empty() || !(data.len() as u64).is_multiple_of(count) {
        return data.into();
    }
    let size = data.len() / count as usize;
    let element = |position| {
        let axes = coordinates(position, shape).into_iter().zip(shape).rev();
        let stored = axes.fold(0, |stored, (index, length)| stored * length + index);
        &data[stored as usize * size..][..size]
    };
    (0..count).flat_map(element).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(descr: &str, order: &str, data: &[u8], name: &str) -> Result<Vec<u8>, Fault> {
        let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': (2, 2), }}\n");
        let file =
            [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), data].concat();
        let values =
            decode(&file, DataType::new(&name.into()).as_ref(), name).map_err(|e| e.fault)?;
        assert_eq!(values.shape, [2, 2]);
        Ok(values.bytes)
    }

    #[test]
    fn either_order_gives_the_canonical_bytes() {
        let stored = [0, 1, 0, 3, 0, 2, 0, 4];
        assert_eq!(read("'>i2'", "True", &stored, "int16"), Ok(vec![1, 0, 2, 0, 3, 0, 4, 0]));
        assert_eq!(read("[('a', '|u1'), ('b', '|u1')]", "False", &stored, ""), Ok(stored.into()));
    }

    #[test]
    fn only_a_type_that_numpy_lacks_may_be_widened() {
        assert_eq!(read("'|i1'", "False", &[0xff, 1, 2, 3], "int4"), Ok(vec![0x0f, 1, 2, 3]));
        assert_eq!(read("'|i1'", "False", &[0, 1, 2, 3], "uint8"), Err(Fault::WrongMetadata));
        assert_eq!(read("'|O'", "False", b"pickle", "string"), Err(Fault::Unsupported));
    }
}
