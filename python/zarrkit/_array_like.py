"""Anything with a `shape`, a `dtype` and slicing, seen as a store with one uncompressed version 2 array."""

import contextlib
import json
import math
import struct
import threading
import warnings
from collections.abc import Mapping
from typing import Any, Literal, Protocol

import numpy as np

from zarrkit import _native, _types
from zarrkit._attributes import to_json
from zarrkit._errors import ArgumentError, ChangedError
from zarrkit._reach import Adapted, Route, StoreOptions, is_place, place, reach
from zarrkit._types import Values

CHUNK_BYTES = 1 << 20
"""About how much to ask of the source at a time, unless its own chunks are larger."""
OBJECT_CODECS = {"string": "vlen-utf8", "bytes": "vlen-bytes"}


class ArrayLike(Protocol):
    @property
    def shape(self) -> Any: ...
    @property
    def dtype(self) -> Any: ...
    def __getitem__(self, key: Any, /) -> Any: ...


def source_route(source: Any, node: str, options: StoreOptions) -> Route:
    """The way to something that is only read."""
    if is_place(source) or not all(hasattr(source, name) for name in ("shape", "dtype", "__getitem__")):
        return reach(place(source, node, **options), writes=False)
    if node or options:
        raise TypeError(f"the option {next(iter(options), 'node')!r} is for a store, not for a {type(source).__name__}")
    return Adapted(ArrayLikeStore(source), None)


class ArrayLikeStore:
    """Hands over the source's bytes, as `StoreAdapter` does a store's."""

    is_remote = has_ranges = can_write = can_list = False

    def __init__(self, source: Any) -> None:
        if source.shape is None or not all(isinstance(length, int | np.integer) for length in source.shape):
            raise ArgumentError(f"the source's shape is not known: {source.shape}")
        self._source, self._shape = source, tuple(map(int, source.shape))
        # Only NumPy is known to bear several threads.
        self._lock = contextlib.nullcontext() if isinstance(source, np.ndarray) else threading.Lock()
        # What a slice holds may not be the declared type, as when netCDF4 unpacks numbers.
        sample = self._slice([slice(0, min(1, length)) for length in self._shape])
        declared = _types.type_of(sample, source.dtype)
        spelling = _types.spelling(declared)
        self._type = json.loads(_native.resolve_type(to_json(spelling), [])[0])
        self._dtype = _types.numpy_type(self._type)
        if self._type == "object":
            raise ArgumentError("the source's objects are neither strings nor bytes")
        self._is_fortran = isinstance(source, np.ndarray) and source.flags.fnc and self._dtype.kind not in "OT"
        self._chunks = self._chunk_shape()
        codec = OBJECT_CODECS.get(str(self._type))
        metadata = {
            "zarr_format": 2,
            "shape": self._shape,
            "chunks": self._chunks,
            "dtype": "|O" if codec else _types.spelling(self._dtype),
            "order": "F" if self._is_fortran else "C",
            "fill_value": None,
            "compressor": None,
            "filters": codec and [{"id": codec}],
        }
        self._documents = {".zarray": to_json(metadata).encode(), ".zattrs": to_json(self._attributes()).encode()}

    def _chunk_shape(self) -> list[int]:
        """Whole chunks of the source's own, or else elements that lie side by side."""
        own = getattr(self._source, "chunks", None)
        if not isinstance(own, tuple) or len(own) != len(self._shape):
            own = (1,) * len(self._shape)
        chunks = [max(1, min(np.max(it).item(), length)) for it, length in zip(own, self._shape, strict=True)]
        for axis in sorted(range(len(chunks)), reverse=not self._is_fortran):
            room = max(1, CHUNK_BYTES // (math.prod(chunks) * self._dtype.itemsize))
            chunks[axis] = max(1, min(chunks[axis] * room, self._shape[axis]))
        return chunks

    def _attributes(self) -> dict[str, Any]:
        attributes, found = {}, getattr(self._source, "attrs", None)
        for name in found if isinstance(found, Mapping) else ():
            try:
                value = found[name]  # type: ignore[index]
                is_text = isinstance(value, bytes) or getattr(value, "dtype", np.dtype(int)).kind == "S"
                attributes[str(name)] = json.loads(to_json(np.strings.decode(value) if is_text else value))
            except (OSError, TypeError, ValueError) as error:
                warnings.warn(f"the attribute {name!r} is left out: {error}", stacklevel=5)
        names = getattr(self._source, "dims", None) or getattr(self._source, "dimensions", None)
        if isinstance(names, tuple) and len(names) == len(self._shape) and all(isinstance(it, str) for it in names):
            attributes["_ARRAY_DIMENSIONS"] = names
        return attributes

    def _slice(self, slices: list[slice]) -> Values:
        with self._lock:
            values = self._source[tuple(slices) or ...]
            if np.ma.isMaskedArray(values):
                return np.asarray(values.filled(np.nan) if values.dtype.kind in "fc" else values.filled())
            return np.asarray(values)

    def _slices(self, key: str) -> list[slice] | None:
        """Those of the chunk at `key`, if there is one."""
        cell = key.split(".")
        if not self._shape:
            return [] if key == "0" else None
        if len(cell) != len(self._shape) or not all(index.isdecimal() for index in cell):
            return None
        axes = zip(map(int, cell), self._chunks, self._shape, strict=True)
        slices = [slice(index * chunk, min((index + 1) * chunk, length)) for index, chunk, length in axes]
        return slices if all(it.start < it.stop for it in slices) else None

    def get(self, key: str, span: object = None) -> bytes | Values | None:
        if (slices := self._slices(key)) is None:
            return self._documents.get(key)
        values, shape = self._slice(slices), tuple(it.stop - it.start for it in slices)
        if values.shape != shape:
            raise ChangedError(f"a slice of the source has the shape {values.shape}, not {shape}")
        if self._dtype.kind in "OT":
            return self._with_lengths(values)
        order: Literal["C", "F"] = "F" if self._is_fortran else "C"
        chunk = values.astype(self._dtype, order, "safe", copy=False)
        if list(shape) != self._chunks:
            chunk, inside = np.zeros(self._chunks, self._dtype, order), chunk
            chunk[tuple(map(slice, shape))] = inside
        return chunk.ravel(order).view(np.uint8)

    def _with_lengths(self, values: Values) -> bytes:
        """As the codecs `vlen-utf8` and `vlen-bytes` store them."""
        chunk = np.full(self._chunks, b"", object)
        chunk[tuple(map(slice, values.shape)) or ...] = values
        parts = [struct.pack("<I", chunk.size)]
        for item in chunk.flat:
            if not isinstance(item, bytes | str) or (isinstance(item, str) and self._type != "string"):
                raise ArgumentError(f"the source holds a {type(item).__name__} among its elements of {self._type}")
            encoded = item.encode() if isinstance(item, str) else item
            parts += (struct.pack("<I", len(encoded)), encoded)
        return b"".join(parts)

    def size(self, key: str) -> int | None:
        if self._dtype.kind not in "OT" and self._slices(key) is not None:
            return math.prod(self._chunks) * self._dtype.itemsize
        return None if (value := self.get(key)) is None else len(value)
