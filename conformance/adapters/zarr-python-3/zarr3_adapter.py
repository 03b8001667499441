"""The adapter for zarr-python 3."""

from typing import Any

import zarr
from goldens.elements import Json, v3_type
from numpy_adapter import UnsupportedError, if_json, select, serve, values


def open_node(request: Json) -> Any:
    if request["format"] == "draft":
        raise UnsupportedError("the 2022 draft of v3")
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


if __name__ == "__main__":
    zarr.config.set({"array.rectilinear_chunks": True})
    serve("zarr-python", zarr.__version__, read=read, describe=describe)
