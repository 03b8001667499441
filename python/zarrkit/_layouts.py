"""What a new node is to be like: zarr-python's arguments, as `src/create.rs` takes them."""

import itertools
import json
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict

import numpy as np
import numpy.typing as npt

from zarrkit import _native, _types
from zarrkit._attributes import attributes_json, to_json
from zarrkit._errors import ArgumentError
from zarrkit._transfer import as_values
from zarrkit._types import Description, Values

Grid: TypeAlias = Literal["auto", False] | int | Sequence[int | Sequence[int] | None] | None
Codec: TypeAlias = Any
"""A dictionary in either format, or a codec of zarr-python or numcodecs. A compressor can be text too."""


class NodeOptions(TypedDict, total=False):
    attributes: Mapping[str, Any] | None
    zarr_format: Literal[2, 3] | None
    """The default is that of the groups above, or else 3."""
    overwrite: bool


class ArrayOptions(NodeOptions, total=False):
    shape: int | Sequence[int] | None
    dtype: npt.DTypeLike | None
    data: npt.ArrayLike | None
    """The values, which also give the shape and the type if those are left out."""
    chunks: Grid
    shards: Grid
    fill_value: Any
    compressors: Codec | Sequence[Codec] | None
    compressor: Codec | None
    filters: Codec | Sequence[Codec] | None
    serializer: Codec
    order: Literal["C", "F"] | None
    chunk_key_encoding: Any
    dimension_separator: Literal[".", "/"] | None
    """That of the keys of format 2."""
    dimension_names: Iterable[str | None] | None


@dataclass(frozen=True, kw_only=True)
class NewArray:
    shape: tuple[int, ...]
    data_type: str
    chunks: tuple[int, ...] | None
    shards: tuple[int, ...] | None
    has_usual_shards: bool
    edges: list[list[tuple[int, int]]] | None
    """For a rectilinear grid, the runs of a length and a count along each axis."""
    fill: bytes | None
    has_no_fill: bool
    is_fortran: bool
    filters: list[str]
    serializer: str | None
    compressors: list[str] | None
    key_encoding: tuple[bool, bool] | None
    """Whether it is v2's, and whether it has slashes."""
    dimension_names: list[str] | None


@dataclass(frozen=True)
class NewNode:
    zarr_format: int | None
    attributes: str | None
    overwrite: bool
    array: NewArray | None


def check_names(options: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted({*options} - {*known}):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")


def check_format(zarr_format: object) -> None:
    if zarr_format not in (None, 2, 3):
        raise ArgumentError(f"zarr_format is 2 or 3, not {zarr_format!r}")


def new_group(options: NodeOptions) -> NewNode:
    check_names(options, NodeOptions.__annotations__)
    return _new_node(options, None)


def _new_node(options: NodeOptions, array: NewArray | None) -> NewNode:
    check_format(zarr_format := options.get("zarr_format"))
    attributes = options.get("attributes")
    text = attributes_json(attributes) if attributes else None
    return NewNode(zarr_format, text, bool(options.get("overwrite")), array)


def new_array(options: ArrayOptions, usual_format: int | None = None) -> tuple[NewNode, Values | None]:
    """The array and its values. Those are in memory and sure to fit it before anything is overwritten."""
    check_names(options, ArrayOptions.__annotations__)
    data, given_shape, given_type = options.get("data"), options.get("shape"), options.get("dtype")
    if data is None and given_shape is None:
        raise TypeError("a new array needs a shape or data")
    if given_type is None and data is not None:
        data = np.asarray(data)
        given_type = _types.type_of(data)
        _check_strings(data, given_type)
    filters = _codecs(options.get("filters")) or []
    data_type, description, subarray = resolve_type(float if given_type is None else given_type, filters)
    dtype = _types.numpy_type(description)
    if description == "object":
        raise ArgumentError("the dtype object does not say what the objects are: use str or bytes, or name a filter")

    shape = None if given_shape is None else lengths("shape", given_shape)
    values = None if data is None else as_values(data, dtype, 64 if shape is None else len(shape) + len(subarray))
    if values is not None:
        shape = values.shape[: values.ndim - len(subarray)] if shape is None else shape
        if values.shape != (*shape, *subarray):
            raise ArgumentError(f"the data has the shape {values.shape}, not {(*shape, *subarray)}")
        for item in values.flat if dtype.kind == "O" else ():
            _types.element_bytes(description, item)
    assert shape is not None

    (chunks, chunk_edges), (shards, shard_edges) = (
        _grid(name, options.get(name), shape) for name in ("chunks", "shards")
    )
    if chunk_edges and options.get("shards") is not None:
        raise ArgumentError("the chunks in a shard all have one shape")
    if (order := options.get("order")) not in (None, "C", "F"):
        raise ArgumentError(f"the order is 'C' or 'F', not {order!r}")
    if "compressor" in options and "compressors" in options:
        raise TypeError("give compressors or compressor, not both")
    compressors = _codecs(options.get("compressors", options.get("compressor", "auto")), dtype)
    fill, names = options.get("fill_value"), options.get("dimension_names")
    has_no_fill = fill is None and "fill_value" in options and (options.get("zarr_format") or usual_format) == 2
    if fill is None and dtype.kind in "mM" and not has_no_fill:
        fill = "NaT"
    array = NewArray(
        shape=shape,
        data_type=data_type,
        chunks=chunks,
        shards=shards,
        has_usual_shards=_is_auto(options.get("shards")),
        edges=chunk_edges or shard_edges,
        fill=None if fill is None else _types.element_bytes(description, fill),
        has_no_fill=has_no_fill,
        is_fortran=order == "F",
        filters=filters,
        serializer=next(iter(_codecs(options.get("serializer")) or ()), None),
        compressors=compressors,
        key_encoding=_key_encoding(options.get("chunk_key_encoding"), options.get("dimension_separator")),
        dimension_names=None
        if names is None
        else [name or "" for name in ([names] if isinstance(names, str) else names)],
    )
    return _new_node(options, array), values


def resolve_type(given: Any, filters: Sequence[str] = ()) -> tuple[str, Description, list[int]]:
    """A type as JSON, its description, and the shape of any sub-array."""
    text = to_json(_types.spelling(given))
    description, subarray = _native.resolve_type(text, list(filters))
    return text, json.loads(description), subarray


def _check_strings(data: Values, inferred: Any) -> None:
    """A cast would store a missing value as "None" or "nan"."""
    if inferred is str or hasattr(inferred, "na_object"):
        for item in data.flat:
            if not isinstance(item, str):
                raise ArgumentError(f"the data holds {item!r} among its strings: to store it as text, give dtype=str")


def lengths(name: str, given: SupportsIndex | Iterable[SupportsIndex]) -> tuple[int, ...]:
    found = tuple(map(operator.index, given if isinstance(given, Iterable) else [given]))
    if not all(0 <= length < 2**63 for length in found):
        raise ArgumentError(f"the {name} {found} has a length that is negative, or too large")
    return found


def _is_auto(given: object) -> bool:
    return isinstance(given, str) and given == "auto"


def _grid(name: str, given: Any, shape: tuple[int, ...]) -> tuple[tuple[int, ...] | None, list[Any] | None]:
    """The shape of a regular grid's cells, or else the runs of a rectilinear one's edges."""
    if name == "chunks" and given is False:
        given = -1
    if given is None or _is_auto(given):
        return None, None
    if isinstance(given, str | bool | Mapping):
        raise ArgumentError(f"{name} is a shape or 'auto', not {given!r}")
    axes = list(given) if isinstance(given, Iterable) else [given] * len(shape)
    if len(axes) != len(shape):
        raise ArgumentError(f"the {name} {tuple(axes)} do not have the {len(shape)} axes of the shape {shape}")

    def edges(axis: Any, length: int) -> tuple[int, ...]:
        is_whole = axis is None or (not isinstance(axis, Iterable) and axis == -1)
        if 0 in (found := lengths(name, max(length, 1) if is_whole else axis)):
            raise ArgumentError(f"the {name} {tuple(axes)} have a length of 0")
        return found

    def runs(axis: Any, length: int) -> list[tuple[int, int]]:
        if isinstance(axis, Iterable):
            return [(edge, len(list(run))) for edge, run in itertools.groupby(edges(axis, length))]
        return [(edge, max(1, -(-length // edge))) for edge in edges(axis, length)]

    if any(isinstance(axis, Iterable) for axis in axes):
        return None, list(map(runs, axes, shape))
    return tuple(edge for (edge,) in map(edges, axes, shape)), None


def _codecs(given: Any, dtype: np.dtype[Any] | None = None) -> list[str] | None:
    """The JSON of each codec, or a compressor's text. None leaves the choice to zarrkit."""
    if _is_auto(given):
        return None
    codecs = [] if given is None else given if isinstance(given, list | tuple) else [given]
    return [
        codec if isinstance(codec, str) and dtype is not None else to_json(codec_settings(codec, dtype))
        for codec in codecs
    ]


def codec_settings(codec: Any, dtype: np.dtype[Any] | None) -> Mapping[str, Any]:
    if isinstance(codec, Mapping):
        return codec
    if hasattr(codec, "to_dict"):
        settings = dict(codec.to_dict())
        # zarr-python's blosc leaves these open until it knows the array.
        size = dtype.itemsize if dtype is not None and dtype.kind not in "OT" else 1
        suited = {"typesize": size, "shuffle": "shuffle" if size > 1 else "bitshuffle"}
        for name in suited.keys() & getattr(codec, "_tunable_attrs", ()):
            settings["configuration"] = settings["configuration"] | {name: suited[name]}
        return settings
    if hasattr(codec, "get_config"):
        return dict(codec.get_config())
    raise TypeError(f"a codec is a dictionary, or an object of zarr-python or numcodecs, not {codec!r}")


def _key_encoding(given: Any, separator: str | None) -> tuple[bool, bool] | None:
    if separator is not None:
        if given is not None:
            raise TypeError("give chunk_key_encoding or dimension_separator, not both")
        given = {"name": "v2", "separator": separator}
    if given is None:
        return None
    encoding: Mapping[str, Any] = {"name": given} if isinstance(given, str) else codec_settings(given, None)
    name = encoding.get("name")
    separator = encoding.get("configuration", encoding).get("separator", "." if name == "v2" else "/")
    if name not in ("default", "v2") or separator not in (".", "/"):
        raise ArgumentError(f"a chunk key encoding is named 'default' or 'v2', and has '/' or '.', unlike {given!r}")
    return name == "v2", separator == "/"
