"""Metadata documents, and what a reader learns from them."""

import json
from collections.abc import Iterator

from ..elements import Json
from ..model import BIG, GZIP, LITTLE, Format, codec, numcodec, sharding
from .data_types import OBJECT_CODECS
from .model import Table, gives, refused
from .nodes import ARRAY_KEYS, DIMENSIONS, DRAFT, ENTRY_POINT, FORMATS, about, array, draft_sharding, group, stored

XARRAY = "xarray names the dimensions of a version 2 array in an attribute."
NULLS = "Writers that have no notion of an absent member give null."
IGNORABLE = {"name": "example.cache", "must_understand": False}
DELTA, ZLIB = numcodec("delta", dtype="<i2"), numcodec("zlib", level=1)

# A basis, changes to the members of a sound array, and the rules.
type Row = tuple[str, Json, str]


def sound() -> Iterator[Json]:
    for version, key in zip(FORMATS, ("2.1", "c/2/1", "c2/1"), strict=True):
        documents = array(version, attributes={"units": "K"})
        facts = {"kind": "array", "shape": [10, 6], "elements": 60, "data_type": "int16", "fill_hex": "0700"}
        layout = {"chunk_shape": [4, 3], "last_key": key, "dimension_names": None, "attributes": {"units": "K"}}
        basis = about(version, "v2.array.document v2.attributes.document", "v3.array.required-keys v3.array.attributes")
        yield gives(basis, stored(version, documents), **facts, **layout, conforming=documents)

        documents = array(version, shape=[], chunk_shape=[])
        scalar = {"v2": "0", "v3": "c", "draft": "c0"}[version]
        yield gives(
            about(version, "v2.array.shape", "v3.array.rank"),
            stored(version, documents),
            elements=1,
            last_key=scalar,
            conforming=documents,
        )
        empty = array(version, shape=[0, 6], chunk_shape=[0, 3])
        basis = about(version, "v2.array.chunks", "v3.grid.regular.positive")
        conforming = array(version, shape=[0, 6], chunk_shape=[1, 3])
        yield gives(
            basis, stored(version, empty), "chunk-length-zero", elements=0, chunk_shape=[1, 3], conforming=conforming
        )

        documents = array(version, dimension_names=["y", "x"])
        basis = "v3.array.dimension-names" if version == "v3" else XARRAY
        yield gives(basis, stored(version, documents), dimension_names=["y", "x"], conforming=documents)
        basis = about(version, "v2.group.document v2.attributes.absent", "v3.group.required-keys v3.group.attributes")
        for attributes in ({}, {"title": "é", "filters": [1]}):
            documents = group(version, **attributes)
            yield gives(basis, stored(version, documents), kind="group", attributes=attributes, conforming=documents)
        yield gives(about(version, "v2.group.document", "v3.group.document"), stored(version, {}), kind=None)

    earlier: tuple[Format, ...] = ("v2", "draft")
    for version in earlier:
        chain = {"filters": [DELTA], "compressor": ZLIB, "order": "F", "dtype": ">i2"}
        documents = array(version, separator=".", fill_value=None, **chain)
        basis = about(version, "v2.array.filters v2.array.compressor v2.array.order v2.array.fill-value", "")
        yield gives(
            basis,
            stored(version, documents),
            **chain,
            fill_hex=None,
            attributes={},
            chunks_per_shard=None,
            conforming=documents,
        )
        for names in (["y"], ["y", 1]):
            misnamed = array(version, attributes={DIMENSIONS: names})
            yield gives(XARRAY, stored(version, misnamed), "array-dimensions-attribute", dimension_names=None)
        documents = array(version, dtype="|O", fill_value="ø", filters=[numcodec("vlen-utf8")])
        yield gives(
            OBJECT_CODECS,
            stored(version, documents),
            data_type="string",
            fill_hex="c3b8",
            compressor=None,
            order="C",
            conforming=documents,
        )
    yield gives("v2.array.dimension-separator", stored("v2", array("v2", separator="/")), last_key="2/1")
    pickled = array("v2", {"dtype": [["a", "<i4"], ["b", "|O"]]}, fill_value="gAVOLg==", filters=[numcodec("pickle")])
    yield gives(OBJECT_CODECS, stored("v2", pickled), conforming=pickled)


def v3_forms() -> Iterator[Json]:
    def given(**changes: Json) -> Json:
        return stored("v3", array("v3", changes))

    yield gives("v3.array.dimension-names", given(dimension_names=["y", None]), dimension_names=["y", None])
    yield gives("v3.array.dimension-names", given(dimension_names=["", ""]), dimension_names=["", ""])
    yield gives(
        "v3.array.dimension-names-distinct",
        given(dimension_names=["x", "x"]),
        "dimension-name-repeated",
        dimension_names=["x", "x"],
    )
    yield gives("v3.array.storage-transformers-empty", given(storage_transformers=[]), conforming=array("v3"))
    yield gives("v3.array.codecs", given(codecs=[BIG, GZIP]), codecs=[BIG, GZIP])
    yield gives(
        "v3.extension.short-hand",
        given(codecs=[LITTLE, "crc32c"], chunk_key_encoding="default"),
        conforming=array("v3", codecs=[LITTLE, codec("crc32c")]),
    )
    yield gives(
        "v3.chunk-key.v2.separator",
        given(chunk_key_encoding=codec("v2")),
        last_key="2.1",
        conforming=array("v3", key_encoding="v2", separator="."),
    )
    hinted = array("v3", {"hint": IGNORABLE})
    yield gives(
        "v3.extension.ignorable",
        given(hint=IGNORABLE, storage_transformers=[IGNORABLE]),
        "ignored-extension " * 2,
        conforming=hinted,
    )
    hinted = group("v3", {"hint": IGNORABLE})
    yield gives("v3.extension.ignorable", stored("v3", hinted), "ignored-extension", conforming=hinted)
    uneven = array("v3", chunk_shapes=[[2, [4, 2]], 3])
    yield gives(
        "rectilinear.configuration", stored("v3", uneven), chunk_shape=None, last_key="c/2/1", conforming=uneven
    )
    yield gives("limit:rank", stored("v3", array("v3", shape=[1] * 64, chunk_shape=[1] * 64)), elements=1)

    legacy = codec("structured", fields=[["a", "int16"]])
    for chain, fill in (([BIG], "0100"), ([sharding((2, 3), [BIG])], "0100"), ([LITTLE], "0001")):
        record = given(data_type=legacy, fill_value="AAE=", codecs=chain)
        yield gives("dtype.structured.fill-base64", record, "dtype-legacy-name fill-spelling", fill_hex=fill)

    text = json.dumps(array("v3")["zarr.json"])
    for member in ('"fill_value": 7', '"hint": {"must_understand": false}, "shape": [10, 6]'):
        notes = "json-duplicate-member" + " ignored-extension" * ("hint" in member)
        yield gives("v3.metadata.json", stored("v3", {"zarr.json": f"{{{member}, {text[1:]}"}), notes, fill_hex="0700")
    conflict = {"zarr.json": '{"fill_value": 8, ' + text[1:]}
    yield refused("v3.metadata.json", stored("v3", conflict), "json-conflicting-members")
    edited = {"zarr.json": "\ufeff" + json.dumps(group("v3", a=float("nan"))["zarr.json"]) + "\r\n"}
    yield gives(
        "v3.metadata.json",
        stored("v3", edited),
        "json-byte-order-mark json-bare-non-finite",
        conforming=group("v3", a="NaN"),
    )


def draft_forms() -> Iterator[Json]:
    yield gives(DRAFT, stored("draft", group("draft") | {"zarr.json": ENTRY_POINT}), kind="group")
    for changes, rule in [
        ({"metadata_key_suffix": ".yaml"}, "draft-feature"),
        ({"extensions": [{"extension": "x"}]}, "must-understand"),
    ]:
        yield refused(DRAFT, stored("draft", group("draft") | {"zarr.json": ENTRY_POINT | changes}), rule)
    sharded = array("draft", chunks_per_shard=[2, 1])
    yield gives(DRAFT, stored("draft", sharded), chunks_per_shard=[2, 1], chunk_shape=[8, 3], conforming=sharded)
    yield gives(DRAFT, stored("draft", array("draft", chunks_per_shard=[2])), chunks_per_shard=[2, 1])
    yield gives(
        DRAFT, stored("draft", array("draft", shape=[], chunk_shape=[], chunks_per_shard=[1])), chunks_per_shard=[]
    )
    yield gives(DRAFT, stored("draft", array("draft", {"dimension_separator": "/"})), last_key="c2/1")
    for dtype in ("|b1", "|i1", "|u1", ">f4", "<c8", "<M8[s]", "|S3", "<U2", "|V4"):
        documents = array("draft", dtype=dtype, fill_value=None)
        yield gives(DRAFT, stored("draft", documents), dtype=dtype, conforming=documents)
    for described, meant in (([["", "|V4"]], "|V4"), ([["a", "|V4"]], [["a", "|V4"]])):
        documents = array("draft", {"data_type": {"extension": "any", "type": described}}, fill_value=None)
        yield gives(DRAFT, stored("draft", documents), dtype=meant)


DEVIATIONS: dict[Format, list[Row]] = {
    "v2": [
        ("v2.array.filters", {"filters": []}, "v2-empty-filters"),
        ("v2.array.extra-keys", {"_NCZARR_ARRAY": {}}, "v2-extra-array-member"),
        ("v2.array.fill-value", {"fill_value": 7.0}, "fill-spelling"),
        (NULLS, {"dimension_separator": None}, "null-member"),
    ],
    "v3": [
        (NULLS, {"attributes": None, "dimension_names": None}, "null-member null-member"),
        ("v3.array.shape", {"shape": [10.0, 6]}, "integer-spelling"),
        (
            "v3.extension.always-understood",
            {"chunk_key_encoding": {"name": "default", "must_understand": False}},
            "always-understood",
        ),
    ],
    "draft": [(DRAFT, {"dimension_separator": "."}, "draft-separators"), (NULLS, {"compressor": None}, "null-member")],
}

FAULTS: dict[Format, list[Row]] = {
    "v2": [
        ("v2.array.zarr-format", {"zarr_format": 3}, "zarr-format"),
        ("v2.array.filters", {"filters": {}}, "wrong-type"),
        (
            "v2.array.chunks v2.array.order v2.array.dimension-separator v2.array.filter-id v2.array.compressor",
            {
                "chunks": [0, 3],
                "order": "K",
                "dimension_separator": "_",
                "fill_value": 70000,
                "filters": [{}],
                "compressor": "zlib",
            },
            "chunk-length v2-order separator fill-out-of-range missing-member wrong-type",
        ),
    ],
    "v3": [
        ("v3.array.zarr-format", {"zarr_format": 2}, "zarr-format"),
        ("v3.array.node-type", {"node_type": "table"}, "node-type"),
        ("v3.array.attributes", {"attributes": []}, "attributes"),
        ("v3.array.shape", {"shape": 60}, "shape"),
        ("v3.grid.regular.rank", {"shape": [10]}, "chunk-rank"),
        ("v3.array.dimension-names", {"dimension_names": ["x"]}, "dimension-names"),
        ("v3.extension.always-understood", {"chunk_key_encoding": IGNORABLE}, "chunk-key-encoding-unknown"),
        ("v3.chunk-key.default.separator", {"chunk_key_encoding": codec("default", prefix="d")}, "unknown-member"),
        ("v3.chunk-key.v2.separator", {"chunk_key_encoding": codec("v2", separator="-")}, "separator"),
        ("limit:rank", {"shape": [1] * 65}, "limit-exceeded"),
        (
            "v3.array.shape v3.array.dimension-names v3.extension.must-understand",
            {
                "shape": [-1, 2.5],
                "dimension_names": [1],
                "remap": {},
                "chunk_grid": "hexagonal",
                "storage_transformers": ["relocate"],
            },
            "shape shape dimension-names must-understand chunk-grid-unknown storage-transformer-unknown",
        ),
    ],
    "draft": [
        (DRAFT, {"storage_transformers": [{"extension": "other", "type": "indexed"}]}, "storage-transformer-unknown"),
        (DRAFT, {"storage_transformers": [draft_sharding([2, 2, 2])]}, "chunk-rank"),
        (DRAFT, {"storage_transformers": [draft_sharding([0, 2])]}, "chunk-length"),
        (DRAFT, {"storage_transformers": [draft_sharding([2**64 - 1, 2])]}, "grid-overflow"),
        (DRAFT, {"storage_transformers": [draft_sharding([1, 1])] * 2}, "draft-feature"),
        (DRAFT, {"extensions": [{"extension": "other", "must_understand": True}]}, "must-understand"),
        (DRAFT, {"chunk_grid": {"type": "other"}}, "chunk-grid-unknown"),
    ],
}


def flawed() -> Iterator[Json]:
    for version in FORMATS:
        for basis, changes, notes in DEVIATIONS[version]:
            yield gives(basis, stored(version, array(version, changes)), notes, conforming=array(version))
        yield from (
            refused(basis, stored(version, array(version, changes)), rules) for basis, changes, rules in FAULTS[version]
        )
        yield refused(
            about(version, "v2.array.document", "v3.metadata.json"),
            stored(version, {ARRAY_KEYS[version]: []}),
            "wrong-type",
        )

    terse = {name: value for name, value in array("v2")[".zarray"].items() if value is not None}
    yield gives(
        "v2.array.required-keys", stored("v2", {".zarray": terse}), "v2-omitted-member " * 2, conforming=array("v2")
    )
    yield refused("v3.array.required-keys", stored("v3", group("v3", {"node_type": "array"})), "missing-member " * 6)
    groups: list[tuple[Format, str, Json, str]] = [
        ("v2", "v2.group.extra-keys", {"_NCZARR_GROUP": {}}, "v2-extra-group-member"),
        ("v3", "v3.group.consolidated-metadata", {"consolidated_metadata": None}, "consolidated-null"),
        (
            "v3",
            "v3.extension.ignorable",
            {"consolidated_metadata": IGNORABLE | {"kind": "external"}},
            "ignored-extension",
        ),
    ]
    for version, basis, changes, notes in groups:
        yield gives(basis, stored(version, group(version, changes)), notes, conforming=group(version))
    yield refused("v3.extension.must-understand", stored("v3", group("v3", {"links": []})), "must-understand")
    yield refused(DRAFT, stored("draft", group("draft", {"links": []})), "must-understand")


def tables() -> Iterator[Table]:
    vectors = [*sound(), *v3_forms(), *draft_forms(), *flawed()]
    yield Table("metadata/reading", "The documents of one node.", "", vectors)
