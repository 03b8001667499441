//! A proxy that delays requests, and makes some of them fail.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use crate::{Message, Reply, Server};

/// A way for a request to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It is answered with this status, and not carried out.
    Status(u16),
    /// The connection closes before it is carried out.
    LostRequest,
    /// It is carried out, and then the connection closes.
    LostResponse,
    /// It is carried out, and then answered with 500.
    LateError,
    /// It is carried out, and the connection closes in the middle of the response.
    CutBody,
    /// It is carried out, and the response stops in the middle.
    StalledBody,
    /// It is neither carried out nor answered.
    Silence,
}

impl Fault {
    /// The faults that are worth another attempt, and that show without a time-out.
    pub const PROMPT: &[Self] = &[
        Self::Status(500),
        Self::Status(503),
        Self::Status(429),
        Self::LostRequest,
        Self::LostResponse,
        Self::LateError,
        Self::CutBody,
    ];

    /// The reply to a request that `carry_out` would answer.
    pub fn reply(self, carry_out: impl FnOnce() -> Message) -> Reply {
        match self {
            Self::Status(status) => Message::error(status, "Injected").into(),
            Self::LostRequest => Reply::Close,
            Self::Silence => Reply::Silence,
            Self::CutBody => Reply::Cut(carry_out()),
            Self::StalledBody => Reply::Stalled(carry_out()),
            Self::LostResponse | Self::LateError => {
                carry_out();
                if self == Self::LateError { Message::new(500, "").into() } else { Reply::Close }
            }
        }
    }
}

/// Settings for a proxy. It leaves requests as they are, so their signatures hold.
#[derive(Clone, Debug, Default)]
pub struct Proxy {
    delay: Duration,
    percent: u64,
    faults: Vec<Fault>,
    injected: Arc<AtomicU64>,
}

impl Proxy {
    /// Holds each request back for this long.
    #[must_use]
    pub fn with_delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Makes `percent` of the requests fail, each in one of these ways. The choice is seeded.
    #[must_use]
    pub fn with_faults(self, percent: u64, faults: &[Fault]) -> Self {
        Self { percent, faults: faults.into(), ..self }
    }

    /// How many requests it has made fail.
    pub fn injected(&self) -> u64 {
        self.injected.load(Relaxed)
    }

    /// Starts it in front of a server.
    pub fn start(&self, upstream: SocketAddr) -> Server {
        let (proxy, count) = (self.clone(), AtomicU64::new(0));
        Server::start(move |request| {
            thread::sleep(proxy.delay);
            let carry_out = || {
                forward(upstream, &request)
                    .unwrap_or_else(|error| Message::new(502, error.to_string()))
            };
            match proxy.fault(count.fetch_add(1, Relaxed)) {
                Some(fault) => fault.reply(carry_out),
                None => carry_out().into(),
            }
        })
    }

    fn fault(&self, number: u64) -> Option<Fault> {
        let mut hasher = DefaultHasher::new();
        number.hash(&mut hasher);
        let draw = hasher.finish();
        (draw % 100 < self.percent).then(|| {
            self.injected.fetch_add(1, Relaxed);
            self.faults[(draw / 100) as usize % self.faults.len()]
        })
    }
}

/// Makes a request that has no body, such as `GET /a`.
pub fn send(server: SocketAddr, request: &str) -> io::Result<Message> {
    let mut connection = TcpStream::connect(server)?;
    write!(connection, "{request} HTTP/1.1\r\nhost: {server}\r\ncontent-length: 0\r\n\r\n")?;
    Message::read(&mut BufReader::new(connection), true)
}

/// Passes a request on to another server.
pub fn forward(upstream: SocketAddr, request: &Message) -> io::Result<Message> {
    thread_local! {
        /// Each client's connection has a thread, and so a connection upstream, to itself.
        static KEPT: RefCell<Option<BufReader<TcpStream>>> = const { RefCell::new(None) };
    }
    let mut connection = match KEPT.take() {
        Some(connection) => connection,
        None => BufReader::new(TcpStream::connect(upstream)?),
    };
    connection.get_ref().set_nodelay(true)?;
    connection.get_mut().write_all(&[request.head().as_bytes(), &request.body].concat())?;
    let response = Message::read(&mut connection, request.method() != "HEAD")?;
    if response.header("connection") != Some("close") {
        KEPT.set(Some(connection));
    }
    Ok(response)
}
