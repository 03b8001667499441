"""Turning the pipeline on, in this process and in those that work for it."""

import importlib.util
import os
import re
from typing import TYPE_CHECKING, Any, NoReturn

from zarrkit._errors import UnsupportedError

if TYPE_CHECKING:
    from distributed import Client

SETTINGS = ("codec_pipeline.path", "codec_pipeline.strict", "codec_pipeline.max_workers")
LIMIT = "codec_pipeline.max_decompressed_nbytes"


def enable(client: "Client | None" = None, *, strict: bool | None = None) -> None:
    """Makes zarrkit the codec pipeline of zarr-python, for the arrays that are opened from now on.

    This holds in this process, in those that it starts later, and in the present and future workers of Dask's clients:
    `client` or else the current one, and each that is made later. They all get this process's `codec_pipeline.strict`,
    which `strict` sets, its `codec_pipeline.max_workers` and its `codec_pipeline.max_decompressed_nbytes`.
    """
    if pipeline_class() is _Unavailable:
        _Unavailable.refuse()
    settings = current_settings() | {"codec_pipeline.path": "zarrkit.CodecPipeline"}
    if strict is not None:
        settings["codec_pipeline.strict"] = strict
    if importlib.util.find_spec("distributed"):
        from zarrkit._workers import reach_workers

        reach_workers(client, settings)
    apply(settings)


class _Unavailable:
    """Stands in under an older zarr-python, which loads every installed pipeline whether it is wanted or not."""

    __module__, __qualname__ = "zarrkit", "CodecPipeline"

    @staticmethod
    def refuse(*arguments: object, **options: object) -> NoReturn:
        raise UnsupportedError("zarrkit's pipeline needs zarr-python 3.4 or later, and so Python 3.12 or later")

    from_array_metadata_and_store = from_codecs = refuse


def pipeline_class() -> type:
    from zarr import __version__ as version

    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (3, 4):
        return _Unavailable
    from zarrkit._pipeline import CodecPipeline

    return CodecPipeline


def current_settings() -> dict[str, Any]:
    """A worker keeps its own limit if this process has none."""
    from zarr import config

    names = SETTINGS if config.get(LIMIT, None) is None else (*SETTINGS, LIMIT)
    return {name: config.get(name, None) for name in names}


def apply(settings: dict[str, Any]) -> None:
    """zarr-python reads its settings from the environment when a new process imports it."""
    from zarr import config

    config.set(settings)
    os.environ.update({f"ZARR_{name.replace('.', '__').upper()}": repr(value) for name, value in settings.items()})
