"""How each implementation does each job.

A job takes a store and one argument: `all` and `chunks` none, `copy` and `write` the destination, `boxes` a JSON
file of boxes, `column` a field's name, and `list` none.
"""

import json
import subprocess
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorstore
import zarr


class Lap(NamedTuple):
    seconds: float
    # A CRC-32 of the values that were read, or a count of nodes. Contestants that give one must agree.
    result: int | None = None


type Contestant = Callable[[str, Path, str], Lap]


def timed(work: Callable[[], Any], result: Callable[[Any], int | None] = lambda _: None) -> Lap:
    start = time.perf_counter()
    outcome = work()
    return Lap(time.perf_counter() - start, result(outcome))


def checksum(arrays: Iterable[Any]) -> int:
    return zlib.crc32(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays))


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def slices(file: str) -> list[tuple[slice, ...]]:
    return [tuple(slice(*ends) for ends in box) for box in json.loads(Path(file).read_text())]


@dataclass(frozen=True)
class Native:
    """The jobs that have a command are timed as whole processes. For the rest, `jobs` times itself."""

    commands: dict[str, Callable[[Path, str], list[object]]]
    jobs: Path

    def __call__(self, job: str, store: Path, argument: str) -> Lap:
        if job in self.commands:
            return timed(lambda: output(*self.commands[job](store, argument)))
        seconds, *result = output(self.jobs, job, store, argument).split()
        return Lap(float(seconds), *map(int, result))

    def peak_mib(self, job: str, store: Path, argument: str) -> float:
        # A child of this process would report this process's own peak.
        command = ["time", "--format=%M", *map(str, self.commands[job](store, argument))]
        return int(subprocess.run(command, check=True, capture_output=True).stderr.split()[-1]) / 1024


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
    driver = "zarr3" if (store / "zarr.json").exists() else "zarr"

    def open_array(path: object, **options: Any) -> Any:
        spec = {"driver": driver, "kvstore": f"file://{path}", "context": {"file_io_sync": False}}
        return tensorstore.open(spec | options.pop("spec", {}), **options).result()

    def write(like: Any, values: Any) -> None:
        open_array(argument, create=True, schema=like.schema).write(values).result()

    match job:
        case "all":
            return timed(lambda: open_array(store).read().result())
        case "column":
            return timed(lambda: [open_array(store, spec={"field": argument}).read().result()], checksum)
    array = open_array(store)
    match job:
        case "copy":
            return timed(lambda: write(array, array))
        case "write":
            values = array.read().result()
            return timed(lambda: write(array, values))
    boxes = slices(argument)
    return timed(lambda: [array[box].read().result() for box in boxes], checksum)


def with_zarr_python(job: str, store: Path, argument: str) -> Lap:
    if job == "list":
        return timed(lambda: zarr.open_group(store, mode="r").members(max_depth=None), len)
    array = zarr.open_array(store, mode="r")
    match job:
        case "all":
            return timed(lambda: array[...])
        case "column":
            return timed(lambda: [array[...][argument].copy()], checksum)
        case "copy":
            return timed(lambda: zarr.from_array(argument, data=array))
        case "write":
            values = array[...]
            return timed(
                lambda: zarr.from_array(argument, data=array, write_data=False).set_basic_selection(..., values)
            )
    boxes = slices(argument)
    return timed(lambda: [array[box] for box in boxes], checksum)
