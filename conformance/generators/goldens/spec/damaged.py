"""Stores with sound metadata and one damaged chunk, which the refusal must name."""

import struct
from collections.abc import Callable, Iterator
from functools import partial

import numcodecs

from ..edits import flip, halve, overwrite, rewrite
from ..elements import Json
from ..model import CRC32C, GZIP, LITTLE, ZSTD, Array, Case, blosc, codec, numcodec, sharding
from ..values import listed, steps
from .encoders import EMPTY, encode_bytes, zstd_frame, zstd_zeros
from .extensions import n5
from .faults import LFS_POINTER

type Damage = Callable[[bytes], bytes]

# Two chunks of 64 elements, of which the second is damaged.
two = partial(Array, shape=(8, 16), chunks=(4, 16), values=steps, missing=())
SIZE = 256
STRINGS = two("string", values=listed("ab", "", "é", "xyz"))
BYTES = two("bytes", values=listed(b"ab", b"", b"xyz"))
CHECKED_ZSTD = codec("zstd", level=3, checksum=True)


def through(*chain: Json) -> Array:
    return two(codecs=[LITTLE, *chain])


def becomes(data: bytes) -> Damage:
    return lambda _: data


def uint32(offset: int, value: int) -> Damage:
    return overwrite(offset, struct.pack("<I", value))


def last_entry(offset: int, length: int) -> Damage:
    return overwrite(-16, struct.pack("<QQ", offset, length))


def v3_rows() -> Iterator[tuple[str, str, str, Array, Damage]]:
    for name, array in [
        ("bytes", two()),
        ("gzip", through(GZIP)),
        ("zstd", through(ZSTD)),
        ("blosc", through(blosc())),
    ]:
        yield (
            f"{name}-empty",
            "The chunk has no bytes, which is not the same as missing.",
            f"{name}.format",
            array,
            becomes(b""),
        )
        yield f"{name}-truncated", "A copy stopped halfway.", f"{name}.format", array, halve
        for word, size in (("short", SIZE // 2), ("long", SIZE * 2)):
            if name != "bytes" or word == "long":
                data = bytes(size) if name == "bytes" else encode_bytes(bytes(size), (array.codecs or [])[1])
                yield (
                    f"{name}-too-{word}",
                    f"The chunk decodes to {size} bytes, not {SIZE}.",
                    "v3.codecs.decode",
                    array,
                    becomes(data),
                )

    shards = two(codecs=[sharding((2, 8))])
    unchecked = two(codecs=[sharding((2, 8), index=[LITTLE])])
    packed = two("int4", values=listed(1, -2, 3), codecs=[codec("packbits", padding_encoding="first_byte")])
    masked = through(codec("conditional", codecs=[GZIP]))
    yield from [
        ("gzip-checksum", "The gzip trailer's CRC is wrong.", "gzip.format", through(GZIP), flip(-8)),
        (
            "gzip-no-trailer",
            "The values are whole, and the trailer is lost.",
            "gzip.format",
            through(GZIP),
            lambda data: data[:-8],
        ),
        ("zstd-checksum", "The frame's checksum is wrong.", "zstd.checksum", through(CHECKED_ZSTD), flip(-1)),
        (
            "zstd-claims-1-tib",
            "The frame says that it holds 1 TiB.",
            "zstd.format",
            through(ZSTD),
            becomes(zstd_frame(bytes(SIZE), 2**40)),
        ),
        (
            "zstd-inflates",
            "The frame states no size, and inflates to 512 MiB.",
            "v3.codecs.decode",
            through(ZSTD),
            becomes(zstd_zeros(4096)),
        ),
        (
            "blosc-claims-2-gb",
            "The header says that the chunk holds 2 GB.",
            "blosc.format",
            through(blosc()),
            uint32(4, 2 * 10**9),
        ),
        ("blosc-block-offset", "A block starts past the end.", "blosc.format", through(blosc()), uint32(16, 10**6)),
        ("crc32c-bit-flip", "One bit of the data is flipped.", "crc32c.format", through(CRC32C), flip(9)),
        (
            "crc32c-too-short",
            "The chunk is shorter than a checksum.",
            "crc32c.format",
            through(CRC32C),
            becomes(b"\0\0"),
        ),
        ("vlen-count-huge", "The count is 2^32 - 1.", "vlen-utf8.format", STRINGS, uint32(0, 2**32 - 1)),
        (
            "vlen-count-too-low",
            "A chunk of 64 strings holds 63.",
            "vlen-utf8.format",
            STRINGS,
            lambda data: uint32(0, 63)(data)[:-7],
        ),
        (
            "vlen-last-truncated",
            "The last string runs past the end.",
            "vlen-utf8.format",
            STRINGS,
            lambda data: data[:-1],
        ),
        ("vlen-empty", "The chunk has no bytes.", "vlen-utf8.format", STRINGS, becomes(b"")),
        ("vlen-not-utf8", "A string is not UTF-8.", "vlen-utf8.utf8", STRINGS, overwrite(8, b"\xff")),
        (
            "vlen-length-huge",
            "The first element claims nearly 4 GiB.",
            "vlen-bytes.format",
            BYTES,
            uint32(4, 2**32 - 16),
        ),
        ("packbits-truncated", "The chunk holds half of its bits.", "packbits.format", packed, halve),
        (
            "packbits-padding-count",
            "The count of padding bits is 4, where there are none.",
            "packbits.padding-byte",
            packed,
            overwrite(0, b"\4"),
        ),
        (
            "zfp-truncated",
            "The stream stops halfway.",
            "zfp.format",
            two("f8", codecs=[codec("zfp", mode="fixed_rate", rate=16)]),
            halve,
        ),
        ("conditional-no-header", "The chunk has no header.", "conditional.decode", masked, becomes(b"")),
        (
            "conditional-reserved-bit",
            "A bit is set that belongs to no codec.",
            "conditional.reserved-bits",
            masked,
            overwrite(0, b"\3"),
        ),
        ("n5-mode", "The block is in varlength mode.", "n5_default.header-check", n5(two()), overwrite(0, b"\0\1")),
        (
            "n5-rank",
            "The block has three dimensions.",
            "n5_default.header-check",
            n5(two()),
            lambda data: b"\0\0\0\3\0\0\0\1" + data[4:],
        ),
        (
            "n5-claims-huge",
            "The block claims 2^64 elements, or nearly.",
            "n5_default.decode",
            n5(two()),
            overwrite(4, b"\xff" * 8),
        ),
        ("shard-empty", "The shard has no bytes.", "sharding.format", shards, becomes(b"")),
        (
            "shard-shorter-than-index",
            "The shard is shorter than its index.",
            "sharding.format",
            shards,
            lambda data: data[-40:],
        ),
        (
            "shard-index-bit-flip",
            "A flipped bit moves an inner chunk by one element.",
            "sharding.index-checksum",
            shards,
            flip(-68),
        ),
        (
            "shard-body-truncated",
            "The index is at the start, and the last inner chunk is lost.",
            "sharding.index-entries",
            two(codecs=[sharding((2, 8), at="start")]),
            lambda data: data[:-64],
        ),
        (
            "shard-offset-past-end",
            "An inner chunk starts past the end.",
            "sharding.index-entries",
            unchecked,
            last_entry(10**4, 64),
        ),
        (
            "shard-claims-1-tib",
            "An inner chunk claims 1 TiB.",
            "sharding.index-entries",
            unchecked,
            last_entry(192, 2**40),
        ),
        (
            "shard-range-wraps",
            "An offset and a length add up past 2^64.",
            "sharding.index-entries",
            unchecked,
            last_entry(2**64 - 32, 64),
        ),
        (
            "shard-half-empty-entry",
            "Only the offset says that a chunk is empty.",
            "sharding.empty-chunk",
            unchecked,
            last_entry(EMPTY, 64),
        ),
        (
            "shard-zero-length",
            "An inner chunk has no bytes, which is not the same as missing.",
            "sharding.empty-chunk",
            unchecked,
            last_entry(0, 0),
        ),
        (
            "shard-inner-checksum",
            "One bit of an inner chunk is flipped.",
            "crc32c.format",
            two(codecs=[sharding((2, 8), [LITTLE, CRC32C])]),
            flip(70),
        ),
    ]


def v2_rows() -> Iterator[tuple[str, str, Array, Damage]]:
    for name in ("zlib", "bz2", "lz4", "lzma", "pcodec"):
        array = two(compressor=numcodec(name))
        yield f"{name}-empty", "The chunk has no bytes, which is not the same as missing.", array, becomes(b"")
        yield f"{name}-truncated", "A copy stopped halfway.", array, halve
        longer = bytes(numcodecs.get_codec(array.compressor).encode(steps("i4", 128)))
        yield f"{name}-too-long", "The chunk decodes to twice its size.", array, becomes(longer)
    for name in ("crc32", "crc32c", "adler32", "fletcher32", "jenkins_lookup3"):
        yield f"{name}-bit-flip", "One bit of the data is flipped.", two(filters=[numcodec(name)]), flip(9)
    yield "zlib-checksum", "The stream's Adler-32 is wrong.", two(compressor=numcodec("zlib")), flip(-1)
    yield "lz4-claims-2-gb", "The length prefix says 2 GB.", two(compressor=numcodec("lz4")), uint32(0, 2 * 10**9)
    yield "base64-alphabet", "A character is not base64.", two(filters=[numcodec("base64")]), overwrite(5, b"!")
    yield "packbits-truncated", "The chunk holds half of its bits.", two("bool", filters=[numcodec("packbits")]), halve


def cases() -> Iterator[Case]:
    for name, about, cites, array, damage in v3_rows():
        key = "1/0" if array.key_encoding == "v2" else "c/1/0"
        yield Case(
            "v3",
            f"damaged/{name}",
            about,
            array,
            edits=[rewrite(damage, key)],
            cites=cites,
            refuse=key,
            fault="chunk",
            rule="chunk-damaged",
        )
    v2 = partial(Case, "v2", cites="v2.chunk.encoding", fault="chunk", rule="chunk-damaged")
    for name, about, array, damage in v2_rows():
        yield v2(f"damaged/{name}", about, array, edits=[rewrite(damage, "1.0")], refuse="1.0")
    about = "A Git LFS pointer stands in for an uncompressed chunk."
    edit = rewrite(becomes(LFS_POINTER), "temp/1.0")
    yield v2("damaged/lfs-pointer", about, {"temp": two()}, {"": {}}, edits=[edit], node="temp", refuse="temp/1.0")
