"""zarr-python's stores, as zarrkit reaches them: by itself if it is sure to see the same bytes, or through them."""

import asyncio
import os
import re
from collections.abc import Coroutine, Mapping
from concurrent import futures
from pathlib import Path
from typing import Any

from zarr.abc.store import RangeByteRequest, Store, SuffixByteRequest
from zarr.core.buffer import cpu
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ObjectStore

from zarrkit import _native
from zarrkit._clouds import from_fsspec, from_obstore
from zarrkit._errors import Error
from zarrkit._location import Location
from zarrkit._threads import per_process

# Clients disagree on how other characters are escaped.
PLAIN_PATH = re.compile(r"[A-Za-z0-9_./=-]*")
ABSENCE = {FileNotFoundError, IsADirectoryError, NotADirectoryError}
CLOUD_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_")


def _is_exactly(store: Store, kind: type) -> bool:
    """A subclass, or an instance with a method of its own, may change what is stored."""
    return type(store) is kind and not vars(store).keys() & {"get", "set", "delete"}


def is_built_in(store: object) -> bool:
    return type(store) in (FsspecStore, LocalStore, MemoryStore, ObjectStore)


def _location(store: Any) -> Location | None:
    if _is_exactly(store, FsspecStore) and set(store.allowed_exceptions) == ABSENCE:
        return from_fsspec(store.fs, store.path)
    return from_obstore(store.store) if _is_exactly(store, ObjectStore) else None


@per_process
def _folder(root: Path) -> _native.Store:
    return _native.Store.folder(root)


class _Remote:
    """A store that is used only if an array that zarr-python has opened is found there."""

    def __init__(self, location: Location) -> None:
        self._location, self._is_tried = location, False
        self._store: _native.Store | None = None

    def confirmed(self, path: str) -> _native.Store | None:
        if not self._is_tried:
            try:
                is_url = "://" in (root := os.fspath(self._location.store))
                store = _native.Store.remote(self._location) if is_url else _folder(Path(root))
                store.check(path)
                self._store = store
            except Error:
                pass
            self._is_tried = True
        return self._store


@per_process
def _remote(location: Location, _environment: frozenset[tuple[str, str]]) -> _Remote:
    return _Remote(location)


def _environment(variables: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset((name, variables[name]) for name in variables if name.startswith(CLOUD_VARIABLES))


def native(store: Store, path: str) -> _native.Store | None:
    """zarrkit's own store for the array at `path`, if it has one."""
    if isinstance(store, LocalStore) and _is_exactly(store, LocalStore):
        return _folder(store.root.absolute()) if store.root.is_dir() else None
    if PLAIN_PATH.fullmatch(path) and (location := _location(store)):
        return _remote(location, _environment(os.environ)).confirmed(path)
    return None


def forget_listings(store: Store) -> None:
    """Tells a store that has been written to behind its back."""
    if isinstance(store, FsspecStore):
        store.fs.invalidate_cache()


class Lender:
    """Hands over the bytes of one array in any store, to zarrkit's threads. See `src/lent.rs`."""

    def __init__(self, store: Store, loop: asyncio.AbstractEventLoop) -> None:
        self._store, self._loop = store, loop
        self.is_remote = not _is_exactly(store, MemoryStore)
        self.failure: BaseException | None = None

    def get(self, key: str, span: list[int]) -> Any:
        request = RangeByteRequest(*span) if len(span) == 2 else SuffixByteRequest(*span) if span else None
        value = self._wait(key, self._store.get(key, cpu.buffer_prototype, request))
        return None if value is None else value.as_numpy_array().ravel().view("u1")

    def set(self, key: str, value: bytes) -> None:
        self._wait(key, self._store.set(key, cpu.Buffer.from_bytes(value)))

    def delete(self, key: str) -> None:
        self._wait(key, self._store.delete(key))

    def _wait[T](self, key: str, request: Coroutine[Any, Any, T]) -> T:
        try:
            if self.is_remote:
                answer = asyncio.run_coroutine_threadsafe(request, self._loop)
                while futures.wait([answer], timeout=1).not_done:
                    if answer.cancelled() or self._loop.is_closed():
                        raise futures.CancelledError
                return answer.result()
            # A store in memory never waits, so it needs no event loop.
            request.send(None)
            raise RuntimeError("a MemoryStore waited for something")
        except StopIteration as end:
            result: T = end.value
            return result
        except BaseException as error:
            error.add_note(f"The store's key was {key!r}.")
            self.failure = error
            raise
