"""Races the Rust library and tool against zarrs, tensorstore and zarr-python. `cargo xtask bench` runs it."""

import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import zarr
from harness import arrays, contestants, kernels
from harness.contestants import Contestant, Native
from harness.limits import Limits
from harness.options import add_local_options, race_parser
from harness.processes import output
from harness.selections import LOADER, Reads, Selection, as_json, box
from harness.tables import LeadTable, milliseconds, print_heading, print_row
from harness.turns import CANNOT, Contest, Outcome, WrongValuesError, race

ROUNDS = 7
PEERS = ("zarrs", "tensorstore", "zarr-python")
CONTESTS = [Contest("Lead", "zarrkit", PEERS)]
# Of a group's descendants.
NODE_COUNTS = {"nodes": 10_000, "nodes-tenth": 1000}


@dataclass
class Row:
    title: str
    job: str
    store: str
    reads: Reads | None = None
    field: str = ""
    # The peers that cannot do it.
    unable: Collection[str] = ()

    @property
    def name(self) -> str:
        """What `--rows` calls it."""
        return self.title if self.title in LOADER else self.store


def selecting(title: str, reads: Reads) -> Row:
    return Row(title, "select", reads.store, reads)


def on_each_array(job: str) -> list[Row]:
    return [Row(name, job, name, unable=["tensorstore"] * (name == "strings")) for name in arrays.MAIN]


@dataclass
class Table:
    title: str
    rows: list[Row]
    peers: Collection[str] = PEERS
    # Whether the two Rust tools' peak memory is given, and the size of a copy.
    has_memory: bool = False
    has_size: bool = False


OTHER_ROWS = [
    selecting("100 windows of 16³, raw", Reads("raw", 100, box(16, 16, 16))),
    selecting("100 windows of 1 x 64², v2-blosc", Reads("v2-blosc", 100, box(1, 64, 64))),
    selecting("One point through 4,000 maps", Reads("maps", 1, box(4000, 1, 1))),
    *(Row(f"Write from memory, {name}", "write", name) for name in ("raw", "zstd", "sharded", "v2-blosc")),
    Row("Read, scale_offset and cast_value", "all", "packed", unable=["zarrs", "tensorstore"]),
    Row("Write, scale_offset and cast_value", "write", "packed", unable=["zarrs", "tensorstore"]),
    Row("One column of 8 million records", "column", "records", field="mass", unable=["zarrs"]),
    Row("Open 10,000 nodes", "list", "nodes", unable=["tensorstore"]),
]
TABLES = {
    "loader": Table("Small reads from Rust", [selecting(*job) for job in LOADER.items()], ["zarrs"]),
    "all": Table("Read all into memory", on_each_array("all"), has_memory=True),
    "chunks": Table("Decode chunk by chunk", on_each_array("chunks"), ["zarrs"], has_memory=True),
    "copy": Table("Decode and encode into a copy", on_each_array("copy"), has_memory=True, has_size=True),
    "other": Table("Other jobs", OTHER_ROWS),
}


@dataclass
class Bench:
    data: Path
    programs: Path
    scratch: Path
    peers: dict[str, Contestant]
    rounds: int

    def __post_init__(self) -> None:
        self.zarrkit = contestants.zarrkit(self.programs)
        self.limits = Limits(self.zarrkit.jobs, self.scratch)
        self.destination = self.scratch / "destination.zarr"

    def selections(self, reads: Reads) -> tuple[list[Selection], tuple[int, ...]]:
        shape = zarr.open_array(arrays.store(self.data, reads.store), mode="r").shape
        return reads.selections(shape), shape

    def argument(self, row: Row) -> str:
        if not row.reads:
            return row.field or str(self.destination)
        (file := self.scratch / "selections.json").write_text(as_json(*self.selections(row.reads)))
        return str(file)

    def expected(self, row: Row) -> int | None:
        """The result that a lap must have, if it has any."""
        if row.store not in arrays.ARRAYS:
            return NODE_COUNTS.get(row.store)
        if row.reads:
            source = arrays.source(self.data, row.store)
            return contestants.checksum(source[selection] for selection in row.reads.selections(source.shape))
        return contestants.checksum([arrays.source(self.data, row.store)[row.field]]) if row.field else None

    def limit(self, row: Row) -> float:
        store = arrays.store(self.data, row.store)
        if row.reads:
            return self.limits.of_reads(store, self.selections(row.reads)[0])
        if row.job == "list":
            return self.limits.of_listing(store)
        return self.limits.of_whole(store, {"copy": "both", "write": "encode"}.get(row.job, "decode"))

    def outcomes(self, row: Row, field: dict[str, Contestant]) -> dict[str, Outcome]:
        store, argument, expected = arrays.store(self.data, row.store), self.argument(row), self.expected(row)

        def attempt(name: str, _: bool) -> float:
            shutil.rmtree(self.destination, ignore_errors=True)
            seconds, result = field[name](row.job, store, argument)
            if expected is not None and result != expected:
                raise WrongValuesError
            return seconds

        attempts = {name: partial(attempt, name) for name in field if name not in row.unable}
        return dict.fromkeys(row.unable, CANNOT) | race(row.title, attempts, CONTESTS, self.rounds)

    def peak(self, native: Native, row: Row) -> str:
        shutil.rmtree(self.destination, ignore_errors=True)
        return f"{native.peak_mib(row.job, arrays.store(self.data, row.store), str(self.destination)):.0f}"

    def table(self, chosen: Table, rows: list[Row]) -> None:
        field = {"zarrkit": self.zarrkit} | {name: it for name, it in self.peers.items() if name in chosen.peers}
        natives = [it for it in field.values() if isinstance(it, Native)]
        memory = "MiB, against zarrs" if "zarrs" in field else "MiB"
        table = LeadTable(
            chosen.title, list(field), CONTESTS, *[memory] * chosen.has_memory, *["Size"] * chosen.has_size
        )
        for row in rows:
            limit, outcomes, more = self.limit(row), self.outcomes(row, field), []
            if chosen.has_memory:
                # zarrkit comes last, so that the copy which is left is its own.
                peaks = [self.peak(native, row) for native in reversed(natives)]
                more.append(" / ".join(reversed(peaks)))
            if chosen.has_size:
                size = arrays.stored_bytes(self.destination) / arrays.stored_bytes(arrays.store(self.data, row.store))
                more.append(f"{size - 1:+z.1%}")
            table.add(row.title, limit, outcomes, *more)
        table.finish()

    def alone(self, row: Row) -> str:
        return milliseconds(self.outcomes(row, {"zarrkit": self.zarrkit})["zarrkit"])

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
            peaks = ("" if job == "list" else self.peak(self.zarrkit, row) for row in rows)
            print_row(title, *map(self.alone, rows), *peaks)
        vast = self.alone(selecting("vast", Reads("vast", 1, box(100, 100, 100))))
        print(f"\nA box of 100³ from an array of 10¹² chunks takes {vast} ms.")

    def threads(self, rows: list[Row]) -> None:
        print_heading("One thread against two", "Read all, ms", "One", "Two", "Gain")
        field: dict[str, Contestant] = {it: contestants.zarrkit(self.programs, f"--threads={it}") for it in "12"}
        for row in rows:
            outcomes = self.outcomes(row, field)
            one, two = (float(outcomes[count]) for count in field)
            print_row(row.title, milliseconds(one), milliseconds(two), f"{one / two:.2f}")

    def kernels(self) -> None:
        print_heading("Kernels", "One thread, 512 KiB", "GB/s")
        for line in output(self.zarrkit.jobs, "kernels", "", "").splitlines():
            print_row(*line.split("\t"))
        print_heading("Length-prefixed byte arrays", "ms", "zarrkit", "fastparquet", "numcodecs", "Lead")
        for title, ours, *theirs in kernels.byte_arrays(self.zarrkit.jobs, self.scratch):
            print_row(title, *map(milliseconds, [ours, *theirs]), f"{min(theirs) / ours:.1f}")


def main() -> None:
    names = [*TABLES, "scaling", "kernels"]
    parser = race_parser(__doc__, (row.name for table in TABLES.values() for row in table.rows), ROUNDS)
    add_local_options(parser, names, PEERS)
    parser.add_argument("--zarrs-tools", type=Path, default="", help="the folder of zarrs's own tools")
    parser.add_argument("--zarrs-jobs", type=Path, default="zarrs-jobs", help="the program of zarrs_jobs.rs")
    options = parser.parse_args()
    peers: dict[str, Contestant] = {
        "zarrs": contestants.zarrs(options.zarrs_tools, options.zarrs_jobs),
        "tensorstore": contestants.with_tensorstore,
        "zarr-python": contestants.with_zarr_python,
    }
    peers = {name: peer for name, peer in peers.items() if name not in options.without}

    def chosen_rows(table: str) -> list[Row]:
        return [row for row in TABLES[table].rows if row.name in options.rows]

    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        bench = Bench(options.data.resolve(), options.programs, Path(scratch).resolve(), peers, options.rounds)
        for name in options.tables or names:
            if name == "scaling":
                bench.scaling()
                bench.threads(chosen_rows("all"))
            elif name == "kernels":
                bench.kernels()
            elif rows := chosen_rows(name):
                bench.table(TABLES[name], rows)


if __name__ == "__main__":
    main()
