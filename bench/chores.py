"""Times zarrkit's chores beside the Python that people use for them, with the peak memory of each.

Usage: chores.py ZARRKIT [CHORE..] [--mib 2048] [--folder DIR]
It needs the packages in conformance/peers/{zarr3,xarray,dask,ome}.txt, Linux, and three times the size on disk.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.processes import Run, measure, python
from harness.tables import print_heading, print_row

# Each runs in a process of its own: a child's peak memory starts from that of its parent.
MAKE_CLIMATE = """
import sys, numpy as np, zarr
steps, side = max(1, int(sys.argv[2]) // 4), 1024
root = zarr.open_group(sys.argv[1], mode="w")
for name, length in {"time": steps, "lat": side, "lon": side}.items():
    root.create_array(name, data=np.arange(length, dtype="f8"), dimension_names=[name])
array = root.create_array(
    "t", shape=(steps, side, side), chunks=(1, side, side), dtype="f4", fill_value=np.nan,
    dimension_names=["time", "lat", "lon"],
)
field = 280 + 20 * np.outer(np.sin(np.linspace(0, 3, side)), np.cos(np.linspace(0, 6, side))).astype("f4")
field[field < 264] = np.nan
random = np.random.default_rng(0)
noise = np.round((field + random.standard_normal((min(steps, 8), side, side), "f4")) * 16) / 16
for start in range(0, steps, 8):
    array[start : start + 8] = noise[: steps - start] + start / 16
zarr.consolidate_metadata(sys.argv[1])
"""
XARRAY_STATS = """
import json, sys, dask, xarray as xr
t = xr.open_zarr(sys.argv[1]).t
figures = dask.compute(t.count(), t.min(), t.max(), t.mean())
print(json.dumps(dict(zip(["count", "min", "max", "mean"], map(float, figures)))))
"""
MAKE_IMAGE = """
import sys, numpy as np, zarr
shape = (max(8, int(sys.argv[2]) // 8), 2048, 2048)
level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1.0] * 3}]}
image = {"axes": [{"name": name, "type": "space"} for name in "zyx"], "datasets": [level]}
root = zarr.create_group(sys.argv[1], attributes={"ome": {"version": "0.5", "multiscales": [image]}})
array = root.create_array("0", shape=shape, chunks=(64, 128, 128), dtype="u2", dimension_names=list("zyx"))
wave = np.sin(np.linspace(0, 40, 2048)) ** 2
planes = (1000 * np.outer(wave, wave)).astype("u2") + np.random.default_rng(0).integers(0, 32, (64, 2048, 2048), "u2")
for start in range(0, shape[0], 64):
    array[start : start + 64] = planes[: shape[0] - start] + start
"""
# It too takes means, and adds the levels in place.
NGFF_ZARR_PYRAMID = """
import sys, ngff_zarr as nz
image = nz.from_ngff_zarr(sys.argv[1]).images[0]
levels = nz.to_multiscales(image, [2, 4, 8], nz.Methods.DASK_BIN_SHRINK, chunks=(64, 128, 128), cache=False)
levels.metadata.datasets[0].path = "0"
nz.to_ngff_zarr(sys.argv[1], levels, version="0.5", overwrite=False, start_level=1)
"""
COMPARE_LEVELS = """
import sys, ngff_zarr as nz
ours, theirs = (nz.from_ngff_zarr(path).images[-1] for path in sys.argv[1:])
assert (ours.scale, ours.translation) == (theirs.scale, theirs.translation)
assert abs(ours.data.astype("i4") - theirs.data).max().compute() <= 3
"""
XARRAY_SELECT = """
import sys, xarray as xr
cuts = {name: slice(*map(int, cut.split(":"))) for name, cut in (it.split("=") for it in sys.argv[3].split(","))}
part = xr.open_zarr(sys.argv[1]).isel(cuts)
del part.t.encoding["chunks"]
part.to_zarr(sys.argv[2])
"""


@dataclass
class Bench:
    zarrkit: str
    folder: Path
    mib: int

    def climate(self) -> Path:
        """A dataset of float32 time steps of 4 MiB each, in zstd, in which some cells are NaN."""
        store = self.folder / "climate.zarr"
        if not store.exists():
            subprocess.run(python(MAKE_CLIMATE, store, self.mib), check=True)
        return store

    def race(self, chore: str, arguments: list[object], peer: str, command: list[str]) -> tuple[Run, Run]:
        """Runs zarrkit with these arguments and then the peer's command, and prints a row for each."""
        ours, theirs = measure([self.zarrkit, *map(str, arguments)]), measure(command)
        for name, run in [("zarrkit", ours), (peer, theirs)]:
            times = (f"{seconds:.2f} s" for seconds in (run.seconds, run.cpu_seconds))
            print_row(f"`{chore}`", name, f"{run.peak_mib:.0f} MiB", *times, f"{theirs.seconds / run.seconds:.1f}")
        return ours, theirs


def stats(bench: Bench) -> None:
    store = bench.climate()
    arguments = ["stats", store / "t", "--json"]
    ours, theirs = bench.race("stats", arguments, "xarray with Dask", python(XARRAY_STATS, store))
    [found] = json.loads(ours.output)["nodes"]
    for name, expected in json.loads(theirs.output).items():
        # xarray sums in single precision.
        assert math.isclose(found[name], expected, rel_tol=1e-5 if name == "mean" else 0), name


def pyramid(bench: Bench) -> None:
    ours, theirs = bench.folder / "image.ome.zarr", bench.folder / "twin.ome.zarr"
    subprocess.run(python(MAKE_IMAGE, ours, bench.mib), check=True)
    shutil.copytree(ours / "0", theirs / "0", copy_function=os.link)
    shutil.copy(ours / "zarr.json", theirs)
    bench.race("pyramid", ["pyramid", ours, "--levels", 4], "ngff-zarr", python(NGFF_ZARR_PYRAMID, theirs))
    subprocess.run(python(COMPARE_LEVELS, ours, theirs), check=True)


def select(bench: Bench) -> None:
    """Half of the steps, whose chunks stay whole, and then a quarter of every map, whose chunks do not."""
    store, steps = bench.climate(), max(1, bench.mib // 4)
    for cuts in [f"time={steps // 4}:{steps // 4 + max(1, steps // 2)}", "lat=100:612,lon=300:812"]:
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            ours, theirs = Path(folder, "ours.zarr"), Path(folder, "theirs.zarr")
            arguments = ["copy", store, ours, "--select", cuts]
            bench.race(
                f"copy --select {cuts}", arguments, "xarray with Dask", python(XARRAY_SELECT, store, theirs, cuts)
            )
            subprocess.run([bench.zarrkit, "diff", ours, theirs, "--values-only"], check=True, capture_output=True)


CHORES: dict[str, Callable[[Bench], None]] = {
    "stats": stats,
    "pyramid": pyramid,
    "select": select,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zarrkit")
    parser.add_argument("chores", nargs="*", choices=list(CHORES), help="all of them, by default")
    parser.add_argument("--mib", type=int, default=2048, help="the size of the decoded data")
    parser.add_argument("--folder", help="where to put the data, which is deleted afterwards")
    options = parser.parse_args()
    # Python compiles a package at its first import, which is not to count against it.
    subprocess.run(python("import dask.array, ngff_zarr, xarray, zarr"), check=True)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        print_heading("Chores", "Chore", "Tool", "Peak RSS", "Wall time", "CPU time", "Speed", labels=2)
        for name in options.chores or CHORES:
            CHORES[name](Bench(options.zarrkit, Path(folder), options.mib))


if __name__ == "__main__":
    main()
