"""zarrkit's data types and elements, as NumPy holds them."""

import json
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from zarrkit._attributes import to_json

Values: TypeAlias = npt.NDArray[Any]
Description: TypeAlias = Any
"""A data type, as `src/data_type.rs` describes it."""


def numpy_type(description: Description) -> np.dtype[Any]:
    """The type with the same layout as zarrkit's in memory, or for elements of varying length the one to hold them."""
    match description:
        case {"fields": fields}:
            return np.dtype([(name, numpy_type(part), tuple(shape)) for name, part, shape in fields])
        case {"items": _} | "bytes" | "json" | "object":
            return np.dtype(object)
        case "string":
            return np.dtypes.StringDType()
        case str(name) if name.startswith("complex_"):
            part = numpy_type(name.removeprefix("complex_"))
            return np.dtype([("real", part), ("imag", part)])
    try:
        return np.dtype(str(description))
    except TypeError:
        import ml_dtypes

        scalar: type[np.generic] = getattr(ml_dtypes, description)
        return np.dtype(scalar)


def element(description: Description, item: bytes) -> Any:
    """One element, from its bytes."""
    match description:
        case {"items": part}:
            return np.frombuffer(item, numpy_type(part)).copy()
        case "json":
            return json.loads(item) if item else None
        case "string":
            return item.decode()
        case "bytes" | "object":
            return item
    return np.frombuffer(item, numpy_type(description))[0]


def element_bytes(description: Description, item: Any) -> bytes:
    """The bytes of one element, which is converted as NumPy would."""
    match description:
        case {"items": part}:
            if (items := np.asarray(item, numpy_type(part))).ndim != 1:
                raise ValueError(f"each element is a list of {items.dtype}, not something of shape {items.shape}")
            return items.tobytes()
        case "json":
            return to_json(item).encode()
        case "bytes" | "object":
            if not isinstance(item, bytes | bytearray | memoryview):
                raise TypeError(f"each element is a bytes object, not a {type(item).__name__}")
            return bytes(item)
    single = np.empty((), numpy_type(description))
    single[()] = item
    return str(single[()]).encode() if description == "string" else single.tobytes()


def type_of(values: Values, declared: Any = None) -> Any:
    """The type to store `values` as. Objects are what h5py has `declared`, or else what the first one is."""
    if values.dtype.kind != "O" and declared is not str and getattr(declared, "kind", None) != "O":
        return values.dtype
    kind = (getattr(declared, "metadata", None) or {}).get("vlen", type(values.flat[0]) if values.size else str)
    return next((it for it in (str, bytes) if isinstance(kind, type) and issubclass(kind, it)), object)


def spelling(dtype: Any) -> Any:
    """A type as the metadata of either format has it, from anything that NumPy or zarr-python takes for one."""
    if hasattr(dtype, "to_native_dtype"):
        native = dtype.to_native_dtype()
        dtype = (str if "UTF8" in type(dtype).__name__ else bytes) if native.kind == "O" else native
    try:
        dtype = np.dtype(dtype)
    except TypeError:
        # Such as "bfloat16" and "string".
        if isinstance(dtype, str | dict):
            return dtype
        raise
    if dtype.subdtype:
        return [spelling(dtype.base), dtype.shape]
    if dtype.names:
        return [[name, spelling(dtype[name].base), *filter(None, [dtype[name].shape])] for name in dtype.names]
    if dtype.kind == "T" or (dtype.kind in "SU" and not dtype.itemsize):
        return "bytes" if dtype.kind == "S" else "string"
    return dtype.name if dtype.type.__module__.startswith("ml_dtypes") else dtype.str
