"""Reading parts of shards through zarr-python's stores, which do not say what version each part is of."""

import asyncio
import contextlib
from collections.abc import Callable

from zarr.abc.store import ByteRequest, Store
from zarr.core.buffer import Buffer, BufferPrototype
from zarr.core.common import concurrent_map
from zarr.core.config import config
from zarr.storage import LocalStore, MemoryStore, WrapperStore, ZipStore

from zarrkit._adapter import wait
from zarrkit._stores import unwrapped

SMALL_SHARD_BYTES = 1 << 20
"""Up to this size, one request for a whole shard costs no more than three for its parts."""


def read_in_parts(store: Store, loop: asyncio.AbstractEventLoop, read: Callable[[Store], None]) -> bool:
    """Calls `read`, and says whether its outcome stands: if a shard was replaced meanwhile, it does not."""
    watched = _Watched(store)
    try:
        read(watched)
    except Exception:
        if wait(loop, watched.is_unchanged()):
            raise
        return False
    return wait(loop, watched.is_unchanged())


class _Watched(WrapperStore[Store]):
    """Keeps the first part that is read of each shard, which is its index."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._indexes: dict[str, tuple[BufferPrototype, ByteRequest, Buffer, object]] = {}

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        if byte_range is None or key in self._indexes:
            return await self._store.get(key, prototype, byte_range)
        version = self._version(key)
        if (index := await self._store.get(key, prototype, byte_range)) is not None:
            self._indexes[key] = (prototype, byte_range, index, version)
        return index

    async def is_unchanged(self) -> bool:
        async def check(key: str) -> bool:
            prototype, byte_range, index, version = self._indexes[key]
            now = await self._store.get(key, prototype, byte_range)
            return now is not None and now.to_bytes() == index.to_bytes() and self._version(key) == version

        return all(await concurrent_map([(key,) for key in self._indexes], check, config.get("async.concurrency")))

    def _version(self, key: str) -> object:
        """Where it can be had, what shows even a change that was undone."""
        match inner := unwrapped(self._store):
            case MemoryStore() if isinstance(inner._store_dict, dict):
                value = inner._store_dict.get(key)
                return id(value), value
            case LocalStore():
                with contextlib.suppress(OSError):
                    status = (inner.root / key).stat()
                    return status.st_ino, status.st_ctime_ns
            case ZipStore():
                with contextlib.suppress(KeyError):
                    return inner._zipfile().getinfo(key).header_offset
        return None
