"""What a table says about a case: the arrays to write, and the answer to expect."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .elements import Json, Values, is_object, native_type
from .values import sample, usual_fill

type Format = Literal["v2", "v3", "draft"]
type Files = dict[str, bytes]
type Edit = Callable[[Files], None]
type Cell = tuple[int, ...]
type Box = tuple[slice, ...]

USUAL: Any = object()


@dataclass(frozen=True)
class Array:
    """By default three chunks: a whole one, a missing one, and one that overhangs the edge."""

    dtype: Any = "<i4"
    shape: tuple[int, ...] = (8, 5)
    # The innermost chunks: for each axis one length, or the lengths of a rectilinear grid.
    chunks: tuple[int | tuple[int, ...], ...] = (3, 5)
    shards: tuple[int, ...] | None = None
    fill: Any = USUAL
    values: Callable[[Any, int], Values] = sample
    # The chunks left unwritten, numbered in C order.
    missing: Sequence[int] = (1,)
    # What a lossy codec makes of one chunk.
    lossy: Callable[[Values], Values] | None = None
    unwritable: Sequence[Any] = ()
    # None where JSON cannot hold the attributes, which are then not checked.
    attributes: Mapping[str, Json] | None = field(default_factory=dict)
    dimension_names: Sequence[str | None] | None = None
    separator: str | None = None

    # Version 3.
    codecs: Sequence[Json] | None = None
    key_encoding: str = "default"
    # What the codecs that change values (such as cast_value) make of the only stored chunk.
    stored: Values | None = None

    # Version 2 and the draft.
    compressor: Json = None
    filters: Sequence[Json] | None = None
    order: Literal["C", "F"] = "C"

    @property
    def fill_value(self) -> Any:
        return usual_fill(self.dtype) if self.fill is USUAL else self.fill

    @property
    def grid(self) -> list[Json]:
        """The chunk shape that the metadata states."""
        return [edge if isinstance(edge, int) else list(edge) for edge in self.shards or self.chunks]

    def blank(self, shape: Sequence[int]) -> Values:
        fill = self.fill_value
        if fill is None and not is_object(self.dtype):
            return np.zeros(shape, native_type(self.dtype))
        values = np.empty(shape, native_type(self.dtype))
        values[...] = "" if fill is None else fill
        return values

    def written(self) -> Iterator[tuple[Box, Values]]:
        """Each chunk that a writer is given, clipped to the array, and its values."""
        source = self.values(self.dtype, math.prod(self.shape)).reshape(self.shape)
        for number, (_, box) in enumerate(cells(self.shape, self.chunks)):
            if number not in self.missing:
                clipped = tuple(slice(s.start, min(s.stop, length)) for s, length in zip(box, self.shape, strict=True))
                yield clipped, view(source, clipped)

    def contents(self, through: Callable[[Values], Values] | None = None) -> Values:
        values = self.blank(self.shape)
        for box, chunk in self.written():
            view(values, box)[...] = through(chunk) if through else chunk
        return values


def view(values: Values, box: Box) -> Values:
    """Part of an array, which is still an array when it has no dimensions."""
    return values[box] if box else values


def cells(shape: Sequence[int], chunks: Sequence[int | Sequence[int]]) -> Iterator[tuple[Cell, Box]]:
    """The cells of a grid that touch the array, in C order, with their unclipped extents."""
    axes = []
    for length, edges in zip(shape, chunks, strict=True):
        lengths = [edges] * math.ceil(length / edges) if isinstance(edges, int) else edges
        spans = itertools.pairwise(itertools.accumulate(lengths, initial=0))
        axes.append(list(enumerate(slice(start, stop) for start, stop in spans if start < length)))
    for cell in itertools.product(*axes):
        yield tuple(index for index, _ in cell), tuple(span for _, span in cell)


@dataclass(frozen=True)
class Case:
    format: Format
    # `topic/name`; the writer's prefix is put before the name.
    path: str
    about: str
    # One array at the root, or arrays by path.
    nodes: Array | Mapping[str, Array] = field(default_factory=dict)
    # Each group's attributes, by path.
    groups: Mapping[str, Mapping[str, Json] | None] = field(default_factory=dict)
    consolidated: bool = False
    # Whether the writer's own zip store is used.
    zipped: bool = False
    # Feature tags that only the edits bring in.
    features: Sequence[str] = ()

    # Changes to the writer's files, and a way to pack them into a zip file.
    edits: Sequence[Edit] = ()
    pack: Callable[[Files], bytes] | None = None

    # Clause ids, separated by spaces. A valid case also cites what citations.json gives for its features.
    cites: str = ""
    practice: str | None = None
    limit: str | None = None
    deviates: str | None = None
    refuse: str | None = None
    # The code of the rule that a deviating or a faulty store breaks.
    rule: str | None = None
    node: str = ""
    fault: Literal["metadata", "chunk", "limit", "unsafe"] = "metadata"

    @property
    def arrays(self) -> Mapping[str, Array]:
        return {"": self.nodes} if isinstance(self.nodes, Array) else self.nodes


def codec(name: str, /, **configuration: Json) -> Json:
    """A v3 extension object."""
    return {"name": name, "configuration": configuration} if configuration else {"name": name}


def numcodec(name: str, /, **settings: Json) -> Json:
    """A v2 filter or compressor."""
    return {"id": name, **settings}


LITTLE = codec("bytes", endian="little")
BIG = codec("bytes", endian="big")
CRC32C = codec("crc32c")
GZIP = codec("gzip", level=5)
ZSTD = codec("zstd", level=3, checksum=False)


def blosc(cname: str = "lz4", shuffle: str = "shuffle", typesize: int = 4, clevel: int = 5, blocksize: int = 0) -> Json:
    return codec("blosc", cname=cname, clevel=clevel, shuffle=shuffle, typesize=typesize, blocksize=blocksize)


def transpose(*order: int) -> Json:
    return codec("transpose", order=list(order))


def sharding(
    inner: Sequence[int], codecs: Sequence[Json] = (LITTLE,), index: Sequence[Json] = (LITTLE, CRC32C), at: str = "end"
) -> Json:
    settings = {"chunk_shape": list(inner), "codecs": list(codecs), "index_codecs": list(index), "index_location": at}
    return codec("sharding_indexed", **settings)
