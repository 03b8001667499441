"""What tensorstore writes: the ml_dtypes types, snappy, and its own encoders and shard layout."""

from collections.abc import Iterator

import numpy as np

from ..model import BIG, CRC32C, LITTLE, Array, Case, numcodec, sharding, transpose
from . import common
from .common import cube, every_pattern, line, scalar, sharded
from .numcodecs_table import compressed

REGISTERED = (
    "int2",
    "int4",
    "float4_e2m1fn",
    "float8_e3m4",
    "float8_e4m3b11fnuz",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
)


def v3_cases() -> Iterator[Case]:
    for name in REGISTERED:
        yield Case("v3", f"types/{name}", f"Every bit pattern of {name}.", every_pattern(name))
    yield Case(
        "v3",
        "types/float8_e4m3fn",
        "Every bit pattern of float8_e4m3fn.",
        every_pattern("float8_e4m3fn"),
        practice="tensorstore writes this ml_dtypes type, which is not registered.",
    )
    yield Case("v3", "types/bfloat16", "The extremes of bfloat16.", line("bfloat16"))
    yield Case("v3", "types/bfloat16-big", "Big-endian bfloat16.", line("bfloat16", codecs=[BIG]))
    yield from common.numbers("v3", ("bool", "float16", "complex64"))
    yield from common.fills("v3", ("uint64-max", "float32-tenth", "negative-zero", "complex-special"))
    for name in ("bfloat16", "float8_e5m2", "float8_e4m3fnuz"):
        yield Case("v3", f"fill/{name}-nan", f'"NaN" has its own bits in {name}.', line(name, fill=np.nan))
    yield Case("v3", "fill/int4-negative", "A negative fill value has no high bits.", line("int4", fill=-8))
    yield Case("v3", "shapes/scalar", "An array of no dimensions.", scalar())
    yield Case("v3", "hierarchy/dimension-names", "Every axis has a name.", cube(dimension_names=["z", "y", "x"]))
    yield from common.v3_layouts()
    yield from common.v3_compressors()
    yield from common.blosc_pairs("v3", ("snappy",))
    yield from common.shards()
    index = [transpose(2, 1, 0), LITTLE, CRC32C]
    yield Case(
        "v3", "sharding/index-transposed", "The index is itself transposed.", sharded(sharding((2, 3), index=index))
    )


def v2_cases() -> Iterator[Case]:
    for name in ("bfloat16", "int4", "float8_e4m3fn", "float8_e5m2"):
        yield Case(
            "v2",
            f"types/{name}",
            f"{name} in v2.",
            line(name) if name == "bfloat16" else every_pattern(name),
            cites="v2.dtype.typestr",
            practice="tensorstore writes ml_dtypes names in v2.",
            deviates="The type's name is not a NumPy type string.",
            rule="dtype-name-in-v2",
        )
    for name in ("zlib", "gzip", "bz2", "zstd"):
        yield Case(
            "v2", f"numcodecs/{name}", f"{name}, from another encoder than numcodecs'.", compressed(name, level=3)
        )
    yield from common.blosc_pairs("v2", ("snappy",))
    default = numcodec("blosc", cname="lz4", clevel=5, shuffle=-1, blocksize=0)
    yield Case(
        "v2",
        "blosc/default",
        "tensorstore's default compressor.",
        common.compressible(compressor=default),
        practice=common.AUTOMATIC_PRACTICE,
        deviates=common.AUTOMATIC_SHUFFLE,
        rule="codec-setting-spelling",
    )
    yield from common.v2_layouts("v2")
    yield Case("v2", "fill/null", "A null fill value reads as zero.", Array(fill=None))


def cases() -> Iterator[Case]:
    yield from v3_cases()
    yield from v2_cases()
