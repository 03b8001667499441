"""`zarrkit diff`"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Unpack

from zarrkit import _native
from zarrkit._array_like import ArrayLike, source_route
from zarrkit._chores.arguments import check_choice, check_count, names
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._chores.report import abridged
from zarrkit._location import REVISIONS
from zarrkit._reach import StoreOptions, Where, is_place
from zarrkit._threads import budget


@dataclass(frozen=True)
class Comparison:
    scope: str
    tolerance: float
    relative_tolerance: float
    ignore_attributes: tuple[str, ...]
    examples: int


class Differences(list[dict[str, Any]]):
    """A list in the form that `zarrkit diff --json` prints, which shows as the command's text."""

    def __init__(self, differences: Iterable[dict[str, Any]] = (), text: str = "") -> None:
        super().__init__(differences)
        self._text, self._told = text, list(self)

    def __str__(self) -> str:
        return self._text if self._text and self == self._told else super().__repr__()

    def __repr__(self) -> str:
        return abridged(str(self))


def diff(
    left: "Where | ArrayLike",
    right: "Where | ArrayLike",
    *,
    node: str = "",
    other_node: str | None = None,
    other_branch: str | None = None,
    other_tag: str | None = None,
    other_snapshot: str | None = None,
    scope: Literal["values", "metadata", "layout"] = "metadata",
    tolerance: float = 0,
    relative_tolerance: float = 0,
    ignore_attributes: str | Iterable[str] = (),
    examples: int = 5,
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Differences:
    """The differences between two nodes and all below them. There are none if the list is empty.

    The `scope` is shapes and values; those with data types, fill values and attributes; or all of that with formats,
    chunks and codecs. `examples` is how many of an array's differing elements to give. A `branch`, `tag` or `snapshot`
    is the left side's, and what starts with `other_` the right's. The rest holds for each side that is a store.
    """
    check_choice("the scope", scope, "values", "metadata", "layout")
    check_count("examples", examples)
    named = {"branch": other_branch, "tag": other_tag, "snapshot": other_snapshot}
    own: Any = {name: it for name, it in options.items() if name in REVISIONS}
    other: Any = {name: it for name, it in named.items() if it is not None}
    if is_place(right):
        other |= {name: it for name, it in options.items() if name not in REVISIONS}
        other_node = node if other_node is None else other_node
    first = source_route(left, node, options) if is_place(left) or not is_place(right) else source_route(left, "", own)
    routes = first, source_route(right, other_node or "", other)
    comparison = Comparison(scope, tolerance, relative_tolerance, names(ignore_attributes), examples)
    with watching(progress, "comparing") as observer:
        text, document = _native.diff(routes, budget(threads), observer, comparison)
    return Differences(json.loads(document)["differences"], text)
