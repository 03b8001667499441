//! Fill values against the specifications, and against what other writers store.

mod numbers;
mod others;

use zarr_dtype::{ByteOrder, DataType, Kind, StoredType};
use zarr_fill::FillValue;
use zarr_json::{Diagnostic, Json, Limits, Report, Result};

#[derive(Clone, Copy, Debug)]
enum Format {
    V2,
    V3,
}

fn parse(text: &str) -> Json {
    Json::parse("test", text.as_bytes(), &Limits::default(), &mut Report::default()).unwrap()
}

/// A type as text, or a v2 list of fields.
fn stored(text: &str) -> StoredType {
    if !text.starts_with('[') {
        return text.parse().unwrap();
    }
    StoredType::from_v2(&parse(text), &Limits::default(), &mut Report::default()).unwrap()
}

fn codes<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<&'static str> {
    diagnostics.into_iter().map(|diagnostic| diagnostic.rule().code()).collect()
}

/// Little-endian hexadecimal, in memory form.
fn memory(data_type: &DataType, hex: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
    if ByteOrder::NATIVE == ByteOrder::Little || matches!(data_type.kind(), Kind::Json) {
        return bytes;
    }
    let mut memory = bytes.clone();
    StoredType::new(data_type.clone(), ByteOrder::Little).to_memory(&bytes, &mut memory);
    memory
}

impl Format {
    fn read(self, stored: &StoredType, text: &str, report: &mut Report) -> Result<FillValue> {
        let order = stored.uniform_order().unwrap_or(ByteOrder::Little);
        match self {
            Self::V2 => Ok(FillValue::from_v2(&parse(text), stored, report)?.unwrap()),
            Self::V3 => FillValue::from_v3(&parse(text), stored.data_type(), order, report),
        }
    }

    /// `text` reads as the bytes `hex`, with these notes, and is written as `written`, which reads
    /// back without any.
    #[track_caller]
    fn reads(self, dtype: &str, text: &str, hex: &str, notes: &[&str], written: &str) {
        let context = format!("{self:?} {dtype} {text}");
        let (stored, mut report) = (stored(dtype), Report::default());
        let fill = self.read(&stored, text, &mut report).expect(&context);
        assert_eq!(fill.bytes(), memory(stored.data_type(), hex), "{context}");
        assert_eq!(codes(&report), notes, "{context}");

        let value = match self {
            Self::V2 => fill.to_v2(&stored),
            Self::V3 => fill.to_v3(),
        };
        assert_eq!(value.expect(&context), parse(written).to_value(), "{context}");
        let mut report = Report::default();
        assert_eq!(self.read(&stored, written, &mut report).unwrap(), fill, "{context}");
        assert!(report.is_empty(), "{context}");
    }

    #[track_caller]
    fn keeps(self, dtype: &str, text: &str, hex: &str) {
        self.reads(dtype, text, hex, &[], text);
    }

    #[track_caller]
    fn refuses(self, dtype: &str, texts: &[&str], code: &str) {
        for text in texts {
            let error = self.read(&stored(dtype), text, &mut Report::default()).expect_err(text);
            assert_eq!(codes(error.diagnostics()), [code], "{self:?} {dtype} {text}");
        }
    }
}
