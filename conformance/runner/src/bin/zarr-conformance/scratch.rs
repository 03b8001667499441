//! The folder that holds all of a run's temporary files.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// Its input closes when the runner ends, even by a signal. The second try is for an adapter that
/// was still writing.
const REMOVE: &str =
    r#"trap '' HUP INT QUIT TERM; read _; rm -rf -- "$1" 2>&- || { sleep 1; rm -rf -- "$1"; }"#;

/// A folder that is removed when this is dropped, and on Unix however the program ends.
pub(crate) struct Scratch {
    folder: TempDir,
    remover: Option<Child>,
}

impl Scratch {
    /// Also makes it the place for every later temporary file of this program.
    pub(crate) fn new() -> io::Result<Self> {
        let folder = TempDir::with_prefix("zarr-conformance-")?;
        tempfile::env::override_temp_dir(folder.path())
            .map_err(|_| io::Error::other("the temporary folder is already chosen"))?;
        let remover = if cfg!(unix) { remover(folder.path()).spawn().ok() } else { None };
        Ok(Self { folder, remover })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.remover.as_mut().map(Child::wait);
    }
}

fn remover(folder: &Path) -> Command {
    let mut shell = Command::new("/bin/sh");
    // The user's path may have only a Python environment. Without one, the shell has a default.
    shell.args(["-c", REMOVE, "-"]).arg(folder).env_remove("PATH");
    shell.stdin(Stdio::piped()).stdout(Stdio::null());
    // A kill that is meant for the runner's whole group must spare it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    shell
}
