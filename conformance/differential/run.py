"""Runs random scenarios through zarrkit and its peers, and compares each with the model."""

import argparse
import json
import re
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import zarr
from exclusions import known_fault
from goldens.elements import Values, canonical
from implementations import Implementation, Tensorstore, Zarrkit, ZarrPython
from scenarios import Resize, Scenario, Selection, scenario

AGREE, UNABLE, EXCLUDED, DISAGREE = "agree", "cannot do it", "known fault", "DISAGREE"


class WrongValuesError(Exception):
    pass


def play(writer: Implementation, store: Path, case: Scenario) -> None:
    writer.create(store, case.layout)
    for step in case.steps:
        writer.resize(step.shape) if isinstance(step, Resize) else writer.write(step.selection, step.values)
    writer.close(store)


def check(reader: Implementation, store: Path, case: Scenario, model: Values, probe: Selection | None = None) -> None:
    reader.open(store, case.layout)
    for selection in [None, probe] if probe else [None]:
        expected = model[selection.numpy()].reshape(selection.shape()) if selection else model
        found, wanted = reader.read(selection), (expected.shape, canonical(expected).hex())
        if found != wanted:
            raise WrongValuesError(f"{reader.name} reads {selection or 'all'} as {found}, not {wanted}")


def attempt(action: Callable[[], None]) -> BaseException | None:
    try:
        action()
    except KeyboardInterrupt:
        raise
    # A panic in one of a peer's Rust extensions is no `Exception`.
    except BaseException as error:
        return error
    return None


def compare(zarrkit: Zarrkit, peer: Implementation, folder: Path, case: Scenario) -> tuple[str, str]:
    """The verdict and its reason, once zarrkit's own store is in the folder."""
    ours, theirs = folder / zarrkit.name, folder / peer.name

    def read_and_continue() -> None:
        check(zarrkit, theirs, case, case.expected, case.probe)
        zarrkit.write(case.last_write.selection, case.last_write.values)
        check(peer, theirs, case, case.expected_last)

    reading = attempt(lambda: check(peer, ours, case, case.expected))
    writing = attempt(lambda: play(peer, theirs, case))
    fault = reading or (None if writing else attempt(read_and_continue))
    if not fault and not writing:
        return AGREE, ""
    # Refusing zarrkit's store is the peer's limit only if it refuses to write such a store too.
    if writing and not isinstance(fault, WrongValuesError):
        return UNABLE, ("" if reading else "reads it, but cannot write it: ") + summary(writing)
    writer = zarrkit.name if reading else peer.name
    reason = known_fault(peer.name, writer, case.layout.metadata)
    return (EXCLUDED, reason) if reason else (DISAGREE, f"in {writer}'s store: {fault!r}")


def compare_migrated(
    zarrkit: Zarrkit, readers: list[Implementation], store: Path, case: Scenario
) -> dict[str, tuple[str, str]]:
    """Has those that read a v2 store read it again once it is v3."""
    if refusal := attempt(lambda: zarrkit.ask("migrate", store=str(store))):
        reason = re.search("Zarr v3 (cannot express|has no).*", str(refusal))
        return {"zarrkit, migrated": (UNABLE, reason[0]) if reason else (DISAGREE, repr(refusal))}

    def verdict(reader: Implementation) -> tuple[str, str]:
        if not (fault := attempt(lambda: check(reader, store, case, case.expected))):
            return AGREE, ""
        if re.search(r'"numcodecs.\w+" is not registered', str(fault)):
            return UNABLE, summary(fault)
        return DISAGREE, repr(fault)

    return {f"{reader.name}, migrated": verdict(reader) for reader in readers}


def summary(error: BaseException) -> str:
    """A message without what is particular to one configuration."""
    text = re.sub(r" \[(source locations|tensorstore_spec).*", "", str(error), flags=re.DOTALL)
    text = re.sub(r"\{\S*\}|\{.*\}|\[.*\]|\(.*\)|\b\d+\b", "_", text)
    text = re.sub(r"(Error (opening|parsing|reading|resolving|writing)|Cannot create)[^:]*: |: bool, .*", "", text)
    return f"{type(error).__name__}: {text[:100]}"


def run_one(zarrkit: Zarrkit, peers: list[Implementation], folder: Path, case: Scenario) -> dict[str, tuple[str, str]]:
    store = folder / zarrkit.name
    fault = attempt(lambda: play(zarrkit, store, case))
    if fault := fault or attempt(lambda: check(zarrkit, store, case, case.expected, case.probe)):
        return {zarrkit.name: (DISAGREE, repr(fault))}
    verdicts = {peer.name: compare(zarrkit, peer, folder, case) for peer in peers}
    if case.layout.metadata["zarr_format"] == 2:
        readers = [zarrkit, *(peer for peer in peers if verdicts[peer.name][0] == AGREE)]
        verdicts |= compare_migrated(zarrkit, readers, store, case)
    return {zarrkit.name: (AGREE, ""), **verdicts}


def report(seeds: dict[tuple[str, str, str], list[int]], count: int) -> bool:
    """Prints the counts, and tells whether they pass."""
    totals: Counter[tuple[str, str]] = Counter()
    for (name, verdict, _), found in seeds.items():
        totals[name, verdict] += len(found)
    for (name, verdict), total in sorted(totals.items()):
        print(f"{name}: {verdict}: {total}")
        reasons = [(found, key[2]) for key, found in seeds.items() if key[:2] == (name, verdict) and key[2]]
        for found, reason in sorted(reasons, key=lambda row: -len(row[0])):
            print(f"  {len(found):6}  {reason} (seed {found[0]})")
    # A peer that can do next to nothing is broken, and has checked nothing.
    idle = [name for name in (ZarrPython.name, Tensorstore.name) if count >= 100 and totals[name, AGREE] < count / 4]
    for name in idle:
        print(f"{name} agrees on under a quarter")
    return not idle and all(verdict != DISAGREE for _, verdict in totals)


def main() -> int:
    parser = argparse.ArgumentParser(prog="cargo xtask differential", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("--count", type=int, default=1000, help="how many configurations to run")
    parser.add_argument("--seed", type=int, default=0, help="the first one's seed; the others count up from it")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the stores in this folder")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    zarr.config.set({"array.rectilinear_chunks": True})
    zarrkit = Zarrkit(options.program)
    peers: list[Implementation] = [ZarrPython(), Tensorstore()]
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)

    seeds: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for done, seed in enumerate(range(options.seed, options.seed + options.count)):
        if done % 1000 == 0 and done:
            print(f"{done} of {options.count} done", file=sys.stderr)
        case = scenario(seed)
        if options.count == 1:
            print(json.dumps(case.layout.metadata), *case.steps, f"Last: {case.last_write}", sep="\n")
        with tempfile.TemporaryDirectory(prefix=f"{seed}-", dir=options.keep, delete=not options.keep) as folder:
            verdicts = run_one(zarrkit, peers, Path(folder), case)
        for name, (verdict, reason) in verdicts.items():
            seeds[name, verdict, "" if verdict == DISAGREE else reason].append(seed)
            if verdict == DISAGREE:
                print(f"{name}: {reason[:400]}\n  cargo xtask differential --count 1 --seed {seed}", flush=True)
    return 0 if report(seeds, options.count) else 1


if __name__ == "__main__":
    sys.exit(main())
