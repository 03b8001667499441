"""Zip files as various tools pack them."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any
from unittest import mock
from zipfile import ZIP_DEFLATED, ZIP_STORED

from ..edits import flip, halve
from ..model import LITTLE, ZSTD, Array, Case, Files, Format, sharding
from ..peers.common import hierarchy, line, sharded, square

PRACTICE = "A store is often packed into a zip file, with one entry for each key."


class Stream(io.BytesIO):
    """A file that cannot seek, so that sizes follow each entry in a data descriptor."""

    def seek(self, *_: Any) -> int:
        raise OSError("cannot seek")


def archive(
    entries: Iterable[tuple[str, bytes]],
    method: int = ZIP_STORED,
    comment: bytes = b"",
    file: type[io.BytesIO] = io.BytesIO,
) -> bytes:
    buffer = file()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", method) as packed:
        packed.comment = comment
        for name, data in entries:
            packed.writestr(name, data)
    return buffer.getvalue()


def plain(files: Files, **style: Any) -> bytes:
    return archive(sorted(files.items()), **style)


deflated = partial(plain, method=ZIP_DEFLATED)


def zip64(files: Files) -> bytes:
    with mock.patch.multiple(zipfile, ZIP64_LIMIT=1, ZIP_FILECOUNT_LIMIT=1):
        data = plain(files)
    # As in a truly large file, the classic end record gives no counts, size or offset.
    return data[:-14] + b"\xff" * 12 + data[-2:]


def with_folders(files: Files) -> Files:
    return files | {key[: end + 1]: b"" for key in files for end, letter in enumerate(key) if letter == "/"}


def under_top_folder(files: Files) -> Files:
    return with_folders({f"data.zarr/{key}": data for key, data in files.items()})


def with_stale_entries(files: Files) -> bytes:
    return archive([*((key, b"stale") for key in sorted(files)), *sorted(files.items())])


def sound() -> Iterator[Case]:
    table: list[tuple[Format, str, str, Callable[[Files], bytes]]] = [
        ("v2", "deflated", "Entries are deflated.", deflated),
        ("v3", "folder-entries", "Folders have entries of their own.", lambda files: plain(with_folders(files))),
        ("v3", "zip64", "Sizes and offsets are in Zip64 records.", zip64),
        ("v2", "data-descriptors", "Sizes follow each entry's data.", partial(deflated, file=Stream)),
        ("v3", "comment", "A comment follows the end record.", partial(plain, comment=b"Packed for a test.")),
    ]
    for version, name, about, pack in table:
        yield hierarchy(version, f"zip/{name}", about, pack=pack, practice=PRACTICE)
    shards = sharded(sharding((2, 3), [LITTLE, ZSTD]))
    yield Case("v3", "zip/sharded", "Ranges are read from stored entries.", shards, pack=plain, practice=PRACTICE)
    yield Case(
        "v3", "zip/sharded-deflated", "Ranges are read from deflated entries.", shards, pack=deflated, practice=PRACTICE
    )
    names = {"foo": line(), "FOO": line("u1"), "größe": line("f4")}
    about = "Names that differ only in letter case, and one that is not ASCII."
    yield Case("v3", "zip/names", about, names, {"": {}}, pack=plain, cites="v3.name.case-sensitive", practice=PRACTICE)


def deviating() -> Iterator[Case]:
    appended = "zarr-python overwrites a key in a zip file by appending another entry."
    yield Case(
        "v2",
        "zip/duplicates",
        "The last entry of each name counts.",
        square(),
        pack=with_stale_entries,
        practice=appended,
    )
    finder = {"__MACOSX/data.zarr/._zarr.json": b"\0\5\x16\7"}
    table: list[tuple[Format, str, str, Files]] = [
        ("v2", "top-folder", "The store's folder was zipped, not its contents.", {}),
        ("v3", "top-folder-finder", "The store's folder was zipped by the macOS Finder.", finder),
    ]
    for version, name, about, extra in table:
        yield hierarchy(
            version,
            f"zip/{name}",
            about,
            pack=lambda files, extra=extra: deflated(under_top_folder(files) | extra),
            practice=PRACTICE,
            deviates="Every key lies under one top folder.",
            rule="zip-top-folder",
        )


def damaged() -> Iterator[Case]:
    def bit_flip(files: Files) -> bytes:
        data = plain(files)
        return flip(data.index(files["c/2/0"]))(data)

    def truncated(files: Files) -> bytes:
        return halve(plain(files))

    for name, about, pack, word in [
        ("truncated", "A download stopped halfway.", truncated, "zip"),
        ("bit-flip", "An entry no longer matches its CRC.", bit_flip, "c/2/0"),
    ]:
        yield Case(
            "v3",
            f"damaged/zip-{name}",
            about,
            Array(),
            pack=pack,
            practice=PRACTICE,
            refuse=word,
            fault="chunk",
            rule="store-damaged",
        )


def cases() -> Iterator[Case]:
    yield from sound()
    yield from deviating()
    yield from damaged()
