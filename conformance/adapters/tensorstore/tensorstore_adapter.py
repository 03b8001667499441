"""The adapter for tensorstore, which knows arrays but not groups."""

import json
from importlib.metadata import version
from typing import Any

import tensorstore
from goldens.elements import Json
from numpy_adapter import UnsupportedError, if_json, select, serve, values

DRIVERS = {"v2": "zarr", "v3": "zarr3"}


def keys(request: Json) -> Any:
    """The key-value store that has the node at its root."""
    if request["format"] not in DRIVERS:
        raise UnsupportedError("the 2022 draft of v3")
    path, prefix = request["store"], request["node"] and request["node"] + "/"
    if path.endswith(".zip"):
        return tensorstore.KvStore.open({"driver": "zip", "base": {"driver": "file", "path": path}, "path": prefix})
    return tensorstore.KvStore.open({"driver": "file", "path": f"{path}/{prefix}"})


def open_array(request: Json) -> Any:
    kvstore = keys(request).result()
    return tensorstore.open({"driver": DRIVERS[request["format"]]}, kvstore=kvstore, read=True).result()


def is_group(request: Json) -> bool:
    found = keys(request).result().read(".zgroup" if request["format"] == "v2" else "zarr.json").result()
    return bool(found.value) and (request["format"] == "v2" or json.loads(found.value)["node_type"] == "group")


def read(request: Json) -> Json:
    array = open_array(request)
    if array.dtype in (tensorstore.char, tensorstore.byte):
        raise UnsupportedError("a byte string is not an element, but an extra axis")
    result = select(array, request.get("selection")).read().result()
    return values(result, result.dtype)


def describe(request: Json) -> Json:
    if is_group(request):
        return {}
    array = open_array(request)
    metadata = array.spec().to_json()["metadata"]
    return {
        "data_type": array.dtype.name,
        "attributes": if_json(metadata.get("attributes")),
        "dimension_names": metadata.get("dimension_names"),
    }


if __name__ == "__main__":
    serve("tensorstore", version("tensorstore"), read=read, describe=describe)
