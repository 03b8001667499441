//! A response in memory, and what its headers say.

use std::time::{Duration, Instant, SystemTime};

use crate::Bytes;

pub(super) type Response = http::Response<Bytes>;

pub(super) fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Where a response's body lies in the value, from a header such as `Content-Range: bytes 0-9/100`.
#[derive(Clone, Copy)]
pub(super) struct ContentRange {
    pub(super) start: u64,
    pub(super) end: u64,
    /// `None` if the server has `*` in its place.
    pub(super) size: Option<u64>,
}

impl ContentRange {
    /// `None` unless there is such a header, and the body fits it.
    pub(super) fn of(response: &Response) -> Option<Self> {
        let range = header(response, "content-range")?.strip_prefix("bytes ")?;
        let (span, size) = range.split_once('/')?;
        let size = if size == "*" { None } else { Some(size.parse().ok()?) };
        // Some servers answer a range past the end with one that is empty, as in "9-8/9" or "0--1/0".
        if response.body().is_empty() {
            return Some(Self { start: size.unwrap_or(0), end: size.unwrap_or(0), size });
        }
        let (first, last) = span.split_once('-')?;
        let (start, end) = (first.parse().ok()?, last.parse::<u64>().ok()?.checked_add(1)?);
        let fits = end.checked_sub(start)? == response.body().len() as u64;
        (fits && size.is_none_or(|size| end <= size)).then_some(Self { start, end, size })
    }
}

/// How long the server asks to be left alone. A date is by its own clock, if it tells the time.
///
/// <https://www.rfc-editor.org/rfc/rfc9110#name-retry-after>
pub(super) fn retry_after(response: &Response) -> Option<Duration> {
    if let Ok(seconds) = header(response, "retry-after")?.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let now = date(response, "date").unwrap_or_else(SystemTime::now);
    Some(date(response, "retry-after")?.duration_since(now).unwrap_or_default())
}

/// A moment by which the value that has just come was stored. Only the server's clock is relied on.
pub(super) fn stored_by(response: &Response) -> Option<Instant> {
    /// Both dates are cut to whole seconds.
    const RESOLUTION: Duration = Duration::from_secs(1);
    /// On some systems, no instant lies before they were started.
    const OLD_ENOUGH: Duration = Duration::from_secs(600);
    let (now, modified) = (date(response, "date")?, date(response, "last-modified")?);
    let age = now.duration_since(modified).unwrap_or_default().saturating_sub(RESOLUTION);
    Instant::now().checked_sub(age.min(OLD_ENOUGH))
}

fn date(response: &Response, name: &str) -> Option<SystemTime> {
    httpdate::parse_http_date(header(response, name)?).ok()
}
