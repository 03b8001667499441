"""A Dask cluster of several worker processes on loopback, with MinIO."""

import os
import re
import signal
import subprocess
import sys
import threading

import dask.array
import numpy as np
import pytest
import zarr
import zarrkit
from distributed import Client, WorkerPlugin
from support import ROOT, THEIRS, assert_same, local_cluster, s3fs_options, web_server
from zarrkit import _copy

VALUES = np.random.default_rng(1).integers(1000, size=(96, 256, 256), dtype="u2")
RECHUNK = {"chunks": (96, 8, 8), "shards": (96, 32, 32), "max_memory": "4MiB", "threads": 1}


@pytest.fixture(scope="module")
def client():
    with local_cluster(3) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def source(s3):
    group = zarr.create_group(f"{s3}/source", storage_options=s3fs_options(), attributes={"title": "Maps"})
    group.create_array("maps", data=VALUES, chunks=(1, 256, 256))
    group.create_array("time", data=np.arange(96), chunks=(5,))
    return f"{s3}/source"


def digest(url):
    return subprocess.check_output([sys.executable, "-m", "zarrkit", "digest", url], text=True)


def killer(note):
    class Killer(WorkerPlugin):
        """The first worker to start its third task is killed in the middle of it."""

        started = 0

        def transition(self, key, start, finish, **details):
            self.started += finish == "executing"
            if finish == "executing" and self.started == 3 and not note.exists():
                note.write_text(f"{os.getpid()} {key}")
                threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGKILL)).start()

    return Killer()


def test_a_copy_survives_the_death_of_a_worker(client, source, s3, tmp_path):
    note = tmp_path / "killed"
    client.register_plugin(killer(note), name="killer")
    zarrkit.copy(source, f"{s3}/copy", client=client, **RECHUNK)
    client.unregister_worker_plugin("killer")

    process, task = note.read_text().split()
    assert task.startswith("zarrkit-copy-")
    client.wait_for_workers(3)
    assert int(process) not in client.run(os.getpid).values()
    assert digest(f"{s3}/copy") == digest(source)
    with zarr.config.set(THEIRS):
        copy = zarr.open_array(f"{s3}/copy/maps", mode="r", storage_options=s3fs_options())
        assert (copy.chunks, copy.shards) == (RECHUNK["chunks"], RECHUNK["shards"])
        assert_same(copy[:, :40, -40:], VALUES[:, :40, -40:])
    validation = zarrkit.validate(f"{s3}/copy", data=True)
    assert (validation.findings, validation.summary["chunks"]["sound"]) == ([], 64 + 20)


def test_a_workers_failure_names_the_key_and_leaves_no_array(client, tmp_path):
    zarr.create_array(tmp_path / "source", data=VALUES[:40, 0], chunks=(1, 256))
    chunk = tmp_path / "source/c/17/0"
    chunk.write_bytes(b"not zstd")
    with pytest.raises(zarrkit.InvalidError, match="c/17/0"):
        zarrkit.copy(tmp_path / "source", tmp_path / "copy", reencode=True, client=client)
    assert not (tmp_path / "copy/zarr.json").exists()


def test_a_failed_copy_has_ended_its_tasks_and_given_up_the_destination(client, tmp_path, monkeypatch):
    """The first chunk that a worker asks for is held back, and every other is refused."""
    values, distribute = VALUES[:12, 0], _copy._distribute
    zarr.create_array(tmp_path / "web", data=values, chunks=(1, 256))
    unheld, has_raised, was_late = [], threading.Event(), []

    def arm(*arguments):
        unheld.append(threading.Lock())
        distribute(*arguments)

    def hold_or_refuse(path):
        if unheld and path.startswith("/c/"):
            return was_late.append(has_raised.wait(2)) if unheld[0].acquire(blocking=False) else "refuse"

    monkeypatch.setattr(_copy, "_distribute", arm)
    with web_server(tmp_path / "web", hold_or_refuse) as url:
        with pytest.raises(zarrkit.StoreError) as caught:
            zarrkit.copy(url, tmp_path / "copy", reencode=True, client=client)
        has_raised.set()
        assert was_late == [False]
    zarr.create_array(tmp_path / "sound", data=values)
    zarrkit.copy(tmp_path / "sound", tmp_path / "copy", overwrite=True)
    assert caught.value.key.startswith("c/")
    assert_same(zarrkit.open(tmp_path / "copy")[...], values)


def test_workers_read_and_write_through_both_kinds_of_array(client, source, s3):
    target = zarr.create_array(
        f"{s3}/sums", shape=(96, 256), dtype="u8", chunks=(8, 256), storage_options=s3fs_options()
    )
    sums = dask.array.from_array(zarrkit.open(source, "maps"), chunks=(8, 256, 256)).sum(axis=1)
    dask.array.store(sums, target, lock=False)
    assert_same(dask.array.from_zarr(target).compute(), VALUES.sum(axis=1))
    assert client.submit(lambda array: type(array.async_array.codec_pipeline), target).result() is zarrkit.CodecPipeline


def test_a_part_is_copied_and_its_tasks_are_counted(client, source, tmp_path):
    seen = []
    zarrkit.copy(source, tmp_path / "part", node="maps", select=slice(2, 5), client=client, progress=seen.append)
    assert (seen[-1].unit, seen[-1].fraction) == ("tasks", 1)
    assert_same(zarr.open_array(tmp_path / "part")[...], VALUES[2:5])


def test_a_large_plan_is_cut_into_few_runs_that_cover_it_in_order():
    outline = [("a", 25_000_000), ("a", 7), ("a", 1), ("b", 5_000_001), ("b", 1)]
    first, second, third = _copy.rounds(outline, 10_000)
    assert len(first) <= 10_002
    for stage in (0, 3):
        runs = [tasks for own, tasks in first if own == stage]
        assert [run.start for run in runs] + [outline[stage][1]] == [0] + [run.stop for run in runs]
    assert ({stage for stage, _ in second}, third) == ({1, 4}, [(2, range(1))])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shards": (100, 1000, 1000)},
        {"chunks": (2500, 10, 10), "shards": (2500, 100, 100)},
        {"chunks": (-1, 2, 2), "shards": (-1, 10, 10)},
    ],
)
def test_the_manual_has_the_plans_for_100_terabytes(tmp_path, monkeypatch, options):
    def stop(settings, outline, *_):
        raise InterruptedError(outline)

    monkeypatch.setattr(_copy, "_distribute", stop)
    zarr.create_array(tmp_path / "a", shape=(250_000, 10_000, 10_000), chunks=(1, 1000, 1000), dtype="f4")
    # A web server has no listing to show that the array is empty.
    with web_server(tmp_path) as url, pytest.raises(InterruptedError) as stopped:
        zarrkit.copy(f"{url}/a", tmp_path / "copy", client=object(), **options)
    [outline] = stopped.value.args
    passes = "; ".join(f"{count:,}" for _, count in outline[:-1])
    assert f"| {passes} |" in (ROOT / "docs/python.md").read_text()
    assert max(map(len, _copy.rounds(outline, _copy.DASK_TASKS))) <= 10_000


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "python/README.md"])
def test_the_examples_in_the_manual(client, restored_settings, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {"client": client})
