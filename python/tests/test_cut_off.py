"""What a resize under the pipeline does to the chunks that it cuts through."""

import asyncio

import numcodecs
import numpy as np
import pytest
import zarr
from support import LENIENT, THEIRS, assert_same, reopened
from zarr.core.sync import sync
from zarrkit._enable import LIMIT


def test_a_resize_erases_inside_rectilinear_chunks_unless_told_to_keep_them(tmp_path):
    array = zarr.create_array(tmp_path, shape=(9,), dtype="u1", chunks=[[2, 3, 4]])
    array[...] = np.arange(1, 10)
    sync(array.async_array.resize((6,), delete_outside_chunks=False))
    array.resize((9,))
    assert array[...].tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 9]
    array.resize((3,))
    array.resize((9,))
    assert array[...].tolist() == [1, 2, 3, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("is_folder", [True, False])
@pytest.mark.parametrize(("dtype", "fill", "regrown"), [("<f8", np.nan, [3, 7, 11, 15]), ("<i4", 9, [9] * 4)])
def test_a_resize_erases_under_a_filter_only_if_the_other_values_stay(tmp_path, is_folder, dtype, fill, regrown):
    values = np.arange(16, dtype=dtype).reshape(4, 4)
    layout = {"chunks": (4, 4), "zarr_format": 2, "filters": [numcodecs.Delta(dtype)], "fill_value": fill}
    array = zarr.create_array(tmp_path if is_folder else {}, data=values, **layout)
    array.resize((4, 3))
    assert_same(array[...], values[:, :3])
    array.resize((4, 4))
    assert array[:, 3].tolist() == regrown


def test_a_resize_passes_over_chunks_that_are_damaged_or_absent():
    stored = {}
    array = zarr.create_array(stored, shape=(2, 12), chunks=(1, 4), dtype="i4", config={"write_empty_chunks": True})
    array[0] = 1
    stored["c/0/1"] = stored["c/0/1"][:7]
    with pytest.warns(UserWarning, match="'c/0/1' is left as it is"):
        array.resize((2, 6))
    assert (zarr.open_array(stored).shape, sorted(stored)) == ((2, 6), ["c/0/0", "c/0/1", "zarr.json"])


def test_a_resize_that_may_not_decompress_its_edge_changes_nothing():
    values = np.arange(1, 301)
    array = zarr.create_array({}, data=values, chunks=(100,))
    with zarr.config.set({LIMIT: 123}), pytest.raises(ValueError, match="123"):
        array.resize((150,))
    assert_same(reopened(array, THEIRS)[...], values)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_resize_empties_a_chunk_in_a_zip_file(tmp_path):
    with zarr.config.set(LENIENT), zarr.storage.ZipStore(tmp_path / "a.zip", mode="w") as store:
        array = zarr.create_array(store, shape=(8,), chunks=(4,), dtype="i4")
        array[7] = 1
        array.resize((6,))
        array.resize((8,))
        assert array[...].tolist() == [0] * 8


def test_a_resize_undoes_no_write_to_the_chunk_that_it_cuts():
    class Stalling(zarr.storage.WrapperStore):
        has_read = None

        async def get(self, key, *arguments, **options):
            value = await super().get(key, *arguments, **options)
            if key == "c/0" and self.has_read and not self.has_read.is_set():
                self.has_read.set()
                await asyncio.sleep(0.3)
            return value

    array = zarr.create_array(Stalling(zarr.storage.MemoryStore()), data=np.arange(1, 9), chunks=(8,)).async_array

    async def write_during_resize():
        Stalling.has_read = asyncio.Event()
        resizing = asyncio.create_task(array.resize((6,)))
        await Stalling.has_read.wait()
        await asyncio.gather(resizing, array.setitem(0, 99))
        return await array.getitem(...)

    assert asyncio.run(write_during_resize()).tolist() == [99, 2, 3, 4, 5, 6]
