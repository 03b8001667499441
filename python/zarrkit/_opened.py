"""An array that zarr-python has opened, as zarrkit needs to know it."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from zarr.abc.codec import CodecPipeline
from zarr.codecs import ShardingCodec
from zarr.core.config import config

from zarrkit import _native
from zarrkit._adapter import StoreAdapter
from zarrkit._batch import Batch, Keys, combine
from zarrkit._call import Call
from zarrkit._errors import UnsupportedError
from zarrkit._layout import Layout
from zarrkit._threads import budget
from zarrkit._types import Values


@dataclass(frozen=True)
class Described:
    """An array, as `src/elements.rs` takes it."""

    store: _native.Store | StoreAdapter
    path: str
    zarr_format: int
    document: str
    threads: _native.Threads
    requests: int
    is_checked: bool = False


class Opened:
    def __init__(self, metadata: Any, fallback: CodecPipeline, is_strict: bool, threads: int | None) -> None:
        self._metadata, self._threads = metadata, threads
        self.fallback, self.is_strict, self.layout = fallback, is_strict, Layout(metadata)

    def unless_unsupported(self) -> contextlib.suppress:
        """Leaves a block that zarrkit cannot do, so that zarr-python's pipeline can take over after it."""
        return contextlib.suppress(*([] if self.is_strict else [UnsupportedError]))

    def combine(self, call: Call) -> Batch | None:
        with self.unless_unsupported():
            return combine(call.items, self.keys, call.drop_axes)
        return None

    def describe(self, call: Call, batch: Batch, store: _native.Store | StoreAdapter) -> Described:
        document = self._document | {"shape": [axis.length for axis in batch.axes]}
        if "chunk_grid" in document:
            document["chunk_grid"] = batch.chunk_grid()
        settings = budget(self._threads), config.get("async.concurrency") or 64
        return Described(store, call.path or "", self._metadata.zarr_format, json.dumps(document), *settings)

    @cached_property
    def shard_depth(self) -> int:
        return sum(isinstance(codec, ShardingCodec) for codec in _all_codecs(getattr(self._metadata, "codecs", ())))

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._metadata.dtype.to_native_dtype()
        return dtype

    @cached_property
    def keys(self) -> Keys:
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
        elif metadata.zarr_format == 3 and self.dtype.kind in "fc":
            document["fill_value"] = _float_bits(np.asarray(metadata.fill_value, self.dtype))
        return {name: it for name, it in document.items() if name not in ("attributes", "dimension_names")}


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
