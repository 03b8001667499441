"""`zarrkit bench`"""

from dataclasses import dataclass
from typing import Literal, Unpack

from zarrkit import _native
from zarrkit._chores.arguments import check_choice, to_read
from zarrkit._chores.select import Select, selector
from zarrkit._errors import ArgumentError
from zarrkit._reach import StoreOptions, Where
from zarrkit._threads import budget


@dataclass(frozen=True)
class Timing:
    """How long it took to open an array, and to decode `nbytes` of its elements."""

    nbytes: int
    seconds: float

    def __repr__(self) -> str:
        rate = self.nbytes / self.seconds / 1e9
        return f"decoded {self.nbytes} bytes in {self.seconds * 1e3:.1f} ms: {rate:.2f} GB/s"


def bench(
    store: Where,
    node: str = "",
    *,
    mode: Literal["all", "chunks"] = "all",
    select: Select | None = None,
    threads: int | None = None,
    **options: Unpack[StoreOptions],
) -> Timing:
    """Times the decoding of an array or of a selection into one buffer, or of each chunk with none kept."""
    check_choice("the mode", mode, "all", "chunks")
    if mode == "chunks" and select is not None:
        raise ArgumentError("the mode 'chunks' decodes the whole array, and takes no selection")
    wanted = selector(select) if mode == "all" else None
    return Timing(*_native.bench(to_read(store, node, options), budget(threads), wanted))
