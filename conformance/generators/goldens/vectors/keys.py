"""Where things are kept: the cells of a grid, the keys of chunks, and the paths and names of nodes."""

import bisect
import itertools
import math
from collections.abc import Iterator

from zarr.core.chunk_key_encodings import parse_chunk_key_encoding
from zarr.storage._utils import normalize_path

from ..elements import Json
from ..model import Format, codec
from .model import Table, gives, refused
from .nodes import DRAFT, FORMATS, about, rectilinear

MAX = 2**64 - 1
RANGE = "Indices are 64-bit integers in every implementation."


def chunk_keys() -> Iterator[Json]:
    for name, separator in itertools.product(("default", "v2", "draft"), "/."):
        encoding = {"encoding": name, "separator": separator}
        for cell in ((1, 23, 0), (), (0,), (MAX, 10)):
            peer = parse_chunk_key_encoding(codec("v2" if name == "draft" else name, separator=separator))
            key = "c" * (name == "draft") + peer.encode_chunk_key(cell)
            basis = DRAFT if name == "draft" else f"v3.chunk-key.{name}.{'format' if cell else 'scalar'}"
            yield gives(basis + " v2.chunk.key" * (name == "v2"), encoding | {"cell": cell}, key=key)
            yield gives(basis, encoding | {"key": key, "rank": len(cell)}, cell=cell)
    usual = {"encoding": "default", "separator": "/"}
    for key in ("c/1", "c/1/2/3", "c/01/2", "c/+1/2", "c/-1/2", "c/1/", "c.1.2", "1/2", f"c/1/{MAX + 1}"):
        yield gives("v3.chunk-key.default.format", usual | {"key": key, "rank": 2}, cell=None)
    yield gives("v3.chunk-key.default.scalar", usual | {"key": "c/0", "rank": 0}, cell=None)


def edges(length: int, axis: Json) -> list[int]:
    """The length of each chunk that holds part of the axis."""
    entries = [[axis, length]] if isinstance(axis, int) else axis
    listed = [edge for entry in entries for edge in ([entry] if isinstance(entry, int) else [entry[0]] * entry[1])]
    return [
        edge for edge, start in zip(listed, itertools.accumulate(listed, initial=0), strict=False) if start < length
    ]


def grid(basis: str, shape: list[int], axes: Json, element: list[int]) -> Json:
    """Works the answer out from a list of every chunk."""
    lengths = [edges(length, axis) for length, axis in zip(shape, axes, strict=True)]
    starts = [list(itertools.accumulate(axis, initial=0)) for axis in lengths]
    cell = [bisect.bisect_right(axis, index) - 1 for axis, index in zip(starts, element, strict=True)]
    regular = basis.startswith("v3.")
    return gives(
        basis,
        {
            "shape": shape,
            "chunk_grid": codec("regular", chunk_shape=axes) if regular else rectilinear(axes),
            "element": element,
        },
        cell_counts=list(map(len, lengths)),
        chunks=math.prod(map(len, lengths)),
        edge_lengths=[sorted(set(axis)) for axis in lengths],
        cell=cell,
        extents=[axis[index : index + 2] for axis, index in zip(starts, cell, strict=True)],
        chunk_shape=[axis[index] for axis, index in zip(lengths, cell, strict=True)],
    )


def grids() -> Iterator[Json]:
    # The first of each kind is the example in its specification.
    yield grid("v3.grid.regular.layout", [10, 200, 3000], [5, 20, 400], [7, 150, 900])
    yield grid("v3.grid.regular.edge", [7, 1], [3, 5], [6, 0])
    yield grid("v3.grid.regular.layout", [], [], [])
    axes: Json = [4, [1, 2, 3], [[4, 2]], [[1, 3], 3], [4, 4, 4]]
    for index in range(6):
        yield grid("rectilinear.indexing rectilinear.uniform-axis rectilinear.listed-axis", [6] * 5, axes, [index] * 5)
    for index in (0, 9, 10, 22, 23):
        yield grid("rectilinear.run-length rectilinear.overflow", [24], [[5, 5, [3, 4], 3, [2, 2], 7]], [index])

    def given(shape: list[int], axes: Json) -> Json:
        return {"shape": shape, "chunk_grid": rectilinear(axes)}

    count = 10**10
    long = given([2 * count + 3], [[3, [2, count], [MAX, MAX], 5]]) | {"element": [2 * count + 2]}
    yield gives(
        "rectilinear.overflow",
        long,
        cell_counts=[count + 1],
        edge_lengths=[[2, 3]],
        extents=[[2 * count + 1, 2 * count + 3]],
    )
    yield gives("v3.array.rank", given([MAX, MAX, 0], [1, 1, []]), cell_counts=[MAX, MAX, 0], chunks=0)
    yield gives(RANGE, given([MAX, MAX], [1, 1]), chunks=None)
    yield refused(RANGE, given([MAX], [2]), "grid-overflow")
    for clause, axes, rule in [
        ("covers", [[4, 5]], "rectilinear-too-short"),
        ("covers", [[]], "rectilinear-too-short"),
        ("positive", [[10, 0]], "chunk-length"),
        ("positive", [0], "chunk-length"),
        ("run-length", [[[10, 0]]], "rectilinear-run"),
        ("run-length", [[[5, 2, 1]]], "rectilinear-run"),
        ("rank", [5, 5], "chunk-rank"),
    ]:
        yield refused(f"rectilinear.{clause}", given([10], axes), rule)


def paths() -> Iterator[Json]:
    for text in ("", "/", "a", "//a\\b//é/", "foo/bar/", "a.b/..c"):
        path = normalize_path(text)
        names = path.split("/") if path else []
        ancestors = ["/".join(names[:depth]) for depth in range(len(names))]
        basis = "v2.path.normalize v3.hierarchy.path"
        yield gives(
            basis, {"path": text}, path=path, absolute=f"/{path}", name=path.rpartition("/")[2], ancestors=ancestors
        )
    yield from (refused("v2.path.dot-segments", {"path": text}, "path-segment") for text in (".", "a/../b", "a\\.."))
    for path, base, relative in (("a/b/c", "a", "b/c"), ("a", "a", ""), ("ab", "a", None), ("a", "", "a")):
        yield gives("v3.hierarchy.path", {"path": path, "base": base}, relative=relative)

    for version, path in itertools.product(FORMATS, ("", "a/b.c")):
        prefix, node = f"{path}/".lstrip("/"), f"root/{path}".rstrip("/")
        keys: dict[Format, list[str | None]] = {
            "v2": [prefix + name for name in (".zarray", ".zgroup", ".zattrs", ".zmetadata", "", "")],
            "v3": [*[f"{prefix}zarr.json"] * 2, None, f"{prefix}zarr.json", prefix, prefix],
            "draft": [
                f"meta/{node}.array.json",
                f"meta/{node}.group.json",
                None,
                None if path else "meta/root/consolidated/.zmetadata",
                f"data/{node}/",
                f"meta/{node}/",
            ],
        }
        roles = ("array", "group", "attributes", "consolidated", "chunks", "children")
        basis = about(version, "v2.path.prefix", "v3.key.metadata v3.key.data")
        yield gives(basis, {"path": path, "format": version}, keys=dict(zip(roles, keys[version], strict=True)))


def names() -> Iterator[Json]:
    own = "A node cannot have the name of one of its format's documents."
    table: list[tuple[str, str, str, str]] = [
        # A name, the formats that refuse it, and the basis in v2 and in v3.
        ("a-1_b.c", "", "v2.path.prefix", "v3.name.portable"),
        ("é", "draft", "zarr-python 2 takes names that are not ASCII.", "v3.name.utf8"),
        ("", "v2 v3 draft", "v2.path.normalize", "v3.name.nonempty"),
        ("a/b", "v2 v3 draft", "v2.group.members", "v3.name.no-slash"),
        ("a\\b", "v2 draft", "v2.path.normalize", "v3.name.nonempty"),
        ("..", "v2 v3 draft", "v2.path.dot-segments", "v3.name.not-periods"),
        ("...", "v3", "v2.path.dot-segments", "v3.name.not-periods"),
        ("__a", "v3", "v2.path.prefix", "v3.name.reserved-prefix"),
        ("zarr.json", "v3", own, "v3.name.not-zarr-json"),
        (".zarray", "v2", own, own),
    ]
    for (name, refusers, *bases), version in itertools.product(table, FORMATS):
        basis, given = about(version, *bases), {"format": version, "name": name}
        yield (
            refused(basis, given, "node-name") if version in refusers.split() else gives(basis, given, path=f"a/{name}")
        )
    yield refused("v3.name.reserved-prefix", {"format": "v3", "path": "a/__b/c"}, "node-name")


def tables() -> Iterator[Table]:
    yield Table("chunk-keys/keys", "The key of each cell of a grid, and back.", "zarr", chunk_keys())
    yield Table("chunk-keys/grids", "The cell that holds an element.", "", grids())
    yield Table("chunk-keys/paths", "The paths of nodes, and the keys under them.", "zarr", paths())
    yield Table("chunk-keys/names", "The names that a new node can have.", "", names())
