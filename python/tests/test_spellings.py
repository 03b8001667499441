"""zarr-python's shorthands, each against zarr-python's own."""

import dask.array
import numcodecs
import numpy as np
import pytest
import zarr
import zarrkit
from support import THEIRS, assert_same, numbers
from zarr.codecs import GzipCodec

VALUES = numbers((4, 6), "f4")
LAYOUTS = {
    "v3": {"shards": (4, 6), "compressors": GzipCodec(level=2), "dimension_names": ["y", "x"]},
    "v2": {"zarr_format": 2, "order": "F", "compressors": numcodecs.Zlib(2)},
}


@pytest.fixture(autouse=True)
def _folder(_strict_pipeline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zarr.config.set(THEIRS):
        for name, layout in LAYOUTS.items():
            zarr.create_array(name, data=VALUES, chunks=(2, 3), fill_value=7, attributes={"units": "K"}, **layout)
        yield


def stored(script, *names):
    """For each package, what zarr-python finds of each array that the script has stored."""

    def run(module):
        script(module, store := module.__name__)
        root = zarr.open(store, mode="r")
        arrays = [it for _, it in sorted(root.members(None))] if isinstance(root, zarr.Group) else [root]
        arrays = [it for it in arrays if isinstance(it, zarr.Array)]
        assert arrays
        usual = [(it.path, it.dtype, it.metadata.zarr_format, it[...].tolist()) for it in arrays]
        return usual, [getattr(it, name) for it in arrays for name in names]

    return run(zarrkit), run(zarr)


@pytest.mark.parametrize(
    "script",
    [
        lambda it, store: it.save(store, VALUES),
        lambda it, store: it.save(store, VALUES, path="a/b", zarr_format=2),
        lambda it, store: it.save(store, VALUES, VALUES[0], depth=VALUES.T),
        lambda it, store: [it.save_array(store, values, mode="w") for values in (VALUES, VALUES[0])],
        lambda it, store: it.save_group(store, depth=VALUES, path="sea"),
        lambda it, store: it.from_array(store, data=[[1, 2]], name="a"),
        lambda it, store: it.from_array(store, data=dask.array.from_array(VALUES), chunks=2),
        lambda it, store: it.zeros_like(VALUES, store=store),
        lambda it, store: it.full_like(VALUES, store=store, fill_value=3, dtype="u1"),
        lambda it, store: it.group(store).zeros(name="a", shape=(2,), dtype="i2"),
        lambda it, store: it.group(store).ones(name="a", shape=(2,)),
        lambda it, store: it.group(store).full(name="a", shape=(2,), fill_value=4, dtype="u1"),
        lambda it, store: it.group(store).create("a", shape=(2,), dtype="u1"),
        lambda it, store: it.group(store).ones_like(name="a", data=it.open_array("v2", mode="r")),
        lambda it, store: it.group(store).require_groups("a", "b")[1].zeros_like(name="c", data=VALUES),
    ],
)
def test_a_script_stores_the_same(script):
    ours, theirs = stored(script)
    assert ours == theirs


@pytest.mark.parametrize("model", LAYOUTS)
@pytest.mark.parametrize(
    "make",
    [
        *(lambda it, a, store: it.empty_like(a, store=store), lambda it, a, store: it.ones_like(a, store=store)),
        lambda it, a, store: it.from_array(store, data=a),
        lambda it, a, store: it.from_array(store, data=a, chunks=(1, 6), shards=None),
        lambda it, a, store: it.from_array(store, data=a, fill_value=0, compressors="keep"),
        lambda it, a, store: it.from_array(store, data=a, write_data=False),
    ],
)
def test_an_array_is_made_like_a_stored_one(model, make):
    names = ("chunks", "compressors", "fill_value", "order", "attrs")
    ours, theirs = stored(lambda it, store: make(it, it.open_array(model, mode="r"), store), *names)
    assert ours == theirs


@pytest.mark.parametrize("values", [["a", "bc"], [b"a", b"\0"], np.array(["2020"], "M8[s]"), np.float32(2)])
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_like_takes_any_type_and_zarrkits_own_codecs(values, zarr_format):
    dtype = {str: str, bytes: bytes}.get(type(values[0])) if isinstance(values, list) else None
    model = zarrkit.array(values, dtype=dtype, zarr_format=zarr_format)
    assert zarrkit.empty_like(model).metadata == model.metadata


def test_a_lossy_codec_is_not_applied_again():
    model = zarr.create_array("lossy", data=VALUES, zarr_format=2, filters=[numcodecs.Quantize(0, "f4")])
    zarrkit.zeros_like(model, store="a")[...] = VALUES / 7
    assert_same(zarr.load("a"), VALUES / 7)


def test_nothing_is_replaced_unasked_or_before_it_is_read():
    for script in (
        lambda **options: zarrkit.save("v3", zarrkit.open("v3"), **options),
        lambda **options: zarrkit.from_array("v3", data=zarrkit.open("v3"), compressors=None, **options),
        lambda **options: zarrkit.save("v2", a=zarrkit.open("v2"), **options),
    ):
        with pytest.raises(FileExistsError):
            script()
        script(overwrite=True)
    with pytest.raises(FileExistsError, match="overlaps"):
        zarrkit.from_array("v3", data=zarr.open_array("v3"), overwrite=True)
    for wrong in ({"chunks": (2, 2)}, {"b": np.array([object()])}):
        with pytest.raises((TypeError, ValueError)):
            zarrkit.save("v3", VALUES, overwrite=True, **wrong)
    assert_same(zarr.load("v3"), VALUES)
    assert_same(zarr.load("v2", path="a"), VALUES)


@pytest.mark.filterwarnings("ignore:Consolidated")
def test_a_hierarchy_is_read_the_same():
    zarr.save_group("g", a=VALUES, **{"b/c": VALUES[0], "b/d/e": VALUES[1]})
    assert_same(zarrkit.load("g", "b/c"), zarr.load("g", path="b/c"))
    assert sorted(zarrkit.load("g")) == ["a", "b/c", "b/d/e"]
    assert sorted(zarrkit.consolidate_metadata("g")) == ["a", "b"]
    zarr.create_array("g/unlisted", shape=1, dtype="u1")

    def seen(group):
        children = [[it.path for it in values] for values in (group.array_values(), group.group_values())]
        counts = [group.nmembers(depth) for depth in (0, 1, None)]
        return children, counts, group.get_array("b/c").shape, group.get_group("b").path

    group = zarrkit.open_consolidated("g")
    assert seen(group) == seen(zarr.open_consolidated("g"))
    for get, path, error in ((group.get_array, "b", ValueError), (group.get_group, "none", FileNotFoundError)):
        with pytest.raises(error):
            get(path)
    assert sorted(zarrkit.open_group("g", "b").tree(level=0)) == ["b", "b/c", "b/d"]
