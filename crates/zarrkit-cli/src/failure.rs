//! From what went wrong to a message and an exit status.

use std::io::{self, Write};

use zarrkit::ErrorKind;

use crate::hints;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

const CANNOT_WRITE: &str = "cannot write the output";

#[derive(Debug)]
pub(crate) enum Failure {
    Library(zarrkit::Error),
    Output(io::Error),
    /// The arguments do not fit each other or the store.
    Usage(String),
    /// The command has already printed what is wrong or different.
    Reported,
    /// A failure, and what to try instead.
    Hinted(Box<Failure>, String),
}

impl Failure {
    pub(crate) fn report(self) -> u8 {
        let is_closed = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        let (message, status) = match self {
            // The reader has all that it wants, as `head` does.
            Self::Output(error) if is_closed(&error) => return 0,
            Self::Library(error) if error.io_error().is_some_and(is_closed) => return 0,
            Self::Reported => return 1,
            Self::Hinted(failure, hint) => {
                let status = failure.report();
                _ = writeln!(io::stderr(), "{hint}");
                return status;
            }
            Self::Usage(message) => (message, 2),
            Self::Output(error) => (format!("{CANNOT_WRITE}: {error}"), 1),
            Self::Library(error) if error.kind() == ErrorKind::Io => {
                (format!("{CANNOT_WRITE}: {error}"), 1)
            }
            Self::Library(error) => {
                let hint = error.store_error().and_then(hints::access).unwrap_or_default();
                (format!("{error}{hint}"), if error.kind() == ErrorKind::Usage { 2 } else { 1 })
            }
        };
        _ = writeln!(io::stderr(), "error: {message}");
        status
    }
}

impl From<zarrkit::Error> for Failure {
    fn from(error: zarrkit::Error) -> Self {
        Self::Library(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
