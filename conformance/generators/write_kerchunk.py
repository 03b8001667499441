"""Writes conformance/virtual/kerchunk with kerchunk, VirtualiZarr and tifffile. Needs peers/virtual.txt."""

import bz2
import gzip
import json
import lzma
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numcodecs
import numpy as np
import pyarrow.parquet as pq
import tifffile
import xarray as xr
from fsspec.implementations.reference import LazyReferenceMapper, ReferenceFileSystem
from goldens.virtual.case import Arrays, case, clear
from kerchunk.combine import MultiZarrToZarr
from kerchunk.df import refs_to_dataframe
from kerchunk.hdf import SingleHdf5ToZarr
from kerchunk.netCDF3 import NetCDF3ToZarr
from obspec_utils.registry import ObjectStoreRegistry
from obstore.store import LocalStore
from virtualizarr import open_virtual_dataset
from virtualizarr.parsers import HDFParser

type References = dict[str, Any]

BUCKET = "s3://archive/rain/"
FROM_FILES = ("--follow", f"{BUCKET}=files")
KERCHUNK = ["kerchunk", "fsspec", "netCDF4"]


def ramp(shape: tuple[int, ...], dtype: str, start: int = 1) -> Any:
    return np.arange(start, start + np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def month(number: int, form: Any = "NETCDF4", checked: bool = False) -> Arrays:
    """Writes `files/<number>.nc`, and gives its variables."""
    arrays = {
        "time": ramp((2,), "f8", 2 * number),
        "rain": ramp((2, 5, 7), "i2", 100 * number),
        "crs": np.array(3413, "i4"),
    }
    with netCDF4.Dataset(f"files/{number}.nc", "w", format=form) as file:
        for name, length in (("time", None if form != "NETCDF4" else 2), ("y", 5), ("x", 7)):
            file.createDimension(name, length)
        packing: Any = {"zlib": True, "fletcher32": checked, "chunksizes": (1, 3, 4)} if form == "NETCDF4" else {}
        file.createVariable("time", "f8", ("time",))[:] = arrays["time"]
        file.createVariable("rain", "i2", ("time", "y", "x"), **packing)[:] = arrays["rain"]
        file.createVariable("crs", "i4")[...] = arrays["crs"]
    return arrays


def joined(months: list[Arrays]) -> Arrays:
    return {"crs": months[0]["crs"]} | {name: np.concatenate([it[name] for it in months]) for name in ("time", "rain")}


def scanned(path: str, url: str, inline: int = 0) -> References:
    with Path(path).open("rb") as file:
        references: References = SingleHdf5ToZarr(file, url, inline_threshold=inline, error="raise").translate()
    return references


def save(references: References) -> None:
    Path("store.json").write_text(json.dumps(references))


def zarray(array: Any, chunks: list[int]) -> References:
    unset = dict.fromkeys(["compressor", "filters"])
    return {"zarr_format": 2, "shape": array.shape, "chunks": chunks, "dtype": array.dtype.str, "fill_value": 0} | (
        unset | {"order": "C"}
    )


def netcdf() -> None:
    with case("kerchunk/netcdf4", "Chunks under shuffle and zlib, by a relative path.", KERCHUNK) as it:
        arrays = month(0)
        save(scanned("files/0.nc", "files/0.nc"))
        it.reads(arrays)
    with case("kerchunk/netcdf3", "Big-endian records, in a bucket.", [*KERCHUNK, "scipy"]) as it:
        arrays = month(0, "NETCDF3_CLASSIC")
        text = json.dumps(NetCDF3ToZarr("files/0.nc", inline_threshold=0).translate())
        Path("store.json").write_text(text.replace("files/", BUCKET))
        it.refuses("rain", f"--follow {BUCKET}")
        it.refuses("rain", "--follow", "--follow", "s3://archive/ra=files")
        it.reads(arrays, *FROM_FILES)
    with case("kerchunk/combined-gzip", "Two files joined by MultiZarrToZarr, and saved under gzip.", KERCHUNK) as it:
        months = [month(0), month(1)]
        each = [scanned(f"files/{number}.nc", f"files/{number}.nc") for number in range(2)]
        combined = MultiZarrToZarr(each, concat_dims=["time"], identical_dims=["crs"]).translate()
        text = json.dumps(combined).replace("files/", BUCKET)
        Path("store.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
        it.reads(joined(months), *FROM_FILES)


def parquet() -> None:
    def sparse() -> tuple[References, Arrays]:
        grid, small = ramp((8, 24), "i4"), ramp((3,), "f8")
        with h5py.File("files/grid.h5", "w") as file:
            stored = file.create_dataset("inner/grid", grid.shape, grid.dtype, chunks=(2, 8), fillvalue=-1)
            stored[:2], stored[4:, :16] = grid[:2], grid[4:, :16]
            file["small"] = small
        grid[2:4] = grid[4:, 16:] = -1
        return scanned("files/grid.h5", f"{BUCKET}grid.h5", inline=30), {"inner/grid": grid, "small": small}

    about = "Rows that are ranges, inline or missing. A record with no chunks has no file."
    with case("kerchunk/parquet-fastparquet", about, ["kerchunk", "fsspec", "fastparquet", "h5py"]) as it:
        references, arrays = sparse()
        refs_to_dataframe(references, "store.parq", record_size=3, categorical_threshold=1)
        it.refuses("inner/grid", f"--follow {BUCKET}")
        it.reads(arrays, *FROM_FILES)
    about = "As pyarrow writes it, and then with other compressions, pages of version 2 and several row groups."
    with case("kerchunk/parquet-pyarrow", about, ["kerchunk", "fsspec", "pyarrow", "h5py"]) as it:
        references, arrays = sparse()
        written = LazyReferenceMapper.create(str(Path("store").absolute()), record_size=3, engine="pyarrow")
        for key, value in sorted(references["refs"].items()):
            written[key] = value
        written.flush()
        for record, compression in ((2, "snappy"), (3, "gzip")):
            path = f"store/inner/grid/refs.{record}.parq"
            settings = {"data_page_version": "2.0", "row_group_size": 2, "use_dictionary": record == 2}
            pq.write_table(pq.read_table(path), path, compression=compression, **settings)
        it.reads(arrays, *FROM_FILES)
    about = "One Parquet file is cut short. Its chunks must not read as the fill value."
    with case("kerchunk/parquet-cut", about, ["kerchunk", "fsspec", "fastparquet", "h5py"]) as it:
        references, arrays = sparse()
        refs_to_dataframe(references, "store.parq", record_size=12)
        cut = Path("store.parq/inner/grid/refs.0.parq")
        cut.write_bytes(cut.read_bytes()[:-20])
        it.refuses("inner/grid", "inner/grid/refs.0.parq", *FROM_FILES)
        it.reads({"small": arrays["small"]}, is_sound=False)


def virtualizarr() -> None:
    about = "Two files with fletcher32, joined by VirtualiZarr in Zarr {}. In version 2 a scalar's chunk has no name."
    for zarr_format in (2, 3):
        with case(f"kerchunk/virtualizarr-v{zarr_format}", about.format(zarr_format), ["virtualizarr"]) as it:
            months, folder = [month(n, checked=True) for n in range(2)], Path("files").absolute().as_uri()
            registry = ObjectStoreRegistry({folder: LocalStore()})
            each = [open_virtual_dataset(f"{folder}/{n}.nc", registry=registry, parser=HDFParser()) for n in range(2)]
            both = xr.concat(each, "time", data_vars="minimal", coords="minimal", compat="override")
            moved = both.vz.rename_paths(lambda path: BUCKET + Path(path).name)
            moved.vz.to_kerchunk("store.json", format="json", zarr_format=zarr_format)
            it.reads(joined(months), *FROM_FILES)


def tiff() -> None:
    for name, version, zarr_format in (("v0", 0, 2), ("v1", 1, 2), ("zarr3", 1, 3)):
        about = f"The tiles of a TIFF file under zlib, in references of version {version} to Zarr {zarr_format}."
        with case(f"kerchunk/tifffile-{name}", about, ["tifffile"]) as it:
            image = ramp((20, 36), "u2")
            tifffile.imwrite("files/slide.tif", image, tile=(16, 16), compression="zlib")
            with tifffile.imread("files/slide.tif", aszarr=True) as store:
                store.write_fsspec("store.json", "https://example.org/a b", version=version, zarr_format=zarr_format)
            it.refuses("", "--follow 'https://example.org/a b/'")
            it.reads({"": image}, "--follow", "https://example.org/a%20b/=files/")


def from_specification() -> None:
    about = "Templates that are plain and called, and `gen` with arithmetic and a padded number."
    with case("kerchunk/templates", about, []) as it:
        days, sides = ramp((3, 4), "<i2"), ramp((2, 2), ">f4")
        for number, day in enumerate(days):
            Path(f"files/day{number + 1:02}.bin").write_bytes(b"head" + day.tobytes())
        for name, side in zip(("north", "south"), sides, strict=True):
            Path(f"files/{name}.bin").write_bytes(side.tobytes())
        generator = {"key": "days/{{i - 1}}.{{j}}", "url": "{{u}}/day{{'%02d' % i}}.bin", "offset": "{{4 + 4 * j}}"}
        references: References = {
            "version": 1,
            "templates": {"u": "files", "f": "files/{{side}}.bin"},
            "gen": [generator | {"length": "4", "dimensions": {"i": {"start": 1, "stop": 4}, "j": [1, 0]}}],
            "refs": {
                ".zgroup": {"zarr_format": 2},
                "days/.zarray": zarray(days, [1, 2]),
                "sides/.zarray": json.dumps(zarray(sides, [1, 2])),
                "sides/0.0": ["{{f(side='north')}}"],
                "sides/1.0": ["{{f(side='south')}}", 0, 8],
            },
        }
        assert ReferenceFileSystem(references, simple_templates=False).cat("days/2.1") == days[2, 2:].tobytes()
        save(references)
        it.reads({"days": days, "sides": sides})
    compressors = {"bz2": bz2.compress, "xz": lzma.compress, "zst": numcodecs.Zstd().encode}
    for extension, compress in compressors.items():
        about = "Version 0, compressed, with a byte-order mark. One chunk is text, one base64 and one missing."
        with case(f"kerchunk/inline-{extension}", about, []) as it:
            array = np.frombuffer(b'a\n"\xc3\xa9\\\x00\x01\xff\x00\x00\x00', "u1")
            text = json.dumps({".zarray": zarray(array, [6]), "0": 'a\n"é\\', "1": "base64:AAH/AAAA"})
            text = text.replace('"shape": [12]', '"shape": [14]')
            Path(f"store.json.{extension}").write_bytes(compress(text.encode("utf-8-sig")))
            it.reads({"": np.concatenate([array, np.zeros(2, "u1")])})
    with case("kerchunk/faults", "Each array but one has a reference that cannot be followed.", []) as it:
        array = ramp((4,), "<u2")
        Path("files/whole.bin").write_bytes(array.tobytes())
        faults: dict[str, tuple[Any, str]] = {
            "lost": (["files/gone.bin", 0, 8], "gone.bin"),
            "short": (["files/whole.bin", 2, 8], "whole.bin"),
            "far": (["files/whole.bin", 2**64 - 4, 8], "whole.bin"),
            "outside": (["../elsewhere/whole.bin", 0, 8], "--follow"),
            "absolute": (["/elsewhere/whole.bin", 0, 8], "/elsewhere/"),
            "negative": (["files/whole.bin", -8, 8], "negative/0"),
            "two": (["files/whole.bin", 0], "two/0"),
            "null": (None, "null/0"),
            "undefined": (["{{v}}/whole.bin", 0, 8], '"v" is not defined'),
            "base64": ("base64:!", "not base64"),
        }
        refs: References = {".zgroup": {"zarr_format": 2}}
        for name, (reference, message) in (faults | {"sound": (["{{u}}/whole.bin"], "")}).items():
            refs |= {f"{name}/.zarray": zarray(array, [4]), f"{name}/0": reference}
            if message:
                it.refuses(name, message)
        save({"version": 1, "templates": {"u": "files"}, "refs": refs})
        it.reads({"sound": array}, is_sound=False)


if __name__ == "__main__":
    clear("kerchunk")
    for write in (netcdf, parquet, virtualizarr, tiff, from_specification):
        write()
