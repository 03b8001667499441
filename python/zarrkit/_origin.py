"""Where an array's metadata came from, which decides what it means if the store has none."""

import inspect
import json
from typing import Any, Literal, TypeAlias

from zarrkit._adapter import wait
from zarrkit._call import Call

Origin: TypeAlias = Literal["store", "consolidated", "caller"]


def origin_of_new_array() -> Origin:
    """That of the array whose constructor is asking for a pipeline.

    zarr-python does not say, and nothing in a store tells a deleted array from one that was never stored. What does is
    who called the constructor: zarr-python's own functions all read or store the metadata, apart from those named here.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code.co_qualname != "AsyncArray.__init__":
        frame = frame.f_back
    while frame and frame.f_code.co_name == "__init__":
        frame = frame.f_back
    if frame is None or not frame.f_globals.get("__name__", "").startswith("zarr."):
        return "caller"
    match frame.f_code.co_name:
        case "from_dict":
            return "caller"
        case "with_config":
            inherited: Origin = getattr(frame.f_locals["self"].codec_pipeline, "_origin", "caller")
            return inherited
        case name:
            return "consolidated" if "consolidated" in name else "store"


class Consolidated:
    """Finds an array in the consolidated metadata of the groups above it."""

    def __init__(self, zarr_format: int) -> None:
        self._format = zarr_format
        self._last: dict[str, tuple[int, bool]] = {}
        """For each key, the hash of its document, and whether that has the array."""

    def has_array(self, call: Call) -> bool:
        parts = call.path.split("/") if call.path else []
        groups = ["".join(f"{part}/" for part in parts[:depth]) for depth in range(len(parts))]
        has_document = False
        for group in groups:
            key = group + (".zmetadata" if self._format == 2 else "zarr.json")
            if (text := call.get(key)) is None:
                continue
            has_document = True
            if key not in self._last or self._last[key][0] != hash(text):
                self._last[key] = hash(text), self._lists(text, "/".join(parts).removeprefix(group))
            if self._last[key][1]:
                return True
        # In v2 it may be under a key of the caller's choice. Then only chunks show that the array is still there.
        return (
            self._format == 2
            and not has_document
            and any(call.get(f"{group}.zgroup") is not None for group in groups)
            and call.store.supports_listing
            and not wait(call.loop, call.store.is_empty(call.key("")))
        )

    def _lists(self, text: bytes, path: str) -> bool:
        try:
            document = json.loads(text)
            return f"{path}/.zarray" in document["metadata"] if self._format == 2 else _lists_v3(document, path)
        except (ValueError, LookupError, TypeError, AttributeError):
            return False


def _lists_v3(group: dict[str, Any], path: str) -> bool:
    """The members' paths may be flat or nested."""
    members = (group.get("consolidated_metadata") or {}).get("metadata", {})
    if path in members:
        return bool(members[path]["node_type"] == "array")
    return any(_lists_v3(it, path[len(name) + 1 :]) for name, it in members.items() if path.startswith(f"{name}/"))
