"""Reproductions in C, for netCDF-C."""

import json
import math
from pathlib import PurePosixPath

from comment import comment
from element import Element
from reading import CannotReproduce, Reading
from store import escaped, files, store_name
from template import fill

# The type in C, its name in `nc_get_vars_*`, and its conversion in `printf`.
SIGNED = ("long long", "longlong", "%lld")
UNSIGNED = ("unsigned long long", "ulonglong", "%llu")
FLOATS = {4: ("float", "float", "%.9g"), 8: ("double", "double", "%.17g")}


def netcdf(reading: Reading, file: str) -> str:
    if reading.is_zip:
        raise CannotReproduce("netCDF-C was measured on folders only")
    # netCDF opens only groups, so an array at the root is a variable of the folder above it.
    path = PurePosixPath("/", reading.node or store_name(reading))
    # A group's metadata lists its arrays, and netCDF-C opens them all.
    stored = files(reading, all_metadata=True)
    commands = [f"cc {file} $(nc-config --cflags --libs) && ./a.out"]
    return fill(
        "c.txt",
        comment=comment(reading, "//", commands),
        files="\n".join(f"PUT({quoted(name)}, {literal(content)});" for name, content in stored.items()),
        store=f"/{store_name(reading)}" if reading.node else "",
        group=quoted(str(path.parent)),
        variable=quoted(path.name),
        **(comparison(reading, reading.element) if reading.element else shape_comparison(reading)),
    )


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def literal(content: str | bytes) -> str:
    if isinstance(content, str):
        return f"JSON({content})"
    return "".join(f'\n    "{line}"' for line in escaped(content))


def get(reading: Reading, suffix: str) -> str:
    if not reading.selection:
        return f"check(nc_get_var_{suffix}(group, variable, values));"
    axes = reading.ranges()
    start, count = (", ".join(map(str, it)) for it in ([axis.start for axis in axes], map(len, axes)))
    return f"check(nc_get_vara_{suffix}(group, variable, (size_t[]){{{start}}}, (size_t[]){{{count}}}, values));"


def comparison(reading: Reading, element: Element) -> dict[str, str]:
    value, size, differ = element.value, len(element.data), "actual != expected"
    match element.kind:
        case "integer" | "bool" if value < 0 or element.data_type.startswith("int"):
            name, suffix, conversion = SIGNED
            expected = f"{value + 1}LL - 1" if value == -(2**63) else f"{value:d}LL"
        case "integer" | "bool":
            (name, suffix, conversion), expected = UNSIGNED, f"{value:d}ULL"
        case "float" if size in FLOATS:
            name, suffix, conversion = FLOATS[size]
            expected = f"{value!r}{'f' * (size == 4)}".replace("inff", "inf").replace("inf", "INFINITY")
            if math.isnan(value):
                expected = f"(union {{ uint{8 * size}_t bits; {name} value; }}){{{element.bits[0]}}}.value"
            if element.needs_bits:
                differ = "memcmp(&actual, &expected, sizeof actual) != 0"
        case "bytes" if element.data_type == "null_terminated_bytes" and size == 1:
            name, suffix, conversion, expected = "char", "text", "%d", f"'{escaped(element.data)[0]}'"
        case "bytes" | "text":
            return text_comparison(reading, value.encode() if isinstance(value, str) else value)
        case _:
            raise CannotReproduce(f"netCDF has no type for {element.data_type}")
    compare = [
        f"{name} expected = {expected};",
        f"{name} actual = values[{reading.position}];",
        f'printf("element {reading.index}: expected {conversion}, got {conversion}\\n", expected, actual);',
    ]
    read = f"static {name} values[{math.prod(reading.shape)}];\n{get(reading, suffix)}"
    return {"read": read, "compare": "\n".join(compare), "differ": differ}


def text_comparison(reading: Reading, text: bytes) -> dict[str, str]:
    read = f"static char *values[{math.prod(reading.shape)}];\n{get(reading, 'string')}"
    expected = "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:03o}" for byte in text)
    shown = expected.replace("\\", "\\\\")
    compare = [
        f'const char expected[] = "{expected}", *actual = values[{reading.position}];',
        f'printf("element {reading.index}: expected \\"{shown}\\", got \\"%s\\"\\n", actual);',
    ]
    differ = "strlen(actual) + 1 != sizeof expected || strcmp(actual, expected) != 0"
    return {"read": read, "compare": "\n".join(compare), "differ": differ}


def shape_comparison(reading: Reading) -> dict[str, str]:
    read = fill("c-shape.txt").rstrip()
    compare = f'const char *expected = "{reading.shape}";\nprintf("shape: expected %s, got %s\\n", expected, actual);'
    return {"read": read, "compare": compare, "differ": "strcmp(actual, expected) != 0"}
