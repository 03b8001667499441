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
    let keep = |kind, name| {
        vec!["--allow-failures".into(), format!("--results={}", results(kind, name).display())]
    };
    let writers = implementations(|it| it.writes);
    run_steps(&writers, &[], |it| write(it, &written, keep("writers", it.name)))?;
    run_steps(&implementations(|_| true), &[], |it| read(it, &written, keep("read-back", it.name)))
}

/// The writers do as their kept results say. So does zarrkit on their stores, and every reader on
/// zarrkit's.
pub(crate) fn check() -> Result {
    let written = prepare("interop/written")?;
    let writers = implementations(|it| it.writes && it.is_quick_to_build());
    run_steps(&writers, &[], |it| write(it, &written, as_kept("writers", it.name, |_| true)?))?;
    run_steps(&implementations(Implementation::is_quick_to_build), &[], |reader| {
        let mut filters: Vec<_> = writers.iter().map(|(name, _)| format!("{name}/")).collect();
        filters.retain(|writer| reader.name == "zarrkit" || writer == "zarrkit/");
        let is_chosen = |case: &str| filters.iter().any(|writer| case.starts_with(writer));
        let options = as_kept("read-back", reader.name, is_chosen)?;
        read(reader, &written, [options, filters].concat())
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

fn write(writer: &Implementation, folder: &Path, mut options: Vec<String>) -> Result {
    let validate = format!("'{}' validate --strict --data --json", built("zarrkit")?.display());
    options.push(format!("--write={}", folder.join(writer.name).display()));
    options.push(format!("--validator={validate} {{store}}"));
    run_adapter(&writer.adapter()?, &options)
}

fn read(reader: &Implementation, folder: &Path, mut options: Vec<String>) -> Result {
    options.push(format!("--cases={}", folder.display()));
    run_adapter(&reader.adapter()?, &options)
}

fn results(kind: &str, name: &str) -> PathBuf {
    source(&format!("conformance/results/{kind}/{name}.json"))
}

/// The runner's options that hold a run to the kept results, which have a line for each case.
fn as_kept(kind: &str, name: &str, is_chosen: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let kept = fs::read_to_string(results(kind, name))?;
    let cases = kept.lines().filter_map(|line| line.strip_prefix('"')?.split_once('"'));
    let is_judged = |result: &str| !result.contains(r#""outcome": "unsupported""#);
    let is_pass =
        |it: &str| it.contains(r#""outcome": "passed""#) || it.contains(r#""valid": true"#);
    let (passed, failed): (Vec<_>, Vec<_>) = cases
        .filter(|(case, result)| is_chosen(case) && is_judged(result))
        .partition(|(_, result)| is_pass(result));
    let known = target("interop/known-failures.txt")?;
    fs::create_dir_all(target("interop")?)?;
    fs::write(&known, failed.iter().map(|(case, _)| *case).collect::<Vec<_>>().join("\n"))?;
    Ok(vec![format!("--minimum={}", passed.len()), format!("--known-failures={}", known.display())])
}
