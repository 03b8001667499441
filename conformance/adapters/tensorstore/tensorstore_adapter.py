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
from descriptions import element_type, lacks, numcodecs_compressor, parts
from goldens.elements import Json, Values, canonical
from numpy_adapter import UnsupportedError, if_json, require, select, serve

DRIVERS = {"v2": "zarr", "v3": "zarr3"}
GROUP_MARKERS = {"v2": (".zgroup", {"zarr_format": 2}), "v3": ("zarr.json", {"zarr_format": 3, "node_type": "group"})}
BYTE_TYPES = (tensorstore.char, tensorstore.byte)


def keys(request: Json) -> Any:
    """The key-value store that has the node at its root."""
    require(request, *DRIVERS)
    path, prefix = request["store"], request["node"] and request["node"] + "/"
    if path.endswith(".zip"):
        return tensorstore.KvStore.open({"driver": "zip", "base": {"driver": "file", "path": path}, "path": prefix})
    return tensorstore.KvStore.open({"driver": "file", "path": f"{path}/{prefix}"})


def document(request: Json) -> bytes:
    return bytes(keys(request).result().read(".zarray" if request["format"] == "v2" else "zarr.json").result().value)


def field_names(request: Json) -> list[str]:
    """A struct's fields. There are none in any other document, which is for tensorstore alone to judge."""
    try:
        metadata = json.loads(document(request))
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
    if request["kind"] == "group":
        raise UnsupportedError("groups")
    shapes, rows = zip(*(read_field(field, request.get("selection")) for field in open_fields(request)), strict=True)
    return {"shape": shapes[0], "hex": np.hstack(rows).tobytes().hex()}


def describe(request: Json) -> Json:
    require(request, *DRIVERS)
    if request["kind"] == "group":
        return {}
    array = open_fields(request)[0]
    metadata = array.spec().to_json()["metadata"]
    return {
        "data_type": None if field_names(request) or array.dtype in BYTE_TYPES else array.dtype.name,
        "attributes": if_json(metadata.get("attributes")),
        "dimension_names": metadata.get("dimension_names"),
    }


def v2_metadata(node: Json) -> Json:
    lacks(node, "attributes")
    return {
        "dtype": np.dtype(element_type(node)).str,
        "chunks": node["chunks"],
        "compressor": numcodecs_compressor(node),
        "order": node["order"],
        "dimension_separator": node["separator"],
    }


def v3_metadata(node: Json) -> Json:
    def named(name: str, **configuration: Json) -> Json:
        return {"name": name, "configuration": configuration}

    codecs = [named("transpose", order="F")] if node["order"] == "F" else []
    codecs.append(named("bytes", endian=node["endian"]))
    match node["compressor"]:
        case {"name": "blosc", "cname": cname, "level": level, "shuffle": shuffle}:
            codecs.append(named("blosc", cname=cname, clevel=level, shuffle=shuffle))
        case {"name": name, "level": level}:
            codecs.append(named(name, level=level))
    if node["checksum"]:
        codecs.append(named("crc32c"))
    if node["shards"]:
        codecs = [named("sharding_indexed", chunk_shape=node["chunks"], codecs=codecs)]
    return {
        "data_type": node["data_type"],
        "chunk_grid": named("regular", chunk_shape=node["shards"] or node["chunks"]),
        "chunk_key_encoding": named("default", separator=node["separator"]),
        "codecs": codecs,
        **{name: node[name] for name in ("attributes", "dimension_names") if node[name]},
    }


def create_group(request: Json) -> None:
    """tensorstore has no groups. Its users mark a folder as one themselves, so that others find the arrays in it."""
    lacks(request, "attributes")
    key, marker = GROUP_MARKERS[request["format"]]
    keys(request).result().write(key, json.dumps(marker)).result()


def create(request: Json) -> Json:
    metadata_of = {"v2": v2_metadata, "v3": v3_metadata}[request["format"]]
    for node in request["nodes"]:
        if node["kind"] == "group":
            create_group(request | node)
            continue
        if node["data_type"] == "string":
            raise UnsupportedError("strings")
        metadata = {"shape": node["shape"], "fill_value": node["fill_value"], **metadata_of(node)}
        spec = {"driver": DRIVERS[request["format"]], "metadata": metadata}
        array = tensorstore.open(spec, kvstore=keys(request | node).result(), create=True).result()
        for place, elements in parts(node):
            array[place] = elements
    return {}


if __name__ == "__main__":
    serve("tensorstore", version("tensorstore"), read=read, describe=describe, create=create)
