"""Erasing what a resize of zarr-python's cuts off inside the chunks that stay.

zarr-python leaves that to the next write of such a chunk. Under zarrkit a write keeps all that lies past the end, since
another handle may have appended it, so the values would come back when the array grows.
"""

import copy
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from zarrkit import _takeover
from zarrkit._adapter import wait
from zarrkit._call import Call
from zarrkit._layout import Grid
from zarrkit._opened import Opened


def erase_cut_off(opened: Opened, call: Call, array: Any, grid: Grid, shape: tuple[int, ...]) -> None:
    """`array` is an `AsyncArray` with this `grid`, which is about to get the new `shape`."""
    writes: list[Call] = []

    async def note(items: Any, value: Any, drop_axes: tuple[int, ...] = ()) -> None:
        writes.append(replace(call, items=list(items), buffer=value, drop_axes=drop_axes))

    planner, metadata = copy.copy(array), array.metadata
    object.__setattr__(planner, "codec_pipeline", SimpleNamespace(write=note))
    fill = metadata.dtype.default_scalar() if metadata.fill_value is None else metadata.fill_value
    kept = grid.whole_chunks(shape)
    for axis, (length, end) in enumerate(zip(shape, kept, strict=True)):
        if length < end:
            region = tuple(slice(length * (other == axis), stop) for other, stop in enumerate(kept))
            wait(call.loop, planner.setitem(region, fill))
    for write in writes:
        if write.items:
            _takeover.write(opened.fallback, write)
