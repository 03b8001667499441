"""Erasing what a resize of zarr-python's cuts off inside the chunks that stay.

zarr-python leaves that to the next write of such a chunk. Under zarrkit a write keeps all that lies past the end, since
another handle may have appended it, so the values would come back when the array grows.
"""

import copy
import warnings
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from zarr.core.config import config

from zarrkit import _takeover
from zarrkit._adapter import wait
from zarrkit._batch import Item
from zarrkit._call import Call
from zarrkit._layout import Grid
from zarrkit._locks import writing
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
    with ThreadPoolExecutor(config.get("async.concurrency") or 64) as threads:
        for write in writes:
            list(threads.map(partial(_erase, opened, write), write.items))


def _erase(opened: Opened, call: Call, item: Item) -> None:
    """Leaves alone a chunk that is damaged, or whose other values would change, as zarr-python does."""

    def kept_values(stored: bytes | None) -> Any:
        spec = item[1]
        values = spec.prototype.nd_buffer.create(
            shape=spec.shape, dtype=opened.dtype, fill_value=call.buffer.as_scalar()
        )
        if stored is not None:
            (values,) = wait(call.loop, opened.fallback.decode([(spec.prototype.buffer.from_bytes(stored), spec)]))
        is_kept = np.ones(spec.shape, bool)
        is_kept[item[2]] = False
        kept = values.as_numpy_array()[is_kept]
        return kept.tolist() if kept.dtype.hasobject else kept.astype(opened.dtype).tobytes()

    def change(old: bytes | None) -> bytes | None:
        if old is None:
            return None
        try:
            new = _takeover.changed(opened.fallback, call, (*item[:4], False), old)
            if opened.is_lossless or kept_values(new) == kept_values(old):
                return new
        except (MemoryError, CancelledError):
            raise
        # Only codecs run here, and each has its own class of error for damage.
        except Exception as error:
            if (limit := opened.decompression_limit()) and str(limit) in str(error):
                raise
            warnings.warn(f"{item[0].path!r} is left as it is, since it cannot be rewritten: {error}", stacklevel=1)
        return old

    with writing([item], call.path or "", is_exclusive=not call.own):
        call.update(item[0].path, change)
