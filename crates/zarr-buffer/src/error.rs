//! Why elements could not be held or moved.

use std::fmt::Display;

/// A buffer that does not fit its use, or cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A window, a buffer, a shape and a data type do not fit together.
    Mismatch,
    /// There are more elements or bytes than can be addressed, or than there is memory for.
    TooLarge,
    /// Length-prefixed bytes are cut short, run on, or are not the UTF-8 that they should be.
    Damaged,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn mismatch(message: impl Display) -> Self {
        Self::new(ErrorKind::Mismatch, message)
    }

    pub(crate) fn too_large(message: impl Display) -> Self {
        Self::new(ErrorKind::TooLarge, message)
    }

    pub(crate) fn damaged(message: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub(crate) fn out_of_memory(bytes: impl Display) -> Self {
        Self::too_large(format_args!("there is no memory for {bytes} bytes"))
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}
