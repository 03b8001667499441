"""zarr-python's stores, and whether zarrkit is sure to see the same bytes if it reaches them by itself."""

import io
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zarr.abc.store import Store
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ObjectStore, WrapperStore, ZipStore

from zarrkit import _native
from zarrkit._clouds import class_of, from_fsspec, from_obstore
from zarrkit._errors import Error
from zarrkit._location import Location
from zarrkit._threads import per_process

# Clients may disagree on how other characters are escaped, so such a path is confirmed by itself.
PLAIN_PATH = re.compile(r"[A-Za-z0-9_./=-]*")
# Some clients take these for part of a URL, and so for the name of another array.
URL_SYNTAX = re.compile(r"[%#?]")
LITERAL_CLIENTS = {("s3fs", "S3FileSystem"), ("fsspec", "AsyncFileSystemWrapper")}
ABSENCE = {FileNotFoundError, IsADirectoryError, NotADirectoryError}
CLOUD_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_")
SECONDS_BETWEEN_TRIES = 60


def is_exactly(store: Store, kind: type) -> bool:
    """A subclass, or an instance with a method of its own, may change what is stored."""
    return type(store) is kind and vars(store).keys().isdisjoint(("get", "set", "delete"))


def is_built_in(store: object) -> bool:
    return type(store) in (FsspecStore, LocalStore, MemoryStore, ObjectStore)


def unwrapped(store: Store) -> Store:
    return unwrapped(store._store) if isinstance(store, WrapperStore) else store


def is_in_memory(store: Store) -> bool:
    """Whether no other process can write to it."""
    match inner := unwrapped(store):
        case MemoryStore():
            return isinstance(inner._store_dict, dict)
        case FsspecStore():
            return class_of(getattr(inner.fs, "sync_fs", None)) == ("fsspec", "MemoryFileSystem")
        case ObjectStore():
            return class_of(inner.store) == ("obstore", "MemoryStore")
    return isinstance(inner, ZipStore) and isinstance(inner._fileobj, io.BytesIO)


async def locate(store: Any, path: str) -> Location | Path | None:
    """Where zarrkit would look for the store that has an array at `path`."""
    if is_exactly(store, LocalStore):
        return Path(store.root)
    if is_exactly(store, FsspecStore) and set(store.allowed_exceptions) == ABSENCE:
        client, found = store.fs, await from_fsspec(store.fs, store.path)
    elif is_exactly(store, ObjectStore):
        client, found = store.store, await from_obstore(store.store)
    else:
        return None
    return found if class_of(client) in LITERAL_CLIENTS or not URL_SYNTAX.search(path) else None


@per_process
def _folder(root: Path) -> _native.Store:
    return _native.Store.folder(root)


def folder(root: Path) -> _native.Store:
    return _folder(root.absolute())


class _Remote:
    """A store that is used only once an array that zarr-python has opened is found there."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._store: _native.Store | None = None
        self._found: set[str] = set()
        self._next_tries: dict[str, float] = {}

    def confirmed(self, path: str, *, writes: bool) -> _native.Store | None:
        sample = "" if PLAIN_PATH.fullmatch(path) else path
        # A failure may have passed. A read is only slower for not knowing, but a write is less safe.
        if sample not in self._found and (writes or time.monotonic() >= self._next_tries.get(sample, 0)):
            try:
                self._store = self._store or _native.Store.remote(self._location)
                self._store.check(path)
                self._found.add(sample)
            except Error:
                self._next_tries[sample] = time.monotonic() + SECONDS_BETWEEN_TRIES
        return self._store if sample in self._found else None


@per_process
def _remote(location: Location, _environment: frozenset[tuple[str, str]]) -> _Remote:
    return _Remote(location)


def _environment(variables: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset((name, variables[name]) for name in variables if name.startswith(CLOUD_VARIABLES))


def native(location: Location | Path, path: str, *, writes: bool) -> _native.Store | None:
    """zarrkit's own store for the array at `path`, if it gets there."""
    if isinstance(location, Path):
        return folder(location) if location.is_dir() else None
    return _remote(location, _environment(os.environ)).confirmed(path, writes=writes)


def forget_listings(store: Store) -> None:
    """Tells a store that has been written to behind its back."""
    if isinstance(store, FsspecStore):
        store.fs.invalidate_cache()
