"""A read of zarr-python's, by the best way that its store and codecs allow."""

import math
from functools import partial

from zarr.abc.store import Store
from zarr.storage import MemoryStore

from zarrkit import _native, _stores, _takeover
from zarrkit._adapter import StoreAdapter
from zarrkit._batch import Batch
from zarrkit._call import Call
from zarrkit._elements import read_into
from zarrkit._opened import Opened
from zarrkit._shards import SMALL_SHARD_BYTES, read_in_parts


def read(array: Opened, call: Call) -> None:
    batch = array.combine(call)
    array.layout.read_checked(call, batch, partial(_decode, array, call, batch))


def _decode(array: Opened, call: Call, batch: Batch | None) -> None:
    def ours(store: _native.Store | StoreAdapter) -> None:
        assert batch is not None
        described, out = array.describe(call, batch, store), call.values(batch.shape)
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
