//! The `dtype` of v2 metadata.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#data-type-encoding>

use serde_json::{Value, json};
use zarr_json::{Json, Limits, Report, Result, collect_all, quote};

use crate::data_type::Spelling;
use crate::stored::{Layout, Member};
use crate::violation::{Violation, check_nesting, check_rank, check_size};
use crate::{ByteOrder, DataType, Field, Kind, StoredType, names, rules, typestr};

impl StoredType {
    /// Reads a type string or a list of fields.
    ///
    /// `|O` gives [`Kind::Object`], which [`with_object_codec`](Self::with_object_codec) refines.
    pub fn from_v2(json: &Json, limits: &Limits, report: &mut Report) -> Result<Self> {
        Reader { limits, report }.stored_type(json, 0)
    }

    /// As [`from_v2`](Self::from_v2), but also reads a sub-array type, `["<f4", [2, 3]]` or
    /// `"(2,3)<f4"`, and gives its shape. No metadata holds such a type: whoever creates an array
    /// appends that shape to the array's and to its chunks'.
    pub fn from_v2_with_shape(
        json: &Json,
        limits: &Limits,
        report: &mut Report,
    ) -> Result<(Self, Vec<usize>)> {
        let mut reader = Reader { limits, report };
        if let Some((shape, text)) = json.as_str().and_then(typestr::split_shape) {
            check_rank(shape.len(), limits).map_err(|violation| violation.at(json))?;
            return Ok((reader.scalar(text, json)?, shape));
        }
        match json.as_items().as_deref() {
            Some([element, shape]) if !is_field(shape) => {
                Ok((reader.stored_type(element, 0)?, reader.shape(shape)?))
            }
            _ => Ok((reader.stored_type(json, 0)?, Vec::new())),
        }
    }

    /// The type as v2 metadata holds it. Variable-length types give `|O`, and need their
    /// [`object_codec`](Self::object_codec) as the first filter.
    ///
    /// A type that NumPy lacks, such as `bfloat16`, is an error unless it was read from v2 under
    /// that name, which it then keeps.
    pub fn to_v2(&self) -> Result<Value> {
        let data_type = self.data_type();
        if let (Layout::Record(members, padding), Kind::Struct(fields)) =
            (&self.layout, data_type.kind())
        {
            return write_fields(fields, members, *padding);
        }
        match typestr::write(data_type, self.uniform_order().unwrap_or(ByteOrder::Little)) {
            Some(text) => Ok(text.into()),
            None if self.by_name.0 => Ok(data_type.name().into()),
            None => {
                let message = format!("Zarr v2 has no dtype for {data_type}");
                Err(Violation::new(&rules::INEXPRESSIBLE, message).into())
            }
        }
    }
}

fn write_fields(fields: &[Field], members: &[Member], padding_after: usize) -> Result<Value> {
    let padding = |size: usize| (size > 0).then(|| json!(["", format!("|V{size}")]));
    let mut entries = Vec::new();
    for (field, member) in fields.iter().zip(members) {
        entries.extend(padding(member.padding_before));
        entries.push(match field.shape() {
            [] => json!([field.name(), member.stored.to_v2()?]),
            shape => json!([field.name(), member.stored.to_v2()?, shape]),
        });
    }
    entries.extend(padding(padding_after));
    Ok(entries.into())
}

/// Tells the second of two fields from the shape of a sub-array type.
fn is_field(json: &Json) -> bool {
    json.as_items().is_some_and(|parts| parts.iter().any(|part| part.as_number().is_none()))
}

struct Reader<'a> {
    limits: &'a Limits,
    report: &'a mut Report,
}

impl Reader<'_> {
    fn stored_type(&mut self, json: &Json, depth: usize) -> Result<StoredType> {
        if let Some(text) = json.as_str() {
            return self.scalar(text, json);
        }
        let Some(entries) = json.as_items() else {
            return Err(json.expected("a type string or a list of fields"));
        };
        check_nesting(depth, self.limits).map_err(|violation| violation.at(json))?;
        self.record(&entries, json, depth)
    }

    fn scalar(&mut self, text: &str, json: &Json) -> Result<StoredType> {
        if let Some((data_type, _)) = names::find(text).filter(|(t, _)| t.size().is_some()) {
            let message =
                format!("{} is not a NumPy type string; it reads as little-endian", quote(text));
            self.report.note(json.diagnose(&rules::NAME_IN_V2, message));
            let mut stored = StoredType::new(data_type, ByteOrder::Little);
            stored.by_name = Spelling(true);
            return Ok(stored);
        }
        let (data_type, order) = typestr::parse(text).map_err(|violation| violation.at(json))?;
        check_size(data_type.size(), self.limits).map_err(|violation| violation.at(json))?;
        if data_type.has_byte_order() && order.is_none() {
            let message =
                format!("{} does not say whether it is little- or big-endian", quote(text));
            return Err(json.diagnose(&rules::BYTE_ORDER_MISSING, message).into());
        }
        if !data_type.has_byte_order() && !text.starts_with('|') {
            let message =
                format!("{} has no byte order, so it should start with \"|\"", quote(text));
            self.report.note(json.diagnose(&rules::BYTE_ORDER_IRRELEVANT, message));
        }
        if is_time(&data_type) && !text.ends_with(']') {
            let message = format!("{} has no time unit; it reads as the generic unit", quote(text));
            self.report.note(json.diagnose(&rules::TIME_UNIT_MISSING, message));
        }
        Ok(StoredType::new(data_type, order.unwrap_or(ByteOrder::Little)))
    }

    fn record(&mut self, entries: &[Json], json: &Json, depth: usize) -> Result<StoredType> {
        let (mut fields, mut members) = (Vec::new(), Vec::new());
        let mut padding = 0_usize;
        // A record with Python objects has no size, but the rest of it is held to the limit too.
        let mut size = 0_usize;
        let parsed = entries.iter().enumerate().map(|(at, entry)| self.field(entry, at, depth));
        for (field, stored) in collect_all(parsed)? {
            size = size.saturating_add(stored.size().unwrap_or(0).saturating_mul(field.count()));
            if field.name().is_empty() {
                padding = padding.saturating_add(field.size());
            } else {
                fields.push(field);
                members.push(Member { padding_before: std::mem::take(&mut padding), stored });
            }
        }
        StoredType::record(fields, members, padding)
            .and_then(|stored| check_size(Some(size), self.limits).map(|()| stored))
            .map_err(|violation| violation.at(json))
    }

    /// Padding comes back as a field without a name.
    fn field(&mut self, json: &Json, index: usize, depth: usize) -> Result<(Field, StoredType)> {
        let parts = json.as_items().unwrap_or_default();
        let ([name, dtype] | [name, dtype, _]) = parts.as_slice() else {
            let message = "expected a field: [name, type] or [name, type, shape]";
            return Err(json.diagnose(&rules::STRUCTURED, message).into());
        };
        let (name, dtype) = (self.without_title(name), self.without_metadata(dtype));
        let stored = self.stored_type(&dtype, depth + 1)?;
        let shape = parts.get(2).map(|shape| self.shape(shape)).transpose()?.unwrap_or_default();
        let name = match (name.string()?, stored.data_type().kind()) {
            ("", Kind::Raw(_)) => String::new(),
            // The name that NumPy gives such a field.
            ("", _) => format!("f{index}"),
            (name, _) => name.to_owned(),
        };
        Ok((Field::new(name, stored.data_type().clone()).with_shape(shape), stored))
    }

    /// NumPy describes a field that has a title as `[title, name]`.
    fn without_title(&mut self, name: &Json) -> Json {
        let parts = name.as_items();
        let Some([_, plain]) = parts.as_deref() else { return name.clone() };
        self.report.note(name.diagnose(&rules::FIELD_FORM, "the field's title is ignored"));
        plain.clone()
    }

    /// NumPy describes a type that has metadata, as h5py's do, as `[type, {..}]`.
    fn without_metadata(&mut self, dtype: &Json) -> Json {
        match dtype.as_items().as_deref() {
            Some([plain, metadata]) if metadata.as_members().is_some() => {
                let message = "the metadata of the field's type is ignored";
                self.report.note(metadata.diagnose(&rules::FIELD_FORM, message));
                plain.clone()
            }
            _ => dtype.clone(),
        }
    }

    fn shape(&mut self, json: &Json) -> Result<Vec<usize>> {
        if json.as_number().is_some() {
            let length = length(json)?;
            self.report.note(json.diagnose(&rules::FIELD_FORM, "the shape should be a list"));
            return Ok(vec![length]);
        }
        let lengths = json.items()?;
        check_rank(lengths.len(), self.limits).map_err(|violation| violation.at(json))?;
        collect_all(lengths.iter().map(length))
    }
}

fn length(json: &Json) -> Result<usize> {
    json.integer().map_err(|_| {
        let message = format!("expected the length of a sub-array, found {}", json.describe());
        json.diagnose(&rules::STRUCTURED, message).into()
    })
}

fn is_time(data_type: &DataType) -> bool {
    matches!(data_type.kind(), Kind::DateTime(_) | Kind::TimeDelta(_))
}
