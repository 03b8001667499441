"""Creating, assigning to and editing nodes. zarr-python and NumPy say what is right."""

import _thread
import json
import math
import pickle
import threading

import hypothesis.extra.numpy as npst
import ml_dtypes
import numcodecs
import numpy as np
import pytest
import zarr
import zarrkit
from hypothesis import given, settings
from hypothesis import strategies as st
from support import KEYS, THEIRS, assert_same, numbers, theirs
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, TransposeCodec, ZstdCodec
from zarrkit import _indexing, _transfer

VALUES = numbers((4, 5, 3, 6))
ASSIGNED = st.sampled_from([-7, 2.5, [9], 2**40, np.int8(3), np.array(8.0), "x", None, "fit", "row", "deep", "misfit"])


@settings(max_examples=6 * settings().max_examples)
@given(key=KEYS, value=ASSIGNED)
def test_any_assignment_does_what_it_does_in_numpy(key, value):
    contents, expected = {}, VALUES.copy()
    array = zarrkit.create(contents, data=VALUES, chunks=(2, 2, 3, 4), shards=(4, 4, 3, 4), compressors=None)
    try:
        if isinstance(value, str) and value != "x":
            fit = -numbers(np.shape(VALUES[key]), "f8")
            shapes = {"fit": fit, "row": fit[(0,) * (fit.ndim - 1)], "deep": fit[None], "misfit": np.ones((2, 7))}
            value = shapes[value]
        expected[key] = value
    except (IndexError, OverflowError, TypeError, ValueError):
        # NumPy's rules for nested lists, and for a mask of the whole array, are stricter than for anything else.
        if not isinstance(value, list | np.ndarray) or np.shape(value) == (2, 7):
            with pytest.raises((IndexError, OverflowError, TypeError, ValueError)):
                array[key] = value
    else:
        array[key] = value
    assert_same(array[...], expected)


@given(lists=st.tuples(*[st.lists(st.integers(-3, 2), max_size=4) | npst.arrays(bool, n) for n in (4, 3)]))
def test_oindex_takes_every_combination(lists):
    array, expected = zarrkit.create({}, data=VALUES, chunks=(3, 2, 2, 4)), VALUES.copy()
    rows, columns = (np.array(it, getattr(it, "dtype", int)) for it in lists)
    crossed = np.ix_(rows, range(4, 0, -2), columns)
    assert_same(array.oindex[lists[0], 4:0:-2, lists[1], 1], VALUES[..., 1][crossed])
    array.oindex[lists[0], 4:0:-2, lists[1], 1] = expected[..., 1][crossed] = -VALUES[..., 1][crossed]
    assert_same(array[...], expected)


def test_values_that_need_a_copy_go_in_pieces_of_whole_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(_transfer, "PIECE_BYTES", 8)
    monkeypatch.setattr(_indexing, "POINTS_AT_ONCE", 20)
    array, expected = zarrkit.create(tmp_path, shape=VALUES.shape, dtype="i4", chunks=(2, 2, 3, 4)), 0 * VALUES
    calls, write = [], _transfer.write_from
    monkeypatch.setattr(_transfer, "write_from", lambda *arguments: (calls.append(1), write(*arguments)))
    array[::-1, 1:] = expected[::-1, 1:] = np.arange(6.0)
    assert len(calls) == 2 * 3 * 2
    array.vindex[[0, 3, 0], :, [1, 2, 0]] = expected[[0, 3, 0], :, [1, 2, 0]] = numbers((3, 5, 6))
    assert_same(theirs(tmp_path)[...], expected)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("dtype", ["?", ">i2", "u8", "f2", "c8", "M8[s]", "m8[D]", "S3", "U3", "T", "i2,>f4"])
def test_zarr_python_reads_each_type(tmp_path, dtype, zarr_format):
    values = numbers((3, 4), dtype)
    fill = values[1, 1]
    array = zarrkit.create(tmp_path, shape=(4, 4), dtype=dtype, chunks=3, fill_value=fill, zarr_format=zarr_format)
    array[:3] = values
    assert theirs(tmp_path)[...].tolist() == [*values.tolist(), [np.asarray(fill, dtype).item()] * 4]


@pytest.mark.parametrize(
    ("dtype", "values", "stored"),
    [
        (ml_dtypes.bfloat16, [1, -2], b"\x80\x3f\x00\xc0"),
        ("float8_e5m2", [1, -2], b"\x3c\xc0"),
        ("complex_bfloat16", [(1, -2)], b"\x80\x3f\x00\xc0"),
        ([("a", ml_dtypes.bfloat16), ("b", "u1")], [(1, 7)], b"\x80\x3f\x07"),
        ("V2", [b"ab"], b"ab"),
        (bytes, [b"ab", b""], b"\2\0\0\0\2\0\0\0ab\0\0\0\0"),
    ],
)
def test_the_types_that_numpy_lacks(tmp_path, dtype, values, stored):
    zarrkit.create(tmp_path, shape=len(values), dtype=dtype, compressors=None)[:] = values
    assert (tmp_path / "c/0").read_bytes() == stored
    assert zarrkit.validate(tmp_path, data=True, strict=True)


def test_integers_of_less_than_a_byte(tmp_path):
    zarrkit.create(tmp_path, shape=3, dtype="int4", fill_value=-1, compressors=None)[:2] = [7, -2]
    assert [byte & 15 for byte in (tmp_path / "c/0").read_bytes()] == [7, 14, 15]
    assert zarrkit.validate(tmp_path, data=True, strict=True)
    zarrkit.open(tmp_path, mode="r+")[:] = -1
    assert not (tmp_path / "c/0").exists()


@pytest.mark.parametrize("codec", [numcodecs.JSON(), numcodecs.VLenArray("<i2")])
def test_objects(tmp_path, codec):
    options = {"dtype": object, "filters": [codec], "compressors": None, "zarr_format": 2}
    array = zarrkit.create(tmp_path, shape=2, chunks=4, **options)
    array[:] = [[1, 2], [3, 4]]
    array[1] = [5]
    array.append([[6, 7], [8, 9]])
    assert [list(item) for item in codec.decode((tmp_path / "0").read_bytes())] == [[1, 2], [5], [6, 7], [8, 9]]


RECORD = [("a", "i2"), ("b", ">f4"), ("c", "U2")]


@pytest.mark.parametrize("layout", [{"zarr_format": 2, "order": "F"}, {"shards": (4, 3)}])
@pytest.mark.parametrize("fields", ["b", ["a", "c"]])
@pytest.mark.parametrize("key", [(...,), (1, 2), np.s_[::-2, 1:], ([3, 0, 3], [1, 2, 1])])
def test_the_fields_of_records(tmp_path, key, fields, layout):
    expected = numbers((5, 3), RECORD)
    array = zarrkit.create(tmp_path, data=expected, chunks=(2, 3), **layout)
    names = [fields] if isinstance(fields, str) else fields
    for value in (7, expected[::-1][fields][key].copy()):
        array[(*names, *key)] = expected[fields][key] = value
        assert theirs(tmp_path)[...].tolist() == expected.tolist()
        assert array.get_basic_selection(key, fields=fields).tolist() == expected[fields][key].tolist()
    assert array.read("a", out=np.zeros((5, 3))).tolist() == expected["a"].tolist()


def test_a_field_keeps_what_is_written_to_another_meanwhile():
    class Late(dict):
        """Has another field of the second chunk written while the first is being stored."""

        def __setitem__(self, key, value):
            super().__setitem__(key, value)
            if key == "c/0":
                super().__setitem__("c/1", other["c/1"])

    options = {"shape": 2, "chunks": 1, "dtype": "i2,i2", "threads": 1}
    zarrkit.create(other := {}, **options)[1] = (0, 9)
    zarrkit.create(contents := Late(), **options)["f0"] = [1, 2]
    assert theirs(contents)[...].tolist() == [(1, 0), (2, 9)]


@pytest.mark.parametrize("layout", [{"chunks": (2, 4)}, {"chunks": (1, 2), "shards": (2, 4)}, {"chunks": [[1, 4], 4]}])
def test_blocks_are_those_of_zarr_python(tmp_path, layout):
    array = zarrkit.create(tmp_path, data=numbers((5, 9)), **layout)
    expected = zarr.create_array({}, data=numbers((5, 9)), **layout)
    assert (array.nchunks, array.cdata_shape) == (expected.nchunks, expected.cdata_shape)
    for number, key in enumerate([1, (-1, -1), np.s_[:2, 1:]]):
        assert_same(array.blocks[key], expected.blocks[key])
        array.blocks[key] = expected.blocks[key] = -number
    assert_same(theirs(tmp_path)[...], expected[...])
    for key in (3, np.s_[::2], [0]):
        with pytest.raises(IndexError):
            array.blocks[key]


SCRIPTS = [
    lambda it, path: it.zeros((3, 2), chunks=(2, 2), dtype="i4", store=path),
    lambda it, path: it.ones(3, store=path, chunks=False),
    lambda it, path: it.full(3, 7, dtype="u1", store=path, zarr_format=2),
    lambda it, path: it.array(VALUES, store=path, zarr_format=2, dimension_separator="/"),
    lambda it, path: it.open(path, shape=(2,)).__setitem__(0, 0.1),
    lambda it, path: it.create_array(path, shape=2, dtype="M8[s]"),
    lambda it, path: [it.group(path).require_array("a/b", shape=(2,), dtype="i2").__setitem__(n, 5) for n in (0, 1)],
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_needs_only_another_import(tmp_path, script):
    def stored(module):
        script(module, path := tmp_path / module.__name__)
        array = node["a/b"] if isinstance(node := theirs(path), zarr.Group) else node
        return array.dtype, array[...].tolist(), getattr(array.metadata, "dimension_separator", None)

    assert stored(zarrkit) == stored(zarr)


def test_a_required_array_must_fit():
    (root := zarrkit.group()).require_array("a/b", shape=2, dtype="i2")
    assert root.require_array("a/b", shape=2, dtype="i4").dtype == "i2"
    for options in ({"shape": 3}, {"dtype": "i1"}, {"dtype": "i4", "exact": True}):
        with pytest.raises(TypeError):
            root.require_array("a/b", **options)
    assert [[*dict(root.members(depth))] for depth in (0, 1, None)] == [["a"], ["a", "a/b"], ["a", "a/b"]]


LAYOUTS = [
    {"chunks": (2, 5, 1, 4), "shards": (4, 5, 3, 4), "dimension_names": ["t", None, "y", "x"]},
    {"compressors": BloscCodec(cname="lz4"), "fill_value": 3, "attributes": {"units": "K"}},
    {"compressors": [GzipCodec(level=1), Crc32cCodec()], "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    {"filters": [TransposeCodec(order=(1, 0, 3, 2))], "serializer": BytesCodec(endian="big")},
    {"compressors": None, "chunks": [[1, 3], 5, [2, 1], 6]},
    {"zarr_format": 2, "order": "F", "fill_value": None, "compressors": numcodecs.Blosc("zstd", 2, 2)},
    {"zarr_format": 2, "filters": [numcodecs.Delta("<i4")], "compressors": numcodecs.Zlib(1)},
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_array_is_made_as_zarr_python_makes_it(tmp_path, layout):
    options = {"data": VALUES, "chunks": (2, 2, 2, 2), "compressors": ZstdCodec(level=2)} | layout
    zarrkit.create(tmp_path / "ours", **options)
    with zarr.config.set(THEIRS):
        expected = zarr.create_array(tmp_path / "theirs", **options)
    found = theirs(tmp_path / "ours")
    assert_same(found[...], VALUES)
    for name in (
        "write_chunk_sizes",
        "read_chunk_sizes",
        "fill_value",
        "filters",
        "serializer",
        "compressors",
        "attrs",
    ):
        assert getattr(found, name) == getattr(expected, name)
    keys = [{file.relative_to(root) for file in root.rglob("[0-9]*")} for root in tmp_path.iterdir()]
    assert keys[0] == keys[1]


def test_shards_can_be_left_to_zarrkit(tmp_path):
    zarrkit.create(tmp_path, shape=(0, 100), dtype="u1", chunks=(1, 40), shards="auto", compressors="blosc:zstd")
    assert (theirs(tmp_path).shards, theirs(tmp_path).compressors[0].to_dict()["name"]) == ((1024, 160), "blosc")


@pytest.mark.parametrize(
    "options",
    [
        *({"chunks": (0,)}, {"chunks": (1, 1)}, {"chunks": 2, "shards": 3}, {"shape": -1}, {"shape": 5}),
        *({"compressors": "rar"}, {"fill_value": "x"}, {"dtype": "i3"}, {"dtype": object}, {"order": "K"}),
        *({"data": ["x"], "dtype": "f4"}, {"attributes": {"a": {1}}}, {"zarr_format": 4}, {"chunk": 1}),
        *({"zarr_format": 2, "shards": 4}, {"dimension_names": ["a", "b"]}, {"filters": [{"name": "none"}]}),
        *({"data": np.array(["a", None], kind)} for kind in (object, np.dtypes.StringDType(na_object=None))),
    ],
    ids=str,
)
def test_a_bad_option_overwrites_nothing(tmp_path, options):
    zarrkit.create(tmp_path, data=numbers(3))
    with pytest.raises((TypeError, ValueError, zarrkit.UnsupportedError)):
        zarrkit.create(tmp_path, overwrite=True, **{"data": numbers(4)} | options)
    assert_same(theirs(tmp_path)[...], numbers(3))


def test_the_modes(tmp_path):
    with pytest.raises(FileNotFoundError):
        zarrkit.open(tmp_path / "a", mode="r+")
    zarrkit.open(tmp_path / "a", mode="a", shape=3, dtype="i4")[:] = 1
    zarrkit.open(tmp_path / "a", mode="a", shape=3, dtype="i4")[0] = 2
    with pytest.raises(FileExistsError):
        zarrkit.open(tmp_path / "a", mode="w-")
    array = zarrkit.open(tmp_path / "a")
    edits = [array.appender, array.writer, array.attrs.clear, lambda: array.resize(1), lambda: array.append([1])]
    for edit in [*edits, lambda: array.__setitem__(0, 1), lambda: array.oindex.__setitem__([0], 1)]:
        with pytest.raises(zarrkit.ReadOnlyError):
            edit()
    pickle.loads(pickle.dumps(zarrkit.open(tmp_path / "a", mode="r+")))[2] = 3
    assert theirs(tmp_path / "a")[...].tolist() == [2, 1, 3]
    assert isinstance(zarrkit.open(tmp_path / "a", mode="w"), zarrkit.Group)
    assert isinstance(theirs(tmp_path / "a"), zarr.Group)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("options", [{}, {"shape": 2, "dtype": "u1"}])
def test_attributes_are_a_mapping_that_keeps_the_edits_of_others(tmp_path, options, zarr_format):
    first = {"old": 1, "gap": [math.inf, 2**70], "kept": math.nan}
    node = zarrkit.open(tmp_path, mode="x", attributes=first, zarr_format=zarr_format, **options)
    zarrkit.open(tmp_path, mode="r+").attrs["other"] = np.arange(2)
    node.attrs |= {"new": np.float32(0.5)}
    del node.attrs["old"]
    expected = json.dumps({"gap": first["gap"], "kept": math.nan, "other": [0, 1], "new": 0.5})
    assert json.dumps(theirs(tmp_path).attrs.asdict()) == json.dumps(node.attrs) == expected
    with pytest.raises(KeyError):
        del node.attrs["old"]
    node.attrs.put({"only": "é"})
    assert theirs(tmp_path).attrs.asdict() == pickle.loads(pickle.dumps(node.attrs)) == {"only": "é"}


def test_groups_gain_and_lose_children(tmp_path):
    root = zarrkit.create_group(tmp_path, zarr_format=2, use_consolidated=True)
    zarr.consolidate_metadata(tmp_path)
    level = root.create_array("sea/level", data=numbers(3))
    root["depth"] = [1.5]
    root.require_group("sea").require_group("ice")
    assert (level.name, level.path, level.basename, level.zarr_format) == ("/sea/level", "sea/level", "level", 2)
    assert ([*root.array_keys()], [*root.group_keys()]) == (["depth"], ["sea"])
    assert sorted(dict(theirs(tmp_path).members(None))) == ["depth", "sea", "sea/ice", "sea/level"]
    del root["sea"]
    assert (list(root), list(theirs(tmp_path)), (tmp_path / "sea").exists()) == (["depth"], ["depth"], False)
    for absent in ("sea", ""):
        with pytest.raises(KeyError):
            del root[absent]


def test_appends_from_threads_all_survive(tmp_path):
    array = zarrkit.create(tmp_path, shape=(0, 2), dtype="i4", chunks=(3, 2))
    threads = [threading.Thread(target=array.append, args=([[n, n]],)) for n in range(8)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert (array.shape, sorted(theirs(tmp_path)[:, 1])) == ((8, 2), list(range(8)))
    with pytest.raises(ValueError, match="cannot be appended"):
        array.append(np.ones((2, 4)))


@pytest.mark.parametrize("axis", [0, -2])
@pytest.mark.parametrize("dtype", ["i4", "T"])
def test_a_stream_stores_each_shard_once(axis, dtype):
    class Counting(dict):
        def __setitem__(self, key, value):
            assert key == "zarr.json" or key not in self
            super().__setitem__(key, value)

    values, contents = numbers((9, 9, 4), dtype), Counting()
    shape = np.take(values, [], axis).shape
    array = zarrkit.create(contents, shape=shape, dtype=dtype, chunks=(2, 2, 2), shards=(4, 4, 4))
    with array.appender(axis) as stream:
        for index in range(4):
            stream.write(np.take(values, index, axis))
        stream.flush()
        assert array.shape[axis] == theirs(contents).shape[axis] == stream.position == 4
        for refused in (lambda: stream.write(np.ones((4, 9))), lambda: array.append(values)):
            with pytest.raises(zarrkit.ArgumentError):
                refused()
        stream.write(np.take(values, range(4, 9), axis))
    assert_same(theirs(contents)[...], values)
    assert array.shape == values.shape


def test_a_stream_goes_on_while_another_thread_waits_to_append(tmp_path):
    array = zarrkit.create(tmp_path, shape=0, dtype="i4")
    with array.appender() as stream:
        (other := threading.Thread(target=array.append, args=([9],))).start()
        for value in range(3):
            stream.write(value)
            stream.flush()
    other.join()
    assert array[...].tolist() == [0, 1, 2, 9]


def test_a_stream_keeps_its_slices_after_an_exception(tmp_path):
    array = zarrkit.create(tmp_path, shape=(4, 2), dtype="i4", chunks=(1, 2), shards=(4, 2))
    with pytest.raises(ValueError, match="room for 2"), array.writer(start=1) as stream:
        stream.write([1, 2])
        stream.write(np.ones((3, 2)))
    assert theirs(tmp_path)[...].tolist() == [[0, 0], [1, 2], [0, 0], [0, 0]]


@pytest.mark.parametrize("is_folder", [False, True])
def test_what_would_wait_for_this_threads_appender_is_refused(tmp_path, is_folder):
    store = tmp_path / "root" if is_folder else {}
    root, more = zarrkit.create_group(store), zarrkit.group()
    more.create_array("a/b", data=[7], dtype="i4", dimension_names=["time"])
    with root.create_array("a/b", shape=0, dtype="i4", dimension_names=["time"]).appender() as stream:
        other = zarrkit.open(store / "a/../a/b", mode="r+") if is_folder else zarrkit.open(store, "a/b", mode="r+")
        for edit in (
            *(other.appender, lambda: other.append([9]), lambda: other.resize(9), lambda: root.__delitem__("a")),
            *(lambda: zarrkit.open(store, mode="w"), lambda: zarrkit.copy(VALUES, other, overwrite=True)),
            *(lambda: zarrkit.copy(more, store, append="time"), lambda: zarrkit.copy(more, store, update=True)),
        ):
            with pytest.raises(zarrkit.ArgumentError, match="appender"):
                edit()
        root.create_array("a/bc", data=[1]).append([2])
        zarrkit.copy(np.array([3]), root["a/bc"], append=0)
        stream.write(1)
    assert theirs(store)["a/b"][...].tolist() == [1]


def test_a_stream_raises_the_stores_failure_and_no_other():
    class Full(dict):
        def __setitem__(self, key, value):
            if key == "c/1":
                raise TimeoutError("no room")
            super().__setitem__(key, value)

    array = zarrkit.create(contents := Full(), shape=0, dtype="i4", chunks=2)
    with pytest.raises(TimeoutError), array.appender() as stream:
        stream.write([1])
        stream.flush()
        stream.write([2, 3, 4])
    array.append([5])
    assert theirs(contents)[...].tolist() == [1, 5]


def test_ctrl_c_inside_the_store_loses_no_slice():
    class Interrupting(dict):
        def __setitem__(self, key, value):
            if key == "c/0":
                _thread.interrupt_main()
            super().__setitem__(key, value)

    array = zarrkit.create(contents := Interrupting(), shape=0, dtype="i4", chunks=2)
    with pytest.raises(KeyboardInterrupt), array.appender() as stream:
        stream.write([1, 2, 3])
    assert theirs(contents)[...].tolist() == [1, 2, 3]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["u2", "f2", "i4", "f8", "c8", "c16", "M8[s]"])
def test_values_in_the_other_byte_order_are_stored_as_the_same_numbers(dtype, order):
    expected = np.arange(1, 25).reshape(4, 6).astype(dtype)
    swapped = expected.astype(expected.dtype.newbyteorder(), order=order)
    for stored in (expected.dtype, swapped.dtype):
        for chunks in [(4, 6), (3, 4)]:
            contents = {}
            zarrkit.create(contents, shape=(4, 6), dtype=stored, chunks=chunks, zarr_format=2)[...] = swapped
            assert np.array_equal(theirs(contents)[...], expected)


def test_info_has_the_metadata_and_what_is_stored(tmp_path):
    theirs = zarr.create_array(tmp_path, name="a", shape=(6,), dtype="u1", chunks=(2,), compressors=None)
    theirs[:4] = 1
    group = zarrkit.open(tmp_path)
    assert [node.shape for node in group["a"].info.values()] == [(6,)]
    assert [node.node_type for node in group.info.values()] == ["group"]
    [stored] = [node.storage for node in group.info_complete().values() if node.storage]
    assert (stored.stored_chunks, stored.stored_bytes) == (theirs.nchunks_initialized, 4)
