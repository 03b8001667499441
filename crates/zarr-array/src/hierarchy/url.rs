//! Telling a URL from a path, and opening the store there.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::secrets::{mistyped_url, without_secrets};
#[cfg(feature = "_remote")]
use crate::schedule::BlockOn;
use crate::storage::Backend;
use crate::{Config, Error, ErrorKind, Result};

/// Before a URL, this says that it names a zip file, whatever its extension.
const ZIP_MARK: &str = "zip::";

const REFERENCE_EXTENSIONS: [&str; 4] = ["json", "parq", "parquet", "icechunk"];

/// Text that starts like a URL. It displays without its login and query, which may be secrets.
#[derive(Clone)]
pub(super) struct Url {
    text: String,
    is_zip: bool,
    /// As a path, it would be quoted in full, or be made into folders that are named for its secrets.
    is_mistyped: bool,
}

impl Url {
    pub(super) fn recognise(path: &Path) -> Option<Self> {
        let given = path.to_str()?.trim();
        let text = given.strip_prefix(ZIP_MARK).unwrap_or(given);
        // One letter is a drive on Windows.
        let is_scheme = |scheme: &str| {
            scheme.len() > 1
                && scheme.bytes().all(|c| c.is_ascii_alphanumeric() || b"+-:".contains(&c))
        };
        let is_mistyped = !text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme));
        if is_mistyped {
            mistyped_url(text)?;
        }
        let name = text.split('?').next()?.to_ascii_lowercase();
        let is_zip = text != given || name.ends_with(".zip") || name.ends_with(".ozx");
        Some(Self { text: text.into(), is_zip: is_zip && !is_mistyped, is_mistyped })
    }

    pub(super) fn is_zip(&self) -> bool {
        self.is_zip
    }

    /// Whether its name is that of a store of references, so that it pays to look for one first.
    pub(super) fn names_references(&self) -> bool {
        let path = self.text.split('?').next().unwrap_or_default().trim_end_matches('/');
        let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let is_known = |it: &str| REFERENCE_EXTENSIONS.contains(&it);
        name.split('.').skip(1).any(is_known) && !name.ends_with(".zarr")
    }

    /// The files of the repository that it names. This makes no request.
    #[cfg(feature = "icechunk")]
    pub(super) fn repository_files(&self, config: &Config) -> Result<zarr_store::ReferencedFiles> {
        #[cfg(feature = "_remote")]
        if !self.is_zip && !self.is_mistyped && !self.text.starts_with("file:") {
            return Ok(zarr_store::ReferencedFiles::at_url(&self.text, config.follow())?);
        }
        if !self.is_zip {
            self.open(config)?;
        }
        Err(Error::usage(format_args!("{self} names no folder that a repository could be in")))
    }

    /// The path that a `file:` URL names on this machine.
    pub(super) fn to_path(&self) -> Option<PathBuf> {
        let rest = self.text.strip_prefix("file://")?;
        let path = rest.strip_prefix("localhost").unwrap_or(rest);
        let path = if cfg!(windows) { path.strip_prefix('/')? } else { path };
        let path = PathBuf::from(&*percent_encoding::percent_decode_str(path).decode_utf8().ok()?);
        // What follows a "?" is a query, unless a file has it in its name.
        (path.is_absolute() && (!rest.contains('?') || path.exists())).then_some(path)
    }

    #[cfg_attr(not(feature = "_remote"), allow(unused_variables))]
    pub(super) fn open(&self, config: &Config) -> Result<Arc<Backend>> {
        match self.is_zip {
            _ if self.is_mistyped => Err(Error::usage(format!(
                "\"{self}\" is no file or folder, and a URL starts with https://, s3:// or the like"
            ))),
            _ if self.text.starts_with("file:") => Err(Error::usage(
                "a file URL has three slashes and no query, as in file:///data/survey.zarr",
            )),
            #[cfg(feature = "_remote")]
            false => {
                let store = zarr_store::RemoteStore::new(&self.text, &config.remote)?;
                let backend = Backend::of_url(store, &self.text);
                match self.names_references().then(|| backend.detect(config).block_on()) {
                    Some(Ok(Some(references))) => Ok(Backend::of_references(references)),
                    // A refusal counts only once the store has shown no plain node either.
                    Some(Err(error)) if error.kind() != zarr_store::ErrorKind::PermissionDenied => {
                        Err(error.into())
                    }
                    _ => Ok(backend),
                }
            }
            #[cfg(all(feature = "_remote", feature = "zip"))]
            true => Ok(Backend::of(Arc::new(zarr_store::ZipStore::from_url(
                &self.text,
                &config.remote,
            )?))),
            #[allow(unreachable_patterns)]
            is_zip => {
                let also = if is_zip { ", and `zip`" } else { "" };
                let message =
                    format!("{self} needs the Cargo feature `http`, `s3`, `gcs` or `azure`{also}");
                Err(Error::new(ErrorKind::Unsupported, message))
            }
        }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&zarr_json::escape(&without_secrets(&self.text)))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
