"""Codecs, grids and shard layouts that no peer writes."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..edits import members, put
from ..elements import Json, Values, bits
from ..model import BIG, CRC32C, GZIP, LITTLE, ZSTD, Array, Case, blosc, codec, sharding, transpose
from ..peers.common import cube, line, scalar, sharded, square
from ..peers.numcodecs_table import through_zfp, unpadded
from ..values import listed, steps, wave
from .encoders import EMPTY, n5_block, zfp_mode


def packed(dtype: str, values: Any = None, fill: Any = 0, read: Any = None, **settings: Json) -> Array:
    """Chunks of nine elements, so that narrow types need padding."""
    array = Array(dtype, (20,), (9,), fill=fill, codecs=[codec("packbits", **settings)])
    return replace(array, values=listed(*values) if values else array.values, lossy=read)


def packbits() -> Iterator[Case]:
    narrow = ("bool", "int2", "uint2", "int4", "uint4", "float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn")
    for name in (*narrow, "int16", "uint64", "float32", "bfloat16", "complex64"):
        about = f"{name} at its own width."
        yield Case(
            "v3", f"packbits/{name}", about, packed(name, fill=1), cites="dtype.sub-byte.packbits" * (name in narrow)
        )
    for name in ("complex_float4_e2m1fn", "complex_float6_e3m2fn", "complex_bfloat16"):
        yield Case("v3", f"packbits/{name}", "Two components for each element.", packed(name, fill=(1, 2)))

    def keep(mask: int) -> Any:
        return lambda values: (values.view(f"u{min(values.itemsize, 4)}") & mask).view(values.dtype)

    for name, about, clauses, array in [
        (
            "first-byte",
            "The first byte counts the padding bits.",
            "padding-encoding padding-byte",
            packed("bool", padding_encoding="first_byte"),
        ),
        (
            "last-byte",
            "The last byte counts the padding bits.",
            "padding-encoding padding-byte",
            packed("int4", padding_encoding="last_byte"),
        ),
        (
            "no-padding-needed",
            "The count of padding bits is 0.",
            "padding-byte",
            packed("uint8", padding_encoding="first_byte"),
        ),
        (
            "explicit-defaults",
            "Every setting is spelled as its default.",
            "first-bit last-bit",
            packed("uint2", padding_encoding="none", first_bit=None, last_bit=None),
        ),
        (
            "twelve-bits",
            "uint16 values of twelve bits are zero-extended.",
            "last-bit extend",
            packed("uint16", [4095, 0, 2048, 1, 1234], last_bit=11),
        ),
        ("sign-int8", "Three bits are sign-extended.", "extend", packed("int8", [-4, 3, -1, 0, 2], last_bit=2)),
        (
            "sign-int16",
            "Five bits are sign-extended across a byte boundary.",
            "extend",
            packed("int16", [-16, 15, -1, 0, 7], last_bit=4),
        ),
        (
            "sign-int64",
            "33 bits are sign-extended.",
            "extend",
            packed("int64", [-(2**32), 2**32 - 1, -1, 5], last_bit=32),
        ),
        (
            "sign-int4",
            "Two bits are sign-extended to four, and no further.",
            "extend",
            packed("int4", [-2, 1, -1, 0], last_bit=1),
        ),
        (
            "middle-bits",
            "Bits 4 to 13 are shifted back and sign-extended.",
            "first-bit last-bit extend",
            packed("int32", [-8192, 8176, -16, 48], first_bit=4, last_bit=13),
        ),
        (
            "one-bit",
            "The first and last bit are the same.",
            "bit-range",
            packed("uint8", [8, 0, 0, 8, 8], first_bit=3, last_bit=3),
        ),
        (
            "float-high-bits",
            "The low bits of a float are dropped.",
            "first-bit",
            packed("float32", [0.1, -3.3, 1e20], read=keep(0xFFFFE000), first_bit=13),
        ),
        (
            "complex-high-bits",
            "The bit range applies to each part.",
            "first-bit",
            packed("complex64", [0.1 - 3.3j, 7j], read=keep(0xFFFF0000), first_bit=16),
        ),
        (
            "transposed",
            "Bits follow the transposed order, and are then compressed.",
            "format",
            square("int4", codecs=[transpose(1, 0), codec("packbits"), GZIP]),
        ),
        ("sharded", "Inner chunks are packed.", "format", sharded(sharding((2, 3), [codec("packbits")]), dtype="bool")),
    ]:
        yield Case("v3", f"packbits/{name}", about, array, cites=" ".join(f"packbits.{c}" for c in clauses.split()))


def reshape() -> Iterator[Case]:
    def to(*shape: Json) -> Json:
        return codec("reshape", shape=list(shape))

    flip = transpose(1, 0)  # Without it, a reader could ignore the new shape.
    irregular = Array(shape=(5, 3, 2), chunks=((2, 3), 3, 2), missing=(), codecs=[to([0, 1], [2]), flip, LITTLE])
    for name, about, clause, array in [
        ("flat", "One axis, whose length is inferred.", "one-inferred", cube(codecs=[to(-1), LITTLE])),
        ("lengths", "Explicit lengths.", "element-count", cube(codecs=[to(8, 5), flip, LITTLE])),
        ("merged", "Two axes become one.", "aligned", cube(codecs=[to([0, 1], [2]), flip, LITTLE])),
        (
            "split",
            "An axis is split, with every form of entry.",
            "aligned",
            cube(codecs=[to([0], 5, -1, 2), transpose(3, 1, 0, 2), LITTLE]),
        ),
        (
            "no-dimensions",
            "An empty list of dimensions is an axis of length 1.",
            "shape",
            cube(codecs=[to([], [0, 1, 2]), flip, LITTLE]),
        ),
        (
            "after-transpose",
            "The transposed order is kept.",
            "format",
            cube(codecs=[transpose(2, 0, 1), to([0, 1], [2]), flip, BIG]),
        ),
        ("scalar", "A scalar gains two axes.", "shape", scalar(codecs=[to(1, 1), LITTLE])),
        ("rectilinear", "The new shape follows each chunk's own.", "shape", irregular),
        ("then-sharded", "Shards have another rank than the array.", "format", Array(codecs=[to(-1), sharding((5,))])),
    ]:
        yield Case("v3", f"reshape/{name}", about, array, cites=f"reshape.{clause}")


def zfp() -> Iterator[Case]:
    def demoted(lossy: Any) -> Any:
        def through(values: Values) -> Values:
            shift = 31 - bits(values.dtype)
            limits = np.iinfo(values.dtype)
            decoded: Values = lossy(values.astype(np.int32) << shift) >> shift
            return decoded.clip(limits.min, limits.max)

        return through

    exact = [codec("zfp", mode="reversible")]
    for name in ("int32", "int64", "float32", "float64", "uint32", "uint64"):
        # Unsigned values stay within the signed range, where the specification leaves no doubt.
        array = Array(name, codecs=exact) if name[0] != "u" else Array(name, values=wave, codecs=exact)
        yield Case("v3", f"zfp/{name}", f"{name}, without loss.", array, cites="zfp.data-types")
    for name in ("int8", "uint8", "int16", "uint16", "float16"):
        array = Array(name, values=wave, codecs=exact) if name == "float16" else Array(name, codecs=exact)
        yield Case("v3", f"zfp/{name}", f"{name} is promoted to 32 bits.", array, cites="zfp.promotion zfp.demotion")
    for name, about, array in [
        ("0d", "A scalar is a field of one element.", scalar("f8", codecs=exact)),
        ("1d", "One dimension.", line("f4", codecs=exact)),
        ("3d", "The last axis is zfp's x.", cube("f4", values=wave, codecs=exact)),
        ("4d", "Four dimensions.", Array("i4", (2, 3, 2, 5), (2, 3, 2, 5), values=wave, codecs=exact)),
        (
            "5d-reshaped",
            "Five dimensions, reshaped to two.",
            Array(
                "f8",
                (2, 1, 3, 1, 5),
                (2, 1, 3, 1, 5),
                values=wave,
                codecs=[codec("reshape", shape=[[0, 1, 2], [3, 4]]), *exact],
            ),
        ),
        ("sharded", "The field is the inner chunk.", sharded(sharding((2, 3), exact), dtype="f4")),
    ]:
        yield Case("v3", f"zfp/{name}", about, array, cites="zfp.rank")
    modes: list[tuple[str, Json]] = [
        ("f8", {"mode": "fixed_accuracy", "tolerance": 0.05}),
        ("f4", {"mode": "fixed_rate", "rate": 10.5}),
        ("f4", {"mode": "fixed_precision", "precision": 14}),
        ("f8", {"mode": "expert", "minbits": 1, "maxbits": 16658, "maxprec": 19, "minexp": -1074}),
    ]
    for dtype, settings in modes:
        array = unpadded(dtype, codecs=[codec("zfp", **settings)], lossy=through_zfp(**zfp_mode(settings)))
        yield Case("v3", f"zfp/{settings['mode']}", f"The {settings['mode']} mode.", array, cites="zfp.mode-parameters")
    coarse = [codec("zfp", mode="fixed_precision", precision=6)]
    array = unpadded(
        "i1", values=listed(127, -128, 127, 90, -128, 3, 127), codecs=coarse, lossy=demoted(through_zfp(precision=6))
    )
    yield Case("v3", "zfp/int8-clamped", "Lossy values are clamped when demoted.", array, cites="zfp.demotion")


def conditional() -> Iterator[Case]:
    def choice(*inner: Json, **settings: Json) -> Json:
        return codec("conditional", codecs=list(inner), **settings)

    four = square(values=steps, missing=())
    for name, about, clause, chain in [
        (
            "every-mask",
            "Four chunks apply neither codec, each one, and both.",
            "header-bits-default mask-default",
            [choice(GZIP, CRC32C)],
        ),
        ("wide-header", "The header has room for more codecs.", "header-bits", [choice(ZSTD, CRC32C, header_bits=24)]),
        ("nine-codecs", "Nine codecs need two header bytes.", "header-bits-default", [choice(ZSTD, *[CRC32C] * 8)]),
        ("then-checksum", "A checksum covers the header.", "format", [choice(blosc(), GZIP), CRC32C]),
    ]:
        cites = " ".join(f"conditional.{c}" for c in clause.split())
        yield Case("v3", f"conditional/{name}", about, replace(four, codecs=[LITTLE, *chain]), cites=cites)
    shards = Array(shape=(8,), chunks=(2,), shards=(8,), codecs=[sharding((2,), [LITTLE, choice(GZIP, CRC32C)])])
    yield Case("v3", "conditional/sharded", "Each inner chunk has its own mask.", shards)


def n5(array: Array, *tail: Json, serializer: Json = BIG) -> Array:
    chain = [transpose(*reversed(range(len(array.shape)))), serializer, *tail]
    return replace(array, key_encoding="v2", separator="/", codecs=[codec("n5_default", codecs=chain)])


def n5_default() -> Iterator[Case]:
    for name, about, clause, array in [
        ("raw", "Blocks at the edge are padded.", "transpose", n5(square("u2"))),
        ("gzip", "The header is outside the compressed bytes.", "compressor", n5(cube("f8"), GZIP)),
        (
            "uint8-zstd",
            "One-byte elements need no byte order.",
            "bytes",
            n5(square("u1"), ZSTD, serializer=codec("bytes")),
        ),
    ]:
        yield Case("v3", f"n5_default/{name}", about, array, cites=f"n5_default.{clause}")
    array = n5(square("i2"), GZIP)
    chain = [transpose(1, 0), BIG, GZIP]
    values = array.contents()
    oversized = np.pad(values[:3, :4], ((0, 1), (0, 2)), constant_values=99)
    for name, about, edit in [
        (
            "cut-off",
            "One edge block stops at the array's edge, and another is padded.",
            put("1/1", n5_block(values[3:, 4:], chain)),
        ),
        ("oversized", "A block larger than the chunk is cut.", put("0/0", n5_block(oversized, chain))),
    ]:
        yield Case("v3", f"n5_default/{name}", about, array, edits=[edit], cites="n5_default.edge-blocks")


def rectilinear() -> Iterator[Case]:
    for name, about, clause, array, edges in [
        ("uniform-axis", "One axis is a single length.", "uniform-axis", Array(shape=(5, 7), chunks=((1, 4), 4)), None),
        (
            "runs-and-lengths",
            "Runs and single lengths are mixed.",
            "run-length",
            Array(shape=(8,), chunks=((1, 1, 3, 2, 2),)),
            [[[1, 2], 3, [2, 2]]],
        ),
        (
            "past-the-shape",
            "Whole chunks lie past the edge.",
            "overflow",
            Array(shape=(6,), chunks=((2, 1, 4, 5, 6),)),
            None,
        ),
        (
            "run-of-ten-billion",
            "A run far too long to expand.",
            "overflow",
            Array(shape=(5,), chunks=((2, 2, 2),)),
            [[[2, 10**10]]],
        ),
        (
            "sharded",
            "Shards of two shapes share an inner shape.",
            "indexing",
            Array(shape=(10,), chunks=((4, 6),), missing=(), codecs=[sharding((2,))]),
            None,
        ),
        ("strings", "Each chunk counts its own strings.", "indexing", Array("string", (9,), ((2, 3, 4),)), None),
    ]:
        edits = [members(chunk_grid=codec("rectilinear", kind="inline", chunk_shapes=edges))] if edges else []
        yield Case("v3", f"rectilinear/{name}", about, array, edits=edits, cites=f"rectilinear.{clause}")


def shard_layouts() -> Iterator[Case]:
    def layout(body: bytes, *entries: int) -> Any:
        return put("c/0", body + struct.pack("<6Q", *entries))

    plain = sharding((2,), index=[LITTLE])
    array = Array("u1", (6,), (2,), (6,), values=listed(1, 2, 3, 4, 1, 2), missing=(), codecs=[plain])
    for name, about, edit in [
        ("reversed", "Inner chunks are stored last to first.", layout(bytes([1, 2, 3, 4, 1, 2]), 4, 2, 2, 2, 0, 2)),
        (
            "gaps",
            "Unused bytes lie between inner chunks.",
            layout(bytes([9, 1, 2, 9, 9, 3, 4, 1, 2, 9]), 1, 2, 5, 2, 7, 2),
        ),
        ("shared-bytes", "Two inner chunks are the same bytes.", layout(bytes([3, 4, 1, 2]), 2, 2, 0, 2, 2, 2)),
    ]:
        yield Case(
            "v3", f"sharding/{name}", about, array, edits=[edit], cites="sharding.any-order sharding.write-strategy"
        )
    edit = layout(b"", *[EMPTY] * 6)
    yield Case(
        "v3",
        "sharding/index-only",
        "A stored shard holds no inner chunk.",
        replace(array, missing=range(3)),
        edits=[edit],
    )
    implied = codec("sharding_indexed", chunk_shape=[2, 3], codecs=[LITTLE], index_codecs=[LITTLE, CRC32C])
    about = "Without index_location, the index is at the end."
    yield Case("v3", "sharding/default-location", about, sharded(implied), cites="sharding.index-location-default")
    yield Case("v3", "sharding/scalar", "A shard of no dimensions.", scalar(codecs=[sharding(())]))
    twice = sharding((2, 3), index=[LITTLE, CRC32C, CRC32C], at="start")
    yield Case("v3", "sharding/index-two-checksums", "The index's size follows from its codecs.", sharded(twice))


def cases() -> Iterator[Case]:
    for table in (packbits, reshape, zfp, conditional, n5_default, rectilinear, shard_layouts):
        yield from table()
