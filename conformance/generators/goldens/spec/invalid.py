"""Stores with one fault in their metadata. Each row gives the word that the refusal must contain."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..edits import codecs, fill, halve, members, put, rewrite, text, without
from ..elements import Json
from ..model import BIG, CRC32C, GZIP, LITTLE, Array, Case, Edit, Format, blosc, codec, numcodec, sharding, transpose

type Row = tuple[str, str, str, str, Array, Edit]

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"5f" * 32 + b"\nsize 241\n"
HTML_PAGE = b"<!DOCTYPE html>\n<html><body><h1>403 Forbidden</h1></body></html>\n"

sound = partial(Array, shape=(4, 6), chunks=(4, 6))
INT, BYTE, FLOAT, STRING = sound(), sound("u1"), sound("<f4"), sound("string")
PAIR = sound([("x", "<i2"), ("y", "<i2")])
EXTENSIONS = ("scale_offset", "cast_value", "bitround", "packbits", "reshape", "zfp", "conditional", "n5_default")
UTF8 = codec("vlen-utf8")


def grid(*shape: Json) -> Edit:
    return members(chunk_grid=codec("regular", chunk_shape=shape))


def edges(*shapes: Json, kind: str = "inline") -> Edit:
    return members(chunk_grid=codec("rectilinear", kind=kind, chunk_shapes=shapes))


def before(name: str, /, **settings: Json) -> Edit:
    return codecs(codec(name, **settings), LITTLE)


def instead(name: str, /, **settings: Json) -> Edit:
    return codecs(codec(name, **settings))


def after(name: str, /, **settings: Json) -> Edit:
    return codecs(LITTLE, codec(name, **settings))


def typed(name: str, /, **settings: Json) -> Edit:
    return members(data_type=codec(name, **settings))


def fields(*pairs: tuple[str, Json]) -> Edit:
    return typed("struct", fields=[{"name": name, "data_type": dtype} for name, dtype in pairs])


def syntax(version: Format) -> Iterator[Row]:
    key, clause = ("zarr.json", "v3.metadata.json") if version == "v3" else (".zarray", "v2.array.document")
    for name, about, edit in [
        ("truncated", "The document stops halfway.", rewrite(halve)),
        ("empty", "The document has no bytes.", put(key, b"")),
        ("trailing-comma", "A comma follows the last member.", rewrite(lambda data: data[:-2] + b",\n}")),
        ("comment", "The document has a comment.", text("{\n", "{\n // edited\n")),
        ("curly-quotes", "A word processor changed the quotes.", text('"shape"', "\u201cshape\u201d")),
        ("utf-16", "The document was saved as UTF-16.", rewrite(lambda data: data.decode().encode("utf-16"))),
        ("two-documents", "A second document follows the first.", rewrite(lambda data: data * 2)),
        ("not-an-object", "The document is a list.", rewrite(lambda data: b"[" + data + b"]")),
    ]:
        yield f"json-{name}", about, clause, key, INT, edit


def fills(version: Format) -> Iterator[Row]:
    for name, what, clause, dtype, source in [
        ("fraction", "int32", "v3.fill.integer", "<i4", "98.5"),
        ("nan-for-integer", "int32", "v3.fill.integer", "<i4", '"NaN"'),
        ("out-of-range", "uint8", "v3.fill.integer", "u1", "256"),
        ("negative-unsigned", "uint8", "v3.fill.integer", "u1", "-9999"),
        ("beyond-int64", "int64", "v3.fill.integer", "<i8", "9223372036854775808"),
        ("word-for-float", "float32", "v3.fill.float", "<f4", '"missing"'),
        ("two-for-bool", "bool", "v3.fill.bool", "bool", "2"),
        ("complex-of-three", "complex64", "v3.fill.complex", "<c8", "[1, 2, 3]"),
        ("string-too-long", "a string of two characters", "dtype.fixed_length_utf32.fill-length", "<U2", '"abc"'),
    ]:
        cites = clause if version == "v3" else "v2.array.fill-value"
        yield f"fill-{name}", f"The fill value of {what} is {source}.", cites, "fill_value", sound(dtype), fill(source)


V3_FILLS: list[tuple[str, Any, str, str]] = [
    ("hex-too-long", "f4", '"0x7ff8000000000000"', "v3.fill.float-hex"),
    ("hex-not-digits", "f4", '"0x7fc0000g"', "v3.fill.float-hex"),
    ("raw-too-long", "V2", "[1, 2, 3]", "v3.fill.raw"),
    ("raw-not-a-byte", "V2", "[1, 256]", "v3.fill.raw"),
    ("int4-out-of-range", "int4", "8", "dtype.small-integer.fill"),
    ("nan-for-float4", "float4_e2m1fn", '"NaN"', "dtype.small-float.fill-non-finite"),
    ("infinity-for-fnuz", "float8_e4m3fnuz", '"Infinity"', "dtype.small-float.fill-non-finite"),
    ("date-for-time", "M8[D]", '"2020-01-01"', "dtype.time.fill"),
    ("bytes-not-base64", "bytes", '"not base64!"', "dtype.bytes.fill"),
    ("struct-incomplete", PAIR.dtype, '{"x": 1}', "dtype.struct.fill-complete"),
]

V3_DOCUMENT: list[Row] = [
    ("format-4", "zarr_format is 4.", "v3.array.zarr-format", "zarr_format", INT, members(zarr_format=4)),
    ("node-type-unknown", 'node_type is "table".', "v3.array.node-type", "node_type", INT, members(node_type="table")),
    ("shape-negative", "An axis has length -4.", "v3.array.shape", "shape", INT, members(shape=[-4, 6])),
    ("shape-fraction", "An axis has length 4.5.", "v3.array.shape", "shape", INT, members(shape=[4.5, 6])),
    ("shape-not-a-list", "The shape is one number.", "v3.array.shape", "shape", INT, members(shape=24)),
    (
        "attributes-list",
        "The attributes are a list.",
        "v3.array.attributes",
        "attributes",
        INT,
        members(attributes=[1]),
    ),
    (
        "dimension-names-too-few",
        "Two axes have one name.",
        "v3.array.dimension-names",
        "dimension_names",
        INT,
        members(dimension_names=["x"]),
    ),
    (
        "dimension-name-number",
        "An axis is named by a number.",
        "v3.array.dimension-names",
        "dimension_names",
        INT,
        members(dimension_names=["x", 1]),
    ),
    (
        "unknown-member",
        "An unknown member does not say that it can be ignored.",
        "v3.extension.must-understand-default",
        "example_remap",
        INT,
        members(example_remap={"offset": 1}),
    ),
    (
        "unknown-must-understand",
        "An unknown member must be understood.",
        "v3.extension.must-understand",
        "example_remap",
        INT,
        members(example_remap={"must_understand": True}),
    ),
    (
        "unknown-transformer",
        "A storage transformer is unknown.",
        "v3.array.storage-transformers v3.transformer.restores",
        "example.remap",
        INT,
        members(storage_transformers=[codec("example.remap")]),
    ),
    ("chunk-rank-too-low", "A 2-D array has a 1-D chunk shape.", "v3.grid.regular.rank", "chunk_shape", INT, grid(24)),
    ("chunk-negative", "A chunk length is -4.", "v3.grid.regular.positive", "chunk_shape", INT, grid(-4, 6)),
    ("chunk-zero", "A chunk length is 0 on an axis of length 4.", "v3.chunk.nonzero", "chunk_shape", INT, grid(0, 6)),
    (
        "grid-unconfigured",
        "The regular grid has no configuration.",
        "v3.grid.regular.configuration",
        "chunk_grid",
        INT,
        members(chunk_grid=codec("regular")),
    ),
    (
        "grid-unknown",
        "An unknown grid claims that it can be ignored.",
        "v3.array.chunk-grid v3.extension.always-understood",
        "chunk_grid",
        INT,
        members(chunk_grid={"name": "example.hexagonal", "must_understand": False}),
    ),
    (
        "keys-unknown",
        "The chunk key encoding is unknown.",
        "v3.array.chunk-key-encoding",
        "chunk_key_encoding",
        INT,
        members(chunk_key_encoding=codec("example.hashed")),
    ),
    (
        "keys-separator",
        'The separator is "-".',
        "v3.chunk-key.default.separator",
        "separator",
        INT,
        members(chunk_key_encoding=codec("default", separator="-")),
    ),
    (
        "rectilinear-too-short",
        "The edges cover 3 of 4 rows.",
        "rectilinear.covers",
        "chunk_shapes",
        INT,
        edges([1, 2], 6),
    ),
    ("rectilinear-zero", "An edge has length 0.", "rectilinear.positive", "chunk_shapes", INT, edges([4, 0], 6)),
    (
        "rectilinear-empty-run",
        "A run repeats 0 times.",
        "rectilinear.run-length",
        "chunk_shapes",
        INT,
        edges([4, [1, 0]], 6),
    ),
    ("rectilinear-rank", "One of two axes has edges.", "rectilinear.rank", "chunk_shapes", INT, edges([4])),
    ("rectilinear-kind", "The kind is not inline.", "rectilinear.kind", "kind", INT, edges(4, 6, kind="external")),
]

V3_TYPES: list[Row] = [
    (
        "type-unknown",
        "The data type is unknown.",
        "v3.array.data-type",
        "data_type",
        INT,
        members(data_type="example.decimal32"),
    ),
    (
        "type-upper-case",
        "Names are lower case.",
        "v3.array.data-type-core v3.extension.name-syntax",
        "data_type",
        INT,
        members(data_type="Int32"),
    ),
    (
        "type-raw-twelve-bits",
        "Raw bits are not whole bytes.",
        "v3.dtype.raw",
        "data_type",
        sound("V2"),
        members(data_type="r12"),
    ),
    (
        "type-configured",
        "bfloat16 has a setting.",
        "dtype.numeric.configuration",
        "data_type",
        sound("bfloat16"),
        typed("bfloat16", bias=15),
    ),
    (
        "utf32-length",
        "length_bytes is no multiple of 4.",
        "dtype.fixed_length_utf32.length-bytes",
        "length_bytes",
        sound("U2"),
        typed("fixed_length_utf32", length_bytes=6),
    ),
    (
        "utf32-no-endian",
        "UTF-32 has no byte order.",
        "dtype.fixed_length_utf32.endian",
        "endian",
        sound("U2"),
        instead("bytes"),
    ),
    (
        "utf32-vlen",
        "Fixed-length strings use vlen-utf8.",
        "dtype.fixed_length_utf32.codecs",
        "vlen-utf8",
        sound("U2"),
        codecs(UTF8),
    ),
    (
        "time-unit",
        "The unit is unknown.",
        "dtype.time.unit",
        "unit",
        sound("m8[s]"),
        typed("numpy.timedelta64", unit="fortnight", scale_factor=1),
    ),
    (
        "time-scale-zero",
        "The scale factor is 0.",
        "dtype.time.scale-factor",
        "scale_factor",
        sound("m8[s]"),
        typed("numpy.timedelta64", unit="s", scale_factor=0),
    ),
    (
        "time-extra-key",
        "A time has an epoch.",
        "dtype.time.extra-keys",
        "epoch",
        sound("M8[s]"),
        typed("numpy.datetime64", unit="s", scale_factor=1, epoch=2000),
    ),
    (
        "struct-duplicate-field",
        "Two fields are named x.",
        "dtype.struct.unique-names",
        "fields",
        sound(PAIR.dtype),
        fields(("x", "int16"), ("x", "int16")),
    ),
    ("struct-no-fields", "A struct has no field.", "dtype.struct.nonempty", "fields", PAIR, fields()),
    (
        "struct-unnamed-field",
        "A field's name is empty.",
        "dtype.struct.field",
        "fields",
        PAIR,
        fields(("x", "int16"), ("", "int16")),
    ),
    (
        "struct-string-field",
        "A field has no fixed size.",
        "dtype.struct.fixed-size",
        "fields",
        sound([("x", "i2"), ("y", "U1")]),
        fields(("x", "int16"), ("y", "string")),
    ),
    ("struct-no-endian", "Wide fields have no byte order.", "dtype.struct.endian", "endian", PAIR, instead("bytes")),
    ("struct-vlen", "A struct uses vlen-bytes.", "dtype.struct.codecs", "vlen-bytes", PAIR, instead("vlen-bytes")),
]

V3_CODECS: list[Row] = [
    ("codecs-empty", "The list of codecs is empty.", "v3.array.codecs-nonempty", "codecs", INT, codecs()),
    (
        "codecs-no-serializer",
        "No codec turns the array into bytes.",
        "v3.array.codecs",
        "codecs",
        INT,
        codecs(transpose(0, 1)),
    ),
    ("codecs-two-serializers", "Two bytes codecs disagree.", "v3.codecs.order", "codecs", INT, codecs(LITTLE, BIG)),
    (
        "codecs-compressor-first",
        "gzip comes before bytes.",
        "v3.codecs.order",
        "codecs",
        sound(codecs=[LITTLE, GZIP]),
        codecs(GZIP, LITTLE),
    ),
    (
        "codecs-transpose-last",
        "transpose comes after bytes.",
        "v3.codecs.order",
        "codecs",
        INT,
        codecs(LITTLE, transpose(1, 0)),
    ),
    (
        "codec-unknown",
        "Skipping an unknown codec would give plausible values.",
        "v3.codecs.name",
        "example.squeeze",
        INT,
        before("example.squeeze"),
    ),
    (
        "codec-unnamed",
        "A codec has no name.",
        "v3.extension.name",
        "name",
        INT,
        codecs({"configuration": {"endian": "little"}}),
    ),
    (
        "configuration-list",
        "A configuration is a list.",
        "v3.extension.configuration",
        "configuration",
        INT,
        codecs({"name": "bytes", "configuration": ["little"]}),
    ),
    ("bytes-no-endian", "int32 has no byte order.", "bytes.endian-required", "endian", INT, instead("bytes")),
    ("bytes-native", 'The byte order is "native".', "bytes.endian", "endian", INT, instead("bytes", endian="native")),
    (
        "bytes-for-strings",
        "Strings have no fixed size.",
        "v3.codecs.unsupported-input",
        "bytes",
        STRING,
        codecs(LITTLE),
    ),
    ("transpose-repeated", "The order is [1, 1].", "transpose.order", "order", INT, before("transpose", order=[1, 1])),
    (
        "transpose-rank",
        "The order has three axes.",
        "transpose.order",
        "order",
        INT,
        before("transpose", order=[2, 1, 0]),
    ),
    ("gzip-level", "The level is 10.", "gzip.level", "level", sound(codecs=[LITTLE, GZIP]), after("gzip", level=10)),
    (
        "blosc-cname",
        "Blosc's compressor is unknown.",
        "blosc.cname",
        "cname",
        sound(codecs=[LITTLE, blosc()]),
        codecs(LITTLE, blosc("brotli")),
    ),
    (
        "blosc-clevel",
        "Blosc's level is 10.",
        "blosc.clevel",
        "clevel",
        sound(codecs=[LITTLE, blosc()]),
        codecs(LITTLE, blosc(clevel=10)),
    ),
    (
        "crc32c-setting",
        "crc32c has a setting.",
        "crc32c.configuration",
        "seed",
        sound(codecs=[LITTLE, CRC32C]),
        after("crc32c", seed=1),
    ),
    ("vlen-utf8-for-integers", "int32 uses vlen-utf8.", "vlen-utf8.data-type", "vlen-utf8", INT, codecs(UTF8)),
    (
        "vlen-bytes-for-integers",
        "int32 uses vlen-bytes.",
        "vlen-bytes.data-type",
        "vlen-bytes",
        INT,
        instead("vlen-bytes"),
    ),
    (
        "vlen-utf8-setting",
        "vlen-utf8 has a setting.",
        "vlen-utf8.configuration",
        "prefix",
        STRING,
        instead("vlen-utf8", prefix=8),
    ),
    (
        "vlen-bytes-setting",
        "vlen-bytes has a setting.",
        "vlen-bytes.configuration",
        "prefix",
        sound("bytes"),
        instead("vlen-bytes", prefix=8),
    ),
]


def shard_rows() -> Iterator[Row]:
    array = sound(codecs=[sharding((2, 3))])
    for name, about, clause, word, faulty in [
        (
            "not-divisible",
            "Inner chunks of 3 x 3 do not divide 4 x 6.",
            "chunk-shape-divides",
            "chunk_shape",
            sharding((3, 3)),
        ),
        ("inner-zero", "An inner chunk length is 0.", "chunk-shape", "chunk_shape", sharding((0, 3))),
        ("inner-rank", "The inner shape has one axis.", "chunk-shape", "chunk_shape", sharding((2,))),
        ("no-inner-codecs", "The inner list of codecs is empty.", "codecs", "codecs", sharding((2, 3), [])),
        (
            "index-compressed",
            "A compressed index has no known size.",
            "index-fixed-size",
            "index_codecs",
            sharding((2, 3), index=[LITTLE, GZIP]),
        ),
        (
            "index-location",
            "The index is in the middle.",
            "index-location",
            "index_location",
            sharding((2, 3), at="middle"),
        ),
    ]:
        yield f"shard-{name}", about, f"sharding.{clause}", word, array, codecs(faulty)


def extension_rows() -> Iterator[Row]:
    """The first word of each name is the codec's, and so the start of the clause's id."""
    flip = transpose(1, 0)
    n5 = partial(instead, "n5_default")
    for name, about, clause, word, array, edit in [
        ("scale_offset-zero", "Decoding would divide by 0.", "decode", "scale", INT, before("scale_offset", scale=0)),
        (
            "scale_offset-extra-key",
            "A setting is unknown.",
            "extra-keys",
            "astype",
            INT,
            before("scale_offset", astype="uint8"),
        ),
        (
            "scale_offset-bool",
            "Booleans have no arithmetic.",
            "data-types",
            "scale_offset",
            sound("bool"),
            before("scale_offset"),
        ),
        (
            "scale_offset-complex",
            "Complex numbers are not listed.",
            "data-types",
            "scale_offset",
            sound("c8"),
            before("scale_offset"),
        ),
        (
            "scale_offset-fraction",
            "An integer's scale is 0.5.",
            "scale",
            "scale",
            INT,
            before("scale_offset", scale=0.5),
        ),
        (
            "scale_offset-offset-range",
            "uint8's offset is -1.",
            "offset",
            "offset",
            BYTE,
            before("scale_offset", offset=-1),
        ),
        (
            "scale_offset-fill",
            "The fill value 7 cannot be encoded.",
            "fill-value",
            "fill",
            sound("u1", missing=[0]),
            before("scale_offset", offset=8),
        ),
        (
            "cast_value-no-type",
            "There is no target type.",
            "configuration",
            "data_type",
            INT,
            before("cast_value", rounding="towards-zero"),
        ),
        (
            "cast_value-extra-key",
            "A setting is unknown.",
            "extra-keys",
            "casting",
            INT,
            before("cast_value", data_type="int32", casting="safe"),
        ),
        (
            "cast_value-complex",
            "The target is not a real number.",
            "data-types",
            "cast_value",
            sound("f8"),
            before("cast_value", data_type="complex64"),
        ),
        (
            "cast_value-rounding",
            "The rounding mode is unknown.",
            "rounding",
            "rounding",
            INT,
            before("cast_value", data_type="int32", rounding="up"),
        ),
        (
            "cast_value-wrap-float",
            "Floats cannot wrap.",
            "wrap-integers",
            "wrap",
            FLOAT,
            before("cast_value", data_type="float32", out_of_range="wrap"),
        ),
        (
            "cast_value-fill",
            "The fill value -1.5 does not survive int32.",
            "fill-round-trip",
            "fill",
            FLOAT,
            before("cast_value", data_type="int32"),
        ),
        (
            "cast_value-map-entry",
            "A map entry has one scalar.",
            "scalar-map",
            "scalar_map",
            INT,
            before("cast_value", data_type="int32", scalar_map={"decode": [[1]]}),
        ),
        ("bitround-no-keepbits", "keepbits is absent.", "keepbits", "keepbits", FLOAT, before("bitround")),
        ("bitround-negative", "keepbits is negative.", "keepbits", "keepbits", FLOAT, before("bitround", keepbits=-1)),
        (
            "packbits-range",
            "The last bit is below the first.",
            "bit-range",
            "_bit",
            INT,
            instead("packbits", first_bit=4, last_bit=3),
        ),
        ("packbits-past-width", "uint8 has no bit 8.", "last-bit", "last_bit", BYTE, instead("packbits", last_bit=8)),
        (
            "packbits-padding",
            "The padding encoding is unknown.",
            "padding-encoding",
            "padding_encoding",
            BYTE,
            instead("packbits", padding_encoding="middle"),
        ),
        ("packbits-strings", "Strings have no width.", "data-types", "packbits", STRING, instead("packbits")),
        ("reshape-count", "25 elements are not 24.", "element-count", "shape", INT, before("reshape", shape=[5, 5])),
        (
            "reshape-indivisible",
            "5 does not divide 24.",
            "element-count",
            "shape",
            INT,
            before("reshape", shape=[5, -1]),
        ),
        (
            "reshape-two-inferred",
            "Two lengths are -1.",
            "one-inferred",
            "shape",
            INT,
            before("reshape", shape=[-1, -1]),
        ),
        (
            "reshape-decreasing",
            "The input dimensions are out of order.",
            "increasing",
            "shape",
            INT,
            before("reshape", shape=[[1], [0]]),
        ),
        (
            "reshape-misaligned",
            "Input dimension 0 does not come first.",
            "aligned",
            "shape",
            INT,
            before("reshape", shape=[6, [0]]),
        ),
        ("zfp-mode", "The mode is unknown.", "mode", "mode", FLOAT, instead("zfp", mode="best")),
        (
            "zfp-no-rate",
            "A fixed rate has no rate.",
            "mode-parameters",
            "rate",
            FLOAT,
            instead("zfp", mode="fixed_rate"),
        ),
        (
            "zfp-five-dimensions",
            "A chunk has five dimensions.",
            "rank",
            "zfp",
            Array("f4", (2,) * 5, (2,) * 5),
            instead("zfp", mode="reversible"),
        ),
        (
            "conditional-array-codec",
            "A wrapped codec takes an array.",
            "codecs",
            "codecs",
            INT,
            after("conditional", codecs=[flip]),
        ),
        (
            "conditional-header-bits",
            "The header has 12 bits.",
            "header-bits",
            "header_bits",
            INT,
            after("conditional", codecs=[GZIP], header_bits=12),
        ),
        (
            "conditional-header-short",
            "Nine codecs have eight bits.",
            "header-bits-enough",
            "header_bits",
            INT,
            after("conditional", codecs=[CRC32C] * 9, header_bits=8),
        ),
        (
            "n5_default-no-transpose",
            "The chain does not start with a transpose.",
            "transpose",
            "codecs",
            INT,
            n5(codecs=[BIG]),
        ),
        ("n5_default-little", "N5 is big-endian.", "bytes", "codecs", INT, n5(codecs=[flip, LITTLE])),
        (
            "n5_default-two-compressors",
            "N5 has one compressor.",
            "compressor",
            "codecs",
            INT,
            n5(codecs=[flip, BIG, GZIP, GZIP]),
        ),
    ]:
        yield name, about, f"{name.split('-')[0]}.{clause}", word, array, edit


V2_DOCUMENT: list[Row] = [
    ("format-1", "zarr_format is 1.", "v2.array.zarr-format", "zarr_format", INT, members(zarr_format=1)),
    ("shape-negative", "An axis has length -4.", "v2.array.shape", "shape", INT, members(shape=[-4, 6])),
    (
        "chunk-rank-too-high",
        "A 2-D array has a 3-D chunk shape.",
        "v2.array.chunks",
        "chunks",
        INT,
        members(chunks=[4, 6, 1]),
    ),
    (
        "chunk-zero",
        "A chunk length is 0 on an axis of length 4.",
        "v2.array.chunks",
        "chunks",
        INT,
        members(chunks=[0, 6]),
    ),
    ("order-unknown", 'The order is "K".', "v2.array.order", "order", INT, members(order="K")),
    (
        "separator-unknown",
        'The separator is "_".',
        "v2.array.dimension-separator",
        "dimension_separator",
        INT,
        members(dimension_separator="_"),
    ),
    ("type-no-order", "int32 has no byte order.", "v2.dtype.byte-order", "dtype", INT, members(dtype="i4")),
    ("type-kind", "The type's kind is unknown.", "v2.dtype.kind", "dtype", INT, members(dtype="<x4")),
    ("type-size", "No integer has three bytes.", "v2.dtype.size", "dtype", INT, members(dtype="<i3")),
    ("type-number", "The type is a number.", "v2.array.dtype", "dtype", INT, members(dtype=4)),
    (
        "type-time-unit",
        "The time unit is unknown.",
        "v2.dtype.time-units",
        "dtype",
        sound("<M8[s]"),
        members(dtype="<M8[x]"),
    ),
    (
        "type-duplicate-field",
        "Two fields are named x.",
        "v2.dtype.structured",
        "dtype",
        PAIR,
        members(dtype=[["x", "<i2"], ["x", "<i2"]]),
    ),
    (
        "type-negative-sub-array",
        "A field's shape is negative.",
        "v2.dtype.subarray",
        "dtype",
        PAIR,
        members(dtype=[["x", "<i2", [-2]]]),
    ),
    (
        "fill-not-base64",
        "A byte string's fill value is not base64.",
        "v2.fill.base64",
        "fill_value",
        sound("S4"),
        fill('"n/a!"'),
    ),
    (
        "fill-base64-too-long",
        "The fill value has six bytes, and the type four.",
        "v2.fill.base64",
        "fill_value",
        PAIR,
        fill('"AQIDBAUG"'),
    ),
    (
        "filter-unknown",
        "Skipping an unknown filter would give plausible values.",
        "v2.array.filters",
        "example.squeeze",
        INT,
        members(filters=[numcodec("example.squeeze")]),
    ),
    ("filter-no-id", "A filter has no id.", "v2.array.filter-id", "filters", INT, members(filters=[{"dtype": "<i4"}])),
    (
        "compressor-unknown",
        "The compressor is unknown.",
        "v2.array.compressor",
        "example.pack",
        INT,
        members(compressor=numcodec("example.pack")),
    ),
    (
        "compressor-no-id",
        "The compressor has no id.",
        "v2.array.compressor-id",
        "compressor",
        INT,
        members(compressor={"level": 1}),
    ),
]


def refusals(version: Format, rows: list[Row]) -> Iterator[Case]:
    for name, about, cites, word, array, edit in [*syntax(version), *fills(version), *rows]:
        # An edit that brings in an extension codec is about that codec.
        tags = [f"codec:{extension}" for extension in EXTENSIONS if name.startswith(f"{extension}-")]
        yield Case(version, f"invalid/{name}", about, array, edits=[edit], features=tags, cites=cites, refuse=word)


def missing(clause: str, *names: str) -> Iterator[Row]:
    for name in names:
        cites = f"{clause} v3.array.fill-value-recorded" if name == "fill_value" else clause
        yield f"no-{name}", f"{name} is absent.", cites, name, INT, without(name)


def in_hierarchies() -> Iterator[Case]:
    parent = partial(Case, nodes={"temp": INT}, groups={"": {}})
    table: list[tuple[Format, str, str, str, str, str, Edit]] = [
        (
            "v3",
            "html-page",
            "An error page was saved as a child's document.",
            "v3.metadata.json",
            "temp",
            "temp/zarr.json",
            put("temp/zarr.json", HTML_PAGE),
        ),
        (
            "v2",
            "lfs-pointer",
            "A Git LFS pointer stands in for a child's document.",
            "v2.array.document",
            "temp",
            "temp/.zarray",
            put("temp/.zarray", LFS_POINTER),
        ),
        (
            "v3",
            "group-format-2",
            "A group's zarr_format is 2.",
            "v3.group.zarr-format",
            "",
            "zarr_format",
            members(zarr_format=2),
        ),
        (
            "v3",
            "group-no-node-type",
            "A group has no node_type.",
            "v3.group.required-keys v3.group.node-type",
            "",
            "node_type",
            without("node_type"),
        ),
        (
            "v3",
            "group-unknown-member",
            "A group has an unknown member.",
            "v3.extension.must-understand",
            "",
            "example_links",
            members(example_links={}),
        ),
        (
            "v2",
            "group-format-3",
            ".zgroup's zarr_format is 3.",
            "v2.group.zarr-format",
            "",
            "zarr_format",
            members(zarr_format=3),
        ),
    ]
    for version, name, about, cites, node, word, edit in table:
        yield parent(version, f"invalid/{name}", about, edits=[edit], cites=cites, node=node, refuse=word)
    yield parent(
        "v2",
        "invalid/path-dot-segment",
        "A path has a .. segment.",
        cites="v2.path.dot-segments",
        node="temp/../temp",
        refuse="..",
    )
    yield parent(
        "v3",
        "invalid/path-periods",
        "A name is made of periods.",
        cites="v3.name.not-periods",
        node="temp/../temp",
        refuse="..",
    )


def cases() -> Iterator[Case]:
    own_fills: list[Row] = [
        (
            f"fill-{name}",
            f"The fill value {source} does not suit the type.",
            clause,
            "fill_value",
            sound(dtype),
            fill(source),
        )
        for name, dtype, source, clause in V3_FILLS
    ]
    v3_keys = ("zarr_format", "shape", "data_type", "chunk_grid", "chunk_key_encoding", "fill_value", "codecs")
    v3_rows = [*V3_DOCUMENT, *V3_TYPES, *V3_CODECS, *own_fills, *shard_rows(), *extension_rows()]
    yield from refusals("v3", [*missing("v3.array.required-keys", *v3_keys), *v3_rows])
    yield from refusals("v2", [*missing("v2.array.required-keys", "shape", "chunks", "dtype"), *V2_DOCUMENT])
    yield from in_hierarchies()
