"""Zarr in Rust: a codec pipeline for zarr-python, a reader of every format, and validate, diff and copy."""

from typing import TYPE_CHECKING

from zarrkit._chores import Validation, diff, validate
from zarrkit._copy import copy
from zarrkit._enable import enable
from zarrkit._errors import (
    AccessDeniedError,
    AlreadyExistsError,
    ArgumentError,
    ChangedError,
    Error,
    InvalidError,
    NotFoundError,
    StoreError,
    UnsupportedError,
)
from zarrkit._location import Location
from zarrkit._native import VERSION as _VERSION
from zarrkit._nodes import Array, Group, open

__version__ = _VERSION

# CodecPipeline is left out, so that `import *` works without zarr-python.
__all__ = [
    "AccessDeniedError",
    "AlreadyExistsError",
    "ArgumentError",
    "Array",
    "ChangedError",
    "Error",
    "Group",
    "InvalidError",
    "Location",
    "NotFoundError",
    "StoreError",
    "UnsupportedError",
    "Validation",
    "copy",
    "diff",
    "enable",
    "open",
    "validate",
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
        from zarrkit._pipeline import CodecPipeline

        return CodecPipeline
