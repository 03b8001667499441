"""Keeping this process's writers apart, where one of them goes through a store of zarr-python's."""

import contextlib
import itertools
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from zarr.storage import MemoryStore

from zarrkit._batch import Item
from zarrkit._stores import unwrapped


@dataclass(eq=False)
class _Write:
    items: Sequence[Item]
    path: str
    is_exclusive: bool
    has_ended: threading.Event = field(default_factory=threading.Event)

    @cached_property
    def memory(self) -> int | None:
        store = unwrapped(self.items[0][0].store)
        return id(store._store_dict) if isinstance(store, MemoryStore) and isinstance(store._store_dict, dict) else None

    @cached_property
    def chunks(self) -> set[str]:
        return {item[0].path.removeprefix(self.path).lstrip("/") for item in self.items}

    def may_clash(self, other: "_Write") -> bool:
        """Two stores may have one array by different paths, so only the array's own name tells, if it has one."""
        if not (self.is_exclusive or other.is_exclusive) or self.memory != other.memory:
            return False
        names = {write.path.rpartition("/")[2] for write in (self, other)} - {""}
        return len(names) < 2 and not self.chunks.isdisjoint(other.chunks)


_under_way: list[_Write] = []
"""In the order that they came. Each step on a list is atomic, so it needs no lock that a fork could inherit."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_under_way.clear)


@contextlib.contextmanager
def writing(items: Sequence[Item], path: str, *, is_exclusive: bool) -> Iterator[None]:
    """Waits for earlier writes to the same chunks of the array at `path`, if they or this one are exclusive."""
    write = _Write(items, path, is_exclusive)
    _under_way.append(write)
    try:
        for earlier in itertools.takewhile(lambda other: other is not write, _under_way.copy()):
            if write.may_clash(earlier):
                earlier.has_ended.wait()
        yield
    finally:
        _under_way.remove(write)
        write.has_ended.set()
