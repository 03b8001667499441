#!/usr/bin/env node
// Starts the runner from this platform's package, which is the one optional dependency that npm installs.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const require = createRequire(import.meta.url);

/** @type {(message: string) => never} */
function fail(message) {
  console.error(`error: ${message}`);
  // The runner's own status when nothing could be judged.
  process.exit(2);
}

function program() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `@zarr-conformance/${platform}`;
  const known = Object.keys(require("zarr-conformance/package.json").optionalDependencies);
  if (!known.includes(name)) {
    const platforms = known.map((other) => other.split("/")[1]).join(", ");
    fail(`zarr-conformance is built for ${platforms}, and not for ${platform}. Build it from source, with Cargo`);
  }
  try {
    return require.resolve(`${name}/zarr-conformance${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    fail(`${name} is not installed. Install it, or install zarr-conformance with its optional dependencies`);
  }
}

const path = program();
const runner = spawn(path, process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) {
  process.on(signal, () => runner.kill(signal));
}
runner.on("error", (error) => fail(`cannot start ${path}: ${error.message}`));
runner.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
