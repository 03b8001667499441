"""Checks every case, vector and clause against its JSON schema, and the size of the suite."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from jsonschema import Draft202012Validator

SUITE = Path(__file__).parent.parent
MOST_BYTES = 20_000_000
SCHEMAS = {
    "case.schema.json": "stores/*/*/*/case.json",
    "vector.schema.json": "vectors/*/*.json",
    "clauses/schema/clauses.schema.json": "clauses/*.json",
}


def faults(name: str, pattern: str) -> Iterator[str]:
    schema = json.loads((SUITE / name).read_bytes())
    Draft202012Validator.check_schema(schema)
    validator, paths = Draft202012Validator(schema), sorted(SUITE.glob(pattern))
    print(f"{name}: {len(paths)} files")
    if not paths:
        yield f"nothing matches {pattern}"
    for path in paths:
        for error in validator.iter_errors(json.loads(path.read_bytes())):
            yield f"{path.relative_to(SUITE)}: at {error.json_path}: {error.message[-200:]}"


def main() -> None:
    found = [fault for name, pattern in SCHEMAS.items() for fault in faults(name, pattern)]
    files = (path for folder in ("stores", "vectors") for path in (SUITE / folder).rglob("*") if path.is_file())
    size = sum(path.stat().st_size for path in files)
    print(f"stores and vectors: {size} bytes")
    if size > MOST_BYTES:
        found.append(f"the suite is over {MOST_BYTES} bytes")
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
