//! Other programs: started so that nothing outlives them, and held to limits.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::NamedTempFile;

use crate::outcome::{Checked, Failure, Fault};

/// The most that a program may print for one request. The suite's largest answer is a thousandth of it.
pub(crate) const LONGEST_OUTPUT: u64 = 64 << 20;
/// How much of the end of standard error is kept.
const LONGEST_MESSAGE: u64 = 16 << 10;

/// A running program. Dropping this ends it, and the processes that it started.
pub(crate) struct Process {
    child: Child,
    group_leader: Option<Child>,
}

impl Process {
    pub(crate) fn spawn(
        words: &[OsString],
        input: impl Into<Stdio>,
        output: impl Into<Stdio>,
        errors: impl Into<Stdio>,
    ) -> io::Result<Self> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(input).stdout(output).stderr(errors);
        let mut group_leader = new_group_for(&mut command);
        match command.spawn() {
            Ok(child) => Ok(Self { child, group_leader }),
            Err(error) => {
                group_leader.as_mut().map(Child::wait);
                Err(error)
            }
        }
    }

    /// Gives `None` if the program still runs after this long, or once `gives_up` says so.
    pub(crate) fn wait(
        &mut self,
        timeout: Duration,
        gives_up: impl Fn() -> bool,
    ) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait().ok().flatten();
            if status.is_some() || start.elapsed() >= timeout || gives_up() {
                return status;
            }
            let pause = start.elapsed() / 8;
            thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(20)));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if the process is already gone.
        if cfg!(windows) && matches!(self.child.try_wait(), Ok(None)) {
            let id = self.child.id().to_string();
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id]).output();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.group_leader.as_mut().map(Child::wait);
    }
}

/// Puts a command in a new process group, whose leader kills the group when its input closes.
/// Waiting for the leader closes that, and so does the runner's end, even by a signal.
#[cfg(unix)]
fn new_group_for(command: &mut Command) -> Option<Child> {
    use std::os::unix::process::CommandExt;

    let mut leader = Command::new("/bin/sh");
    leader.args(["-c", "trap '' HUP INT TERM TSTP TTIN TTOU; read _; kill -s KILL 0"]);
    leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let leader = leader.process_group(0).spawn().ok()?;
    command.process_group(leader.id().cast_signed());
    Some(leader)
}

#[cfg(not(unix))]
fn new_group_for(_: &mut Command) -> Option<Child> {
    None
}

/// Fails unless there is such a program, without starting it.
pub(crate) fn check_exists(program: &OsStr) -> io::Result<()> {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_bare = Path::new(program).components().nth(1).is_none();
    let folders = if is_bare { env::split_paths(&path).collect() } else { vec![".".into()] };
    // Windows looks in further places, and tries further endings.
    if cfg!(windows) || folders.iter().any(|folder| folder.join(program).is_file()) {
        return Ok(());
    }
    let place = if is_bare { " on the PATH" } else { "" };
    Err(io::Error::other(format!("there is no program {}{place}", program.display())))
}

/// What a program left when it ended.
pub(crate) struct Finished {
    pub status: ExitStatus,
    pub output: Vec<u8>,
    /// The end of its standard error.
    pub errors: String,
}

/// Runs a program to its end. Its output is what it prints, or else what it writes to `result`.
pub(crate) fn run(
    words: &[OsString],
    result: Option<&Path>,
    timeout: Duration,
) -> Checked<Finished> {
    // Unlike a pipe, a file never blocks its writer, and has an end while a stray child holds it.
    let (output, errors) = (NamedTempFile::new()?, NamedTempFile::new()?);
    let is_too_long = || {
        let mut files = [output.path(), errors.path()].into_iter().chain(result);
        files.any(|path| fs::metadata(path).is_ok_and(|file| file.len() > LONGEST_OUTPUT))
    };
    let status = Process::spawn(words, Stdio::null(), output.reopen()?, errors.reopen()?)
        .map_err(|error| {
            Fault::Crashed.because(format!("starting {}: {error}", words[0].display()))
        })?
        .wait(timeout, is_too_long);
    if is_too_long() {
        return Err(too_much_output());
    }
    let status = status.ok_or_else(|| no_answer(timeout))?;
    let output = match fs::read(result.unwrap_or(output.path())) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        output => output?,
    };
    Ok(Finished { status, output, errors: ending(errors.as_file())? })
}

fn ending(mut file: &File) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST_MESSAGE)))?;
    let mut bytes = Vec::new();
    file.take(LONGEST_MESSAGE).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().into())
}

pub(crate) fn too_much_output() -> Failure {
    Fault::Crashed.because(format!("it printed more than {} MiB", LONGEST_OUTPUT >> 20))
}

pub(crate) fn no_answer(timeout: Duration) -> Failure {
    Fault::TimedOut.because(format!("no answer in {timeout:?}"))
}
