//! One entry of a repository's history.

use std::time::{Duration, SystemTime};

use serde_json::{Map, Value};

use crate::id::ObjectId;

/// The end of the year 9999, past which a time has no usual spelling.
const LAST_MICROSECOND: u64 = 253_402_300_800_000_000 - 1;

/// What was recorded with a snapshot when it was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub(crate) id: ObjectId,
    pub(crate) parent: Option<ObjectId>,
    pub(crate) microseconds: u64,
    pub(crate) message: String,
    pub(crate) metadata: Map<String, Value>,
}

impl Commit {
    /// The id of its snapshot.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// The nearest commit before it that has not expired. The first has none.
    pub fn parent(&self) -> Option<ObjectId> {
        self.parent
    }

    /// When it was made, which is in the years 1970 to 9999.
    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_micros(self.microseconds.min(LAST_MICROSECOND))
    }

    /// The author's message.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The names and values that the author attached.
    pub fn metadata(&self) -> &Map<String, Value> {
        &self.metadata
    }
}
