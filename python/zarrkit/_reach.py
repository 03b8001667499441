"""From whatever names a node to the way there. zarr-python is imported only for its own objects."""

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypedDict, Unpack

from zarrkit._errors import AlreadyExistsError
from zarrkit._location import REVISIONS, Follow, Location, locate

if TYPE_CHECKING:
    from zarr.abc.store import Store
    from zarr.storage import StorePath


class _OwnNode(Protocol):
    @property
    def location(self) -> Location: ...


class _ZarrNode(Protocol):
    @property
    def store_path(self) -> "StorePath": ...


Where: TypeAlias = "str | os.PathLike[str] | Location | _OwnNode | Store | StorePath | _ZarrNode | dict[str, Any]"


class StoreOptions(TypedDict, total=False):
    """The fields of a `Location`, and fsspec's options."""

    follow: Follow
    branch: str | None
    tag: str | None
    snapshot: str | None
    anonymous: bool
    forbidden_is_missing: bool
    profile: str | None
    endpoint_url: str | None
    variables: Mapping[str, str]
    retries: int | None
    timeout: float | None
    storage_options: dict[str, Any] | None


OPTIONS = {field.name for field in fields(Location) if field.kw_only} | {"storage_options"}


@dataclass(frozen=True, repr=False)
class Adapted:
    """A node whose store hands over its bytes. See `src/reach.rs`."""

    adapter: object
    address: str | None
    node: str = ""
    has_consolidated: bool = True
    is_icechunk: bool = False


Route: TypeAlias = Location | Adapted


def is_place(where: object) -> bool:
    if isinstance(where, str | bytes | os.PathLike | Location | dict) or _is_mapper(where):
        return True
    return isinstance(getattr(where, "location", None), Location) or _zarr_path(where) is not None


def _is_mapper(where: object) -> bool:
    return isinstance(where, getattr(sys.modules.get("fsspec"), "FSMap", ()))


def _zarr_path(where: object) -> "StorePath | None":
    if (zarr := sys.modules.get("zarr")) is None or not hasattr(zarr, "AsyncArray"):
        return None
    if isinstance(where, zarr.abc.store.Store):
        where = zarr.storage.StorePath(where)
    elif isinstance(where, zarr.Array | zarr.Group | zarr.AsyncArray | zarr.AsyncGroup):
        where = where.store_path
    return where if isinstance(where, zarr.storage.StorePath) else None


def place(where: Where, below: str = "", **options: Unpack[StoreOptions]) -> Location:
    if unknown := sorted(options.keys() - OPTIONS):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    location = _location(where)
    if (storage_options := options.pop("storage_options", None)) is not None:
        from zarr.storage import FsspecStore

        if not isinstance(location.store, str):
            raise TypeError("storage_options are for a URL, not for a store that is open")
        location = replace(location, store=FsspecStore.from_url(location.store, storage_options))
    follow = options.pop("follow", ())
    settings: dict[str, Any] = dict(options)
    if any(settings.get(name) is not None for name in REVISIONS):
        settings = dict.fromkeys(REVISIONS) | settings
    else:
        settings = {name: it for name, it in settings.items() if name not in REVISIONS}
    return locate(replace(location, **settings) if settings else location, below, follow)


def _location(where: Any) -> Location:
    if isinstance(where, Location):
        return where
    if isinstance(where, str | bytes | os.PathLike):
        return Location(os.fsdecode(where))
    if isinstance(where, dict):
        from zarr.storage import MemoryStore

        return Location(MemoryStore(where))
    if _is_mapper(where):
        from zarr.storage import FsspecStore

        return Location(FsspecStore.from_mapper(where))
    if (path := _zarr_path(where)) is not None:
        return Location(path.store, path.path)
    if isinstance(location := getattr(where, "location", None), Location):
        return location
    raise TypeError(f"expected a path, a URL, a Location, a node or a zarr-python store, not a {type(where).__name__}")


def reach(location: Location, *, writes: bool) -> Route:
    if isinstance(location.store, str | os.PathLike):
        return location
    from zarrkit._zarr_stores import is_icechunk, route

    found = route(location.store, location.node, writes=writes)
    if isinstance(found, Location):
        return replace(found, node=location.node, follow=location.follow)
    return Adapted(*found, location.node, location.store.supports_consolidated_metadata, is_icechunk(location.store))


def address(location: Location) -> str:
    """The same by any way to one node, as far as that can be told. That of a node below it starts with it."""
    route = reach(location, writes=True)
    store = str(route.store if isinstance(route, Location) else route.address).removeprefix("file://")
    if "://" not in store:
        return f"{Path(store, route.node).resolve().as_posix()}/"
    return f"{store.partition('?')[0].rstrip('/')}/{route.node}".rstrip("/") + "/"


def can_delete(location: Location) -> bool:
    return bool(getattr(location.store, "supports_deletes", True))


@contextlib.contextmanager
def writing(location: Location) -> Iterator[None]:
    """Afterwards, tells a store of zarr-python's that it may have been written behind its back."""
    try:
        yield
    finally:
        if not isinstance(location.store, str | os.PathLike):
            from zarrkit._stores import forget_listings

            forget_listings(location.store)


def check_apart(source: Route, destination: Route) -> None:
    """The copy itself cannot tell that a path and a Python store lead to the same files."""

    def files(route: Route) -> Path | None:
        if isinstance(route, Location):
            return None if "://" in str(route.store) else Path(str(route.store), route.node).resolve()
        path = (route.address or "").removeprefix("file://")
        return None if path == (route.address or "") else Path(path, route.node).resolve()

    one, other = files(source), files(destination)
    is_mixed = type(source) is not type(destination)
    if is_mixed and one and other and (one.is_relative_to(other) or other.is_relative_to(one)):
        raise AlreadyExistsError(f"{str(other)!r} overlaps the source: copy to somewhere else")
