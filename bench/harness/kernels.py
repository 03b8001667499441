"""The byte array layer beside fastparquet's and numcodecs', each on the values of its own language."""

import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from fastparquet import speedups
from numcodecs import VLenBytes, VLenUTF8

from harness.arrays import cell_names
from harness.processes import output

# As many as one chunk of the `strings` array has.
COUNT = 100_000


def byte_arrays(jobs: Path, scratch: Path) -> Iterator[tuple[str, float, float, float]]:
    """Each job's name, and the seconds of zarrkit, fastparquet and numcodecs."""
    strings = cell_names()[:COUNT].astype(object)
    items = speedups.array_encode_utf8(strings)
    listed, chunk = list(items), bytes(VLenUTF8().encode(strings))
    packed = np.frombuffer(speedups.pack_byte_array(listed), "u1").copy()
    (scratch / "packed").write_bytes(packed.tobytes())

    peers: dict[str, list[Callable[[], object]]] = {
        "Pack 100,000 byte strings": [lambda: speedups.pack_byte_array(listed), lambda: VLenBytes().encode(items)],
        "Pack 100,000 strings": [
            lambda: speedups.pack_byte_array(list(speedups.array_encode_utf8(strings))),
            lambda: VLenUTF8().encode(strings),
        ],
        "Unpack them as bytes": [lambda: speedups.unpack_byte_array(packed, COUNT), lambda: VLenBytes().decode(chunk)],
        "Unpack them as UTF-8": [
            lambda: speedups.unpack_byte_array(packed, COUNT, True),
            lambda: VLenUTF8().decode(chunk),
        ],
    }
    ours = output(jobs, "byte-arrays", scratch / "packed", COUNT).split()
    for (title, works), seconds in zip(peers.items(), ours, strict=True):
        fastparquet, numcodecs = (min(timeit.repeat(work, number=1, repeat=50)) for work in works)
        yield title, float(seconds), fastparquet, numcodecs
