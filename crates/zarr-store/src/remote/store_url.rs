//! What a URL names. No message here quotes the URL, since any part of a bad one may be a secret.

use std::fmt;

use object_store::path::Path;
use url::Url;

use crate::{Error, ErrorKind, Result, key};

/// The clouds stop at 1,024 bytes. Escaped, this still fits the longest URL that can be sent.
const LONGEST_KEY: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    Web,
    S3,
    Google,
    Azure,
}

impl Service {
    /// The most bytes that one request may store.
    pub(super) fn request_limit(self) -> u64 {
        match self {
            Self::Web | Self::S3 => 5 << 30,
            Self::Google => 5 << 40,
            Self::Azure => 5000 << 20,
        }
    }
}

/// Each service's schemes, its Cargo feature, and whether that is on.
const SERVICES: [(&[&str], Service, &str, bool); 4] = [
    (&["http", "https"], Service::Web, "http", cfg!(feature = "http")),
    (&["s3", "s3a"], Service::S3, "s3", cfg!(feature = "s3")),
    (&["gs", "gcs"], Service::Google, "gcs", cfg!(feature = "gcs")),
    (&["az", "azure", "abfs", "abfss"], Service::Azure, "azure", cfg!(feature = "azure")),
];

/// A URL taken apart. It displays without its secrets.
#[derive(Clone)]
pub(super) struct StoreUrl {
    pub(super) service: Service,
    /// What `object_store` is given: a bucket, or a folder of a web server. It has no last slash.
    pub(super) base: String,
    /// What every key in the bucket starts with.
    pub(super) root: String,
    /// Whether the URL names one value, which every key then stands for.
    pub(super) is_file: bool,
    pub(super) login: Option<(String, String)>,
    pub(super) query: Option<String>,
}

impl StoreUrl {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        match SERVICES.iter().find(|(schemes, ..)| schemes.contains(&scheme.as_str())) {
            Some((_, Service::Web, _, true)) => Self::on_web(url),
            Some(&(_, service, _, true)) => Self::in_bucket(service, rest),
            Some((.., feature, false)) => {
                let message = format!("{scheme}:// needs the Cargo feature `{feature}`");
                Err(Error::new(ErrorKind::Unsupported, "", message))
            }
            None => Err(malformed("it must start with http://, https://, s3://, gs:// or az://")),
        }
    }

    fn on_web(url: &str) -> Result<Self> {
        let mut url = Url::parse(url).map_err(malformed)?;
        if url.fragment().is_some() {
            return Err(malformed("a \"#\" in it must be written \"%23\""));
        }
        let login = (!url.username().is_empty() || url.password().is_some())
            .then(|| (decode(url.username()), decode(url.password().unwrap_or_default())));
        let query = url.query().map(String::from);
        url.set_path(&escape_bare_percents(url.path().trim_end_matches('/')));
        let base = url.origin().ascii_serialization() + url.path().trim_end_matches('/');
        if base.len() > LONGEST_KEY || base.parse::<http::Uri>().is_err() {
            return Err(malformed("it is too long, or has a character that cannot be sent"));
        }
        Ok(Self { service: Service::Web, base, root: String::new(), is_file: false, login, query })
    }

    /// The path is taken as it stands, as the clouds' own tools take it.
    fn in_bucket(service: Service, rest: &str) -> Result<Self> {
        let (rest, query) = match rest.split_once('?') {
            None => (rest, None),
            Some((rest, signature)) if service == Service::Azure => (rest, Some(signature.into())),
            Some(_) => return Err(malformed("it cannot have a query")),
        };
        let (bucket, path) = rest.split_once('/').unwrap_or((rest, ""));
        // Azure's long form is container@account.dfs.core.windows.net.
        let is_allowed = |c: char| {
            c.is_ascii_alphanumeric()
                || ".-_".contains(c)
                || (service == Service::Azure && "@$".contains(c))
        };
        if !bucket.chars().all(is_allowed) || bucket.trim_matches('.').is_empty() {
            let fault =
                "a bucket's name must follow the \"://\", and credentials go in the environment";
            return Err(malformed(fault));
        }
        let root = key::folder(path.trim_end_matches('/'))
            .map_err(|fault| malformed(format_args!("in its path, {}", fault.message())))?;
        let scheme = match service {
            Service::Google => "gs",
            Service::Azure => "az",
            _ => "s3",
        };
        let base = format!("{scheme}://{bucket}");
        Ok(Self { service, base, root, is_file: false, login: None, query })
    }

    /// Its URL at `endpoint`. Two services may each have a bucket of one name.
    pub(super) fn address(&self, endpoint: Option<&str>) -> String {
        let url = self.to_string();
        match (endpoint, url.split_once("://")) {
            (Some(endpoint), Some((_, path))) => format!("{endpoint}/{path}"),
            _ => url,
        }
    }

    /// The object that holds `key`.
    pub(super) fn path(&self, key: &str) -> Result<Path> {
        key::check(key)?;
        self.checked(key, if self.is_file { "" } else { key })
    }

    /// The text that starts the name of every object under `prefix`.
    pub(super) fn folder(&self, prefix: &str) -> Result<String> {
        let folder = key::folder(prefix)?;
        self.checked(prefix, &folder).map(|_| format!("{}{folder}", self.root))
    }

    fn checked(&self, given: &str, names: &str) -> Result<Path> {
        let refused = |message: &str| Error::new(ErrorKind::InvalidKey, given, message);
        if self.root.len() + names.len() > LONGEST_KEY {
            return Err(refused(&format!("a remote key cannot have over {LONGEST_KEY} bytes")));
        }
        // Azure and servers on Windows take a backslash for a slash.
        if names.split(['/', '\\']).any(|name| name == "..") {
            return Err(refused("a remote key cannot have \"..\" beside a backslash"));
        }
        Path::parse(format!("{}{names}", self.root))
            .map_err(|_| refused("a remote key cannot contain a control character"))
    }
}

impl fmt::Display for StoreUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.base)?;
        self.root.split_terminator('/').try_for_each(|name| write!(f, "/{name}"))
    }
}

fn malformed(fault: impl fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidSetting, "", format!("the URL is malformed: {fault}"))
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

/// A `%` that starts no escape can only mean itself, but servers refuse it.
fn escape_bare_percents(path: &str) -> String {
    let mut pieces = path.split('%');
    let first = String::from(pieces.next().unwrap_or_default());
    pieces.fold(first, |escaped, piece| {
        let is_escape =
            piece.get(..2).is_some_and(|two| two.bytes().all(|c| c.is_ascii_hexdigit()));
        escaped + if is_escape { "%" } else { "%25" } + piece
    })
}
