//! Between a [`Value`] and an element's bytes.

use std::collections::HashMap;

use zarr_dtype::{DataType, ExtensionType, Field, FloatFormat, Kind};
use zarr_json::{Json, Limits, Report, abbreviate};

use super::{FloatValue, Value};
use crate::element::binding::describe;
use crate::element::fault::{collect, grow};
use crate::element::number::{load_bits, store_bits, store_int};
use crate::element::record::{check_names, missing};
use crate::element::sequence::{check_length, list_length, without_padding};
use crate::element::string::{load_json_string, load_utf8, load_utf32, store_utf32, text_payload};
use crate::element::{Binding, Decode, Encode, Fault};

impl Encode for Value {
    /// Each value brings its own type, so there is nothing to check beforehand.
    fn bind(_: &mut Binding) -> Result<(), Fault> {
        Ok(())
    }

    fn store(&self, binding: &Binding, slot: &mut [u8]) -> Result<(), Fault> {
        store(self, &binding.data_type, &binding.shape, slot)
    }

    fn payload<'a>(&'a self, binding: &Binding, spare: &'a mut Vec<u8>) -> Result<&'a [u8], Fault> {
        match (self, binding.data_type.kind()) {
            (Self::String(text), Kind::String | Kind::Json) => {
                return Ok(text_payload(text, binding, spare));
            }
            (Self::Bytes(bytes), Kind::Bytes) => return Ok(bytes),
            (Self::List(items), Kind::List(item)) => {
                grow(spare, items.len().saturating_mul(item.size().unwrap_or(0)))?;
                store(self, item, &[items.len()], spare)?;
            }
            (Self::Json(text), Kind::Json) => return parse(text).map(|_| text.as_bytes()),
            (Self::Json(text), Kind::Extension(extension)) => *spare = scalar(text, extension)?,
            _ => return Err(mismatch(self, &binding.data_type, &[])),
        }
        Ok(spare)
    }
}

impl Decode for Value {
    fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault> {
        load(&binding.data_type, &binding.shape, bytes)
    }
}

impl Value {
    /// The element that has these bytes in memory.
    pub fn from_bytes(data_type: &DataType, bytes: &[u8]) -> crate::Result<Self> {
        load(data_type, &[], bytes).map_err(|fault| fault.of("an element"))
    }

    /// Writes the value over `slot`, which is one element of a fixed-size type.
    pub fn to_bytes(&self, data_type: &DataType, slot: &mut [u8]) -> crate::Result<()> {
        store(self, data_type, &[], slot).map_err(|fault| fault.of("an element"))
    }
}

fn load(data_type: &DataType, shape: &[usize], bytes: &[u8]) -> Result<Value, Fault> {
    if let Some((&length, rest)) = shape.split_first() {
        // Else a short type, such as one of 2^31 by 0 values, could ask for any number of lists.
        let length = if bytes.is_empty() { 0 } else { length };
        let size = bytes.len() / length.max(1);
        let item = |index| load(data_type, rest, &bytes[index * size..][..size]);
        return collect(length, item).map(Value::List);
    }
    let float = |bytes, format| FloatValue::from_bits(load_bits(bytes), format);
    Ok(match data_type.kind() {
        Kind::Bool => Value::Bool(bytes[0] != 0),
        Kind::Int(format) => Value::Int(format.decode(load_bits(bytes))),
        Kind::Float(format) => Value::Float(float(bytes, format)),
        Kind::Complex(part) => {
            let (re, im) = bytes.split_at(part.size());
            Value::Complex(float(re, part), float(im, part))
        }
        Kind::Raw(_) | Kind::Bytes => Value::Bytes(bytes.to_vec()),
        Kind::FixedBytes(_) => Value::Bytes(without_padding(bytes).to_vec()),
        Kind::FixedUtf32(_) => Value::String(load_utf32(bytes)?),
        Kind::String => Value::String(load_utf8(bytes)?),
        Kind::DateTime(scale) => Value::DateTime(load_bits(bytes).cast_signed(), scale),
        Kind::TimeDelta(scale) => Value::TimeDelta(load_bits(bytes).cast_signed(), scale),
        Kind::Struct(fields) => {
            Value::Record(collect(fields.len(), |index| load_member(&fields[index], bytes))?)
        }
        Kind::List(item) => load(item, &[list_length(bytes, item.size().unwrap_or(0))?], bytes)?,
        Kind::Json => match load_json_string(bytes) {
            Some(text) => Value::String(text),
            None => Value::Json(load_utf8(bytes)?),
        },
        Kind::Extension(extension) => {
            let invalid =
                |error| Fault::damaged(format_args!("is not a valid {data_type}: {error}"));
            Value::Json(extension.write_scalar(bytes).map_err(invalid)?.to_string())
        }
        _ => return Err(Fault::wrong_type(format_args!("is {data_type}, which has no Value"))),
    })
}

fn load_member(field: &Field, record: &[u8]) -> Result<(String, Value), Fault> {
    let value = load(field.data_type(), field.shape(), &record[field.offset()..][..field.size()]);
    Ok((field.name().to_owned(), value.map_err(|fault| fault.in_member(field.name()))?))
}

fn store(
    value: &Value,
    data_type: &DataType,
    shape: &[usize],
    slot: &mut [u8],
) -> Result<(), Fault> {
    if let Some((&length, rest)) = shape.split_first() {
        let Value::List(items) = value else { return Err(mismatch(value, data_type, shape)) };
        if !(items.is_empty() && slot.is_empty()) {
            check_length(items.len(), length, false)?;
        }
        let size = slot.len() / length.max(1);
        return items.iter().enumerate().try_for_each(|(index, item)| {
            store(item, data_type, rest, &mut slot[index * size..][..size])
        });
    }
    match (value, data_type.kind()) {
        (Value::Bool(value), Kind::Bool) => slot[0] = u8::from(*value),
        (Value::Int(value), Kind::Int(format)) => store_int(*value, format, slot)?,
        (Value::Float(value), Kind::Float(format)) => store_float(*value, format, slot)?,
        (Value::Complex(re, im), Kind::Complex(part)) => {
            store_float(*re, part, &mut slot[..part.size()])?;
            store_float(*im, part, &mut slot[part.size()..])?;
        }
        (Value::Bytes(bytes), Kind::Raw(_)) => store_bytes(bytes, false, slot)?,
        (Value::Bytes(bytes), Kind::FixedBytes(_)) => store_bytes(bytes, true, slot)?,
        (Value::String(text), Kind::FixedUtf32(_)) => store_utf32(text, slot)?,
        (Value::DateTime(count, own), Kind::DateTime(scale))
        | (Value::TimeDelta(count, own), Kind::TimeDelta(scale))
            if *own == scale =>
        {
            store_bits(count.cast_unsigned(), slot);
        }
        (Value::Record(members), Kind::Struct(fields)) => {
            store_record(members, data_type, fields, slot)?;
        }
        (Value::Json(text), Kind::Extension(extension)) => {
            store_bytes(&scalar(text, extension)?, false, slot)?;
        }
        _ => return Err(mismatch(value, data_type, shape)),
    }
    Ok(())
}

fn store_record(
    members: &[(String, Value)],
    data_type: &DataType,
    fields: &[Field],
    record: &mut [u8],
) -> Result<(), Fault> {
    let mut store_member = |field: &Field, value: &Value| {
        let slot = &mut record[field.offset()..][..field.size()];
        store(value, field.data_type(), field.shape(), slot)
            .map_err(|fault| fault.in_member(field.name()))
    };
    let names = members.iter().map(|(name, _)| name);
    if names.clone().eq(fields.iter().map(Field::name)) {
        return fields
            .iter()
            .zip(members)
            .try_for_each(|(field, (_, value))| store_member(field, value));
    }
    if members.len() != fields.len() {
        check_names(data_type, names)?;
    }
    let mut by_name = HashMap::new();
    for (name, value) in members {
        if by_name.insert(name.as_str(), value).is_some() {
            return Err(Fault::wrong_type("is given twice").in_member(name));
        }
    }
    fields.iter().try_for_each(|field| {
        store_member(field, by_name.get(field.name()).ok_or_else(|| missing(field.name()))?)
    })
}

fn store_float(value: FloatValue, format: FloatFormat, slot: &mut [u8]) -> Result<(), Fault> {
    let bits = value.exactly_as(format).ok_or_else(|| {
        let name = DataType::float(format);
        Fault::unrepresentable(format_args!("is {value:?}, which {name} cannot hold exactly"))
    })?;
    store_bits(bits, slot);
    Ok(())
}

fn store_bytes(bytes: &[u8], is_padded: bool, slot: &mut [u8]) -> Result<(), Fault> {
    check_length(bytes.len(), slot.len(), is_padded)?;
    let (used, padding) = slot.split_at_mut(bytes.len());
    used.copy_from_slice(bytes);
    padding.fill(0);
    Ok(())
}

fn parse(text: &str) -> Result<Json, Fault> {
    Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default())
        .map_err(|error| Fault::unrepresentable(format_args!("is not JSON: {error}")))
}

fn scalar(text: &str, extension: &dyn ExtensionType) -> Result<Vec<u8>, Fault> {
    extension.read_scalar(&parse(text)?).map_err(|error| {
        Fault::unrepresentable(format_args!("is not a valid {}: {error}", extension.name()))
    })
}

fn mismatch(value: &Value, data_type: &DataType, shape: &[usize]) -> Fault {
    let kind = match value {
        Value::Bool(_) => "the bool",
        Value::Int(_) => "the integer",
        Value::Float(_) => "the float",
        Value::Complex(..) => "the complex number",
        Value::String(_) => "the string",
        Value::Bytes(_) => "the byte string",
        Value::DateTime(_, scale) => &format!("the time[{scale}]"),
        Value::TimeDelta(_, scale) => &format!("the duration[{scale}]"),
        Value::Record(_) => "the record",
        Value::List(_) => "the list",
        Value::Json(_) => "the JSON value",
    };
    let (value, stored) = (abbreviate(&value.to_string()), describe(data_type, shape));
    Fault::wrong_type(format_args!("is {kind} {value}, which does not fit {stored}"))
}
