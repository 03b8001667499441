"""Writes vectors.json: what numcodecs makes of some arrays, and what it then reads back."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np

RNG = np.random.default_rng(1)


def values(dtype: str, low: float, high: float) -> np.ndarray:
    return RNG.uniform(low, high, 11).astype(dtype)


def cases() -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    for pair in ["u1 u1", ">i2 >i2", "i8 i1", "u2 i1", "u8 i2", "i2 >i4", "i4 f4", "i1 f2", "f4 i2", "f4 i4"]:
        dtype, astype = pair.split()
        yield values(dtype, 0, 120), {"id": "delta", "dtype": dtype, "astype": astype}
    for pair in ["f2 f2", "f4 f4", ">f8 f4", "f4 f8", "f2 f4", "c8 c8", "c16 c8", "m8[s] m8[s]"]:
        dtype, astype = pair.split()
        yield values(dtype, -99, 99), {"id": "delta", "dtype": dtype, "astype": astype}
    yield np.array([-128, 127, -128, 5], "i1"), {"id": "delta", "dtype": "|i1"}
    yield values("i4", -9e8, 9e8), {"id": "delta", "dtype": "<i2"}
    for pair in ["f2 i2", "f4 u2", ">f8 >i4", "f4 f4", "f8 f4", "f4 f2", "i2 u2", "u8 i4", "i4 f4"]:
        dtype, astype = pair.split()
        for offset, scale in [(10, 3), (9.7, 10), (10, 0.3)]:
            types = {"dtype": dtype, "astype": astype}
            config = {"id": "fixedscaleoffset", "offset": offset, "scale": scale, **types}
            yield values(dtype, 10, 200), config
    for pair in ["f2 f2", "f4 f4", ">f8 >f8", "f8 f4", "f4 f2"]:
        dtype, astype = pair.split()
        for digits in [-1, 0, 1, 3]:
            config = {"id": "quantize", "digits": digits, "dtype": dtype, "astype": astype}
            yield values(dtype, -50, 50), config
    special = [np.nan, -np.nan, np.inf, -0.0, 65504, 1e-7, 1.5, 2.5]
    for dtype in ["f2", "f4", "f8"]:
        for keepbits in [1, 4, 10]:
            array = np.append(values(dtype, -50, 50), np.array(special, dtype))
            yield array, {"id": "bitround", "keepbits": keepbits}
        config = {"id": "astype", "decode_dtype": "float64", "encode_dtype": dtype}
        yield np.array([*special, 1e300, -1e6]), config
    for pair in ["i8 >i2", "f4 i1", "i8 f4", "b1 f4", "f4 b1", "c16 c8", "M8[s] i4", ">U2 <U2"]:
        dtype, astype = pair.split()
        config = {"id": "astype", "decode_dtype": dtype, "encode_dtype": astype}
        yield values(dtype, -99, 99), config
    for count in [1, 8, 19]:
        yield np.arange(count) % 3 == 0, {"id": "packbits"}
    for size in [1, 2, 8, 11]:
        yield values("f8", 0, 1), {"id": "shuffle", "elementsize": size}
    for dtype in ["u1", "u2", "S3"]:
        yield values(dtype, 0, 200), {"id": "base64"}
    for dtype, astype in [("<U3", "u1"), (">U3", ">i2"), ("<U3", "f4")]:
        labels = ["ox", "éa", "ox", "🧬Ā"]
        config = {"id": "categorize", "labels": labels, "dtype": dtype, "astype": astype}
        yield np.array(["ox", "", "éa", "yak", "🧬Ā"], dtype), config


def vector(array: np.ndarray, config: dict[str, Any]) -> str:
    codec = numcodecs.get_codec(config)
    with np.errstate(over="ignore"):
        encoded = codec.encode(array)
    read = codec.decode(encoded)
    parts = {"source": array, "encoded": encoded, "decoded": read}
    raw = {name: it if isinstance(it, bytes) else it.tobytes() for name, it in parts.items()}
    hexes = {name: it.hex() for name, it in raw.items()}
    return json.dumps({"dtype": array.dtype.str, "filter": config, **hexes})


if __name__ == "__main__":
    lines = ",\n".join(vector(*case) for case in cases())
    Path(__file__).with_name("vectors.json").write_text(f"[\n{lines}\n]\n")
