"""The feature tags of a case, read from the metadata that its writer stored."""

import json
from collections.abc import Iterator

from .elements import Json, is_object, numpy_type, v3_type
from .model import Array, Case, Files, cells

SEPARATORS = {".": "dot", "/": "slash"}
SHUFFLES = {-1: "autoshuffle", 0: "noshuffle", 1: "shuffle", 2: "bitshuffle"}


def features(case: Case, files: Files) -> list[str]:
    tags = {f"format:{case.format}", *case.features}
    for array in case.arrays.values():
        tags.update(of_array(array))
    for key, data in files.items():
        if key.endswith(("zarr.json", ".zarray", ".array.json")) and "shape" in (document := json.loads(data)):
            tags.update(of_v3(document) if case.format == "v3" else of_v2(document))
            tags.update(of_fill(document["fill_value"]))
    store = {
        "hierarchy": bool(case.groups),
        "attributes": any(case.groups.values()),
        "consolidated": case.consolidated,
        "zip": case.zipped or case.pack is not None,
    }
    return sorted(tags | {f"store:{name}" for name, present in store.items() if present})


def of_array(array: Array) -> Iterator[str]:
    spelled = v3_type(array.dtype)
    if spelled is None:
        yield from ["type:object"] if is_object(array.dtype) else ["type:struct", "type:sub-array"]
    elif isinstance(spelled, dict):
        yield f"type:{spelled['name']}"
    else:
        yield "type:raw" if spelled == f"r{8 * numpy_type(array.dtype).itemsize}" else f"type:{spelled}"
    if not array.shape:
        yield "shape:scalar"
    if 0 in array.shape:
        yield "shape:empty"
    extents = [box for _, box in cells(array.shape, array.chunks)]
    if any(number < len(extents) for number in array.missing):
        yield "chunks:missing"
    if any(span.stop > length for box in extents for span, length in zip(box, array.shape, strict=True)):
        yield "chunks:overhanging"
    if array.attributes:
        yield "store:attributes"
    if array.dimension_names is not None:
        yield "store:dimension-names"


def of_fill(fill: Json) -> Iterator[str]:
    for part in fill if isinstance(fill, list) else [fill]:
        if part is None:
            yield "fill:null"
        elif part in ("NaN", "Infinity", "-Infinity"):
            yield f"fill:{part.lower().removeprefix('-')}"
        elif isinstance(part, str) and part.startswith("0x"):
            yield "fill:hex"


def of_v3(document: Json) -> Iterator[str]:
    yield f"grid:{document['chunk_grid']['name']}"
    keys = document["chunk_key_encoding"]
    separator = keys.get("configuration", {}).get("separator", "." if keys["name"] == "v2" else "/")
    yield f"keys:{keys['name']}-{SEPARATORS[separator]}"
    yield from of_codecs(document["codecs"], sharded=False)


def of_codecs(codecs: Json, sharded: bool) -> Iterator[str]:
    for codec in codecs:
        name, settings = codec["name"], codec.get("configuration", {})
        yield f"codec:{name}"
        if settings.get("endian") == "big":
            yield "endian:big"
        if name == "blosc":
            yield from (f"blosc:{settings['cname']}", f"blosc:{settings['shuffle']}")
        if name == "sharding_indexed":
            yield f"sharding:index-{settings.get('index_location', 'end')}"
            if sharded:
                yield "sharding:nested"
        inner = [*settings.get("codecs", []), *settings.get("index_codecs", [])]
        yield from of_codecs(inner, sharded or name == "sharding_indexed")


def of_v2(document: Json) -> Iterator[str]:
    """Also for the draft, which differs in its names and keeps filters among the attributes."""
    separator = document.get("chunk_grid", {}).get("separator") or document.get("dimension_separator") or "."
    yield f"keys:{'default' if 'chunk_grid' in document else 'v2'}-{SEPARATORS[separator]}"
    if document.get("order", document.get("chunk_memory_layout")) == "F":
        yield "order:f"
    if '">' in json.dumps(document.get("dtype", document.get("data_type"))):
        yield "endian:big"
    if document.get("storage_transformers"):
        yield "sharding:transformer"
    filters = document.get("filters") or document.get("attributes", {}).get("filters") or []
    for codec in filter(None, [*filters, document.get("compressor")]):
        name = codec["id"] if "id" in codec else codec["codec"].split("/")[-2]
        settings = codec.get("configuration", codec)
        yield f"codec:{name}"
        if name == "blosc":
            yield from (f"blosc:{settings.get('cname', 'lz4')}", f"blosc:{SHUFFLES[settings.get('shuffle', 1)]}")
