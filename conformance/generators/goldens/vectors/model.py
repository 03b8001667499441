"""What a table says about a vector, and the file that holds several.

A vector's basis is one string: clause ids separated by spaces, a sentence on what writers do, or `limit:NAME`.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from ..elements import Json


@dataclass(frozen=True)
class Table:
    # `folder/name`.
    path: str
    about: str
    # The packages that the answers come from, besides the specifications.
    peers: str
    vectors: Iterable[Json]

    def save(self, root: Path) -> int:
        source = ["the specifications", *(f"{peer} {version(peer)}" for peer in self.peers.split())]
        head = json.dumps({"kind": self.path, "about": self.about, "source": ", ".join(source)})
        lines = dict.fromkeys(json.dumps(vector, ensure_ascii=False, allow_nan=False) for vector in self.vectors)
        path = root / f"{self.path}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'{head[:-1]}, "vectors": [\n{",\n".join(lines)}\n]}}\n', encoding="utf-8")
        return len(lines)


def gives(basis: str, given: Json, notes: str = "", /, **expect: Json) -> Json:
    """`notes` are the codes of the deviations and the advice, separated by spaces."""
    noted = {"notes": sorted(notes.split())} if notes else {}
    return {"given": given, "expect": expect, **noted, **cited(basis)}


def refused(basis: str, given: Json, rules: str) -> Json:
    return {"given": given, **refusal(rules), **cited(basis)}


def refusal(rules: str) -> Json:
    return {"refuse": sorted(rules.split())}


def cited(basis: str) -> Json:
    if basis.startswith("limit:"):
        return {"limit": basis.removeprefix("limit:")}
    return {"practice": basis} if basis.endswith(".") else {"clauses": sorted(set(basis.split()))}
