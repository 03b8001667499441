"""Valid stores in forms that few writers choose, or that a text editor leaves."""

import gzip
import io
import json
import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..edits import codecs, each_chunk, each_document, members, put, rewrite, text
from ..model import CRC32C, GZIP, LITTLE, ZSTD, Array, Case, Edit, codec, numcodec, transpose
from ..peers.common import ATTRIBUTES, compressible, cube, hierarchy, line, scalar, square
from ..peers.numcodecs_table import ZLIB
from .deviations import BOTH
from .encoders import encode_bytes, zstd_frame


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
    for table in (streams, allowed, edited_by_hand):
        yield from table()
