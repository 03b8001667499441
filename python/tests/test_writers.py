"""Several handles, threads and processes on one array."""

import itertools
import json
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import obstore.store
import pytest
import zarr
import zarrkit
from support import LENIENT, OURS, THEIRS, OtherGzip, assert_same, numbers, reopened
from zarr.abc.store import RangeByteRequest
from zarr.core.sync import sync
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ObjectStore, WrapperStore, ZipStore

pytestmark = pytest.mark.filterwarnings("ignore:Duplicate name")

STORES = {
    "folder": lambda folder, s3: LocalStore(folder),
    "bucket": lambda folder, s3: FsspecStore.from_url(s3),
    "memory": lambda folder, s3: MemoryStore(),
    "wrapped": lambda folder, s3: WrapperStore(LocalStore(folder)),
    "zip": lambda folder, s3: ZipStore(folder / "a.zip", mode="w"),
}
CODECS = {"ours": "auto", "taken over": OtherGzip()}
GRIDS = {"chunks": {"chunks": (4,)}, "shards": {"chunks": (1,), "shards": (10,)}, "rectilinear": {"chunks": [[2, 7]]}}
codecs = pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)


@pytest.fixture(autouse=True)
def _lenient(_strict_pipeline):
    with zarr.config.set(LENIENT):
        yield


@pytest.fixture(params=STORES)
def store(request, tmp_path, s3):
    store = STORES[request.param](tmp_path, s3)
    yield store
    store.close()


def fill_row(array, row):
    for column in range(array.shape[1]):
        array[row, column] = array.shape[1] * row + column + 1


def one_shard(store, rows, columns, **options):
    layout = {"shape": (rows, columns), "chunks": (1, columns), "shards": (rows, columns)}
    return zarr.create_array(store, name="a", dtype="i4", **layout, **options)


@codecs
def test_threads_with_a_handle_each_lose_nothing(store, codec):
    array = one_shard(store, 6, 4, compressors=codec)
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(fill_row, [reopened(array, LENIENT) for _ in range(6)], range(6)))
    assert_same(reopened(array, THEIRS)[...], numbers((6, 4)))


def test_threads_that_come_by_different_ways_lose_nothing(tmp_path):
    array = one_shard(tmp_path, 6, 20)
    stores = [LocalStore(tmp_path / "a"), WrapperStore(LocalStore(tmp_path / "a"))]
    handles = [*map(zarr.open_array, stores), reopened(array, LENIENT, WrapperStore(array.store))]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(fill_row, handles * 2, range(6)))
    assert_same(array[...], numbers((6, 20)))


def test_processes_lose_nothing_where_zarr_python_takes_over(tmp_path):
    array = one_shard(tmp_path, 2, 150, compressors=OtherGzip())
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        list(processes.map(fill_row, [array] * 2, range(2)))
    assert_same(array[...], numbers((2, 150)))


@codecs
@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
@pytest.mark.parametrize("value", [7, 0])
def test_a_handle_from_before_an_append_keeps_what_was_appended(store, codec, grid, value):
    old = zarr.create_array(store, shape=(9,), dtype="i4", compressors=codec, **grid)
    old.resize((3,))
    old[:] = [1, 2, 3]
    reopened(old, LENIENT).append(np.array([4, 5, 6]))
    old[:] = value
    assert zarr.open_array(store)[:].tolist() == [value] * 3 + [4, 5, 6]


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_writing_all_of_a_damaged_last_chunk_mends_it(tmp_path, grid):
    array = zarr.create_array(tmp_path, shape=(9,), dtype="i4", **grid)
    array.resize((7,))
    array[:] = 1
    max((tmp_path / "c").iterdir()).write_bytes(b"damaged")
    with pytest.raises(zarrkit.InvalidError):
        array[6] = 2
    array[:] = numbers(7)
    assert_same(array[:], numbers(7))


@pytest.mark.parametrize("kind", ["wrapped", "zip"])
@pytest.mark.parametrize("grid", [{"chunks": (2, 4)}, {"chunks": (1, 2), "shards": (2, 4)}])
def test_a_strict_write_through_another_store_is_of_whole_chunks_or_changes_nothing(tmp_path, kind, grid):
    with STORES[kind](tmp_path, None) as store, zarr.config.set(OURS):
        array = zarr.create_array(store, data=numbers((5, 7)), **grid)
        for index in [np.s_[:3], np.s_[0, 0], np.s_[::2], np.s_[[0, 4], [0, 6]], np.s_[[0, 0], :]]:
            with pytest.raises(zarrkit.UnsupportedError, match="write whole chunks"):
                array[index] = -1
        assert_same(array[...], numbers((5, 7)))
        array[[1, 0], :] = array[2:] = -1
        assert (array[...] == -1).all()
        reopened(array, LENIENT).append(numbers((1, 7)))
        with pytest.raises(zarrkit.UnsupportedError, match="c/2/0"):
            array[...] = 1


@pytest.mark.parametrize(
    "make",
    [
        MemoryStore,
        lambda: WrapperStore(MemoryStore()),
        lambda: FsspecStore.from_url("memory://strict"),
        lambda: ObjectStore(obstore.store.MemoryStore()),
    ],
)
def test_a_strict_write_in_memory_may_be_partial(make):
    with zarr.config.set(OURS):
        array = one_shard(make(), 2, 3)
    fill_row(array, 1)
    assert array[...].tolist() == [[0, 0, 0], [4, 5, 6]]


@codecs
@pytest.mark.parametrize("length", [8, 1 << 17])
@pytest.mark.parametrize("is_undone", [False, True])
@pytest.mark.parametrize("make", [LocalStore, lambda _: MemoryStore()])
def test_a_shard_that_is_replaced_during_a_read_is_read_as_one_version(tmp_path, make, is_undone, length, codec):
    """The second version lacks the first row, so its third row is where the first version's second is."""

    class Replacing(WrapperStore):
        get_ranges = zarr.abc.store.Store.get_ranges

        async def get(self, key, prototype, byte_range=None):
            if not isinstance(byte_range, RangeByteRequest):
                return await super().get(key, prototype, byte_range)
            await self.set(key, second)
            part = await super().get(key, prototype, byte_range)
            if is_undone:
                await self.set(key, first)
            return part

    array = one_shard(make(tmp_path), 4, length, compressors=None if codec == "auto" else OtherGzip(level=0))
    array[...] = np.arange(1, 5).repeat(length).reshape(4, length)
    first = sync((array.store_path / "c/0/0").get())
    array[0] = 0
    second = sync((array.store_path / "c/0/0").get())
    sync((array.store_path / "c/0/0").set(first))
    assert set(reopened(array, LENIENT, Replacing(array.store))[1]) == {2}


REPLACEMENTS = {
    "type": {"dtype": "f4"},
    "grid": {"chunks": (2, 3)},
    "fill": {"fill_value": 9},
    "codecs": {"serializer": zarr.codecs.BytesCodec(endian="big")},
    "keys": {"chunk_key_encoding": {"name": "v2"}},
    "format": {"zarr_format": 2},
    "shape": {"shape": (2, 6)},
}


@pytest.mark.parametrize("change", REPLACEMENTS.values(), ids=REPLACEMENTS)
@pytest.mark.parametrize("kind", ["folder", "bucket", "wrapped"])
def test_a_handle_to_a_replaced_array_neither_reads_nor_writes(tmp_path, s3, kind, change):
    store = STORES[kind](tmp_path, s3)
    layout = {"name": "a", "shape": (6, 6), "chunks": (3, 2), "dtype": "i4", "compressors": None}
    used = zarr.create_array(store, **layout)
    used[...] = 1
    unused, opened = reopened(used, OURS), zarrkit.open(s3 if kind == "bucket" else tmp_path, "a")
    new = zarr.create_array(store, overwrite=True, **layout | change)
    new[...] = 5
    for old in (used, unused, opened):
        with pytest.raises(zarrkit.ChangedError):
            old[...]
    for old in (used, unused):
        with pytest.raises(zarrkit.ChangedError):
            old[...] = 2
    assert (new[...] == 5).all()


def test_a_replaced_array_is_noticed_after_a_pickle_and_where_zarr_python_takes_over(tmp_path):
    old = zarr.create_array(tmp_path, data=numbers(4), compressors=OtherGzip())
    handles = pickle.dumps([old, zarrkit.open(tmp_path)])
    zarr.create_array(tmp_path, data=numbers(4, "f4"), compressors=OtherGzip(), overwrite=True)
    for handle in pickle.loads(handles):
        with pytest.raises(zarrkit.ChangedError):
            handle[:]


formats = pytest.mark.parametrize("zarr_format", [2, 3])
USES = [
    lambda array: array[:],
    lambda array: array.__setitem__(0, 1),
    lambda array: array.append([1]),
    lambda array: array.resize((9,)),
    lambda array: array.attrs.update(units="m"),
]


@formats
@pytest.mark.parametrize("kind", ["folder", "bucket", "memory"])
def test_a_deleted_array_is_not_taken_for_an_empty_one(tmp_path, s3, kind, zarr_format):
    store = STORES[kind](tmp_path, s3)
    used = zarr.create_array(store, name="g/a", data=numbers(4), zarr_format=zarr_format)
    created = zarr.create_array(store, name="g/b", shape=(4,), dtype="i4", zarr_format=zarr_format)
    group = zarr.open_group(store)
    opened = [
        zarr.open_array(store, path="g/a"),
        zarr.open(store, path="g/a"),
        group["g/a"],
        *group["g"].array_values(),
    ]
    opened.append(opened[0].with_config({"order": "F"}))
    if kind != "memory":
        opened.append(pickle.loads(pickle.dumps(opened[0])))
    consolidated = zarr.consolidate_metadata(store)["g/a"]
    # This leaves both arrays in the consolidated metadata.
    del group["g"]
    for array, use in itertools.product([used, created, *opened], USES):
        with pytest.raises(zarrkit.ChangedError, match="deleted"):
            use(array)
    for remove in [lambda: zarr.consolidate_metadata(store), lambda: sync(store.delete_dir(""))]:
        remove()
        for use in USES:
            with pytest.raises(zarrkit.ChangedError, match="deleted"):
                use(consolidated)
    assert sync(store.is_empty("g"))


@pytest.mark.parametrize(("zarr_format", "key"), [(2, True), (2, "elsewhere"), (3, True)])
@pytest.mark.parametrize("top", ["", "g"])
def test_an_array_may_be_only_in_consolidated_metadata(tmp_path, zarr_format, key, top):
    zarr.create_array(tmp_path, name="g/h/a", data=np.array([1, 2, 0, 0]), chunks=(2,), zarr_format=zarr_format)
    zarr.consolidate_metadata(tmp_path, path=top)
    (tmp_path / "g/h/a" / (".zarray" if zarr_format == 2 else "zarr.json")).unlink()
    if key is not True:
        (tmp_path / top / ".zmetadata").rename(tmp_path / top / key)
    group = zarr.open_group(tmp_path, path=top, use_consolidated=key, zarr_format=zarr_format)
    array = group["g/h/a".removeprefix(top).strip("/")]
    assert array[2:].tolist() == [0, 0]
    array[3] = 4
    array.append([5])
    assert array[:].tolist() == [1, 2, 0, 4, 5]


@formats
def test_an_array_that_the_caller_describes_needs_no_stored_metadata(tmp_path, zarr_format):
    metadata = zarr.create_array({}, shape=(3,), dtype="i8", zarr_format=zarr_format).metadata
    place = zarr.storage.StorePath(LocalStore(tmp_path), "a")
    built = zarr.Array(zarr.AsyncArray(metadata, place))
    assert built[:].tolist() == [0, 0, 0]
    built[1] = 7
    for array in [built, built.with_config({"order": "F"}), pickle.loads(pickle.dumps(built))]:
        assert array[:].tolist() == [0, 7, 0]
    if zarr_format == 3:
        assert zarr.Array.from_dict(place, metadata.to_dict())[:].tolist() == [0, 7, 0]


def test_chunk_lengths_that_are_stored_as_other_numbers_are_no_change(tmp_path):
    zarr.create_array(tmp_path, data=numbers(9), chunks=[[1, 4, 4]])
    document = json.loads((tmp_path / "zarr.json").read_text())
    document["chunk_grid"]["configuration"]["chunk_shapes"] = [[True, [4.0, 2]]]
    (tmp_path / "zarr.json").write_text(json.dumps(document))
    array = zarr.open_array(tmp_path)
    array.append([10])
    assert_same(array[:], numbers(10))


def test_rectilinear_handles_that_have_grown_apart_do_not_mix(tmp_path):
    first = zarr.create_array(tmp_path, data=numbers(5), chunks=[[2, 3]])
    second = reopened(first, THEIRS)
    first.append(numbers(2))
    second.append(numbers(4))
    with zarr.config.set({"array.rectilinear_chunks": False}):
        assert_same(first[:5], numbers(5))
        with pytest.raises(zarrkit.ChangedError, match="grid"):
            first[5:] = 9
    assert_same(second[5:], numbers(4))


@pytest.mark.parametrize("grid", [*GRIDS.values(), {"chunks": (4,), "zarr_format": 2}], ids=[*GRIDS, "v2"])
def test_edits_through_old_handles_undo_no_other(store, grid):
    new = zarr.create_array(store, data=numbers(9), attributes={"old": 0, "kept": 0}, **grid)
    olds = [zarr.open_array(store) for _ in range(6)]
    new.append(numbers(2) + 9)
    new.attrs.update(new=1, kept=1)
    olds[0].attrs["units"] = "m"
    del olds[1].attrs["old"]
    assert olds[2].append(numbers(3) + 11) == olds[2].shape == (14,)
    with pytest.raises(zarrkit.ChangedError, match=r"grown to \(14,\)"):
        olds[3].resize((12,))
    olds[4].resize((15,))
    now = zarr.open_array(store)
    assert now[:].tolist() == [*range(1, 15), 0]
    assert now.attrs.asdict() == {"kept": 1, "new": 1, "units": "m"}
    olds[5].attrs.put({"only": 2})
    now = zarr.open_array(store)
    assert (now.shape, now.attrs.asdict(), olds[5].attrs.asdict()) == ((15,), {"only": 2}, {"only": 2})


@formats
def test_an_edit_does_not_bring_back_a_replaced_array(tmp_path, zarr_format):
    old = zarr.create_array(tmp_path, data=numbers(4), chunks=(1,), zarr_format=zarr_format)
    zarr.create_array(tmp_path, data=numbers(4, "f4"), chunks=(1,), zarr_format=zarr_format, overwrite=True)
    for use in [*USES, lambda array: array.resize((1,))]:
        with pytest.raises(zarrkit.ChangedError):
            use(old)
    assert_same(zarr.open_array(tmp_path)[:], numbers(4, "f4"))


def append_each(array, first):
    for value in range(first, first + 10):
        array.append([value])
        array.attrs[str(value)] = value


@pytest.mark.parametrize(
    ("kind", "pool"),
    [("folder", ProcessPoolExecutor), ("bucket", ProcessPoolExecutor), ("memory", ThreadPoolExecutor)],
)
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_appends_at_the_same_time_all_survive(tmp_path, s3, kind, pool):
    array = zarr.create_array(STORES[kind](tmp_path, s3), shape=(0,), chunks=(4,), dtype="i8")
    with pool(3) as workers:
        list(workers.map(append_each, [array] * 3, [1, 11, 21]))
    now = zarr.open_array(array.store)
    assert sorted(now[:]) == sorted(now.attrs.values()) == list(range(1, 31))


def test_an_array_with_another_pipeline_is_edited_as_zarr_python_does(tmp_path):
    new = zarr.create_array(tmp_path, data=numbers(2))
    old = reopened(new, THEIRS)
    new.append([3])
    old.attrs["units"] = "m"
    assert zarr.open_array(tmp_path).shape == (2,)
