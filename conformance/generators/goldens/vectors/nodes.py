"""The documents of a node in each format, put together from the settings that a vector gives."""

import numpy as np

from ..elements import Json, numpy_type, v3_type
from ..model import LITTLE, Format, codec

FORMATS: tuple[Format, ...] = ("v2", "v3", "draft")
DRAFT = "zarr-python 2.18 reads and writes the 2022 draft of version 3 in this form."
SPECIFICATIONS = "https://purl.org/zarr/spec"
PROTOCOL = f"{SPECIFICATIONS}/protocol/core/3.0"
ENTRY_POINT: Json = {
    "zarr_format": PROTOCOL,
    "metadata_encoding": PROTOCOL,
    "metadata_key_suffix": ".json",
    "extensions": [],
}
ARRAY_KEYS = {"v2": ".zarray", "v3": "zarr.json", "draft": "meta/root.array.json"}
DIMENSIONS = "_ARRAY_DIMENSIONS"

# 10 by 6 elements in 3 by 2 chunks. Settings give the type as a v2 dtype, whatever the format.
USUAL: Json = {"shape": [10, 6], "dtype": "<i2", "chunk_shape": [4, 3], "fill_value": 7}


def array(version: Format, changes: Json = None, /, **settings: Json) -> Json:
    """An array's documents by key, with every default spelled out, and then `changes` to its members."""
    settings = USUAL | settings
    attributes = settings.get("attributes", {})
    if version != "v3" and any(names := settings.get("dimension_names", ())):
        attributes = attributes | {DIMENSIONS: names}
    document = {"v2": v2_array, "v3": v3_array, "draft": draft_array}[version](settings)
    if version != "v2":
        document["attributes"] = document.get("attributes", {}) | attributes
    apart = {".zattrs": attributes} if version == "v2" and attributes else {}
    return {ARRAY_KEYS[version]: document | (changes or {}), **apart}


def v2_array(settings: Json) -> Json:
    return {
        "zarr_format": 2,
        "shape": settings["shape"],
        "chunks": settings["chunk_shape"],
        "dtype": settings["dtype"],
        "compressor": settings.get("compressor"),
        "fill_value": settings["fill_value"],
        "order": settings.get("order", "C"),
        "filters": settings.get("filters"),
        "dimension_separator": settings.get("separator", "."),
    }


def v3_array(settings: Json) -> Json:
    edges = settings.get("chunk_shapes")
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": settings["shape"],
        "data_type": settings.get("data_type") or v3_type(settings["dtype"]),
        "chunk_grid": rectilinear(edges) if edges else codec("regular", chunk_shape=settings["chunk_shape"]),
        "chunk_key_encoding": codec(settings.get("key_encoding", "default"), separator=settings.get("separator", "/")),
        "fill_value": settings["fill_value"],
        "codecs": settings.get("codecs", [LITTLE]),
    } | {name: settings[name] for name in ["dimension_names"] if name in settings}


def rectilinear(edges: Json) -> Json:
    return codec("rectilinear", kind="inline", chunk_shapes=edges)


def draft_array(settings: Json) -> Json:
    grid = {"type": "regular", "chunk_shape": settings["chunk_shape"], "separator": settings.get("separator", "/")}
    document = {
        "shape": settings["shape"],
        "data_type": draft_type(settings["dtype"]),
        "chunk_grid": grid,
        "chunk_memory_layout": settings.get("order", "C"),
        "fill_value": settings["fill_value"],
        "extensions": [],
        "attributes": {name: settings[name] for name in ["filters"] if name in settings},
    }
    if compressor := dict(settings.get("compressor", {})):
        uri = f"{SPECIFICATIONS}/codec/{compressor.pop('id')}/1.0"
        document["compressor"] = {"codec": uri, "configuration": compressor}
    if counts := settings.get("chunks_per_shard"):
        document["storage_transformers"] = [draft_sharding(counts)]
    return document


def draft_type(dtype: Json) -> Json:
    kind = numpy_type(dtype).kind
    if kind in "biuf":
        return "bool" if kind == "b" else dtype[1:] if np.dtype(dtype).itemsize == 1 else dtype
    pages = "https://zarr-specs.readthedocs.io/en"
    placeholders = {"S": "bytestring", "U": "unicode", "V": "structured", "O": "object"}
    extension = {
        "c": f"{pages}/core-protocol-v3.0-dev/protocol/extensions/complex-dtypes/v1.0.html",
        "M": f"{pages}/latest/extensions/data-types/datetime/v1.0.html",
    }.get(kind) or f"TODO: {placeholders[kind]} array protocol URL"
    return {"extension": extension, "type": dtype, "fallback": None}


def draft_sharding(counts: list[int]) -> Json:
    extension = f"{SPECIFICATIONS}/storage_transformers/sharding/1.0"
    return {"extension": extension, "type": "indexed", "configuration": {"chunks_per_shard": counts}}


def group(version: Format, changes: Json = None, /, **attributes: Json) -> Json:
    if version == "v2":
        return {".zgroup": {"zarr_format": 2} | (changes or {})} | ({".zattrs": attributes} if attributes else {})
    key, head = (
        ("zarr.json", {"zarr_format": 3, "node_type": "group"}) if version == "v3" else ("meta/root.group.json", {})
    )
    return {key: head | {"attributes": attributes} | (changes or {})}


def stored(version: Format, documents: Json, /, **more: Json) -> Json:
    """What a vector gives of a node."""
    return {"format": version, "documents": documents, **more}


def about(version: Format, v2: str, v3: str) -> str:
    """The basis of a vector that is alike in every format."""
    return {"v2": v2, "v3": v3, "draft": DRAFT}[version]
