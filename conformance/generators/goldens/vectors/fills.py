"""Fill values. A row gives JSON text and the value that it means, and NumPy gives that value's bytes."""

import base64
import json
import math
from collections.abc import Iterator
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ..documents import v2_fill, v3_fill
from ..elements import ML_TYPES, Json, canonical, is_object, numpy_type, payload, v3_type
from ..model import Array, Format, codec, numcodec
from ..values import from_bits
from .data_types import ELEMENT_BYTES, OBJECT_CODECS, UNREGISTERED, words
from .model import Table, gives, refusal, refused
from .numbers import nearest

BOTH: tuple[Format, ...] = ("v2", "v3")
SPELLING, SHORT, ZERO = "fill-spelling", "fill-short-base64", "fill-zero-for-empty"
INEXPRESSIBLE = refusal("fill-inexpressible")
NAN, INFINITY = math.nan, math.inf

MIXED = np.dtype({"names": ["a", "b"], "formats": [(">u2", 2), "<u2"], "offsets": [0, 5]})
NESTED = [("p", [("x", ">i2"), ("ok", "b1")]), ("t", ">f2")]
JSON: Json = {"dtype": "|O", "object_codec": numcodec("json2")}
LIST: Json = {"dtype": "|O", "object_codec": numcodec("vlen-array", dtype=">i2")}
PICKLED: Json = {"dtype": [["id", "<i4"], ["what", "|O"]]}

# A basis, a type, JSON text, the value, and at times the notes.
type Read = tuple[str, Any, str, Any] | tuple[str, Any, str, Any, str]
# A basis, a type, the rule, and JSON texts.
type Fault = tuple[str, Any, str, list[str]]


def typed(version: Format, dtype: Any) -> Json:
    if version == "v3":
        big = not is_object(dtype) and ">" in str(numpy_type(dtype).descr)
        return {"data_type": v3_type(dtype)} | ({"endian": "big"} if big else {})
    if is_object(dtype):
        return {"dtype": "|O", "object_codec": numcodec("vlen-utf8" if dtype == "string" else "vlen-bytes")}
    resolved = numpy_type(dtype)
    return {"dtype": resolved.name if resolved.name in ML_TYPES else resolved.descr if resolved.names else resolved.str}


def basis_in(version: Format, basis: str) -> str:
    """Version 2 says little of fill values, so a row for both formats names the clause of version 3."""
    return basis if version == "v3" or basis.startswith("v2.") or basis.endswith(".") else "v2.array.fill-value"


def read(version: Format, basis: str, dtype: Any, text: str, value: Any, notes: str = "") -> Json:
    array = Array(dtype, fill=value)
    element, kind = array.blank(()), numpy_type(dtype)
    expect = {
        "hex": (payload(value) if is_object(dtype) else canonical(element)).hex(),
        "written": v3_fill(array) if version == "v3" else v2_fill(array),
        "integer": str(expect_integer(element)) if "int" in kind.name or kind.kind in "Mm" else None,
    }
    if "float" in kind.name and math.isfinite(float(element)):
        expect["float"] = float(element)
    return gives(basis_in(version, basis), typed(version, dtype) | {"json": text}, notes, **expect)


def expect_integer(element: Any) -> int:
    return int(element.view(np.int64) if element.dtype.kind in "Mm" else element)


def rows(versions: tuple[Format, ...], reads: list[Read], faults: list[Fault]) -> Iterator[Json]:
    for version in versions:
        yield from (read(version, *row) for row in reads)
        for basis, dtype, rule, texts in faults:
            yield from (refused(basis_in(version, basis), typed(version, dtype) | {"json": t}, rule) for t in texts)


def numbers() -> Iterator[Json]:
    integer, real, pair = "v3.fill.integer", "v3.fill.float", "v3.fill.complex"
    yield from rows(
        BOTH,
        [
            ("v3.fill.bool", "bool", "true", True),
            ("v3.fill.bool", "bool", "false", False),
            ("v3.fill.bool", "bool", "0", False, SPELLING),
            ("v3.fill.bool", "bool", "1.0", True, SPELLING),
            ("v3.fill.bool", "bool", '"true"', True, SPELLING),
            (integer, "i1", "-128", -128),
            (integer, ">i2", "258", 258),
            (integer, "i8", str(-(2**63)), -(2**63)),
            (integer, "u8", str(2**64 - 1), 2**64 - 1),
            (integer, "u8", f"{2**64 - 1}.0", 2**64 - 1, SPELLING),
            *((integer, "u1", text, 12, SPELLING) for text in ("12.0", "1200e-2", "0.012E+3", '"12"')),
            (integer, "i2", "[-300]", -300, "fill-in-list"),
            (real, "f4", '["-Infinity"]', -np.inf, "fill-in-list"),
            (integer, "i2", "-3e2", -300, SPELLING),
            (integer, "u1", "-0.0", 0, SPELLING),
            (integer, "u1", "true", 1, SPELLING),
            ("dtype.small-integer.fill", "int4", "-2", -2),
            (real, "f2", "65504.0", 65504),
            (real, "f4", "-0.0", -0.0),
            (real, "f4", "0.1", 0.1),
            (real, "f4", "3.4028235e38", 3.4028235e38),
            (real, "f4", "1e-99999999999999999999", 0),
            (real, "f8", "0.1", 0.1),
            (real, "f8", "0.3", 0.3),
            (real, "f8", "5e-324", 5e-324),
            (real, "f8", "1.7976931348623157e308", 1.7976931348623157e308),
            (real, "f2", '"1.5"', 1.5, SPELLING),
            ("v3.fill.float-nan", "f4", '"NaN"', NAN),
            ("v3.fill.float-nan", "f2", '"nan"', NAN, SPELLING),
            ("v3.fill.float-infinity", "f4", '"-Infinity"', -INFINITY),
            ("v3.fill.float-infinity", "f8", '"Infinity"', INFINITY),
            ("v3.fill.float-infinity", "f4", "Infinity", INFINITY, "json-bare-non-finite"),
            ("v3.fill.float-infinity", "f2", '"+Infinity"', INFINITY, SPELLING),
            ("dtype.small-float.fill", "float4_e2m1fn", "-1.0", -1),
            (pair, "c8", '["NaN", -1.5]', complex(NAN, -1.5)),
            (pair, "c16", "1.5", 1.5, SPELLING),
            ("dtype.time.fill", "m8[s]", "-7", np.timedelta64(-7, "s")),
            ("dtype.time.fill dtype.time.fill-nat", "M8[s]", '"NaT"', np.datetime64("NaT", "s")),
        ],
        [
            ("v3.fill.bool", "bool", "fill-wrong-form", ["2", '"yes"', "[]", "0.5"]),
            (integer, "u1", "fill-out-of-range", ["256", "-1", "1e40", "-1e99999999999999999999"]),
            (integer, "u8", "fill-out-of-range", [str(2**64), f'"{"9" * 200}"']),
            (integer, "i4", "fill-fraction", ["98.5", "1e-1", "1.00000000000000000001", "1e-99999999999999999999"]),
            (integer, "i4", "fill-wrong-form", ['"NaN"', "NaN", '""', '"0x1"', "[1, 1]", "[[1]]", "[null]"]),
            ("dtype.small-integer.fill", "int2", "fill-out-of-range", ["2", "-3"]),
            (real, "f4", "fill-wrong-form", ['"missing"', '"0x"', '"0x+fc00000"', "[]"]),
            (real, "f4", "fill-out-of-range", ["1e39", "-1e999", "1e999"]),
            (real, "f2", "fill-out-of-range", ["65520"]),
            ("v3.fill.float-hex", "f8", "fill-hex-width", ['"0x7fc00000"', '"0x00000000000000000"']),
            ("dtype.small-float.fill", "float4_e2m1fn", "fill-hex-width", ['"0x10"']),
            ("dtype.small-float.fill-non-finite", "float4_e2m1fn", "fill-out-of-range", ['"NaN"', '"Infinity"']),
            (pair, "c8", "fill-wrong-form", ["[1]", "[1, 2, 3]", "[1, null]", "{}"]),
        ],
    )
    yield read("v2", "v2.fill.float-special", "f2", '"0x3e00"', 1.5, SPELLING)
    yield from rows(
        ("v3",),
        [
            ("v3.fill.float-hex", "f4", '"0xbfc00000"', -1.5),
            ("dtype.small-float.fill", "float4_e2m1fn", '"0xa"', -1),
            ("dtype.small-float.fill", "float6_e2m3fn", '"0x3f"', -7.5),
            ("dtype.small-float.fill-nan", "float8_e8m0fnu", '"0xFF"', NAN),
            ("dtype.complex.fill", "complex_float16", "[1.0, -2]", (1, -2)),
            ("v3.array.fill-value", "i2", "null", 0, "fill-null"),
        ],
        [("dtype.complex.fill", "complex_float8_e8m0fnu", "fill-wrong-form", ["1"])],
    )
    signalling = canonical(from_bits("f4", 0x7FC00001)).hex()
    yield gives(
        "v3.fill.float-hex", {"data_type": "float32", "json": '"0x7fc00001"'}, hex=signalling, written="0x7fc00001"
    )
    yield gives("v2.array.fill-value", {"dtype": "<i2", "json": "null"}, hex="0000", written=None)
    setting = {"data_type": "int16", "setting": True}
    yield gives("scale_offset.offset", setting | {"json": "258"}, hex="0201", written=258)
    yield refused("scale_offset.offset", setting | {"json": "null"}, "fill-wrong-form")
    yield from midpoints()


def midpoints() -> Iterator[Json]:
    """Text on a midpoint, and beside it by less than float64 can tell, or by one step of float64."""
    exact = Context(prec=200)
    texts = [("float16", text) for text in ("2049.0000000000003", "2050.9999999999997", "65519.99999999999999999999")]
    for name, patterns in (
        ("float16", (0, 0x3C00, 0x3C01)),
        ("float32", (1, 0x4B7FFFFF)),
        ("float8_e4m3", (0x38, 0x39)),
    ):
        for bits in patterns:
            middle = Decimal(sum(map(float, from_bits(name, bits, bits + 1))) / 2)
            nudge = middle.scaleb(-30, exact)
            around = (exact.subtract(middle, nudge), middle, exact.add(middle, nudge))
            texts += [(name, f"{sign}{number}") for number in around for sign in ("", "-")]
    for name, text in texts:
        value = math.copysign(nearest(name, Fraction(text)), float(text))
        yield read("v3", "v3.fill.float-rounding", name, text, value)


def encoded(data: bytes) -> str:
    return json.dumps(base64.b64encode(data).decode())


def strings() -> Iterator[Json]:
    text, fixed, data = "dtype.string.fill", "dtype.fixed_length_utf32.fill", "dtype.bytes.fill"
    yield from rows(
        BOTH,
        [
            (text, "string", '"ø"', "ø"),
            (text, "string", "0", "", ZERO),
            (fixed, ">U3", '"Hi"', "Hi"),
            (fixed, "U1", '"🧬"', "🧬"),
            (fixed, "U1", "0", "", ZERO),
            (data, "bytes", '"AQID"', b"\1\2\3"),
            (data, "bytes", "0", b"", ZERO),
            (data, "bytes", '"AQI"', b"\1\2", SPELLING),
            (UNREGISTERED, "S3", '"AQID"', b"\1\2\3"),
            (UNREGISTERED, "S3", "[1, 2, 3]", b"\1\2\3", SPELLING),
        ],
        [
            (text, "string", "fill-wrong-form", ["1", "false", "[]"]),
            ("dtype.fixed_length_utf32.fill-length", "U1", "fill-length", ['"ab"']),
            (data, "bytes", "fill-base64", ['"n/a!"', '"é"']),
            (data, "bytes", "fill-wrong-form", ["1"]),
            ("v3.fill.raw", "V3", "fill-length", ["[1, 2]", "[1, 2, 3, 4]", '"AQIDBA=="']),
            ("v3.fill.raw", "V1", "fill-out-of-range", ["[256]"]),
        ],
    )
    yield read("v3", data, "bytes", "[1, 2, 3]", b"\1\2\3")
    yield read("v3", "v3.fill.raw", "V3", "[1, 2, 3]", b"\1\2\3")
    yield read("v3", "v3.fill.raw", "V3", '"AQID"', b"\1\2\3", SPELLING)
    yield read("v2", "v2.fill.base64", "bytes", "[1, 2, 3]", b"\1\2\3", SPELLING)
    yield read("v2", "v2.fill.base64", "V3", '"AQID"', b"\1\2\3")
    yield read("v2", "v2.fill.base64", "V3", "[1, 2, 3]", b"\1\2\3", SPELLING)
    yield read("v2", "v2.fill.base64", "S4", '"bi9h"', b"n/a", SHORT)
    padded, raw = codec("null_terminated_bytes", length_bytes=4), codec("raw_bytes", length_bytes=4)
    for data_type, notes in ((padded, ""), (raw, SHORT)):
        yield gives(UNREGISTERED, {"data_type": data_type, "json": '"bi9h"'}, notes, hex="6e2f6100", written="bi9hAA==")
    example = {"data_type": words(2, 1)}
    yield gives("v3.dtype.extension", example | {"json": "[1, 2]"}, hex="0102", written=[1, 2])
    yield refused("v3.dtype.extension", example | {"json": "[1, 2, 3]"}, "fill-length")


def records() -> Iterator[Json]:
    flat = [("id", "<i4"), ("t", "<f8"), ("code", "S3"), ("ok", "b1")]
    value, zero = ((1, 2), 3), ((0, 0), 0)
    basis = "v2.fill.base64"
    yield from rows(
        ("v2",),
        [
            (basis, flat, '"/////wAAAAAAAPh/bmEAAQ=="', (-1, NAN, b"na", True)),
            (basis, MIXED, encoded(b"\0\1\0\2\0\3\0"), value),
            (basis, MIXED, encoded(b"\0\1\0\2\xff\3\0"), value),
            (basis, MIXED, '{"b": 3, "a": [1, 2]}', value, SPELLING),
            (basis, MIXED, '""', zero, SHORT),
            (basis, MIXED, encoded(bytes(6)), zero, SHORT),
            (basis, MIXED, "0", zero, ZERO),
        ],
        [
            (basis, MIXED, "fill-length", [encoded(b"\0\1\0\2\3\0"), encoded(bytes(8)), '{"a": [1], "b": 3}']),
            (basis, MIXED, "fill-wrong-form", ["1", '{"a": 1, "b": 3}']),
        ],
    )
    stray = '{"p": {"x": 1, "ok": true, "y": 2}, "t": 0}'
    yield from rows(
        ("v3",),
        [
            ("dtype.struct.fill", NESTED, '{"t": "NaN", "p": {"x": 1, "ok": true}}', ((1, True), NAN)),
            ("dtype.structured.fill-base64", NESTED, encoded(b"\0\1\1\x7e\0"), ((1, True), NAN), SPELLING),
        ],
        [
            ("dtype.struct.fill-complete", NESTED, "missing-member", ['{"t": 0}']),
            ("dtype.struct.fill", NESTED, "fill-wrong-form", [stray, '{"p": null, "t": 0}', "[1, 2]"]),
        ],
    )


def objects() -> Iterator[Json]:
    for given, text, data, notes, written in [
        (PICKLED, '"gAROLg=="', b"\x80\4N.", "", "gAROLg=="),
        (PICKLED, "0", b"", ZERO, None),
        ({"dtype": "|O"}, "0", b"0", "", 0),
        (
            JSON,
            r'{"b": [1.50, null], "a": "\u00f8"}',
            '{"a":"ø","b":[1.5,null]}'.encode(),
            "",
            {"a": "ø", "b": [1.5, None]},
        ),
        (JSON, str(10**30), str(10**30).encode(), "", INEXPRESSIBLE),
        (JSON, "null", b'""', "", None),
        (LIST, "[1, -1]", np.array([1, -1], "<i2").tobytes(), "", [1, -1]),
        (LIST, "0", b"", ZERO, []),
        (LIST, '""', b"", SPELLING, []),
    ]:
        yield gives(OBJECT_CODECS, given | {"json": text}, notes, hex=data.hex(), written=written)
    yield refused(OBJECT_CODECS, PICKLED | {"json": '{"id": 1, "what": 2}'}, "fill-wrong-form")
    yield refused(OBJECT_CODECS, LIST | {"json": "1"}, "fill-wrong-form")
    wide = {"dtype": "|O", "object_codec": numcodec("vlen-array", dtype=f"|S{ELEMENT_BYTES}")}
    yield refused("limit:element-bytes", wide | {"json": '["", ""]'}, "limit-exceeded")


def from_bytes() -> Iterator[Json]:
    for basis, given, data, written in [
        ("v3.fill.integer", {"data_type": "int16"}, "feff", -2),
        ("v3.fill.float-hex", {"data_type": "complex_float16"}, "003c00fe", [1.0, "0xfe00"]),
        ("v3.fill.float-hex", {"data_type": "float64"}, "010000000000f87f", "0x7ff8000000000001"),
        ("v2.fill.float-special", {"dtype": "<f4"}, "0100c07f", INEXPRESSIBLE),
        ("dtype.string.fill", {"data_type": "string"}, "c3b8", "ø"),
        ("dtype.bytes.fill", {"data_type": "bytes"}, "ff", "/w=="),
        ("dtype.fixed_length_utf32.fill", typed("v3", "U1"), "00d80000", INEXPRESSIBLE),
        (OBJECT_CODECS, LIST, "01000200", [1, 2]),
        (OBJECT_CODECS, JSON, b"[1, 2]".hex(), [1, 2]),
        (OBJECT_CODECS, JSON, b"NaN".hex(), INEXPRESSIBLE),
        (OBJECT_CODECS, JSON, b"null".hex(), INEXPRESSIBLE),
    ]:
        yield gives(basis, given | {"hex": data}, written=written)
    for basis, given, data, rule in [
        ("bytes.integer", {"data_type": "int16"}, "00", "fill-length"),
        ("bytes.bool", typed("v3", [("a", "u1"), ("ok", "b1")]), "0202", "fill-out-of-range"),
        ("dtype.small-integer.range", {"data_type": "int4"}, "10", "fill-out-of-range"),
        ("dtype.string.values", {"data_type": "string"}, "ff", "fill-out-of-range"),
        (OBJECT_CODECS, LIST, "000000", "fill-length"),
    ]:
        yield refused(basis, given | {"hex": data}, rule)


def tables() -> Iterator[Table]:
    others = [*strings(), *records(), *objects()]
    yield Table("fill-values/numbers", "Booleans, numbers and times.", "numpy ml_dtypes", numbers())
    yield Table("fill-values/others", "Text, bytes, records and objects.", "numpy", others)
    yield Table("fill-values/bytes", "Elements that are to be written as fill values.", "", from_bytes())
