"""Has xarray, zarr-python, tensorstore and NumPy judge what `zarrkit copy` writes.

Usage: copying.py ZARRKIT [XARRAY_STORE..]
"""

import itertools
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import tensorstore
import xarray as xr
import zarr
from migrate import sample_tree

ZARRKIT = sys.argv[1]
NAMES = (f"copy-{number}" for number in itertools.count())


def copy(source: Path, folder: Path, options: str = "", ending: str = ".zarr") -> Path:
    destination = folder / (next(NAMES) + ending)
    subprocess.run([ZARRKIT, "copy", source, destination, *options.split()], check=True)
    return destination


def is_consolidated(store: Path) -> bool:
    return zarr.open_group(store, mode="r").metadata.consolidated_metadata is not None


def tree(store: Path, consolidated: bool) -> xr.DataTree:
    source = store if store.is_dir() else zarr.storage.ZipStore(store, mode="r")
    return xr.open_datatree(source, engine="zarr", consolidated=consolidated).load()


def check_xarray(original: Path, folder: Path) -> None:
    """Each copy, and each copy of that back to the other format, is identical and has the same types."""
    consolidated = is_consolidated(original)
    expected = tree(original, consolidated)
    name = next(iter(expected.dims))
    as_v2, as_v3 = (copy(original, folder, f"--zarr-format {version}") for version in (2, 3))
    for store in [
        as_v2,
        as_v3,
        copy(as_v2, folder, "--zarr-format 3"),
        copy(as_v3, folder, "--zarr-format 2"),
        copy(original, folder, "--reencode", ".zip"),
        copy(original, folder, f"--zarr-format 2 --chunks {name}=-1 --compressor blosc"),
        copy(original, folder, f"--zarr-format 3 --chunks {name}=1 --shards {name}=-1 --compressor gzip"),
    ]:
        found = tree(store, consolidated)
        xr.testing.assert_identical(found, expected)
        # zarr-python itself reads strings as another type in each format.
        numeric = {name: array.dtype for name, array in expected.variables.items() if array.dtype.kind not in "OT"}
        assert {name: found[name].dtype for name in numeric} == numeric
        if store.is_dir():
            # zarr-python warns of whatever in a group is not a node.
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "Object at")
                zarr.open_group(store, mode="r", use_consolidated=False).members(max_depth=None)


def check_npy(folder: Path) -> None:
    grid = np.arange(24).reshape(2, 3, 4)
    records = np.zeros(3, np.dtype([("flag", "u1"), ("größe", ">f8"), ("code", "<i2")], align=True))
    records["größe"], records["code"] = [1.5, 0, -2], [7, 8, 9]
    arrays = [
        *(grid.astype(dtype) for dtype in ["?", "<i2", ">u8", "<f2", ">c16", "<M8[ms]", ">U3", "S2"]),
        np.asfortranarray(np.arange(150_000, dtype=">f4").reshape(50, 60, 50)),
        np.array(2.5),
        np.zeros((0, 3)),
        records,
    ]
    for array, version in itertools.product(arrays, [(1, 0), (2, 0), (3, 0)]):
        with (folder / "array.npy").open("wb") as file:
            np.lib.format.write_array(file, array, version)
        found = np.asarray(zarr.open_array(copy(folder / "array.npy", folder), mode="r")[...])
        assert found.shape == array.shape and found.tolist() == array.tolist(), array.dtype


def check_checksums(folder: Path) -> None:
    """Other readers take the checksums that new arrays get, and notice a flipped bit by them."""
    noise = np.frombuffer(np.random.default_rng(1).bytes(4096), "u1")
    np.save(folder / "noise.npy", noise)
    v2, v3 = (copy(folder / "noise.npy", folder, f"--zarr-format {version}") for version in (2, 3))
    changes = ["--compressor blosc", "--compressor none", "--chunks 512 --shards 4096"]
    stores = [v2, v3, copy(v3, folder, "--zarr-format 2"), copy(v2, folder, "--zarr-format 3")]

    def by_zarr(store: Path) -> object:
        return zarr.open_array(store, mode="r")[...]

    def by_tensorstore(store: Path) -> object:
        driver = "zarr3" if (store / "zarr.json").exists() else "zarr"
        return tensorstore.open({"driver": driver, "kvstore": f"file://{store}/"}).result().read().result()

    for store in stores + [copy(v3, folder, change) for change in changes]:
        chunk = store / ("c/0" if (store / "zarr.json").exists() else "0")
        sound = chunk.read_bytes()
        for read in by_zarr, by_tensorstore:
            chunk.write_bytes(sound)
            np.testing.assert_array_equal(read(store), noise)
            chunk.write_bytes(sound[:100] + bytes([sound[100] ^ 1]) + sound[101:])
            np.testing.assert_raises((RuntimeError, ValueError), read, store)


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stores = [Path(path) for path in sys.argv[2:]]
        for version, consolidated in [(2, True), (3, True), (3, False)]:
            stores.append(folder / next(NAMES))
            sample_tree().to_zarr(stores[-1], zarr_format=version, consolidated=consolidated)
        for store in stores:
            check_xarray(store, folder)
        print(f"xarray opens every copy of {len(stores)} stores as an identical tree")
        check_npy(folder)
        print("zarr-python reads copied .npy files as NumPy wrote them")
        check_checksums(folder)
        print("zarr-python and tensorstore read the checksums of new arrays, and notice damage")


if __name__ == "__main__":
    main()
