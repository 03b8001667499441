"""Stores at each of zarrkit's limits, which must be read, and past it, which must be refused at once."""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..edits import members, spelled
from ..elements import Json
from ..model import LITTLE, ZSTD, Array, Case, Files, Format, codec, sharding
from ..peers.common import line

JSON_DEPTH, RANK, NESTING = 128, 64, 16
MIB = 2**20


def lists(depth: int) -> str:
    """Attributes that take a zarr.json to this depth. The document and the attributes are two of the levels."""
    return '{"a": ' + "[" * (depth - 2) + "]" * (depth - 2) + "}"


def shards(depth: int) -> Json:
    return sharding((2,), [shards(depth - 1)], [LITTLE]) if depth else LITTLE


def structs(depth: int) -> Any:
    return [("a", structs(depth - 1))] if depth else "<i2"


def padded_past_one_gib(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed, packed.open("zarr.json", "w") as entry:
        entry.write(files["zarr.json"])
        for _ in range(1024):
            entry.write(b" " * MIB)
    return buffer.getvalue()


def cases() -> Iterator[Case]:
    past = partial(Case, fault="limit", rule="limit-exceeded")
    pair = partial(Array, shape=(2,), chunks=(2,))

    # As attributes, this would be too deep for many parsers of case.json and of an adapter's replies.
    deep = [spelled("note", '{"must_understand": false, ' + lists(JSON_DEPTH).removeprefix("{"))]
    yield Case("v3", "limits/json-depth", "JSON is nested 128 deep.", pair(), edits=deep, limit="json-depth")
    for name, depth in (("exceeded", JSON_DEPTH + 1), ("far-exceeded", 20_000)):
        edit = spelled("attributes", lists(depth))
        yield past(
            "v3",
            f"limits/json-depth-{name}",
            f"JSON is nested {depth} deep.",
            pair(),
            edits=[edit],
            limit="json-depth",
            refuse="128",
        )

    versions: tuple[Format, ...] = ("v2", "v3")
    for version in versions:
        widest = Array(shape=(1,) * (RANK - 1) + (3,), chunks=(1,) * (RANK - 1) + (2,), missing=(), separator=".")
        yield Case(version, "limits/rank", "64 dimensions.", widest, limit="rank")
        ones = [1] * (RANK + 1)
        grid = members(chunks=ones) if version == "v2" else members(chunk_grid=codec("regular", chunk_shape=ones))
        yield past(
            version,
            "limits/rank-exceeded",
            "65 dimensions.",
            pair(missing=[0]),
            edits=[members(shape=ones), grid],
            limit="rank",
            refuse="64",
        )
        yield Case(
            version, "limits/struct-nesting", "Structs are nested 16 deep.", line(structs(NESTING)), limit="nesting"
        )
        yield past(
            version,
            "limits/struct-nesting-exceeded",
            "Structs are nested 17 deep.",
            pair(structs(NESTING + 1)),
            limit="nesting",
            refuse="16",
        )

    yield Case(
        "v3", "limits/shard-nesting", "Shards are nested 16 deep.", pair(codecs=[shards(NESTING)]), limit="nesting"
    )
    yield past(
        "v3",
        "limits/shard-nesting-exceeded",
        "Shards are nested 17 deep.",
        pair(codecs=[shards(NESTING + 1)]),
        limit="nesting",
        refuse="16",
    )

    about = "Spaces pad a document to over 1 GiB, which a zip file holds in 1 MB."
    yield past(
        "v3",
        "limits/metadata-bytes-exceeded",
        about,
        pair(),
        pack=padded_past_one_gib,
        limit="metadata-bytes",
        refuse="zarr.json",
    )

    huge = members(chunk_grid=codec("regular", chunk_shape=[MIB, MIB]))
    small = partial(Array, shape=(4, 4), chunks=(4, 4))
    about = "The chunk shape declares 4 TiB, and the stored chunk has 64 bytes."
    array = small(codecs=[LITTLE, ZSTD])
    yield past("v3", "limits/chunk-bytes-exceeded", about, array, edits=[huge], limit="chunk-bytes", refuse="c/0/0")
    # The shard is found to be shorter than its index before anything is allocated.
    about = "The shard shape implies an index of 16 TiB."
    array = small(codecs=[sharding((1, 1))])
    yield past(
        "v3",
        "limits/shard-index-exceeded",
        about,
        array,
        edits=[huge],
        limit="chunk-bytes",
        refuse="c/0/0",
        rule="chunk-damaged",
    )
