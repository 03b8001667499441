"""`validate`, `diff` and `copy` in one process, and Ctrl-C in a chore."""

import os
import signal
import threading
import time

import numpy as np
import pytest
import zarr
import zarrkit
from support import THEIRS, assert_same, numbers, web_server

VALUES = numbers((8, 6), "f4")


@pytest.fixture
def source(tmp_path):
    zarr.create_array(tmp_path / "source", data=VALUES, chunks=(1, 6), dimension_names=["time", "place"])
    return tmp_path / "source"


@pytest.fixture
def ctrl_c():
    """A function that presses it."""
    return lambda: os.kill(os.getpid(), signal.SIGINT)


def read(path):
    with zarr.config.set(THEIRS):
        return zarr.open_array(path, mode="r")


def test_validate(source):
    assert zarrkit.validate(source, data=True).summary["chunks"]["sound"] == 8
    (source / "c/3/0").write_bytes(b"not zstd")
    assert zarrkit.validate(source)
    validation = zarrkit.validate(source, data=True)
    assert not validation
    assert [(finding["key"], finding["class"]) for finding in validation.findings] == [("c/3/0", "invalid")]
    with pytest.raises(FileNotFoundError):
        zarrkit.validate(source / "absent")
    with pytest.raises(ValueError, match="nobody"):
        zarrkit.validate(source, readers=["nobody"])
    findings = zarrkit.validate(source, readers=["GDAL", "netCDF-C", "z5py", "cpp-zarr"]).findings
    assert [(it["reader"], it["feature"]) for it in findings] == [("netcdf-c", "format:v3")]


def test_diff(source, tmp_path):
    other = zarr.create_array(tmp_path / "other", data=VALUES, chunks=(3, 3), dimension_names=["time", "place"])
    assert zarrkit.diff(source, tmp_path / "other") == []
    assert {it["kind"] for it in zarrkit.diff(source, tmp_path / "other", scope="layout")} == {"metadata"}
    other[2, 1] += 0.5
    [found] = zarrkit.diff(source, tmp_path / "other")
    assert (found["count"], found["first"]) == (1, [{"index": [2, 1], "left": 14, "right": 14.5, "distance": 0.5}])
    assert zarrkit.diff(source, tmp_path / "other", tolerance=0.5) == []
    with pytest.raises(FileNotFoundError):
        zarrkit.diff(source, tmp_path / "absent")
    with pytest.raises(ValueError, match="scope"):
        zarrkit.diff(source, source, scope="everything")


@pytest.mark.parametrize("chunks", [(-1, 2), np.array([8, 2]), {"time": -1, "place": 2}, "time=full,place=2"])
def test_copy(source, tmp_path, chunks):
    zarrkit.copy(source, tmp_path / "copy", chunks=chunks, shards=(8, 4), compressor="gzip:1", max_memory="64MiB")
    copy = read(tmp_path / "copy")
    assert (copy.chunks, copy.shards, copy.compressors) == ((8, 2), (8, 4), (zarr.codecs.GzipCodec(level=1),))
    assert_same(copy[...], VALUES)


def test_copy_of_a_numpy_file_to_version_2(tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    zarrkit.copy(tmp_path / "a.npy", tmp_path / "copy", zarr_format=2, compressor={"id": "zlib", "level": 2})
    assert read(tmp_path / "copy").metadata.compressor.level == 2
    assert_same(read(tmp_path / "copy")[...], VALUES)


def test_what_copy_refuses(source, tmp_path):
    for options in [
        {"chunks": (0, 1)},
        {"chunks": (-2, 1)},
        {"chunks": (1,)},
        {"compressor": "?"},
        {"max_memory": "x"},
    ]:
        with pytest.raises(zarrkit.ArgumentError):
            zarrkit.copy(source, tmp_path / "copy", **options)
    with pytest.raises(FileNotFoundError):
        zarrkit.copy(tmp_path / "absent", tmp_path / "copy")
    zarrkit.copy(source, tmp_path / "copy")
    with pytest.raises(FileExistsError):
        zarrkit.copy(source, tmp_path / "copy")
    zarrkit.copy(source, tmp_path / "copy", chunks=(4, 3), overwrite=True)
    assert read(tmp_path / "copy").chunks == (4, 3)


def test_ctrl_c_stops_a_copy_which_can_then_be_resumed(tmp_path, ctrl_c):
    """The source is a server in this process, so the copy also shows that it does not hold the GIL."""
    count, asked, once = 400, set(), threading.Lock()
    zarr.create_array(tmp_path / "a", data=numbers(count), chunks=(1,))

    def before(path):
        asked.add(path)
        if len(asked) > 50 and once.acquire(blocking=False):
            ctrl_c()
        if not resuming:
            time.sleep(0.3 * once.locked())

    with web_server(tmp_path, before) as url:
        resuming = False
        with pytest.raises(KeyboardInterrupt):
            zarrkit.copy(f"{url}/a", tmp_path / "copy")
        assert len(asked) < count
        assert not (tmp_path / "copy/zarr.json").exists()
        resuming = True
        zarrkit.copy(f"{url}/a", tmp_path / "copy", resume=True)
    assert_same(read(tmp_path / "copy")[...], numbers(count))


@pytest.mark.parametrize(
    "chore",
    [
        lambda url: zarrkit.validate(url, data=True),
        lambda url: zarrkit.diff(url, url),
        lambda url: zarrkit.copy(url, {}),
        *(zarrkit.bench, zarrkit.cat, zarrkit.digest, zarrkit.stats, zarrkit.view),
    ],
)
def test_ctrl_c_interrupts_a_chore_even_while_it_waits(source, chore, ctrl_c):
    answered, released, once = [], threading.Event(), threading.Lock()

    def before(path):
        if "/c/" in path:
            if once.acquire(blocking=False):
                ctrl_c()
            released.wait(20)
            answered.append(path)

    with web_server(source, before) as url:
        with pytest.raises(KeyboardInterrupt):
            chore(url)
        assert answered == []
        released.set()
