"""Results that show as the tool prints them."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

T = TypeVar("T")
MOST_LINES = 200


def abridged(text: str) -> str:
    lines = text.split("\n", MOST_LINES)
    if len(lines) > MOST_LINES:
        more = lines.pop().count("\n") + 1
        lines.append(f"... and {more} more, which print() shows")
    return "\n".join(lines)


def printable(text: str) -> str:
    """Text from a store, made safe for a terminal."""
    return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


class Report(Mapping[str, T]):
    """What a chore has found, by the path of each node. `""`, `"."` and `"/"` all stand for the top."""

    def __init__(self, found: Mapping[str, T], text: str) -> None:
        self._found, self._text = found, text

    def __getitem__(self, path: str) -> T:
        return self._found["" if path == "." else str(path).strip("/")]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return abridged(self._text)
