"""Putting zarr-python's batch of chunks back together as one selection, for zarrkit to schedule.

The batch says where every chunk lies and how large it is, so the array's shape and grid are taken from it. Those in the
metadata may be stale: zarr-python resizes an array without telling its pipeline. Someone may have appended to it too,
but zarrkit keeps whatever lies past the shape that it is given.
"""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from zarrkit._elements import Axes
from zarrkit._errors import UnsupportedError
from zarrkit._types import Values

Item: TypeAlias = tuple[Any, Any, Any, Any, bool]
"""A chunk's place in the store, its specification, its wanted elements, their places in the buffer, and whether all
are wanted."""
Indices: TypeAlias = range | Values

UNSET = np.iinfo(np.uint64).max
IRREGULAR = "the batch of chunks is not one that zarr-python's indexing makes"


@dataclass(frozen=True)
class Keys:
    """How an array spells the keys of its chunks."""

    rank: int
    separator: str
    is_v2: bool

    def cell(self, key: str) -> tuple[int, ...]:
        return tuple(map(int, key.replace(".", "/").rsplit("/", self.rank)[-self.rank :])) if self.rank else ()

    def array_path(self, key: str) -> str:
        """The path of the array that has a chunk at `key`."""
        depth = max(1, self.rank + (not self.is_v2)) if self.separator == "/" else 1
        return "/".join(key.split("/")[:-depth])

    def names(self, cells: Sequence[Sequence[int]]) -> list[str]:
        """The keys, below the array, of every combination of these cells."""
        parts = [[str(cell) for cell in axis] for axis in cells]
        return [self.separator.join(it) or "0" for it in itertools.product(*([] if self.is_v2 else [["c"]]), *parts)]


class _Axis:
    """The cells that a batch touches along one axis. Each one that it skips is taken to be as long as the next."""

    def __init__(self, lengths: dict[int, int]) -> None:
        self.lengths = lengths
        self.starts: dict[int, int] = {}
        self.runs: list[list[int]] = []
        self.length = passed = 0
        for cell, length in sorted(lengths.items()):
            self.runs.append([length, cell + 1 - passed])
            self.length += length * (cell + 1 - passed)
            self.starts[cell], passed = self.length - length, cell + 1


@dataclass(frozen=True)
class Batch:
    axes: list[_Axis]
    selection: Axes | Values
    shape: tuple[int, ...]
    """The shape of the buffer."""

    def farthest(self) -> Iterator[tuple[int, int]]:
        """For each axis, the last cell and the highest index that is wanted in it."""
        for axis, indices in zip(
            self.axes, self.selection if isinstance(self.selection, list) else self.selection.T, strict=True
        ):
            cell = max(axis.starts)
            yield cell, (indices[-1] if isinstance(indices, range) else int(indices.max())) - axis.starts[cell]

    def chunk_grid(self) -> dict[str, Any]:
        if all(len({length for length, _ in axis.runs}) == 1 for axis in self.axes):
            return {"name": "regular", "configuration": {"chunk_shape": [axis.runs[0][0] for axis in self.axes]}}
        edges = [axis.runs for axis in self.axes]
        return {"name": "rectilinear", "configuration": {"kind": "inline", "chunk_shapes": edges}}


def combine(items: Sequence[Item], keys: Keys, drop_axes: tuple[int, ...]) -> Batch:
    prefix = f"{keys.array_path(items[0][0].path)}/".lstrip("/")
    if not all(item[0].path.startswith(prefix) for item in items):
        raise UnsupportedError(IRREGULAR)
    if isinstance(items[0][3], tuple):
        return _combine_box(items, keys, prefix, drop_axes)
    return _combine_points(items, keys)


def box_in_one_chunk(items: Sequence[Item], keys: Keys) -> tuple[Axes, tuple[int, ...]] | None:
    """The selection from a regular grid, and the buffer's shape, for the commonest small read: `combine` in short."""
    place, spec, picks, places, _ = items[0]
    axes: Axes = []
    shape: list[int] = []
    if len(items) > 1 or not isinstance(places, tuple):
        return None
    for cell, length, pick in zip(keys.cell(place.path), spec.shape, picks, strict=True):
        if isinstance(pick, np.ndarray):
            return None
        indices = range(cell * length, (cell + 1) * length)
        if isinstance(pick, slice):
            axes.append(indices[pick])
            shape.append(len(axes[-1]))
        else:
            axes.append(indices[pick : pick + 1])
    return (axes, tuple(shape)) if places == tuple(slice(0, length) for length in shape) else None


def covers(item: Item, extent: Sequence[int]) -> bool:
    """Whether an item wants all of its chunk's elements, given that those inside the array have this shape."""
    picks = [_indices(pick, length) for pick, length in zip(item[2], item[1].shape, strict=True)]
    if not isinstance(item[3], tuple):
        return len(np.unique(np.stack(picks, axis=1), axis=0)) == math.prod(extent)
    counts = [len(pick if isinstance(pick, range) else np.unique(pick)) for pick in picks]
    return counts == list(extent)


def _combine_points(items: Sequence[Item], keys: Keys) -> Batch:
    cells = [keys.cell(item[0].path) for item in items]
    shapes = [item[1].shape for item in items]
    axes = [
        _Axis({cell[axis]: shape[axis] for cell, shape in zip(cells, shapes, strict=True)}) for axis in range(keys.rank)
    ]
    places = [_indices(item[3], 0) for item in items]
    columns = [
        _arrange(
            [_shifted(item[2][number], axis.starts[cell[number]]) for item, cell in zip(items, cells, strict=True)],
            places,
        )
        for number, axis in enumerate(axes)
    ]
    selection = columns if len(columns) == 1 else np.stack([_spelled(column) for column in columns], axis=1)
    return Batch(axes, selection, (len(columns[0]),))


def _combine_box(items: Sequence[Item], keys: Keys, prefix: str, drop_axes: tuple[int, ...]) -> Batch:
    edges = _edges(items, keys)
    cells = [[keys.cell(item[0].path)[axis] for item in edge] for axis, edge in enumerate(edges)]
    picks = [[item[2][axis] for item in edge] for axis, edge in enumerate(edges)]
    kept = [
        axis for axis in range(keys.rank) if axis not in drop_axes and not isinstance(picks[axis][0], int | np.integer)
    ]
    if len(kept) != len(items[0][3]):
        raise UnsupportedError(IRREGULAR)
    places = {axis: [item[3][number] for item in edges[axis]] for number, axis in enumerate(kept)}
    if not (
        [item[0].path[len(prefix) :] for item in items] == keys.names(cells)
        and _are_equal([item[2] for item in items], list(itertools.product(*picks)))
        and _are_equal([item[3] for item in items], list(itertools.product(*places.values())))
    ):
        raise UnsupportedError(IRREGULAR)

    axes, selection = [], []
    for number, edge in enumerate(edges):
        lengths = [item[1].shape[number] for item in edge]
        axis = _Axis(dict(zip(cells[number], lengths, strict=True)))
        pieces = [
            _shifted(_indices(pick, length), axis.starts[cell])
            for pick, length, cell in zip(picks[number], lengths, cells[number], strict=True)
        ]
        order: list[Indices] = [_indices(place, 0) for place in places[number]] if number in places else [range(1)]
        selection.append(_arrange(pieces, order))
        axes.append(axis)

    # The array ends inside a chunk if all of the chunk is wanted, and yet not every element.
    strides = [math.prod(map(len, edges[number + 1 :])) for number in range(keys.rank)]
    for number, (axis, stride) in enumerate(zip(axes, strides, strict=True)):
        count, last = len(edges[number]), cells[number][-1]
        wanted = len(_indices(picks[number][-1], axis.runs[-1][0]))
        if wanted < axis.runs[-1][0] and last == max(cells[number]):
            slab = (items[at : at + stride] for at in range((count - 1) * stride, len(items), count * stride))
            if any(item[4] for item in itertools.chain.from_iterable(slab)):
                axis.length = axis.starts[last] + wanted
    return Batch(axes, selection, tuple(len(selection[axis]) for axis in kept))


def _edges(items: Sequence[Item], keys: Keys) -> list[Sequence[Item]]:
    """For each axis, the items that differ from the first along it alone, given that they are a box in C order."""
    corner = keys.cell(items[0][0].path)
    edges: list[Sequence[Item]] = []
    stride = 1
    for axis in reversed(range(keys.rank)):
        end = stride
        while end < len(items) and keys.cell(items[end][0].path)[:axis] == corner[:axis]:
            end += stride
        edges.insert(0, items[:end:stride])
        stride = end
    return edges


def _are_equal(found: list[tuple[Any, ...]], expected: list[tuple[Any, ...]]) -> bool:
    if not any(isinstance(part, np.ndarray) for part in found[0]):
        try:
            return found == expected
        except ValueError:
            return False
    pairs = zip(itertools.chain.from_iterable(found), itertools.chain.from_iterable(expected), strict=True)
    return all(one is other or np.array_equal(one, other) for one, other in pairs)


def _indices(pick: Any, length: int) -> Indices:
    """What one axis of an index stands for. A `length` of 0 is one that is not known."""
    if isinstance(pick, slice):
        return range(length or pick.stop or 0)[pick]
    if isinstance(pick, np.ndarray):
        return np.flatnonzero(pick) if pick.dtype.kind == "b" else pick.ravel()
    return range(pick, pick + 1)


def _shifted(indices: Indices, start: int) -> Indices:
    if isinstance(indices, range):
        return range(indices.start + start, indices.stop + start, indices.step)
    shifted: Values = np.add(indices, start, dtype=np.uint64, casting="unsafe")
    return shifted


def _spelled(indices: Indices) -> Values:
    return (
        np.arange(indices.start, indices.stop, indices.step, dtype=np.uint64) if isinstance(indices, range) else indices
    )


def _joined(pieces: list[Indices]) -> range | None:
    """The pieces end to end, if they are ranges that make one."""
    ranges = [piece for piece in pieces if isinstance(piece, range)]
    if len(ranges) < len(pieces) or not all(ranges):
        return None
    whole = rest = range(ranges[0][0], ranges[-1][-1] + 1, ranges[0].step)
    for piece in ranges:
        if rest[: len(piece)] != piece:
            return None
        rest = rest[len(piece) :]
    return None if rest else whole


def _arrange(pieces: list[Indices], places: list[Indices]) -> Indices:
    """The indices in `pieces`, in the order of the `places` that they have in the buffer."""
    if list(map(len, pieces)) != list(map(len, places)):
        raise UnsupportedError(IRREGULAR)
    count = sum(map(len, pieces))
    if _joined(places) == range(count) and (whole := _joined(pieces)) is not None:
        return whole
    indices = np.full(count, UNSET, np.uint64)
    with contextlib.suppress(IndexError, ValueError):
        for piece, place in zip(pieces, places, strict=True):
            indices[slice(place.start, place.stop, place.step) if isinstance(place, range) else place] = _spelled(piece)
    if not count or indices.max() == UNSET:
        raise UnsupportedError(IRREGULAR)
    return indices
