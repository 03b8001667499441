"""`zarrkit.open`."""

import json
import math
from collections.abc import Mapping

import dask.array
import numpy as np
import pytest
import zarr
import zarrkit
from goldens.elements import canonical
from hypothesis import given, settings
from support import CASES, KEYS, THEIRS, assert_same, numbers, web_server
from zarrkit import _indexing

VALUES = numbers((4, 5, 3, 6))


def create(folder, values, **options):
    with zarr.config.set(THEIRS):
        zarr.create_array(folder, data=values, **options)
    return zarrkit.open(folder)


@pytest.fixture(scope="module")
def array(tmp_path_factory):
    return create(tmp_path_factory.mktemp("array"), VALUES, chunks=(1, 2, 2, 2), shards=(3, 2, 2, 4))


@settings(max_examples=20 * settings().max_examples)
@given(key=KEYS)
def test_any_index_does_what_it_does_in_numpy(array, key):
    try:
        expected = VALUES[key]
    except IndexError:
        with pytest.raises(IndexError):
            array[key]
    else:
        assert_same(array[key], expected)


def test_many_points_are_read_in_parts(array, monkeypatch):
    monkeypatch.setattr(_indexing, "POINTS_AT_ONCE", 50)
    key = (slice(None, None, -1), [0, 4, 2, 1, 1], slice(None), [5, 0, 3, 3, 1])
    assert_same(array[key], VALUES[key])
    assert_same(array[VALUES % 7 == 0], VALUES[VALUES % 7 == 0])


def test_what_an_array_tells(tmp_path):
    options = {"fill_value": np.nan, "dimension_names": ["x", None], "attributes": {"gap": math.inf}}
    array = create(tmp_path, numbers((5, 4), "f4"), chunks=(1, 2), shards=(2, 4), **options)
    assert (array.shape, array.chunks, array.shards, array.ndim, array.size) == ((5, 4), (1, 2), (2, 4), 2, 20)
    assert (array.dtype, array.dimension_names, array.attrs, len(array)) == ("f4", ("x", None), {"gap": math.inf}, 5)
    assert np.isnan(array.fill_value)
    assert_same(np.asarray(array), numbers((5, 4), "f4"))
    assert_same(np.array(list(array)), numbers((5, 4), "f4"))
    assert (array.nbytes, array.name, array.write_chunk_sizes) == (80, "/", ((2, 2, 1), (4,)))
    with pytest.raises(TypeError):
        array[0] = 1


def test_a_notebook_shows_a_stores_text_as_text(tmp_path):
    zarr.create_group(tmp_path, attributes={"<b>": "<script>"}).create_array("<i>", data=VALUES)
    group = zarrkit.open(tmp_path)
    for shown in (group._repr_html_(), group["<i>"]._repr_html_()):
        assert ("(4, 5, 3, 6)" in shown, "&lt;i&gt;" in shown) == (True, True)
        assert not any(tag in shown for tag in ("<b>", "<i>", "<script>"))


@pytest.mark.parametrize("values", [np.array(2.5), np.array("é", "T"), np.zeros((0, 3), "T"), numbers(3, "T")])
def test_scalars_and_strings(tmp_path, values):
    array = create(tmp_path, values)
    for key in [..., (), None, True]:
        assert_same(array[key], values[key])


def test_the_fields_of_records(tmp_path):
    values = numbers(4, [("a", "i2"), ("b", "f4")])
    assert_same(create(tmp_path, values)["b"], values["b"])


def test_the_far_end_of_a_vast_array(tmp_path):
    zarr.create_array(tmp_path, shape=(2**62, 2**62), chunks=(2, 2), dtype="u1")[-1, -2:] = [3, 4]
    array = zarrkit.open(tmp_path)
    assert (array[-1, :-4:-1].tolist(), array[[-1, 0], [-2, 0]].tolist()) == ([4, 3, 0], [3, 0])
    with pytest.raises((MemoryError, ValueError)):
        array[...]


@pytest.mark.parametrize(
    "case", ["draft/codecs/zarr2-blosc", "v2/types/zarr2-struct-sub-array", "v2/wild/nczarr-shuffle"]
)
def test_dask_reads_what_zarr_python_cannot(case):
    for node, expected in json.loads((CASES / case / "case.json").read_text())["arrays"].items():
        array = zarrkit.open(CASES / case / "store", node)
        for chunks in ("auto", array.chunks):
            assert canonical(dask.array.from_array(array, chunks).compute()).hex() == expected["hex"]


def test_a_group_is_a_mapping(tmp_path):
    root = zarr.create_group(tmp_path, attributes={"title": "Tides"})
    root.create_group("sea").create_array("level", data=numbers(3))
    root.create_array("depth", data=numbers(2))
    group = zarrkit.open(tmp_path)
    assert isinstance(group, Mapping)
    assert (list(group), len(group), group.attrs) == (["depth", "sea"], 2, {"title": "Tides"})
    assert [type(node) for node in group.values()] == [zarrkit.Array, zarrkit.Group]
    assert group["sea/level"][:].tolist() == group["sea"]["level"][:].tolist() == [1, 2, 3]
    assert group["sea"]["level"].location == zarrkit.Location(tmp_path, "sea/level")
    assert "sea/level" in group
    for absent in ["land", "", "..", 3]:
        assert absent not in group
        with pytest.raises(KeyError):
            group[absent]


def test_a_url(tmp_path):
    create(tmp_path / "a", VALUES)
    with web_server(tmp_path) as url:
        assert_same(zarrkit.open(f"{url}/a")[1], VALUES[1])
        with pytest.raises(FileNotFoundError):
            zarrkit.open(f"{url}/b")


def test_a_missing_store_and_a_damaged_chunk(tmp_path):
    with pytest.raises(FileNotFoundError):
        zarrkit.open(tmp_path / "absent")
    array = create(tmp_path, numbers(4), chunks=(2,))
    (tmp_path / "c/1").write_bytes(b"not zstd")
    with pytest.raises(zarrkit.InvalidError, match="c/1"):
        array[:]
    assert array[:2].tolist() == [1, 2]


def test_indices_need_not_be_aligned(tmp_path):
    array = zarrkit.create(tmp_path / "a", shape=(9,), dtype="i4")
    indices = np.frombuffer(b"\0" + np.array([7, 2], np.int64).tobytes(), np.int64, offset=1)
    array[indices] = [70, 20]
    assert array[indices].tolist() == array[[7, 2]].tolist() == [70, 20]


@pytest.mark.parametrize("shards", [None, (60_000,)])
def test_a_long_column_of_strings_comes_whole_and_in_any_order(tmp_path, shards):
    values = np.strings.multiply(np.arange(130_001).astype("T"), np.arange(130_001) % 5)
    values[20_000:40_000] = ""
    zarr.create_array(tmp_path, data=values, chunks=(20_000,), shards=shards)
    array = zarrkit.open(tmp_path)
    for key in (..., slice(None, None, -1), slice(1, None), np.roll(np.arange(130_001), 1)):
        assert (array[key] == values[key]).all()
