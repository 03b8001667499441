"""Writing an array slice by slice."""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import numpy.typing as npt

from zarrkit import _native, _reach
from zarrkit._errors import ArgumentError, Error
from zarrkit._location import Location
from zarrkit._transfer import PIECE_BYTES, Transfer, as_values

_appenders: "weakref.WeakValueDictionary[int, Writer]" = weakref.WeakValueDictionary()
"""Those that are open, by their `id`."""


def _this_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()


def check_not_appending(location: Location, *, or_below: bool = False) -> None:
    """Anything that changes the shape of an array, replaces it or deletes it would wait for ever."""
    # Unlike its other views, this one bears changes by other threads.
    writers = [reference() for reference in _appenders.valuerefs()]
    if not (held := [writer._address for writer in writers if writer and writer._thread == _this_thread()]):
        return
    own = _reach.address(location)
    if any(other.startswith(own) if or_below else other == own for other in held):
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
        axis: int,
        region: list[tuple[int, int]] | None,
        on_stored: Callable[[], None],
    ) -> None:
        self._writer, shape = _native.Writer(handle, axis, region), transfer.shape
        self._transfer, self._axis, self._on_stored = transfer, axis, on_stored
        self._slice, self._end = (*shape[:axis], *shape[axis + 1 :]), None if region is None else shape[axis]
        self._thread = _this_thread()
        if region is None:
            self._address = _reach.address(location)
            _appenders[id(self)] = self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _own(self) -> _native.Writer:
        if self._thread[0] != os.getpid():
            raise ArgumentError("a writer belongs to the process that opened it")
        return self._writer

    @contextlib.contextmanager
    def _storing(self) -> Iterator[_native.Writer]:
        """A failure to store ends the stream. It is raised once, and not again on leaving the block."""
        writer = self._own
        try:
            yield writer
        except Exception:
            _appenders.pop(id(self), None)
            with contextlib.suppress(Error):
                writer.finish()
            raise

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
            memory = self._transfer.memory(piece)
            with self._storing() as writer:
                writer.write(memory, piece.shape)

    def flush(self) -> None:
        """Stores all that it has been given, for readers to see. A shard that is not full will be stored again."""
        with self._storing() as writer:
            writer.flush()
        self._on_stored()

    def close(self) -> None:
        if self._thread[0] != os.getpid():
            return
        _appenders.pop(id(self), None)
        self._writer.finish()
        self._on_stored()
