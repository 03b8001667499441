"""The engine "zarrkit" of xarray, which gives what its engine "zarr" does."""

import asyncio
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import AbstractDataStore, BackendArray, BackendEntrypoint, StoreBackendEntrypoint
from xarray.backends.zarr import FillValueCoder
from xarray.core import indexing

from zarrkit import _open
from zarrkit._array import Array
from zarrkit._errors import ArgumentError
from zarrkit._group import Group
from zarrkit._types import Values

DECODERS = (
    *("mask_and_scale", "decode_times", "decode_timedelta", "use_cftime"),
    *("concat_characters", "decode_coords", "drop_variables"),
)
DIMENSIONS = "_ARRAY_DIMENSIONS"


class Backend(BackendEntrypoint):
    """Besides xarray's own, the options are `group`, `consolidated`, and those of `zarrkit.open`."""

    description = "Open Zarr in any format, Icechunk repositories and references, with zarrkit"
    open_dataset_parameters = ("filename_or_obj", *DECODERS)
    supports_groups = True

    def open_dataset(self, filename_or_obj: Any, **options: Any) -> xr.Dataset:
        node, decoding = _open_node(filename_or_obj, **options)
        return _dataset(node, **decoding)

    def open_groups_as_dict(self, filename_or_obj: Any, **options: Any) -> dict[str, xr.Dataset]:
        root, decoding = _open_node(filename_or_obj, **options)
        # As in the engine "zarr", paths start from the group that was asked for.
        start, own = ("", ".") if options.get("group") else ("/", "/")
        return {start + path if path else own: _dataset(node, **decoding) for path, node in _groups(root, "")}

    def open_datatree(self, filename_or_obj: Any, **options: Any) -> xr.DataTree:
        return xr.DataTree.from_dict(self.open_groups_as_dict(filename_or_obj, **options))


def _open_node(
    store: Any, group: str | None = None, consolidated: bool | None = None, chunk_cache: Any = None, **options: Any
) -> tuple[Array | Group, dict[str, Any]]:
    """xarray keeps the name `cache` for itself."""
    decoding = {name: options.pop(name) for name in {*DECODERS, "use_zarr_fill_value_as_mask"} & options.keys()}
    if (mode := options.pop("mode", "r")) != "r":
        raise ArgumentError(f"the engine only reads, so its mode is 'r', not {mode!r}")
    node = _open.open(store, group or "", mode="r", use_consolidated=consolidated, cache=chunk_cache, **options)
    return node, decoding


def _groups(node: Array | Group, path: str) -> Iterator[tuple[str, Array | Group]]:
    yield path, node
    for name, child in node.groups() if isinstance(node, Group) else ():
        yield from _groups(child, f"{path}/{name}".lstrip("/"))


def _dataset(node: Array | Group, use_zarr_fill_value_as_mask: bool | None = None, **decoding: Any) -> xr.Dataset:
    dropped: str | Iterable[str] = decoding.get("drop_variables") or ()
    masks_fill = node.zarr_format != 3 if use_zarr_fill_value_as_mask is None else use_zarr_fill_value_as_mask
    store = _Store(node, frozenset([dropped] if isinstance(dropped, str) else dropped), masks_fill)
    return StoreBackendEntrypoint().open_dataset(store, **decoding)


class _Store(AbstractDataStore):
    def __init__(self, node: Array | Group, dropped: frozenset[str], masks_fill: bool) -> None:
        self._node, self._dropped, self._masks_fill = node, dropped, masks_fill

    def get_attrs(self) -> dict[str, Any]:
        return _without_netcdf(self._node.attrs) if isinstance(self._node, Group) else {}

    def get_variables(self) -> "dict[str, xr.Variable[Any, Any]]":
        node = self._node
        if isinstance(node, Array):
            return {(name := node.basename or "data"): _variable(name, node, self._masks_fill)}
        # One that is dropped need not be one that can be opened.
        arrays = node._members(arrays=True, skipped=self._dropped)
        return {name: _variable(name, array, self._masks_fill) for name, array in arrays}


def _without_netcdf(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if not name.lower().startswith("_nc")}


def _variable(name: str, array: Array, masks_fill: bool) -> "xr.Variable[Any, Any]":
    attributes, dimensions = dict(array.attrs), _dimensions(name, array)
    if array.zarr_format != 3:
        attributes = _without_netcdf(attributes)
        attributes.pop(DIMENSIONS, None)
    data = indexing.LazilyIndexedArray(_LazyArray(array, is_scalar=not dimensions))
    encoding = (_grid_encoding(array, dimensions) if len(dimensions) == array.ndim else {}) | _codec_encoding(array)
    if array.dtype.kind == "T":
        encoding["dtype"] = array.dtype
    if masks_fill:
        if _can_mask(array.fill_value):
            attributes["_FillValue"] = array.fill_value
    else:
        if array.zarr_format == 3:
            encoding["fill_value"] = array.fill_value
        if "_FillValue" in attributes:
            attributes["_FillValue"] = _mask(attributes["_FillValue"], array.dtype)
    return xr.Variable(dimensions, data, attributes, encoding)


def _can_mask(fill_value: Any) -> bool:
    """xarray keeps masks in a set, which has no place for a list, or a record with a sub-array."""
    try:
        hash(fill_value)
    except TypeError:
        return False
    return fill_value is not None


def _mask(value: Any, dtype: np.dtype[Any]) -> Any:
    """xarray spells a float in base64. Other writers have a number, or one of Zarr's names for it."""
    is_named = dtype.kind == "f" and value in ("NaN", "Infinity", "-Infinity")
    return float(value) if is_named else FillValueCoder.decode(value, dtype)


def _dimensions(name: str, array: Array) -> tuple[str | None, ...]:
    """An axis that has no name gets one of its own."""
    names = array.dimension_names
    if names is None and array.zarr_format != 3:
        members = {key.lower(): value for key, value in (array.metadata | array.attrs).items()}
        netcdf = members.get("_nczarr_array", {})
        paths = netcdf.get("dimension_references", netcdf.get("dimrefs"))
        listed = members.get(DIMENSIONS.lower(), paths and [path.rpartition("/")[2] for path in paths])
        # netCDF-C stores a scalar with the shape (1,).
        if listed == [] and array.shape == (1,):
            return ()
        names = tuple(listed) if isinstance(listed, list) and len(listed) == array.ndim else None
    if names is not None and names.count(None) < 2:
        return names
    return tuple(own or f"{name}_dim_{axis}" for axis, own in enumerate(names or [None] * array.ndim))


def _grid_encoding(array: Array, dimensions: tuple[str | None, ...]) -> dict[str, Any]:
    def compact(lengths: tuple[int, ...]) -> int | tuple[int, ...]:
        is_regular = lengths[0] and len(set(lengths[:-1])) <= 1 and lengths[-1] <= lengths[0]
        return lengths[0] if is_regular else lengths

    chunks: Any = array.chunks
    shards: Any = array.shards
    if array.metadata.get("chunk_grid", {}).get("name") == "rectilinear":
        cells = tuple(map(compact, array.write_chunk_sizes))
        chunks, shards = (cells, None) if chunks is None else (chunks, cells)
    preferred = dict(zip(dimensions, shards or chunks, strict=True))
    return {"chunks": chunks, "preferred_chunks": preferred, "shards": shards}


def _codec_encoding(array: Array) -> dict[str, Any]:
    """zarr-python's codecs, if it is installed and has them, so that `to_zarr` stores a variable as it was."""
    try:
        import zarr

        with warnings.catch_warnings(action="ignore"):
            twin = zarr.Array.from_dict(zarr.storage.StorePath(zarr.storage.MemoryStore()), array.metadata)
        encoding: dict[str, Any] = {"compressors": twin.compressors, "filters": twin.filters}
        if array.zarr_format == 3:
            encoding["serializer"] = twin.serializer
        return encoding if twin.dtype.isnative else encoding | {"dtype": twin.dtype}
    # Each of its parsers has exceptions of its own.
    except Exception:
        return {}


class _LazyArray(BackendArray):
    def __init__(self, array: Array, *, is_scalar: bool) -> None:
        self._array, self.dtype, self.shape = array, array.dtype, () if is_scalar else array.shape

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        read = self._points if isinstance(key, indexing.VectorizedIndexer) else self._box
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.VECTORIZED, read)

    async def async_getitem(self, key: indexing.ExplicitIndexer) -> Any:
        return await asyncio.to_thread(self.__getitem__, key)

    def _within(self, key: tuple[Any, ...]) -> tuple[Any, ...]:
        """Counts from the ends that the variable has. The array may have grown before it was unpickled, or forked."""

        def along(item: Any, length: int) -> Any:
            if not isinstance(item, slice):
                return np.where(item < 0, item + length, item) if np.any(item < 0) else item
            indices = range(length)[item] or range(0)
            return slice(indices.start, None if indices.stop < 0 else indices.stop, indices.step)

        return key if self._array.shape == self.shape else tuple(map(along, key, self.shape))

    def _box(self, key: tuple[Any, ...]) -> Values:
        # The ellipsis keeps a single element in an array of its type.
        values: Values = self._array.oindex[(*self._within(key), ...)]
        return values if self.shape else values.reshape(())

    def _points(self, key: tuple[Any, ...]) -> Values:
        """xarray wants the arrays' axes first, where NumPy leaves them in place if the arrays stand together."""
        values: Values = self._array[self._within(key)]
        places = [axis for axis, item in enumerate(key) if not isinstance(item, slice)]
        if not places or places[-1] - places[0] >= len(places):
            return values
        count = values.ndim - (len(key) - len(places))
        return np.moveaxis(values, range(places[0], places[0] + count), range(count))
