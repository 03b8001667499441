"""Tables that several writers share, since each has its own encoders and its own habits in metadata."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..elements import Json, bits, numpy_type
from ..model import BIG, CRC32C, GZIP, LITTLE, ZSTD, Array, Case, Format, blosc, codec, numcodec, sharding, transpose
from ..values import steps

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "float32", "float64")
NUMBERS = ("bool", *INTEGERS, *FLOATS, "complex64", "complex128")
SHUFFLES = ("noshuffle", "shuffle", "bitshuffle")
CNAMES = ("blosclz", "lz4", "lz4hc", "zlib", "zstd")

ATTRIBUTES = {
    "title": 'Température "à" 2 m\n日本 𝄞',
    "numbers": [0, -1, 0.1, 1e-07, 18446744073709551615, -9223372036854775808],
    "nested": {"empty": {}, "list": [[], [None, True]]},
    "": "an empty name",
}

# Arrays of the shapes that the tables use most.
line = partial(Array, shape=(19,), chunks=(8,))
square = partial(Array, shape=(5, 7), chunks=(3, 4))
cube = partial(Array, shape=(3, 5, 7), chunks=(2, 5, 4))
scalar = partial(Array, shape=(), chunks=())
# Large and regular enough that blosc compresses the chunks, where it would copy smaller ones.
compressible = partial(Array, shape=(29, 16), chunks=(12, 16), values=steps)

AUTOMATIC_PRACTICE = "numcodecs takes a blosc shuffle of -1 to mean bits for one-byte elements, and bytes for others."
AUTOMATIC_SHUFFLE = "The shuffle is -1, which is not one of blosc's own."


def every_pattern(dtype: str) -> Array:
    """An array whose first chunk holds every bit pattern of a type of up to 8 bits."""
    count = min(2 ** bits(numpy_type(dtype.removeprefix("complex_"))), 256)
    return Array(dtype, shape=(2 * count + 3,), chunks=(count,))


def numbers(version: Format, names: Iterable[str] = NUMBERS) -> Iterator[Case]:
    for name in names:
        dtype = np.dtype(name)
        yield Case(version, f"types/{name}", f"The extremes of {name}.", line(dtype.newbyteorder("<")))
        if dtype.itemsize > 1:
            big = line(dtype, codecs=[BIG]) if version == "v3" else line(dtype.newbyteorder(">"))
            yield Case(version, f"types/{name}-big", f"Big-endian {name}.", big)


FILLS: list[tuple[str, str, Any, str]] = [
    ("false", "bool", False, "false"),
    ("int8-min", "int8", -128, "the least int8"),
    ("int64-min", "int64", -(2**63), "the least int64"),
    ("int64-odd", "int64", 2**53 + 1, "an int64 that a double cannot hold"),
    ("uint64-max", "uint64", 2**64 - 1, "the greatest uint64"),
    ("float16-nan", "float16", np.nan, "a float16 NaN"),
    ("float32-nan", "float32", np.nan, "a float32 NaN"),
    ("float64-nan", "float64", np.nan, "a float64 NaN"),
    ("infinity", "float32", np.inf, "infinity"),
    ("negative-infinity", "float64", -np.inf, "negative infinity"),
    ("negative-zero", "float64", -0.0, "negative zero, which differs from zero by a bit"),
    ("float32-tenth", "float32", 0.1, "a decimal that float32 cannot hold exactly"),
    ("float64-subnormal", "float64", 5e-324, "the least float64 above zero"),
    ("complex-special", "complex64", complex(-np.inf, np.nan), "a complex number of infinity and NaN"),
]


def fills(version: Format, only: Sequence[str] | None = None) -> Iterator[Case]:
    for name, dtype, fill, words in FILLS:
        if only is None or name in only:
            yield Case(version, f"fill/{name}", f"The fill value is {words}.", line(dtype, fill=fill))


def shapes(version: Format) -> Iterator[Case]:
    for name, about, array in [
        ("scalar", "An array of no dimensions.", scalar()),
        ("scalar-unwritten", "An array of no dimensions, whose only chunk is missing.", scalar(missing=[0])),
        ("empty", "One axis has length 0.", Array(shape=(4, 0, 3), chunks=(2, 1, 2))),
        ("unwritten", "No chunk is stored.", square(missing=range(4))),
        ("chunk-exceeds-shape", "The only chunk is larger than the array.", Array(shape=(2, 3), chunks=(4, 5))),
        (
            "five-dimensions",
            "Five axes, some of length 1.",
            Array("<u2", shape=(2, 1, 3, 1, 5), chunks=(1, 1, 3, 2, 3)),
        ),
        ("two-digit-keys", "Chunk indices pass 9.", Array(shape=(23,), chunks=(2,), missing=[0, *range(3, 10)])),
    ]:
        yield Case(version, f"shapes/{name}", about, array)


def v2_layouts(version: Format) -> Iterator[Case]:
    for name, about, array in [
        ("dot", "Chunk indices are joined by dots.", square(separator=".")),
        ("slash", "Chunk indices are joined by slashes.", cube(separator="/")),
        ("f-order", "Column-major chunks.", square(order="F")),
        ("f-order-3d", "Column-major chunks of three unequal axes, big-endian.", cube(">f8", order="F")),
    ]:
        yield Case(version, f"layout/{name}", about, array)


def v3_layouts() -> Iterator[Case]:
    for encoding in ("default", "v2"):
        for word, separator in (("dot", "."), ("slash", "/")):
            about = f'The {encoding} chunk key encoding, with "{separator}".'
            yield Case(
                "v3", f"layout/keys-{encoding}-{word}", about, square(key_encoding=encoding, separator=separator)
            )
    about = 'The v2 chunk key encoding calls a scalar\'s chunk "0".'
    yield Case("v3", "layout/keys-v2-scalar", about, scalar(key_encoding="v2"), cites="v3.chunk-key.v2.scalar")
    for name, about, codecs in [
        ("identity", "A transpose that changes nothing.", [transpose(0, 1, 2), LITTLE]),
        ("reversed", "A transpose to column-major order.", [transpose(2, 1, 0), LITTLE]),
        ("rotated", "A transpose that is not its own inverse.", [transpose(1, 2, 0), LITTLE]),
        ("big-compressed", "A transpose, then swapped bytes and gzip.", [transpose(2, 0, 1), BIG, GZIP]),
    ]:
        yield Case("v3", f"layout/transpose-{name}", about, cube(codecs=codecs))


def v3_compressors() -> Iterator[Case]:
    for name, about, codecs in [
        ("gzip", "Gzip.", [GZIP]),
        ("gzip-level-0", "Gzip that stores its input uncompressed.", [codec("gzip", level=0)]),
        ("zstd", "Zstandard.", [ZSTD]),
        ("zstd-checksum", "Zstandard with a checksum in the frame.", [codec("zstd", level=19, checksum=True)]),
        ("zstd-negative-level", "One of Zstandard's fast levels.", [codec("zstd", level=-5, checksum=False)]),
        ("crc32c", "A checksum of plain bytes.", [CRC32C]),
        ("zstd-then-crc32c", "A checksum of compressed bytes.", [ZSTD, CRC32C]),
        ("crc32c-then-gzip", "A checksum inside the compressed bytes.", [CRC32C, GZIP]),
        ("two-compressors", "The outer compressor's output has no known size.", [GZIP, ZSTD]),
    ]:
        yield Case(
            "v3", f"codecs/{name}", about, Array(values=steps, codecs=[LITTLE, *codecs], shape=(8, 9), chunks=(3, 9))
        )


def blosc_array(version: Format, array: Array, cname: str, shuffle: str, **settings: int) -> Array:
    if version == "v3":
        size = numpy_type(array.dtype).itemsize
        return replace(array, codecs=[LITTLE, blosc(cname, shuffle, size, **settings)])
    settings = {"clevel": 5, "blocksize": 0, "shuffle": SHUFFLES.index(shuffle), **settings}
    return replace(array, compressor=numcodec("blosc", cname=cname, **settings))


def blosc_pairs(version: Format, cnames: Sequence[str] = CNAMES) -> Iterator[Case]:
    for cname in cnames:
        for shuffle in SHUFFLES:
            array = blosc_array(version, compressible(), cname, shuffle)
            yield Case(version, f"blosc/{cname}-{shuffle}", f"Blosc with {cname} and {shuffle}.", array)


def blosc_corners(version: Format) -> Iterator[Case]:
    uneven = compressible(shape=(29, 13), chunks=(11, 13))
    table: list[tuple[str, str, Array, str, dict[str, int]]] = [
        ("level-0", "At level 0 the bytes are copied.", compressible(), "shuffle", {"clevel": 0}),
        ("tiny", "A chunk too small to compress is copied unshuffled.", Array(), "shuffle", {}),
        ("blocks", "Several blocks, the last one short.", compressible(), "shuffle", {"blocksize": 320}),
        ("bitshuffle-uneven", "The element count is no multiple of 8.", uneven, "bitshuffle", {}),
        ("bitshuffle-bytes", "Bits of one-byte elements are shuffled.", compressible("u1"), "bitshuffle", {}),
        ("shuffle-wide", "Elements of 16 bytes are shuffled.", replace(uneven, dtype="<c16"), "shuffle", {}),
    ]
    for name, about, array, shuffle, settings in table:
        yield Case(version, f"blosc/{name}", about, blosc_array(version, array, "zstd", shuffle, **settings))


def sharded(*codecs: Json, **changes: Any) -> Array:
    """Four shards of 2 x 3 inner chunks: one lacks an inner chunk, one is missing, and three overhang."""
    return replace(Array(shape=(7, 11), chunks=(2, 3), shards=(4, 9), missing=(1, 3, 7), codecs=codecs), **changes)


def shards() -> Iterator[Case]:
    inner = (2, 3)
    deep = sharding((4, 3), [sharding(inner, [LITTLE, ZSTD], at="start")])
    turned = sharded(transpose(1, 0), sharding((3, 2)), shards=(6, 12))
    volume = Array("<u2", (3, 5, 7), (1, 2, 4), shards=(2, 6, 8), codecs=[sharding((1, 2, 4))], missing=(1, 8))
    for name, about, array in [
        ("index-end", "The index follows the inner chunks.", sharded(sharding(inner))),
        ("index-start", "The index precedes the inner chunks.", sharded(sharding(inner, at="start"))),
        ("index-unchecked", "The index has no checksum.", sharded(sharding(inner, index=[LITTLE]))),
        ("index-big", "The index is big-endian.", sharded(sharding(inner, index=[BIG, CRC32C]))),
        ("inner-gzip", "Inner chunks differ in size.", sharded(sharding(inner, [LITTLE, GZIP]))),
        ("inner-blosc", "Inner chunks use blosc.", sharded(sharding(inner, [LITTLE, blosc()], at="start"))),
        ("inner-checksum", "Each inner chunk has a checksum.", sharded(sharding(inner, [BIG, ZSTD, CRC32C]))),
        ("inner-transpose", "Inner chunks are transposed.", sharded(sharding(inner, [transpose(1, 0), LITTLE]))),
        ("outer-transpose", "The inner shape applies after a transpose.", turned),
        ("nested", "Shards hold shards, with the index at the other end.", sharded(deep)),
        ("one-inner-chunk", "A shard holds one inner chunk.", Array(codecs=[sharding((3, 5))])),
        ("nan-fill", "Missing inner chunks read as NaN.", sharded(sharding(inner), dtype="<f4", fill=np.nan)),
        ("v2-keys", "Shards have v2 chunk keys.", sharded(sharding(inner), key_encoding="v2")),
        ("three-dimensions", "The index of a three-dimensional shard is in C order.", volume),
    ]:
        yield Case("v3", f"sharding/{name}", about, array)


def hierarchy(version: Format, path: str, about: str, **details: Any) -> Case:
    small = partial(Array, shape=(5,), chunks=(5,))
    arrays = {
        "time": small("<i8", attributes={"units": "s"}),
        "model/run-1/wind": Array("<f4", attributes=ATTRIBUTES),
        "model/mask": small("bool"),
    }
    groups = {"": {"title": "root"}, "model": ATTRIBUTES, "model/run-1": {}, "empty": {}}
    return Case(version, path, about, arrays, **{"groups": groups, **details})


def hierarchies(version: Format) -> Iterator[Case]:
    small = Array("u1", shape=(3,), chunks=(3,))
    yield hierarchy(
        version, "hierarchy/nested", "Groups three deep, an empty group, and attributes on each kind of node."
    )
    yield Case(version, "hierarchy/root-group", "Nothing but a root group.", groups={"": {}})
    yield Case(version, "hierarchy/root-array", "An array at the root, with attributes.", line(attributes=ATTRIBUTES))
    names = ["c", "0", "0.0", "a b", "100%", "a#b", "größe", "日本"]
    if version == "draft":
        return  # The draft allows few of these characters.
    yield Case(
        version,
        "hierarchy/names",
        "Node names that resemble chunk keys, need escaping in a URL, or are not ASCII.",
        dict.fromkeys(names, small),
        groups={"": {}},
        cites="v3.name.nonempty v3.name.utf8 v3.name.portable" if version == "v3" else "",
    )
