//! Sending the requests that `object_store` makes, and seeing the responses before it does.
//!
//! Its own results leave out the status, take 405 for "not found", and refuse a response that has no
//! length or ignores `Range`. So each exchange is recorded for [`observe`], and judged from that.

use std::cell::Cell;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fmt, io};

use http::header::{ACCEPT_ENCODING, CONTENT_LENGTH};
use http::{Extensions, HeaderValue, Method};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody,
    HttpResponse, HttpService,
};
use tokio::time::timeout;
use url::Url;

use super::buffers::BufferPool;
use super::connections::Connections;
use super::failure::{Failure, root_cause};
use super::response::Response;
use super::store_url::{Service, StoreUrl};
use super::{RemoteOptions, encoding, origin, runtime};
use crate::{Bytes, ErrorKind};

/// Credentials are sought first at an address that is silent outside the cloud.
pub(super) const CREDENTIALS_TIMEOUT: Duration = Duration::from_secs(2);
/// An upload's progress is seen in steps of this size.
const PIECE: usize = 256 << 10;
/// Of an error's body, only the code at its start is of use.
const ERROR_BODY: usize = 16 << 10;

type Exchange = Result<Response, Failure>;

tokio::task_local! {
    static OBSERVED: Cell<Option<Exchange>>;
}

/// Marks a request as being for the store, and not for credentials.
#[derive(Clone)]
struct StoreRequest {
    size_limit: u64,
}

/// Marks a `GET` that is to be sent as a `DELETE`.
#[derive(Clone)]
pub(super) struct AsDeletion;

/// Marks a `GET` that is to be sent with `Accept-Encoding: gzip`.
#[derive(Clone)]
pub(super) struct AcceptsGzip;

/// What to put in the options of a request that is to be observed.
pub(super) fn mark(size_limit: u64) -> Extensions {
    let mut extensions = Extensions::new();
    extensions.insert(StoreRequest { size_limit });
    extensions
}

/// The outcome of `call`, and its exchange with the store unless it failed before that.
pub(super) async fn observe<T>(call: impl Future<Output = T>) -> (T, Option<Exchange>) {
    OBSERVED.scope(Cell::new(None), async { (call.await, OBSERVED.with(Cell::take)) }).await
}

#[derive(Clone)]
pub(super) struct Transport {
    client: reqwest::Client,
    url: Arc<StoreUrl>,
    timeout: Duration,
    response_limit: u64,
    buffers: BufferPool,
}

impl Transport {
    pub(super) fn new(url: Arc<StoreUrl>, options: &RemoteOptions) -> io::Result<Self> {
        let Connections { web, buckets, buffers } = Connections::shared()?;
        let client = if url.service == Service::Web { web } else { buckets };
        let RemoteOptions { timeout, response_limit, .. } = *options;
        Ok(Self { client, url, timeout, response_limit, buffers })
    }

    pub(super) async fn exchange(
        &self,
        request: HttpRequest,
        silence_limit: Duration,
        size_limit: u64,
    ) -> Exchange {
        let (head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(|fault| {
            Failure::Final(ErrorKind::InvalidSetting, format!("in the URL: {fault}"))
        })?;
        let (host, asked) = (url.authority().to_owned(), url.clone());
        let progress = Arc::new(AtomicUsize::new(0));
        let request = match self.url.service {
            Service::Web => self.to_web(head.method, url),
            _ => self.client.request(head.method, url),
        };
        let mut request = request.headers(head.headers);
        if body.content_length() > 0 {
            request = upload(request, body, progress.clone()).await;
        }

        let stalled =
            || Failure::Broken(format!("{host} timed out, after {silence_limit:?} of silence"));
        let mut sending = std::pin::pin!(request.send());
        let mut response = loop {
            match timeout(silence_limit, &mut sending).await {
                Ok(response) => break response.map_err(|error| failed(&host, error))?,
                Err(_) if progress.swap(0, Relaxed) > 0 => {}
                Err(_) => return Err(stalled()),
            }
        };
        let (is_success, reached) = (response.status().is_success(), response.url().clone());
        if self.url.service == Service::Web && is_success && reached.path().ends_with('/') {
            let message = "the server leads to a folder";
            return Err(Failure::Final(ErrorKind::NotAValue, message.into()));
        }

        let (is_gzip, decoded_limit) =
            (encoding::is_gzip(response.headers()), size_limit.min(self.response_limit));
        let limit = if is_gzip { encoding::longest_gzip(size_limit) } else { size_limit };
        let limit = limit.min(self.response_limit);
        let expected = response.content_length().filter(|_| is_success).unwrap_or(0);
        let mut body = self.buffers.take(expected.min(limit));
        make_room(&mut body, expected, limit)?;
        while is_success || body.len() < ERROR_BODY {
            let piece = timeout(silence_limit, response.chunk()).await.map_err(|_| stalled())?;
            let Some(piece) = piece.map_err(|error| failed(&host, error))? else { break };
            if is_success {
                make_room(&mut body, piece.len() as u64, limit)?;
            }
            body.extend_from_slice(&piece);
        }
        let mut response = http::Response::from(response).map(|_| self.buffers.freeze(body));
        if is_gzip && is_success {
            let decoding =
                tokio::task::spawn_blocking(move || encoding::decode(response, decoded_limit));
            response = runtime::join(decoding).await?;
        } else if is_gzip {
            // The status stands even if the body that has the code is unusable.
            response = encoding::decode(response.clone(), ERROR_BODY as u64).unwrap_or(response);
        }
        if self.url.service == Service::Web {
            origin::check_is_for_key(&response, &asked, &reached)?;
        }
        Ok(response)
    }

    /// Adds the URL's secrets, which `object_store` is never given.
    fn to_web(&self, method: Method, mut url: Url) -> reqwest::RequestBuilder {
        let base = self.url.base.len() - url.origin().ascii_serialization().len();
        if let Some((base, key)) = url.path().split_at_checked(base) {
            // S3 takes a plus for a space, and some servers end a name at a semicolon.
            url.set_path(&format!("{base}{}", key.replace('+', "%2B").replace(';', "%3B")));
        }
        url.set_query(self.url.query.as_deref());
        let request = self.client.request(method, url).header(ACCEPT_ENCODING, "identity");
        match &self.url.login {
            Some((user, password)) => request.basic_auth(user, Some(password)),
            None => request,
        }
    }
}

/// Sends `body` in pieces, and counts them.
async fn upload(
    request: reqwest::RequestBuilder,
    body: HttpRequestBody,
    progress: Arc<AtomicUsize>,
) -> reqwest::RequestBuilder {
    // The body is one buffer in memory, so this neither waits, copies nor fails.
    let bytes = body.collect().await.map(|all| all.to_bytes()).unwrap_or_default();
    let length = http::HeaderMap::from_iter([(CONTENT_LENGTH, bytes.len().into())]);
    let pieces = (0..bytes.len()).step_by(PIECE).map(move |start| {
        progress.fetch_add(usize::from(start > 0), Relaxed);
        Ok::<_, Infallible>(Frame::data(bytes.slice(start..bytes.len().min(start + PIECE))))
    });
    let body = StreamBody::new(futures_util::stream::iter(pieces));
    request.headers(length).body(reqwest::Body::wrap(body))
}

fn make_room(body: &mut Vec<u8>, more: u64, limit: u64) -> Result<(), Failure> {
    let message = if more.saturating_add(body.len() as u64) > limit {
        format!("the response is past the limit of {limit} bytes")
    } else if usize::try_from(more).is_ok_and(|more| body.try_reserve(more).is_ok()) {
        return Ok(());
    } else {
        "the response does not fit in memory".into()
    };
    Err(Failure::Final(ErrorKind::TooLarge, message))
}

fn failed(host: &str, error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let cause = root_cause(&error);
    if error.is_connect() {
        Failure::Unreachable(format!("no connection to {host}: {cause}"))
    } else if error.is_redirect() || error.is_builder() {
        Failure::Final(ErrorKind::Io, format!("{host}: {cause}"))
    } else {
        Failure::Broken(format!("the response from {host} was cut short: {cause}"))
    }
}

/// These cannot be marked, but no request for credentials looks like one.
fn is_deletion_or_upload(request: &HttpRequest) -> bool {
    let mut parameters = request.uri().query().unwrap_or_default().split('&');
    request.method() == Method::DELETE
        || parameters.any(|pair| {
            pair.starts_with("uploadId=")
                || matches!(pair, "uploads=" | "comp=batch" | "comp=block" | "comp=blocklist")
        })
}

#[async_trait::async_trait]
impl HttpService for Transport {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if request.extensions().get::<AsDeletion>().is_some() {
            *request.method_mut() = Method::DELETE;
        }
        if request.extensions().get::<AcceptsGzip>().is_some() {
            request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let marked = request.extensions().get::<StoreRequest>().map(|mark| mark.size_limit);
        let is_for_store = marked.is_some() || is_deletion_or_upload(&request);
        let is_read = marked.is_some() && request.method() == Method::GET;
        let is_link_local = request.uri().scheme_str() == Some("http") && !is_for_store;
        let silence_limit = if is_link_local { CREDENTIALS_TIMEOUT } else { self.timeout };
        let exchange = self.exchange(request, silence_limit, marked.unwrap_or(u64::MAX)).await;
        if is_for_store {
            _ = OBSERVED.try_with(|observed| observed.set(Some(exchange.clone())));
        }
        match exchange {
            Ok(response) if response.status().is_success() && !is_read => {
                Ok(response.map(Into::into))
            }
            // `object_store` need not parse a listing too. It quotes the body of an error, and that
            // may quote the request.
            Ok(response) => Ok(response.map(|_| Bytes::new().into())),
            Err(failure) => {
                Err(HttpError::new(HttpErrorKind::Unknown, io::Error::other(failure.to_string())))
            }
        }
    }
}

impl HttpConnector for Transport {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transport").finish_non_exhaustive()
    }
}
