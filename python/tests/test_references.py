"""kerchunk's references, and where they may lead."""

import json
import pickle

import pytest
import zarrkit

ARRAY = {"zarr_format": 2, "shape": [4], "chunks": [4], "dtype": "|u1", "fill_value": 0, "order": "C"}
PREFIX = "https://example.invalid/year=1/"


@pytest.fixture(autouse=True)
def references(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "files").mkdir()
    (tmp_path / "files/a.nc").write_bytes(bytes(range(10)))
    refs = {".zgroup": {"zarr_format": 2}, "a/.zarray": ARRAY | {"compressor": None, "filters": None}}
    (tmp_path / "set.json").write_text(json.dumps(refs | {"a/0": [f"{PREFIX}a.nc", 3, 4]}))


@pytest.mark.parametrize(
    "follow", [{PREFIX: "files"}, f"{PREFIX}=files", ["https://example.invalid/year%3D1=files"], [(PREFIX, "files")]]
)
def test_each_form_of_follow_means_the_same_in_another_folder(follow, monkeypatch):
    pickled = pickle.dumps(zarrkit.open("set.json", follow=follow)["a"])
    monkeypatch.chdir("files")
    assert pickle.loads(pickled)[:].tolist() == [3, 4, 5, 6]


def test_each_chore_takes_follow():
    follow = {PREFIX: "files"}
    assert not zarrkit.validate("set.json", data=True)
    assert zarrkit.validate("set.json", data=True, follow=follow)
    zarrkit.copy("set.json", "copy.zarr", follow=follow)
    assert zarrkit.open("copy.zarr", "a")[:].tolist() == [3, 4, 5, 6]
    assert zarrkit.diff("set.json", "copy.zarr", follow=follow) == []


def test_what_is_not_allowed_is_refused():
    with pytest.raises(zarrkit.StoreError, match="follow"):
        zarrkit.open("set.json", "a")[:]
    with pytest.raises(zarrkit.ArgumentError, match="empty"):
        zarrkit.open("set.json", follow="")
    with pytest.raises(zarrkit.Error, match="kerchunk or VirtualiZarr"):
        zarrkit.open("set.json", "a", mode="r+")[:] = 0
