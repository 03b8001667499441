"""A read of zarr-python's, by the best way that its store and codecs allow."""

import contextlib
import math
from functools import partial

from zarr.abc.store import Store
from zarr.core.buffer import NDBuffer
from zarr.storage import LocalStore, MemoryStore

from zarrkit import _native, _stores, _takeover
from zarrkit._adapter import StoreAdapter
from zarrkit._batch import Batch, Item, box_in_one_chunk, combine
from zarrkit._call import Call, values_of
from zarrkit._elements import Selection, read_into
from zarrkit._errors import ArgumentError, ChangedError, Error
from zarrkit._opened import Opened
from zarrkit._shards import SMALL_SHARD_BYTES, read_in_parts
from zarrkit._types import Values


def read_briefly(array: Opened, items: list[Item], out: NDBuffer, drop_axes: tuple[int, ...]) -> bool:
    """Does a small read of a folder on the event loop's own thread, if it can. Any failure is left to `read`."""
    place, elements, chunks = items[0][0], math.prod(out.shape), len(items)
    if not (_stores.is_exactly(place.store, LocalStore) and array.brief_reads.may_block_loop(elements, chunks)):
        return False
    try:
        handle = array.kept_handle(_stores.folder(place.store.root), array.keys.array_path(place.path))
        if handle and (box := box_in_one_chunk(items, array.keys)):
            _read_from(handle, array, box[0], chunks, values_of(out, box[1]))
        elif handle:
            batch = combine(items, array.keys, drop_axes)
            _read_from(handle, array, batch.selection, chunks, values_of(out, batch.shape))
    except Error:
        return False
    return handle is not None


def read(array: Opened, call: Call) -> None:
    batch = array.combine(call)
    if not (batch and call.own and _read_through_handle(array, call, batch)):
        array.layout.read_checked(call, batch, partial(_decode, array, call, batch))


def _read_through_handle(array: Opened, call: Call, batch: Batch) -> bool:
    """A handle may fail though the array has only grown, or its metadata has been stored again as it was.

    So a new one is tried, and after that it is for the `Layout` to say whether the array has changed.
    """
    with array.unless_unsupported(), array.naming_limit():
        for anew in (False, True):
            if not (handle := array.handle(call, batch, anew=anew)):
                break
            with contextlib.suppress(ChangedError, ArgumentError):
                _read_from(handle, array, batch.selection, len(call.items), values_of(call.buffer, batch.shape))
                return True
    return False


def _read_from(handle: _native.Node, array: Opened, selection: Selection, chunks: int, out: Values) -> None:
    array.brief_reads.time(out.size, chunks, partial(read_into, handle, selection, array.dtype, out))


def _decode(array: Opened, call: Call, batch: Batch | None) -> None:
    def ours(store: _native.Store | StoreAdapter) -> None:
        assert batch is not None
        described, out = array.describe(call, batch, store), values_of(call.buffer, batch.shape)
        read_into(described, batch.selection, array.dtype, out)

    def adapted(store: Store, has_ranges: bool = True) -> None:
        ours(StoreAdapter(store, call.loop, call.items[0][1].prototype, has_ranges=has_ranges))

    with array.unless_unsupported(), array.naming_limit():
        if batch is not None:
            if call.own:
                ours(call.own)
            elif not (_has_large_shards(array, call) and read_in_parts(call.store, call.loop, adapted)):
                adapted(call.store, has_ranges=False)
            return
    theirs = partial(_takeover.read, array.fallback, call)
    if not array.shard_depth:
        theirs(call.store)
    elif not (_has_large_shards(array, call) and read_in_parts(call.store, call.loop, theirs)):
        _takeover.read_whole(array.fallback, call)


def _has_large_shards(array: Opened, call: Call) -> bool:
    """Whether to ask zarr-python's store for parts. A shard's index does not vouch for those of shards in it."""
    is_large = math.prod(call.items[0][1].shape) * array.dtype.itemsize > SMALL_SHARD_BYTES
    return array.shard_depth == 1 and is_large and not _stores.is_exactly(call.store, MemoryStore)
