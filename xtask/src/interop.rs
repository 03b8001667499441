//! `cargo xtask interop`: checks that need other implementations, live.

use std::fs;

use crate::conformance::{build, run_adapter, run_zarrkit};
use crate::environments::ZARR3;
use crate::peers::PEERS;
use crate::shell::{remove, source, target};
use crate::{Result, run_steps};

type Step = fn() -> Result;

/// Add a step here. An [`Environment`](crate::environments::Environment) gives it an interpreter.
const STEPS: &[(&str, Step)] = &[("rewrites", rewrites), ("protocol", protocol)];

pub(crate) fn run(names: &[String]) -> Result {
    build()?;
    run_steps(STEPS, names, |step| step())
}

/// zarrkit writes every readable case again. A peer that reads the original must read that too.
fn rewrites() -> Result {
    let folder = target("interop/rewrites")?;
    remove(&folder)?;
    let stores = folder.to_str().ok_or("the target folder's name is not Unicode")?;
    let written = run_zarrkit(&["--keep-rewrites", stores]);
    let read = run_steps(PEERS, &[], |peer| {
        let mut arguments =
            vec![format!("--read-rewrites={stores}"), format!("--minimum={}", peer.minimum)];
        let known = peer.script().with_file_name("known-rewrite-failures.txt");
        arguments.extend(known.exists().then(|| format!("--known-failures={}", known.display())));
        run_adapter(&peer.adapter()?, &arguments)
    });
    written.and(read)
}

/// The adapter that is printed in PROTOCOL.md works.
fn protocol() -> Result {
    let manual = fs::read_to_string(source("conformance/PROTOCOL.md"))?;
    let example = manual.split("```").find_map(|block| block.strip_prefix("python"));
    let mut adapter = ZARR3.interpreter()?;
    fs::create_dir_all(target("interop")?)?;
    let script = target("interop/adapter.py")?;
    fs::write(&script, example.ok_or("PROTOCOL.md has no Python example")?)?;
    run_adapter(adapter.arg(script), &["v3/types/zarr3-", "v3/objects/zarr3-", "--minimum", "1"])
}
