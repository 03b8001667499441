"""Checking and comparing stores."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Unpack, cast

from zarrkit import _native
from zarrkit._array_like import ArrayLike, source_route
from zarrkit._errors import ArgumentError
from zarrkit._location import REVISIONS
from zarrkit._reach import StoreOptions, Where, place, reach
from zarrkit._threads import budget


@dataclass(frozen=True, kw_only=True)
class Validation:
    """What `validate` found, in the form that `zarrkit validate --json` prints. It is true if the store passed."""

    findings: list[dict[str, Any]]
    """The first 10,000 problems."""
    summary: dict[str, Any]
    """The verdict, and how much was checked and found."""

    @property
    def passed(self) -> bool:
        return bool(self.summary["passed"])

    def __bool__(self) -> bool:
        return self.passed


def validate(
    location: Where,
    *,
    data: bool = False,
    strict: bool = False,
    readers: Iterable[str] = (),
    threads: int | None = None,
    **options: Unpack[StoreOptions],
) -> Validation:
    """Checks a node and all below it against the specifications. A fault in the store is a finding, not an exception.

    `data` also decodes every stored chunk, `strict` fails deviations too, and `readers` names other implementations
    whose trouble with the store's features is to be reported.
    """
    names = readers.split(",") if isinstance(readers, str) else list(readers)
    route = reach(place(location, **options), writes=False)
    report = json.loads(_native.validate(route, budget(threads), data, strict, names))
    return Validation(findings=report["findings"], summary=report["summary"])


def diff(
    left: "Where | ArrayLike",
    right: "Where | ArrayLike",
    *,
    scope: Literal["values", "metadata", "layout"] = "metadata",
    tolerance: float = 0,
    relative_tolerance: float = 0,
    examples: int = 5,
    threads: int | None = None,
    **options: Unpack[StoreOptions],
) -> list[dict[str, Any]]:
    """The differences between two nodes and all below them, in the form that `zarrkit diff --json` prints.

    The `scope` is shapes and values; those with data types, fill values and attributes; or all of that with formats,
    chunks and codecs. `examples` is how many of an array's differing elements to give. A `branch`, `tag` or
    `snapshot` is the left side's, and other options hold for both.
    """
    if scope not in ("values", "metadata", "layout"):
        raise ArgumentError(f"the scope is 'values', 'metadata' or 'layout', not {scope!r}")
    shared = cast(StoreOptions, {name: it for name, it in options.items() if name not in REVISIONS})
    places, tolerances = (source_route(left, options), source_route(right, shared)), (tolerance, relative_tolerance)
    return list(json.loads(_native.diff(places, budget(threads), scope, tolerances, examples)))
