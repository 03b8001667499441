"""Using a store that zarrkit cannot reach by itself, from threads other than its event loop's."""

import asyncio
import contextlib
from collections.abc import Coroutine, Iterator
from concurrent import futures
from typing import Any

from zarr.abc.store import RangeByteRequest, Store, SuffixByteRequest
from zarr.core.buffer import BufferPrototype, cpu
from zarr.storage import MemoryStore

from zarrkit._errors import StoreError
from zarrkit._stores import is_exactly


def wait[T](loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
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
    """Hands over the bytes of one array in any store, to zarrkit's threads. See `src/python_store.rs`."""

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
        self._failure: BaseException | None = None

    @contextlib.contextmanager
    def own_exceptions(self) -> Iterator[None]:
        """Raises the store's exception in place of zarrkit's account of it."""
        try:
            yield
        except StoreError:
            if self._failure is None:
                raise
        else:
            return
        raise self._failure

    def get(self, key: str, span: list[int] | None = None) -> Any:
        request = None if not span else RangeByteRequest(*span) if len(span) == 2 else SuffixByteRequest(*span)
        value = self._wait(key, self._store.get(key, self._prototype, request))
        return None if value is None else value.as_numpy_array().ravel().view("u1")

    def set(self, key: str, value: bytes) -> None:
        self._wait(key, self._store.set(key, self._prototype.buffer.from_bytes(value)))

    def delete(self, key: str) -> None:
        self._wait(key, self._store.delete(key))

    def _wait[T](self, key: str, request: Coroutine[Any, Any, T]) -> T:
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
            self._failure = error
            raise
