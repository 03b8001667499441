//! What is wrong with a type, before it is known where the type was written.

use zarr_json::{Diagnostic, Error, Json, Limits, Result, Rule};

/// The size of the largest element that any constructor accepts.
pub(crate) const MAX_SIZE: usize = i32::MAX as usize;

/// A broken rule. Constructors report it as it is; parsers first place it in their document.
#[derive(Debug)]
pub(crate) struct Violation {
    rule: &'static Rule,
    message: String,
}

impl Violation {
    pub(crate) fn new(rule: &'static Rule, message: impl Into<String>) -> Self {
        Self { rule, message: message.into() }
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(&zarr_json::rules::LIMIT_EXCEEDED, message)
    }

    pub(crate) fn at(self, json: &Json) -> Error {
        json.diagnose(self.rule, self.message).into()
    }
}

impl From<Violation> for Error {
    fn from(violation: Violation) -> Self {
        Diagnostic::new(violation.rule, violation.message).into()
    }
}

/// A few bytes of metadata can name an element of any size, and its fill value is held in memory.
pub(crate) fn check_size(size: Option<usize>, limits: &Limits) -> Result<(), Violation> {
    let limit = limits.element_bytes().min(limits.chunk_bytes());
    match size {
        Some(size) if size as u64 > limit => Err(Violation::limit(format!(
            "an element of {size} bytes exceeds the element size limit of {limit} bytes"
        ))),
        _ => Ok(()),
    }
}

/// `depth` counts the records around the one that is about to be read.
pub(crate) fn check_nesting(depth: usize, limits: &Limits) -> Result<(), Violation> {
    let limit = limits.nesting();
    if depth >= limit {
        return Err(Violation::limit(format!(
            "the type exceeds the nesting limit of {limit} levels"
        )));
    }
    Ok(())
}

pub(crate) fn check_rank(rank: usize, limits: &Limits) -> Result<(), Violation> {
    let limit = limits.rank();
    if rank > limit {
        return Err(Violation::limit(format!(
            "a sub-array of {rank} dimensions exceeds the rank limit of {limit}"
        )));
    }
    Ok(())
}

pub(crate) fn too_large() -> Violation {
    Violation::limit(format!("an element exceeds the limit of {MAX_SIZE} bytes"))
}
