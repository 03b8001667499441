//! The cases over HTTP.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use zarr_conformance::protocol::{Reply, Request, serve};

use crate::toy::rejected;
use crate::{command, parse};

struct Response {
    status: u16,
    head: String,
    body: Vec<u8>,
}

/// Sends the path as it is, which an HTTP client would tidy.
fn request(method: &str, url: &str, header: &str) -> Response {
    let (address, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    assert!(address.starts_with("127.0.0.1:"), "{url}");
    let mut stream = TcpStream::connect(address).unwrap();
    let head = format!(
        "{method} /{path} HTTP/1.1\r\nHost: {address}\r\n{header}Connection: close\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    Response {
        status: head[9..12].parse().unwrap(),
        head: format!("{head}\r\n"),
        body: body.into(),
    }
}

/// Reads a toy array in two ranges, as if every server honoured them.
pub(crate) fn toy_reader() {
    let answer = |message| match message {
        Request::Read { place, .. } => {
            let url = format!("{}/0", place.store.display());
            let part = |range| request("GET", &url, &format!("Range: bytes={range}\r\n")).body;
            match [part("0-1"), part("-4")].concat() {
                chunk if chunk.len() < 6 => rejected("short", "chunk-size"),
                chunk => Reply::Ok(json!({"shape": [2, 3], "hex": hex::encode(chunk)})),
            }
        }
        Request::Hello { .. } => {
            Reply::Ok(json!({"name": "toy", "version": "1", "supports": ["write"]}))
        }
        _ => unreachable!(),
    };
    serve(answer).unwrap();
}

pub(crate) fn adapters_get_urls(cases: &Path) {
    let (status, text) = command(cases, &["--http"], "fetch");
    assert!(status == 0 && text.ends_with("3 passed, 0 failed\n"), "{text}");
    let (status, text) = command(cases, &["--http", "--no-ranges"], "fetch");
    assert!(status == 1 && text.contains("the answer has 12 bytes, expected 6"), "{text}");
    assert!(command(cases, &["--http"], "blame").1.contains("reading /: cannot read /store\n"));
}

pub(crate) fn a_case_that_needs_a_listing_is_skipped(_: &Path) {
    let options =
        ["--http", "--results=-", "draft/hierarchy/zarr2-implicit-group", "draft/types/zarr2-bool"];
    let results = parse(&command(env!("CARGO_MANIFEST_DIR").as_ref(), &options, "blame").1);
    let outcomes = [options[2], options[3]].map(|case| &results["cases"][case]["outcome"]);
    assert_eq!(outcomes, ["skipped", "rejected"]);
}

struct Server {
    process: Child,
    url: String,
}

impl Server {
    fn start(cases: &Path, options: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zarr-conformance"));
        command.current_dir(cases).args(["--serve", "0"]).args(options).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    fn request(&self, method: &str, path: &str, header: &str) -> Response {
        request(method, &format!("{}{path}", self.url), header)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

pub(crate) fn ranges_are_honoured_or_ignored(cases: &Path) {
    const CHUNK: &str = "/toys/valid/store/0";
    let whole = &[1, 2, 3, 4, 5, 6][..];
    let (with, without) = (Server::start(cases, &[]), Server::start(cases, &["--no-ranges"]));
    for (range, status, body, stated) in [
        ("1-2", 206, &[2, 3][..], "Content-Range: bytes 1-2/6"),
        ("4-", 206, &[5, 6], "Content-Range: bytes 4-5/6"),
        ("5-99", 206, &[6], "Content-Range: bytes 5-5/6"),
        ("-2", 206, &[5, 6], "Content-Range: bytes 4-5/6"),
        ("-99", 206, whole, "Content-Range: bytes 0-5/6"),
        ("6-", 416, &[], "Content-Range: bytes */6"),
        ("-0", 416, &[], "Content-Range: bytes */6"),
        ("3-1", 200, whole, "Accept-Ranges: bytes"),
        ("0-1,3-4", 200, whole, "Accept-Ranges: bytes"),
    ] {
        let header = format!("range: bytes={range}\r\n");
        let response = with.request("GET", CHUNK, &header);
        assert_eq!((response.status, &*response.body), (status, body), "{range}");
        assert!(response.head.contains(stated), "{}", response.head);
        let response = without.request("GET", CHUNK, &header);
        assert_eq!((response.status, &*response.body), (200, whole), "{range}");
    }
    let head = with.request("HEAD", CHUNK, "");
    assert!(head.body.is_empty() && head.head.contains("Content-Length: 6\r\n"));
    for (method, path, status) in
        [("OPTIONS", CHUNK, 200), ("GET", "/none", 404), ("PUT", CHUNK, 405)]
    {
        let response = with.request(method, path, "");
        assert_eq!(response.status, status);
        for name in ["Allow-Origin", "Allow-Headers", "Expose-Headers"] {
            assert!(response.head.contains(&format!("Access-Control-{name}: *\r\n")));
        }
    }
}

pub(crate) fn only_stores_are_served(cases: &Path) {
    let (store, outside) = (cases.join("toys/valid/store"), cases.with_file_name("outside"));
    fs::write(store.join("é 1"), "a").unwrap();
    fs::write(&outside, "b").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, store.join("link")).unwrap();
    let server = Server::start(cases, &["toys/valid"]);
    let get = |path: &str| server.request("GET", path, "");
    assert_eq!(parse(str::from_utf8(&get("/").body).unwrap()), json!(["/toys/valid/store"]));
    assert_eq!(get("/toys/valid/store/%C3%A9%201?fresh").body, b"a");
    for path in [
        "/toys/valid/case.json",
        "/toys/valid/store/../case.json",
        "/toys/valid/store/%2e%2e%2fcase.json",
        "/toys/valid/store/link",
        "/toys/valid/store/%00",
        "/toys/valid/store",
        "/toys/damaged/store/0",
        "/../outside",
        &format!("/{}", outside.display()),
    ] {
        assert_eq!(get(path).status, 404, "{path}");
    }
}
