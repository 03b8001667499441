"""Changes to a written store, which make a deviating or a faulty one out of a sound one."""

import json
from collections.abc import Callable

from .elements import Json
from .model import Edit, Files

DOCUMENTS = ("zarr.json", ".zarray", ".zgroup", ".zattrs")


def dump(document: Json) -> bytes:
    return json.dumps(document, ensure_ascii=False, indent=1).encode()


def put(key: str, data: bytes) -> Edit:
    return lambda files: files.update({key: data})


def remove(key: str) -> Edit:
    def edit(files: Files) -> None:
        del files[key]

    return edit


def rewrite(change: Callable[[bytes], bytes], key: str | None = None) -> Edit:
    """Changes the bytes under a key: by default, the root node's document."""

    def edit(files: Files) -> None:
        target = key or next(name for name in DOCUMENTS if name in files)
        files[target] = change(files[target])

    return edit


def each_chunk(change: Callable[[bytes], bytes]) -> Edit:
    return lambda files: files.update({k: change(data) for k, data in files.items() if not k.endswith(DOCUMENTS)})


def each_document(change: Callable[[bytes], bytes]) -> Edit:
    return lambda files: files.update({k: change(data) for k, data in files.items() if k.endswith(DOCUMENTS)})


def text(old: str, new: str, key: str | None = None) -> Edit:
    return rewrite(lambda data: data.replace(old.encode(), new.encode(), 1), key)


def members(key: str | None = None, /, **values: Json) -> Edit:
    return rewrite(lambda data: dump(json.loads(data) | values), key)


def without(name: str, key: str | None = None) -> Edit:
    return rewrite(lambda data: dump({k: value for k, value in json.loads(data).items() if k != name}), key)


def spelled(name: str, source: str) -> Edit:
    """Gives a member this exact JSON text."""
    return rewrite(lambda data: dump(json.loads(data) | {name: "?"}).replace(b'"?"', source.encode()))


def fill(source: str) -> Edit:
    return spelled("fill_value", source)


def codecs(*chain: Json) -> Edit:
    return members(codecs=chain)


def overwrite(offset: int, new: bytes) -> Callable[[bytes], bytes]:
    """A negative offset counts from the end."""
    return lambda data: data[:offset] + new + data[offset:][len(new) :]


def flip(offset: int) -> Callable[[bytes], bytes]:
    return lambda data: overwrite(offset, bytes([data[offset] ^ 4]))(data)


def halve(data: bytes) -> bytes:
    return data[: len(data) // 2]
