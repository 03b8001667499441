"""zarr-python's short ways to create a node. Without a `store`, it is in one of zarr-python's in memory."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy.typing as npt

from zarrkit._array import Array
from zarrkit._group import Group
from zarrkit._like import like
from zarrkit._open import GroupOptions, create, open_group
from zarrkit._reach import Where


def _or_memory(store: "Where | None") -> Where:
    return {} if store is None else store


def array(data: npt.ArrayLike, *, store: "Where | None" = None, **options: Any) -> Array:
    """`create(store, data=data)`."""
    return create(_or_memory(store), data=data, **options)


def full(shape: int | Sequence[int], fill_value: Any, *, store: "Where | None" = None, **options: Any) -> Array:
    """`create(store, shape=shape, fill_value=fill_value)`."""
    return create(_or_memory(store), shape=shape, fill_value=fill_value, **options)


def zeros(shape: int | Sequence[int], *, store: "Where | None" = None, **options: Any) -> Array:
    return full(shape, 0, store=store, **options)


def ones(shape: int | Sequence[int], *, store: "Where | None" = None, **options: Any) -> Array:
    return full(shape, 1, store=store, **options)


def empty(shape: int | Sequence[int], *, store: "Where | None" = None, **options: Any) -> Array:
    """`create(store, shape=shape)`."""
    return create(_or_memory(store), shape=shape, **options)


def empty_like(a: Any, *, store: "Where | None" = None, **options: Any) -> Array:
    """A new array with the shape, type and chunks of `a`, and if that is stored its fill value and compressors."""
    return create(_or_memory(store), **like(a, options))


def full_like(a: Any, **options: Any) -> Array:
    """As `empty_like`, with the option `fill_value`."""
    return empty_like(a, **options)


def zeros_like(a: Any, **options: Any) -> Array:
    return empty_like(a, fill_value=0, **options)


def ones_like(a: Any, **options: Any) -> Array:
    return empty_like(a, fill_value=1, **options)


def group(store: "Where | None" = None, **options: Unpack[GroupOptions]) -> Group:
    """Opens a group to write, and creates it if there is none, or if it is to `overwrite`."""
    return open_group(_or_memory(store), mode="w" if options.pop("overwrite", False) else "a", **options)
