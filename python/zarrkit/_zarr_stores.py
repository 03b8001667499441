"""A store of zarr-python's as the home of a whole hierarchy, to open or to copy."""

import asyncio
import contextlib
import weakref
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from zarr.abc.store import Store
from zarr.core.sync import sync
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ZipStore

from zarrkit import _native, _stores
from zarrkit._adapter import StoreAdapter
from zarrkit._clouds import class_of
from zarrkit._errors import Error, ReadOnlyError
from zarrkit._held_keys import HeldKeys, IcechunkKeys
from zarrkit._location import Location

_addresses: "weakref.WeakKeyDictionary[StoreAdapter, tuple[Store, str]]" = weakref.WeakKeyDictionary()
"""The stores that are in use and have no URL, each with the address that it has been given."""


def is_icechunk(store: Any) -> bool:
    return class_of(_stores.unwrapped(store)) == ("icechunk", "IcechunkStore")


def route(store: Store, node: str, *, writes: bool) -> Location | tuple[StoreAdapter, str]:
    """Where zarrkit reaches the store by itself, or else its adapter and its address."""
    if writes and (store.read_only or not store.supports_writes):
        raise ReadOnlyError(f"the {type(store).__name__} is read-only")

    async def prepare() -> tuple[asyncio.AbstractEventLoop, Location | Path | None]:
        await store._ensure_open()
        return asyncio.get_running_loop(), await _stores.locate(store, node)

    loop, found = sync(prepare())
    if isinstance(found, Path):
        return Location(found)
    if found is not None and _is_usable(found, node, writes=writes):
        return found
    kept = IcechunkKeys(store) if is_icechunk(store) else store if store.supports_deletes else HeldKeys(store)
    adapter = StoreAdapter(kept, loop, has_ranges=True)
    return adapter, _address(_stores.unwrapped(store), adapter)


@contextlib.contextmanager
def keeping_chunks(adapter: Any) -> Iterator[None]:
    """For the adapter of an Icechunk session: a document that is deleted and stored again keeps all below it."""
    keys: IcechunkKeys = adapter._store
    keys.put_off_deletions()
    yield
    sync(keys.finish_deletions())


def _is_usable(location: Location, node: str, *, writes: bool) -> bool:
    # Temporary keys run out. Only a writer needs zarrkit's own way, for its conditional requests.
    if (location.variables.get("AWS_SESSION_TOKEN") and not writes) or not _stores.PLAIN_PATH.fullmatch(node):
        return False
    try:
        _native.Store.remote(replace(location, retries=1)).get("zarr.json")
    except Error:
        return False
    return True


def _address(store: Store, adapter: StoreAdapter) -> str:
    """The same for stores that share their keys, so that their writers take turns, and a copy spares its source."""
    match store:
        case LocalStore():
            return f"file://{store.root.resolve()}"
        case ZipStore() if store.path is not None:
            return f"file://{Path(store.path).resolve()}"
        case FsspecStore():
            # A login or a query may be a secret, and messages name the address.
            url = urlsplit(getattr(store.fs, "sync_fs", store.fs).unstrip_protocol(store.path))
            return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        case MemoryStore():
            return f"memory://{id(store._store_dict)}"
    known = (address for other, address in list(_addresses.values()) if other is store or other == store)
    _addresses[adapter] = store, next(known, f"python://{id(store)}")
    return _addresses[adapter][1]
