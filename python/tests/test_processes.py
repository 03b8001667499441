"""Pickles, forks and threads."""

import asyncio
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest
import zarr
import zarrkit
from support import THEIRS, assert_same, numbers, s3fs_options
from zarr.storage import FsspecStore, MemoryStore, WrapperStore

VALUES = numbers((64, 128, 128))


def create(store):
    return zarr.create_array(store, name="a", data=VALUES, chunks=(4, 128, 128), shards=(16, 128, 128))


def test_pickles_open_from_another_folder_and_under_other_settings(tmp_path, monkeypatch):
    array = create(tmp_path)
    monkeypatch.chdir(tmp_path)
    pickles = [pickle.dumps(it) for it in (array, zarrkit.open("a"), zarrkit.open("."), zarrkit.open(".")["a"])]
    monkeypatch.chdir("/")
    with zarr.config.set(THEIRS):
        theirs, ours, group, child = map(pickle.loads, pickles)
        assert isinstance(theirs.async_array.codec_pipeline, zarrkit.CodecPipeline)
        for each in (theirs, ours, group["a"], child):
            assert_same(each[3:9], VALUES[3:9])


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_forked_child_goes_on_even_if_its_parent_was_reading(tmp_path, s3, is_remote):
    arrays = [create(FsspecStore.from_url(s3, s3fs_options()) if is_remote else tmp_path)]
    arrays.append(zarrkit.open(s3 if is_remote else tmp_path, "a"))
    if not is_remote:
        arrays.append(zarr.open_array(WrapperStore(arrays[0].store), path="a"))
    done = threading.Event()

    def read():
        for array in arrays:
            assert_same(array[...], VALUES)

    def keep_reading():
        while not done.is_set():
            read()

    def child():
        read()
        arrays[0][1, 1] = VALUES[1, 1]

    read()
    reader = threading.Thread(target=keep_reading)
    reader.start()
    try:
        for _ in range(4):
            process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
            process.start()
            process.join(120)
            assert process.exitcode == 0
    finally:
        done.set()
        reader.join()
    read()


class Meeting(dict):
    """A store's contents. Each thread's first request for a chunk waits until there are `count` such threads."""

    def __init__(self, contents, count):
        super().__init__(contents)
        self.threads, self._barrier = set(), threading.Barrier(count)

    def __getitem__(self, key):
        if key.startswith("c/") and threading.get_ident() not in self.threads:
            self.threads.add(threading.get_ident())
            self._barrier.wait(120)
        return super().__getitem__(key)


@pytest.mark.parametrize("count", [1, os.cpu_count() + 1])
@pytest.mark.parametrize("is_in_environment", [False, True])
def test_the_number_of_threads_can_be_set(monkeypatch, count, is_in_environment):
    values, contents = np.ones((8 * count, 1 << 19), "u1"), {}
    with zarr.config.set(THEIRS):
        zarr.create_array(contents, data=values, chunks=(1, 1 << 19))
    monkeypatch.setenv("ZARRKIT_THREADS", str(count if is_in_environment else 2))
    store = Meeting(contents, count)
    with zarr.config.set({"codec_pipeline.max_workers": None if is_in_environment else count}):
        assert_same(zarr.open_array(MemoryStore(store))[...], values)
    assert len(store.threads) == count


def test_handles_with_one_setting_share_a_pool(tmp_path, monkeypatch):
    create(tmp_path)
    count, process = os.cpu_count() + 20, psutil.Process()
    before = {thread.id for thread in process.threads()}
    with zarr.config.set({"codec_pipeline.max_workers": count}):
        arrays = [zarr.open_array(tmp_path, path="a") for _ in range(2)]
    arrays += [zarrkit.open(tmp_path, "a", threads=count) for _ in range(2)]
    for array in arrays:
        assert_same(array[...], VALUES)
    assert count <= len({thread.id for thread in process.threads()} - before) < 2 * count
    monkeypatch.setenv("ZARRKIT_THREADS", "many")
    with pytest.raises(ValueError, match="ZARRKIT_THREADS"):
        zarrkit.open(tmp_path)


@pytest.mark.parametrize("method", ["get", "set"])
def test_no_request_outlives_a_call_that_fails(method):
    """One that did could undo a later write, or be in Python as that shuts down."""
    under_way = []

    async def fail_beside_another(self, key, *arguments, **options):
        if key == "c/0":
            while not under_way:
                await asyncio.sleep(0.01)
            raise TimeoutError
        if key == "c/1":
            under_way.append(key)
            await asyncio.sleep(0.3)
            under_way.remove(key)
        return await getattr(self._store, method)(key, *arguments, **options)

    store = type("Failing", (WrapperStore,), {method: fail_beside_another})(MemoryStore())
    array = zarr.create_array(store, shape=(2,), chunks=(1,), dtype="u1")
    with pytest.raises(TimeoutError):
        array[:] if method == "get" else array.set_basic_selection(..., 1)
    assert under_way == []


def test_python_can_end_while_other_threads_read(tmp_path):
    create(tmp_path)
    script = """if True:
        import contextlib, sys, threading, zarr, zarrkit
        zarr.config.set({"codec_pipeline.path": "zarrkit.CodecPipeline"})
        wrapped = zarr.storage.WrapperStore(zarr.storage.LocalStore(sys.argv[1]))
        arrays = [zarrkit.open(sys.argv[1], "a"), *(zarr.open_array(it, path="a") for it in (sys.argv[1], wrapped))]
        def keep_reading(array, has_read):
            with contextlib.suppress(RuntimeError):
                while array[...].any():
                    has_read.set()
        for array in arrays:
            threading.Thread(target=keep_reading, args=(array, has_read := threading.Event()), daemon=True).start()
            has_read.wait()"""
    ended = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
