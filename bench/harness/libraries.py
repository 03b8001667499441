"""How each Python library opens an array. All have their default settings, and every core."""

import os
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cppzarr
import numpy as np
import tensorstore
import z5py
import zarr
import zarrista
import zarrkit

from harness.arrays import Values, check, zarr_format
from harness.selections import Selection, bounds
from harness.turns import timed

# zarr-python's pipelines, other than zarrkit's.
PIPELINES = {
    "zarr-python": "zarr.core.codec_pipeline.BatchedCodecPipeline",
    "fused": "zarr.core.codec_pipeline.FusedCodecPipeline",
    "zarrs": "zarrs.ZarrsCodecPipeline",
}
PEERS = (*PIPELINES, "tensorstore", "z5py", "cpp-zarr", "zarrista")


class Handle(NamedTuple):
    read: Callable[[Any], Any]
    write_all: Callable[[Values], object]


# It takes the array's folder, and the mode `r` or `r+`.
type Opener = Callable[[Path, str], Handle]


def indexed(array: Any) -> Handle:
    return Handle(array.__getitem__, partial(array.__setitem__, ...))


def with_zarrkit(store: Path, mode: str) -> Handle:
    return indexed(zarrkit.open(store, mode=mode))


def with_pipeline(name: str, store: Path, mode: str) -> Handle:
    with zarr.config.set({"codec_pipeline.path": name}):
        return indexed(zarr.open_array(store, mode=mode))


def with_tensorstore(store: Path, _: str) -> Handle:
    spec = {"driver": "zarr3" if zarr_format(store) == 3 else "zarr", "kvstore": f"file://{store}"}
    # The others do not wait for the disk either.
    array = tensorstore.open(spec, context=tensorstore.Context({"file_io_sync": False})).result()
    return Handle(
        lambda selection: array[selection].read().result(),
        lambda values: array.write(values, can_reference_source_data_indefinitely=True).result(),
    )


def with_z5py(scratch: Path, store: Path, mode: str) -> Handle:
    """It opens only the members of a group, and has one thread unless it is told otherwise."""
    group = Path(tempfile.mkdtemp(".zarr", dir=scratch))
    zarr.create_group(group, zarr_format=zarr_format(store))
    (group / "array").symlink_to(store)
    array = z5py.File(str(group), mode)["array"]
    array.n_threads = len(os.sched_getaffinity(0))
    return indexed(array)


def with_cpp_zarr(store: Path, _: str) -> Handle:
    """It has no handle: each call takes the path and the corners of a box."""
    shape = zarr.open_array(store, mode="r").shape

    def read(selection: Any) -> Any:
        if not isinstance(selection[0], slice):
            raise NotImplementedError("it reads only boxes")
        return cppzarr.read_zarr(str(store), *zip(*bounds(selection, shape), strict=True))

    return Handle(read, lambda values: cppzarr.write_zarr(str(store), values, [0] * len(shape), shape))


def with_zarrista(store: Path, _: str) -> Handle:
    array = zarrista.Array.open(zarrista.store.FilesystemStore(str(store)))
    return Handle(lambda selection: np.asarray(array[selection].to_numpy()), partial(array.__setitem__, ...))


def openers(scratch: Path) -> dict[str, Opener]:
    return {
        "`open`": with_zarrkit,
        "pipeline": partial(with_pipeline, "zarrkit.CodecPipeline"),
        **{name: partial(with_pipeline, pipeline) for name, pipeline in PIPELINES.items()},
        "tensorstore": with_tensorstore,
        "z5py": partial(with_z5py, scratch),
        "cpp-zarr": with_cpp_zarr,
        "zarrista": with_zarrista,
    }


def time_reads(read: Callable[[Any], Any], selections: Sequence[Selection], source: Values | None) -> float:
    """The seconds in all the calls. With a source, each call's values are checked against it."""
    total = 0.0
    for selection in selections:
        seconds, values = timed(partial(read, selection))
        total += seconds
        if source is not None:
            check(values, source[selection])
        del values
    return total
