"""`zarrkit view`"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from zarrkit import _native
from zarrkit._array_like import ArrayLike, source_route
from zarrkit._chores.output import replacing
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._chores.select import Select, selector
from zarrkit._errors import ArgumentError
from zarrkit._reach import StoreOptions, Where
from zarrkit._threads import budget


@dataclass(frozen=True, kw_only=True)
class Picture:
    """A plane in greys, with row 0 on top and masked cells transparent. A notebook shows it."""

    png: bytes
    width: int
    height: int
    range: tuple[float, float] | None
    """The values that black and white stand for, unless none is finite and unmasked."""
    path: str
    """The array that was read. Of an image, it is one of the levels."""
    indices: tuple[int | None, ...]
    """Where the plane is along each axis, with None for its own two."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a file whose name ends in `.png`."""
        with replacing(_png_path(path)) as file:
            file.write(self.png)

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        indices = ", ".join(":" if it is None else str(it) for it in self.indices)
        greys = "from {} to {}".format(*self.range) if self.range else "all masked"
        return f"<zarrkit.Picture of {self.path or '.'!r}[{indices}], {self.width} x {self.height} pixels, {greys}>"


def view(
    store: "Where | ArrayLike",
    node: str = "",
    *,
    select: Select | None = None,
    size: int = 1024,
    output: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Picture:
    """Draws a plane of an array or of an OME-Zarr image, with at most `size` pixels along a side.

    The plane is along the last two axes of which more than one index is selected. `output` also saves it.
    """
    path = None if output is None else _png_path(output)
    with watching(progress, "reading") as observer:
        found = _native.view(source_route(store, node, options), budget(threads), observer, selector(select), size)
    picture = Picture(indices=tuple(found.pop("indices")), **found)
    if path is not None:
        picture.save(path)
    return picture


def _png_path(given: str | os.PathLike[str]) -> Path:
    """Only a picture is ever replaced, since a slip of the hand could name any file."""
    if (path := Path(given).expanduser()).suffix.lower() != ".png":
        raise ArgumentError(f"the picture is a PNG, so its name must end in .png, unlike {path.name!r}")
    return path
