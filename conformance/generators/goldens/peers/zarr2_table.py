"""What zarr-python 2.18 writes: all of v2, and the 2022 draft of v3."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..edits import halve, members, remove, rewrite
from ..model import Array, Case, Format, numcodec
from ..values import listed
from . import common, numcodecs_table
from .common import compressible, line, scalar, square
from .numcodecs_table import ZLIB, compressed, filtered

UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as")
DRAFT = "zarr-python 2.18 writes the 2022 draft of v3."
OBJECT_CODECS = "numcodecs defines the object codecs, and zarr-python 2 puts one first among the filters."

# Name, what is special, and the type.
TYPES: list[tuple[str, str, Any]] = [
    ("byte-string", "Byte strings that are empty, full, and hold a zero.", "S6"),
    ("unicode", "UTF-32 strings, with characters past U+FFFF.", "<U5"),
    ("unicode-big", "Each code point is swapped on its own.", ">U5"),
    ("raw", "Opaque bytes are never swapped.", "V3"),
    ("datetime-big", "Big-endian times.", ">M8[ns]"),
    ("timedelta-big", "Big-endian durations.", ">m8[s]"),
    ("datetime-multiple", "A unit of ten seconds.", "<M8[10s]"),
    ("timedelta-multiple", "A unit of 250 microseconds.", "<m8[250us]"),
    ("struct", "Packed fields of unequal sizes.", [("id", "<i4"), ("flag", "u1"), ("value", "<f8")]),
    ("struct-big", "Each field is swapped on its own.", [("a", ">u2"), ("b", ">f4"), ("c", ">c8")]),
    ("struct-mixed-order", "Fields differ in byte order.", [("little", "<i4"), ("big", ">i4"), ("on", "?")]),
    ("struct-nested", "A field is a struct.", [("at", [("x", "<f4"), ("y", ">f4")]), ("n", "<i2")]),
    ("struct-text-and-time", "Fields of text and time.", [("tag", "S3"), ("größe", ">U2"), ("when", "<M8[ms]")]),
    ("struct-one-field", "A struct of one field is still a struct.", [("only", "<i2")]),
    ("struct-sub-array", "Fields of one and two dimensions.", [("v", "<i2", (3,)), ("m", ">f4", (2, 3))]),
    ("struct-sub-array-3d", "A field of three dimensions.", [("n", "i1"), ("cube", "<u2", (2, 1, 3))]),
    ("struct-array-of-structs", "A field is an array of structs.", [("ends", [("x", ">i2"), ("y", "u1")], (2,))]),
]

strings = partial(Array, "string", filters=[numcodec("vlen-utf8")])
ragged = partial(Array, "list", shape=(7,), chunks=(4,), fill=None, missing=())
documents = partial(Array, "json", shape=(3, 3), chunks=(3, 3), fill=None, missing=())
DOCUMENTS = listed("text", 12, -1.5, True, None, [1, "two", [3]], {"a": 1, "b": [None]}, "", {})
labels = partial(listed, "ox", "éa", "yak", "ox", "")


def lists(dtype: str) -> Array:
    items = [np.arange(3 * n, 4 * n).astype(dtype) for n in (2, 0, 5, 1, 3)]
    return ragged(values=listed(*items), filters=[numcodec("vlen-array", dtype=dtype)])


OBJECTS = [
    ("vlen-utf8", "Strings that are empty, hold a zero, or pass U+FFFF.", strings()),
    ("vlen-utf8-null-fill", "With a null fill value, missing strings are empty.", strings(fill=None)),
    ("vlen-utf8-compressed", "Compressed strings have no known size.", strings(compressor=ZLIB)),
    ("vlen-utf8-f-order", "Strings in column-major order.", strings(shape=(5, 7), chunks=(3, 4), order="F")),
    ("vlen-bytes", "Byte strings that are not UTF-8.", Array("bytes", fill=None, filters=[numcodec("vlen-bytes")])),
    ("vlen-array-int32", "Lists of int32, one of them empty.", lists("<i4")),
    ("vlen-array-float64", "Lists of float64.", lists("<f8")),
    ("json2-strings", "Strings in nested JSON lists.", Array("json", fill=None, filters=[numcodec("json2")])),
    ("json2-values", "Every kind of JSON value.", documents(values=DOCUMENTS, filters=[numcodec("json2")])),
    ("msgpack2-strings", "Strings in nested lists.", Array("json", fill=None, filters=[numcodec("msgpack2")])),
    ("msgpack2-values", "Every kind of JSON value.", documents(values=DOCUMENTS, filters=[numcodec("msgpack2")])),
    (
        "categorize",
        "Strings stored as the numbers of their labels; 0 is the empty string.",
        strings(values=labels(), fill="", filters=[numcodec("categorize", labels=["yak", "ox", "éa"], dtype="|O")]),
    ),
    (
        "categorize-unicode",
        "Fixed-length strings stored as the uint16 numbers of their labels.",
        filtered(
            Array("<U3", values=labels(), fill=""), "categorize", labels=["yak", "ox", "éa"], dtype="<U3", astype="<u2"
        ),
    ),
]


def types(version: Format, only: set[str] | None = None) -> Iterator[Case]:
    for name, about, dtype in TYPES:
        if only is None or name in only:
            yield Case(version, f"types/{name}", about, line(dtype), cites="v2.dtype.nested" * ("nested" in name))


def v2_cases() -> Iterator[Case]:
    yield from common.numbers("v2")
    yield from types("v2")
    for name, letter in (("datetime", "M"), ("timedelta", "m")):
        arrays = {f"unit-{n}-{unit}": Array(f"<{letter}8[{unit}]", (3,), (3,)) for n, unit in enumerate(UNITS)}
        yield Case("v2", f"types/{name}-units", f"A {name} in each unit, with NaT.", arrays, groups={"": {}})

    # zarr-python 2 drops the sign of a zero fill value.
    yield from (case for case in common.fills("v2") if case.path != "fill/negative-zero")
    for name, about, array in [
        ("null", "A null fill value reads as zero.", line(fill=None)),
        ("null-unicode", "A null fill value reads as the empty string.", line("<U2", fill=None)),
        ("null-struct", "A null fill value reads as zero in each field.", line([("a", "<i2"), ("b", "S2")], fill=None)),
        ("nat", "NaT is written as the least int64.", line("<M8[s]", fill=np.datetime64("NaT", "s"))),
        ("unicode-like-nan", 'For a string, "NaN" is three letters.', line("<U3", fill="NaN")),
    ]:
        yield Case("v2", f"fill/{name}", about, array)

    yield from common.shapes("v2")
    yield from common.v2_layouts("v2")
    about = "The elements are column-major, and each one's own sub-array is not."
    yield Case("v2", "layout/f-order-sub-array", about, square([("m", "<i2", (2, 3))], order="F"))

    yield from common.blosc_pairs("v2")
    yield from common.blosc_corners("v2")
    automatic = numcodec("blosc", cname="lz4", clevel=5, shuffle=-1, blocksize=0)
    for dtype, unit in (("uint8", "bits"), ("uint16", "bytes")):
        array = compressible(dtype, compressor=automatic)
        yield Case(
            "v2",
            f"blosc/automatic-{dtype}",
            f"Shuffle -1 shuffles the {unit} of {dtype}.",
            array,
            practice=common.AUTOMATIC_PRACTICE,
            deviates=common.AUTOMATIC_SHUFFLE,
            rule="codec-setting-spelling",
        )
    yield from numcodecs_table.v2_cases()

    for name, about, array in OBJECTS:
        yield Case("v2", f"objects/{name}", about, array, practice=OBJECT_CODECS)
    yield Case(
        "v2",
        "objects/pickle",
        "Decoding a pickle can run any code, so the data is refused though the metadata is sound.",
        strings(filters=[numcodec("pickle", protocol=2)], fill=None),
        practice=OBJECT_CODECS,
        refuse="pickle",
        fault="unsafe",
        rule="chunk-unsupported",
    )

    yield from common.hierarchies("v2")
    consolidated = "zarr-python copies every document of a hierarchy into .zmetadata."
    yield common.hierarchy(
        "v2", "consolidated/nested", "A hierarchy with .zmetadata.", consolidated=True, practice=consolidated
    )
    zipped = "zarr-python stores each key as an entry of a zip file."
    yield common.hierarchy("v2", "zip/hierarchy", "A hierarchy in a zip file.", zipped=True, practice=zipped)
    yield Case(
        "v2",
        "zip/root-array",
        "An array at the root of a zip file.",
        square(separator="/"),
        zipped=True,
        practice=zipped,
    )


def draft_cases() -> Iterator[Case]:
    yield from common.numbers("draft", ("bool", "int8", "uint8", "int16", "uint64", "float16", "float64", "complex64"))
    yield from types("draft", {"byte-string", "unicode", "unicode-big", "datetime-big", "timedelta-big", "struct"})
    yield from common.fills("draft", ("uint64-max", "float32-nan", "negative-infinity"))
    yield Case("draft", "fill/null", "A null fill value reads as zero.", line(fill=None))
    yield Case("draft", "shapes/scalar", 'A scalar\'s chunk is "c0".', scalar())
    yield Case("draft", "shapes/empty", "One axis has length 0.", Array(shape=(0, 3), chunks=(1, 2)))
    yield from common.v2_layouts("draft")
    for name, about, array in numcodecs_table.PLAIN:
        if name in ("zlib", "gzip", "bz2", "lz4", "lzma", "blosc"):
            yield Case("draft", f"codecs/{name}", f"{about} A URI names the codec.", array)
    about = "Filters are kept among the attributes, and are none of the user's."
    yield Case(
        "draft", "codecs/filter", about, filtered(Array(compressor=ZLIB, attributes={"a": 1}), "delta", dtype="<i4")
    )
    yield Case("draft", "objects/vlen-utf8", "The object codec is kept among the attributes.", strings())
    sharded = common.sharded(codecs=None)
    yield Case("draft", "sharding/plain", "A storage transformer groups chunks into shards.", sharded)
    gzip = compressed("gzip", level=1).compressor
    yield Case("draft", "sharding/gzip", "The chunks of a shard differ in size.", replace(sharded, compressor=gzip))

    yield from common.hierarchies("draft")
    plain = common.hierarchy("draft", "", "")
    about = "The consolidated document lies under a group of its own."
    groups = {**plain.groups, "consolidated": {}}
    yield replace(plain, path="consolidated/nested", about=about, groups=groups, consolidated=True)
    yield replace(plain, path="zip/hierarchy", about="A hierarchy in a zip file.", zipped=True)
    implicit = [remove("meta/root/model/run-1.group.json")]
    yield replace(plain, path="hierarchy/implicit-group", about="A group has children and no document.", edits=implicit)


def faulty_cases() -> Iterator[Case]:
    """Faults in the documents and chunks that only zarr-python 2 writes."""
    node = "meta/root/x.array.json"
    unknown = [{"extension": "https://example.org/remap", "must_understand": True}]
    packer = {"codec": "https://example.org/codec/pack/1.0", "configuration": {}}
    for name, about, rule, word, edit in [
        (
            "entry-extension",
            "The entry point has an unknown extension.",
            "must-understand",
            "extension",
            members(extensions=unknown),
        ),
        (
            "entry-encoding",
            "The metadata encoding is unknown.",
            "draft-feature",
            "metadata_encoding",
            members(metadata_encoding="https://example.org/cbor"),
        ),
        (
            "array-extension",
            "An array has an unknown extension.",
            "must-understand",
            "extension",
            members(node, extensions=unknown),
        ),
        (
            "codec-unknown",
            "The compressor's URI is unknown.",
            "codec-unknown",
            "example.org/codec/pack",
            members(node, compressor=packer),
        ),
        ("type-unknown", "The data type is unknown.", "dtype-type-string", "data_type", members(node, data_type="<x4")),
        (
            "layout-unknown",
            'The memory layout is "K".',
            "v2-order",
            "chunk_memory_layout",
            members(node, chunk_memory_layout="K"),
        ),
    ]:
        yield Case(
            "draft",
            f"invalid/{name}",
            about,
            {"x": line()},
            edits=[edit],
            practice=DRAFT,
            refuse=word,
            rule=rule,
            node="x",
        )
    key = "data/root/x/c0/0"
    for name, array in (("chunk", Array()), ("shard", common.sharded(codecs=None))):
        about = f"A copy stopped halfway through a {name}."
        edits = [rewrite(halve, key)]
        yield Case(
            "draft",
            f"damaged/{name}-truncated",
            about,
            {"x": array},
            edits=edits,
            practice=DRAFT,
            refuse=key,
            node="x",
            fault="chunk",
            rule="chunk-damaged",
        )
    for name, _, array in OBJECTS:
        if name in ("json2-strings", "msgpack2-strings", "vlen-array-int32"):
            key = "0" if len(array.shape) == 1 else "0.0"
            about = "A copy stopped halfway through a chunk."
            edits = [rewrite(halve, f"x/{key}")]
            yield Case(
                "v2",
                f"damaged/{name}-truncated",
                about,
                {"x": array},
                {"": {}},
                edits=edits,
                practice=OBJECT_CODECS,
                refuse=f"x/{key}",
                node="x",
                fault="chunk",
                rule="chunk-damaged",
            )


def cases() -> Iterator[Case]:
    yield from v2_cases()
    yield from faulty_cases()
    yield from (replace(case, practice=DRAFT) for case in draft_cases())
