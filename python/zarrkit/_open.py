"""Opening and creating nodes, by their store."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, cast

from zarrkit import _native, _reach
from zarrkit._array import Array
from zarrkit._errors import AlreadyExistsError, ArgumentError, NotFoundError
from zarrkit._group import Group, wrap
from zarrkit._layouts import ArrayOptions, NewNode, NodeOptions, check_format, check_names, new_array, new_group
from zarrkit._location import Location
from zarrkit._node import Settings, open_handle
from zarrkit._reach import StoreOptions, Where
from zarrkit._writer import check_not_appending

Mode: TypeAlias = Literal["r", "r+", "a", "w", "w-", "x"]


class HandleOptions(TypedDict, total=False):
    path: str | None
    """Another name for the argument `node`."""
    name: str | None
    """So is this."""
    threads: int | None
    cache: int | str | None
    """How many bytes of decoded chunks to keep, such as `"512MiB"`. The default is none."""
    use_consolidated: bool | None
    """The default is to use consolidated metadata where the store is remote, or cannot be listed."""


class GroupOptions(NodeOptions, HandleOptions, StoreOptions, total=False):
    pass


class Options(ArrayOptions, HandleOptions, StoreOptions, total=False):
    pass


def open(store: Where, node: str = "", *, mode: Mode | None = None, **options: Unpack[Options]) -> Array | Group:
    """Opens the array or group at the path `node` of a store in any format.

    The `mode` is "r" to read and "r+" to write too. "a" creates the node if there is none, "w" replaces any, and "w-"
    or "x" must create it. A new node is an array if the options have a `shape` or `data`, and otherwise a group.
    With either of those the default mode is "a", and without them "r".
    """
    return _open(store, node, mode, dict(options), Array if _describes_array(options) else None)


def open_array(store: Where, node: str = "", *, mode: Mode | None = None, **options: Unpack[Options]) -> Array:
    """As `open`, where the node must be an array."""
    return cast(Array, _open(store, node, mode, dict(options), Array))


def open_group(store: Where, node: str = "", *, mode: Mode = "r", **options: Unpack[GroupOptions]) -> Group:
    """As `open`, where the node must be a group."""
    return cast(Group, _open(store, node, mode, dict(options), Group))


def open_consolidated(store: Where, node: str = "", *, mode: Mode = "r", **options: Unpack[GroupOptions]) -> Group:
    """As `open_group`, from the consolidated metadata if there is any."""
    options["use_consolidated"] = True
    return open_group(store, node, mode=mode, **options)


def create(store: Where, node: str = "", **options: Unpack[Options]) -> Array:
    """Creates an array, and any groups that are missing above it. It needs a `shape` or `data`.

    The options are those of `zarr.create_array`. By default it is in format 3, of `float64`, filled with zeros, and
    stored in chunks of a few MiB, with zstd and a checksum.
    """
    return open_array(store, node, mode="w" if options.pop("overwrite", False) else "x", **options)


def create_group(store: Where, node: str = "", **options: Unpack[GroupOptions]) -> Group:
    """Creates a group, and any that are missing above it."""
    return open_group(store, node, mode="w" if options.pop("overwrite", False) else "x", **options)


def _describes_array(options: Mapping[str, Any]) -> bool:
    return options.get("shape") is not None or options.get("data") is not None


def _open(store: Where, node: str, mode: str | None, options: dict[str, Any], kind: type | None) -> Array | Group:
    if mode is None:
        mode = "a" if _describes_array(options) else "r"
    if mode not in ("r", "r+", "a", "w", "w-", "x"):
        raise ArgumentError(f"the mode is 'r', 'r+', 'a', 'w', 'w-' or 'x', not {mode!r}")
    if "overwrite" in options:
        raise TypeError("the mode says whether to overwrite")
    if len(paths := [it for it in (node, options.pop("path", None), options.pop("name", None)) if it]) > 1:
        raise TypeError("give only one of node, path and name")
    location = _reach.place(store, *paths, **{name: options.pop(name) for name in _reach.OPTIONS & options.keys()})
    settings = Settings(
        writes=mode != "r",
        threads=options.pop("threads", None),
        cache=_native.size(str(options.pop("cache", None) or 0)),
        use_consolidated=options.pop("use_consolidated", None),
    )
    check_names(options, ["zarr_format"] if mode in ("r", "r+") else ArrayOptions.__annotations__)
    check_format(zarr_format := options.get("zarr_format"))
    if mode in ("w", "w-", "x"):
        return _create(location, settings, options | {"overwrite": mode == "w"}, kind)
    to_open = replace(settings, zarr_format=zarr_format)
    try:
        handle = open_handle(location, to_open)
    except NotFoundError:
        if mode != "a":
            raise
        try:
            return _create(location, settings, options, kind)
        except AlreadyExistsError as error:
            # Another process may have just created it.
            try:
                handle = open_handle(location, to_open)
            except NotFoundError:
                raise error from None
    found = wrap(location, to_open, handle)
    if kind and not isinstance(found, kind):
        raise ArgumentError(f"{location} is {'a group, not an array' if kind is Array else 'an array, not a group'}")
    return found


def _create(location: Location, settings: Settings, options: Any, kind: type | None) -> Array | Group:
    new: NewNode
    new, values = new_array(options) if kind is Array else (new_group(options), None)
    check_not_appending(location, or_below=new.overwrite)
    with _reach.writing(location):
        node = wrap(location, settings, _native.create(_reach.reach(location, writes=True), settings, new))
    if isinstance(node, Array) and values is not None:
        node[...] = values
    return node
