"""Hold `zarrkit cat` to NumPy, and `zarrkit digest` to its manual: tool.py ZARRKIT"""

import csv
import io
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import zarr

ROOT = Path(__file__).parents[2]
RANDOM = np.random.default_rng(1)
RECORD = np.dtype([("id", "<u2"), ("it's é", [("xy", "<f4", (2, 3)), ("at", "<M8[s]")])])
RECORD_NAME = "struct{2:id=uint16[],7:it's é=struct{2:xy=float32[2,3],2:at=numpy.datetime64[s][]}[]}"
NUMBERS = ["int8", "int64", "uint64", "float16", "float32", "float64", "complex64", "complex128"]

folder = tempfile.TemporaryDirectory()
manual: dict[str, Any] = {}
exec((ROOT / "docs/tool.md").read_text("utf-8").split("```python")[1].split("```")[0], manual)


def zarrkit(*arguments: str | Path) -> bytes:
    return subprocess.run([sys.argv[1], *arguments], stdout=subprocess.PIPE, check=True).stdout


def load(store: Path, selection: str = "") -> Any:
    return np.load(io.BytesIO(zarrkit("cat", store, "--format=npy", f"--select={selection}")))


def digest(store: Path) -> str:
    return zarrkit("digest", store).split()[0].decode()


def stored(values: np.ndarray, zarr_format: int = 2) -> Path:
    store = Path(tempfile.mkdtemp(dir=folder.name))
    zarr.create_array(store, data=values, chunks=(3,) * values.ndim, zarr_format=zarr_format)
    return store


def noise(dtype: Any) -> np.ndarray:
    return np.frombuffer(RANDOM.bytes(140 * np.dtype(dtype).itemsize), dtype).reshape(4, 5, 7)


def check_bytes(values: np.ndarray, type_name: str, store: Path) -> None:
    loaded = load(store)
    assert (loaded.dtype, loaded.shape) == (values.dtype, values.shape), type_name
    assert loaded.tobytes() == values.tobytes(), type_name
    assert digest(store) == manual["array_digest"](type_name, values.shape, values.tobytes())


def numbers_read_back() -> None:
    for name in NUMBERS:
        values = noise(name)
        check_bytes(values, name, stored(values.byteswap().view(values.dtype.newbyteorder())))
        store = stored(values, zarr_format=3)
        check_bytes(values, name, store)
        table = io.BytesIO(zarrkit("cat", store, "--format=csv"))
        np.testing.assert_array_equal(np.loadtxt(table, name, delimiter=","), values.reshape(-1, 7))
        if values.dtype.kind != "c":
            lists = json.loads(zarrkit("cat", store, "--format=json"))
            np.testing.assert_array_equal(np.array(lists, object).astype(name), values)


def other_types_read_back() -> None:
    times = RANDOM.integers(-(10**12), 10**12, (4, 5)).astype("M8[ms]")
    for values, name in [
        (times, "numpy.datetime64[ms]"),
        (noise("m8[10s]"), "numpy.timedelta64[10s]"),
        (np.array([[True, False]]), "bool"),
        (np.array(["", "naïve", "𝄞"]), "fixed_length_utf32[5]"),
        (np.array([b"a\xff", b""]), "null_terminated_bytes[2]"),
        (noise("V3"), "r24"),
        (np.array(1.5), "float64"),
        (np.zeros((0, 4), "u1"), "uint8"),
    ]:
        check_bytes(values, name, stored(values))
    shown = json.loads(zarrkit("cat", stored(times), "--format=json"))
    assert shown == np.datetime_as_string(times).tolist()


def records_read_back() -> None:
    values, store = noise(RECORD), Path(tempfile.mkdtemp(dir=folder.name))
    # zarr-python 3 writes no sub-array fields, and a single raw chunk needs no writer.
    metadata = {"zarr_format": 2, "shape": values.shape, "chunks": values.shape, "order": "C"}
    nulls = dict.fromkeys(["compressor", "filters", "fill_value"])
    (store / ".zarray").write_text(json.dumps({**metadata, **nulls, "dtype": RECORD.descr}))
    (store / "0.0.0").write_bytes(values.tobytes())
    check_bytes(values, RECORD_NAME, store)


def strings_are_padded() -> None:
    strings = [["", 'a,"b"\n'], ["naïve 𝄞", "tab\t"]]
    store = stored(np.array(strings, np.dtypes.StringDType()), zarr_format=3)
    assert load(store).tolist() == strings
    table = zarrkit("cat", store, "--format=csv").decode()
    assert list(csv.reader(io.StringIO(table))) == strings
    stand_ins = b"".join(manual["stand_in"](text.encode()) for row in strings for text in row)
    assert digest(store) == manual["array_digest"]("string", (2, 2), stand_ins)


def narrow_types_are_widened() -> None:
    for name, wide in [("bfloat16", "f4"), ("float8_e5m2", "f4"), ("int4", "i1")]:
        case = ROOT / f"conformance/stores/v3/types/tensorstore-{name}"
        expected = json.loads((case / "case.json").read_text("utf-8"))["arrays"][""]
        values = np.frombuffer(bytes.fromhex(expected["hex"]), getattr(ml_dtypes, name))
        widened = values.astype(wide).reshape(expected["shape"])
        np.testing.assert_array_equal(load(case / "store"), widened, strict=True)


def selections_are_numpys() -> None:
    values = noise("u2")
    store = stored(values)
    ends = ["", "-9", "-5", "-4", "-1", "0", "2", "4", "5", "9"]
    for _ in range(60):
        steps = RANDOM.choice(["", "2", "-1", "-3"], 2)
        first, last = (":".join([*RANDOM.choice(ends, 2), step]) for step in steps)
        for subscript in [f"[{first}]", f"[-2, ..., {last}]"]:
            expected = eval(f"values{subscript}", {"values": values})
            np.testing.assert_array_equal(load(store, subscript), expected, subscript, strict=True)


warnings.simplefilter("ignore")
for check in [
    numbers_read_back,
    other_types_read_back,
    records_read_back,
    strings_are_padded,
    narrow_types_are_widened,
    selections_are_numpys,
]:
    check()
    print(f"ok: {check.__name__}")
