"""A stored group."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import numpy.typing as npt

from zarrkit import _native, _types
from zarrkit._array import Array
from zarrkit._chores.report import Report
from zarrkit._chores.survey import NodeInfo, tree
from zarrkit._errors import AlreadyExistsError, ArgumentError, Error, NotFoundError
from zarrkit._layouts import ArrayOptions, NewNode, NodeOptions, lengths, new_array, new_group, resolve_type
from zarrkit._like import like
from zarrkit._location import Location, locate
from zarrkit._node import Node, Settings
from zarrkit._writer import check_not_appending

SHOWN_CHILDREN = 100


def wrap(location: Location, settings: Settings, handle: _native.Node) -> "Array | Group":
    return (Group if handle.description() is None else Array)._of(location, settings, handle)


def _is_path(path: object) -> bool:
    return isinstance(path, str) and bool(path.strip("/"))


class Group(Node, Mapping[str, "Array | Group"]):
    """A stored group: a mapping from its children's names to them. A key may also be a longer path."""

    # Mapping's own comparison would open every child.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def _child(self, path: str, handle: _native.Node) -> "Array | Group":
        return wrap(locate(self._location, path), self._settings, handle)

    def __getitem__(self, path: str) -> "Array | Group":
        if not _is_path(path):
            raise KeyError(path)
        try:
            return self._child(path, self._handle.child(path))
        except (NotFoundError, ArgumentError) as error:
            raise KeyError(path) from error

    def __contains__(self, path: object) -> bool:
        if not _is_path(path):
            return False
        try:
            self._handle.find(str(path))
        except (NotFoundError, ArgumentError):
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        return iter([name for name, _, _ in self._handle.children(False)])

    def __len__(self) -> int:
        return len(self._handle.children(False))

    def _members(self, *, arrays: bool, skipped: frozenset[str] = frozenset()) -> Iterator[tuple[str, Any]]:
        """From one listing. A child that cannot be opened raises its error, unless it is `skipped`."""
        for name, is_array, handle in self._handle.children(True):
            if is_array == arrays and name not in skipped:
                yield name, self[name] if handle is None else self._child(name, handle)

    def arrays(self) -> Iterator[tuple[str, Array]]:
        return self._members(arrays=True)

    def groups(self) -> Iterator[tuple[str, "Group"]]:
        return self._members(arrays=False)

    def members(self, max_depth: int | None = 0) -> tuple[tuple[str, "Array | Group"], ...]:
        """The path and node of each child, and of those down to `max_depth` further levels. None is all of them."""
        found: list[tuple[str, Array | Group]] = [*self.arrays()]
        for name, group in self.groups():
            below = group.members(None if max_depth is None else max_depth - 1) if max_depth != 0 else ()
            found += [(name, group), *((f"{name}/{path}", node) for path, node in below)]
        return tuple(found)

    def array_keys(self) -> Iterator[str]:
        return (name for name, is_array, _ in self._handle.children(False) if is_array)

    def group_keys(self) -> Iterator[str]:
        return (name for name, is_array, _ in self._handle.children(False) if not is_array)

    def array_values(self) -> Iterator[Array]:
        return (array for _, array in self.arrays())

    def group_values(self) -> Iterator["Group"]:
        return (group for _, group in self.groups())

    def nmembers(self, max_depth: int | None = 0) -> int:
        return len(self) if max_depth == 0 else len(self.members(max_depth))

    def get_array(self, path: str) -> Array:
        if not isinstance(found := self._child(path, self._handle.child(path)), Array):
            raise ArgumentError(f"{found.location} is a group, not an array")
        return found

    def get_group(self, path: str) -> "Group":
        if not isinstance(found := self._child(path, self._handle.child(path)), Group):
            raise ArgumentError(f"{found.location} is an array, not a group")
        return found

    def tree(self, *, level: int | None = None) -> Report[NodeInfo]:
        """`zarrkit.tree`, down to `level` levels below its children."""
        return tree(self, depth=None if level is None else level + 1, threads=self._settings.threads)

    def __repr__(self) -> str:
        return f"<zarrkit.Group at {self._location}>"

    def _repr_html_(self) -> str:
        def summary(name: str, handle: _native.Node | None) -> str:
            child = handle and self._child(name, handle)
            if isinstance(child, Array):
                return f"{child.shape} of {child.dtype}"
            return "cannot be opened" if child is None else "group"

        try:
            children = self._handle.children(True)
        except Error as error:
            return self._table([("children", error)])
        rows = [(name, summary(name, handle)) for name, _, handle in children[:SHOWN_CHILDREN]]
        more = [("…", f"{len(children) - len(rows)} more")] if len(children) > len(rows) else []
        return self._table(rows + more)

    def _create(self, name: str, new: NewNode) -> Any:
        if not _is_path(name):
            raise ArgumentError(f"a child needs a name, not {name!r}")
        check_not_appending(locate(self._location, name), or_below=new.overwrite)
        made = []

        def create(handle: _native.Node) -> _native.Node:
            made.append(_native.create_in(handle, name, new))
            # A group that was opened from consolidated metadata would go on listing its old children.
            return handle.reopened()

        self._edit(create)
        return self._child(name, made[0])

    def create_array(self, name: str, **options: Unpack[ArrayOptions]) -> Array:
        """A new array at the path `name`. The options are those of `zarrkit.create`."""
        self._check_writable()
        new, values = new_array(options, self.zarr_format)
        array: Array = self._create(name, new)
        if values is not None:
            array[...] = values
        return array

    def full(self, name: str, *, shape: int | Sequence[int], fill_value: Any, **options: Any) -> Array:
        return self.create_array(name, shape=shape, fill_value=fill_value, **options)

    def zeros(self, name: str, *, shape: int | Sequence[int], **options: Any) -> Array:
        return self.full(name, shape=shape, fill_value=0, **options)

    def ones(self, name: str, *, shape: int | Sequence[int], **options: Any) -> Array:
        return self.full(name, shape=shape, fill_value=1, **options)

    def empty_like(self, name: str, data: Any, **options: Any) -> Array:
        """As `zarrkit.empty_like`, in this group's format."""
        return self.create_array(name, **like(data, {"zarr_format": self.zarr_format} | options))

    def zeros_like(self, name: str, data: Any, **options: Any) -> Array:
        return self.empty_like(name, data, fill_value=0, **options)

    def ones_like(self, name: str, data: Any, **options: Any) -> Array:
        return self.empty_like(name, data, fill_value=1, **options)

    create = empty = create_array
    full_like = empty_like

    def create_group(self, name: str, **options: Unpack[NodeOptions]) -> "Group":
        group: Group = self._create(name, new_group(options))
        return group

    def _require(self, name: str, create: Callable[[], "Array | Group"]) -> "Array | Group":
        try:
            return self[name] if name in self else create()
        except AlreadyExistsError:
            # Another process may have just created it.
            return self._child(name, self._handle.reopened().child(name))

    def require_group(self, name: str) -> "Group":
        """The group at the path `name`, which is created if there is none."""
        if not isinstance(found := self._require(name, lambda: self.create_group(name)), Group):
            raise AlreadyExistsError(f"{found.location} is an array, not a group")
        return found

    def require_groups(self, *names: str) -> tuple["Group", ...]:
        return tuple(map(self.require_group, names))

    def require_array(self, name: str, *, exact: bool = False, **options: Unpack[ArrayOptions]) -> Array:
        """The array at the path `name`, which is created if there is none.

        One that exists must have the `shape`, and a type that can be safely cast to `dtype`, or if `exact` that type.
        """
        if not isinstance(found := self._require(name, lambda: self.create_array(name, **options)), Array):
            raise AlreadyExistsError(f"{found.location} is a group, not an array")
        if (shape := options.get("shape")) is not None and found.shape != lengths("shape", shape):
            raise TypeError(f"{found.location} has the shape {found.shape}, not {shape}")
        if (given := options.get("dtype")) is not None:
            dtype = _types.numpy_type(resolve_type(given)[1])
            if not np.can_cast(found.dtype, dtype, "no" if exact else "safe"):
                raise TypeError(f"{found.location} has the type {found.dtype}, not {dtype}")
        return found

    def __setitem__(self, name: str, data: npt.ArrayLike) -> None:
        """Stores `data` as a new array, in place of whatever has that name."""
        self.create_array(name, data=data, overwrite=True)

    def __delitem__(self, path: str) -> None:
        """Deletes a node, with its chunks and all below it."""
        if not _is_path(path):
            raise KeyError(path)
        check_not_appending(locate(self._location, path), or_below=True)

        def remove(handle: _native.Node) -> _native.Node:
            try:
                handle.remove(path)
            except NotFoundError as error:
                raise KeyError(path) from error
            return handle.reopened()

        self._edit(remove)
