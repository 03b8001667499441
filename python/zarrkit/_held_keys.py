"""Holding back the keys that one of zarr-python's stores cannot take, or not yet."""

import asyncio
import builtins
import json
import re
import tempfile
from collections.abc import AsyncIterator
from functools import cached_property
from typing import IO, Any

from zarr.abc.store import ByteRequest, OffsetByteRequest, RangeByteRequest, Store, SuffixByteRequest
from zarr.core.buffer import Buffer, BufferPrototype, cpu
from zarr.core.common import concurrent_map
from zarr.storage import WrapperStore

OWN_KEY = re.compile(r"(^|/)\.zarrkit-")
CHUNK_KEY = re.compile(r"(.*/|)c((?:/\d+)*)", re.DOTALL)
DOCUMENT = "zarr.json"
MOVED_AT_ONCE = 8


class HeldKeys(WrapperStore[Store]):
    """Keeps zarrkit's own keys, such as a copy's journal, in a temporary file. The store could not delete them."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._held: dict[str, range] = {}

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    async def _takes(self, key: str) -> bool:
        """Whether the store is where the key belongs."""
        return not OWN_KEY.search(key)

    def _read(self, span: range) -> bytes:
        self._file.seek(span.start)
        return self._file.read(len(span))

    def _drop(self, key: str) -> None:
        if self._held.pop(key, None) is not None and not self._held:
            self._file.truncate(0)

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        if await self._takes(key):
            return await self._store.get(key, prototype, byte_range)
        if (span := self._held.get(key)) is None:
            return None
        match byte_range:
            case RangeByteRequest(start, end):
                span = span[start:end]
            case OffsetByteRequest(offset):
                span = span[offset:]
            case SuffixByteRequest(suffix):
                span = span[max(0, len(span) - suffix) :]
        return prototype.buffer.from_bytes(self._read(span))

    async def exists(self, key: str) -> bool:
        return await self._store.exists(key) if await self._takes(key) else key in self._held

    async def getsize(self, key: str) -> int:
        return await self._store.getsize(key) if await self._takes(key) else len(self._held[key])

    async def set(self, key: str, value: Buffer) -> None:
        if await self._takes(key):
            return await self._store.set(key, value)
        start = self._file.seek(0, 2)
        self._file.write(value.as_buffer_like())
        self._file.flush()
        self._held[key] = range(start, start + len(value))

    async def delete(self, key: str) -> None:
        self._drop(key)
        if await self._takes(key):
            await self._store.delete(key)

    async def list_dir(self, prefix: str) -> AsyncIterator[str]:
        folder = f"{prefix}/" if prefix else ""
        names = {key.removeprefix(folder).partition("/")[0] for key in self._held if key.startswith(folder)}
        if not OWN_KEY.search(prefix):
            names.update([name async for name in self._store.list_dir(prefix)])
        for name in names:
            yield name

    async def list_prefix(self, prefix: str) -> AsyncIterator[str]:
        held = {key for key in self._held if key.startswith(prefix)}
        for key in held.union(() if OWN_KEY.search(prefix) else await self._stored_keys(prefix)):
            yield key

    async def _stored_keys(self, prefix: str) -> list[str]:
        return [key async for key in self._store.list_prefix(prefix)]


class IcechunkKeys(HeldKeys):
    """An Icechunk session takes only documents, and chunks that their array's document already has room for.

    zarrkit stores a document after its chunks. So those wait in the temporary file until it comes.
    """

    _put_off: "builtins.set[str] | None" = None
    """The documents that are yet to be deleted."""

    def put_off_deletions(self) -> None:
        """Icechunk deletes a node's chunks and children with its document, which an update only means to hide."""
        self._put_off = set()

    async def finish_deletions(self) -> None:
        keys, self._put_off = self._put_off or (), None
        for key in keys:
            await self.delete(key)

    async def delete(self, key: str) -> None:
        if self._put_off is None or OWN_KEY.search(key) or key.rpartition("/")[2] != DOCUMENT:
            return await super().delete(key)
        self._put_off.add(key)

    async def _make_way(self, folder: str, grid: list[int] | None) -> None:
        """Deletes any node that was to be deleted, and cannot become the one in `folder` or a group above it."""
        names = folder.split("/")
        for depth in range(len(names)):
            key = "/".join([*names[:depth], DOCUMENT])
            if self._put_off and key in self._put_off:
                old, new = _grid(await self._document(key)), grid if key == folder + DOCUMENT else None
                if (old is None, len(old or ())) != (new is None, len(new or ())):
                    await self._store.delete(key)
        if self._put_off:
            self._put_off.discard(folder + DOCUMENT)

    async def _document(self, key: str) -> Buffer | None:
        return await self._store.get(key, cpu.buffer_prototype)

    async def _takes(self, key: str) -> bool:
        if OWN_KEY.search(key):
            return False
        if chunk := CHUNK_KEY.fullmatch(key):
            return _has_room(_grid(await self._document(chunk[1] + DOCUMENT)), chunk[1], key)
        return key.rpartition("/")[2] == DOCUMENT

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        # Icechunk refuses a range that goes past the end.
        if isinstance(byte_range, RangeByteRequest) and byte_range.start == 0 and await self.exists(key):
            byte_range = None if byte_range.end >= await self.getsize(key) else byte_range
        return await super().get(key, prototype, byte_range)

    async def set(self, key: str, value: Buffer) -> None:
        if OWN_KEY.search(key) or CHUNK_KEY.fullmatch(key):
            await super().set(key, value)
        elif key.rpartition("/")[2] == DOCUMENT:
            await self._set_document(key.removesuffix(DOCUMENT), value)
        else:
            # Icechunk says why it has no place for it.
            await self._store.set(key, value)

    async def _set_document(self, folder: str, document: Buffer) -> None:
        await self._make_way(folder, _grid(document))
        before = await self._document(folder + DOCUMENT)
        old, new = _grid(before), _grid(document)
        if old and new and any(map(int.__lt__, new, old)):
            # Once they are outside the array, they can no longer be deleted, and would come back if it grew.
            lost = [key for key in await self._stored_keys(folder) if _has_room(old, folder, key)]
            await concurrent_map([(key,) for key in lost if not _has_room(new, folder, key)], self._store.delete, 64)
        await self._store.set(folder + DOCUMENT, document)

        async def move(key: str) -> None:
            # One that the store had room for is from an append that failed.
            if not _has_room(old, folder, key):
                await self._store.set(key, cpu.Buffer.from_bytes(self._read(self._held[key])))
            self._drop(key)

        waiting = [key for key in self._held if _has_room(new, folder, key)]
        for start in range(0, len(waiting), MOVED_AT_ONCE):
            moves = map(move, waiting[start : start + MOVED_AT_ONCE])
            for failure in filter(None, await asyncio.gather(*moves, return_exceptions=True)):
                await (self._store.set(folder + DOCUMENT, before) if before else self._store.delete(folder + DOCUMENT))
                raise failure

    async def _stored_keys(self, prefix: str) -> list[str]:
        """Icechunk lists only below a node."""
        if not prefix:
            return [key async for key in self._store.list()]
        chunks = CHUNK_KEY.fullmatch(prefix.removesuffix("/"))
        for folder in (prefix, *([chunks[1]] if chunks else [])):
            if await self._document(folder + DOCUMENT) is not None:
                return [key for key in await super()._stored_keys(folder) if key.startswith(prefix)]
        return []


def _grid(document: Buffer | None) -> list[int] | None:
    """The number of chunks along each axis, if the document is an array's."""

    def count(length: int, edges: Any) -> int:
        total = 0
        for run in edges if isinstance(edges, list) else [[edges, length]]:
            edge, repeats = run if isinstance(run, list) else (run, 1)
            taken = min(repeats, -(-length // max(edge, 1)))
            total, length = total + taken, max(0, length - taken * edge)
        return total

    metadata = {} if document is None else json.loads(document.to_bytes())
    if "chunk_grid" not in metadata:
        return None
    grid = metadata["chunk_grid"]["configuration"]
    return list(map(count, metadata["shape"], grid.get("chunk_shapes", grid.get("chunk_shape"))))


def _has_room(grid: list[int] | None, folder: str, key: str) -> bool:
    """Whether `key` is that of a chunk inside the `grid` of the array in `folder`."""
    if grid is None or not (chunk := CHUNK_KEY.fullmatch(key)) or chunk[1] != folder:
        return False
    cell = [int(index) for index in chunk[2].split("/")[1:]]
    return len(cell) == len(grid) and all(map(int.__lt__, cell, grid))
