//! Failures that come of sharing files, and that pass.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::{Error, Result};

/// Each stale handle is another writer's progress, so only a lost mount should use these up.
const REOPENINGS: u32 = 100;
/// The pauses grow by a millisecond, and come to five seconds.
const WAITS: u64 = 100;

// Windows' codes.
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_LOCK_VIOLATION: i32 = 33;

/// Whether another NFS client has replaced or removed the file: `ESTALE`. It tells nothing of what
/// is at the path now.
pub(super) fn is_stale(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::StaleNetworkFileHandle
}

/// Repeats `attempt`, which starts from a path and changes nothing, while its handle goes stale.
pub(super) fn while_stale<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    reopening(is_stale, attempt)
}

/// The same, for an attempt with the store's own errors.
pub(super) fn while_value_is_stale<T>(attempt: impl FnMut() -> Result<T>) -> Result<T> {
    reopening(|error: &Error| error.io_error().is_some_and(is_stale), attempt)
}

fn reopening<T, E>(
    is_stale: impl Fn(&E) -> bool,
    mut attempt: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    let outcome = (0..REOPENINGS).map(|_| attempt()).find(|it| !it.as_ref().is_err_and(&is_stale));
    outcome.unwrap_or_else(attempt)
}

/// Puts `from` in the place of `to`, which may be open.
///
/// On Windows, `tempfile`'s own renaming fails if anyone has `to` open. The standard library's fails
/// only while a program such as a virus scanner has it open and does not share its deletion.
pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    while_in_use(|| std::fs::rename(from, to))
}

pub(super) fn remove_file(path: &Path) -> io::Result<()> {
    while_in_use(|| std::fs::remove_file(path))
}

fn while_in_use(attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    waiting(
        if cfg!(windows) { &[ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION] } else { &[] },
        attempt,
    )
}

/// Repeats a read while an update has the file locked, which on Windows keeps readers out.
pub(super) fn while_locked<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    waiting(if cfg!(windows) { &[ERROR_LOCK_VIOLATION] } else { &[] }, attempt)
}

fn waiting<T>(codes: &[i32], mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for pause in 0..WAITS {
        match attempt() {
            Err(error) if error.raw_os_error().is_some_and(|code| codes.contains(&code)) => {
                std::thread::sleep(Duration::from_millis(pause));
            }
            outcome => return outcome,
        }
    }
    attempt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An attempt that fails so many times, and then gives the number of attempts.
    fn failing(times: u32, error: impl Fn() -> io::Error) -> impl FnMut() -> io::Result<u32> {
        let mut attempts = 0;
        move || {
            attempts += 1;
            if attempts <= times { Err(error()) } else { Ok(attempts) }
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_stale_handle_is_opened_again_but_not_for_ever() {
        let stale = || io::Error::from_raw_os_error(libc::ESTALE);
        assert_eq!(while_stale(failing(3, stale)).unwrap(), 4);
        assert!(while_stale(failing(1, || io::ErrorKind::NotFound.into())).is_err());
        for (times, expected) in [(3, Ok(4)), (u32::MAX, Err(crate::ErrorKind::Changed))] {
            let mut attempt = failing(times, stale);
            let read = while_value_is_stale(|| attempt().map_err(|it| Error::io("a", "read", it)));
            assert_eq!(read.map_err(|error| error.kind()), expected);
        }
    }

    #[test]
    fn only_the_given_codes_are_waited_out() {
        let in_use = || io::Error::from_raw_os_error(ERROR_SHARING_VIOLATION);
        assert_eq!(waiting(&[ERROR_SHARING_VIOLATION], failing(3, in_use)).unwrap(), 4);
        assert!(waiting(&[ERROR_LOCK_VIOLATION], failing(1, in_use)).is_err());
    }
}
