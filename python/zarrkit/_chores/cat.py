"""`zarrkit cat`"""

import codecs
import contextlib
import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias, TypedDict, Unpack, get_args, overload

from zarrkit import _native
from zarrkit._chores.arguments import check_choice, to_read
from zarrkit._chores.output import replacing
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._chores.select import Select, Selector, selector
from zarrkit._errors import AlreadyExistsError, ArgumentError
from zarrkit._reach import StoreOptions, Where
from zarrkit._threads import budget

Format: TypeAlias = Literal["text", "json", "csv", "npy", "raw"]
Output: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str]

BINARY = ("npy", "raw")
SUFFIXES = {".txt": "text", ".json": "json", ".csv": "csv", ".npy": "npy", ".raw": "raw", ".bin": "raw"}


@dataclass(frozen=True)
class Export:
    format: str
    select: Selector
    abbreviate: bool
    decode: bool


class Text(str):
    """A string that shows without quotes, and with its lines apart."""

    def __repr__(self) -> str:
        return self.rstrip("\n")


class _Shared(TypedDict, total=False):
    select: Select | None
    all: bool
    decode: bool
    threads: int | None
    progress: ShowProgress


class _Options(_Shared, StoreOptions, total=False):
    pass


@overload
def cat(
    store: Where, node: str = "", *, format: Literal["text", "json", "csv"] = ..., **options: Unpack[_Options]
) -> str: ...
@overload
def cat(store: Where, node: str = "", *, format: Literal["npy", "raw"], **options: Unpack[_Options]) -> bytes: ...
@overload
def cat(
    store: Where,
    node: str = "",
    *,
    output: Output,
    format: Format | None = None,
    overwrite: bool = False,
    **options: Unpack[_Options],
) -> None: ...
def cat(
    store: Where,
    node: str = "",
    *,
    output: Output | None = None,
    format: Format | None = None,
    overwrite: bool = False,
    select: Select | None = None,
    all: bool = False,
    decode: bool = False,
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> str | bytes | None:
    """An array's values as text, JSON, CSV, a `.npy` file or raw bytes. `decode` gives them as xarray shows them.

    With an `output`, which is a path or an open file, they go there in bounded memory. A path's suffix gives the
    default format, and the file appears once it is whole. Without one, long text is abbreviated unless `all` is set.
    """
    path = Path(output).expanduser() if isinstance(output, str | os.PathLike) else None
    chosen = format or ("text" if path is None else _format_of(path))
    check_choice("the format", chosen, *get_args(Format))
    if path is not None and path.is_file() and not overwrite:
        raise AlreadyExistsError(f"{str(path)!r} exists: pass overwrite=True to replace it")
    export = Export(chosen, selector(select), abbreviate=output is None and not all, decode=decode)
    route, kept = to_read(store, node, options), io.BytesIO()
    opened = contextlib.nullcontext(kept if output is None else output) if path is None else replacing(path)
    with opened as file, watching(progress, "reading") as observer:
        _native.cat(route, budget(threads), observer, export, _writer(file, chosen))
    if output is not None:
        return None
    if chosen in BINARY:
        return kept.getvalue()
    return (Text if chosen == "text" else str)(kept.getvalue().decode())


def _format_of(path: Path) -> str:
    if (found := SUFFIXES.get(path.suffix.lower())) is None:
        raise ArgumentError(f"the name {path.name!r} tells no format: give one")
    return found


def _writer(file: Any, format: str) -> Callable[[bytes], object]:
    if hasattr(file, "encoding"):
        if format in BINARY:
            raise ArgumentError(f"the format {format!r} is binary, but the file has been opened for text")
        decoder = codecs.getincrementaldecoder("utf-8")()
        return lambda data: file.write(decoder.decode(data))

    def write_all(data: bytes) -> None:
        while data:
            if (count := file.write(data)) is None:
                raise BlockingIOError("the output takes no more without blocking")
            data = data[count:]

    # Only a file without a buffer may take less than it is given.
    return write_all if isinstance(file, io.RawIOBase) else file.write
