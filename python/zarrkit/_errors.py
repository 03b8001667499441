"""The exceptions. Where a caller would expect a built-in one, they are that too."""


class Error(Exception):
    """Any failure in zarrkit."""

    key: str | None = None
    """The store key concerned, if there is one."""


class NotFoundError(Error, FileNotFoundError):
    """There is no such store or node."""


class AlreadyExistsError(Error, FileExistsError):
    """Something is already stored at the destination."""


class InvalidError(Error, ValueError):
    """Metadata breaks the specification, or a chunk is not what the metadata describes."""


class UnsupportedError(Error):
    """The store may be sound, but uses something that zarrkit does not do, or is past one of its limits."""


class ArgumentError(Error, ValueError):
    """An argument makes no sense, or a value does not fit the type that it is stored as."""


class ReadOnlyError(ArgumentError, TypeError):
    """A node was opened only to read, or its store cannot be written."""


class ChangedError(Error):
    """An array, or the source of a copy, is no longer what was opened."""


class StoreError(Error, OSError):
    """The store failed to read, write or list."""


class AccessDeniedError(StoreError, PermissionError):
    """The store refused access."""
