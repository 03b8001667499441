"""Record how ml_dtypes decodes and rounds the floats of up to 16 bits.

Run without arguments, with numpy and ml_dtypes installed. The table is read by the tests of
zarr-dtype. For each type it holds:

- `values`: the float64 bits of every bit pattern in turn, as runs of [count, first, step].
  Every NaN is recorded as the quiet NaN.
- `beyond`: the value that would follow the greatest, or null where ml_dtypes saturates.
- `rounding`: runs of [count, outcomes]. Each gap between neighbouring non-negative values is
  probed at its midpoint and one float32 to either side, and then, if the type has a sign, at the
  negatives of these. A probe gives `l` for the neighbour of lesser magnitude, `g` for the
  greater and `x` for an overflow. One `outcomes` covers two gaps, so that ties to even repeat.
"""

import itertools
import json
import math
import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).parents[2] / "crates/zarr-dtype/tests/dtype/small_floats.json"
QUIET_NAN = 0x7FF8 << 48
NAMES = (
    "float4_e2m1fn",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float8_e3m4",
    "float8_e4m3",
    "float8_e4m3b11fnuz",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "bfloat16",
    "float16",
)


def decode_all(dtype: np.dtype[Any]) -> NDArray[np.float64]:
    """Return the value of every bit pattern."""
    patterns = np.arange(2 ** ml_dtypes.finfo(dtype).bits).astype(f"u{dtype.itemsize}")
    return patterns.view(dtype).astype(np.float64)


def value_runs(values: NDArray[np.float64]) -> list[list[int]]:
    """Return the values' bits as arithmetic progressions."""
    runs: list[list[int]] = []
    for bits in np.where(np.isnan(values), QUIET_NAN, values.view(np.uint64)).tolist():
        count, first, step = runs[-1] if runs else (0, 0, 0)
        if count == 1 and bits >= first:
            runs[-1] = [2, first, bits - first]
        elif count > 1 and bits == first + count * step:
            runs[-1][0] += 1
        else:
            runs.append([1, bits, 0])
    return runs


def outcomes(dtype: np.dtype[Any], lesser: float, greater: float) -> str:
    """Return where the three probes of one gap are rounded to."""
    middle = np.float32((lesser + greater) / 2)
    outward = np.float32(math.copysign(math.inf, greater))
    probes = np.array([np.nextafter(middle, -outward), middle, np.nextafter(middle, outward)])
    letters = {lesser: "l", greater: "g"}
    rounded = probes.astype(dtype).astype(np.float64).tolist()
    return "".join(letters[value] if math.isfinite(value) else "x" for value in rounded)


def describe(name: str) -> dict[str, object]:
    """Return the table's entry for one type."""
    dtype = np.dtype(name)
    values = decode_all(dtype)
    steps = sorted({abs(value) for value in values.tolist() if math.isfinite(value)})
    beyond = None
    if np.isnan(values).any():
        has_mantissa = ml_dtypes.finfo(dtype).nmant > 0
        beyond = 2 * steps[-1] - (steps[-2] if has_mantissa else 0)
        steps.append(beyond)
    signs = (1, -1) if (values < 0).any() else (1,)
    gaps = [
        "".join(outcomes(dtype, sign * lesser, sign * greater) for sign in signs)
        for lesser, greater in itertools.pairwise(steps)
    ]
    pairs = ["".join(gaps[start : start + 2]) for start in range(0, len(gaps), 2)]
    rounding = [[len(list(run)), pair] for pair, run in itertools.groupby(pairs)]
    return {"name": name, "values": value_runs(values), "beyond": beyond, "rounding": rounding}


def main() -> None:
    """Write the table, one type to a line."""
    with np.errstate(over="ignore", invalid="ignore"):
        entries = ",\n".join(json.dumps(describe(name)) for name in NAMES)
    source = json.dumps(f"ml_dtypes {ml_dtypes.__version__}, numpy {np.__version__}")
    TABLE.write_text(f'{{"source": {source}, "types": [\n{entries}\n]}}\n', encoding="utf-8")
    sys.stdout.write(f"{len(NAMES)} types written to {TABLE.name}\n")


if __name__ == "__main__":
    main()
