"""Using a store that zarrkit cannot reach by itself, from threads other than its event loop's."""

import asyncio
from collections.abc import Coroutine
from concurrent import futures
from typing import Any, TypeVar

from zarr.abc.store import RangeByteRequest, Store, SuffixByteRequest
from zarr.core.buffer import BufferPrototype, cpu
from zarr.core.common import concurrent_map
from zarr.storage import FsspecStore, MemoryStore

from zarrkit._stores import is_exactly, unwrapped

T = TypeVar("T")
FIRST_BYTE = RangeByteRequest(0, 1)


def wait(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    """Has another thread's loop do the work."""

    async def outcome() -> tuple[T] | Exception:
        # asyncio would replace some exceptions on the way.
        try:
            return (await work,)
        except Exception as error:
            return error

    answer = asyncio.run_coroutine_threadsafe(outcome(), loop)
    while futures.wait([answer], timeout=1).not_done:
        if answer.cancelled() or loop.is_closed():
            raise futures.CancelledError
    if isinstance(result := answer.result(), Exception):
        raise result
    return result[0]


class StoreAdapter:
    """Hands over the bytes of any store, to zarrkit's threads. See `src/python_store.rs`."""

    def __init__(
        self,
        store: Store,
        loop: asyncio.AbstractEventLoop,
        prototype: BufferPrototype = cpu.buffer_prototype,
        *,
        has_ranges: bool = False,
    ) -> None:
        self._store, self._loop, self._prototype = store, loop, prototype
        self.is_remote = not is_exactly(store, MemoryStore)
        self.has_ranges = has_ranges
        self.can_write, self.can_list = store.supports_writes and not store.read_only, store.supports_listing

    def get(self, key: str, span: list[int] | None = None) -> Any:
        request = None if not span else RangeByteRequest(*span) if len(span) == 2 else SuffixByteRequest(*span)
        value = self._wait(key, self._store.get(key, self._prototype, request))
        return None if value is None else value.as_numpy_array().ravel().view("u1")

    def set(self, key: str, value: bytes) -> None:
        self._wait(key, self._store.set(key, self._prototype.buffer.from_bytes(value)))

    def delete(self, key: str) -> None:
        self._wait(key, self._store.delete(key))

    def size(self, key: str) -> int | None:
        async def ask() -> int | None:
            return await self._store.getsize(key) if await self._is_key(key) else None

        return self._wait(key, ask())

    def list_dir(self, prefix: str) -> tuple[list[str], list[str]]:
        """The keys directly under `prefix`, and the prefixes. The store does not say which name is which."""
        folder = _folder(prefix)

        async def ask() -> tuple[list[str], list[str]]:
            keys = [(folder + name,) async for name in self._store.list_dir(folder.removesuffix("/"))]
            if self.is_remote:
                are_keys = await concurrent_map(keys, self._is_key, 64)
            else:
                are_keys = [await self._is_key(key) for (key,) in keys]
            found = {key: is_key for (key,), is_key in zip(keys, are_keys, strict=True)}
            return [key for key in found if found[key]], [f"{key}/" for key in found if not found[key]]

        return self._wait(prefix, ask())

    def walk(self, prefix: str) -> list[str]:
        async def ask(folder: str) -> list[str]:
            return [key async for key in self._store.list_prefix(folder) if key.startswith(folder)]

        return self._wait(prefix, ask(_folder(prefix)))

    async def _is_key(self, key: str) -> bool:
        if not await self._store.exists(key):
            return False
        # To fsspec, a folder exists too.
        inner = unwrapped(self._store)
        return not isinstance(inner, FsspecStore) or await self._store.get(key, self._prototype, FIRST_BYTE) is not None

    def _wait(self, key: str, request: Coroutine[Any, Any, T]) -> T:
        try:
            if self.is_remote:
                return wait(self._loop, request)
            # A store in memory never waits, so it needs no event loop.
            request.send(None)
            raise RuntimeError("a MemoryStore waited for something")
        except StopIteration as end:
            result: T = end.value
            return result
        except BaseException as error:
            error.add_note(f"The store's key was {key!r}.")
            raise


def _folder(prefix: str) -> str:
    return f"{prefix.removesuffix('/')}/" if prefix else ""
