"""Zarr in Rust: arrays and groups in every format, an engine for xarray, and a codec pipeline for zarr-python."""

from typing import TYPE_CHECKING

from zarrkit._array import Array
from zarrkit._attributes import Attributes
from zarrkit._chores.attrs import attrs
from zarrkit._chores.bench import Timing, bench
from zarrkit._chores.cat import cat
from zarrkit._chores.consolidate import consolidate, consolidate_metadata
from zarrkit._chores.diff import Differences, diff
from zarrkit._chores.digest import digest
from zarrkit._chores.log import Commit, History, log
from zarrkit._chores.migrate import Migration, migrate
from zarrkit._chores.progress import Progress
from zarrkit._chores.pyramid import pyramid
from zarrkit._chores.report import Report
from zarrkit._chores.stats import Statistics, stats
from zarrkit._chores.survey import NodeInfo, StorageInfo, info, tree
from zarrkit._chores.validate import Validation, validate
from zarrkit._chores.view import Picture, view
from zarrkit._copy import copy
from zarrkit._enable import enable
from zarrkit._enable import pipeline_class as _pipeline_class
from zarrkit._errors import (
    AccessDeniedError,
    AlreadyExistsError,
    ArgumentError,
    ChangedError,
    Error,
    InvalidError,
    NotFoundError,
    ReadOnlyError,
    StoreError,
    UnsupportedError,
)
from zarrkit._group import Group
from zarrkit._location import Location
from zarrkit._native import VERSION as _VERSION
from zarrkit._open import create, create_group, open, open_array, open_consolidated, open_group
from zarrkit._shorthands import array, empty, empty_like, full, full_like, group, ones, ones_like, zeros, zeros_like
from zarrkit._whole import from_array, load, save, save_array, save_group
from zarrkit._writer import Writer

__version__ = _VERSION
create_array = create

# CodecPipeline is left out, so that `import *` works without zarr-python.
__all__ = [
    "AccessDeniedError",
    "AlreadyExistsError",
    "ArgumentError",
    "Array",
    "Attributes",
    "ChangedError",
    "Commit",
    "Differences",
    "Error",
    "Group",
    "History",
    "InvalidError",
    "Location",
    "Migration",
    "NodeInfo",
    "NotFoundError",
    "Picture",
    "Progress",
    "ReadOnlyError",
    "Report",
    "Statistics",
    "StorageInfo",
    "StoreError",
    "Timing",
    "UnsupportedError",
    "Validation",
    "Writer",
    "array",
    "attrs",
    "bench",
    "cat",
    "consolidate",
    "consolidate_metadata",
    "copy",
    "create",
    "create_array",
    "create_group",
    "diff",
    "digest",
    "empty",
    "empty_like",
    "enable",
    "from_array",
    "full",
    "full_like",
    "group",
    "info",
    "load",
    "log",
    "migrate",
    "ones",
    "ones_like",
    "open",
    "open_array",
    "open_consolidated",
    "open_group",
    "pyramid",
    "save",
    "save_array",
    "save_group",
    "stats",
    "tree",
    "validate",
    "view",
    "zeros",
    "zeros_like",
]

# Pickles and tracebacks use the public names, which never change.
for _name in __all__:
    globals()[_name].__module__ = __name__

if TYPE_CHECKING:
    from zarrkit._pipeline import CodecPipeline as CodecPipeline
else:

    def __getattr__(name: str) -> type:
        if name != "CodecPipeline":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _pipeline_class()
