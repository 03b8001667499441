"""Makes the runner's npm packages from its wheels: one for each platform, and the one that chooses among them."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]["version"]
MANIFEST = json.loads((HERE / "package.json").read_text("utf-8")) | {"version": VERSION}

# Node's names, and how a wheel's platform tag spells them.
SYSTEMS = {"darwin": "macosx", "linux": "linux", "win32": "win_"}
PROCESSORS = {"arm64": "(aarch64|arm64)", "x64": "(amd64|x86_64)"}


def package_name(system: str, processor: str) -> str:
    return f"@zarr-conformance/{system}-{processor}"


def platform_of(wheel: Path) -> tuple[str, str]:
    for system, system_tag in SYSTEMS.items():
        for processor, processor_tag in PROCESSORS.items():
            if re.fullmatch(rf"zarr_conformance-.*{system_tag}.*{processor_tag}\.whl", wheel.name):
                return system, processor
    sys.exit(f"error: {wheel} is not a wheel of the runner for a platform that the npm package has")


def is_static(wheel: Path) -> bool:
    """Rust links musl into the program, which then runs on any Linux."""
    return "musllinux" in wheel.name


def pack(manifest: dict[str, Any], files: list[Path], out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for file in [*files, *ROOT.glob("LICENSE-*")]:
            shutil.copy(file, folder)
        Path(folder, "package.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        # On Windows it is `npm.cmd`.
        npm = shutil.which("npm") or sys.exit("error: npm is not on the path")
        subprocess.run([npm, "pack", "--loglevel=warn", "--pack-destination", out], cwd=folder, check=True)


def pack_program(wheel: Path, out: Path) -> None:
    system, processor = platform_of(wheel)
    manifest = {
        "name": package_name(system, processor),
        "version": VERSION,
        "description": f"The program of zarr-conformance for {system} on {processor}",
        "license": MANIFEST["license"],
        "os": [system],
        "cpu": [processor],
        "preferUnplugged": True,  # Yarn would keep the package zipped.
    }
    if system == "linux" and not is_static(wheel):
        manifest["libc"] = ["glibc"]
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
        [name] = [name for name in archive.namelist() if ".data/scripts/" in name]
        program = Path(archive.extract(name, folder))
        program.chmod(0o755)
        pack(manifest, [program], out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the packages")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    # Of two wheels for one platform, the static one comes last and is kept.
    for wheel in {platform_of(wheel): wheel for wheel in sorted(arguments.wheels, key=is_static)}.values():
        pack_program(wheel, out)
    programs = {package_name(system, processor): VERSION for system in SYSTEMS for processor in PROCESSORS}
    pack(MANIFEST | {"optionalDependencies": programs}, [HERE / "launch.mjs", HERE / "README.md"], out)


if __name__ == "__main__":
    main()
