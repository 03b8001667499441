"""`zarrkit digest`"""

import warnings
from typing import Unpack

from zarrkit import _native
from zarrkit._array_like import ArrayLike, source_route
from zarrkit._chores.arguments import Errors, check_choice
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._chores.report import Report, printable
from zarrkit._reach import StoreOptions, Where
from zarrkit._threads import budget


def digest(
    store: "Where | ArrayLike",
    node: str = "",
    *,
    errors: Errors = "raise",
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Report[str]:
    """A hash of the values of a node and of each below it, whatever their chunks, codecs and format.

    The paths start from that node, whose own digest is under `""` and stands for all the others.
    """
    check_choice("errors", errors, "raise", "warn")
    with watching(progress, "hashing") as observer:
        found = _native.digest(source_route(store, node, options), budget(threads), observer, errors == "raise")
    # A group has the error of a node below it, which is worth telling only once.
    for error in dict.fromkeys(text for _, is_known, text in found if not is_known):
        warnings.warn(error, stacklevel=2)
    digests = {path: text for path, is_known, text in found if is_known}
    return Report(digests, "\n".join(f"{text}  {printable(path) or '.'}" for path, text in digests.items()))
