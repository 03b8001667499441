"""Reproductions in Rust, for zarrs."""

import math

from comment import comment
from element import Element
from reading import Reading
from store import escaped, files, store_name
from template import fill

# The codecs that zarrs builds only if it is asked to.
FEATURES = {"adler32", "bitround", "bz2", "fletcher32", "pcodec", "zfp", "zlib"}


def zarrs(reading: Reading, file: str) -> str:
    codecs = {tag.removeprefix("codec:").removeprefix("numcodecs.") for tag in reading.case["features"]}
    features = sorted(FEATURES & {"zfp" if name == "zfpy" else name for name in codecs})
    add = f"cargo add zarrs@={reading.version}" + (f" --features {','.join(features)}" if features else "")
    commands = ["cargo new example && cd example", add]
    store = f'let store = FilesystemStore::new(folder.join("{store_name(reading)}"))?;'
    if reading.is_zip:
        commands.append("cargo add zarrs_zip rc-zip --features rc-zip/deflate")
        key = f'zarrs::storage::StoreKey::new("{store_name(reading)}")?'
        store = f"let store = zarrs_zip::ZipStorageAdapter::new(Arc::new(FilesystemStore::new(&folder)?), {key})?;"
    # Without overflow checks, as it was measured.
    commands.append(f"cp ../{file} src/main.rs && cargo run --release")
    ranges = ", ".join(f"{axis.start}..{axis.stop}" for axis in reading.ranges())
    return fill(
        "rust.txt",
        comment=comment(reading, "//", commands),
        files="\n".join(f"({quoted(name)}, {literal(content)})," for name, content in files(reading).items()),
        store=store,
        node=quoted(f"/{reading.node}"),
        subset=f"zarrs::array::ArraySubset::new_with_ranges(&[{ranges}])"
        if reading.selection
        else "array.subset_all()",
        **comparison(reading),
    )


def quoted(text: str) -> str:
    plain = (c if c.isprintable() and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in text)
    return f'"{"".join(plain)}"'


def literal(content: str | bytes) -> str:
    if isinstance(content, str):
        return f'r#"{content}"#.as_bytes()'
    return 'b"\\\n    ' + "\\\n    ".join(escaped(content)) + '"'


def number(value: float, data: bytes) -> str:
    name = f"f{8 * len(data)}"
    if math.isnan(value):
        return f"{name}::from_bits(0x{data[::-1].hex()})"
    return f"{value!r}_{name}" if math.isfinite(value) else f"{name}::{'NEG_' * (value < 0)}INFINITY"


def retrieve(element_type: str) -> str:
    return f"let values: Vec<{element_type}> = array.retrieve_array_subset(&subset)?;"


def comparison(reading: Reading) -> dict[str, str]:
    parts = {"expected": "{expected:?}", "actual": "{actual:?}", "arguments": "", "same": "actual == expected"}
    if (element := reading.element) is None:
        compare = f"let expected: &[u64] = &{reading.shape};\nlet actual = subset.shape();"
        return parts | {"subject": "shape", "read": "", "compare": compare}
    read, expected, actual = typed(element, reading.position)
    if element.needs_bits and (element.kind == "complex" or len(element.data) > 2):
        bits = ".map(|part| part.to_bits())" if element.kind == "complex" else ".to_bits()"
        parts = {
            "expected": "{expected:?} (bits {:x?})",
            "actual": "{actual:?} (bits {:x?})",
            "arguments": f", expected{bits}, actual{bits}",
            "same": f"actual{bits} == expected{bits}",
        }
    compare = f"let expected = {expected};\nlet actual = {actual};"
    return parts | {"subject": f"element {reading.index}", "read": read, "compare": compare}


def typed(element: Element, position: int) -> tuple[str, str, str]:
    """The statement that reads, and the expressions for the expected and the actual element."""
    data, size, value, actual = element.data, len(element.data), element.value, f"values[{position}]"
    as_bytes = "let bytes = array.retrieve_array_subset::<zarrs::array::ArrayBytes>(&subset)?.into_fixed()?;"
    match element.kind:
        case "bool":
            return retrieve("bool"), str(value).lower(), actual
        case "integer" if element.is_time:
            return as_bytes, str(value), f"i64::from_ne_bytes(bytes.as_chunks().0[{position}])"
        case "integer":
            return retrieve(f"{element.data_type[0]}{8 * size}"), str(value), actual
        case "float" if size > 2:
            return retrieve(f"f{8 * size}"), number(value, data), actual
        case "complex":
            expected = f"[{number(value[0], data[: size // 2])}, {number(value[1], data[size // 2 :])}]"
            part = f"f{4 * size}::from_ne_bytes(bytes.as_chunks().0[2 * {position} + part])"
            return as_bytes, expected, f"[0, 1].map(|part| {part})"
        case "text" if element.data_type == "string":
            return retrieve("String"), quoted(value), f"&{actual}"
        case "bytes" if element.data_type == "bytes":
            return retrieve("Vec<u8>"), f"vec!{list(data)}", f"{actual}.clone()"
    return as_bytes, str(list(data)), f"&bytes[{position} * {size}..][..{size}]"
