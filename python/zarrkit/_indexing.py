"""NumPy's indexing, on top of selections of boxes and of points.

Most indices are a `Box`, whose elements go straight to their places in the result. Any other is split in two: a `Block`
of elements, and an index of the same form that has NumPy arrange that block. So NumPy itself decides the order of the
axes, what is a scalar, and how values are assigned.
"""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from zarrkit._elements import Axes, Selection
from zarrkit._types import Values

# Each point's coordinates take several times the memory of an element, so few are spelled out at once.
POINTS_AT_ONCE = 1 << 22
# With so many elements at each point, a box for each costs less than their coordinates.
ELEMENTS_WORTH_A_BOX = 1024
INVALID = "only integers, slices (`:`), ellipsis (`...`), None and integer or boolean arrays are valid indices"

Fields: TypeAlias = str | Sequence[str] | None
"""One field of a record, several, or the whole record."""


class Box(NamedTuple):
    """Every combination of the indices along each axis."""

    axes: Axes
    shape: tuple[int, ...]
    """That of the result, which may lack axes of length 1, or have more."""
    is_scalar: bool


class Block(NamedTuple):
    """The elements that an index needs, and how it arranges them."""

    axes: Axes
    points: dict[int, Values]
    """If not every combination is wanted, the points' indices along the axes that arrays index. In the block they go
    along the first of those axes, and the others have length 1."""
    arrangement: tuple[Any, ...]
    is_empty: bool

    @property
    def shape(self) -> tuple[int, ...]:
        lengths = dict.fromkeys(self.points, 1) | {axis: len(self.points[axis]) for axis in list(self.points)[:1]}
        return tuple(lengths.get(axis, len(indices)) for axis, indices in enumerate(self.axes))

    def parts(self, *, as_boxes: bool) -> Iterator[tuple[Selection, tuple[Any, ...]]]:
        """Selections that together fill the block, each with its place there."""
        if not self.points:
            yield self.axes, (...,)
            return
        first = min(self.points)
        others = {axis: indices for axis, indices in enumerate(self.axes) if axis not in self.points}
        each = math.prod(map(len, others.values()))
        step = max(1, POINTS_AT_ONCE // max(1, each))
        for start in range(0, len(self.points[first]), step):
            points = {axis: column[start : start + step] for axis, column in self.points.items()}
            spell = _boxes if as_boxes and each >= ELEMENTS_WORTH_A_BOX else _coordinates
            yield spell(points, others), (*[slice(None)] * first, slice(start, start + step), ...)


def select(key: Any, shape: tuple[int, ...]) -> Box | Block:
    """What `array[key]` selects in NumPy. This is on the path of every small read."""
    try:
        found = _box(key, shape, is_outer=False)
    except IndexError:
        found = None
    return found or _block(key, shape)


def split_fields(key: Any) -> tuple[Any, Fields]:
    """An index without the names of fields, which zarr-python takes anywhere in it, and those names."""
    if isinstance(key, list) and key and all(isinstance(item, str) for item in key):
        return ..., key
    items = key if isinstance(key, tuple) else (key,)
    if not (names := [item for item in items if isinstance(item, str)]):
        return key, None
    return tuple(item for item in items if not isinstance(item, str)) or ..., names[0] if len(names) == 1 else names


def box_of_cells(key: Any, edges: Sequence[Sequence[int]]) -> Box:
    """The elements of the cells that `key` selects from a grid, which has these `edges` along each axis."""
    axes: Axes = []
    for cells, along in zip(outer_box(key, tuple(len(it) - 1 for it in edges)).axes, edges, strict=True):
        if not isinstance(cells, range) or cells.step != 1:
            raise IndexError("an index of blocks has integers, and slices without steps")
        axes.append(range(along[cells.start], along[cells.stop]))
    return Box(axes, tuple(map(len, axes)), False)


def outer_box(key: Any, shape: tuple[int, ...]) -> Box:
    """What `key` selects if each array in it indexes one axis by itself."""
    if (found := _box(key, shape, is_outer=True)) is None:
        raise IndexError("an orthogonal index has integers, slices and arrays of one dimension")
    return found


def _box(key: Any, shape: tuple[int, ...], *, is_outer: bool) -> Box | None:
    items = key if isinstance(key, tuple) else (key,)
    axes: Axes = []
    lengths: list[int] = []
    has_ellipsis = has_integer = is_array_late = False
    arrays = 0
    for item in items:
        axis = len(axes)
        if item is None:
            lengths.append(1)
        elif item is ...:
            if has_ellipsis:
                raise IndexError("an index can only have a single ellipsis ('...')")
            has_ellipsis = True
            unnamed = shape[axis : max(axis, axis + len(shape) + 1 - sum(other is not None for other in items))]
            axes += map(range, unnamed)
            lengths += unnamed
        elif axis == len(shape):
            raise IndexError(f"too many indices: the array has {len(shape)} dimensions")
        elif type(item) is slice:
            axes.append(indices := range(shape[axis])[item])
            lengths.append(len(indices))
        elif type(item) is int or type(item := _plain(item)) is int:
            _check(item, item, axis, shape[axis])
            index, has_integer = item % shape[axis], True
            axes.append(range(index, index + 1))
        elif item.ndim == 1:
            arrays, is_array_late = arrays + 1, bool(lengths)
            axes.append(_from_start(_arrays(item, axis, shape)[0], axis, shape[axis]))
            lengths.append(len(axes[-1]))
        else:
            return None
    # NumPy pairs up arrays, and may move the axis of one that stands beside an integer.
    if not is_outer and (arrays > 1 or (is_array_late and has_integer)):
        return None
    rest = shape[len(axes) :]
    axes += map(range, rest)
    return Box(axes, (*lengths, *rest), not (lengths or rest or has_ellipsis))


def _block(key: Any, shape: tuple[int, ...]) -> Block:
    items = [_plain(item) for item in (key if isinstance(key, tuple) else (key,))]
    unnamed = len(shape) - sum(map(_axis_count, items))
    if unnamed < 0:
        raise IndexError(f"too many indices: the array has {len(shape)} dimensions, not {len(shape) - unnamed}")
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")

    axes: Axes = []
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
    count = math.prod(common)
    for axis, indices in arrays.items():
        # As in NumPy, indices that are broadcast to nothing are not checked.
        arrays[axis] = _from_start(indices if count else np.zeros(common, int), axis, shape[axis])
    for axis, indices in arrays.items():
        axes[axis], positions = np.unique(indices, return_inverse=True)
        arrangement[places[axis]] = positions.reshape(indices.shape)
    lengths = [len(axes[axis]) for axis in arrays]
    if not count or _has_every_combination([arrangement[places[axis]] for axis in arrays], lengths, count):
        return Block(axes, {}, tuple(arrangement), not count)

    for axis in arrays:
        arrangement[places[axis]] = np.arange(count).reshape(common) if axis == min(arrays) else 0
    points = {axis: np.broadcast_to(indices, common).ravel() for axis, indices in arrays.items()}
    return Block(axes, points, tuple(arrangement), False)


def _has_every_combination(positions: list[Values], lengths: list[int], count: int) -> bool:
    if math.prod(lengths) > count:
        return False
    is_selected = np.zeros(lengths, bool)
    is_selected[tuple(positions)] = True
    return bool(is_selected.all())


def _plain(item: Any) -> Any:
    """None, an ellipsis, a slice, an int, or an array of integers or booleans."""
    if item is None or item is ... or isinstance(item, slice):
        return item
    if hasattr(item, "__index__") and not isinstance(item, bool | np.bool) and not hasattr(item, "__len__"):
        return int(operator.index(item))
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
    if least < -length or greatest >= length:
        index = least if least < -length else greatest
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
    # A negative index wraps in the cast, and wraps back when the length is added.
    can_share = indices.dtype == np.int64 and indices.flags.aligned
    counted = indices.view(np.uint64) if can_share else indices.astype(np.uint64)
    if not counted.size or counted.max() < length:
        return np.ascontiguousarray(counted) if counted.ndim else counted
    _check(int(indices.min()), int(indices.max()), axis, length)
    return np.where(indices < 0, counted + np.uint64(length), counted)


def _coordinates(points: dict[int, Values], others: dict[int, range | Values]) -> Values:
    """A row for each element at the `points`, in the order of the block."""
    first, rank = min(points), len(points) + len(others)
    indices = {axis: np.array(it, np.uint64) for axis, it in others.items()} | points
    shape = [len(indices[axis]) if axis in others or axis == first else 1 for axis in range(rank)]
    rows = np.empty((*shape, rank), np.uint64)
    for axis, column in indices.items():
        along = axis if axis in others else first
        rows[..., axis] = column.reshape([len(column) if other == along else 1 for other in range(rank)])
    return rows.reshape(-1, rank)


def _boxes(points: dict[int, Values], others: dict[int, range | Values]) -> tuple[Axes, ...]:
    """A box for each of the `points`."""
    columns = {axis: column.tolist() for axis, column in points.items()}
    axes = range(len(points) + len(others))
    return tuple(
        [others[axis] if axis in others else range(at := columns[axis][n], at + 1) for axis in axes]
        for n in range(len(points[min(points)]))
    )
