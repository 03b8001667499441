//! Answers that come from something other than the store, such as a portal or a proxy.
//!
//! Its page must not pass for a value, nor its "not found" for an absent key.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use percent_encoding::percent_decode_str;
use url::Url;

use super::failure::Failure;
use super::response::{Response, header};
use super::store_url::Service;
use crate::ErrorKind;

/// The headers that the three services, and most that imitate them, put on every answer.
const SERVICE_HEADERS: [&str; 3] = ["x-amz-request-id", "x-ms-request-id", "x-guploader-uploadid"];

/// What is known of how a bucket's own answers look.
#[derive(Default)]
pub(super) struct OriginCheck {
    /// Whether one has had a service's header or an error code, as a plain web server's have not.
    is_recognisable: AtomicBool,
}

impl OriginCheck {
    pub(super) fn check_is_from_bucket(&self, response: &Response) -> Result<(), Failure> {
        let is_absence = response.status() == 404;
        if SERVICE_HEADERS.iter().any(|name| header(response, name).is_some())
            || (is_absence && !Failure::of_response(response).status().1.is_empty())
        {
            self.is_recognisable.store(true, Relaxed);
        } else if is_absence && self.is_recognisable.load(Relaxed) {
            let message =
                "something other than the bucket, perhaps a proxy, answered 404 Not Found";
            return Err(Failure::Broken(message.into()));
        } else if is_web_page(response) && header(response, "etag").is_none() {
            return Err(web_page());
        }
        Ok(())
    }
}

/// The cloud that a web server's answer is from, if it is one that must be asked in its own way.
pub(super) fn cloud_of(response: &Response) -> Option<Service> {
    let marks = [("x-ms-request-id", Service::Azure), ("x-goog-generation", Service::Google)];
    marks.into_iter().find_map(|(name, cloud)| header(response, name).map(|_| cloud))
}

/// Judges a web server's answer to a request for `asked`, which redirects have led to `reached`.
pub(super) fn check_is_for_key(
    response: &Response,
    asked: &Url,
    reached: &Url,
) -> Result<(), Failure> {
    let is_elsewhere = name(reached) != name(asked);
    if response.status() == 404 && is_elsewhere {
        let message = "the server leads to another name, which is not found";
        return Err(Failure::Final(ErrorKind::Io, message.into()));
    }
    let is_wanted = [".html", ".htm"].iter().any(|end| name(asked).ends_with(end));
    if is_web_page(response) && !is_wanted { Err(web_page()) } else { Ok(()) }
}

fn name(url: &Url) -> String {
    let name = url.path().rsplit('/').next().unwrap_or_default();
    percent_decode_str(name).decode_utf8_lossy().into()
}

/// Some servers label every file as HTML, and a chunk may hold any bytes, so it takes both signs.
fn is_web_page(response: &Response) -> bool {
    let starts_with = |text: &[u8], start: &str| {
        text.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
    };
    let label = header(response, "content-type").unwrap_or_default();
    let body = response.body().strip_prefix(b"\xef\xbb\xbf").unwrap_or(response.body());
    response.status().is_success()
        && starts_with(label.as_bytes(), "text/html")
        && ["<!doctype html", "<html", "<head", "<body", "<!--"]
            .iter()
            .any(|start| starts_with(body.trim_ascii_start(), start))
}

fn web_page() -> Failure {
    let message = "the server answered with a web page, perhaps one to sign in at";
    Failure::Final(ErrorKind::NotAValue, message.into())
}
