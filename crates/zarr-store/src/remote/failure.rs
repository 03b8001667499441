//! Why a request failed, and whether to make it again.

use std::time::Duration;

use http::StatusCode;

use super::response::{Response, header, retry_after};
use crate::{Error, ErrorKind};

/// Its text has no URL, and nothing of a response's body but an error code: both can hold secrets.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    /// No request was sent.
    #[error("{0}")]
    Unreachable(String),
    /// No request was sent, for want of credentials.
    #[error(
        "no credentials were found ({0}); put them in the environment or a profile, or use \
         anonymous mode for a public bucket"
    )]
    Credentials(String),
    /// No sound response came, so the request may or may not have been carried out.
    #[error("{0}")]
    Broken(String),
    /// The server said no, perhaps with a code such as `NoSuchKey`, and a time to wait.
    #[error("the server answered {0}{code}", code = in_parentheses(.1.as_deref()))]
    Status(StatusCode, Option<String>, Option<Duration>),
    /// Another attempt would end in the same way.
    #[error("{1}")]
    Final(ErrorKind, String),
    /// The blob that was to be stored could not be read.
    #[error(transparent)]
    Blob(Error),
}

impl Failure {
    pub(super) fn of_response(response: &Response) -> Self {
        let body = String::from_utf8_lossy(response.body());
        let in_body = || Some(body.split_once("<Code>")?.1.split_once("</Code>")?.0);
        let code = header(response, "x-ms-error-code").or_else(in_body);
        let is_word =
            |code: &&str| code.len() < 64 && code.bytes().all(|c| c.is_ascii_alphabetic());
        Self::Status(
            response.status(),
            code.filter(is_word).map(String::from),
            retry_after(response),
        )
    }

    /// The status and the error code, which are 0 and empty if there are none.
    pub(super) fn status(&self) -> (u16, &str) {
        match self {
            Self::Status(status, code, _) => (status.as_u16(), code.as_deref().unwrap_or_default()),
            _ => (0, ""),
        }
    }

    /// Whether the server says that the key is absent, as opposed to its whole bucket.
    pub(super) fn is_absence(&self) -> bool {
        let wholes = ["Bucket", "Container", "Filesystem", "Account", "AccessPoint"];
        matches!(self.status(), (404, code) if !wholes.iter().any(|whole| code.contains(whole)))
    }

    /// How long the server has asked to wait before another attempt.
    pub(super) fn retry_after(&self) -> Option<Duration> {
        if let Self::Status(.., wait) = self { *wait } else { None }
    }

    /// Whether access is denied, as opposed to the credentials being wrong or old, or the requests
    /// too many.
    pub(super) fn is_denial(&self) -> bool {
        matches!(self.status(), (403, "" | "AccessDenied")) && self.retry_after().is_none()
    }

    pub(super) fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable(_) | Self::Credentials(_) | Self::Broken(_) => true,
            // Some servers answer too many requests in this way.
            Self::Status(StatusCode::FORBIDDEN, _, wait) => wait.is_some(),
            Self::Status(..) => matches!(
                self.status(),
                (408 | 409 | 429 | 500 | 502..=504 | 520..=530, _) | (400, "RequestTimeout")
            ),
            Self::Final(..) | Self::Blob(_) => false,
        }
    }

    /// Whether a write that failed in this way may have taken effect all the same.
    pub(super) fn leaves_doubt(&self) -> bool {
        matches!(self, Self::Broken(_)) || matches!(self.status().0, 408 | 500 | 502..)
    }

    pub(super) fn kind(&self) -> ErrorKind {
        match (self, self.status().0) {
            (Self::Final(kind, _), _) => *kind,
            (Self::Blob(error), _) => error.kind(),
            (Self::Credentials(_), _) | (_, 401 | 403) => ErrorKind::PermissionDenied,
            (_, 404) => ErrorKind::NotFound,
            (_, 405 | 501) => ErrorKind::Unsupported,
            _ => ErrorKind::Io,
        }
    }
}

fn in_parentheses(code: Option<&str>) -> String {
    code.map(|code| format!(" ({code})")).unwrap_or_default()
}

/// The first line of the innermost cause, escaped. The outer ones add URLs.
pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let innermost = std::iter::successors(Some(error), |error| error.source()).last();
    let text = innermost.unwrap_or(error).to_string();
    let line = text.lines().next().unwrap_or_default().trim_end_matches([':', ' ']);
    line.replace(char::is_control, "?")
}
