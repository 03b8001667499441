"""Forms that real writers and text editors produce. Each reads as its clean form does."""

import gzip
import io
import json
import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..edits import codecs, each_chunk, each_document, fill, members, put, rewrite, spelled, text, without
from ..model import BIG, CRC32C, GZIP, LITTLE, ZSTD, Array, Case, Edit, Format, blosc, codec, numcodec, transpose
from ..peers.common import ATTRIBUTES, blosc_array, compressible, cube, hierarchy, line, scalar, square
from ..peers.numcodecs_table import ZLIB, compressed, filtered
from .encoders import encode_bytes, zstd_frame

BOTH: tuple[Format, ...] = ("v2", "v3")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def deviating(version: Format, name: str, how: str, cites: str, array: Array, *edits: Edit) -> Case:
    practice = None if cites else "Real stores have this form, which numcodecs does not define."
    return Case(version, f"deviations/{name}", how, array, edits=edits, cites=cites, practice=practice, deviates=how)


def json_text() -> Iterator[Case]:
    for version in BOTH:
        clause = "v3.metadata.json" if version == "v3" else "v2.array.document"
        for name, how, source in [
            (
                "attributes-bare-nan",
                "The attributes hold bare NaN and infinities.",
                '{"a": [NaN, Infinity, -Infinity]}',
            ),
            ("attributes-lone-surrogate", "An attribute holds half of a surrogate pair.", r'{"a": "x\udc80y"}'),
        ]:
            edit = spelled("attributes", source) if version == "v3" else put(".zattrs", source.encode())
            cites = clause if version == "v3" else "v2.attributes.document"
            yield deviating(version, name, how, cites, line(attributes=None), edit)
        yield deviating(
            version, "fill-bare-nan", "The fill value is a bare NaN.", clause, line("<f4", fill=np.nan), fill("NaN")
        )
        yield deviating(
            version,
            "fill-bare-infinity",
            "The fill value is a bare -Infinity.",
            clause,
            line("<f8", fill=-np.inf),
            fill("-Infinity"),
        )
        marked = each_document(lambda data: BYTE_ORDER_MARK + data)
        yield deviating(
            version,
            "byte-order-mark",
            "Each document starts with a byte-order mark.",
            clause,
            line(attributes=ATTRIBUTES),
            marked,
        )
    yield deviating(
        "v2",
        "array-extra-key",
        ".zarray has a key that v2 does not define.",
        "v2.array.extra-keys",
        line(),
        members(_nczarr_array={"storage": "chunked"}),
    )
    groups: list[tuple[Format, str, str, str, Edit]] = [
        (
            "v2",
            "group-extra-key",
            ".zgroup has a key that v2 does not define.",
            "v2.group.extra-keys",
            members(_nczarr_group={}),
        ),
        (
            "v3",
            "consolidated-null",
            "consolidated_metadata is null.",
            "v3.group.consolidated-metadata",
            members(consolidated_metadata=None),
        ),
    ]
    for version, name, how, cites, edit in groups:
        yield Case(version, f"deviations/{name}", how, {"x": line()}, {"": {}}, edits=[edit], cites=cites, deviates=how)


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
            yield deviating(
                version, f"fill-{name}", f"The fill value of {what} is {source}.", cites, array, fill(source)
            )
    yield deviating(
        "v2",
        "fill-short-base64",
        "The base64 fill value is shorter than the type.",
        "v2.fill.base64",
        line("S5", fill=b"n/a"),
        fill('"bi9h"'),
    )
    yield deviating(
        "v2",
        "fill-zero-for-byte-string",
        "The fill value of a byte string is 0.",
        "v2.fill.base64",
        line("S5", fill=b""),
        fill("0"),
    )
    yield deviating("v3", "fill-null", "The fill value is null.", "v3.array.fill-value", line(fill=0), fill("null"))
    yield deviating(
        "v3",
        "fill-null-string",
        "The fill value of a string is null.",
        "dtype.string.fill",
        line("string", fill=""),
        fill("null"),
    )


def data_types() -> Iterator[Case]:
    for name, dtype in (("uint8", "<u1"), ("int8", ">i1"), ("bool", "<b1"), ("byte-string", ">S1")):
        how = f"{dtype} has a byte order, though none is relevant."
        yield deviating("v2", f"order-on-{name}", how, "v2.dtype.byte-order", line(dtype), members(dtype=dtype))


def settings() -> Iterator[Case]:
    def compressor(name: str, how: str, array: Array, /, **changes: Any) -> Case:
        return deviating("v2", name, how, "", array, members(compressor=array.compressor | changes))

    def shuffled(version: Format, shuffle: str) -> Array:
        return blosc_array(version, compressible(), "lz4", shuffle)

    yield compressor("quoted-level", 'The level is the string "6".', compressed("zlib", level=6), level="6")
    yield compressor(
        "blosc-quoted",
        "Blosc's numbers are strings.",
        shuffled("v2", "shuffle"),
        clevel="5",
        shuffle="1",
        blocksize="0",
    )
    yield compressor(
        "blosc-bit", 'The shuffle is "BIT", as GDAL writes it.', shuffled("v2", "bitshuffle"), shuffle="BIT"
    )
    yield compressor(
        "blosc-none", 'The shuffle is "NONE", as GDAL writes it.', shuffled("v2", "noshuffle"), shuffle="NONE"
    )
    yield compressor(
        "zstd-checksum-no", 'The checksum is "NO", as GDAL writes it.', compressed("zstd", level=3), checksum="NO"
    )
    delta = compressed("lzma", filters=[{"id": 3, "dist": 4}, {"id": 33, "preset": 1}])
    yield deviating(
        "v2",
        "lzma-delta",
        "lzma has a delta setting, as GDAL writes it.",
        "",
        delta,
        members(compressor=numcodec("lzma", preset=1, delta=4)),
    )
    shuffle = filtered(Array("<f8"), "shuffle", elementsize=8)
    yield deviating(
        "v2",
        "shuffle-size-zero",
        "An element size of 0 stands for the type's, as NCZarr writes it.",
        "",
        shuffle,
        text('"elementsize": 8', '"elementsize": 0'),
    )
    yield deviating(
        "v2", "filters-empty", "No filters are an empty list, not null.", "v2.array.filters", line(filters=[])
    )
    yield deviating(
        "v2", "filters-omitted", "The filters key is absent.", "v2.array.required-keys", line(), without("filters")
    )
    yield deviating(
        "v2",
        "zero-chunk-on-empty-axis",
        "An empty axis has chunks of length 0.",
        "v2.array.chunks",
        Array(shape=(0, 3), chunks=(1, 3)),
        members(chunks=[0, 3]),
    )

    automatic = blosc()
    automatic["configuration"]["shuffle"] = -1
    untyped = codec("blosc", cname="lz4", clevel=5, shuffle="shuffle", blocksize=0)
    unblocked = codec("blosc", cname="lz4", clevel=5, shuffle="shuffle", typesize=4)
    for name, how, cites, array, edit in [
        (
            "endian-codec",
            'The bytes codec has its old name, "endian".',
            "bytes.name",
            line(codecs=[BIG]),
            codecs(codec("endian", endian="big")),
        ),
        (
            "transpose-c",
            'The transpose order is "C".',
            "transpose.order-explicit",
            cube(),
            codecs(codec("transpose", order="C"), LITTLE),
        ),
        (
            "transpose-f",
            'The transpose order is "F".',
            "transpose.order-explicit",
            cube(codecs=[transpose(2, 1, 0), LITTLE]),
            codecs(codec("transpose", order="F"), LITTLE),
        ),
        (
            "quoted-level",
            'The level is the string "5".',
            "gzip.level",
            line(codecs=[LITTLE, GZIP]),
            codecs(LITTLE, codec("gzip", level="5")),
        ),
        (
            "gzip-level-omitted",
            "gzip has no level.",
            "gzip.level",
            line(codecs=[LITTLE, GZIP]),
            codecs(LITTLE, codec("gzip")),
        ),
        (
            "zstd-level-omitted",
            "zstd has no level.",
            "zstd.level",
            line(codecs=[LITTLE, ZSTD]),
            codecs(LITTLE, codec("zstd")),
        ),
        (
            "blosc-automatic",
            "The shuffle is v2's -1.",
            "blosc.shuffle-recorded",
            shuffled("v3", "shuffle"),
            codecs(LITTLE, automatic),
        ),
        (
            "blosc-typesize-omitted",
            "Blosc shuffles, and has no typesize.",
            "blosc.typesize blosc.typesize-recorded",
            shuffled("v3", "shuffle"),
            codecs(LITTLE, untyped),
        ),
        (
            "blosc-blocksize-omitted",
            "Blosc has no blocksize.",
            "blosc.blocksize",
            shuffled("v3", "shuffle"),
            codecs(LITTLE, unblocked),
        ),
        (
            "zero-chunk-on-empty-axis",
            "An empty axis has chunks of length 0.",
            "v3.grid.regular.positive",
            Array(shape=(0, 3), chunks=(1, 3)),
            members(chunk_grid=codec("regular", chunk_shape=[0, 3])),
        ),
    ]:
        yield deviating("v3", name, how, cites, array, edit)


def named_gzip(data: bytes) -> bytes:
    buffer = io.BytesIO()
    with gzip.GzipFile("chunk.bin", "wb", fileobj=buffer, mtime=1) as file:
        file.write(data)
    return buffer.getvalue()


def streams() -> Iterator[Case]:
    """Unusual, but as the compression formats allow. The split falls inside an element."""
    skippable = struct.pack("<II", 0x184D2A50, 3) + b"abc"
    table: list[tuple[str, str, Any]] = [
        (
            "gzip-two-members",
            "Each chunk is two gzip members.",
            lambda d: encode_bytes(d[:7], GZIP) + encode_bytes(d[7:], GZIP),
        ),
        ("gzip-file-name", "The gzip header holds a file name.", named_gzip),
        (
            "zstd-two-frames",
            "Each chunk is two frames.",
            lambda d: encode_bytes(d[:7], ZSTD) + encode_bytes(d[7:], ZSTD),
        ),
        ("zstd-no-content-size", "The frame does not state its size.", zstd_frame),
        ("zstd-skippable-frame", "A skippable frame comes first.", lambda d: skippable + encode_bytes(d, ZSTD)),
    ]
    for path, about, change in table:
        name = path.split("-")[0]
        v3 = {"gzip": GZIP, "zstd": ZSTD}[name]
        stream = partial(Case, path=f"streams/{path}", about=about, nodes=Array(), features=[f"codec:{name}"])
        yield stream("v3", edits=[each_chunk(change), codecs(LITTLE, v3)])
        yield stream("v2", edits=[each_chunk(change), members(compressor=numcodec(name, level=3))])
    yield Case(
        "v3",
        "streams/zstd-no-content-size-strings",
        "Neither the frame nor the metadata gives the size of the strings.",
        Array("string"),
        edits=[each_chunk(zstd_frame), codecs(codec("vlen-utf8"), ZSTD)],
        features=["codec:zstd"],
    )


def allowed() -> Iterator[Case]:
    """Spellings that the specifications allow, though few writers choose them."""
    ignorable = {"must_understand": False, "anything": [1]}
    unshuffled = codec("blosc", cname="lz4", clevel=5, shuffle="noshuffle", blocksize=0)
    defaults = {"name": "numcodecs.zlib", "configuration": {}}
    for name, about, cites, array, edits in [
        (
            "bare-codec-names",
            "Codecs are bare names.",
            "v3.extension.short-hand",
            line("u1", codecs=[codec("bytes"), CRC32C]),
            [codecs("bytes", "crc32c")],
        ),
        (
            "bare-key-encoding",
            "The chunk key encoding is a bare name.",
            "v3.extension.short-hand",
            square(),
            [members(chunk_key_encoding="default")],
        ),
        (
            "empty-configurations",
            "Configurations are present and empty.",
            "v3.extension.configuration crc32c.configuration",
            line("u1", codecs=[codec("bytes"), CRC32C]),
            [codecs({"name": "bytes", "configuration": {}}, CRC32C | {"configuration": {}})],
        ),
        (
            "numcodecs-defaults",
            "An empty numcodecs configuration means its defaults.",
            "v3.codecs.extension",
            line(codecs=[LITTLE, defaults]),
            [],
        ),
        (
            "must-understand-true",
            "A known codec says that it must be understood.",
            "v3.extension.must-understand-default",
            line(),
            [codecs(LITTLE | {"must_understand": True})],
        ),
        (
            "known-ignorable-codec",
            "A known codec is applied even if it need not be understood.",
            "v3.extension.ignorable",
            line(codecs=[LITTLE, GZIP]),
            [codecs(LITTLE, GZIP | {"must_understand": False})],
        ),
        (
            "ignorable-member",
            "An unknown member need not be understood.",
            "v3.extension.ignorable",
            line(),
            [members(example=ignorable)],
        ),
        (
            "no-transformers",
            "The list of storage transformers is empty.",
            "v3.array.storage-transformers-empty",
            line(),
            [members(storage_transformers=[])],
        ),
        (
            "blosc-without-typesize",
            "Blosc needs no typesize when it does not shuffle.",
            "blosc.typesize",
            compressible(codecs=[LITTLE, unshuffled]),
            [],
        ),
        (
            "zstd-checksum-omitted",
            "zstd leaves out a false checksum.",
            "zstd.checksum-omitted",
            line(codecs=[LITTLE, codec("zstd", level=0)]),
            [],
        ),
        (
            "two-transposes",
            "Two transposes compose in order.",
            "v3.codecs.encode v3.codecs.decode",
            cube(codecs=[transpose(1, 2, 0), transpose(0, 2, 1), LITTLE]),
            [],
        ),
        (
            "scalar-transpose",
            "A scalar's transpose has an empty order.",
            "v3.chunk-key.default.scalar",
            scalar(codecs=[transpose(), LITTLE]),
            [],
        ),
        (
            "repeated-dimension-names",
            "Two axes have one name.",
            "v3.array.dimension-names-distinct",
            square(dimension_names=["x", "x"]),
            [],
        ),
        (
            "junk-past-the-edge",
            "An edge chunk holds other values past the edge.",
            "v3.grid.regular.edge",
            line(),
            [rewrite(lambda data: data[:12] + b"\xee" * 20, "c/2")],
        ),
        (
            "stray-files",
            "Keys that are not chunks of this array are not read.",
            "v3.key.data v3.filesystem.key-to-path v3.filesystem.values",
            line(),
            [put("c/3", b"past the edge"), put("c.1", b"other separator"), put("c/01", b"padded")],
        ),
    ]:
        yield Case("v3", f"spellings/{name}", about, array, edits=edits, cites=cites)
    practice = "Readers run filters and the compressor as one chain, so writers put a codec in either place."
    for name, about, array in [
        (
            "compressor-among-filters",
            "zlib is the last filter.",
            Array(filters=[numcodec("shuffle", elementsize=4), ZLIB]),
        ),
        (
            "checksum-as-compressor",
            "A checksum is the compressor.",
            Array(filters=[ZLIB], compressor=numcodec("fletcher32")),
        ),
    ]:
        yield Case("v2", f"spellings/{name}", about, array, practice=practice)
    for name in ("zlib", "blosc"):
        about = f"{name} has only its id."
        yield Case(
            "v2",
            f"spellings/{name}-defaults",
            about,
            compressible(compressor=numcodec(name)),
            cites="v2.array.compressor-id",
        )
    about = "Without a separator, only dots join chunk indices."
    yield Case(
        "v2",
        "spellings/stray-files",
        about,
        square(),
        edits=[put("0/1", b"other separator")],
        cites="v2.array.dimension-separator-default",
    )


def edited_by_hand() -> Iterator[Case]:
    def redump(**style: Any) -> Edit:
        return each_document(lambda data: json.dumps(json.loads(data), **style).encode())

    def reverse(data: bytes) -> bytes:
        return json.dumps(
            json.loads(data, object_pairs_hook=lambda pairs: dict(reversed(pairs))), ensure_ascii=False
        ).encode()

    for version in BOTH:
        for name, about, edit in [
            ("crlf", "Lines end in CR LF.", each_document(lambda data: data.replace(b"\n", b"\r\n") + b"\r\n")),
            (
                "tabs-and-blank-lines",
                "Tabs indent, and blank lines surround each document.",
                each_document(lambda data: b"\n\n" + data.replace(b"\n ", b"\n\t") + b" \n\n"),
            ),
            (
                "minified-ascii",
                "No spaces, and every other character than ASCII escaped.",
                redump(separators=(",", ":")),
            ),
            ("reversed-keys", "Members are in reverse order, at every depth.", each_document(reverse)),
            ("escaped-key", "A key is spelled with an escape.", text('"shape"', r'"\u0073hape"')),
        ]:
            array = Array(
                [("größe", "<i2"), ("日本", "u1")], attributes=ATTRIBUTES, codecs=[LITTLE, GZIP], compressor=ZLIB
            )
            cites = "v3.metadata.json v3.array.document" if version == "v3" else "v2.array.document"
            yield Case(version, f"edited/{name}", about, array, edits=[edit], cites=cites)
        clutter = [
            put(".DS_Store", b"\0\0\0\1Bud1"),
            put("model/README.txt", b"Notes."),
            put("notes/todo.txt", b"None."),
        ]
        cites = (
            "v3.filesystem.path-to-key v3.group.attributes"
            if version == "v3"
            else "v2.group.ancestors v2.array.ancestors"
        )
        yield hierarchy(
            version, "hierarchy/clutter", "Files and a folder that are not nodes.", edits=clutter, cites=cites
        )
    reserved = put("__reserved/zarr.json", b'{"zarr_format": 3, "node_type": "group"}')
    about = "A folder whose name starts with two underscores is not a node."
    yield Case(
        "v3",
        "hierarchy/reserved-prefix",
        about,
        {"x": line()},
        {"": {}},
        edits=[reserved],
        cites="v3.name.reserved-prefix",
    )


def cases() -> Iterator[Case]:
    for table in (json_text, fill_values, data_types, settings, streams, allowed, edited_by_hand):
        yield from table()
