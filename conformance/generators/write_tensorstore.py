"""Writes the `tensorstore-*` cases: write_tensorstore.py [STORES]."""

from importlib.metadata import version
from pathlib import Path

import tensorstore
from goldens.documents import v2_array, v3_array
from goldens.model import Case
from goldens.output import generate
from goldens.peers.tensorstore_table import cases


def write(case: Case, path: Path) -> None:
    array = case.arrays[""]
    driver, metadata = ("zarr3", v3_array(array)) if case.format == "v3" else ("zarr", v2_array(array))
    spec = {"driver": driver, "kvstore": {"driver": "file", "path": str(path)}, "metadata": metadata}
    written = tensorstore.open(spec, create=True, context=tensorstore.Context({"file_io_sync": False})).result()
    for box, values in array.written():
        written[box].write(values).result()


if __name__ == "__main__":
    generate("tensorstore", f"tensorstore {version('tensorstore')}", write, cases())
