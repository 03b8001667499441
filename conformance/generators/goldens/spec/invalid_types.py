"""Data types and fill values with one fault each."""

from collections.abc import Iterator
from typing import Any

from ..edits import fill, members
from ..model import Case, Format
from .faults import (
    INT,
    PAIR,
    Row,
    fields,
    instead,
    refusals,
    sound,
    typed,
)


def fills(version: Format) -> Iterator[Row]:
    for name, what, clause, rule, dtype, source in [
        ("fraction", "int32", "v3.fill.integer", "fill-fraction", "<i4", "98.5"),
        ("nan-for-integer", "int32", "v3.fill.integer", "fill-wrong-form", "<i4", '"NaN"'),
        ("out-of-range", "uint8", "v3.fill.integer", "fill-out-of-range", "u1", "256"),
        ("negative-unsigned", "uint8", "v3.fill.integer", "fill-out-of-range", "u1", "-9999"),
        ("beyond-int64", "int64", "v3.fill.integer", "fill-out-of-range", "<i8", "9223372036854775808"),
        ("word-for-float", "float32", "v3.fill.float", "fill-wrong-form", "<f4", '"missing"'),
        ("two-for-bool", "bool", "v3.fill.bool", "fill-wrong-form", "bool", "2"),
        ("complex-of-three", "complex64", "v3.fill.complex", "fill-wrong-form", "<c8", "[1, 2, 3]"),
        (
            "string-too-long",
            "a string of two characters",
            "dtype.fixed_length_utf32.fill-length",
            "fill-length",
            "<U2",
            '"abc"',
        ),
    ]:
        cites = clause if version == "v3" else "v2.array.fill-value"
        about = f"The fill value of {what} is {source}."
        yield f"fill-{name}", about, cites, rule, "fill_value", sound(dtype), fill(source)


V3_FILLS: list[tuple[str, Any, str, str, str]] = [
    ("hex-too-long", "f4", '"0x7ff8000000000000"', "v3.fill.float-hex", "fill-hex-width"),
    ("hex-not-digits", "f4", '"0x7fc0000g"', "v3.fill.float-hex", "fill-wrong-form"),
    ("raw-too-long", "V2", "[1, 2, 3]", "v3.fill.raw", "fill-length"),
    ("raw-not-a-byte", "V2", "[1, 256]", "v3.fill.raw", "fill-out-of-range"),
    ("int4-out-of-range", "int4", "8", "dtype.small-integer.fill", "fill-out-of-range"),
    ("nan-for-float4", "float4_e2m1fn", '"NaN"', "dtype.small-float.fill-non-finite", "fill-out-of-range"),
    ("infinity-for-fnuz", "float8_e4m3fnuz", '"Infinity"', "dtype.small-float.fill-non-finite", "fill-out-of-range"),
    ("date-for-time", "M8[D]", '"2020-01-01"', "dtype.time.fill", "fill-wrong-form"),
    ("bytes-not-base64", "bytes", '"not base64!"', "dtype.bytes.fill", "fill-base64"),
    ("struct-incomplete", PAIR.dtype, '{"x": 1}', "dtype.struct.fill-complete", "missing-member"),
]

V3_TYPES: list[Row] = [
    (
        "type-unknown",
        "The data type is unknown.",
        "v3.array.data-type",
        "dtype-unknown",
        "data_type",
        INT,
        members(data_type="example.decimal32"),
    ),
    (
        "type-upper-case",
        "Names are lower case.",
        "v3.array.data-type-core v3.extension.name-syntax",
        "dtype-unknown",
        "data_type",
        INT,
        members(data_type="Int32"),
    ),
    (
        "type-raw-twelve-bits",
        "Raw bits are not whole bytes.",
        "v3.dtype.raw",
        "dtype-raw-bits",
        "data_type",
        sound("V2"),
        members(data_type="r12"),
    ),
    (
        "type-configured",
        "bfloat16 has a setting.",
        "dtype.numeric.configuration",
        "unknown-member",
        "data_type",
        sound("bfloat16"),
        typed("bfloat16", bias=15),
    ),
    (
        "utf32-length",
        "length_bytes is no multiple of 4.",
        "dtype.fixed_length_utf32.length-bytes",
        "dtype-length",
        "length_bytes",
        sound("U2"),
        typed("fixed_length_utf32", length_bytes=6),
    ),
    (
        "utf32-no-endian",
        "UTF-32 has no byte order.",
        "dtype.fixed_length_utf32.endian",
        "missing-member",
        "endian",
        sound("U2"),
        instead("bytes"),
    ),
    (
        "utf32-vlen-bytes",
        "Fixed-length strings use vlen-bytes.",
        "dtype.fixed_length_utf32.codecs",
        "codec-data-type",
        "vlen-bytes",
        sound("U2"),
        instead("vlen-bytes"),
    ),
    (
        "time-unit",
        "The unit is unknown.",
        "dtype.time.unit",
        "dtype-time-unit",
        "unit",
        sound("m8[s]"),
        typed("numpy.timedelta64", unit="fortnight", scale_factor=1),
    ),
    (
        "time-scale-zero",
        "The scale factor is 0.",
        "dtype.time.scale-factor",
        "dtype-time-unit",
        "scale_factor",
        sound("m8[s]"),
        typed("numpy.timedelta64", unit="s", scale_factor=0),
    ),
    (
        "time-extra-key",
        "A time has an epoch.",
        "dtype.time.extra-keys",
        "unknown-member",
        "epoch",
        sound("M8[s]"),
        typed("numpy.datetime64", unit="s", scale_factor=1, epoch=2000),
    ),
    (
        "struct-duplicate-field",
        "Two fields are named x.",
        "dtype.struct.unique-names",
        "dtype-struct-fields",
        "fields",
        sound(PAIR.dtype),
        fields(("x", "int16"), ("x", "int16")),
    ),
    (
        "struct-no-fields",
        "A struct has no field.",
        "dtype.struct.nonempty",
        "dtype-struct-fields",
        "fields",
        PAIR,
        fields(),
    ),
    (
        "struct-unnamed-field",
        "A field's name is empty.",
        "dtype.struct.field",
        "dtype-struct-fields",
        "fields",
        PAIR,
        fields(("x", "int16"), ("", "int16")),
    ),
    (
        "struct-string-field",
        "A field has no fixed size.",
        "dtype.struct.fixed-size",
        "dtype-struct-fields",
        "fields",
        sound([("x", "i2"), ("y", "U1")]),
        fields(("x", "int16"), ("y", "string")),
    ),
    (
        "struct-vlen",
        "A struct uses vlen-bytes.",
        "dtype.struct.codecs",
        "codec-data-type",
        "vlen-bytes",
        PAIR,
        instead("vlen-bytes"),
    ),
]

V2_TYPES: list[Row] = [
    (
        "type-no-order",
        "int32 has no byte order.",
        "v2.dtype.byte-order",
        "dtype-byte-order-missing",
        "dtype",
        INT,
        members(dtype="i4"),
    ),
    (
        "type-kind",
        "The type's kind is unknown.",
        "v2.dtype.kind",
        "dtype-type-string",
        "dtype",
        INT,
        members(dtype="<x4"),
    ),
    (
        "type-size",
        "No integer has three bytes.",
        "v2.dtype.size",
        "dtype-type-string",
        "dtype",
        INT,
        members(dtype="<i3"),
    ),
    ("type-number", "The type is a number.", "v2.array.dtype", "wrong-type", "dtype", INT, members(dtype=4)),
    (
        "type-time-unit",
        "The time unit is unknown.",
        "v2.dtype.time-units",
        "dtype-time-unit",
        "dtype",
        sound("<M8[s]"),
        members(dtype="<M8[x]"),
    ),
    (
        "type-duplicate-field",
        "Two fields are named x.",
        "v2.dtype.structured",
        "dtype-struct-fields",
        "dtype",
        PAIR,
        members(dtype=[["x", "<i2"], ["x", "<i2"]]),
    ),
    (
        "type-negative-sub-array",
        "A field's shape is negative.",
        "v2.dtype.subarray",
        "dtype-structured",
        "dtype",
        PAIR,
        members(dtype=[["x", "<i2", [-2]]]),
    ),
    (
        "fill-not-base64",
        "A byte string's fill value is not base64.",
        "v2.fill.base64",
        "fill-base64",
        "fill_value",
        sound("S4"),
        fill('"n/a!"'),
    ),
    (
        "fill-base64-too-long",
        "The fill value has six bytes, and the type four.",
        "v2.fill.base64",
        "fill-length",
        "fill_value",
        PAIR,
        fill('"AQIDBAUG"'),
    ),
]


def cases() -> Iterator[Case]:
    own_fills: list[Row] = [
        (
            f"fill-{name}",
            f"The fill value {source} does not suit the type.",
            clause,
            rule,
            "fill_value",
            sound(dtype),
            fill(source),
        )
        for name, dtype, source, clause, rule in V3_FILLS
    ]
    yield from refusals("v3", [*V3_TYPES, *fills("v3"), *own_fills])
    yield from refusals("v2", [*V2_TYPES, *fills("v2")])
