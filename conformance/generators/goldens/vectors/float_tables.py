"""How ml_dtypes decodes and rounds the floats of up to 16 bits. The README of the vectors explains the runs."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ..elements import Json, numpy_type
from .model import Table, gives
from .numbers import FLOATS, defined_by

QUIET_NAN = 0x7FF8 << 48


def decode_all(dtype: np.dtype[Any]) -> NDArray[np.float64]:
    """Return the value of every bit pattern."""
    patterns = np.arange(2 ** ml_dtypes.finfo(dtype).bits).astype(f"u{dtype.itemsize}")
    return patterns.view(dtype).astype(np.float64)


def value_runs(values: NDArray[np.float64]) -> list[Json]:
    """Return the values' bits as arithmetic progressions."""
    runs: list[list[int]] = []
    for bits in np.where(np.isnan(values), QUIET_NAN, values.view(np.uint64)).tolist():
        count, first, step = runs[-1] if runs else (0, 0, 0)
        if count == 1 and bits >= first:
            runs[-1] = [2, first, bits - first]
        elif count > 1 and bits == first + count * step:
            runs[-1][0] += 1
        else:
            runs.append([1, bits, 0])
    return [[count, hex(first), hex(step)] for count, first, step in runs]


def outcomes(dtype: np.dtype[Any], lesser: float, greater: float) -> str:
    """Return where the three probes of one gap are rounded to."""
    middle = np.float32((lesser + greater) / 2)
    outward = np.float32(math.copysign(math.inf, greater))
    probes = np.array([np.nextafter(middle, -outward), middle, np.nextafter(middle, outward)])
    letters = {lesser: "l", greater: "g"}
    rounded = probes.astype(dtype).astype(np.float64).tolist()
    return "".join(letters[value] if math.isfinite(value) else "x" for value in rounded)


def describe(name: str) -> Json:
    """Return the vector for one type."""
    dtype = numpy_type(name)
    values = decode_all(dtype)
    steps = sorted({abs(value) for value in values.tolist() if math.isfinite(value)})
    beyond = None
    if np.isnan(values).any():
        has_mantissa = ml_dtypes.finfo(dtype).nmant > 0
        beyond = 2 * steps[-1] - (steps[-2] if has_mantissa else 0)
        steps.append(beyond)
    signs = (1, -1) if (values < 0).any() else (1,)
    gaps = [
        "".join(outcomes(dtype, sign * lesser, sign * greater) for sign in signs)
        for lesser, greater in itertools.pairwise(steps)
    ]
    pairs = ["".join(gaps[start : start + 2]) for start in range(0, len(gaps), 2)]
    rounding = [[len(list(run)), pair] for pair, run in itertools.groupby(pairs)]
    return gives(defined_by(name), {"data_type": name}, values=value_runs(values), beyond=beyond, rounding=rounding)


def tables() -> Iterator[Table]:
    vectors = (describe(name) for name in FLOATS if numpy_type(name).itemsize <= 2)
    yield Table("data-types/float-tables", "Every value and midpoint of the small floats.", "numpy ml_dtypes", vectors)
