"""Documents with one fault each: in their JSON, their members, or their grid."""

from collections.abc import Iterator
from functools import partial

from ..edits import halve, members, put, rewrite, text, without
from ..model import Case, Edit, Format, codec, numcodec
from .faults import (
    HTML_PAGE,
    INT,
    LFS_POINTER,
    Row,
    edges,
    grid,
    refusals,
)


def syntax(version: Format) -> Iterator[Row]:
    key, clause = ("zarr.json", "v3.metadata.json") if version == "v3" else (".zarray", "v2.array.document")
    for name, about, rule, edit in [
        ("truncated", "The document stops halfway.", "json-syntax", rewrite(halve)),
        ("empty", "The document has no bytes.", "json-syntax", put(key, b"")),
        (
            "trailing-comma",
            "A comma follows the last member.",
            "json-syntax",
            rewrite(lambda data: data[:-2] + b",\n}"),
        ),
        ("comment", "The document has a comment.", "json-syntax", text("{\n", "{\n // edited\n")),
        ("curly-quotes", "A word processor changed the quotes.", "json-syntax", text('"shape"', "\u201cshape\u201d")),
        (
            "utf-16",
            "The document was saved as UTF-16.",
            "json-encoding",
            rewrite(lambda data: data.decode().encode("utf-16")),
        ),
        ("two-documents", "A second document follows the first.", "json-syntax", rewrite(lambda data: data * 2)),
        ("not-an-object", "The document is a list.", "wrong-type", rewrite(lambda data: b"[" + data + b"]")),
    ]:
        yield f"json-{name}", about, clause, rule, key, INT, edit


V3_DOCUMENT: list[Row] = [
    (
        "format-4",
        "zarr_format is 4.",
        "v3.array.zarr-format",
        "zarr-format",
        "zarr_format",
        INT,
        members(zarr_format=4),
    ),
    (
        "node-type-unknown",
        'node_type is "table".',
        "v3.array.node-type",
        "node-type",
        "node_type",
        INT,
        members(node_type="table"),
    ),
    ("shape-negative", "An axis has length -4.", "v3.array.shape", "shape", "shape", INT, members(shape=[-4, 6])),
    ("shape-fraction", "An axis has length 4.5.", "v3.array.shape", "shape", "shape", INT, members(shape=[4.5, 6])),
    ("shape-not-a-list", "The shape is one number.", "v3.array.shape", "shape", "shape", INT, members(shape=24)),
    (
        "attributes-list",
        "The attributes are a list.",
        "v3.array.attributes",
        "attributes",
        "attributes",
        INT,
        members(attributes=[1]),
    ),
    (
        "dimension-names-too-few",
        "Two axes have one name.",
        "v3.array.dimension-names",
        "dimension-names",
        "dimension_names",
        INT,
        members(dimension_names=["x"]),
    ),
    (
        "dimension-name-number",
        "An axis is named by a number.",
        "v3.array.dimension-names",
        "dimension-names",
        "dimension_names",
        INT,
        members(dimension_names=["x", 1]),
    ),
    (
        "unknown-member",
        "An unknown member does not say that it can be ignored.",
        "v3.extension.must-understand-default",
        "must-understand",
        "example_remap",
        INT,
        members(example_remap={"offset": 1}),
    ),
    (
        "unknown-must-understand",
        "An unknown member must be understood.",
        "v3.extension.must-understand",
        "must-understand",
        "example_remap",
        INT,
        members(example_remap={"must_understand": True}),
    ),
    (
        "unknown-transformer",
        "A storage transformer is unknown.",
        "v3.array.storage-transformers v3.transformer.restores",
        "storage-transformer-unknown",
        "example.remap",
        INT,
        members(storage_transformers=[codec("example.remap")]),
    ),
    (
        "chunk-rank-too-low",
        "A 2-D array has a 1-D chunk shape.",
        "v3.grid.regular.rank",
        "chunk-rank",
        "chunk_shape",
        INT,
        grid(24),
    ),
    (
        "chunk-negative",
        "A chunk length is -4.",
        "v3.grid.regular.positive",
        "chunk-length",
        "chunk_shape",
        INT,
        grid(-4, 6),
    ),
    (
        "chunk-zero",
        "A chunk length is 0 on an axis of length 4.",
        "v3.chunk.nonzero",
        "chunk-length",
        "chunk_shape",
        INT,
        grid(0, 6),
    ),
    (
        "grid-unconfigured",
        "The regular grid has no configuration.",
        "v3.grid.regular.configuration",
        "missing-member",
        "chunk_grid",
        INT,
        members(chunk_grid=codec("regular")),
    ),
    (
        "grid-unknown",
        "An unknown grid claims that it can be ignored.",
        "v3.array.chunk-grid v3.extension.always-understood",
        "chunk-grid-unknown",
        "chunk_grid",
        INT,
        members(chunk_grid={"name": "example.hexagonal", "must_understand": False}),
    ),
    (
        "keys-unknown",
        "The chunk key encoding is unknown.",
        "v3.array.chunk-key-encoding",
        "chunk-key-encoding-unknown",
        "chunk_key_encoding",
        INT,
        members(chunk_key_encoding=codec("example.hashed")),
    ),
    (
        "keys-separator",
        'The separator is "-".',
        "v3.chunk-key.default.separator",
        "separator",
        "separator",
        INT,
        members(chunk_key_encoding=codec("default", separator="-")),
    ),
    (
        "rectilinear-too-short",
        "The edges cover 3 of 4 rows.",
        "rectilinear.covers",
        "rectilinear-too-short",
        "chunk_shapes",
        INT,
        edges([1, 2], 6),
    ),
    (
        "rectilinear-zero",
        "An edge has length 0.",
        "rectilinear.positive",
        "chunk-length",
        "chunk_shapes",
        INT,
        edges([4, 0], 6),
    ),
    (
        "rectilinear-empty-run",
        "A run repeats 0 times.",
        "rectilinear.run-length",
        "rectilinear-run",
        "chunk_shapes",
        INT,
        edges([4, [1, 0]], 6),
    ),
    (
        "rectilinear-rank",
        "One of two axes has edges.",
        "rectilinear.rank",
        "chunk-rank",
        "chunk_shapes",
        INT,
        edges([4]),
    ),
    (
        "rectilinear-kind",
        "The kind is not inline.",
        "rectilinear.kind",
        "rectilinear-kind",
        "kind",
        INT,
        edges(4, 6, kind="external"),
    ),
]

V2_DOCUMENT: list[Row] = [
    (
        "format-1",
        "zarr_format is 1.",
        "v2.array.zarr-format",
        "zarr-format",
        "zarr_format",
        INT,
        members(zarr_format=1),
    ),
    ("shape-negative", "An axis has length -4.", "v2.array.shape", "shape", "shape", INT, members(shape=[-4, 6])),
    (
        "chunk-rank-too-high",
        "A 2-D array has a 3-D chunk shape.",
        "v2.array.chunks",
        "chunk-rank",
        "chunks",
        INT,
        members(chunks=[4, 6, 1]),
    ),
    (
        "chunk-zero",
        "A chunk length is 0 on an axis of length 4.",
        "v2.array.chunks",
        "chunk-length",
        "chunks",
        INT,
        members(chunks=[0, 6]),
    ),
    ("order-unknown", 'The order is "K".', "v2.array.order", "v2-order", "order", INT, members(order="K")),
    (
        "separator-unknown",
        'The separator is "_".',
        "v2.array.dimension-separator",
        "separator",
        "dimension_separator",
        INT,
        members(dimension_separator="_"),
    ),
    (
        "filter-unknown",
        "Skipping an unknown filter would give plausible values.",
        "v2.array.filters",
        "codec-unknown",
        "example.squeeze",
        INT,
        members(filters=[numcodec("example.squeeze")]),
    ),
    (
        "filter-no-id",
        "A filter has no id.",
        "v2.array.filter-id",
        "missing-member",
        "filters",
        INT,
        members(filters=[{"dtype": "<i4"}]),
    ),
    (
        "compressor-unknown",
        "The compressor is unknown.",
        "v2.array.compressor",
        "codec-unknown",
        "example.pack",
        INT,
        members(compressor=numcodec("example.pack")),
    ),
    (
        "compressor-no-id",
        "The compressor has no id.",
        "v2.array.compressor-id",
        "missing-member",
        "compressor",
        INT,
        members(compressor={"level": 1}),
    ),
]


def missing(clause: str, *names: str) -> Iterator[Row]:
    for name in names:
        cites = f"{clause} v3.array.fill-value-recorded" if name == "fill_value" else clause
        yield f"no-{name}", f"{name} is absent.", cites, "missing-member", name, INT, without(name)


def in_hierarchies() -> Iterator[Case]:
    parent = partial(Case, nodes={"temp": INT}, groups={"": {}})
    table: list[tuple[Format, str, str, str, str, str, str, Edit]] = [
        (
            "v3",
            "html-page",
            "An error page was saved as a child's document.",
            "v3.metadata.json",
            "json-syntax",
            "temp",
            "temp/zarr.json",
            put("temp/zarr.json", HTML_PAGE),
        ),
        (
            "v2",
            "lfs-pointer",
            "A Git LFS pointer stands in for a child's document.",
            "v2.array.document",
            "json-syntax",
            "temp",
            "temp/.zarray",
            put("temp/.zarray", LFS_POINTER),
        ),
        (
            "v3",
            "group-format-2",
            "A group's zarr_format is 2.",
            "v3.group.zarr-format",
            "zarr-format",
            "",
            "zarr_format",
            members(zarr_format=2),
        ),
        (
            "v3",
            "group-no-node-type",
            "A group has no node_type.",
            "v3.group.required-keys v3.group.node-type",
            "missing-member",
            "",
            "node_type",
            without("node_type"),
        ),
        (
            "v3",
            "group-unknown-member",
            "A group has an unknown member.",
            "v3.extension.must-understand",
            "must-understand",
            "",
            "example_links",
            members(example_links={}),
        ),
        (
            "v2",
            "group-format-3",
            ".zgroup's zarr_format is 3.",
            "v2.group.zarr-format",
            "zarr-format",
            "",
            "zarr_format",
            members(zarr_format=3),
        ),
    ]
    for version, name, about, cites, rule, node, word, edit in table:
        yield parent(version, f"invalid/{name}", about, edits=[edit], cites=cites, rule=rule, node=node, refuse=word)
    yield parent(
        "v2",
        "invalid/path-dot-segment",
        "A path has a .. segment.",
        cites="v2.path.dot-segments",
        node="temp/../temp",
        refuse="..",
        rule="path-segment",
    )
    yield parent(
        "v3",
        "invalid/path-periods",
        "A name is made of periods.",
        cites="v3.name.not-periods",
        node="temp/../temp",
        refuse="..",
        rule="path-segment",
    )


def cases() -> Iterator[Case]:
    v3_keys = ("zarr_format", "shape", "data_type", "chunk_grid", "chunk_key_encoding", "fill_value", "codecs")
    v2_keys = ("shape", "chunks", "dtype")
    yield from refusals("v3", [*syntax("v3"), *missing("v3.array.required-keys", *v3_keys), *V3_DOCUMENT])
    yield from refusals("v2", [*syntax("v2"), *missing("v2.array.required-keys", *v2_keys), *V2_DOCUMENT])
    yield from in_hierarchies()
