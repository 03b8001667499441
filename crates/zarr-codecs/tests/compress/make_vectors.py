"""Write vectors.json beside this file: what numcodecs makes of known bytes."""

import base64
import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numcodecs

Config = dict[str, Any]

# Repeats near and far, runs of the highest byte, and some noise. Vectors take a prefix of it.
SOURCE = bytes(255 if i % 400 > 330 else (i // 9 + i % 4 * 50 + (i * i % 37 == 1)) % 256 for i in range(1500))

LZMA1 = {"id": lzma.FILTER_LZMA1}
LZMA2 = {"id": lzma.FILTER_LZMA2}
DELTA = {"id": lzma.FILTER_DELTA, "dist": 4}
TUNED = {"dict_size": 1 << 16, "lc": 1, "lp": 2, "pb": 1, "mode": 1, "nice_len": 32, "mf": 4, "depth": 8}
BRANCHES = range(lzma.FILTER_X86, lzma.FILTER_SPARC + 1)

COMPRESSORS: list[Config] = [
    *({"id": name, "level": level} for name in ("gzip", "zlib") for level in (-1, 1, 9)),
    *({"id": "bz2", "level": level} for level in (1, 9)),
    *({"id": "lz4", "acceleration": acceleration} for acceleration in (-1, 20)),
    *({"id": "zstd", "level": level, "checksum": level > 0} for level in (-5, 0, 100)),
    *({"id": "blosc", "cname": cname, "shuffle": -1} for cname in ("blosclz", "lz4", "zlib", "zstd")),
    *({"id": "lzma", "check": check} for check in (-1, 0, 1, 4, 10)),
    {"id": "lzma", "preset": 9 | lzma.PRESET_EXTREME},
    {"id": "lzma", "filters": [DELTA, LZMA2]},
    {"id": "lzma", "format": lzma.FORMAT_ALONE, "preset": 0},
    {"id": "lzma", "format": lzma.FORMAT_ALONE, "filters": [LZMA1 | TUNED]},
    {"id": "lzma", "format": lzma.FORMAT_RAW, "filters": [LZMA1 | TUNED]},
    {"id": "lzma", "format": lzma.FORMAT_RAW, "filters": [DELTA, LZMA2 | {"preset": 1}]},
    *(
        {"id": "lzma", "format": lzma.FORMAT_RAW, "filters": [{"id": branch, "start_offset": 16}, LZMA2]}
        for branch in BRANCHES
    ),
]
CHECKSUMS: list[Config] = [
    *({"id": name} for name in ("adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3")),
    {"id": "adler32", "location": "end"},
    {"id": "crc32", "location": "end"},
    {"id": "crc32c", "location": "start"},
    {"id": "jenkins_lookup3", "initval": 0xFFFFFFF0},
]


def text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def encode(config: Config, data: bytes) -> bytes:
    return bytes(numcodecs.get_codec(config).encode(data))


def checksums(config: Config) -> Iterator[Config]:
    """For each length, what the codec puts before and after the data."""
    for length in (1, 2, 11, 12, 13, 24, 25, 513, 1499, 1500):
        stored = encode(config, SOURCE[:length])
        before, after = (b"", stored[-4:]) if stored[:-4] == SOURCE[:length] else (stored[:4], b"")
        assert stored == before + SOURCE[:length] + after
        yield {"length": length, "before": text(before), "after": text(after)}


def main() -> None:
    lines = [
        {"writer": f"numcodecs {numcodecs.__version__}", "source": text(SOURCE)},
        *({"codec": config, "stored": text(encode(config, SOURCE))} for config in COMPRESSORS),
        *({"codec": config, "sums": list(checksums(config))} for config in CHECKSUMS),
    ]
    body = ",\n".join(json.dumps(line) for line in lines)
    Path(__file__).with_name("vectors.json").write_text(f"[\n{body}\n]\n")


if __name__ == "__main__":
    main()
