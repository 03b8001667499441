"""Plain encoders, written from each codec's specification. Only the compressors come from libraries."""

import gzip
import math
import struct
from collections.abc import Sequence

import google_crc32c
import numcodecs
import numpy as np
import zfpy

from ..elements import Json, Values, bits, byte_rows, canonical
from ..model import cells, view

EMPTY = 2**64 - 1
SHUFFLES = ("noshuffle", "shuffle", "bitshuffle")


def encode(values: Values, present: Values, chain: Sequence[Json], number: int = 0) -> bytes:
    """Encodes the chunk of this number. `present` marks the elements that were written."""
    name, settings = chain[0]["name"], chain[0].get("configuration", {})
    match name:
        case "scale_offset" | "cast_value" | "bitround":
            # The tables state what these make of each value; see `Array.stored`.
            return encode(values, present, chain[1:], number)
        case "transpose":
            order = settings["order"]
            return encode(values.transpose(order), present.transpose(order), chain[1:], number)
        case "reshape":
            shape = [n if isinstance(n, int) else math.prod(values.shape[i] for i in n) for n in settings["shape"]]
            return encode(values.reshape(shape), present.reshape(shape), chain[1:], number)
        case "bytes":
            data = byte_rows(values, settings.get("endian", "little")).tobytes()
        case "numcodecs.bitround":
            return encode(numcodecs.BitRound(**settings).encode(values), present, chain[1:], number)
        case "numcodecs.pcodec" | "numcodecs.zfpy":
            data = bytes(numcodecs.get_codec({"id": name.removeprefix("numcodecs."), **settings}).encode(values))
        case "vlen-utf8" | "vlen-bytes":
            data = vlen(values.astype(object) if values.dtype.kind == "U" else values)
        case "packbits":
            data = packbits(values, settings)
        case "zfp":
            data = zfpy.compress_numpy(zfp_field(values), write_header=False, **zfp_mode(settings))
        case "n5_default":
            data = n5_block(values, settings["codecs"])
        case "sharding_indexed":
            data = shard(values, present, settings)
        case _:
            raise ValueError(f"{name} does not take an array")
    for codec in chain[1:]:
        data = encode_bytes(data, codec, number)
    return data


def encode_bytes(data: bytes, codec: Json, number: int = 0) -> bytes:
    settings = codec.get("configuration", {})
    match codec["name"]:
        case "gzip":
            return gzip.compress(data, settings["level"], mtime=1)
        case "zstd":
            return bytes(numcodecs.Zstd(**settings).encode(data))
        case "blosc":
            shuffle = SHUFFLES.index(settings["shuffle"])
            elements = np.frombuffer(data, f"V{settings.get('typesize', 1)}")
            compressor = numcodecs.Blosc(settings["cname"], settings["clevel"], shuffle, settings["blocksize"])
            return bytes(compressor.encode(elements))
        case "crc32c":
            return data + struct.pack("<I", google_crc32c.value(data))
        case "conditional":
            # The chunk's number is its mask, so that an array shows several.
            for bit, inner in enumerate(settings["codecs"]):
                data = encode_bytes(data, inner) if number >> bit & 1 else data
            size = math.ceil(settings.get("header_bits", len(settings["codecs"])) / 8)
            return number.to_bytes(size, "little") + data
        case name:
            return bytes(numcodecs.get_codec({"id": name.removeprefix("numcodecs."), **settings}).encode(data))


def vlen(values: Values) -> bytes:
    return struct.pack("<I", values.size) + canonical(values)


def packbits(values: Values, settings: Json) -> bytes:
    parts = 2 if values.dtype.names or values.dtype.kind == "c" else 1
    width = bits(values.dtype[0]) if values.dtype.names else bits(values.dtype) // parts
    first = settings.get("first_bit") or 0
    last = width - 1 if settings.get("last_bit") is None else settings["last_bit"]
    components = byte_rows(values).reshape(values.size * parts, -1)
    kept = np.unpackbits(components, axis=1, bitorder="little")[:, first : last + 1]
    data = np.packbits(kept.ravel(), bitorder="little").tobytes()
    padding = bytes([-kept.size % 8])
    forms = {"none": data, "first_byte": padding + data, "last_byte": data + padding}
    return forms[settings.get("padding_encoding", "none")]


def zfp_field(values: Values) -> Values:
    """The values as one of zfp's own four types, in at least one dimension."""
    values = np.ascontiguousarray(values)
    if "float" in values.dtype.name:
        return values.astype(np.float32) if values.itemsize < 4 else values
    if values.itemsize >= 4:
        return values.view(f"i{values.itemsize}")
    width = bits(values.dtype)
    centre = 2 ** (width - 1) if values.dtype.kind == "u" else 0
    return (values.astype(np.int32) - centre) << (31 - width)


def zfp_mode(settings: Json) -> dict[str, float]:
    if settings["mode"] == "expert":
        # zfpy has no expert mode. With the other limits at zfp's defaults, it is the fixed precision mode.
        if (settings["minbits"], settings["maxbits"], settings["minexp"]) != (1, 16658, -1074):
            raise ValueError("zfpy can limit only the precision")
        return {"precision": settings["maxprec"]}
    return {name: value for name, value in settings.items() if name != "mode"}


def n5_block(values: Values, chain: Sequence[Json]) -> bytes:
    header = struct.pack(f">HH{values.ndim}I", 0, values.ndim, *values.shape)
    return header + encode(values, np.ones(values.shape, bool), chain)


def shard(values: Values, present: Values, settings: Json) -> bytes:
    counts = [length // inner for length, inner in zip(values.shape, settings["chunk_shape"], strict=True)]
    index = np.full([*counts, 2], EMPTY, np.uint64)

    def encoded_index() -> bytes:
        return encode(index, np.ones(index.shape, bool), settings["index_codecs"])

    at_start = settings.get("index_location") == "start"
    start = len(encoded_index()) if at_start else 0
    body = b""
    for number, (cell, box) in enumerate(cells(values.shape, settings["chunk_shape"])):
        if present[box].any():
            data = encode(view(values, box), view(present, box), settings["codecs"], number)
            index[cell] = start + len(body), len(data)
            body += data
    return encoded_index() + body if at_start else body + encoded_index()


def zstd_frame(data: bytes, content_size: int | None = None) -> bytes:
    """A Zstandard frame (RFC 8878) of one raw block, which states this content size or none."""
    return zstd_header(content_size) + (len(data) << 3 | 1).to_bytes(3, "little") + data


def zstd_zeros(blocks: int) -> bytes:
    """A frame of run-length blocks, each of which decodes to 128 KiB."""
    headers = ((2**17 << 3 | 2 | (n == blocks - 1)).to_bytes(3, "little") for n in range(blocks))
    return zstd_header(None) + b"".join(header + b"\0" for header in headers)


def zstd_header(content_size: int | None) -> bytes:
    magic, window = 0xFD2FB528, 7 << 3  # 128 KiB
    if content_size is None:
        return struct.pack("<IBB", magic, 0, window)
    return struct.pack("<IBBQ", magic, 0xC0, window, content_size)
