"""Icechunk repositories, by their paths."""

import asyncio
import json
import pickle

import icechunk
import numpy as np
import pytest
import xarray as xr
import zarr
import zarrkit
from zarr.buffer import cpu


def commit(repository, value, branch="main"):
    session = repository.writable_session(branch)
    root = zarr.open_group(session.store)
    root.create_array("a", data=np.full(3, value), dimension_names=["x"], overwrite=True)
    return session.commit(f"Store {value}")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """It is at `r`. The tag `old` has ones, the branch `side` twos, and `main` threes."""
    monkeypatch.chdir(tmp_path)
    repository = icechunk.Repository.create(icechunk.local_filesystem_storage("r"))
    first = commit(repository, 1)
    repository.create_tag("old", first)
    repository.create_branch("side", first)
    commit(repository, 2, "side")
    commit(repository, 3)
    return repository


def test_a_keyword_or_a_pipeline_names_the_version(repository):
    assert zarrkit.open("r", "a")[0] == 3
    assert zarrkit.open("r/a", branch="side")[0] == 2
    assert zarrkit.open("r", tag="old")["a"][0] == 1
    assert zarrkit.open("r", "a", snapshot=repository.lookup_branch("side"))[0] == 2
    assert zarrkit.open("r|icechunk:@tag.old/a")[0] == zarrkit.open("r|icechunk://tag.old", "a")[0] == 1
    assert zarrkit.open(zarrkit.open("r", "a"), tag="old")[0] == 1
    assert xr.open_dataset("r", engine="zarrkit", branch="side")["a"].values[0] == 2


def test_the_chores_take_a_version(repository):
    assert zarrkit.validate("r", tag="old", data=True)
    assert [it["count"] for it in zarrkit.diff("r", "r", tag="old")] == [3]
    zarrkit.copy("r", "plain", tag="old")
    assert zarr.open_array("plain/a")[0] == 1


def test_a_node_stays_on_its_snapshot_even_in_a_pickle(repository):
    root = zarrkit.open("r|icechunk:@branch.main")
    commit(repository, 4)
    for array in (root["a"], pickle.loads(pickle.dumps(root))["a"], zarrkit.open(root, "a", tag=None)):
        assert array[0] == 3
    assert zarrkit.open("r", "a")[0] == 4


def test_a_wrong_version_is_an_error(repository):
    with pytest.raises(zarrkit.NotFoundError, match="absent"):
        zarrkit.open("r", tag="absent")
    for options in ({"tag": "old", "branch": "side"}, {"snapshot": "old"}):
        with pytest.raises(zarrkit.ArgumentError):
            zarrkit.open("r", **options)
    with pytest.raises(zarrkit.ArgumentError, match="path or URL"):
        zarrkit.open(repository.readonly_session("main").store, tag="old")


@pytest.mark.parametrize("mode", ["r+", "a", "w"])
def test_writing_is_refused(repository, mode):
    with pytest.raises(zarrkit.Error, match="writable session"):
        zarrkit.open("r", "a", mode=mode)


def test_stale_consolidated_metadata_brings_back_no_array(repository):
    session = repository.writable_session("main")
    members = {"gone": zarr.open_array(session.store, path="a").metadata.to_dict()}
    consolidated = {"kind": "inline", "must_understand": False, "metadata": members}
    document = {"zarr_format": 3, "node_type": "group", "consolidated_metadata": consolidated}
    value = cpu.Buffer.from_bytes(json.dumps(document).encode())
    asyncio.run(session.store.set("zarr.json", value))
    session.commit("Keep an old copy")
    assert list(zarrkit.open("r", use_consolidated=True)) == ["a"]
    with pytest.raises(zarrkit.NotFoundError):
        zarrkit.open("r", "gone")
