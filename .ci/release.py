"""Builds the files of a release for this machine, and tries each as someone without Rust would.

It needs Python 3.11 or later with pip, Rust, a C compiler, and for `npm` Node. The release workflow runs it on each
platform.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
PACKAGE = ROOT / "python"
RUNNER = ROOT / "conformance/runner"
PINS = ROOT / "conformance/peers/package.txt"
EXE = ".exe" if os.name == "nt" else ""
IS_MUSL = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")

STORE = ROOT / "conformance/stores/v2/consolidated/zarr2-nested/store"
JOB = """
import numpy as np, zarrkit
values = np.arange(4096, dtype="f4").reshape(64, 64)
array = zarrkit.create("a.zarr", data=values, chunks=(8, 8), shards=(32, 32))
array.append(values)
zarrkit.copy("a.zarr", "a.zip", select=np.s_[64:], chunks=(16, 16), compressor="blosc:lz4")
assert (zarrkit.open("a.zip")[...] == values).all()
assert zarrkit.validate("a.zip", data=True)
assert zarrkit.stats("a.zarr")[""].mean == 2047.5
"""
# It reads nothing, which is the right answer for an invalid store.
ADAPTER = """
import json, sys
for line in sys.stdin:
    status = "ok" if json.loads(line)["op"] == "hello" else "rejected"
    print(json.dumps({"status": status, "name": "none", "version": "0", "message": "no"}), flush=True)
"""


class Job(NamedTuple):
    """The making of one product."""

    profile: str
    scratch: Path
    out: Path


def run(*words: str | Path, cwd: Path = ROOT, path: str | Path | None = None, **variables: str) -> None:
    """With a `path`, no other folder is searched for programs."""
    print("+", *words, flush=True)
    subprocess.run(words, cwd=cwd, env=os.environ | variables | ({"PATH": str(path)} if path else {}), check=True)


def environment(folder: Path) -> Path:
    """Makes a virtual environment, and gives the folder of its programs."""
    venv.create(folder, symlinks=os.name != "nt")
    return folder / ("Scripts" if os.name == "nt" else "bin")


def pip_install(programs: Path) -> list[str | Path]:
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    return [*pip, "--python", programs / f"python{EXE}", "install", "--quiet"]


def install(programs: Path, *what: str | Path) -> None:
    run(*pip_install(programs), "--only-binary=:all:", *what, path=programs)


def maturin(project: Path, job: Job, *arguments: str) -> Path:
    """Gives the one file that it builds."""
    programs = environment(job.scratch / "builder")
    install(programs, f"--constraint={PINS}", "maturin[patchelf]" if sys.platform == "linux" else "maturin")
    search = os.pathsep.join([str(programs), os.environ["PATH"]])
    out = job.scratch / "built"
    run(programs / f"maturin{EXE}", *arguments, "--out", out, cwd=project, path=search, CARGO_TARGET_DIR=str(TARGET))
    [built] = out.iterdir()
    return shutil.copyfile(built, job.out / built.name)


def build_wheel(project: Path, job: Job) -> Path:
    # PyPA's images name their tag. Without it, a wheel that needs a newer C library would just get a later one.
    tag = [f"--compatibility={policy}"] if (policy := os.environ.get("AUDITWHEEL_POLICY")) else []
    return maturin(project, job, "build", "--locked", f"--profile={job.profile}", "--strip", *tag)


def install_source(project: Path, job: Job) -> Path:
    """Builds a source distribution, and gives the programs of a new environment where pip has built that."""
    built = maturin(project, job, "sdist")
    programs = environment(job.scratch / "user")
    # The archive's files are dated long ago, so Cargo would take any earlier build for theirs.
    fresh = str(job.scratch / "target")
    settings = f"--config-settings=build-args=--profile={job.profile}"
    run(*pip_install(programs), settings, built, CARGO_TARGET_DIR=fresh)
    return programs


def try_tool(tool: Path, scratch: Path) -> None:
    run(tool, "copy", STORE, "b.zarr", "--zarr-format=3", "--compressor=blosc", cwd=scratch, path=tool.parent)
    run(tool, "validate", "b.zarr", "--data", "--strict", cwd=scratch, path=tool.parent)
    run(tool, "diff", STORE, "b.zarr", cwd=scratch, path=tool.parent)


def try_package(programs: Path, scratch: Path) -> None:
    run(programs / f"python{EXE}", "-c", JOB, cwd=scratch, path=programs)
    try_tool(programs / f"zarrkit{EXE}", scratch)


def try_runner(scratch: Path, *command: str | Path, path: Path | None = None) -> None:
    adapter = scratch / "adapter.py"
    adapter.write_text(ADAPTER)
    # A v2 store is hidden files, which packaging is apt to leave out.
    run(*command, "--unpack-cases", "cases", cwd=scratch, path=path)
    if differing := files(scratch / "cases").items() ^ files(ROOT / "conformance/stores").items():
        sys.exit(f"error: the runner's cases differ from the checkout's, as in {min(differing)[0]}")
    run(*command, "v2/invalid", "--minimum=30", "--", sys.executable, adapter, cwd=scratch, path=path)


def files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wheel(job: Job) -> None:
    built = build_wheel(PACKAGE, job)
    programs = environment(job.scratch / "user")
    # ml_dtypes has no wheel for musl.
    install(programs, *(["--no-deps", "numpy"] if IS_MUSL else []), built)
    try_package(programs, job.scratch)


def source(job: Job) -> None:
    try_package(install_source(PACKAGE, job), job.scratch)


def tool(job: Job) -> None:
    run("cargo", "build", "--locked", "--package=zarrkit-cli", f"--profile={job.profile}")
    built = TARGET / ("debug" if job.profile == "dev" else job.profile) / f"zarrkit{EXE}"
    version = subprocess.check_output([built, "--version"], text=True).split()[1]
    host = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
    folder = job.scratch / f"zarrkit-{version}-{host}"
    folder.mkdir()
    for file in (built, ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT"):
        shutil.copy(file, folder)
    archive = shutil.make_archive(str(job.out / folder.name), "zip" if EXE else "gztar", job.scratch, folder.name)
    shutil.unpack_archive(archive, job.scratch / "unpacked")
    try_tool(job.scratch / "unpacked" / folder.name / built.name, job.scratch)


def runner(job: Job) -> None:
    built = build_wheel(RUNNER, job)
    programs = environment(job.scratch / "user")
    install(programs, "--no-index", built)
    try_runner(job.scratch, programs / f"zarr-conformance{EXE}", path=programs)


def runner_source(job: Job) -> None:
    programs = install_source(RUNNER, job)
    try_runner(job.scratch, programs / f"zarr-conformance{EXE}", path=programs)


def npm(job: Job) -> None:
    """Packs the programs of the runner's wheels that are there, which may come from other machines."""
    wheels = list(job.out.glob("zarr_conformance-*.whl"))
    if not wheels:
        sys.exit(f"error: {job.out} has no wheel of the runner; build `runner` first")
    run(sys.executable, ROOT / "conformance/npm/pack.py", *wheels, "--out", job.out)
    here = subprocess.check_output(["node", "--print", "process.platform + '-' + process.arch"], text=True).strip()
    packages = [*job.out.glob("zarr-conformance-[0-9]*.tgz"), *job.out.glob(f"zarr-conformance-{here}-*.tgz")]
    (job.scratch / "package.json").write_text("{}")
    program = shutil.which("npm") or "npm"
    run(program, "install", "--offline", "--no-audit", "--no-fund", *packages, cwd=job.scratch)
    try_runner(job.scratch, program, "exec", "--offline", "--no", "--", "zarr-conformance")


def main() -> None:
    everything = (wheel, source, tool, runner, runner_source, npm)
    products = {product.__name__.replace("_", "-"): product for product in everything}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("products", nargs="+", choices=products)
    parser.add_argument("--profile", default="release", help="Cargo's profile")
    parser.add_argument("--out", type=Path, default=TARGET / "dist", help="the folder for the files")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.products:
        # Windows may still hold a program that has just ended.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            products[name](Job(arguments.profile, Path(scratch), arguments.out.resolve()))


if __name__ == "__main__":
    main()
