"""Arrays and groups, to read."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from operator import ge
from typing import Any

import numpy as np
import numpy.typing as npt

from zarrkit import _native, _types
from zarrkit._elements import Selection, read_into
from zarrkit._errors import ArgumentError, ChangedError, NotFoundError
from zarrkit._indexing import select
from zarrkit._location import Location, Where, locate
from zarrkit._threads import budget
from zarrkit._types import Values


def open(location: Where, node: str = "", *, threads: int | None = None) -> "Array | Group":
    """Opens the array or group at the path `node` of a store in any format, to read."""
    location = locate(location, node)
    return _wrap(location, threads, _native.Node(location, budget(threads)))


def _wrap(location: Location, threads: int | None, handle: _native.Node) -> "Array | Group":
    found = handle.array()
    node = object.__new__(Group if found is None else Array)
    assert isinstance(node, Array | Group)
    node.__setstate__((location, threads, found and json.loads(found[0])))
    node._opened = (os.getpid(), handle)
    return node


def _continues(now: dict[str, Any], before: dict[str, Any]) -> bool:
    """Whether an array that another process opens again is what its user, such as Dask, has planned for."""
    is_alike = all(now[name] == before[name] for name in ("type", "chunks", "shards"))
    return is_alike and len(now["shape"]) == len(before["shape"]) and all(map(ge, now["shape"], before["shape"]))


class _Node:
    def __init__(self) -> None:
        raise TypeError("arrays and groups come from zarrkit.open")

    def __getstate__(self) -> tuple[Any, ...]:
        return self._location, self._threads

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._location: Location = state[0]
        self._threads: int | None = state[1]
        self._opened: tuple[int, _native.Node] | None = None

    @property
    def _handle(self) -> _native.Node:
        """Each process opens the node for itself, whether it came by a pickle or by a fork."""
        if self._opened is None or self._opened[0] != os.getpid():
            self._opened = (os.getpid(), _native.Node(self._location, budget(self._threads)))
        return self._opened[1]

    @property
    def location(self) -> Location:
        """Where it is, for `validate`, `diff` and `copy`."""
        return self._location

    @property
    def attrs(self) -> dict[str, Any]:
        """A copy of its attributes."""
        return dict(json.loads(self._handle.attributes()))


class Array(_Node):
    """A stored array. Indexing it reads, by NumPy's rules, into native byte order."""

    def __getstate__(self) -> tuple[Any, ...]:
        return *super().__getstate__(), self._expected

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        super().__setstate__(state)
        self._expected: dict[str, Any] | None = state[2] if state[2:] else None
        self._known: tuple[_native.Node, dict[str, Any]] | None = None

    @property
    def _facts(self) -> dict[str, Any]:
        handle = self._handle
        if self._known is None or self._known[0] is not handle:
            if (found := handle.array()) is None:
                raise NotFoundError(f"the array at {self._location} has been replaced by a group")
            facts = json.loads(found[0])
            if self._expected and not _continues(facts, self._expected):
                raise ChangedError(f"the array at {self._location} has shrunk or been replaced since it was opened")
            facts = {name: tuple(it) if isinstance(it, list) else it for name, it in facts.items()}
            self._known = (handle, facts | {"fill": found[1], "dtype": _types.numpy_type(facts["type"])})
        return self._known[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._facts["shape"])

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._facts["dtype"]
        return dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def chunks(self) -> tuple[int, ...] | None:
        """The shape of a chunk, inside its shard if it has one. None if the chunks differ in shape."""
        chunks: tuple[int, ...] | None = self._facts["chunks"]
        return chunks

    @property
    def shards(self) -> tuple[int, ...] | None:
        """The shape of a shard. None if there are none, or they differ in shape."""
        shards: tuple[int, ...] | None = self._facts["shards"]
        return shards

    @property
    def dimension_names(self) -> tuple[str | None, ...] | None:
        names: tuple[str | None, ...] | None = self._facts["dimension_names"]
        return names

    @property
    def fill_value(self) -> Any:
        """What missing chunks hold. None if v2 metadata does not say, and then they read as zeros."""
        fill = self._facts["fill"]
        return None if fill is None else _types.element(self._facts["type"], fill)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of an array with no dimensions")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        step = self.chunks[0] if self.chunks else 1
        return (row for start in range(0, len(self), max(step, 1)) for row in self[start : start + step])

    def __getitem__(self, key: Any) -> Any:
        names = key if isinstance(key, list) else [key]
        if self.dtype.names and names and all(isinstance(name, str) for name in names):
            return self[...][key]
        return select(key, self.shape, self._read)

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Values:
        if copy is False:
            raise ValueError("a stored array cannot be had without a copy")
        return np.asarray(self[...], dtype)

    def __repr__(self) -> str:
        return f"<zarrkit.Array {self.shape} of {self.dtype} at {self._location}>"

    def _read(self, selection: Selection, shape: tuple[int, ...]) -> Values:
        if self.dtype.hasobject and self.dtype.kind != "T":
            items = _native.read(self._handle, selection)
            description = self._facts["type"]
            return np.fromiter((_types.element(description, item) for item in items), object, len(items)).reshape(shape)
        out = np.empty(shape, self.dtype)
        read_into(self._handle, selection, self.dtype, out)
        return out


class Group(_Node, Mapping[str, "Array | Group"]):
    """A stored group: a mapping from its children's names to them. A key may also be a longer path."""

    # Mapping's own comparison would open every child.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, path: str) -> "Array | Group":
        if not isinstance(path, str) or not path.strip("/"):
            raise KeyError(path)
        try:
            return _wrap(locate(self._location, path), self._threads, self._handle.child(path))
        except (NotFoundError, ArgumentError) as error:
            raise KeyError(path) from error

    def __contains__(self, path: object) -> bool:
        if not isinstance(path, str) or not path.strip("/"):
            return False
        try:
            self._handle.find(path)
        except (NotFoundError, ArgumentError):
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self._handle.names())

    def __len__(self) -> int:
        return len(self._handle.names())

    def __repr__(self) -> str:
        return f"<zarrkit.Group at {self._location}>"
