//! Reading all or part of a value, from servers that may ignore what is asked.
//!
//! <https://www.rfc-editor.org/rfc/rfc9110#name-range-requests>

use object_store::path::Path;
use object_store::{GetOptions, GetRange};

use super::client::Client;
use super::failure::Failure;
use super::store_url::Service;
use super::transport::{Response, header, mark};
use super::version::ObjectVersion;
use crate::{ByteRange, ErrorKind, Fetch, Fetched};

/// What is asked for in place of no bytes. A signed URL may not allow `HEAD`, and its errors have
/// no code. Most metadata documents fit, and so take no second request.
const FIRST_BYTES: GetRange = GetRange::Bounded(0..16 << 10);
const ENCODINGS: [&str; 6] = ["gzip", "x-gzip", "deflate", "br", "zstd", "compress"];
const RANGE_NOT_SATISFIABLE: u16 = 416;

impl Client {
    /// The version is compared here, which works whether or not the server heeds `If-Match`.
    pub(super) async fn fetch(
        &self,
        path: &Path,
        fetch: &Fetch,
    ) -> Result<Option<Fetched>, Failure> {
        let found = self.read(path, fetch.range(), fetch.size_limit()).await?;
        match fetch.version() {
            Some(wanted) if found.as_ref().and_then(Fetched::version) != Some(wanted) => {
                Err(Failure::Final(ErrorKind::Changed, "it was replaced meanwhile".into()))
            }
            _ => Ok(found),
        }
    }

    pub(super) async fn read(
        &self,
        path: &Path,
        range: &ByteRange,
        size_limit: u64,
    ) -> Result<Option<Fetched>, Failure> {
        let first = match range {
            ByteRange::All => None,
            _ if range.within(u64::MAX).is_empty() => Some(FIRST_BYTES),
            // Servers keep offsets in signed integers.
            ByteRange::Span(span) if span.start >> 62 > 0 => Some(FIRST_BYTES),
            ByteRange::Span(span) if span.end >> 62 > 0 => Some(GetRange::Offset(span.start)),
            ByteRange::Span(span) => Some(GetRange::Bounded(span.clone())),
            ByteRange::Suffix(length) if length >> 62 > 0 => None,
            // Azure has no suffixes, so the size must come first.
            ByteRange::Suffix(_) if self.url.service == Service::Azure => Some(FIRST_BYTES),
            ByteRange::Suffix(length) => Some(GetRange::Suffix(*length)),
        };
        // Each answer that lacks the bytes shows what to ask for next. All of the value never fails.
        let (mut next, mut has_size) = (first, false);
        loop {
            let asked = next.take();
            match self.retry(|| self.get(path, asked.clone(), size_limit)).await {
                Ok(found) if found.slice("", range).is_ok() => return Ok(Some(found)),
                Ok(found) if !has_size && asked == Some(FIRST_BYTES) => {
                    (next, has_size) = (Some(GetRange::Bounded(range.within(found.size()))), true);
                }
                Ok(_) => {}
                Err(failure) if failure.status().0 == RANGE_NOT_SATISFIABLE && asked.is_some() => {
                    next = (!has_size && asked != Some(FIRST_BYTES)).then_some(FIRST_BYTES);
                }
                Err(failure) if failure.is_absence() => return Ok(None),
                Err(failure) if failure.is_denial() && self.options.forbidden_is_missing => {
                    return Ok(None);
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    async fn get(
        &self,
        path: &Path,
        range: Option<GetRange>,
        limit: u64,
    ) -> Result<Fetched, Failure> {
        let is_ranged = range.is_some();
        let response = self.request(path, range, limit).await?;
        let found = match response.status().as_u16() {
            // Some servers send a part with the status of a whole.
            200 | 203 if !is_part(&response) => {
                self.check_is_whole(path, &response, limit).await?;
                Fetched::whole(response.body().clone())
            }
            200 | 203 | 206 => {
                part(&response).filter(|part| is_ranged || part.is_whole()).ok_or_else(|| {
                    Failure::Broken(
                        "the server sent a part that does not fit its Content-Range".into(),
                    )
                })?
            }
            _ => return Err(Failure::of_response(&response)),
        };
        let modified = response.headers().get(http::header::LAST_MODIFIED);
        let found = found.with_modified(modified.and_then(|time| time.to_str().ok()));
        Ok(found.with_version(ObjectVersion::of(&response).map(ObjectVersion::into_version)))
    }

    async fn request(
        &self,
        path: &Path,
        range: Option<GetRange>,
        limit: u64,
    ) -> Result<Response, Failure> {
        let options = GetOptions { range, extensions: mark(limit), ..GetOptions::default() };
        let call = |backend: super::backend::Backend| {
            let options = options.clone();
            async move { backend.objects.get_opts(path, options).await.map(drop) }
        };
        let (response, _) = self.attempt(call).await?;
        self.check_is_value(&response)?;
        Ok(response)
    }

    /// A body with neither a length nor chunks ends with its connection, whole or not. Asking for
    /// what follows shows which. A server that has no ranges sends the value again.
    async fn check_is_whole(
        &self,
        path: &Path,
        response: &Response,
        limit: u64,
    ) -> Result<(), Failure> {
        if header(response, "content-length").or(header(response, "transfer-encoding")).is_some() {
            return Ok(());
        }
        let length = response.body().len() as u64;
        let is_whole = match self.request(path, Some(GetRange::Offset(length)), limit).await {
            Ok(rest) if is_part(&rest) => part(&rest).is_some_and(|rest| rest.size() == length),
            Ok(again) => again.body() == response.body(),
            Err(failure) if failure.status().0 == RANGE_NOT_SATISFIABLE => true,
            Err(failure) => return Err(failure),
        };
        let cut = || Failure::Broken("the response, which gave no length, was cut short".into());
        is_whole.then_some(()).ok_or_else(cut)
    }

    fn check_is_value(&self, response: &Response) -> Result<(), Failure> {
        if header(response, "x-ms-resource-type") == Some("directory") {
            return Err(Failure::Final(ErrorKind::NotAValue, "it is a folder".into()));
        }
        // A bucket sends what was stored, whatever its label. A web server may have encoded it.
        let label =
            header(response, "content-encoding").filter(|_| self.url.service == Service::Web);
        let label = label.unwrap_or_default().to_ascii_lowercase();
        match label.split(',').map(str::trim).find(|name| ENCODINGS.contains(name)) {
            Some(encoding) => {
                let message = format!(
                    "the server sent it with Content-Encoding {encoding}, though asked not to"
                );
                Err(Failure::Final(ErrorKind::Unsupported, message))
            }
            None => Ok(()),
        }
    }
}

fn is_part(response: &Response) -> bool {
    response.status() == 206 || part(response).is_some()
}

/// The part that a response with a header such as `Content-Range: bytes 0-9/100` holds.
fn part(response: &Response) -> Option<Fetched> {
    let range = header(response, "content-range")?.strip_prefix("bytes ")?;
    let (span, size) = range.split_once('/')?;
    let (body, size) = (response.body().clone(), size.parse().ok()?);
    // Some servers answer a range past the end with one that is empty, as in "9-8/9" or "0--1/0".
    if body.is_empty() {
        return Some(Fetched::part(body, size, size));
    }
    let (first, last) = span.split_once('-')?;
    let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
    (last < size && last.checked_sub(first)? + 1 == body.len() as u64)
        .then(|| Fetched::part(body, first, size))
}
