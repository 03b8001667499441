"""Reproductions in JavaScript, for Node."""

import json
import math

from comment import comment
from element import Element
from reading import CannotReproduce, Reading
from store import files, pieces, store_name
from template import fill


def zarrita(reading: Reading, file: str) -> str:
    imports = [f'import {name} from "node:{name}";' for name in ("fs", "os", "path")]
    place = f'path.join(folder, "{store_name(reading)}")'
    if reading.is_zip:
        imports.append('import ZipFileStore from "@zarrita/storage/zip";')
        store = f"ZipFileStore.fromBlob(new Blob([fs.readFileSync({place})]))"
    else:
        imports.append('import FileSystemStore from "@zarrita/storage/fs";')
        store = f"new FileSystemStore({place})"
    # For a scalar, `get` gives a value and not a chunk.
    get = f"zarr.get(array, {selection(reading)})" if reading.shape else "array.getChunk([])"
    read = fill("zarrita.txt", store=store, format=reading.format, node=json.dumps(reading.node), get=get)
    at = " + ".join(f"{index} * stride[{axis}]" for axis, index in enumerate(reading.index)) or "0"
    return program(reading, file, "zarrita", imports, read, at)


def zarr_js(reading: Reading, file: str) -> str:
    if reading.is_zip:
        raise CannotReproduce("zarr.js has no store for zip files")
    read = fill("zarr-js.txt", store=store_name(reading), node=json.dumps(reading.node), selection=selection(reading))
    return program(reading, file, "zarr", [], read, str(reading.position))


def selection(reading: Reading) -> str:
    if not reading.selection:
        return "null"
    pairs = zip(reading.selection["axes"], reading.ranges(), strict=True)
    axes = [str(a) if isinstance(a, int) else f"zarr.slice({r.start}, {r.stop}, {r.step})" for a, r in pairs]
    return f"[{', '.join(axes)}]"


def literal(content: str | bytes) -> str:
    if isinstance(content, str):
        return f"String.raw`{content}`"
    return "Buffer.from(\n  " + " +\n  ".join(f'"{piece.hex()}"' for piece in pieces(content, 44)) + ', "hex")'


def comparison(element: Element, at: str) -> str:
    value, size, actual = element.value, len(element.data), "[...data][at]"
    start = f"data.buffer, data.byteOffset + at * {size}"
    match element.kind:
        case "float" if math.isnan(value):
            # JavaScript has one NaN, so only the bits show a payload.
            bits = f"new {'Big' * (size == 8)}Uint{8 * size}Array({start})[0].toString(16)"
            expected, actual = f'"NaN ({element.bits[0]})"', f"`${{data[at]}} (0x${{{bits}}})`"
        case "float":
            expected = {2: "new Float16Array([%s])[0]", 4: "Math.fround(%s)", 8: "%s"}[size] % json.dumps(value)
        case "integer":
            expected = f"{value}{'n' * (size == 8)}"
        case "bool":
            expected, actual = json.dumps(value), f"Boolean({actual})"
        case "text" if element.data_type == "string":
            expected = json.dumps(value, ensure_ascii=False)
        case "text":
            # Wrong ones may not make a string.
            points = ",".join(str(ord(character)) for character in value.ljust(size // 4, "\0"))
            expected = f'"code points {points}"'
            actual = f"`code points ${{new Uint32Array({start}, {size // 4})}}`"
        case "bytes" if element.data_type == "null_terminated_bytes" and value.isascii():
            expected = json.dumps(value.decode())
        case "bytes" if element.data_type == "bytes":
            expected, actual = f'"{value.hex()}"', 'Buffer.from(data[at]).toString("hex")'
        case _:
            expected, actual = f'"{element.data.hex()}"', f'Buffer.from({start}, {size}).toString("hex")'
    return f"const at = {at};\nconst expected = {expected};\nconst actual = {actual};"


def program(reading: Reading, file: str, package: str, imports: list[str], read: str, at: str) -> str:
    if reading.element:
        subject, compare = f"element {reading.index}", comparison(reading.element, at)
    else:
        subject = "shape"
        compare = f'const expected = "{reading.shape}";\nconst actual = `[${{shape.join(", ")}}]`;'
    node = "  # A Node that has Float16Array" if "type:float16" in reading.case["features"] else ""
    return fill(
        "javascript.txt",
        comment=comment(reading, "//", [f"npm install {package}@{reading.version}", f"node {file}{node}"]),
        imports="\n".join([*imports, f'import * as zarr from "{package}";']),
        files="\n".join(f"{json.dumps(name)}: {literal(content)}," for name, content in files(reading).items()),
        read=read.rstrip(),
        compare=compare,
        subject=subject,
    )
