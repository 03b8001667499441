"""Each command of the tool as a function."""

import inspect
import io
import json
import multiprocessing
import pickle
import re
from datetime import UTC, datetime, timedelta

import icechunk
import numpy as np
import pytest
import zarr
import zarrkit
from support import ROOT, THEIRS, assert_same, numbers, web_server
from zarrkit import _native
from zarrkit._reach import OPTIONS

RAIN = numbers((6, 4), "f4")
NOT_CHORES = {"help", "completions"}
NOT_ARGUMENTS = {"help", "json"}
RENAMED = {"for": "readers", "ignore_attribute": "ignore_attributes", "values_only": "scope", "layout": "scope"}


def dataset(store, zarr_format=3, rain=RAIN, start=0):
    root = zarr.create_group(store, zarr_format=zarr_format, attributes={"title": "Rain"})
    arrays = {"rain": (rain, ["time", "place"]), "time": (np.arange(start, start + len(rain)), ["time"])}
    for name, (values, names) in arrays.items():
        named = {"dimension_names": names} if zarr_format == 3 else {"attributes": {"_ARRAY_DIMENSIONS": names}}
        root.create_array(name, data=values, chunks=(2, 2)[: values.ndim], fill_value=-1, **named)
    return store


@pytest.fixture(autouse=True)
def _folder(_strict_pipeline, tmp_path, monkeypatch):
    """The dataset is at `a`. zarr-python writes and reads by itself."""
    monkeypatch.chdir(tmp_path)
    with zarr.config.set(THEIRS):
        dataset("a")
        yield


def test_every_command_is_a_function_with_all_of_its_options(capfd):
    def printed_help(*command):
        assert _native.command(["zarrkit", "help", *command]) == 0
        return capfd.readouterr().out

    commands = set(re.findall(r"^  (\S+)", printed_help().split("Commands:\n")[1].split("\n\n")[0], re.MULTILINE))
    assert commands > {"tree", "validate"} | NOT_CHORES
    for command in commands - NOT_CHORES:
        assert command in zarrkit.__all__
        flags = re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)", printed_help(command), re.MULTILINE)
        wanted = {RENAMED.get(name, name) for name in (flag.replace("-", "_") for flag in flags)} - NOT_ARGUMENTS
        parameters = inspect.signature(getattr(zarrkit, command)).parameters
        assert "options" in parameters and "threads" in wanted
        assert wanted - OPTIONS <= parameters.keys(), command


def test_tree_and_info(tmp_path):
    found = zarrkit.tree("a", storage=True)
    rain = found["/rain"]
    assert (list(found), found["."].attributes) == (["", "rain", "time"], {"title": "Rain"})
    assert (rain.shape, rain.chunk_shape, rain.dimension_names) == ((6, 4), (2, 2), ("time", "place"))
    assert (rain.zarr_format, rain.data_type, rain.storage.stored_chunks) == (3, "float32", 6)
    assert "── rain  float32 (time: 6, place: 4)" in repr(found)
    assert list(zarrkit.tree("a", depth=0)) == [""]

    found = zarrkit.info("a", "time", list_chunks=True)
    sizes = {(index,): (tmp_path / f"a/time/c/{index}").stat().st_size for index in range(3)}
    assert found["time"].storage.chunks == sizes
    assert "fill value  -1" in repr(found)


def test_a_node_that_cannot_be_read(tmp_path):
    (tmp_path / "a/rain/zarr.json").write_text("{")
    found = zarrkit.tree("a")
    assert "rain/zarr.json" in found["rain"].error and found["rain"].error in repr(found)
    assert found["time"].shape == (6,)
    for chore in (zarrkit.stats, zarrkit.digest):
        with pytest.raises(zarrkit.InvalidError, match=r"rain/zarr\.json"):
            chore("a")
        with pytest.warns(UserWarning, match=r"rain/zarr\.json"):
            assert list(chore("a", errors="warn")) == ["time"]
    assert re.match(r"failed: 1 invalid\ninvalid\[.+\] rain/zarr.json: ", repr(zarrkit.validate("a")))


def test_a_long_report_is_abridged_and_names_stay_text():
    root = zarrkit.create_group("many")
    for number in range(205):
        root.create_group(f"{number}\x1b[2J")
    for found in (zarrkit.tree(root), zarrkit.digest(root)):
        assert repr(found).endswith("\n... and 6 more, which print() shows")
        assert len(str(found).splitlines()) == 206 and "\x1b" not in str(found)


@pytest.mark.parametrize(
    ("select", "key"),
    [
        *((key, key) for key in [np.s_[1:4, ::-2], np.s_[..., -1], np.int8(2), [4, 2], np.array([1]), (4, 2), ()]),
        ({"place": [3, 0], "time": slice(2, 99)}, np.s_[2:, [3, 0]]),
        ({"time": range(5, -1, -2)}, np.s_[::-2]),
        ({"time": range(-2, 1)}, [-2, -1, 0]),
        ("time=2:5,place=0", np.s_[2:5, 0]),
        ("[4, 2]", (4, 2)),
        ({}, ...),
    ],
)
def test_select(select, key):
    assert np.load(io.BytesIO(zarrkit.cat("a/rain", select=select, format="npy"))).tolist() == RAIN[key].tolist()


@pytest.mark.parametrize("select", [{"depth": 0}, {"time": 6}, {"time": 1.5}, RAIN[:, 0] > 0, True, (0, 0, 0), "?"])
def test_a_wrong_selection(select):
    with pytest.raises(zarrkit.ArgumentError):
        zarrkit.cat("a/rain", select=select)


def test_cat():
    assert json.loads(zarrkit.cat("a", "rain", format="json")) == RAIN.tolist()
    assert zarrkit.cat("a/rain", format="raw") == RAIN.astype("<f4").tobytes()
    assert repr(zarrkit.cat("a/rain", select=np.s_[:2, :2])) == "[[1.0, 2.0],\n [5.0, 6.0]]"
    zarr.open_array("a/time").attrs["units"] = "days since 2000-01-01"
    assert "2000-01-06" in zarrkit.cat("a/time", select=-1, decode=True)
    long = zarr.create_array({}, data=np.arange(2000))
    zarrkit.cat(long, output=(file := io.StringIO()))
    assert "..." in zarrkit.cat(long) and "..." not in zarrkit.cat(long, all=True) == file.getvalue()


def test_cat_to_a_file(tmp_path):
    zarrkit.cat("a/rain", output="rain.csv")
    assert np.loadtxt("rain.csv", delimiter=",").tolist() == RAIN.tolist()
    zarrkit.cat("a/time", output="rain.npy")
    with pytest.raises(FileExistsError):
        zarrkit.cat("a/rain", output="rain.npy")
    zarrkit.cat("a/rain", output="rain.npy", overwrite=True)
    (tmp_path / "a/rain/c/2/1").write_bytes(b"damaged")
    with pytest.raises(zarrkit.InvalidError):
        zarrkit.cat("a/rain", output="rain.npy", overwrite=True)
    assert_same(np.load("rain.npy"), RAIN)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "rain.csv", "rain.npy"]

    (closed := io.BytesIO()).close()
    with pytest.raises(ValueError, match="closed file"):
        zarrkit.cat("a/time", output=closed)
    for options in ({"output": "rain.tif"}, {"format": "tif"}, {"output": io.StringIO(), "format": "npy"}):
        with pytest.raises(zarrkit.ArgumentError):
            zarrkit.cat("a/time", **options)


def test_stats():
    zarr.open_array("a/rain").attrs.update(scale_factor=0.5, missing_value=24, units="mm")
    rain = zarrkit.stats("a")["rain"]
    assert rain == zarrkit.Statistics(path="rain", count=23, missing=1, min=0.5, max=11.5, mean=6, units="mm")
    [found] = zarrkit.stats(np.array([1, np.inf, np.nan])).values()
    assert (found.count, found.missing, found.min, found.max) == (2, 1, 1, np.inf)


def test_digest():
    assert zarrkit.digest("a") == zarrkit.digest(dataset("b", 2)) != zarrkit.digest(dataset("c", rain=-RAIN))
    assert zarrkit.digest("a")["rain"] == zarrkit.digest("a", "rain")[""] == zarrkit.digest(RAIN)[""]


def test_attrs():
    assert zarrkit.attrs("a") == {"title": "Rain"}
    zarrkit.copy("a", "a.zip")
    assert zarrkit.attrs("a.zip", set={"a,b": np.arange(2)}, delete="title") == {"a,b": [0, 1]}
    with zarr.storage.ZipStore("a.zip") as store:
        assert dict(zarr.open_group(store, mode="r").attrs) == {"a,b": [0, 1]}
    with pytest.raises(zarrkit.ArgumentError, match="both"):
        zarrkit.attrs("a", set={"title": ""}, delete=["title"])


def test_view(tmp_path):
    picture = zarrkit.view("a", select={"time": slice(1, 4)}, output="rain.png")
    assert (picture.width, picture.height, picture.range, picture.indices) == (4, 3, (5, 16), (None, None))
    assert picture._repr_png_() == (tmp_path / "rain.png").read_bytes()
    assert picture.png[:8] + picture.png[16:24] == b"\x89PNG\r\n\x1a\n\0\0\0\4\0\0\0\3"
    assert zarrkit.view(RAIN, size=3).height == 3
    for options in ({"size": 0}, {"size": 5000}, {"output": "a/zarr.json"}):
        with pytest.raises(zarrkit.ArgumentError):
            zarrkit.view("a", **options)


def test_bench():
    assert zarrkit.bench("a/rain").nbytes == zarrkit.bench("a/rain", mode="chunks").nbytes == RAIN.nbytes
    assert zarrkit.bench("a/rain", select={"time": 0}).nbytes == RAIN[0].nbytes


def test_diff():
    zarr.open_group(dataset("b", rain=RAIN + 1)).attrs["title"] = "Snow"
    assert repr(zarrkit.diff("a", "b")).startswith('.: attributes/title: "Rain" != "Snow"\nrain: 24 of 24 elements')
    assert zarrkit.diff("a", "b", tolerance=1, ignore_attributes=["title"]) == []
    assert repr(zarrkit.diff("a", "b", node="time")) == "[]"
    assert zarrkit.diff("a", "b/time", node="time", other_node="") == []
    for sides in (("a", RAIN), (RAIN, "a")):
        assert zarrkit.diff(*sides, node="rain", scope="values", retries=0) == []


def test_copy_of_a_part():
    zarr.open_group("a").create_array("wind", data=RAIN, dimension_names=["time", "place"])
    zarrkit.copy("a", "b", select={"time": slice(2, 5)}, only=["rain"], chunks=[(1, 2), (3,)], shards="auto")
    copy = zarr.open_group("b")
    assert (sorted(copy), copy["time"][:].tolist(), copy["time"].chunks) == (["rain", "time"], [2, 3, 4], (3,))
    assert (copy["rain"].chunks, copy["rain"].shards) == ((1, 2), (3, 4))
    assert_same(copy["rain"][...], RAIN[2:5])
    zarrkit.copy("a", "c", drop="rain, wind")
    assert list(zarr.open_group("c")) == ["time"]
    zarrkit.copy("a", "d", node="rain", select=np.s_[::2, 1:])
    assert_same(zarr.open_array("d")[...], RAIN[::2, 1:])
    with pytest.raises(zarrkit.ArgumentError):
        zarrkit.copy("a", "e", only=[])


def test_append_and_update():
    zarrkit.copy("a", "b")
    zarrkit.copy(dataset("more", rain=2 * RAIN, start=6), "a", append="time")
    zarrkit.copy("a", "b", update=True)
    assert_same(zarr.open_array("b/rain")[...], np.concatenate([RAIN, 2 * RAIN]))

    zarr.create_array("whole", data=np.arange(2))
    with pytest.raises(zarrkit.Error):
        zarrkit.copy(np.array([2.25]), "whole", append=0)
    zarrkit.copy(np.array([2.25]), "whole", append=0, round=True)
    assert zarr.open_array("whole")[:].tolist() == [0, 1, 2]
    with pytest.raises(zarrkit.ArgumentError, match="client"):
        zarrkit.copy("a", "b", update=True, client=object())


def new_store(kind):
    if kind == "session":
        return icechunk.Repository.create(icechunk.in_memory_storage()).writable_session("main").store
    return {"path": "b", "memory": zarr.storage.MemoryStore(), "local": zarr.storage.LocalStore("b")}[kind]


@pytest.mark.parametrize("kind", ["path", "memory", "local"])
def test_migrate_and_consolidate(kind):
    store = dataset(new_store(kind), 2)
    planned = zarrkit.migrate(zarrkit.open(store), dry_run=True, remove_v2=True)
    assert sorted(planned.writes) == ["rain/zarr.json", "time/zarr.json", "zarr.json"]
    assert ".zgroup" in planned.deletions and zarr.open_group(store).metadata.zarr_format == 2
    assert zarrkit.migrate(store, remove_v2=True) == planned
    assert zarrkit.migrate(store) == zarrkit.Migration([], [])
    assert zarrkit.consolidate(store) == 3
    assert_same(zarr.open_consolidated(store, zarr_format=3)["rain"][...], RAIN)


@pytest.mark.parametrize("kind", ["path", "memory", "session"])
def test_pyramid(kind):
    axes = [{"name": name, "type": "space"} for name in "yx"]
    datasets = [{"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1]}]}]
    attributes = {"ome": {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}}
    image = zarr.create_group(store := new_store(kind), attributes=attributes)
    image.create_array("0", data=RAIN, dimension_names=["y", "x"])
    assert zarrkit.pyramid(image, levels=2) == {"1": (3, 2)}
    assert_same(zarr.open_group(store)["1"][...], RAIN.reshape(3, 2, 2, 2).mean(axis=(1, 3)))
    assert zarrkit.pyramid(store, levels=2) == {}


def test_an_append_to_a_session():
    store = dataset(new_store("session"))
    zarrkit.copy(dataset("more", start=6), store, append="time")
    assert_same(zarr.open_group(store)["rain"][...], np.concatenate([RAIN, RAIN]))


def test_an_update_of_a_session_keeps_the_chunks_that_are_the_same():
    repository, source = icechunk.Repository.create(icechunk.in_memory_storage()), zarr.open_group("a")
    changes = [
        lambda: None,
        lambda: source["rain"].append(2 * RAIN),
        lambda: source["rain"].resize((3, 4)),
        lambda: source.create_array("sea/salt", data=RAIN),
        lambda: source.create_array("sea", data=RAIN, overwrite=True),
        lambda: source.create_array("sea", data=RAIN[0], overwrite=True),
        lambda: source.create_group("sea", overwrite=True).create_array("salt", data=RAIN),
        lambda: source.__delitem__("sea"),
    ]
    for change in changes:
        change()
        zarrkit.copy("a", (session := repository.writable_session("main")).store, update=True, overwrite=True)
        session.commit("Update")
        found = zarr.open_group(repository.readonly_session("main").store, mode="r")
        ours, theirs = (
            {path: node[...].tolist() if isinstance(node, zarr.Array) else None for path, node in it.members(None)}
            for it in (found, source)
        )
        assert ours == theirs


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_store_that_cannot_delete_is_refused_before_it_changes():
    with zarr.storage.ZipStore("b.zip", mode="w") as store:
        zarrkit.copy(dataset("old", 2), store)
        before = zarrkit.digest(store)
        for chore in (
            lambda: zarrkit.copy(dataset("more", start=6), store, append="time"),
            lambda: zarrkit.copy("more", store, update=True),
            lambda: zarrkit.migrate(store, remove_v2=True),
        ):
            with pytest.raises(zarrkit.UnsupportedError, match="its path"):
                chore()
        assert (zarrkit.digest(store), zarrkit.open(store).zarr_format) == (before, 2)


@pytest.mark.parametrize("source", ["a", RAIN])
def test_the_service_that_a_copy_is_given_is_the_destinations_too(tmp_path, monkeypatch, source):
    asked = []
    keys = {"AWS_ACCESS_KEY_ID": "surveyor", "AWS_SECRET_ACCESS_KEY": "sesame", "AWS_EC2_METADATA_DISABLED": "true"}
    with web_server(tmp_path, lambda path: asked.append(path) or "refuse") as given, web_server(tmp_path) as usual:
        for name, value in (keys | {"AWS_ENDPOINT_URL": usual}).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(zarrkit.StoreError):
            zarrkit.copy(source, "s3://bucket/b", endpoint_url=given, retries=0)
    assert asked


def test_copy_takes_codecs_and_whole_axes_as_create_does():
    zarrkit.copy("a/rain", "b", chunks=(None, 1), compressor=(gzip := zarr.codecs.GzipCodec(level=3)))
    assert (zarr.open_array("b").chunks, zarr.open_array("b").compressors[0]) == ((6, 1), gzip)
    for options in ({"chunks": 2}, {"zarr_format": 4}):
        with pytest.raises(zarrkit.ArgumentError):
            zarrkit.copy("a", "c", **options)


def test_what_was_opened_to_read_is_not_edited():
    edits = [lambda it: zarrkit.attrs(it, delete="title"), lambda it: zarrkit.copy(RAIN, it, overwrite=True)]
    for chore in (zarrkit.migrate, zarrkit.consolidate, zarrkit.pyramid, *edits):
        for node in (zarrkit.open("a"), zarr.open_group("a", mode="r")):
            with pytest.raises(zarrkit.ReadOnlyError):
                chore(node)


def test_versions():
    repository = icechunk.Repository.create(icechunk.local_filesystem_storage("r"))
    dataset((session := repository.writable_session("main")).store)
    repository.create_tag("v1", first := session.commit("Start", {"by": "me"}))
    zarr.open_array((session := repository.writable_session("main")).store, path="rain")[0, 0] = 99
    second = session.commit("Mend")

    history = zarrkit.log("r")
    assert [(it.id, it.message) for it in history.commits[:2]] == [(second, "Mend"), (first, "Start")]
    assert (history.branches, history.tags) == ({"main": second}, {"v1": first})
    assert (history.commits[0].parent, history.commits[1].metadata["by"]) == (first, "me")
    assert abs(history.commits[0].time - datetime.now(UTC)) < timedelta(hours=1)
    assert "Start  (tag v1)" in repr(history) and pickle.loads(pickle.dumps(history)) == history
    assert zarrkit.log("r", tag="v1").commits == history.commits[1:]
    assert [zarrkit.stats("r", **it)["rain"].max for it in ({}, {"snapshot": first})] == [99, 24]
    assert [it["count"] for it in zarrkit.diff("r", "r", other_tag="v1")] == [1]
    assert zarrkit.diff("r", "r", tag="v1", other_snapshot=first) == []
    with pytest.raises(zarrkit.UnsupportedError):
        zarrkit.consolidate(repository.writable_session("main").store)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_functions_and_results_survive_a_pickle_and_a_fork():
    chores = [zarrkit.tree, zarrkit.info, zarrkit.cat, zarrkit.stats, zarrkit.digest, zarrkit.view, zarrkit.validate]
    calls = [(chore, [zarrkit.open("a", "rain")]) for chore in chores] + [(zarrkit.diff, ["a/rain", "a/time"])]
    here = [chore(*arguments) for chore, arguments in calls]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        there = [pool.apply_async(*call).get(60) for call in calls]
    assert (there, repr(there)) == (here, repr(here))


def test_the_examples_in_the_manual():
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-chores.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
