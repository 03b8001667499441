"""Zarr in Rust: arrays and groups in every format, an engine for xarray, and a codec pipeline for zarr-python."""

from typing import TYPE_CHECKING

from zarrkit._array import Array
from zarrkit._attributes import Attributes
from zarrkit._chores import Validation, diff, validate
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
from zarrkit._open import create, create_group, open, open_array, open_group
from zarrkit._shorthands import array, empty, full, group, ones, zeros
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
    "Error",
    "Group",
    "InvalidError",
    "Location",
    "NotFoundError",
    "ReadOnlyError",
    "StoreError",
    "UnsupportedError",
    "Validation",
    "Writer",
    "array",
    "copy",
    "create",
    "create_array",
    "create_group",
    "diff",
    "empty",
    "enable",
    "full",
    "group",
    "ones",
    "open",
    "open_array",
    "open_group",
    "validate",
    "zeros",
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
