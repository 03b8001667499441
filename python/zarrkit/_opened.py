"""An array that zarr-python has opened, as zarrkit needs to know it."""

import contextlib
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from zarr.abc.codec import CodecPipeline
from zarr.codecs import ShardingCodec
from zarr.core.config import BadConfigError, config

from zarrkit import _native
from zarrkit._adapter import StoreAdapter
from zarrkit._batch import Batch, Keys, combine
from zarrkit._brief_reads import BriefReads
from zarrkit._call import Call
from zarrkit._enable import LIMIT
from zarrkit._errors import Error, InvalidError, StoreError, UnsupportedError
from zarrkit._layout import Layout
from zarrkit._origin import Origin
from zarrkit._threads import budget
from zarrkit._types import Values

COMPRESSORS = {"blosc", "bz2", "gzip", "lz4", "lzma", "zlib", "zstd"}
"""Those that zarr-python holds to its limit on decompressed bytes."""
LOSSLESS = COMPRESSORS | {"bytes", "crc32c", "sharding_indexed", "shuffle", "transpose", "vlen-bytes", "vlen-utf8"}
# What each kind of NumPy's elements of varying length is stored with.
OBJECT_CODECS = {"T": "vlen-utf8", "O": "vlen-bytes"}


@dataclass(frozen=True)
class Described:
    """An array, as `src/described.rs` takes it."""

    store: _native.Store | StoreAdapter
    path: str
    zarr_format: int
    document: str
    threads: _native.Threads
    requests: int
    chunk_bytes: int | None
    inner_chunk_order: str | None
    is_checked: bool = False


class Opened:
    def __init__(
        self, metadata: Any, origin: Origin, fallback: CodecPipeline, is_strict: bool, threads: int | None
    ) -> None:
        self._metadata, self._threads = metadata, threads
        self.fallback, self.is_strict, self.layout = fallback, is_strict, Layout(metadata, origin)
        self.brief_reads = BriefReads()
        self._handle: tuple[object, _native.Node | None] = None, None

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
        limits = budget(self._threads), config.get("async.concurrency") or 64, self.decompression_limit()
        order = next((it.subchunk_write_order for it in self._codecs if isinstance(it, ShardingCodec)), None)
        return Described(store, call.path or "", self._metadata.zarr_format, json.dumps(document), *limits, order)

    def handle(self, call: Call, batch: Batch, *, anew: bool) -> _native.Node | None:
        """zarrkit's own handle to the stored array, if that can stand in. It checks the metadata in each read."""
        settings, kept = self._settings(call.own, call.path), self._handle
        if anew or kept[0] != settings:
            kept = self._handle = settings, self._open(call, batch)
        return kept[1]

    def kept_handle(self, own: _native.Store | None, path: str) -> _native.Node | None:
        settings, handle = self._handle
        return handle if settings == self._settings(own, path) else None

    def _settings(self, own: _native.Store | None, path: str | None) -> object:
        return own, path, budget(self._threads), self.decompression_limit()

    def _open(self, call: Call, batch: Batch) -> _native.Node | None:
        # A batch does not tell where the chunks of any other grid start.
        if not (call.own and (grid := self.layout.check(call, batch)) and grid.is_regular):
            return None
        try:
            opened = _native.open_described(self.describe(call, batch, call.own))
        except StoreError:
            raise
        except Error:
            # zarr-python has the last word on metadata.
            return None
        if opened is None:
            return None
        self.layout.check_document(call, opened[1]).check(batch)
        return opened[0]

    def decompression_limit(self) -> int | None:
        """As in zarr-python, it is the setting at the time of the call that counts."""
        if (limit := config.get(LIMIT, None)) is None or COMPRESSORS.isdisjoint(self._codec_names):
            return None
        if type(limit) is not int or limit <= 0:
            raise BadConfigError(f"The config value `{LIMIT}` must be a positive integer or None, got {limit!r}.")
        return min(limit, sys.maxsize)

    @contextlib.contextmanager
    def naming_limit(self) -> Iterator[None]:
        """Where the metadata gives no size, a chunk past the limit looks like one that is damaged."""
        try:
            yield
        except (InvalidError, UnsupportedError) as error:
            if (limit := self.decompression_limit()) and str(limit) in str(error):
                error.add_note(f"A chunk is larger than the {limit} bytes that the `{LIMIT}` setting allows.")
            raise

    @cached_property
    def _codecs(self) -> list[Any]:
        metadata = self._metadata
        if metadata.zarr_format == 2:
            return [*(metadata.filters or ()), *filter(None, [metadata.compressor])]
        return list(_all_codecs(metadata.codecs))

    @cached_property
    def _codec_names(self) -> list[str]:
        is_v2 = self._metadata.zarr_format == 2
        return [it.codec_id if is_v2 else it.to_dict()["name"].removeprefix("numcodecs.") for it in self._codecs]

    @cached_property
    def is_lossless(self) -> bool:
        """Whether its codecs are known to give back whatever they are given."""
        return LOSSLESS.issuperset(self._codec_names)

    @cached_property
    def shard_depth(self) -> int:
        return sum(isinstance(codec, ShardingCodec) for codec in self._codecs)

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
        for part in (metadata.dtype, *self._codecs):
            _check_built_in(part)
        # v2 stores only "|O", and zarrkit takes the type from the first codec, where zarr-python has been told it.
        wanted = OBJECT_CODECS.get(self.dtype.kind)
        if wanted and metadata.zarr_format == 2 and self._codec_names[:1] != [wanted]:
            raise UnsupportedError(f"zarrkit stores {self.dtype} only with {wanted} first, not {self._codec_names}")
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
