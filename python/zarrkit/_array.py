"""A stored array."""

import itertools
import json
import math
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from zarrkit import _indexing, _native, _reach, _types
from zarrkit._errors import ArgumentError, ChangedError, NotFoundError
from zarrkit._indexing import Block, Box, Fields
from zarrkit._layouts import lengths
from zarrkit._node import Node, open_handle
from zarrkit._transfer import Transfer, as_values, checked_out
from zarrkit._types import Description, Values
from zarrkit._writer import Writer, check_not_appending

# What an index selects from an array, by one of the ways to index.
Select: TypeAlias = Callable[[Any, Transfer], Box | Block]


def _as_numpy(key: Any, transfer: Transfer) -> Box | Block:
    return _indexing.select(key, transfer.shape)


def _orthogonal(key: Any, transfer: Transfer) -> Box:
    return _indexing.outer_box(key, transfer.shape)


def _by_cells(key: Any, transfer: Transfer) -> Box:
    return _indexing.box_of_cells(key, transfer.edges)


@dataclass(frozen=True)
class Layout:
    """An array, as `src/node.rs` describes it."""

    shape: tuple[int, ...]
    type: Description
    chunks: tuple[int, ...] | None
    shards: tuple[int, ...] | None
    dimension_names: tuple[str | None, ...] | None
    fill: bytes | None

    def continues(self, before: "Layout") -> bool:
        """Whether an array that is opened again is what its user, such as Dask, has planned for."""
        is_alike = (self.type, self.chunks, self.shards) == (before.type, before.chunks, before.shards)
        return is_alike and len(self.shape) == len(before.shape) and all(map(operator.ge, self.shape, before.shape))


@dataclass(frozen=True)
class Indexer:
    """Another way to index an array."""

    _get: Callable[[Any], Any]
    _set: Callable[[Any, Any], None]

    def __getitem__(self, key: Any) -> Any:
        return self._get(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._set(key, value)


class Array(Node):
    """A stored array. Indexing it reads, and assigning to an index writes, both by NumPy's rules."""

    def __getstate__(self) -> tuple[Any, ...]:
        return self._location, self._settings, self._known

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        super().__setstate__(state)
        self._known: Layout | None = state[2]

    def _layout_of(self, handle: _native.Node) -> Layout:
        if (found := handle.description()) is None:
            raise NotFoundError(f"the array at {self._location} has been replaced by a group")
        members = {name: tuple(it) if isinstance(it, list) else it for name, it in json.loads(found[0]).items()}
        return Layout(**members, fill=found[1])

    def _checked(self, handle: _native.Node) -> _native.Node:
        if self._known and not self._layout_of(handle).continues(self._known):
            raise ChangedError(f"the array at {self._location} has shrunk or been replaced since it was opened")
        return handle

    def _open_here(self) -> None:
        self._start(self._checked(open_handle(self._location, self._settings)))

    def _adopt(self, handle: _native.Node) -> None:
        layout = self._layout_of(handle)
        can_delete = _reach.can_delete(self._location)
        transfer = Transfer(handle, layout.shape, layout.type, stores_empty_chunks=not can_delete)
        self._opened, self._known, self._pair = handle, layout, (layout, transfer)

    def _current(self) -> tuple[Layout, Transfer]:
        """The two come as a pair, since another thread may be changing the shape."""
        if self._process != os.getpid():
            self._open_here()
        return self._pair

    @property
    def shape(self) -> tuple[int, ...]:
        return self._current()[0].shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._current()[1].dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """What all of it takes in a NumPy array."""
        return self.size * self.dtype.itemsize

    @property
    def chunks(self) -> tuple[int, ...] | None:
        """The shape of a chunk, inside its shard if it has one. None if the chunks differ in shape."""
        return self._current()[0].chunks

    @property
    def shards(self) -> tuple[int, ...] | None:
        """The shape of a shard. None if there are none, or they differ in shape."""
        return self._current()[0].shards

    @property
    def write_chunk_sizes(self) -> tuple[tuple[int, ...], ...]:
        """The lengths of the stored chunks or shards along each axis, as Dask takes them."""
        sizes = (tuple(end - start for start, end in itertools.pairwise(along)) for along in self._current()[1].edges)
        return tuple(along or (0,) for along in sizes)

    @property
    def cdata_shape(self) -> tuple[int, ...]:
        """The number of chunks along each axis, counting those inside shards."""
        layout, transfer = self._current()
        if layout.chunks is None:
            return tuple(len(along) - 1 for along in transfer.edges)
        return tuple(-(-length // max(chunk, 1)) for length, chunk in zip(layout.shape, layout.chunks, strict=True))

    @property
    def nchunks(self) -> int:
        return math.prod(self.cdata_shape)

    @property
    def dimension_names(self) -> tuple[str | None, ...] | None:
        return self._current()[0].dimension_names

    @property
    def fill_value(self) -> Any:
        """What missing chunks hold. None if v2 metadata does not say, and then they read as zeros."""
        layout = self._current()[0]
        return None if layout.fill is None else _types.element(layout.type, layout.fill)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of an array with no dimensions")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        step = self.chunks[0] if self.chunks else 1
        return (row for start in range(0, len(self), max(step, 1)) for row in self[start : start + step])

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Values:
        if copy is False:
            raise ValueError("a stored array cannot be had without a copy")
        return np.asarray(self[...], dtype)

    def __repr__(self) -> str:
        layout = [f"{name} of {it}" for name, it in (("chunks", self.chunks), ("shards", self.shards)) if it]
        in_chunks = "".join(f" in {part}" for part in layout)
        return f"<zarrkit.Array {self.shape} of {self.dtype}{in_chunks} at {self._location}>"

    def _repr_html_(self) -> str:
        names = ("shape", "dtype", "chunks", "shards", "dimension_names", "fill_value", "nbytes", "zarr_format")
        return self._table((name, value) for name in names if (value := getattr(self, name)) is not None)

    def _read(self, select: Select, key: Any, out: Values | None, fields: Fields) -> Any:
        transfer = self._current()[1]
        if fields is None and transfer.dtype.names:
            key, fields = _indexing.split_fields(key)
        return transfer.read(select(key, transfer), out, fields)

    def _assign(self, select: Select, key: Any, value: Any, fields: Fields) -> None:
        self._check_writable()
        transfer = self._current()[1]
        if fields is None and transfer.dtype.names:
            key, fields = _indexing.split_fields(key)
        with _reach.writing(self._location):
            transfer.assign(select(key, transfer), value, fields)

    def read(self, selection: Any = ..., *, out: Values | None = None, fields: Fields = None) -> Any:
        """`array[selection]`, perhaps into `out`. That takes no copy if `out` is contiguous, and of the same type."""
        return self._read(_as_numpy, selection, out, fields)

    __getitem__ = get_basic_selection = get_coordinate_selection = get_mask_selection = read

    def set_basic_selection(self, selection: Any, value: Any, *, fields: Fields = None) -> None:
        """`array[selection] = value`, perhaps to only some `fields` of each record."""
        self._assign(_as_numpy, selection, value, fields)

    __setitem__ = set_coordinate_selection = set_mask_selection = set_basic_selection

    def get_orthogonal_selection(self, selection: Any, *, out: Values | None = None, fields: Fields = None) -> Any:
        """`array.oindex[selection]`, perhaps into `out`."""
        return self._read(_orthogonal, selection, out, fields)

    def set_orthogonal_selection(self, selection: Any, value: Any, *, fields: Fields = None) -> None:
        self._assign(_orthogonal, selection, value, fields)

    def get_block_selection(self, selection: Any, *, out: Values | None = None, fields: Fields = None) -> Any:
        """`array.blocks[selection]`, perhaps into `out`."""
        return self._read(_by_cells, selection, out, fields)

    def set_block_selection(self, selection: Any, value: Any, *, fields: Fields = None) -> None:
        self._assign(_by_cells, selection, value, fields)

    @property
    def blocks(self) -> Indexer:
        """Indexing that counts stored chunks or shards, and gives their elements."""
        return Indexer(self.get_block_selection, self.set_block_selection)

    @property
    def oindex(self) -> Indexer:
        """Indexing in which each list or mask stands for its own axis, so every combination is selected."""
        return Indexer(self.get_orthogonal_selection, self.set_orthogonal_selection)

    @property
    def vindex(self) -> Indexer:
        """Indexing by points: arrays of coordinates that are broadcast together, or a mask. NumPy's own is that."""
        return Indexer(self.read, self.__setitem__)

    def read_batch(self, selections: Iterable[Any], *, out: Values | None = None) -> Values:
        """`np.stack([array[selection] for selection in selections])`, in one call and perhaps into `out`."""
        transfer = self._current()[1]
        if not (batch := [_as_numpy(key, transfer) for key in selections]):
            raise ArgumentError("a batch needs at least one selection")
        boxes = [selected for selected in batch if isinstance(selected, Box)]
        parts = [] if len(boxes) == len(batch) else [np.asarray(transfer.read(it), transfer.dtype) for it in batch]
        if len(shapes := {part.shape for part in parts or boxes}) > 1:
            raise ArgumentError(f"the selections of a batch must have one shape, not {sorted(shapes)}")
        if not parts:
            return transfer.read_boxes(boxes, out)
        if out is not None:
            checked_out(out, (len(batch), *parts[0].shape), transfer.dtype)
        return np.stack(parts, out=out)

    def resize(self, new_shape: SupportsIndex | Sequence[SupportsIndex]) -> None:
        """Elements keep their indices. Those that it gains read as the fill value, and those it loses are erased."""
        shape = lengths("shape", new_shape)
        check_not_appending(self._location)
        self._edit(lambda handle: handle.resize(shape))

    def append(self, data: npt.ArrayLike, axis: int = 0) -> tuple[int, ...]:
        """Adds `data` to the end of the stored array, after what others have appended, and gives the new shape."""
        self._check_writable()
        check_not_appending(self._location)
        (layout, transfer), axis = self._current(), self._axis(axis)
        values = as_values(data, self.dtype, self.ndim)
        other_axes = [(*shape[:axis], *shape[axis + 1 :]) for shape in (values.shape, layout.shape)]
        if values.ndim != self.ndim or other_axes[0] != other_axes[1]:
            raise ArgumentError(f"the shape {values.shape} cannot be appended to {layout.shape} along axis {axis}")
        if values.size:
            memory = transfer.memory(values)
            return self._layout_of(self._edit(lambda handle: handle.append(axis, memory, values.shape))).shape
        self._edit(lambda handle: self._checked(handle.reopened()))
        if values.shape[axis]:
            self.resize([length + values.shape[axis] * (n == axis) for n, length in enumerate(self.shape)])
        return self.shape

    def writer(self, axis: int = 0, start: int = 0) -> Writer:
        """A context manager that takes the array's slices along `axis` in order, from the index `start`."""
        self._check_writable()
        axis = self._axis(axis)
        if not 0 <= start <= self.shape[axis]:
            raise IndexError(f"the start {start} is out of bounds for axis {axis} with size {self.shape[axis]}")
        return self._writer(axis, [(start * (n == axis), length) for n, length in enumerate(self.shape)])

    def appender(self, axis: int = 0) -> Writer:
        """A context manager that appends slices along `axis`. Other appends and resizes wait for it."""
        self._check_writable()
        check_not_appending(self._location)
        return self._writer(self._axis(axis), None)

    def _writer(self, axis: int, region: list[tuple[int, int]] | None) -> Writer:
        def follow() -> None:
            self._edit(lambda handle: self._checked(handle.reopened()))

        return Writer(self._handle, self._location, self._current()[1], axis, region, follow)

    def _axis(self, axis: int) -> int:
        return np.lib.array_utils.normalize_axis_index(axis, self.ndim)
