"""How types are spelled in v2, in v3 and as text. Sizes and offsets are NumPy's."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from ..elements import SMALL_FLOATS, SMALL_INTEGERS, Json, numpy_type, v3_type
from ..model import codec, numcodec
from .model import Table, gives, refusal, refused

CODES = ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16")
UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as")
INEXPRESSIBLE = refusal("dtype-inexpressible")
ELEMENT_BYTES = 64 * 2**20
HUGE = [2**32 - 1] * 3

BY_NAME = "tensorstore writes ml_dtypes names in v2."
DESCR = "zarr-python 2 writes a structured type as NumPy describes it."
OBJECT_CODECS = "zarr-python 2 stores objects through the codec that is their first filter."
UNREGISTERED = "zarr-python 3 or tensorstore writes this type, which is not registered."
TYPED = "People name a type as NumPy or version 3 does."

PADDED: Json = [
    ["flag", "|u1"],
    ["", "|V3"],
    ["z", ">f4", [2, 2]],
    ["bar", [["baz", "<i2"], ["", "|V2"]], [3]],
    ["", "|V4"],
]
RECORDS: list[Json] = [
    [["r", "|u1"], ["g", "|u1"], ["b", "|u1"]],
    [["x", "<f4"], ["y", "<f4"], ["z", "<f4", [2, 2]]],
    [["foo", "<f4"], ["bar", [["baz", "<f4"], ["qux", "<i4"]]]],
    [["a", "<i2"], ["b", ">i2"]],
    [["a", "|u1"], ["b", ">i2"]],
    [["a", "|u1"], ["none", "<f8", [0]], ["b", "<U2", [1]]],
    [["a", "|u1"], ["", "|V1"]],
    [["", "|V2"], ["a", "<i2"]],
    PADDED,
]


def from_descr(dtype: Json) -> np.dtype[Any]:
    """The NumPy type that a v2 dtype stands for, with its padding."""

    def descr(dtype: Json) -> Any:
        return (
            dtype if isinstance(dtype, str) else [(name, descr(of), *map(tuple, shape)) for name, of, *shape in dtype]
        )

    return np.lib.format.descr_to_dtype(descr(dtype))


def packed(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.names:
        return np.dtype([(name, packed(dtype[name].base), dtype[name].shape) for name in dtype.names])
    return dtype


def orders(dtype: np.dtype[Any]) -> set[str]:
    if dtype.names:
        return set().union(*(orders(dtype[name].base) for name in dtype.names))
    return {"<": {"little"}, ">": {"big"}, "|": set()}[dtype.str[0]]


def layout(dtype: np.dtype[Any]) -> Json:
    tight, found = packed(dtype), orders(dtype)
    endian = "mixed" if len(found) > 1 or tight.itemsize != dtype.itemsize else min(found, default="none")
    fields = [
        {"name": name, "offset": offset, "size": field.itemsize, "shape": field.shape}
        for name, (field, offset, *_) in (tight.fields or {}).items()
    ]
    return {"size": tight.itemsize, "stored_size": dtype.itemsize, "endian": endian, "fields": fields, "objects": False}


def v2(basis: str, dtype: Json, conforming: Json = None, notes: str = "") -> Json:
    conforming = conforming or dtype
    resolved = from_descr(conforming)
    later = v3_type(resolved) or INEXPRESSIBLE
    if resolved.kind == "V" and not resolved.names:
        later = codec("raw_bytes", length_bytes=resolved.itemsize)
    return gives(
        basis, {"dtype": dtype}, notes, dtype=conforming, data_type=later, object_codec=None, **layout(resolved)
    )


def nested(depth: int) -> Json:
    return reduce(lambda inner, _: [["a", inner]], range(depth), "|u1")  # type: ignore[arg-type, return-value]


def v2_types() -> Iterator[Json]:
    for code in (*CODES, "S12", "U12", "V6"):
        for order in "<>":
            yield v2("v2.dtype.typestr v2.dtype.kind v2.dtype.size v2.dtype.byte-order", np.dtype(order + code).str)
    for unit in UNITS:
        yield from (v2("v2.dtype.time-units", dtype) for dtype in (f"<M8[{unit}]", f">m8[10{unit}]"))
    yield v2("v2.dtype.time-units", "<m8[2147483647s]")
    yield v2("v2.dtype.time-units", "<M8[5μs]", "<M8[5us]")
    yield v2("v2.dtype.time-units", "<M8[1s]", "<M8[s]")
    yield from (v2("v2.dtype.structured v2.dtype.subarray v2.dtype.nested", dtype) for dtype in RECORDS)
    yield v2(DESCR, [["a", "|u1"], ["", "<i2"]], [["a", "|u1"], ["f1", "<i2"]])
    yield v2(DESCR, [["a", "|u1"], ["", "|V1", [3]], ["", "|V2"]], [["a", "|u1"], ["", "|V5"]])
    yield v2("limit:nesting", nested(16))
    yield v2("limit:element-bytes", f"|S{ELEMENT_BYTES}")
    yield v2("limit:rank", [["a", "|u1", [1] * 64]])

    for basis, dtype, conforming, rule in [
        ("v2.dtype.byte-order", "<u1", "|u1", "dtype-byte-order-irrelevant"),
        ("v2.dtype.byte-order", ">S1", "|S1", "dtype-byte-order-irrelevant"),
        ("v2.dtype.byte-order", "b1", "|b1", "dtype-byte-order-irrelevant"),
        ("v2.dtype.typestr", "float32", "<f4", "dtype-name-in-v2"),
        ("v2.dtype.time-units", "<m8", "<m8[generic]", "dtype-time-unit-missing"),
        ("v2.dtype.subarray", [["a", "<f4", 3]], [["a", "<f4", [3]]], "dtype-field-form"),
        (DESCR, [[["Title", "a"], "<f4"]], [["a", "<f4"]], "dtype-field-form"),
        (DESCR, [["a", ["|S3", {"h5py_encoding": "ascii"}]]], [["a", "|S3"]], "dtype-field-form"),
    ]:
        yield v2(basis, dtype, conforming, rule)
    for name in ("bfloat16", "int4", "float8_e5m2"):
        yield gives(BY_NAME, {"dtype": name}, "dtype-name-in-v2", dtype=name, size=numpy_type(name).itemsize)

    faults: list[tuple[str, str, list[Json]]] = [
        ("v2.dtype.typestr", "dtype-type-string", ["", "<", "<é4", "|S", "|S+1", "(2,)<f4", "string"]),
        ("v2.dtype.size", "dtype-type-string", ["<i3", "<M4", "<M8[s"]),
        ("v2.dtype.byte-order", "dtype-byte-order-missing", ["f4", "|i2", "=U3"]),
        ("v2.dtype.time-units", "dtype-time-unit", ["<M8[]", "<M8[0s]", "<M8[2147483648s]", "<m8[days]"]),
        ("v2.dtype.structured", "dtype-struct-fields", [[], [["", "|V4"]], [["a", "|u1"], ["a", "|u1"]]]),
        ("v2.dtype.structured", "dtype-structured", [[["a"]], ["<f4"], [["a", "|u1", [1], 0]]]),
        ("v2.dtype.structured", "dtype-byte-order-missing dtype-type-string", [[["a", "<x4"], ["b", "i4"]]]),
        ("v2.dtype.subarray", "dtype-structured", [[["a", "|u1", [-2]]], [["a", "|u1", [1.5]]]]),
        ("v2.array.dtype", "wrong-type", [4, None, [[1, "|u1"]]]),
        (
            "NumPy has types of no size, and long doubles whose layout varies.",
            "dtype-unsupported-size",
            ["|S0", "<U0", "<f16", [["a", "<f4", [0]]]],
        ),
        ("limit:rank", "limit-exceeded", [[["a", "|u1", [1] * 65]]]),
        ("limit:nesting", "limit-exceeded", [nested(17)]),
        (
            "limit:element-bytes",
            "limit-exceeded",
            [
                f"|S{ELEMENT_BYTES + 1}",
                "<U" + "9" * 23,
                [["a", "<f8", HUGE]],
                [["a", "|u1"], ["b", "|u1", [0, *HUGE]]],
                [["a", "|u1"], ["", "|V8", HUGE], ["b", "|u1"]],
                [["a", [["b", "|S9999"], ["c", ">i2"]], [99999]]],
            ],
        ),
    ]
    for basis, rule, dtypes in faults:
        yield from (refused(basis, {"dtype": dtype}, rule) for dtype in dtypes)


def v2_objects() -> Iterator[Json]:
    lists = numcodec("vlen-array", dtype=">i4")
    for first, later, written in [
        (numcodec("vlen-utf8"), "string", numcodec("vlen-utf8")),
        (numcodec("categorize"), "string", numcodec("vlen-utf8")),
        (numcodec("vlen-bytes"), "bytes", numcodec("vlen-bytes")),
        (numcodec("json2"), INEXPRESSIBLE, numcodec("json2")),
        (numcodec("msgpack2"), INEXPRESSIBLE, numcodec("json2")),
        (numcodec("pickle"), INEXPRESSIBLE, None),
        (lists, INEXPRESSIBLE, lists),
    ]:
        given = {"dtype": "|O", "object_codec": first}
        facts = {
            "size": None,
            "stored_size": None,
            "objects": not written,
            "endian": "big" if first is lists else "none",
        }
        yield gives(OBJECT_CODECS, given, dtype="|O", data_type=later, object_codec=written, **facts)
    yield gives(OBJECT_CODECS, {"dtype": "<U3", "object_codec": numcodec("categorize")}, dtype="<U3", size=12)
    record = [["id", "<i4"], ["inner", [["what", "|O"]]]]
    yield gives(OBJECT_CODECS, {"dtype": record}, dtype=record, size=None, objects=True, data_type=INEXPRESSIBLE)
    yield refused(OBJECT_CODECS, {"dtype": "|O", "object_codec": lists | {"dtype": "|O"}}, "dtype-unsupported-size")


def struct(*fields: tuple[str, Json]) -> Json:
    return codec("struct", fields=[{"name": name, "data_type": data_type} for name, data_type in fields])


def words(size: int, word: int) -> Json:
    """The example of an extension type that the README of the vectors defines."""
    return codec("example.words", size=size, word=word)


def v3(basis: str, dtype: Any, spelled: Json = None, notes: str = "") -> Json:
    resolved, conforming = numpy_type(dtype), v3_type(dtype)
    return gives(basis, {"data_type": spelled or conforming}, notes, data_type=conforming, **layout(resolved))


def v3_types() -> Iterator[Json]:
    kinds = {"b": "bool", "i": "integer", "u": "integer", "f": "float", "c": "complex", "V": "raw"}
    for code in (*CODES, "V1", "V3"):
        yield v3(f"v3.array.data-type-core v3.dtype.{kinds[code[0]]}", code)
    for name in (*SMALL_INTEGERS, *SMALL_FLOATS, "bfloat16"):
        basis = "dtype.small-integer.range" if name in SMALL_INTEGERS else f"dtype.{name}.format"
        yield gives(basis, {"data_type": name}, data_type=name, size=numpy_type(name).itemsize, dtype=INEXPRESSIBLE)
    for name in (f"complex_{part}" for part in (*SMALL_FLOATS, "float16", "bfloat16")):
        yield gives("dtype.complex.components", {"data_type": name}, data_type=name, size=numpy_type(name).itemsize)
    for name, first in (("string", "vlen-utf8"), ("bytes", "vlen-bytes")):
        expect = {"data_type": name, "size": None, "objects": False, "dtype": "|O", "object_codec": numcodec(first)}
        yield gives(f"dtype.{name}.values", {"data_type": name}, **expect)
    yield v3("dtype.fixed_length_utf32.configuration dtype.fixed_length_utf32.length-bytes", "U12")
    for unit in (*UNITS, "2147483647s"):
        yield from (v3("dtype.time.unit dtype.time.scale-factor", f"{kind}8[{unit}]") for kind in "Mm")
    yield v3("dtype.time.unit", "M8[us]", codec("numpy.datetime64", unit="μs", scale_factor=1))
    point = [("point", [("x", "f4"), ("ok", "b1")]), ("x", "f8")]
    yield v3("dtype.struct.field-order dtype.struct.nested dtype.struct.unique-names", point)
    yield gives(
        "bytes.endian",
        {"data_type": v3_type(point), "endian": "big"},
        endian="big",
        dtype=[["point", [["x", ">f4"], ["ok", "|b1"]]], ["x", ">f8"]],
    )
    yield gives("bytes.endian", {"data_type": "uint8", "endian": "big"}, endian="none", dtype="|u1")
    for example, size, endian in [
        (words(6, 3), 6, "little"),
        (words(2, 1), 2, "none"),
        (struct(("a", words(6, 2))), 6, "little"),
    ]:
        yield gives("v3.dtype.extension", {"data_type": example}, data_type=example, size=size, endian=endian)

    yield v3(UNREGISTERED, "S5", notes="dtype-unregistered")
    for other, size in [(codec("raw_bytes", length_bytes=3), 3), ("float8_e4m3fn", 1), ("complex_float8_e4m3fn", 2)]:
        yield gives(UNREGISTERED, {"data_type": other}, "dtype-unregistered", data_type=other, size=size)
    yield v3("dtype.complex.aliases", "c8", "complex_float32")
    yield v3("dtype.complex.aliases", "c16", codec("complex_float64"))
    yield gives(
        "v3.extension.short-hand", {"data_type": {"name": "bfloat16", "configuration": {}}}, data_type="bfloat16"
    )
    one = [("x", "i1")]
    yield v3("dtype.struct.field-type", one, struct(("x", codec("int8"))))
    yield v3("v3.array.data-type-core", "i1", codec("int8"), "dtype-core-as-object")
    yield v3(
        "dtype.structured.read dtype.structured.fields",
        one,
        codec("structured", fields=[["x", "int8"]]),
        "dtype-legacy-name",
    )
    yield v3("dtype.struct.field", one, codec("struct", fields=[["x", "int8"]]), "dtype-field-form")
    yield gives(UNREGISTERED, {"data_type": "variable_length_bytes"}, "dtype-legacy-name", data_type="bytes")


def v3_faults() -> Iterator[Json]:
    def utf32(length: int) -> Json:
        return codec("fixed_length_utf32", length_bytes=length)

    def time(unit: str, factor: int) -> Json:
        return codec("numpy.datetime64", unit=unit, scale_factor=factor)

    faults: list[tuple[str, str, list[Json]]] = [
        ("v3.array.data-type", "dtype-unknown", ["example.fixed32", "<f4", "r", "complex_int8", "Float32", "object"]),
        ("v3.dtype.raw", "dtype-raw-bits", ["r12", "r1"]),
        ("v3.dtype.extension", "dtype-length", [words(5, 2), words(4, 0)]),
        ("dtype.fixed_length_utf32.length-bytes", "dtype-length", [utf32(0), utf32(6)]),
        ("dtype.fixed_length_utf32.configuration", "missing-member", ["fixed_length_utf32"]),
        ("dtype.time.unit", "dtype-time-unit", [time("sec", 1)]),
        ("dtype.time.scale-factor", "dtype-time-unit", [time("s", 0), time("s", -1), time("s", 2**31)]),
        ("dtype.time.configuration", "missing-member", [codec("numpy.timedelta64", unit="s")]),
        ("dtype.numeric.configuration", "unknown-member", [codec("int4", endian="big")]),
        ("dtype.struct.configuration", "missing-member", ["struct"]),
        ("dtype.struct.field", "missing-member", [codec("struct", fields=[{"name": "a"}])]),
        (
            "dtype.struct.field",
            "unknown-member",
            [codec("struct", fields=[{"name": "a", "data_type": "int8", "shape": [2]}])],
        ),
        ("dtype.struct.field", "dtype-struct-fields", [struct(("", "int8"))]),
        ("dtype.struct.nonempty", "dtype-struct-fields", [struct()]),
        ("dtype.struct.fixed-size", "dtype-struct-fields", [struct(("a", "string"))]),
        ("dtype.struct.unique-names", "dtype-struct-fields", [struct(("a", "int8"), ("a", "int8"))]),
        ("limit:element-bytes", "limit-exceeded", [utf32(2**30), "r800000000", "r" + "9" * 23]),
        ("limit:nesting", "limit-exceeded", [v3_type(from_descr(nested(17)))]),
    ]
    for basis, rule, types in faults:
        yield from (refused(basis, {"data_type": data_type}, rule) for data_type in types)


def typed() -> Iterator[Json]:
    def as_numpy(given: Json, dtype: np.dtype[Any]) -> Json:
        base = dtype.base
        return gives(TYPED, given, dtype=base.descr if base.names else base.str, shape=dtype.shape)

    for text in (
        "float32",
        ">f4",
        "u1",
        "=i2",
        "V2",
        "S3",
        ">U3",
        "datetime64[ns]",
        "timedelta64[10s]",
        "object",
        "O",
        "(2, 3)>f4",
        "(2,)u1",
        "3<i2",
    ):
        yield as_numpy({"text": text}, np.dtype(text))
    for text, same in [
        (" float32 ", "f4"),
        ("r16", "V2"),
        ("raw_bytes[2]", "V2"),
        ("null_terminated_bytes[3]", "S3"),
        ("fixed_length_utf32[3]", "U3"),
        ("numpy.datetime64[2D]", "M8[2D]"),
        ("numpy.timedelta64[ms]", "m8[ms]"),
    ]:
        yield as_numpy({"text": text}, np.dtype(same))
    yield gives(TYPED, {"text": "complex_float16"}, data_type="complex_float16")
    yield gives(TYPED, {"text": "json"}, object_codec=numcodec("json2"))
    yield gives(TYPED, {"text": "list[>m8[D]]"}, object_codec=numcodec("vlen-array", dtype=">m8[D]"))

    pair = [["a", "|u1"], ["b", "|u1"]]
    for dtype, resolved in [
        ([">f4", [2, 3]], np.dtype((">f4", (2, 3)))),
        ("(2, 3)>f4", np.dtype("(2, 3)>f4")),
        ("<i2", np.dtype("<i2")),
        ([pair, [4]], np.dtype((from_descr(pair), (4,)))),
        (pair, from_descr(pair)),
    ]:
        yield as_numpy({"dtype": dtype}, resolved)
    for text, rule in [
        ("flaot32", "dtype-unknown"),
        ("ab", "dtype-unknown"),
        ("f3", "dtype-type-string"),
        ("x", "dtype-type-string"),
        ("list[list[i2]]", "dtype-unknown"),
    ]:
        yield refused(TYPED, {"text": text}, rule)
    yield refused("limit:element-bytes", {"text": "U999999999"}, "limit-exceeded")
    yield refused("limit:rank", {"text": f"({'1,' * 65})f4"}, "limit-exceeded")


def tables() -> Iterator[Table]:
    types = [*v2_types(), *v2_objects(), *v3_types(), *v3_faults()]
    yield Table("data-types/types", "Data types as metadata spells them.", "numpy ml_dtypes", types)
    yield Table("data-types/text", "Data types as people type them, and sub-array types.", "numpy", typed())
