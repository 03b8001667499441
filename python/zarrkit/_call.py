"""One read, write or edit that zarr-python asks of the pipeline."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from zarr.abc.store import Store
from zarr.core.buffer import NDBuffer

from zarrkit import _native
from zarrkit._adapter import StoreAdapter
from zarrkit._batch import Item
from zarrkit._errors import UnsupportedError
from zarrkit._types import Values


@dataclass(frozen=True, repr=False)
class Call:
    items: list[Item]
    buffer: NDBuffer
    drop_axes: tuple[int, ...]
    loop: asyncio.AbstractEventLoop
    """Where zarr-python's stores and codecs run. The call itself is on another thread."""
    path: str | None
    """The array's path in the store, unless another package's key encoding hides it."""
    own: _native.Store | None
    """zarrkit's own way to the store, if it has one."""

    @property
    def store(self) -> Store:
        store: Store = self.items[0][0].store
        return store

    def key(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name

    def get(self, key: str) -> bytes | None:
        value = (self.own or StoreAdapter(self.store, self.loop)).get(key)
        return None if value is None else bytes(value)

    def update(self, key: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Stores what `change` makes of a value. None is absence."""
        if self.own:
            return self.own.update(key, change)
        old, store = self.get(key), StoreAdapter(self.store, self.loop)
        if (new := change(old)) == old:
            return None
        return store.delete(key) if new is None else store.set(key, new)


def values_of(buffer: NDBuffer, shape: tuple[int, ...]) -> Values:
    values = buffer.as_ndarray_like()
    if not isinstance(values, np.ndarray | np.generic):
        raise UnsupportedError(f"the elements are in a {type(values).__name__}, not in a NumPy array")
    if values.shape != shape:
        raise UnsupportedError(f"the elements have the shape {values.shape}, but the selection has {shape}")
    return np.asarray(values)
