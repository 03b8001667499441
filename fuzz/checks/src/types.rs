//! Data types. An input is a type as people type it, or an object that gives one as a vector does.

use serde_json::Value;
use zarrkit::dtype::{Kind, StoredType};
use zarrkit::json::{Class, Extension, Json, Report};
use zarrkit::{ByteOrder, DataType};

use crate::{accepted, choices, limits, printable, suite};

/// The members of a vector that give its type.
pub(crate) fn type_of(given: &Value) -> Option<Value> {
    let mut members = given.as_object()?.clone();
    members.retain(|name, _| ["dtype", "object_codec", "data_type", "endian"].contains(&&**name));
    (!members.is_empty()).then(|| members.into())
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let forms = |given: Value| {
        let texts = ["text", "dtype", "data_type"].map(|name| given[name].as_str().map(Into::into));
        texts.into_iter().chain([type_of(&given).map(|json| json.to_string())]).flatten()
    };
    suite::vectors().flat_map(forms).map(String::into_bytes).collect()
}

pub(crate) fn check(input: &[u8]) -> Option<()> {
    let stored = if input.starts_with(b"{") {
        read(&parse(input)?, &mut Report::default())?
    } else {
        accepted(StoredType::parse_with_shape(str::from_utf8(input).ok()?))?.0
    };
    // Text is read within the default limits.
    let size = stored.item().unwrap_or(&stored).size();
    size.is_none_or(|size| size as u64 <= limits().element_bytes()).then_some(())?;
    is_written_back(&stored);
    converts_both_ways(&stored, input);
    Some(())
}

pub(crate) fn parse(text: &[u8]) -> Option<Json> {
    accepted(Json::parse("input", text, &limits(), &mut Report::default()))
}

/// Reads `dtype` with any `object_codec`, or else `data_type` with any `endian`.
pub(crate) fn read(given: &Json, report: &mut Report) -> Option<StoredType> {
    let Some(dtype) = given.get("dtype") else {
        let (json, types) = (given.get("data_type")?, vector_harness::types());
        let data_type = accepted(DataType::from_v3(&json, &types, &limits(), report))?;
        let is_big = given.get("endian").is_some_and(|endian| endian.as_str() == Some("big"));
        let order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
        return Some(StoredType::new(data_type, order));
    };
    let stored = accepted(StoredType::from_v2(&dtype, &limits(), report))?;
    let Some(codec) = given.get("object_codec") else { return Some(stored) };
    accepted(stored.with_object_codec(&accepted(Extension::from_v2(&codec))?, &limits(), report))
}

/// What zarrkit writes has no deviation, except that v2 has no other way to keep a type like `bfloat16`.
#[track_caller]
pub(crate) fn conforms(report: &Report) {
    let mut deviations = report.iter().filter(|note| note.class() != Class::Advice);
    assert!(deviations.all(|note| note.rule().code() == "dtype-name-in-v2"), "{report:?}");
}

fn is_written_back(stored: &StoredType) {
    let data_type = stored.data_type();
    let read_back = |written: Value| {
        let mut report = Report::default();
        let found = read(&(&written).into(), &mut report);
        conforms(&report);
        found.unwrap_or_else(|| panic!("{written} is refused"))
    };
    if let Some((dtype, codec)) = accepted(stored.to_v2()).zip(accepted(stored.object_codec())) {
        let members = [("dtype", dtype)].into_iter().chain(codec.map(|it| ("object_codec", it)));
        assert_eq!(&read_back(members.collect()), stored);
    }
    if let Some(written) = accepted(data_type.to_v3()) {
        assert_eq!(read_back(Value::from_iter([("data_type", written)])).data_type(), data_type);
    }
    let text = data_type.to_string();
    printable(&text);
    if !text.contains("struct") && !matches!(data_type.kind(), Kind::Extension(_)) {
        // The item of a list can be an extension type too.
        assert!(
            text.contains("example") || text.parse().as_ref().ok() == Some(data_type),
            "{text}"
        );
    }
}

/// Any stored bytes have a form in memory, which is kept when it is stored again.
fn converts_both_ways(stored: &StoredType, input: &[u8]) {
    let Some((stored_size, size)) = stored.size().zip(stored.data_type().size()) else { return };
    let mut bytes = vec![0; 3 * stored_size];
    choices(input).fill(&mut bytes);
    let [mut memory, mut again] = [0x55, 0xAA].map(|stale| vec![stale; 3 * size]);
    stored.to_memory(&bytes, &mut memory);
    stored.to_stored(&memory, &mut bytes);
    stored.to_memory(&bytes, &mut again);
    assert_eq!(memory, again);
}
