"""`zarrkit.enable` reaches other processes, which open the array for themselves and share its one shard."""

import os
import pickle
from unittest import mock

import dask
import pytest
import xarray as xr
import zarr
import zarrkit
from distributed import Client
from support import THEIRS, assert_same, local_cluster, numbers

SHAPE = (4, 30)


@pytest.fixture
def write(tmp_path, restored_settings):
    """Has a scheduler fill the array, and gives the pipelines that its tasks used."""

    def fill_row(row):
        array = zarr.open_array(tmp_path)
        for column in range(SHAPE[1]):
            array[row, column] = SHAPE[1] * row + column + 1
        return type(array.async_array.codec_pipeline)

    def write(scheduler):
        zarr.create_array(tmp_path, shape=SHAPE, chunks=(1, SHAPE[1]), shards=SHAPE, dtype="i4", overwrite=True)
        tasks = [dask.delayed(fill_row)(row) for row in range(SHAPE[0])]
        with dask.config.set(num_workers=2, chunksize=1):
            return set(dask.compute(*tasks, scheduler=scheduler))

    with zarr.config.set(THEIRS):
        yield write


def test_the_workers_of_a_running_client_and_those_that_join(write, tmp_path):
    with local_cluster(2) as cluster, Client(cluster) as client:
        zarr.config.set({"codec_pipeline.path": "zarrkit.CodecPipeline"})
        assert zarrkit.CodecPipeline not in write(client)
        # The new worker is not to inherit the settings, as one on another machine would not.
        with mock.patch.dict(os.environ), zarr.config.set({"codec_pipeline.max_decompressed_nbytes": 999}):
            zarrkit.enable(strict=True)
        cluster.scale(3)
        client.wait_for_workers(3)
        assert write(client) == {zarrkit.CodecPipeline}
        found = client.run(lambda: zarr.core.config.config.get("codec_pipeline"))
        assert [(it["strict"], it["max_decompressed_nbytes"]) for it in found.values()] == [(True, 999)] * 3
    assert_same(zarr.open_array(tmp_path)[...], numbers(SHAPE))


def test_a_later_client_of_a_running_cluster(write, tmp_path):
    with local_cluster(2) as cluster:
        zarrkit.enable()
        with Client(cluster) as client:
            assert write(client) == {zarrkit.CodecPipeline}
    assert_same(zarr.open_array(tmp_path)[...], numbers(SHAPE))


def test_the_processes_of_dasks_own_scheduler(write, tmp_path):
    zarrkit.enable()
    assert write("processes") == {zarrkit.CodecPipeline}
    assert_same(zarr.open_array(tmp_path)[...], numbers(SHAPE))


def test_a_dataset_keeps_the_pipeline_in_a_pickle(tmp_path):
    xr.Dataset({"rain": ("time", numbers(4))}).to_zarr(tmp_path)
    pickled = pickle.dumps(xr.open_zarr(tmp_path))
    (tmp_path / "rain/c/0").write_bytes(b"damaged")
    with zarr.config.set(THEIRS), pytest.raises(zarrkit.InvalidError):
        pickle.loads(pickled).compute(scheduler="sync")
