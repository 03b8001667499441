"""Races zarrkit against every other way to write an array from NumPy.

Run it through `cargo xtask bench write [ARRAY]..`. It prints the table of docs/python.md.
"""

import math
import os
import shutil
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import arrays
import numpy as np
import tensorstore as ts
import z5py
import zarr
import zarrkit

type Write = Callable[[arrays.Values], object]

ROUNDS = 5
GOAL = 1.5
# A peer that takes this many times as long as another gets no further rounds.
HOPELESS = 2


def with_zarrkit(path: Path) -> Write:
    return partial(zarrkit.open_array(path, mode="r+").__setitem__, ...)


def with_pipeline(name: str, path: Path) -> Write:
    with zarr.config.set({"codec_pipeline.path": name}):
        return partial(zarr.open_array(path, mode="r+").__setitem__, ...)


def with_tensorstore(path: Path) -> Write:
    spec = {"driver": "zarr3" if (path / "zarr.json").exists() else "zarr", "kvstore": f"file://{path}"}
    # The others do not wait for the disk either.
    store = ts.open(spec, context=ts.Context({"file_io_sync": False})).result()
    return lambda values: store.write(values, can_reference_source_data_indefinitely=True).result()


def with_z5py(path: Path) -> Write:
    dataset = z5py.File(str(path.parent), "r+")[path.name]
    dataset.n_threads = os.cpu_count()
    return partial(dataset.__setitem__, ...)


WRITERS: dict[str, Callable[[Path], Write]] = {
    "zarrkit": with_zarrkit,
    "zarr-python": partial(with_pipeline, "zarr.core.codec_pipeline.BatchedCodecPipeline"),
    "fused": partial(with_pipeline, "zarr.core.codec_pipeline.FusedCodecPipeline"),
    "zarrs": partial(with_pipeline, "zarrs.ZarrsCodecPipeline"),
    "tensorstore": with_tensorstore,
    "z5py": with_z5py,
}


def empty_like(source: Path, group: Path) -> Path:
    """An array with the same metadata and no chunks. z5py opens only those in a group."""
    shutil.rmtree(group, ignore_errors=True)
    is_v3 = (source / "zarr.json").exists()
    zarr.create_group(group, zarr_format=3 if is_v3 else 2)
    (path := group / "array").mkdir()
    shutil.copy(source / ("zarr.json" if is_v3 else ".zarray"), path)
    return path


def race(source: Path, scratch: Path) -> tuple[dict[str, float], dict[str, int]]:
    """The median seconds and the stored bytes of each writer that stores the right values."""
    values = zarr.open_array(source, mode="r")[...]
    seconds: dict[str, list[float]] = {name: [] for name in WRITERS}
    sizes: dict[str, int] = {}
    for turn in range(ROUNDS):
        best = min((min(times) for name, times in seconds.items() if times and name != "zarrkit"), default=math.inf)
        for name in sorted(seconds, reverse=turn % 2 == 1):
            if turn and name != "zarrkit" and min(seconds[name]) > HOPELESS * best:
                continue
            path = empty_like(source, scratch / "group.zarr")
            try:
                write, start = WRITERS[name](path), time.perf_counter()
                write(values)
                seconds[name].append(time.perf_counter() - start)
                if not turn and not np.array_equal(zarr.open_array(path, mode="r")[...], values):
                    raise ValueError("it stored other values")
            except Exception as error:
                if name == "zarrkit":
                    raise
                print(f"{name} cannot write {source.stem}: {str(error)[:80]}", file=sys.stderr)
                del seconds[name]
            sizes.setdefault(name, arrays.stored_bytes(path))
    return {name: statistics.median(times) for name, times in seconds.items()}, sizes


def main(data: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    print(f"| ms | {' | '.join(WRITERS)} | Lead | Size, to the fastest peer's |")
    print("| --- |" + " ---: |" * (len(WRITERS) + 2))
    leads = []
    for name in names or arrays.MAIN:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
            seconds, sizes = race(arrays.store(data, name), Path(scratch))
        rival = min(seconds.keys() - {"zarrkit"}, key=seconds.__getitem__)
        leads.append(seconds[rival] / seconds["zarrkit"])
        cells = " | ".join(f"{seconds[writer] * 1e3:.0f}" if writer in seconds else "" for writer in WRITERS)
        print(f"| {name} | {cells} | {leads[-1]:.2f} | {sizes['zarrkit'] / sizes[rival]:.2f} |", flush=True)
    mean = statistics.geometric_mean(leads)
    print(f"| Geometric mean |{' |' * len(WRITERS)} {mean:.2f} | |")
    if mean < GOAL:
        sys.exit(f"the mean is below {GOAL}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
