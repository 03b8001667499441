"""Where a node is, and how its store is reached."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from zarrkit._errors import ArgumentError
from zarrkit._native import check_follow, check_snapshot

if TYPE_CHECKING:
    from zarr.abc.store import Store

_Place: TypeAlias = str | os.PathLike[str]
Follow: TypeAlias = _Place | Iterable[_Place | tuple[str, _Place | None]] | Mapping[str, _Place | None]

REVISIONS = ("branch", "tag", "snapshot")


@dataclass(frozen=True, repr=False)
class Location:
    """A node in a store. Anything that takes one also takes just the store's path or URL."""

    store: "str | os.PathLike[str] | Store"
    """A path, a URL or a store of zarr-python's. A path is made absolute, so it means the same in another process."""
    node: str = ""
    """The node's path in the store."""
    _: KW_ONLY
    follow: Follow = ()
    """Where the references of Icechunk or kerchunk may lead: prefixes, or a mapping from each to where it is now."""
    branch: str | None = None
    """The branch of an Icechunk repository to read. The default is `main`, or the version in a URL pipeline."""
    tag: str | None = None
    """A tag to read instead."""
    snapshot: str | None = None
    """The id of a snapshot to read instead."""
    anonymous: bool = False
    """Whether to look for no credentials, as suits a public bucket."""
    forbidden_is_missing: bool = False
    """Whether a read that is denied means that the key is absent, for buckets that may not be listed."""
    profile: str | None = None
    """The AWS profile that has the credentials, and perhaps the region and the endpoint."""
    endpoint_url: str | None = None
    """The URL of a service that is compatible with S3."""
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Credentials and endpoints, such as `AWS_ENDPOINT_URL`, in place of the environment's."""
    retries: int | None = None
    """How often a request is repeated. The default is 8."""
    timeout: float | None = None
    """How many seconds a request may go without progress. The default is 30."""

    def __post_init__(self) -> None:
        if self.timeout is not None and not 0 < self.timeout < 1e9:
            raise ArgumentError(f"the timeout must be a finite number of seconds above zero, not {self.timeout}")
        if self.retries is not None and not 0 <= self.retries < 2**32:
            raise ArgumentError(f"retries must be a count, not {self.retries}")
        if not hasattr(self.store, "supports_listing"):
            object.__setattr__(self, "store", _path_or_url(os.fsdecode(self.store)))
        if named := [name for name in REVISIONS if getattr(self, name) is not None]:
            if named[1:]:
                raise ArgumentError("give only one of branch, tag and snapshot")
            if not isinstance(self.store, str):
                raise ArgumentError(f"a {named[0]} is for a repository's path or URL, not for a store that is open")
        object.__setattr__(self, "node", self.node.strip("/"))
        object.__setattr__(self, "variables", dict(self.variables))
        object.__setattr__(self, "follow", _rules(self.follow))
        check_follow(self.follow)
        check_snapshot(self.snapshot)

    def __repr__(self) -> str:
        """Leaves out variables, logins and queries, which may be secrets."""
        if not isinstance(store := self.store, str):
            return f"Location(<{type(store).__name__}>, {self.node!r})"
        store, stages = _split_pipeline(store)
        start, separator, rest = store.partition("://")
        # A password may have a "?" and a query an "@", so only what is sure to be neither is shown.
        shown = re.split("[?#]", rest)[0][rest.rfind("@") + 1 :]
        revision = "".join(f", {name}={it!r}" for name in REVISIONS if (it := getattr(self, name)) is not None)
        return f"Location({start + separator + shown + stages.partition('?')[0]!r}, {self.node!r}{revision})"


def _split_pipeline(text: str) -> tuple[str, str]:
    """The store, and any stages of a URL pipeline such as `|icechunk:@tag.v1`."""
    parts = re.fullmatch(r"([^|]*)(\|icechunk(?:[:|].*)?)", text, re.IGNORECASE)
    return (parts[1], parts[2]) if parts else (text, "")


def _path_or_url(store: str) -> str:
    # It would be taken for a folder, and its secrets shown in messages.
    if re.match(r"(zip::)?(https?|az|abfss?):/(?!/)", store, re.IGNORECASE):
        raise ArgumentError("a URL needs two slashes after its scheme, and a Path keeps only one: pass a string")
    store, stages = _split_pipeline(store)
    return (store if "://" in store else str(Path(store).expanduser().absolute())) + stages


def _rules(follow: Follow) -> tuple[tuple[str, str | None], ...]:
    """Each prefix with any place. Text is `PREFIX[=PLACE]`, as on the command line."""

    def absolute(place: _Place) -> str:
        text = os.fsdecode(place)
        return text if "://" in text or not text else str(Path(text).expanduser().absolute())

    def rule(given: _Place | tuple[str, _Place | None]) -> tuple[str, str | None]:
        if isinstance(given, str):
            parts = re.fullmatch(r"([^?]*?/)=(.*)", given) or re.fullmatch(r"([^?=]*)=(.*)", given)
            given = (parts[1].replace("%3D", "="), parts[2]) if parts else (given.replace("%3D", "="), None)
        prefix, place = given if isinstance(given, tuple) else (os.fsdecode(given), None)
        return (absolute(prefix), None) if place is None else (prefix, absolute(place))

    if isinstance(follow, str | os.PathLike):
        return (rule(follow),)
    return tuple(map(rule, follow.items() if isinstance(follow, Mapping) else follow))


def pinned(location: Location, snapshot: str | None) -> Location:
    """`location`, which has led to this `snapshot` if it is a repository's, such that it always will."""
    return location if snapshot is None else replace(location, branch=None, tag=None, snapshot=snapshot)


def locate(location: Location, below: str = "", follow: Follow = ()) -> Location:
    rules = _rules(location.follow) + _rules(follow)
    return replace(location, node=f"{location.node}/{below.strip('/')}", follow=rules)
