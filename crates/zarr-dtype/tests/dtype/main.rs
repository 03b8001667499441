//! Data types against the specifications, NumPy and ml_dtypes.

mod convert;
mod numbers;
mod v2;
mod v3;

use zarr_json::{Diagnostic, Report, Result};

fn codes<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<&'static str> {
    diagnostics.into_iter().map(|diagnostic| diagnostic.rule().code()).collect()
}

/// What was read, and the codes of what was reported on the way.
#[track_caller]
fn accepted<T>(read: impl FnOnce(&mut Report) -> Result<T>) -> (T, Vec<&'static str>) {
    let mut report = Report::default();
    let value = read(&mut report).unwrap();
    (value, codes(&report))
}

#[track_caller]
fn refusal<T: std::fmt::Debug>(result: Result<T>) -> Vec<&'static str> {
    codes(result.unwrap_err().diagnostics())
}
