"""zarrkit as the codec pipeline of zarr-python 3."""

from __future__ import annotations

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from zarr.abc import codec as abc
from zarr.core.array import create_codec_pipeline
from zarr.core.codec_pipeline import BatchedCodecPipeline
from zarr.core.common import concurrent_map
from zarr.core.config import config
from zarr.storage import StorePath

from zarrkit import _native, _stores
from zarrkit._batch import Batch, Item, Keys, combine
from zarrkit._elements import read_into, write_from
from zarrkit._errors import ArgumentError, StoreError, UnsupportedError
from zarrkit._threads import budget, per_process

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from zarr.abc.store import Store
    from zarr.core.array_spec import ArraySpec
    from zarr.core.buffer import Buffer, NDBuffer
    from zarr.core.metadata import ArrayMetadata

    from zarrkit._types import Values


@per_process
def _callers(may_nest: bool) -> ThreadPoolExecutor:
    """Calls run here, and not in the event loop's own pool: a store that they wait for may need that one.

    Someone else's store may even read other arrays, so calls to such stores must never wait for a thread.
    """
    return ThreadPoolExecutor(1 << 14 if may_nest else max(32, os.cpu_count() or 1), "zarrkit")


@dataclass(frozen=True)
class _Described:
    """An array, as `src/elements.rs` takes it."""

    store: _native.Store | _stores.Lender
    path: str
    zarr_format: int
    document: str
    threads: _native.Threads
    requests: int


@dataclass(frozen=True, eq=False)
class CodecPipeline(abc.CodecPipeline):
    """Reads and writes zarr-python's chunks with zarrkit.

    Turn it on with `zarr.config.set({"codec_pipeline.path": "zarrkit.CodecPipeline"})`. An array keeps the settings
    `codec_pipeline.strict` and `codec_pipeline.max_workers` that it was opened with.
    """

    __module__ = "zarrkit"

    _metadata: Any
    _fallback: abc.CodecPipeline
    _is_strict: bool
    _threads: int | None

    @classmethod
    def from_array_metadata_and_store(cls, array_metadata: ArrayMetadata, store: Store) -> Self:
        strict = str(config.get("codec_pipeline.strict", False)).lower()
        if strict not in ("true", "1", "false", "0", "none"):
            raise ArgumentError(f"codec_pipeline.strict must be True or False, not {strict!r}")
        threads = config.get("codec_pipeline.max_workers", None)
        return cls(array_metadata, create_codec_pipeline(array_metadata), strict in ("true", "1"), threads)

    @classmethod
    def from_codecs(cls, codecs: Iterable[abc.Codec]) -> Any:
        """zarr-python's own pipeline. It asks for this only to serve itself, as for the inside of a shard."""
        return BatchedCodecPipeline.from_codecs(codecs)

    async def read(
        self, batch_info: Iterable[Item], out: NDBuffer, drop_axes: tuple[int, ...] = ()
    ) -> tuple[abc.GetResult, ...]:
        items = list(batch_info)

        def read(array: _Described, batch: Batch) -> None:
            read_into(array, batch.selection, self._dtype, _values(out, batch.shape))

        if not await self._run(read, items, drop_axes, writes=False):
            return await self._fallback.read(items, out, drop_axes)
        # zarr-python looks at the statuses only to refuse missing chunks, and they cost a request each.
        present: abc.GetResult = {"status": "present"}
        if not items or getattr(items[0][1].config, "read_missing_chunks", True):
            return (present,) * len(items)
        found = await concurrent_map([item[:1] for item in items], StorePath.exists, config.get("async.concurrency"))
        return tuple(present if exists else {"status": "missing"} for exists in found)

    async def write(self, batch_info: Iterable[Item], value: NDBuffer, drop_axes: tuple[int, ...] = ()) -> None:
        items = list(batch_info)

        def write(array: _Described, batch: Batch) -> None:
            values = _values(value, batch.shape if value.shape else ())
            write_from(array, batch.selection, self._dtype, values, items[0][1].config.write_empty_chunks)

        if not await self._run(write, items, drop_axes, writes=True):
            await self._fallback.write(items, value, drop_axes)
        elif items:
            _stores.forget_listings(items[0][0].store)

    async def _run(
        self, work: Callable[[_Described, Batch], None], items: list[Item], drop_axes: tuple[int, ...], *, writes: bool
    ) -> bool:
        """Does the work on another thread, and says whether zarrkit could."""
        if not items:
            return True
        loop, place = asyncio.get_running_loop(), items[0][0]

        def run() -> BaseException | None:
            if not isinstance(place, StorePath):
                raise UnsupportedError("the chunks are not in a store")
            batch = combine(items, self._keys, drop_axes)
            # A store that is read-only gets to refuse in its own words.
            own = None if writes and place.read_only else _stores.native(place.store, batch.path)
            store = own or _stores.Lender(place.store, loop)
            document = self._document | {"shape": [axis.length for axis in batch.axes]}
            if "chunk_grid" in document:
                document["chunk_grid"] = batch.chunk_grid()
            settings = budget(self._threads), config.get("async.concurrency") or 64
            try:
                work(_Described(store, batch.path, self._metadata.zarr_format, json.dumps(document), *settings), batch)
            except StoreError:
                if isinstance(store, _stores.Lender) and store.failure:
                    return store.failure
                raise
            return None

        callers = _callers(not _stores.is_built_in(getattr(place, "store", None)))
        try:
            # asyncio would replace some of a store's exceptions on the way, and lose their notes.
            if failure := await loop.run_in_executor(callers, run):
                raise failure
        except UnsupportedError:
            if self._is_strict:
                raise
            return False
        return True

    @cached_property
    def _dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._metadata.dtype.to_native_dtype()
        return dtype

    @cached_property
    def _keys(self) -> Keys:
        metadata, rank = self._metadata, len(self._metadata.shape)
        if metadata.zarr_format == 2:
            return Keys(rank, metadata.dimension_separator, is_v2=True)
        _check_built_in(encoding := metadata.chunk_key_encoding)
        return Keys(rank, encoding.separator, is_v2=encoding.name == "v2")

    @cached_property
    def _document(self) -> dict[str, Any]:
        """The metadata that bears on chunks."""
        metadata = self._metadata
        if metadata.zarr_format == 2:
            codecs = [*(metadata.filters or ()), *filter(None, [metadata.compressor])]
        else:
            codecs = list(_all_codecs(metadata.codecs))
        for part in (metadata.dtype, *codecs):
            _check_built_in(part)
        document = metadata.to_dict()
        if metadata.fill_value is None:
            document["fill_value"] = metadata.dtype.to_json_scalar(metadata.dtype.default_scalar(), zarr_format=2)
        elif metadata.zarr_format == 3 and self._dtype.kind in "fc":
            document["fill_value"] = _float_bits(np.asarray(metadata.fill_value, self._dtype))
        return {name: it for name, it in document.items() if name not in ("attributes", "dimension_names")}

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


def _all_codecs(codecs: Iterable[Any]) -> Iterator[Any]:
    for codec in codecs:
        yield codec
        yield from _all_codecs([*getattr(codec, "codecs", ()), *getattr(codec, "index_codecs", ())])


def _float_bits(value: Values) -> str | list[Any]:
    """A fill value in hexadecimal, since zarr-python spells every NaN alike."""
    if value.dtype.kind == "c":
        return [_float_bits(value.real), _float_bits(value.imag)]
    return "0x" + value.astype(value.dtype.newbyteorder(">")).tobytes().hex()


def _check_built_in(part: object) -> None:
    """Someone else's class may go by a name that zarrkit knows, and mean another thing by it."""
    kind = type(part)
    if kind.__module__.partition(".")[0] not in ("zarr", "numcodecs"):
        raise UnsupportedError(f"zarrkit cannot stand in for {kind.__module__}.{kind.__qualname__}")


def _values(buffer: NDBuffer, shape: tuple[int, ...]) -> Values:
    values = buffer.as_ndarray_like()
    if not isinstance(values, np.ndarray | np.generic):
        raise UnsupportedError(f"the elements are in a {type(values).__name__}, not in a NumPy array")
    if values.shape != shape:
        raise UnsupportedError(f"the elements have the shape {values.shape}, but the selection has {shape}")
    return np.asarray(values)
