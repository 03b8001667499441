"""The adapter for zarr-python 3."""

from typing import Any

import zarr
from descriptions import element_type, fill_value, numcodecs_compressor, parts
from goldens.elements import Json, v3_type
from numpy_adapter import if_json, require, select, serve, values
from zarr import codecs


def open_node(request: Json) -> Any:
    require(request, "v2", "v3")
    path = request["store"]
    store = zarr.storage.ZipStore(path, mode="r") if path.endswith(".zip") else path
    return zarr.open(store, path=request["node"], mode="r", zarr_format=2 if request["format"] == "v2" else 3)


def read(request: Json) -> Json:
    node = open_node(request)
    return {} if isinstance(node, zarr.Group) else values(select(node, request.get("selection")), node.dtype)


def describe(request: Json) -> Json:
    node = open_node(request)
    attributes = if_json(node.attrs.asdict())
    if isinstance(node, zarr.Group):
        return {"attributes": attributes, "children": list(node.keys())}
    return {
        "attributes": attributes,
        "data_type": None if node.dtype.kind in "OT" else v3_type(node.dtype),
        "dimension_names": getattr(node.metadata, "dimension_names", None),
    }


def v2_settings(node: Json) -> Json:
    return {
        "compressors": numcodecs_compressor(node),
        "order": node["order"],
        "chunk_key_encoding": {"name": "v2", "separator": node["separator"]},
    }


def v3_settings(node: Json) -> Json:
    compressors = []
    match node["compressor"]:
        case {"name": "blosc", "cname": cname, "level": level, "shuffle": shuffle}:
            compressors.append(codecs.BloscCodec(cname=cname, clevel=level, shuffle=shuffle))
        case {"name": name, "level": level}:
            compressors.append({"gzip": codecs.GzipCodec, "zstd": codecs.ZstdCodec}[name](level=level))
    return {
        "filters": [codecs.TransposeCodec(order=range(len(node["shape"]))[::-1])] if node["order"] == "F" else None,
        "serializer": codecs.BytesCodec(endian="big") if node["endian"] == "big" else "auto",
        "compressors": compressors + [codecs.Crc32cCodec()] * node["checksum"],
        "shards": node["shards"] and tuple(node["shards"]),
        "chunk_key_encoding": {"name": "default", "separator": node["separator"]},
        "dimension_names": node["dimension_names"],
    }


def create(request: Json) -> Json:
    version, settings = {"v2": (2, v2_settings), "v3": (3, v3_settings)}[request["format"]]
    for node in request["nodes"]:
        common = {"store": request["store"], "zarr_format": version, "attributes": node["attributes"]}
        if node["kind"] == "group":
            zarr.create_group(path=node["node"], **common)
            continue
        array = zarr.create_array(
            name=node["node"],
            shape=tuple(node["shape"]),
            dtype=element_type(node),
            chunks=tuple(node["chunks"]),
            fill_value=fill_value(node),
            **common,
            **settings(node),
        )
        for place, elements in parts(node):
            array[place] = elements
    return {}


if __name__ == "__main__":
    zarr.config.set({"array.rectilinear_chunks": True})
    serve("zarr-python", zarr.__version__, read=read, describe=describe, create=create)
