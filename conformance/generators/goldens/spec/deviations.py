"""Forms that real writers produce against the specifications. Each reads as its clean form does."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..edits import codecs, each_document, fill, members, put, spelled, without
from ..model import BIG, GZIP, LITTLE, ZSTD, Array, Case, Edit, Format, blosc, codec, numcodec, transpose
from ..peers.common import ATTRIBUTES, blosc_array, compressible, cube, line
from ..peers.numcodecs_table import compressed

BOTH: tuple[Format, ...] = ("v2", "v3")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def deviating(version: Format, name: str, how: str, cites: str, rule: str, array: Array, *edits: Edit) -> Case:
    practice = None if cites else "Real stores have this form, which numcodecs does not define."
    return Case(
        version, f"deviations/{name}", how, array, edits=edits, cites=cites, practice=practice, deviates=how, rule=rule
    )


def json_text() -> Iterator[Case]:
    for version in BOTH:
        clause = "v3.metadata.json" if version == "v3" else "v2.array.document"
        for name, how, rule, source in [
            (
                "attributes-bare-nan",
                "The attributes hold bare NaN and infinities.",
                "json-bare-non-finite",
                '{"a": [NaN, Infinity, -Infinity]}',
            ),
            (
                "attributes-lone-surrogate",
                "An attribute holds half of a surrogate pair.",
                "json-lone-surrogate",
                r'{"a": "x\udc80y"}',
            ),
        ]:
            edit = spelled("attributes", source) if version == "v3" else put(".zattrs", source.encode())
            cites = clause if version == "v3" else "v2.attributes.document"
            yield deviating(version, name, how, cites, rule, line(attributes=None), edit)
        yield deviating(
            version,
            "fill-bare-nan",
            "The fill value is a bare NaN.",
            clause,
            "json-bare-non-finite",
            line("<f4", fill=np.nan),
            fill("NaN"),
        )
        yield deviating(
            version,
            "fill-bare-infinity",
            "The fill value is a bare -Infinity.",
            clause,
            "json-bare-non-finite",
            line("<f8", fill=-np.inf),
            fill("-Infinity"),
        )
        marked = each_document(lambda data: BYTE_ORDER_MARK + data)
        yield deviating(
            version,
            "byte-order-mark",
            "Each document starts with a byte-order mark.",
            clause,
            "json-byte-order-mark",
            line(attributes=ATTRIBUTES),
            marked,
        )
    yield deviating(
        "v2",
        "array-extra-key",
        ".zarray has a key that v2 does not define.",
        "v2.array.extra-keys",
        "v2-extra-array-member",
        line(),
        members(_nczarr_array={"storage": "chunked"}),
    )
    groups: list[tuple[Format, str, str, str, str, Edit]] = [
        (
            "v2",
            "group-extra-key",
            ".zgroup has a key that v2 does not define.",
            "v2.group.extra-keys",
            "v2-extra-group-member",
            members(_nczarr_group={}),
        ),
        (
            "v3",
            "consolidated-null",
            "consolidated_metadata is null.",
            "v3.group.consolidated-metadata",
            "consolidated-null",
            members(consolidated_metadata=None),
        ),
    ]
    for version, name, how, cites, rule, edit in groups:
        yield Case(
            version,
            f"deviations/{name}",
            how,
            {"x": line()},
            {"": {}},
            edits=[edit],
            cites=cites,
            deviates=how,
            rule=rule,
        )


def fill_values() -> Iterator[Case]:
    for version in BOTH:
        strings = Array("string", fill="", filters=[numcodec("vlen-utf8")])
        for name, what, clause, array, source in [
            ("float-for-integer", "an integer", "v3.fill.integer", line(fill=9), "9.0"),
            ("exponent-for-integer", "an integer", "v3.fill.integer", line("<i8", fill=10**18), "1e18"),
            ("quoted-integer", "an integer", "v3.fill.integer", line("<u8", fill=2**64 - 1), '"18446744073709551615"'),
            ("quoted-float", "a float", "v3.fill.float", line("<f4", fill=-12.5), '"-12.5"'),
            ("zero-for-false", "a boolean", "v3.fill.bool", line("bool", fill=False), "0"),
            ("one-for-true", "a boolean", "v3.fill.bool", line("bool", fill=True), "1"),
            ("number-for-complex", "a complex number", "v3.fill.complex", line("<c8", fill=2.5), "2.5"),
            ("zero-for-string", "a string", "dtype.string.fill", strings, "0"),
        ]:
            cites = clause if version == "v3" else "v2.array.fill-value"
            rule = "fill-zero-for-empty" if array is strings else "fill-spelling"
            how = f"The fill value of {what} is {source}."
            yield deviating(version, f"fill-{name}", how, cites, rule, array, fill(source))
    yield deviating(
        "v2",
        "fill-short-base64",
        "The base64 fill value is shorter than the type.",
        "v2.fill.base64",
        "fill-short-base64",
        line("S5", fill=b"n/a"),
        fill('"bi9h"'),
    )
    yield deviating(
        "v2",
        "fill-zero-for-byte-string",
        "The fill value of a byte string is 0.",
        "v2.fill.base64",
        "fill-zero-for-empty",
        line("S5", fill=b""),
        fill("0"),
    )
    yield deviating(
        "v3", "fill-null", "The fill value is null.", "v3.array.fill-value", "fill-null", line(fill=0), fill("null")
    )
    yield deviating(
        "v3",
        "fill-null-string",
        "The fill value of a string is null.",
        "dtype.string.fill",
        "fill-null",
        line("string", fill=""),
        fill("null"),
    )


def data_types() -> Iterator[Case]:
    for name, dtype in (("uint8", "<u1"), ("int8", ">i1"), ("bool", "<b1"), ("byte-string", ">S1")):
        how = f"{dtype} has a byte order, though none is relevant."
        yield deviating(
            "v2",
            f"order-on-{name}",
            how,
            "v2.dtype.byte-order",
            "dtype-byte-order-irrelevant",
            line(dtype),
            members(dtype=dtype),
        )


def settings() -> Iterator[Case]:
    def compressor(name: str, how: str, rule: str, array: Array, /, **changes: Any) -> Case:
        return deviating("v2", name, how, "", rule, array, members(compressor=array.compressor | changes))

    def shuffled(version: Format, shuffle: str) -> Array:
        return blosc_array(version, compressible(), "lz4", shuffle)

    yield compressor(
        "quoted-level", 'The level is the string "6".', "integer-spelling", compressed("zlib", level=6), level="6"
    )
    yield compressor(
        "blosc-quoted",
        "Blosc's numbers are strings.",
        "integer-spelling",
        shuffled("v2", "shuffle"),
        clevel="5",
        shuffle="1",
        blocksize="0",
    )
    yield compressor(
        "blosc-bit",
        'The shuffle is "BIT", as GDAL writes it.',
        "codec-setting-spelling",
        shuffled("v2", "bitshuffle"),
        shuffle="BIT",
    )
    yield compressor(
        "blosc-none",
        'The shuffle is "NONE", as GDAL writes it.',
        "codec-setting-spelling",
        shuffled("v2", "noshuffle"),
        shuffle="NONE",
    )
    yield compressor(
        "zstd-checksum-no",
        'The checksum is "NO", as GDAL writes it.',
        "codec-setting-spelling",
        compressed("zstd", level=3),
        checksum="NO",
    )
    delta = compressed("lzma", filters=[{"id": 3, "dist": 4}, {"id": 33, "preset": 1}])
    yield deviating(
        "v2",
        "lzma-delta",
        "lzma has a delta setting, as GDAL writes it.",
        "",
        "codec-setting-spelling",
        delta,
        members(compressor=numcodec("lzma", preset=1, delta=4)),
    )
    yield deviating(
        "v2",
        "filters-empty",
        "No filters are an empty list, not null.",
        "v2.array.filters",
        "v2-empty-filters",
        line(filters=[]),
    )
    yield deviating(
        "v2",
        "filters-omitted",
        "The filters key is absent.",
        "v2.array.required-keys",
        "v2-omitted-member",
        line(),
        without("filters"),
    )
    yield deviating(
        "v2",
        "zero-chunk-on-empty-axis",
        "An empty axis has chunks of length 0.",
        "v2.array.chunks",
        "chunk-length-zero",
        Array(shape=(0, 3), chunks=(1, 3)),
        members(chunks=[0, 3]),
    )

    automatic = blosc()
    automatic["configuration"]["shuffle"] = -1
    untyped = codec("blosc", cname="lz4", clevel=5, shuffle="shuffle", blocksize=0)
    unblocked = codec("blosc", cname="lz4", clevel=5, shuffle="shuffle", typesize=4)
    for name, how, cites, rule, array, edit in [
        (
            "endian-codec",
            'The bytes codec has its old name, "endian".',
            "bytes.name",
            "codec-renamed",
            line(codecs=[BIG]),
            codecs(codec("endian", endian="big")),
        ),
        (
            "transpose-c",
            'The transpose order is "C".',
            "transpose.order-explicit",
            "codec-setting-spelling",
            cube(),
            codecs(codec("transpose", order="C"), LITTLE),
        ),
        (
            "transpose-f",
            'The transpose order is "F".',
            "transpose.order-explicit",
            "codec-setting-spelling",
            cube(codecs=[transpose(2, 1, 0), LITTLE]),
            codecs(codec("transpose", order="F"), LITTLE),
        ),
        (
            "quoted-level",
            'The level is the string "5".',
            "gzip.level",
            "integer-spelling",
            line(codecs=[LITTLE, GZIP]),
            codecs(LITTLE, codec("gzip", level="5")),
        ),
        (
            "gzip-level-omitted",
            "gzip has no level.",
            "gzip.level",
            "codec-setting-omitted",
            line(codecs=[LITTLE, GZIP]),
            codecs(LITTLE, codec("gzip")),
        ),
        (
            "zstd-level-omitted",
            "zstd has no level.",
            "zstd.level",
            "codec-setting-omitted",
            line(codecs=[LITTLE, ZSTD]),
            codecs(LITTLE, codec("zstd")),
        ),
        (
            "blosc-automatic",
            "The shuffle is v2's -1.",
            "blosc.shuffle-recorded",
            "codec-setting-spelling",
            shuffled("v3", "shuffle"),
            codecs(LITTLE, automatic),
        ),
        (
            "blosc-typesize-omitted",
            "Blosc shuffles, and has no typesize.",
            "blosc.typesize blosc.typesize-recorded",
            "codec-setting-omitted",
            shuffled("v3", "shuffle"),
            codecs(LITTLE, untyped),
        ),
        (
            "blosc-blocksize-omitted",
            "Blosc has no blocksize.",
            "blosc.blocksize",
            "codec-setting-omitted",
            shuffled("v3", "shuffle"),
            codecs(LITTLE, unblocked),
        ),
        (
            "zero-chunk-on-empty-axis",
            "An empty axis has chunks of length 0.",
            "v3.grid.regular.positive",
            "chunk-length-zero",
            Array(shape=(0, 3), chunks=(1, 3)),
            members(chunk_grid=codec("regular", chunk_shape=[0, 3])),
        ),
    ]:
        yield deviating("v3", name, how, cites, rule, array, edit)


def cases() -> Iterator[Case]:
    for table in (json_text, fill_values, data_types, settings):
        yield from table()
