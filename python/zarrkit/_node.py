"""What arrays and groups have in common."""

import html
import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from zarrkit import _native, _reach
from zarrkit._attributes import Attributes, to_json
from zarrkit._chores import survey
from zarrkit._chores.report import Report
from zarrkit._errors import ReadOnlyError
from zarrkit._location import Location, pinned
from zarrkit._threads import budget


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a node is opened. A group hands them on to its children."""

    writes: bool = False
    threads: int | None = None
    cache: int = 0
    zarr_format: int | None = None
    use_consolidated: bool | None = None

    @property
    def budget(self) -> _native.Threads:
        return budget(self.threads)


def open_handle(location: Location, settings: Settings) -> _native.Node:
    handle = _native.Node(_reach.reach(location, writes=settings.writes), settings)
    if settings.writes and handle.refusal:
        raise ReadOnlyError(f"{location} cannot be opened to write: {handle.refusal}")
    return handle


class Node:
    def __init__(self) -> None:
        raise TypeError("arrays and groups come from zarrkit.open and zarrkit.create")

    @classmethod
    def _of(cls, location: Location, settings: Settings, handle: _native.Node) -> Self:
        node = object.__new__(cls)
        node.__setstate__((pinned(location, handle.snapshot), settings, None))
        node._start(handle)
        return node

    def __getstate__(self) -> tuple[Any, ...]:
        return self._location, self._settings, None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._location: Location = state[0]
        self._settings: Settings = state[1]
        self._process: int | None = None

    def _start(self, handle: _native.Node) -> None:
        self._adopt(handle)
        self._adopting, self._process = threading.Lock(), os.getpid()

    def _adopt(self, handle: _native.Node) -> None:
        self._opened = handle

    def _open_here(self) -> None:
        """Each process opens the node for itself, whether it came by a pickle or by a fork."""
        self._start(open_handle(self._location, self._settings))

    @property
    def _handle(self) -> _native.Node:
        if self._process != os.getpid():
            self._open_here()
        return self._opened

    def _check_writable(self) -> None:
        if self.read_only:
            raise ReadOnlyError(f'{self._location} has been opened only to read: open it with mode="r+"')

    def _edit(self, edit: Callable[[_native.Node], _native.Node]) -> _native.Node:
        """Goes on with the handle that `edit` gives."""
        self._check_writable()
        before = self._handle
        with _reach.writing(self._location):
            edited = edit(before)
        with self._adopting:
            # If another thread has made an edit meanwhile, only the store knows which came last.
            self._adopt(edited if self._opened is before else edited.reopened())
        return edited

    @property
    def location(self) -> Location:
        """Where it is."""
        return self._location

    @property
    def path(self) -> str:
        """Its path in the store, such as `"sea/level"`."""
        return self._location.node

    @property
    def name(self) -> str:
        """Its path with a slash before it."""
        return f"/{self.path}"

    @property
    def basename(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def read_only(self) -> bool:
        return not self._settings.writes

    @property
    def zarr_format(self) -> int | None:
        """2 or 3, or None for the draft of 3."""
        return self._handle.format

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of its `zarr.json`, `.zarray` or `.zgroup`."""
        return dict(json.loads(self._handle.metadata()))

    @property
    def attrs(self) -> Attributes:
        """Its attributes: a dictionary whose changes are stored."""

        def edit(new: str, removed: list[str] | None) -> str:
            return self._edit(lambda handle: handle.edit_attributes(new, removed)).attributes()

        return Attributes(self._handle.attributes(), edit)

    @attrs.setter
    def attrs(self, attributes: Mapping[str, Any]) -> None:
        # After `attrs |= changes`, they are stored already.
        if not isinstance(attributes, Attributes) or to_json(attributes) != to_json(self.attrs):
            self.attrs.put(attributes)

    @property
    def info(self) -> Report[survey.NodeInfo]:
        """Its stored metadata, as `zarrkit.info` shows it."""
        return survey.info(self._location, depth=0)

    def info_complete(self) -> Report[survey.NodeInfo]:
        """The same for it and all below it, with how many chunks and bytes each array has stored."""
        return survey.info(self._location, storage=True)

    def update_attributes(self, new_attributes: Mapping[str, Any]) -> Self:
        self.attrs.update(new_attributes)
        return self

    def _table(self, rows: Iterable[tuple[str, object]]) -> str:
        """For a notebook. Names and attributes come from the store, and must stay text."""

        def cell(value: object) -> str:
            return html.escape(text if len(text := str(value)) <= 200 else text[:200] + "…")

        def row(name: str, value: object) -> str:
            return f'<tr><th>{cell(name)}</th><td style="text-align: left">{cell(value)}</td></tr>'

        attributes = [(f"attrs[{name!r}]", repr(value)) for name, value in list(self.attrs.items())[:50]]
        every = [(f"zarrkit.{type(self).__name__}", self._location), *rows, *attributes]
        return f"<table>{''.join(row(*each) for each in every)}</table>"
