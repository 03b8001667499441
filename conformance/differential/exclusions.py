"""Faults of the peers. An entry is looked at only once a configuration has failed, and it is counted."""

import json
import re
from collections.abc import Callable

from goldens.elements import Json


def has_fortran_bitround(metadata: Json) -> bool:
    return metadata.get("order") == "F" and any(codec["id"] == "bitround" for codec in metadata["filters"] or [])


def has_transpose_after_delta(metadata: Json) -> bool:
    names = [codec["name"] for codec in metadata.get("codecs", [])]
    if "sharding_indexed" in names:
        return has_transpose_after_delta(metadata["codecs"][names.index("sharding_indexed")]["configuration"])
    return "numcodecs.delta" in names and "transpose" in names[names.index("numcodecs.delta") :]


def is_scaled_big_endian_scalar(metadata: Json) -> bool:
    settings = {codec["name"]: codec.get("configuration") for codec in metadata.get("codecs", [])}
    in_v3 = "scale_offset" in settings and settings.get("bytes") == {"endian": "big"}
    in_v2 = any(codec["id"] == "quantize" and codec["dtype"][0] == ">" for codec in metadata.get("filters") or [])
    return not metadata["shape"] and (in_v3 or in_v2)


def may_misalign_a_cast(metadata: Json) -> bool:
    """A checksum of four bytes can put an inner chunk of eight-byte elements at any multiple of four."""
    codecs = json.dumps(metadata.get("codecs"))
    wide_cast = re.search(r'"cast_value", "configuration": {"data_type": "\w+64"', codecs)
    return bool(wide_cast) and "sharding_indexed" in codecs and "crc32c" in codecs


def has_complex_nan_fill(metadata: Json) -> bool:
    return isinstance(metadata["fill_value"], list) and "NaN" in metadata["fill_value"]


# The peer, which arrays are affected, and the fault.
FAULTS: list[tuple[str, Callable[[Json], bool], str]] = [
    ("zarr-python", has_transpose_after_delta, "delta sums a transposed chunk in memory order"),
    ("zarr-python", may_misalign_a_cast, "cast_value panics on an inner chunk that is not aligned in memory"),
]
# These spoil only what the peer itself has written.
WRITING_FAULTS: list[tuple[str, Callable[[Json], bool], str]] = [
    ("zarr-python", has_fortran_bitround, "bitround stores an F-order chunk in C order"),
    ("zarr-python", has_complex_nan_fill, "any complex number with a NaN part is dropped as the fill value"),
    ("zarr-python", is_scaled_big_endian_scalar, "once scaled, a big-endian scalar is stored little-endian"),
]


def known_fault(peer: str, writer: str, metadata: Json) -> str | None:
    faults = FAULTS + WRITING_FAULTS if writer == peer else FAULTS
    return next((fault for name, applies, fault in faults if name == peer and applies(metadata)), None)
