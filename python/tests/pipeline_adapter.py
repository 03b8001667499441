"""The conformance suite's adapter for zarr-python, with zarrkit's pipeline in strict mode."""

import struct

import numpy as np
import zarr
import zarrkit
from numpy_adapter import select, serve, values
from zarr.core.buffer import default_buffer_prototype
from zarr.core.sync import sync


class NotOpenedError(Exception):
    """zarr-python refused the metadata, so no pipeline had a say."""


def open_node(store, request, path):
    try:
        store = zarr.storage.ZipStore(store, mode="r") if store.endswith(".zip") else store
        return zarr.open(store, path=path, mode="r", zarr_format={"v2": 2, "v3": 3}[request["format"]])
    except Exception as error:
        raise NotOpenedError(repr(error)) from error


def read(request):
    node = open_node(request["store"], request, request["node"])
    return {} if isinstance(node, zarr.Group) else values(select(node, request.get("selection")), node.dtype)


def elements(data, dtype):
    if dtype.kind not in "OT":
        return np.frombuffer(data, dtype.newbyteorder("<"))
    items = []
    while data:
        end = 4 + struct.unpack_from("<I", data)[0]
        items.append(data[4:end].decode() if dtype.kind == "T" else data[4:end])
        data = data[end:]
    return np.array(items, dtype)


def write(request):
    store = zarr.storage.LocalStore(request["store"])
    for new in request["nodes"]:
        model = open_node(request["like"], request, new["node"])
        place = zarr.storage.StorePath(store, new["node"])
        # zarr-python would not write every NaN's bits back, so the stored documents are preferred.
        for name, document in model.metadata.to_buffer_dict(default_buffer_prototype()).items():
            sync((place / name).set(sync((model.store_path / name).get()) or document))
        for part in new["parts"]:
            array = zarr.Array(zarr.AsyncArray(model.metadata, place))
            box = tuple(
                slice(start, start + length) for start, length in zip(part["start"], part["shape"], strict=True)
            )
            array[box] = elements(bytes.fromhex(part["hex"]), array.dtype).reshape(part["shape"])
    return {}


zarr.config.set({"codec_pipeline.path": "zarrkit.CodecPipeline", "codec_pipeline.strict": True})
zarr.config.set({"array.rectilinear_chunks": True})
serve("zarr-python with zarrkit", zarrkit.__version__, read=read, write=write)
