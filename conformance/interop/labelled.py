"""xarray opens the dataset that the example `xarray_dataset` writes, and the example reads xarray's."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cftime
import numpy as np
import xarray as xr

TEMPERATURE = np.array([[-8.5, -11.0], [0.0, np.nan], [4.25, 1.5]], "f4")
EXPECTED = xr.Dataset(
    {"temperature": (("time", "station"), TEMPERATURE, {"units": "degC"})},
    coords={
        "time": [cftime.DatetimeNoLeap(*day) for day in [(2000, 1, 1), (2000, 3, 1), (2001, 1, 1)]],
        "station": np.array(["Säntis", "Zugspitze"], object),
    },
    attrs={"title": "Summits"},
)


def main(program: str) -> None:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        subprocess.run([program, "write", ours], check=True)
        for version in (2, 3):
            for consolidated in (False, True):
                found = xr.open_zarr(Path(ours, f"{version}.zarr"), consolidated=consolidated, chunks=None)
                xr.testing.assert_identical(found, EXPECTED)
            encoding = {"time": {"units": "days since 2000-01-01"}}
            EXPECTED.to_zarr(Path(theirs, f"{version}.zarr"), zarr_format=version, encoding=encoding)
        subprocess.run([program, "read", theirs], check=True)
    print("xarray and zarrkit read each other's dataset, in both versions")


if __name__ == "__main__":
    main(sys.argv[1])
