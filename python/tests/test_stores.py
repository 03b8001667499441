"""Which stores the pipeline reaches by itself, and that the others keep their say."""

import asyncio
import json
import os
import pickle
import uuid
from unittest import mock

import numpy as np
import obstore.store
import pytest
import zarr
import zarrkit
from support import LENIENT, OURS, THEIRS, assert_same, numbers, reopened, s3fs_options, web_server
from zarr.abc.store import RangeByteRequest, SuffixByteRequest
from zarr.core.buffer import BufferPrototype, cpu
from zarr.core.sync import sync
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ObjectStore, WrapperStore, ZipStore

VALUES = numbers((12, 10))


def create(store):
    return zarr.create_array(store, name="a", shape=VALUES.shape, dtype="i4", chunks=(2, 5), shards=(4, 10))


@pytest.fixture
def chunk_requests(monkeypatch):
    """The requests for chunks that go through zarr-python's stores."""
    seen = []

    def watch(kind, name):
        original = getattr(kind, name)

        async def watched(self, key, *arguments, **options):
            if "/c/" in key:
                seen.append((name, key))
            return await original(self, key, *arguments, **options)

        monkeypatch.setattr(kind, name, watched)

    for kind in (FsspecStore, LocalStore, ObjectStore):
        for name in ("get", "set", "delete"):
            watch(kind, name)
    return seen


def azure():
    fields = dict(pair.split("=", 1) for pair in os.environ["AZURE_STORAGE_CONNECTION_STRING"].split(";") if pair)
    account = fields["AccountName"]
    return account, fields["AccountKey"], f"http://{os.environ['ZARRKIT_TEST_AZURITE']}/{account}"


def adlfs_store(s3, folder):
    connection = "DefaultEndpointsProtocol=http;AccountName={};AccountKey={};BlobEndpoint={};".format(*azure())
    # adlfs would try to close its client at exit, on a loop that has stopped by then.
    with mock.patch("weakref.finalize"):
        return FsspecStore.from_url(f"az://container/{uuid.uuid4().hex}", {"connection_string": connection})


def obstore_azure(s3, folder):
    settings = dict(zip(["account_name", "account_key", "endpoint"], azure(), strict=True))
    settings |= {"prefix": uuid.uuid4().hex, "client_options": {"allow_http": True}}
    return ObjectStore(obstore.store.AzureStore("container", **settings))


def obstore_s3(s3, folder):
    given = s3fs_options()
    settings = {"endpoint": given["endpoint_url"], "access_key_id": given["key"], "secret_access_key": given["secret"]}
    return ObjectStore(obstore.store.S3Store.from_url(s3, client_options={"allow_http": True}, **settings))


NATIVE = {
    "folder": lambda s3, folder: LocalStore(folder),
    "file URL": lambda s3, folder: FsspecStore.from_url(folder.as_uri(), {"auto_mkdir": True}),
    "s3fs": lambda s3, folder: FsspecStore.from_url(s3, s3fs_options()),
    "s3fs, from the environment": lambda s3, folder: FsspecStore.from_url(s3),
    "s3fs, with patience": lambda s3, folder: FsspecStore.from_url(
        s3, {"default_cache_type": "none", "config_kwargs": {"retries": {"max_attempts": 3}}, "client_kwargs": {}}
    ),
    "adlfs": adlfs_store,
    "obstore folder": lambda s3, folder: ObjectStore(obstore.store.LocalStore(folder)),
    "obstore S3": obstore_s3,
    "obstore S3, from the environment": lambda s3, folder: ObjectStore(
        obstore.store.S3Store.from_url(s3, client_options={"allow_http": True})
    ),
    "obstore Azure": obstore_azure,
}


def exercise(array):
    array[:7] = VALUES[:7]
    array[7:] = VALUES[7:]
    assert_same(array[...], VALUES)
    assert_same(array[5, 2:4], VALUES[5, 2:4])


@pytest.mark.parametrize("make", NATIVE.values(), ids=NATIVE)
def test_these_are_read_and_written_natively(make, s3, tmp_path, chunk_requests):
    array = create(make(s3, tmp_path))
    assert array.nchunks_initialized == 0
    exercise(array)
    assert chunk_requests == []
    assert array.nchunks_initialized == 12
    assert_same(reopened(array, THEIRS)[...], VALUES)
    assert chunk_requests != []


@pytest.mark.parametrize(
    "make",
    [
        FsspecStore.from_url,
        lambda url: ObjectStore(obstore.store.HTTPStore(url, client_options={"allow_http": True}), read_only=True),
    ],
)
def test_a_web_server_is_read_natively(make, tmp_path, chunk_requests):
    create(tmp_path)[...] = VALUES
    with web_server(tmp_path) as url:
        assert_same(zarr.open_array(make(url), path="a", mode="r")[3:], VALUES[3:])
    assert chunk_requests == []


@pytest.mark.parametrize(
    ("kind", "name"),
    [("s3fs", "100% wool #1+é"), ("s3fs", "a%20b"), ("file URL", "100% wool?"), ("obstore S3", "Łódź (north)")],
)
def test_a_name_may_have_any_letters(kind, name, s3, tmp_path, chunk_requests):
    array = zarr.create_array(NATIVE[kind](s3, tmp_path), name=name, shape=VALUES.shape, dtype="i4", chunks=(4, 10))
    exercise(array)
    assert chunk_requests == []
    assert_same(reopened(array, THEIRS)[...], VALUES)


def test_a_first_check_that_fails_is_not_held_against_the_store(s3, chunk_requests):
    array = create(FsspecStore.from_url(s3))
    document = sync((array.store_path / "zarr.json").get())
    sync((array.store_path / "zarr.json").delete())
    with pytest.raises(zarrkit.ChangedError):
        array[0, 0]
    sync((array.store_path / "zarr.json").set(document))
    exercise(array)
    assert chunk_requests == []


@pytest.fixture
def profiles(tmp_path, monkeypatch):
    """Moves the keys and the endpoint from the environment to the profile that is named."""

    def move(name, *, by_process=False):
        given = s3fs_options()
        keys = f"aws_access_key_id={given['key']}\naws_secret_access_key={given['secret']}"
        if by_process:
            answer = {"Version": 1, "AccessKeyId": given["key"], "SecretAccessKey": given["secret"]}
            (tmp_path / "keys").write_text(json.dumps(answer))
            keys = f"credential_process=cat {tmp_path / 'keys'}"
        (tmp_path / "config").write_text(f"[{name}]\n{keys}\nendpoint_url={given['endpoint_url']}\n")
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        for variable in ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.delenv(variable)
        return given

    return move


@pytest.mark.parametrize("way", ["default", "variable", "option", "process"])
def test_a_profile_is_followed_and_stays_out_of_pickles(way, s3, profiles, monkeypatch, chunk_requests):
    given = profiles("default" if way in ("default", "process") else "profile survey", by_process=way == "process")
    if way == "variable":
        monkeypatch.setenv("AWS_PROFILE", "survey")
    profile = "survey" if way == "option" else None
    array = create(FsspecStore.from_url(s3, {"skip_instance_cache": True, "profile": profile}))
    exercise(array)
    assert chunk_requests == []
    opened = zarrkit.open(zarrkit.Location(s3, "a", profile=profile))
    assert_same(opened[...], VALUES)
    assert given["secret"].encode() not in pickle.dumps([array, opened])


@pytest.mark.parametrize("kind", ["s3fs, from the environment", "obstore S3, from the environment"])
def test_the_clients_endpoint_holds_when_the_environment_changes(kind, s3, tmp_path, monkeypatch, chunk_requests):
    array, endpoint, strays = create(NATIVE[kind](s3, tmp_path)), os.environ["AWS_ENDPOINT_URL"], []
    with web_server(tmp_path, strays.append) as elsewhere:
        monkeypatch.setenv("AWS_ENDPOINT_URL", elsewhere)
        exercise(array)
        assert_same(zarrkit.open(zarrkit.Location(s3, "a", endpoint_url=endpoint))[...], VALUES)
    assert (strays, chunk_requests) == ([], [])


def test_a_client_with_a_setting_that_is_not_known_hands_over_its_bytes(s3, chunk_requests):
    with zarr.config.set(LENIENT):
        exercise(create(FsspecStore.from_url(s3, s3fs_options() | {"s3_additional_kwargs": {"ACL": "private"}})))
    assert {name for name, _ in chunk_requests} == {"get", "set"}


class Inverting:
    """Stores every byte inverted."""

    @staticmethod
    def invert(value):
        return value and type(value).from_bytes((~value.as_numpy_array()).tobytes())

    async def get(self, key, prototype=None, byte_range=None):
        return self.invert(await super().get(key, prototype, byte_range))

    async def set(self, key, value):
        await super().set(key, self.invert(value))


@pytest.mark.parametrize("kind", [LocalStore, MemoryStore, WrapperStore])
def test_a_subclass_keeps_its_say(kind, tmp_path):
    arguments = {LocalStore: [tmp_path], MemoryStore: [], WrapperStore: [LocalStore(tmp_path)]}[kind]
    with zarr.config.set(LENIENT):
        array = create(type("Subclass", (Inverting, kind), {})(*arguments))
    exercise(array)
    assert_same(reopened(array, THEIRS)[...], VALUES)


def test_a_zip_store(tmp_path):
    with ZipStore(tmp_path / "a.zip", mode="w") as store:
        create(store)[...] = VALUES
    with ZipStore(tmp_path / "a.zip") as store:
        assert_same(zarr.open_array(store, path="a", mode="r")[1:, 3], VALUES[1:, 3])


def test_only_the_wanted_part_of_a_large_shard_is_asked_for():
    class Watched(WrapperStore):
        async def get(self, key, prototype, byte_range=None):
            if key.startswith("c/"):
                ranges.append(byte_range)
            return await super().get(key, prototype, byte_range)

    ranges, values = [], numbers((4, 1 << 17))
    layout = {"chunks": (1, 1 << 17), "shards": values.shape, "compressors": None}
    array = zarr.create_array(Watched(MemoryStore()), data=values, **layout)
    ranges.clear()
    assert_same(array[0], values[0])
    assert ranges == [SuffixByteRequest(68), RangeByteRequest(0, 1 << 19), SuffixByteRequest(68)]


@pytest.mark.parametrize("length", [4, 1 << 19])
def test_a_store_gets_chunks_in_the_callers_kind_of_buffer(length):
    class Own(cpu.Buffer):
        pass

    class Watching(WrapperStore):
        async def get(self, key, prototype, byte_range=None):
            kinds.add((key, prototype.buffer))
            return await super().get(key, prototype, byte_range)

        async def set(self, key, value):
            kinds.add((key, type(value)))
            await super().set(key, value)

    kinds, prototype = set(), BufferPrototype(Own, cpu.NDBuffer)
    array = zarr.create_array(
        Watching(MemoryStore()), shape=(2, length), chunks=(1, length), shards=(2, length), dtype="i4"
    )
    array.set_basic_selection(0, 7, prototype=prototype)
    assert array.get_basic_selection((0, 1), prototype=prototype) == 7
    assert {kind for key, kind in kinds if key == "c/0/0"} == {Own}


def test_a_stores_own_exception_comes_through():
    class Failing(WrapperStore):
        async def get(self, key, prototype, byte_range=None):
            if key == "a/c/1/0":
                raise TimeoutError("no answer")
            return await super().get(key, prototype, byte_range)

    with pytest.raises(TimeoutError, match="a/c/1/0"):
        create(Failing(MemoryStore()))[...]


def test_many_calls_at_once_leave_the_loops_own_threads_to_the_store(tmp_path):
    array = create(WrapperStore(LocalStore(tmp_path)))
    array[...] = VALUES

    async def read():
        reads = (array.async_array.getitem(row % 12) for row in range(96))
        return await asyncio.wait_for(asyncio.gather(*reads), 120)

    assert_same(np.array(asyncio.run(read())), np.tile(VALUES, (8, 1)))


def test_a_store_that_reads_another_array():
    class Derived(WrapperStore):
        async def get(self, key, prototype, byte_range=None):
            await other.async_array.getitem(0)
            return await super().get(key, prototype, byte_range)

    other = zarr.create_array(WrapperStore(MemoryStore()), data=numbers(2))
    array = zarr.create_array(Derived(MemoryStore()), data=numbers(80), chunks=(1,))

    async def read():
        return await asyncio.wait_for(asyncio.gather(*map(array.async_array.getitem, range(80))), 120)

    assert asyncio.run(read()) == numbers(80).tolist()


@pytest.mark.parametrize("make", [LocalStore, lambda _: MemoryStore()])
@pytest.mark.parametrize("value", [0, 1])
def test_a_read_only_store_is_not_changed(make, value, tmp_path):
    array = create(make(tmp_path))
    array[...] = VALUES
    with pytest.raises(ValueError, match="read-only"):
        reopened(array, OURS, array.store.with_read_only(True))[...] = value
    assert_same(array[...], VALUES)


def test_variables_and_a_refusal(s3):
    create(FsspecStore.from_url(s3, s3fs_options()))[...] = VALUES
    assert_same(zarrkit.open(s3, "a")[...], VALUES)
    wrong = zarrkit.Location(s3, "a", variables={"AWS_SECRET_ACCESS_KEY": "not the secret"})
    assert "secret" not in repr(wrong)
    for location in (wrong, zarrkit.Location(s3, "a", anonymous=True)):
        with pytest.raises(PermissionError):
            zarrkit.open(location)
