//! A server with a thread to listen, and one for each connection. All are named `testbed`.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::Message;

/// What a [`Server`] does about a request.
#[derive(Debug)]
pub enum Reply {
    /// Sends the response.
    Whole(Message),
    /// Sends the response without a length, in chunks.
    Chunked(Message),
    /// Sends the response, and closes the connection.
    Last(Message),
    /// Sends half of the body, and closes the connection.
    Cut(Message),
    /// Sends half of the body, and waits for the client to give up.
    Stalled(Message),
    /// Closes the connection.
    Close,
    /// Waits for the client to give up.
    Silence,
}

impl From<Message> for Reply {
    fn from(response: Message) -> Self {
        Self::Whole(response)
    }
}

/// An HTTP server on a free port of the loopback interface. It stops listening when dropped.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    log: Arc<Mutex<Vec<Message>>>,
    connections: Arc<AtomicUsize>,
}

impl Server {
    /// Starts a server that does what `answer` says.
    pub fn start<R: Into<Reply>>(answer: impl Fn(Message) -> R + Send + Sync + 'static) -> Self {
        let (listener, address) = listen();
        let server = Self { address, log: Arc::default(), connections: Arc::default() };
        let connections = Arc::clone(&server.connections);
        let (log, answer) = (Arc::downgrade(&server.log), Arc::new(answer));
        spawn(move || {
            for connection in listener.incoming().flatten().take_while(|_| log.strong_count() > 0) {
                connections.fetch_add(1, Relaxed);
                let (log, answer) = (log.clone(), Arc::clone(&answer));
                spawn(move || {
                    serve(&connection, |request| {
                        let Some(log) = log.upgrade() else { return Reply::Close };
                        log.lock().unwrap().push(request.without_body());
                        drop(log);
                        answer(request).into()
                    })
                });
            }
        });
        server
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The URL of `path`, which is empty or starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.connections.load(Relaxed)
    }

    /// The requests since the last call, without their bodies.
    pub fn take_requests(&self) -> Vec<Message> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.log = Arc::default();
        // Wakes the listener, to find that the log is gone.
        _ = TcpStream::connect(self.address);
    }
}

/// The name lets a test that counts a client's threads leave these out.
fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) {
    thread::Builder::new().name("testbed".into()).spawn(work).expect("another thread");
}

/// No two servers of a process have one address, since a client may remember what it found there.
fn listen() -> (TcpListener, SocketAddr) {
    static USED: Mutex<BTreeSet<SocketAddr>> = Mutex::new(BTreeSet::new());
    let mut passed_over = Vec::new();
    loop {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
        let address = listener.local_addr().expect("a bound socket's address");
        if USED.lock().unwrap().insert(address) {
            return (listener, address);
        }
        passed_over.push(listener);
    }
}

fn serve(mut connection: &TcpStream, answer: impl Fn(Message) -> Reply) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let mut requests = BufReader::new(connection);
    loop {
        let request = Message::read(&mut requests, true)?;
        let has_body = request.method() != "HEAD";
        let mut send = |head: &Message, body: &[u8]| {
            connection.write_all(head.head().as_bytes())?;
            connection.write_all(if has_body { body } else { &[] })
        };
        match answer(request) {
            Reply::Whole(response) => send(&response, &response.body)?,
            Reply::Chunked(response) => {
                let head = response.without_body().without("content-length");
                let chunks = response.body.chunks(1000).chain([&[][..]]).map(|chunk| {
                    [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat()
                });
                let body = chunks.collect::<Vec<_>>().concat();
                send(&head.with("transfer-encoding", "chunked"), &body)?;
            }
            Reply::Last(response) => return send(&response, &response.body),
            Reply::Cut(response) => return send(&response, half(&response)),
            Reply::Stalled(response) => send(&response, half(&response))?,
            Reply::Close => return Ok(()),
            Reply::Silence => {}
        }
    }
}

fn half(response: &Message) -> &[u8] {
    &response.body[..response.body.len() / 2]
}
