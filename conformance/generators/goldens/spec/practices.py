"""Forms whose meaning comes from what their writers do, and that are easily read as wrong values."""

from collections.abc import Iterator
from dataclasses import replace

from ..edits import codecs, fill, members, text, without
from ..elements import Json
from ..model import GZIP, LITTLE, ZSTD, Array, Case, Edit, Format, blosc, codec, numcodec, sharding
from ..peers.common import line
from ..peers.numcodecs_table import compressed, filtered, smooth
from ..values import bit_rounded
from .deviations import BOTH, deviating

NETCDF = {"_NCProperties": "version=2,netcdf=4.10.1,nczarr=2.0.0"}


def renamed(old: str, new: str) -> Edit:
    return lambda files: files.update({new: files.pop(old)})


def shuffles() -> Iterator[Case]:
    def shuffled(size: int) -> Array:
        return Array(
            "<f8",
            filters=[numcodec("shuffle", elementsize=size)],
            codecs=[LITTLE, codec("numcodecs.shuffle", elementsize=size)],
        )

    for version in BOTH:
        yield Case(
            version,
            "numcodecs/shuffle-size-zero",
            "An element size of 0 is no shuffle. No group has a sign of netCDF-C.",
            {"x": shuffled(0)},
            {"": {}},
            practice="numcodecs does not shuffle with an element size of 0 or 1.",
        )
        how = "An element size of 0 stands for the type's, since the root group shows that netCDF-C wrote it."
        document = "inner/x/.zarray" if version == "v2" else "inner/x/zarr.json"
        yield Case(
            version,
            "deviations/shuffle-size-zero-netcdf",
            how,
            {"inner/x": shuffled(8)},
            {"": NETCDF, "inner": {}},
            edits=[text('"elementsize": 8', '"elementsize": 0', document)],
            practice="netCDF-C writes an element size of 0, and shuffles by the size of the type.",
            deviates=how,
            rule="codec-setting-spelling",
        )


def chunk_keys() -> Iterator[Case]:
    for name, which, array in [
        ("nested-keys", "", Array(separator="/")),
        (
            "nested-keys-sparse",
            " Only one is stored, which is neither the first nor the last.",
            Array(shape=(6, 4, 2), chunks=(2, 2, 1), missing=[n for n in range(12) if n != 2], separator="/"),
        ),
    ]:
        how = f"The chunks are nested, with no dimension_separator, as before zarr-python 2.8.{which}"
        cites = "v2.array.dimension-separator-default"
        yield deviating("v2", name, how, cites, "chunk-keys-nested", array, without("dimension_separator"))

    def encoding(name: str, separator: str) -> Edit:
        return members(chunk_key_encoding=codec(name, separator=separator))

    rows: list[tuple[Format, str, str, Array, Edit]] = [
        ("v2", "stated-dot", "The keys are nested.", Array(separator="/"), members(dimension_separator=".")),
        ("v2", "stated-slash", "The keys have periods.", Array(), members(dimension_separator="/")),
        ("v2", "mixed", "One of the keys is nested.", Array(), renamed("2.0", "2/0")),
        ("v3", "separator", "The keys have periods.", Array(separator="."), encoding("default", "/")),
        ("v3", "no-prefix", "The keys lack the c.", Array(key_encoding="v2"), encoding("default", "/")),
        ("v3", "prefix", "The keys start with c.", Array(), encoding("v2", "/")),
    ]
    for version, name, about, array, edit in rows:
        yield Case(
            version,
            f"damaged/keys-{name}",
            f"{about} The metadata gives another naming, under which stored chunks read as absent.",
            array,
            edits=[edit],
            practice="Writers and converters have stated another naming than their chunks have.",
            refuse="separator",
            rule="chunk-keys-conflict",
            fault="unsafe",
        )


def settings() -> Iterator[Case]:
    def with_setting(spelled: Json, **more: Json) -> Edit:
        return codecs(LITTLE, codec(spelled["name"], **spelled["configuration"], **more))

    ignored, unknown = "codec-setting-ignored", "v3.extension.must-understand"
    how = "Blosc has nthreads, as n5-zarr wrote it."
    array = line(codecs=[LITTLE, blosc()])
    yield deviating("v3", "blosc-nthreads", how, unknown, ignored, array, with_setting(blosc(), nthreads=1))
    how = "zstd has a count of workers."
    array = line(codecs=[LITTLE, ZSTD])
    yield deviating("v3", "zstd-workers", how, unknown, ignored, array, with_setting(ZSTD, nbWorkers=2))
    for name in ("lzma", "lz4"):
        array = compressed(name)
        how = f"{name} has a level, which it does not define."
        yield deviating("v2", f"{name}-level", how, "", ignored, array, members(compressor=numcodec(name, level=9)))

    how = "The list of codecs is empty, as zarrita.js 0.5 writes it for little-endian bytes."
    yield deviating("v3", "codecs-empty", how, "v3.array.codecs-nonempty", "codecs-empty", Array(), codecs())
    omitted, shards = "codec-setting-omitted", Array(shape=(4, 6), chunks=(4, 6), codecs=[sharding((2, 3))])
    how = "A shard's list of codecs is empty, for little-endian bytes."
    yield deviating("v3", "shard-codecs-empty", how, "sharding.codecs", omitted, shards, codecs(sharding((2, 3), [])))
    how = "A shard has no index_codecs. Its index is little-endian and ends in a crc32c, as before July 2023."
    early = codec("sharding_indexed", chunk_shape=[2, 3], codecs=[LITTLE, GZIP])
    shards = replace(shards, codecs=[sharding((2, 3), [LITTLE, GZIP])])
    yield deviating("v3", "shard-index-codecs-omitted", how, "sharding.index-codecs", omitted, shards, codecs(early))

    for version in BOTH:
        how = "The fill value is a list of one number, as netCDF-C 4.8.0 wrote it."
        cites = "v3.fill.integer" if version == "v3" else "v2.array.fill-value"
        yield deviating(version, "fill-in-list", how, cites, "fill-in-list", line(fill=-32767), fill("[-32767]"))


def object_codecs() -> Iterator[Case]:
    fixed = "vlen-fixed-length"
    for name, dtype, filter_id in (("text", "<U5", "vlen-utf8"), ("bytes", "S5", "vlen-bytes")):
        how = f"{dtype} has the filter {filter_id}, as zarr-python 3.0 wrote it, and keeps its type."
        yield deviating("v2", f"vlen-on-fixed-{name}", how, "", fixed, filtered(Array(dtype), filter_id))
    how = "Big-endian text in F order has the filter vlen-utf8."
    yield deviating("v2", "vlen-on-fixed-f", how, "", fixed, filtered(Array(">U5", order="F"), "vlen-utf8"))
    how = "Fixed-length strings use vlen-utf8."
    array = Array("<U5", codecs=[codec("vlen-utf8")])
    yield deviating("v3", "vlen-on-fixed-text", how, "dtype.fixed_length_utf32.codecs", fixed, array)

    for kind, dtype, filter_id in (("string", "<U0", "vlen-utf8"), ("bytes", "|S0", "vlen-bytes")):
        how = f"The dtype is {dtype} in place of |O, as zarr-python 3.0 wrote it."
        array = filtered(Array(kind), filter_id)
        yield deviating("v2", f"vlen-on-empty-{kind}", how, "", "v2-empty-string-type", array, members(dtype=dtype))

    practice = "numcodecs' json2 and msgpack2 take an array of any type whose elements they can spell."
    for filter_id in ("json2", "msgpack2"):
        for name, dtype in (("bool", "bool"), ("int64", ">i8"), ("float64", "<f8"), ("text", "<U5")):
            array = filtered(line(dtype), filter_id)
            about = f"{filter_id} encodes {dtype}, and not objects."
            yield Case("v2", f"numcodecs/{filter_id}-{name}", about, array, practice=practice)


def bit_patterns() -> Iterator[Case]:
    practice = "numcodecs' bitround hands on the bits of floats as integers, unless it keeps them all."
    for version in BOTH:
        for name in ("pcodec", "zfpy"):
            for suffix, keepbits, held in (("", 7, "int32"), ("-all-bits", 23, "float32")):
                array = replace(
                    smooth("<f4", lossy=bit_rounded(keepbits, 23) if keepbits < 23 else None),
                    shape=(40,),
                    chunks=(16,),
                    filters=[numcodec("bitround", keepbits=keepbits)],
                    compressor=numcodec(name),
                    codecs=[codec("numcodecs.bitround", keepbits=keepbits), codec(f"numcodecs.{name}")],
                )
                about = f"bitround keeps {keepbits} bits before {name}, whose stream holds {held}."
                yield Case(version, f"numcodecs/bitround-{name}{suffix}", about, array, practice=practice)


def cases() -> Iterator[Case]:
    for table in (shuffles, chunk_keys, settings, object_codecs, bit_patterns):
        yield from table()
