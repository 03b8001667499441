"""Races zarrkit against its peers, and prints the tables of docs/performance.md. Run it through `cargo xtask bench`."""

import argparse
import json
import math
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import arrays
import chart
import contestants
import kernels
import numpy as np
import zarr
from contestants import Contestant, Native
from limits import bare_seconds

ROUNDS = 7
PEERS = ("zarrs", "tensorstore", "zarr-python")
# A peer that is this many times slower than the best, and slow, runs only twice.
FAR_BEHIND = 4


@dataclass
class Row:
    title: str
    job: str
    store: str
    # The shape of each box and how many there are, or a field's name.
    detail: tuple[tuple[int, ...], int] | str = ""
    # The peers that cannot do it.
    unable: set[str] = field(default_factory=set)


def main_rows(job: str) -> Iterator[Row]:
    for name in arrays.MAIN:
        unable = {"tensorstore"} if name == "strings" else set()
        yield Row(name, job, name, unable={"tensorstore", "zarr-python"} if job == "chunks" else unable)


OTHER_ROWS = [
    *(Row(f"100 windows of 16³, {name}", "boxes", name, ((16, 16, 16), 100)) for name in ("raw", "zstd", "sharded")),
    Row("100 windows of 1 x 64², v2-blosc", "boxes", "v2-blosc", ((1, 64, 64), 100)),
    Row("One point through 4,000 maps", "boxes", "maps", ((4000, 1, 1), 1)),
    *(Row(f"Write from memory, {name}", "write", name) for name in ("raw", "zstd", "sharded", "v2-blosc")),
    Row("Read, scale_offset and cast_value", "all", "packed", unable={"zarrs", "tensorstore"}),
    Row("Write, scale_offset and cast_value", "write", "packed", unable={"zarrs", "tensorstore"}),
    Row("One column of 8 million records", "column", "records", "mass", unable={"zarrs"}),
    Row("Open 10,000 nodes", "list", "nodes", unable={"tensorstore"}),
]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row("---", *["---:"] * (len(columns) - 1))


def milliseconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds * 1e3:.{(seconds < 0.02) + (seconds < 0.002)}f}"


@dataclass
class Race:
    data: Path
    programs: Path
    zarrs: Native
    scratch: Path

    def __post_init__(self) -> None:
        self.zarrkit = contestants.zarrkit(self.programs)
        self.destination = self.scratch / "destination.zarr"

    def argument(self, row: Row, store: Path) -> str:
        if isinstance(row.detail, str):
            return row.detail or str(self.destination)
        sides, count = row.detail
        room = np.array(zarr.open_array(store, mode="r").shape) - sides + 1
        corners = np.random.default_rng(4).integers(room, size=(count, len(sides)))
        (self.scratch / "boxes.json").write_text(json.dumps(np.stack([corners, corners + sides], -1).tolist()))
        return str(self.scratch / "boxes.json")

    def best_times(self, row: Row, field: dict[str, Contestant]) -> dict[str, float]:
        """The contestants take turns, so that a slow spell of the machine falls on all of them."""
        store = arrays.store(self.data, row.store)
        argument, best, results = self.argument(row, store), dict.fromkeys(field, math.inf), {}
        for turn in range(ROUNDS):
            for name, contestant in field.items():
                if turn < 2 or best[name] < max(0.5, FAR_BEHIND * min(best.values())):
                    seconds, results[name] = contestant(row.job, store, argument)
                    best[name] = min(best[name], seconds)
                    shutil.rmtree(self.destination, ignore_errors=True)
        if len(set(results.values()) - {None}) > 1:
            raise RuntimeError(f"{row.title}: the results differ: {results}")
        return best

    def peak(self, native: Native, row: Row) -> tuple[float, float]:
        """Peak memory in MiB, and the size of what was written against the source's."""
        store = arrays.store(self.data, row.store)
        peak = native.peak_mib(row.job, store, str(self.destination))
        size = arrays.stored_bytes(self.destination) / arrays.stored_bytes(store)
        shutil.rmtree(self.destination, ignore_errors=True)
        return peak, size

    def table(self, title: str, rows: list[Row], *, is_main: bool) -> dict[str, float]:
        """Prints the rows, and gives zarrkit's lead over the fastest peer in each."""
        everyone: dict[str, Contestant] = {
            "zarrkit": self.zarrkit,
            "zarrs": self.zarrs,
            "tensorstore": contestants.with_tensorstore,
            "zarr-python": contestants.with_zarr_python,
        }
        is_copy = is_main and rows[0].job == "copy"
        print_heading(title, "ms", "Limit", *everyone, "Lead", *["MiB, against zarrs"] * is_main, *["Size"] * is_copy)
        leads = {}
        for row in rows:
            best = self.best_times(row, {name: one for name, one in everyone.items() if name not in row.unable})
            store = arrays.store(self.data, row.store)
            limit = bare_seconds(self.zarrkit.jobs, row.job, store, self.argument(row, store), self.scratch)
            leads[row.title] = min(best.get(peer, math.inf) for peer in PEERS) / best["zarrkit"]
            cells = [
                milliseconds(limit),
                *(milliseconds(best.get(name)) for name in everyone),
                f"{leads[row.title]:.2f}",
            ]
            if is_main:
                (ours, size), (theirs, _) = self.peak(self.zarrkit, row), self.peak(self.zarrs, row)
                cells += [f"{ours:.0f} / {theirs:.0f}", *[f"{size - 1:+z.1%}"] * is_copy]
            print_row(row.title, *cells)
        print(f"\nGeometric mean of the leads: {statistics.geometric_mean(leads.values()):.2f}.")
        return leads

    def scaling(self) -> None:
        print_heading("Ten times as much", "Job", "ms", "ms, at ten times", "MiB", "MiB, at ten times")
        for title, job, names in [
            ("Data, chunk by chunk", "chunks", ("zstd-64", "zstd-640")),
            ("Data, copied", "copy", ("zstd-64", "zstd-640")),
            ("Chunks, chunk by chunk", "chunks", ("small-chunks-48", "small-chunks-480")),
            ("Chunks, copied", "copy", ("small-chunks-48", "small-chunks-480")),
            ("Nodes, opened", "list", ("nodes-tenth", "nodes")),
        ]:
            rows = [Row(title, job, name) for name in names]
            times = [milliseconds(self.best_times(row, {"": self.zarrkit})[""]) for row in rows]
            peaks = ["" if job == "list" else f"{self.peak(self.zarrkit, row)[0]:.0f}" for row in rows]
            print_row(title, *times, *peaks)
        vast = self.best_times(Row("", "boxes", "vast", ((100, 100, 100), 1)), {"": self.zarrkit})[""]
        print(f"\nA box of 100³ from an array of 10¹² chunks takes {milliseconds(vast)} ms.")

        print_heading("One thread against two", "Read all, ms", "One", "Two", "Gain")
        field: dict[str, Contestant] = {
            count: contestants.zarrkit(self.programs, f"--threads={count}") for count in "12"
        }
        for row in main_rows("all"):
            one, two = self.best_times(row, field).values()
            print_row(row.title, milliseconds(one), milliseconds(two), f"{one / two:.2f}")


def main() -> None:
    titles = {"all": "Read all into memory", "chunks": "Decode chunk by chunk", "copy": "Decode and encode into a copy"}
    parts = [*titles, "other", "scaling", "kernels"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="the default is every part")
    parser.add_argument("--chart", type=Path, help="an SVG file for the leads in the first three parts")
    parser.add_argument(
        "--scratch", type=Path, default="/dev/shm", help="where to write; in memory, a disk adds no noise"
    )
    for name in ("data", "programs", "zarrs-tools", "zarrs-jobs"):
        parser.add_argument(f"--{name}", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    chosen = options.parts or parts

    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        zarrs = contestants.zarrs(options.zarrs_tools, options.zarrs_jobs)
        race = Race(options.data, options.programs, zarrs, Path(scratch))
        leads = {
            title: race.table(title, list(main_rows(job)), is_main=True)
            for job, title in titles.items()
            if job in chosen
        }
        if options.chart:
            options.chart.write_text(chart.draw(leads))
        if "other" in chosen:
            race.table("Other jobs", OTHER_ROWS, is_main=False)
        if "scaling" in chosen:
            race.scaling()
        if "kernels" in chosen:
            print_heading("Kernels", "One thread, 512 KiB", "GB/s")
            for line in contestants.output(race.zarrkit.jobs, "kernels", "", "").splitlines():
                print_row(*line.split("\t"))
            print_heading("Length-prefixed byte arrays", "ms", "zarrkit", "fastparquet", "numcodecs", "Lead")
            for title, ours, *theirs in kernels.byte_arrays(race.zarrkit.jobs, race.scratch):
                print_row(title, *map(milliseconds, [ours, *theirs]), f"{min(theirs) / ours:.1f}")


if __name__ == "__main__":
    main()
