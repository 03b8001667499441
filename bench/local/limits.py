"""The least that a job could take: the bare compressor on bytes already in memory, or a plain copy."""

import json
import math
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from contestants import output, slices

ABSENT = 2**64 - 1


def streams(store: Path, array: Any) -> list[tuple[str, int, int]]:
    """The file, offset and length of each innermost chunk."""
    files = [path for path in sorted(store.rglob("[0-9]*")) if path.is_file()]
    if not array.shards:
        return [(str(path), 0, path.stat().st_size) for path in files]
    count = math.prod(array.shards) // math.prod(array.chunks)
    indexes = {path: np.frombuffer(path.read_bytes()[-16 * count - 4 : -4], "<u8").reshape(-1, 2) for path in files}
    return [(str(path), at, size) for path, index in indexes.items() for at, size in index.tolist() if at != ABSENT]


def compressor(array: Any) -> dict[str, Any] | None:
    """The array's compressor, as v2 spells it."""
    if not array.compressors:
        return None
    codec = array.compressors[0]
    if array.metadata.zarr_format == 2:
        return dict(codec.get_config())
    settings = {"id": codec.to_dict()["name"], **codec.to_dict()["configuration"]}
    return settings | ({"shuffle": 1} if settings["id"] == "blosc" else {})


def bare_seconds(jobs: Path, job: str, store: Path, argument: str, scratch: Path) -> float:
    if job == "list":
        return float(output(jobs, "files", store, "").split()[0])
    array = zarr.open_array(store, mode="r")
    found, codec = streams(store, array), compressor(array)

    def decoded_size(file: str, length: int) -> int:
        if codec and array.dtype.kind == "T":
            return len(numcodecs.get_codec(codec).decode(Path(file).read_bytes()))
        return int(math.prod(array.chunks) * array.dtype.itemsize) if codec else length

    width = 1 if array.dtype.kind == "T" or not codec else array.dtype.itemsize
    pieces = [(file, offset, length, decoded_size(file, length)) for file, offset, length in found]
    plan = scratch / "streams.json"
    plan.write_text(json.dumps({"compressor": codec, "width": width, "streams": pieces}))
    direction = {"copy": "both", "write": "encode"}.get(job, "decode")
    seconds = float(output(jobs, "bare", plan, direction).split()[0])
    if job != "boxes":
        return seconds
    # Only the chunks that the boxes touch, or without a compressor only their elements.
    unit = array.chunks if codec else (1,) * array.ndim
    touched = sum(
        math.prod((axis.stop - 1) // side - axis.start // side + 1 for axis, side in zip(box, unit, strict=True))
        for box in slices(argument)
    )
    return seconds * touched / (len(found) if codec else int(array.size))
