"""zarrkit as the codec pipeline of zarr-python 3."""

from __future__ import annotations

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from zarr.abc import codec as abc
from zarr.core.array import create_codec_pipeline
from zarr.core.codec_pipeline import BatchedCodecPipeline
from zarr.core.common import concurrent_map
from zarr.core.config import config
from zarr.storage import StorePath

from zarrkit import _edits, _read, _stores, _write
from zarrkit._batch import Item
from zarrkit._call import Call
from zarrkit._errors import ArgumentError, StoreError, UnsupportedError
from zarrkit._opened import Opened
from zarrkit._origin import Origin, origin_of_new_array
from zarrkit._threads import per_process

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from pathlib import Path

    from zarr.abc.store import Store
    from zarr.core.array_spec import ArraySpec
    from zarr.core.buffer import Buffer, NDBuffer
    from zarr.core.metadata import ArrayMetadata

    from zarrkit._location import Location


@per_process
def _callers(may_nest: bool) -> ThreadPoolExecutor:
    """Calls run here, and not in the event loop's own pool: a store that they wait for may need that one.

    Someone else's store may even read other arrays, so calls to such stores must never wait for a thread.
    """
    return ThreadPoolExecutor(1 << 14 if may_nest else max(32, os.cpu_count() or 1), "zarrkit")


@dataclass(frozen=True)
class CodecPipeline(abc.CodecPipeline):
    """Reads and writes zarr-python's chunks with zarrkit.

    Turn it on with `zarrkit.enable()`, or for this process alone with
    `zarr.config.set({"codec_pipeline.path": "zarrkit.CodecPipeline"})`. An array keeps the settings
    `codec_pipeline.strict` and `codec_pipeline.max_workers` that it was opened with.
    """

    __module__ = "zarrkit"

    # The array compares its own metadata, and a resize leaves this behind.
    _metadata: Any = field(compare=False)
    _fallback: abc.CodecPipeline
    _is_strict: bool
    _threads: int | None
    _origin: Origin = field(default="caller", compare=False)

    @classmethod
    def from_array_metadata_and_store(cls, array_metadata: ArrayMetadata, store: Store) -> Self:
        strict = str(config.get("codec_pipeline.strict", False)).lower()
        if strict not in ("true", "1", "false", "0", "none"):
            raise ArgumentError(f"codec_pipeline.strict must be True or False, not {strict!r}")
        threads = config.get("codec_pipeline.max_workers", None)
        fallback = create_codec_pipeline(array_metadata)
        return cls(array_metadata, fallback, strict in ("true", "1"), threads, origin_of_new_array())

    @classmethod
    def from_codecs(cls, codecs: Iterable[abc.Codec]) -> Any:
        """zarr-python's own pipeline. It asks for this only to serve itself, as for the inside of a shard."""
        return BatchedCodecPipeline.from_codecs(codecs)

    def __getstate__(self) -> dict[str, Any]:
        """Only the settings, so that use does not change a pickle, nor the name that Dask derives from it."""
        return {it.name: getattr(self, it.name) for it in fields(self)}

    async def read(
        self, batch_info: Iterable[Item], out: NDBuffer, drop_axes: tuple[int, ...] = ()
    ) -> tuple[abc.GetResult, ...]:
        items = list(batch_info)
        if not self._has_store(items):
            return await self._fallback.read(items, out, drop_axes)
        if _read.read_briefly(self._array, items, out, drop_axes):
            await self._array.brief_reads.pause_if_due()
        else:
            await self._run(_read.read, items, out, drop_axes, writes=False)
        # zarr-python looks at the statuses only to refuse missing chunks, and they cost a request each.
        present: abc.GetResult = {"status": "present"}
        if getattr(items[0][1].config, "read_missing_chunks", True):
            return (present,) * len(items)
        found = await concurrent_map([item[:1] for item in items], StorePath.exists, config.get("async.concurrency"))
        return tuple(present if exists else {"status": "missing"} for exists in found)

    async def write(self, batch_info: Iterable[Item], value: NDBuffer, drop_axes: tuple[int, ...] = ()) -> None:
        items = list(batch_info)
        if not self._has_store(items):
            return await self._fallback.write(items, value, drop_axes)
        await self._run(_write.write, items, value, drop_axes, writes=True)

    def _has_store(self, items: list[Item]) -> bool:
        with self._array.unless_unsupported():
            if items and not isinstance(items[0][0], StorePath):
                raise UnsupportedError("the chunks are not in a store")
            return bool(items)
        return False

    async def _run(
        self,
        work: Callable[[Opened, Call], None],
        items: list[Item],
        buffer: NDBuffer,
        drops: tuple[int, ...],
        *,
        writes: bool,
        path: str | None = None,
    ) -> None:
        """Does the work on another thread."""
        loop, place = asyncio.get_running_loop(), items[0][0]
        if path is None:
            with self._array.unless_unsupported():
                path = self._array.keys.array_path(place.path)
        callers = _callers(not _stores.is_built_in(place.store))

        def run(location: Location | Path | None) -> BaseException | None:
            # asyncio would replace some of a store's exceptions on the way, and lose their notes.
            try:
                own = _stores.native(location, path or "", writes=writes) if location else None
                work(self._array, Call(items, buffer, drops, loop, path, own))
            except BaseException as failure:
                return failure
            return None

        # A store that is read-only gets to refuse in its own words.
        location = None if writes and place.read_only else await _stores.locate(place.store, path or "")
        try:
            failure = await loop.run_in_executor(callers, run, location)
            # A long call may outlast the keys of a role, which the store's own client has renewed by now.
            if isinstance(failure, StoreError) and location:
                renewed = await _stores.locate(place.store, path or "")
                failure = failure if renewed == location else await loop.run_in_executor(callers, run, renewed)
        finally:
            if writes:
                _stores.forget_listings(place.store)
        if failure:
            raise failure

    @cached_property
    def _array(self) -> Opened:
        return Opened(self._metadata, self._origin, self._fallback, self._is_strict, self._threads)

    # The rest of the interface is about single chunks in memory, and zarr-python's arrays do not use it.

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        return replace(self, _fallback=self._fallback.evolve_from_array_spec(array_spec))

    @property
    def supports_partial_decode(self) -> bool:
        return self._fallback.supports_partial_decode

    @property
    def supports_partial_encode(self) -> bool:
        return self._fallback.supports_partial_encode

    def validate(self, *, shape: tuple[int, ...], dtype: Any, chunk_grid: Any) -> None:
        self._fallback.validate(shape=shape, dtype=dtype, chunk_grid=chunk_grid)

    def compute_encoded_size(self, byte_length: int, array_spec: ArraySpec) -> int:
        return self._fallback.compute_encoded_size(byte_length, array_spec)

    async def decode(
        self, chunk_bytes_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[NDBuffer | None]:
        return await self._fallback.decode(chunk_bytes_and_specs)

    async def encode(
        self, chunk_arrays_and_specs: Iterable[tuple[NDBuffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        return await self._fallback.encode(chunk_arrays_and_specs)


async def _run_edit(array: Any, name: str, work: Callable[[Opened, Call], None]) -> None:
    document = (array.store_path / name, None, None, None, False)
    await array.codec_pipeline._run(work, [document], None, (), writes=True, path=array.path)


_edits.wrap_methods(CodecPipeline, _run_edit)
