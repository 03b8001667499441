"""The options that make a new array like another."""

from typing import Any

import numpy as np

from zarrkit._array import Array
from zarrkit._node import Settings, open_handle
from zarrkit._reach import is_place, place

# These suit elements of any type, and change no value.
BYTE_CODECS = {
    "adler32",
    "blosc",
    "bz2",
    "crc32",
    "crc32c",
    "fletcher32",
    "gzip",
    "lz4",
    "lzma",
    "shuffle",
    "zlib",
    "zstd",
}
# A new array gets these by itself.
SERIALIZERS = {"bytes", "vlen-bytes", "vlen-utf8"}


def stored_array(where: Any) -> Array:
    location, settings = place(where), Settings()
    return Array._of(location, settings, open_handle(location, settings))


def like(model: Any, options: dict[str, Any]) -> dict[str, Any]:
    """`options`, and for the others what `model` has: any array, or a stored one with its codecs and fill value."""
    if not (is_place(model) and hasattr(model, "shape")):
        model = model if hasattr(model, "shape") and hasattr(model, "dtype") else np.asarray(model)
        chunks = getattr(model, "chunks", None)
        is_regular = isinstance(chunks, tuple) and all(isinstance(it, int) for it in chunks)
        return {"shape": model.shape, "dtype": model.dtype, "chunks": chunks if is_regular else None} | options
    array = stored_array(model)
    zarr_format = options.get("zarr_format") or array.zarr_format or 3
    taken: dict[str, Any] = {"shape": array.shape}
    if "dtype" not in options:
        taken |= {"dtype": _type(array), "fill_value": array.fill_value}
    if "chunks" not in options:
        taken |= {"chunks": array.write_chunk_sizes if array.chunks is None else array.chunks}
        taken |= {"shards": array.shards} if zarr_format == 3 else {}
    if zarr_format == array.zarr_format and not options.keys() & {"compressor", "compressors", "filters", "serializer"}:
        taken |= _codecs(array.metadata)
    return taken | options | {"zarr_format": zarr_format}


def _type(array: Array) -> Any:
    return bytes if array._current()[0].type == "bytes" else array.dtype


def _codecs(metadata: dict[str, Any]) -> dict[str, Any]:
    """None at all, if the array has one that is not sure to suit other values."""
    if metadata["zarr_format"] == 2:
        filters = [it for it in metadata.get("filters") or () if it["id"] not in SERIALIZERS]
        found = {"filters": filters, "compressor": (compressor := metadata.get("compressor"))}
        names = {it["id"] for it in (*filters, compressor) if it}
        return {"order": metadata.get("order")} | (found if names <= BYTE_CODECS else {})

    def name(codec: Any) -> str:
        return str(codec["name"] if isinstance(codec, dict) else codec).removeprefix("numcodecs.")

    codecs = metadata["codecs"]
    while codecs and name(codecs[0]) == "sharding_indexed":
        codecs = codecs[0]["configuration"]["codecs"]
    compressors = [it for it in codecs if name(it) not in {*SERIALIZERS, "transpose"}]
    return {"compressors": compressors} if {*map(name, compressors)} <= BYTE_CODECS else {}
