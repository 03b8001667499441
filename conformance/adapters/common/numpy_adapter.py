"""What the Python adapters share: the loop over JSON lines, and NumPy arrays as answers."""

import json
import os
import re
import resource
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from goldens.elements import Json, canonical

# Some stores claim sizes that a reader would try to allocate. That should fail it, not the machine.
MEMORY_LIMIT = 8 << 30


class UnsupportedError(Exception):
    """The implementation lacks a feature, as opposed to finding fault with the store."""


def serve(name: str, version: str, **operations: Callable[[Json], Json]) -> None:
    """Answers requests until standard input closes. `operations` are `read`, and any of `describe` and `create`."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    warnings.simplefilter("ignore")
    hello = {"name": name, "version": version, "supports": ["selections", *sorted(operations.keys() - {"read"})]}
    operations["hello"] = lambda _: hello
    # Libraries in C print to standard output too.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            reply = {"status": "ok", **operations[request["op"]](request)}
        except (UnsupportedError, NotImplementedError) as error:
            reply = {"status": "unsupported", "message": message(error)}
        except Exception as error:
            reply = {"status": "rejected", "message": message(error)}
        print(json.dumps(reply), file=replies, flush=True)


def message(error: Exception) -> str:
    """The error without tensorstore's trailing context, or addresses that differ on every run."""
    text = re.sub(r" \[(tensorstore_spec|source locations).*| at 0x[0-9a-f]+", "", str(error), flags=re.DOTALL)
    return f"{type(error).__name__}: {text}".encode(errors="replace").decode()


def select(array: Any, selection: Json) -> Any:
    """Indexes anything that has `oindex` and `vindex`."""
    if selection is None:
        return array[...]
    if "points" in selection:
        return array.vindex[tuple(np.transpose(selection["points"]))]
    axes = [slice(a["start"], a["stop"], a["step"]) if isinstance(a, dict) else a for a in selection["axes"]]
    return array.oindex[tuple(axes)]


def box(selection: Json, shape: Sequence[int]) -> tuple[list[int], list[int], list[int]]:
    """For a library that reads only boxes: the start, the stop, and the shape without the axes that an index drops."""
    if selection is None:
        return [0] * len(shape), list(shape), list(shape)
    axes = selection.get("axes")
    if axes is None or not all(isinstance(a, int) or (isinstance(a, dict) and a["step"] == 1) for a in axes):
        raise UnsupportedError("points, steps and lists of indices")
    ends = [(a, a + 1) if isinstance(a, int) else (a["start"], a["stop"]) for a in axes]
    if any(start >= stop for start, stop in ends):
        raise UnsupportedError("empty selections")
    kept = [a["stop"] - a["start"] for a in axes if isinstance(a, dict)]
    return [start for start, _ in ends], [stop for _, stop in ends], kept


def require(request: Json, *formats: str, zip_files: bool = True) -> None:
    """Passes if the library claims to know this kind of store."""
    if request["format"] not in formats:
        raise UnsupportedError("the 2022 draft of v3" if request["format"] == "draft" else request["format"])
    if request["store"].endswith(".zip") and not zip_files:
        raise UnsupportedError("zip files")


def values(result: Any, dtype: Any) -> Json:
    """The answer to `read`. The type is needed because a single element may come as a plain Python value."""
    if dtype.kind in "OT" and not isinstance(result, np.ndarray):
        array = np.empty((), object)
        array[()] = result
    elif dtype.kind in "OT":
        array = result.astype(object)
    else:
        array = np.asarray(result, dtype if dtype.isbuiltin else dtype.newbyteorder("="))
    return {"shape": array.shape, "hex": canonical(array).hex()}


def if_json(value: Any) -> Json:
    """The value, or None if it holds what JSON cannot: a NaN, an infinity or a lone surrogate."""
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        return None
    return value
