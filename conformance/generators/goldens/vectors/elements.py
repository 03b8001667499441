"""Elements as a chunk stores them, and what NumPy reads from those bytes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..elements import Json, Values, bits, numpy_type
from ..model import numcodec
from ..values import scrambled
from .data_types import CODES, OBJECT_CODECS, RECORDS, from_descr, packed, words
from .model import Table, gives

COUNT = 3
MORE_RECORDS: list[Json] = [
    [["a", "<i2"], ["b", "|S5", [3]]],
    [["a", ">f4"], ["b", ">U2", [3]]],
    [["a", ">f4"], ["b", ">f8", [3]]],
    [["a", ">i2"], ["", "|V2"], ["b", ">i2"], ["ok", "|b1", [2]]],
    [
        ["a", "|u1"],
        ["p", [["", "|V1"], ["x", ">i2"], ["", "|V3"], ["y", "<i2"], ["z", ">i4"], ["", "|V2"]]],
        ["b", "|u1"],
    ],
    [["p", [["x", ">i2"], ["y", "<i4"]], [2]], ["none", ">i2", [0]], ["q", [["x", ">i2"]], [2]]],
    [["a", ">i2"], ["none", "|u1", [0]], ["b", ">i2"]],
]


def assign(target: Values, source: Values) -> Values:
    """Copies the bits of each field, in the target's byte order, and leaves its padding alone."""
    for name in target.dtype.names or ():
        assign(target[name], source[name])
    if target.dtype.kind == "b":
        target[...] = source.view(np.uint8) != 0
    elif not target.dtype.names:
        swapped = source.copy() if target.dtype == source.dtype else source.byteswap()
        target[...] = swapped.view(target.dtype)
    return target


def converted(dtype: np.dtype[Any]) -> tuple[str, Json]:
    stored = scrambled(COUNT, dtype.itemsize).tobytes()
    values = np.frombuffer(stored, dtype)
    little = assign(np.zeros(COUNT, packed(dtype).newbyteorder("<")), values)
    written = assign(np.zeros(COUNT, dtype), values)
    return stored.hex(), {"hex": raw(little), "written": raw(written)}


def raw(values: Values) -> str:
    return values.view(np.uint8).tobytes().hex()


def vectors() -> Iterator[Json]:
    scalars = [np.dtype(order + code).str for code in (*CODES, "S3", "U2", "V3", "M8[s]") for order in "<>"]
    for dtype in (*scalars, *RECORDS, *MORE_RECORDS):
        stored, expect = converted(from_descr(dtype))
        basis = "v2.dtype.kind v2.dtype.byte-order" if isinstance(dtype, str) else "v2.dtype.structured"
        yield gives(basis, {"dtype": dtype, "stored": stored}, **expect)

    stored, expect = converted(np.dtype(">i2"))
    lists = {"dtype": "|O", "object_codec": numcodec("vlen-array", dtype=">i2")}
    yield gives(OBJECT_CODECS, lists | {"stored": stored}, **expect)
    yield gives("dtype.small-float.bytes", {"data_type": "bfloat16", "endian": "big", "stored": stored}, **expect)
    yield gives("dtype.string.values", {"data_type": "string", "stored": "c3b8"}, hex="c3b8", written="c3b8")
    example = {"data_type": words(6, 3), "endian": "big", "stored": "010203040506"}
    yield gives("v3.dtype.extension", example, hex="030201060504", written="010203040506")

    for name in (
        "int2",
        "uint2",
        "int4",
        "uint4",
        "float4_e2m1fn",
        "float6_e2m3fn",
        "float8_e5m2",
        "complex_float4_e2m1fn",
        "complex_float6_e3m2fn",
    ):
        data = bytes([0xFF, 0x5B, 0x80, 0x26])
        low = bytes(byte % 2 ** bits(numpy_type(name.removeprefix("complex_"))) for byte in data).hex()
        basis = "dtype.small-integer.bytes" if "int" in name else "dtype.small-float.bytes"
        yield gives(basis, {"data_type": name, "endian": "big", "stored": data.hex()}, hex=low, written=low)


def tables() -> Iterator[Table]:
    yield Table("data-types/elements", "Stored elements, their canonical bytes, and back.", "numpy", vectors())
