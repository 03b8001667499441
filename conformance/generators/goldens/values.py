"""Source arrays, in which each value depends on its position, and the arithmetic of lossy codecs."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .elements import ML_TYPES, Values, bits, is_object, native_type

WORDS = ("", "é", "日本", "𝄞", "a b", 'q"\\', "x\0y", "Ωμ\n")


def objects(items: Sequence[Any]) -> Values:
    """A one-dimensional array of objects, which NumPy does not look inside."""
    return np.fromiter(items, dtype=object, count=len(items))


def scrambled(count: int, size: int) -> Values:
    """Rows of `size` bytes in which every byte differs from its neighbours."""
    return ((np.arange(count * size) * 157 + 91) % 251).astype(np.uint8).reshape(count, size)


def sample(dtype: Any, count: int) -> Values:
    """The type's extreme values, then values that use all of its bytes."""
    if is_object(dtype):
        words = [WORDS[i % len(WORDS)] + str(i) * (i % 5) for i in range(count)]
        return objects([word.encode() + b"\xff\0" * (len(word) % 2) for word in words] if dtype == "bytes" else words)
    dtype = native_type(dtype)
    values = np.zeros(count, dtype)
    extremes: list[Any] = []
    if dtype.names:
        for number, name in enumerate(dtype.names):
            field = np.roll(sample(dtype[name].base, values[name].size), number)
            values[name] = field.reshape(values[name].shape)
    elif dtype.name == "bfloat16":
        values[:] = sample("f4", count)
    elif dtype.name in ML_TYPES:
        values = (np.arange(count) % 2 ** bits(dtype)).astype(np.uint8).view(dtype)
    elif dtype.kind == "b":
        values[:] = scrambled(count, 1)[:, 0] % 3 == 0
    elif dtype.kind == "f":
        values[:] = (np.arange(count) - 9.3) * 1.37
        limits = np.finfo(dtype)
        extremes = [limits.max, -0.0, limits.smallest_subnormal, -np.inf, np.nan]
    elif dtype.kind == "c":
        parts = sample(values.real.dtype, count)
        values.real, values.imag = parts, parts[::-1]
    elif dtype.kind in "SU":
        words = [WORDS[i % len(WORDS)] + str(i) * (i % 5) for i in range(count)]
        values[:] = [word.encode() for word in words] if dtype.kind == "S" else words
    else:
        values = scrambled(count, dtype.itemsize).view(dtype).reshape(count)
        if dtype.kind in "iu":
            extremes = [np.iinfo(dtype).max, np.iinfo(dtype).min]
        elif dtype.kind in "Mm":
            values.view(np.int64)[:1] = np.iinfo(np.int64).min  # NaT
    if count > len(extremes) > 0:
        values[: len(extremes)] = extremes
    return values


def steps(dtype: Any, count: int) -> Values:
    """Runs of equal values, so that even a fast compressor compresses a small chunk."""
    values: Values = (np.arange(count) // 16 * 3 + 10).astype(native_type(dtype))
    return values


def wave(dtype: Any, count: int) -> Values:
    """Smooth, finite values between 20 and 100, for the codecs that do arithmetic."""
    values: Values = (60 + 40 * np.sin(np.arange(count) / 3)).astype(native_type(dtype))
    return values


def listed(*items: Any) -> Callable[[Any, int], Values]:
    """These values, over and over."""

    def repeat(dtype: Any, count: int) -> Values:
        cycle = [items[i % len(items)] for i in range(count)]
        return objects(cycle) if is_object(dtype) else np.array(cycle, native_type(dtype))

    return repeat


def from_bits(dtype: Any, *patterns: int) -> Values:
    dtype = native_type(dtype)
    return np.frombuffer(np.array(patterns, f"u{dtype.itemsize}").tobytes(), dtype)


def usual_fill(dtype: Any) -> Any:
    """A fill value that is not zero, so that a reader which ignores it is caught."""
    if is_object(dtype):
        return b"\x01\xfe" if dtype == "bytes" else "n/å"
    dtype = native_type(dtype)
    if dtype.names:
        record = np.zeros((), dtype)
        for name in dtype.names:
            record[name] = usual_fill(dtype[name].base)
        return record[()]
    if dtype.name in ML_TYPES:
        return 1
    if dtype.kind in "SV":
        return bytes(range(65, 65 + dtype.itemsize))
    if dtype.kind in "Mm":
        return np.array(7, np.int64).view(dtype)[()]
    return {"b": True, "f": -1.5, "c": 1.5 - 2j, "U": "å"}.get(dtype.kind, 7)


def bit_rounded(keep: int, mantissa: int) -> Callable[[Values], Values]:
    """Keeps the first `keep` bits of each mantissa of `mantissa` bits, with ties to even."""

    def round_parts(values: Values) -> Values:
        size = values.itemsize // (2 if values.dtype.kind == "c" else 1)
        words = np.ascontiguousarray(values).view(f"u{size}")
        step = 2 ** (mantissa - keep)
        rounded = []
        for word in words.ravel().tolist():
            whole, rest = divmod(word, step)
            rounded.append((whole + (2 * rest + whole % 2 > step)) * step)
        return np.array(rounded, words.dtype).view(values.dtype).reshape(values.shape)

    return round_parts


def quantized(digits: int) -> Callable[[Values], Values]:
    """Rounds to a multiple of the largest power of two that is at most 10 ** -digits."""
    scale = 2.0 ** math.ceil(math.log2(10**digits))
    return lambda values: np.around(values * scale) / scale


def fixed_point(offset: float, scale: float) -> Callable[[Values], Values]:
    """numcodecs' fixedscaleoffset, which encodes in the array's type and decodes in float64."""
    return lambda values: np.around((values - offset) * scale).astype(np.float64) / scale + offset
