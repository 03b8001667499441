"""The adapter for netCDF-C, through the netCDF4 package. It knows only v2, and only arrays that are in a group."""

from pathlib import Path, PurePosixPath
from typing import Any

import netCDF4
import numpy as np
from descriptions import BLOSC_SHUFFLES, element_type, fill_value, lacks, parts
from goldens.elements import Json
from numpy_adapter import UnsupportedError, box, require, serve, values


def dataset(folder: Path, mode: str) -> Any:
    return netCDF4.Dataset(f"{folder.as_uri()}#mode=zarr,file", mode)


def read(request: Json) -> Json:
    require(request, "v2", zip_files=False)
    folder, node = Path(request["store"]), request["node"]
    if request["kind"] == "array" and not node:
        folder, node = folder.parent, folder.name
    with dataset(folder, "r") as root:
        found = root[node] if node else root
        if request["kind"] == "group":
            return {}
        found.set_auto_maskandscale(False)
        found.set_auto_chartostring(False)
        start, stop, shape = box(request.get("selection"), found.shape)
        result = np.asarray(found[tuple(map(slice, start, stop)) or ...]).reshape(shape)
        if found.dtype is str and request["element_size"]:
            # netCDF has one type for all text, so only the hints say how the store held it.
            result = np.strings.encode(result.astype(str)).astype(f"S{request['element_size']}")
        return values(result, result.dtype)


def describe(request: Json) -> Json:
    require(request, "v2", zip_files=False)
    if request["kind"] == "array":
        return {}
    with dataset(Path(request["store"]), "r") as root:
        group = root[request["node"]] if request["node"] else root
        return {"children": [*group.groups, *group.variables]}


def compression(node: Json) -> Json:
    match node["compressor"]:
        case {"name": "blosc", "cname": cname, "level": level, "shuffle": shuffle}:
            return {"compression": f"blosc_{cname}", "complevel": level, "blosc_shuffle": BLOSC_SHUFFLES[shuffle]}
        case {"name": "gzip"}:
            raise UnsupportedError("gzip")
        case {"name": name, "level": level}:
            return {"compression": name, "complevel": level, "shuffle": False}
    return {}


def create_array(group: Any, name: str, node: Json) -> Any:
    lacks(node, "order")
    if node["separator"] != ".":
        raise UnsupportedError("another separator for one store")
    if node["data_type"] in ("bool", "string", "float16", "complex64", "complex128"):
        raise UnsupportedError(node["data_type"])
    axes = [group.createDimension(f"{name}_{axis}", size) for axis, size in enumerate(node["shape"])]
    settings = {"chunksizes": node["chunks"] or None, "endian": node["endian"], "fill_value": fill_value(node)}
    array = group.createVariable(name, element_type(node), axes, **settings, **compression(node))
    for place, elements in parts(node):
        array[place or ...] = elements
    return array


def create(request: Json) -> Json:
    require(request, "v2")
    if request["nodes"][0]["kind"] == "array":
        raise UnsupportedError("an array at the root")
    with dataset(Path(request["store"]), "w") as root:
        created = {PurePosixPath(): root}
        for node in request["nodes"]:
            path = PurePosixPath(node["node"])
            if node["kind"] == "array":
                created[path] = create_array(created[path.parent], path.name, node)
            elif node["node"]:
                created[path] = created[path.parent].createGroup(path.name)
            created[path].setncatts(node["attributes"])
    return {}


if __name__ == "__main__":
    serve("netCDF-C", netCDF4.__netcdf4libversion__, read=read, describe=describe, create=create)
