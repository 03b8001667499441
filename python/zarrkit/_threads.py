"""The budgets of threads that the calls of one process share."""

import functools
import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from zarrkit import _native
from zarrkit._errors import ArgumentError

P = ParamSpec("P")
R = TypeVar("R")
VARIABLE = "ZARRKIT_THREADS"


def per_process(make: Callable[P, R]) -> Callable[P, R]:
    """Keeps recent results, but not across a fork: the child lacks the threads that were using them."""
    cached = functools.lru_cache(maxsize=32)(make)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=cached.cache_clear)
    return cached  # type: ignore[return-value]


@per_process
def _budget(count: int) -> _native.Threads:
    return _native.Threads(count)


def budget(count: int | None) -> _native.Threads:
    """The threads for calls that ask for `count`. None is as the environment says, or else one for each core."""
    text = (os.environ.get(VARIABLE, "") if count is None else str(count)).strip() or "0"
    if not text.isdecimal():
        raise ArgumentError(f"{VARIABLE if count is None else 'the number of threads'} must be a count, not {text!r}")
    return _budget(int(text))
