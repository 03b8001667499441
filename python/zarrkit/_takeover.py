"""zarr-python's own pipeline, for what zarrkit cannot do, with the same care for other writers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from zarr.abc.codec import CodecPipeline
from zarr.abc.store import Store
from zarr.core.buffer import Buffer
from zarr.core.common import concurrent_map
from zarr.core.config import config
from zarr.storage import MemoryStore, StorePath

from zarrkit._adapter import wait
from zarrkit._batch import Item, covers
from zarrkit._call import Call


def kept_if_empty(item: Item) -> Item:
    return item[0], replace(item[1], config=replace(item[1].config, write_empty_chunks=True)), *item[2:]


def _in(store: Store, item: Item) -> Item:
    return StorePath(store, item[0].path), *item[1:]


def read(pipeline: CodecPipeline, call: Call, store: Store) -> None:
    wait(call.loop, pipeline.read([_in(store, item) for item in call.items], call.buffer, call.drop_axes))


def read_whole(pipeline: CodecPipeline, call: Call) -> None:
    """Fetches each shard in one request, so that all of it is of one version."""

    async def read_shard(item: Item) -> None:
        shard = await item[0].get(item[1].prototype)
        memory = MemoryStore({} if shard is None else {item[0].path: shard})
        await pipeline.read([_in(memory, item)], call.buffer, call.drop_axes)

    wait(call.loop, concurrent_map([(item,) for item in call.items], read_shard, config.get("async.concurrency")))


def changed(pipeline: CodecPipeline, call: Call, item: Item, old: bytes | None) -> bytes | None:
    """What the item makes of a chunk's bytes. None is absence."""
    key = item[0].path
    stored: dict[str, Buffer] = {} if old is None else {key: item[1].prototype.buffer.from_bytes(old)}
    # A deletion in a bucket cannot be conditional, and a zip file has none.
    may_delete = call.store.supports_deletes and not (call.own and call.own.is_remote)
    item = kept_if_empty(item) if stored and not may_delete else item
    wait(call.loop, pipeline.write([_in(MemoryStore(stored), item)], call.buffer, call.drop_axes))
    return stored[key].to_bytes() if stored else None


def write(pipeline: CodecPipeline, call: Call) -> None:
    # zarr-python would take a chunk at the edge for whole, though someone may have appended to it.
    items: list[Item] = [(*item[:4], item[4] and covers(item, item[1].shape)) for item in call.items]
    if (own := call.own) is None:
        wait(call.loop, pipeline.write(items, call.buffer, call.drop_axes))
        return

    def write_chunk(item: Item) -> None:
        if item[4] and own.is_remote:
            wait(call.loop, pipeline.write([item], call.buffer, call.drop_axes))
        else:
            own.update(item[0].path, partial(changed, pipeline, call, item))

    with ThreadPoolExecutor(config.get("async.concurrency") or 64) as threads:
        list(threads.map(write_chunk, items))


def overwrite(pipeline: CodecPipeline, call: Call) -> None:
    """Writes each chunk as if there were none."""
    for item in call.items:
        new = changed(pipeline, call, item, None)
        wait(call.loop, item[0].delete() if new is None else item[0].set(item[1].prototype.buffer.from_bytes(new)))
