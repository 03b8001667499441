"""A node's attributes."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np

Edit: TypeAlias = Callable[[str, list[str] | None], str]
"""Stores the attributes in a JSON object, removes those named or else all others, and gives those now stored."""


def to_json(value: Any) -> str:
    """With NumPy's numbers and arrays as Python's."""

    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray | np.generic) and item.dtype.kind in "biufOTU":
            return item.tolist()
        if isinstance(item, Mapping):
            return dict(item)
        raise TypeError(f"a {type(item).__name__} has no form in JSON")

    return json.dumps(value, default=plain)


def attributes_json(attributes: Mapping[str, Any]) -> str:
    for name in attributes:
        if not isinstance(name, str):
            raise TypeError(f"the name of an attribute is a string, not {name!r}")
    return to_json(dict(attributes))


class Attributes(dict[str, Any]):
    """A node's attributes. Each change is stored at once, and leaves alone what others have changed meanwhile.

    Changing a list or a dictionary inside one stores nothing: assign it again. A copy is a plain `dict`.
    """

    def __init__(self, text: str, edit: Edit) -> None:
        super().__init__(json.loads(text))
        self._edit = edit

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _store(self, new: Mapping[str, Any], removed: list[str] | None) -> None:
        stored = json.loads(self._edit(attributes_json(new), removed))
        super().clear()
        super().update(stored)

    def asdict(self) -> dict[str, Any]:
        return dict(self)

    def put(self, attributes: Mapping[str, Any]) -> None:
        """Replaces all of them."""
        self._store(attributes, None)

    def update(self, other: Any = (), /, **more: Any) -> None:
        self._store(dict(other, **more), [])

    def __setitem__(self, name: str, value: Any) -> None:
        self._store({name: value}, [])

    def __delitem__(self, name: str) -> None:
        self.pop(name)

    def __ior__(self, other: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> Self:  # type: ignore[override, misc]
        self.update(other)
        return self

    def clear(self) -> None:
        self.put({})

    def pop(self, name: str, /, *default: Any) -> Any:
        value = dict(self).pop(name, *default)
        if name in self:
            self._store({}, [name])
        return value

    def popitem(self) -> tuple[str, Any]:
        name, _ = dict(self).popitem()
        return name, self.pop(name)

    def setdefault(self, name: str, default: Any = None, /) -> Any:
        if name not in self:
            self[name] = default
        return self[name]
