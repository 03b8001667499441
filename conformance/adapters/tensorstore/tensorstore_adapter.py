"""The adapter for tensorstore, which knows arrays but not groups.

It opens a struct one field at a time, and gives a sub-array or a byte string extra axes. The adapter
puts such elements together again.
"""

import ctypes
import json
import math
from importlib.metadata import version
from typing import Any

import numpy as np
import tensorstore
from goldens.elements import Json, Values, canonical
from numpy_adapter import UnsupportedError, if_json, select, serve

DRIVERS = {"v2": "zarr", "v3": "zarr3"}
BYTE_TYPES = (tensorstore.char, tensorstore.byte)


def keys(request: Json) -> Any:
    """The key-value store that has the node at its root."""
    if request["format"] not in DRIVERS:
        raise UnsupportedError("the 2022 draft of v3")
    path, prefix = request["store"], request["node"] and request["node"] + "/"
    if path.endswith(".zip"):
        return tensorstore.KvStore.open({"driver": "zip", "base": {"driver": "file", "path": path}, "path": prefix})
    return tensorstore.KvStore.open({"driver": "file", "path": f"{path}/{prefix}"})


def document(request: Json, v2_key: str) -> bytes:
    return bytes(keys(request).result().read(v2_key if request["format"] == "v2" else "zarr.json").result().value)


def field_names(request: Json) -> list[str]:
    """A struct's fields. There are none in any other document, which is for tensorstore alone to judge."""
    try:
        metadata = json.loads(document(request, ".zarray"))
        fields = metadata.get("dtype") or metadata["data_type"]["configuration"]["fields"]
        return [] if isinstance(fields, str) else [f["name"] if isinstance(f, dict) else f[0] for f in fields]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def open_fields(request: Json) -> list[Any]:
    kvstore = keys(request).result()
    choices = [{"field": name} for name in field_names(request)] or [{}]
    specs = [{"driver": DRIVERS[request["format"]], **choice} for choice in choices]
    return [tensorstore.open(spec, kvstore=kvstore, read=True).result() for spec in specs]


def read_field(field: Any, selection: Json) -> tuple[list[int], Values]:
    """The shape that was read, and a row of bytes for each element."""
    result = select(field, selection).read(order="C").result()
    extra_axes = field.rank - len(field.spec().to_json()["metadata"]["shape"])
    shape = list(result.shape[: result.ndim - extra_axes])
    # NumPy is told that these types take no bytes, though the bytes are there.
    data = ctypes.string_at(result.ctypes.data, result.size) if field.dtype in BYTE_TYPES else canonical(result)
    return shape, np.frombuffer(data, np.uint8).reshape(math.prod(shape) or 1, len(data) // (math.prod(shape) or 1))


def read(request: Json) -> Json:
    shapes, rows = zip(*(read_field(field, request.get("selection")) for field in open_fields(request)), strict=True)
    return {"shape": shapes[0], "hex": np.hstack(rows).tobytes().hex()}


def describe(request: Json) -> Json:
    group = document(request, ".zgroup")
    if group and (request["format"] == "v2" or json.loads(group)["node_type"] == "group"):
        return {}
    array = open_fields(request)[0]
    metadata = array.spec().to_json()["metadata"]
    return {
        "data_type": None if field_names(request) or array.dtype in BYTE_TYPES else array.dtype.name,
        "attributes": if_json(metadata.get("attributes")),
        "dimension_names": metadata.get("dimension_names"),
    }


if __name__ == "__main__":
    serve("tensorstore", version("tensorstore"), read=read, describe=describe)
