"""Times the worst rechunk, time slices to time series, with zarrkit and with xarray on Dask.

Usage: rechunk.py ZARRKIT [--steps 1024] [--max-memory 256MiB] [--folder DIR]
It needs the packages in conformance/peers/{zarr3,xarray,dask}.txt, Linux, and three times the array's size on disk.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from harness.processes import measure, python
from harness.tables import print_heading, print_row

SIDE = 1024
TILE = 32

# Each runs in a process of its own: a child's peak memory starts from that of its parent.
MAKE = """
import sys, numpy as np, zarr
steps, side = int(sys.argv[2]), int(sys.argv[3])
array = zarr.open_group(sys.argv[1], mode="w").create_array(
    "t", shape=(steps, side, side), chunks=(1, side, side), dtype="f4", dimension_names=["time", "y", "x"]
)
field = 280 + 20 * np.outer(np.sin(np.linspace(0, 3, side)), np.cos(np.linspace(0, 6, side))).astype("f4")
random = np.random.default_rng(0)
for step in range(steps):
    array[step] = np.round((field + random.standard_normal((side, side), "f4")) * 16) / 16
"""
DASK = """
import sys, xarray as xr
dataset = xr.open_zarr(sys.argv[1], consolidated=False).drop_encoding()
dataset.chunk(time=-1, y=int(sys.argv[3]), x=int(sys.argv[3])).to_zarr(sys.argv[2], consolidated=False)
"""
CHECK = """
import sys, numpy as np, zarr
source, *copies = (zarr.open_array(f"{path}/t", mode="r") for path in sys.argv[1:])
assert len({copy.chunks for copy in copies}) == 1
for start in range(0, source.shape[1], 512):
    part = np.s_[:, start : start + 512]
    expected = source[part]
    assert all(np.array_equal(copy[part], expected) for copy in copies)
"""


def report(name: str, command: list[str]) -> None:
    load, run = os.getloadavg()[0], measure(command)
    print_row(name, f"{run.peak_mib:.0f} MiB", f"{run.seconds:.1f} s", f"{run.cpu_seconds:.1f} s", f"{load:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zarrkit")
    parser.add_argument("--steps", type=int, default=1024, help="time slices of 4 MiB")
    parser.add_argument("--max-memory", default="256MiB")
    parser.add_argument("--folder", help="where to put the data, which is deleted afterwards")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source, ours, theirs = (str(Path(folder, name)) for name in ["source", "zarrkit", "dask"])
        subprocess.run(python(MAKE, source, options.steps, SIDE), check=True)
        print_heading("The worst rechunk", "Tool", "Peak RSS", "Wall time", "CPU time", "Load before")
        settings = ["--chunks", f"time=-1,y={TILE},x={TILE}", "--max-memory", options.max_memory]
        report("zarrkit", [options.zarrkit, "copy", source, ours, *settings])
        report("xarray with Dask", python(DASK, source, theirs, TILE))
        subprocess.run(python(CHECK, source, ours, theirs), check=True)
        print("zarr-python reads the source's values from both copies")


if __name__ == "__main__":
    main()
