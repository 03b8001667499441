"""What a reproduction reads and expects, from a case and the kept results."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from element import Element, element_at

CONFORMANCE = Path(__file__).resolve().parents[1]
RESULTS = CONFORMANCE / "results"

Json = Any


class CannotReproduce(Exception):
    """Its message is for the user."""


@dataclass(frozen=True)
class Reading:
    library: str
    version: str
    name: str
    case: Json
    store: Path
    node: str
    selection: Json
    shape: list[int]
    """Of what is read."""
    index: list[int]
    """In what is read."""
    array_index: list[int]
    element: Element | None
    """None where it is the shape that is in question."""
    difference: Json
    """None unless the library read a wrong value."""

    @property
    def format(self) -> str:
        return next(str(tag).removeprefix("format:") for tag in self.case["features"] if tag.startswith("format:"))

    @property
    def is_zip(self) -> bool:
        return self.store.is_file()

    @property
    def position(self) -> int:
        return flat(self.index, self.shape) if self.element else 0

    def ranges(self) -> list[range]:
        """What is read along each axis, for the libraries that take only slices."""
        if not self.selection:
            return [range(length) for length in self.shape]
        axes = self.selection.get("axes")
        if axes is None or any(isinstance(axis, list) for axis in axes):
            raise CannotReproduce(f"{self.library} takes no lists of indices")
        return [range(a, a + 1) if isinstance(a, int) else range(a["start"], a["stop"], a["step"]) for a in axes]


def flat(index: list[int], shape: list[int]) -> int:
    position = 0
    for at, length in zip(index, shape, strict=True):
        position = position * length + at
    return position


def load(path: Path) -> Json:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise CannotReproduce(f"cannot read {path}: {error}") from error


def wrong_values(results: Json) -> list[str]:
    return [name for name, result in results["cases"].items() if result["outcome"] == "wrong-value"]


def reading_of(results: Json, cases: Path, name: str) -> Reading:
    folder = cases / name
    if not (folder / "case.json").is_file():
        raise CannotReproduce(f"{cases} has no such case")
    case = load(folder / "case.json")
    if not case.get("arrays"):
        raise CannotReproduce("the case has no array to read")
    difference = results["cases"].get(name, {}).get("difference")
    if difference is None and name in wrong_values(results):
        raise CannotReproduce("the results do not say which element is wrong; measure them again")
    place = difference or misread_by_another(name) or last_element(case)
    node, selection = place["node"], place.get("selection")
    array = case["arrays"][node]
    shape = array["shape"]
    if selection:
        shape = next(it["shape"] for it in array["selections"] if selection.items() <= it.items())
    index, element = place.get("index", []), None
    array_index = place.get("array_index", index)
    if "index" in place:
        element = element_at(array, folder / "store" / node, flat(array_index, array["shape"]))
    store = folder / "store" if (folder / "store").is_dir() else folder / "store.zip"
    library, version = results["name"], results["version"]
    return Reading(library, version, name, case, store, node, selection, shape, index, array_index, element, difference)


def misread_by_another(name: str) -> Json:
    """The most telling element of a case that the library reads rightly."""
    results = (load(path)["cases"].get(name, {}) for path in sorted(RESULTS.glob("*.json")))
    differences = (result.get("difference", {}) for result in results)
    return next((it for it in differences if "index" in it and "selection" not in it), None)


def last_element(case: Json) -> Json:
    node, array = next(iter(case["arrays"].items()))
    return {"node": node, "index": [length - 1 for length in array["shape"]]} if array["hex"] else {"node": node}
