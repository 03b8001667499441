//! `cargo xtask wasm`: the program in `conformance/wasm`, built for WebAssembly and run under Node.

use std::env;

use crate::Result;
use crate::environments::from_conda;
use crate::shell::{Run, command, target};

const PROGRAM: &str = "zarrkit-wasm-check";
const TARGET: &str = "wasm32-unknown-unknown";
/// The program needs only gzip. The other codecs in pure Rust must build too.
const FEATURES: &str = "zarr-array/bz2,zarr-array/pcodec,zarr-array/zfp,zarr-array/zlib";

/// The module is given no imports, so it cannot reach a clock or a thread of its host.
const RUNNER: &str = r#"
const bytes = require("node:fs").readFileSync(process.argv[1]);
const failed = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.main(0, 0);
console.log(failed ? `step ${failed} failed` : "read, validated and wrote");
process.exit(failed);
"#;

pub(crate) fn run(arguments: &[String]) -> Result {
    if !arguments.is_empty() {
        return Err("wasm takes no arguments".into());
    }
    let (tools, build) = (from_conda("wasm")?.join("bin"), target("wasm/build")?);
    let path = env::var_os("PATH").unwrap_or_default();
    command(tools.join("cargo"))
        .args(["build", "--package", PROGRAM, "--features", FEATURES, "--target", TARGET])
        .arg("--target-dir")
        .arg(&build)
        .env("RUSTC", tools.join("rustc"))
        // That compiler links build scripts with the C compiler beside it.
        .env("PATH", env::join_paths([tools].into_iter().chain(env::split_paths(&path)))?)
        .run()?;
    let module = build.join(format!("{TARGET}/debug/{PROGRAM}.wasm"));
    command("node").args(["--eval", RUNNER]).arg(module).run()
}
