//! In place of `remote.rs`, where no kind of URL is compiled in.

use std::ops::Range;

use super::file_url::FileUrl;
use super::reference::Checksum;
use crate::{Address, Error, ErrorKind, Fetch, Fetched, Listing, Result};

#[derive(Default)]
pub(super) struct Remotes(());

impl Remotes {
    pub(super) fn open(&self, _: &FileUrl) -> Result<RemoteFile> {
        Err(unsupported())
    }

    pub(super) async fn list(&self, _: &FileUrl, _: &str) -> Result<Listing> {
        Err(unsupported())
    }

    pub(super) fn address(&self, _: &FileUrl) -> Option<Address> {
        None
    }
}

#[derive(Clone)]
pub(super) enum RemoteFile {}

impl RemoteFile {
    pub(super) async fn fetch(&self, _: Fetch) -> Result<Option<Fetched>> {
        match *self {}
    }

    pub(super) async fn fetch_span(&self, _: Range<u64>) -> Result<Fetched> {
        match *self {}
    }
}

pub(super) fn check(_: &Fetched, _: &Checksum) -> Result<()> {
    Err(unsupported())
}

pub(super) async fn unblock<T>(work: impl FnOnce() -> T) -> T {
    work()
}

fn unsupported() -> Error {
    let message = "a URL needs the Cargo feature `http`, `s3`, `gcs` or `azure`";
    Error::new(ErrorKind::Unsupported, "", message)
}
