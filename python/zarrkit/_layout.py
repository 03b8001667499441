"""Noticing that an array has been replaced since zarr-python opened it.

The stored metadata is compared as zarr-python understands it. So the check holds for codecs that zarrkit lacks, and two
spellings of one layout raise no alarm.
"""

import bisect
import contextlib
import itertools
import json
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from zarr.core.buffer import cpu
from zarr.core.metadata.io import parse_stored_array

from zarrkit._batch import Batch
from zarrkit._call import Call
from zarrkit._errors import ChangedError, Error
from zarrkit._nested_keys import refuse_nested_keys
from zarrkit._origin import Consolidated, Origin

DOCUMENTS = {2: ".zarray", 3: "zarr.json"}
# With the grid, these say what a chunk's key and bytes mean.
MEMBERS = {
    2: ("dtype", "fill_value", "order", "filters", "compressor", "dimension_separator"),
    3: ("data_type", "fill_value", "codecs", "chunk_key_encoding"),
}
ATTEMPTS = 3
# A read of more looks at the metadata first too, so that an edit since the last call does not have it made twice.
FEW_CHUNKS = 8


def changed(key: str, fault: str) -> ChangedError:
    error = ChangedError(f"{key!r}: {fault} since the array was opened, so open it again")
    error.key = key
    return error


def as_integers(lengths: Any) -> Any:
    """zarr-python has stored the lengths of rectilinear chunks as `4.0` and as `true`."""
    return [*map(as_integers, lengths)] if isinstance(lengths, list) else int(lengths)


class _Axis:
    """The lengths of the chunks along an axis: one for all, or runs of them. A run may have billions."""

    def __init__(self, stored: int | list[int | list[int]]) -> None:
        runs = (
            [[stored, 1 << 64]]
            if isinstance(stored, int)
            else [it if isinstance(it, list) else [it, 1] for it in stored]
        )
        self._lengths = [length for length, _ in runs]
        self._first_cells = [0, *itertools.accumulate(count for _, count in runs)]
        self._starts = [0, *itertools.accumulate(length * count for length, count in runs)]

    def span(self, cell: int) -> range:
        if (run := bisect.bisect_right(self._first_cells, cell) - 1) == len(self._lengths):
            return range(0)
        start = self._starts[run] + (cell - self._first_cells[run]) * self._lengths[run]
        return range(start, start + self._lengths[run])

    def end_of_chunk(self, length: int) -> int:
        """Where the chunk ends that has the last of so many indices."""
        run = min(bisect.bisect_right(self._starts, length), len(self._lengths)) - 1
        return length + (self._starts[run] - length) % max(1, self._lengths[run])

    def has(self, cells: Iterable[tuple[int, int]]) -> bool:
        """Whether each of these cells has this length."""
        return all(len(self.span(cell)) == length for cell, length in cells)

    def agrees_with(self, other: "_Axis") -> bool:
        """A resize may add chunks to either."""
        count = min(self._first_cells[-1], other._first_cells[-1])
        cells = (cell for cell in self._first_cells + other._first_cells if cell < count)
        return all(self.span(cell) == other.span(cell) for cell in cells)


class Grid:
    """The shape and the chunks of an array."""

    def __init__(self, key: str, document: dict[str, Any]) -> None:
        grid = document["chunk_grid"]["configuration"] if document["zarr_format"] == 3 else {}
        self._key, self._shape = key, [*map(operator.index, document["shape"])]
        self.is_regular = "chunk_shapes" not in grid
        axes = grid["chunk_shape" if self.is_regular else "chunk_shapes"] if grid else document["chunks"]
        self._axes = [*map(_Axis, as_integers(axes))]

    def agrees_with(self, other: "Grid") -> bool:
        ranks = {len(self._shape), len(self._axes), len(other._axes)}
        return len(ranks) == 1 and all(map(_Axis.agrees_with, self._axes, other._axes))

    def has_shrunk_from(self, before: "Grid") -> bool:
        return any(map(operator.lt, self._shape, before._shape))

    def whole_chunks(self, shape: Sequence[int]) -> list[int]:
        """The shape of as much of the array as is in the chunks that `shape` reaches."""
        return [*map(min, map(_Axis.end_of_chunk, self._axes, shape), self._shape)]

    def extent(self, cell: Sequence[int]) -> list[int]:
        """The shape of the part of a chunk that is inside the array."""
        spans = map(_Axis.span, self._axes, cell)
        return [min(span.stop, length) - span.start for span, length in zip(spans, self._shape, strict=True)]

    def check(self, batch: Batch) -> None:
        """Fails unless the array still has the elements that the batch wants, in the same chunks."""
        for axis, length, (cell, index) in zip(self._axes, self._shape, batch.farthest(), strict=True):
            if axis.span(cell).start + index >= length:
                raise changed(self._key, f"the shape has shrunk to {tuple(self._shape)}")
        # Two handles that have each resized a rectilinear array may have added chunks of different lengths.
        if not (self.is_regular or all(map(_Axis.has, self._axes, (axis.lengths.items() for axis in batch.axes)))):
            raise changed(self._key, "the chunk grid has changed")


class Layout:
    """What an open array takes its chunks to be."""

    def __init__(self, metadata: Any, origin: Origin) -> None:
        self._metadata, self._format, self._origin = metadata, metadata.zarr_format, origin
        self._consolidated = Consolidated(self._format)
        self._last: tuple[bytes, Grid] | None = None
        self._may_be_nested = self._format == 2 and len(metadata.shape) > 1 and metadata.dimension_separator == "."

    def read_checked(self, call: Call, batch: Batch | None, read: Callable[[], None]) -> None:
        """Checks as the read ends, since the metadata goes first when an array is replaced.

        A replacement that is over by then may look like an edit, so after one the read is made again.
        """
        is_cheap_to_repeat = len(call.items) <= FEW_CHUNKS
        after = self._last[1] if self._last and is_cheap_to_repeat else self.check(call, batch)
        for _ in range(ATTEMPTS):
            before = after
            try:
                read()
            except (ValueError, RuntimeError):
                self.check(call, batch)
                raise
            if (after := self.check(call, batch)) is None or before in (after, None):
                return
        # Appends and edits of attributes may come faster than a long read can be made.
        if before and after and after.has_shrunk_from(before):
            raise changed(call.key(DOCUMENTS[self._format]), "the metadata has changed again and again")

    def is_about_metadata(self, call: Call, error: Error) -> bool:
        return error.key == call.key(DOCUMENTS[self._format])

    def check(self, call: Call, batch: Batch | None) -> Grid | None:
        """Fails if the stored array is laid out in another way. Gives its grid, if it has metadata of its own."""
        if call.path is None:
            return None
        text = call.get(call.key(DOCUMENTS[self._format]))
        grid = None if text is None and self._needs_no_document(call) else self.check_document(call, text)
        if self._may_be_nested:
            is_stated = text is not None and json.loads(text).get("dimension_separator") is not None
            self._may_be_nested = not (is_stated or refuse_nested_keys(call))
        if grid and batch:
            grid.check(batch)
        return grid

    def check_document(self, call: Call, text: bytes | None) -> Grid:
        key, last = call.key(DOCUMENTS[self._format]), self._last
        if text is None:
            raise changed(key, "the metadata has been deleted")
        if last is None or last[0] != text:
            self._last = last = (text, self._compare(key, text))
        return last[1]

    def _needs_no_document(self, call: Call) -> bool:
        """Whether the array may never have had one, and no other node has taken its place."""
        others = {*DOCUMENTS.values(), ".zgroup"} - {DOCUMENTS[self._format]}
        if self._last or self._origin == "store" or any(call.get(call.key(name)) is not None for name in others):
            return False
        return self._origin == "caller" or self._consolidated.has_array(call)

    def _compare(self, key: str, text: bytes) -> Grid:
        own = _plain(self._metadata)
        try:
            stored = json.loads(text)
            # The usual case is plain without zarr-python's parser, which would repeat its warnings.
            if self._difference(key, stored, own):
                stored, own = self._respelled(stored), self._respelled(own)
            difference, grid = self._difference(key, stored, own), Grid(key, stored)
        except Exception as error:
            raise changed(key, "the metadata has been replaced") from error
        if difference:
            raise changed(key, f"{difference} has changed")
        return grid

    def _difference(self, key: str, stored: dict[str, Any], own: dict[str, Any]) -> str | None:
        for name in MEMBERS[self._format]:
            if json.dumps(stored.get(name), sort_keys=True) != json.dumps(own.get(name), sort_keys=True):
                return repr(name)
        with contextlib.suppress(LookupError, TypeError):
            if Grid(key, stored).agrees_with(Grid(key, own)):
                return None
        return "the chunk grid"

    def _respelled(self, document: dict[str, Any]) -> dict[str, Any]:
        """As zarr-python would store it again."""
        grid = document.get("chunk_grid", {})
        if grid.get("name") == "rectilinear":
            # Its parser takes these only under a setting, which may have been lifted since the array was opened.
            first = [len(_Axis(lengths).span(0)) for lengths in as_integers(grid["configuration"]["chunk_shapes"])]
            regular = {"name": "regular", "configuration": {"chunk_shape": first}}
            return self._respelled(document | {"chunk_grid": regular}) | {"chunk_grid": grid}
        text = cpu.Buffer.from_bytes(json.dumps(document).encode())
        return _plain(parse_stored_array({DOCUMENTS[self._format]: text}, self._format))


def _plain(metadata: Any) -> dict[str, Any]:
    return dict(json.loads(json.dumps(metadata.to_dict() | {"attributes": {}})))
