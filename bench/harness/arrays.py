"""The stores of the benchmarks and their source values. zarr-python writes each when it is first needed."""

import shutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import numpy.typing as npt
import zarr
from zarr.codecs import BloscCodec, GzipCodec, ZstdCodec

from harness.turns import WrongValuesError

type Values = npt.NDArray[Any]


def photon_counts(depth: int = 512) -> Values:
    """Shot noise over a smooth signal, which compresses two or three times."""
    z, y, x = np.ogrid[:depth, :512, :512]
    signal = np.sin(x / 23) * np.cos(y / 31) * np.sin(z / 17)
    return np.asarray(np.random.default_rng(1).poisson(40 + 30 * signal), "u2")


def segments(depth: int = 512) -> Values:
    """Slanted blocks of equal labels, which compress hundreds of times."""
    z, y, x = np.ogrid[:depth, :512, :512]
    return np.asarray((z // 29) * 256 + ((y + z // 2) // 41) * 16 + (x + y // 3) // 37, "u2")


def temperatures(shape: tuple[int, int, int] = (64, 721, 1440), dtype: str = "f4") -> Values:
    """A weather model's output, in steps of 1/64 kelvin."""
    time, row, column = np.ogrid[: shape[0], : shape[1], : shape[2]]
    kelvin = 260 + 35 * np.sin(row / 229) + 4 * np.cos(column / 50 + time / 5)
    return np.asarray(np.round(64 * (kelvin + np.random.default_rng(2).normal(0, 0.3, shape))) / 64, dtype)


def cell_names() -> Values:
    numbers = np.random.default_rng(3).integers(10**9, size=4_000_000).tolist()
    return np.array([f"cell-{number}-" + "é" * (number % 3) for number in numbers], "T")


def particles() -> Values:
    records = np.zeros(8_000_000, [("id", "<u8"), ("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("mass", "<f4")])
    records["id"] = np.arange(len(records))
    for seed, name in enumerate(["x", "y", "z", "mass"]):
        records[name] = np.random.default_rng(seed).integers(4096, size=len(records)) / 16
    return records


def smooth_field() -> Values:
    """128 MiB of a slope with noise, which the races over a network read."""
    z, y, x = np.ogrid[:256, :512, :512]
    slope = ((z + y + x) // 4).astype("u2")
    return np.asarray(slope + np.random.default_rng(1).integers(0, 16, slope.shape, dtype="u2"))


def counts(mean: float, shape: tuple[int, ...], dtype: str) -> Values:
    return np.random.default_rng(5).poisson(mean, shape).astype(dtype)


def uniform(bound: int, shape: tuple[int, ...], dtype: str) -> Values:
    return np.random.default_rng(6).integers(bound, size=shape).astype(dtype)


@dataclass(frozen=True)
class Recipe:
    values: Callable[[], Values]
    layout: dict[str, Any]


def array(values: Callable[[], Values], chunks: tuple[int, ...], compressor: Any, **layout: Any) -> Recipe:
    return Recipe(values, {"chunks": chunks, "compressors": compressor, **layout})


def hierarchy(groups: int, path: Path) -> None:
    """Groups of 99 arrays each, without chunks. zarr-python would take minutes to create them one by one."""
    zarr.create_group(path).create_array("model", shape=(100, 100), dtype="f4", attributes={"units": "K"})
    model = path / "model/zarr.json"
    documents = {"group": (path / "zarr.json").read_bytes(), "array": model.read_bytes()}
    model.unlink()
    model.parent.rmdir()
    for group in range(groups):
        for name, kind in [("", "group")] + [(f"a{number}", "array") for number in range(99)]:
            (path / f"g{group}" / name).mkdir()
            (path / f"g{group}" / name / "zarr.json").write_bytes(documents[kind])


def vast(path: Path) -> None:
    """10^12 chunks, of which one is stored."""
    zarr.create_array(path, shape=(640_000,) * 3, chunks=(64,) * 3, dtype="u1")[-64:, -64:, -64:] = 7


ZSTD, LZ4 = ZstdCodec(), numcodecs.Blosc(cname="lz4", clevel=5, shuffle=1)
PACKING = [
    {"name": "scale_offset", "configuration": {"offset": 280, "scale": 64}},
    {"name": "cast_value", "configuration": {"data_type": "int16"}},
]
SMALL = partial(array, chunks=(16, 16, 32), compressor=BloscCodec(cname="lz4"))

# These are read and copied whole.
MAIN = {
    "raw": array(photon_counts, (256, 256, 256), None),
    "zstd": array(photon_counts, (128, 128, 128), ZSTD),
    "gzip": array(photon_counts, (128, 128, 128), GzipCodec(level=5)),
    "labels": array(segments, (256, 256, 256), ZSTD),
    "sharded": array(segments, (32, 32, 32), ZSTD, shards=(256, 256, 256)),
    "small-chunks": SMALL(segments),
    "v2-blosc": array(temperatures, (8, 256, 256), LZ4, zarr_format=2),
    "v2-fortran-big-endian": array(partial(temperatures, dtype=">f4"), (32, 128, 128), LZ4, zarr_format=2, order="F"),
    "strings": array(cell_names, (100_000,), ZSTD),
}
ARRAYS = MAIN | {
    "volume": array(partial(counts, 20, (128, 384, 384), "u2"), (32, 32, 32), ZSTD, shards=(128, 128, 128)),
    "images": array(partial(uniform, 64, (4000, 3, 32, 32), "u1"), (1, 3, 32, 32), ZSTD, shards=(2000, 3, 32, 32)),
    "rows": array(partial(counts, 0.3, (40_000, 256), "f4"), (4, 256), ZSTD, shards=(16_384, 256)),
    "sparse": array(partial(uniform, 30_000, (4_000_000,), "i4"), (8192,), ZSTD, shards=(2**20,)),
    "maps": array(partial(temperatures, (4000, 90, 180)), (1, 90, 180), LZ4, zarr_format=2),
    "packed": array(temperatures, (8, 256, 256), None, filters=PACKING, fill_value=280),
    "records": array(particles, (100_000,), LZ4, zarr_format=2),
    "zstd-64": array(partial(photon_counts, 64), (64, 128, 128), ZSTD),
    "zstd-640": array(partial(photon_counts, 640), (64, 128, 128), ZSTD),
    "small-chunks-48": SMALL(partial(segments, 48)),
    "small-chunks-480": SMALL(partial(segments, 480)),
}
# These have no source values.
OTHERS: dict[str, Callable[[Path], None]] = {
    "nodes": partial(hierarchy, 100),
    "nodes-tenth": partial(hierarchy, 10),
    "vast": vast,
}


def source(folder: Path, name: str) -> Values:
    """The values that the store was made from. They are kept, since some take longer to make than a race to run."""
    path = folder / f"{name}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        # NumPy warns that it pickles strings.
        with warnings.catch_warnings(action="ignore"):
            np.save(unfinished := folder / f"{name}.unfinished.npy", ARRAYS[name].values())
        unfinished.rename(path)
    values: Values = np.load(path, allow_pickle=True)
    return values


def store(folder: Path, name: str) -> Path:
    path = folder / f"{name}.zarr"
    if not path.exists():
        unfinished = path.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        if name in ARRAYS:
            zarr.create_array(unfinished, data=source(folder, name), **ARRAYS[name].layout)
        else:
            OTHERS[name](unfinished)
        unfinished.rename(path)
    return path


def check(found: Values, expected: Values) -> None:
    """Byte order and the order in memory are each library's to choose."""
    if found.dtype.name != expected.dtype.name or not np.array_equal(found, expected):
        raise WrongValuesError


def zarr_format(path: Path) -> int:
    return 3 if (path / "zarr.json").exists() else 2


def document(path: Path) -> Path:
    return path / ("zarr.json" if zarr_format(path) == 3 else ".zarray")


def stored_bytes(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
