"""`zarrkit attrs`"""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from zarrkit import _native
from zarrkit._attributes import attributes_json
from zarrkit._chores.arguments import to_edit, to_read
from zarrkit._errors import ArgumentError
from zarrkit._reach import StoreOptions, Where
from zarrkit._threads import budget


def attrs(
    store: Where,
    node: str = "",
    *,
    set: Mapping[str, Any] | None = None,
    delete: str | Iterable[str] = (),
    threads: int | None = None,
    **options: Unpack[StoreOptions],
) -> dict[str, Any]:
    """A node's attributes, after those in `set` have been set and those in `delete` deleted, in one step.

    Unlike the `attrs` of an open node, this also edits a zip file, and an array whose codecs zarrkit lacks.
    """
    new, removed = set or {}, [delete] if isinstance(delete, str) else list(delete)
    if both := [name for name in removed if name in new]:
        raise ArgumentError(f"{both[0]!r} is both set and deleted")
    if not new and not removed:
        return dict(json.loads(_native.attrs(to_read(store, node, options), budget(threads), "{}", [])))
    with to_edit(store, node, options) as route:
        return dict(json.loads(_native.attrs(route, budget(threads), attributes_json(new), removed)))
