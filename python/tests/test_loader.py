"""What training loops and viewers need: batches, `out=`, the cache, forked workers and Ctrl-C."""

import _thread
import multiprocessing
import os
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import zarrkit
from support import assert_same, numbers, theirs, web_server
from zarr.storage import MemoryStore, WrapperStore
from zarrkit import _indexing

VALUES = numbers((12, 8, 8))
LAYOUTS = [{"chunks": (4, 4, 8)}, {"chunks": (2, 4, 4), "shards": (6, 8, 8)}, {"chunks": [[5, 7], 3, 8]}]
BATCHES = [
    [3, 0, 11, 3, 2, 1],
    [np.s_[n : n + 2, n : n + 3, ::-2] for n in (0, 5)],
    [(0, 1, 2), (11, 7, 7)],
    [np.s_[[0, 1], :, [2, 3]], np.s_[4:6, 0]],
]


@pytest.mark.parametrize("cache", [None, "1MiB"])
@pytest.mark.parametrize("dtype", ["i4", "T"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_batch_is_a_stack_of_reads(tmp_path, layout, dtype, cache):
    values = VALUES.astype(dtype)
    array = zarrkit.create(tmp_path, data=values, cache=cache, **layout)
    for batch in BATCHES:
        expected = np.array([values[key] for key in batch], dtype)
        assert_same(array.read_batch(iter(batch)), expected)
        out = np.zeros_like(expected, order="F")
        assert array.read_batch(batch, out=out) is out
        assert_same(out, expected)
    with pytest.raises(ValueError, match="one shape"):
        array.read_batch([0, np.s_[:2]])


def test_points_with_slices_are_read_as_a_batch(monkeypatch):
    monkeypatch.setattr(_indexing, "ELEMENTS_WORTH_A_BOX", 2)
    array = zarrkit.create({}, data=VALUES, **LAYOUTS[1])
    for key in (np.s_[::-1, [0, 7, 3], [1, 2, 2]], np.s_[[0, 7, 3], 1:5, [1, 2, 2]]):
        assert_same(array[key], VALUES[key])


@pytest.mark.parametrize("key", [np.s_[2:5, ::-1], np.s_[[3, 1]], np.s_[[0, 1], [2, 3]], (1, 2, 3)])
def test_reading_into_out(key):
    array, expected = zarrkit.create({}, data=VALUES, chunks=3), np.asarray(VALUES[key])
    strided = np.zeros((*expected.shape, 2), "i4")[..., 1]
    for out in (np.zeros_like(expected), np.zeros_like(expected, order="F"), np.zeros_like(expected, "f8"), strided):
        assert array.read(key, out=out) is out
        assert out.tolist() == expected.tolist()
    for out in (
        np.zeros((1, *expected.shape), "i4"),
        np.zeros_like(expected, bool),
        np.broadcast_to(1, expected.shape),
    ):
        with pytest.raises((TypeError, ValueError)):
            array.read(key, out=out)


def test_a_batch_asks_for_each_chunk_once_and_a_cache_for_none_again(tmp_path):
    zarrkit.create(tmp_path, data=VALUES, chunks=(4, 8, 8))
    asked = []
    with web_server(tmp_path, asked.append) as url:

        def chunks_asked(read, key):
            asked.clear()
            assert_same(read(key), VALUES[key])
            return sorted(path[3] for path in asked if path.startswith("/c/"))

        plain, cached = zarrkit.open(url), zarrkit.open(url, cache=3000)
        assert chunks_asked(plain.read_batch, [0, 1, 9, 2, 8]) == ["0", "2"]
        assert chunks_asked(plain.read, 0) == ["0"]
        # There is room for two.
        expected = [["0"], [], ["1"], [], ["2"], [], ["1"]]
        assert [chunks_asked(cached.read, row) for row in (0, 1, 4, 2, 8, 3, 5)] == expected


@pytest.mark.parametrize("is_folder", [False, True])
def test_the_cache_sees_each_write(tmp_path, is_folder):
    store = tmp_path if is_folder else WrapperStore(MemoryStore())
    zarrkit.create(store, "a", data=VALUES, **LAYOUTS[1])
    cached, other = zarrkit.open(store, cache="1MB")["a"], zarrkit.open(store, "a", mode="r+")
    for value, writer in enumerate([other, other, *[theirs(store)["a"]] * is_folder]):
        cached[...]
        writer[7, 1] = value
        assert cached[7, 1].tolist() == [value] * 8
    zarrkit.create(store, "a", data=VALUES, dtype="f4", overwrite=True, **LAYOUTS[1])
    for _ in range(2):
        with pytest.raises(zarrkit.ChangedError):
            cached[0]


def test_the_cache_sees_a_write_within_one_tick_of_the_file_systems_clock(tmp_path):
    array, chunk = zarrkit.create(tmp_path, data=np.uint8([1]), compressors=None, cache=1000), tmp_path / "c/0"
    # As on a file system that counts in seconds.
    second = int(time.time()) + 1
    for value in (2, 3):
        chunk.write_bytes(bytes([value]))
        os.utime(chunk, (second, second))
        assert array[0] == value


def load(arrays, batches, results):
    images, seen = arrays
    for batch in iter(batches.get, None):
        seen[batch] = True
        results.put((batch, images.read_batch(batch)))


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_data_loader_with_forked_workers(tmp_path):
    values = np.random.default_rng(0).integers(9, size=(96, 64, 128))
    root = zarrkit.create_group(tmp_path, cache="8MiB")
    images = root.create_array("images", data=values, chunks=(2, 64, 128), shards=(32, 64, 128))
    seen = root.create_array("seen", shape=96, dtype=bool)
    # The parent's threads and cache are in use by the time that it forks.
    assert_same(images[...], values)
    context = multiprocessing.get_context("fork")
    for epoch, arrays in enumerate([(images, seen), pickle.loads(pickle.dumps((images, seen)))]):
        seen[:], batches, results = False, context.Queue(), context.Queue()
        workers = [context.Process(target=load, args=(arrays, batches, results), daemon=True) for _ in range(3)]
        for worker in workers:
            worker.start()
        for batch in [*np.random.default_rng(epoch).permutation(96).reshape(8, 12).tolist(), None, None, None]:
            batches.put(batch)
        for batch, found in (results.get(timeout=60) for _ in range(8)):
            assert_same(found, values[batch])
        for worker in workers:
            worker.join()
        assert seen[:].all()


@pytest.mark.parametrize("call", [lambda array: array[...], lambda array: array.__setitem__(..., 1)])
def test_ctrl_c_stops_a_read_or_a_write(call):
    class Interrupting(WrapperStore):
        count = 0

        def note(self, key):
            self.count += key.startswith("c/")
            if self.count == 1 and key.startswith("c/"):
                _thread.interrupt_main()

        async def get(self, key, prototype, byte_range=None):
            self.note(key)
            return await super().get(key, prototype, byte_range)

        async def set(self, key, value):
            self.note(key)
            await super().set(key, value)

    store = Interrupting(MemoryStore())
    array = zarrkit.create(store, shape=10**5, chunks=1, dtype="u1", compressors=None)
    with pytest.raises(KeyboardInterrupt):
        call(array)
    assert store.count < 10**5


def test_ctrl_c_stops_the_wait_for_another_appender(tmp_path):
    array = zarrkit.create(tmp_path / "a", shape=0, dtype="u1")
    with ThreadPoolExecutor(1) as other, other.submit(array.appender).result() as stream:
        stream.write(1)
        threading.Timer(0.1, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            array.append([2])
    array.append([3])
    assert theirs(tmp_path / "a")[...].tolist() == [1, 3]
