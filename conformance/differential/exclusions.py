"""Faults of the peers. An entry is looked at only once a configuration has failed, and it is counted."""

from collections.abc import Callable

from goldens.elements import Json


def has_fortran_bitround(metadata: Json) -> bool:
    return metadata.get("order") == "F" and any(codec["id"] == "bitround" for codec in metadata["filters"] or [])


# The peer, whose store it fails in, which arrays are affected, and the fault.
FAULTS: list[tuple[str, str, Callable[[Json], bool], str]] = [
    ("zarr-python", "zarr-python", has_fortran_bitround, "bitround stores an F-order chunk in C order"),
]


def known_fault(peer: str, writer: str, metadata: Json) -> str | None:
    return next((fault for *names, applies, fault in FAULTS if names == [peer, writer] and applies(metadata)), None)
