"""The action's one step: installs the runner apart from the job's own packages, and runs it."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

# Taken out of the environment, which the adapter inherits.
TOKEN = os.environ.pop("ACTION_TOKEN", "")


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def words(name: str) -> list[str]:
    try:
        return shlex.split(given(name))
    except ValueError as error:
        sys.exit(f"error: the input `{name}` cannot be split into words: {error}")


def runner_arguments() -> list[str]:
    adapter = words("adapter") or sys.exit("error: the input `adapter` is required")
    files = [f"--{name}={given(name)}" for name in ("known-failures", "junit") if given(name)]
    return [*files, *words("arguments"), "--", *adapter]


def default_package(scratch: Path) -> str:
    """The wheels of the action's release, or else its source."""
    ref = os.environ.get("ACTION_REF", "")
    if not re.match(r"v\d+\.\d+\.\d+", ref):
        return str(Path(__file__).resolve().parents[1] / "runner")
    wheels = str(scratch / "wheels")
    download = ["gh", "release", "download", ref, "--pattern=zarr_conformance-*.whl", "--dir", wheels]
    variables = {"GH_REPO": os.environ["ACTION_REPOSITORY"], "GH_TOKEN": TOKEN}
    subprocess.run(download, env=os.environ | variables, check=True)
    return wheels


def install(scratch: Path) -> Path:
    package = given("package") or default_package(scratch)
    is_wheels = any(Path(package).glob("*.whl"))
    what = ["--no-index", f"--find-links={package}", "zarr-conformance"] if is_wheels else ["--", package]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--target", str(scratch / "runner"), *what], check=True)
    name = "zarr-conformance.exe" if os.name == "nt" else "zarr-conformance"
    return next(scratch.glob(f"runner/*/{name}"), None) or sys.exit(f"error: {package} does not have {name}")


def main() -> int:
    arguments = runner_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            runner = install(Path(scratch))
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"error: cannot install the runner: {error}")
        return subprocess.call([runner, *arguments])


if __name__ == "__main__":
    sys.exit(main())
