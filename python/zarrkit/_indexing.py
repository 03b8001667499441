"""NumPy's indexing, on top of reads of boxes and of points.

An index is split in two: the block of elements to read, and an index of the same form that has NumPy
arrange that block. So NumPy itself decides the order of the axes, and what is a scalar.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from zarrkit._elements import Selection
from zarrkit._types import Values

type Reader = Callable[[Selection, tuple[int, ...]], Values]

# Each point's coordinates take several times the memory of an element, so few are spelled out at once.
POINTS_AT_ONCE = 1 << 22
INVALID = "only integers, slices (`:`), ellipsis (`...`), None and integer or boolean arrays are valid indices"


def select(key: Any, shape: tuple[int, ...], read: Reader) -> Any:
    """What `array[key]` is in NumPy."""
    items = [_plain(item) for item in (key if isinstance(key, tuple) else (key,))]
    unnamed = len(shape) - sum(map(_axis_count, items))
    if unnamed < 0:
        raise IndexError(f"too many indices: the array has {len(shape)} dimensions, not {len(shape) - unnamed}")
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")

    axes: list[range | Values] = []
    arrangement: list[Any] = []
    # The place in `arrangement` of each axis that an array indexes.
    places: dict[int, int] = {}
    for item in items:
        axis = len(axes)
        if item is ...:
            axes += map(range, shape[axis : axis + unnamed])
            arrangement.append(item)
        elif isinstance(item, slice):
            axes.append(range(shape[axis])[item])
            arrangement.append(slice(None))
        elif isinstance(item, int):
            _check(item, item, axis, shape[axis])
            axes.append(range(shape[axis])[item:][:1])
            arrangement.append(0)
        elif _axis_count(item) == 0:
            arrangement.append(item)
        else:
            for indices in _arrays(item, axis, shape):
                places[len(axes)] = len(arrangement)
                axes.append(indices)
                arrangement.append(None)
    axes += map(range, shape[len(axes) :])

    arrays = {axis: np.asarray(axes[axis]) for axis in places}
    # A lone False is an array of no indices.
    nothing = [(0,) for item in items if isinstance(item, np.ndarray) and item.ndim == 0 and not item]
    try:
        common = np.broadcast_shapes(*(indices.shape for indices in arrays.values()), *nothing)
    except ValueError:
        shapes = " ".join(str(indices.shape) for indices in arrays.values())
        raise IndexError(f"the arrays of indices cannot be broadcast together: their shapes are {shapes}") from None
    for axis, indices in arrays.items():
        # As in NumPy, indices that are broadcast to nothing are not checked.
        arrays[axis] = _from_start(indices if math.prod(common) else np.zeros(common, int), axis, shape[axis])
    for axis, indices in arrays.items():
        axes[axis], positions = np.unique(indices, return_inverse=True)
        arrangement[places[axis]] = positions.reshape(indices.shape)
    if not arrays or math.prod(len(axes[axis]) for axis in arrays) <= math.prod(common):
        return read(axes, tuple(map(len, axes)))[tuple(arrangement)]

    # Not every combination is wanted. The points go along the first of these axes, and the others have length 1.
    first = min(arrays)
    for axis in arrays:
        arrangement[places[axis]] = np.arange(math.prod(common)).reshape(common) if axis == first else 0
    columns = {axis: np.broadcast_to(indices, common).ravel() for axis, indices in arrays.items()}
    return _read_points(axes, columns, read)[tuple(arrangement)]


def _plain(item: Any) -> Any:
    """None, an ellipsis, a slice, an int, or an array of integers or booleans."""
    if item is None or item is ... or isinstance(item, slice):
        return item
    if hasattr(item, "__index__") and not isinstance(item, bool | np.bool) and not hasattr(item, "__len__"):
        return operator.index(item)
    indices = np.asarray(item)
    if indices.size == 0 and not isinstance(item, np.ndarray):
        return indices.astype(np.intp)
    if indices.dtype.kind not in "biu":
        raise IndexError(INVALID)
    return int(indices) if indices.ndim == 0 and indices.dtype.kind != "b" else indices


def _axis_count(item: Any) -> int:
    if isinstance(item, np.ndarray) and item.dtype.kind == "b":
        return item.ndim
    return 0 if item is None or item is ... else 1


def _check(least: int, greatest: int, axis: int, length: int) -> None:
    for index in (least, greatest):
        if not -length <= index < length:
            raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")


def _arrays(item: Values, axis: int, shape: tuple[int, ...]) -> list[Values]:
    """The indices along each axis that an array covers."""
    if item.dtype.kind == "b":
        if item.shape != (covered := shape[axis : axis + item.ndim]):
            raise IndexError(
                f"the boolean index has the shape {item.shape}, but from axis {axis} the array's is {covered}"
            )
        return list(item.nonzero())
    return [item]


def _from_start(indices: Values, axis: int, length: int) -> Values:
    if indices.size:
        _check(int(indices.min()), int(indices.max()), axis, length)
    # A negative index wraps when it is cast, and back when the length is added.
    counted: Values = indices.astype(np.uint64) + (indices < 0) * np.uint64(length)
    return counted


def _read_points(axes: list[range | Values], columns: dict[int, Values], read: Reader) -> Values:
    """Reads the points in `columns`, each with all of the indices of the other axes."""
    first = min(columns)
    spelled = {axis: np.array(indices, np.uint64) for axis, indices in enumerate(axes) if axis not in columns}
    step = max(1, POINTS_AT_ONCE // max(1, math.prod(map(len, spelled.values()))))
    parts = []
    for start in range(0, max(1, len(columns[first])), step):
        indices = spelled | {axis: column[start : start + step] for axis, column in columns.items()}
        shape = tuple(len(indices[axis]) if axis in spelled or axis == first else 1 for axis in range(len(axes)))
        points = np.empty((*shape, len(axes)), np.uint64)
        for axis, column in indices.items():
            along = axis if axis in spelled else first
            points[..., axis] = column.reshape([len(column) if other == along else 1 for other in range(len(axes))])
        parts.append(read(points.reshape(-1, len(axes)), shape))
    return np.concatenate(parts, axis=first)
