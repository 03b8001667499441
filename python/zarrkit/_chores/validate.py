"""`zarrkit validate`"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

from zarrkit import _native
from zarrkit._chores.arguments import names, to_read
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._chores.report import abridged, printable
from zarrkit._reach import StoreOptions, Where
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

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {name}" for name, count in self.summary["findings"].items() if count)
        lines = (
            f"{it['class']}[{it['code']}] {it['key'] or it['node'] or '.'}: {it['message']}" for it in self.findings
        )
        return "\n".join([f"{'passed' if self else 'failed'}: {counts or 'no findings'}", *map(printable, lines)])

    def __repr__(self) -> str:
        return abridged(str(self))


def validate(
    location: Where,
    node: str = "",
    *,
    data: bool = False,
    strict: bool = False,
    readers: Iterable[str] = (),
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Validation:
    """Checks a node and all below it against the specifications. A fault in the store is a finding, not an exception.

    `data` also decodes every stored chunk, `strict` fails deviations too, and `readers` names other implementations
    whose trouble with the store's features is to be reported.
    """
    route = to_read(location, node, options)
    with watching(progress, "decoding") as observer:
        report = json.loads(_native.validate(route, budget(threads), observer, data, strict, names(readers)))
    return Validation(findings=report["findings"], summary=report["summary"])
