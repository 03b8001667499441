"""Has xarray and GDAL judge whether the chores keep, and report, what a dataset means.

Usage: meaning.py ZARRKIT GDAL_BIN
"""

import io
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, Literal

import numcodecs
import numpy as np
import xarray as xr
import zarr

ZARRKIT, GDAL = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
FORMATS: list[Literal[2, 3]] = [2, 3]
CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]


def kit(*words: object, status: int = 0) -> subprocess.CompletedProcess[bytes]:
    run = subprocess.run([ZARRKIT, *map(str, words)], capture_output=True)
    assert run.returncode == status, (words, run.stdout, run.stderr)
    return run


def load(path: Path) -> xr.Dataset:
    return xr.load_dataset(path, engine="zarr")


def files(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sample() -> xr.Dataset:
    """A variable for each way of packing and masking, long enough to fill the vector lanes unevenly."""
    random = np.random.default_rng(0)
    dims, shape = ("time", "x"), (7, 1301)
    whole = random.integers(0, 250, shape)
    holed = np.where(random.random(shape) < 0.1, np.nan, whole)
    encodings: dict[str, dict[str, Any]] = {
        "single": {"dtype": "f4"},
        "half": {"dtype": "f2"},
        "sentinel": {"dtype": "f8", "_FillValue": -9999.0},
        "missing_value": {"dtype": "f4", "missing_value": 1e20, "_FillValue": None},
        "masked": {"dtype": "i4", "_FillValue": -1},
        "packed": {"dtype": "i2", "scale_factor": -0.25, "add_offset": 100.0, "_FillValue": -32768},
        "unsigned": {"dtype": "i1", "_Unsigned": "true", "_FillValue": -1},
    }
    variables = {name: xr.Variable(dims, holed, encoding={**it, "chunks": (2, 1000)}) for name, it in encodings.items()}
    variables |= {kind: xr.Variable(dims, whole.astype(kind)) for kind in ["u1", "u2", "i8", "u8", "bool"]}
    variables["empty"] = xr.Variable(dims, np.full(shape, np.nan))
    variables["scalar"] = xr.Variable((), 0)
    return xr.Dataset(variables, {"time": xr.date_range("2020-02-27", periods=7, freq="30h")})


def check_values(folder: Path) -> None:
    """`stats` and `cat --decode` give what xarray shows, and a change of format changes none of it."""
    for old, new in itertools.permutations(FORMATS):
        store, copy = folder / f"values{old}.zarr", folder / f"values{old}to{new}.zarr"
        sample().to_zarr(store, zarr_format=old)
        shown = load(store)
        found = {node["path"]: node for node in json.loads(kit("stats", store, "--json").stdout)["nodes"]}
        assert set(found) == set(shown.variables)
        for name, variable in shown.variables.items():
            node, count = found[str(name)], int(variable.count())
            assert (node["count"], node["missing"]) == (count, variable.size - count), name
            figures = [node["min"], node["max"], node["mean"]]
            if name == "time":
                assert list(map(np.datetime64, figures)) == [it.values for it in summary(variable)]
            elif count:
                np.testing.assert_allclose(figures, summary(variable.astype("f8")), rtol=1e-14, err_msg=str(name))
            else:
                assert figures == [None] * 3
            values = np.load(io.BytesIO(kit("cat", store, "--node", name, "--decode", "--format=npy").stdout))
            np.testing.assert_array_equal(values, variable.values, err_msg=str(name))
        kit("copy", store, copy, "--zarr-format", new)
        xr.testing.assert_identical(load(copy), shown)
        kit("diff", store, copy)


def summary(variable: xr.Variable) -> list[xr.Variable]:
    return [variable.min(), variable.max(), variable.mean()]


def check_dates(folder: Path) -> None:
    """Dates are cftime's in each calendar, and bounds take their units from their coordinate."""
    counts = np.random.default_rng(0).integers(-600_000, 600_000, (200, 2)) / 4
    for calendar in CALENDARS:
        store = folder / f"{calendar}.zarr"
        attributes = {"units": "days since 1600-2-28 6:00", "calendar": calendar, "bounds": "edges"}
        dataset = xr.Dataset({"edges": (("time", "side"), counts)}, {"time": ("time", counts[:, 0], attributes)})
        dataset.to_zarr(store)
        shown = xr.load_dataset(store, engine="zarr", decode_times=xr.coders.CFDatetimeCoder(use_cftime=True))
        expected = [[date.isoformat() for date in row] for row in shown.edges.values]
        assert json.loads(kit("cat", store / "edges", "--decode", "--format=json").stdout) == expected, calendar
        [node] = json.loads(kit("stats", store / "edges", "--json").stdout)["nodes"]
        assert node["max"] == shown.edges.values.max().isoformat(), calendar


def check_sparse(folder: Path) -> None:
    """Whatever absent chunks hold, the same cells are masked in version 2, and `stats` counts them."""
    for fill, mask in [(0, -1), (0, None), (5, -1), (-1, -1)]:
        store, copy = folder / f"sparse{fill}{mask}.zarr", folder / f"sparse{fill}{mask}-2.zarr"
        attributes: dict[str, Any] = {} if mask is None else {"_FillValue": mask}
        array = zarr.create_group(store).create_array(
            "a", shape=(2100,), chunks=(2,), dtype="i2", fill_value=fill, dimension_names=["x"], attributes=attributes
        )
        array[:4] = [3, -1, 0, 5]
        shown = load(store)
        kit("copy", store, copy, "--zarr-format", 2)
        xr.testing.assert_identical(load(copy), shown)
        assert (len(files(copy)) < 10) == (fill != 5)
        kit("diff", store, copy)
        [node] = json.loads(kit("stats", store, "--json").stdout)["nodes"]
        assert node["count"] == shown.a.count() and np.isclose(node["mean"], shown.a.mean())


def check_edits(folder: Path) -> None:
    """xarray sees edited attributes in consolidated metadata, `diff` sees masks, and `validate` a torn append."""
    for zarr_format in FORMATS:
        store, before = folder / f"edited{zarr_format}.zarr", folder / f"unedited{zarr_format}.zarr"
        dataset = sample()[["u1", "u2"]].assign_attrs(history="old")
        dataset.to_zarr(store, zarr_format=zarr_format)
        shutil.copytree(store, before)
        kit("attrs", store, "--delete=history", "--set=title=Rain", "--set=version=[1, 2]")
        assert xr.open_zarr(store, consolidated=True, chunks=None).attrs == {"title": "Rain", "version": [1, 2]}
        kit("diff", before, store, "--ignore-attribute=history,title", status=1)
        kit("diff", before, store, "--ignore-attribute=history,title,version")
        kit("attrs", store / "u1", "--set=_FillValue=0")
        assert xr.open_zarr(store, consolidated=True, chunks=None).u1.count() == (dataset.u1 != 0).sum()
        kit("diff", before / "u1", store / "u1", status=1)
        kit("validate", store)
        dataset[["u1"]].to_zarr(store, append_dim="time")
        assert b"dimension-length-conflict" in kit("validate", store, status=1).stdout


def raster(path: Path) -> Any:
    """The pixels, which of them are masked, and where they are, or None if GDAL cannot tell."""
    seen = []
    for band in ["1", "mask"]:
        command = [str(GDAL / "gdal_translate"), "-q", "-of", "XYZ", "-b", band, str(path), "/vsistdout/"]
        run = subprocess.run(command, capture_output=True)
        if run.returncode or not run.stdout:
            return None
        seen.append(run.stdout)
    return seen


def check_rasters(folder: Path) -> None:
    """GDAL masks the same pixels in a copy, or there is no copy."""
    grid = folder / "grid.asc"
    grid.write_text("ncols 3\nnrows 2\nxllcorner 10\nyllcorner 50\ncellsize 1\n0 0 2\n0 0 9\n")
    kinds = [("Int16", "9", True), ("Int16", "0", False), ("Byte", "none", False), ("Float32", "none", True)]
    for (kind, nodata, has_crs), old in itertools.product(kinds, FORMATS):
        store = folder / f"{kind}{nodata}{old}.zarr"
        options = ["-ot", kind, "-a_nodata", nodata, "-co", f"FORMAT=ZARR_V{old}", "-co", "BLOCKSIZE=2,2"]
        options += ["-a_srs", "EPSG:4326"] if has_crs else ["-co", "DIM_SEPARATOR=."]
        subprocess.run([GDAL / "gdal_translate", "-q", "-of", "Zarr", *options, grid, store], check=True)
        seen, before = raster(store), files(store)
        assert seen
        if (nodata, old) == ("none", 2):
            kit("migrate", store, status=1)
            assert files(store) == before
        # GDAL's marks have to outlast a copy and an edit.
        same = folder / f"{store.stem}same.zarr"
        kit("copy", store, same, "--chunks=1,3")
        kit("attrs", same / store.stem, "--set=title=Same")
        for source, new in itertools.product([store, same], FORMATS):
            copy = folder / f"{source.stem}to{new}.zarr"
            kit("copy", source, copy, "--zarr-format", new)
            assert raster(copy) == seen, copy
            kit("diff", source, copy)


def check_spare_nodata(folder: Path) -> None:
    """Version 3 masks no pixel of an array that had no nodata, unless every value is in use."""

    def save(name: str, values: range, sign: dict[str, Any]) -> Path:
        pixels = np.resize(np.array(values, "u1"), (16, 16))
        xr.Dataset({"band": (("y", "x"), pixels, sign)}).to_zarr(folder / name, zarr_format=2)
        return folder / name

    signs: list[dict[str, Any]] = [{"_CRS": {}}, {"grid_mapping": "crs"}]
    for number, sign in enumerate(signs):
        store, copy = save(f"odd{number}.zarr", range(0, 256, 3), sign), folder / f"spare{number}.zarr"
        kit("copy", store, copy, "--zarr-format=3")
        assert zarr.open_array(copy / "band").fill_value == 254
        assert raster(store) and raster(copy) == raster(store)
        xr.testing.assert_identical(load(copy), load(store))
        kit("diff", store, copy)
    full, unmade = save("full.zarr", range(256), {"_CRS": {}}), folder / "unmade.zarr"
    assert b"_FillValue=255" in kit("copy", full, unmade, "--zarr-format=3", status=1).stderr
    assert not unmade.exists()
    # Its pixels of 254 are masked in the copy alone.
    assert b"_FillValue" in kit("diff", full, folder / "spare0.zarr", status=1).stdout
    bright = save("bright.zarr", range(1, 256), {"_CRS": {}})
    seen = raster(bright)
    kit("migrate", bright)
    assert raster(bright) == seen


def check_lone_scalar(folder: Path) -> None:
    """A scalar that is copied into a version 2 dataset is one of its variables, and its 0 is not masked."""
    dataset, source, dest = xr.Dataset({"v": ("x", [1, 0]), "s": 0}), folder / "both.zarr", folder / "one.zarr"
    dataset.to_zarr(source, zarr_format=3)
    dataset.drop_vars("s").to_zarr(dest, zarr_format=2)
    kit("copy", source / "s", dest / "s", "--zarr-format=2")
    xr.testing.assert_identical(load(dest), dataset)


def check_lost_readers(folder: Path) -> None:
    """`migrate` names GDAL just when it is locked out, and its advice lets GDAL back in."""
    cases: list[dict[str, Any]] = [{"compressors": it} for it in [numcodecs.Zstd(), numcodecs.LZ4(), numcodecs.BZ2()]]
    cases += [{"filters": [numcodecs.Delta("<i2")], "compressors": numcodecs.GZip()}]
    for number, codecs in enumerate(cases):
        store, copy = folder / f"codecs{number}.zarr", folder / f"advised{number}.zarr"
        zarr.create_array(store, data=np.eye(3, dtype="i2"), fill_value=-1, zarr_format=2, **codecs)
        seen = raster(store)
        lines = [line for line in kit("migrate", store).stderr.decode().splitlines() if "GDAL" in line]
        assert bool(lines) == (raster(store) != seen), codecs
        for line in lines:
            kit("copy", store, copy, *line.split("STORE DEST")[1].split("`")[0].split())
            assert raster(copy) == seen, codecs


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        checks = [check_values, check_dates, check_sparse, check_edits, check_lone_scalar]
        for check in [*checks, check_rasters, check_spare_nodata, check_lost_readers]:
            check(Path(folder))
            print(check.__doc__)


if __name__ == "__main__":
    main()
