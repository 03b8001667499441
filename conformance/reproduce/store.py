"""The files of a store that a reproduction writes."""

import json
import re
from pathlib import PurePosixPath

from reading import Reading

METADATA = {".zarray", ".zattrs", ".zgroup", ".zmetadata", "zarr.json"}
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{},:]|[^\s"\[\]{},:]+')
WIDTH = 96


def store_name(reading: Reading) -> str:
    return "example.zip" if reading.is_zip else "example.zarr"


def files(reading: Reading, *, all_metadata: bool = False) -> dict[str, str | bytes]:
    """The array's files and its ancestors' metadata, by their paths from above the store. Metadata is text."""
    if reading.is_zip:
        return {store_name(reading): reading.store.read_bytes()}
    node = PurePosixPath(reading.node)
    keys = [PurePosixPath(p.relative_to(reading.store).as_posix()) for p in reading.store.rglob("*") if p.is_file()]
    chosen: dict[str, str | bytes] = {}
    for key in sorted(keys, key=lambda key: (not is_metadata(key), len(key.parts), key)):
        is_context = is_metadata(key) and (all_metadata or key.parent in node.parents)
        # The draft keeps metadata and chunks in trees of their own.
        if is_context or key.is_relative_to(node) or reading.format == "draft":
            data = (reading.store / key).read_bytes()
            chosen[f"{store_name(reading)}/{key}"] = readable(data) if is_metadata(key) else data
    return chosen


def is_in_missing_chunk(reading: Reading) -> bool:
    folder = reading.store / reading.node
    try:
        metadata = json.loads((folder / (".zarray" if reading.format == "v2" else "zarr.json")).read_bytes())
        lengths = metadata.get("chunks") or metadata["chunk_grid"]["configuration"]["chunk_shape"]
        chunk = [str(at // length) for at, length in zip(reading.array_index, lengths, strict=True)]
    except (OSError, ValueError, KeyError):  # A zip file, the draft, an uneven grid, or no element.
        return False
    keys = (str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    return bool(chunk) and chunk not in [re.findall(r"\d+", key) for key in keys]


def is_metadata(key: PurePosixPath) -> bool:
    return key.name in METADATA or key.name.endswith((".array.json", ".group.json"))


def readable(data: bytes) -> str | bytes:
    """A document in few lines. Only white space changes, since a fault may lie in how a number is spelt."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data
    # A carriage return or a byte-order mark may be the point, and the others would end a raw literal.
    if re.search("[\r\ufeff`]|'''|\"#|[$][{]", text) or not text.strip():
        return data
    return "\n".join(lines(TOKEN.findall(text)))


def lines(tokens: list[str], indent: str = "") -> list[str]:
    """One line if that is short, and otherwise some for each member of the outermost object or list."""
    opening = next((at for at, token in enumerate(tokens) if token in "[{"), None)
    if len(whole := line(tokens, indent)) <= WIDTH or opening is None:
        return [whole]
    result, start, depth = [line(tokens[: opening + 1], indent)], opening + 1, 0
    for at, token in enumerate(tokens[opening:], opening):
        depth += (token in "[{") - (token in "]}")
        if depth == 0:
            return [*result, *lines(tokens[start:at], indent + "  "), line(tokens[at:], indent)]
        if depth == 1 and token == ",":
            result += lines(tokens[start : at + 1], indent + "  ")
            start = at + 1
    return [whole]


def line(tokens: list[str], indent: str) -> str:
    return indent + "".join(token + " " * (token in ",:") for token in tokens).rstrip()


def pieces(data: bytes, length: int) -> list[bytes]:
    """At least one, each for a line of source."""
    return [data[start : start + length] for start in range(0, len(data) or 1, length)]


def escaped(data: bytes) -> list[str]:
    """Lines for a string of bytes in C or Rust."""
    return ["".join(f"\\x{byte:02x}" for byte in piece) for piece in pieces(data, 22)]
