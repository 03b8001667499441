"""Reads that end so soon that handing them to another thread would be most of their cost."""

import asyncio
import time
from collections.abc import Callable

BRIEF_SECONDS = 0.002


class BriefReads:
    """Goes by the last read of one array, since on a network's file system no read is brief."""

    def __init__(self) -> None:
        self._last_size = 0

    def may_block_loop(self, size: int) -> bool:
        """Whether a read of so many elements would block the event loop only for a moment, and no other task."""
        is_brief, self._last_size = size <= 2 * self._last_size, 0
        return is_brief and len(asyncio.all_tasks()) == 1

    def time(self, size: int, read: Callable[[], None]) -> None:
        begun = time.perf_counter()
        read()
        self._last_size = size if time.perf_counter() - begun < BRIEF_SECONDS else 0
