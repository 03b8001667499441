"""The least that a job could take: the bare compressor on bytes already in memory, or a plain copy."""

import json
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numcodecs
import numpy as np
import zarr

from harness.processes import output
from harness.selections import Selection, Shape, spelled_out, touched

ABSENT = 2**64 - 1


class Stream(NamedTuple):
    file: str
    offset: int
    length: int


def streams(store: Path, array: Any) -> dict[Shape, Stream]:
    """Where each innermost chunk is stored, by its coordinates."""
    outer, found = np.array(array.shards or array.chunks), {}
    per_file = outer // array.chunks
    for cell in np.ndindex(*-(-np.array(array.shape) // outer)):
        if not (path := store / array.metadata.encode_chunk_key(cell)).exists():
            continue
        if not array.shards:
            found[cell] = Stream(str(path), 0, path.stat().st_size)
            continue
        index = np.frombuffer(path.read_bytes()[-16 * per_file.prod() - 4 : -4], "<u8").reshape(-1, 2).tolist()
        for inner, (offset, length) in zip(np.ndindex(*per_file), index, strict=True):
            if offset != ABSENT:
                found[tuple((cell * per_file + inner).tolist())] = Stream(str(path), offset, length)
    return found


def compressor(array: Any) -> dict[str, Any] | None:
    """The array's compressor, as v2 spells it."""
    if not array.compressors:
        return None
    codec = array.compressors[0]
    if array.metadata.zarr_format == 2:
        return dict(codec.get_config())
    settings = {"id": codec.to_dict()["name"], **codec.to_dict()["configuration"]}
    return settings | ({"shuffle": 1} if settings["id"] == "blosc" else {})


@dataclass(frozen=True)
class Limits:
    """Each method gives seconds, which `zarrkit-jobs` measures."""

    jobs: Path
    scratch: Path

    def of_listing(self, store: Path) -> float:
        return float(output(self.jobs, "files", store, ""))

    def of_whole(self, store: Path, direction: str) -> float:
        """`direction` is `decode`, `encode` or `both`."""
        array = zarr.open_array(store, mode="r")
        return self.bare(array, streams(store, array).values(), direction)

    def of_reads(self, store: Path, selections: Sequence[Selection]) -> float:
        """Each call decodes the chunks that it touches, on no more cores than there are of those."""
        array = zarr.open_array(store, mode="r")
        if not array.compressors:
            boxes = (spelled_out(selection, array.shape)[1] for selection in selections)
            elements = sum(math.prod(stop - start for start, stop in box) for box in boxes)
            return self.of_whole(store, "decode") * elements / int(array.size)
        found, cores = streams(store, array), len(os.sched_getaffinity(0))
        calls = [touched(selection, array.shape, array.chunks) & found.keys() for selection in selections]
        cells = sorted(set().union(*calls))
        each = self.bare(array, [found[cell] for cell in cells], "decode") * cores / len(cells)
        return each * sum(len(call) / min(len(call), cores) for call in calls if call)

    def bare(self, array: Any, chosen: Iterable[Stream], direction: str) -> float:
        codec, is_text = compressor(array), array.dtype.kind == "T"

        def decoded_size(stream: Stream) -> int:
            if codec and is_text:
                return len(numcodecs.get_codec(codec).decode(Path(stream.file).read_bytes()))
            return int(math.prod(array.chunks) * array.dtype.itemsize) if codec else stream.length

        width = array.dtype.itemsize if codec and not is_text else 1
        pieces = [(*stream, decoded_size(stream)) for stream in chosen]
        plan = self.scratch / "streams.json"
        plan.write_text(json.dumps({"compressor": codec, "width": width, "streams": pieces}))
        return float(output(self.jobs, "bare", plan, direction))
