"""`zarrkit tree` and `zarrkit info`"""

import json
from dataclasses import dataclass, fields
from typing import Any, Literal, Unpack

from zarrkit import _native
from zarrkit._chores.arguments import check_count, to_read
from zarrkit._chores.progress import ShowProgress, watching
from zarrkit._chores.report import Report
from zarrkit._reach import Route, StoreOptions, Where
from zarrkit._threads import budget


@dataclass(frozen=True)
class Request:
    is_tree: bool
    depth: int | None
    storage: bool
    list_chunks: bool = False


@dataclass(frozen=True, kw_only=True)
class StorageInfo:
    """What an array has stored. Where it has shards, it is those that are counted."""

    total_chunks: int | None
    stored_chunks: int
    stored_bytes: int
    decoded_bytes: int | None
    compression_ratio: float | None
    chunks: dict[tuple[int, ...], int] | None
    """With `list_chunks`, the stored size of each by its index."""


@dataclass(frozen=True, kw_only=True)
class NodeInfo:
    """A node, in the same terms for every format. What is unknown or does not apply is None."""

    path: str
    node_type: Literal["array", "group"] | None
    zarr_format: Literal[2, 3, "draft"] | None
    attributes: dict[str, Any] | None
    error: str | None
    """Why it does not open."""
    shape: tuple[int, ...] | None
    dimension_names: tuple[str | None, ...] | None
    data_type: str | None
    fill_value: Any
    """As `cat` writes an element in JSON."""
    chunk_shape: tuple[int, ...] | None
    shard_shape: tuple[int, ...] | None
    chunk_grid: dict[str, Any] | None
    codecs: list[dict[str, Any]] | None
    stored_type: Any
    order: Literal["C", "F"] | None
    storage: StorageInfo | None

    def __repr__(self) -> str:
        return f"NodeInfo({', '.join(f'{name}={it!r}' for name, it in vars(self).items() if it is not None)})"


def tree(
    store: Where,
    node: str = "",
    *,
    depth: int | None = None,
    storage: bool = False,
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Report[NodeInfo]:
    """A node and those up to `depth` levels below it, shown one to a line. `storage` also measures what is stored.

    A node that does not open has an `error`, and hides no other.
    """
    return _survey(to_read(store, node, options), Request(True, depth, storage), threads, progress)


def info(
    store: Where,
    node: str = "",
    *,
    depth: int | None = None,
    storage: bool = False,
    list_chunks: bool = False,
    threads: int | None = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> Report[NodeInfo]:
    """As `tree`, but each node is shown with all of its metadata. `list_chunks` gives each stored chunk too."""
    return _survey(to_read(store, node, options), Request(False, depth, storage, list_chunks), threads, progress)


def _survey(route: Route, request: Request, threads: int | None, progress: ShowProgress) -> Report[NodeInfo]:
    check_count("the depth", request.depth)
    with watching(progress, "measuring") as observer:
        text, document = _native.survey(route, budget(threads), observer, request)
    nodes = {it["path"]: _node_info(it) for it in json.loads(document)["nodes"]}
    return Report(nodes, "\n".join([text, *(f"error: {it.error}" for it in nodes.values() if it.error)]))


def _node_info(members: dict[str, Any]) -> NodeInfo:
    found: dict[str, Any] = {it.name: members.get(it.name) for it in fields(NodeInfo)}
    for name in ("shape", "dimension_names", "chunk_shape", "shard_shape"):
        found[name] = None if found[name] is None else tuple(found[name])
    if found["zarr_format"] in ("2", "3"):
        found["zarr_format"] = int(found["zarr_format"])
    if storage := found["storage"]:
        chunks = {tuple(it["index"]): it["bytes"] for it in storage["chunks"]} if "chunks" in storage else None
        found["storage"] = StorageInfo(**storage | {"chunks": chunks})
    return NodeInfo(**found)
