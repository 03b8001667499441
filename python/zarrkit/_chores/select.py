"""The argument `select`, from Python's indices to the tool's text."""

import operator
from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from zarrkit._errors import ArgumentError

Index: TypeAlias = SupportsIndex | slice | Sequence[int] | npt.NDArray[Any]
Select: TypeAlias = str | Mapping[str, Index] | Index | EllipsisType | tuple[Index | EllipsisType, ...]
"""The tool's text, an index for each of some named dimensions, or a subscript as from `numpy.s_`."""
Selector: TypeAlias = str | tuple[tuple[str, str], ...]


def selector(select: Select | None) -> Selector:
    if select is None or isinstance(select, str):
        return select or ""
    if isinstance(select, Mapping):
        return tuple((name, _text(index)) for name, index in select.items()) or ""
    indices = select if isinstance(select, tuple) else (select,)
    return f"({','.join('...' if index is ... else _text(index) for index in indices)})"


def _text(index: Any) -> str:
    if isinstance(index, range) and index and min(index[0], index[-1]) >= 0:
        index = slice(index.start, None if index.stop < 0 else index.stop, index.step)
    if isinstance(index, slice):
        return ":".join("" if it is None else str(operator.index(it)) for it in (index.start, index.stop, index.step))
    values = np.asarray(index)
    if values.ndim == 1 and values.dtype.kind == "b":
        raise ArgumentError("select takes no mask: pass numpy.flatnonzero(mask)")
    if values.ndim > 1 or (values.size and values.dtype.kind not in "iu"):
        raise ArgumentError(f"an index is an integer, a slice or a list of integers, not {index!r}")
    return str(values.tolist())
