//! Undoing `Content-Encoding: gzip`.
//!
//! A bucket repeats the label that an object was uploaded with, true or not. So a body that is no
//! gzip stream is left as it is, and one that is decoded is kept as well.
//!
//! <https://www.rfc-editor.org/rfc/rfc9110#name-content-encoding>

use std::io::{self, Read};

use flate2::bufread::GzDecoder;

use super::failure::Failure;
use super::response::{ContentRange, Response, header};
use crate::{Bytes, ErrorKind};

/// Other labels, such as `aws-chunked` or `utf-8`, say nothing of the bytes.
const COMPRESSIONS: [&str; 6] = ["gzip", "x-gzip", "deflate", "br", "zstd", "compress"];
const GZIP_MAGIC: [u8; 3] = [0x1f, 0x8b, 8];

/// Marks a response that has been decoded. It has the body that came, unless that held another
/// gzip stream, which shows that the label was meant.
#[derive(Clone)]
pub(super) struct Decoded(pub(super) Option<Bytes>);

/// The compressions that a response is labelled with.
pub(super) fn compressions(headers: &http::HeaderMap) -> Vec<&'static str> {
    let labels = headers.get_all(http::header::CONTENT_ENCODING).iter();
    let names = labels.flat_map(|label| label.to_str().unwrap_or_default().split(','));
    let known = |name: &str| COMPRESSIONS.into_iter().find(|it| it.eq_ignore_ascii_case(name));
    names.map(str::trim).filter_map(known).collect()
}

pub(super) fn is_gzip(headers: &http::HeaderMap) -> bool {
    matches!(compressions(headers)[..], ["gzip" | "x-gzip"])
}

/// The most bytes that gzip makes of `size` bytes. Its worst code has nine bits for a byte.
pub(super) fn longest_gzip(size: u64) -> u64 {
    size.saturating_add(size / 8).saturating_add(1024)
}

/// Decodes a response that is labelled as gzip, to at most `limit` bytes. A part cannot be decoded,
/// since its range is one of the encoded bytes.
pub(super) fn decode(mut response: Response, limit: u64) -> Result<Response, Failure> {
    let is_all = |range: ContentRange| range.size == Some(response.body().len() as u64);
    let has_range = response.status() == 206 || header(&response, "content-range").is_some();
    if has_range && !ContentRange::of(&response).is_some_and(is_all) {
        return Ok(response);
    }
    let mut decoded = Vec::new();
    let too_large = |message: String| Err(Failure::Final(ErrorKind::TooLarge, message));
    match gunzip(response.body(), limit, |member| member.read_to_end(&mut decoded)) {
        Ok(true) => {}
        Ok(false) => return Ok(response),
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
            return too_large(format!("the decoded response is past the limit of {limit} bytes"));
        }
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
            return too_large("the decoded response does not fit in memory".into());
        }
        Err(error) => {
            return Err(Failure::Broken(format!(
                "the response's gzip encoding is damaged: {error}"
            )));
        }
    }
    let skip =
        |member: &mut dyn Read| io::copy(member, &mut io::sink()).map(|count| count as usize);
    let is_nested = gunzip(&decoded, limit, skip).unwrap_or(false);
    decoded.shrink_to_fit();
    let sent = std::mem::replace(response.body_mut(), decoded.into());
    response.extensions_mut().insert(Decoded((!is_nested).then_some(sent)));
    if has_range && response.status().is_success() {
        *response.status_mut() = http::StatusCode::OK;
        response.headers_mut().remove(http::header::CONTENT_RANGE);
    }
    Ok(response)
}

/// Has `read` consume each member, and tells whether `stream` is nothing but members. A shard of
/// gzipped chunks starts as one does, but ends in its index.
fn gunzip(
    mut stream: &[u8],
    limit: u64,
    mut read: impl FnMut(&mut dyn Read) -> io::Result<usize>,
) -> io::Result<bool> {
    let mut room = limit;
    while stream.starts_with(&GZIP_MAGIC) {
        let count = read(&mut GzDecoder::new(&mut stream).take(room.saturating_add(1)))?;
        room = room.checked_sub(count as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        if stream.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
