"""`zarrkit migrate`"""

import contextlib
import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Unpack

from zarrkit import _native
from zarrkit._chores.arguments import check_choice, check_deletes, to_edit, to_read
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._reach import StoreOptions, Where, place
from zarrkit._threads import budget


@dataclass(frozen=True)
class Request:
    dry_run: bool
    remove_v2: bool
    prefer: int | None
    quote_non_finite: bool
    warn: Callable[[str], None]


@dataclass(frozen=True)
class Migration:
    """The keys that have been written and deleted, in order. After a dry run, those that would be."""

    writes: list[str]
    deletions: list[str]


def migrate(
    store: Where,
    node: str = "",
    *,
    dry_run: bool = False,
    remove_v2: bool = False,
    prefer: Literal[2, 3] | None = None,
    quote_non_finite: bool = False,
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Migration:
    """Turns a version 2 hierarchy into version 3 in place, without touching its chunks.

    The old documents stay unless `remove_v2` is set. `prefer` says which is right where the two versions disagree.
    `quote_non_finite` writes NaN and infinities in attributes as strings. Any warning comes before the first change.
    """
    check_choice("prefer", prefer, 2, 3, None)
    if remove_v2 and not dry_run:
        check_deletes(place(store), "remove_v2")
    request = Request(dry_run, remove_v2, prefer, quote_non_finite, functools.partial(warnings.warn, stacklevel=2))
    reached = contextlib.nullcontext(to_read(store, node, options)) if dry_run else to_edit(store, node, options)
    with reached as route, watching(progress, "migrating") as observer:
        return Migration(*_native.migrate(route, budget(threads), observer, request))
