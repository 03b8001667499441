//! Telling one state of a value from another.

use std::sync::Arc;

/// Names one state of a value, as a strong HTTP entity tag does.
///
/// If two reads of one key give equal versions, they saw equal bytes. So a weak entity tag or a
/// time of last change is not a version. Only the store that made the text reads it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Version(Arc<str>);

impl Version {
    /// The version with this text.
    pub fn new(text: impl Into<Arc<str>>) -> Self {
        Self(text.into())
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
