//! The adapter's process. It is started again after a crash or a time-out.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::outcome::{Checked, Failure, Fault};
use crate::protocol::{Hello, Reply, Request, VERSION};

/// Loading an interpreter and its libraries can take longer than any request should.
const TIME_TO_START: Duration = Duration::from_secs(120);

pub(crate) struct Adapter<'a> {
    command: &'a [OsString],
    timeout: Duration,
    process: Option<Process>,
    pub hello: Hello,
}

impl<'a> Adapter<'a> {
    pub(crate) fn start(command: &'a [OsString], timeout: Duration) -> io::Result<Self> {
        let (process, hello) =
            Process::start(command).map_err(|failure| io::Error::other(failure.detail))?;
        Ok(Self { command, timeout, process: Some(process), hello })
    }

    pub(crate) fn supports(&self, feature: &str) -> bool {
        self.hello.supports.iter().any(|supported| supported == feature)
    }

    pub(crate) fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Checked<Reply<T>> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(self.command)?.0,
        };
        let reply = process.ask(request, self.timeout)?;
        self.process = Some(process);
        Ok(reply)
    }

    /// Asks for something that ought to succeed.
    pub(crate) fn require<T: DeserializeOwned>(&mut self, request: &Request) -> Checked<T> {
        granted(self.ask(request)?)
    }
}

fn granted<T>(reply: Reply<T>) -> Checked<T> {
    match reply {
        Reply::Ok(answer) => Ok(answer),
        Reply::Rejected(rejection) => Err(Fault::Rejected.because(rejection.message)),
        Reply::Unsupported { message } => Err(Fault::Unsupported.because(message)),
    }
}

struct Process {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<Vec<u8>>,
}

impl Process {
    fn start(command: &[OsString]) -> Checked<(Self, Hello)> {
        let greet = || {
            let mut process =
                Self::spawn(command).map_err(|error| Fault::Crashed.because(error.to_string()))?;
            let hello =
                granted(process.ask(&Request::Hello { protocol: VERSION }, TIME_TO_START)?)?;
            Checked::Ok((process, hello))
        };
        let step = format!("starting {}", command[0].display());
        greet().map_err(|failure| Fault::Crashed.because(failure.detail).during(step))
    }

    fn spawn(command: &[OsString]) -> io::Result<Self> {
        let (from_runner, mut input) = io::pipe()?;
        let (output, to_runner) = io::pipe()?;
        let child = Command::new(&command[0])
            .args(&command[1..])
            .stdin(from_runner)
            .stdout(to_runner)
            .stderr(Stdio::inherit())
            .spawn()?;
        // Each pipe has a thread, since a hung adapter blocks a write as well as a read.
        let (requests, unsent) = mpsc::channel::<String>();
        let (received, replies) = mpsc::channel();
        thread::spawn(move || unsent.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        thread::spawn(move || {
            BufReader::new(output)
                .split(b'\n')
                .map_while(Result::ok)
                .try_for_each(|line| received.send(line))
        });
        Ok(Self { child, requests, replies })
    }

    fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        timeout: Duration,
    ) -> Checked<Reply<T>> {
        let line = serde_json::to_string(request).map_err(io::Error::from)?;
        self.requests.send(line + "\n").map_err(|_| self.ended())?;
        match self.replies.recv_timeout(timeout) {
            Ok(line) => serde_json::from_slice(&line).map_err(|error| {
                let line = String::from_utf8_lossy(&line);
                Fault::Crashed.because(format!("the line `{line:.80}` is no reply: {error}"))
            }),
            Err(RecvTimeoutError::Timeout) => {
                Err(Fault::TimedOut.because(format!("no answer in {timeout:?}")))
            }
            Err(RecvTimeoutError::Disconnected) => Err(self.ended()),
        }
    }

    /// Says how the process ended. One that has only closed its pipes is not waited for long.
    fn ended(&mut self) -> Failure {
        let status = (0..100).find_map(|_| {
            thread::sleep(Duration::from_millis(10));
            self.child.try_wait().ok().flatten()
        });
        let how = status.map(|status| format!(" ({status})")).unwrap_or_default();
        Fault::Crashed.because(format!("the adapter ended without an answer{how}"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if the process is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
