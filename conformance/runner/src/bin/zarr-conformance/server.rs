//! A web server for stores, on the loopback interface.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use percent_encoding::percent_decode_str;

const LONGEST_HEAD: u64 = 32 << 10;
const LONGEST_IDLE: Duration = Duration::from_secs(300);
const COMMON_HEADERS: &str = "\
    Access-Control-Allow-Origin: *\r\n\
    Access-Control-Allow-Methods: GET, HEAD, OPTIONS\r\n\
    Access-Control-Allow-Headers: *\r\n\
    Access-Control-Expose-Headers: *\r\n\
    Allow: GET, HEAD, OPTIONS\r\n\
    Cache-Control: no-store\r\n";

/// What is served.
pub(crate) struct Site {
    pub root: PathBuf,
    /// The paths under the root outside of which nothing is served. `/` lists them.
    pub stores: Option<Vec<String>>,
    pub has_ranges: bool,
}

struct Response {
    status: &'static str,
    headers: String,
    body: Vec<u8>,
}

impl Response {
    fn empty(status: &'static str) -> Self {
        Self { status, headers: String::new(), body: Vec::new() }
    }
}

impl Site {
    /// Serves until the program ends, and gives the address. Port 0 is any free one.
    pub(crate) fn serve(mut self, port: u16) -> io::Result<String> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| io::Error::other(format!("listening on port {port}: {error}")))?;
        let url = format!("http://{}", listener.local_addr()?);
        self.root = self.root.canonicalize()?;
        let site = Arc::new(self);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let site = Arc::clone(&site);
                // A client for which there is no thread sees its connection close.
                let _ = thread::Builder::new().spawn(move || site.converse(&stream));
            }
        });
        Ok(url)
    }

    fn converse(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(LONGEST_IDLE))?;
        let mut input = BufReader::new(stream);
        while !input.fill_buf()?.is_empty() {
            let head = read_head(&mut input)?;
            let mut headers = [httparse::EMPTY_HEADER; 100];
            let mut request = httparse::Request::new(&mut headers);
            let is_complete = request.parse(&head).is_ok_and(|status| status.is_complete());
            let header = |name: &str| {
                let found = request.headers.iter().find(|h| h.name.eq_ignore_ascii_case(name));
                found.and_then(|header| str::from_utf8(header.value).ok())
            };
            let Response { status, headers, mut body } = match request.method.zip(request.path) {
                _ if !is_complete => Response::empty("400 Bad Request"),
                Some(("GET" | "HEAD", target)) => self.get(target, header("range")),
                Some(("OPTIONS", _)) => Response::empty("200 OK"),
                _ => Response::empty("405 Method Not Allowed"),
            };
            // A request's body is never read, so nothing can follow it.
            let is_last = !is_complete
                || request.version == Some(0)
                || header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close"))
                || header("content-length")
                    .or(header("transfer-encoding"))
                    .is_some_and(|v| v != "0");
            let (length, close) = (body.len(), if is_last { "Connection: close\r\n" } else { "" });
            if request.method == Some("HEAD") {
                body.clear();
            }
            let head = format!(
                "HTTP/1.1 {status}\r\n{COMMON_HEADERS}{headers}{close}Content-Length: {length}\r\n\r\n"
            );
            stream.write_all(&[head.into_bytes(), body].concat())?;
            if is_last {
                break;
            }
        }
        Ok(())
    }

    fn get(&self, target: &str, range: Option<&str>) -> Response {
        let path = target.split_once('?').map_or(target, |(path, _)| path);
        if let Some(stores) = self.stores.as_ref().filter(|_| path == "/") {
            let body = format!("{:#}\n", serde_json::json!(stores)).into();
            return Response {
                status: "200 OK",
                headers: "Content-Type: application/json\r\n".into(),
                body,
            };
        }
        let Some(body) = self.file(path).and_then(|file| fs::read(file).ok()) else {
            return Response::empty("404 Not Found");
        };
        let unit = if self.has_ranges { "bytes" } else { "none" };
        let headers =
            format!("Content-Type: application/octet-stream\r\nAccept-Ranges: {unit}\r\n");
        let length = body.len();
        match range.filter(|_| self.has_ranges).and_then(|range| parse_range(range, length)) {
            None => Response { status: "200 OK", headers, body },
            Some(range) if range.is_empty() => Response {
                headers: format!("Content-Range: bytes */{length}\r\n"),
                ..Response::empty("416 Range Not Satisfiable")
            },
            Some(range) => Response {
                status: "206 Partial Content",
                headers: format!(
                    "{headers}Content-Range: bytes {}-{}/{length}\r\n",
                    range.start,
                    range.end - 1
                ),
                body: body[range].into(),
            },
        }
    }

    /// The file at a URL's path, unless a link or a `..` leads out of the stores.
    fn file(&self, path: &str) -> Option<PathBuf> {
        let key = percent_decode_str(path.strip_prefix('/')?).decode_utf8().ok()?;
        if !Path::new(&*key).components().all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let file = self.root.join(&*key).canonicalize().ok()?;
        let below = file.strip_prefix(&self.root).ok()?;
        let is_in = |store: &String| below.starts_with(store.trim_start_matches('/'));
        self.stores.as_ref().is_none_or(|stores| stores.iter().any(is_in)).then_some(file)
    }
}

/// A request's lines, up to the empty one.
fn read_head(input: impl BufRead) -> io::Result<Vec<u8>> {
    let (mut input, mut head) = (input.take(LONGEST_HEAD), Vec::new());
    while input.read_until(b'\n', &mut head)? > "\r\n".len() {}
    Ok(head)
}

/// The bytes that a `Range` header asks for, as in RFC 9110, section 14.1.2. A header that is not
/// one valid range gives `None`, and is ignored.
fn parse_range(header: &str, length: usize) -> Option<Range<usize>> {
    let number = |text: &str| text.parse::<u64>().ok().map(|n| n.try_into().unwrap_or(usize::MAX));
    match header.trim().strip_prefix("bytes=")?.split_once('-')? {
        ("", suffix) if length == 0 && number(suffix)? > 0 => None,
        ("", suffix) => Some(length.saturating_sub(number(suffix)?)..length),
        (first, "") => Some(number(first)?..length),
        (first, last) => {
            let (first, last) = (number(first)?, number(last)?);
            (first <= last).then(|| first..length.min(last.saturating_add(1)))
        }
    }
}
