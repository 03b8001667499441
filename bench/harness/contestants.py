"""How each implementation does the jobs of the Rust race.

A job takes a store and one argument: `all`, `chunks` and `list` none, `copy` and `write` the destination, `select` a
JSON file of selections, and `column` a field's name.
"""

import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorstore
import zarr

from harness.arrays import zarr_format
from harness.processes import output, peak_mib
from harness.turns import timed


class Lap(NamedTuple):
    seconds: float
    # A CRC-32 of the values that were read, or a count of nodes.
    result: int | None = None


type Contestant = Callable[[str, Path, str], Lap]


def lap(work: Callable[[], Any], result: Callable[[Any], int | None] = lambda _: None) -> Lap:
    seconds, outcome = timed(work)
    return Lap(seconds, result(outcome))


def checksum(arrays: Iterable[Any]) -> int:
    return zlib.crc32(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays))


def slices(file: str) -> list[tuple[slice, ...]]:
    """The Python libraries get only boxes in this race."""
    return [tuple(slice(*ends) for ends in box) for _, box in json.loads(Path(file).read_text())]


@dataclass(frozen=True)
class Native:
    """The jobs that have a command are timed as whole processes. For the rest, `jobs` times itself."""

    commands: dict[str, Callable[[Path, str], list[object]]]
    jobs: Path

    def __call__(self, job: str, store: Path, argument: str) -> Lap:
        if job in self.commands:
            return lap(lambda: output(*self.commands[job](store, argument)))
        seconds, *result = output(self.jobs, job, store, argument).split()
        return Lap(float(seconds), *map(int, result))

    def peak_mib(self, job: str, store: Path, argument: str) -> float:
        return peak_mib(*self.commands[job](store, argument))


def zarrkit(programs: Path, *options: str) -> Native:
    tool = [programs / "zarrkit", *options]
    return Native(
        {
            "all": lambda store, _: [*tool, "bench", store, "--mode=all"],
            "chunks": lambda store, _: [*tool, "bench", store, "--mode=chunks"],
            "copy": lambda store, destination: [*tool, "copy", store, destination, "--reencode"],
        },
        programs / "zarrkit-jobs",
    )


def zarrs(tools: Path, jobs: Path) -> Native:
    return Native(
        {
            "all": lambda store, _: [tools / "zarrs_benchmark_read_sync", store, "--read-all"],
            "chunks": lambda store, _: [tools / "zarrs_benchmark_read_sync", store],
            "copy": lambda store, destination: [tools / "zarrs_reencode", store, destination],
        },
        jobs,
    )


def with_tensorstore(job: str, store: Path, argument: str) -> Lap:
    driver = "zarr3" if zarr_format(store) == 3 else "zarr"

    def open_array(path: object, **options: Any) -> Any:
        spec = {"driver": driver, "kvstore": f"file://{path}", "context": {"file_io_sync": False}}
        return tensorstore.open(spec | options.pop("spec", {}), **options).result()

    def write(like: Any, values: Any) -> None:
        open_array(argument, create=True, schema=like.schema).write(values).result()

    match job:
        case "all":
            return lap(lambda: open_array(store).read().result())
        case "column":
            return lap(lambda: [open_array(store, spec={"field": argument}).read().result()], checksum)
    array = open_array(store)
    match job:
        case "copy":
            return lap(lambda: write(array, array))
        case "write":
            values = array.read().result()
            return lap(lambda: write(array, values))
    boxes = slices(argument)
    return lap(lambda: [array[box].read().result() for box in boxes], checksum)


def with_zarr_python(job: str, store: Path, argument: str) -> Lap:
    if job == "list":
        return lap(lambda: zarr.open_group(store, mode="r").members(max_depth=None), len)
    array = zarr.open_array(store, mode="r")
    match job:
        case "all":
            return lap(lambda: array[...])
        case "column":
            return lap(lambda: [array[...][argument].copy()], checksum)
        case "copy":
            return lap(lambda: zarr.from_array(argument, data=array))
        case "write":
            values = array[...]
            return lap(lambda: zarr.from_array(argument, data=array, write_data=False).set_basic_selection(..., values))
    boxes = slices(argument)
    return lap(lambda: [array[box] for box in boxes], checksum)
