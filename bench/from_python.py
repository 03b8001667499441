"""Races the Python package against the other libraries, in one process. `cargo xtask bench python` runs it.

The exit status is 1 if a table that was run whole misses its goal.
"""

import shutil
import statistics
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import arrays, libraries
from harness.libraries import Opener
from harness.limits import Limits
from harness.options import add_local_options, race_parser
from harness.selections import LOADER, Reads, box
from harness.tables import LeadTable
from harness.turns import Contest, race, timed

ROUNDS = 5
OPEN = Contest("Lead of `open`", "`open`", libraries.PEERS)
PIPELINE = Contest("Lead of the pipeline", "pipeline", libraries.PIPELINES)
CONTESTS = (OPEN, PIPELINE)
WHOLE = {name: Reads(name, 1, box()) for name in arrays.MAIN}


@dataclass
class Bench:
    data: Path
    scratch: Path
    limits: Limits
    openers: dict[str, Opener]
    rounds: int

    def read(self, table: LeadTable, row: str) -> None:
        reads = (WHOLE | LOADER)[row]
        store, source = arrays.store(self.data, reads.store), arrays.source(self.data, reads.store)
        selections = reads.selections(source.shape)
        # This comes first, since it also brings the files into memory.
        limit = self.limits.of_reads(store, selections)

        def attempt(name: str, is_checked: bool) -> float:
            return libraries.time_reads(self.openers[name](store, "r").read, selections, source if is_checked else None)

        table.add(row, limit, race(row, {name: partial(attempt, name) for name in self.openers}, CONTESTS, self.rounds))

    def write(self, table: LeadTable, row: str) -> None:
        model, source = arrays.store(self.data, row), arrays.source(self.data, row)
        store, sizes = self.scratch / "written.zarr", {}

        def attempt(name: str, is_checked: bool) -> float:
            shutil.rmtree(store, ignore_errors=True)
            store.mkdir()
            document = Path(shutil.copy(arrays.document(model), store))
            seconds, _ = timed(partial(self.openers[name](store, "r+").write_all, source))
            if is_checked:
                if document.read_bytes() != arrays.document(model).read_bytes():
                    raise NotImplementedError("it replaced the metadata with its own")
                arrays.check(read_back(store, source), source)
                sizes[name] = arrays.stored_bytes(store)
            return seconds

        outcomes = race(row, {name: partial(attempt, name) for name in self.openers}, CONTESTS, self.rounds)
        fastest = [name for name in sizes if outcomes[name] == OPEN.time_to_beat(outcomes)]
        size = f"{sizes[OPEN.ours] / sizes[fastest[0]]:.2f}" if fastest else ""
        table.add(row, self.limits.of_whole(model, "encode"), outcomes, size)


def read_back(store: Path, source: arrays.Values) -> arrays.Values:
    """zarr-python would take seconds over small chunks, so it reads only the strings, which tensorstore lacks."""
    if source.dtype.kind == "T":
        handle = libraries.with_pipeline(libraries.PIPELINES["fused"], store, "r")
    else:
        handle = libraries.with_tensorstore(store, "r")
    values: arrays.Values = handle.read(...)
    return values


@dataclass
class Table:
    title: str
    rows: list[str]
    add_row: Callable[[Bench, LeadTable, str], None]
    # The least mean lead in each contest, and the least lead in any row.
    goals: tuple[float, float]
    floor: float = 0
    more_columns: tuple[str, ...] = ()

    def misses(self, table: LeadTable) -> Iterator[str]:
        for (ours, leads), goal in zip(table.leads.items(), self.goals, strict=True):
            if len(leads) == len(self.rows) and (statistics.geometric_mean(leads) < goal or min(leads) < self.floor):
                yield f"{self.title}: the goal for {ours} is a mean lead of {goal}, and no row under {self.floor}"


TABLES = {
    "read": Table("Whole arrays", list(WHOLE), Bench.read, (1.8, 1.8), floor=0.95),
    "loader": Table("Small reads", list(LOADER), Bench.read, (1.5, 1.5), floor=0.95),
    "write": Table("Writing", list(WHOLE), Bench.write, (1.5, 1.3), more_columns=("Size, to the fastest peer's",)),
}


def main() -> None:
    parser = race_parser(__doc__, WHOLE | LOADER, ROUNDS)
    add_local_options(parser, list(TABLES), libraries.PEERS)
    options, misses = parser.parse_args(), list[str]()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        scratch = Path(folder).resolve()
        openers = {name: it for name, it in libraries.openers(scratch).items() if name not in options.without}
        limits = Limits(options.programs / "zarrkit-jobs", scratch)
        bench = Bench(options.data.resolve(), scratch, limits, openers, options.rounds)
        for chosen in (TABLES[name] for name in options.tables or TABLES):
            if rows := [row for row in chosen.rows if row in options.rows]:
                table = LeadTable(chosen.title, list(openers), CONTESTS, *chosen.more_columns)
                for row in rows:
                    chosen.add_row(bench, table, row)
                table.finish()
                misses += chosen.misses(table)
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
