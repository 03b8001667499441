"""Writes the fixtures of zarrkit's element and record tests, from NumPy and h5py alone.

Run it with the packages of conformance/peers/zarr3.txt. Each record fixture is a v2 array of one
uncompressed chunk, so the chunk is exactly the bytes that NumPy or HDF5 laid out.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import numpy.typing as npt

FIXTURES = Path(__file__).resolve().parents[2] / "crates/zarrkit/tests/fixtures/records"
COUNT = 5

type Records = npt.NDArray[np.void]

# Mixed byte orders, sub-arrays of one to three axes, a nested record and a sub-array of records.
SURVEY = np.dtype(
    [
        ("id", ">u2"),
        ("valid", "?"),
        ("name", ">U4"),
        ("tag", "S3"),
        ("seen", "<M8[s]"),
        ("counts", "<i1", (3,)),
        ("matrix", ">f4", (2, 3)),
        ("cube", "<u8", (2, 1, 2)),
        ("centre", [("x", "<f8"), ("y", ">f8")]),
        ("track", [("x", ">f8"), ("y", "<f8")], (2,)),
    ]
)

# What a C compiler makes of the struct: padding between members, inside one, and at the end.
PROBE = np.dtype([("kind", "u1"), ("gain", "<f4")], align=True)
COMPOUND = np.dtype(
    [("flag", "i1"), ("value", "<f8"), ("grid", ">u2", (3, 1)), ("probe", PROBE), ("last", "<i2")], align=True
)


def ramp(*shape: int) -> npt.NDArray[np.int64]:
    """0, 1, 2, ... through every record's sub-array of this shape."""
    return np.arange(COUNT * int(np.prod(shape)), dtype=np.int64).reshape(COUNT, *shape)


def survey() -> Records:
    records: Records = np.zeros(COUNT, SURVEY)
    records["id"] = 1000 + ramp()
    records["valid"] = ramp() % 2 == 1
    records["name"] = ["é𝄞ab"[:n] for n in range(COUNT)]
    records["tag"] = [b"a\0c"[:n] for n in range(COUNT)]
    records["seen"] = (ramp() * 86_401).astype("M8[s]")
    records["counts"] = ramp(3) - 7
    records["matrix"] = ramp(2, 3) / 4
    records["cube"] = np.uint64(2**64 - 1) - ramp(2, 1, 2).astype("u8")
    records["centre"]["x"] = ramp() + 0.5
    records["centre"]["y"] = -1 - ramp()
    records["track"]["x"] = ramp(2)
    records["track"]["y"] = ramp(2) * 10
    return records


def compound(padding: int) -> Records:
    records: Records = np.full(COUNT * COMPOUND.itemsize, padding, np.uint8).view(COMPOUND)
    records["flag"] = -ramp()
    records["value"] = ramp() / 8
    records["grid"] = 300 + ramp(3, 1)
    records["probe"]["kind"] = 200 + ramp()
    records["probe"]["gain"] = ramp() * 1.5
    records["last"] = -1000 * ramp()
    return records


def through_hdf5(records: Records) -> tuple[np.dtype[Any], bytes]:
    """The type of a contiguous HDF5 dataset of these records, and its bytes in the file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "compound.h5"
        with h5py.File(path, "w") as file:
            dataset = file.create_dataset("records", data=records)
            dtype, start, size = dataset.dtype, dataset.id.get_offset(), dataset.id.get_storage_size()
        return dtype, path.read_bytes()[start : start + size]


def write_json(name: str, document: object) -> None:
    path = FIXTURES / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document) + "\n", encoding="utf-8")


def write_array(name: str, dtype: np.dtype[Any], chunk: bytes) -> None:
    layout = {"zarr_format": 2, "shape": [COUNT], "chunks": [COUNT], "dtype": dtype.descr, "order": "C"}
    write_json(f"{name}/.zarray", layout | {"compressor": None, "filters": None, "fill_value": None})
    (FIXTURES / name / "0").write_bytes(chunk)


def times() -> dict[str, list[tuple[int, str]]]:
    """NumPy's text for counts of every unit, on both sides of the epoch and of leap days."""
    counts = [0, 1, -1, 59, -61, 789, 1_234, -1_969, -(2**63)]
    by_unit = dict.fromkeys(["Y", "M", "W", "3D", "7h"], counts)
    by_unit["D"] = [*counts, -719_528, -25_509, -25_508, 11_016, 11_017, 47_540, 47_541, 157_113, 2_932_896]
    by_unit |= {unit: [*counts, 951_782_400, -987_654_321] for unit in ["m", "s", "10s", "ms", "us"]}
    by_unit |= {unit: [*counts, 2**63 - 1, -(2**62)] for unit in ["ns", "ps", "fs", "as"]}
    texts = {unit: np.array(own, "i8").view(f"M8[{unit}]") for unit, own in by_unit.items()}
    return {unit: list(zip(by_unit[unit], map(str, own), strict=True)) for unit, own in texts.items()}


def halves() -> list[tuple[int, str]]:
    """NumPy's shortest digits for every power of two in float16, and a spread of other values."""
    patterns = sorted({*range(0, 0x7C00, 0x400), *range(1, 0x7C00, 211), 0x7BFF})
    return [(bits, np.format_float_scientific(np.uint16(bits).view(np.float16))) for bits in patterns]


def main() -> None:
    write_array("numpy", SURVEY, survey().tobytes())
    write_array("hdf5", *through_hdf5(compound(padding=0)))
    write_array("hdf5-dirty-padding", *through_hdf5(compound(padding=0xAA)))
    write_json("times.json", times())
    write_json("halves.json", halves())


if __name__ == "__main__":
    main()
