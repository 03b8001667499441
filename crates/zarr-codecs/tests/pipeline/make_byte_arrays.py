"""Writes byte_arrays.json: lists of items, as fastparquet and numcodecs pack and unpack them."""

import json
from pathlib import Path

import numpy as np
from fastparquet import speedups
from numcodecs import VLenBytes, VLenUTF8

random = np.random.default_rng(5)
TEXTS = [[], [""], ["a", "", "bé", "温度", "🙂\0"], ["é" * n for n in (63, 64, 127, 128, 200)]]
BINARY = [[random.bytes(n) for n in range(36)], [b"a\xffb", b"\xe2\x82", b"\xac", b"\xed\xa0\x80ok", b"\xc0\xaf"]]


def row(items, codec):
    encoded = [item.encode() if isinstance(item, str) else item for item in items]
    packed = speedups.pack_byte_array(encoded)
    # fastparquet drops invalid sequences. It cannot take an empty buffer.
    text = speedups.unpack_byte_array(np.frombuffer(packed, "u1").copy(), len(items), True) if items else []
    return {
        "items": [list(item) for item in encoded],
        "fastparquet": list(packed),
        "fastparquet_text": list(text),
        "codec": codec.codec_id,
        "numcodecs": list(codec.encode(np.array(items, object))),
    }


rows = [row(items, VLenUTF8()) for items in TEXTS] + [row(items, VLenBytes()) for items in BINARY]
lines = ",\n".join(json.dumps(one, separators=(",", ":")) for one in rows)
Path(__file__).with_name("byte_arrays.json").write_text(f"[\n{lines}\n]\n")
