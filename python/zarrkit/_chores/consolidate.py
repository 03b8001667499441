"""`zarrkit consolidate`"""

from typing import Literal, Unpack

from zarrkit import _native
from zarrkit._chores.arguments import to_edit
from zarrkit._errors import UnsupportedError
from zarrkit._group import Group
from zarrkit._layouts import check_format
from zarrkit._open import open_consolidated
from zarrkit._reach import Adapted, StoreOptions, Where
from zarrkit._threads import budget


def consolidate(
    store: Where,
    node: str = "",
    *,
    zarr_format: Literal[2, 3] | None = None,
    threads: int | None = None,
    **options: Unpack[StoreOptions],
) -> int:
    """Gathers the metadata of a group and all below it under one key, and gives the number of nodes.

    `zarr_format` says which documents to gather, in a store that has both.
    """
    check_format(zarr_format)
    with to_edit(store, node, options) as route:
        if isinstance(route, Adapted) and not route.has_consolidated:
            raise UnsupportedError("this kind of store takes no consolidated metadata")
        return _native.consolidate(route, budget(threads), zarr_format)


def consolidate_metadata(store: Where, path: str | None = None, zarr_format: Literal[2, 3] | None = None) -> Group:
    """zarr-python's spelling of `consolidate`. It gives the group, opened to read."""
    consolidate(store, path or "", zarr_format=zarr_format)
    return open_consolidated(store, path=path, zarr_format=zarr_format)
