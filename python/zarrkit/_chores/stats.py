"""`zarrkit stats`"""

import json
import warnings
from dataclasses import dataclass, fields
from typing import Unpack

from zarrkit import _native
from zarrkit._array_like import ArrayLike, source_route
from zarrkit._chores.arguments import Errors, check_choice
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._chores.report import Report
from zarrkit._reach import StoreOptions, Where
from zarrkit._threads import budget


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """A summary of an array's values, unpacked and masked as xarray shows them. A date is a string in ISO 8601."""

    path: str
    count: int
    """How many elements are not missing."""
    missing: int
    """How many are masked, NaN or NaT."""
    min: float | str | None
    """None if every element is missing, or if the type has no order."""
    max: float | str | None
    mean: float | str | None
    units: str | None


def stats(
    store: "Where | ArrayLike",
    node: str = "",
    *,
    errors: Errors = "raise",
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Report[Statistics]:
    """Counts the values of each array at or below a node, and finds their minimum, maximum and mean."""
    check_choice("errors", errors, "raise", "warn")
    with watching(progress, "reading") as observer:
        route = source_route(store, node, options)
        text, document = _native.stats(route, budget(threads), observer, errors == "raise")
    found = {}
    for array in json.loads(document)["nodes"]:
        if array["error"] is not None:
            warnings.warn(array["error"], stacklevel=2)
            continue
        # JSON has no number for these.
        array |= {
            it: float(array[it]) for it in ("min", "max", "mean") if array[it] in ("Infinity", "-Infinity", "NaN")
        }
        found[array["path"]] = Statistics(**{it.name: array[it.name] for it in fields(Statistics)})
    return Report(found, text)
