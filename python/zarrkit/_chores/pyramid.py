"""`zarrkit pyramid`"""

from typing import Unpack

from zarrkit import _native
from zarrkit._chores.arguments import check_count, to_edit
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._reach import StoreOptions, Where
from zarrkit._threads import budget


def pyramid(
    store: Where,
    node: str = "",
    *,
    levels: int | None = None,
    durable: bool = False,
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> dict[str, tuple[int, ...]]:
    """Adds levels of lower resolution to an OME-Zarr image and its labels, and gives the shape of each by its path.

    `levels` is the number in all. By default they go on until a plane fits in one chunk, and in 256 by 256 pixels.
    """
    check_count("levels", levels, least=1)
    with to_edit(store, node, options) as route, watching(progress, "downsampling") as observer:
        added = _native.pyramid(route, budget(threads), observer, levels, durable)
    return {path: tuple(shape) for path, shape in added}
