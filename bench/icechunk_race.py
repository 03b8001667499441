"""Times zarrkit and icechunk-python on Icechunk repositories. `cargo xtask bench icechunk` runs it.

Arguments: a web server's folder, that folder's URL behind the delaying proxy, and perhaps the number of chunk
references, which is a million. Each timing is of a new process, from after its imports. The exit status is 1 if
zarrkit misses a target.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import icechunk as ic
import numpy as np
import zarr
import zarrkit
from harness.arrays import smooth_field
from harness.processes import output
from harness.tables import print_heading, print_row
from harness.turns import take_turns

ROUNDS = 5
# The virtual array has a row of so many chunks for each file, and a chunk has so many elements.
COLUMNS = 1000
CHUNK = 16
SPLIT_ROWS = 100
VOLUME_CHUNKS = (64, 64, 64)
REQUESTS_IN_FLIGHT = 64


class Job(NamedTuple):
    """Opening the array `a`, and reading one chunk or all of it."""

    repository: str
    files: str
    is_whole: bool


class Outcome(NamedTuple):
    milliseconds: float
    mebibytes: float
    """How far the process's peak memory rose."""
    total: float


def open_with_zarrkit(job: Job) -> Any:
    # As icechunk is, zarrkit is told that this is a repository. To detect one at a URL takes more round trips.
    return zarrkit.open(zarrkit.Location(f"{job.repository}|icechunk:a", follow=job.files))


def open_with_icechunk(job: Job) -> Any:
    is_remote = "://" in job.repository
    storage = ic.http_storage(job.repository) if is_remote else ic.local_filesystem_storage(job.repository)
    access: Any = ic.credentials.HttpAccess if is_remote else ic.credentials.LocalFileSystemAccess
    repository = ic.Repository.open(storage, authorize_virtual_chunk_access={job.files: access})
    zarr.config.set({"async.concurrency": REQUESTS_IN_FLIGHT})
    return zarr.open_array(repository.readonly_session("main").store, path="a", mode="r")


CONTESTANTS: dict[str, Callable[[Job], Any]] = {"zarrkit": open_with_zarrkit, "icechunk": open_with_icechunk}


def peak_mebibytes() -> float:
    """Unlike `getrusage`, this does not start from the parent's peak."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def measure(contestant: str, job: Job) -> Outcome:
    before, start = peak_mebibytes(), time.perf_counter()
    array = CONTESTANTS[contestant](job)
    values = array[...] if job.is_whole else array[array.shape[0] // 2, 5 * CHUNK : 6 * CHUNK]
    milliseconds = (time.perf_counter() - start) * 1e3
    return Outcome(milliseconds, peak_mebibytes() - before, float(values.sum(dtype="f8")))


def race(job: Job, expected: float, rounds: int = ROUNDS) -> list[Outcome]:
    """Each contestant's medians."""

    def in_new_process(name: str) -> Outcome:
        outcome = Outcome(*json.loads(output(sys.executable, __file__, "--measure", json.dumps([name, job]))))
        if outcome.total != expected:
            sys.exit(f"{name} read other values from {job.repository}")
        return outcome

    outcomes = take_turns({name: partial(in_new_process, name) for name in CONTESTANTS}, rounds)
    return [Outcome(*map(statistics.median, zip(*own, strict=True))) for own in outcomes]


def create(path: Path, files: str, split_rows: int | None = None) -> ic.Repository:
    config = ic.RepositoryConfig()
    store = ic.local_filesystem_store(files.removeprefix("file://")) if files.startswith("file:") else ic.http_store()
    config.set_virtual_chunk_container(ic.VirtualChunkContainer(files, store))
    if split_rows:
        sizes: Any = {ic.ManifestSplitDimCondition.Axis(0): split_rows}
        splitting = ic.ManifestSplittingConfig.from_dict({ic.ManifestSplitCondition.AnyArray(): sizes})
        config.manifest = ic.ManifestConfig(splitting=splitting)
    return ic.Repository.create(ic.local_filesystem_storage(str(path)), config)


def write_references(path: Path, files: str, rows: int, split_rows: int | None) -> float:
    """Gives the sum of the chunk that is read. Its file is the only one that exists."""
    row = np.arange(COLUMNS * CHUNK, dtype="<f4")
    row.tofile(path.with_name("files") / f"{rows // 2}.bin")
    repository, step = create(path, files, split_rows), min(rows, 1000)
    for first in range(0, rows, step):
        with repository.transaction("main", message=f"Add rows from {first}") as store:
            if first == 0:
                zarr.create_array(
                    store, name="a", shape=(rows, row.size), chunks=(1, CHUNK), dtype=row.dtype, compressors=None
                )
            urls = [url for number in range(first, first + step) for url in [f"{files}{number}.bin"] * COLUMNS]
            offsets = np.tile(np.arange(COLUMNS, dtype="u8") * CHUNK * row.itemsize, step)
            lengths = np.full_like(offsets, CHUNK * row.itemsize)
            store.set_virtual_refs_arr("a", (step, COLUMNS), urls, offsets, lengths, arr_offset=(first, 0))
    return float(row[5 * CHUNK : 6 * CHUNK].sum())


def write_volume(path: Path, files: str, is_virtual: bool) -> float:
    """A smooth field with noise, in native chunks or in ranges of one file. Gives its sum."""
    values = smooth_field()
    with create(path, files).transaction("main", message="Add the volume") as store:
        if not is_virtual:
            zarr.create_array(store, name="a", data=values, chunks=VOLUME_CHUNKS)
        else:
            chunks: dict[str, Any] = {}
            zarr.create_array(chunks, data=values, chunks=VOLUME_CHUNKS)
            zarr.create_array(store, name="a", shape=values.shape, dtype=values.dtype, chunks=VOLUME_CHUNKS)
            with (path.with_name("files") / "volume.bin").open("wb") as file:
                for key in sorted(chunks.keys() - {"zarr.json"}):
                    store.set_virtual_ref(f"a/{key}", f"{files}volume.bin", offset=file.tell(), length=len(chunks[key]))
                    file.write(chunks[key].to_bytes())
    return float(values.sum(dtype="f8"))


def main(folder: Path, url: str, references: int) -> bool:
    rows, is_met = references // COLUMNS, True
    (folder / "files").mkdir()
    local_files = f"{folder.as_uri()}/files/"
    print_heading("Icechunk", "Job", "Where", "zarrkit", "icechunk", "Ratio", "Target", labels=2)
    for where, base, files in [("Folder", str(folder), local_files), ("HTTP, 30 ms", url, f"{url}/files/")]:
        one, native, virtual = (folder / f"{name}-{where[0]}" for name in ("one", "native", "virtual"))
        for title, path, expected, target in [
            (f"One chunk of {references:,}", one, write_references(one, files, rows, None), 2),
            ("All of 128 MiB, native", native, write_volume(native, files, is_virtual=False), 1),
            ("All of 128 MiB, virtual", virtual, write_volume(virtual, files, is_virtual=True), 1),
        ]:
            ours, theirs = (it.milliseconds for it in race(Job(f"{base}/{path.name}", files, path != one), expected))
            print_row(title, where, f"{ours:.0f} ms", f"{theirs:.0f} ms", f"{theirs / ours:.1f}", target)
            is_met &= theirs / ours >= target

    print_heading("Memory", "Memory for one chunk, with split manifests", "zarrkit", "icechunk")
    peaks = []
    for count in (rows, 10 * rows):
        expected = write_references(path := folder / f"split-{count}", local_files, count, SPLIT_ROWS)
        ours, theirs = (it.mebibytes for it in race(Job(str(path), local_files, False), expected, 1))
        print_row(f"{count * COLUMNS:,} references", f"{ours:.0f} MiB", f"{theirs:.0f} MiB")
        peaks.append(ours)
    return is_met and peaks[1] < 10 * peaks[0]


if __name__ == "__main__":
    ic.set_logs_filter("error")
    match sys.argv[1:]:
        case ["--measure", order]:
            name, fields = json.loads(order)
            print(json.dumps(measure(name, Job(*fields))))
        case [folder, url, *count]:
            sys.exit(not main(Path(folder).resolve(), url.rstrip("/"), int(count[0]) if count else 10**6))
        case _:
            sys.exit(__doc__)
