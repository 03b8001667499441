"""Has xarray, GDAL and ngff-zarr judge what `zarrkit copy` makes of part of a source, and of an append.

Usage: subsets.py ZARRKIT GDAL_BIN
"""

import itertools
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, Literal

import ngff_zarr as nz
import numpy as np
import xarray as xr
import zarr
from ome_zarr_models import v04, v05

ZARRKIT, GDAL = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
FORMATS: list[Literal[2, 3]] = [2, 3]
NAMES = (f"{number}.zarr" for number in itertools.count())
RANDOM = np.random.default_rng(0)
ZFP = json.dumps({"id": "zfpy", "mode": 4, "tolerance": 0.5})


def copy(source: Path, *options: object, to: Path | None = None, status: int = 0) -> Path:
    to = to or source.with_name(next(NAMES))
    before = files(to)
    run = subprocess.run([ZARRKIT, "copy", source, to, *map(str, options)], capture_output=True, text=True)
    assert run.returncode == status, (options, run.stderr)
    assert status == 0 or files(to) == before, options
    return to


def files(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def save(dataset: xr.Dataset, folder: Path, **options: Any) -> Path:
    dataset.to_zarr(path := folder / next(NAMES), **options)
    return path


def load(path: Path, **options: Any) -> xr.Dataset:
    return xr.load_dataset(path, engine="zarr", **options)


def weather(start: str = "2020-01-01", steps: int = 6) -> xr.Dataset:
    dims, shape = ("time", "lat", "lon"), (steps, 8, 9)
    time = xr.date_range(start, periods=steps)
    heat = RANDOM.integers(500, 600, shape) / 2
    heat[0, 1, 2] = np.nan
    return xr.Dataset(
        {"heat": (dims, heat), "rain": (dims, RANDOM.integers(0, 4, shape, "i2")), "soil": ("depth", [1.5, 2.5])},
        {
            "time": ("time", time, {"bounds": "edges"}),
            "edges": (("time", "side"), np.stack([time, time + np.timedelta64(1, "D")], axis=1)),
            "source": ("time", [f"run {day}" for day in time.day]),
            "lat": np.linspace(50.05, 50.75, 8),
            "lon": np.linspace(3.05, 3.85, 9),
            "area": (("lat", "lon"), np.arange(72).reshape(8, 9) / 7),
            "depth": [0.1, 0.3],
            "height": 2.0,
        },
    )


def check_datasets(folder: Path) -> None:
    selections: dict[str, dict[str, Any]] = {
        "time=2:5,lat=0:4": {"time": slice(2, 5), "lat": slice(4)},
        "time=-1,lon=::-2,lat=[5,0,1]": {"time": [-1], "lon": slice(None, None, -2), "lat": [5, 0, 1]},
        "time=0:0": {"time": slice(0)},
    }
    for version in FORMATS:
        packing = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1, "chunks": (2, 4, 4)}
        source = save(weather(), folder, zarr_format=version, encoding={"heat": packing})
        whole = load(source)
        for text, indices in selections.items():
            for options in [[], ["--zarr-format", 5 - version]]:
                xr.testing.assert_identical(load(copy(source, "--select", text, *options)), whole.isel(indices))
        xr.testing.assert_identical(load(copy(source, "--drop", "rain,area")), whole.drop_vars(["rain", "area"]))
        expected = load(source, decode_coords="all").drop_vars(["rain", "soil", "depth"])
        xr.testing.assert_identical(load(copy(source, "--only", "heat"), decode_coords="all"), expected)


def check_appends(folder: Path) -> None:
    first, second = weather(), weather("2020-01-07", 3)
    both = xr.concat([first, second], "time", data_vars="minimal", coords="minimal", compat="equals")
    coarse = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 200.0, "_FillValue": -1, "chunks": (4, 8, 9)}
    fine = {"dtype": "i4", "scale_factor": 0.125, "add_offset": -3.0, "_FillValue": 0}
    hours = {"units": "hours since 1900-01-01", "calendar": "standard", "dtype": "f8"}
    for old, new, consolidated in itertools.product(FORMATS, FORMATS, [True, False]):
        to = save(first, folder, zarr_format=old, consolidated=consolidated, encoding={"heat": coarse})
        encoding = {"heat": fine if consolidated else {}, "time": hours, "rain": {"dtype": "i8"}}
        source = save(second, folder, zarr_format=new, encoding=encoding)
        copy(source, "--append", "time", to=to)
        for reading in {consolidated, False}:
            xr.testing.assert_identical(load(to, consolidated=reading), both)
        copy(source, "--append", "time", to=to, status=1)

    to = save(first, folder, encoding={"heat": coarse})
    for misfit in [
        second.assign_coords(lat=second.lat + 0.01),
        second.assign_coords(time=second.time + np.timedelta64(6, "h")),
        second.assign_coords(source=("time", ["a longer name"] * 3)),
        second.assign(heat=second.heat + 0.1),
        second.assign(heat=second.heat * 1000),
        second.assign(rain=second.rain.where(second.rain > 0)),
        second.drop_vars("edges").convert_calendar("noleap").assign_coords(edges=second.edges.variable),
    ]:
        copy(save(misfit, folder), "--append", "time", to=to, status=1)
    copy(save(second.assign(heat=second.heat + 0.1), folder), "--append", "time", "--round", to=to)
    xr.testing.assert_identical(load(to), both)


def check_lossy(folder: Path) -> None:
    """Only a variable whose mask survives is stored with loss."""
    dataset = weather().drop_vars(["rain", "soil"])
    smooth = dataset.heat.fillna(280) + RANDOM.random(dataset.heat.shape)
    dataset = dataset.assign(smooth=smooth, marked=dataset.heat, near_zero=smooth / 1e6)
    dates = dataset.time + np.arange(dataset.sizes["time"]).astype("m8[h]")
    dataset = dataset.assign(seen=dates.variable, count=(smooth * 1001).astype("i4"), is_warm=smooth > 280)
    dataset = dataset.assign(site=("place", np.array(["top", "deep"], object)))
    masks = {
        "seen": {"dtype": "f8", "units": "days since 2000-01-01"},
        "marked": {"_FillValue": -9999.01},
        "near_zero": {"_FillValue": 0.0},
    }
    for version in FORMATS:
        found = load(copy(save(dataset, folder, zarr_format=version, encoding=masks), "--compressor", ZFP))
        xr.testing.assert_identical(found.drop_vars("smooth"), dataset.drop_vars("smooth"))
        assert 0 < abs(found.smooth - smooth).max() <= 0.5


def check_rasters(folder: Path) -> None:
    """The cut is the one that GDAL makes itself."""

    def seen(path: Path) -> object:
        info = json.loads(subprocess.check_output([GDAL / "gdalinfo", "-json", "-checksum", path]))
        band = info["bands"][0]
        return info["geoTransform"], info["size"], band["checksum"], band["noDataValue"]

    rows = "\n".join(" ".join(str(7 * row + column) for column in range(7)) for row in range(6))
    grid, expected = folder / "grid.asc", folder / "window.tif"
    grid.write_text(f"ncols 7\nnrows 6\nxllcorner 10\nyllcorner 50\ncellsize 0.5\nNODATA_value 16\n{rows}\n")
    translate: list[str | Path] = [GDAL / "gdal_translate", "-q", "-ot", "Int16", "-a_srs", "EPSG:4326"]
    subprocess.run([*translate, "-srcwin", "2", "1", "4", "3", grid, expected], check=True)
    for options in [
        ["FORMAT=ZARR_V2"],
        ["FORMAT=ZARR_V3"],
        ["FORMAT=ZARR_V3", "GEOREFERENCING_CONVENTION=SPATIAL_PROJ"],
    ]:
        source = folder / next(NAMES)
        subprocess.run(
            [*translate, "-of", "Zarr", *itertools.chain(*(["-co", it] for it in options)), grid, source], check=True
        )
        assert seen(copy(source, "--select", "X=2:6,Y=1:4")) == seen(expected), options


def check_images(folder: Path) -> None:
    """Each pixel of each level, and of its labels, is the one that was at its place."""

    def placed(path: Path) -> list[xr.DataArray]:
        def coordinates(level: nz.NgffImage) -> dict[str, np.ndarray]:
            lengths = dict(zip(level.dims, level.data.shape, strict=True))
            return {it: level.translation[it] + level.scale[it] * np.arange(lengths[it]) for it in "yx"}

        return [xr.DataArray(np.asarray(it.data), coordinates(it), it.dims) for it in nz.from_ngff_zarr(path).images]

    def write(path: Path, version: str, pixels: np.ndarray) -> None:
        image = nz.to_ngff_image(pixels, list("cyx"[-pixels.ndim :]), {"y": 0.5, "x": 0.25}, {"y": 10.0, "x": 20.0})
        nz.to_ngff_zarr(path, nz.to_multiscales(image, [2, 4], nz.Methods.DASK_BIN_SHRINK, 8), version=version)

    for version, models in [("0.4", v04), ("0.5", v05)]:
        source, format = folder / next(NAMES), FORMATS[version == "0.5"]
        write(source, version, RANDOM.integers(0, 4096, (3, 32, 32), "u2"))
        listing: dict[str, Any] = {"labels": ["cells"]}
        attributes = listing if version == "0.4" else {"ome": {"version": version, **listing}}
        zarr.create_group(source / "labels", zarr_format=format, attributes=attributes)
        write(source / "labels/cells", version, RANDOM.integers(0, 9, (32, 32), "u1"))
        cut = copy(source, "--select", "c=1:,y=8:24,x=5:18", "--chunks", "y=8,x=8")
        models.Image.from_zarr(zarr.open_group(copy(cut, "--drop", "labels"), mode="r", zarr_format=format))
        for path in ["", "labels/cells"]:
            levels = placed(cut / path)
            assert [level.shape[-2:] for level in levels] == [(16, 13), (8, 7), (4, 4)]
            for new, old in zip(levels, placed(source / path), strict=True):
                old = old.isel(c=slice(1, None), missing_dims="ignore")
                xr.testing.assert_equal(new, old.sel(y=new.y, x=new.x))


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        for check, verdict in [
            (check_datasets, "xarray finds in part of a dataset what it selects itself"),
            (check_appends, "xarray finds after an append what it concatenates itself"),
            (check_lossy, "xarray finds the same coordinates and masks after a lossy compressor"),
            (check_rasters, "GDAL finds part of a raster where its own window is"),
            (check_images, "ngff-zarr finds each pixel of part of an image where it was"),
        ]:
            check(Path(name))
            print(verdict)


if __name__ == "__main__":
    main()
