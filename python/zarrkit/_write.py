"""A write of zarr-python's, which undoes no other and goes only into the array that was opened."""

from dataclasses import replace

from zarrkit import _stores, _takeover
from zarrkit._adapter import StoreAdapter
from zarrkit._batch import Batch, Item, covers
from zarrkit._call import Call, values_of
from zarrkit._elements import write_from
from zarrkit._errors import Error, InvalidError, UnsupportedError
from zarrkit._layout import Grid
from zarrkit._locks import writing
from zarrkit._opened import Opened


def write(array: Opened, call: Call) -> None:
    batch = array.combine(call)
    with writing(call.items, call.path or "", is_exclusive=not call.own):
        stored = array.layout.check(call, batch)
        if array.is_strict and not (call.own or call.store.read_only or _stores.is_in_memory(call.store)):
            _refuse_partial(array, call, stored)
        try:
            _encode(array, call, batch)
        except NotImplementedError:
            if call.store.supports_deletes:
                raise
            # A chunk that has become empty cannot be deleted from a zip file, so it is stored.
            _encode(array, replace(call, items=[*map(_takeover.kept_if_empty, call.items)]), batch)
        except InvalidError as error:
            # A chunk at the edge is read for what lies past the end, but its damage must not make it unwritable.
            edges = [it for it in call.items if _is_whole(array, it, stored) and not covers(it, it[1].shape)]
            if error.key not in {item[0].path for item in edges}:
                raise
            _takeover.overwrite(array.fallback, replace(call, items=edges))
            _encode(array, call, batch)
        array.layout.check(call, batch)


def _encode(array: Opened, call: Call, batch: Batch | None) -> None:
    with array.unless_unsupported(), array.naming_limit():
        if batch is not None:
            return _encode_batch(array, call, batch)
    _takeover.write(array.fallback, call)


def _encode_batch(array: Opened, call: Call, batch: Batch) -> None:
    adapter = StoreAdapter(call.store, call.loop, call.items[0][1].prototype)
    described = array.describe(call, batch, call.own or adapter)
    values = values_of(call.buffer, batch.shape if call.buffer.shape else ())
    arguments = batch.selection, array.dtype, values, call.items[0][1].config.write_empty_chunks
    if call.own and not call.own.is_remote:
        # In a folder, zarrkit checks under a lock that keeps the array from being replaced until the write ends.
        try:
            return write_from(replace(described, is_checked=True), *arguments)
        except Error as error:
            if not array.layout.is_about_metadata(call, error):
                raise
        # It may only understand the metadata in another way than zarr-python, which has the last word.
        array.layout.check(call, batch)
    write_from(described, *arguments)


def _is_whole(array: Opened, item: Item, stored: Grid | None) -> bool:
    """Whether an item is all of its chunk that is inside the array, as far as that has grown by now."""
    return covers(item, stored.extent(array.keys.cell(item[0].path))) if stored else item[4]


def _refuse_partial(array: Opened, call: Call, stored: Grid | None) -> None:
    for item in call.items:
        if not _is_whole(array, item, stored):
            error = UnsupportedError(
                f"a write to part of {item[0].path!r} could undo another process's, since zarrkit cannot reach "
                f"this {type(call.store).__name__} by itself: write whole chunks or shards, or do without "
                "codec_pipeline.strict"
            )
            error.key = item[0].path
            raise error
