"""What numcodecs makes of known arrays and bytes, and what it then reads back."""

import lzma
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numcodecs
import numpy as np

from ..elements import Json, Values, canonical, native_type
from ..output import CLOCK
from .model import Table, gives

NUMCODECS = "numcodecs defines the codecs of version 2."
RNG = np.random.default_rng(1)

# Repeats near and far, runs of the highest byte, and some noise.
SOURCE = bytes(255 if i % 400 > 330 else (i // 9 + i % 4 * 50 + (i * i % 37 == 1)) % 256 for i in range(1500))

LZMA1 = {"id": lzma.FILTER_LZMA1}
LZMA2 = {"id": lzma.FILTER_LZMA2}
DELTA = {"id": lzma.FILTER_DELTA, "dist": 4}
TUNED = {"dict_size": 1 << 16, "lc": 1, "lp": 2, "pb": 1, "mode": 1, "nice_len": 32, "mf": 4, "depth": 8}
BRANCHES = range(lzma.FILTER_X86, lzma.FILTER_SPARC + 1)

COMPRESSORS: list[Json] = [
    *({"id": name, "level": level} for name in ("gzip", "zlib") for level in (-1, 1, 9)),
    *({"id": "bz2", "level": level} for level in (1, 9)),
    *({"id": "lz4", "acceleration": acceleration} for acceleration in (-1, 20)),
    *({"id": "zstd", "level": level, "checksum": level > 0} for level in (-5, 0, 100)),
    *({"id": "blosc", "cname": cname, "shuffle": -1} for cname in ("blosclz", "lz4", "zlib", "zstd")),
    *({"id": "lzma", "check": check} for check in (-1, 0, 1, 4, 10)),
    {"id": "lzma", "preset": 9 | lzma.PRESET_EXTREME},
    {"id": "lzma", "filters": [DELTA, LZMA2]},
    {"id": "lzma", "format": lzma.FORMAT_ALONE, "preset": 0},
    {"id": "lzma", "format": lzma.FORMAT_ALONE, "filters": [LZMA1 | TUNED]},
    {"id": "lzma", "format": lzma.FORMAT_RAW, "filters": [LZMA1 | TUNED]},
    {"id": "lzma", "format": lzma.FORMAT_RAW, "filters": [DELTA, LZMA2 | {"preset": 1}]},
    *(
        {"id": "lzma", "format": lzma.FORMAT_RAW, "filters": [{"id": branch, "start_offset": 16}, LZMA2]}
        for branch in BRANCHES
    ),
]
CHECKSUMS: list[Json] = [
    *({"id": name} for name in ("adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3")),
    {"id": "adler32", "location": "end"},
    {"id": "crc32", "location": "end"},
    {"id": "crc32c", "location": "start"},
    {"id": "jenkins_lookup3", "initval": 0xFFFFFFF0},
]


def values(dtype: str, low: float, high: float) -> Values:
    return RNG.uniform(low, high, 11).astype(dtype)


def filter_cases() -> Iterator[tuple[Values, Json]]:
    for pair in ["u1 u1", ">i2 >i2", "i8 i1", "u2 i1", "u8 i2", "i2 >i4", "i4 f4", "i1 f2", "f4 i2", "f4 i4"]:
        dtype, astype = pair.split()
        yield values(dtype, 0, 120), {"id": "delta", "dtype": dtype, "astype": astype}
    for pair in ["f2 f2", "f4 f4", ">f8 f4", "f4 f8", "f2 f4", "c8 c8", "c16 c8", "m8[s] m8[s]"]:
        dtype, astype = pair.split()
        yield values(dtype, -99, 99), {"id": "delta", "dtype": dtype, "astype": astype}
    yield np.array([-128, 127, -128, 5], "i1"), {"id": "delta", "dtype": "|i1"}
    yield values("i4", -9e8, 9e8), {"id": "delta", "dtype": "<i2"}
    for pair in ["f2 i2", "f4 u2", ">f8 >i4", "f4 f4", "f8 f4", "f4 f2", "i2 u2", "u8 i4", "i4 f4"]:
        dtype, astype = pair.split()
        for offset, scale in [(10, 3), (9.7, 10), (10, 0.3)]:
            types = {"dtype": dtype, "astype": astype}
            config = {"id": "fixedscaleoffset", "offset": offset, "scale": scale, **types}
            yield values(dtype, 10, 200), config
    for pair in ["f2 f2", "f4 f4", ">f8 >f8", "f8 f4", "f4 f2"]:
        dtype, astype = pair.split()
        for digits in [-1, 0, 1, 3]:
            config = {"id": "quantize", "digits": digits, "dtype": dtype, "astype": astype}
            yield values(dtype, -50, 50), config
    special = [np.nan, -np.nan, np.inf, -0.0, 65504, 1e-7, 1.5, 2.5]
    for dtype in ["f2", "f4", "f8"]:
        for keepbits in [1, 4, 10]:
            array = np.append(values(dtype, -50, 50), np.array(special, dtype))
            yield array, {"id": "bitround", "keepbits": keepbits}
        config = {"id": "astype", "decode_dtype": "float64", "encode_dtype": dtype}
        yield np.array([*special, 1e300, -1e6]), config
    for pair in ["i8 >i2", "f4 i1", "i8 f4", "b1 f4", "f4 b1", "c16 c8", "M8[s] i4", ">U2 <U2"]:
        dtype, astype = pair.split()
        config = {"id": "astype", "decode_dtype": dtype, "encode_dtype": astype}
        yield values(dtype, -99, 99), config
    for count in [1, 8, 19]:
        yield np.arange(count) % 3 == 0, {"id": "packbits"}
    for size in [1, 2, 8, 11]:
        yield values("f8", 0, 1), {"id": "shuffle", "elementsize": size}
    for dtype in ["u1", "u2", "S3"]:
        yield values(dtype, 0, 200), {"id": "base64"}
    for dtype, astype in [("<U3", "u1"), (">U3", ">i2"), ("<U3", "f4")]:
        labels = ["ox", "éa", "ox", "🧬Ā"]
        config = {"id": "categorize", "labels": labels, "dtype": dtype, "astype": astype}
        yield np.array(["ox", "", "éa", "yak", "🧬Ā"], dtype), config


def as_bytes(buffer: Any) -> bytes:
    return bytes(buffer.tobytes() if isinstance(buffer, np.ndarray) else buffer)


def vector(array: Values, config: Json, exact: bool = True) -> Json:
    codec = numcodecs.get_codec(config)
    with mock.patch("time.time", return_value=CLOCK):
        encoded = codec.encode(array)
    # The compressors lose nothing, and numcodecs cannot read all that its lzma writes.
    read = np.frombuffer(as_bytes(codec.decode(encoded)), array.dtype) if exact else array
    source, decoded = (canonical(it.astype(native_type(it.dtype))).hex() for it in (array, read))
    stored = as_bytes(encoded).hex()
    given = {"dtype": array.dtype.str, "shape": array.shape, "codecs": [config], "encode": source, "decode": stored}
    return gives(NUMCODECS, given, decoded=decoded, **{"encoded": stored} if exact else {})


def tables() -> Iterator[Table]:
    source = np.frombuffer(SOURCE, "u1")
    filters = (vector(*case) for case in filter_cases())
    compressors = (vector(source, config, exact=False) for config in COMPRESSORS)
    sums = (vector(source[:length], config) for config in CHECKSUMS for length in (1, 2, 11, 12, 13, 24, 25, 513, 1499))
    yield Table("codecs/filters", "The filters of numcodecs.", "numpy numcodecs", filters)
    yield Table("codecs/compressors", "The compressors of numcodecs.", "numcodecs", compressors)
    yield Table("codecs/checksums", "The checksums of numcodecs.", "numcodecs", sums)
