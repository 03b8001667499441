//! What one implementation writes from the plain descriptions, and what the others read of it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::conformance::{build, run_adapter};
use crate::peers::{Implementation, implementations};
use crate::shell::{build_programs, built, remove, source, target};
use crate::{Result, run_steps};

/// Measures every writer, and every reader on all that they wrote.
pub(crate) fn measure() -> Result {
    let written = prepare("written")?;
    let keep = |kind, name| format!("--results={}", results(kind, name).display());
    let everyone = implementations(|_| true);
    run_steps(&everyone, &[], |it| write(it, &written, || Ok(keep("writers", it.name))))?;
    run_steps(&everyone, &[], |it| read(it, &written, &[keep("read-back", it.name)]))
}

/// The writers do no worse than their kept results say. Nor does zarrkit on their stores, or any
/// reader on zarrkit's.
pub(crate) fn check() -> Result {
    let written = prepare("interop/written")?;
    let everyone = implementations(Implementation::is_quick_to_build);
    run_steps(&everyone, &[], |it| {
        write(it, &written, || minimum("writers", it.name, |line| line.contains("\"valid\": true")))
    })?;
    run_steps(&everyone, &[], |reader| {
        let mut options: Vec<_> = everyone.iter().map(|(name, _)| format!("{name}/")).collect();
        options.retain(|writer| reader.name == "zarrkit" || writer == "zarrkit/");
        let was_read = |line: &str| {
            line.contains("\"outcome\": \"passed\"")
                && options.iter().any(|writer| line.starts_with(&format!("\"{writer}")))
        };
        options.push(minimum("read-back", reader.name, was_read)?);
        read(reader, &written, &options)
    })
}

/// Builds the runner and the validator, and gives an empty place for the writers' folders.
fn prepare(folder: &str) -> Result<PathBuf> {
    build()?;
    build_programs(&["zarrkit"])?;
    let written = target(folder)?;
    remove(&written)?;
    Ok(written)
}

fn write(writer: &Implementation, folder: &Path, goal: impl Fn() -> Result<String>) -> Result {
    if !writer.writes {
        return Ok(());
    }
    let validate = format!("'{}' validate --strict --data --json", built("zarrkit")?.display());
    let options = [
        format!("--write={}", folder.join(writer.name).display()),
        format!("--validator={validate} {{store}}"),
        "--allow-failures".into(),
        goal()?,
    ];
    run_adapter(&writer.adapter()?, &options)
}

fn read(reader: &Implementation, folder: &Path, options: &[String]) -> Result {
    let cases = [format!("--cases={}", folder.display()), "--allow-failures".into()];
    run_adapter(&reader.adapter()?, &[&cases, options].concat())
}

fn results(kind: &str, name: &str) -> PathBuf {
    source(&format!("conformance/results/{kind}/{name}.json"))
}

/// The runner's option that asks for as many passes as the kept results have, one to a line.
fn minimum(kind: &str, name: &str, is_pass: impl Fn(&str) -> bool) -> Result<String> {
    let kept = fs::read_to_string(results(kind, name))?;
    Ok(format!("--minimum={}", kept.lines().filter(|line| is_pass(line)).count()))
}
