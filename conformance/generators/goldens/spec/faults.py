"""What the tables of invalid metadata share: sound arrays, and short ways to spoil them."""

from collections.abc import Iterable, Iterator
from functools import partial

from ..edits import codecs, members
from ..elements import Json
from ..model import LITTLE, Array, Case, Edit, Format, codec

# A name, the fault, the clauses and the rule broken, a word that the refusal must contain, a sound array, and the edit.
type Row = tuple[str, str, str, str, str, Array, Edit]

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


def refusals(version: Format, rows: Iterable[Row]) -> Iterator[Case]:
    for name, about, cites, rule, word, array, edit in rows:
        # An edit that brings in an extension codec is about that codec.
        tags = [f"codec:{extension}" for extension in EXTENSIONS if name.startswith(f"{extension}-")]
        yield Case(
            version, f"invalid/{name}", about, array, edits=[edit], features=tags, cites=cites, refuse=word, rule=rule
        )
