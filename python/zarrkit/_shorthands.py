"""zarr-python's short ways to create a node. Without a `store`, it is in one of zarr-python's in memory."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy.typing as npt

from zarrkit._array import Array
from zarrkit._group import Group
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


def group(store: "Where | None" = None, **options: Unpack[GroupOptions]) -> Group:
    """Opens a group to write, and creates it if there is none, or if it is to `overwrite`."""
    return open_group(_or_memory(store), mode="w" if options.pop("overwrite", False) else "a", **options)
