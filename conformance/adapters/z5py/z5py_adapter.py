"""The adapter for z5py."""

from pathlib import Path
from typing import Any

import numpy as np
import z5py
from descriptions import BLOSC_SHUFFLES, fill_value, lacks, parts
from goldens.elements import Json, v3_type
from numpy_adapter import UnsupportedError, box, if_json, require, serve, values


def open_node(request: Json) -> Any:
    require(request, "v2", "v3", zip_files=False)
    folder, node = Path(request["store"]), request["node"]
    if (request["format"], request["kind"], node) == ("v2", "array", ""):
        # z5py opens such an array only as a member of a group.
        group = folder.with_suffix(".zarr")
        if not group.exists():
            z5py.ZarrFile(group, "w")
            (group / "array").symlink_to(folder)
        folder, node = group, "array"
    root = z5py.ZarrFile(folder, "r")
    return root if request["kind"] == "group" and not node else root[node]


def read(request: Json) -> Json:
    node = open_node(request)
    if isinstance(node, z5py.Group):
        return {}
    start, stop, shape = box(request.get("selection"), node.shape)
    return values(np.reshape(node[tuple(map(slice, start, stop))], shape), node.dtype)


def describe(request: Json) -> Json:
    node = open_node(request)
    own = {"children": list(node)} if isinstance(node, z5py.Group) else {"data_type": v3_type(node.dtype)}
    return {"attributes": if_json(dict(node.attrs)), **own}


def compression(node: Json, version: int) -> Json:
    match node["compressor"]:
        case {"name": "blosc", "cname": cname, "level": level, "shuffle": shuffle}:
            level_name = "clevel" if version == 2 else "level"
            return {"compression": "blosc", "codec": cname, level_name: level, "shuffle": BLOSC_SHUFFLES[shuffle]}
        case {"name": name, "level": level}:
            return {"compression": name, "level": level}
    return {"compression": "raw"}


def create_array(root: Any, node: Json, version: int) -> Any:
    lacks(node, "checksum", "order", "endian", "dimension_names")
    if node["data_type"] in ("bool", "string", "float16", "complex64", "complex128"):
        raise UnsupportedError(node["data_type"])
    if not node["shape"]:
        raise UnsupportedError("scalars")
    if version == 3 and node["separator"] != "/":
        raise UnsupportedError("another separator in v3")
    settings = {"chunks": node["chunks"], "shards": node["shards"], "fillvalue": fill_value(node)}
    array = root.create_dataset(
        node["node"], node["shape"], node["data_type"], **settings, **compression(node, version)
    )
    for place, elements in parts(node):
        array[place] = elements
    return array


def create(request: Json) -> Json:
    if request["nodes"][0]["kind"] == "array":
        raise UnsupportedError("an array at the root")
    version = int(request["format"].removeprefix("v"))
    separator = next(node["separator"] for node in request["nodes"] if node["kind"] == "array")
    # z5py takes a new folder for N5 unless its name says otherwise.
    folder = Path(request["store"]).with_suffix(".zarr")
    root = z5py.ZarrFile(folder, "w", separator, version)
    for node in request["nodes"]:
        if node["kind"] == "array":
            created = create_array(root, node, version)
        else:
            created = root.create_group(node["node"]) if node["node"] else root
        if node["attributes"]:
            created.attrs.update(node["attributes"])
    folder.rename(request["store"])
    return {}


if __name__ == "__main__":
    serve("z5py", z5py.__version__, read=read, describe=describe, create=create)
