//! An adapter's process, which answers JSON lines. It is started again after a crash or a time-out.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::outcome::{Checked, Failure, Fault};
use crate::process::{LONGEST_OUTPUT, Process, no_answer, too_much_output};
use crate::protocol::{Hello, Message, Reply, Request, VERSION};
use crate::template::Template;

/// Loading an interpreter and its libraries can take longer than any request should.
const TIME_TO_START: Duration = Duration::from_secs(120);

pub(super) struct Lines<'a> {
    words: &'a [OsString],
    timeout: Duration,
    session: Option<Session>,
}

impl<'a> Lines<'a> {
    pub(super) fn start(words: &'a [OsString], timeout: Duration) -> io::Result<(Self, Hello)> {
        let (session, hello) = Session::start(words).map_err(|Failure { detail, .. }| {
            let has_placeholder = ["store", "path"].iter().any(|name| Template(words).has(name));
            let advice = "; a command that prints one array needs --prints";
            io::Error::other(detail + if has_placeholder { advice } else { "" })
        })?;
        Ok((Self { words, timeout, session: Some(session) }, hello))
    }

    pub(super) fn ask<T: DeserializeOwned>(&mut self, message: &Message) -> Checked<Reply<T>> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => Session::start(self.words)?.0,
        };
        let reply = session.ask(message, self.timeout)?;
        self.session = Some(session);
        Ok(reply)
    }
}

struct Session {
    process: Process,
    requests: Sender<String>,
    replies: Receiver<Vec<u8>>,
}

impl Session {
    fn start(words: &[OsString]) -> Checked<(Self, Hello)> {
        let greet = || {
            let mut session =
                Self::spawn(words).map_err(|error| Fault::Crashed.because(error.to_string()))?;
            let greeting = Request::Hello { protocol: VERSION }.into();
            let hello = session.ask(&greeting, TIME_TO_START)?.granted()?;
            Checked::Ok((session, hello))
        };
        greet().map_err(|Failure { fault, detail, .. }| {
            let advice = if fault == Fault::TimedOut { "; does it flush each reply?" } else { "" };
            Fault::Crashed.because(format!("starting {}: {detail}{advice}", words[0].display()))
        })
    }

    fn spawn(words: &[OsString]) -> io::Result<Self> {
        let (from_runner, mut input) = io::pipe()?;
        let (output, to_runner) = io::pipe()?;
        let process = Process::spawn(words, from_runner, to_runner, Stdio::inherit())?;
        // Each pipe has a thread, since a hung adapter blocks a write as well as a read.
        let (requests, unsent) = mpsc::channel::<String>();
        let (received, replies) = mpsc::sync_channel(0);
        thread::spawn(move || unsent.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            let lines = std::iter::from_fn(|| {
                let mut line = Vec::new();
                output.by_ref().take(LONGEST_OUTPUT + 1).read_until(b'\n', &mut line).ok()?;
                Some(line)
            });
            lines.take_while(|line| !line.is_empty()).try_for_each(|line| received.send(line))
        });
        Ok(Self { process, requests, replies })
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        message: &Message,
        timeout: Duration,
    ) -> Checked<Reply<T>> {
        let line = serde_json::to_string(message).map_err(io::Error::from)?;
        self.requests.send(line + "\n").map_err(|_| self.ended())?;
        match self.replies.recv_timeout(timeout) {
            Ok(line) if line.len() as u64 > LONGEST_OUTPUT => Err(too_much_output()),
            Ok(line) => serde_json::from_slice(&line).map_err(|error| {
                let line = String::from_utf8_lossy(line.trim_ascii_end());
                let advice = if line.starts_with('{') {
                    ""
                } else {
                    "; print anything else to standard error"
                };
                Fault::Crashed
                    .because(format!("the line `{line:.80}` is no reply: {error}{advice}"))
            }),
            // A child of the adapter can hold the pipe open after the adapter has ended.
            Err(RecvTimeoutError::Timeout)
                if self.process.wait(Duration::ZERO, || false).is_none() =>
            {
                Err(no_answer(timeout))
            }
            Err(_) => Err(self.ended()),
        }
    }

    /// Says how the process ended. One that has only closed its pipes is not waited for long.
    fn ended(&mut self) -> Failure {
        let status = self.process.wait(Duration::from_secs(1), || false);
        let how = status.map(|status| format!(" ({status})")).unwrap_or_default();
        Fault::Crashed.because(format!("the adapter ended without an answer{how}"))
    }
}
