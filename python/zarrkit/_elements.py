"""Moving elements between zarrkit and NumPy's arrays, without a copy where their layouts agree."""

from typing import Any, TypeAlias

import numpy as np

from zarrkit import _native
from zarrkit._types import Values

Axes: TypeAlias = list[range | Values]
Selection: TypeAlias = Axes | tuple[Axes, ...] | Values
"""The indices along each axis, a batch of such, or a row of coordinates for each point. Arrays are of `uint64`."""


def _native_order(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.kind in "OT" or dtype.isbuiltin else dtype.newbyteorder("=")


def _memory(values: Values) -> tuple[Values, bool]:
    """An array that is contiguous in either order as the extension takes it, and whether that order is F."""
    flat = values.ravel(order="A")
    return flat if flat.dtype.kind in "OT" else flat.view(np.uint8), not values.flags.c_contiguous


def read_into(array: object, selection: Selection, dtype: np.dtype[Any], out: Values) -> None:
    """Fills `out`, which has the selection's shape, from an array whose elements are of `dtype`."""
    native = _native_order(dtype)
    is_contiguous = out.flags.forc if isinstance(selection, list) else out.flags.c_contiguous
    if dtype.kind == "O":
        items = _native.read(array, selection)
        out[...] = np.fromiter(items, object, len(items)).reshape(out.shape)
    elif is_contiguous and out.flags.writeable and (out.dtype == native or is_swapped(out.dtype, dtype)):
        _native.read(array, selection, *_memory(out), _swapped_bytes(out.dtype, dtype))
    else:
        values = np.empty(out.shape, native)
        _native.read(array, selection, *_memory(values))
        out[...] = values


def is_repeated(values: Values) -> bool:
    """Whether all of its elements are one and the same in memory."""
    return not any(stride for stride, length in zip(values.strides, values.shape, strict=True) if length > 1)


def is_swapped(given: np.dtype[Any], dtype: np.dtype[Any]) -> bool:
    """Whether `given` is numbers of `dtype`, but in the byte order that is not this machine's."""
    return dtype.kind in "iufcmM" and not given.isnative and given == _native_order(dtype).newbyteorder()


def _swapped_bytes(given: np.dtype[Any], dtype: np.dtype[Any]) -> int | None:
    """The size of each number, if they are to be swapped. zarrkit does that a chunk at a time, on every thread."""
    return dtype.itemsize // (2 if dtype.kind == "c" else 1) if is_swapped(given, dtype) else None


def write_from(
    array: object,
    selection: Selection,
    dtype: np.dtype[Any],
    values: Values,
    keeps_empty: bool,
    byte_mask: list[bool] | None = None,
) -> None:
    """Stores `values`, which have the selection's shape or are a single element, or of each the bytes in the mask."""
    if is_repeated(values):
        values = values[(slice(1),) * values.ndim + (...,)]
    swapped_bytes = _swapped_bytes(values.dtype, dtype)
    dtype = values.dtype if swapped_bytes else _native_order(dtype)
    # NumPy copies strings for a cast to any other instance of their type.
    values = values.astype(
        values.dtype if values.dtype == dtype else dtype, "F" if values.flags.fnc else "C", copy=False
    )
    _native.write(array, selection, *_memory(values), keeps_empty, byte_mask, swapped_bytes)
