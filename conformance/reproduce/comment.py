"""The comment at the top of a reproduction: what goes wrong, and what the expected value rests on."""

import re
import textwrap
from collections import Counter
from functools import cache

from reading import CONFORMANCE, Json, Reading, load
from store import is_in_missing_chunk

MOST_CLAUSES = 3


def comment(reading: Reading, marker: str, commands: list[str]) -> str:
    case = reading.case
    paragraphs = [summary(reading), case["about"], origin(reading)]
    if "deviates" in case:
        deviation = f"The store departs from the specification, in a way that has one meaning: {case['deviates']}"
        paragraphs.append(f"{deviation} An error would do in place of the right value.")
    lines = [line for paragraph in paragraphs for line in (*wrap(paragraph), "")]
    lines.append("The expected value rests on:")
    if "practice" in case or not case.get("clauses"):
        lines += wrap(f"- Practice: {case.get('practice', 'It is the value that the writer was given.')}", "  ")
    for name in chosen_clauses(reading):
        text, link = clauses()[name]
        lines += [*wrap(f"- The specification, in paraphrase: {text} [{name}]", "  "), f"  {link}"]
    lines += ["", "To run it:", *(f"  {command}" for command in commands)]
    return "\n".join(f"{marker} {line}".rstrip() for line in lines)


def wrap(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, 96, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def summary(reading: Reading) -> str:
    library, difference = f"{reading.library} {reading.version}", reading.difference
    if difference is None:
        return f"A check for {library}, which is not known to misread this store."
    if "index" in difference:
        found, expected = (difference.get(f"{it}_bits") or difference[it] for it in ("found", "expected"))
        values = f"as {found or 'nothing'} in place of {expected}" if len(expected) < 60 else "wrongly"
        fault = f"element {difference['index']} {values}"
    elif "found_shape" in difference:
        fault = f"the shape {difference['found_shape']} in place of {difference['expected_shape']}"
    else:
        fault = f"{difference['found_bytes']} bytes of elements in place of {difference['expected_bytes']}"
    return f"{library} reads {fault}, without an error."


def origin(reading: Reading) -> str:
    writer = f", written by {reading.case['writer'].removesuffix('.')}" if "writer" in reading.case else ""
    source = f" See {reading.case['source']}" if "source" in reading.case else ""
    return f"It is the case {reading.name} of zarrkit's conformance suite{writer}.{source}"


def chosen_clauses(reading: Reading) -> list[str]:
    """A case cites every clause that its features touch. These are the few that it is about."""
    cited = [name for name in reading.case.get("clauses", []) if not name.endswith(".name")]
    by_feature = load(CONFORMANCE / "generators/citations.json")[reading.format]
    routine = {name: tag for tag in reading.case["features"] for name in by_feature.get(tag, "").split()}
    own = [name for name in cited if name not in routine]
    on_fill = [name for name in cited if re.search("fill|missing", name)]
    on_chunks = [name for name in cited if name not in on_fill and not name.endswith(".edge")]
    subject = set(re.split("[/-]", reading.name)[1:])
    named = [name for name in on_chunks if subject & set(re.split("[.-]", name))]
    of_codecs = [name for name in on_chunks if routine.get(name, "").startswith("codec:") and "bytes." not in name]
    of_stored = named or of_codecs or ([] if "practice" in reading.case else on_chunks or cited)
    chosen = own or (on_fill if is_in_missing_chunk(reading) else []) or of_stored
    return sorted(chosen, key=lambda name: citations()[name])[:MOST_CLAUSES]


@cache
def citations() -> Counter[str]:
    cases = map(load, CONFORMANCE.glob("stores/*/*/*/case.json"))
    return Counter(name for case in cases for name in case.get("clauses", []))


@cache
def clauses() -> dict[str, tuple[str, str]]:
    """Each clause's text and link."""
    files = map(load, CONFORMANCE.glob("clauses/*.json"))
    return {clause["id"]: (clause["text"], link(file, clause)) for file in files for clause in file["clauses"]}


def link(file: Json, clause: Json) -> str:
    first, last = clause["lines"]
    return f"{file['repository']}/blob/{file['commit']}/{clause['path']}?plain=1#L{first}-L{last}"
