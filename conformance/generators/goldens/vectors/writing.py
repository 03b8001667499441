"""The documents of new arrays, of edited nodes, and of consolidated hierarchies."""

import json
import warnings
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import zarr

from ..elements import Json
from ..model import BIG, GZIP, Format, codec, numcodec
from .data_types import words
from .model import Table, gives, refused
from .nodes import DIMENSIONS, DRAFT, ENTRY_POINT, FORMATS, USUAL, about, array, group, stored
from .reading import DELTA, IGNORABLE, XARRAY, ZLIB

SUBARRAY = "zarr-python 2 adds the axes of a sub-array type to the array's."
ZMETADATA = "zarr-python keeps the consolidated metadata of version 2 in .zmetadata."
REQUIRED = ("v2.array.required-keys", "v3.array.required-keys v3.array.fill-value-recorded")


def asked(version: Format, **settings: Json) -> Json:
    """Version 3 takes a type without a byte order."""
    merged = USUAL | settings
    if version == "v3":
        merged["data_type"] = array(version, **settings)["zarr.json"]["data_type"]
        del merged["dtype"]
    return {"format": version, **{name: value for name, value in merged.items() if value is not ...}}


def creation() -> Iterator[Json]:
    earlier: list[Json] = [
        {"filters": [DELTA], "compressor": ZLIB},
        {"order": "F", "dtype": ">i2"},
        {"fill_value": None},
    ]
    own: dict[Format, list[Json]] = {
        "v2": [*earlier, {"separator": "/"}],
        "v3": [
            {"codecs": [BIG, GZIP]},
            {"separator": "."},
            {"key_encoding": "v2", "separator": "/"},
            {"dimension_names": ["y", None]},
        ],
        "draft": [*earlier, {"separator": "."}, {"chunks_per_shard": [2, 2]}],
    }
    for version in FORMATS:
        basis = about(version, *REQUIRED)
        common: list[Json] = [
            {},
            {"attributes": {"units": "K"}},
            {"dimension_names": ["y", "x"]},
            {"dimension_names": [None, None]},
        ]
        for settings in common + own[version]:
            yield gives(basis, asked(version, **settings), documents=array(version, **settings))
        whole = array(version, shape=[10, 0], chunk_shape=[10, 1], fill_value=0)
        yield gives(basis, asked(version, shape=[10, 0], chunk_shape=..., fill_value=...), documents=whole)
        yield gives(basis, asked(version, shape=[10, 0], chunk_shape=[10, 0], fill_value=0), documents=whole)
        yield gives(
            SUBARRAY, asked(version, subarray=[2]), documents=array(version, shape=[10, 6, 2], chunk_shape=[4, 3, 2])
        )
        yield refused(
            about(version, "v2.array.chunks", "v3.chunk.nonzero"), asked(version, chunk_shape=[0, 3]), "chunk-length"
        )
        yield refused(
            about(version, XARRAY, "v3.array.dimension-names"), asked(version, dimension_names=["x"]), "dimension-names"
        )

    runs = [[[2, 1], [4, 2]], [[3, 2]]]
    yield gives(
        "rectilinear.run-length",
        asked("v3", chunk_shapes=runs),
        documents=array("v3", chunk_shapes=[[2, [4, 2]], [[3, 2]]]),
    )
    for name, serializer in (("string", "vlen-utf8"), ("bytes", "vlen-bytes")):
        text = {"data_type": name, "fill_value": ""}
        chain = [{"name": serializer, "configuration": {}}]
        yield gives(f"dtype.{name}.values", asked("v3", **text), documents=array("v3", codecs=chain, **text))
    example: Json = {"data_type": words(2, 2), "fill_value": [1, 2]}
    yield gives("v3.dtype.extension", asked("v3", **example), documents=array("v3", **example))
    misfits: list[tuple[Format, Json]] = [
        ("v2", {"codecs": [BIG]}),
        ("v2", {"chunks_per_shard": [1, 1]}),
        ("v2", {"chunk_shapes": runs}),
        ("v2", {"key_encoding": "default"}),
        ("v2", {"dimension_names": ["x", None]}),
        ("v3", {"compressor": ZLIB}),
        ("v3", {"filters": [DELTA]}),
        ("v3", {"order": "F"}),
        ("draft", {"compressor": numcodec("zfpy")}),
        ("draft", {"attributes": {"filters": []}}),
    ]
    yield from (
        refused(about(version, *REQUIRED), asked(version, **settings), "metadata-inexpressible")
        for version, settings in misfits
    )


def edits() -> Iterator[Json]:
    for version in FORMATS:
        extra = {"v2": {"_NCZARR_ARRAY": {}}, "v3": {"hint": IGNORABLE}, "draft": {}}[version]
        kept = {"v2": {}, "v3": {}, "draft": {"filters": [DELTA], "chunks_per_shard": [2, 1]}}[version]
        before, basis = array(version, extra, **kept), about(version, "v2.array.shape", "v3.array.shape")
        yield gives(
            basis, stored(version, before, shape=[20, 3]), documents=array(version, extra, shape=[20, 3], **kept)
        )
        yield refused(basis, stored(version, before, shape=[20]), "shape")
        empty = array(version, shape=[0, 6], chunk_shape=[0, 3])
        yield gives(basis, stored(version, empty, shape=[10, 6]), documents=array(version, chunk_shape=[1, 3]))

        basis, new = about(version, "v2.attributes.document", "v3.array.attributes"), {DIMENSIONS: ["y", "x"]}
        names = None if version == "v3" else ["y", "x"]
        yield gives(
            basis,
            stored(version, before, attributes=new),
            documents=array(version, extra, attributes=new, **kept),
            dimension_names=names,
        )
        yield gives(basis, stored(version, group(version, old=1), attributes={"n": 2}), documents=group(version, n=2))
        yield refused(basis, stored(version, before, attributes=[]), "attributes")

    for old, version in permutations(FORMATS, 2):
        settings: Json = {"dimension_names": ["y", "x"], "attributes": {"units": "K"}}
        if "v3" not in (old, version):
            settings |= {"compressor": ZLIB, "order": "F"}
        keys = {"key_encoding": "v2", "separator": "."} if (old, version) == ("v2", "v3") else {}
        basis = DRAFT if "draft" in (old, version) else XARRAY
        yield gives(
            basis, stored(old, array(old, **settings), to_format=version), documents=array(version, **settings, **keys)
        )
        hinted = group(old, {"hint": IGNORABLE}, n=1)
        yield gives(
            about(version, "v2.group.extra-keys", "v3.group.required-keys"),
            stored(old, hinted, to_format=version),
            documents=group(version, n=1),
        )
    sharded = array("draft", chunks_per_shard=[2, 1])
    yield gives(DRAFT, stored("draft", sharded, to_format="v2"), documents=array("v2"))
    uneven, grown = (array("v3", shape=[n], chunk_shapes=[[2, [4, count]]]) for n, count in ((10, 2), (15, 4)))
    yield gives("rectilinear.covers", stored("v3", uneven, shape=[15]), documents=grown)
    marked = group("v3", {"consolidated_metadata": inline({})})
    yield gives("v3.group.consolidated-metadata", stored("v3", marked, consolidated=False), documents=group("v3"))


def inline(entries: Json) -> Json:
    return {"kind": "inline", "must_understand": False, "metadata": entries}


def consolidated_by_zarr_python(zarr_format: int, groups: list[str], arrays: list[str]) -> Json:
    store: dict[str, Any] = {}
    for path in groups:
        zarr.create_group(store, path=path, zarr_format=zarr_format, attributes={"at": path})
    for path in arrays:
        zarr.create_array(store, name=path, shape=(3,), dtype="i1", zarr_format=zarr_format, attributes={"at": path})
    with warnings.catch_warnings(action="ignore"):
        zarr.consolidate_metadata(store)
    return json.loads(
        store["zarr.json" if zarr_format == 3 else ".zmetadata"].to_bytes(),
        object_pairs_hook=lambda pairs: dict(sorted(pairs)),
    )


def consolidation() -> Iterator[Json]:
    groups, arrays = ["", "a", "a/b"], ["a-b", "a/b/c", "a/x", "ab"]
    children = {"": ["a", "a-b", "ab"], "a": ["a/b", "a/x"], "a/b": ["a/b/c"]}
    nodes = {
        path: {
            "kind": "group" if path in groups else "array",
            "attributes": {"at": path},
            "children": children.get(path, []),
        }
        for path in groups + arrays
    }
    v2, v3 = (consolidated_by_zarr_python(number, groups, arrays) for number in (2, 3))
    # zarr-python's marks on child groups are against the specification of .zgroup.
    unmarked = {key: {"zarr_format": 2} if key.endswith(".zgroup") else value for key, value in v2["metadata"].items()}
    entries = {"zarr.json": ENTRY_POINT}
    for path in nodes:
        node = group("draft", at=path) if path in groups else array("draft", attributes={"at": path})
        entries |= {key.replace("root", f"root/{path}".rstrip("/")): value for key, value in node.items()}
    draft = {"zarr_consolidated_format": 1, "metadata": entries}
    basis = "v3.group.consolidated-metadata"
    for version, why, document, written in [
        ("v2", ZMETADATA, v2, v2 | {"metadata": unmarked}),
        ("v3", basis, v3, v3),
        ("draft", DRAFT, draft, draft),
    ]:
        given = {"format": version, "document": document}
        yield gives(why, given, nodes=nodes, written=written)
        rest = {"": nodes[""] | {"children": ["a-b", "ab"]}, "a-b": nodes["a-b"], "ab": nodes["ab"]}
        yield gives(why, given | {"remove": "a"}, nodes=rest)

    def holding(entries: Json) -> Json:
        return group("v3", {"consolidated_metadata": inline(entries)})["zarr.json"]

    def v3_given(document: Json) -> Json:
        return {"format": "v3", "document": document}

    leaf = array("v3", codecs=[codec("bytes", endian="little")])["zarr.json"]
    yield gives(basis, v3_given(holding({"a": holding({"x": leaf})})), written=holding({"a": holding({}), "a/x": leaf}))
    yield gives(basis, v3_given(group("v3")["zarr.json"]), nodes=None)
    yield refused(
        basis,
        v3_given(holding({"../a": {}, "/": {}, "b": {"zarr_format": 3}})),
        "consolidated-metadata " * 2 + "missing-member",
    )
    yield refused(basis, v3_given(holding([])), "wrong-type")
    yield refused(
        ZMETADATA,
        {"format": "v2", "document": v2 | {"zarr_consolidated_format": 2, "metadata": {}}},
        "consolidated-metadata",
    )


def tables() -> Iterator[Table]:
    yield Table("metadata/creation", "The documents of a new array.", "", creation())
    yield Table("metadata/edits", "A node's documents after one change.", "", edits())
    yield Table("metadata/consolidated", "The documents of a hierarchy, under one key.", "zarr", consolidation())
