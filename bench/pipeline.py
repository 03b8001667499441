"""Races zarr-python with zarrkit's pipeline against zarr-python with that of the `zarrs` package.

Run it through `cargo xtask bench python [ARRAY]..`. It prints the table of docs/python.md.
"""

import shutil
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import arrays
import numpy as np
import zarr

ROUNDS = 5
GOAL = 1.3
# zarrs is not strict, so what it lacks is done by zarr-python, as it is for its users.
PIPELINES: dict[str, dict[str, object]] = {
    "zarrkit": {"codec_pipeline.path": "zarrkit.CodecPipeline", "codec_pipeline.strict": True},
    "zarrs": {"codec_pipeline.path": "zarrs.ZarrsCodecPipeline"},
}
# zarrs raises an error for these. zarr-python's own pipeline stands in, and the row is left out of the means.
BEYOND_ZARRS = {"v2-fortran-big-endian"}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def check(found: arrays.Values, expected: arrays.Values, who: str) -> None:
    if found.dtype != expected.dtype or not np.array_equal(found, expected):
        sys.exit(f"{who} has the wrong values")


def race(store: Path, scratch: Path) -> tuple[dict[str, list[float]], float]:
    """Each pipeline's median seconds to read and to write, and the size of ours over that of theirs."""
    values = zarr.open_array(store, mode="r")[...]
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in PIPELINES}
    for turn in range(ROUNDS):
        for name in sorted(PIPELINES, reverse=turn % 2 == 1):
            shutil.rmtree(copy := scratch / name, ignore_errors=True)
            copy.mkdir()
            for document in {"zarr.json", ".zarray"} & {path.name for path in store.iterdir()}:
                shutil.copy(store / document, copy)
            with zarr.config.set({} if name == "zarrs" and store.stem in BEYOND_ZARRS else PIPELINES[name]):
                source, target = zarr.open_array(store, mode="r"), zarr.open_array(copy, mode="r+")
                reading, found = timed(partial(source.__getitem__, ...))
                if turn == 0:
                    check(found, values, f"{name}'s read of {store.stem}")
                del found
                seconds[name].append((reading, timed(partial(target.__setitem__, ..., values))[0]))
    for name in PIPELINES:
        check(zarr.open_array(scratch / name, mode="r")[...], values, f"{name}'s copy of {store.stem}")
    medians = {name: [statistics.median(job) for job in zip(*times, strict=True)] for name, times in seconds.items()}
    return medians, arrays.stored_bytes(scratch / "zarrkit") / arrays.stored_bytes(scratch / "zarrs")


def main(data: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    print("| Array | Read, ms | With `zarrs` | Ratio | Write, ms | With `zarrs` | Ratio | Size written, to theirs |")
    print("| --- |" + " ---: |" * 7)
    ratios: list[list[float]] = [[], []]
    for name in names or arrays.MAIN:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
            medians, size = race(arrays.store(data, name), Path(scratch))
        cells = [name]
        for ours, theirs, column in zip(medians["zarrkit"], medians["zarrs"], ratios, strict=True):
            if name in BEYOND_ZARRS:
                cells += [f"{ours * 1e3:.0f}", f"({theirs * 1e3:.0f})", ""]
            else:
                column.append(theirs / ours)
                cells += [f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.2f}"]
        print("|", " | ".join(cells), f"| {size:.2f} |", flush=True)
    reading, writing = map(statistics.geometric_mean, ratios)
    print(f"| Geometric mean | | | {reading:.2f} | | | {writing:.2f} | |")
    if min(reading, writing) < GOAL:
        sys.exit(f"a mean is below {GOAL}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
