"""zarr-python's stores, and things like arrays, as sources and destinations."""

import dask.array
import h5py
import icechunk
import numpy as np
import obstore
import pytest
import xarray as xr
import zarr
import zarrkit
from support import assert_same, numbers, s3fs_options, theirs
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ObjectStore, WrapperStore, ZipStore
from zarrkit import _array_like

VALUES = numbers((6, 10))
LAYOUT = {"chunks": (2, 2), "shards": (4, 4)}


def session():
    return icechunk.Repository.create(icechunk.in_memory_storage()).writable_session("main")


STORES = {
    "memory": lambda folder: MemoryStore(),
    "folder": LocalStore,
    "wrapped": lambda folder: WrapperStore(LocalStore(folder)),
    "fsspec": lambda folder: FsspecStore.from_url(f"memory://{folder}"),
    "obstore": lambda folder: ObjectStore(obstore.store.MemoryStore()),
    "icechunk": lambda folder: session().store,
}


@pytest.fixture(params=STORES)
def store(request, tmp_path):
    return STORES[request.param](tmp_path / "store")


def test_every_edit_works_in_any_store(store):
    root = zarrkit.create_group(store, attributes={"title": "Tides"})
    array = root.create_array("sea/level", data=VALUES[:3], **LAYOUT)
    root.create_array("depth", data=VALUES, **LAYOUT)
    array.append(VALUES[3:])
    array.attrs["units"] = "m"
    assert_same(theirs(store)["sea/level"][...], VALUES)
    array.resize((3, 3))
    array.resize((5, 10))
    with array.appender() as stream:
        stream.write(VALUES)
    del root["depth"]
    expected = np.concatenate([np.pad(VALUES[:3, :3], [(0, 2), (0, 7)]), VALUES])
    assert_same(theirs(store)["sea/level"][...], expected)
    assert_same(zarrkit.open(theirs(store)["sea"])["level"][5:8, 3], expected[5:8, 3])
    assert (list(root), list(theirs(store)), theirs(store)["sea/level"].attrs["units"]) == (["sea"], ["sea"], "m")
    assert zarrkit.validate(store, data=True, strict=True)


def test_copy_and_diff_take_any_store(store, tmp_path):
    zarr.create_group(tmp_path / "a", zarr_format=2).create_array("g/x", data=VALUES, chunks=(1, 10))
    zarrkit.copy(tmp_path / "a", store, zarr_format=3)
    zarrkit.copy(tmp_path / "a", store, zarr_format=3, overwrite=True, **LAYOUT)
    assert (theirs(store)["g/x"].shards, theirs(store)["g/x"][...].tolist()) == ((4, 4), VALUES.tolist())
    assert not [key for key in keys(store) if "zarrkit" in key]
    assert zarrkit.diff(store, tmp_path / "a", scope="values") == []
    zarrkit.copy(store, tmp_path / "b")
    assert_same(theirs(tmp_path / "b")["g/x"][...], VALUES)
    theirs(store)["g/x"][0, 0] = -1
    assert len(zarrkit.diff(store, tmp_path / "b")) == 1
    with pytest.raises(FileExistsError, match="overlaps"):
        zarrkit.copy(theirs(store)["g"], store, overwrite=True)


def keys(store):
    async def collect():
        return [key async for key in store.list()]

    return zarr.core.sync.sync(collect())


def test_an_icechunk_session_commits_what_was_written(tmp_path):
    repository = icechunk.Repository.create(icechunk.in_memory_storage())
    zarr.create_group(tmp_path, zarr_format=2).create_array("x", data=VALUES, chunks=(4, 4))
    zarrkit.copy(tmp_path, (writing := repository.writable_session("main")).store)
    writing.commit("Copy")
    array = zarrkit.open((writing := repository.writable_session("main")).store, "x", mode="r+")
    array.resize((2, 10))
    array.resize((5, 10))
    array.append(VALUES)
    writing.commit("Append")
    store = repository.readonly_session("main").store
    assert_same(zarr.open_array(store, path="x", mode="r")[...], np.concatenate([VALUES[:2], 0 * VALUES[:3], VALUES]))
    with pytest.raises(zarrkit.ReadOnlyError):
        zarrkit.open(store, mode="r+")


def test_a_zip_store_gets_none_of_the_copys_own_files(tmp_path):
    with ZipStore(tmp_path / "a.zip", mode="w") as store:
        zarrkit.copy(VALUES, store, chunks=(3, 10))
    with ZipStore(tmp_path / "a.zip") as store:
        assert sorted(keys(store)) == ["c/0/0", "c/1/0", "zarr.json"]
        assert_same(zarrkit.open(store)[...], VALUES)


def test_a_bucket_by_the_options_of_fsspec(s3):
    zarrkit.create(s3, "a", data=VALUES, storage_options=s3fs_options(), **LAYOUT).append(VALUES)
    assert_same(theirs(FsspecStore.from_url(s3, s3fs_options()))["a"][6:], VALUES)


def test_a_path_and_a_store_that_share_files_are_not_copied_onto_each_other(tmp_path):
    zarrkit.create(tmp_path, "a", data=VALUES)
    with pytest.raises(FileExistsError, match="overlaps"):
        zarrkit.copy(tmp_path / "a", WrapperStore(LocalStore(tmp_path)), overwrite=True)


def test_part_of_a_shard_comes_from_one_version_of_it():
    """The new shard's chunks lie elsewhere, so the old index would lead to other elements."""
    memory, ranges = MemoryStore(), []

    class Replacing(WrapperStore):
        async def get(self, key, prototype, byte_range=None):
            ranges.extend(filter(None, [byte_range]))
            if len(ranges) == 2:
                memory._store_dict["c/0"] = new["c/0"]
            return await super().get(key, prototype, byte_range)

    for contents, values in ((memory, [1, 2, 3]), (new := {}, [0, 5, 6])):
        zarrkit.create(contents, data=np.array(values), chunks=1, shards=3, compressors=None)
    assert zarrkit.open(Replacing(memory))[1] == 5


def test_a_stores_own_exception_comes_through():
    class Failing(WrapperStore):
        async def set(self, key, value):
            raise TimeoutError("no answer")

    for call in (zarrkit.create_group, lambda store: zarrkit.copy(VALUES, store)):
        with pytest.raises(TimeoutError, match="no answer"):
            call(Failing(MemoryStore()))


@pytest.mark.parametrize(
    "source",
    [
        *(VALUES, VALUES.T, VALUES[::-2, 1::3], VALUES.astype(">f8"), VALUES.astype("T"), np.array(2.5), VALUES[:0]),
        *(VALUES.astype("M8[D]"), VALUES.astype("i2,f4"), VALUES.astype(str).astype(object)),
        dask.array.from_array(VALUES, chunks=((1, 5), 4)),
    ],
)
def test_copy_takes_anything_like_an_array(tmp_path, monkeypatch, source):
    monkeypatch.setattr(_array_like, "CHUNK_BYTES", 170)
    zarrkit.copy(source, tmp_path / "a")
    copy = theirs(tmp_path / "a")
    assert (copy.shape, np.asarray(copy[...]).tolist()) == (source.shape, np.asarray(source).tolist())
    assert zarrkit.diff(source, tmp_path / "a", scope="values") == []


def test_hdf5_and_xarray_bring_their_attributes(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=VALUES, chunks=(4, 3)).attrs.update(units=np.bytes_("K"), range=[1, 2])
        file.create_dataset("names", data=["é", "b"], dtype=h5py.string_dtype())
        for name in file:
            zarrkit.copy(file[name], zarrkit.Location(tmp_path / "a", name))
    zarrkit.copy(xr.DataArray(VALUES, dims=["y", "x"]), tmp_path / "b", chunks={"y": 2})
    root, named = theirs(tmp_path / "a"), theirs(tmp_path / "b")
    assert_same(root["x"][...], VALUES)
    assert (root["x"].attrs.asdict(), root["names"][...].tolist()) == ({"units": "K", "range": [1, 2]}, ["é", "b"])
    assert (named.metadata.dimension_names, named.chunks) == (("y", "x"), (2, 10))


def test_a_large_source_is_read_in_small_slices(tmp_path):
    class Ramp:
        shape, dtype, largest = (48, 512, 1024), np.dtype("u1"), 0

        def __getitem__(self, key):
            values = np.broadcast_to(np.arange(48, dtype="u1")[:, None, None], self.shape)[key]
            self.largest = max(self.largest, values.size)
            return values

    zarrkit.copy(ramp := Ramp(), tmp_path / "a", chunks=(4, 512, 1024), max_memory="16MiB")
    assert (ramp.largest, theirs(tmp_path / "a")[:, 7, 9].tolist()) == (1 << 20, list(range(48)))
