"""zarr-python's `append`, `resize` and edits of attributes, made to the metadata that is stored now.

Each stores all of its handle's metadata, and so would undo what other handles have done since that one was opened. No
pipeline has a say in that, so the methods are wrapped. An array with another pipeline gets them as they were.
"""

import copy
import functools
import json
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from typing import Any, TypeAlias

from zarr import AsyncArray
from zarr.abc.store import Store
from zarr.core.attributes import Attributes
from zarr.core.buffer import Buffer
from zarr.core.chunk_grids import ChunkGrid
from zarr.core.common import concurrent_map, parse_shapelike
from zarr.core.config import config
from zarr.core.sync import sync
from zarr.storage import StorePath, WrapperStore

from zarrkit._adapter import wait
from zarrkit._call import Call
from zarrkit._cut_off import erase_cut_off
from zarrkit._errors import UnsupportedError
from zarrkit._layout import DOCUMENTS, as_integers, changed
from zarrkit._locks import writing
from zarrkit._opened import Opened

Edit: TypeAlias = Callable[[Any], Coroutine[Any, Any, object]]
"""Changes an `AsyncArray`. It is called again if another writer comes between."""
Runner: TypeAlias = Callable[[Any, str, Callable[[Opened, Call], None]], Awaitable[None]]
"""Does work that writes a document of an `AsyncArray`, on another thread."""


class _Holding(WrapperStore[Store]):
    """Holds back the documents that are stored, and the deletions of chunks."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.documents: dict[str, bytes] = {}
        self.deleted: list[tuple[str]] = []

    async def delete(self, key: str) -> None:
        if self.supports_deletes:
            self.deleted.append((key,))
        else:
            await self._store.delete(key)

    async def set(self, key: str, value: Buffer) -> None:
        self.documents[key] = value.to_bytes()

    def __str__(self) -> str:
        return str(self._store)


def _assign(array: Any, **fields: object) -> None:
    """zarr-python's arrays are frozen, and it changes them in this way too."""
    for name, value in fields.items():
        object.__setattr__(array, name, value)


def _as_stored(metadata: Any, name: str, text: bytes | None) -> Any:
    """The handle's metadata, with what others may have changed taken from the document of this name."""
    document = {} if text is None else json.loads(text)
    if name == ".zattrs":
        return replace(metadata, attributes=document)
    members = {"shape": document["shape"]}
    if metadata.zarr_format == 3:
        members |= {"attributes": document.get("attributes"), "dimension_names": document.get("dimension_names")}
        if (grid := document["chunk_grid"])["name"] == "rectilinear":
            grid["configuration"]["chunk_shapes"] = as_integers(grid["configuration"]["chunk_shapes"])
            members["chunk_grid"] = grid
    return replace(metadata, **members)


def _update(call: Call, key: str, change: Callable[[bytes | None], bytes]) -> None:
    try:
        call.update(key, change)
    except UnsupportedError:
        # A store that cannot keep processes apart takes these edits as it does from zarr-python.
        replace(call, own=None).update(key, change)


async def _apply(run: Runner, array: Any, edit: Edit, *, is_of_attributes: bool = False, erases: bool = False) -> None:
    """Makes the edit to a copy of the handle that is up to date, and stores the result unless another came between."""
    is_apart = is_of_attributes and array.metadata.zarr_format == 2
    name = ".zattrs" if is_apart else DOCUMENTS[array.metadata.zarr_format]
    draft = copy.copy(array)

    async def adopt() -> None:
        await array._store_repaired_document()
        if is_of_attributes:
            # In place, since a consolidated group shares them.
            attributes = dict(draft.metadata.attributes)
            array.metadata.attributes.clear()
            array.metadata.attributes.update(attributes)
        else:
            _assign(array, metadata=draft.metadata, _chunk_grid=draft._chunk_grid)

    def work(opened: Opened, call: Call) -> None:
        def change(text: bytes | None) -> bytes:
            grid = None if is_apart else opened.layout.check_document(call, text)
            metadata, held = _as_stored(array.metadata, name, text), _Holding(call.store)
            stored = {"metadata": metadata, "_chunk_grid": ChunkGrid.from_metadata(metadata)}
            _assign(draft, **stored, store_path=StorePath(held, array.path))
            wait(call.loop, edit(draft))
            if erases and grid:
                _assign(before := copy.copy(array), **stored)
                erase_cut_off(opened, call, before, grid, draft.shape)
            # Only now, so that a store which refuses the erasure has lost nothing.
            wait(call.loop, concurrent_map(held.deleted, call.store.delete, config.get("async.concurrency")))
            return held.documents[call.key(name)]

        with writing(call.items, array.path, is_exclusive=True):
            if opened.layout.check(call, None):
                _update(call, call.key(name), change)
            else:
                wait(call.loop, edit(draft))
            wait(call.loop, adopt())

    await run(array, name, work)


def wrap_methods(pipeline: type, run: Runner) -> None:
    """Takes over the edits of each array that has this `pipeline`."""
    theirs: Any = dict(vars(AsyncArray))

    def wraps(owner: type) -> Callable[[Callable[..., Any]], None]:
        def install(ours: Callable[..., Any]) -> None:
            original = getattr(owner, ours.__name__)

            def choose(self: Any) -> Any:
                array = self if owner is AsyncArray else getattr(self._obj, "async_array", None)
                return ours if isinstance(getattr(array, "codec_pipeline", None), pipeline) else original

            async def coroutine(self: Any, *arguments: Any, **options: Any) -> Any:
                return await choose(self)(self, *arguments, **options)

            def function(self: Any, *arguments: Any, **options: Any) -> Any:
                return choose(self)(self, *arguments, **options)

            setattr(owner, ours.__name__, functools.wraps(original)(coroutine if owner is AsyncArray else function))

        return install

    async def edit_attributes(array: Any, new: dict[str, Any], keeps: Callable[[str], bool]) -> None:
        async def edit(draft: Any) -> None:
            kept = {name: value for name, value in draft.metadata.attributes.items() if keeps(name)}
            _assign(draft, metadata=replace(draft.metadata, attributes=kept))
            await theirs["update_attributes"](draft, new)

        await _apply(run, array, edit, is_of_attributes=True)

    @wraps(AsyncArray)
    async def resize(self: Any, new_shape: Any, delete_outside_chunks: bool = True) -> None:
        new_shape = parse_shapelike(new_shape)

        async def edit(draft: Any) -> None:
            lengths = zip(self.shape, new_shape, draft.shape, strict=False)
            if any(max(known, wanted) < stored for known, wanted, stored in lengths):
                key = (self.store_path / DOCUMENTS[self.metadata.zarr_format]).path
                raise changed(key, f"the shape has grown to {draft.shape}")
            await theirs["resize"](draft, new_shape, delete_outside_chunks)

        await _apply(run, self, edit, erases=delete_outside_chunks)

    @wraps(AsyncArray)
    async def append(self: Any, data: Any, axis: int = 0) -> Any:
        # The write is put off until the new shape is stored, which makes that part of the array this call's own.
        shape, write = (), ()

        async def put_off(*arguments: Any) -> None:
            nonlocal write
            write = arguments

        async def edit(draft: Any) -> None:
            nonlocal shape
            _assign(draft, setitem=put_off)
            shape = await theirs["append"](draft, data, axis)

        await _apply(run, self, edit)
        await self.setitem(*write)
        return shape

    @wraps(AsyncArray)
    async def update_attributes(self: Any, new_attributes: dict[str, Any]) -> Any:
        # With nothing new, it is called to store what has been changed in place.
        await edit_attributes(self, dict(new_attributes or self.metadata.attributes), lambda _: True)
        return self

    @wraps(Attributes)
    def __setitem__(self: Any, key: str, value: Any) -> None:
        self._obj.update_attributes({key: value})

    @wraps(Attributes)
    def __delitem__(self: Any, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        sync(edit_attributes(self._obj.async_array, {}, lambda name: name != key))

    @wraps(Attributes)
    def put(self: Any, d: dict[str, Any]) -> None:
        sync(edit_attributes(self._obj.async_array, dict(d), lambda _: False))
