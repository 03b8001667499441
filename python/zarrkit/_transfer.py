"""Reading and assigning what an index selects from an open array."""

import copy
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import neg
from typing import Any, Self

import numpy as np

from zarrkit import _native, _types
from zarrkit._elements import Axes, Selection, is_repeated, is_swapped, read_into, write_from
from zarrkit._errors import ArgumentError
from zarrkit._indexing import Block, Box, Fields
from zarrkit._types import Description, Values

# Values that need a cast or a copy get it in pieces of about this size, or of one shard.
PIECE_BYTES = 64 << 20
NUMBERS = set("biufc")


class Transfer:
    def __init__(
        self, handle: _native.Node, shape: tuple[int, ...], description: Description, *, stores_empty_chunks: bool
    ) -> None:
        self._handle, self._description, self._stores_empty_chunks = handle, description, stores_empty_chunks
        self.shape, self.dtype = shape, _types.numpy_type(description)
        self._has_fixed_size = not self.dtype.hasobject
        self._byte_mask: list[bool] | None = None

    @cached_property
    def edges(self) -> list[list[int]]:
        """Along each axis, where each stored chunk or shard starts, and where the last one ends."""
        edges = [[0] for _ in self.shape]
        for axis, (along, length) in enumerate(zip(edges, self.shape, strict=True)):
            while along[-1] < length:
                along.append(min(self._handle.cell_at(axis, along[-1])[1], length))
        return edges

    def read(self, selected: Box | Block, out: Values | None = None, fields: Fields = None) -> Any:
        if fields is not None:
            return self._into(out, self.read(selected)[_field_key(fields)])
        if isinstance(selected, Block):
            return self._into(out, self._read_block(selected))
        values = self._read(selected.axes, selected.shape, out)
        return values[()] if selected.is_scalar and out is None else values

    def read_boxes(self, boxes: Sequence[Box], out: Values | None) -> Values:
        """They all have one shape."""
        return self._read(tuple(box.axes for box in boxes), (len(boxes), *boxes[0].shape), out)

    def _read_block(self, block: Block) -> Any:
        values = np.empty(block.shape, self.dtype)
        for selection, place in () if block.is_empty else block.parts(as_boxes=True):
            part = values[place]
            if isinstance(selection, tuple):
                part = np.moveaxis(part, min(block.points), 0)
            self._read(selection, part.shape, part)
        return values[block.arrangement]

    def _into(self, out: Values | None, result: Any) -> Any:
        if out is None:
            return result
        checked_out(out, np.shape(result), getattr(result, "dtype", self.dtype))[...] = result
        return out

    def _read(self, selection: Selection, shape: tuple[int, ...], out: Values | None) -> Values:
        if out is None and self._has_fixed_size:
            values = np.empty(shape, self.dtype)
            _native.read(self._handle, selection, values.reshape(-1).view(np.uint8))
            return values
        values = np.empty(shape, self.dtype) if out is None else checked_out(out, shape, self.dtype)
        if not self._has_fixed_size and self.dtype.kind != "T":
            items = _native.read(self._handle, selection)
            objects = (_types.element(self._description, item) for item in items)
            values[...] = np.fromiter(objects, object, len(items)).reshape(shape)
        else:
            read_into(self._handle, selection, self.dtype, values)
        return values if out is None else out

    def assign(self, selected: Box | Block, value: Any, fields: Fields = None) -> None:
        if fields is not None:
            records = np.zeros(() if np.isscalar(value) else _result_shape(selected), self.dtype)
            records[_field_key(fields)] = value
            self._of_fields(fields).assign(selected, records)
        elif isinstance(selected, Block):
            self._assign_block(selected, value)
        else:
            self._assign_box(selected, value)

    def _of_fields(self, fields: str | Sequence[str]) -> Self:
        """One whose writes keep the other fields as they are stored."""
        assert self.dtype.fields
        mask = np.zeros(self.dtype.itemsize, bool)
        for name in [fields] if isinstance(fields, str) else fields:
            dtype, offset = self.dtype.fields[name][:2]
            mask[offset : offset + dtype.itemsize] = True
        masked = copy.copy(self)
        masked._byte_mask = mask.tolist()
        return masked

    def _assign_box(self, box: Box, value: Any) -> None:
        values = _broadcast(value, box, self.dtype).reshape([len(indices) for indices in box.axes])
        needs_no_copy = values.flags.forc and (values.dtype == self.dtype or is_swapped(values.dtype, self.dtype))
        if self.dtype.kind == "O" or is_repeated(values) or needs_no_copy:
            return self._write(box.axes, values)
        whole = [range(length) for length in values.shape]
        for piece in self._pieces(box.axes, whole, max(1, PIECE_BYTES // self.dtype.itemsize)):
            place = tuple(slice(positions.start, positions.stop) for positions in piece)
            self._write([indices[part] for indices, part in zip(box.axes, place, strict=True)], values[place])

    def _assign_block(self, block: Block, value: Any) -> None:
        values = np.empty(block.shape, self.dtype)
        values[block.arrangement] = value
        for selection, place in () if block.is_empty else block.parts(as_boxes=False):
            self._write(selection, np.ascontiguousarray(values[place]))

    def _pieces(self, axes: Axes, positions: list[range], most: int) -> Iterator[list[range]]:
        """Halves the `positions` along `axes` between stored chunks, until each piece has at `most` so many."""
        for axis, (indices, own) in enumerate(zip(axes, positions, strict=True)):
            if math.prod(map(len, positions)) > most and isinstance(indices, range):
                indices = indices[own.start : own.stop]
                start, end = self._handle.cell_at(axis, indices[len(indices) // 2])
                if indices.step > 0:
                    cut = bisect_left(indices, start) or bisect_left(indices, end)
                else:
                    cut = bisect_left(indices, 1 - end, key=neg) or bisect_left(indices, 1 - start, key=neg)
                if cut < len(indices):
                    for half in (own[:cut], own[cut:]):
                        yield from self._pieces(axes, [*positions[:axis], half, *positions[axis + 1 :]], most)
                    return
        yield positions

    def _write(self, selection: Selection, values: Values) -> None:
        if values.size:
            encoded = self._encoded(values)
            write_from(self._handle, selection, self.dtype, encoded, self._stores_empty_chunks, self._byte_mask)

    def _encoded(self, values: Values) -> Values:
        """With the bytes of each object in its place."""
        if self.dtype.kind != "O":
            return values
        items = values.flat[:1] if is_repeated(values) else values.ravel()
        encoded = np.fromiter((_types.element_bytes(self._description, item) for item in items), object, len(items))
        return encoded if len(encoded) == 1 else encoded.reshape(values.shape)

    def memory(self, values: Values) -> Values:
        """The elements in C order, as the extension takes them."""
        cast = np.array(values, self.dtype, order="C", copy=None)
        flat = np.broadcast_to(self._encoded(cast), cast.shape).ravel() if self.dtype.kind == "O" else cast.ravel()
        return flat.view(np.uint8) if self._has_fixed_size else flat


def checked_out(out: Values, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Values:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not a {type(out).__name__}")
    if out.shape != shape:
        raise ArgumentError(f"out has the shape {out.shape}, but the selection has {shape}")
    if not out.flags.writeable:
        raise ArgumentError("out is read-only")
    if out.dtype != dtype and not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"elements of {dtype} cannot be read into an array of {out.dtype}")
    return np.asarray(out)


def _field_key(fields: str | Sequence[str]) -> Any:
    return fields if isinstance(fields, str) else list(fields)


def _result_shape(selected: Box | Block) -> tuple[int, ...]:
    if isinstance(selected, Box):
        return selected.shape
    return tuple(np.broadcast_to(False, selected.shape)[selected.arrangement].shape)


def as_values(data: Any, dtype: np.dtype[Any], rank: int) -> Values:
    """`data` as an array that is sure to survive a cast to `dtype`. Objects are what lies below `rank` axes."""
    if isinstance(data, np.ndarray) and {data.dtype.kind, dtype.kind} <= NUMBERS:
        return np.asarray(data)
    # NumPy copies strings for a cast to any other instance of their type.
    if isinstance(data, np.ndarray) and dtype.kind == "T" and data.dtype == dtype:
        return np.asarray(data)
    values = np.asarray(data, dtype)
    if dtype.kind == "O" and values.ndim > rank:
        nested, values = values.tolist(), np.empty(values.shape[:rank], object)
        values[(...,) if rank else ()] = nested
    return values


def _broadcast(value: Any, box: Box, dtype: np.dtype[Any]) -> Values:
    """What NumPy would assign to the box, though perhaps not yet cast."""
    is_single = box.is_scalar or np.isscalar(value)
    if is_single or dtype.kind == "O":
        values = np.empty(() if is_single else box.shape, dtype)
        values[() if box.is_scalar else ...] = value
    else:
        values = as_values(value, dtype, len(box.shape))
    if values.shape == box.shape:
        return values
    extra = max(0, values.ndim - len(box.shape))
    try:
        return np.broadcast_to(values.squeeze(tuple(range(extra))), box.shape)
    except ValueError:
        raise ArgumentError(f"values of shape {values.shape} cannot be broadcast to the shape {box.shape}") from None
