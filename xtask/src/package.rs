//! `cargo xtask package`: the crates as they would be published, and the commands as users install them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, process};

use crate::Result;
use crate::shell::{Run, cargo, command, remove, source, target};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run(arguments: &[String]) -> Result {
    let mut package = cargo("package");
    package.args(["--workspace", "--locked", "--allow-dirty"]);
    match arguments {
        [flag] if flag == "--quick" => package.args(["--no-verify", "--quiet"]).run(),
        [] => {
            // This builds each package by itself, and so each of compatibility/programs as a user would.
            package.run()?;
            let outside = env::temp_dir().join(format!("zarrkit-package-{}", process::id()));
            fs::create_dir(&outside)?;
            let installed = install_both_ways(&outside);
            remove(&outside).and(installed)
        }
        _ => Err("package takes only --quick".into()),
    }
}

fn install_both_ways(outside: &Path) -> Result {
    let patches = unpack(outside)?;
    for name in ["zarr-conformance", "zarrkit-cli"] {
        let folder = outside.join(format!("{name}-{VERSION}"));
        // The package's lock file looks for our other crates in the registry, where they are not yet.
        cargo("update")
            .args(["--workspace", "--config"])
            .arg(&patches)
            .current_dir(&folder)
            .run()?;
        install(outside, "packages")?
            .arg("--config")
            .arg(&patches)
            .arg("--path")
            .arg(folder)
            .run()?;
    }
    let repository = format!("file://{}", source("").display());
    install(outside, "git")?.args(["--git", &repository, "zarrkit-cli"]).run()?;

    let mut runner = command(outside.join("packages/bin/zarr-conformance"));
    runner.args(["--unpack-cases", "cases"]).current_dir(outside).run()?;
    ["packages", "git"].into_iter().try_for_each(|root| try_out(outside, root))
}

/// Unpacks the released crates, and gives a configuration for Cargo that uses them.
fn unpack(outside: &Path) -> Result<PathBuf> {
    let mut patches = String::from("[patch.crates-io]\n");
    let crates = fs::read_dir(source("crates"))?.map(|folder| Ok(folder?.file_name()));
    for name in crates.collect::<Result<Vec<_>>>()?.into_iter().chain(["zarr-conformance".into()]) {
        let folder = format!("{}-{VERSION}", name.display());
        let package = target("package")?.join(format!("{folder}.crate"));
        command("tar").arg("-xzf").arg(package).current_dir(outside).run()?;
        patches += &format!("{}.path = {:?}\n", name.display(), outside.join(folder));
    }
    let file = outside.join("patches.toml");
    fs::write(&file, patches)?;
    Ok(file)
}

fn install(outside: &Path, root: &str) -> Result<Command> {
    let mut install = cargo("install");
    install.args(["--locked", "--debug", "--root", root, "--target-dir"]).arg(target("")?);
    install.current_dir(outside);
    Ok(install)
}

/// Has an installed `zarrkit` convert one of the runner's cases, and check the result.
fn try_out(outside: &Path, root: &str) -> Result {
    let (store, copy) = ("cases/v2/consolidated/zarr2-nested/store", format!("{root}.zip"));
    let runs: [&[&str]; 4] = [
        &["copy", store, &copy, "--zarr-format=3", "--compressor=blosc"],
        &["validate", &copy, "--data", "--strict"],
        &["diff", store, &copy],
        &["tree", &copy],
    ];
    let tool = outside.join(root).join("bin/zarrkit");
    runs.into_iter().try_for_each(|words| command(&tool).args(words).current_dir(outside).run())
}
