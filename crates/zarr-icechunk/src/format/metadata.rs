//! The names and values that an author attaches to a commit.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::fault::{Fault, Parsed};
use super::flatbuffer::{Budget, Field, Table};
use super::flexbuffer;

const NAME: Field = Field(0, "name");
const VALUE: Field = Field(1, "value");

const MAX_DEPTH: usize = 128;

/// The `MetadataItem` tables under `field`, in a file of this `version` of the specification.
pub(super) fn parse(
    table: Table<'_>,
    field: Field,
    version: u8,
    budget: &Budget,
) -> Parsed<Map<String, Value>> {
    let item = |item: Parsed<Table<'_>>| {
        let item = item?;
        let (name, bytes) = (item.required_string(NAME)?, VALUE.required(item.bytes(VALUE)?)?);
        budget.spend(1 + bytes.len())?;
        let value = if version == 1 { message_pack(bytes) } else { flexbuffer::parse(bytes) };
        let fault = || Fault::damaged(format!("a commit's metadata {name:?} is no JSON value"));
        Ok((budget.copy(name)?, value.ok_or_else(fault)?))
    };
    table.each(field)?.map(item).collect()
}

fn message_pack(bytes: &[u8]) -> Option<Value> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_DEPTH);
    Value::deserialize(&mut reader).ok()
}
