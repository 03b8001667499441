//! Runs the files of `conformance/vectors`, whose README explains them.
//!
//! A crate gives one [`Check`] for each file. The check only says what the crate makes of a
//! vector; the comparing is done here.

mod files;
mod types;

use std::collections::BTreeSet;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};
use zarr_json::{Class, Diagnostic, Report, Result};

pub use self::files::{cases, clauses};
use self::files::{read, suite};
pub use self::types::{canonical, memory, stored_type, types};

/// One question and its answer.
#[derive(Clone, Copy, Debug)]
pub struct Vector<'a> {
    /// The input.
    pub given: &'a Value,
    /// The answer, for a check that cannot tell from `given` alone what to look at.
    pub expect: &'a Value,
}

/// Gives an object with at least the members that the vector expects.
pub type Check = fn(Vector<'_>, &mut Report) -> Result<Value>;

/// Runs each file of a folder in turn, by its name without `.json`.
///
/// # Panics
/// At the first file that has wrong answers or no vectors, or if a file has no check.
pub fn run(folder: &str, checks: &[(&str, Check)]) {
    let folder = suite("vectors").join(folder);
    let file = |name| folder.join(name).with_extension("json");
    let present: BTreeSet<_> =
        fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!present.is_empty(), "{} is empty", folder.display());
    assert_eq!(present, checks.iter().map(|(name, _)| file(name)).collect());

    for (name, check) in checks {
        let document = read(&file(name));
        let vectors = items(&document["vectors"]);
        assert!(!vectors.is_empty(), "{name}.json has no vectors");
        let failure = |vector: &Value| {
            let fault = judge(vector, *check).err()?;
            Some(format!("{:.400}\n    {fault}\n", vector["given"].to_string()))
        };
        let failures: Vec<String> = vectors.iter().filter_map(failure).collect();
        let (failed, all) = (failures.len(), vectors.len());
        assert!(failed == 0, "{failed} of {all} fail in {name}.json:\n{}", failures.concat());
    }
}

fn judge(vector: &Value, check: Check) -> Result<(), String> {
    let (given, expect, mut report) = (&vector["given"], &vector["expect"], Report::default());
    let found = catch_unwind(AssertUnwindSafe(|| check(Vector { given, expect }, &mut report)));
    let same = |name: &str, found: &Value, expected: &Value| match found == expected {
        true => Ok(()),
        false => Err(format!("{name} is {found}, expected {expected}")),
    };
    match (found.map_err(|_| "panicked")?, expect.as_object()) {
        (Ok(found), Some(expected)) => {
            let notes = vector.get("notes").map(items).unwrap_or_default();
            // Advice is free to grow, so only what the vector lists is looked for.
            let counts = |note: &&Diagnostic| {
                note.class() != Class::Advice || notes.contains(&note.rule().code().into())
            };
            same("notes", &codes(report.iter().filter(counts)), &notes.into())?;
            expected.iter().try_for_each(|(name, expected)| {
                same(name, found.get(name).ok_or(format!("{name} is not checked"))?, expected)
            })
        }
        (Ok(found), None) => Err(format!("gave {found}, and must be refused")),
        (Err(error), _) => same("refuse", &codes(error.diagnostics()), &vector["refuse"])
            .map_err(|fault| format!("{fault}: {error}")),
    }
}

fn codes<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Value {
    let mut codes: Vec<_> = diagnostics.into_iter().map(|found| found.rule().code()).collect();
    codes.sort_unstable();
    codes.into()
}

/// A part of an answer that can fail by itself: its value, or `{"refuse": codes}`.
pub fn attempt(result: Result<Value>) -> Value {
    result.unwrap_or_else(|error| json!({"refuse": codes(error.diagnostics())}))
}

/// The text of a string.
#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// The items of a list.
#[track_caller]
pub fn items(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

/// A list of lengths or indices.
#[track_caller]
pub fn lengths(value: &Value) -> Vec<u64> {
    items(value).iter().map(|length| length.as_u64().expect("a length")).collect()
}

/// The bytes that a hexadecimal string stands for.
#[track_caller]
pub fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(text(value)).expect("hexadecimal digits")
}

/// Bytes as a hexadecimal string.
pub fn to_hex(bytes: &[u8]) -> Value {
    hex::encode(bytes).into()
}
