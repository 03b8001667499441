//! `cargo xtask valgrind`: the tests that reach the modules with `unsafe`, under Memcheck.

use std::process::{Command, Stdio};

use crate::shell::{EVERYTHING, Run, cargo, command, source};
use crate::{Result, run_steps};

/// A test program, and the starts of the names of its tests to run.
type Part = (&'static str, &'static [&'static str]);

const PARTS: &[(&str, Part)] = &[
    ("copies", ("--lib", &["copy::", "window::"])),
    ("kernels", ("--lib", &["compress::", "filter::math::", "memory::"])),
    ("compressors", ("--test=compress", &["streams::", "blosc::every_layout", "blosc::a_header"])),
    ("elements", ("--test=facade", &["elements::", "records::"])),
    ("files", ("--test=stores", &["file::"])),
];

const VALGRIND: [&str; 6] = [
    "valgrind",
    "--quiet",
    "--error-exitcode=1",
    "--leak-check=full",
    "--show-leak-kinds=definite",
    "--errors-for-leak-kinds=definite",
];

pub(crate) fn run(names: &[String]) -> Result {
    if !command("valgrind").arg("--version").works() {
        return Err("valgrind is not installed (Debian: valgrind)".into());
    }
    let suppressions = format!("--suppressions={}", source("xtask/valgrind.supp").display());
    let runner =
        format!("target.'cfg(all())'.runner={:?}", [&VALGRIND[..], &[&suppressions]].concat());
    run_steps(PARTS, names, |&(program, filters)| {
        // A filter that matched nothing would pass.
        let listing = test(program).args(["--", "--list"]).stderr(Stdio::inherit()).output()?;
        let listing = String::from_utf8_lossy(&listing.stdout);
        let is_used = |filter: &&&str| listing.lines().any(|name| name.starts_with(**filter));
        if let Some(filter) = filters.iter().find(|filter| !is_used(filter)) {
            return Err(format!("no test's name starts with {filter}").into());
        }
        test(program).args(["--config", &runner, "--"]).args(filters).run()
    })
}

fn test(program: &str) -> Command {
    let mut test = cargo("test");
    test.args(EVERYTHING).args([program, "--quiet"]);
    // Everything takes some forty times as long.
    test.env("PROPTEST_CASES", "200");
    test
}
