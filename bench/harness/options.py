"""The options of the races that print leads."""

import argparse
from collections.abc import Collection, Iterable
from pathlib import Path


def race_parser(about: str | None, rows: Iterable[str], rounds: int) -> argparse.ArgumentParser:
    names = list(dict.fromkeys(rows))
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--rows", nargs="+", choices=names, default=names, help="run only these")
    parser.add_argument("--rounds", type=positive, default=rounds, help=f"{rounds} by default")
    parser.add_argument("--data", type=Path, required=True, help="where the arrays are kept between runs")
    return parser


def add_local_options(parser: argparse.ArgumentParser, tables: Collection[str], peers: Collection[str]) -> None:
    parser.add_argument("tables", nargs="*", choices=tables, help="all of them, by default")
    parser.add_argument("--without", nargs="+", choices=peers, default=[], help="leave these peers out")
    parser.add_argument("--programs", type=Path, required=True, help="the folder of zarrkit and zarrkit-jobs")
    parser.add_argument("--scratch", type=Path, default="/dev/shm", help="where to write; a disk would add noise")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)
