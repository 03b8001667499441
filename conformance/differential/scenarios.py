"""Random writes to an array, and the NumPy array that says what it must hold afterwards."""

import math
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from goldens.elements import Values
from layouts import Layout, layout, trimmed

type Axis = int | range | list[int]


@dataclass(frozen=True)
class Selection:
    """Every combination of the indices along the axes, or else a list of points."""

    axes: tuple[Axis, ...] = ()
    points: list[tuple[int, ...]] | None = None

    def shape(self) -> tuple[int, ...]:
        return (len(self.points),) if self.points else tuple(len(a) for a in self.axes if not isinstance(a, int))

    def numpy(self) -> Any:
        if self.points:
            return tuple(np.transpose(self.points))
        return np.ix_(*(np.array(axis, int, ndmin=1) for axis in self.axes)) or ...


@dataclass(frozen=True)
class Write:
    selection: Selection
    values: Values


@dataclass(frozen=True)
class Resize:
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Scenario:
    layout: Layout
    steps: list[Write | Resize]
    expected: Values
    # Read besides the whole array.
    probe: Selection
    # zarrkit makes this write into what a peer has stored.
    last_write: Write
    expected_last: Values


def axis(rng: Random, length: int, kind: str, may_repeat: bool) -> Axis:
    if length == 0:
        return range(0)
    start = rng.randrange(length)
    stop = rng.randint(start + 1, length)
    match rng.choice(["whole", "box", kind, kind]):
        case "whole":
            return range(length)
        case "steps":
            return range(start // 2, stop, rng.randint(1, 4))[:: rng.choice([1, 1, -1])]
        case "lists":
            count = rng.randint(1, min(length, 5))
            return rng.choices(range(length), k=count) if may_repeat else rng.sample(range(length), count)
        case _:
            return start if rng.random() < 0.15 else range(start, stop)


def selection(rng: Random, shape: tuple[int, ...], may_repeat: bool = False) -> Selection:
    """The peers do not promise which value wins where one write names an element twice."""
    kind = rng.choice(["whole", "box", "box", "steps", "lists", "points"])
    if kind == "points" and shape and all(shape):
        points = [tuple(map(rng.randrange, shape)) for _ in range(rng.randint(1, 6))]
        return Selection(points=points if may_repeat else list(dict.fromkeys(points)))
    return Selection(tuple(range(n) if kind == "whole" else axis(rng, n, kind, may_repeat) for n in shape))


def write(rng: Random, pool: Values, model: Values) -> Write:
    """Makes a write to the model. One in four is of the fill value alone, which empties chunks."""
    selected = selection(rng, model.shape)
    choices = range(1 if rng.random() < 0.25 else len(pool))
    values = pool[np.array(rng.choices(choices, k=math.prod(selected.shape())), int)].reshape(selected.shape())
    model[selected.numpy()] = values.reshape(model[selected.numpy()].shape)
    return Write(selected, values)


def filled(pool: Values, shape: tuple[int, ...]) -> Values:
    return pool[:1].repeat(math.prod(shape)).reshape(shape)


def scenario(seed: int) -> Scenario:
    rng = Random(seed)
    array = layout(rng)
    model = filled(array.pool, array.metadata["shape"])
    steps: list[Write | Resize] = []
    for _ in range(rng.randint(1, 5)):
        if model.ndim and steps and rng.random() < 0.25:
            lengths = [max(0, n + rng.choice([-3, -2, -1, 0, 0, 1, 2, 3])) for n in model.shape]
            shape = tuple(trimmed(rng, lengths, array.innermost_chunk))
            kept = tuple(slice(min(old, new)) for old, new in zip(model.shape, shape, strict=True))
            old, model = model, filled(array.pool, shape)
            model[kept] = old[kept]
            steps.append(Resize(shape))
        else:
            steps.append(write(rng, array.pool, model))
    last = model.copy()
    return Scenario(array, steps, model, selection(rng, model.shape, True), write(rng, array.pool, last), last)
