"""Writes the `zarr2-*` cases with zarr-python 2.18: write_zarr2.py [STORES]."""

import os
import warnings
from pathlib import Path
from typing import Any

# zarr-python reads these when it is imported.
os.environ["ZARR_V3_EXPERIMENTAL_API"] = "1"
os.environ["ZARR_V3_SHARDING"] = "1"

import numcodecs
import zarr
from goldens.elements import is_object, numpy_type
from goldens.model import Array, Case
from goldens.output import generate
from goldens.peers.zarr2_table import cases
from zarr._storage.v3 import DirectoryStoreV3, ZipStoreV3
from zarr._storage.v3_storage_transformers import ShardingStorageTransformer


def write(case: Case, path: Path) -> None:
    version = 3 if case.format == "draft" else 2
    folder, archive = (DirectoryStoreV3, ZipStoreV3) if version == 3 else (zarr.DirectoryStore, zarr.ZipStore)
    store = archive(str(path), mode="w") if case.zipped else folder(str(path))
    for name, attributes in case.groups.items():
        group = zarr.open_group(store, mode="a", path=name, zarr_version=version)
        if attributes:
            group.attrs.update(attributes)
    for name, array in case.arrays.items():
        write_array(array, store=store, path=name, zarr_version=version)
    if case.consolidated:
        zarr.consolidate_metadata(store, path="consolidated" if version == 3 else "")
    store.close()


def write_array(array: Array, **place: Any) -> None:
    dtype = numpy_type(array.dtype)
    filters = [numcodecs.get_codec(settings) for settings in array.filters or []]
    transformers = []
    if array.shards:
        counts = [
            shard // chunk for shard, chunk in zip(array.shards, array.chunks, strict=True) if isinstance(chunk, int)
        ]
        transformers.append(ShardingStorageTransformer("indexed", chunks_per_shard=tuple(counts)))
    written = zarr.create(
        shape=array.shape,
        chunks=array.chunks,
        dtype=dtype,
        fill_value=array.fill_value,
        order=array.order,
        dimension_separator=array.separator,
        object_codec=filters.pop(0) if is_object(array.dtype) else None,
        filters=filters or None,
        compressor=array.compressor and numcodecs.get_codec(array.compressor),
        storage_transformers=transformers,
        **place,
    )
    if array.attributes:
        written.attrs.update(array.attributes)
    for box, values in array.written():
        written[box] = values


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)  # The draft is marked as experimental.
    warnings.filterwarnings("ignore", "Duplicate name")  # A zip store can only append.
    numcodecs.blosc.use_threads = False  # Threads store blocks in the order that they finish.
    generate("zarr2", f"zarr-python {zarr.__version__}, numcodecs {numcodecs.__version__}", write, cases())
