"""The adapter for zarr-python 2.18, which reads v2 and the 2022 draft of v3."""

import os
from typing import Any

# zarr-python reads these when it is imported.
os.environ["ZARR_V3_EXPERIMENTAL_API"] = "1"
os.environ["ZARR_V3_SHARDING"] = "1"

import numcodecs
import zarr
from descriptions import element_type, fill_value, numcodecs_compressor, parts
from goldens.elements import Json, v3_type
from numpy_adapter import if_json, require, select, serve, values
from zarr._storage.v3 import DirectoryStoreV3, ZipStoreV3

FORMATS = {"v2": (2, zarr.DirectoryStore, zarr.ZipStore), "draft": (3, DirectoryStoreV3, ZipStoreV3)}


def open_node(request: Json) -> Any:
    require(request, *FORMATS)
    version, folder, archive = FORMATS[request["format"]]
    path = request["store"]
    store = archive(path, mode="r") if path.endswith(".zip") else folder(path)
    return zarr.open(store, mode="r", path=request["node"], zarr_version=version)


def read(request: Json) -> Json:
    node = open_node(request)
    return {} if isinstance(node, zarr.Group) else values(select(node, request.get("selection")), node.dtype)


def describe(request: Json) -> Json:
    node = open_node(request)
    attributes = node.attrs.asdict()
    if isinstance(node, zarr.Group):
        return {"attributes": if_json(attributes), "children": list(node)}
    if request["format"] == "draft":
        attributes.pop("filters", None)  # The draft has no other place for them.
    return {"attributes": if_json(attributes), "data_type": None if node.dtype.hasobject else v3_type(node.dtype)}


def create(request: Json) -> Json:
    require(request, "v2")
    for node in request["nodes"]:
        if node["kind"] == "group":
            created = zarr.open_group(request["store"], path=node["node"])
        else:
            compressor = numcodecs_compressor(node)
            created = zarr.create(
                node["shape"],
                store=request["store"],
                path=node["node"],
                dtype=element_type(node),
                chunks=node["chunks"],
                fill_value=fill_value(node),
                compressor=compressor and numcodecs.get_codec(compressor),
                order=node["order"],
                dimension_separator=node["separator"],
            )
            for place, elements in parts(node):
                created[place] = elements
        if node["attributes"]:
            created.attrs.update(node["attributes"])
    return {}


if __name__ == "__main__":
    serve("zarr-python", zarr.__version__, read=read, describe=describe, create=create)
