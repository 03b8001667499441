"""Writes a small program that shows an implementation's wrong value, in that implementation's own language."""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path

import in_c
import in_javascript
import in_python
import in_rust
from reading import CONFORMANCE, RESULTS, CannotReproduce, Reading, load, reading_of, wrong_values

# By the name of its results: the end of a program's name, and what makes its text.
PEERS: dict[str, tuple[str, Callable[[Reading, str], str]]] = {
    "cpp-zarr": (".py", in_python.cpp_zarr),
    "gdal": (".py", in_python.gdal),
    "netcdf-c": (".c", in_c.netcdf),
    "tensorstore": (".py", in_python.tensorstore),
    "z5py": (".py", in_python.z5py),
    "zarr-js": (".mjs", in_javascript.zarr_js),
    "zarr-python-2": (".py", in_python.zarr_python_2),
    "zarr-python-3": (".py", in_python.zarr_python_3),
    "zarrita": (".mjs", in_javascript.zarrita),
    "zarrs": (".rs", in_rust.zarrs),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 conformance/reproduce", description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("names", nargs="*", metavar="case", help="by default, each that the peer reads wrongly")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="by default, target/reproductions/PEER")
    parser.add_argument("--results", type=Path, metavar="FILE", help="by default, the peer's kept results")
    parser.add_argument("--cases", type=Path, metavar="FOLDER", default=CONFORMANCE / "stores", help="their cases")
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = parse()
    suffix, text_of = PEERS[arguments.peer]
    out = arguments.out or CONFORMANCE.parent / "target/reproductions" / arguments.peer
    results = load(arguments.results or RESULTS / f"{arguments.peer}.json")
    if not isinstance(results, dict) or not isinstance(results.get("cases"), dict):
        raise CannotReproduce(f"{arguments.results} is not what the runner's --results writes for a reader")
    problems = []
    for name in arguments.names or wrong_values(results):
        path = out / (re.sub(r"[^\w.-]", "_", name.strip("/")) + suffix)
        try:
            text = text_of(reading_of(results, arguments.cases, name.strip("/")), path.name)
        except CannotReproduce as error:
            problems.append(f"{name}: {error}")
            continue
        out.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")
        print(path)
    if problems:
        raise CannotReproduce("\n       ".join(problems))


try:
    main()
except (CannotReproduce, OSError) as error:
    sys.exit(f"error: {error}")
