"""Races the Python package against tensorstore on small reads from afar. `cargo xtask bench remote-loader` runs it."""

import dataclasses
from pathlib import Path

import zarrkit
from harness import arrays, network
from harness.libraries import time_reads
from harness.options import race_parser
from harness.selections import LOADER
from harness.tables import LeadTable
from harness.turns import Contest, race

ROUNDS = 3
CALLS = 10
CONTESTS = [Contest("Lead of `open`", "`open`", ["tensorstore"])]


def add_row(table: LeadTable, row: str, data: Path, url: str, rounds: int) -> None:
    reads = dataclasses.replace(LOADER[row], calls=min(LOADER[row].calls, CALLS))
    source, url = arrays.source(data, reads.store), f"{url}/{reads.store}"
    selections = reads.selections(source.shape)

    def by_zarrkit(is_checked: bool) -> float:
        return time_reads(zarrkit.open(url).__getitem__, selections, source if is_checked else None)

    def by_tensorstore(is_checked: bool) -> float:
        array = network.open_with_tensorstore({"driver": "http", "base_url": f"{url}/"})
        return time_reads(lambda part: array[part].read().result(), selections, source if is_checked else None)

    outcomes = race(row, {"`open`": by_zarrkit, "tensorstore": by_tensorstore}, CONTESTS, rounds)
    table.add(row, reads.calls * network.ROUND_TRIP, outcomes)


def main() -> None:
    parser = race_parser(__doc__, LOADER, ROUNDS)
    parser.add_argument("folder", type=Path, help="a web server's folder")
    parser.add_argument("url", help="that folder's URL, behind the delaying proxy")
    options = parser.parse_args()
    rows = [row for row in LOADER if row in options.rows]
    for name in {LOADER[row].store for row in rows}:
        (options.folder / name).symlink_to(arrays.store(options.data.resolve(), name))
    table = LeadTable("Small reads over a network", ["`open`", "tensorstore"], CONTESTS)
    for row in rows:
        add_row(table, row, options.data, options.url.rstrip("/"), options.rounds)
    table.finish()


if __name__ == "__main__":
    main()
