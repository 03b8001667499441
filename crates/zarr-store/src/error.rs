//! What can go wrong in a store.

use std::{io, sync::Arc};

/// The result of a store operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed store operation. It displays as one sentence that names the key and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{}", key_label(&.0.key), .0.message)]
pub struct Error(Arc<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    key: String,
    message: String,
    io: Option<io::Error>,
}

/// The kinds of [`Error`]. An absent key is not one of them: it reads as `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The key or prefix is malformed, or this store cannot hold it.
    InvalidKey,
    /// The store's URL, or one of its settings, is malformed.
    InvalidSetting,
    /// The store itself does not exist.
    NotFound,
    /// Access was refused.
    PermissionDenied,
    /// The value is a reference to an address that [`Follow`](crate::Follow) does not allow.
    NotFollowed,
    /// Something other than a value is in a value's place, such as a directory or a broken link.
    NotAValue,
    /// A ranged read reaches past the end of the value.
    OutOfRange,
    /// The version being read or replaced is gone. Starting again may succeed.
    Changed,
    /// The value is past a limit, or does not fit in memory.
    TooLarge,
    /// The container is malformed, or a value fails its checksum.
    Damaged,
    /// The store cannot do this, as when writing to a read-only store.
    Unsupported,
    /// Any other failure of the underlying storage.
    Io,
}

impl Error {
    /// An error about `key`, or about the store as a whole if `key` is empty.
    ///
    /// `message` is a lower-case clause, with any text from the store escaped.
    pub fn new(kind: ErrorKind, key: &str, message: impl Into<String>) -> Self {
        Self(Arc::new(Details { kind, key: key.to_owned(), message: message.into(), io: None }))
    }

    /// An error for an `action` on `key`, such as `"read"`, that the system refused.
    pub fn io(key: &str, action: &str, cause: io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::PermissionDenied => ErrorKind::PermissionDenied,
            io::ErrorKind::IsADirectory => ErrorKind::NotAValue,
            io::ErrorKind::InvalidFilename => ErrorKind::InvalidKey,
            io::ErrorKind::StaleNetworkFileHandle => ErrorKind::Changed,
            io::ErrorKind::OutOfMemory => ErrorKind::TooLarge,
            io::ErrorKind::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Io,
        };
        let message = format!("cannot {action}: {cause}");
        Self(Arc::new(Details { kind, key: key.to_owned(), message, io: Some(cause) }))
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The key or prefix concerned. It is empty if the error is about the store as a whole.
    pub fn key(&self) -> &str {
        &self.0.key
    }

    /// The cause, without the key.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The system's own error, if there was one. Its text is already part of the message.
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_ref()
    }
}

fn key_label(key: &str) -> String {
    if key.is_empty() { String::new() } else { format!("key {key:?}: ") }
}
