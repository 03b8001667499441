"""Reads that end so soon that handing them to another thread would be most of their cost."""

import asyncio
import time
from collections.abc import Callable

BRIEF_SECONDS = 0.002


class BriefReads:
    """Goes by the last read of one array, since on a network's file system no read is brief."""

    def __init__(self) -> None:
        self._last_elements = self._last_chunks = 0
        self._seconds_since_pause = 0.0

    def may_block_loop(self, elements: int, chunks: int) -> bool:
        """Whether a read of this size would block the event loop only for a moment, and no other task."""
        is_brief = elements <= 2 * self._last_elements and chunks <= 4 * self._last_chunks
        self._last_chunks = 0
        return is_brief and len(asyncio.all_tasks()) == 1

    def time(self, elements: int, chunks: int, read: Callable[[], None]) -> None:
        begun = time.perf_counter()
        read()
        seconds = time.perf_counter() - begun
        self._last_elements, self._last_chunks = elements, chunks if seconds < BRIEF_SECONDS else 0
        self._seconds_since_pause += seconds

    async def pause_if_due(self) -> None:
        """A task that only ever made such reads would keep the loop from its timers and sockets."""
        if self._seconds_since_pause >= BRIEF_SECONDS:
            self._seconds_since_pause = 0
            await asyncio.sleep(0)
