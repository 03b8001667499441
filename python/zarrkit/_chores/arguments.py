"""The arguments that several chores take."""

import contextlib
import operator
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from zarrkit._errors import ArgumentError, ReadOnlyError, UnsupportedError
from zarrkit._location import Location
from zarrkit._reach import Route, StoreOptions, Where, can_delete, place, reach, writing

Errors: TypeAlias = Literal["raise", "warn"]
"""What to do about a node that cannot be read: to raise, or to warn and leave it out."""


def to_read(store: Where, node: str, options: StoreOptions) -> Route:
    return reach(place(store, node, **options), writes=False)


def writable(store: Where, node: str, options: StoreOptions) -> Location:
    location = place(store, node, **options)
    if getattr(store, "read_only", False):
        raise ReadOnlyError(f"{location} has been opened only to read")
    return location


def check_deletes(location: Location, option: str) -> None:
    """The chore would otherwise fail half way."""
    if not can_delete(location):
        raise UnsupportedError(f"{location} cannot delete keys, as {option} must: for a zip file, give its path")


@contextlib.contextmanager
def to_edit(store: Where, node: str, options: StoreOptions) -> Iterator[Route]:
    with writing(location := writable(store, node, options)):
        yield reach(location, writes=True)


def names(given: str | Iterable[str]) -> tuple[str, ...]:
    """Text is a list with commas, as on the command line."""
    return tuple(filter(None, map(str.strip, given.split(","))) if isinstance(given, str) else given)


def check_choice(name: str, given: object, *choices: object) -> None:
    if given not in choices:
        *others, last = map(repr, choices)
        raise ArgumentError(f"{name} is {', '.join(others)} or {last}, not {given!r}")


def check_count(name: str, given: int | None, least: int = 0) -> None:
    if given is not None and not least <= operator.index(given) < 2**63:
        raise ArgumentError(f"{name} is a count of {least} or more, not {given}")
