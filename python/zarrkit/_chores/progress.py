"""Showing how far a chore has got: to a callback, or as a bar in a terminal or a notebook."""

import contextlib
import multiprocessing
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeAlias

Unit: TypeAlias = Literal["bytes", "nodes", "tasks"]
Observer: TypeAlias = Callable[[int, int, Unit], None]

PATIENCE = 0.5
"""The seconds before a bar appears unasked."""
INTERVAL = 0.2
"""The seconds between two drawings of it."""


@dataclass(frozen=True)
class Progress:
    """How far a chore has got. Bytes are those of decoded elements, and tasks those of a copy on a cluster."""

    done: int
    total: int
    unit: Unit

    @property
    def fraction(self) -> float:
        return self.done / self.total if self.total else 1.0

    def __str__(self) -> str:
        if self.unit == "bytes":
            return f"{size_text(self.done)} of {size_text(self.total)}"
        return f"{self.done:,} of {self.total:,} {self.unit}"


ShowProgress: TypeAlias = bool | Callable[[Progress], object] | None
"""A callback, or whether to draw a bar. None draws one for long work, if someone is there to see it."""


def size_text(size: int) -> str:
    power = min(6, max(0, size.bit_length() - 1) // 10)
    return f"{size / 1024**power:.1f} {'KMGTPE'[power - 1]}iB" if power else f"{size} B"


@contextlib.contextmanager
def watching(progress: ShowProgress, verb: str) -> Iterator[Observer]:
    """The observer for one chore. It is called on the caller's thread."""
    if callable(progress):
        yield _changes_to(progress)
    elif progress not in (None, False, True):
        raise TypeError(f"progress is a callback, True, False or None, not {progress!r}")
    elif progress or (progress is None and _is_interactive()):
        surface = _Notebook() if _is_in_notebook() else _Terminal()
        with contextlib.closing(surface):
            yield _Bar(surface, verb, delay=0 if progress else PATIENCE)
    else:
        yield lambda *_: None


def _changes_to(callback: Callable[[Progress], object]) -> Observer:
    last = None

    def observe(done: int, total: int, unit: Unit) -> None:
        nonlocal last
        if (now := Progress(done, total, unit)) != last:
            callback(last := now)

    return observe


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _is_interactive() -> bool:
    # The bars of several workers would draw over each other.
    if threading.current_thread() is not threading.main_thread() or multiprocessing.parent_process():
        return False
    with contextlib.suppress(AttributeError, ValueError):
        return _is_in_notebook() or sys.stderr.isatty()
    return False


class _Bar:
    def __init__(self, surface: "_Terminal | _Notebook", verb: str, delay: float) -> None:
        self._surface, self._verb, self._due = surface, verb, time.monotonic() + delay
        self._first: tuple[float, int] | None = None

    def __call__(self, done: int, total: int, unit: Unit) -> None:
        now, progress = time.monotonic(), Progress(done, total, unit)
        # What a resumed copy had done before must not count towards the rate.
        then, before = self._first = self._first or (now, done)
        if now >= self._due:
            self._due, amounts = now + INTERVAL, str(progress)
            if done > before and (left := (total - done) * (now - then) / (done - before)) < 1e9:
                amounts += f", {timedelta(seconds=round(left))} left"
            self._surface.draw(self._verb, progress.fraction, amounts)


class _Terminal:
    def __init__(self) -> None:
        self._width = 0

    def draw(self, verb: str, fraction: float, amounts: str) -> None:
        columns = shutil.get_terminal_size().columns - 1
        room = max(0, min(40, columns - len(verb) - len(amounts) - 4))
        line = f"{verb} [{'#' * int(fraction * room):-<{room}}] {amounts}"[:columns]
        self._write(f"\r{line:{self._width}}")
        self._width = len(line)

    def close(self) -> None:
        if self._width:
            self._write(f"\r{'':{self._width}}\r")

    def _write(self, text: str) -> None:
        # A terminal that has gone is no reason to stop the work.
        with contextlib.suppress(OSError, ValueError):
            print(text, end="", file=sys.stderr, flush=True)


class _Notebook:
    def __init__(self) -> None:
        self._handle: Any = None

    def draw(self, verb: str, fraction: float, amounts: str) -> None:
        markup = f'{verb} <progress value="{fraction:.3f}"></progress> {amounts}'
        forms = {"text/html": markup, "text/plain": f"{verb}: {amounts}"}
        if self._handle is None:
            self._handle = sys.modules["IPython"].display.display(forms, raw=True, display_id=True)
        else:
            self._handle.update(forms, raw=True)

    def close(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/plain": ""}, raw=True)
