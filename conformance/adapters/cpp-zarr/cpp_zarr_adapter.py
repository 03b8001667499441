"""The adapter for cpp-zarr, which knows arrays but not groups. It only reads: its writer takes no fill value."""

from importlib.metadata import version
from pathlib import Path

import cppzarr
from goldens.elements import Json
from numpy_adapter import UnsupportedError, box, require, serve, values


def read(request: Json) -> Json:
    require(request, "v2", "v3", zip_files=False)
    if request["kind"] == "group":
        raise UnsupportedError("groups")
    path = str(Path(request["store"], request["node"]))
    if selection := request.get("selection"):
        start, stop, shape = box(selection, request["shape"])
        result = cppzarr.read_zarr(path, start, stop).reshape(shape)
    else:
        result = cppzarr.read_zarr(path)
    return values(result, result.dtype)


def describe(request: Json) -> Json:
    require(request, "v2", "v3", zip_files=False)
    return {}


if __name__ == "__main__":
    serve("cpp-zarr", version("cpp-zarr"), read=read, describe=describe)
