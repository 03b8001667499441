//! Running the binary, and finding stores to run it on.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Runs `zarrkit` to its end. Each argument is a string or a path.
macro_rules! zarrkit {
    ($($argument:expr),* $(,)?) => {
        $crate::support::Run::of($crate::support::command()$(.arg(&$argument))*)
    };
}
pub(crate) use zarrkit;

/// The binary, for a test that needs its pipes or its process.
pub(crate) fn command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_zarrkit"))
}

/// The folder of a conformance case, such as `v2/hierarchy/zarr2-nested`.
pub(crate) fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/stores").join(name)
}

/// The folder or zip file that is a conformance case's store. Tests must not change it.
pub(crate) fn store(name: &str) -> PathBuf {
    let places = ["store", "store.zip"].map(|store| case(name).join(store));
    places.into_iter().find(|path| path.exists()).unwrap_or_else(|| panic!("no case {name}"))
}

/// A finished run. It displays as all that a user would see, for `insta::assert_snapshot!`.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: i32,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let status = status.code().unwrap_or_else(|| panic!("{command:?} ended with {status}"));
        Self { status, stdout, stderr: String::from_utf8(stderr).unwrap() }
    }

    /// Checks that it succeeded, and gives its standard output.
    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.status, 0, "{self}");
        String::from_utf8(self.stdout).unwrap()
    }

    /// Checks that it failed with `status`, and gives its standard error.
    #[track_caller]
    pub(crate) fn failure(self, status: i32) -> String {
        assert_eq!(self.status, status, "{self}");
        self.stderr
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.stdout))?;
        if !self.stderr.is_empty() {
            write!(f, "[stderr]\n{}", self.stderr)?;
        }
        if self.status != 0 {
            write!(f, "[exit {}]", self.status)?;
        }
        Ok(())
    }
}

/// A store in a new folder, of these keys and values.
pub(crate) fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (key, value) in files {
        let path = folder.path().join(key);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, value).unwrap();
    }
    folder
}

/// An array in a new folder, made by `builder`, that holds `values`.
pub(crate) fn folder_holding(
    builder: zarrkit::ArrayBuilder,
    values: impl zarrkit::Writable,
) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    builder.create(folder.path()).unwrap().write(.., values).unwrap();
    folder
}
