//! From what went wrong to a message and an exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use zarrkit::ErrorKind;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    Library(zarrkit::Error),
    Output(io::Error),
}

impl Failure {
    pub(crate) fn report(self) -> ExitCode {
        let (message, status) = match self {
            // The reader has all that it wants, as `head` does.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Output(error) => (format!("cannot write the output: {error}"), 1),
            Self::Library(error) => {
                (error.to_string(), if error.kind() == ErrorKind::Usage { 2 } else { 1 })
            }
        };
        _ = writeln!(io::stderr(), "error: {message}");
        ExitCode::from(status)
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
