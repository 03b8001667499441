"""Holds the public names to api.txt, whose lines are never removed: see docs/compatibility.md."""

import dataclasses
import inspect
from pathlib import Path

import zarrkit

PROTOCOLS = {"__array__", "__bool__", "__contains__", "__getitem__", "__iter__", "__len__"}


def arguments(name, function):
    for position, argument in enumerate(inspect.signature(function).parameters.values()):
        place = "by name" if argument.kind is argument.KEYWORD_ONLY else f"at {position}"
        default = "" if argument.default is argument.empty else f"={argument.default!r}"
        yield f"{name}({argument.name}{default}) {place}"


def members(name, cls):
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    own = [member for base in cls.__mro__ if base.__module__.startswith("zarrkit") for member in vars(base)]
    yield from (f"{name}.{member}" for member in own + fields if member[0] != "_" or member in PROTOCOLS)
    yield from (f"{name} extends {base.__name__}" for base in cls.__mro__[1:-1] if base.__name__[0] != "_")
    if fields:
        yield from arguments(name, cls)


def listing():
    for name in zarrkit.__all__:
        item = getattr(zarrkit, name)
        yield name
        yield from members(name, item) if inspect.isclass(item) else arguments(name, item)


def test_all_that_is_public_is_as_listed():
    promised, found = set(Path(__file__).with_name("api.txt").read_text().splitlines()), set(listing())
    assert not promised - found, "a promise is broken"
    assert not found - promised, "if these are to be kept for ever, add them to api.txt"
