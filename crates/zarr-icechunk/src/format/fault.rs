//! What is wrong with a file.

use std::borrow::Cow;

use zarr_store::{Error, ErrorKind};

pub(crate) type Parsed<T> = Result<T, Fault>;

/// It is boxed, so that the results of the many small reads stay small.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<(ErrorKind, Cow<'static, str>)>);

impl Fault {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    #[cold]
    pub(crate) fn damaged(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    /// The error for this fault in the repository's file at `key`.
    pub(crate) fn in_file(self, key: &str) -> Error {
        let (kind, message) = *self.0;
        let verdict = if kind == ErrorKind::Damaged { "is damaged" } else { "cannot be read" };
        Error::new(kind, "", format!("the repository's file {key:?} {verdict}: {message}"))
    }
}
