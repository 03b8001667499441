//! Tests of zarr-json through its public interface.

mod diagnostics;
mod edit;
mod parse;
mod typed;

use zarr_json::{Diagnostic, Json, Limits, Report};

/// A document, and the codes of its deviations.
fn read(text: &str) -> (Json, Vec<&'static str>) {
    let mut report = Report::default();
    let json = Json::parse("key", text.as_bytes(), &Limits::default(), &mut report).unwrap();
    (json, report.iter().map(|note| note.rule().code()).collect())
}

fn refusal(bytes: &[u8], limits: Limits) -> Diagnostic {
    let error = Json::parse("key", bytes, &limits, &mut Report::default()).unwrap_err();
    error.diagnostics()[0].clone()
}
