"""zarrkit's data types and elements, as NumPy holds them."""

import json
from typing import Any

import numpy as np
import numpy.typing as npt

type Values = npt.NDArray[Any]
type Description = Any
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
