"""Times zarrkit and tensorstore on arrays behind a slow network. `cargo xtask bench remote` runs it.

Arguments: the zarrkit command, a web server's folder, and that folder's URL. The bucket named `bucket`
is at AWS_ENDPOINT_URL. The exit status is 1 if zarrkit's median is the slower in any row.
"""

import os
import re
import resource
import statistics
import subprocess
import sys
import time
from functools import partial
from typing import Any

import numpy as np
from harness.arrays import Values, smooth_field
from harness.network import open_with_tensorstore
from harness.tables import print_heading, print_row
from harness.turns import take_turns

CHUNKS = (64, 64, 64)
SHARDS = (128, 256, 256)
WINDOW = 64
WINDOWS = 30
ROUNDS = 7

type Json = dict[str, Any]
type Box = tuple[slice, ...]
# Elapsed and processor milliseconds. The second changes far less on a busy machine.
type Timing = tuple[float, float]


def windows(shape: tuple[int, ...]) -> list[Box]:
    corners = np.random.default_rng(2).integers(0, np.array(shape) - WINDOW, (WINDOWS, len(shape)))
    return [tuple(slice(int(start), int(start) + WINDOW) for start in corner) for corner in corners]


def metadata(shape: tuple[int, ...], sharded: bool) -> Json:
    codecs: list[Json] = [
        {"name": "bytes", "configuration": {"endian": "little"}},
        {"name": "zstd", "configuration": {"level": 1}},
    ]
    if sharded:
        codecs = [{"name": "sharding_indexed", "configuration": {"chunk_shape": CHUNKS, "codecs": codecs}}]
    grid = {"name": "regular", "configuration": {"chunk_shape": SHARDS if sharded else CHUNKS}}
    return {"shape": shape, "data_type": "uint16", "chunk_grid": grid, "codecs": codecs}


def in_bucket(name: str) -> Json:
    return {
        "driver": "s3",
        "bucket": "bucket",
        "path": f"{name}/",
        "endpoint": os.environ["AWS_ENDPOINT_URL"],
        "aws_region": "us-east-1",
        "aws_credentials": {"type": "environment"},
    }


def processor_time(who: int) -> float:
    usage = resource.getrusage(who)
    return (usage.ru_utime + usage.ru_stime) * 1e3


def time_tensorstore(store: Json, boxes: list[Box]) -> Timing:
    start, used = time.perf_counter(), processor_time(resource.RUSAGE_SELF)
    array = open_with_tensorstore(store)
    for box in boxes:
        array[box].read().result()
    return (time.perf_counter() - start) * 1e3, processor_time(resource.RUSAGE_SELF) - used


def select(box: Box) -> str:
    return "--select=" + ",".join(f"{part.start}:{part.stop}" for part in box)


def time_zarrkit(tool: str, url: str, boxes: list[Box]) -> Timing:
    used = processor_time(resource.RUSAGE_CHILDREN)
    report = subprocess.check_output([tool, "bench", url, *map(select, boxes)], text=True)
    return float(re.findall(r"in ([\d.]+) ms", report)[0]), processor_time(resource.RUSAGE_CHILDREN) - used


def check(tool: str, url: str, store: Json, box: Box, source: Values) -> None:
    ours = subprocess.check_output([tool, "cat", url, "--format=raw", select(box)])
    theirs = open_with_tensorstore(store)[box].read().result().tobytes()
    if not ours == theirs == source[box].tobytes():
        sys.exit(f"{url}: {select(box)} is not what was written")


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} ({min(times):.0f} to {max(times):.0f})"


def main(tool: str, folder: str, web: str) -> None:
    source = smooth_field()
    reads = {"whole": [tuple(slice(0, length) for length in source.shape)], "windows": windows(source.shape)}
    leads = []
    columns = ["Server", "Array", "Read", "zarrkit, ms", "tensorstore, ms", "Lead", "Processor ms of each"]
    print_heading("Remote reads", *columns, labels=3)
    for name in ("unsharded", "sharded"):
        layout = metadata(source.shape, name == "sharded")
        for store in ({"driver": "file", "path": f"{folder}/{name}/"}, in_bucket(name)):
            open_with_tensorstore(store, create=True, metadata=layout).write(source).result()
        for server, url, store in (
            ("nginx", f"{web}/{name}", {"driver": "http", "base_url": f"{web}/{name}/"}),
            ("MinIO", f"s3://bucket/{name}", in_bucket(name)),
        ):
            for read, boxes in reads.items():
                check(tool, url, store, boxes[0], source)
                works = {
                    "zarrkit": partial(time_zarrkit, tool, url, boxes),
                    "tensorstore": partial(time_tensorstore, store, boxes),
                }
                timings = take_turns(works, ROUNDS)
                ours, theirs = ([elapsed for elapsed, _ in own] for own in timings)
                used = " and ".join(f"{statistics.median(busy for _, busy in own):.0f}" for own in timings)
                leads.append(statistics.median(theirs) / statistics.median(ours))
                print_row(server, name, read, summary(ours), summary(theirs), f"{leads[-1]:.2f}", used)
    if min(leads) < 1:
        sys.exit("zarrkit was slower than tensorstore")


if __name__ == "__main__":
    main(*sys.argv[1:])
