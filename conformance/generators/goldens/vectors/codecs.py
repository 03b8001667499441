"""The codecs of version 3 and its extensions, on values worked from their specifications."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..elements import Json, Values, canonical, native_type, v3_type
from ..model import BIG, CRC32C, GZIP, LITTLE, ZSTD, blosc, codec, sharding, transpose
from ..spec.encoders import encode
from ..values import from_bits, listed, sample, steps
from .model import Table, gives, refused
from .numbers import MODES

UNREPRESENTABLE = "value-unrepresentable"
NAN, INFINITY = math.nan, math.inf


def chunk(dtype: Any, shape: Sequence[int], chain: Sequence[Json], **more: Json) -> Json:
    return {"data_type": v3_type(dtype), "shape": shape, "codecs": chain, **more}


def both_ways(basis: str, dtype: Any, values: Values, *chain: Json, exact: bool = True) -> Json:
    """`exact` says that the specifications leave an encoder no choice."""
    data, encoded = canonical(values).hex(), encode(values, np.ones(values.shape, bool), chain).hex()
    given = chunk(dtype, values.shape, chain, encode=data, decode=encoded)
    return gives(basis, given, decoded=data, **{"encoded": encoded} if exact else {})


def layouts() -> Iterator[Json]:
    for kind, dtypes in {
        "bool": ["b1"],
        "integer": ["i2", "u8"],
        "float": ["f2", "f8"],
        "complex": ["c8"],
        "raw": ["V3"],
    }.items():
        yield from (
            both_ways(f"bytes.format bytes.{kind}", dtype, sample(dtype, 6), order)
            for dtype in dtypes
            for order in (LITTLE, BIG)
        )
    cube = sample("u1", 24).reshape(2, 3, 4)
    for order in ((0, 1, 2), (2, 1, 0), (1, 2, 0), (2, 0, 1)):
        yield both_ways("transpose.format", "u1", cube, transpose(*order), codec("bytes"))
    for shape in ([[0, 1], [2]], [-1, 3], [2, [1, 2]]):
        yield both_ways(
            "reshape.format reshape.shape", "u1", cube, codec("reshape", shape=shape), transpose(1, 0), codec("bytes")
        )
    # The example in RFC 3720, B.4.
    yield both_ways("crc32c.format", "u1", np.arange(32, dtype="u1"), codec("bytes"), CRC32C)
    for dtype, name in (("string", "vlen-utf8"), ("bytes", "vlen-bytes")):
        yield both_ways(f"{name}.format", dtype, sample(dtype, 6).reshape(2, 3), codec(name))
    for basis, compressor in [("gzip.deflate gzip.format", GZIP), ("zstd.format", ZSTD), ("blosc.format", blosc())]:
        yield both_ways(basis, "i4", steps("i4", 64), LITTLE, compressor, exact=False)
    square = sample("u2", 16).reshape(4, 4)
    for at in ("start", "end"):
        yield both_ways("sharding.format sharding.index-encoding", "u2", square, sharding((2, 2), at=at), exact=False)
    for padding in ("none", "first_byte", "last_byte"):
        packing = codec("packbits", padding_encoding=padding)
        yield from (
            both_ways("packbits.format packbits.padding-byte", dtype, sample(dtype, 11), packing)
            for dtype in ("b1", "int4", "float6_e2m3fn")
        )
    for dtype, values in (("i2", (-4, 28, -32)), ("u2", (60, 28, 32))):
        yield both_ways(
            "packbits.element packbits.extend",
            dtype,
            listed(*values)(dtype, 3),
            codec("packbits", first_bit=2, last_bit=5),
        )
    n5 = codec("n5_default", codecs=[transpose(1, 0), BIG])
    yield both_ways("n5_default.header", "u2", square[:2, :3], n5)
    yield refused("n5_default.limits", chunk("u1", [2**32, 1], [n5]), "n5-limits")
    yield refused("n5_default.limits", chunk("c8", [2, 2], [n5]), "codec-data-type")


def one(dtype: str, value: Any) -> str:
    return canonical(np.array([value], native_type(dtype))).hex()


def element(basis: str, step: Json, types: Sequence[str], way: str, value: Any, result: Any) -> Json:
    """One element through an array-to-array codec, from the first type to the second. None is an error."""
    source, target = types if way == "encode" else reversed(types)
    fill = [2, 0] if types[0] == "c8" else 2
    given = chunk(types[0], [1], [step, LITTLE], fill_value=fill, **{way: one(source, value)})
    if result is None:
        return refused(basis, given, UNREPRESENTABLE)
    return gives(basis, given, **{f"{way}d": one(target, result)})


def scale_offset() -> Iterator[Json]:
    table: list[tuple[str, float, float, str, Any, Any]] = [
        ("int16", 100, -3, "encode", 90, 30),
        ("int16", 100, -3, "decode", 30, 90),
        ("int16", 100, -3, "decode", 31, None),
        ("int8", 0, -1, "decode", -128, None),
        ("uint8", 2, 1, "encode", 1, None),
        ("int64", 0, 2, "encode", 2**63 - 1, None),
        ("uint64", 1, 2, "decode", 2**64 - 2, 2**63),
        ("int4", 1, -2, "encode", 5, -8),
        ("int4", 1, 2, "encode", 5, None),
        ("float32", -1, 3, "encode", 2**24, 3 * 2**24),
        ("float32", 0, 10, "encode", 3e38, None),
        ("float64", 1, 10, "decode", -INFINITY, -INFINITY),
        ("float16", -1, 1, "encode", 2048, 2048),
        ("float4_e2m1fn", 0.5, 2, "encode", 3, 4),
        ("float4_e2m1fn", 0, 2, "encode", 4, None),
    ]
    for dtype, offset, scale, way, value, result in table:
        basis = f"scale_offset.{way} scale_offset.{'overflow' if result is None else 'arithmetic'}"
        yield element(basis, codec("scale_offset", offset=offset, scale=scale), [dtype] * 2, way, value, result)


def cast_value() -> Iterator[Json]:
    low, high = 2**60, 2**60 + 2**37
    rounded: list[tuple[str, str, float, list[int]]] = [
        ("float64", "int8", 2.5, [2, 2, 3, 2, 3]),
        ("float32", "int4", -2.5, [-2, -2, -2, -3, -3]),
        ("float64", "float32", 2**24 + 1, [2**24 + step for step in (0, 0, 2, 0, 2)]),
        # Just past a tie, by less than float64 can tell.
        ("uint64", "float32", low + 2**36 + 1, [high, low, high, low, high]),
    ]
    for source, target, number, results in rounded:
        for mode, whole in zip(MODES, results, strict=True):
            step = codec("cast_value", data_type=target, rounding=mode)
            yield element("cast_value.rounding", step, [source, target], "encode", number, whole)

    clamp, wrap = {"out_of_range": "clamp"}, {"out_of_range": "wrap"}
    mapped = {"scalar_map": {"encode": [["NaN", 7], [7, 9]], "decode": [[7, "NaN"]]}}
    table: list[tuple[str, str, Json, str, str, Any, Any]] = [
        ("overflow", "float64", {}, "int8", "encode", 127.5, None),
        ("overflow", "uint8", {}, "int16", "decode", 256, None),
        ("clamp", "float64", clamp, "int8", "encode", 128, 127),
        ("clamp", "float64", clamp, "float32", "encode", -1e300, -INFINITY),
        ("clamp", "float64", clamp, "float4_e2m1fn", "encode", 99, 6),
        ("non-finite", "float64", clamp, "int8", "encode", INFINITY, None),
        ("wrap", "float64", wrap, "int8", "encode", 128, -128),
        ("wrap", "float64", wrap, "int64", "encode", 1e300, 0),
        ("wrap", "int32", wrap, "int16", "encode", -32769, 32767),
        ("signed-zero", "float64", {}, "float16", "encode", -0.0, -0.0),
        ("procedure", "uint64", {}, "int64", "encode", 2**63 - 1, 2**63 - 1),
        ("scalar-map", "float32", mapped, "uint8", "encode", from_bits("f4", 0xFFC00001)[0], 7),
        ("scalar-map-precedence", "float32", mapped, "uint8", "encode", 7, 9),
        ("scalar-map", "float32", mapped, "uint8", "decode", 7, NAN),
    ]
    for clause, source, settings, target, way, value, result in table:
        step = codec("cast_value", data_type=target, **settings)
        yield element(f"cast_value.{clause}", step, [source, target], way, value, result)
    repeated = codec("cast_value", data_type="uint8", scalar_map={"encode": [[7, 9], [7, 8]]})
    yield element("cast_value.scalar-map-first", repeated, ["f4", "u1"], "encode", 7, 9) | {
        "notes": ["cast-repeated-input"]
    }


def bitround() -> Iterator[Json]:
    nan = from_bits("f4", 0x7FFFFFFF)[0]
    table: list[tuple[str, Any, Any]] = [
        ("float32", 1234.5, 1280),
        ("float32", nan, nan),
        ("c8", 1.2 + 12.3j, 1.25 + 12j),
        ("bfloat16", 123, 120),
        *(("uint8", value, result) for value, result in ((11, 12), (208, 192), (209, 224), (255, 224))),
        ("uint64", 2**64 - 1, 7 << 61),
        ("int8", 127, 112),
        ("int8", -11, -12),
        ("int64", -(2**63), -(2**63)),
    ]
    for dtype, value, result in table:
        basis = "bitround.integer" if "int" in dtype else "bitround.float"
        yield element(basis, codec("bitround", keepbits=3), [dtype] * 2, "encode", value, result)


def tables() -> Iterator[Table]:
    arithmetic = [*scale_offset(), *cast_value(), *bitround()]
    yield Table("codecs/layouts", "The codecs of version 3 that keep values as they are.", "numpy numcodecs", layouts())
    yield Table("codecs/arithmetic", "The codecs of version 3 that change values.", "numpy ml_dtypes", arithmetic)
