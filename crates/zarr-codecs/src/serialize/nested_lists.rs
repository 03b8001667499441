//! What `json2` and `msgpack2` share: a chunk as one list of its rows, its dtype and its shape.
//!
//! A chunk of shape `[2, 2]` is `[["a", "b"], ["c", "d"], "|O", [2, 2]]`.
//!
//! The rows follow the array's own axes even in F order, where zarr-python 2.18 reads back what it
//! wrote with the elements out of place. Such chunks are read here as they were written. They are
//! written as one flat row in F order, which both libraries read correctly.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use zarr_dtype::{ByteOrder, DataType, Kind, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Report, Result, quote};

use super::items::Items;
use super::pickle::refusing;
use super::plain_values::{PlainValues, is_plain};
use crate::{ArrayToBytes, CodecError, Dims, Elements, ElementsRef, Output};
use crate::{Scratch, Setup, Stage};
use zarr_buffer::reserved_vec;

/// A way to write lists and JSON values as bytes.
pub(super) trait Notation: std::fmt::Debug + Sized + Send + Sync + 'static {
    /// What stands between two items of a list, and after the last.
    const SEPARATOR: &[u8];
    const CLOSE: &[u8];

    /// The notation for an array of floats, if it has one that keeps their [NaNs](super::nan_bits).
    fn with_nan_bits(&self) -> Option<Self> {
        None
    }

    fn open(&self, length: u64, output: &mut Output<'_>) -> Result<(), CodecError>;

    fn write(&self, value: &Json, output: &mut Output<'_>) -> Result<(), CodecError>;

    /// Writes `input`, which may nest `depth` levels, as JSON text.
    fn to_json<'a>(
        &self,
        input: &'a [u8],
        depth: usize,
        text: &mut Output<'a>,
    ) -> Result<(), CodecError>;
}

pub(super) fn stage(setup: &Setup<'_>, notation: impl Notation) -> Stage {
    let is_object = |items: &Items| items.chunk.data_type().kind() == Kind::Json;
    let described = Items::of(setup).ok().and_then(|items| {
        let dtype = match &items.stored {
            Some(item) if is_plain(item.data_type()) => item.to_v2().ok()?.as_str()?.to_owned(),
            _ if is_object(&items) => "|O".to_owned(),
            _ => return None,
        };
        Some((items, dtype))
    });
    let Some((items, dtype)) = described else {
        return refusing(
            setup,
            "this codec is supported only for objects, booleans, numbers and text",
        );
    };
    let chunk = &items.chunk;
    let mut shape = Dims::from(chunk.shape());
    let is_fortran_order = setup.binder.is_fortran_order && shape.len() > 1;
    if is_fortran_order {
        shape.reverse();
    }
    let limits = setup.limits().with_metadata_bytes(setup.limits().chunk_bytes());
    let has_floats = matches!(chunk.data_type().kind(), Kind::Float(_));
    let for_floats = notation.with_nan_bits().filter(|_| has_floats);
    let has_nan_bits = for_floats.is_some();
    let codec = NestedLists {
        notation: for_floats.unwrap_or(notation),
        dtype,
        shape,
        count: chunk.element_count(),
        is_fortran_order,
        limits,
    };
    if is_object(&items) {
        return items.stage(codec, limits.chunk_bytes());
    }
    let codec = PlainValues::new(codec, chunk, has_nan_bits, limits);
    items.stage(codec, limits.chunk_bytes())
}

#[derive(Debug)]
struct NestedLists<N> {
    notation: N,
    dtype: String,
    /// Along the array's own axes.
    shape: Dims,
    count: u64,
    is_fortran_order: bool,
    limits: Limits,
}

impl<N: Notation> NestedLists<N> {
    fn parse(&self, element: &[u8]) -> Result<Json> {
        Json::parse("element", element, &self.limits, &mut Report::default())
    }

    /// Writes the items of a list of this shape, which is not empty, without its brackets.
    fn write_rows<'a>(
        &self,
        shape: &[u64],
        elements: &mut impl Iterator<Item = &'a [u8]>,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        for row in 0..shape[0] {
            if row > 0 {
                output.extend(N::SEPARATOR)?;
            }
            if let Some(&length) = shape.get(1) {
                self.notation.open(length, output)?;
                self.write_rows(&shape[1..], elements, output)?;
                output.extend(N::CLOSE)?;
            } else {
                let value = self.parse(elements.next().unwrap_or_default());
                self.notation.write(&value.map_err(CodecError::unrepresentable)?, output)?;
            }
        }
        Ok(())
    }

    /// Appends the element that `text` spells, in the one spelling that fill values have too.
    fn push(&self, text: &[u8], chunk: &mut Elements) -> Result<(), CodecError> {
        if text.starts_with(b"\"") && !text.contains(&b'\\') {
            return Ok(chunk.push(text)?);
        }
        let stored = StoredType::new(DataType::JSON, ByteOrder::Little);
        // The text is known to be JSON, so only a limit can stop it.
        let json = self.parse(text).map_err(CodecError::too_large)?;
        let value = FillValue::from_v2(&json, &stored, &mut Report::default());
        Ok(chunk
            .push(value.map_err(CodecError::damaged)?.as_ref().map_or(b"null", FillValue::bytes))?)
    }

    fn read(&self, text: &[u8], chunk: &mut Elements) -> Result<(), CodecError> {
        // Each element takes at least a byte, which bounds the memory that is set aside for them.
        let mut elements = reserved_vec(self.count.min(text.len() as u64) as usize)?;
        let shape = self.read_trailer(text)?;
        let mut reader = Jiter::new(text).with_allow_inf_nan();
        let first = reader.next_array().map_err(malformed)?;
        let dtype = read_rows(
            &mut reader,
            first,
            if shape.is_empty() { &[1] } else { &shape },
            &mut elements,
        )?;
        let rest = skip_items(&mut reader, dtype, |_| {})?;
        if rest != 2 {
            return Err(misshapen());
        }
        if !self.is_fortran_order || shape.len() == 1 {
            return elements.iter().try_for_each(|text| self.push(text, chunk));
        }
        (0..self.count).try_for_each(|index| self.push(elements[c_position(index, &shape)], chunk))
    }

    /// Checks the dtype and the shape that end the list, and gives the shape.
    fn read_trailer(&self, text: &[u8]) -> Result<Vec<u64>, CodecError> {
        let (mut reader, mut last) = (Jiter::new(text).with_allow_inf_nan(), [&[][..]; 2]);
        let first = reader.next_array().map_err(malformed)?;
        skip_items(&mut reader, first, |item| last = [last[1], item])?;
        reader.finish().map_err(malformed)?;
        let (Ok(dtype), Ok(shape)) = (
            serde_json::from_slice::<String>(last[0]),
            serde_json::from_slice::<Vec<u64>>(last[1]),
        ) else {
            return Err(CodecError::damaged("the chunk does not end with a dtype and a shape"));
        };
        if dtype != self.dtype {
            return Err(CodecError::damaged(format_args!(
                "expected the dtype {}, found {}",
                self.dtype,
                quote(&dtype)
            )));
        }
        if shape[..] != self.shape[..] && shape != [self.count] {
            let found = zarr_json::abbreviate(&format!("{shape:?}"));
            return Err(CodecError::damaged(format_args!(
                "expected the shape {:?}, found {found}",
                self.shape
            )));
        }
        Ok(shape)
    }
}

/// Where the element at `index` in F order stands in C order.
fn c_position(mut index: u64, shape: &[u64]) -> usize {
    let mut position = 0;
    for length in shape {
        (position, index) = (position * length + index % length, index / length);
    }
    position as usize
}

/// Collects the elements in `shape[0]` items of a list, from `next` on. Gives the item after them.
fn read_rows<'a>(
    reader: &mut Jiter<'a>,
    mut next: Option<Peek>,
    shape: &[u64],
    elements: &mut Vec<&'a [u8]>,
) -> Result<Option<Peek>, CodecError> {
    for _ in 0..shape[0] {
        match (next, shape.len()) {
            (Some(peek), 1) => elements.push(take(reader, peek)?),
            (Some(Peek::Array), _) => {
                let first = reader.known_array().map_err(malformed)?;
                if read_rows(reader, first, &shape[1..], elements)?.is_some() {
                    return Err(misshapen());
                }
            }
            _ => return Err(misshapen()),
        }
        next = reader.array_step().map_err(malformed)?;
    }
    Ok(next)
}

/// Shows `visit` the rest of a list, from `next` on, and counts those items.
fn skip_items<'a>(
    reader: &mut Jiter<'a>,
    mut next: Option<Peek>,
    mut visit: impl FnMut(&'a [u8]),
) -> Result<usize, CodecError> {
    let mut count = 0;
    while let Some(peek) = next {
        visit(take(reader, peek)?);
        (count, next) = (count + 1, reader.array_step().map_err(malformed)?);
    }
    Ok(count)
}

/// The text of the next value.
fn take<'a>(reader: &mut Jiter<'a>, peek: Peek) -> Result<&'a [u8], CodecError> {
    let start = reader.current_index();
    reader.known_skip(peek).map_err(malformed)?;
    Ok(reader.slice_to_current(start))
}

fn malformed(error: JiterError) -> CodecError {
    match error.error_type {
        JiterErrorType::JsonError(
            JsonErrorType::NumberOutOfRange | JsonErrorType::RecursionLimitExceeded,
        ) => CodecError::too_large(format_args!("an element is past a limit for JSON: {error}")),
        _ => CodecError::damaged(format_args!("the chunk is not a list of values: {error}")),
    }
}

fn misshapen() -> CodecError {
    CodecError::damaged("the chunk's lists do not have the shape that it states")
}

impl<N: Notation> ArrayToBytes for NestedLists<N> {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        let flat = [self.count];
        let shape =
            if self.is_fortran_order || self.shape.is_empty() { &flat } else { &self.shape[..] };
        self.notation.open(shape[0] + 2, output)?;
        self.write_rows(shape, &mut chunk.iter(), output)?;
        for trailer in [serde_json::Value::from(&*self.dtype), shape.into()] {
            output.extend(N::SEPARATOR)?;
            self.notation.write(&trailer.into(), output)?;
        }
        output.extend(N::CLOSE)
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_buffer(|buffer, _| {
            let mut text = Output::unbounded(buffer);
            let depth = self.shape.len().max(1) + self.limits.json_depth();
            self.notation.to_json(input, depth, &mut text)?;
            self.read(text.written(), chunk)
        })
    }
}
