"""The pipeline, on the buffers, types and settings that the strategies do not reach."""

import asyncio
import itertools
import json
import pickle
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import numcodecs
import numpy as np
import pytest
import xarray as xr
import zarr
import zarrkit
from support import LENIENT, OURS, THEIRS, assert_same, numbers, reopened
from zarr.codecs import GzipCodec, ShardingCodec
from zarr.core.buffer import cpu
from zarr.errors import ChunkNotFoundError
from zarrkit import _brief_reads, _native

LAYOUTS = {
    "v2": {"zarr_format": 2},
    "v2 F": {"zarr_format": 2, "order": "F", "chunk_key_encoding": {"name": "v2", "separator": "/"}},
    "v3": {},
    "v3 F, dots": {"config": {"order": "F"}, "chunk_key_encoding": {"name": "default", "separator": "."}},
    "sharded": {"shards": (4, 6)},
}
RECORD = [("id", "<u2"), ("at", "<f8"), ("name", "<U3")]
VALUES = {
    "big-endian": numbers((5, 7), ">f4"),
    "complex": numbers((5, 7), ">c8"),
    "times": numbers((5, 7), ">M8[ms]"),
    "durations": numbers((5, 7), "m8[D]"),
    "records": numbers((5, 7), RECORD),
    "big-endian records": numbers((5, 7), [("id", ">u2"), ("at", ">f8")]),
    "records of both orders": numbers((5, 7), [("id", ">u2"), ("at", "<f8")]),
    "fixed text": numbers((5, 7), ">U2"),
    "fixed bytes": numbers((5, 7), "S2"),
    "text": np.strings.add(numbers((5, 7), "T"), "é\0😀"),
    "bytes": numbers((5, 7), "S2").astype(object),
}
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def create(store, values, **layout):
    dtype = zarr.dtype.VariableLengthBytes() if values.dtype == object else values.dtype
    return zarr.create_array(store, name="a.1/0", shape=values.shape, dtype=dtype, chunks=(2, 3), **layout)


def stored(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


@layouts
@pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
def test_each_pipeline_reads_what_the_other_wrote(tmp_path, values, layout):
    ours = create(tmp_path, values, **layout)
    theirs = reopened(ours, THEIRS)
    assert_same(ours[...], theirs[...])
    ours[:3], theirs[3:] = values[:3], values[3:]
    np.testing.assert_array_equal(theirs[...], values)
    for index in [..., (1, 2), (slice(1, 4), slice(None, None, 2)), (4, ...), ([4, 0], [1, 6])]:
        assert_same(ours[index], theirs[index])
    assert_same(ours.oindex[[3, 0, 3], np.arange(7) % 3 == 0], theirs.oindex[[3, 0, 3], np.arange(7) % 3 == 0])
    assert_same(ours.blocks[1, 1], theirs.blocks[1, 1])


def read_only(values):
    values.flags.writeable = False
    return values


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


@layouts
@pytest.mark.parametrize(
    "values",
    [
        np.asfortranarray(numbers((5, 7))),
        numbers((10, 21))[::2, ::3],
        numbers((5, 7))[::-1, ::-1],
        numbers((5, 7), ">i4"),
        numbers((5, 7), "f8"),
        np.broadcast_to(numbers(7), (5, 7)),
        np.broadcast_to(np.int32(9), (5, 7)),
        read_only(numbers((5, 7))),
        unaligned(numbers((5, 7))),
        np.array(8, ">i4"),
        7,
    ],
)
def test_any_buffer_is_written(tmp_path, values, layout):
    array, before = create(tmp_path, numbers((5, 7)), **layout), np.array(values)
    array[...] = values
    np.testing.assert_array_equal(reopened(array, THEIRS)[...], np.broadcast_to(before, (5, 7)))
    np.testing.assert_array_equal(values, before)


@layouts
def test_strings_of_every_length_from_any_buffer(tmp_path, layout):
    """NumPy keeps short, medium and long strings in three ways."""
    values = np.strings.multiply(np.array("é", "T"), numbers((5, 7)) ** 2 - 1)
    array = create(tmp_path, values, **layout)
    for given in [values, np.asfortranarray(values), values[::-1], values.astype(object), values.astype("U1300"), "x"]:
        array[...] = given
        expected = np.broadcast_to(given, (5, 7)).tolist()
        assert array[...].tolist() == reopened(array, THEIRS)[...].tolist() == expected
    used = values.copy()
    array.get_basic_selection(..., out=cpu.NDBuffer(used[:]))
    assert used.tolist() == expected


@pytest.mark.parametrize("dtype", ["<i4", ">i4", "f8"])
def test_any_buffer_is_filled_and_nothing_around_it(tmp_path, dtype):
    array = zarr.create_array(tmp_path, data=numbers((5, 7)), chunks=(2, 3))
    for part in [np.s_[:5, :7], np.s_[::2, ::-3], np.s_[2:7, 7:14]]:
        room, expected = np.zeros((10, 21), dtype), np.zeros((10, 21), dtype)
        array.get_basic_selection(..., out=cpu.NDBuffer(room[part]))
        expected[part] = numbers((5, 7))
        assert_same(room, expected)
    with pytest.raises(ValueError, match="read-only"):
        array.get_basic_selection(..., out=cpu.NDBuffer(read_only(np.zeros((5, 7), dtype))))


@layouts
def test_a_batch_is_one_call_into_the_result_itself(tmp_path, layout, monkeypatch):
    array = create(tmp_path, numbers((5, 7)), **layout)
    array[...] = numbers((5, 7))
    calls, read = [], _native.read
    monkeypatch.setattr(_native, "read", lambda *arguments: calls.append(arguments) or read(*arguments))
    result = array[...]
    [(handle, _, buffer, *_)] = calls
    assert isinstance(handle, _native.Node)
    assert np.shares_memory(buffer, result)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("value", [np.float32(2.5), np.str_("ab"), np.datetime64("2001-02-03")])
def test_no_dimensions(tmp_path, zarr_format, value):
    array = zarr.create_array(tmp_path, name="x", shape=(), dtype=value.dtype, zarr_format=zarr_format)
    array[...] = value
    assert reopened(array, THEIRS)[()] == value
    assert_same(array[()], reopened(array, THEIRS)[()])


@layouts
@pytest.mark.parametrize("keeps", [False, True])
@pytest.mark.parametrize("fill", [None, 3])
def test_empty_chunks_are_stored_as_zarr_python_would(tmp_path, layout, keeps, fill):
    layout = layout | {"config": layout.get("config", {}) | {"write_empty_chunks": keeps}, "compressors": None}
    sizes = []
    for name, settings in {"ours": OURS, "theirs": THEIRS}.items():
        with zarr.config.set(settings):
            array = create(tmp_path / name, numbers((5, 7)), fill_value=fill, **layout)
        array[:4] = 1
        array[:2] = array[4, 0] = array[2:4, 6] = fill or 0
        sizes.append({path: (tmp_path / name / path).stat().st_size for path in stored(tmp_path / name)})
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("dtype", ["i2", "M8[s]", "U2", "T", RECORD])
def test_a_v2_array_without_a_fill_value_reads_as_in_zarr_python(tmp_path, dtype):
    array = zarr.create_array(tmp_path, shape=(5,), chunks=(2,), dtype=dtype, fill_value=None, zarr_format=2)
    array[:1] = numbers(1, dtype)
    assert_same(array[:], reopened(array, THEIRS)[:])


def test_missing_chunks_can_be_refused(tmp_path):
    array = zarr.create_array(tmp_path, shape=(4,), chunks=(2,), dtype="u1", config={"read_missing_chunks": False})
    array[:2] = 1
    assert array[:2].tolist() == [1, 1]
    with pytest.raises(ChunkNotFoundError, match="c/1"):
        array[:]


@pytest.mark.parametrize("grid", [{"chunks": (4,)}, {"chunks": (2,), "shards": (8,)}, {"chunks": [[2, 3]]}])
def test_a_resized_array_loses_nothing(tmp_path, grid):
    array = zarr.create_array(tmp_path, shape=(5,), dtype="i4", **grid)
    array[:] = numbers(5)
    array.append(numbers(6) + 5)
    array[4:5] = 50
    array[:5] = array[:5]
    assert array[:].tolist() == reopened(array, THEIRS)[:].tolist() == [1, 2, 3, 4, 50, 6, 7, 8, 9, 10, 11]
    array.resize((3,))
    array[:] = 0
    assert reopened(array, THEIRS)[:].tolist() == [0, 0, 0]


def test_the_far_corner_of_a_vast_array(tmp_path):
    array = zarr.create_array(tmp_path, shape=(10**12, 10**6), chunks=(10, 10), dtype="u1")
    array[-1, -3:] = [1, 2, 3]
    assert array[-1, -4:].tolist() == reopened(array, THEIRS)[-1, -4:].tolist() == [0, 1, 2, 3]


def test_a_negative_step_is_refused_as_by_zarr_python(tmp_path):
    with pytest.raises(IndexError):
        zarr.create_array(tmp_path, data=numbers(4))[::-1]


class Reversed(numcodecs.abc.Codec):
    codec_id = "zarrkit-tests.reversed"

    def encode(self, buf):
        return numcodecs.compat.ensure_bytes(buf)[::-1]

    def decode(self, buf, out=None):
        return self.encode(buf)


@dataclass(frozen=True)
class NotGzip(GzipCodec):
    """It goes by the name of gzip, and stores bytes as they are."""

    async def _decode_single(self, chunk_bytes, chunk_spec):
        return chunk_bytes

    _encode_single = _decode_single


numcodecs.register_codec(Reversed)


@pytest.mark.parametrize(
    ("layout", "first_chunk"),
    [({"compressors": Reversed(), "zarr_format": 2}, b"\2\1"), ({"compressors": NotGzip()}, b"\1\2")],
)
def test_what_zarrkit_cannot_do_goes_to_zarr_python_unless_strict(tmp_path, layout, first_chunk):
    with zarr.config.set({"codec_pipeline.strict": False}):
        array = zarr.create_array(tmp_path, data=numbers(4, "u1"), chunks=(2,), **layout)
    assert (tmp_path / array.metadata.encode_chunk_key((0,))).read_bytes() == first_chunk
    assert array[1:].tolist() == [2, 3, 4]
    for use in [lambda strict: strict[:], lambda strict: strict.__setitem__(0, 1)]:
        with pytest.raises(zarrkit.UnsupportedError, match=type(layout["compressors"]).__name__):
            use(reopened(array, OURS))


@pytest.mark.parametrize("codec", [numcodecs.JSON(), numcodecs.MsgPack()], ids=["json2", "msgpack2"])
@pytest.mark.parametrize(
    ("dtype", "values"),
    [(str, ["a", '"b"', "12", ""]), (zarr.dtype.VariableLengthBytes(), ["a", {"x": 1.5}, [1, None], 12])],
    ids=["strings", "objects"],
)
def test_elements_in_json_or_msgpack_are_left_to_zarr_python(codec, dtype, values):
    """zarrkit would give each element's JSON text."""
    data, stored = np.fromiter(values, object), {}
    with zarr.config.set(LENIENT):
        layout = {"shape": (4,), "chunks": (2,), "filters": [codec], "compressors": None, "zarr_format": 2}
        array = zarr.create_array(stored, dtype=dtype, **layout)
    for number in range(2):
        stored[str(number)] = cpu.Buffer.from_bytes(codec.encode(data[2 * number :][:2]))
    assert array[:].tolist() == values
    if dtype is not str:
        array[1:3] = data[:2]
        assert codec.decode(stored["1"].to_bytes()).tolist() == values[1::2]
    with pytest.raises(zarrkit.UnsupportedError, match=codec.codec_id):
        reopened(array, OURS)[:]


@layouts
def test_an_array_equals_its_pickle_and_itself_opened_again(tmp_path, layout):
    array = create(tmp_path, numbers((5, 7)), **layout)
    array.resize((6, 7))
    array[...] = 1
    assert pickle.loads(pickle.dumps(array)) == array
    assert zarr.open_array(tmp_path, path=array.path).with_config(array.config) == array
    assert reopened(array, LENIENT) != array


@pytest.mark.parametrize("order", ["morton", "lexicographic", "colexicographic", "unordered"])
@pytest.mark.parametrize("inner", [False, True])
@pytest.mark.parametrize("index_location", ["start", "end"])
def test_inner_chunks_are_stored_in_zarr_pythons_order(tmp_path, order, inner, index_location):
    nested = ShardingCodec(chunk_shape=(1, 1, 1), subchunk_write_order=order)
    options = {"index_location": index_location, "subchunk_write_order": order} | (
        {"codecs": [nested]} if inner else {}
    )
    layout = {"chunks": (6, 10, 2), "serializer": ShardingCodec(chunk_shape=(2, 2, 1), **options), "compressors": None}
    for name, settings in {"ours": OURS, "theirs": THEIRS}.items():
        with zarr.config.set(settings):
            array = zarr.create_array(tmp_path / name, data=numbers((6, 10, 2)), **layout)
        array[2:4, 1:6] = 0
    assert (tmp_path / "ours/c/0/0/0").read_bytes() == (tmp_path / "theirs/c/0/0/0").read_bytes()


LIMITED = {
    "numbers": (numbers(1000, "u1"), {}),
    "v2": (numbers(1000, "u1"), {"zarr_format": 2, "compressors": numcodecs.Blosc()}),
    "strings": (np.array(["x" * 992], "T"), {}),
    "inner chunks": (numbers(4000, "u1"), {"shards": (4000,), "chunks": (1000,)}),
    "widened": (numbers(125, "u1"), {"zarr_format": 2, "filters": numcodecs.AsType("u8", "u1")}),
    "whole shards": (numbers(836, "u1"), {"serializer": ShardingCodec(chunk_shape=(836 // 2,))}),
}


@pytest.mark.parametrize(("values", "layout"), LIMITED.values(), ids=LIMITED)
def test_the_limit_on_decompressed_bytes_holds(tmp_path, values, layout):
    """Each of these decompresses to between 800 and 1000 bytes."""
    array = zarr.create_array(tmp_path, data=values, **{"chunks": values.shape} | layout)
    with zarr.config.set({"codec_pipeline.max_decompressed_nbytes": 1000}):
        assert_same(array[:], values)
    with zarr.config.set({"codec_pipeline.max_decompressed_nbytes": 799}):
        for handle, error in [(array, zarrkit.Error), (reopened(array, LENIENT), ValueError)]:
            with pytest.raises(error, match=r"799 bytes that the .*max_decompressed_nbytes"):
                handle[:]
    with zarr.config.set({"codec_pipeline.max_decompressed_nbytes": "1kB"}), pytest.raises(ValueError, match="1kB"):
        array[:]


def test_the_limit_is_not_on_chunks_without_a_compressor(tmp_path):
    array = zarr.create_array(tmp_path, data=numbers(100), compressors=zarr.codecs.Crc32cCodec())
    with zarr.config.set({"codec_pipeline.max_decompressed_nbytes": 10}):
        assert_same(array[:], numbers(100))


def test_a_batch_that_is_no_box_is_not_taken_for_one(tmp_path):
    with zarr.config.set({"codec_pipeline.strict": False}):
        array = zarr.create_array(tmp_path, data=numbers((4, 4)), chunks=(2, 2))
    spec = zarr.core.array_spec.ArraySpec((2, 2), array.metadata.dtype, 0, array.config, cpu.buffer_prototype)
    batch = [
        (array.store_path / "c/0/0", spec, np.s_[0:1, 0:2], np.s_[0:1, 0:2], False),
        (array.store_path / "c/0/1", spec, np.s_[1:2, 0:2], np.s_[0:1, 2:4], False),
    ]
    out = np.zeros((1, 4), "i4")
    asyncio.run(array.async_array.codec_pipeline.read(batch, cpu.NDBuffer(out)))
    assert out.tolist() == [[1, 2, 7, 8]]


@layouts
@pytest.mark.parametrize("wrap", [lambda store: store, zarr.storage.WrapperStore])
@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: b"", lambda data: b"\xff" * len(data)])
def test_a_damaged_chunk_is_an_exception_that_names_its_key(tmp_path, layout, wrap, damage):
    with zarr.config.set(LENIENT):
        array = create(wrap(zarr.storage.LocalStore(tmp_path)), numbers((5, 7)), **layout)
    array[...] = numbers((5, 7))
    key = f"{array.path}/{array.metadata.encode_chunk_key((0, 1))}"
    (tmp_path / key).write_bytes(damage((tmp_path / key).read_bytes()))
    column = (array.shards or array.chunks)[1]
    for use in [lambda: array[...], lambda: array[0, column], lambda: array.__setitem__((0, column), 5)]:
        with pytest.raises(zarrkit.InvalidError, match=key) as caught:
            use()
        assert caught.value.key == key
    assert array[0, 0] == 1


def test_threads_that_write_parts_of_one_shard_lose_nothing(tmp_path):
    array = zarr.create_array(tmp_path, shape=(8, 20), chunks=(2, 5), shards=(8, 20), dtype="i4")

    def write(row):
        for column in range(20):
            array[row, column] = 20 * row + column + 1

    threads = [threading.Thread(target=write, args=(row,)) for row in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert_same(array[...], numbers((8, 20)))


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize(("writer", "reader"), [(OURS, OURS), (OURS, THEIRS), (THEIRS, OURS)])
def test_an_xarray_dataset_round_trips(tmp_path, zarr_format, writer, reader):
    rain = numbers((6, 4), "f4") / 4
    rain[1, 2] = np.nan
    dataset = xr.Dataset(
        {"rain": (("time", "place"), rain, {"units": "mm"}), "wet": (("time", "place"), rain > 2), "level": ((), 2.5)},
        {"time": xr.date_range("2020-01-01", periods=6), "place": np.array(["Oslo", "Łódź", "", "東京"], object)},
        {"title": "Rain"},
    )
    dataset["packed"] = dataset.rain.copy()
    encoding = {"packed": {"dtype": "i2", "scale_factor": 0.25, "_FillValue": -1}}
    if zarr_format == 3:
        encoding["rain"] = {"chunks": (1, 2), "shards": (2, 4)}
    with zarr.config.set(writer):
        dataset.isel(time=slice(4)).chunk(time=2).to_zarr(tmp_path, zarr_format=zarr_format, encoding=encoding)
        dataset.isel(time=slice(4, 6)).to_zarr(tmp_path, append_dim="time")
    with zarr.config.set(reader):
        xr.testing.assert_identical(xr.open_zarr(tmp_path).compute(), dataset)
        some = {"time": [5, 0], "place": slice(None, None, -2)}
        xr.testing.assert_identical(xr.open_zarr(tmp_path, chunks=None).isel(some).load(), dataset.isel(some))


class Unlistable(zarr.storage.WrapperStore):
    supports_listing = False


@pytest.mark.parametrize("can_list", [True, False])
@pytest.mark.parametrize("separator", [".", "/"])
def test_nested_keys_without_a_separator_are_refused_and_not_read_as_fill(tmp_path, separator, can_list):
    values = numbers((4, 6), "i4")
    values[:2, :3] = 0
    keys = {"name": "v2", "separator": separator}
    with zarr.config.set(THEIRS):
        zarr.create_array(tmp_path, data=values, chunks=(2, 3), zarr_format=2, chunk_key_encoding=keys, fill_value=0)
    document = json.loads((tmp_path / ".zarray").read_text())
    del document["dimension_separator"]
    (tmp_path / ".zarray").write_text(json.dumps(document))
    before, store = sorted(tmp_path.rglob("*")), zarr.storage.LocalStore(tmp_path)
    with zarr.config.set(OURS):
        array = zarr.open_array(store if can_list else Unlistable(store), mode="r+", zarr_format=2)
    if separator == ".":
        assert_same(array[...], values)
        return
    with pytest.raises(zarrkit.InvalidError, match="dimension_separator"):
        array[...]
    with pytest.raises(zarrkit.InvalidError, match="dimension_separator"):
        array[...] = 1
    assert sorted(tmp_path.rglob("*")) == before


@layouts
def test_small_reads_in_a_loop_follow_what_others_do(tmp_path, layout):
    values = numbers((5, 7), "i4")
    create(tmp_path, values, **layout)[...] = values
    array = zarr.open_array(tmp_path, path="a.1/0", mode="r")
    keys = [(1, slice(1, 3)), (slice(2, 4), slice(3, 6, 2)), (4, 6), (slice(1, 4), 2), ([3, 2], slice(0, 2))] * 3

    def assert_reads(expected):
        for key in keys:
            np.testing.assert_array_equal(array[key], expected[key])

    assert_reads(values)
    with zarr.config.set(THEIRS):
        create(tmp_path, values, overwrite=True, **layout)[...] = -values
    assert_reads(-values)
    with zarr.config.set(THEIRS):
        zarr.open_array(tmp_path, path="a.1/0").resize((4, 7))
    with pytest.raises(zarrkit.ChangedError, match="shrunk"):
        array[4, 6]
    with zarr.config.set(THEIRS):
        create(tmp_path, values.astype("f4"), overwrite=True, **layout)[...] = 0.5
    with pytest.raises(zarrkit.ChangedError):
        array[1, 1]


@layouts
@pytest.mark.parametrize("kind", ["big-endian", "text", "bytes", "records", "times"])
@pytest.mark.parametrize("is_folder", [True, False])
def test_what_a_resize_cuts_off_does_not_come_back(tmp_path, layout, kind, is_folder):
    values = VALUES[kind]
    array = create(tmp_path if is_folder else {}, values, **layout)
    expected = array[...]
    array[...] = values
    array.resize((3, 4))
    array[:2] = values[:2, :4]
    array.resize((5, 7))
    expected[:3, :4] = values[:3, :4]
    assert_same(array[...], expected)


@pytest.fixture
def every_read_is_brief(monkeypatch):
    """Each seems to take 0.1 ms."""
    monkeypatch.setattr(_brief_reads, "time", SimpleNamespace(perf_counter=itertools.count(step=1e-4).__next__))


@pytest.mark.usefixtures("every_read_is_brief")
def test_a_loop_of_small_reads_leaves_the_event_loop_its_turns(tmp_path):
    array = create(tmp_path, numbers((5, 7), "i4")).async_array

    async def read_until_called():
        await array.getitem((0, 0))
        calls = []
        asyncio.get_running_loop().call_soon(calls.append, "called")
        for _ in range(100):
            await array.getitem((0, 0))
        return calls.copy()

    assert asyncio.run(read_until_called()) == ["called"]


@pytest.mark.usefixtures("every_read_is_brief")
def test_a_read_of_few_elements_from_many_chunks_does_not_block_the_event_loop(tmp_path, monkeypatch):
    array = zarr.create_array(tmp_path, shape=(50, 50), chunks=(1, 50), dtype="i4").async_array
    on_loop, read = [], _native.read

    def noting(*arguments):
        on_loop.append(threading.current_thread() is threading.main_thread())
        return read(*arguments)

    monkeypatch.setattr(_native, "read", noting)

    async def read_rows_and_a_column():
        for key in (0, 1, (slice(None), 0)):
            await array.getitem(key)

    asyncio.run(read_rows_and_a_column())
    assert on_loop == [False, True, False]


class Edited(zarr.storage.WrapperStore):
    """Counts the reads of chunks, and may edit the array's attributes at each."""

    reads, editor = 0, None

    async def get(self, key, *arguments, **options):
        if key.startswith("c/"):
            self.reads += 1
            if self.editor:
                await self.editor.update_attributes({"step": self.reads})
        return await super().get(key, *arguments, **options)


def test_edits_of_attributes_neither_fail_a_read_nor_have_a_later_one_made_twice():
    values, store = numbers((20,), "i4"), Edited(zarr.storage.MemoryStore())
    array = zarr.create_array(store, data=values, chunks=(1,))
    editor = reopened(array, THEIRS, store._store)
    editor.attrs["step"] = store.reads = 0
    assert_same(array[...], values)
    assert store.reads == 20
    store.editor = editor.async_array
    assert_same(array[:2], values[:2])


def test_reads_outlast_a_writer_that_keeps_storing_the_same_metadata(tmp_path):
    values = numbers((500,), "i4")
    array = zarr.create_array(tmp_path, data=values, chunks=(1,))
    document, copy, is_over = tmp_path / "zarr.json", tmp_path / "copy", threading.Event()

    def store_again():
        while not is_over.is_set():
            copy.write_bytes(document.read_bytes())
            copy.replace(document)

    (writer := threading.Thread(target=store_again)).start()
    try:
        for _ in range(5):
            assert_same(array[...], values)
    finally:
        is_over.set()
        writer.join()
