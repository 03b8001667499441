"""What the Python adapters share: the loop over JSON lines, and NumPy arrays as answers."""

import json
import re
import resource
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from goldens.elements import Json, canonical

# Some stores claim sizes that a reader would try to allocate. That should fail it, not the machine.
MEMORY_LIMIT = 8 << 30


class UnsupportedError(Exception):
    """The implementation lacks a feature, as opposed to finding fault with the store."""


def serve(name: str, version: str, **operations: Callable[[Json], Json]) -> None:
    """Answers requests until standard input closes. `operations` are `read`, and any of `describe` and `write`."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    warnings.simplefilter("ignore")
    hello = {"name": name, "version": version, "supports": ["selections", *sorted(operations.keys() - {"read"})]}
    operations["hello"] = lambda _: hello
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            reply = {"status": "ok", **operations[request["op"]](request)}
        except (UnsupportedError, NotImplementedError) as error:
            reply = {"status": "unsupported", "message": message(error)}
        except Exception as error:
            reply = {"status": "rejected", "message": message(error)}
        print(json.dumps(reply), flush=True)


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
