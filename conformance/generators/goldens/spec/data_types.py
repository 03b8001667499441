"""Data types and fill value forms that no peer writes."""

import base64
import pickle
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import h5py
import numpy as np

from ..edits import codecs, each_chunk, fill, members, put, text
from ..elements import SMALL_FLOATS, bits, numpy_type
from ..model import BIG, LITTLE, ZSTD, Array, Case, codec, numcodec
from ..peers.common import every_pattern, line
from ..values import from_bits, sample

PADDED = np.dtype([("flag", "u1"), ("value", "<f8"), ("pair", ">i2", (3,))], align=True)
PADDING = "NumPy describes padding as fields without names."

# Name, type, the fill value's JSON text, what it means, and the clause.
FILLS: list[tuple[str, Any, str, Any, str]] = [
    ("hex-float16", "float16", '"0x7e01"', from_bits("f2", 0x7E01)[0], "v3.fill.float-hex"),
    ("hex-nan-payload", "float32", '"0xffc00123"', from_bits("f4", 0xFFC00123)[0], "v3.fill.float-hex"),
    (
        "hex-signalling-nan",
        "float64",
        '"0x7ff0000000000001"',
        from_bits("f8", 0x7FF0000000000001)[0],
        "v3.fill.float-hex",
    ),
    ("hex-finite", "float32", '"0x3FC00000"', 1.5, "v3.fill.float-hex"),
    ("hex-bfloat16", "bfloat16", '"0xbfc0"', -1.5, "dtype.small-float.fill"),
    ("hex-float8", "float8_e4m3", '"0x3c"', 1.5, "dtype.small-float.fill"),
    ("hex-complex", "complex64", '["0x3fc00000", "Infinity"]', complex(1.5, np.inf), "v3.fill.float-hex"),
    ("integer-for-float", "float64", "-3", -3, "v3.fill.float"),
    ("exponent", "float32", "25E-2", 0.25, "v3.fill.float"),
    ("negative-zero-integer", "float32", "-0", -0.0, "v3.fill.float"),
    ("tie-down", "float32", "16777217", 2**24, "v3.fill.float-rounding"),
    ("tie-up", "float16", "2051", 2052, "v3.fill.float-rounding"),
    # Just above a tie, by less than a double can tell: rounding twice goes the wrong way.
    ("above-tie-float32", "float32", "16777217.000000000001", 2**24 + 2, "v3.fill.float-rounding"),
    ("above-tie-float16", "float16", "2049.0000000000000001", 2050, "v3.fill.float-rounding"),
    ("rounded-float4", "float4_e2m1fn", "2.5", 2, "dtype.small-float.fill"),
    ("underflow", "float32", "-1e-60", -0.0, "v3.fill.float-rounding"),
    ("nan-float8_e3m4", "float8_e3m4", '"NaN"', from_bits("float8_e3m4", 0x78)[0], "dtype.small-float.fill-nan"),
    ("nan-float8_e4m3", "float8_e4m3", '"NaN"', from_bits("float8_e4m3", 0x7C)[0], "dtype.small-float.fill-nan"),
    (
        "nan-float8_e8m0fnu",
        "float8_e8m0fnu",
        '"NaN"',
        from_bits("float8_e8m0fnu", 0xFF)[0],
        "dtype.small-float.fill-nan",
    ),
    ("infinity-float8", "float8_e5m2", '"-Infinity"', -np.inf, "dtype.small-float.fill"),
    ("nat-word", "M8[s]", '"NaT"', np.datetime64("NaT", "s"), "dtype.time.fill-nat"),
    ("bytes-list", "bytes", "[1, 0, 255]", b"\x01\0\xff", "dtype.bytes.fill"),
    ("bytes-empty", "bytes", '""', b"", "dtype.bytes.fill"),
    ("string-escaped", "string", r'"\ud834\udd1e\u0000"', "𝄞\0", "dtype.string.fill"),
    ("utf32-full", "U2", '"𝄞𝄞"', "𝄞𝄞", "dtype.fixed_length_utf32.fill-length"),
    ("struct-reordered", [("a", "i2"), ("b", "f4")], '{"b": "-Infinity", "a": 3}', (3, -np.inf), "dtype.struct.fill"),
]


def with_high_bits(dtype: str) -> Case:
    width = bits(numpy_type(dtype))
    return Case(
        "v3",
        f"types/{dtype}-high-bits",
        "The unused high bits of each byte are set, and mean nothing.",
        every_pattern(dtype),
        edits=[each_chunk(lambda data: bytes(byte | (0xB5 << width & 0xFF) for byte in data))],
        cites="dtype.small-float.bytes" if "float" in dtype else "dtype.small-integer.bytes",
    )


def v3_cases() -> Iterator[Case]:
    for name in ("uint2", "uint4", "float6_e2m3fn", "float6_e3m2fn", "float8_e4m3"):
        yield Case("v3", f"types/{name}", f"Every bit pattern of {name}.", every_pattern(name))
    yield from map(with_high_bits, ("int2", "int4", "uint4", "float4_e2m1fn", "float6_e3m2fn"))
    for part in (*SMALL_FLOATS, "float16", "bfloat16"):
        name = f"complex_{part}"
        array = line(name, fill=(1, 2), codecs=[LITTLE])
        yield Case("v3", f"types/{name}", f"Pairs of {part}.", array, cites="dtype.complex.bytes")
        if part.endswith("16"):
            about = "Each part is swapped on its own."
            yield Case("v3", f"types/{name}-big", about, replace(array, codecs=[BIG]), cites="dtype.complex.bytes")
    for alias, name in (("complex_float32", "complex64"), ("complex_float64", "complex128")):
        edits = [members(data_type=alias)]
        yield Case(
            "v3", f"types/{alias}", f"An alias of {name}.", line(name), edits=edits, cites="dtype.complex.aliases"
        )

    small = [("a", "u1"), ("b", "int8")]
    for name, about, array, edits, cites in [
        ("r8", "One raw byte.", line("V1"), [], ""),
        ("r24", "Raw bits need no byte order.", line("V3", codecs=[codec("bytes")]), [], ""),
        ("r16-big", "Raw bits are never swapped.", line("V2", codecs=[BIG]), [], ""),
        ("uint8-big", "A byte order means nothing to one byte.", line("u1", codecs=[BIG]), [], "bytes.endian"),
        ("bytes", "Byte strings under their registered name.", Array("bytes"), [], ""),
        ("bytes-zstd", "Compressed byte strings.", Array("bytes", codecs=[codec("vlen-bytes"), ZSTD]), [], ""),
        ("time-mu", 'The unit is spelled "μs".', line("m8[us]"), [text('"us"', '"μs"')], ""),
        ("time-generic", "A duration without a unit.", line("m8"), [], ""),
        ("time-largest-scale", "The largest scale factor.", line("M8[2147483647as]"), [], "dtype.time.scale-factor"),
        (
            "struct-of-bytes",
            "One-byte fields need no byte order.",
            line(small, codecs=[codec("bytes")]),
            [],
            "dtype.struct.endian-omitted",
        ),
        (
            "struct-reused-name",
            "A nested struct has its own names.",
            line([("a", [("a", "i2")])]),
            [],
            "dtype.struct.nested dtype.struct.unique-names",
        ),
        (
            "struct-raw-field",
            "A raw field is not swapped with the rest.",
            line([("a", "V2"), ("b", "u2")], codecs=[BIG]),
            [],
            "dtype.struct.endian",
        ),
        (
            "struct-field-object",
            "A field's type is an object with only a name.",
            line(small),
            [text('"int8"', '{"name": "int8"}')],
            "dtype.struct.field-type",
        ),
        (
            "extension-as-object",
            "An extension type is an object with only a name.",
            line("bfloat16"),
            [members(data_type=codec("bfloat16"))],
            "v3.dtype.extension",
        ),
    ]:
        yield Case("v3", f"types/{name}", about, array, edits=edits, cites=cites)

    for name, dtype, source, value, clause in FILLS:
        about = f"The fill value is written as {source}."
        edits = [members(fill_value=None), fill(source)]
        yield Case("v3", f"fill/{name}", about, line(dtype, fill=value), edits=edits, cites=clause)


def hdf5_chunk(count: int) -> bytes:
    """The raw bytes of an HDF5 dataset of a padded compound type, with junk in the padding."""
    records = np.frombuffer(bytearray(b"\xee" * count * PADDED.itemsize), PADDED)
    source = sample(PADDED, count)
    for name in PADDED.names or ():
        records[name] = source[name]
    with h5py.File("records", "w", driver="core", backing_store=False) as file:
        _, data = file.create_dataset("records", data=records, chunks=count).id.read_direct_chunk((0,))
    return bytes(data)


def v2_cases() -> Iterator[Case]:
    yield Case("v2", "types/struct-padded", "Padding between fields and after them.", line(PADDED), practice=PADDING)
    yield Case(
        "v2",
        "types/struct-padded-hdf5",
        "The chunk is that of a compound dataset written by h5py, with junk in its padding.",
        Array(PADDED, (7,), (7,)),
        edits=[put("0", hdf5_chunk(7))],
        practice=PADDING,
    )
    yield Case("v2", "types/time-mu", 'The unit is spelled "μs".', line("<M8[us]"), edits=[text("[us]", "[μs]")])
    yield Case(
        "v2",
        "types/time-generic",
        "A duration without a unit.",
        line("<m8"),
        cites="v2.dtype.time-units",
        practice="NumPy's generic unit has no brackets.",
        deviates="The type string gives no unit.",
        rule="dtype-time-unit-missing",
    )
    yield Case(
        "v2",
        "types/bool-nonzero",
        "True is stored as 255, as some C writers do.",
        line("bool"),
        edits=[each_chunk(lambda data: data.replace(b"\1", b"\xff"))],
        practice="NumPy reads any byte but zero as true.",
    )
    record = base64.b64encode(pickle.dumps((0, ""), protocol=2)).decode()
    yield Case(
        "v2",
        "objects/pickle-struct",
        "A struct with an object field: its chunk and its fill value are pickles.",
        Array(shape=(2,), chunks=(2,)),
        edits=[
            members(dtype=[["n", "<i4"], ["note", "|O"]], fill_value=record, filters=[numcodec("pickle", protocol=2)]),
            put("0", pickle.dumps([(1, "a"), (2, "b")], protocol=2)),
        ],
        practice="zarr-python 2 stores such a struct, and its fill value, through its object codec.",
        refuse="pickle",
        fault="unsafe",
        rule="chunk-unsupported",
    )


def structured() -> Iterator[Case]:
    """The older name of `struct`, with its older forms."""
    legacy = members(data_type=codec("structured", fields=[["x", "float32"], ["n", "int16"]]))
    array = line([("x", "f4"), ("n", "i2")], fill=(1.5, 258))
    little, big = (base64.b64encode(struct.pack(f"{order}fh", 1.5, 258)).decode() for order in "<>")
    for name, about, source, edits, cites in [
        ("structured", "Fields are pairs.", array, [], "dtype.structured.fields dtype.structured.never-written"),
        (
            "structured-base64",
            "The fill value is base64.",
            array,
            [members(fill_value=little)],
            "dtype.structured.fill-base64",
        ),
        (
            "structured-base64-big",
            "The base64 fill value is big-endian too.",
            replace(array, codecs=[BIG]),
            [members(fill_value=big)],
            "dtype.structured.fill-base64",
        ),
        (
            "structured-no-endian",
            "Without a byte order, it is little-endian.",
            array,
            [codecs(codec("bytes"))],
            "dtype.structured.endian-default",
        ),
    ]:
        yield Case(
            "v3",
            f"deviations/{name}",
            about,
            source,
            edits=[legacy, *edits],
            cites=f"dtype.structured.read {cites}",
            deviates='The type is called "structured", which must be read and no longer be written.',
            rule="dtype-legacy-name",
        )
    yield Case(
        "v3",
        "deviations/struct-no-endian",
        "Wide fields have no byte order.",
        array,
        edits=[codecs(codec("bytes"))],
        cites="dtype.struct.endian",
        practice='zarr-python takes it as little-endian, as the type\'s older name "structured" requires.',
        deviates="The bytes codec gives no byte order.",
        rule="codec-setting-omitted",
    )


def cases() -> Iterator[Case]:
    yield from v3_cases()
    yield from v2_cases()
    yield from structured()
