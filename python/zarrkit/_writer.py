"""Writing an array slice by slice."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from zarrkit import _native
from zarrkit._errors import ArgumentError
from zarrkit._location import Location
from zarrkit._transfer import PIECE_BYTES, Transfer, as_values

_appenders: "weakref.WeakValueDictionary[tuple[Any, ...], Writer]" = weakref.WeakValueDictionary()
"""Those that are open, by their thread and their array."""


def _owner(location: Location) -> tuple[Any, ...]:
    store = location.store if isinstance(location.store, str) else id(location.store)
    return os.getpid(), threading.get_ident(), store, location.node


def check_not_appending(location: Location) -> None:
    """Anything that changes the array's shape would wait for ever."""
    if _owner(location) in _appenders:
        raise ArgumentError(f"this thread has an appender open at {location}: write to that, or close it")


class Writer:
    """Takes an array's slices in order, and encodes and stores each chunk and shard once.

    It comes from `Array.writer` or `Array.appender`. Closing it stores what it has been given, after an exception too.
    """

    def __init__(
        self,
        handle: _native.Node,
        location: Location,
        transfer: Transfer,
        shape: tuple[int, ...],
        axis: int,
        region: list[tuple[int, int]] | None,
        on_stored: Callable[[], None],
    ) -> None:
        self._writer = _native.Writer(handle, axis, region)
        self._transfer, self._axis, self._on_stored = transfer, axis, on_stored
        self._slice, self._end = (*shape[:axis], *shape[axis + 1 :]), None if region is None else shape[axis]
        self._owner = _owner(location)
        if region is None:
            _appenders[self._owner] = self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _own(self) -> _native.Writer:
        if self._owner[0] != os.getpid():
            raise ArgumentError("a writer belongs to the process that opened it")
        return self._writer

    @property
    def position(self) -> int:
        """The index that the next slice will have."""
        return self._own.position()

    def write(self, data: npt.ArrayLike) -> None:
        """Takes one slice, which lacks the axis, or several, which lie along it. `data` is free again at once."""
        axis, dtype = self._axis, self._transfer.dtype
        values = as_values(data, dtype, len(self._slice) + 1)
        if values.shape == self._slice:
            values = np.expand_dims(values, axis)
        if values.ndim != len(self._slice) + 1 or (*values.shape[:axis], *values.shape[axis + 1 :]) != self._slice:
            raise ArgumentError(f"the shape {values.shape} is not that of one or more slices of {self._slice}")
        count = values.shape[axis]
        if self._end is not None and count > (room := self._end - self.position):
            raise ArgumentError(f"there is room for {room} more slices, but {count} were given")
        step = max(1, PIECE_BYTES * count // max(1, values.size * dtype.itemsize))
        for start in range(0, count, step):
            piece = values[(*[slice(None)] * axis, slice(start, start + step))]
            self._own.write(self._transfer.memory(piece), piece.shape)

    def flush(self) -> None:
        """Stores all that it has been given, for readers to see. A shard that is not full will be stored again."""
        self._own.flush()
        self._on_stored()

    def close(self) -> None:
        if self._owner[0] != os.getpid():
            return
        if _appenders.get(self._owner) is self:
            del _appenders[self._owner]
        self._writer.finish()
        self._on_stored()
