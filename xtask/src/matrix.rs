//! `cargo xtask conformance --matrix`: every implementation's results, and the page that shows them.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::conformance::{build, run_adapter};
use crate::environments::Environment;
use crate::peers::implementations;
use crate::shell::{EVERYTHING, Run, cargo, command, target};
use crate::{Result, run_steps, writers};

/// Measures the named implementations as readers, or else all as readers and writers. Then writes
/// the page.
pub(crate) fn measure(names: &[String]) -> Result {
    build()?;
    run_steps(&implementations(|_| true), names, |reader| {
        let results = format!("--results=conformance/results/{}.json", reader.name);
        run_adapter(&reader.adapter()?, &["--allow-failures", &results])
    })?;
    if names.is_empty() {
        writers::measure()?;
    }
    derive_readers_table()?;
    page().map(drop)
}

/// Writes the table behind `zarrkit validate --for`, through the test that holds it to the results.
fn derive_readers_table() -> Result {
    let test = ["--test", "facade", "validate::readers::the_table"];
    cargo("test").env("UPDATE_EXPECT", "1").args(EVERYTHING).args(test).run()
}

/// Writes the page from the kept results.
pub(crate) fn page() -> Result<PathBuf> {
    let page = target("matrix.html")?;
    Environment::Node.interpreter()?.arg("conformance/matrix/build.mjs").arg(&page).run()?;
    Ok(page)
}

/// Uses the page in a browser.
pub(crate) fn test() -> Result {
    let mut node = Environment::Node.interpreter()?;
    node.env("CHROMIUM", chromium()?).args(["conformance/matrix/tests/page.test.mjs"]).run()
}

/// The browser that `CHROMIUM` names, or one on the path. As root, Debian's is installed if need be.
fn chromium() -> Result<PathBuf> {
    let find = || {
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
        let names = ["chromium", "chromium-browser", "google-chrome"].into_iter();
        let mut places = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| places.find(|path| path.is_file()))
    };
    let is_root = || Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    if find().is_none() && is_root() && command("apt-get").arg("--version").works() {
        command("apt-get").args(["update", "-qq"]).run()?;
        let install = ["install", "-qq", "--no-install-recommends", "chromium", "fonts-liberation"];
        command("apt-get").env("DEBIAN_FRONTEND", "noninteractive").args(install).run()?;
    }
    find().ok_or("the matrix's test needs Chromium; install it, or name it in CHROMIUM".into())
}
