"""Data types as NumPy holds them and as v3 spells them, and the bytes of their elements.

A type is anything that NumPy accepts, an ml_dtypes name, `complex_<float name>`, or one of `OBJECTS`.
"""

import importlib
import json
import re
import struct
from typing import Any, Literal

import numpy as np

type Json = Any
type Values = np.ndarray[Any, Any]
type Endian = Literal["little", "big"]

# Types whose elements are Python objects, with their v3 names.
OBJECTS = {"string": "string", "bytes": "bytes", "list": None, "json": None}
SMALL_FLOATS = (
    "float4_e2m1fn",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float8_e3m4",
    "float8_e4m3",
    "float8_e4m3b11fnuz",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
)
SMALL_INTEGERS = ("int2", "uint2", "int4", "uint4")
ML_TYPES = (*SMALL_FLOATS, *SMALL_INTEGERS, "bfloat16", "float8_e4m3fn")


def is_object(dtype: Any) -> bool:
    return isinstance(dtype, str) and dtype in OBJECTS


def is_pair(dtype: Any) -> bool:
    """Whether this is a complex type that NumPy lacks, which is held as a struct of two parts."""
    return isinstance(dtype, str) and dtype.startswith("complex_")


def numpy_type(dtype: Any) -> np.dtype[Any]:
    if is_object(dtype):
        return np.dtype(object)
    if is_pair(dtype):
        part = numpy_type(dtype.removeprefix("complex_"))
        return np.dtype([("real", part), ("imag", part)])
    if isinstance(dtype, str) and dtype in ML_TYPES:
        # Imported late: zarr-python 2's environment has no need of it.
        dtype = getattr(importlib.import_module("ml_dtypes"), dtype)
    resolved: np.dtype[Any] = np.dtype(dtype)
    return resolved


def native_type(dtype: Any) -> np.dtype[Any]:
    resolved = numpy_type(dtype)
    return resolved if resolved.isbuiltin else resolved.newbyteorder("=")


def bits(dtype: np.dtype[Any]) -> int:
    """The number of bits that carry a value."""
    if dtype.kind == "b":
        return 1
    narrow = re.fullmatch(r"(?:u?int|float)([246])(?:_.*)?", dtype.name)
    return int(narrow[1]) if narrow else 8 * dtype.itemsize


def v3_type(dtype: Any) -> Json:
    """The v3 spelling of a type, or None if v3 has no such type."""
    if is_object(dtype):
        return OBJECTS[dtype]
    if is_pair(dtype):
        return dtype
    dtype = numpy_type(dtype)
    if dtype.name in ML_TYPES:
        return dtype.name
    if dtype.subdtype:
        return None
    if dtype.names:
        fields = [{"name": name, "data_type": v3_type(dtype[name])} for name in dtype.names]
        whole = all(field["data_type"] for field in fields)
        return {"name": "struct", "configuration": {"fields": fields}} if whole else None
    if dtype.kind in "Mm":
        unit, scale = np.datetime_data(dtype)
        name = "numpy.datetime64" if dtype.kind == "M" else "numpy.timedelta64"
        return {"name": name, "configuration": {"unit": unit, "scale_factor": scale}}
    if dtype.kind in "SU":
        name = "null_terminated_bytes" if dtype.kind == "S" else "fixed_length_utf32"
        return {"name": name, "configuration": {"length_bytes": dtype.itemsize}}
    return f"r{8 * dtype.itemsize}" if dtype.kind == "V" else dtype.name


def byte_rows(values: Values, endian: Endian = "little") -> Values:
    """One row of packed bytes for each fixed-size element of an array in native order."""
    flat = np.ascontiguousarray(values).reshape(-1)
    dtype = flat.dtype
    if dtype.names:
        fields = [byte_rows(flat[name], endian).reshape(flat.size, -1) for name in dtype.names]
        return np.concatenate(fields, axis=1)
    rows = flat.view(np.uint8).reshape(flat.size, dtype.itemsize)
    if bits(dtype) < 8:
        return rows & np.uint8(2 ** bits(dtype) - 1)
    if (endian == "little") == np.little_endian or (dtype.kind in "SV" and dtype.name not in ML_TYPES):
        return rows
    unit = {"U": 4, "c": dtype.itemsize // 2}.get(dtype.kind, dtype.itemsize)
    return rows.reshape(-1, unit)[:, ::-1].reshape(rows.shape)


def element_size(dtype: Any) -> int | None:
    return None if is_object(dtype) else int(byte_rows(np.zeros(1, native_type(dtype))).shape[1])


def payload(item: Any) -> bytes:
    if isinstance(item, bytes):
        return item
    if isinstance(item, np.ndarray):
        return canonical(item)
    text = item if isinstance(item, str) else json.dumps(item, separators=(",", ":"))
    return text.encode()


def canonical(values: Values) -> bytes:
    if values.size == 0:
        return b""
    if values.dtype.kind != "O":
        return byte_rows(values).tobytes()
    return b"".join(struct.pack("<I", len(data)) + data for data in map(payload, values.flat))
