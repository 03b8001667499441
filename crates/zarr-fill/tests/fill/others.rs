//! Text, bytes, records, objects and the caller's own types.

use serde_json::{Value, json};
use zarr_dtype::{DataType, ExtensionType};
use zarr_fill::FillValue;
use zarr_json::{Json, Report, Result};

use crate::Format::{V2, V3};
use crate::{codes, parse, stored};

const SPELLING: &[&str] = &["fill-spelling"];
const SHORT: &[&str] = &["fill-short-base64"];
const ZERO: &[&str] = &["fill-zero-for-empty"];

#[test]
fn strings() {
    for format in [V2, V3] {
        format.keeps("string", r#""ø""#, "c3b8");
        format.keeps(">U3", r#""Hi""#, "480000006900000000000000");
        format.keeps("U1", r#""🧬""#, "ecf90100");
        format.reads("string", "0", "", ZERO, r#""""#);
        format.reads("U1", "0", "00000000", ZERO, r#""""#);
        format.refuses("U1", &[r#""ab""#], "fill-length");
        format.refuses("string", &["1", "false", "[]"], "fill-wrong-form");
    }
}

#[test]
fn bytes() {
    for format in [V2, V3] {
        format.keeps("bytes", r#""AQID""#, "010203");
        format.keeps("S3", r#""AQID""#, "010203");
        format.keeps("V3", r#""AQID""#, "010203");
        format.reads("bytes", "0", "", ZERO, r#""""#);
        format.reads("bytes", r#""AQI""#, "0102", SPELLING, r#""AQI=""#);
        format.reads("V3", "[1, 2, 3]", "010203", SPELLING, r#""AQID""#);
        format.refuses("S2", &[r#""AQID""#], "fill-length");
        format.refuses("S9", &[r#""n/a!""#, r#""é""#], "fill-base64");
        format.refuses("r24", &["[1, 2]", "[1, 2, 3, 4]"], "fill-length");
        format.refuses("r8", &["[256]"], "fill-out-of-range");
    }
    V3.reads("bytes", "[1, 2, 3]", "010203", &[], r#""AQID""#);
    V3.keeps("r24", "[1, 2, 3]", "010203");
    V3.reads("r24", r#""AQID""#, "010203", SPELLING, "[1, 2, 3]");
    V3.reads("S4", r#""bi9h""#, "6e2f6100", &[], r#""bi9hAA==""#);
    V2.reads("S4", r#""bi9h""#, "6e2f6100", SHORT, r#""bi9hAA==""#);
}

#[test]
fn v2_records_are_their_stored_bytes() {
    // As zarr-python 2.18 writes (-1, nan, b"na", True).
    let flat = r#"[["id", "<i4"], ["t", "<f8"], ["code", "|S3"], ["ok", "|b1"]]"#;
    V2.keeps(flat, r#""/////wAAAAAAAPh/bmEAAQ==""#, "ffffffff000000000000f87f6e610001");

    let mixed = r#"[["a", ">u2", [2]], ["", "|V1"], ["b", "<u2"]]"#;
    V2.keeps(mixed, r#""AAEAAgADAA==""#, "010002000300");
    V2.reads(mixed, r#""AAEAAv8DAA==""#, "010002000300", &[], r#""AAEAAgADAA==""#);
    V2.reads(mixed, r#"{"b": 3, "a": [1, 2]}"#, "010002000300", SPELLING, r#""AAEAAgADAA==""#);
    V2.reads(mixed, r#""""#, "000000000000", SHORT, r#""AAAAAAAAAA==""#);
    V2.reads(mixed, "0", "000000000000", ZERO, r#""AAAAAAAAAA==""#);
    V2.refuses(
        mixed,
        &[r#""AAEAAgMA""#, r#""AAAAAAAAAAA=""#, r#"{"a": [1], "b": 3}"#],
        "fill-length",
    );
}

#[test]
fn v3_records_are_objects() {
    let nested = r#"[["p", [["x", ">i2"], ["ok", "|b1"]]], ["t", ">f2"]]"#;
    let object = r#"{"p": {"x": 1, "ok": true}, "t": "NaN"}"#;
    V3.keeps(nested, object, "010001007e");
    V3.reads(nested, r#""AAEBfgA=""#, "010001007e", SPELLING, object);
    V3.refuses(nested, &[r#"{"t": 0}"#], "missing-member");
    let stray = r#"{"p": {"x": 1, "ok": true, "y": 2}, "t": 0}"#;
    V3.refuses(nested, &[stray, r#"{"p": null, "t": 0}"#, "[1, 2]"], "fill-wrong-form");
}

#[test]
fn objects_keep_their_fill_value() {
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    V2.keeps(r#"[["id", "<i4"], ["what", "|O"]]"#, r#""gAROLg==""#, "80044e2e");
    V2.keeps("object", "0", &hex("0"));
    V2.keeps("json", r#"{"b": [1.50, null], "a": "\u00f8"}"#, &hex(r#"{"a":"ø","b":[1.5,null]}"#));
    V2.keeps("list[>i2]", "[1, -1]", "0100ffff");
    V2.reads("list[>i2]", "0", "", ZERO, "[]");
    V2.refuses("list[S60000000]", &[r#"["", ""]"#], "limit-exceeded");
    assert_eq!(FillValue::zero(&DataType::JSON).bytes(), br#""""#);
}

#[test]
fn bytes_that_are_no_value_are_refused() {
    for (dtype, bytes, code) in [
        ("int16", &[0][..], "fill-length"),
        ("list[i2]", &[0, 0, 0], "fill-length"),
        ("string", &[0xff], "fill-out-of-range"),
        (r#"[["a", "|u1"], ["ok", "|b1"]]"#, &[2, 2], "fill-out-of-range"),
    ] {
        let error = FillValue::new(stored(dtype).data_type().clone(), bytes).unwrap_err();
        assert_eq!(codes(error.diagnostics()), [code], "{dtype}");
    }
}

#[test]
fn what_would_not_read_back_is_not_written() {
    for (dtype, bytes) in [
        ("U1", &0xd800_u32.to_ne_bytes()[..]),
        ("json", b"NaN"),
        ("json", b"null"),
        ("json", b"123456789012345678901234567890"),
    ] {
        let stored = stored(dtype);
        let error = FillValue::new(stored.data_type().clone(), bytes).unwrap().to_v2(&stored);
        assert_eq!(codes(error.unwrap_err().diagnostics()), ["fill-not-expressible"], "{bytes:?}");
    }
    let error = FillValue::zero(&DataType::INT8).to_v2(&stored("|u1")).unwrap_err();
    assert_eq!(codes(error.diagnostics()), ["fill-wrong-form"]);
}

#[derive(Debug)]
struct CountryCode;

impl ExtensionType for CountryCode {
    fn name(&self) -> &str {
        "example.country"
    }

    fn size(&self) -> Option<usize> {
        Some(2)
    }

    fn read_scalar(&self, json: &Json) -> Result<Vec<u8>> {
        Ok(json.string()?.into())
    }

    fn write_scalar(&self, bytes: &[u8]) -> Result<Value> {
        Ok(String::from_utf8_lossy(bytes).into())
    }
}

#[test]
fn an_extension_reads_its_own_values_and_is_held_to_its_size() {
    let data_type = DataType::extension(CountryCode).unwrap();
    let read = |text| FillValue::from_scalar(&parse(text), &data_type, &mut Report::default());
    let fill = read(r#""NO""#).unwrap();
    assert_eq!((fill.bytes(), fill.to_v3().unwrap()), (&b"NO"[..], json!("NO")));
    assert_eq!(codes(read(r#""NOR""#).unwrap_err().diagnostics()), ["fill-length"]);
}
