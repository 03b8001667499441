//! The one error type of arrays, groups and tools.

use std::sync::Arc;
use std::{fmt, io};

use zarr_codecs::{CodecError, CodecErrorKind};
use zarr_json::{Class, Diagnostic};

/// The result of anything that this crate does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. It displays as a sentence for each fault, which names the store key and the field or
/// codec.
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{cause}", self.unnamed_key().map(|key| format!("{key}: ")).unwrap_or_default())]
struct Details {
    kind: ErrorKind,
    key: Option<String>,
    cause: Cause,
}

impl Details {
    /// The key, unless the cause names its own.
    fn unnamed_key(&self) -> Option<String> {
        let is_unnamed = matches!(self.cause, Cause::Chunk(_) | Cause::Message(_));
        self.key.as_deref().filter(|_| is_unnamed).map(|key| zarr_json::escape(key).to_string())
    }
}

#[derive(Clone, Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Metadata(zarr_json::Error),
    #[error(transparent)]
    Chunk(CodecError),
    #[error(transparent)]
    Store(zarr_store::Error),
    #[error(transparent)]
    Io(Arc<io::Error>),
    #[error("{0}")]
    Message(String),
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such store or node.
    NotFound,
    /// Something is already stored where a new node was to go.
    AlreadyExists,
    /// The node is a group where an array is needed, or the reverse.
    WrongKind,
    /// Metadata breaks the specification.
    Invalid,
    /// A chunk's bytes are not what the metadata describes.
    Damaged,
    /// The store may be sound, but uses something that this library does not do.
    Unsupported,
    /// Something is past one of the [`Limits`](crate::Limits), or the memory to be had.
    TooLarge,
    /// The caller's type of element is not the array's.
    WrongType,
    /// A value does not fit the type that it is stored as.
    Unrepresentable,
    /// An argument does not fit the array, as with a selection out of bounds.
    Usage,
    /// What was opened has since been removed, replaced or resized by someone else.
    Changed,
    /// The store failed to read, write or list.
    Store,
    /// The caller stopped the work, from its progress callback.
    Cancelled,
    /// The caller's own I/O failed, as when the writer of an export does. A
    /// store's I/O fails as [`Store`](Self::Store).
    Io,
}

impl Error {
    fn with_cause(kind: ErrorKind, key: Option<&str>, cause: Cause) -> Self {
        Self(Box::new(Details { kind, key: key.map(str::to_owned), cause }))
    }

    /// A failure of this `kind`, for a tool that is built on this crate.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self::with_cause(kind, None, Cause::Message(message.to_string()))
    }

    /// A failure of the kind [`ErrorKind::Usage`].
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// A usage error that keeps the rules which the argument breaks.
    pub(crate) fn bad_argument(faults: zarr_json::Error) -> Self {
        Self::with_cause(ErrorKind::Usage, None, Cause::Metadata(faults))
    }

    pub(crate) fn wrong_type(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::WrongType, message)
    }

    /// A store's failure to do an `action`, such as "remove", to the file or folder at `path`.
    pub fn of_path(action: &str, path: &std::path::Path, error: io::Error) -> Self {
        zarr_store::Error::io("", &format!("{action} {path:?}"), error).into()
    }

    /// Names the key that was being worked on, unless the error has one already.
    #[must_use]
    pub fn in_key(mut self, key: &str) -> Self {
        self.0.key.get_or_insert_with(|| key.to_owned());
        if let Cause::Metadata(faults) = &mut self.0.cause {
            *faults = faults.clone().in_key(key);
        }
        self
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The store key concerned, if there is one.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    /// Each rule that the metadata, chunk, container or path breaks. Other kinds of failure have none.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match &self.0.cause {
            Cause::Metadata(faults) => faults.diagnostics().to_vec(),
            Cause::Chunk(fault) => {
                let diagnostic = Diagnostic::new(fault.rule(), fault.to_string());
                vec![self.key().into_iter().fold(diagnostic, Diagnostic::in_key)]
            }
            Cause::Store(error) if self.kind() == ErrorKind::Damaged => {
                let rule = &crate::rules::STORE_DAMAGED;
                vec![Diagnostic::new(rule, error.message()).in_key(error.key())]
            }
            Cause::Store(_) | Cause::Io(_) | Cause::Message(_) => Vec::new(),
        }
    }

    /// The store's own error, if it was the store that failed.
    pub fn store_error(&self) -> Option<&zarr_store::Error> {
        match &self.0.cause {
            Cause::Store(error) => Some(error),
            _ => None,
        }
    }

    /// Whether it was the store that failed, and in this way.
    pub fn is_from_store(&self, kind: zarr_store::ErrorKind) -> bool {
        self.store_error().is_some_and(|error| error.kind() == kind)
    }

    /// Whether a web server may answer so for a document that it lacks: with a refusal, a page, or
    /// something else that is no such document.
    pub fn may_mean_absence(&self) -> bool {
        self.kind() != ErrorKind::Store
            || self.is_from_store(zarr_store::ErrorKind::PermissionDenied)
            || self.is_from_store(zarr_store::ErrorKind::NotAValue)
    }

    /// The cause of an error of the kind [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        match &self.0.cause {
            Cause::Io(error) => Some(error),
            _ => None,
        }
    }
}

/// For the caller's own I/O. Stores have an error type of their own.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::with_cause(ErrorKind::Io, None, Cause::Io(Arc::new(error)))
    }
}

impl From<zarr_json::Error> for Error {
    fn from(faults: zarr_json::Error) -> Self {
        let all = faults.diagnostics();
        let kind = if all.iter().any(|fault| fault.class() == Class::Invalid) {
            ErrorKind::Invalid
        } else if all.iter().any(|fault| fault.rule() == &zarr_json::rules::LIMIT_EXCEEDED) {
            ErrorKind::TooLarge
        } else {
            ErrorKind::Unsupported
        };
        let key = all.iter().find_map(Diagnostic::key).map(str::to_owned);
        Self::with_cause(kind, key.as_deref(), Cause::Metadata(faults))
    }
}

impl From<CodecError> for Error {
    fn from(fault: CodecError) -> Self {
        let kind = match fault.kind() {
            CodecErrorKind::Mismatch => return Self::usage(fault),
            CodecErrorKind::Unsupported => ErrorKind::Unsupported,
            CodecErrorKind::Unrepresentable => ErrorKind::Unrepresentable,
            CodecErrorKind::TooLarge => ErrorKind::TooLarge,
            _ => ErrorKind::Damaged,
        };
        Self::with_cause(kind, None, Cause::Chunk(fault))
    }
}

impl From<zarr_buffer::Error> for Error {
    fn from(fault: zarr_buffer::Error) -> Self {
        CodecError::from(fault).into()
    }
}

impl From<zarr_store::Error> for Error {
    fn from(error: zarr_store::Error) -> Self {
        let kind = match error.kind() {
            zarr_store::ErrorKind::NotFound => ErrorKind::NotFound,
            zarr_store::ErrorKind::InvalidSetting => ErrorKind::Usage,
            zarr_store::ErrorKind::Damaged => ErrorKind::Damaged,
            zarr_store::ErrorKind::TooLarge => ErrorKind::TooLarge,
            _ => ErrorKind::Store,
        };
        let key = Some(error.key()).filter(|key| !key.is_empty());
        Self::with_cause(kind, key, Cause::Store(error.clone()))
    }
}

/// Readable, since it is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}
