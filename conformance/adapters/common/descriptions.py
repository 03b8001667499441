"""What the Python adapters share as writers: the arrays of a `create` request, in NumPy's terms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from goldens.elements import Json, Values
from numpy_adapter import UnsupportedError

BLOSC_SHUFFLES = {"noshuffle": 0, "shuffle": 1, "bitshuffle": 2}
PLAIN = {"shards": None, "checksum": False, "order": "C", "endian": "little", "dimension_names": None}


def lacks(node: Json, *settings: str) -> None:
    """Passes if the node asks for nothing in these settings, which the library cannot be given."""
    for name in settings:
        if node.get(name) and node[name] != PLAIN.get(name):
            raise UnsupportedError(f"{name}: {node[name]}")


def element_type(node: Json) -> Any:
    """The type in the store's byte order, or `str`."""
    return str if node["data_type"] == "string" else np.dtype(node["data_type"]).newbyteorder(node["endian"])


def fill_value(node: Json) -> Any:
    value = node["fill_value"]
    if isinstance(value, list):
        return complex(*map(float, value))
    return float(value) if node["data_type"].startswith("float") else value


def numcodecs_compressor(node: Json) -> Json:
    match node["compressor"]:
        case {"name": "blosc", "cname": cname, "level": level, "shuffle": shuffle}:
            return {"id": "blosc", "cname": cname, "clevel": level, "shuffle": BLOSC_SHUFFLES[shuffle]}
        case {"name": name, "level": level}:
            return {"id": name, "level": level}
    return None


def parts(node: Json) -> Iterator[tuple[tuple[slice, ...], Values]]:
    """Each box to write, and its elements."""
    for part in node["parts"]:
        if node["data_type"] == "string":
            elements = np.array(part["values"], object)
        else:
            elements = np.frombuffer(bytes.fromhex(part["hex"]), np.dtype(node["data_type"]).newbyteorder("<")).copy()
        place = tuple(slice(start, start + length) for start, length in zip(part["start"], part["shape"], strict=True))
        yield place, elements.reshape(part["shape"])
