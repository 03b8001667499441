"""The adapter for GDAL, through its multidimensional API."""

import math
import struct
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from descriptions import BLOSC_SHUFFLES, fill_value, lacks, parts
from goldens.elements import Json
from numpy_adapter import UnsupportedError, box, require, serve, values
from osgeo import gdal, gdal_array


def open_node(request: Json) -> Any:
    require(request, "v2", "v3")
    store = request["store"]
    path = f"/vsizip/{store}" if store.endswith(".zip") else store
    root = gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER, allowed_drivers=["Zarr"]).GetRootGroup()
    if request["kind"] == "group":
        return root.OpenGroupFromFullname(f"/{request['node']}") if request["node"] else root
    # An array at the root is the only one, and has the store's name.
    name = request["node"] or next(iter(root.GetMDArrayNames()), Path(store).stem)
    return root.OpenMDArrayFromFullname(f"/{name}")


def text(item: str | bytes | None, request: Json) -> bytes:
    """GDAL has one type for all text, so only the hints say how the store held it."""
    data = item.encode() if isinstance(item, str) else item or b""
    if request["element_size"] is None:
        return struct.pack("<I", len(data)) + data
    if request["data_type"]["name"] == "fixed_length_utf32":
        data = data.decode(errors="replace").encode("utf-32-le")
    return data.ljust(request["element_size"], b"\0")


def read(request: Json) -> Json:
    node = open_node(request)
    if request["kind"] == "group":
        return {}
    start, stop, shape = box(request.get("selection"), [axis.GetSize() for axis in node.GetDimensions()])
    count = [last - first for first, last in zip(start, stop, strict=True)]
    if math.prod(count) == 0:
        return {"shape": shape, "hex": ""}
    if node.GetDataType().GetClass() == gdal.GEDTC_STRING:
        return {"shape": shape, "hex": b"".join(text(item, request) for item in node.Read(start, count)).hex()}
    result = node.ReadAsArray(start, count)
    return values(result.reshape(shape), result.dtype)


def describe(request: Json) -> Json:
    node = open_node(request)
    return {"children": node.GetGroupNames() + node.GetMDArrayNames()} if request["kind"] == "group" else {}


def options(node: Json) -> list[str]:
    chosen = {"CHUNK_MEMORY_LAYOUT": node["order"], "DIM_SEPARATOR": node["separator"]}
    if node["shape"]:
        chosen["BLOCKSIZE"] = ",".join(map(str, node["shards"] or node["chunks"]))
    if node["shards"]:
        chosen["SHARD_CHUNK_SHAPE"] = ",".join(map(str, node["chunks"]))
    match node["compressor"]:
        case {"name": "blosc", "cname": cname, "level": level, "shuffle": shuffle}:
            shuffle = ["NONE", "BYTE", "BIT"][BLOSC_SHUFFLES[shuffle]]
            chosen |= {"COMPRESS": "BLOSC", "BLOSC_CNAME": cname, "BLOSC_CLEVEL": level, "BLOSC_SHUFFLE": shuffle}
        case {"name": name, "level": level}:
            chosen |= {"COMPRESS": name.upper(), f"{name.upper()}_LEVEL": level}
    return [f"{name}={value}" for name, value in chosen.items()]


def create_array(group: Any, name: str, node: Json) -> Any:
    lacks(node, "checksum", "endian")
    if node["data_type"] in ("bool", "string"):
        raise UnsupportedError(node["data_type"])
    names = node["dimension_names"] or [f"{name}_{axis}" for axis in range(len(node["shape"]))]
    axes = [group.CreateDimension(axis, None, None, size) for axis, size in zip(names, node["shape"], strict=True)]
    code = gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(node["data_type"]))
    array = group.CreateMDArray(name, axes, gdal.ExtendedDataType.Create(code), options(node))
    array.SetNoDataValueRaw(np.array(fill_value(node), node["data_type"]).tobytes())
    for place, elements in parts(node):
        array.Write(elements.tobytes(), [axis.start for axis in place], list(elements.shape))
    return array


def set_attributes(node: Any, attributes: Json) -> None:
    types = {str: gdal.ExtendedDataType.CreateString(), int: gdal.ExtendedDataType.Create(gdal.GDT_Int32)}
    for name, value in attributes.items():
        shape, first = ([len(value)], value[0]) if isinstance(value, list) else ([], value)
        data_type = types.get(type(first)) or gdal.ExtendedDataType.Create(gdal.GDT_Float64)
        node.CreateAttribute(name, shape, data_type).Write(value)


def create(request: Json) -> Json:
    if request["nodes"][0]["kind"] == "array":
        raise UnsupportedError("an array at the root")
    driver = gdal.GetDriverByName("Zarr")
    with driver.CreateMultiDimensional(request["store"], options=[f"FORMAT=ZARR_{request['format'].upper()}"]) as store:
        created = {PurePosixPath(): store.GetRootGroup()}
        for node in request["nodes"]:
            path = PurePosixPath(node["node"])
            if node["kind"] == "array":
                created[path] = create_array(created[path.parent], path.name, node)
            elif node["node"]:
                created[path] = created[path.parent].CreateGroup(path.name)
            set_attributes(created[path], node["attributes"])
    return {}


if __name__ == "__main__":
    gdal.UseExceptions()
    serve("GDAL", gdal.__version__, read=read, describe=describe, create=create)
