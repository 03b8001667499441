"""The codecs of numcodecs, as v2 filters and compressors and under their v3 names."""

import lzma
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import zfpy

from ..elements import Json, Values
from ..model import LITTLE, Array, Case, codec, numcodec
from ..values import bit_rounded, fixed_point, listed, quantized, steps, wave
from .common import compressible, line, square

LZMA2 = {"id": lzma.FILTER_LZMA2, "preset": 1}
LZMA_DELTA = {"id": lzma.FILTER_DELTA, "dist": 4}
ZLIB = numcodec("zlib", level=1)

smooth = partial(Array, values=wave)
# A lossy block codec mixes a chunk's padding into its values, so these chunks have none.
unpadded = partial(Array, shape=(15, 6), chunks=(5, 6), values=wave, fill=0)


def through_zfp(**mode: float) -> "partial[Values]":
    return partial(zfp_round_trip, mode)


def zfp_round_trip(mode: dict[str, float], values: Values) -> Values:
    decoded: Values = zfpy.decompress_numpy(zfpy.compress_numpy(np.ascontiguousarray(values), **mode))
    return decoded


def compressed(name: str, /, **settings: Json) -> Array:
    return Array(shape=(8, 9), chunks=(3, 9), values=steps, compressor=numcodec(name, **settings))


def filtered(array: Array, name: str, /, **settings: Json) -> Array:
    return replace(array, filters=[*(array.filters or []), numcodec(name, **settings)])


def zfp(array: Array, mode: int, **setting: float) -> Array:
    lossy = through_zfp(**setting) if setting else None
    return replace(array, compressor=numcodec("zfpy", mode=mode, **setting), lossy=lossy)


def pcodec(dtype: str, **settings: Json) -> Array:
    return Array(dtype, (29, 16), (12, 16), values=wave, compressor=numcodec("pcodec", **settings))


# Each codec once. These also have v3 names.
PLAIN = [
    ("zlib", "A zlib stream.", compressed("zlib", level=6)),
    ("gzip", "A gzip member.", compressed("gzip", level=9)),
    ("zstd", "A Zstandard frame.", compressed("zstd", level=3)),
    ("bz2", "A bzip2 stream.", compressed("bz2", level=9)),
    ("lz4", "An LZ4 block after its length.", compressed("lz4", acceleration=1)),
    ("lzma", "The xz container.", compressed("lzma", preset=1)),
    ("blosc", "Blosc.", compressible(compressor=numcodec("blosc", cname="lz4", clevel=5, shuffle=1, blocksize=0))),
    ("delta", "Differences that wrap around.", filtered(Array(), "delta", dtype="<i4")),
    ("shuffle", "Bytes grouped by their place in an element.", filtered(Array(), "shuffle", elementsize=4)),
    ("packbits", "Fifteen booleans in two bytes, after the padding count.", filtered(Array("bool"), "packbits")),
    (
        "astype",
        "float64 stored as float32.",
        filtered(
            smooth("<f8", lossy=lambda values: values.astype("f4")), "astype", encode_dtype="<f4", decode_dtype="<f8"
        ),
    ),
    (
        "bitround",
        "Five bits of each mantissa are kept.",
        filtered(smooth("<f4", lossy=bit_rounded(5, 23)), "bitround", keepbits=5),
    ),
    (
        "quantize",
        "One decimal digit is kept.",
        filtered(smooth("<f8", lossy=quantized(1)), "quantize", digits=1, dtype="<f8"),
    ),
    (
        "fixedscaleoffset",
        "Tenths above 10, stored as uint16.",
        filtered(
            smooth("<f8", fill=10, lossy=fixed_point(10, 10)),
            "fixedscaleoffset",
            offset=10,
            scale=10,
            dtype="<f8",
            astype="<u2",
        ),
    ),
    ("crc32", "A CRC-32 before the bytes.", filtered(Array(), "crc32")),
    ("crc32c", "A CRC-32C after the bytes.", filtered(Array(), "crc32c")),
    ("adler32", "An Adler-32 before the bytes.", filtered(Array(), "adler32")),
    ("fletcher32", "HDF5's Fletcher checksum.", filtered(Array(), "fletcher32")),
    ("jenkins_lookup3", "Jenkins's hash after the bytes.", filtered(Array(), "jenkins_lookup3")),
    ("pcodec", "Pcodec on float64.", pcodec("<f8", level=8)),
    (
        "zfpy",
        "zfp within a tolerance, with its header.",
        zfp(unpadded("<f8"), zfpy.mode_fixed_accuracy, tolerance=0.05),
    ),
]

# Other settings, and chains.
VARIED = [
    ("zlib-level-0", "A zlib stream of stored blocks.", compressed("zlib", level=0)),
    ("zstd-checksum", "A Zstandard frame with a checksum.", compressed("zstd", level=1, checksum=True)),
    ("lz4-incompressible", "An LZ4 block of literals alone.", Array(compressor=numcodec("lz4", acceleration=9))),
    ("lzma-alone", "The legacy .lzma container.", compressed("lzma", format=lzma.FORMAT_ALONE, preset=1)),
    (
        "lzma-raw",
        "Raw LZMA2, which only the metadata describes.",
        compressed("lzma", format=lzma.FORMAT_RAW, filters=[LZMA2]),
    ),
    (
        "lzma-raw-delta",
        "Raw LZMA2 after liblzma's delta filter.",
        compressed("lzma", format=lzma.FORMAT_RAW, filters=[LZMA_DELTA, LZMA2]),
    ),
    (
        "lzma-raw-lzma1",
        "Raw LZMA1 with its own literal and position bits.",
        compressed(
            "lzma",
            format=lzma.FORMAT_RAW,
            filters=[{"id": lzma.FILTER_LZMA1, "dict_size": 4096, "lc": 1, "lp": 2, "pb": 1}],
        ),
    ),
    (
        "lzma-xz-delta",
        "xz with a delta filter, which numcodecs writes and cannot read.",
        compressed("lzma", filters=[LZMA_DELTA, LZMA2]),
    ),
    ("lzma-sha256", "The xz container, checked by SHA-256.", compressed("lzma", check=lzma.CHECK_SHA256, preset=1)),
    (
        "delta-narrowed",
        "int64 differences stored as int8.",
        filtered(smooth("<i8"), "delta", dtype="<i8", astype="|i1"),
    ),
    ("delta-big", "Differences of big-endian values.", filtered(Array(">i2"), "delta", dtype=">i2")),
    (
        "delta-float",
        "Differences of floats.",
        filtered(Array("<f4", values=listed(0.5, 3.25, -8, 1024, 2, 0.125, 7)), "delta", dtype="<f4"),
    ),
    ("delta-f-order", "Differences follow the column-major order.", filtered(square(order="F"), "delta", dtype="<i4")),
    ("shuffle-other-size", "The element size is not the type's.", filtered(Array("<f8"), "shuffle", elementsize=2)),
    ("packbits-whole-bytes", "Booleans that need no padding.", filtered(line("bool"), "packbits")),
    (
        "astype-integers",
        "int64 stored as big-endian int16.",
        filtered(smooth("<i8"), "astype", encode_dtype=">i2", decode_dtype="<i8"),
    ),
    (
        "bitround-float16",
        "Three bits of a float16 mantissa are kept.",
        filtered(smooth("<f2", lossy=bit_rounded(3, 10)), "bitround", keepbits=3),
    ),
    (
        "bitround-float64",
        "Twenty bits of a float64 mantissa are kept.",
        filtered(smooth("<f8", lossy=bit_rounded(20, 52)), "bitround", keepbits=20),
    ),
    (
        "quantize-narrowed",
        "Two digits are kept, stored as float32.",
        filtered(smooth("<f8", lossy=quantized(2)), "quantize", digits=2, dtype="<f8", astype="<f4"),
    ),
    (
        "fixedscaleoffset-float32",
        "float32 is decoded through float64.",
        filtered(
            smooth("<f4", fill=60.5, lossy=fixed_point(60.5, 3)),
            "fixedscaleoffset",
            offset=60.5,
            scale=3,
            dtype="<f4",
            astype="|i1",
        ),
    ),
    ("base64", "Bytes stored as base64 text.", filtered(Array("<i2", chunks=(2, 5), shape=(5, 5)), "base64")),
    ("crc32-end", "A CRC-32 after the bytes.", filtered(Array(), "crc32", location="end")),
    ("crc32c-start", "A CRC-32C before the bytes.", filtered(Array(), "crc32c", location="start")),
    ("adler32-end", "An Adler-32 after the bytes.", filtered(Array(), "adler32", location="end")),
    ("fletcher32-odd", "A Fletcher checksum of an odd number of bytes.", filtered(Array("u1"), "fletcher32")),
    ("jenkins_lookup3-seeded", "Jenkins's hash with a seed.", filtered(Array("u1"), "jenkins_lookup3", initval=1230)),
    ("pcodec-int16", "Pcodec on int16.", pcodec("<i2", level=4)),
    (
        "pcodec-float32-paged",
        "Pcodec in several pages, with second differences.",
        pcodec("<f4", delta_spec="try_consecutive", delta_encoding_order=2, equal_pages_up_to=64),
    ),
    ("pcodec-uint64", "Pcodec on uint64, in classic mode.", pcodec("<u8", mode_spec="classic")),
    ("zfpy-rate", "zfp at a fixed rate.", zfp(unpadded("<f4"), zfpy.mode_fixed_rate, rate=12)),
    ("zfpy-precision", "zfp at a fixed precision.", zfp(unpadded("<f8"), zfpy.mode_fixed_precision, precision=16)),
    ("zfpy-reversible", "With no tolerance, zfp is lossless.", zfp(unpadded("<i4"), zfpy.mode_fixed_accuracy)),
    (
        "three-filters",
        "Filters are undone last to first.",
        filtered(
            filtered(filtered(Array(compressor=ZLIB), "delta", dtype="<i4"), "shuffle", elementsize=4), "fletcher32"
        ),
    ),
    (
        "narrowed-then-blosc",
        "Blosc shuffles by the size of the filter's output.",
        filtered(
            compressible("<i8", compressor=numcodec("blosc", cname="zstd", clevel=3, shuffle=1, blocksize=0)),
            "astype",
            encode_dtype="<i2",
            decode_dtype="<i8",
        ),
    ),
]

ARRAY_TO_ARRAY = {"delta", "packbits", "astype", "bitround", "quantize", "fixedscaleoffset"}
ARRAY_TO_BYTES = {"pcodec", "zfpy"}


def v2_cases() -> Iterator[Case]:
    for name, about, array in PLAIN + VARIED:
        yield Case("v2", f"numcodecs/{name}", about, array, practice="numcodecs defines the codecs of v2.")


def v3_cases() -> Iterator[Case]:
    for name, about, array in PLAIN:
        settings = dict(array.compressor or (array.filters or [])[0])
        named = codec(f"numcodecs.{settings.pop('id')}") | {"configuration": settings}
        codecs = [named] if name in ARRAY_TO_BYTES else [named, LITTLE] if name in ARRAY_TO_ARRAY else [LITTLE, named]
        practice = "zarr-python writes the codecs of numcodecs under these names."
        yield Case("v3", f"numcodecs/{name}", about, replace(array, codecs=codecs), practice=practice)
