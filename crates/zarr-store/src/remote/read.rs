//! Reading all or part of a value, from servers that may ignore what is asked.
//!
//! <https://www.rfc-editor.org/rfc/rfc9110#name-range-requests>

use object_store::path::Path;
use object_store::{GetOptions, GetRange};

use super::client::Client;
use super::encoding::{self, Decoded};
use super::failure::Failure;
use super::response::{ContentRange, Response, header, stored_by};
use super::store_url::Service;
use super::transport::{AcceptsGzip, mark};
use super::version::ObjectVersion;
use crate::{ByteRange, ErrorKind, Fetch, Fetched, Version};

/// What is asked for in place of no bytes. A signed URL may not allow `HEAD`, and its errors have
/// no code. Most metadata documents fit, and so take no second request.
const FIRST_BYTES: GetRange = GetRange::Bounded(0..16 << 10);
const BAD_REQUEST: u16 = 400;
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
            ByteRange::Suffix(_) if self.server() == Service::Azure => Some(FIRST_BYTES),
            ByteRange::Suffix(length) => Some(GetRange::Suffix(*length)),
        };
        // Each answer that lacks the bytes shows what to ask for next. All of the value never fails.
        let (mut next, mut has_size) = (first, false);
        loop {
            let asked = next.take();
            match self.retry(|| self.get(path, asked.clone(), size_limit)).await {
                Ok(Some(found)) if found.slice("", range).is_ok() => return Ok(Some(found)),
                Ok(Some(found)) if !has_size && asked == Some(FIRST_BYTES) => {
                    (next, has_size) = (Some(GetRange::Bounded(range.within(found.size()))), true);
                }
                Ok(_) => {}
                Err(failure) if failure.status().0 == RANGE_NOT_SATISFIABLE && asked.is_some() => {
                    next = (!has_size && asked != Some(FIRST_BYTES)).then_some(FIRST_BYTES);
                }
                Err(failure)
                    if failure.status().0 == BAD_REQUEST
                        && matches!(asked, Some(GetRange::Suffix(_))) =>
                {
                    next = Some(FIRST_BYTES);
                }
                Err(failure) if failure.is_absence() => return Ok(None),
                Err(failure) if failure.is_denial() && self.options.forbidden_is_missing => {
                    return Ok(None);
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// `None` if a part came that is of no use, which happens only if a `range` is asked for.
    async fn get(
        &self,
        path: &Path,
        range: Option<GetRange>,
        limit: u64,
    ) -> Result<Option<Fetched>, Failure> {
        let response = self.request(path, range.clone(), limit).await?;
        let body = response.body().clone();
        let misfit =
            || Failure::Broken("the server sent a part that does not fit its Content-Range".into());
        let found = match (response.status().as_u16(), ContentRange::of(&response), range) {
            (200 | 203, None, _) => match response.extensions().get() {
                Some(Decoded(Some(sent))) if is_gzip_file(path) => Fetched::whole(sent.clone()),
                Some(Decoded(sent)) => Fetched::whole(body).with_gzip_encoding(sent.clone()),
                None => {
                    self.check_is_whole(path, &response, limit).await?;
                    Fetched::whole(body)
                }
            },
            // Some servers send a part with the status of a whole.
            (200 | 203 | 206, Some(part), _) if part.size == Some(body.len() as u64) => {
                Fetched::whole(body)
            }
            (200 | 203 | 206, Some(part), Some(asked)) => {
                if encoding::is_gzip(response.headers()) {
                    return Ok(None);
                }
                match self.size_of(path, &response, part, &asked, limit).await? {
                    Some(size) => Fetched::part(body, part.start, size),
                    None => return Ok(None),
                }
            }
            (200 | 203 | 206, ..) => return Err(misfit()),
            _ => return Err(Failure::of_response(&response)),
        };
        Ok(Some(
            found
                .with_modified(header(&response, "last-modified"))
                .with_stored_by(stored_by(&response))
                .with_version(version(&response)),
        ))
    }

    /// The size of the value that `response` has a `part` of. Where the server does not say, it is
    /// the end of a suffix of the same version.
    async fn size_of(
        &self,
        path: &Path,
        response: &Response,
        part: ContentRange,
        asked: &GetRange,
        limit: u64,
    ) -> Result<Option<u64>, Failure> {
        let end_of_suffix = |part: ContentRange, length: u64| {
            let is_suffix = part.end > 0 && part.start == part.end.saturating_sub(length);
            part.size.or(is_suffix.then_some(part.end))
        };
        match *asked {
            GetRange::Suffix(length) => return Ok(end_of_suffix(part, length)),
            _ if part.size.is_some() || version(response).is_none() => return Ok(part.size),
            _ => {}
        }
        match self.request(path, Some(GetRange::Suffix(1)), limit).await {
            Ok(last) if version(&last) == version(response) => {
                let size = ContentRange::of(&last).and_then(|last| end_of_suffix(last, 1));
                Ok(size.filter(|&size| size >= part.end))
            }
            Err(failure) if failure.may_pass() => Err(failure),
            _ => Ok(None),
        }
    }

    async fn request(
        &self,
        path: &Path,
        range: Option<GetRange>,
        limit: u64,
    ) -> Result<Response, Failure> {
        loop {
            let mut options = GetOptions {
                range: range.clone(),
                extensions: mark(limit),
                ..GetOptions::default()
            };
            // Otherwise Google decodes an object that is labelled as gzip, though the label be false.
            // <https://cloud.google.com/storage/docs/transcoding>
            let accepts_gzip = self.server() == Service::Google;
            if accepts_gzip {
                options.extensions.insert(AcceptsGzip);
            }
            let call = |backend: super::backend::Backend| {
                let options = options.clone();
                async move { backend.objects.get_opts(path, options).await.map(drop) }
            };
            let (response, _) = self.attempt(call).await?;
            let is_transcoded = header(&response, "x-goog-stored-content-encoding") == Some("gzip")
                && !encoding::is_gzip(response.headers());
            if !is_transcoded || accepts_gzip || self.server() != Service::Google {
                return self.check_is_value(&response).map(|()| response);
            }
        }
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
            Ok(rest) => match ContentRange::of(&rest) {
                Some(part) => part.size.map_or(rest.body().is_empty(), |size| size == length),
                None => rest.status() != 206 && rest.body() == response.body(),
            },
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
        let labels = encoding::compressions(response.headers());
        if self.url.service != Service::Web
            || labels.is_empty()
            || encoding::is_gzip(response.headers())
        {
            return Ok(());
        }
        let labels = labels.join(", ");
        let message =
            format!("the server sent it with Content-Encoding {labels}, though asked not to");
        Err(Failure::Final(ErrorKind::Unsupported, message))
    }
}

fn version(response: &Response) -> Option<Version> {
    ObjectVersion::of(response).map(ObjectVersion::into_version)
}

/// Servers and uploaders label such files by their names, and add no encoding of their own.
fn is_gzip_file(path: &Path) -> bool {
    matches!(path.extension(), Some("gz" | "tgz"))
}
