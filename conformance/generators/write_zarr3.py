"""Writes the `zarr3-*` cases with zarr-python 3: write_zarr3.py [STORES]."""

import warnings
from pathlib import Path
from typing import Any

import numcodecs
import zarr
from goldens.documents import v3_codecs
from goldens.elements import is_object, numpy_type
from goldens.model import Array, Case
from goldens.output import generate

SERIALIZERS = {"bytes", "vlen-utf8", "vlen-bytes", "sharding_indexed", "numcodecs.pcodec", "numcodecs.zfpy"}
SERIALIZERS |= {"imagecodecs_floatpred", "imagecodecs_png", "imagecodecs_webp"}
OBJECT_TYPES = {"string": zarr.dtype.VariableLengthUTF8(), "bytes": zarr.dtype.VariableLengthBytes()}


def write(case: Case, path: Path) -> None:
    version = 3 if case.format == "v3" else 2
    store = zarr.storage.ZipStore(path, mode="w") if case.zipped else zarr.storage.LocalStore(path)
    for name, attributes in case.groups.items():
        zarr.create_group(store, path=name, zarr_format=version, attributes=attributes)
    for name, array in case.arrays.items():
        written = zarr.create_array(
            store,
            name=name,
            zarr_format=version,
            shape=array.shape,
            chunks=array.grid,
            dtype=OBJECT_TYPES[array.dtype] if is_object(array.dtype) else numpy_type(array.dtype),
            fill_value=array.fill_value,
            attributes=array.attributes,
            **(v3_encoding(array) if version == 3 else v2_encoding(array)),
        )
        for box, values in array.written():
            written[box] = values
    if case.consolidated:
        zarr.consolidate_metadata(store)
    store.close()


def v3_encoding(array: Array) -> dict[str, Any]:
    codecs = v3_codecs(array)
    middle = next(index for index, codec in enumerate(codecs) if codec["name"] in SERIALIZERS)
    separator = array.separator or ("." if array.key_encoding == "v2" else "/")
    return {
        "filters": codecs[:middle],
        "serializer": codecs[middle],
        "compressors": codecs[middle + 1 :],
        "chunk_key_encoding": {"name": array.key_encoding, "separator": separator},
        "dimension_names": array.dimension_names,
    }


def v2_encoding(array: Array) -> dict[str, Any]:
    return {
        "filters": [numcodecs.get_codec(settings) for settings in array.filters or []] or None,
        "compressors": array.compressor,
        "order": array.order,
        "chunk_key_encoding": {"name": "v2", "separator": array.separator or "."},
    }


if __name__ == "__main__":
    # Here, since write_imagecodecs.py uses this file without the packages that the table needs.
    from goldens.peers.zarr3_table import cases

    warnings.simplefilter("ignore", zarr.errors.ZarrUserWarning)  # Many cases go beyond the core on purpose.
    warnings.simplefilter("ignore", zarr.errors.UnstableSpecificationWarning)
    warnings.filterwarnings("ignore", "Duplicate name")  # A zip store can only append.
    # One task at a time, so that blosc's blocks and a zip file's entries are always in the same order.
    numcodecs.blosc.use_threads = False
    zarr.config.set({"async.concurrency": 1, "threading.max_workers": 1, "array.rectilinear_chunks": True})
    generate("zarr3", f"zarr-python {zarr.__version__}, numcodecs {numcodecs.__version__}", write, cases())
