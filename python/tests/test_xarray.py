"""The engine for xarray, beside xarray's own."""

import json
import pickle

import fsspec
import icechunk
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
import zarrkit
from goldens.elements import canonical
from support import CASES, THEIRS, numbers


@pytest.fixture(autouse=True)
def _their_pipeline():
    with zarr.config.set(THEIRS):
        yield


def weather():
    rain = numbers((4, 3, 5), "f8")
    rain[1, 1] = np.nan
    variables = {
        "rain": (("time", "y", "x"), rain, {"units": "mm"}, {"chunks": (2, 2, 5)}),
        "packed": (("time", "y", "x"), rain, {}, {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}),
        "wet": (("y", "x"), rain[0] > 7),
        "name": ("y", np.array(["a", "é", ""], object)),
        "code": ("y", np.array([b"ab", b"c", b"d"])),
        "height": ((), 2.0),
        "label": ((), "one"),
    }
    coordinates = {"time": pd.date_range("2020-01-01", periods=4), "lat": (("y", "x"), rain[0])}
    return xr.Dataset(variables, coordinates, {"title": "Weather"})


def assert_as_theirs(found, expected):
    for name, variable in expected.variables.items():
        assert (found[name].dtype, found[name].chunks) == (variable.dtype, variable.chunks)
        np.testing.assert_equal(found[name].encoding, variable.encoding)
    xr.testing.assert_identical(found, expected)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("options", [{"chunks": None}, {"chunks": {}}, {"chunks": None, "decode_cf": False}], ids=str)
def test_a_dataset_is_that_of_open_zarr(tmp_path, zarr_format, options):
    sharded = {"rain": {"chunks": (1, 3, 5), "shards": (2, 3, 5)}} if zarr_format == 3 else {}
    weather().to_zarr(tmp_path, group="a", zarr_format=zarr_format, encoding=sharded)
    found = xr.open_dataset(tmp_path, engine="zarrkit", group="a", **options)
    assert_as_theirs(pickle.loads(pickle.dumps(found)), xr.open_zarr(tmp_path, group="a", **options))


def test_indexing_is_lazy(tmp_path):
    weather().to_zarr(tmp_path)
    (tmp_path / "rain/c/1/0/0").write_bytes(b"damaged")
    found, points = xr.open_dataset(tmp_path, engine="zarrkit", cache=False), xr.DataArray([[0, 2], [1, 1]])
    for key in [{"x": 1, "y": 2}, {"x": [4, 0], "y": slice(None, None, -1)}, {"x": points, "y": points}]:
        for time in (0, slice(2)):
            xr.testing.assert_identical(found.isel(key | {"time": time}), weather().isel(key | {"time": time}))
    with pytest.raises(zarrkit.InvalidError, match="rain/c/1/0/0"):
        found.load()


def test_a_variable_keeps_its_shape_when_the_array_grows(tmp_path):
    weather().to_zarr(tmp_path)
    pickled = pickle.dumps(xr.open_dataset(tmp_path, engine="zarrkit", cache=False))
    zarrkit.open(tmp_path, "rain", mode="r+").append(np.ones((2, 3, 5)))
    found, points = pickle.loads(pickled).rain, xr.DataArray([0, -1])
    for key in [
        (),
        -1,
        [-1, 0],
        slice(None, None, -1),
        slice(-2, 9),
        slice(0),
        (points, points),
        (..., points, points),
    ]:
        xr.testing.assert_identical(found[key], weather().rain[key])


def test_the_spellings_of_the_engine_zarr(tmp_path):
    weather().to_zarr(tmp_path)
    xr.testing.assert_identical(xr.open_dataset(fsspec.get_mapper(tmp_path), engine="zarrkit", mode="r"), weather())


@pytest.mark.parametrize("group", [None, "a"])
def test_a_tree_is_that_of_the_engine_zarr(tmp_path, group):
    xr.DataTree.from_dict({"/": xr.Dataset(attrs={"n": 1}), "a": weather(), "a/b/c": weather()}).to_zarr(tmp_path)
    found, expected = (xr.open_datatree(tmp_path, engine=it, group=group, chunks={}) for it in ("zarrkit", "zarr"))
    xr.testing.assert_identical(found, expected)
    groups = [sorted(xr.open_groups(tmp_path, engine=engine, group=group)) for engine in ("zarrkit", "zarr")]
    assert groups[0] == groups[1]


@pytest.mark.parametrize("case", ["draft/codecs/zarr2-blosc", "v2/wild/nczarr-shuffle"])
def test_it_opens_what_zarr_python_cannot(case):
    found = xr.open_dataset(CASES / case / "store", engine="zarrkit", decode_cf=False, chunks={})
    for node, expected in json.loads((CASES / case / "case.json").read_text())["arrays"].items():
        assert canonical(found[node or "data"].values).hex() == expected["hex"]


def test_references(tmp_path):
    (tmp_path / "file.bin").write_bytes(b"..\1\2\3")
    array = {"shape": [3], "chunks": [3], "dtype": "|u1", "order": "C", "zarr_format": 2}
    references = {
        ".zgroup": json.dumps({"zarr_format": 2}),
        "a/.zarray": json.dumps(array | dict.fromkeys(["fill_value", "compressor", "filters"])),
        "a/.zattrs": json.dumps({"_ARRAY_DIMENSIONS": ["x"]}),
        "a/0": [str(tmp_path / "file.bin"), 2, 3],
    }
    (tmp_path / "set.json").write_text(json.dumps({"version": 1, "refs": references}))
    found = xr.open_dataset(tmp_path / "set.json", engine="zarrkit", follow=tmp_path)
    xr.testing.assert_identical(found, xr.Dataset({"a": ("x", [1, 2, 3])}))


def test_an_icechunk_repository(tmp_path):
    session = icechunk.Repository.create(icechunk.local_filesystem_storage(str(tmp_path))).writable_session("main")
    weather().to_zarr(session.store, consolidated=False)
    session.commit("Weather")
    for store in (tmp_path, session.store):
        xr.testing.assert_identical(xr.open_dataset(store, engine="zarrkit", chunks={}), weather())


def test_an_array_that_is_dropped_need_not_open(tmp_path):
    weather().to_zarr(tmp_path, consolidated=False)
    (document := tmp_path / "wet/zarr.json").write_text(document.read_text().replace("zstd", "unknown"))
    found = xr.open_dataset(tmp_path, engine="zarrkit", drop_variables="wet")
    xr.testing.assert_identical(found, weather().drop_vars("wet"))
    with pytest.raises(zarrkit.UnsupportedError, match="wet/zarr"):
        xr.open_dataset(tmp_path, engine="zarrkit")
