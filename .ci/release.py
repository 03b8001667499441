"""Builds the files of a release for this machine, and tries each as someone without Rust would.

It needs Python 3.11 or later, Rust, and a C compiler. The release workflow runs it on each platform.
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

ROOT = Path(__file__).resolve().parents[1]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
DIST = TARGET / "dist"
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


def run(*words: str | Path, cwd: Path = ROOT, path: str | Path | None = None, **variables: str) -> None:
    """With a `path`, no other folder is searched for programs."""
    print("+", *words, flush=True)
    subprocess.run(words, cwd=cwd, env=os.environ | variables | ({"PATH": str(path)} if path else {}), check=True)


def environment(folder: Path) -> Path:
    """Makes a virtual environment, and gives the folder of its programs."""
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    return folder / ("Scripts" if os.name == "nt" else "bin")


def install(programs: Path, *what: str | Path) -> None:
    run(programs / f"python{EXE}", "-m", "pip", "install", "--quiet", "--only-binary=:all:", *what, path=programs)


def maturin(scratch: Path, *arguments: str) -> Path:
    """Gives the one file that it builds."""
    programs = environment(scratch / "builder")
    install(programs, f"--constraint={PINS}", "maturin[patchelf]" if sys.platform == "linux" else "maturin")
    search = os.pathsep.join([str(programs), os.environ["PATH"]])
    run(programs / f"maturin{EXE}", *arguments, "--out", scratch / "built", cwd=ROOT / "python", path=search)
    [built] = (scratch / "built").iterdir()
    return Path(shutil.copy(built, DIST))


def try_tool(tool: Path, scratch: Path) -> None:
    run(tool, "copy", STORE, "b.zarr", "--zarr-format=3", "--compressor=blosc", cwd=scratch, path=tool.parent)
    run(tool, "validate", "b.zarr", "--data", "--strict", cwd=scratch, path=tool.parent)
    run(tool, "diff", STORE, "b.zarr", cwd=scratch, path=tool.parent)


def try_package(programs: Path, scratch: Path) -> None:
    run(programs / f"python{EXE}", "-c", JOB, cwd=scratch, path=programs)
    try_tool(programs / f"zarrkit{EXE}", scratch)


def wheel(scratch: Path, profile: str) -> None:
    built = maturin(scratch, "build", "--locked", f"--profile={profile}", "--strip")
    programs = environment(scratch / "user")
    # ml_dtypes has no wheel for musl.
    install(programs, *(["--no-deps", "numpy"] if IS_MUSL else []), built)
    try_package(programs, scratch)


def source(scratch: Path, profile: str) -> None:
    built = maturin(scratch, "sdist")
    programs = environment(scratch / "user")
    settings = f"--config-settings=build-args=--profile={profile}"
    # The archive's files are dated long ago, so Cargo would take any earlier build for theirs.
    fresh = str(scratch / "target")
    run(programs / f"python{EXE}", "-m", "pip", "install", "--quiet", settings, built, CARGO_TARGET_DIR=fresh)
    try_package(programs, scratch)


def tool(scratch: Path, profile: str) -> None:
    run("cargo", "build", "--locked", "--package=zarrkit-cli", f"--profile={profile}")
    built = TARGET / ("debug" if profile == "dev" else profile) / f"zarrkit{EXE}"
    version = subprocess.check_output([built, "--version"], text=True).split()[1]
    host = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
    folder = scratch / f"zarrkit-{version}-{host}"
    folder.mkdir()
    for file in (built, ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT"):
        shutil.copy(file, folder)
    archive = shutil.make_archive(str(DIST / folder.name), "zip" if EXE else "gztar", scratch, folder.name)
    shutil.unpack_archive(archive, scratch / "unpacked")
    try_tool(scratch / "unpacked" / folder.name / built.name, scratch)


def main() -> None:
    products = {product.__name__: product for product in (wheel, source, tool)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("products", nargs="+", choices=products)
    parser.add_argument("--profile", default="release", help="Cargo's profile")
    arguments = parser.parse_args()
    DIST.mkdir(parents=True, exist_ok=True)
    for name in arguments.products:
        with tempfile.TemporaryDirectory() as scratch:
            products[name](Path(scratch), arguments.profile)


if __name__ == "__main__":
    main()
