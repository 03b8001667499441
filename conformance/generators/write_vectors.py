"""Writes the vectors, from the specifications, NumPy, ml_dtypes, numcodecs and zarr-python."""

import numpy as np
from goldens.output import GENERATORS
from goldens.vectors import (
    codecs,
    data_types,
    elements,
    fills,
    float_tables,
    keys,
    numbers,
    numcodecs_tables,
    reading,
    writing,
)

MODULES = (data_types, elements, numbers, float_tables, fills, reading, writing, keys, codecs, numcodecs_tables)

if __name__ == "__main__":
    # Several tables record what becomes of values that a type cannot hold.
    with np.errstate(over="ignore", invalid="ignore"):
        counts = [table.save(GENERATORS.parent / "vectors") for module in MODULES for table in module.tables()]
    print(f"write_vectors.py: {sum(counts)} vectors")
