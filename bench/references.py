"""Times zarrkit, and fsspec with zarr-python, on kerchunk's references. `cargo xtask bench references` runs it.

Arguments: the zarrkit command, a web server's folder, and that folder's URL behind a slow network. Each time is taken
inside its process, and so leaves out Python's start and imports. The exit status is 1 if a target is missed.
"""

import hashlib
import json
import re
import statistics
import subprocess
import sys
import time
import warnings
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import zarr
from fsspec.implementations.reference import ReferenceFileSystem
from harness.processes import peak_mib
from harness.tables import print_heading, print_row
from harness.turns import take_turns

ROUNDS = 3
MILLION = 1_000_000
# kerchunk's default.
RECORD_SIZE = 100_000
# zarrkit's default. zarr-python's own is 10.
REQUESTS_IN_FLIGHT = 64
SMALL_CHUNK, CHUNKS_PER_FILE = 64, 1000
FIELD_SHAPE, FIELD_CHUNK, FIELD_FILES = (2048, 128, 128), (1, 128, 128), 4


@dataclass
class Read:
    """The array `a` of a store, the folder that it refers to, and all or one index of its first axis."""

    store: str
    files: str
    index: int | None
    expected: bytes

    def command(self, tool: str, *words: str) -> list[str]:
        select = [] if self.index is None else [f"--select={self.index}"]
        return [tool, *words, self.store, "--node=a", f"--follow={self.files}", *select]

    def by_zarrkit(self, tool: str) -> float:
        report = subprocess.check_output(self.command(tool, "bench"), text=True)
        return float(re.findall(r"in ([\d.]+) ms", report)[0])

    def by_fsspec(self) -> float:
        start, protocol = time.perf_counter(), "http" if "://" in self.files else "file"
        options = {"asynchronous": True} if protocol == "http" else {}
        files = ReferenceFileSystem(
            self.store, remote_protocol=protocol, remote_options=options, asynchronous=True, skip_instance_cache=True
        )
        store = zarr.storage.FsspecStore(files, read_only=True, path="")
        values = zarr.open_array(store, path="a", mode="r", zarr_format=2)[... if self.index is None else self.index]
        milliseconds = (time.perf_counter() - start) * 1e3
        self.check("fsspec", values.tobytes())
        return milliseconds

    def check(self, reader: str, values: bytes) -> None:
        if values != self.expected:
            sys.exit(f"{reader} misread {self.store}")


def documents(shape: tuple[int, ...], chunks: tuple[int, ...], dtype: str, filters: Any = None) -> dict[str, Any]:
    array = {"shape": shape, "chunks": chunks, "dtype": dtype, "fill_value": 0, "order": "C", "zarr_format": 2}
    return {".zgroup": {"zarr_format": 2}, "a/.zarray": array | {"compressor": None, "filters": filters}}


def write_json(path: Path, metadata: dict[str, Any], table: Any) -> None:
    rest = ".0" * (len(metadata["a/.zarray"]["shape"]) - 1)
    rows = enumerate(zip(*(table[name].tolist() for name in ("path", "offset", "size")), strict=True))
    refs = {key: json.dumps(it) for key, it in metadata.items()} | {f"a/{at}{rest}": row for at, row in rows}
    path.write_text(json.dumps({"version": 1, "refs": refs}))


def write_parquet(path: Path, metadata: dict[str, Any], table: Any) -> None:
    """The files that fsspec writes, without its loop over the keys."""
    (path / "a").mkdir(parents=True)
    (path / ".zmetadata").write_text(json.dumps({"metadata": metadata, "record_size": RECORD_SIZE}))
    for record, start in enumerate(range(0, len(table), RECORD_SIZE)):
        rows = table[start : start + RECORD_SIZE].assign(raw=None)
        rows["path"] = rows["path"].cat.remove_unused_categories()
        encodings = {"object_encoding": {"raw": "bytes", "path": "utf8"}, "has_nulls": ["path", "raw"], "stats": False}
        file = path / f"a/refs.{record}.parq"
        rows.to_parquet(file, engine="fastparquet", compression="zstd", index=False, **encodings)


def many(count: int, files: str) -> tuple[dict[str, Any], Any]:
    """References to a thousand chunks in each of many files, of which only the one that is read exists."""
    numbers = np.arange(count)
    urls = [f"{files}day{day:05}.nc" for day in range(count // CHUNKS_PER_FILE)]
    paths = pd.Categorical.from_codes(numbers // CHUNKS_PER_FILE, urls)
    table = pd.DataFrame({"path": paths, "offset": numbers % CHUNKS_PER_FILE * SMALL_CHUNK, "size": SMALL_CHUNK})
    return documents((count, SMALL_CHUNK), (1, SMALL_CHUNK), "|u1"), table


def write_field(folder: Path) -> tuple[bytes, list[tuple[str, int, int]]]:
    """A noisy field under zlib, laid out as in NetCDF files. It gives the values, and where each chunk is."""
    field = np.random.default_rng(1).integers(0, 16, FIELD_SHAPE, "<u2") + np.arange(FIELD_SHAPE[2], dtype="<u2")
    rows = []
    for number, part in enumerate(np.split(field, FIELD_FILES)):
        with (folder / f"field{number}.nc").open("wb") as file:
            rows += [(f"field{number}.nc", file.tell(), file.write(zlib.compress(it.tobytes(), 1))) for it in part]
    return field.tobytes(), rows


def race(tool: str, where: str, what: str, read: Read) -> float:
    read.check("zarrkit", subprocess.check_output(read.command(tool, "cat", "--format=raw")))
    works = {"zarrkit": partial(read.by_zarrkit, tool), "fsspec": partial(read.by_fsspec)}
    ours, theirs = map(statistics.median, take_turns(works, ROUNDS))
    print_row(where, what, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}")
    return float(theirs / ours)


def main(tool: str, www: str, web: str) -> None:
    # fsspec still reads and writes with it.
    warnings.filterwarnings("ignore", "The 'fastparquet' engine is deprecated")
    zarr.config.set({"async.concurrency": REQUESTS_IN_FLIGHT})
    folder, index, missed = Path(www).absolute(), 654_321, []
    day = hashlib.shake_128().digest(CHUNKS_PER_FILE * SMALL_CHUNK)
    (folder / f"day{index // CHUNKS_PER_FILE:05}.nc").write_bytes(day)
    chunk = day[index % CHUNKS_PER_FILE * SMALL_CHUNK :][:SMALL_CHUNK]
    field, rows = write_field(folder)

    columns = ["Where", "Read", "zarrkit, ms", "fsspec with zarr-python, ms", "Times as fast"]
    print_heading("kerchunk's references", *columns, labels=2)
    for where, files in (("Local", f"{folder}/"), ("Proxy", f"{web}/")):
        for form, name, write in (("JSON", f"{where}.json", write_json), ("Parquet", f"{where}.parq", write_parquet)):
            write(folder / name, *many(MILLION, files))
            if race(tool, where, f"One chunk of a million, {form}", Read(files + name, files, index, chunk)) < 2:
                missed.append(f"one chunk, {where}, {form}")
        table = pd.DataFrame([(files + name, *span) for name, *span in rows], columns=["path", "offset", "size"])
        metadata = documents(FIELD_SHAPE, FIELD_CHUNK, "<u2", [{"id": "zlib", "level": 1}])
        write_json(folder / f"{where}-field.json", metadata, table)
        if race(tool, where, "A whole array", Read(f"{files}{where}-field.json", files, None, field)) < 1:
            missed.append(f"a whole array, {where}")

    write_parquet(folder / "ten.parq", *many(10 * MILLION, f"{folder}/"))
    reads = [Read(str(folder / name), f"{folder}/", index, chunk) for name in ("Local.parq", "ten.parq")]
    reads[1].check("zarrkit", subprocess.check_output(reads[1].command(tool, "cat", "--format=raw")))
    one, ten = (peak_mib(*read.command(tool, "bench")) for read in reads)
    print(f"\nOne chunk in Parquet takes {one:.0f} MiB among a million references, and {ten:.0f} among ten million.")
    if ten >= 10 * one:
        missed.append("memory")
    if missed:
        sys.exit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
