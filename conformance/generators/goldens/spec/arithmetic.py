"""The codecs that change values. Each row states what is given, what is stored and what is read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy import inf, nan

from ..elements import Json, native_type
from ..model import LITTLE, Array, Case, codec, sharding
from ..values import bit_rounded, listed, wave

type Row = Sequence[Any]

INT64_MAX = 2**63 - 1
A, B, ULP = 2**24, 2**60, 2**37  # Where float32 steps by 2, and where it steps by ULP.
TINY = 2.0**-24  # The least float16.

# What each rounding mode makes of three rows of inputs.
TO_INT8 = [2.5, -2.5, 3.5, -3.5, 0.49999999999999994, -0.6]
TO_FLOAT32 = [A + 1, -A - 1, A + 3, B + ULP // 2 + 1]
TO_FLOAT16 = [2049, -2049, 2051, TINY / 2]
ROUNDINGS: dict[str, tuple[Row, Row, Row]] = {
    "nearest-even": ([2, -2, 4, -4, 0, -1], [A, -A, A + 4, B + ULP], [2048, -2048, 2052, 0]),
    "nearest-away": ([3, -3, 4, -4, 0, -1], [A + 2, -A - 2, A + 4, B + ULP], [2050, -2050, 2052, TINY]),
    "towards-zero": ([2, -2, 3, -3, 0, 0], [A, -A, A + 2, B], [2048, -2048, 2050, 0]),
    "towards-positive": ([3, -2, 4, -3, 1, 0], [A + 2, -A, A + 4, B + ULP], [2050, -2048, 2052, TINY]),
    "towards-negative": ([2, -3, 3, -4, 0, -1], [A, -A - 2, A + 2, B], [2048, -2050, 2050, 0]),
}


def converted(
    dtype: str, chain: Sequence[Json], given: Row, stored: Row, read: Row | None = None, **details: Any
) -> Array:
    """One stored chunk, then one element of a missing chunk. Without `read`, the values come back as given."""
    target = chain[-1].get("configuration", {}).get("data_type", dtype)
    return Array(
        dtype,
        shape=(len(given) + 1,),
        chunks=(len(given),),
        values=listed(*given),
        codecs=[*chain, LITTLE],
        stored=np.array(stored, native_type(target)),
        lossy=None if read is None else lambda _: np.array(read, native_type(dtype)),
        **{"fill": 1, **details},
    )


def cast(target: str, **settings: Json) -> list[Json]:
    return [codec("cast_value", data_type=target, **settings)]


def scale(**settings: Json) -> list[Json]:
    return [codec("scale_offset", **settings)]


def lossy_cast(dtype: str, chain: Sequence[Json], given: Row, stored: Row, **details: Any) -> Array:
    """A cast whose stored values the array's own type holds exactly."""
    return converted(dtype, chain, given, stored, read=stored, **details)


def cast_value() -> Iterator[Case]:
    for mode, (int8, float32, float16) in ROUNDINGS.items():
        arrays = {
            "float64-to-int8": lossy_cast("float64", cast("int8", rounding=mode), TO_INT8, int8),
            "int64-to-float32": lossy_cast("int64", cast("float32", rounding=mode), TO_FLOAT32, float32),
            "float64-to-float16": lossy_cast("float64", cast("float16", rounding=mode), TO_FLOAT16, float16),
            "rounded-on-reading": converted("int8", cast("float64", rounding=mode), int8, TO_INT8),
        }
        about = f"Ties and near-ties, rounded {mode} in both directions."
        yield Case("v3", f"cast_value/{mode}", about, arrays, groups={"": {}}, cites="cast_value.rounding")

    nan_as_zero = {"encode": [["NaN", 0], ["Infinity", 255]], "decode": [[0, "NaN"], [255, "Infinity"]]}
    twice = {"encode": [[5, 1], [5, 2]], "decode": [[1, 5], [1, 6]]}
    wide = {"encode": [[INT64_MAX, 127]], "decode": [[127, INT64_MAX]]}
    for name, about, clauses, array in [
        (
            "default-rounding",
            "Ties go to even by default.",
            "rounding-default",
            lossy_cast("float64", cast("int8"), TO_INT8, ROUNDINGS["nearest-even"][0]),
        ),
        (
            "clamp",
            "Values beyond int8 stop at its ends.",
            "clamp out-of-range",
            lossy_cast(
                "float32",
                cast("int8", out_of_range="clamp"),
                [128, -129, 127.5, 1e30],
                [127, -128, 127, 127],
                unwritable=[nan],
            ),
        ),
        (
            "clamp-to-infinity",
            "Values beyond float16 become infinite.",
            "clamp",
            lossy_cast("float64", cast("float16", out_of_range="clamp"), [1e6, -1e6, 65504], [inf, -inf, 65504]),
        ),
        (
            "clamp-without-infinity",
            "float4 has no infinity to clamp to.",
            "clamp",
            lossy_cast("float32", cast("float4_e2m1fn", out_of_range="clamp"), [100, -100, 1.5], [6, -6, 1.5]),
        ),
        (
            "clamp-on-reading",
            "Stored values beyond uint8 stop at its ends.",
            "clamp",
            converted("uint8", cast("int16", out_of_range="clamp"), [255, 0, 9], [300, -1, 9]),
        ),
        (
            "wrap",
            "Values wrap into int16.",
            "wrap out-of-range",
            lossy_cast("int32", cast("int16", out_of_range="wrap"), [32768, 32769, -32769], [-32768, -32767, 32767]),
        ),
        (
            "wrap-after-rounding",
            "Floats are rounded, then wrapped.",
            "wrap",
            lossy_cast("float64", cast("uint8", out_of_range="wrap"), [255.5, -1.2, 2.0**70, 1e10 + 3], [0, 255, 0, 3]),
        ),
        (
            "wrap-int4",
            "Values wrap into four bits.",
            "wrap data-types",
            lossy_cast("int8", cast("int4", out_of_range="wrap"), [8, -9, 7], [-8, 7, 7]),
        ),
        (
            "overflow",
            "With no rule, what rounds out of range cannot be written.",
            "overflow uncastable non-finite",
            lossy_cast("float64", cast("int8"), [127.4, -128.5], [127, -128], unwritable=[127.5, -129, nan, inf]),
        ),
        (
            "overflow-int64",
            "2^63 is the first double beyond int64.",
            "overflow",
            converted(
                "float64", cast("int64"), [-(2**63), 2**63 - 1024], [-(2**63), 2**63 - 1024], unwritable=[2.0**63]
            ),
        ),
        (
            "signedness",
            "uint64 keeps its value in int64, not its bits.",
            "overflow",
            converted("uint64", cast("int64"), [INT64_MAX, 0], [INT64_MAX, 0], unwritable=[2**63]),
        ),
        (
            "special-values",
            "NaN, infinities and negative zero survive.",
            "nan signed-zero",
            converted("float64", cast("float16"), [nan, inf, -inf, -0.0], [nan, inf, -inf, -0.0]),
        ),
        (
            "bfloat16",
            "float32 rounded to bfloat16.",
            "data-types",
            lossy_cast("float32", cast("bfloat16"), [257, 259, -1.5], [256, 260, -1.5]),
        ),
        (
            "scalar-map",
            "Non-finite values are mapped to integers and back.",
            "scalar-map fill-value",
            converted(
                "float32",
                cast("uint8", scalar_map=nan_as_zero),
                [nan, inf, 3],
                [0, 255, 3],
                fill=nan,
                unwritable=[-inf],
            ),
        ),
        (
            "scalar-map-duplicate",
            "The first entry for a key counts, even where a cast is exact.",
            "scalar-map-first scalar-map-precedence",
            converted("int16", cast("int8", scalar_map=twice), [5, 3], [1, 3], fill=0),
        ),
        (
            "scalar-map-int64",
            "A key that a double cannot hold.",
            "scalar-map",
            converted("int64", cast("int8", scalar_map=wide), [INT64_MAX, 3], [127, 3], unwritable=[INT64_MAX - 1]),
        ),
    ]:
        yield Case("v3", f"cast_value/{name}", about, array, cites=cite("cast_value", clauses))
    shards = sharded("float32", cast("uint8", scalar_map=nan_as_zero), nan, np.array([1, 2, 0, 0, 5, 6], np.uint8))
    about = "A missing inner chunk holds the cast fill value, which is cast back."
    yield Case("v3", "cast_value/sharded-fill", about, shards, cites="cast_value.fill-value")


def sharded(dtype: str, chain: Sequence[Json], fill: float, stored: Any) -> Array:
    codecs = [*chain, sharding((2,))]
    return Array(dtype, (6,), (2,), (6,), fill, listed(1, 2, 3, 4, 5, 6), codecs=codecs, stored=stored)


def scale_offset() -> Iterator[Case]:
    big = 2**62 + 1
    for name, about, clauses, array in [
        (
            "no-configuration",
            "With no settings, nothing changes.",
            "configuration offset scale",
            converted("int16", scale(), [5, -6], [5, -6]),
        ),
        (
            "int8-range",
            "Each step must fit int8, not only the last.",
            "overflow",
            converted("int8", scale(offset=-10, scale=2), [53, -74], [126, -128], unwritable=[54, -75, 127]),
        ),
        (
            "intermediate-overflow",
            "118 + 10 does not fit int8, though its negative would.",
            "overflow",
            converted("int8", scale(offset=-10, scale=-1), [117, -128], [-127, 118], unwritable=[118]),
        ),
        (
            "uint8-range",
            "A value below the offset cannot be written.",
            "overflow",
            converted("uint8", scale(offset=1, scale=5), [1, 52], [0, 255], unwritable=[0, 53]),
        ),
        (
            "int64-exact",
            "int64 is not computed in doubles, and does not wrap.",
            "overflow",
            converted(
                "int64",
                scale(offset=big, scale=3),
                [big + 1, big - 2**61],
                [3, -3 * 2**61],
                fill=big,
                unwritable=[INT64_MAX, -INT64_MAX],
            ),
        ),
        (
            "uint64-exact",
            "uint64 beyond int64.",
            "offset",
            converted("uint64", scale(offset=2**63 + 1), [2**64 - 1], [2**63 - 2], fill=2**63 + 1, unwritable=[2**63]),
        ),
        (
            "int4",
            "Four-bit arithmetic.",
            "data-types overflow",
            converted("int4", scale(offset=1, scale=2), [4, -3], [6, -8], unwritable=[5]),
        ),
        (
            "float16-steps",
            "Each step rounds to float16.",
            "arithmetic",
            converted("float16", scale(offset=-2048, scale=0.5), [1, 3, 6], [1024, 1026, 1027], [0, 4, 6], fill=0),
        ),
        (
            "bfloat16",
            "Each step rounds to bfloat16.",
            "data-types",
            converted("bfloat16", scale(offset=-256, scale=2), [1, 3, 6], [512, 520, 524], [0, 4, 6], fill=0),
        ),
        (
            "float8",
            "Eight-bit floats.",
            "data-types",
            converted("float8_e5m2", scale(offset=1, scale=4), [2, -3], [4, -16]),
        ),
        (
            "special-values",
            "NaN and infinities pass through.",
            "arithmetic",
            converted("float32", scale(offset=1, scale=2), [nan, inf, -inf, 3], [nan, inf, -inf, 4]),
        ),
        (
            "hex-scalars",
            "The settings are spelled as fill values can be.",
            "offset scale",
            converted("float32", scale(offset="0x3fc00000", scale="0x40000000"), [2, -1], [1, -5]),
        ),
        (
            "then-cast",
            "uint16 from 1000 to 1255 is stored as uint8.",
            "offset",
            converted(
                "uint16", scale(offset=1000) + cast("uint8"), [1000, 1255], [0, 255], fill=1001, unwritable=[999, 1256]
            ),
        ),
        (
            "sharded-fill",
            "A missing inner chunk holds the scaled fill value.",
            "fill-value",
            sharded("int16", scale(offset=1, scale=10), 9, np.array([0, 10, 80, 80, 40, 50], np.int16)),
        ),
    ]:
        yield Case("v3", f"scale_offset/{name}", about, array, cites=cite("scale_offset", clauses))


def bitround() -> Iterator[Case]:
    def rounded(dtype: str, keep: int, given: Row, stored: Row, fill: Any = 1) -> Array:
        return lossy_cast(dtype, [codec("bitround", keepbits=keep)], given, stored, fill=fill)

    for dtype, keep, mantissa in [("float16", 2, 10), ("bfloat16", 3, 7), ("float64", 30, 52), ("complex64", 4, 23)]:
        given = (wave("f8", 9) * (1 - 0.3j if dtype == "complex64" else 1)).astype(native_type(dtype))
        array = rounded(dtype, keep, list(given), list(bit_rounded(keep, mantissa)(given)))
        yield Case(
            "v3",
            f"bitround/{dtype}",
            f"{keep} bits of each mantissa are kept.",
            array,
            cites="bitround.float bitround.data-types",
        )
    for name, about, clause, array in [
        (
            "float32",
            "Ties go to even, and special values stay.",
            "float",
            rounded("float32", 3, [0.1, 17, 19, -31.5, nan, -inf], [0.1015625, 16, 20, -32, nan, -inf]),
        ),
        (
            "whole-mantissa",
            "Keeping every bit changes nothing.",
            "float",
            rounded("float32", 23, [0.1, 1e30], [0.1, 1e30]),
        ),
        (
            "uint8",
            "Bits count from the highest that is set, and 255 cannot round up.",
            "integer",
            rounded("uint8", 3, [0, 10, 11, 100, 123, 208, 209, 255], [0, 10, 12, 96, 128, 192, 224, 224]),
        ),
        (
            "int64",
            "Large integers.",
            "integer",
            rounded("int64", 2, [3, 2**60 + 1, 11 * 2**40], [3, 2**60, 12 * 2**40]),
        ),
        (
            "timedelta",
            "A duration is rounded as int64 is.",
            "data-types",
            rounded("m8[s]", 3, [7, 100, 123], [7, 96, 128]),
        ),
    ]:
        yield Case("v3", f"bitround/{name}", about, array, cites=f"bitround.{clause}")


def undecodable() -> Iterator[Case]:
    """Sound metadata, and a stored value that has no decoded value."""
    for name, about, clauses, dtype, chain, stored in [
        ("cast_value-out-of-range", "A stored 300 does not fit uint8.", "overflow", "uint8", cast("int16"), 300),
        (
            "cast_value-nan",
            "A stored NaN has no int16, even when clamped.",
            "non-finite uncastable",
            "int16",
            cast("float32", out_of_range="clamp"),
            nan,
        ),
        (
            "cast_value-beyond-float16",
            "A stored million is beyond float16.",
            "overflow",
            "float16",
            cast("float64"),
            1e6,
        ),
        ("scale_offset-overflow", "127 + 1 does not fit int8.", "overflow", "int8", scale(offset=1), 127),
        (
            "scale_offset-int64-overflow",
            "Adding the offset passes the end of int64.",
            "overflow",
            "int64",
            scale(offset=1),
            INT64_MAX,
        ),
        (
            "scale_offset-negated-minimum",
            "The least int32 divided by -1 does not fit.",
            "overflow",
            "int32",
            scale(scale=-1),
            -(2**31),
        ),
        ("scale_offset-inexact", "7 divided by 2 is no integer.", "overflow arithmetic", "int32", scale(scale=2), 7),
    ]:
        array = converted(dtype, chain, [1, 1], [2, stored])
        yield Case(
            "v3",
            f"damaged/{name}",
            about,
            array,
            cites=cite(chain[0]["name"], clauses),
            refuse="c/0",
            fault="chunk",
            rule="value-unrepresentable",
        )


def cite(name: str, clauses: str) -> str:
    return " ".join(f"{name}.{clause}" for clause in clauses.split())


def cases() -> Iterator[Case]:
    yield from cast_value()
    yield from scale_offset()
    yield from bitround()
    yield from undecodable()
