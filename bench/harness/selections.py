"""The small reads of training loops and viewers. Every language and every peer gets the same ones."""

import itertools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

type Shape = tuple[int, ...]
type Indices = npt.NDArray[np.int64]
# An index for NumPy: a slice for each axis, a list along the first axis, or a list for each axis, which gives points.
type Selection = tuple[slice, ...] | Indices | tuple[Indices, ...]
# Gives the selection of the call with this number.
type Choice = Callable[[np.random.Generator, Shape, int], Selection]


@dataclass(frozen=True)
class Reads:
    """So many calls to one store, one after another."""

    store: str
    calls: int
    choose: Choice

    def selections(self, shape: Shape) -> list[Selection]:
        random = np.random.default_rng(4)
        return [self.choose(random, shape, number) for number in range(self.calls)]


def box(*sides: int) -> Choice:
    """Anywhere in the array. It spans the axes that have no side."""

    def choose(random: np.random.Generator, shape: Shape, _: int) -> Selection:
        corner = random.integers(np.array(shape[: len(sides)], int) - np.array(sides, int) + 1).tolist()
        cuts = [slice(start, start + side) for start, side in zip(corner, sides, strict=True)]
        return (*cuts, *[slice(None)] * (len(shape) - len(sides)))

    return choose


def in_order(_: np.random.Generator, shape: Shape, number: int) -> Selection:
    return (slice(number, number + 1), *[slice(None)] * (len(shape) - 1))


def points(count: int) -> Choice:
    return lambda random, shape, _: tuple(random.integers(length, size=count) for length in shape)


def batch(count: int) -> Choice:
    return lambda random, shape, _: random.integers(shape[0], size=count)


def runs(count: int, length: int) -> Choice:
    """Where some rows of a compressed sparse matrix lie in its `data` or `indices`."""

    def choose(random: np.random.Generator, shape: Shape, _: int) -> Selection:
        starts = np.sort(random.integers(shape[0] - length, size=count))
        return np.add.outer(starts, np.arange(length)).ravel()

    return choose


LOADER = {
    "crops": Reads("volume", 200, box(32, 32, 32)),
    "planes": Reads("volume", 64, in_order),
    "points": Reads("volume", 3, points(500)),
    "one-image": Reads("images", 500, box(1)),
    "64-images": Reads("images", 30, batch(64)),
    "256-rows": Reads("rows", 10, batch(256)),
    "row-by-row": Reads("rows", 500, in_order),
    "sparse-rows": Reads("sparse", 3, runs(128, 2000)),
    "windows": Reads("zstd", 40, box(16, 16, 16)),
}


def bounds(cuts: Sequence[slice], shape: Shape) -> list[tuple[int, int]]:
    return [cut.indices(length)[:2] for cut, length in zip(cuts, shape, strict=True)]


def spelled_out(selection: Any, shape: Shape) -> tuple[str, list[Any]]:
    """A `box` has each axis's start and stop, `rows` have one list of indices, and `points` their coordinates."""
    if not isinstance(selection, tuple):
        return "rows", [selection.tolist()]
    if isinstance(selection[0], slice):
        return "box", bounds(selection, shape)
    return "points", np.stack(selection, axis=1).tolist()


def as_json(selections: Sequence[Selection], shape: Shape) -> str:
    return json.dumps([spelled_out(selection, shape) for selection in selections])


def touched(selection: Selection, shape: Shape, chunks: Shape) -> set[Shape]:
    """The coordinates of the chunks that have any of these elements."""
    kind, lists = spelled_out(selection, shape)
    if kind == "points":
        return {tuple(cell) for cell in (np.array(lists) // chunks).tolist()}
    ends = lists if kind == "box" else [(0, length) for length in shape]
    axes = [set(range(start // side, (stop - 1) // side + 1)) for (start, stop), side in zip(ends, chunks, strict=True)]
    if kind == "rows":
        axes[0] = {index // chunks[0] for index in lists[0]}
    return set(itertools.product(*axes))
