"""Runs a writer over its cases, and saves each store beside the answer that it must give."""

import hashlib
import io
import json
import os
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from .elements import Json, Values, canonical, element_size, native_type, v3_type
from .features import features
from .model import Array, Case, Files

GENERATORS = Path(__file__).parent.parent
CITATIONS = json.loads((GENERATORS / "citations.json").read_text(encoding="utf-8"))
# Gzip headers and zip entries record the time, so the clock stands at the start of 2020.
CLOCK = 1577836800.0
LINE = 110


def generate(prefix: str, writer: str, write: Callable[[Case, Path], None], cases: Iterable[Case]) -> None:
    """Replaces the cases named `prefix-*`. `write` makes a folder, or a zip file, at the path that it is given."""
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else GENERATORS.parent / "stores"
    for stale in list(root.glob(f"*/*/{prefix}-*")):
        shutil.rmtree(stale)
    os.environ["TZ"] = "UTC"
    time.tzset()
    table = list(cases)
    for case in table:
        topic, name = case.path.split("/")
        folder = root / case.format / topic / f"{prefix}-{name}"
        try:
            with mock.patch("time.time", return_value=CLOCK), tempfile.TemporaryDirectory() as scratch:
                store = Path(scratch, "store.zip" if case.zipped else "store")
                write(case, store)
                save(case, writer, store, folder)
        except Exception as error:
            error.add_note(f"while writing {folder}")
            raise
    print(f"{writer}: {len(table)} cases")


def save(case: Case, writer: str, store: Path, folder: Path) -> None:
    files = load(store)
    tags = features(case, files)
    for edit in case.edits:
        before = dict(files)
        edit(files)
        if files == before:
            raise ValueError("an edit changed nothing")
    folder.mkdir(parents=True)
    if case.zipped or case.pack:
        (folder / "store.zip").write_bytes(case.pack(files) if case.pack else store.read_bytes())
    else:
        for key, data in files.items():
            path = folder / "store" / key
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    (folder / "case.json").write_text(layout(describe(case, writer, tags)) + "\n", encoding="utf-8")


def load(store: Path) -> Files:
    if store.is_dir():
        return {path.relative_to(store).as_posix(): path.read_bytes() for path in store.rglob("*") if path.is_file()}
    with zipfile.ZipFile(io.BytesIO(store.read_bytes())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def describe(case: Case, writer: str, tags: list[str]) -> Json:
    clauses = set(case.cites.split())
    if not (case.refuse or case.deviates):
        clauses.update(clause for tag in tags for clause in CITATIONS[case.format].get(tag, "").split())
    members: Json = {
        "about": case.about,
        "writer": f"{writer}, then edited" if case.edits else writer,
        "features": tags,
        "clauses": sorted(clauses) or None,
        "practice": case.practice,
        "limit": case.limit,
        "deviates": case.deviates,
        "rule": case.rule,
    }
    if case.refuse:
        members |= {"refuse": case.refuse, "node": case.node, "fault": case.fault}
    else:
        members["groups"] = {path: present({"attributes": attributes}) for path, attributes in case.groups.items()}
        members["arrays"] = {path: expectation(array) for path, array in case.arrays.items()}
    return present(members)


def expectation(array: Array) -> Json:
    values = array.contents(array.lossy)
    unwritable = [canonical(np.array([value], native_type(array.dtype))).hex() for value in array.unwritable]
    optional = {
        "data_type": v3_type(array.dtype),
        "attributes": array.attributes,
        "dimension_names": array.dimension_names,
        **digest(values),
        "hex": canonical(values).hex(),
        "input_hex": canonical(array.contents()).hex() if array.lossy else None,
        "unwritable": unwritable or None,
        "selections": list(selections(values)) or None,
    }
    return {"shape": array.shape, "element_size": element_size(array.dtype), **present(optional)}


def selections(values: Values) -> Iterator[Json]:
    """Parts that cross chunk boundaries: a box, steps, unsorted lists with a repeat, one index, and points."""
    shape = values.shape
    if values.size < 2 or len(shape) > 8:
        return
    box = [slice(n // 4, n - n // 5, 1) for n in shape]
    stepped = [slice(min(1, n - 1), n, 2 + axis % 2) for axis, n in enumerate(shape)]
    for spans in (box, stepped):
        axes = [{"start": span.start, "stop": span.stop, "step": span.step} for span in spans]
        yield {"axes": axes, **digest(values[tuple(spans)])}
    lists = [[n - 1, 0, n // 2, n - 1] for n in shape]
    yield {"axes": lists, **digest(values[np.ix_(*lists)])}
    if len(shape) > 1:
        whole = [{"start": 0, "stop": n, "step": 1} for n in shape[:-1]]
        yield {"axes": [*whole, shape[-1] - 1], **digest(values[..., -1])}
    points = np.transpose(np.unravel_index([values.size - 1, 0, values.size // 2, values.size // 3], shape))
    yield {"points": points.tolist(), **digest(values[tuple(points.T)])}


def digest(values: Values) -> Json:
    return {"shape": values.shape, "sha256": hashlib.sha256(canonical(values)).hexdigest()}


def present(members: Json) -> Json:
    return {name: value for name, value in members.items() if value is not None}


def layout(value: Json, indent: str = "") -> str:
    """JSON in which a value takes one line if it fits."""
    line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(line) <= LINE or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + layout(item, inner) for item in value) + f"\n{indent}]"
    members = (f"{inner}{layout(name)}: {layout(item, inner)}" for name, item in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"
