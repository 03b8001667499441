//! The form of keys and prefixes, for implementers of [`Store`](crate::Store).
//!
//! A key is one or more names joined by `/`. A name is any text without NUL, other than the empty
//! string, `.` and `..`. Nothing is escaped or normalised, so spaces, `%` and `#` stand for
//! themselves. A prefix names a folder of keys: it is empty for the root, or a key with an
//! optional `/` after it.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#abstract-store-interface>

use crate::{Error, ErrorKind, Result};

/// Refuses a malformed key.
///
/// ```
/// assert!(zarr_store::key::check("100% wool/c/0").is_ok());
/// assert!(zarr_store::key::check("../secret").is_err());
/// ```
pub fn check(key: &str) -> Result<()> {
    check_names(key, key)
}

/// Checks a prefix, and returns the text that every key under it starts with.
///
/// ```
/// assert_eq!(zarr_store::key::folder("a/b")?, "a/b/");
/// assert_eq!(zarr_store::key::folder("a/b/")?, "a/b/");
/// assert_eq!(zarr_store::key::folder("")?, "");
/// # Ok::<(), zarr_store::Error>(())
/// ```
pub fn folder(prefix: &str) -> Result<String> {
    if prefix.is_empty() {
        return Ok(String::new());
    }
    let names = prefix.strip_suffix('/').unwrap_or(prefix);
    check_names(names, prefix)?;
    Ok(format!("{names}/"))
}

fn check_names(names: &str, given: &str) -> Result<()> {
    let fault = names.split('/').find_map(|name| match name {
        "" => Some("a key cannot be empty, start or end with \"/\", or contain \"//\""),
        "." | ".." => Some("a key cannot have \".\" or \"..\" as a name"),
        _ if name.contains('\0') => Some("a key cannot contain a NUL character"),
        _ => None,
    });
    fault.map_or(Ok(()), |fault| Err(Error::new(ErrorKind::InvalidKey, given, fault)))
}
