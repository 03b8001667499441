"""Reproductions in Python, for the libraries that give NumPy arrays."""

import json
import math
import re
from typing import NamedTuple

from comment import comment
from element import Element
from reading import CannotReproduce, Reading
from store import files, pieces, store_name
from template import fill


class Library(NamedTuple):
    install: str
    imports: list[str]
    version: str
    read: list[str]
    """Statements that read from the path `store` into `values`."""


def zarr_python_3(reading: Reading, file: str) -> str:
    store = 'zarr.storage.ZipStore(store, mode="r")' if reading.is_zip else "store"
    read = [f'array = zarr.open_array({store}, path={quoted(reading.node)}, mode="r")', indexing(reading)]
    if "grid:rectilinear" in reading.case["features"]:
        read.insert(0, 'zarr.config.set({"array.rectilinear_chunks": True})')
    packages = {"codec:cast_value": " cast-value-rs"}
    install = f"pip install zarr=={reading.version}" + "".join(packages.get(it, "") for it in reading.case["features"])
    return program(reading, file, Library(install, ["import zarr"], "zarr.__version__", read))


def zarr_python_2(reading: Reading, file: str) -> str:
    imports, version = ["import zarr"], ""
    if reading.format == "draft":
        imports = [
            "import os",
            "",
            'os.environ |= {"ZARR_V3_EXPERIMENTAL_API": "1", "ZARR_V3_SHARDING": "1"}',
            *imports,
        ]
        version = ", zarr_version=3"
    read = [f'array = zarr.open_array(store, path={quoted(reading.node)}, mode="r"{version})', indexing(reading)]
    return program(reading, file, Library(f"pip install zarr=={reading.version}", imports, "zarr.__version__", read))


def tensorstore(reading: Reading, file: str) -> str:
    element = reading.element
    if element and (element.kind == "bytes" or re.fullmatch(r"struct|unknown|r\d+", element.data_type)):
        raise CannotReproduce("tensorstore gives no array of whole elements of this type")
    keys = '{"driver": "file", "path": store}'
    keys = f'{{"driver": "zip", "base": {keys}}}' if reading.is_zip else keys
    driver = "zarr" if reading.format == "v2" else "zarr3"
    read = [
        f'spec = {{"driver": "{driver}", "kvstore": {keys}, "path": {quoted(reading.node)}}}',
        "array = tensorstore.open(spec, read=True).result()",
        f"{indexing(reading)}.read().result()",
    ]
    imports = ["import tensorstore", "from importlib.metadata import version"]
    install = f"pip install tensorstore=={reading.version}"
    return program(reading, file, Library(install, imports, 'version("tensorstore")', read))


def z5py(reading: Reading, file: str) -> str:
    read = [f'array = z5py.ZarrFile(store, "r")[{quoted(reading.node)}]', indexing(reading)]
    if reading.format == "v2" and not reading.node:
        read[:1] = [
            "# z5py opens a v2 array only as a member of a group.",
            """Path(folder, ".zgroup").write_text('{"zarr_format": 2}')""",
            'array = z5py.ZarrFile(folder, "r")[Path(store).name]',
        ]
    install = f"pip install z5py=={reading.version}"
    return program(reading, file, Library(install, ["import z5py"], "z5py.__version__", read))


def cpp_zarr(reading: Reading, file: str) -> str:
    path = f"store + {quoted('/' + reading.node)}" if reading.node else "store"
    read = f"values = cppzarr.read_zarr({path})"
    if reading.selection:
        starts, stops = [axis.start for axis in reading.ranges()], [axis.stop for axis in reading.ranges()]
        read = f"values = cppzarr.read_zarr({path}, {starts}, {stops}).reshape({reading.shape})"
    imports = ["import cppzarr", "from importlib.metadata import version"]
    install = f"pip install cpp-zarr=={reading.version}"
    return program(reading, file, Library(install, imports, 'version("cpp-zarr")', [read]))


def gdal(reading: Reading, file: str) -> str:
    if reading.element and reading.element.kind == "other":
        raise CannotReproduce("GDAL gives elements of this type in another layout than the case has")
    path = 'f"/vsizip/{store}"' if reading.is_zip else "store"
    # An array at the root is named after its store.
    name = quoted(f"/{reading.node}") if reading.node else '"/" + root.GetMDArrayNames()[0]'
    box = ""
    if reading.selection:
        axes = reading.ranges()
        box = f"{[axis.start for axis in axes]}, {[len(axis) for axis in axes]}, {[axis.step for axis in axes]}"
    values = f"array.ReadAsArray({box})" + (f".reshape({reading.shape})" if box else "")
    if reading.element and reading.element.kind in ("text", "bytes"):
        # GDAL has one type for all text.
        items = f"array.Read({box})"
        if reading.element.kind == "bytes":
            items = f"[item.encode() if isinstance(item, str) else item for item in {items}]"
        values = f"np.array({items}, object).reshape({reading.shape})"
    read = [
        "gdal.UseExceptions()",
        f"root = gdal.OpenEx({path}, gdal.OF_MULTIDIM_RASTER).GetRootGroup()",
        f"array = root.OpenMDArrayFromFullname({name})",
        f"values = {values}",
    ]
    install = f"conda install --channel conda-forge gdal={reading.version} numpy"
    return program(reading, file, Library(install, ["from osgeo import gdal"], "gdal.__version__", read))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def indexing(reading: Reading) -> str:
    if not reading.selection:
        return "values = array[...]"
    if points := reading.selection.get("points"):
        return f"values = array.vindex[{', '.join(str(list(axis)) for axis in zip(*points, strict=True))}]"
    axes = reading.selection["axes"]
    indices = ["{start}:{stop}:{step}".format(**axis) if isinstance(axis, dict) else str(axis) for axis in axes]
    return f"values = array{'.oindex' * any(isinstance(axis, list) for axis in axes)}[{', '.join(indices)}]"


def literal(content: str | bytes) -> str:
    if isinstance(content, str):
        return f"r'''{content}'''"
    lines = [f'"{piece.hex()}"' for piece in pieces(content, 44)]
    if len(content) <= 24:
        return f"bytes.fromhex({lines[0]})"
    return "bytes.fromhex(\n" + "".join(f"    {line}\n" for line in lines) + ")"


def number(value: float) -> str:
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def comparison(element: Element, index: tuple[int, ...]) -> dict[str, str]:
    name, value = element.data_type, element.value
    actual = f"values[{', '.join(map(str, index))}]" if index else "np.asarray(values)[()]"
    shown, same, helper = "{%s!s}", "actual == expected", ""
    match element.kind:
        case "float" | "complex" if element.needs_bits:
            unsigned = f"np.uint{8 * len(element.data) // len(element.bits)}"
            expected = f"{unsigned}([{', '.join(element.bits)}]).view(np.{name})[0]  # {value}"
            helper = f'\ndef bits(number):\n    return " ".join(map(hex, np.{name}([number]).view({unsigned})))\n\n\n'
            shown, same = "{%s!s} ({bits(%s)})", "bits(actual) == bits(expected)"
        case "float":
            expected = f"np.{name}({number(value)})"
        case "complex":
            expected = f"np.{name}(complex({', '.join(map(number, value))}))"
        case "integer" if element.is_time:
            expected, actual = repr(value), f"{actual}.astype(np.int64).item()"
        case "integer" | "bool":
            expected, actual = repr(value), f"{actual}.item()"
        case "text" | "bytes":
            expected, actual, shown = repr(value), f"np.asarray(values, object)[{index}]", "{%s!r}"
        case "other":
            expected = f'np.frombuffer(bytes.fromhex("{value.hex()}"), values.dtype.newbyteorder("<"))[0]'
            actual = f"values.astype(expected.dtype)[{index}]"
            # A type of under eight bits may have anything in the others.
            same = "actual == expected or actual.tobytes() == expected.tobytes()"
    return {
        "subject": f"element {list(index)}",
        "compare": f"{helper}expected = {expected}\nactual = {actual}",
        "expected": shown.replace("%s", "expected"),
        "actual": shown.replace("%s", "actual"),
        "same": same,
    }


def shape_comparison(shape: tuple[int, ...]) -> dict[str, str]:
    return {
        "subject": "shape",
        "compare": f"expected = {shape}\nactual = np.shape(values)",
        "expected": "{expected}",
        "actual": "{actual}",
        "same": "actual == expected",
    }


def program(reading: Reading, file: str, library: Library) -> str:
    element = reading.element
    check = comparison(element, tuple(reading.index)) if element else shape_comparison(tuple(reading.shape))
    uses_numpy = "np." in check["compare"] + "".join(library.read)
    return fill(
        "python.txt",
        comment=comment(reading, "#", [library.install, f"python {file}"]),
        imports="\n".join(["import numpy as np"] * uses_numpy + library.imports),
        files="\n".join(f"{quoted(name)}: {literal(content)}," for name, content in files(reading).items()),
        store=store_name(reading),
        read="\n".join(library.read),
        library=reading.library,
        version=library.version,
        **check,
    )
