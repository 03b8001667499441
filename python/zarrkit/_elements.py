"""Moving elements between zarrkit and NumPy's arrays, without a copy where their layouts agree."""

from typing import Any

import numpy as np

from zarrkit import _native
from zarrkit._types import Values, flat_bytes, is_fortran, is_variable

type Selection = list[range | Values] | Values
"""The indices along each axis, or a row of coordinates for each point. Arrays are of `uint64`."""


def _native_order(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if is_variable(dtype) or dtype.isbuiltin else dtype.newbyteorder("=")


def read_into(array: object, selection: Selection, dtype: np.dtype[Any], out: Values) -> None:
    """Fills `out`, which has the selection's shape, from an array whose elements are of `dtype`."""
    if is_variable(dtype):
        items = _native.read(array, selection)
        if out.dtype == dtype and out.flags.c_contiguous:
            out.reshape(-1)[:] = items
        else:
            out[...] = np.fromiter(items, dtype, len(items)).reshape(out.shape)
        return
    native = _native_order(dtype)
    is_swapped = out.dtype != native
    if out.dtype == dtype and out.flags.forc and out.flags.writeable and not (is_swapped and dtype.names):
        _native.read(array, selection, flat_bytes(out), is_fortran(out))
        if is_swapped:
            out.byteswap(inplace=True)
    else:
        values = np.empty(out.shape, native)
        _native.read(array, selection, flat_bytes(values))
        out[...] = values


def write_from(array: object, selection: Selection, dtype: np.dtype[Any], values: Values, keeps_empty: bool) -> None:
    """Stores `values`, which have the selection's shape or are a single element."""
    if not any(values.strides):
        values = values[(slice(1),) * values.ndim + (...,)]
    if is_variable(dtype):
        _native.write(array, selection, values.astype(dtype, copy=False).ravel().tolist(), False, keeps_empty)
    else:
        values = values.astype(_native_order(dtype), order="F" if is_fortran(values) else "C", copy=False)
        _native.write(array, selection, flat_bytes(values), is_fortran(values), keeps_empty)
