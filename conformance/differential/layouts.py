"""A random array: its metadata, and the values that its codecs store without loss."""

import base64
import math
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from goldens.elements import ML_TYPES, Json, Values, byte_rows, is_object, native_type, v3_type
from goldens.values import listed, sample, usual_fill

NUMBERS = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
RECORD = [("id", "i2"), ("t", "f8"), ("ok", "?")]
OTHERS = ("?", "?", "c8", "c16", "M8[s]", "m8[ms]", "U3", "S4", "string", "string", "bytes", RECORD)
NARROW = ("bfloat16", "float8_e5m2", "int4")
MOST_CHUNKS = 12


@dataclass(frozen=True)
class Layout:
    metadata: Json
    innermost_chunk: list[int]
    # What may be written. The first is the fill value.
    pool: Values


def layout(rng: Random) -> Layout:
    dtype = rng.choice([*NUMBERS, *NUMBERS, *NUMBERS, *OTHERS, *NARROW])
    rank = rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4])
    is_v3 = rng.random() < 0.65
    grids = chunk_shapes(rng, rank, rng.choice([0, 0, 1, 1, 1, 2, 2, 3]) if is_v3 and rank else 0)
    shape = trimmed(rng, [length(rng, chunk) for chunk in grids[0]], grids[-1])

    # Filters that do arithmetic keep only small whole numbers exactly.
    has_filter = dtype in NUMBERS and rng.random() < 0.25
    pool = listed(*range(5, 21))(dtype, 16) if has_filter else sample(dtype, 16)
    pool = np.concatenate([fill(rng, dtype, pool, may_be_zero=not has_filter), pool])
    if is_v3:
        return Layout(v3_metadata(rng, dtype, shape, grids, pool[:1], has_filter), grids[-1], pool)
    return Layout(v2_metadata(rng, dtype, shape, grids[0], pool[:1], has_filter), grids[-1], pool)


def chunk_shapes(rng: Random, rank: int, depth: int) -> list[list[int]]:
    """The shape of a stored chunk, then of the chunks within it at each level of sharding."""
    shapes = [[rng.choice([1, 2, 2, 3, 4, 5] if rank > 1 else [1, 2, 3, 7, 16, 67]) for _ in range(rank)]]
    for _ in range(depth):
        outer = list(shapes[0])
        for _ in range(rng.choice([0, 1, 1, 2]) if depth > 1 else rng.choice([1, 2, 2])):
            outer[rng.randrange(rank)] *= rng.choice([2, 2, 3])
        shapes.insert(0, outer if chunk_count(outer, shapes[-1]) <= MOST_CHUNKS else shapes[0])
    return shapes


def length(rng: Random, chunk: int) -> int:
    return 0 if rng.random() < 0.02 else rng.choice([chunk * rng.randint(1, 2), rng.randint(1, 3 * chunk)])


def trimmed(rng: Random, shape: list[int], chunk: list[int]) -> list[int]:
    """The shape, cut down to few chunks, since zarr-python's time goes by their number."""
    while chunk_count(shape, chunk) > MOST_CHUNKS:
        axis = rng.randrange(len(shape))
        shape[axis] = max(1, shape[axis] * 2 // 3)
    return shape


def chunk_count(shape: list[int], chunk: list[int]) -> int:
    return math.prod(-(-whole // part) for whole, part in zip(shape, chunk, strict=True))


def fill(rng: Random, dtype: Any, pool: Values, may_be_zero: bool) -> Values:
    if may_be_zero and rng.random() < 0.4:
        return listed("" if dtype == "string" else b"")(dtype, 1) if is_object(dtype) else np.zeros(1, pool.dtype)
    if pool.dtype.kind in "iufc" and dtype not in ML_TYPES:
        return pool[[rng.randrange(6)]]
    return listed(usual_fill(dtype))(dtype, 1)


def fill_json(value: Values, is_v3: bool) -> Json:
    item, kind = value[0], value.dtype.kind
    if value.dtype.names:
        fields = {name: fill_json(value[name], is_v3) for name in value.dtype.names}
        return fields if is_v3 else base64.b64encode(byte_rows(value).tobytes()).decode()
    if isinstance(item, bytes):
        return base64.b64encode(item if kind == "O" else value.tobytes()).decode()
    if kind == "c":
        return [fill_json(value.real, is_v3), fill_json(value.imag, is_v3)]
    if kind == "f" or "float" in value.dtype.name:
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(float(item)), float(item))
    return (
        bool(item)
        if kind == "b"
        else str(item)
        if kind in "OU"
        else int(value.astype("u8" if kind == "u" else "i8")[0])
    )


def numcodecs_filter(rng: Random, dtype: str, order: str) -> tuple[Json, str]:
    """A filter's v2 form, and the type that it gives."""
    stored = np.dtype(order + dtype).str
    other = np.dtype(order + rng.choice(["i1", "i2", "i4", "i8"])).str
    choices: list[tuple[Json, str]] = [
        ({"id": "delta", "dtype": stored, "astype": stored}, dtype),
        ({"id": "astype", "decode_dtype": stored, "encode_dtype": other}, other[1:]),
    ]
    if dtype.startswith("f"):
        choices += [
            ({"id": "fixedscaleoffset", "offset": 4, "scale": 2, "dtype": stored, "astype": other}, other[1:]),
            ({"id": "quantize", "digits": 1, "dtype": stored, "astype": stored}, dtype),
        ]
        choices += [({"id": "bitround", "keepbits": rng.randint(5, 9)}, dtype)] * (order == "<")
    return rng.choice(choices)


def compressor(rng: Random) -> Json:
    """In its v2 form."""
    cname = rng.choice(["lz4", "lz4hc", "blosclz", "zstd", "zlib"])
    blosc = {"id": "blosc", "cname": cname, "clevel": rng.randint(0, 9), "shuffle": rng.randint(0, 2), "blocksize": 0}
    usual = [blosc, {"id": "zstd", "level": rng.randint(-3, 5)}, {"id": "gzip", "level": rng.randint(0, 9)}]
    rare = [
        {"id": "zlib", "level": rng.randint(0, 9)},
        {"id": "bz2", "level": 1},
        {"id": "lz4", "acceleration": 1},
        {"id": "lzma", "format": 1, "check": -1, "preset": 0, "filters": None},
        {"id": rng.choice(["adler32", "crc32"])},
    ]
    return rng.choice(usual if rng.random() < 0.85 else rare)


def v2_metadata(rng: Random, dtype: Any, shape: list[int], chunks: list[int], fill: Values, has_filter: bool) -> Json:
    order = "<" if dtype == RECORD else rng.choice("<<>")
    filters = [numcodecs_filter(rng, dtype, order)[0]] if has_filter else []
    stored: Json = dtype
    if is_object(dtype):
        stored, filters = "|O", [{"id": "vlen-utf8" if dtype == "string" else "vlen-bytes"}]
    elif dtype not in ML_TYPES:
        ordered = native_type(dtype).newbyteorder("<" if order == "<" else ">")
        stored = [list(field) for field in ordered.descr] if ordered.names else ordered.str
        if dtype == "?" and rng.random() < 0.4:
            filters = [{"id": "packbits"}]
        elif not filters and rng.random() < 0.1:
            filters = [{"id": "shuffle", "elementsize": ordered.itemsize}]
    is_null = dtype in NUMBERS and not any(fill.tobytes()) and rng.random() < 0.4
    return {
        "zarr_format": 2,
        "shape": shape,
        "chunks": chunks,
        "dtype": stored,
        "fill_value": None if is_null else fill_json(fill, is_v3=False),
        "order": rng.choice("CF"),
        "filters": filters or None,
        "compressor": compressor(rng) if rng.random() < 0.75 else None,
        "dimension_separator": rng.choice("./"),
    }


def named(name: str, **configuration: Json) -> Json:
    return {"name": name, "configuration": configuration}


def from_v2(codec: Json, item_size: int = 1) -> Json:
    name, settings = codec["id"], {key: value for key, value in codec.items() if key != "id"}
    if name == "blosc":
        shuffle = ["noshuffle", "shuffle", "bitshuffle"][settings["shuffle"]]
        return named(name, **{**settings, "shuffle": shuffle, "typesize": item_size})
    if name == "zstd":
        return named(name, **settings, checksum=settings["level"] % 2 == 0)
    return named(name if name == "gzip" else f"numcodecs.{name}", **settings)


def v3_filter(rng: Random, dtype: str, is_innermost: bool) -> tuple[Json, str]:
    if is_innermost and rng.random() < 0.6:
        codec, dtype = numcodecs_filter(rng, dtype, "<")
        return from_v2(codec), dtype
    if rng.random() < 0.5:
        return named("scale_offset", offset=4, scale=2), dtype
    other = rng.choice(["u1", "i2", "i8", "f4", "f8"])
    return named("cast_value", data_type=v3_type(other)), other


def transpose(rng: Random, rank: int) -> Json:
    return named("transpose", order=rng.sample(range(rank), rank))


def v3_codecs(rng: Random, dtype: Any, rank: int, inner_shapes: list[list[int]], has_filter: bool) -> list[Json]:
    codecs = []
    while rank and rng.random() < 0.3:
        codecs.append(transpose(rng, rank))
        inner_shapes = [[shape[axis] for axis in codecs[-1]["configuration"]["order"]] for shape in inner_shapes]
    if has_filter and (not inner_shapes or rng.random() < 0.25):
        codec, dtype = v3_filter(rng, dtype, is_innermost=not inner_shapes)
        codecs.insert(rng.randint(0, len(codecs)), codec)
        has_filter = False

    if inner_shapes:
        index = [transpose(rng, rank + 1)] if rng.random() < 0.1 else []
        index += [named("bytes", endian=rng.choice(["little", "little", "big"]))]
        index += [{"name": "crc32c"}] * rng.randint(0, 1)
        inner = v3_codecs(rng, dtype, rank, inner_shapes[1:], has_filter)
        settings = {"chunk_shape": inner_shapes[0], "codecs": inner, "index_codecs": index}
        codecs.append(named("sharding_indexed", **settings, index_location=rng.choice(["start", "end"])))
    elif is_object(dtype):
        codecs.append(named("vlen-utf8" if dtype == "string" else "vlen-bytes"))
    elif dtype in ("i4", "i8", "u2", "u4", "f4", "f8") and rng.random() < 0.04:
        codecs.append(named("numcodecs.pcodec", level=2))
    else:
        codecs.append(named("bytes", endian=rng.choice(["little", "little", "big"])))

    # A shard that is compressed whole cannot be read or written in part, so that is the rarer.
    for _ in range(rng.choice([0] * 9 + [1] if inner_shapes else [0, 1, 1, 1, 2])):
        codecs.append(
            {"name": "crc32c"} if rng.random() < 0.2 else from_v2(compressor(rng), native_type(dtype).itemsize)
        )
    return codecs


def v3_metadata(
    rng: Random, dtype: Any, shape: list[int], grids: list[list[int]], fill: Values, has_filter: bool
) -> Json:
    grid = named("regular", chunk_shape=grids[0])
    if shape and all(shape) and rng.random() < 0.06:
        edges: list[list[int]] = [[] for _ in shape]
        for lengths, whole, unit in zip(edges, shape, grids[:2][-1], strict=True):
            while sum(lengths) < whole:
                lengths.append(unit * rng.randint(1, 3))
        grid = named("rectilinear", kind="inline", chunk_shapes=edges)
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": v3_type(dtype),
        "chunk_grid": grid,
        "chunk_key_encoding": named(rng.choice(["default", "default", "v2"]), separator=rng.choice("./")),
        "fill_value": fill_json(fill, is_v3=True),
        "codecs": v3_codecs(rng, dtype, len(shape), grids[1:], has_filter),
    }
