"""The adapter for zarr-python 2.18, which reads v2 and the 2022 draft of v3."""

import os
from typing import Any

# zarr-python reads these when it is imported.
os.environ["ZARR_V3_EXPERIMENTAL_API"] = "1"
os.environ["ZARR_V3_SHARDING"] = "1"

import zarr
from goldens.elements import Json, v3_type
from numpy_adapter import UnsupportedError, if_json, select, serve, values
from zarr._storage.v3 import DirectoryStoreV3, ZipStoreV3

FORMATS = {"v2": (2, zarr.DirectoryStore, zarr.ZipStore), "draft": (3, DirectoryStoreV3, ZipStoreV3)}


def open_node(request: Json) -> Any:
    if request["format"] not in FORMATS:
        raise UnsupportedError(request["format"])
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


if __name__ == "__main__":
    serve("zarr-python", zarr.__version__, read=read, describe=describe)
