"""Has zarr-python and xarray read what `zarrkit migrate` and `zarrkit consolidate` leave behind.

Usage: migrate.py ZARRKIT CASES REFUSALS
REFUSALS lists the v2 cases under the folder CASES that v3 cannot express.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from numpy_adapter import values

ZARRKIT = sys.argv[1]


def zarrkit(*arguments: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([ZARRKIT, *arguments], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done


@contextmanager
def copy_of(store: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, store.name)
        shutil.copytree(store, copy) if store.is_dir() else shutil.copyfile(store, copy)
        yield copy


def contents(store: Path) -> dict[Path, bytes]:
    return {path.relative_to(store): path.read_bytes() for path in [store, *store.rglob("*")] if path.is_file()}


def digest(store: Path, node: str, zarr_format: int) -> str:
    """The hash of what zarr-python reads, by way of the root and any consolidated metadata, or its error."""
    try:
        source = store if store.is_dir() else zarr.storage.ZipStore(store, mode="r")
        root = zarr.open(source, mode="r", zarr_format=zarr_format)
        array = root[node] if node else root
        return hashlib.sha256(bytes.fromhex(values(array[...], array.dtype)["hex"])).hexdigest()
    except Exception as error:
        return repr(error)[:160]


def check_case(original: Path, arrays: dict[str, Any], is_inexpressible: bool) -> str:
    """Migrates a copy of one store, and gives the outcome."""
    with copy_of(original) as store:
        done = zarrkit("migrate", store, "--remove-v2", check=not is_inexpressible)
        if is_inexpressible:
            assert done.returncode == 1 and "zarrkit copy" in done.stderr, f"it is not refused: {done.stderr}"
            assert contents(store) == contents(original), "it is refused, but changed"
            return "refused unchanged"
        outcome = "migrated; zarr-python reads the same values"
        for node, expected in arrays.items():
            if (found := digest(store, node, 3)) != expected["sha256"]:
                assert digest(original, node, 2) != expected["sha256"], f"/{node} is read only in v2: {found}"
                raw = subprocess.check_output([ZARRKIT, "cat", store, "--node", node, "--format", "raw"])
                assert hashlib.sha256(raw).hexdigest() == expected["sha256"], f"zarrkit misreads /{node}"
                print(f"{original.parent.name}/{node}: zarr-python fails in both versions: {found}")
                outcome = "migrated; zarr-python fails on an array in both versions, and zarrkit reads it"
        return outcome


def check_cases(folder: Path, refusals: set[str]) -> None:
    outcomes: Counter[str] = Counter()
    for description in sorted(folder.rglob("case.json")):
        name, case = description.parent.relative_to(folder).as_posix(), json.loads(description.read_bytes())
        store = next(description.parent.glob("store*"))
        if "refuse" in case:
            continue
        try:
            outcomes[check_case(store, case.get("arrays", {}), name in refusals)] += 1
        except AssertionError as error:
            outcomes["FAILED"] += 1
            print(f"FAILED {name}: {error}")
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")
    assert outcomes and "FAILED" not in outcomes
    assert outcomes["refused unchanged"] == len(refusals), "the list of refusals names a case that is not there"


def sample_tree() -> xr.DataTree:
    """A variable for each way in which xarray marks missing values, or does not."""
    gappy = np.array([[1.5, np.nan, 0.0], [np.nan, np.nan, np.nan]])
    dataset = xr.Dataset(
        {
            "plain": (("time", "x"), gappy, {"valid_range": [0.0, np.inf], "units": "mm d⁻¹"}),
            "sentinel": (("time", "x"), gappy.astype("f4")),
            "packed": (("time", "x"), gappy, {"actual_range": [np.nan, 1.5]}),
            "unmasked": (("time", "x"), gappy),
            "zeros": ("x", np.array([0, 0, 7], "i4")),
            "flag": ("x", [True, False, False]),
            "wave": ("x", [1 + 2j, complex(np.nan, np.nan), 0]),
            "label": ("x", np.array(["ø", "", "abc"])),
            "text": ("x", np.array(["ø", "", "a longer one"], object)),
            "ascii": ("x", np.array([b"ab", b"", b"c"])),
            "lag": ("x", np.array([1, "NaT", 0], "m8[s]")),
            "height": ((), 2.0),
        },
        coords={"time": np.array(["2020-01-01", "2020-01-02"], "M8[ns]"), "x": [10, 0, 30]},
        attrs={"title": "sample", "limit": -np.inf},
    )
    dataset["sentinel"].encoding = {"_FillValue": -9999.0, "chunks": (1, 2)}
    dataset["packed"].encoding = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -32767, "chunks": (1, 3)}
    dataset["unmasked"].encoding = {"_FillValue": None}
    return xr.DataTree.from_dict({"/": dataset, "/a/b": dataset[["packed"]]})


def assert_same_tree(store: Path, original: Path, group: str = "", **options: Any) -> None:
    found = xr.open_datatree(store / group, engine="zarr", **options).load()
    xr.testing.assert_identical(found, xr.open_datatree(original / group, engine="zarr").load())


def check_xarray(original: Path) -> None:
    """xarray sees the same data after each step of a migration, as it would after an interruption."""
    steps = [line.split() for line in zarrkit("migrate", original, "--dry-run", "--remove-v2").stdout.splitlines()]
    with copy_of(original) as finished, copy_of(original) as partial:
        zarrkit("migrate", finished, "--remove-v2")
        assert_same_tree(finished, original, zarr_format=3, consolidated=(original / ".zmetadata").exists())
        for action, key in steps:
            shutil.copyfile(finished / key, partial / key) if action == "write" else (partial / key).unlink()
            # What a reader does changes only with a group's documents.
            if key.count("/") == 0 or key.startswith("a/"):
                assert_same_tree(partial, original, "a" if key.startswith("a/") else "")
        assert contents(partial) == contents(finished)
        zarrkit("consolidate", finished)
        assert_same_tree(finished, original, consolidated=True)
    with copy_of(original) as store:
        zarrkit("consolidate", store)
        assert_same_tree(store, original, consolidated=True)


def main() -> None:
    warnings.simplefilter("ignore")
    for consolidated in [True, False]:
        with tempfile.TemporaryDirectory() as folder:
            sample_tree().to_zarr(Path(folder, "sample"), zarr_format=2, consolidated=consolidated)
            check_xarray(Path(folder, "sample"))
    print("xarray opens migrated, half-migrated and consolidated stores as identical trees")
    lines = Path(sys.argv[3]).read_text().splitlines()
    check_cases(Path(sys.argv[2]), {line for line in lines if line and not line.startswith("#")})


if __name__ == "__main__":
    main()
