"""zarr-python's ways to store or load whole arrays. None replaces a node unless it is told to `overwrite`."""

from typing import Any

import numpy as np
import numpy.typing as npt

from zarrkit._array import Array
from zarrkit._copy import copy
from zarrkit._errors import ArgumentError
from zarrkit._layouts import check_names, new_array
from zarrkit._like import like, stored_array
from zarrkit._open import Options, create, create_group, open, open_array
from zarrkit._reach import OPTIONS, Where, is_place, place

COPY_OPTIONS = {"chunks", "shards", "zarr_format", "overwrite", "threads"}
"""Those of `from_array` that `copy` has too."""


def load(store: Where, path: str | None = None, **options: Any) -> Any:
    """An array's values, or a dictionary of those of each array below a group, by its path."""
    if isinstance(node := open(store, path or "", mode="r", **options), Array):
        return node[...]
    return {name: it[...] for name, it in node.members(None) if isinstance(it, Array)}


def save(store: Where, *args: npt.ArrayLike, **kwargs: Any) -> None:
    """`save_array` for one array without a name, and otherwise `save_group`."""
    if len(args) == 1 and kwargs.keys() <= {"path", "zarr_format", "storage_options", "overwrite"}:
        save_array(store, args[0], **kwargs)
    else:
        save_group(store, *args, **kwargs)


def save_array(store: Where, arr: npt.ArrayLike, *, mode: str = "a", **options: Any) -> None:
    """`create(store, data=arr)`. The mode "w" overwrites."""
    if mode not in ("a", "w", "w-", "x"):
        raise ArgumentError(f"the mode is 'a', 'w', 'w-' or 'x', not {mode!r}")
    options.setdefault("overwrite", mode == "w")
    create(store, data=arr, **options)


def save_group(
    store: Where,
    *args: npt.ArrayLike,
    path: str | None = None,
    zarr_format: Any = None,
    storage_options: dict[str, Any] | None = None,
    overwrite: bool = False,
    **kwargs: npt.ArrayLike,
) -> None:
    """Creates a group of these arrays. Those without a name are `arr_0`, `arr_1` and so on."""
    if not (named := dict(**{f"arr_{number}": it for number, it in enumerate(args)}, **kwargs)):
        raise ArgumentError("there is no array to save")
    # A mistyped option must not be stored, nor an array be taken for `overwrite`.
    if not isinstance(overwrite, bool) or not all(hasattr(it, "dtype") for it in named.values()):
        raise TypeError("each argument is an array, but for path, zarr_format, storage_options and overwrite")
    values = {name: new_array({"data": it})[1] for name, it in named.items()}
    group = create_group(
        store, path=path, zarr_format=zarr_format, storage_options=storage_options, overwrite=overwrite
    )
    for name, data in values.items():
        group.create_array(name, data=data)


def from_array(store: Where, *, data: Any, name: str | None = None, write_data: bool = True, **options: Any) -> Array:
    """Creates an array like `data`, with its values. A stored one also gives its attributes and dimension names.

    With no other options than `chunks`, `shards`, `zarr_format` and `overwrite`, this is `copy`, in bounded memory.
    With any other of `create`'s, the values are loaded whole.
    """
    check_names(options, Options.__annotations__)
    location = place(store, name or "", **{it: options.pop(it) for it in OPTIONS & options.keys()})
    options = {option: it for option, it in options.items() if not (isinstance(it, str) and it == "keep")}
    data = data if hasattr(data, "shape") and hasattr(data, "dtype") else np.asarray(data)
    if write_data and not isinstance(data, np.ndarray | np.generic) and options.keys() <= COPY_OPTIONS:
        shapes = {it: _shape(options[it], it, len(data.shape)) for it in ("chunks", "shards") if it in options}
        copy(data, location, **options | shapes)
        return open_array(location, mode="r+", threads=options.get("threads"))
    if is_place(data):
        data = stored_array(data)
        if options.get("zarr_format") not in (None, data.zarr_format) and data.dimension_names:
            raise ArgumentError("only `copy` keeps what a variable masks in another format: copy it first")
        names = data.dimension_names if data.zarr_format == 3 else None
        options = {"attributes": data.attrs, "dimension_names": names} | options
    return create(location, data=data if write_data else None, **like(data, options))


def _shape(given: Any, name: str, rank: int) -> Any:
    """zarr-python's `chunks` or `shards`, as `copy` takes them."""
    if name == "shards" and given is None:
        return "none"
    if name == "chunks" and isinstance(given, str) and given == "auto":
        return None
    return (given or -1,) * rank if isinstance(given, int) else given
