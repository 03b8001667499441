"""What zarr-python 3 writes: v3 with its extensions, and v2 with newer habits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..elements import Values
from ..model import BIG, CRC32C, GZIP, LITTLE, ZSTD, Array, Case, blosc, codec, numcodec, sharding, transpose
from ..values import listed, wave
from . import common, numcodecs_table
from .common import compressible, cube, line, scalar, sharded, square
from .zarr2_table import UNITS

UTF8 = codec("vlen-utf8")
UNREGISTERED = "zarr-python writes this type under a name of its own."
POINT = [("x", "<f4"), ("y", "<f4")]


def types() -> Iterator[Case]:
    yield from common.numbers("v3")
    for name, about, array in [
        ("utf32", "UTF-32 strings, with characters past U+FFFF.", line("U5")),
        ("utf32-big", "Each code point is swapped on its own.", line("U5", codecs=[BIG])),
        ("datetime-big", "Big-endian times.", line("M8[ns]", codecs=[BIG])),
        ("datetime-multiple", "A unit of ten seconds.", line("M8[10s]")),
        ("timedelta-multiple", "A unit of 250 microseconds, big-endian.", line("m8[250us]", codecs=[BIG])),
        ("struct", "Packed fields of unequal sizes.", line([("id", "i4"), ("flag", "u1"), ("value", "f8")])),
        ("struct-big", "Each field is swapped on its own.", line([("a", "u2"), ("b", "c8")], codecs=[BIG])),
        ("struct-nested", "A field is a struct.", line([("at", POINT), ("on", "?")])),
        (
            "struct-text-and-time",
            "Fields whose types have configurations.",
            line([("größe", "U2"), ("when", "M8[ms]")]),
        ),
    ]:
        yield Case("v3", f"types/{name}", about, array)
    for name, letter in (("datetime", "M"), ("timedelta", "m")):
        arrays = {f"unit-{n}-{unit}": Array(f"{letter}8[{unit}]", (3,), (3,)) for n, unit in enumerate(UNITS)}
        yield Case("v3", f"types/{name}-units", f"A {name} in each unit, with NaT.", arrays, groups={"": {}})
    yield Case("v3", "types/null_terminated_bytes", "NumPy's byte strings.", line("S6"), practice=UNREGISTERED)
    yield Case(
        "v3", "types/raw_bytes", "NumPy's opaque bytes, with a base64 fill value.", line("V3"), practice=UNREGISTERED
    )


def strings() -> Iterator[Case]:
    for name, about, array in [
        ("vlen-utf8", "Strings that are empty, hold a zero, or pass U+FFFF.", Array("string")),
        ("vlen-utf8-zstd", "Compressed strings have no known size.", Array("string", fill="", codecs=[UTF8, ZSTD])),
        ("vlen-utf8-blosc", "Strings through blosc.", Array("string", codecs=[UTF8, blosc(typesize=1), CRC32C])),
        ("vlen-utf8-transpose", "Strings are transposed.", cube("string", codecs=[transpose(1, 2, 0), UTF8])),
        ("vlen-utf8-sharded", "Strings in shards.", sharded(sharding((2, 3), [UTF8]), dtype="string")),
        ("vlen-utf8-scalar", "One string.", scalar("string", values=listed("日本"))),
        ("vlen-utf8-long", "A length of more than one byte.", line("string", values=listed("é" * 150, "", "x"))),
    ]:
        yield Case("v3", f"objects/{name}", about, array)
    yield Case(
        "v3",
        "objects/vlen-bytes",
        "Byte strings that are not UTF-8.",
        Array("bytes"),
        practice=UNREGISTERED,
        deviates='The type is called "variable_length_bytes", and is registered as "bytes".',
        rule="dtype-legacy-name",
    )


def arithmetic() -> Iterator[Case]:
    def scaled(array: Array, **settings: float) -> Array:
        return replace(array, codecs=[codec("scale_offset", **settings), LITTLE])

    def single(values: Values) -> Values:
        offset, scale = np.float32(5), np.float32(0.1)
        encoded: Values = (values - offset) * scale
        return encoded / scale + offset

    smooth = partial(Array, values=wave)
    packing = [
        codec("scale_offset", offset=-10, scale=2),
        codec("cast_value", data_type="uint8", scalar_map={"encode": [["NaN", 0]], "decode": [[0, "NaN"]]}),
        codec("bytes"),
    ]
    packed = smooth("f8", fill=np.nan, codecs=packing, lossy=lambda values: np.around((values + 10) * 2) / 2 - 10)
    narrowed = [codec("cast_value", data_type="float32"), BIG]
    for path, about, array in [
        ("scale_offset/int16", "Integers are scaled exactly.", scaled(smooth("i2"), offset=50, scale=-3)),
        ("scale_offset/uint64", "An offset alone.", scaled(smooth("u8", fill=20), offset=20)),
        ("scale_offset/float64", "A scale alone.", scaled(smooth("f8"), scale=0.25)),
        (
            "scale_offset/float32",
            "Each step rounds to float32.",
            scaled(smooth("f4", fill=5, lossy=single), offset=5, scale=0.1),
        ),
        ("cast_value/packed", "float64 packed into uint8, with 0 for NaN.", packed),
        (
            "cast_value/float32",
            "float64 stored as big-endian float32.",
            smooth("f8", codecs=narrowed, lossy=lambda values: values.astype("f4")),
        ),
        (
            "cast_value/int8",
            "int64 stored as int8.",
            smooth("i8", codecs=[codec("cast_value", data_type="int8"), codec("bytes")]),
        ),
    ]:
        yield Case("v3", path, about, array)


def v3_cases() -> Iterator[Case]:
    yield from types()
    yield from strings()
    yield from common.fills("v3")
    yield Case("v3", "fill/nat", "The fill value is NaT.", line("m8[s]", fill=np.timedelta64("NaT", "s")))
    yield from common.shapes("v3")
    yield from common.v3_layouts()
    yield from common.v3_compressors()
    yield from common.blosc_pairs("v3")
    yield from common.blosc_corners("v3")
    yield from numcodecs_table.v3_cases()
    yield from arithmetic()
    yield from common.shards()
    yield Case(
        "v3",
        "sharding/outer-gzip",
        "A whole shard is compressed, so no range of it can be read.",
        sharded(sharding((2, 3)), GZIP),
    )
    yield Case("v3", "sharding/outer-checksum", "A checksum follows the index.", sharded(sharding((2, 3)), CRC32C))
    yield Case(
        "v3",
        "sharding/blosc-float32",
        "A common choice: float32 in shards, with inner chunks that blosc shuffles and compresses.",
        Array(
            "<f4",
            shape=(12, 40),
            chunks=(4, 16),
            shards=(8, 32),
            missing=(1,),
            values=wave,
            codecs=[sharding((4, 16), [LITTLE, blosc("zstd")])],
        ),
    )
    for name, about, array in [
        ("one-axis", "Chunks of three lengths.", Array(shape=(10,), chunks=((2, 5, 3),))),
        ("two-axes", "Both axes are irregular.", Array(shape=(5, 7), chunks=((1, 4), (5, 2)), codecs=[LITTLE, ZSTD])),
        ("runs", "Equal lengths are run-length encoded.", Array(shape=(9,), chunks=((2, 2, 2, 3),))),
        (
            "transposed",
            "Chunks of each shape are transposed.",
            Array(shape=(5, 7), chunks=((2, 3), (3, 4)), codecs=[transpose(1, 0), LITTLE]),
        ),
    ]:
        yield Case("v3", f"rectilinear/{name}", about, array)
    yield from common.hierarchies("v3")
    yield Case("v3", "hierarchy/dimension-names", "One axis has no name.", cube(dimension_names=["z", None, "größe"]))
    yield common.hierarchy("v3", "consolidated/nested", "The root holds every node's metadata.", consolidated=True)
    zipped = "zarr-python stores each key as an entry of a zip file."
    yield common.hierarchy("v3", "zip/hierarchy", "A hierarchy in a zip file.", zipped=True, practice=zipped)


def v2_cases() -> Iterator[Case]:
    """Only where zarr-python 3 could differ from zarr-python 2: its own type, fill value and codec spellings."""
    for name, about, array in [
        ("types/bool", "Booleans.", line("bool")),
        ("types/complex128-big", "Big-endian complex numbers.", line(">c16")),
        ("types/byte-string", "Byte strings.", line("S6")),
        ("types/unicode", "UTF-32 strings.", line("<U5")),
        ("types/raw", "Opaque bytes.", line("V3")),
        ("types/datetime", "Times.", line("<M8[ns]")),
        ("types/struct", "A struct, with a base64 fill value.", line([("at", POINT), ("n", "<i2")])),
        ("fill/null", "A null fill value reads as zero.", line(fill=None)),
        ("objects/vlen-utf8", "Strings.", Array("string", filters=[numcodec("vlen-utf8")])),
        (
            "objects/vlen-bytes",
            "Byte strings, with a base64 fill value.",
            Array("bytes", filters=[numcodec("vlen-bytes")]),
        ),
        ("numcodecs/zstd", "The default compressor.", Array(compressor=numcodec("zstd", level=0))),
        ("shapes/scalar", "An array of no dimensions.", scalar()),
        ("layout/f-order-slash", "Column-major chunks under nested keys.", square(order="F", separator="/")),
    ]:
        yield Case("v2", name, about, array)
    yield Case("v2", "blosc/lz4", "Blosc.", common.blosc_array("v2", compressible(), "lz4", "shuffle"))
    yield from common.fills("v2", ("uint64-max", "float32-nan", "negative-zero", "complex-special"))
    practice = "zarr-python copies every document of a hierarchy into .zmetadata."
    yield common.hierarchy(
        "v2", "consolidated/nested", "A hierarchy with .zmetadata.", consolidated=True, practice=practice
    )


def cases() -> Iterator[Case]:
    yield from v3_cases()
    yield from v2_cases()
