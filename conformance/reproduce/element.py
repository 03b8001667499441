"""One element of a case's array: its canonical bytes, and the value that they stand for."""

import json
import math
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Kind = Literal["bool", "integer", "float", "complex", "text", "bytes", "other"]
FLOATS = {2: "e", 4: "f", 8: "d"}
NUMPY_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
NUMPY_NAMES = {
    "b": "bool",
    "M": "numpy.datetime64",
    "m": "numpy.timedelta64",
    "S": "null_terminated_bytes",
    "U": "fixed_length_utf32",
}


@dataclass(frozen=True)
class Element:
    data_type: str
    """The name in v3, where a time is `int64` and any object is `string` or `bytes`."""
    data: bytes
    is_time: bool

    @property
    def kind(self) -> Kind:
        patterns: dict[Kind, str] = {
            "bool": "bool",
            "integer": "u?int(8|16|32|64)",
            "float": "float(16|32|64)",
            "complex": "complex(64|128)",
            "text": "string|fixed_length_utf32",
            "bytes": "bytes|null_terminated_bytes",
        }
        return next((kind for kind, names in patterns.items() if re.fullmatch(names, self.data_type)), "other")

    @property
    def value(self) -> Any:
        """A complex number is its two parts, and what has no other value is its bytes."""
        match self.kind, self.data_type:
            case "bool", _:
                return any(self.data)
            case "integer", name:
                return int.from_bytes(self.data, "little", signed=name.startswith("int"))
            case "float", _:
                return shortest(self.data)
            case "complex", _:
                half = len(self.data) // 2
                return shortest(self.data[:half]), shortest(self.data[half:])
            case _, "string":
                return self.data.decode()
            case _, "fixed_length_utf32":
                return self.data.decode("utf-32-le").rstrip("\0")
            case _, "null_terminated_bytes":
                return self.data.rstrip(b"\0")
        return self.data

    @property
    def bits(self) -> list[str]:
        """Those of a float, or of each part of a complex number, in hexadecimal."""
        size = len(self.data) // (2 if self.kind == "complex" else 1)
        return [f"0x{self.data[start : start + size][::-1].hex()}" for start in range(0, len(self.data), size)]

    @property
    def needs_bits(self) -> bool:
        """Whether `==` would overlook a sign or a payload, or never hold."""
        parts = {"float": [self.value], "complex": self.value}.get(self.kind, [])
        return any(math.isnan(part) or part == 0 for part in parts)


def shortest(data: bytes) -> float:
    """The number with the fewest digits that rounds to this float."""
    code = "<" + FLOATS[len(data)]
    exact: float = struct.unpack(code, data)[0]
    for digits in range(1, 18):
        candidate = float(f"{exact:.{digits}g}")
        try:
            if struct.pack(code, candidate) == data:
                return candidate
        except OverflowError:
            continue
    return exact


def element_at(array: dict[str, Any], folder: Path, position: int) -> Element:
    """`array` is from `case.json`, `folder` has its metadata, and `position` counts in C order."""
    data, size = bytes.fromhex(array["hex"]), array["element_size"]
    start = position * (size or 0)
    if size is None:
        size = 0
        for _ in range(position + 1):
            start += size + 4
            size = int.from_bytes(data[start - 4 : start], "little")
    data_type = array.get("data_type") or stored_type(folder)
    name = data_type["name"] if isinstance(data_type, dict) else data_type
    is_time = name.startswith("numpy.")
    return Element("int64" if is_time else name, data[start : start + size], is_time)


def stored_type(folder: Path) -> Any:
    """The type by the metadata, for the cases that do not give it."""
    if not (folder / ".zarray").is_file():
        document = folder / "zarr.json"
        return json.loads(document.read_bytes())["data_type"] if document.is_file() else "unknown"
    metadata = json.loads((folder / ".zarray").read_bytes())
    spelling = metadata["dtype"]
    if spelling == "|O":
        return "bytes" if metadata["filters"][0]["id"] in ("vlen-array", "vlen-bytes") else "string"
    if not (found := re.match(r"[<>|](\w)(\d+)", str(spelling))):
        return "unknown"
    kind = found[1]
    return f"{NUMPY_KINDS[kind]}{8 * int(found[2])}" if kind in NUMPY_KINDS else NUMPY_NAMES.get(kind, "unknown")
