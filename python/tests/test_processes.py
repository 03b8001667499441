"""Pickles, forks and threads."""

import multiprocessing
import pickle
import threading
import time

import numpy as np
import psutil
import pytest
import zarr
import zarrkit
from support import THEIRS, assert_same, numbers, s3fs_options
from zarr.storage import FsspecStore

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


def most_extra_threads(work):
    """How many more threads than usual run during `work`. Counting them needs the GIL."""
    process, counts, done = psutil.Process(), [], threading.Event()

    def count():
        while not done.wait(0.001):
            counts.append(process.num_threads())

    work()
    counter = threading.Thread(target=count)
    counter.start()
    # A thread takes a moment to disappear.
    time.sleep(0.2)
    usual = process.num_threads()
    work()
    done.set()
    counter.join()
    return max(counts) - usual


@pytest.mark.parametrize(("count", "extra"), [(1, range(1)), (4, range(2, 5))])
def test_the_number_of_threads_can_be_set(tmp_path, monkeypatch, count, extra):
    values = np.random.default_rng(0).integers(50, size=(24, 1 << 19), dtype="u1")
    zarr.create_array(tmp_path, data=values, chunks=(1, 1 << 19), compressors=zarr.codecs.GzipCodec(level=1))
    with zarr.config.set({"codec_pipeline.max_workers": count}):
        arrays = [zarr.open_array(tmp_path), zarrkit.open(tmp_path, threads=count)]
    for array in arrays:
        assert most_extra_threads(lambda array=array: array[...]) in extra
    monkeypatch.setenv("ZARRKIT_THREADS", str(count))
    for array in [zarr.open_array(tmp_path), zarrkit.open(tmp_path)]:
        assert most_extra_threads(lambda array=array: array[...]) in extra
    monkeypatch.setenv("ZARRKIT_THREADS", "many")
    with pytest.raises(ValueError, match="ZARRKIT_THREADS"):
        zarrkit.open(tmp_path)
