"""`zarrkit log`"""

import json
import warnings
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Unpack

from zarrkit import _native
from zarrkit._chores.arguments import to_read
from zarrkit._chores.report import abridged
from zarrkit._errors import ArgumentError, UnsupportedError
from zarrkit._location import REVISIONS
from zarrkit._reach import Adapted, StoreOptions, Where
from zarrkit._threads import budget

UNLISTED = "a web server cannot list the branches and tags of format version 1"


@dataclass(frozen=True, kw_only=True)
class Commit:
    id: str
    """The id of its snapshot."""
    parent: str | None
    time: datetime
    message: str
    metadata: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class History:
    commits: list[Commit]
    """From the newest."""
    branches: dict[str, str]
    """The id of the commit that each is at."""
    tags: dict[str, str]
    _text: str = field(compare=False)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return abridged(self._text)


def log(store: Where, *, all: bool = False, threads: int | None = None, **options: Unpack[StoreOptions]) -> History:
    """The commits that led to a version of an Icechunk repository, or with `all` those of every branch and tag."""
    if all and any(options.get(name) is not None for name in REVISIONS):
        raise ArgumentError("all=True cannot go with a branch, a tag or a snapshot")
    route = to_read(store, "", options)
    if isinstance(route, Adapted) and route.is_icechunk:
        raise UnsupportedError("a session's store has no history: give the repository's path or URL")
    (text, document), has_all_refs = _native.log(route, budget(threads), all)
    if not has_all_refs:
        if all:
            raise UnsupportedError(UNLISTED)
        warnings.warn(f"{UNLISTED}, so only main is given", stacklevel=2)
    found = json.loads(document)
    commits = [Commit(**it | {"time": datetime.fromisoformat(it["time"])}) for it in found["commits"]]
    return History(commits=commits, branches=found["branches"], tags=found["tags"], _text=text)
