"""Array metadata documents, put together from the specifications."""

import base64
from typing import Any

import numpy as np

from .elements import ML_TYPES, Json, Values, is_object, is_pair, numpy_type, v3_type
from .model import LITTLE, Array, codec


def v3_codecs(array: Array) -> list[Json]:
    if array.codecs is not None:
        return list(array.codecs)
    if is_object(array.dtype):
        return [codec("vlen-bytes" if array.dtype == "bytes" else "vlen-utf8")]
    return [codec("bytes") if numpy_type(array.dtype).itemsize == 1 else LITTLE]


def v3_array(array: Array) -> Json:
    regular = all(isinstance(edge, int) for edge in array.grid)
    grid = codec("regular", chunk_shape=array.grid)
    keys = codec(array.key_encoding, separator=array.separator) if array.separator else codec(array.key_encoding)
    document = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": list(array.shape),
        "data_type": v3_type(array.dtype),
        "chunk_grid": grid if regular else codec("rectilinear", kind="inline", chunk_shapes=array.grid),
        "chunk_key_encoding": keys,
        "fill_value": v3_fill(array),
        "codecs": v3_codecs(array),
    }
    if array.attributes:
        document["attributes"] = dict(array.attributes)
    if array.dimension_names is not None:
        document["dimension_names"] = list(array.dimension_names)
    return document


def v2_array(array: Array) -> Json:
    dtype = numpy_type(array.dtype)
    document = {
        "zarr_format": 2,
        "shape": list(array.shape),
        "chunks": array.grid,
        "dtype": dtype.name if dtype.name in ML_TYPES else dtype.descr if dtype.names else dtype.str,
        "compressor": array.compressor,
        "fill_value": v2_fill(array),
        "order": array.order,
        "filters": array.filters,
    }
    if array.separator:
        document["dimension_separator"] = array.separator
    return document


def v3_fill(array: Array) -> Json:
    fill = scalar(array.blank(()))
    return list(fill.values()) if is_pair(array.dtype) else fill


def v2_fill(array: Array) -> Json:
    dtype = numpy_type(array.dtype)
    if array.fill_value is None:
        return None
    if dtype.kind in "SV" and dtype.name not in ML_TYPES:
        return base64.b64encode(stored_bytes(array.blank(()), dtype)).decode()
    return scalar(array.blank(()))


def stored_bytes(values: Values, dtype: np.dtype[Any]) -> bytes:
    """The elements as v2 lays them out. Padding is zero, where NumPy would leave it to chance."""
    stored = np.zeros(values.shape, dtype)
    for name in dtype.names or [...]:
        stored[name] = values[name]
    return stored.tobytes()


def scalar(element: Values) -> Json:
    """One element in the JSON form that v3 gives its type."""
    dtype = element.dtype
    if dtype.names:
        return {name: scalar(element[name]) for name in dtype.names}
    if "float" in dtype.name:
        number = float(element)
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(number), number)
    if "int" in dtype.name:
        return int(element)
    if dtype.kind == "c":
        return [scalar(element.real), scalar(element.imag)]
    if dtype.kind in "Mm":
        return int(element.view(np.int64))
    if dtype.kind == "V":
        return list(element.tobytes())
    item = element.item()
    return base64.b64encode(item).decode() if isinstance(item, bytes) else item
