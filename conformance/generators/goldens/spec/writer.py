"""A Zarr writer that uses no Zarr library."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numcodecs
import numpy as np

from ..documents import stored_bytes, v2_array, v3_array, v3_codecs
from ..edits import dump
from ..elements import Values, is_object, numpy_type
from ..model import Array, Case, Cell, cells, view
from .encoders import encode, vlen


def write(case: Case, folder: Path) -> None:
    for key, data in v3_files(case) if case.format == "v3" else v2_files(case):
        path = folder / key.removeprefix("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def v3_files(case: Case) -> Iterator[tuple[str, bytes]]:
    for path, attributes in case.groups.items():
        document = {"zarr_format": 3, "node_type": "group"} | ({"attributes": attributes} if attributes else {})
        yield f"{path}/zarr.json", dump(document)
    for path, array in case.arrays.items():
        yield f"{path}/zarr.json", dump(v3_array(array))
        for number, (cell, values, present) in enumerate(chunks(array)):
            key = v2_key(array, cell) if array.key_encoding == "v2" else default_key(array, cell)
            stored = values if array.stored is None else array.stored
            yield f"{path}/{key}", encode(stored, present, v3_codecs(array), number)


def v2_files(case: Case) -> Iterator[tuple[str, bytes]]:
    attributes = {**case.groups, **{path: array.attributes for path, array in case.arrays.items()}}
    yield from ((f"{path}/.zattrs", dump(members)) for path, members in attributes.items() if members)
    yield from ((f"{path}/.zgroup", dump({"zarr_format": 2})) for path in case.groups)
    for path, array in case.arrays.items():
        yield f"{path}/.zarray", dump(v2_array(array))
        for cell, values, _ in chunks(array):
            yield f"{path}/{v2_key(array, cell)}", v2_chunk(array, values.ravel(array.order))


def v2_chunk(array: Array, values: Values) -> bytes:
    chain = [*(array.filters or []), *([array.compressor] if array.compressor else [])]
    if is_object(array.dtype):
        data, chain = np.frombuffer(vlen(values), np.uint8), chain[1:]
    else:
        dtype = numpy_type(array.dtype)
        data = np.frombuffer(stored_bytes(values, dtype), dtype)
    for settings in chain:
        data = numcodecs.get_codec(settings).encode(data)
    return data.tobytes() if isinstance(data, np.ndarray) else bytes(data)


def chunks(array: Array) -> Iterator[tuple[Cell, Values, Values]]:
    """Each stored chunk at its full size, and which of its elements were written."""
    contents = array.contents()
    written = np.zeros(array.shape, bool)
    for box, _ in array.written():
        written[box] = True
    for cell, box in cells(array.shape, array.grid):
        shape = [span.stop - span.start for span in box]
        values, present = array.blank(shape), np.zeros(shape, bool)
        inside = tuple(slice(length) for length in written[box].shape)
        view(values, inside)[...] = view(contents, box)
        present[inside] = written[box]
        if present.any():
            yield cell, values, present


def default_key(array: Array, cell: Sequence[int]) -> str:
    return (array.separator or "/").join(["c", *map(str, cell)])


def v2_key(array: Array, cell: Sequence[int]) -> str:
    return (array.separator or ".").join(map(str, cell)) or "0"
