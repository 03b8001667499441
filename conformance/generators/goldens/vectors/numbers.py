"""The formats of numbers, as ml_dtypes has them, and rounding to them in exact arithmetic."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

import ml_dtypes
import numpy as np

from ..elements import SMALL_FLOATS, SMALL_INTEGERS, Json, canonical, numpy_type
from .data_types import UNREGISTERED
from .model import Table, gives

INTEGERS = (*SMALL_INTEGERS, *(f"{sign}int{width}" for sign in ("", "u") for width in (8, 16, 32, 64)))
FLOATS = (*SMALL_FLOATS, "float8_e4m3fn", "bfloat16", "float16", "float32", "float64")
HALF = Fraction(1, 2)
MODES: dict[str, Callable[[Fraction], int]] = {
    "nearest-even": round,
    "towards-zero": math.trunc,
    "towards-positive": math.ceil,
    "towards-negative": math.floor,
    "nearest-away": lambda value: math.trunc(value + (HALF if value > 0 else -HALF)),
}


def defined_by(name: str) -> str:
    if name in INTEGERS:
        return "dtype.small-integer.range" if name in SMALL_INTEGERS else "v3.dtype.integer"
    if name in (*SMALL_FLOATS, "bfloat16"):
        return f"dtype.{name}.format"
    return UNREGISTERED if name == "float8_e4m3fn" else "v3.dtype.float"


def pattern(name: str, value: float) -> str:
    return hex(int.from_bytes(canonical(np.array([value], numpy_type(name))), "little"))


def special(name: str, value: float) -> str | None:
    """The bit pattern of NaN or an infinity, if the type has it."""
    return pattern(name, value) if str(float(np.array(value, numpy_type(name)))) == str(value) else None


def nearest(name: str, value: Fraction, mode: str = "nearest-even") -> Fraction:
    """The value rounded to a float type, as if its exponent had no upper bound."""
    info = ml_dtypes.finfo(numpy_type(name))
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, int(info.minexp)) - int(info.nmant))
    return MODES[mode](value / step) * step


def formats() -> Iterator[Json]:
    for name in INTEGERS:
        limits = ml_dtypes.iinfo(numpy_type(name))
        expect = {"bits": limits.bits, "signed": limits.min < 0, "min": str(limits.min), "max": str(limits.max)}
        yield gives(defined_by(name), {"data_type": name}, **expect)
    for name in FLOATS:
        info = ml_dtypes.finfo(numpy_type(name))
        signed = float(info.min) < 0
        yield gives(
            defined_by(name),
            {"data_type": name},
            bits=info.bits,
            signed=signed,
            min=float(info.min),
            max=float(info.max),
            exponent_bits=info.nexp,
            mantissa_bits=info.nmant,
            bias=signed - info.minexp,
            nan=special(name, math.nan),
            infinity=special(name, math.inf),
            negative_infinity=special(name, -math.inf),
        )
    for name, width in (("complex64", 32), ("complex128", 64), ("complex_bfloat16", 16)):
        yield gives("v3.dtype.complex dtype.complex.components", {"data_type": name}, bits=width)


def outcome(name: str, value: float, mode: str) -> str:
    if not math.isfinite(value):
        return special(name, value) or ("no-nan" if math.isnan(value) else "no-infinity")
    if name in INTEGERS:
        limits, whole = ml_dtypes.iinfo(numpy_type(name)), MODES[mode](Fraction(value))
        return "above" if whole > limits.max else "below" if whole < limits.min else pattern(name, whole)
    info, rounded = ml_dtypes.finfo(numpy_type(name)), nearest(name, Fraction(value), mode)
    if not float(info.min) <= rounded <= float(info.max):
        return "above" if rounded > 0 else "below"
    return pattern(name, math.copysign(rounded, value))


def rounding() -> Iterator[Json]:
    past_a_tie = 2**100 + 2**76 + 1  # Through float64 it would land on the tie.
    table: dict[str, list[float]] = {
        "int2": [-2, -3, 1, 2, -1],
        "uint4": [0, 15, 16, -1, 15.5],
        "int8": [2.5, 3.5, -2.5, 0.49999999999999994, -0.5, 127.5, -128.5, 1.25],
        "int64": [-(2**63), 2**63 - 1, 2**63, -(2**63) - 1],
        "uint64": [2**64 - 1, 2**64],
        "float4_e2m1fn": [math.nan, -math.inf, 2.5, -7.0, 7.9, 0.25, 5],
        "float8_e4m3": [-1e-30, 1e-300, 248.0],
        "float8_e4m3fn": [math.inf, 464.0, math.nan],
        "float8_e4m3fnuz": [-0.0, -1e-30, math.nan],
        "float8_e8m0fnu": [0.0, -1.0, 1.25, 7, 0, 2.0**128],
        "float16": [1e300, 65520.0, 2049, -2051, 0, 2.0**-25, math.inf, -math.inf],
        "float32": [
            0.1,
            -1 / 3,
            1e-45,
            5e-324,
            3.4028235e38,
            2**24 + 1,
            past_a_tie,
            past_a_tie - 1,
            past_a_tie + 2**37,
            -(2**127),
            2**100,
        ],
        "float64": [
            5e-324,
            -2.2250738585072014e-308,
            1.7976931348623157e308,
            -0.0,
            0.1,
            2**53 + 1,
            2**64 + 1,
            -1,
            2**127 - 1,
        ],
    }
    for name, values in table.items():
        for value in values:
            given = {"data_type": name, "integer" if isinstance(value, int) else "float64": repr(value)}
            yield gives("cast_value.rounding", given, **{mode: outcome(name, value, mode) for mode in MODES})
    # There is no zero, so the least value is the nearest to all below it.
    tiny = {"data_type": "float8_e8m0fnu", "float64": "1e-50"}
    expect = {mode: "below" if mode in ("towards-zero", "towards-negative") else "0x0" for mode in MODES}
    yield gives("cast_value.rounding dtype.float8_e8m0fnu.format", tiny, **expect)


def tables() -> Iterator[Table]:
    yield Table("data-types/formats", "The layout and range of each number type.", "numpy ml_dtypes", formats())
    yield Table("data-types/rounding", "Numbers rounded to a type, in each mode.", "numpy ml_dtypes", rounding())
