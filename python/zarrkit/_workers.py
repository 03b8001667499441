"""Handing the pipeline's settings to the workers of a Dask cluster."""

import contextlib
from typing import Any

import dask.config
from distributed import Client, WorkerPlugin, default_client

from zarrkit._enable import apply, current_settings
from zarrkit._errors import ArgumentError

PRELOAD = "distributed.client.preload"


class _Settings(WorkerPlugin):
    """The scheduler keeps this, and runs it in each worker before that takes a task."""

    name = "zarrkit"

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings

    def setup(self, worker: object) -> None:
        apply(self._settings)


def reach_workers(client: Client | None, settings: dict[str, Any]) -> None:
    if client is None:
        with contextlib.suppress(ValueError):
            client = default_client()
    if client is not None:
        if client.asynchronous:
            raise ArgumentError("call zarrkit.enable() before an asynchronous client is made")
        client.register_plugin(_Settings(settings))
    modules = dask.config.get(PRELOAD, None) or []
    modules = [modules] if isinstance(modules, str) else modules
    if __name__ not in modules:
        dask.config.set({PRELOAD: [*modules, __name__]})
        # The arguments are either one list for all modules, or a list for each.
        if (arguments := dask.config.get(f"{PRELOAD}-argv", None)) and not isinstance(arguments[0], str):
            dask.config.set({f"{PRELOAD}-argv": [*arguments, []]})


async def dask_setup(client: Client) -> None:
    """Dask calls this as each new client connects, since `reach_workers` has it preload this module."""
    settings = current_settings()
    if settings["codec_pipeline.path"] == "zarrkit.CodecPipeline":
        await client.register_plugin(_Settings(settings))
